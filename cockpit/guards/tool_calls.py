"""What a tool call would change, the guards that judge it, and their triggers.

A new guard gives its advice and its triggers. Add it to the two functions of those names.
"""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from cockpit.base.paths import relative
from cockpit.base.settings import GuardSettings
from cockpit.guards import edits, holds, repeats, risky, rules
from cockpit.guards.context import GuardContext
from cockpit.guards.discards import is_disposable
from cockpit.guards.prefilter import may_write
from cockpit.model.commands import Verdict
from cockpit.model.guards import Advice, ToolCall, Trigger
from cockpit.model.hooks import Triggers
from cockpit.shell.command import Command, LogPaths
from cockpit.shell.effects import with_effects
from cockpit.shell.parser import parse
from cockpit.shell.syntax import Expanding

_MOST_FILES = 2000
_PATH_FORMS = (os.path.normpath, os.path.realpath)


def advice(context: GuardContext, tool_call: ToolCall) -> list[Advice]:
    denied = list(rules.advice(context, tool_call))
    cited = {one.item for one in denied}
    # A rule's own words about a command say more than a general warning.
    warned = any(one.boundary == "risky-command" for one in denied)
    return [
        *denied,
        *(() if warned else risky.advice(context, tool_call)),
        *rules.unapproved_advice(context, tool_call),
        *repeats.advice(context, tool_call),
        *(one for one in edits.first_edit_advice(context, tool_call) if one.item not in cited),
        *edits.scope_advice(context, tool_call),
    ]


def triggers(
    context: GuardContext, settings: GuardSettings, known_files: Iterable[str] = ()
) -> Triggers:
    enforcing = settings.mode == "enforce"
    commands = (
        *risky.triggers(context),
        *repeats.triggers(context),
        *rules.unapproved_triggers(context),
    )
    return Triggers(
        commands=_distinct(commands),
        files=_distinct(edits.first_edit_triggers(context)),
        denied_commands=_distinct(
            rules.triggers(context, lambda one: one.deny_commands, enforcing)
        ),
        denied_files=_distinct(rules.triggers(context, lambda one: one.deny_files, enforcing)),
        allowed_paths=edits.allowed_paths(context, known_files),
        every_edit=holds.applies(settings),
    )


def _distinct(triggers: Iterable[Trigger]) -> list[Trigger]:
    return sorted(set(triggers))


def tool_call_of(root: str, cwd: str, command: str | None, files: Sequence[str]) -> ToolCall:
    """A file reached through a link counts under both of its names."""
    cwd = os.path.realpath(cwd)
    paths = [os.path.join(cwd, path) for path in files]
    if command and may_write(command):
        paths += _written_by(command, cwd, root)
    names = (relative(form(path), root) for path in paths for form in _PATH_FORMS)
    return ToolCall(cwd, command, tuple(dict.fromkeys(filter(None, names))))


def _written_by(line: str, cwd: str, root: str) -> Iterator[str]:
    log_paths = LogPaths(cwd, root)
    commands = [_expanded(command, log_paths, root) for command in parse(line)]
    for name in with_effects(Verdict("unknown"), commands, log_paths).writes:
        path = os.path.join(root, name)
        yield path
        if not is_disposable(name):
            inside = (os.path.join(top, each) for top, _, names in os.walk(path) for each in names)
            yield from islice(inside, _MOST_FILES)


def _expanded(command: Command, log_paths: LogPaths, root: str) -> Command:
    """With its wildcards filled in, and a slash after each folder."""
    folder = log_paths.in_repo(command.folder)
    start = log_paths.absolute(command.folder) if folder is None else os.path.join(root, folder)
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
