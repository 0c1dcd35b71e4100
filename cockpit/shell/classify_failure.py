"""Sorts a failure: the code is wrong, the environment is, or it is noise."""

import re
from functools import cache
from typing import NamedTuple

from cockpit.base.redaction import quote
from cockpit.base.text import lazy_pattern
from cockpit.model.commands import Trouble, Verdict
from cockpit.shell.attribution import ShellRun, is_look_up, is_only_banners
from cockpit.shell.command import (
    FORGE_CLIENTS,
    HARMLESS,
    INTERPRETERS,
    TASK_RUNNERS,
    Command,
    names,
)
from cockpit.shell.effects import git_verb
from cockpit.shell.outcome import JudgedCheck, failure_in
from cockpit.shell.output import Cues, any_error_in, first_line
from cockpit.shell.windows import is_cmdlet

# Lines of output that show a failure to be the environment's, or a slip in the command.


class Symptom(NamedTuple):
    trouble: Trouble
    line: str
    path: str | None
    program: str | None
    certain: bool
    """False for words that the code under test might as well have printed."""


_SHELL = r"^(?:\S*sh|\(eval\))(?::\d+|: line \d+|: \d+|: eval|: -c)*: "
_NAME = r"""["'`‘]?(?P<{}>[^\s"'`’:]++)["'`’]?"""
_PROGRAM, _PATH = _NAME.format("program"), _NAME.format("path")

