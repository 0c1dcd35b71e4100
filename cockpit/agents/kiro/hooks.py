"""The hook payloads of Kiro's IDE 1 and CLI 3, and the answers that they understand."""

import json
from collections.abc import Mapping

from cockpit.agents.adapter import HookAnswer, HookCall, Json, Moment
from cockpit.agents.fields import text
from cockpit.agents.kiro import client
from cockpit.agents.kiro.client import log_path

DENIAL = "Denied: "
"""Opens a denial, which the installed line turns into the exit status that Kiro obeys."""

_MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before-tool",
    "Stop": "stop",
    "SessionEnd": "end",
}


class KiroHooks:
    def parse(self, payload: Json, environ: Mapping[str, str]) -> HookCall | None:
        event, cwd = text(payload.get("hook_event_name")), text(payload.get("cwd"))
        session = text(payload.get("session_id")) or environ.get("KIRO_SESSION_ID")
        if event not in _MOMENTS or not session or not cwd:
            return None
        call = HookCall(_MOMENTS[event], session, cwd, event=event, launched_in=cwd)
        if call.moment == "start":
            return call._replace(start="startup")
        if call.moment == "prompt":
            # A session resumed in another folder keeps its log where it began.
            return call._replace(text=text(payload.get("prompt")), log_path=log_path(session))
        if call.moment == "before-tool":
            return _with_tool(call._replace(heard=False), payload)
        return call._replace(text=text(payload.get("assistant_response")) or None)

    def render(self, call: HookCall, answer: HookAnswer) -> str:
        if call.moment in ("start", "prompt"):
            return answer.context or ""
        if answer.block and call.moment == "before-tool":
            return DENIAL + answer.block
        if answer.block and call.moment == "stop" and not call.sent_back:
            return json.dumps({"decision": "block", "reason": answer.block})
        return ""


def _with_tool(call: HookCall, payload: Json) -> HookCall:
    tool = text(payload.get("tool_name"))
    arguments = client.arguments_in(payload.get("tool_input"))
    if tool in client.SHELL_TOOLS:
        folder = client.working_folder(arguments, call.cwd)
        return call._replace(command=text(arguments.get("command")), cwd=folder)
    if tool in client.EDIT_TOOLS and (edit := client.requested_edit(tool, arguments, call.cwd)):
        return call._replace(files=(edit.path,))
    return call
