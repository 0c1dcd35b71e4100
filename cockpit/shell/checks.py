"""Finds the tests, builds, lints and type checks in a shell line."""

import os
import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import NamedTuple

from cockpit.base.redaction import REDACTED, quote, redact, redact_variable, redact_words
from cockpit.base.settings import CheckSettings
from cockpit.base.text import lazy_pattern
from cockpit.model.commands import Check, CheckKind
from cockpit.shell.command import (
    HARMLESS,
    INTERPRETERS,
    NEVER_CHECKS,
    ORDINARY,
    PACKAGE_MANAGERS,
    SHELLS,
    TASK_RUNNERS,
    TOP,
    UNKNOWN,
    Command,
    LogPaths,
    joined,
    leading_options,
    names,
    native,
    paths_of,
    program_of,
    split_options,
)
from cockpit.shell.coverage import is_narrow
from cockpit.shell.effects import is_stashed_after
from cockpit.shell.parser import parse
from cockpit.shell.programs import ASSIGNMENT, IDLE, TOOLS, Checker, is_neutral
from cockpit.shell.project import echoed_scripts, recipes_with, script_of, shell_script
from cockpit.shell.syntax import Expanding
from cockpit.shell.tasks import (
    NamedTask,
    is_chore,
    kind_of,
    script_in,
    script_task,
    tasks_in,
    unlisted_check,
)
from cockpit.shell.windows import is_cmdlet

_KINDS: tuple[CheckKind, ...] = ("test", "build", "lint", "types")
_MAX_CHECKS, _MAX_SCRIPTS, _MAX_DEPTH = 32, 24, 4
_NO_LAUNCHERS = NEVER_CHECKS - names("docker command")
_FIRST_WORDS = lazy_pattern(r"(?:[;|(`\n]|(?<!>)&)\s*+([^\s;|&(`]++)")
_PREPARING = HARMLESS | names("cd pushd source . mkdir rm dirname")
_EVERY_MEMBER = names("-r --recursive -ws --workspaces workspaces")
_JEST, _PYTEST, _GO = TOOLS["jest"], TOOLS["pytest"], TOOLS["go test"]
# A task hands its arguments to a runner that we cannot see, so every common flag may be meant.
_ANY_RUNNER = _JEST._replace(
    language=None,
    valued=f"{_JEST.valued} {_PYTEST.valued} {_GO.valued} {TOOLS['eslint'].valued}",
    naming=f"{_JEST.naming} {_PYTEST.naming} {_GO.naming}",
    narrowing=f"{_JEST.narrowing} {_PYTEST.narrowing} {_GO.narrowing}",
    idle="--listTests --collect-only --co",
)


def checks_in(line: str, cwd: str, root: str, settings: CheckSettings) -> tuple[Check, ...]:
    return tuple(check for _, check in placed_checks(line, cwd, root, settings))


def may_hold_check(line: str) -> bool:
    """A quick look, which spares most lines the parser."""
    return any(first[1] not in _NO_LAUNCHERS for first in _FIRST_WORDS.finditer(";" + line))


def placed_checks(
    line: str, cwd: str, root: str, settings: CheckSettings, stashed: bool = False, output: str = ""
) -> tuple[tuple[int, Check], ...]:
    """Each check, with the index of its command in `parse(line)`.

    `output` may hold a package manager's echo of the script that it ran.
    """
    finder = _CheckFinder(paths_of(cwd, root), root, settings, output)
    found: list[tuple[int, Check]] = []
    for index, command in enumerate(parse(line)):
        stashed = is_stashed_after(command, stashed)
        for check in finder.checks_of(command):
            marked = stashed and check.tree == "working"
            found.append((index, check._replace(tree="stashed") if marked else check))
        if len(found) >= _MAX_CHECKS:
            break
    return tuple(found)


def check_by_output(command: Command, paths: LogPaths, kind: CheckKind) -> Check:
    """For a command that only its output shows to be a check."""
    if tasks := _tasks_of(command):
        return _task_check(command, paths, kind, tasks[-1])
    path, arguments = script_in(command) or (command.program, command.words[1:])
    runner = f"script:{quote(program_of(path), 80)}"
    found = _check(command, paths, kind, runner, None, command.folder)
    return _scoped(found, _ANY_RUNNER, arguments, command.folder, paths)


