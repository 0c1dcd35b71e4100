"""Finds signs that an agent has worked in a repo and that its log is not understood."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence

from cockpit.agents.adapter import Log, LogSource, Memo
from cockpit.agents.conventions import file_bytes
from cockpit.agents.discovery import undecided
from cockpit.agents.tail import opening_of, parse_line
from cockpit.base.text import lazy_pattern
from cockpit.model.items import Problem

_WINDOW = 256 * 1024
_REPLY = lazy_pattern(r'(?i)"(?:assistant|model|agent_?message)[\w.]*"')
_BOOKKEEPING = lazy_pattern(
    r'"type": ?"[\w.-]*(?:progress|snapshot|delta|queue|hook|title|token_count)|"\$set"'
)
# Real logs have up to 14 records in a row that give no event.
_MAX_WITHOUT_EVENT, _MAX_BROKEN = 25, 4
_REMEDY = "Upgrade cockpit, and report it if that does not help."


def unopened(
    agent: str, root: str, folders: Sequence[str], memo: Memo, since: float
) -> Iterator[Problem]:
    """Folders of logs that cannot be listed, and files written after `since` that gave no log."""
    walked, files = undecided(agent, root, memo)
    for folder in dict.fromkeys((*folders, *walked)):
        if os.path.isdir(folder) and not os.access(folder, os.R_OK | os.X_OK):
            yield _denied(agent, folder)
    for path in files:
        try:
            if os.path.getmtime(path) <= since:
                continue
            with open(path, "rb") as file:
                head = file.read(_WINDOW)
        except PermissionError:
            yield _denied(agent, path)
        except OSError:
            continue
        else:
            text = head.decode(errors="replace")
            is_ours = _slug(root) in _slug(path) or _mentions_folder(text, root)
            if is_ours and (_REPLY.search(text) or _is_more_than_bookkeeping(head.splitlines())):
                cause = f"{agent} has worked here, but cockpit cannot read this log's format."
                yield Problem(path, f"{cause} {_REMEDY}")


def without_events(source: LogSource, log: Log, silent: int, *, had_events: bool) -> Problem | None:
    """`silent` is how many lines, or rows of a database, gave no event at the log's end."""
    if had_events and silent <= _MAX_BROKEN:
        return None
    from cockpit.agents.jsonl import JsonlReader  # late, for start-up cost

    if isinstance(source.reader(log, None), JsonlReader):
        unit, is_work = "lines", _last_lines_show_work(log, silent, had_events)
    else:
        unit, is_work = "records", silent > (_MAX_WITHOUT_EVENT if had_events else _MAX_BROKEN)
    cause = f"{log.agent} has written {silent:,} {unit} from which cockpit can read no event."
    return Problem(log.path, f"{cause} {_REMEDY}") if is_work else None


def _last_lines_show_work(log: Log, silent: int, had_events: bool) -> bool:
    start = max(0, log.size - _WINDOW)
    # A window that starts inside the file starts inside a line.
    lines = file_bytes(log.path, _WINDOW, start).splitlines()[bool(start) :][-silent:]
    replied = not had_events and sum(bool(_REPLY.search(opening_of(line))) for line in lines) > 1
    return replied or _is_more_than_bookkeeping(lines)


def _is_more_than_bookkeeping(lines: list[bytes]) -> bool:
    records = [line for line in lines if line.strip() and not _BOOKKEEPING.search(opening_of(line))]
    broken = (line for line in records if parse_line(line) is None)
    return len(records) > _MAX_WITHOUT_EVENT or any(itertools.islice(broken, _MAX_BROKEN, None))


def _denied(agent: str, path: str) -> Problem:
    cause = f"cockpit may not read it, so it cannot see what {agent} did."
    return Problem(path, f"{cause} Check its owner and permissions.")


def _mentions_folder(text: str, root: str) -> bool:
    return bool(re.search(re.escape(root.replace("\\", "\\\\")) + r'["/\\]', text))


def _slug(path: str) -> str:
    """Clients name a project's folder after its path, each with other punctuation."""
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-") + "-"
