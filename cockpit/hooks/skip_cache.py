"""Tells that a hook has nothing to say, without opening the workspace. Any doubt is a no.

A full pass saves a `Record` for its session (see `skip_records.py`), which holds until a file
in its `sources` changes. Hooks that skip add a line to the `Activity` log, as they take no lock.

This runs before every tool call, so at the top it imports nothing slow, not even `typing`.
"""

import os
import stat
import time
import zlib

from cockpit.base.paths import relative
from cockpit.base.version import CACHE_STAMP
from cockpit.guards.prefilter import command_may_trigger, edit_may_trigger
from cockpit.hooks.payloads import HookPayload, read_object, value_at
from cockpit.repo.locate import find_repo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Literal

    from cockpit.model.hooks import Record, ToolPayload, ToolRules, TurnLimits
    from cockpit.store.paths import StorePaths

    ActivityKind = Literal["edit", "command", "prompt", "stop", "owed"]

RECORDS_FILE = "skip.json"
ACTIVITY_FILE = "activity"
_MOST_ACTIVITY_BYTES = 24_000
_REPEATS_IN_A_LOOP = 3


def fingerprint(sources: "Iterable[str]") -> int:
    """A number that changes when any of these files does, or any file in these folders."""
    return zlib.crc32(ascii(sorted(_file_facts(sources))).encode())


def is_current(record: "Record") -> bool:
    return fingerprint(record["sources"]) == record["fingerprint"]


def _file_facts(paths: "Iterable[str]") -> "Iterator[tuple[str, int, int, int, int]]":
    for path in paths:
        try:
            facts = os.lstat(path)
            if stat.S_ISDIR(facts.st_mode):
                names = (name for name in os.listdir(path) if name[0] != ".")
                yield from _file_facts([path + os.sep + name for name in names])
            else:
                yield path, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size, facts.st_ino
        except OSError:
            continue


def _records(path: str) -> "dict[str, Record]":
    """As a `StateFile` that is `rebuilt` reads them. That module is too slow to import."""
    records: dict[str, Record] = read_object(path).get(CACHE_STAMP, {})
    return records


def has_messages(local: str, session: str) -> bool:
    """Whether any wait in `store/outbox.py`, which is too slow to import."""
    return any(
        isinstance(one, dict) and one.get("session") == session and not one.get("delivered")
        for one in read_object(os.path.join(local, "outbox.json")).values()
    )


# Before a tool call.


def can_skip_tool(agent: str, payload: HookPayload, folder: str) -> bool:
    """Whether this is a tool call about which no guard would speak. If so, it is logged."""
    try:
        if (repo := find_repo(folder)) is None:
            return False
        root, git_folder, common_folder = repo
        # As `StorePaths.for_worktree`, which is too slow to import.
        local = os.path.join(common_folder, "cockpit")
        if git_folder != common_folder:
            local = os.path.join(local, "worktrees", os.path.basename(git_folder))
        for record in _records(os.path.join(local, RECORDS_FILE)).values():
            rules = record.get("tools")
            if rules and rules["agent"] == agent and _is_call_of(record, rules["fields"], payload):
                if not record["subagent"] and has_messages(local, record["session"]):
                    return False
                activity = Activity(os.path.join(local, ACTIVITY_FILE), record["session"])
                return is_current(record) and _passes(payload, rules, root, activity)
    except (OSError, LookupError, TypeError, ValueError, AttributeError):
        pass
    return False


def _is_call_of(record: "Record", fields: "ToolPayload", payload: HookPayload) -> bool:
    return (
        all((payload.get(key) or None) == value for key, value in fields["when"].items())
        and value_at(payload, fields["session"]) == record["session"]
        and value_at(payload, fields.get("subagent", "")) == record["subagent"]
    )


def _passes(payload: HookPayload, rules: "ToolRules", root: str, activity: "Activity") -> bool:
    cwd, command, file = tool_call_in(payload, rules["fields"])
    start, triggers = os.path.realpath(cwd or root), rules["triggers"]
    if not (command or file) or relative(start, root) is None:
        return False
    if triggers is None:
        return True
    if command:
        if command_may_trigger(command, start, triggers) or activity.is_second_try(command):
            return False
        activity.add("command", command)
        return True
    if not (cwd or os.path.isabs(file)):
        return False
    path = os.path.join(start, file)
    forms = (relative(form(path), root) for form in (os.path.normpath, os.path.realpath))
    names = set(filter(None, forms))
    unreported = activity.other_editors(rules["saved_ns"]).difference(rules["reported"])
    if unreported or any(edit_may_trigger(name, triggers) for name in names):
        return False
    for name in names:
        activity.add("edit", name)
    return True


def tool_call_in(payload: HookPayload, fields: "ToolPayload") -> tuple[str, str, str]:
    """The folder, the command and the edited file, each empty if the payload has none."""
    tool, cwd = value_at(payload, fields["tool"]), value_at(payload, fields["cwd"])
    if tool in fields["shell_tools"]:
        folder = value_at(payload, fields.get("command_folder", ""))
        return (
            os.path.join(cwd, folder) if folder else cwd,
            value_at(payload, fields["command"]),
            "",
        )
    is_edit = tool in fields.get("edit_tools", ())
    return cwd, "", value_at(payload, fields["file"]) if is_edit else ""


# At a prompt and at a stop. These import inside functions to keep the above quick.


def can_skip_stop(paths: "StorePaths", session: str) -> bool:
    """Whether nothing urgent can have come up for the person."""
    return _turn_limits(paths, session) is not None


