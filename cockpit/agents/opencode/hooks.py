"""The calls that plugin.js makes, and the answers that it acts on."""

import json
import time
from collections.abc import Mapping
from typing import Any

from cockpit.agents.adapter import HookAnswer, HookCall, Json
from cockpit.agents.fields import absolute, mapping, text
from cockpit.agents.opencode.client import (
    AGENT,
    SHELL_TOOL,
    limits_from,
    requested_edits,
    typed_words,
)
from cockpit.model.events import Event, LimitsReported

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
    if tool == SHELL_TOOL:
        folder = absolute(text(arguments.get("workdir")) or call.cwd, call.cwd)
        command = text(arguments.get("command"))
        return call._replace(command=command, cwd=folder, launched_in=call.cwd)
    paths = (edit.path for edit in requested_edits(tool, arguments, call.cwd))
    return call._replace(files=tuple(dict.fromkeys(paths)))


def _with_limits(call: HookCall, limit: Json) -> HookCall:
    if not limit:
        return call
    window, compacts_at = limits_from(limit, mapping(limit.get("compaction")))
    if window is None:
        return call
    now, limits = time.time(), LimitsReported(window, compacts_at)
    event = Event(f"{call.session}:limits:{now}", AGENT, call.session, now, call.cwd, limits)
    return call._replace(window=window, events=(event,))
