"""Gathers what the guards need to know about the repo and about a tool call."""

import glob
import os
from collections.abc import Iterator, Sequence
from itertools import islice

from cockpit.base.files import relative
from cockpit.checkpoints.prompts import unapproved_files
from cockpit.evidence.ledger import Ledger
from cockpit.guards.context import GuardContext
from cockpit.guards.discards import is_disposable
from cockpit.guards.memory import GuardMemory, listener_of
from cockpit.guards.prefilter import may_write
from cockpit.model.commands import Verdict
from cockpit.model.guards import ToolCall
from cockpit.model.tree import TreeState
from cockpit.shell.command import Command
from cockpit.shell.effects import with_effects
from cockpit.shell.parser import parse
from cockpit.shell.paths import LogPaths
from cockpit.shell.syntax import Expanding
from cockpit.workspace.workspace import Workspace

_MOST_FILES = 2000
_SPELLINGS = (os.path.normpath, os.path.realpath)
# Any command may change something unseen, so after a few a failure may have been cured.
_COMMANDS_UNTIL_IN_DOUBT = 3


def guard_context(
    workspace: Workspace, session: str | None, subagent: str | None = None
) -> GuardContext:
    ledger = workspace.sync.observer.ledger
    told = None if subagent else workspace.sync.deliveries.sessions.get(session or "")
    memory = GuardMemory(workspace.store).of(session and listener_of(session, subagent))
    return GuardContext(
        root=workspace.checkout.root,
        items=workspace.items,
        session=session,
        branch=workspace.checkout.branch(),
        delivered=told["items"] if told and not told["lost"] else (),
        given=memory.get("given", ()),
        unchanged=unchanged_failures(ledger),
        ignores=(ledger.tree or TreeState()).ignores,
        unapproved=unapproved_files(workspace.store),
    )


def unchanged_failures(ledger: Ledger) -> set[str]:
    files = ledger.tree.files.values() if ledger.tree else ()
    changed = max((file.modified for file in files), default=0.0)
    return {
        key
        for key, failure in ledger.dump()["failures"].items()
        if not (failure["closed"] or failure["edited"] or failure["prepared"])
        and failure["commands_since"] <= _COMMANDS_UNTIL_IN_DOUBT
        and failure["seen"] >= changed
    }


def tool_call_of(root: str, cwd: str, command: str | None, files: Sequence[str]) -> ToolCall:
    """A file reached through a link counts under both of its names."""
    cwd = os.path.realpath(cwd)
    paths = [os.path.join(cwd, path) for path in files]
    if command and may_write(command):
        paths += _written_by(command, cwd, root)
    names = (relative(form(path), root) for path in paths for form in _SPELLINGS)
    return ToolCall(cwd, command, tuple(dict.fromkeys(filter(None, names))))


def _written_by(line: str, cwd: str, root: str) -> Iterator[str]:
    places = LogPaths(cwd, root)
    commands = [_expanded(command, places, root) for command in parse(line)]
    for name in with_effects(Verdict("unknown"), commands, places).writes:
        path = os.path.join(root, name)
        yield path
        if not is_disposable(name):
            inside = (os.path.join(top, each) for top, _, names in os.walk(path) for each in names)
            yield from islice(inside, _MOST_FILES)


def _expanded(command: Command, places: LogPaths, root: str) -> Command:
    """With its wildcards filled in, and a slash after each folder."""
    folder = places.in_repo(command.folder)
    start = places.absolute(command.folder) if folder is None else os.path.join(root, folder)
    words = [command.words[0]]
    for word in command.words[1:]:
        words += _matches(word, start) if isinstance(word, Expanding) else [word]
    if command.program in ("cp", "mv") and os.path.isdir(os.path.join(start, words[-1])):
        words[-1] += "/"
    return command._replace(words=tuple(words))


def _matches(word: str, folder: str) -> Iterator[str]:
    before, _, rest = word.partition("{")
    choices, closed, after = rest.partition("}")
    listed = closed and "," in choices
    for one in [before + choice + after for choice in choices.split(",")] if listed else [word]:
        yield from list(islice(glob.iglob(one, root_dir=folder), _MOST_FILES)) or [one]
