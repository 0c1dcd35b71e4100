"""Copilot as it runs: its tools, its hook payloads and the answers that it takes."""

import json
import time
from collections.abc import Mapping

from cockpit.agents.adapter import HookAnswer, HookCall, Json, Moment
from cockpit.agents.copilot import EDIT_TOOLS, SHELL_TOOLS
from cockpit.agents.fields import first_text, mapping, parse_object, path_in, text

PATCH_TOOL = "apply_patch"


def arguments_of(given: object) -> Json:
    """Some versions give them as JSON text, and a patch may be given bare."""
    if type(given) is str:
        return parse_object(given) or {"input": given}
    return mapping(given)


def target(arguments: Json, cwd: str) -> str | None:
    return path_in(arguments, cwd, "path")


def patch_in(arguments: Json) -> str:
    return first_text(arguments, "input", "patch")


# Copilot's hook payloads, and the answers that it understands.

SENT_BACK = "[cockpit hook] "
"""Opens a stop hook's reason, which the client passes on as if the user had typed it."""

_LOG_LAG = 0.3

# A payload does not name its event, so the first of these keys that it has decides. The start
# hook is left out: it runs at the same time as the first prompt's, and both would bring the brief.
_MOMENTS: dict[str, Moment] = {
    "toolResult": "after-tool",
    "toolName": "before-tool",
    "prompt": "prompt",
    "stopReason": "stop",
    "trigger": "before-compact",
    "reason": "end",
}


class CopilotHooks:
    def parse(self, payload: Json, environ: Mapping[str, str]) -> HookCall | None:
        # A payload that names its event is VS Code's, or in the format of Claude Code's hooks.
        if "hook_event_name" in payload or "hookEventName" in payload or "error" in payload:
            return None
        moment = next((_MOMENTS[key] for key in _MOMENTS if key in payload), None)
        session = text(payload.get("parentAgentId")) or text(payload.get("sessionId"))
        cwd, prompt = text(payload.get("cwd")), text(payload.get("prompt"))
        if not moment or not session or not cwd or prompt.startswith(SENT_BACK):
            return None
        call = HookCall(
            moment,
            session,
            cwd,
            log_path=text(payload.get("transcriptPath")) or None,
            text=prompt or None,
            subagent=text(payload.get("agentId")) or None,
            sent_back=payload.get("stop_hook_active") is True,
            launched_in=environ.get("COPILOT_PROJECT_DIR"),
        )
        if moment == "stop" and call.log_path and not call.subagent:
            return call._replace(text=_awaited_reply(call.log_path))
        tool, arguments = payload.get("toolName"), arguments_of(payload.get("toolArgs"))
        if tool in SHELL_TOOLS:
            return call._replace(command=text(arguments.get("command")))
        if tool in EDIT_TOOLS and (path := target(arguments, cwd)):
            return call._replace(files=(path,))
        if tool == PATCH_TOOL:
            # Imported late, for start-up cost.
            from cockpit.agents.tool_events import files_in_patch

            return call._replace(files=files_in_patch(patch_in(arguments), cwd))
        return call

    def render(self, call: HookCall, answer: HookAnswer) -> str:
        """The client has no way to show a hook's words to the person alone."""
        reply: Json = {}
        if answer.context and call.moment in ("prompt", "before-tool", "after-tool"):
            reply["additionalContext"] = answer.context
        if answer.block and call.moment == "before-tool":
            reply.update(permissionDecision="deny", permissionDecisionReason=answer.block)
        elif answer.block and call.moment == "stop" and not call.sent_back:
            reply.update(decision="block", reason=SENT_BACK + answer.block)
        return json.dumps(reply) if reply else ""


def _awaited_reply(log_path: str) -> str | None:
    """The payload does not quote it, and the client may write its log a moment after the hook."""
    deadline = time.monotonic() + _LOG_LAG
    while (reply := _last_reply(log_path)) is None and time.monotonic() < deadline:
        time.sleep(0.02)
    return reply


def _last_reply(log_path: str) -> str | None:
    """None if the log has not caught up with this turn's end."""
    # Imported late, for start-up cost.
    from cockpit.agents.tail import last_records

    for record in last_records(log_path):
        if record.get("type") in ("assistant.message", "user.message") and "agentId" not in record:
            message = mapping(record.get("data"))
            final = record["type"] == "assistant.message" and not message.get("toolRequests")
            return (final and text(message.get("content"))) or None
    return None
