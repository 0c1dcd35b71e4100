"""Codex as it runs: its prompts, its hook payloads and the answers that it takes."""

import os
from collections.abc import Mapping

from cockpit.agents.adapter import BYTES_PER_TOKEN, HookAnswer, HookCall, Json
from cockpit.agents.conventions import (
    MOMENTS,
    call_from,
    fitted,
    reply_to,
    up_to_repo_top,
)
from cockpit.agents.fields import integer, mapping, nested, text

AGENT = "codex"

_AFTER_EDITOR_CONTEXT = "## My request for Codex:"


def typed_words(message: str) -> str:
    return message.rpartition(_AFTER_EDITOR_CONTEXT)[2].strip()


# Codex's hook payloads, and the answers that it understands.

CONTEXT_LIMIT = 8_000
"""The tokens of context that cockpit's hooks ask to be let through, at four bytes each."""


class CodexHooks:
    def parse(self, payload: Json, environ: Mapping[str, str]) -> HookCall | None:
        call = call_from(payload, MOMENTS)
        if call is None:
            return None
        if call.moment == "prompt":
            return call._replace(text=typed_words(call.text or ""))
        tool = payload.get("tool_name")
        line = text(mapping(payload.get("tool_input")).get("command"))
        # The client applies a patch that is sent through the shell as it does any other.
        if tool in ("apply_patch", "Bash") and "*** Begin Patch" in line:
            # Imported late, for start-up cost.
            from cockpit.agents.tool_events import files_in_patch

            call = call._replace(files=files_in_patch(line, call.cwd))
        if tool == "Bash":
            return call._replace(command=line, launched_in=_session_folder(call.cwd))
        return call

    def render(self, call: HookCall, answer: HookAnswer) -> str:
        context = fitted(answer.context or "", 4 * CONTEXT_LIMIT - 100)
        # After a tool call, a block would replace the tool's result.
        block = None if call.moment == "after-tool" else answer.block
        return reply_to(call, HookAnswer(context, answer.notice, block))


def _session_folder(workdir: str) -> str | None:
    """The payload names the command's folder, which may be anywhere. Hooks run in the session's."""
    here = os.getcwd()
    if here == workdir:
        return None
    by_client = os.path.isdir(os.path.join(up_to_repo_top(here)[-1], ".codex"))
    return here if by_client else None


class CodexPeek:
    def most_tokens(self, path: str) -> int | None:
        from cockpit.agents.tail import last_records  # late, for start-up cost

        uncounted = 0
        for record in last_records(path):
            event = mapping(record.get("payload"))
            tokens = integer(nested(event, "info", "last_token_usage").get("total_tokens"))
            if tokens and event.get("type") == "token_count":
                return tokens + uncounted
            uncounted += len(str(event).encode(errors="replace")) // BYTES_PER_TOKEN
        return None