def _check(
    command: Command,
    paths: LogPaths,
    kind: CheckKind,
    runner: str,
    language: str | None,
    folder: str,
    *without: str,
) -> Check:
    line, setup = _rerun_line(command, paths, without)
    inside = paths.in_repo(folder)
    return Check(
        kind,
        runner,
        paths.absolute(folder) if inside is None else inside,
        line,
        setup=setup,
        tree="outside" if inside is None else "working",
        language=language,
        packages=command.packages,
        selectors=("--stdin",) if "xargs" in command.launchers else (),
    )


def _task_check(
    command: Command, paths: LogPaths, kind: CheckKind, task: NamedTask, family: str = "task:"
) -> Check:
    folder = joined(command.folder, task.folder)
    found = _check(command, paths, kind, family + task.name, task.language, folder, *task.siblings)
    if task.packages:
        found = found._replace(packages=(*found.packages, *task.packages))
    return _scoped(found, _ANY_RUNNER, task.arguments, folder, paths)


class _Contents(NamedTuple):
    """What a task or a script runs."""

    checks: list[Check]
    others: bool
    """Whether it also runs something that may be anything."""


class _CheckFinder:
    """Goes by the team's settings, the table of tools, the project's files, and then names."""

    def __init__(self, paths: LogPaths, root: str, settings: CheckSettings, output: str) -> None:
        self._paths, self._root, self._settings, self._output = paths, root, settings, output
        self._opened = 0
        self._depth = 0

    def checks_of(self, command: Command) -> list[Check]:
        paths, program = self._paths, command.program
        if own := _named_by_team(command, self._settings):
            kind, name, rest = own
            named_task = NamedTask(kind, name, arguments=rest)
            return [_task_check(command, paths, kind, named_task, "own:")]
        if program in NEVER_CHECKS or is_cmdlet(program):
            return []
        if program == "node" and (tasks := tasks_in(command)):
            return [check for task in tasks if (check := self._task(command, task))]
        if known := _tool_of(command):
            key, tool, rest, folder = known
            if not _checks_something(tool, rest):
                return []
            found = _check(command, paths, tool.kind, tool.runner or key, tool.language, folder)
            return [_scoped(found, tool, rest, folder, paths)]
        if program in TOOLS and program not in INTERPRETERS:
            return []
        script = script_in(command)
        if program in TASK_RUNNERS and not (script and program in INTERPRETERS):
            named = [self._task(command, task) for task in _tasks_of(command)]
            if any(named) or program != "deno":
                return [check for check in named if check]
        if not _checks_something(_ANY_RUNNER, command.words[1:]):
            return []
        if script and (task := script_task(program, *script)) and task.kind:
            return [_task_check(command, paths, task.kind, task)]
        if (task := unlisted_check(command)) and task.kind:
            return [_task_check(command, paths, task.kind, task, family="")]
        learned = self._script(command, script[0]) if script else None
        learned = learned or self._declared(command)
        return [learned] if learned else []

    def _task(self, command: Command, task: NamedTask) -> Check | None:
        if not _checks_something(_ANY_RUNNER, task.arguments):
            return None
        if task.kind is None and is_chore(task.name):
            return None
        folder = joined(command.folder, task.folder)
        contents = self._contents(self._script_of(command, task, folder), folder)
        kind = _kind_by_contents(task.kind, contents)
        if kind is None:
            return self._declared(command) if contents is None or contents.others else None
        return _with_includes(_task_check(command, self._paths, kind, task), contents)

    def _script_of(self, command: Command, task: NamedTask, folder: str) -> str | None:
        """None where that is not known, as when each member of a workspace has its own."""
        if task.packages or command.packages or not _EVERY_MEMBER.isdisjoint(command.words):
            return None
        echoes = echoed_scripts(self._output) if command.program in PACKAGE_MANAGERS else ()
        own = {each.script for each in echoes if each.name == task.name}
        if len(own) == 1:
            return own.pop()
        inside = self._paths.in_repo(folder)
        if inside is not None and {"-f", "--file", "--justfile"}.isdisjoint(command.words):
            runner = "npm" if command.program == "node" else command.program
            script = script_of(runner, task.name, inside, self._root)
            if script is not None:
                return script
        if command.program in ("yarn", "bun") and not self._opened and not command.filters:
            return next((each.script for each in echoes if not each.name), None)
        return None

    def _script(self, command: Command, path: str) -> Check | None:
        """A shell script of the project's that does nothing but run checks."""
        inside = self._paths.in_repo(command.folder, path)
        if inside is None or is_chore(program_of(path)):
            return None
        contents = self._contents(shell_script(os.path.join(self._root, inside)), command.folder)
        kind = _kind_by_contents(None, contents)
        return (
            _with_includes(check_by_output(command, self._paths, kind), contents) if kind else None
        )

    def _contents(self, script: str | None, folder: str) -> _Contents | None:
        if script is None or self._opened >= _MAX_SCRIPTS or self._depth >= _MAX_DEPTH:
            return None
        self._opened += 1
        self._depth += 1
        checks, others = [], False
        for command in parse(script):
            moved = command._replace(folder=joined(folder, command.folder))
            found = self.checks_of(moved)
            checks += found
            others = others or not (found or command.program in _PREPARING)
        self._depth -= 1
        return _Contents(checks, others)

    def _declared(self, command: Command) -> Check | None:
        """A command that is the whole point of a task, CI step or hook with a check's name."""
        identity = _identity(command)
        if self._depth or not identity or any(map(is_chore, identity)):
            return None
        for recipe in recipes_with(identity[-1], self._root):
            kind = kind_of(recipe.name.replace("/", " "))
            steps = [each for each in parse(recipe.script) if each.program not in _PREPARING]
            if kind and kind != "build" and steps and _identity(steps[-1]) == identity:
                return check_by_output(command, self._paths, kind)
        return None


