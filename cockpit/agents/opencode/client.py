"""OpenCode as it runs: its prompts and tools, and the calls that plugin.js makes."""

import json
import os
import time
from collections.abc import Mapping
from typing import Any

from cockpit.agents.adapter import HookAnswer, HookCall, Json
from cockpit.agents.conventions import names_in
from cockpit.agents.fields import folder_in, mapping, mappings, path_in, text
from cockpit.agents.folders import opencode_data, opencode_database
from cockpit.agents.opencode import EDIT_TOOLS, SHELL_TOOLS
from cockpit.base.text import lazy_pattern
from cockpit.model.events import Event, FileEdited, LimitsReported

AGENT = "opencode"
JOURNAL = "-wal"


def databases() -> list[str]:
    """Each release channel has its own."""
    if chosen := opencode_database():
        return [chosen]
    folder = opencode_data()
    ours = (name for name in names_in(folder) if name.startswith(AGENT) and name.endswith(".db"))
    return [os.path.join(folder, name) for name in ours]


# What OpenCode's database and its plugin calls have in common: prompts and tools' arguments.


_QUOTED = lazy_pattern(r'"((?:[^"\\]|\\"?+)*+)"')


def typed_words(parts: object) -> str:
    """A prompt without what the client or a plugin added to it."""
    words = "\n".join(
        text(part.get("text"))
        for part in mappings(parts)
        if part.get("type") == "text" and not part.get("synthetic") and not part.get("ignored")
    ).strip()
    # `opencode run` puts quotes around an argument that has a space in it.
    quoted = " " in words and words.startswith('"') and _QUOTED.fullmatch(words)
    return quoted[1].replace('\\"', '"') if quoted else words


def target(arguments: Json, cwd: str) -> str | None:
    return path_in(arguments, cwd, "filePath", "path")


def requested_edits(tool: str, arguments: Json, cwd: str) -> list[FileEdited]:
    if tool in ("apply_patch", "patch"):
        # Imported late, for start-up cost.
        from cockpit.agents.tool_events import edits_in_patch

        return list(edits_in_patch(text(arguments.get("patchText")), cwd))
    path = target(arguments, cwd)
    if not path or tool not in EDIT_TOOLS:
        return []
    if tool == "write":
        return [FileEdited(path, "update", None, text(arguments.get("content")))]
    return [
        FileEdited(path, "update", text(edit.get("oldString")), text(edit.get("newString")))
        for edit in mappings(arguments.get("edits")) or [arguments]
    ]


# The calls that plugin.js makes, and the answers that it acts on.

_MOMENTS = ("start", "prompt", "before-tool", "stop", "before-compact", "end")
_STARTS = ("startup", "resume", "compact")


class OpenCodeHooks:
    def parse(self, payload: Json, environ: Mapping[str, str]) -> HookCall | None:
        moment: Any = payload.get("moment")
        session, cwd = text(payload.get("session")), text(payload.get("cwd"))
        if moment not in _MOMENTS or not session or not cwd:
            return None
        call = HookCall(moment, session, cwd, subagent=text(payload.get("subagent")) or None)
        return _with_details(_with_limits(call, mapping(payload.get("limit"))), payload)

    def render(self, call: HookCall, answer: HookAnswer) -> str:
        if call.sent_back:
            answer = answer._replace(block=None)
        reply = {name: words for name, words in answer._asdict().items() if words}
        return json.dumps(reply) if reply else ""


def _with_details(call: HookCall, payload: Json) -> HookCall:
    if call.moment == "start":
        start: Any = payload.get("start")
        return call._replace(start=start if start in _STARTS else "startup")
    if call.moment == "prompt":
        return call._replace(text=typed_words(payload.get("parts")))
    if call.moment == "stop":
        last = text(payload.get("text")) or None
        return call._replace(text=last, sent_back=payload.get("sentBack") is True)
    tool, arguments = text(payload.get("tool")), mapping(payload.get("args"))
    if tool in SHELL_TOOLS:
        folder = folder_in(arguments, call.cwd, "workdir")
        command = text(arguments.get("command"))
        return call._replace(command=command, cwd=folder, launched_in=call.cwd)
    paths = (edit.path for edit in requested_edits(tool, arguments, call.cwd))
    return call._replace(files=tuple(dict.fromkeys(paths)))


def _with_limits(call: HookCall, limit: Json) -> HookCall:
    if not limit:
        return call
    # Imported late, for start-up cost.
    from cockpit.agents.opencode.limits import reported_limits

    window, compacts_at = reported_limits(limit, call.cwd)
    if window is None:
        return call
    now, limits = time.time(), LimitsReported(window, compacts_at)
    event = Event(f"{call.session}:limits:{now}", AGENT, call.session, now, call.cwd, limits)
    return call._replace(window=window, events=(event,))