# Each entry: cues, split by `|`, one of which the lower-cased line must hold, and the pattern to
# search it for then. With no pattern, the cue is enough. The first entry to match any line wins.
_MISTYPED = (
    ("cd:", rf"\bcd(?::\d+)?: (?:no such file or directory: |can't cd to ){_PATH}"),
    ("cd:", rf"\bcd: {_PATH}: (?:No such file|Not a dir)"),
    ("no matches found", rf"{_SHELL}no matches found: {_PATH}"),
    (
        "syntax error|parse error|unexpected eof|unmatched|bad subst|bad pattern|read-only var",
        _SHELL,
    ),
    ("= not found", _SHELL),
)
_NO_PROGRAM = (
    ("not found", rf"command not found: {_PROGRAM}"),
    ("not found", rf"(?:^|: ){_PROGRAM}: command not found"),
    ("not found", rf"{_SHELL}{_PROGRAM}: not found"),
    ("not found", rf"Command {_PROGRAM} not found"),
    ("not found", rf"exec: {_PROGRAM}: executable file not found"),
    ("not recognized", rf"(?:^|term ){_PROGRAM} is not recognized as"),
    ("failed to ", rf"(?:Failed to spawn:|failed to run command) {_PROGRAM}"),
    ("no such file", rf"^(?:env|make(?:\[\d+\])?): {_PROGRAM}: No such file"),
    ("/bin/|/.bin/", rf"{_SHELL}{_PROGRAM}: No such file"),
    ("/bin/|/.bin/", rf"{_SHELL}no such file or directory: {_PROGRAM}"),
    ("no module named", rf"python[\d.]*(?:\.exe)?: No module named {_PROGRAM}"),
    ("no such command", rf"^error: no such command: {_PROGRAM}"),
    ("locate executable", rf"Could not locate executable {_PROGRAM}"),
    ("no version is set", rf"No version is set for (?:command|shim:) {_PROGRAM}"),
    ("error: unrecognized subcommand|are not trusted|is not trusted|determine executable to", ""),
)
_WRONG_TOOLCHAIN = (
    ("does not match go tool version|go.mod requires go|requires rustc|class file version", ""),
    ('err_pnpm_unsupported_engine|engine "node" is incompatible|node_module_version', ""),
    ("requires a different python|externally-managed-environment|java_home is ", ""),
    ("release version", r"release version \d+ not supported"),
)
_WRONG_PLACE = (
    ("not found: ", rf"^ERROR: (?:file or directory )?not found: {_PATH}"),
    ("open file|read file", rf"(?:can't open|(?i:can't|cannot) read) file {_PATH}"),
    ("pathspec", rf"pathspec {_PATH} did not match"),
    ("directory not found", rf"^stat {_PATH}: directory not found"),
    ("e902", rf"^{_PATH}:1:1: E902 No such file"),
    ("e902", r"^E902 No such file"),
    ("no files matching", rf"No files matching the pattern {_PATH}"),
    ("lstat", rf"^pattern {_PATH}: lstat"),
    ("missing script|script not found|does not contain recipe|no makefile found", ""),
    ("err_pnpm_recursive_run_no_script|no projects matched the filter|named files must be", ""),
    ("no go files in|does not contain main module|go.mod file not found|cannot find main mod", ""),
    ("no packages to test|no go files to analyze|error ts18003", ""),
    ("[setup failed]", r"^FAIL\s+\./"),
    ("could not find `cargo.toml`|error ts5057|error ts5058|failed to parse jq", ""),
    ("could not find command|how to build task|unknown command|not found in root",
     r"^(?:Could not find command|Don't know how to build task|(?:\w+: )?[Uu]nknown command"
     r"|Task '.+' not found in)"),
    ("could not be found|is not defined|is not a |invalid choice",
     r'The task ".+" could not be found|Command ".+" is not defined|is not a \w+ command'
     r"|error: argument .+: invalid choice"),
    ("error msb1003|error msb1009|error msb1011", ""),
    ("no rule to make|no task |is not in std|enoent",
     r"No rule to make target '[^']*'\.  Stop|no task \S+ found|^package \S+ is not in std"
     r"|ENOENT.*package\.json"),
)  # fmt: skip
_WRONG_FLAG = (
    ("unrecognized arguments|unrecognized option|unknown option|unknown flag|unknown switch", ""),
    ("unknown shorthand flag|unknown json field|unexpected argument '|ambiguous argument", ""),
    ("flag provided but not defined|invalid option|illegal option|usage: git ", ""),
    ("unexpected arguments", ""),
)
_VARIABLE = r"[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++"
_MISSING_PART = (
    ("keyerror", rf"KeyError: '{_VARIABLE}'"),
    (
        "missing|not set|must be set|is required",
        rf"^(?!.*(?i:assert|expect))(?=.*\b{_VARIABLE}).*(?:[Ee]rror|panic|fatal):",
    ),
    # A dotted or relative name is more likely the project's own, and not yet written.
    ("no module named", r"No module named '?\w+'?$"),
    ("cannot find", r"""Cannot find (?:module|package) ['"](?![./~#]|@/|\w:)"""),
    ("cannot find module", r"/(?:dist|build|node_modules)/[^ ]*'(?: from|$| imported)"),
    ("failed to resolve entry for package|cannot find type definition file", ""),
    ("missing go.sum entry|no required module provides|updates to go.mod needed", ""),
    ("cannot load such file|executable doesn't exist|node_modules missing", ""),
    ("error while loading shared librar", ""),
    ("operation not permitted|permission denied|read-only file system|no space left", ""),
    ("eacces|eperm", r"\bE(?:ACCES|PERM)\b"),
    ("connection refused|econnrefused|connect to the docker daemon|address already in use", ""),
    ("could not connect to server|cannot auto-sign|failed to sign the data", ""),
    ("password is required|terminal is required|no tty present", "^sudo: "),
    # The tool itself says which step of the set-up is lacking.
    (
        " install| sync| restore| login",
        r"""(?:^|[.,:] )\s*(?i:(?:please |try )?run(?:ning)?):? +["'`]?(?:[\w-]+ ){1,2}"""
        r"(?:install|sync|restore|login)\b",
    ),
)
_OFFLINE = (
    ("could not resolve host|unknown host|no such host|getaddrinfo|error connecting to", ""),
)
_NO_FILE = (
    ("no such file", rf"(?i:no such file or directory)(?::|, \w+) {_PATH}$"),
    ("cannot find path", rf"Cannot find path {_PATH}"),
    ("no such file", rf"(?:^| ){_PATH}: (?i:no such file or directory)"),
)
_SYMPTOMS: tuple[tuple[Trouble, bool, tuple[tuple[str, str], ...]], ...] = (
    ("slip", True, _MISTYPED),
    ("environment", True, _NO_PROGRAM + _WRONG_TOOLCHAIN),
    ("slip", True, _WRONG_PLACE),
    ("slip", False, _WRONG_FLAG),
    ("environment", False, _MISSING_PART),
    ("other", False, _OFFLINE),
    ("slip", False, _NO_FILE),
)


_ENTRIES = [
    (trouble, certain, *each) for trouble, certain, entries in _SYMPTOMS for each in entries
]


@cache
def _cues() -> Cues:
    return Cues((cues for _, _, cues, _ in _ENTRIES), "no |not |found|un|error|find|file|missing")


