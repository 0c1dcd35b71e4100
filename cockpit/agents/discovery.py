"""Walks folders of logs, and remembers enough that the next walk costs one `stat` each."""

import os
import time
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple, TypedDict, TypeVar

from cockpit.agents.adapter import Log, Memo
from cockpit.agents.fields import json_copy
from cockpit.base.paths import relative
from cockpit.store.state import StateKey

# A folder changed this recently could change again without its timestamp moving.
_SETTLED_NS = 2_000_000_000


class _Head(NamedTuple):
    """What a file's first lines say of its log. Every look loads them all, so it is kept short."""

    agent: str
    id: str
    """Empty where it is the session's."""
    session: str
    cwd: str
    subagent: str | None
    branch: str | None
    started: float | None
    parent: str | None

    def log(self, path: str, status: os.stat_result) -> Log:
        agent, id, session, cwd, subagent, branch, started, parent = self
        return Log(
            agent, id or session, path, session, cwd, status.st_mtime, status.st_size,
            subagent, branch, started, parent,
        )  # fmt: skip


class _FolderListing(TypedDict):
    stamp: int | None
    """The folder's timestamp, once it has settled."""
    files: dict[str, _Head | None]
    """None until the file's first lines have described a log."""
    undecided_at: dict[str, int]
    """The size that each of those files had when it was last read."""
    folders: list[str]
    foreign: list[int]
    """Digests of the names of other projects' logs."""


_LISTINGS = StateKey[dict[str, _FolderListing]]("log folder listings")
_T = TypeVar("_T")

Describe = Callable[[str], Log | None]
"""Reads a file's first lines. After a None, it is asked again when the file's size changes."""
Wanted = Callable[[str, bool], bool]
"""Whether to look at a folder's entry, given its name and whether it is a folder."""


def load(memo: Memo, key: StateKey[_T]) -> _T | None:
    saved = memo.get(key.name)
    return None if saved is None else key.decode(saved)


def save(memo: Memo, key: StateKey[_T], value: _T) -> None:
    memo[key.name] = json_copy(value)


def file_log(
    agent: str,
    path: str,
    session: str,
    cwd: str,
    *,
    id: str = "",
    subagent: str | None = None,
    branch: str | None = None,
    started: float | None = None,
    parent: str | None = None,
) -> Log:
    """A log that is one file. By default its id is made of its session's and its subagent's."""
    id = id or (f"{session}/{subagent}" if subagent else session)
    status = os.stat(path)
    modified, size = status.st_mtime, status.st_size
    return Log(agent, id, path, session, cwd, modified, size, subagent, branch, started, parent)


def _may_hold_jsonl(name: str, is_folder: bool) -> bool:
    return is_folder or name.endswith(".jsonl")


def logs_in(
    folders: Iterable[str], describe: Describe, wanted: Wanted = _may_hold_jsonl
) -> list[Log]:
    """Every log in or under the folders, oldest first."""
    return _FolderWalk(describe, wanted, any_log, "", {}).logs(folders)


def repo_logs(
    agent: str,
    root: str,
    memo: Memo,
    folders: Iterable[str],
    describe: Describe,
    wanted: Wanted = _may_hold_jsonl,
    *,
    ours: Callable[[Log], bool] | None = None,
    log_name: str = "",
) -> list[Log]:
    """The logs in the folders that are `ours`: by default, those launched in or under `root`.

    With `log_name`, each subfolder is one session's, and holds its log under that name.
    """
    key = _LISTINGS.of(agent, os.path.realpath(root))
    before = load(memo, key) or {}
    walk = _FolderWalk(describe, wanted, ours or launched_under(root), log_name, before)
    logs = walk.logs(folders)
    if walk.listings != before:
        save(memo, key, walk.listings)
    return logs


def any_log(log: Log) -> bool:
    return True


def launched_under(root: str) -> Callable[[Log], bool]:
    """Thousands of logs may name the same few folders, so each folder is resolved once."""
    real_root = os.path.realpath(root)
    is_inside = cache(lambda cwd: lies_under(cwd, real_root))
    return lambda log: is_inside(log.cwd)


