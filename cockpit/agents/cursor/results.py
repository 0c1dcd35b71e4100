"""What only Cursor's hooks tell: how commands ended, which edits were made, and compactions."""

import time
from collections.abc import Iterator

from cockpit.agents.adapter import HookCall, Json
from cockpit.agents.cursor.client import (
    AGENT,
    replacements,
    target,
)
from cockpit.agents.fields import integer, mapping, parse_object, text
from cockpit.agents.tool_events import clipped
from cockpit.base.clock import DAY
from cockpit.base.text import lazy_pattern
from cockpit.model.events import CommandRan, Compacted, Event, FileEdited, Happening, LimitsReported

_EXIT_CODE = lazy_pattern(r"Command failed with exit code (-?\d{1,10})\b[.:]?\s*")


def reported_events(call: HookCall, payload: Json) -> tuple[Event, ...]:
    now = time.time()
    name = f"{call.session}:{text(payload.get('tool_use_id'))[:100] or now}"
    return tuple(
        Event(f"{name}:{number}", AGENT, call.session, now, call.cwd, what)
        for number, what in enumerate(_happenings(call, payload, name, now))
    )


def _happenings(call: HookCall, payload: Json, name: str, now: float) -> Iterator[Happening]:
    if call.event == "preCompact":
        if window := integer(payload.get("context_window_size")):
            yield LimitsReported(window)
        trigger = payload.get("trigger")
        yield Compacted(
            trigger == "auto" if trigger else None, integer(payload.get("context_tokens"))
        )
    elif call.event == "afterFileEdit" and (path := target(payload, call.cwd)):
        yield from replacements(path, payload)
    elif call.command:
        taken = payload.get("duration")
        timed = isinstance(taken, int | float) and 0 <= taken < DAY * 1000
        ran = CommandRan(
            name, call.command, started=now - payload["duration"] / 1000 if timed else None
        )
        yield _result(ran, payload) if call.event == "postToolUse" else _failure(ran, payload)
    # A write has `afterFileEdit` too, which gives the changed text.
    elif call.event == "postToolUse" and payload.get("tool_name") == "Delete":
        yield from (FileEdited(path, "delete") for path in call.files)


def _result(ran: CommandRan, payload: Json) -> CommandRan:
    given = payload.get("tool_output")
    result = parse_object(text(given)) or mapping(given) or {"output": given}
    streams = (text(result.get(key)) for key in ("output", "stdout", "stderr"))
    output = clipped("\n".join(filter(None, streams)))
    return ran._replace(output=output, exit_code=integer(result.get("exitCode")))


def _failure(ran: CommandRan, payload: Json) -> CommandRan:
    message, kind = text(payload.get("error_message")), payload.get("failure_type")
    code = _EXIT_CODE.match(message)
    ran = ran._replace(output=clipped(message[code.end() :] if code else message))
    if kind == "permission_denied":
        return ran._replace(state="refused")
    if kind == "timeout" or payload.get("is_interrupt") is True:
        return ran._replace(state="interrupted")
    return ran._replace(exit_code=int(code[1]) if code else None, errored=True)
