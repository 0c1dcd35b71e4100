"""When an agent's tool call may have written an item's file, going by its log."""

from typing import NamedTuple

from cockpit.base.files import relative
from cockpit.model import events
from cockpit.model.commands import Verdict

_STORES = (".cockpit/", ".git/cockpit/")
# Seconds by which a file's time may lie outside the call, when the call names it and when not.
_NAMED_BEFORE, _NAMED_AFTER, _UNNAMED_BEFORE, _UNNAMED_AFTER = 10, 2, 0.5, 0.01
# A command that runs longer is a server or a build, and a person has time to edit meanwhile.
_LONGEST_SCRIPT = 120
_READERS = (
    "cat", "cd", "cockpit", "cut", "diff", "echo", "file", "grep", "head", "jq", "less", "ls",
    "mkdir", "nl", "printf", "pwd", "rg", "sleep", "sort", "stat", "tail", "test", "tr", "tree",
    "true", "uniq", "wc", "which",
)  # fmt: skip
_GIT_DISCARDS = (
    "am", "apply", "checkout", "clean", "mv", "reset", "restore", "revert", "rm", "stash",
)  # fmt: skip


class WriteSpan(NamedTuple):
    session: str
    start: float
    end: float
    paths: list[str]
    """The files and folders in the store that the call plainly wrote."""
    opaque: bool = False
    """Whether it may have written others: a script, a wildcard, `git clean`."""
    only_git: bool = False
    how: str = ""

    def names(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{named.rstrip('/')}/") for named in self.paths)

    def covers(self, path: str, saved: float) -> bool:
        """Whether it accounts for that file having been saved at that time."""
        if self.names(path):
            return self.start - _NAMED_BEFORE < saved < self.end + _NAMED_AFTER
        return self.opaque and self.start - _UNNAMED_BEFORE < saved < self.end + _UNNAMED_AFTER


def write_span(event: events.Event, verdict: Verdict | None, root: str) -> WriteSpan | None:
    what = event.what
    if isinstance(what, events.FileEdited):
        paths = _in_store([relative(what.path, root) or ""])
        return WriteSpan(event.session, event.time, event.time, paths) if paths else None
    if not isinstance(what, events.CommandRan) or what.by_user or what.state == "refused":
        return None
    from cockpit.base.redaction import quote

    start = what.started or event.time
    paths = _in_store(list(verdict.writes if verdict else ()))
    programs = _opaque_programs(what.command)
    aimed = ".cockpit" in what.command or ".cockpit" in event.cwd
    beyond_checks = len(programs) > len(verdict.checks if verdict else ())
    opaque = bool(programs) if aimed else beyond_checks and event.time - start < _LONGEST_SCRIPT
    if not (paths or opaque):
        return None
    only_git = not paths and set(programs) == {"git"}
    how = quote(what.command, 80)
    return WriteSpan(event.session, start, event.time, paths, opaque, only_git, how)


def _in_store(paths: list[str]) -> list[str]:
    return [path for path in paths if f"{path}/".startswith(_STORES)]


def _opaque_programs(line: str) -> list[str]:
    """Those in the line whose words do not show all that they write."""
    from cockpit.evidence.commands.effects import WRITERS, git_verb
    from cockpit.evidence.commands.shell import parse

    found = []
    for command in parse(line):
        targets = [target for operator, target in command.redirections if ">" in operator]
        if command.program == "git":
            opaque = git_verb(command)[0] in _GIT_DISCARDS
        elif command.program in WRITERS and command.program != "perl":
            targets += command.words[1:]
            opaque = ".cockpit" in line or command.words[-1] == command.words[0] or "xargs" in line
        else:
            opaque = command.program not in _READERS
        if opaque or any(sign in target for target in targets for sign in "*?{$`"):
            found.append(command.program)
    return found
