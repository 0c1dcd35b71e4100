"""Finds Gemini's logs, which it calls chats. They do not name their working folder."""

import os

from cockpit.agents.adapter import Json, Log, LogReader, Memo
from cockpit.agents.conventions import file_object, file_text
from cockpit.agents.discovery import any_log, file_log, lies_under, logs_in, repo_logs, standalone
from cockpit.agents.fields import mapping, text
from cockpit.agents.folders import gemini_homes
from cockpit.agents.gemini.client import AGENT, is_document
from cockpit.agents.tail import first_record
from cockpit.base.clock import epoch
from cockpit.base.text import lazy_pattern

_SEARCHED_BYTES = 4 * 1024 * 1024
_PATH = lazy_pattern(r'(?<![\w./<-])(?:/|[A-Za-z]:\\)[^"\n]{1,300}')
_BREAK = lazy_pattern(r"[/\\ :,')]|$")
_ESCAPE = lazy_pattern(r"\\(.)")


class GeminiSource:
    def find_logs(self, root: str, memo: Memo) -> list[Log]:
        projects = _projects()
        if not projects:
            return []
        real_root = os.path.realpath(root)
        folders = [chats for cwd, chats in projects if lies_under(cwd, real_root)]
        return repo_logs(AGENT, root, memo, folders, _describe, _may_hold_chats, ours=any_log)

    def logs_at(self, path: str) -> list[Log]:
        return standalone(_describe(path), _subagents_of)

    def logs_of(self, session: str) -> list[Log]:
        ending = (f"-{session[:8]}.jsonl", f"-{session[:8]}.json")
        folders = [chats for _, chats in _projects()]
        logs = logs_in(folders, _describe, lambda name, _: name.endswith(ending))
        mains = [log for log in logs if log.session == session]
        return [*mains, *_subagents_of(mains[0])] if mains else []

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        # Imported late, for start-up cost.
        from cockpit.agents.gemini.reader import DocumentReader, GeminiReader

        return (DocumentReader if is_document(log.path) else GeminiReader)(log, cursor)


def _may_hold_chats(name: str, is_folder: bool) -> bool:
    return is_folder or name.endswith((".jsonl", ".json"))


def _projects() -> list[tuple[str, str]]:
    """Each folder that the client has been launched in, and where its chats are."""
    return [
        (cwd, os.path.join(home, "tmp", os.path.basename(text(name)), "chats"))
        for home in gemini_homes()
        for listed in [file_object(os.path.join(home, "projects.json"))]
        for cwd, name in mapping(listed.get("projects")).items()
    ]


def _subagents_of(main: Log) -> list[Log]:
    folder = os.path.join(os.path.dirname(main.path), os.path.basename(main.session))
    logs = logs_in([folder], _describe, _may_hold_chats) if "\0" not in folder else []
    return [log._replace(cwd=main.cwd) for log in logs if log.subagent]


def _describe(path: str) -> Log | None:
    head = file_object(path) if is_document(path) else first_record(path)
    own, project = text(head.get("sessionId")), text(head.get("projectHash"))
    if not own or not project:
        return None
    chats, parent = os.path.dirname(path), None
    if head.get("kind") == "subagent" and os.path.basename(chats) != "chats":
        chats, parent = os.path.split(chats)
    cwd = file_text(os.path.join(os.path.dirname(chats), ".project_root")).strip()
    cwd = cwd or _folder_hashed_as(project, path) or os.path.dirname(path)
    return file_log(
        AGENT,
        path,
        parent or own,
        cwd,
        # A resume can leave a second, empty chat with the same session's id.
        id=f"{own}/{text(head.get('startTime'))}",
        subagent=own if parent else None,
        started=epoch(head.get("startTime")),
        parent=parent,
    )


def _folder_hashed_as(digest: str, log_path: str) -> str | None:
    """The folder of a chat that was copied away from the client's own.

    The chat gives the folder's SHA-256, and most chats mention some path inside it.
    """
    import hashlib  # late, for start-up cost

    with open(log_path, "rb") as file:
        escaped = file.read(_SEARCHED_BYTES).decode(errors="replace")
    content = _ESCAPE.sub(lambda found: "\\" if found[1] == "\\" else "\n", escaped)
    for path in dict.fromkeys(_PATH.findall(content)):
        for end in _BREAK.finditer(path):
            folder: str = path[: end.start()]
            if hashlib.sha256(folder.encode()).hexdigest() == digest:
                return folder
    return None
