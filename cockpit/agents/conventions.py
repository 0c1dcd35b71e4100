"""What most clients do alike: their own files, and the hook format that Claude Code began."""

import json
import os
from collections.abc import Mapping
from typing import Any

from cockpit.agents.adapter import HookAnswer, HookCall, Json, Moment
from cockpit.agents.fields import number, parse_object, text

MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before-tool",
    "PostToolUse": "after-tool",
    "Stop": "stop",
    "PreCompact": "before-compact",
    "SessionEnd": "end",
}
_STARTS = ("startup", "resume", "clear", "fork", "compact")
_MAX_FILE = 32 * 1024 * 1024
_CUT = "\n[The rest was cut for length.]"


def names_in(folder: str) -> list[str]:
    """Empty where the client is not installed."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def file_text(path: str) -> str:
    """One of a client's own files. Empty if it is missing, unreadable or no plain file."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_FILE)
    except OSError:
        return ""


def file_bytes(path: str, size: int, start: int = 0) -> bytes:
    """Part of such a file, or nothing."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(start)
            return file.read(size)
    except OSError:
        return b""


def file_object(path: str) -> Json:
    return parse_object(file_text(path)) or {}


def up_to_repo_top(cwd: str) -> list[str]:
    """Where a client looks for a project's settings, nearest first. Outside a repo, only `cwd`."""
    folders = [cwd]
    while not os.path.exists(os.path.join(folders[-1], ".git")):
        if (parent := os.path.dirname(folders[-1])) == folders[-1]:
            return [cwd]
        folders.append(parent)
    return folders


def call_from(
    payload: Json, moments: Mapping[str, Moment], launched_in: str | None = None
) -> HookCall | None:
    """A hook's call without its tool's command or files, which each client names differently."""
    event, session = text(payload.get("hook_event_name")), text(payload.get("session_id"))
    cwd = text(payload.get("cwd")) or launched_in
    if event not in moments or not session or not cwd:
        return None
    call = HookCall(
        moments[event],
        session,
        cwd,
        log_path=text(payload.get("transcript_path")) or None,
        subagent=text(payload.get("agent_id")) or None,
        event=event,
        launched_in=launched_in,
    )
    if call.moment == "start":
        source: Any = payload.get("source")
        return call._replace(start=source if source in _STARTS else "startup")
    if call.moment == "prompt":
        return call._replace(text=text(payload.get("prompt")))
    if call.moment == "end":
        return call._replace(cleared=payload.get("reason") == "clear")
    if call.moment == "stop":
        last = text(payload.get("last_assistant_message")) or None
        return call._replace(text=last, sent_back=payload.get("stop_hook_active") is True)
    return call


def reply_to(call: HookCall, answer: HookAnswer) -> str:
    context, notice, block = answer
    reply: Json = {"systemMessage": notice} if notice else {}
    specific: Json = {}
    # At a stop, context would restart the turn just as a block does.
    if context and call.moment not in ("stop", "before-compact", "end"):
        specific["additionalContext"] = context
    if block and call.moment == "before-tool":
        specific.update(permissionDecision="deny", permissionDecisionReason=block)
    elif block and call.moment in ("prompt", "after-tool", "stop") and not call.sent_back:
        reply.update(decision="block", reason=block)
    if specific:
        event = call.event or next(name for name, at in MOMENTS.items() if at == call.moment)
        reply["hookSpecificOutput"] = {"hookEventName": event, **specific}
    return json.dumps(reply) if reply else ""


def reset_time(value: object) -> float | None:
    """When a usage limit starts again, from seconds since 1970."""
    seconds = number(value)
    return seconds if seconds and seconds < 1e10 else None


def fitted(content: str, max_bytes: int, encoding: str = "utf-8") -> str:
    """Cuts it to a client's limit, at a line's end. The client's own cut would lose more."""
    encoded = content.encode(encoding, "replace")
    if len(encoded) <= max_bytes:
        return content
    kept = encoded[:max_bytes].decode(encoding, "ignore")
    return (kept.rpartition("\n")[0] or kept) + _CUT
