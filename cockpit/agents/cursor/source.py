"""Finds Cursor's transcripts. None of them says which workspace it belongs to."""

import contextlib
import os
from collections.abc import Iterator
from itertools import islice

from cockpit.agents.adapter import Json, Log, LogReader, Memo
from cockpit.agents.conventions import file_object, names_in
from cockpit.agents.cursor.client import (
    AGENT,
    SUBAGENTS,
    TRANSCRIPTS,
    UNKNOWN_FOLDER,
    blocks,
    prompt_time,
    slug,
)
from cockpit.agents.discovery import file_log, logs_in, repo_logs
from cockpit.agents.fields import mapping, text
from cockpit.agents.folders import cursor_projects
from cockpit.agents.tail import first_records
from cockpit.base.paths import spellings

_HEAD_BYTES, _HEAD_RECORDS = 1024 * 1024, 40


class CursorSource:
    def find_logs(self, root: str, memo: Memo) -> list[Log]:
        bases = tuple(spellings(root))
        openings = tuple(slug(base) + "-" for base in bases)
        projects = names_in(cursor_projects())
        names = [name for name in projects if (slug(name) + "-").startswith(openings)]
        if not names:
            return []
        folders = map(_transcripts, names)
        logs = repo_logs(AGENT, root, memo, folders, lambda path: _describe(path, bases))
        # A subagent's transcript may also be written where sessions' are.
        subagents = {log.subagent for log in logs}
        return [log for log in logs if log.session not in subagents]

    def logs_at(self, path: str) -> list[Log]:
        return [log._replace(alone=True) for log in _session_logs(path)]

    def logs_of(self, session: str) -> list[Log]:
        name = os.path.basename(session)
        projects = names_in(cursor_projects())
        paths = (os.path.join(_transcripts(one), name, f"{name}.jsonl") for one in projects)
        return next(map(_session_logs, filter(os.path.isfile, paths)), [])

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        # Imported late, for start-up cost.
        from cockpit.agents.cursor.reader import CursorReader

        return CursorReader(log, cursor)


def _transcripts(project: str) -> str:
    return os.path.join(cursor_projects(), project, TRANSCRIPTS)


def _session_logs(path: str) -> list[Log]:
    log = _describe(path)
    if log is None or log.subagent:
        return [log._replace(subagent=None)] if log else []
    below = logs_in([os.path.join(os.path.dirname(path), SUBAGENTS)], _describe)
    return [log, *(one._replace(cwd=log.cwd) for one in below if one.session == log.session)]


def _describe(path: str, bases: tuple[str, ...] = (os.path.abspath(os.sep),)) -> Log | None:
    """The workspace is looked for in and under `bases`."""
    records = list(islice(first_records(path, _HEAD_BYTES), _HEAD_RECORDS))
    first = next((record for record in records if record.get("type") != "turn_ended"), {})
    if first.get("role") not in ("user", "assistant") or "type" in first or not blocks(first):
        return None
    folder, name = os.path.split(os.path.splitext(path)[0])
    parent, subagent = os.path.basename(os.path.dirname(folder)), None
    if os.path.basename(folder) == SUBAGENTS:
        name, subagent = parent, name
    project = path.rpartition(os.sep + TRANSCRIPTS + os.sep)[0]
    cwd = next(_workspaces(project, records, bases), UNKNOWN_FOLDER)
    return file_log(AGENT, path, name, cwd, subagent=subagent, started=prompt_time(first))


def _workspaces(project: str, records: list[Json], bases: tuple[str, ...]) -> Iterator[str]:
    """The best evidence first: `my_app`, `my-app` and `my/app` all have the same slug."""
    if not project:
        return
    wanted = slug(os.path.basename(project))
    for block in (block for record in records for block in blocks(record)):
        arguments = mapping(block.get("input"))
        folder = text(arguments.get("path")) or text(arguments.get("working_directory"))
        while len(folder) < 4096 and slug(folder).startswith(wanted + "-"):
            folder = folder[: max(folder.rfind("/"), folder.rfind("\\"), 0)]
        if wanted and slug(folder) == wanted:
            yield folder
    trusted = file_object(os.path.join(project, ".workspace-trusted"))
    yield from filter(None, [text(trusted.get("workspacePath"))])
    for base in bases:
        yield from _folders_named(wanted, base)


def _folders_named(wanted: str, folder: str) -> Iterator[str]:
    name = slug(folder)
    if name == wanted:
        yield folder
    elif not name or wanted.startswith(name + "-"):
        with contextlib.suppress(OSError):
            for entry in sorted(filter(slug, os.listdir(folder))):
                yield from _folders_named(wanted, os.path.join(folder, entry))
