"""Lessons: what got a command past a problem that the next session would meet too.

They come from two sources. When a failure is closed by a change of set-up, `failures.py` writes its
`workaround` with the functions here. A slip, such as a wrong path or option, is noise until a
second session makes the same one: then `Slips` reports it with its correction.
"""

import posixpath
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TypedDict

from cockpit.base.redaction import is_redacted, redact_words
from cockpit.base.text import digest, lazy_pattern, one_line
from cockpit.evidence.tracker import (
    KnownItems,
    Observation,
    Tracker,
    dated,
    error_signature,
    finding,
    keep_best,
    quoted,
    relative,
)
from cockpit.model.commands import Check, Verdict
from cockpit.model.events import CommandRan, FileRead
from cockpit.model.items import LESSON, Evidence, Item
from cockpit.shell.command import LOOK_UPS, Command, LogPaths

_MOST_STEPS = 30
_WORDS_COMPARED = 10
LONGEST_ADVICE = 240
"""A command is of little use once it is cut, and one with paths in its variables runs long."""
QUOTE_PATTERNS = "Quote any argument that holds `*`, `?` or `[`: this shell takes it for a pattern"
_PREPARES = lazy_pattern(
    r"(?!(?:echo|cat|ls|cd|grep|rg|find|which|gh|git|mkdir|rm|cp|mv|head|tail|sed|wc|ssh) "
    r"|(?:go|cargo) build)(?:\S++ ){1,4}?(?:install|ci|sync|trust|(?:re)?build(?::\S++)?|generate"
    r"|codegen|migrate|up|start|login|download|tidy|venv|allow|setup|bootstrap|restore|enable"
    r"|activate|(?:config|env|settings?) (?:set|-w))(?: |$)"
    r"|(?:source|export|unset|chmod|git submodule|go get|pacman -S|gh auth \w++) "
    r"|(?:uv|pnpm|yarn|bun|npm|poetry|apk|bundle|cargo|composer|rustup \w++) (?:add|i|require)\b"
    # Settings of the machine.
    r"|(?:\w++ (?:use|global|local|default)|ulimit -\w++|sysctl -w|defaults write"
    r"|xcode-select -\S++|setx|Set-ExecutionPolicy|chcp|ssh-add|git config(?: --\w++)*+ [\w.]++) \S"
)
_MANAGERS = (
    ("npm", "pnpm", "yarn", "bun", "npx", "pnpx", "bunx"),
    ("pip", "pip3", "uv", "poetry", "pdm", "pipx", "pipenv", "conda", "mamba"),
    ("apt", "apt-get", "apk", "dnf", "yum", "brew"),
    ("mvn", "gradle"),
)
_HOUSEKEEPING = ("rm", "mv", "cp", "mkdir", "touch", "chmod", "echo", "cd", "git", "tee")
_INSTALLS = ("install", "i", "add", "ci", "sync")
_OPERAND = lazy_pattern(r"[/\\'\"*=:]|\.\w++$|^\.$")
_SCRIPT = lazy_pattern(r"\.(?:sh|py|rb|[cm]?[jt]s|php|pl|ps1|exs)$")
_BY_A_TOOL = r"<<|--(?:fix|write|update)|:fix\b|\b(?:fmt|format)\b|\bgofmt -w|\bgit apply\b"
_TOOL_EDIT = lazy_pattern(_BY_A_TOOL)
_UNSEEN_EDIT = lazy_pattern(
    rf"{_BY_A_TOOL}|\bgit (?:stash|checkout|switch|pull|merge|rebase|revert|reset)\b"
)
_INLINE = lazy_pattern(r"^\S++(?: -[cep]?(?: |$)|$)")
_NO_PROJECT = lazy_pattern(
    r"main module|go\.mod file not found|find `Cargo\.toml`|ENOENT.*package\.json|MSB1003"
    r"|no makefile found"
)
_SLIPS = 12
_CORRECTION_WITHIN = 5
"""How many commands and reads after a slip may still be its correction."""


