"""What Kiro's logs, hooks and set-up share: its name, folders and tools."""

import os
from collections.abc import Iterator

from cockpit.agents.adapter import Json
from cockpit.agents.fields import absolute, mapping, mappings, parse_object, sequence, text
from cockpit.model.events import FileEdited, FileRead, Happening

AGENT = "kiro"
MESSAGES = "messages.jsonl"
DESCRIPTION = "session.json"
SUBAGENTS = "sub-executions"
CLI2 = "cli"
"""The folder in which CLI 2 keeps every project's sessions."""


_MAX_DESCRIPTION = 16 * 1024 * 1024


def home_folder() -> str:
    chosen = os.environ.get("KIRO_HOME") or os.path.join("~", ".kiro")
    return os.path.abspath(os.path.expanduser(chosen))


def sessions_folder() -> str:
    return os.path.join(home_folder(), "sessions")


def buckets() -> list[str]:
    """A folder of sessions for each workspace, and that of CLI 2."""
    sessions = sessions_folder()
    try:
        return [sessions + os.sep + name for name in sorted(os.listdir(sessions))]
    except OSError:
        return []


def log_path(session: str) -> str | None:
    name = os.path.basename(session)
    paths = [os.path.join(bucket, name, MESSAGES) for bucket in buckets()]
    paths.append(os.path.join(sessions_folder(), CLI2, f"{name}.jsonl"))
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

SHELL_TOOLS = ("execute_bash", "execute_pwsh", "execute_cmd", "shell")
EDIT_TOOLS = ("fs_write", "fs_append", "str_replace", "delete_file", "write")

_READ_TOOLS = ("read_file", "read_files", "fs_read", "read")


def arguments_in(value: object) -> Json:
    """Some builds give them as JSON text."""
    return (parse_object(value) or {}) if isinstance(value, str) else mapping(value)


def first_text(arguments: Json, *keys: str) -> str:
    return next(filter(None, (text(arguments.get(key)) for key in keys)), "")


def working_folder(arguments: Json, cwd: str) -> str:
    return absolute(first_text(arguments, "cwd", "working_dir") or cwd, cwd)


def subject(arguments: Json) -> str:
    return first_text(arguments, "path", "command", "pattern", "query", "url")


def requested_edit(tool: str, arguments: Json, cwd: str) -> FileEdited | None:
    name = first_text(arguments, "path", "targetFile", "filePath")
    if not name:
        return None
    if tool == "delete_file":
        return FileEdited(absolute(name, cwd), "delete")
    removed = first_text(arguments, "oldStr", "old_str") or None
    added = first_text(arguments, "newStr", "new_str", "text", "content", "file_text")
    return FileEdited(absolute(name, cwd), "update", removed, added)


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


def description(path: str) -> Json:
    if not os.path.isfile(path):
        return {}
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return parse_object(file.read(_MAX_DESCRIPTION)) or {}
    except OSError:
        return {}