def can_skip_prompt(paths: "StorePaths", session: str, prompt: str) -> bool:
    limits = _turn_limits(paths, session)
    if limits is None or limits["has_news"]:
        return False
    if limits["rules_by_path"]:
        from cockpit.brief.scope import paths_in

        if any(paths_in(prompt)):
            return False
    if not (limits["undelivered"] or limits.get("has_past_work")):
        return True
    return not _may_call_for(paths, prompt, limits)


def _turn_limits(paths: "StorePaths", session: str) -> "TurnLimits | None":
    """None unless the session is still within them."""
    from cockpit.sync.ui_lock import watched_from_elsewhere

    # Panes outside a container cannot see its logs, and know only what its hooks take in.
    if not os.path.exists(paths.in_local("index.db")) or watched_from_elsewhere(paths):
        return None
    try:
        record = _records(paths.for_worktree(RECORDS_FILE))[session]
        limits = record["turn"]
        within = is_current(record) and time.time() < limits["until"] and _has_room(limits)
    except (OSError, LookupError, TypeError):
        return None
    return limits if within else None


def _has_room(limits: "TurnLimits") -> bool:
    from cockpit.agents import registry

    size = os.path.getsize(limits["log"]) if os.path.exists(limits["log"]) else 0
    if size >= limits["most_size"]:
        return False
    if size < limits["safe_size"]:
        return True
    tokens = registry.most_tokens(limits["agent"], limits["log"])
    return tokens is not None and tokens < limits["urgent_tokens"]


def _may_call_for(paths: "StorePaths", prompt: str, limits: "TurnLimits") -> bool:
    import contextlib
    import sqlite3

    from cockpit.model.briefs import STRONGLY_RELEVANT
    from cockpit.store.index import Index
    from cockpit.store.search import SearchIndex, TaskSearch

    item_ids = limits["undelivered"]
    try:
        index = Index(paths.in_local("index.db"), paths.worktree or "", 0.05)
        with contextlib.closing(index.db):
            if TaskSearch(index.db).called_for(prompt, limits.get("tasks_told", ())):
                return True
            relevance = SearchIndex(index.db).relevance(None, prompt) if item_ids else {}
    except (sqlite3.Error, OSError):
        return True
    return any(relevance.get(item_id, 0) >= STRONGLY_RELEVANT for item_id in item_ids)


class Activity:
    """What hooks have lately seen, as lines of time, session, kind and subject."""

    def __init__(self, path: str, session: str) -> None:
        self._path = path
        self._session = checksum(session)
        try:
            with open(path, "rb") as file:
                self._content = file.read()
        except OSError:
            self._content = b""
        rows = (line.split("\t") for line in self._content.decode(errors="replace").split("\n"))
        self._rows = [row for row in rows if len(row) == 4 and row[0].isdecimal()]

    def add(self, kind: "ActivityKind", subject: str = "") -> None:
        """`subject` is an edited file's path, or a command, of which only a checksum is kept."""
        subject = checksum(subject) if kind == "command" else subject
        line = f"{time.time_ns()}\t{self._session}\t{kind}\t{subject}\n".encode(errors="replace")
        full = len(self._content) > _MOST_ACTIVITY_BYTES
        kept = self._content[-_MOST_ACTIVITY_BYTES // 2 :].partition(b"\n")[2] if full else b""
        try:
            with open(self._path, "wb" if full else "ab") as file:
                file.write(kept + line)
        except OSError:
            return

    def is_second_try(self, command: str) -> bool:
        """Whether it has run exactly once since the last edit. Polling is looked at only once."""
        wanted, runs = checksum(command), 0
        for _, _, kind, subject in reversed(self._rows):
            if kind == "edit":
                break
            runs += subject == wanted
        return runs == 1

    def shows_repeats(self) -> bool:
        """Whether this turn has run one command, or edited one file, often enough for a loop."""
        subjects: list[str] = []
        for _, session, kind, subject in reversed(self._rows):
            if session == self._session and kind in ("prompt", "stop"):
                break
            if session == self._session and subject:
                subjects.append(subject)
                if subjects.count(subject) == _REPEATS_IN_A_LOOP:
                    return True
        return False

    def other_editors(self, since_ns: int) -> set[str]:
        return {
            session
            for moment, session, kind, _ in self._rows
            if kind == "edit" and session != self._session and int(moment) > since_ns
        }

    def is_owed(self) -> bool:
        """Whether a guard has left something to finish since the last prompt."""
        kinds = [kind for _, session, kind, _ in self._rows if session == self._session]
        return next((kind for kind in reversed(kinds) if kind in ("prompt", "owed")), "") == "owed"

    def last_worked(self) -> float:
        """When this session last ran a command or made an edit."""
        own = (
            row for row in self._rows if row[1] == self._session and row[2] in ("edit", "command")
        )
        return max((int(row[0]) for row in own), default=0) / 1e9

    def shows_others_work(self, root: str, reflog: str) -> bool:
        """Whether someone may have worked here since this session's last hook."""
        own = [row for row in self._rows if row[1] == self._session]
        since = int(own[-1][0]) if own else 0
        paths = {os.path.join(root, subject) for _, _, kind, subject in own if kind == "edit"}
        changed = own and any(_modified_ns(path) > since for path in (reflog, *paths))
        return bool(changed or self.other_editors(since))


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):x}"


def _modified_ns(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except (OSError, ValueError):
        return 0