def symptom_in(text: str) -> Symptom | None:
    lowered = text.lower()
    for number in _cues().lists_in(lowered):
        trouble, certain, cues, pattern = _ENTRIES[number]
        present = [cue for cue in cues.split("|") if cue in lowered]
        for line, low in zip(text.split("\n"), lowered.split("\n"), strict=True):
            if any(map(low.__contains__, present)) and (match := re.search(pattern, line)):
                named = {name: quote(value) for name, value in match.groupdict().items()}
                path, program = named.get("path"), named.get("program")
                return Symptom(trouble, quote(line), path, program, certain)
    return None


_NOTHING_STAGED = r"no(?:thing| changes) (?:added )?to commit.*"


def is_throw_away(command: Command) -> bool:
    """A script written into the line itself, or into a temporary folder."""
    words = command.words
    if words[0].startswith(("/tmp/", "/private/tmp/")):
        return True
    if command.program not in INTERPRETERS and words[:2] != ("go", "run"):
        return False
    fed = any("<<" in operator for operator, _ in command.redirections)
    return (fed and len(words) == 1) or any(
        word in ("-c", "-e", "-p", "-", "--eval", "eval") or "/tmp/" in word for word in words[1:4]
    )


def _failed(trouble: Trouble, error: str | None, path: str | None = None) -> Verdict:
    return Verdict("failed", trouble=trouble, error=error, wrong_path=path)


def _by(symptom: Symptom, trouble: Trouble | None = None) -> Verdict:
    verdict = _failed(trouble or symptom.trouble, symptom.line, symptom.path)
    return verdict._replace(missing_program=symptom.program)


def _is_about(symptom: Symptom, command: Command) -> bool:
    """Whether a slip names something that was typed, and not something inside the program."""
    if symptom.certain or symptom.trouble != "slip":
        return True
    typed = " ".join((*command.words, *(target for _, target in command.redirections)))
    if symptom.path:
        return symptom.path.rstrip("/").rpartition("/")[2] in typed
    flags = (word.partition("=")[0].lstrip("-") for word in command.words if word.startswith("-"))
    return command.program == "git" or any(flag and flag in symptom.line for flag in flags)


def diagnose_check(judged: JudgedCheck) -> Verdict:
    result, failure = judged.result, judged.tool_failed
    # Tests print all sorts of things, so once they have run, only the error itself counts.
    symptom = symptom_in(result.error or "") if failure else None
    if failure and result.failing:
        by_linter = symptom and symptom.certain and judged.check.kind == "lint"
        symptom = symptom if by_linter or (symptom and symptom.trouble == "environment") else None
    elif symptom is None:
        printed = symptom_in(judged.run.text)
        symptom = None if failure and printed and printed.trouble == "slip" else printed
    if symptom and _is_about(symptom, judged.command):
        return _by(symptom)
    reporter = (result.error or "").lower().partition(" ")[0].rstrip(":")
    launchers = set(judged.command.launchers) - TASK_RUNNERS
    if not failure and reporter in launchers:
        return _failed("environment", result.error)
    return _failed("slip" if judged.empty and not failure else "check", result.error)


def diagnose_command(command: Command | None, text: str, symptom: Symptom | None) -> Verdict:
    """The verdict on a failure that was not a check's."""
    if command is None or (symptom and symptom.program):
        return _by(symptom) if symptom else _failed("other", any_error_in(text))
    if command.program == "git":
        # Git does not word its errors so: something in front of it turned the command away.
        if symptom and "unexpected argument '" in symptom.line:
            return _by(symptom, "environment")
        if git_verb(command)[0] in ("commit", "push") and (error := failure_in(text)):
            return _failed("other", error)
        if git_verb(command)[0] == "commit" and (line := first_line(text, _NOTHING_STAGED)):
            return _failed("slip", line)
    if command.program in FORGE_CLIENTS and symptom and symptom.trouble != "slip":
        return _by(symptom, "environment")  # no login or no network, whatever it was asked
    if is_look_up(command):
        if symptom is None:
            return _failed("probe", None)
        mistyped = symptom.trouble == "slip" and (symptom.certain or not symptom.path)
        return _by(symptom, "slip" if mistyped else "probe")
    if is_throw_away(command):
        return _failed("slip", any_error_in(text), symptom.path if symptom else None)
    if symptom and _is_about(symptom, command):
        return _by(symptom)
    return _failed("other", any_error_in(text))


