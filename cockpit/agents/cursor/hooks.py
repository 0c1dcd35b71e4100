"""Cursor's hook payloads, and the answers that it understands."""

import json
from collections.abc import Mapping

from cockpit.agents.adapter import HookAnswer, HookCall, Json, Moment
from cockpit.agents.cursor.client import (
    SHELL_TOOL,
    requested_edits,
    working_folder,
)
from cockpit.agents.fields import integer, mapping, sequence, text
from cockpit.agents.payloads import fitted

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
        return _with_details(call, payload)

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
    # Imported late, for start-up cost.
    from cockpit.agents.cursor.results import reported_events

    return call._replace(events=reported_events(call, payload))