class ShellStep:
    """One simple command within a shell line, redacted. Each form is made on first use."""

    def __init__(self, command: Command, cwd: str, root: str) -> None:
        self._command, self._root, self._paths = command, root, LogPaths(cwd, root)

    @cached_property
    def bare(self) -> str:
        """The program and its arguments."""
        return quoted(" ".join(redact_words(self._command.words)), 200, self._root)

    @cached_property
    def with_setup(self) -> str:
        """With the variables, wrappers and `source` commands that it ran under."""
        command = self._command
        launch = [*command.env, *(word for wrapper in command.wrappers for word in wrapper)]
        lines = [*(each.words for each in command.prepared_by), (*launch, *command.words)]
        line = " && ".join(" ".join(map(_shell_word, redact_words(words[:40]))) for words in lines)
        return quoted(line, LONGEST_ADVICE, self._root)

    @cached_property
    def keywords(self) -> list[str]:
        return keywords(self.bare)

    @cached_property
    def prepares(self) -> bool:
        """Whether it installs, builds or sets something. Few do, and the rest need no redacting."""
        return bool(_PREPARES.match(one_line(" ".join(self._command.words)[:400])))

    @property
    def folder(self) -> str | None:
        """Where it ran: "" at the top of the repo, and None outside it."""
        return self._paths.in_repo(self._command.folder)

    @property
    def runs_project_code(self) -> bool:
        """Whether it starts a script or a task of the repo, and not a tool of the machine."""
        folder, (first, second) = self._command.folder, (*self._command.words, "")[:2]
        scripts = [first] * ("/" in first) + [second] * bool(_SCRIPT.search(second))
        own = any(self._paths.in_repo(folder, each) and "/bin/" not in each for each in scripts)
        return own or first in ("make", "just") or (first in _MANAGERS[0] and second == "run")


def steps_of(seen: Observation) -> Sequence[ShellStep]:
    return _steps(seen.ran.command, seen.event.cwd, seen.root) if seen.verdict else ()


@lru_cache(maxsize=256)
def _steps(line: str, cwd: str, root: str) -> Sequence[ShellStep]:
    """Each open failure asks about the same line."""
    # Most commands bear on no failure, and a hook should not load the parser for them.
    from cockpit.shell.parser import parse

    return [ShellStep(command, cwd, root) for command in parse(line)[:_MOST_STEPS]]


def _shell_word(word: str) -> str:
    return f"'{word}'" if " " in word or "|" in word or "\n" in word else word


def culprit_of(seen: Observation) -> ShellStep | None:
    """The part of a failed line that failed."""
    culprit = seen.verdict and seen.verdict.culprit
    steps = steps_of(seen)
    if not culprit:
        return steps[0] if len(steps) == 1 else None
    start = seen.quote(culprit)[:40]
    return next((step for step in steps if step.bare.startswith(start)), None)


def last_command(line: str) -> str:
    """What follows the `cd` and other set-up."""
    return line.rpartition("&& ")[2]


def keywords(command: str) -> list[str]:
    """The words that identify a command across retries: no options, and no folders."""
    words = command.split()
    if words[:2] == ["git", "-C"]:
        del words[1:3]
    names = (word.rstrip("/").rpartition("/")[2] for word in words if not word.startswith("-"))
    found = list(dict.fromkeys(filter(None, names)))
    return found[: 2 if found[:1] == ["git"] else _WORDS_COMPARED]


def retry_of(words: Sequence[str], seen: Observation, error: str) -> ShellStep | None:
    """The step that retries the command with these words: most are the same, or near enough.

    A word that the `error` complains of may have been respelled.
    """
    steps = (step for step in steps_of(seen) if words and step.keywords)
    return next((step for step in steps if _is_retry(words, step, error)), None)