def _tasks_of(command: Command) -> list[NamedTask]:
    """Bun and Deno run files as well as tasks."""
    if command.program == "deno" and "task" not in command.words[:2]:
        return []
    runs_file = command.program in INTERPRETERS and script_in(command)
    return [] if runs_file else tasks_in(command)


def _identity(command: Command) -> list[str]:
    """What a command is, however it was launched: its script or program, and its first operand."""
    program, words = command.program, command.words
    if tasks := _tasks_of(command):
        return [task.name for task in tasks]
    if script := script_in(command):
        words = (script[0], *script[1])
    elif program in ORDINARY or program in TASK_RUNNERS:
        return []
    return [program_of(words[0]), *(word for word in words[1:2] if word.isalpha())]


def _kind_by_contents(named: CheckKind | None, contents: _Contents | None) -> CheckKind | None:
    """A task's name stands unless all that it runs is known, and says otherwise."""
    if contents is None or contents.others or named not in (None, "test"):
        return named
    kinds = {check.kind for check in contents.checks}
    return next((kind for kind in ("test", "types", "lint", "build") if kind in kinds), None)


def _with_includes(check: Check, contents: _Contents | None) -> Check:
    if contents is None:
        return check
    whole = [
        each
        for each in contents.checks
        if each.folder == check.folder and not (is_narrow(each) or each.packages)
    ]
    runners = {runner for each in whole for runner in (each.runner, *each.includes)}
    return check._replace(includes=tuple(sorted(runners)))


def _named_by_team(
    command: Command, settings: CheckSettings
) -> tuple[CheckKind, str, tuple[str, ...]] | None:
    if not any(settings):
        return None
    words = command.words
    launchers = tuple(word for wrapper in command.wrappers for word in wrapper)
    spellings = [words, launchers + words, *([words[1:]] if command.program in SHELLS else [])]
    for kind in _KINDS:
        for glob in getattr(settings, kind):
            pattern = glob.removeprefix("./")
            stem = pattern.removesuffix(" *")
            for spelling in spellings:
                text = " ".join(spelling).removeprefix("./")
                if fnmatchcase(text, pattern) or fnmatchcase(text, stem):
                    size = len(stem.split())
                    name = quote(" ".join(spelling[:size]).removeprefix("./"), 80)
                    return kind, name, spelling[size:]
    return None


