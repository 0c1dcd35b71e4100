"""How much of the repo a check's arguments point it at."""

from collections.abc import Sequence
from functools import cache

from cockpit.base.patterns import lazy_pattern
from cockpit.base.redaction import REDACTED, redact, redact_words
from cockpit.evidence.commands.arguments import names, split_options
from cockpit.evidence.commands.places import Places
from cockpit.evidence.commands.tools import Tool
from cockpit.model.commands import Check

_PATH = lazy_pattern(r"[/\\]|\.[a-z]{1,4}$|^\.\.?$|^(?:src|tests?|lib|spec)$")
_MEMBER = lazy_pattern(r"(?:^|/)(?:apps|packages|crates|libs|services)/.*")
_LINE_NUMBER = lazy_pattern(r":\d{1,6}$")


@cache
def flags_in(text: str) -> frozenset[str]:
    return frozenset(flag.rstrip("=") for flag in text.split())


@cache
def valued_flags(tool: Tool) -> frozenset[str]:
    listed = names(f"{tool.valued} {tool.naming} {tool.narrowing} {tool.widening} {tool.packages}")
    return frozenset(flag[:-1] for flag in listed if flag.endswith("="))


def scoped(check: Check, tool: Tool, words: Sequence[str], folder: str, places: Places) -> Check:
    """The check with the targets, selectors and packages that `words` give it."""
    options, operands = split_options(redact_words(words), valued_flags(tool))
    selectors, extras, packages = list(check.selectors), list[str](), list(check.packages)
    for flag, value in options:
        spelled = f"{flag}={value}" if value else flag
        if flag in flags_in(tool.naming):
            selectors.append(value)
        elif flag in flags_in(tool.narrowing):
            selectors.append(spelled)
        elif flag in flags_in(tool.widening):
            extras += (f"{flag}={each}" if each else flag for each in value.split(","))
        elif flag in flags_in(tool.packages):
            packages.append(value)
    operands = [word for word in operands if word not in ("", REDACTED, *flags_in(tool.verbs))]
    targets, outside = [], 0
    for word in operands:
        path, separator, test = _split(word, check.runner)
        if path is None or (tool.filters and not _PATH.search(path)):
            selectors.append(word)
            continue
        target = places.in_repo(folder, path)
        if target is None:
            outside += "$" not in path
            selectors.append(f"--path={word}")
            continue
        targets.append(target)
        if separator:
            selectors.append(f"{target}::{test}")
    by_package = tool.language == "go" and check.runner != "gofmt"
    recursive = not by_package or all(word.endswith("...") for word in operands)
    return check._replace(
        # A filter picks from the whole workspace, whichever member the shell is in.
        folder=_MEMBER.sub("", check.folder) if packages and not targets else check.folder,
        targets=() if set(targets) == {check.folder} else _tidy(targets),
        selectors=_tidy(selectors),
        extras=_tidy(extras),
        packages=() if packages in (["*"], ["**"]) else _tidy(packages),
        recursive=recursive
        and (bool(operands) or not by_package or check.runner == "golangci-lint"),
        tree="outside" if outside and outside == len(operands) else check.tree,
    )


def _split(word: str, runner: str) -> tuple[str | None, str, str]:
    """An operand's path, and the test within it that it names, if any."""
    if runner == "unittest" and not word.endswith(".py") and "/" not in word and "." in word[1:]:
        return None, "", ""
    if runner.startswith("cargo"):
        return None, "", ""
    if line := _LINE_NUMBER.search(word):
        return word[: line.start()], ":", line[0][1:]
    path, separator, test = word.partition("::")
    if runner == "tsc" and path.endswith("tsconfig.json"):
        path = path.removesuffix("tsconfig.json")
    elif path.endswith((".sln", ".csproj", ".fsproj")):
        path += "/.."
    return path.removesuffix("...") or ".", separator, test


def _tidy(values: list[str]) -> tuple[str, ...]:
    return tuple(sorted({redact(value) for value in values}))