def _is_retry(words: Sequence[str], step: ShellStep, error: str) -> bool:
    shared = sum(word in step.keywords for word in words)
    same_program = _program(words[0]) == _program(step.keywords[0])
    if same_program and (words[1:2] == step.keywords[1:2] or shared * 3 >= len(words) * 2):
        return True
    if len(words) > 1 and words[1:] == step.keywords[1:] and not runs_no_code(step):
        return True
    wrong = [(old, new) for old, new in zip(words, step.keywords, strict=False) if old != new]
    if wrong and wrong[0][0] in error and _is_near(*wrong[0]):
        return True
    # The same packages, installed with another manager.
    installs = all(set(each[1:3]) & set(_INSTALLS) for each in (words, step.keywords))
    wanted = set(words[1:]).difference(_INSTALLS)
    other = changes_manager(words[0], step.keywords[0]) or "pip" in step.keywords[:2]
    return installs and other and (not wanted or not wanted.isdisjoint(step.keywords))


def _program(word: str) -> str:
    return word.removesuffix(".exe").rstrip("0123456789.")


def _is_near(wrong: str, right: str) -> bool:
    from difflib import SequenceMatcher  # seldom needed

    return SequenceMatcher(None, wrong, right).ratio() >= 0.75 or sorted(wrong) == sorted(right)


def is_misspelling(missing: str | None, worked: str) -> bool:
    """`pytets` for `pytest` is a typing error. `python` for `python3` is a fact of the machine."""
    program = "".join(keywords(last_command(worked))[:1])
    if not missing or _program(missing.rpartition("/")[2]) == _program(program):
        return False
    return _is_near(missing, program) and not changes_manager(missing, program)


def finds_no_project(error: str) -> bool:
    """Whether a tool was started outside the folder that holds its manifest."""
    return _NO_PROJECT.search(error) is not None


def changes_manager(failed: str, worked: str) -> bool:
    """Whether two commands use different package managers of one family."""
    for family in _MANAGERS:
        old, new = (
            next(filter(family.__contains__, line.split()), "") for line in (failed, worked)
        )
        if old and new and old != new:
            return True
    return False


def runs_no_code(step: ShellStep) -> bool:
    """Whether it only reads or moves files, and runs no code."""
    return not step.keywords or step.keywords[0] in LOOK_UPS or step.keywords[0] in _HOUSEKEEPING


def preparations(seen: Observation, failed: str) -> list[str]:
    """The steps that install, build or set what a later command may need.

    One that the `failed` line already held cannot be what was lacking.
    """
    return [step.with_setup for step in steps_of(seen) if step.prepares and step.bare not in failed]


def got_through(verdict: Verdict) -> bool:
    """Whether the line got as far as its job. If a pipe hides its status, no error is enough."""
    return verdict.outcome == "passed" or verdict.masked or verdict.trouble == "check"


def may_have_edited(seen: Observation) -> bool:
    """A script or a formatter can change code without the log naming any file."""
    ran = seen.ran.command if seen.verdict and seen.ran.state != "refused" else ""
    return bool(seen.edits or _UNSEEN_EDIT.search(ran))


def runs_an_editing_tool(line: str) -> bool:
    """Whether it may make new code, which git does not. A message's own words are not read."""
    return bool(_TOOL_EDIT.search(line.partition("git commit")[0].partition("gh pr ")[0]))


def is_set_up_differently(failed: Check, passed: Check) -> bool:
    added = set(passed.setup) - set(failed.setup)
    return any(not step.startswith(("timeout", "time ")) for step in added)


def launcher(check: Check) -> list[str]:
    """The command up to the runner's name, without what it was pointed at."""
    return _up_to(check.command, check.runner.removeprefix("task:").rpartition(" ")[2])


def _up_to(command: str, program: str) -> list[str]:
    words = command.split()
    ends = (at + 1 for at, word in enumerate(words) if word.rpartition("/")[2] == program)
    return words[: next(ends, len(words))]


