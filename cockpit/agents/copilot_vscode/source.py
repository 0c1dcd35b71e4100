"""Finds VS Code's chats. A chat names no folder: the workspace whose storage holds it does."""

import os

from cockpit.agents.adapter import Json, Log, LogReader, Memo
from cockpit.agents.conventions import file_object, file_text, names_in
from cockpit.agents.copilot_vscode.client import load_chat, local_path
from cockpit.agents.discovery import any_log, file_log, lies_under, load, repo_logs, save
from cockpit.agents.fields import absolute, mapping, mappings, seconds, text
from cockpit.agents.folders import vscode_storage
from cockpit.base.errors import CockpitError
from cockpit.store.state import StateKey

AGENT = "copilot-vscode"
_CHATS = "chatSessions"
_SUFFIXES = (".json", ".jsonl")
# By the name of a workspace's storage folder, whether the workspace is in the repo.
_WORKSPACES = StateKey[dict[str, bool]]("copilot-vscode workspaces")


class VSCodeSource:
    def find_logs(self, root: str, memo: Memo) -> list[Log]:
        real = os.path.realpath(root)
        folders = [
            os.path.join(storage, name, _CHATS)
            for storage in vscode_storage()
            for name in _workspaces_under(real, storage, memo)
        ]
        if not folders:
            return []
        return repo_logs(AGENT, root, memo, folders, _describe, _is_chat, ours=any_log)

    def logs_at(self, path: str) -> list[Log]:
        log = _describe(path)
        return [log._replace(alone=True)] if log else []

    def logs_of(self, session: str) -> list[Log]:
        paths = (
            os.path.join(storage, name, _CHATS, os.path.basename(session) + suffix)
            for storage in vscode_storage()
            for name in names_in(storage)
            for suffix in reversed(_SUFFIXES)
        )
        return [log for log in map(_describe, filter(os.path.isfile, paths)) if log][:1]

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        # Imported late, for start-up cost.
        from cockpit.agents.copilot_vscode.reader import VSCodeReader

        return VSCodeReader(log, cursor)


def _is_chat(name: str, is_folder: bool) -> bool:
    return not is_folder and name.endswith(_SUFFIXES)


def _workspaces_under(root: str, storage: str, memo: Memo) -> list[str]:
    """A workspace's storage is never renamed, so each is checked only once."""
    key = _WORKSPACES.of(root, storage)
    before = load(memo, key) or {}
    ours: dict[str, bool] = {}
    for name in names_in(storage):
        if name in before:
            ours[name] = before[name]
        elif record := file_object(os.path.join(storage, name, "workspace.json")):
            ours[name] = lies_under(_first_folder(record), root)
    if ours != before:
        save(memo, key, ours)
    return [name for name in ours if ours[name]]


def _first_folder(record: Json) -> str:
    """Of a workspace with several, the first is where commands and hooks run. Empty if unknown."""
    if folder := local_path(record.get("folder")):
        return folder
    if not (path := local_path(record.get("workspace"))):
        return ""
    from cockpit.agents.json_file import JsonFile  # late, for start-up cost

    try:
        listed = JsonFile(path, file_text(path).encode(), comments=True).get(("folders",), list)
    except CockpitError:
        return ""
    names = (text(one.get("path")) or local_path(one.get("uri")) for one in mappings(listed))
    return next((absolute(name, os.path.dirname(path)) for name in names if name), "")


def _describe(path: str) -> Log | None:
    """None until something has been asked: VS Code saves every chat that is merely opened."""
    if not path.endswith(_SUFFIXES):
        return None
    chat, _ = load_chat(path)
    requests = mappings(chat.get("requests"))
    if not any("requestId" in request for request in requests):
        return None
    chats, name = os.path.split(path)
    record = file_object(os.path.join(os.path.dirname(chats), "workspace.json"))
    session = text(chat.get("sessionId")) or os.path.splitext(name)[0]
    cwd = _first_folder(record) or _folder_shown_by(requests) or chats
    return file_log(AGENT, path, session, cwd, started=seconds(chat.get("creationDate")) or None)


def _folder_shown_by(requests: list[Json]) -> str:
    """For a chat that was exported, or copied out of its workspace's storage."""
    parts = [part for request in requests for part in mappings(request.get("response"))]
    folders = (local_path(mapping(part.get("toolSpecificData")).get("cwd")) for part in parts)
    edited = (os.path.dirname(local_path(part.get("uri"))) for part in parts)
    return next(filter(None, folders), "") or min(filter(None, edited), key=len, default="")