def _tool_of(command: Command) -> tuple[str, Checker, tuple[str, ...], str] | None:
    """Its key in the table, its entry, its arguments and the folder that it worked in."""
    program, words = command.program, command.words
    if program in INTERPRETERS and len(words) > 1:
        script = program_of(words[1]).removesuffix(".js")
        if script in ("manage.py", "artisan") or ("/" in words[1] and script in TOOLS):
            program, words = script, words[1:]
    toolchain = words[1:2] and words[1].startswith("+")
    _, at = leading_options(words, ("-C", "--cwd"), 2 if toolchain else 1)
    key = f"{program} {words[at]}" if at < len(words) else program
    if key in TOOLS:
        rest = words[1 + bool(toolchain) : at] + words[at + 1 :]
    elif program in TOOLS:
        key, rest = program, words[1:]
    else:
        return None
    tool, folder = TOOLS[key], command.folder
    options, _ = split_options(rest, _valued_flags(tool))
    if tool.needs and _flags_in(tool.needs).isdisjoint(flag for flag, _ in options):
        return None
    for flag, value in options:
        if flag in ("--cwd", "--root") or (flag == "-C" and tool.language == "go"):
            folder = joined(folder, value)
        elif flag == "--manifest-path":
            folder = joined(folder, value + "/..")
        elif flag == "--filter" and program == "bun":
            return None
    return key, tool, rest, folder


@lru_cache(maxsize=512)
def _checks_something(tool: Checker, words: tuple[str, ...]) -> bool:
    options, operands = split_options(words, _valued_flags(tool))
    said = [flag for flag, _ in options] + operands[:1]
    picks_none = any(value == "^$" for _, value in options)
    return not picks_none and IDLE.isdisjoint(said) and _flags_in(tool.idle).isdisjoint(said)


# How much of the repo a check's arguments point it at.

_PATH = lazy_pattern(r"[/\\]|\.[a-z]{1,4}$|^\.\.?$|^(?:src|tests?|lib|spec|t)$")
_MEMBER = lazy_pattern(r"(?:^|/)(?:apps|packages|crates|libs|services)/.*")
_LINE_NUMBER = lazy_pattern(r":\d{1,6}$")


@cache
def _flags_in(text: str) -> frozenset[str]:
    return frozenset(flag.rstrip("=") for flag in text.split())


@cache
def _valued_flags(tool: Checker) -> frozenset[str]:
    listed = names(f"{tool.valued} {tool.naming} {tool.narrowing} {tool.widening} {tool.packages}")
    return frozenset(flag[:-1] for flag in listed if flag.endswith("="))


@lru_cache(maxsize=512)
def _scoped(
    check: Check, tool: Checker, words: tuple[str, ...], folder: str, paths: LogPaths
) -> Check:
    """The check with the targets, selectors and packages that `words` give it."""
    options, operands = split_options(redact_words(words), _valued_flags(tool))
    selectors, extras, packages = list(check.selectors), list[str](), list(check.packages)
    for flag, value in options:
        spelled = f"{flag}={value}" if value else flag
        if flag in _flags_in(tool.naming):
            selectors.append(value)
        elif flag in _flags_in(tool.narrowing):
            selectors.append(spelled)
        elif flag in _flags_in(tool.widening):
            extras += (f"{flag}={each}" if each else flag for each in value.split(","))
        elif flag in _flags_in(tool.packages):
            packages.append(value)
    operands = [word for word in operands if word not in ("", REDACTED, *_flags_in(tool.verbs))]
    targets, outside = [], 0
    for word in operands:
        path, separator, test = _split(word, check.runner)
        if path is None or (tool.filters and not _PATH.search(path)):
            selectors.append(word)
            continue
        target = paths.in_repo(folder, path)
        if target is None:
            outside += "$" not in path
            selectors.append(f"--path={word}")
            continue
        targets.append(target)
        if separator:
            selectors.append(f"{target}::{test}")
    by_package = tool.language == "go" and check.runner != "gofmt"
    if operands:
        recursive = not by_package or all(word.endswith("...") for word in operands)
    else:
        recursive = not by_package or check.runner == "golangci-lint"
    return check._replace(
        # A filter picks from the whole workspace, whichever member the shell is in.
        folder=_MEMBER.sub("", check.folder) if packages and not targets else check.folder,
        targets=() if set(targets) == {check.folder} else _tidy(targets),
        selectors=_tidy(selectors),
        extras=_tidy(extras),
        packages=() if packages in (["*"], ["**"]) else _tidy(packages),
        recursive=recursive,
        tree="outside" if outside and outside == len(operands) else check.tree,
    )


