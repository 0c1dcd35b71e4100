"""Gemini as it runs: its tools, its hook payloads and the answers that it takes."""

import json
from collections.abc import Mapping

from cockpit.agents.adapter import HookAnswer, HookCall, Json, Moment
from cockpit.agents.conventions import call_from, file_bytes
from cockpit.agents.fields import folder_in, mapping, path_in, text
from cockpit.agents.gemini import EDIT_TOOLS, SHELL_TOOL
from cockpit.base.text import lazy_pattern

AGENT = "gemini"

# The client escapes angle brackets in a hook's text.
_HOOK_TEXT = lazy_pattern(r"<hook_context>([^<]*+)</hook_context>")
_DOCUMENT = lazy_pattern(r'[^{]{0,3}\{[^{}]*"messages"\s*:')


def is_document(path: str) -> bool:
    """Earlier clients rewrite one JSON document, where later ones append lines."""
    opening = file_bytes(path, 1000)
    return b'"projectHash"' in opening and bool(_DOCUMENT.match(opening.decode("latin-1")))


def target(arguments: Json, cwd: str) -> str | None:
    return path_in(arguments, cwd, "file_path")


def working_folder(arguments: Json, cwd: str) -> str:
    return folder_in(arguments, cwd, "dir_path")


def as_hook_text(words: str) -> str:
    return f"<hook_context>{words.replace('<', '&lt;').replace('>', '&gt;')}</hook_context>"


def split_hook_text(content: str) -> tuple[str, list[str]]:
    """The content without what hooks added to it, and each addition."""
    if "<hook_context>" not in content:
        return content.strip(), []
    pieces = _HOOK_TEXT.split(content)
    added = [piece.replace("&lt;", "<").replace("&gt;", ">") for piece in pieces[1::2]]
    return "".join(pieces[::2]).strip(), added


# Gemini's hook payloads, and the answers that it understands.

# Not SessionStart: its text goes in front of the first prompt, and a resume then drops that whole
# prompt. Not PreCompress, which fires before every request.
MOMENTS: dict[str, Moment] = {
    "BeforeAgent": "prompt",
    "BeforeTool": "before-tool",
    "AfterTool": "after-tool",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}


class GeminiHooks:
    def parse(self, payload: Json, environ: Mapping[str, str]) -> HookCall | None:
        call = call_from(payload, MOMENTS, environ.get("GEMINI_PROJECT_DIR"))
        if call is None:
            return None
        if call.moment == "prompt":
            return call._replace(text=split_hook_text(call.text or "")[0])
        if call.moment == "stop":
            return call._replace(text=_last_reply(text(payload.get("prompt_response")), call))
        call = call._replace(heard=call.moment != "before-tool")
        tool, arguments = payload.get("tool_name"), mapping(payload.get("tool_input"))
        if tool == SHELL_TOOL:
            command, folder = text(arguments.get("command")), working_folder(arguments, call.cwd)
            launched_in = call.launched_in or call.cwd
            return call._replace(command=command, cwd=folder, launched_in=launched_in)
        if tool in EDIT_TOOLS and (path := target(arguments, call.cwd)):
            return call._replace(files=(path,))
        return call

    def render(self, call: HookCall, answer: HookAnswer) -> str:
        context, notice, block = answer
        reply: Json = {}
        if context and call.moment in ("prompt", "after-tool"):
            reply["hookSpecificOutput"] = {
                "hookEventName": call.event,
                "additionalContext": context,
            }
        if notice:
            reply["systemMessage"] = notice
        if block and call.moment == "before-tool":
            reply.update(decision="deny", reason=block)
        elif block and call.moment == "stop" and not call.sent_back:
            # The reason becomes the next prompt. Wrapped, it is not taken for the user's words.
            reply.update(decision="deny", reason=as_hook_text(block))
        return json.dumps(reply) if reply else ""


def _last_reply(said: str, call: HookCall) -> str | None:
    """The payload has all that was said in the turn. The log shows where its last reply began."""
    # Imported late, for start-up cost.
    from cockpit.agents.tail import last_records

    replies = (r for r in last_records(call.log_path or "") if r.get("type") == "gemini")
    last = text(next(replies, {}).get("content")).strip()
    return (last if last and last in said else said.strip().rpartition("\n")[2]) or None
