"""Walks folders of logs, and remembers enough that the next walk costs one `stat` each."""

import os
import time
import zlib
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from functools import cache
from typing import Any, TypedDict

from cockpit.agents.adapter import Log
from cockpit.base.paths import relative

# A folder changed this recently could change again without its timestamp moving.
_SETTLED_NS = 2_000_000_000


class _KnownFile(TypedDict, total=False):
    """Empty until the file's head has been read."""

    log: list[Any]
    """The fields of its `Log`."""
    undecided_at: int
    """The size at which its head said nothing yet."""


class _Listing(TypedDict):
    stamp: int | None
    """The folder's timestamp, once it has settled."""
    files: dict[str, _KnownFile]
    folders: list[str]
    foreign: list[int]
    """Digests of the names of other projects' logs."""


def _may_hold_jsonl(name: str, is_folder: bool) -> bool:
    return is_folder or name.endswith(".jsonl")


class Survey:
    def __init__(
        self,
        head: Callable[[str], Log | None],
        wanted: Callable[[str, bool], bool] = _may_hold_jsonl,
        ours: Callable[[Log], bool] = lambda log: True,
        memo: MutableMapping[str, Any] | None = None,
        key: str = "",
        inner: str = "",
    ) -> None:
        """`wanted` is given an entry's name and whether it is a folder.

        A file whose `head` says nothing yet is looked at again when its size changes. With `inner`,
        each folder is one session's, and holds its log under that name.
        """
        self._head, self._wanted, self._ours, self._inner = head, wanted, ours, inner
        self._memo, self._key = {} if memo is None else memo, key
        self._before: dict[str, _Listing] = self._memo.get(key) or {}
        self._after: dict[str, _Listing] = {}

    def logs(self, folders: Iterable[str]) -> list[Log]:
        """Oldest first. A log met twice, as while it is being moved, is given once."""
        found = [log for folder in folders for log in self._walk(folder)]
        if self._after != self._before:
            self._memo[self._key] = self._after
        found.sort(key=lambda log: log.modified)
        return list({log.id: log for log in found}.values())

    def _walk(self, folder: str) -> list[Log]:
        if folder in self._after:
            return []
        try:
            listing = self._after[folder] = self._listing(folder)
        except OSError as error:
            if isinstance(error, PermissionError):
                self._after[folder] = _empty_listing(None)
            return []
        logs = []
        for name, known in list(listing["files"].items()):
            path = folder + os.sep + name
            try:
                status = os.stat(path)
                if "log" not in known and known.get("undecided_at") != status.st_size:
                    known = self._decide(listing, name, path, status.st_size)
            except OSError:
                continue
            if "log" in known:
                log = Log(*known["log"])
                logs.append(log._replace(path=path, modified=status.st_mtime, size=status.st_size))
        for name in listing["folders"]:
            logs += self._walk(folder + os.sep + name)
        return logs

    def _listing(self, folder: str) -> _Listing:
        stamp = os.stat(folder).st_mtime_ns
        before = self._before.get(folder) or _empty_listing(None)
        if before["stamp"] == stamp:
            return {**before, "files": dict(before["files"])}
        settled = time.time_ns() - stamp > _SETTLED_NS
        listing = _empty_listing(stamp if settled else None)
        foreign = set(before["foreign"])
        with os.scandir(folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                is_folder = entry.is_dir(follow_symlinks=False)
                if not self._wanted(entry.name, is_folder):
                    continue
                name = entry.name + os.sep + self._inner if self._inner else entry.name
                if is_folder and not self._inner:
                    listing["folders"].append(name)
                elif _digest(name) in foreign:
                    listing["foreign"].append(_digest(name))
                elif is_folder or entry.is_file():
                    listing["files"][name] = before["files"].get(name, _KnownFile())
        return listing

    def _decide(self, listing: _Listing, name: str, path: str, size: int) -> _KnownFile:
        log = self._head(path)
        if log and not self._ours(log):
            del listing["files"][name]
            listing["foreign"] = [*listing["foreign"], _digest(name)]
            return _KnownFile()
        known = (
            _KnownFile(log=list(log._replace(path=""))) if log else _KnownFile(undecided_at=size)
        )
        listing["files"][name] = known
        return known


def survey_of(
    agent: str,
    root: str,
    memo: MutableMapping[str, Any],
    head: Callable[[str], Log | None],
    wanted: Callable[[str, bool], bool] = _may_hold_jsonl,
    inner: str = "",
) -> Survey:
    """One that keeps the sessions launched in or under `root`."""
    real = os.path.realpath(root)
    is_here = under(real)
    return Survey(head, wanted, lambda log: is_here(log.cwd), memo, f"{agent}:{real}", inner)


def under(real_root: str) -> Callable[[str], bool]:
    """`lies_under` for one walk, in which thousands of logs name the same few folders."""
    return cache(lambda cwd: lies_under(cwd, real_root))


def undecided(agent: str, root: str, memo: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The folders that the last survey for `root` came to, and the files that gave no log."""
    listings: dict[str, _Listing] = memo.get(f"{agent}:{os.path.realpath(root)}") or {}
    return list(listings), [
        folder + os.sep + name
        for folder, listing in listings.items()
        for name, known in listing["files"].items()
        if "log" not in known
    ]


def _empty_listing(stamp: int | None) -> _Listing:
    return _Listing(stamp=stamp, files={}, folders=[], foreign=[])


def lies_under(cwd: str, real_root: str) -> bool:
    if "\0" in cwd or not os.path.isabs(cwd):
        return False
    return relative(os.path.realpath(cwd), real_root) is not None


def _digest(name: str) -> int:
    """Other projects' logs can run to thousands, so their names are remembered as numbers."""
    return zlib.crc32(os.fsencode(name))


def for_its_own_sake(log: Log, subagents_of: Callable[[Log], Iterable[Log]]) -> list[Log]:
    """A subagent's log that is asked for by name stands as a session."""
    if log.subagent:
        return [log._replace(session=log.subagent, subagent=None, parent=None, alone=True)]
    return [log._replace(alone=True), *subagents_of(log)]


def up_to_repo_top(cwd: str) -> list[str]:
    """Where a client looks for a project's settings, nearest first. Outside a repo, only `cwd`."""
    folders = [cwd]
    while not os.path.exists(os.path.join(folders[-1], ".git")):
        if (parent := os.path.dirname(folders[-1])) == folders[-1]:
            return [cwd]
        folders.append(parent)
    return folders
