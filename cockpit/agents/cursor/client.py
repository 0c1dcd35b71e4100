"""Cursor as it runs: its tools and transcript lines, and its hook calls."""

import json
import os
import time
from collections.abc import Iterator, Mapping

from cockpit.agents.adapter import HookAnswer, HookCall, Json, Moment
from cockpit.agents.conventions import fitted, names_in
from cockpit.agents.cursor import SHELL_TOOL
from cockpit.agents.fields import (
    first_text,
    folder_in,
    integer,
    mapping,
    mappings,
    number,
    parse_object,
    path_in,
    sequence,
    text,
)
from cockpit.agents.folders import cursor_projects
from cockpit.agents.tool_events import clipped, edits_in_patch, joined_output
from cockpit.base.clock import DAY, epoch
from cockpit.base.text import lazy_pattern
from cockpit.model.events import CommandRan, Compacted, Event, FileEdited, Happening, LimitsReported

AGENT = "cursor"
HOOKS = os.path.join(".cursor", "hooks.json")
TRANSCRIPTS, SUBAGENTS = "agent-transcripts", "subagents"
UNKNOWN_FOLDER = os.sep


def slug(path: str) -> str:
    """A workspace's folder of logs, in a form that fits each build's way of naming it."""
    kept = "".join(char if char.isascii() and char.isalnum() else " " for char in path)
    return "-".join(kept.lower().split())


def _parent_of(conversation: str, root: str) -> str | None:
    """The session that a subagent works for. Only the place of its transcript tells."""
    name, wanted = f"{os.path.basename(conversation)}.jsonl", slug(root)
    for project in names_in(cursor_projects()):
        if slug(project) == wanted:
            folder = os.path.join(cursor_projects(), project, TRANSCRIPTS)
            for session in names_in(folder):
                if os.path.exists(os.path.join(folder, session, SUBAGENTS, name)):
                    return session
    return None


# Cursor's tools, whose arguments go by one name in transcripts and another in hooks.


def target(arguments: Json, cwd: str) -> str | None:
    return path_in(arguments, cwd, "path", "file_path", "target_notebook")


def working_folder(arguments: Json, cwd: str) -> str:
    return folder_in(arguments, cwd, "working_directory", "cwd")


def requested_edits(tool: str, given: object, cwd: str) -> list[FileEdited]:
    if tool == "ApplyPatch":
        return list(edits_in_patch(text(given) or text(mapping(given).get("patch")), cwd))
    arguments = mapping(given)
    path = target(arguments, cwd)
    if path and tool == "Delete":
        return [FileEdited(path, "delete")]
    if path and tool == "Write":
        return [FileEdited(path, "update", None, first_text(arguments, "contents", "content"))]
    return _replacements(path, arguments) if path and tool in ("StrReplace", "EditNotebook") else []


def _replacements(path: str, arguments: Json) -> list[FileEdited]:
    return [
        FileEdited(
            path, "update", *(text(edit.get(key)) or None for key in ("old_string", "new_string"))
        )
        for edit in mappings(arguments.get("edits")) or [arguments]
    ]


# Reads the lines of a transcript, in which the time and the prompt are parts of one text.

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# Sunday, Jul 26, 2026, 1:06 PM (UTC+3)
_TIMESTAMP = lazy_pattern(
    r"<timestamp>\w+, (\w{3})\w* (\d\d?), (\d{4}),? (\d\d?):(\d\d)\s?([AP])M"
    r" \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)


def blocks(record: Json) -> list[Json]:
    content = mapping(record.get("message")).get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else mappings(content)


def words(record: Json) -> str:
    texts = (text(block.get("text")) for block in blocks(record) if block.get("type") == "text")
    return "\n".join(texts).strip()


def typed_words(record: Json) -> str:
    """Whatever else is in tags comes from the client."""
    whole = words(record)
    _, opened, rest = whole.partition("<user_query>")
    if opened:
        return (rest.rpartition("</user_query>")[0] or rest).strip()
    return "" if whole.startswith("<") else whole


def prompt_time(record: Json) -> float | None:
    found = _TIMESTAMP.search(words(record))
    if not found or found[1] not in _MONTHS:
        return None
    month, day, year, hour, minute, half, sign, zone_hours, zone_minutes = found.groups()
    hours = int(hour) % 12 + (12 if half == "P" else 0)
    zone = f"{sign or '+'}{int(zone_hours or 0):02}:{zone_minutes or '00'}"
    return epoch(f"{year}-{_MONTHS.index(month) + 1:02}-{int(day):02}T{hours:02}:{minute}{zone}")


# What only Cursor's hooks tell: how commands ended, which edits were made, and compactions.

_EXIT_CODE = lazy_pattern(r"Command failed with exit code (-?\d{1,10})\b[.:]?\s*")


def _reported_events(call: HookCall, payload: Json) -> tuple[Event, ...]:
    now = time.time()
    name = f"{call.session}:{text(payload.get('tool_use_id'))[:100] or now}"
    return tuple(
        Event(f"{name}:{index}", AGENT, call.session, now, call.cwd, what, None, call.subagent)
        for index, what in enumerate(_happenings(call, payload, name, now))
    )


def _happenings(call: HookCall, payload: Json, name: str, now: float) -> Iterator[Happening]:
    if call.event == "preCompact":
        if call.subagent:
            return
        if window := integer(payload.get("context_window_size")):
            yield LimitsReported(window)
        trigger = payload.get("trigger")
        yield Compacted(
            trigger == "auto" if trigger else None, integer(payload.get("context_tokens"))
        )
    elif call.event == "afterFileEdit" and (path := target(payload, call.cwd)):
        yield from _replacements(path, payload)
    elif call.command:
        duration = number(payload.get("duration"))
        started = now - duration / 1000 if duration is not None and duration < DAY * 1000 else None
        ran = CommandRan(name, call.command, started=started)
        yield _result(ran, payload) if call.event == "postToolUse" else _failure(ran, payload)
    # A write has `afterFileEdit` too, which gives the changed text.
    elif call.event == "postToolUse" and payload.get("tool_name") == "Delete":
        yield from (FileEdited(path, "delete") for path in call.files)


def _result(ran: CommandRan, payload: Json) -> CommandRan:
    given = payload.get("tool_output")
    result = parse_object(text(given)) or mapping(given) or {"output": given}
    output = joined_output(*(text(result.get(key)) for key in ("output", "stdout", "stderr")))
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


# Cursor's hook payloads, and the answers that it understands.

_MOMENTS: dict[str, Moment] = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "before-tool",
    "postToolUse": "after-tool",
    "postToolUseFailure": "after-tool",
    "afterFileEdit": "after-tool",
    "stop": "stop",
    "preCompact": "before-compact",
    "sessionEnd": "end",
}
_REACH_THE_MODEL = ("sessionStart", "beforeSubmitPrompt", "postToolUse")
# Past 10,000 UTF-16 units, the text is no longer put before the model itself.
_MAX_BYTES = 2 * 9_900


