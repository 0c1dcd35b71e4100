"""VS Code as it runs: its hook calls, which are close to Claude Code's, and its chat files."""

import json
from collections.abc import Mapping
from typing import Any

from cockpit.agents.adapter import HookAnswer, HookCall, Json
from cockpit.agents.conventions import MOMENTS, call_from, reply_to
from cockpit.agents.fields import integer, mapping, mappings, path_in, sequence, text
from cockpit.agents.tail import parse_line

# As with Copilot CLI, whose hooks these are, the brief comes with the first prompt.
_MOMENTS = {event: moment for event, moment in MOMENTS.items() if moment != "start"}
_OLD_NAMES = {"hookEventName": "hook_event_name", "sessionId": "session_id"}
_EDIT_TOOLS = (
    "create_file",
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "insert_edit_into_file",
    "edit_notebook_file",
)


class VSCodeHooks:
    def parse(self, payload: Json, environ: Mapping[str, str]) -> HookCall | None:
        call = call_from({_OLD_NAMES.get(k, k): v for k, v in payload.items()}, _MOMENTS)
        if call is None:
            return None
        # The transcript that it names has no results. The chat's own file is found by its folder.
        call = call._replace(log_path=None)
        if call.moment == "stop":
            # The chat is saved about once a minute, so a claim could meet results that are stale.
            return call._replace(text="")
        tool, arguments = payload.get("tool_name"), mapping(payload.get("tool_input"))
        if tool == "run_in_terminal":
            return call._replace(command=text(arguments.get("command")))
        if tool == "apply_patch":
            # Imported late, for start-up cost.
            from cockpit.agents.tool_events import files_in_patch

            return call._replace(files=files_in_patch(text(arguments.get("input")), call.cwd))
        if tool in _EDIT_TOOLS:
            edits = mappings(arguments.get("replacements")) or [arguments]
            paths = (path_in(edit, call.cwd, "filePath") for edit in edits)
            return call._replace(files=tuple(dict.fromkeys(filter(None, paths))))
        return call

    def render(self, call: HookCall, answer: HookAnswer) -> str:
        if call.moment != "stop" or not answer.block or call.sent_back:
            return reply_to(call, answer)
        verdict = {"hookEventName": "Stop", "decision": "block", "reason": answer.block}
        notice = {"systemMessage": answer.notice} if answer.notice else {}
        return json.dumps({**notice, "hookSpecificOutput": verdict})


def local_path(uri: object) -> str:
    """From a URI, as text or as VS Code's object. Empty if it names no file on this machine."""
    if type(uri) is str:
        from urllib.parse import unquote  # late, for start-up cost

        path = unquote(text(uri)[7:]) if uri.startswith("file:///") else ""
    else:
        parts = mapping(uri)
        path = text(parts.get("path")) if parts.get("scheme", "file") == "file" else ""
    return path[1:] if path[2:3] == ":" else path


# A `.json` chat is one document. A `.jsonl` chat is a first state, then changes of these kinds.

_WHOLE, _SET, _APPEND, _DELETE = range(4)


def load_chat(path: str) -> tuple[Json, int]:
    """The chat, and how many records could not be used. Empty for another program's file."""
    with open(path, "rb") as file:
        if not path.endswith(".jsonl"):
            return parse_line(file.read()) or {}, 0
        first = parse_line(file.readline()) or {}
        if first.get("kind") != _WHOLE:
            return first, 0
        chat, skipped = mapping(first.get("v")), 0
        for line in file:
            change = parse_line(line)
            if change is None:
                # A last line with no end is still being written.
                skipped += line.endswith(b"\n") and not line.isspace()
            elif change.get("kind") == _WHOLE:
                chat = mapping(change.get("v"))
            else:
                try:
                    _apply(change, chat)
                except (LookupError, TypeError, ValueError, AttributeError):
                    skipped += 1
    return chat, skipped


def _apply(change: Json, chat: Json) -> None:
    *keys, last = sequence(change["k"])
    holder: Any = chat
    for key in keys:
        holder = holder[key]
    if change["kind"] == _APPEND:
        entries = holder[last] if isinstance(holder, list) else holder.get(last)
        # `i` is how many of the entries stay.
        holder[last] = sequence(entries)[: integer(change.get("i"))] + sequence(change.get("v"))
    elif change["kind"] in (_SET, _DELETE):
        holder[last] = change.get("v")
    else:
        raise ValueError(change["kind"])