# Finds the part of a line that failed, when no check's output accounts for it.

_COMPLAINT = lazy_pattern(r"\n(?:fatal|error|ERROR|\w*Error:|Traceback)")
_BY_GIT = lazy_pattern(
    r"\n(?:fatal: |husky - |CONFLICT |no(?:thing| changes) (?:added )?to commit)"
)
_TRIMMERS = ("head", "tail", "cat", "sort", "uniq", "wc", "cut")
_SELF_REPORTING = names(
    "rm rmdir cp mv ln mkdir touch chmod Remove-Item Copy-Item Move-Item New-Item Set-Content"
    " Add-Content Out-File Write-Host Write-Output Start-Sleep Pop-Location"
)
"""Each gives its own name when it fails."""


def culprit_of(run: ShellRun, judged: list[JudgedCheck], symptom: Symptom | None) -> int | None:
    """The index of the command that failed, where that can be told."""
    checks = {each.index: each for each in judged}
    named = _named_by(symptom, run) if symptom else None
    if run.status != "failed":
        return _could_not_start(run, checks, symptom, named) if symptom and run.finished else None
    suspects = [
        index
        for index, command in enumerate(run.commands)
        if command.may_fail_line and _can_fail(run, index)
    ]
    if named is not None and (named in checks or run.commands[named].may_fail_line or not suspects):
        return named
    if not suspects and any(is_cmdlet(command.program) for command in run.commands):
        # PowerShell exits with the status of the last program, whatever cmdlets follow it.
        programs = (at for at, each in enumerate(run.commands) if not is_cmdlet(each.program))
        suspects = [at for at in programs if _can_fail(run, at)][-1:]
    return _likeliest(run, checks, suspects) if suspects else None


def _can_fail(run: ShellRun, index: int) -> bool:
    """A `cd` can, but then it says so, and `_named_by` finds it."""
    command = run.commands[index]
    program = command.program
    if program in _SELF_REPORTING and len(run.commands) > 1 and not command.wrappers:
        return f"{program}:" in run.text or f"{program} :" in run.text
    trims = program in _TRIMMERS and command.piped_into
    return not trims and program not in HARMLESS and program != "cd"


def _named_by(symptom: Symptom, run: ShellRun) -> int | None:
    reporter = symptom.line.partition(":")[0]
    for index, command in enumerate(run.commands):
        if symptom.program in (command.words[0], command.program, *command.launchers):
            return index
        if symptom.path in command.words:
            return index
    for index, command in enumerate(run.commands):
        if command.program == reporter or ((reporter,) in command.wrappers):
            return index
    return None


def _could_not_start(
    run: ShellRun, checks: dict[int, JudgedCheck], symptom: Symptom, named: int | None
) -> int | None:
    """Behind a pipe, only what kept a check from running is the line's failure."""
    undecided = [
        index
        for index, each in checks.items()
        if each.result.outcome == "unknown" and not each.printed_verdict
    ]
    if not undecided:
        return None
    if named is not None:
        return named if named in undecided or run.commands[named].program == "cd" else None
    alone = all(
        index in checks or command.piped_into or not _can_fail(run, index)
        for index, command in enumerate(run.commands)
        if command.program not in ("source", ".")
    )
    return undecided[0] if alone and (symptom.trouble != "slip" or symptom.certain) else None


def _likeliest(run: ShellRun, checks: dict[int, JudgedCheck], suspects: list[int]) -> int:
    passed = [index for index, each in checks.items() if each.result.outcome == "passed"]
    last_passed = max(passed, default=-1)
    later = [index for index in suspects if index > last_passed] or suspects[-1:]
    others = [index for index in later if index not in checks]
    by_git = [index for index in others if run.commands[index].program == "git"]
    acting = [index for index in others if not is_look_up(run.commands[index])]
    if _BY_GIT.search(run.text) and by_git:
        return ([index for index in by_git if index in acting] or by_git)[-1]
    # A runner that we know would have said that it failed; a task might not have.
    unread = [index for index in later if index in checks and not checks[index].direct]
    complains = _COMPLAINT.search(run.text)
    quiet = not complains and (not unread or is_only_banners(run.text))
    if quiet and is_look_up(run.commands[later[-1]]):
        return later[-1]
    own = [index for index in later if index in checks]
    return (unread or acting[-1:] or own or later[-1:])[0]
