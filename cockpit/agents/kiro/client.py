"""Kiro as it runs: its tools, its hook payloads and the answers that it takes."""

import json
import os
from collections.abc import Iterator, Mapping

from cockpit.agents.adapter import HookAnswer, HookCall, Json, Moment
from cockpit.agents.conventions import names_in
from cockpit.agents.fields import (
    absolute,
    first_text,
    folder_in,
    mapping,
    mappings,
    parse_object,
    path_in,
    sequence,
    text,
)
from cockpit.agents.folders import kiro_sessions
from cockpit.agents.kiro import EDIT_TOOLS, SHELL_TOOLS
from cockpit.model.events import FileEdited, FileRead, Happening

AGENT = "kiro"
MESSAGES = "messages.jsonl"
DESCRIPTION = "session.json"
SUBAGENTS = "sub-executions"
CLI2 = "cli"
"""The folder in which CLI 2 keeps every project's sessions."""


def buckets() -> list[str]:
    """A folder of sessions for each workspace, and that of CLI 2."""
    sessions = kiro_sessions()
    return [sessions + os.sep + name for name in names_in(sessions)]


def log_path(session: str) -> str | None:
    name = os.path.basename(session)
    paths = [os.path.join(bucket, name, MESSAGES) for bucket in buckets()]
    paths.append(os.path.join(kiro_sessions(), CLI2, f"{name}.jsonl"))
    return next(filter(os.path.isfile, paths), None)


def is_cli2(path: str) -> bool:
    return os.path.basename(path) != MESSAGES and not is_subagent(path)


def is_subagent(path: str) -> bool:
    return os.path.basename(os.path.dirname(path)) == SUBAGENTS


def description_path(path: str) -> str:
    """A log does not say where its session runs. A second file does."""
    if is_cli2(path):
        return os.path.splitext(path)[0] + ".json"
    folder = os.path.dirname(path)
    return os.path.join(os.path.dirname(folder) if is_subagent(path) else folder, DESCRIPTION)


# Kiro's tools, under the names of each generation, and what their arguments say.


_READ_TOOLS = ("read_file", "read_files", "fs_read", "read")


def arguments_in(value: object) -> Json:
    """Some builds give them as JSON text."""
    return (parse_object(value) or {}) if isinstance(value, str) else mapping(value)


def working_folder(arguments: Json, cwd: str) -> str:
    return folder_in(arguments, cwd, "cwd", "working_dir")


def subject(arguments: Json) -> str:
    return first_text(arguments, "path", "command", "pattern", "query", "url")


def requested_edit(tool: str, arguments: Json, cwd: str) -> FileEdited | None:
    path = path_in(arguments, cwd, "path", "targetFile", "filePath")
    if not path:
        return None
    if tool == "delete_file":
        return FileEdited(path, "delete")
    removed = first_text(arguments, "oldStr", "old_str") or None
    added = first_text(arguments, "newStr", "new_str", "text", "content", "file_text")
    return FileEdited(path, "update", removed, added)


def file_effects(tool: str, arguments: Json, answer: str, cwd: str) -> Iterator[Happening]:
    """Of a call that succeeded."""
    if tool in EDIT_TOOLS and (edit := requested_edit(tool, arguments, cwd)):
        created = answer.startswith(("Created ", "Successfully created "))
        yield edit._replace(change="add") if created else edit
    elif tool in _READ_TOOLS:
        reads = mappings(arguments.get("operations")) or [arguments]
        names = [read.get("path") for read in reads if read.get("mode") != "Directory"]
        for name in filter(None, map(text, names + sequence(arguments.get("paths")))):
            yield FileRead(absolute(name, cwd))


# The hook payloads of Kiro's IDE 1 and CLI 3, and the answers that they understand.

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
    arguments = arguments_in(payload.get("tool_input"))
    if tool in SHELL_TOOLS:
        folder = working_folder(arguments, call.cwd)
        return call._replace(command=text(arguments.get("command")), cwd=folder)
    if tool in EDIT_TOOLS and (edit := requested_edit(tool, arguments, call.cwd)):
        return call._replace(files=(edit.path,))
    return call