def _split(word: str, runner: str) -> tuple[str | None, str, str]:
    """An operand's path, and the test within it that it names, if any."""
    if runner == "unittest" and not word.endswith(".py") and "/" not in word and "." in word[1:]:
        return None, "", ""
    if word.startswith("//"):  # a label of Bazel or Buck
        package, colon, target = word[2:].partition(":")
        path = f"{TOP}/{package.removesuffix('...')}"
        return path, "" if target in ("all", "*") else colon, target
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


# Spells a check as a line that runs it again from the top of the repo, on any machine.

_PLAIN = lazy_pattern(r"[\w@%+=:,./-]++")
_GLOBS = lazy_pattern(r"[\w@%+=:,./*?~{}-]++")
_VARIABLES = lazy_pattern(r"(?:[\w@%+=:,./ -]|\$\w++|\$\{\w++\})++")
_ABSOLUTE = lazy_pattern(r"(?:^|(?<=[=:]))(?:[A-Za-z]:[\\/]|/|~/)[^:]*+")
_HERE = lazy_pattern(r"\$\(pwd\)|`pwd`", re.IGNORECASE)


def _quoted(word: str) -> str:
    """Variables and globs stay live; nothing that could run a command does."""
    if _PLAIN.fullmatch(word):
        return word
    expands = isinstance(word, Expanding)
    word = _HERE.sub("$PWD", word) if expands else word
    assignment = ASSIGNMENT.match(word)
    name = assignment[0] if assignment else ""
    value = word[len(name) :]
    if expands and _GLOBS.fullmatch(word):
        return word
    if expands and _VARIABLES.fullmatch(value):
        return f'{name}"{value}"'
    return name + "'" + value.replace("'", "'\\''") + "'"


def _rerun_line(
    command: Command, paths: LogPaths, without: tuple[str, ...]
) -> tuple[str, tuple[str, ...]]:
    """The line, leaving out the words in `without`, and the set-up within it."""
    start = command.shell_folder

    def spelled(words: Iterable[str], folder: str = start) -> str:
        return _spelled(paths, folder, *words)

    earlier = [spelled(_anchored(each, start, paths)) for each in command.prepared_by]
    launchers = [spelled([redact_variable(each)]) for each in command.env]
    launchers += [spelled(each) for each in command.wrappers if not is_neutral(each)]
    words = spelled((word for word in command.words if word not in without), command.folder)
    folder = paths.in_repo(start)
    if folder is None:
        folder = paths.absolute(start)
    entering = [f"cd {_quoted(redact(_cd_operand(folder)))}"] if folder else []
    line = " && ".join([*entering, *earlier, " ".join([*launchers, words])])
    setup = [each.removeprefix("export ") for each in earlier] + launchers
    if "/bin/" in command.words[0] or "/.bin/" in command.words[0]:
        setup.append(spelled(command.words[:1]))
    return line, tuple(setup)


# Typed, since an `Expanding` word equals the same text in quotes.
@lru_cache(maxsize=512, typed=True)
def _spelled(paths: LogPaths, folder: str, *words: str) -> str:
    # Before quoting, since redacting a finished line could unbalance its quotes.
    return " ".join(_quoted(_relative(word, folder, paths)) for word in redact_words(words))


def _cd_operand(folder: str) -> str:
    if folder == UNKNOWN:
        return "$UNKNOWN"
    return "./" + folder if folder.startswith("-") else native(folder)


def _anchored(command: Command, start: str, paths: LogPaths) -> tuple[str, ...]:
    """A `source` that came before a `cd` must still find its file."""
    words = command.words
    if command.program in ("source", ".") and len(words) > 1 and command.shell_folder != start:
        return (words[0], paths.absolute(command.shell_folder, words[1]), *words[2:])
    return words


def _relative(word: str, folder: str, paths: LogPaths) -> str:
    if "/" not in word and "\\" not in word:
        return word
    here = paths.in_repo(folder)

    def shortened(match: "re.Match[str]") -> str:
        path = paths.in_repo(".", match[0])
        if path is None or here is None:
            return match[0]
        path = posixpath.relpath("/" + path, "/" + here)
        if ASSIGNMENT.match(word):
            # A variable's path must hold wherever the program goes.
            return f"$PWD/{path}".removesuffix("/.")
        return path if path.startswith(("./", "../")) or path in (".", "..") else "./" + path

    changed = _ABSOLUTE.sub(shortened, word)
    if changed == word:
        return word
    return Expanding(changed) if isinstance(word, Expanding) or "$PWD" in changed else changed
