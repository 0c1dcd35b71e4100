"""Finds VS Code's chats. A chat names no folder: the workspace whose storage holds it does."""

import os
import sys
from collections.abc import MutableMapping
from typing import Any

from cockpit.agents.adapter import Json, Log, LogReader
from cockpit.agents.conventions import file_object, file_text, names_in
from cockpit.agents.copilot_vscode.client import local_path
from cockpit.agents.discovery import Survey, lies_under
from cockpit.agents.fields import absolute, integer, mapping, mappings, text

AGENT = "copilot-vscode"
_EDITIONS = ("Code", "Code - Insiders")
_CHATS = "chatSessions"
_SUFFIXES = (".json", ".jsonl")


class VSCodeSource:
    def log_folders(self) -> list[str]:
        if portable := os.environ.get("VSCODE_PORTABLE"):
            homes = [os.path.join(portable, "user-data")]
        else:
            homes = [os.path.join(_settings_home(), edition) for edition in _EDITIONS]
        return [os.path.join(home, "User", "workspaceStorage") for home in homes]

    def find_logs(self, root: str, memo: MutableMapping[str, Any]) -> list[Log]:
        real = os.path.realpath(root)
        folders = [
            os.path.join(storage, name, _CHATS)
            for storage in self.log_folders()
            for name in _workspaces_under(real, storage, memo)
        ]
        if not folders:
            return []
        return Survey(_head, _is_chat, memo=memo, key=f"{AGENT}:{real}").logs(folders)

    def logs_at(self, path: str) -> list[Log]:
        log = _head(path)
        return [log._replace(alone=True)] if log else []

    def logs_of(self, session: str) -> list[Log]:
        paths = (
            os.path.join(storage, name, _CHATS, os.path.basename(session) + suffix)
            for storage in self.log_folders()
            for name in names_in(storage)
            for suffix in reversed(_SUFFIXES)
        )
        return [log for log in map(_head, filter(os.path.isfile, paths)) if log][:1]

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        # Imported late, for start-up cost.
        from cockpit.agents.copilot_vscode.reader import VSCodeReader

        return VSCodeReader(log, cursor)


def _settings_home() -> str:
    if sys.platform == "win32":
        return os.environ.get("APPDATA") or os.path.expanduser(r"~\AppData\Roaming")
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Application Support")
    return os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")


def _is_chat(name: str, is_folder: bool) -> bool:
    return not is_folder and name.endswith(_SUFFIXES)


def _workspaces_under(root: str, storage: str, memo: MutableMapping[str, Any]) -> list[str]:
    """A workspace's storage keeps its name for good, so each is judged once."""
    key = f"{AGENT}:{root}:{storage}"
    before: dict[str, bool] = memo.get(key) or {}
    ours: dict[str, bool] = {}
    for name in names_in(storage):
        if name in before:
            ours[name] = before[name]
        elif record := file_object(os.path.join(storage, name, "workspace.json")):
            ours[name] = any(lies_under(folder, root) for folder in _folders_of(record)[:1])
    if ours != before:
        memo[key] = ours
    return [name for name in ours if ours[name]]


def _folders_of(record: Json) -> list[str]:
    """Of a workspace with several, the first is where commands and hooks run."""
    from cockpit.agents.json_file import JsonFile
    from cockpit.base.errors import CockpitError

    if folder := local_path(record.get("folder")):
        return [folder]
    if not (path := local_path(record.get("workspace"))):
        return []
    try:
        listed = JsonFile(path, file_text(path).encode(), comments=True).get(("folders",), list)
    except CockpitError:
        return []
    names = (text(one.get("path")) or local_path(one.get("uri")) for one in mappings(listed))
    return [absolute(name, os.path.dirname(path)) for name in names if name]


def _head(path: str) -> Log | None:
    """None until something has been asked: VS Code saves every chat that is merely opened."""
    if not path.endswith(_SUFFIXES):
        return None
    from cockpit.agents.copilot_vscode.chat_file import load_chat

    chat, _ = load_chat(path)
    requests = mappings(chat.get("requests"))
    if not any("requestId" in request for request in requests):
        return None
    chats, name = os.path.split(path)
    record = file_object(os.path.join(os.path.dirname(chats), "workspace.json"))
    session = text(chat.get("sessionId")) or os.path.splitext(name)[0]
    cwd = next(iter(_folders_of(record)), None) or _folder_shown_by(requests) or chats
    status, created = os.stat(path), integer(chat.get("creationDate"))
    return Log(
        AGENT, session, path, session, cwd, status.st_mtime, status.st_size,
        started=created / 1000 if created else None,
    )  # fmt: skip


def _folder_shown_by(requests: list[Json]) -> str:
    """For a chat that was exported, or copied out of its workspace's storage."""
    parts = [part for request in requests for part in mappings(request.get("response"))]
    folders = (local_path(mapping(part.get("toolSpecificData")).get("cwd")) for part in parts)
    edited = (os.path.dirname(local_path(part.get("uri"))) for part in parts)
    return next(filter(None, folders), "") or min(filter(None, edited), key=len, default="")