class _FolderWalk:
    def __init__(
        self,
        describe: Describe,
        wanted: Wanted,
        ours: Callable[[Log], bool],
        log_name: str,
        before: dict[str, _FolderListing],
    ) -> None:
        self._describe, self._wanted, self._ours = describe, wanted, ours
        self._log_name, self._before = log_name, before
        self.listings: dict[str, _FolderListing] = {}

    def logs(self, folders: Iterable[str]) -> list[Log]:
        """Oldest first. A log met twice, as while it is being moved, is given once."""
        found = [log for folder in folders for log in self._walk(folder)]
        found.sort(key=lambda log: log.modified)
        return list({log.id: log for log in found}.values())

    def _walk(self, folder: str) -> list[Log]:
        if folder in self.listings:
            return []
        try:
            listing = self.listings[folder] = self._listing(folder)
        except PermissionError:
            # Listed all the same, so that it can be reported.
            self.listings[folder] = _empty_listing(None)
            return []
        except OSError:
            return []
        logs = []
        for name, head in list(listing["files"].items()):
            path = folder + os.sep + name
            try:
                status = os.stat(path)
                if head is None and listing["undecided_at"].get(name) != status.st_size:
                    head = self._decide(listing, name, path, status.st_size)
            except OSError:
                continue
            if head:
                logs.append(head.log(path, status))
        for name in listing["folders"]:
            logs += self._walk(folder + os.sep + name)
        return logs

    def _listing(self, folder: str) -> _FolderListing:
        stamp = os.stat(folder).st_mtime_ns
        before = self._before.get(folder) or _empty_listing(None)
        if before["stamp"] == stamp:
            # Copied, since a walk that changes these is saved only if it differs from `before`.
            return before | {
                "files": dict(before["files"]),
                "undecided_at": dict(before["undecided_at"]),
                "foreign": list(before["foreign"]),
            }
        settled = time.time_ns() - stamp > _SETTLED_NS
        listing = _empty_listing(stamp if settled else None)
        foreign = set(before["foreign"])
        with os.scandir(folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                is_folder = entry.is_dir(follow_symlinks=False)
                if not self._wanted(entry.name, is_folder):
                    continue
                name = entry.name + os.sep + self._log_name if self._log_name else entry.name
                if is_folder and not self._log_name:
                    listing["folders"].append(name)
                elif foreign and _digest(name) in foreign:
                    listing["foreign"].append(_digest(name))
                elif is_folder or entry.is_file():
                    listing["files"][name] = before["files"].get(name)
                    if name in before["undecided_at"]:
                        listing["undecided_at"][name] = before["undecided_at"][name]
        return listing

    def _decide(self, listing: _FolderListing, name: str, path: str, size: int) -> _Head | None:
        log = self._describe(path)
        if log is None:
            listing["undecided_at"][name] = size
            return None
        listing["undecided_at"].pop(name, None)
        if not self._ours(log):
            del listing["files"][name]
            listing["foreign"].append(_digest(name))
            return None
        listing["files"][name] = head = _Head(
            log.agent, "" if log.id == log.session else log.id, log.session, log.cwd,
            log.subagent, log.branch, log.started, log.parent,
        )  # fmt: skip
        return head


def undecided(agent: str, root: str, memo: Memo) -> tuple[list[str], list[str]]:
    """The folders that the last walk for `root` listed, and the files that gave no log."""
    listings = load(memo, _LISTINGS.of(agent, os.path.realpath(root))) or {}
    return list(listings), [
        folder + os.sep + name
        for folder, listing in listings.items()
        for name, head in listing["files"].items()
        if head is None
    ]


def _empty_listing(stamp: int | None) -> _FolderListing:
    return _FolderListing(stamp=stamp, files={}, undecided_at={}, folders=[], foreign=[])


def lies_under(cwd: str, real_root: str) -> bool:
    if "\0" in cwd or not os.path.isabs(cwd):
        return False
    return relative(os.path.realpath(cwd), real_root) is not None


def _digest(name: str) -> int:
    """Other projects' logs can run to thousands, so their names are remembered as numbers."""
    return zlib.crc32(os.fsencode(name))


def standalone(log: Log | None, subagents_of: Callable[[Log], Iterable[Log]]) -> list[Log]:
    """What `logs_at` gives. A subagent's log that is asked for by its path counts as a session."""
    if log is None:
        return []
    if log.subagent:
        return [log._replace(session=log.subagent, subagent=None, parent=None, alone=True)]
    return [log._replace(alone=True), *subagents_of(log)]