def general_check(failed: Check, passed: Check) -> str:
    """The command that worked, with its set-up and without the files and tests of one call."""
    kept = launcher(passed)
    rest = passed.command.split()[len(kept) :]
    if not rest:
        return _general(passed.command, passed.runner.partition(":")[2] or passed.runner.split()[0])
    return " ".join(kept + [word for word in rest[:2] if word in ("run", "check", "./...")])


def what_changed(failed: str, program: str, error: str, step: ShellStep) -> str | None:
    """The step in its general form, if it was launched another way or lost a blamed option."""
    after = step.with_setup.split()
    blamed = [w for w in failed.split() if w[0] == "-" and w in error.replace("'", " ").split()]
    blamed = [word for word in blamed if word not in after]
    advised = [w for w in after if w[:2] == "--" and w in error and w not in failed.split()]
    if advised:
        return f"{_general(step.with_setup, step.keywords[0])} {advised[0]}"
    if not blamed and _launch(failed, program) == _launch(step.with_setup, step.keywords[0]):
        return None
    general = _general(step.with_setup, step.keywords[0])
    return f"{general}` without `{blamed[0]}" if blamed else general


def _launch(line: str, program: str) -> list[str]:
    words = _up_to(line, program)
    return words[2:] if words[:1] == ["timeout"] else [w.removeprefix("./") for w in words]


def _general(line: str, program: str) -> str:
    """Up to the program, then only its subcommands."""
    kept = _up_to(line, program)
    for word in line.split()[len(kept) :][:2]:
        if word.startswith("-") or _OPERAND.search(word) or kept[-1] in _INSTALLS:
            break
        kept.append(word)
    return " ".join(kept)


def workaround(worked: str | None, prepared: Sequence[str]) -> str | None:
    """None if the same command simply worked the next time."""
    steps = [step for step in prepared if not any(f"{step} && " in each for each in prepared)]
    if worked:
        # With a new command, only the steps that it needs and does not do itself.
        steps = [step for step in steps if step not in worked and _is_needed_by(step, worked)]
    advice = "First run " + ", then ".join(f"`{step}`" for step in steps) if steps else ""
    if worked:
        advice = f"{advice}, then use `{worked}`" if advice else f"Use `{worked}`"
    if not advice:
        return None
    return f"{advice}, with the hidden value filled in" if is_redacted(advice) else advice


def _is_needed_by(step: str, worked: str) -> bool:
    """A variable that it may read, or the install of a program that it names."""
    return step.startswith("export ") or bool(set(keywords(step)[2:]) & set(keywords(worked)))


# Slips


class Slip(TypedDict):
    """A wrong path or command, and what was used instead."""

    wrong: str
    is_path: bool
    right: str | None
    sessions: list[str]
    tries_left: int
    seen: float
    citation: Evidence


