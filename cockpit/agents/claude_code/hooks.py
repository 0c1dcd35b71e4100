"""Claude Code's hook payloads, and the answers that it understands."""

from collections.abc import Mapping

from cockpit.agents.adapter import BYTES_PER_TOKEN, HookAnswer, HookCall, Json, Moment
from cockpit.agents.claude_code.client import (
    EDIT_TOOLS,
    SHELL_TOOLS,
    target,
    tokens_in_use,
    typed_words,
)
from cockpit.agents.fields import integer, mapping, text
from cockpit.agents.payloads import MOMENTS, call_from, fitted, reply_to

_MOMENTS: dict[str, Moment] = {**MOMENTS, "PostToolUseFailure": "after-tool"}
# Copilot and Cursor run Claude Code's hooks too, and expect other answers.
_OTHER_CLIENTS = ("COPILOT_CLI", "COPILOT_PROJECT_DIR", "CURSOR_VERSION")
# Past 10,000 characters, counted in UTF-16, the model is given only a short preview.
_MAX_BYTES = 2 * 9_900


class ClaudeHooks:
    def parse(self, payload: Json, environ: Mapping[str, str]) -> HookCall | None:
        if "cursor_version" in payload or any(environ.get(name) for name in _OTHER_CLIENTS):
            return None
        call = call_from(payload, _MOMENTS, environ.get("CLAUDE_PROJECT_DIR"))
        if call is None:
            return None
        window = integer(mapping(payload.get("context_window")).get("context_window_size"))
        return _with_details(call._replace(window=window), payload)

    def render(self, call: HookCall, answer: HookAnswer) -> str:
        answer = HookAnswer(*(fitted(part or "", _MAX_BYTES, "utf-16-le") for part in answer))
        return answer.context or "" if call.moment == "before-compact" else reply_to(call, answer)


def _with_details(call: HookCall, payload: Json) -> HookCall | None:
    tool, arguments = payload.get("tool_name"), mapping(payload.get("tool_input"))
    if call.moment == "prompt":
        prompt = call.text or ""
        words = typed_words([prompt])
        return call._replace(text=words) if words or not prompt.strip() else None
    if tool in SHELL_TOOLS:
        return call._replace(command=text(arguments.get("command")))
    if tool in EDIT_TOOLS and (path := target(arguments, call.cwd)):
        return call._replace(files=(path,))
    return call


class ClaudePeek:
    def most_tokens(self, path: str) -> int | None:
        from cockpit.agents.tail import last_records  # late, for start-up cost

        uncounted = 0
        for record in last_records(path):
            message = mapping(record.get("message"))
            uncounted += len(str(message or record).encode(errors="replace")) // BYTES_PER_TOKEN
            own = record.get("type") == "assistant" and record.get("isSidechain") is not True
            if own and (tokens := tokens_in_use(mapping(message.get("usage")))):
                return tokens + uncounted
        return None
