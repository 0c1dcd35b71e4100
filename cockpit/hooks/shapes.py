"""Finds where an agent's payload keeps its session, command and path, for the shortcut to use.

Only the agent's dialect knows its format, so each value is swapped in turn to see what it becomes.
"""

import os
from collections.abc import Iterator

from cockpit.agents.adapter import HookCall, HookDialect, Json
from cockpit.base.files import stamp
from cockpit.hooks import shortcut
from cockpit.hooks.payloads import leaves
from cockpit.repo.checkout import find_checkout
from cockpit.store.overrides import LocalTable
from cockpit.store.paths import StorePaths

_SHAPES = 40
_LONGEST_NAME = 60
_PROBE = os.path.abspath("/probe")


def remember_shape(agent: str, dialect: HookDialect, payload: Json, folder: str) -> None:
    shape = shape_of(dialect, payload)
    if shape is None:
        return
    path = StorePaths.of(find_checkout(folder)).for_worktree(shortcut.SHAPES)
    file, release = LocalTable(path, writable=True), stamp(shortcut.__file__)
    file.reload()
    shapes = file.table["shapes"] if file.table.get("release") == release else []
    if (shape := {"agent": agent, **shape}) not in shapes:
        file.table = {"release": release, "shapes": [*shapes, shape][-_SHAPES:]}
        file.save(durable=False)


def shape_of(dialect: HookDialect, payload: Json) -> Json | None:
    """None unless the call is one command or one path, spelled out in a value of its own."""
    call = dialect.parse(payload, os.environ)
    if call is None or call.events or bool(call.command) + len(call.files) != 1:
        return None
    values = leaves(payload)
    parts: dict[str, str] = {}
    fixed: dict[str, str] = {}
    for place, probed in _probes(payload):
        other = dialect.parse(probed, os.environ)
        if other and (part := _part_played(call, other)):
            parts[part] = place
        elif other is None or _essence(other) != _essence(call):
            fixed[place] = values[place]
    whole = "session" in parts and ("command" in parts or "file" in parts)
    if not whole or ("subagent" in parts) != bool(call.subagent):
        return None
    if any(len(value) > _LONGEST_NAME for value in fixed.values()):
        return None
    return {"places": sorted(values), "parts": parts, "fixed": fixed}


def _probes(payload: Json, above: str = "") -> Iterator[tuple[str, Json]]:
    for key, value in payload.items():
        place = f"{above}/{key}"
        if isinstance(value, str):
            yield place, {**payload, key: _PROBE}
        elif isinstance(value, dict):
            yield from ((at, {**payload, key: inner}) for at, inner in _probes(value, place))


def _part_played(call: HookCall, other: HookCall) -> str | None:
    if other.files == (_PROBE,):
        return "file"
    parts = ("command", "session", "subagent", "cwd")
    return next((p for p in parts if getattr(other, p) == _PROBE != getattr(call, p)), None)


def _essence(call: HookCall) -> tuple[object, ...]:
    return call.moment, call.session, call.subagent, call.cwd, call.command, call.files, call.events