class Slips(Tracker):
    event_types = (FileRead,)

    def __init__(self, slips: dict[str, Slip]) -> None:
        self._slips = slips

    def observe(self, seen: Observation) -> None:
        session, what = seen.event.session, seen.event.what
        for edit in seen.edits:
            if edit.change in ("add", "update"):
                self._slips.pop(digest(edit.path), None)
        if not session or not isinstance(what, CommandRan | FileRead):
            return
        if seen.verdict and (seen.verdict.trouble in ("slip", "probe") or _is_corrected(seen)):
            self._record(seen.verdict, seen)
            return
        for slip in self._slips.values():
            if slip["tries_left"] and slip["sessions"][-1] == session:
                right = _correction(slip, seen)
                slip["right"] = right or slip["right"]
                slip["tries_left"] = 0 if right else slip["tries_left"] - 1

    def _record(self, verdict: Verdict, seen: Observation) -> None:
        if verdict.wrong_path:
            wrong = _in_repo(verdict.wrong_path, seen)
            key = digest(wrong)
        elif (
            verdict.trouble != "probe"
            and verdict.error
            and verdict.culprit
            and not _INLINE.search(verdict.culprit)
        ):
            wrong = seen.quote(verdict.culprit, 100)
            key = digest(*wrong.split()[:2], error_signature(verdict.error))
        else:
            return
        if wrong:
            slip = Slip(
                wrong=wrong, is_path=bool(verdict.wrong_path), right=None,
                sessions=[seen.event.session], tries_left=_CORRECTION_WITHIN, seen=seen.time,
                citation=seen.cite(verdict.error),
            )  # fmt: skip
            self._merge(key, slip)

    def _merge(self, key: str, slip: Slip) -> None:
        older, newer = sorted((self._slips.get(key, slip), slip), key=lambda each: each["seen"])
        earlier = [each for each in older["sessions"] if each not in newer["sessions"]]
        newer["sessions"] = [*earlier, *newer["sessions"]][-5:]
        newer["right"] = newer["right"] or older["right"]
        self._slips[key] = newer
        keep_best(self._slips, _SLIPS, lambda each: (_is_lesson(each), each["seen"]))

    def learn_from(self, other: "Slips") -> None:
        for key, slip in other._slips.items():
            self._merge(key, {**slip, "tries_left": 0})

    def findings(self, known_items: KnownItems) -> list[Item]:
        return [_lesson(key, slip) for key, slip in self._slips.items() if _is_lesson(slip)]


def _is_corrected(seen: Observation) -> bool:
    """Whether the program itself suggests another spelling."""
    other = seen.verdict is not None and seen.verdict.trouble == "other"
    return other and "did you mean" in seen.ran.output[-2000:].lower()


def _is_lesson(slip: Slip) -> bool:
    return len(slip["sessions"]) > 1 and slip["right"] is not None


def _in_repo(path: str, seen: Observation) -> str | None:
    return relative(posixpath.join(seen.event.cwd, path), seen.root)


def _correction(slip: Slip, seen: Observation) -> str | None:
    what = seen.event.what
    if isinstance(what, FileRead):
        words = [what.path]
    elif seen.verdict and got_through(seen.verdict):
        if not slip["is_path"]:
            step = retry_of(keywords(slip["wrong"]), seen, slip["citation"].quote or "")
            return (
                _without_files(step, slip["wrong"])
                if step and not step.bare.startswith(slip["wrong"].rstrip("…"))
                else None
            )
        words = [word for step in steps_of(seen) for word in step.bare.split()[1:]]
    else:
        return None
    paths = (_in_repo(word, seen) for word in words if slip["is_path"])
    return next((path for path in paths if path and _is_meant_by(path, slip["wrong"])), None)


def _without_files(step: ShellStep, wrong: str) -> str:
    """The files that both tries named were no part of the correction."""
    launch, before = _up_to(step.with_setup, step.keywords[0]), wrong.split()
    rest = step.with_setup.split()[len(launch) :]
    files = {word for word in rest[1:] if "/" in word}
    return " ".join(launch + [word for word in rest if word not in files or word not in before])


def _is_meant_by(path: str, wrong: str) -> bool:
    """The same name in another folder, or a name that differs by its ending or a plural."""
    (folder, name), (wrong_folder, wrong_name) = posixpath.split(path), posixpath.split(wrong)
    stems = {each.partition(".")[0].rstrip("s") or each for each in (name, wrong_name)}
    return path != wrong and (name == wrong_name or (folder == wrong_folder and len(stems) == 1))


def _lesson(key: str, slip: Slip) -> Item:
    title = f"There is no {slip['wrong']}" if slip["is_path"] else f"Does not work: {slip['wrong']}"
    cited = slip["citation"]
    item = finding("failure", f"slip:{key}", one_line(title, 100))._replace(
        command=cited.command,
        error=cited.quote,
        attempts=len(slip["sessions"]),
        workaround=f"Use `{slip['right']}`",
        tags=(LESSON,),
        session=cited.session,
        evidence=(cited,),
    )
    return dated(item, slip["seen"], slip["seen"], closed=slip["seen"])