class CursorHooks:
    def parse(self, payload: Json, environ: Mapping[str, str]) -> HookCall | None:
        event = text(payload.get("hook_event_name"))
        session = text(payload.get("conversation_id")) or text(payload.get("session_id"))
        roots = map(text, sequence(payload.get("workspace_roots")))
        root = environ.get("CURSOR_PROJECT_DIR") or next(roots, "")
        if event not in _MOMENTS or not session or not root:
            return None
        call = HookCall(
            _MOMENTS[event],
            session,
            text(payload.get("cwd")) or root,
            log_path=text(payload.get("transcript_path")) or None,
            event=event,
            launched_in=root,
            heard=event in _REACH_THE_MODEL,
        )
        return _with_details(_with_parent(call, payload, root), payload)

    def render(self, call: HookCall, answer: HookAnswer) -> str:
        """Before a tool, anything but a decision would block it, and silence lets it go on."""
        reply: Json = {}
        if answer.block and call.moment == "before-tool":
            # Some builds give the model the one message, and some the other.
            reply = {"permission": "deny", "user_message": answer.block}
            reply["agent_message"] = answer.block
        elif answer.block and call.moment == "stop" and not call.sent_back:
            reply = {"followup_message": answer.block}
        elif answer.context and call.heard:
            reply = {"continue": True} if call.moment == "prompt" else {}
            reply["additional_context"] = fitted(answer.context, _MAX_BYTES, "utf-16-le")
        elif answer.notice and call.moment == "before-compact":
            reply = {"user_message": answer.notice}
        return json.dumps(reply) if reply else ""


def _with_parent(call: HookCall, payload: Json, root: str) -> HookCall:
    """A subagent's hooks give its own conversation's id, as a session's do."""
    folder = os.path.dirname(call.log_path or "")
    parent: str | None = text(payload.get("parent_conversation_id"))
    if not parent and os.path.basename(folder) == SUBAGENTS:
        parent = os.path.basename(os.path.dirname(folder))
    parent = parent or _parent_of(call.session, root)
    if not parent or parent == call.session:
        in_turn = call.moment in ("before-tool", "after-tool", "before-compact")
        return call._replace(may_be_subagent=in_turn and not (parent or call.log_path))
    return call._replace(session=parent, subagent=call.session, log_path=None)


def _with_details(call: HookCall, payload: Json) -> HookCall | None:
    if call.moment == "start":
        return call._replace(start="startup")
    if call.moment == "prompt":
        return call._replace(text=text(payload.get("prompt")))
    if call.moment == "stop":
        # A turn that the user stopped, or that failed, stays stopped.
        if payload.get("status", "completed") != "completed":
            return None
        return call._replace(sent_back=bool(integer(payload.get("loop_count"))))
    tool, given = text(payload.get("tool_name")), payload.get("tool_input")
    if tool == SHELL_TOOL:
        folder = working_folder(mapping(given), call.cwd)
        call = call._replace(command=text(mapping(given).get("command")), cwd=folder)
    else:
        call = call._replace(files=tuple(e.path for e in requested_edits(tool, given, call.cwd)))
    if call.moment not in ("after-tool", "before-compact"):
        return call
    return call._replace(events=_reported_events(call, payload))
