"""The item files on disk: listing them, and parsing only those that have changed."""

import contextlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from cockpit.base.encoding import SavedText, decode, unix_lines
from cockpit.base.files import UnreadableError, read_bytes, stamp, stamp_of
from cockpit.base.text import lazy_pattern
from cockpit.model.items import Item, Kind, Problem, item_from, item_record
from cockpit.repo.git import git_text, run_git
from cockpit.store.index import Index
from cockpit.store.paths import KIND_FOLDERS, SHARED_FOLDER, StorePaths
from cockpit.store.state import StateFile

MAX_ITEM_BYTES = 1024 * 1024
LOCAL = "local"
_VERSIONS_TRIED = 5

FileKey = tuple[str, str]
"""A place (the local folder, or one checkout's `.cockpit/`) and a path within it."""

_KINDS = {folder: kind for kind, folder in KIND_FOLDERS.items()}
_EXPECTED_NAMES = frozenset((*_KINDS, "checkpoints", "HANDOFF.md", "README.md"))
_MERGE_TOOL_COPY = lazy_pattern(r"_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+\.md$")


def own_place(paths: StorePaths) -> str:
    return shared_place(paths.worktree)


def shared_place(worktree: str | None) -> str:
    return f"shared:{worktree or ''}"


def _folders_by_place(paths: StorePaths) -> dict[str, str]:
    folders = {own_place(paths): paths.shared, LOCAL: paths.local}
    return folders | ({shared_place(None): paths.main_shared} if paths.main_shared else {})


def _list_files(folders: Mapping[str, str]) -> dict[FileKey, str]:
    """Each file's stamp."""
    stamps: dict[FileKey, str] = {}
    for place, top in folders.items():
        if not os.path.islink(top):
            _list_into(stamps, place, top, "")
    return stamps


def generation_of(stamps: Mapping[FileKey, str]) -> int:
    """A number that any process derives alike, and that changes when any of the files does."""
    entries = sorted([name + file_stamp for (_, name), file_stamp in stamps.items()])
    return zlib.crc32("".join(entries).encode(errors="replace"))


def shared_generation(paths: StorePaths) -> int:
    """Without the local folder, where findings come and go."""
    folders = _folders_by_place(paths)
    del folders[LOCAL]
    return generation_of(_list_files(folders))


def _list_into(stamps: dict[FileKey, str], place: str, folder: str, prefix: str) -> None:
    """Links and unreadable folders are listed too, so that reading them reports a problem."""
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        if prefix and not isinstance(error, FileNotFoundError):
            stamps[place, prefix[:-1]] = stamp(folder)
        return
    for entry in entries:
        name = entry.name
        if name[0] == "." or not (prefix or name in _KINDS):
            continue
        if entry.is_dir(follow_symlinks=False):
            _list_into(stamps, place, entry.path, f"{prefix}{name}/")
        elif _is_markdown(name) or entry.is_symlink():
            try:
                stamps[place, prefix + name] = stamp_of(entry.stat(follow_symlinks=False))
            except FileNotFoundError:
                continue


def _is_markdown(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown")) and not (
        "_" in name and _MERGE_TOOL_COPY.search(name)
    )


class ItemFile(NamedTuple):
    stamp: str
    item: Item | None
    complaints: tuple[str, ...] = ()
    damaged: bool = False


class Difference(NamedTuple):
    key: FileKey
    before: Item | None
    after: Item | None
    text: str | None
    """The file as it was."""


class ItemFiles:
    def __init__(self, paths: StorePaths, index: Index, *, writable: bool) -> None:
        self._last_readable = StateFile[dict[str, str]](
            paths.in_local("unreadable-rules.json"), dict, writable=writable
        )
        self._paths = paths
        self._index = index
        self._folders = _folders_by_place(paths)
        self.own = own_place(paths)

    @cached_property
    def files(self) -> dict[FileKey, ItemFile]:
        """As last read, by any process."""
        files: dict[FileKey, ItemFile] = {}
        query = "SELECT name, stamp, parsed FROM files WHERE place = ?"
        for place in self._folders:
            files |= self._from_rows(place, self._index.db.execute(query, (place,)).fetchall())
        return files

    @property
    def loaded(self) -> bool:
        return "files" in vars(self)

    def path(self, key: FileKey) -> str:
        return os.path.join(self._folders[key[0]], *key[1].split("/"))

    def shown_path(self, key: FileKey) -> str:
        if key[0] == self.own:
            return f"{SHARED_FOLDER}/{key[1]}"
        return self._paths.shown(self.path(key))

    def on_disk(self) -> dict[FileKey, str]:
        return _list_files(self._folders)

    def stale(self, on_disk: Mapping[FileKey, str]) -> list[FileKey]:
        """The files that are new, changed or gone since they were last read."""
        files = self.files
        changed = [key for key, now in on_disk.items() if key not in files or files[key][0] != now]
        return changed + [key for key in files if key not in on_disk]

    def reread(self, key: FileKey) -> Difference | None:
        """Brings one file up to date. Says what changed, unless another process saw it first."""
        current = stamp(self.path(key))
        query = "SELECT name, stamp, parsed FROM files WHERE place = ? AND name = ?"
        rows = self._index.db.execute(query, _row_key(key)).fetchall()
        known = self._from_rows(key[0], rows).get(key)
        if known and known.stamp == current:
            self.files[key] = known
            return None
        old_text = self._cached_text(key)
        try:
            saved = self.load(key)
            found = saved and self.parse(key, saved.text)
        except UnreadableError as error:
            text = self._last_readable_rule(key, old_text) if kind_of(key) == "rule" else None
            rule = self.parse(key, text).item if text else None
            cause = str(error) + " Its last readable version stays in force." * bool(rule)
            saved, found = None, ItemFile("", rule, (cause,), True)
        if found:
            self.remember(key, found._replace(stamp=current), saved and saved.text)
        else:
            self.forget(key)
        before, after = known and known.item, self.files[key].item if found else None
        return Difference(key, before, after, old_text) if before != after else None

    def _last_readable_rule(self, key: FileKey, cached: str | None) -> str | None:
        """From the cache, from the copy that outlives it, or from the file's last commits."""
        kept, name = self._last_readable, " ".join(key)
        if cached and kept.load().get(name) != cached:
            kept.value[name] = cached
            kept.save()
        if text := kept.load().get(name):
            return text
        root, path = self._paths.root, self.shown_path(key)
        commits = git_text(root, "log", f"-{_VERSIONS_TRIED}", "--format=%H", "--", path) or ""
        for commit in commits.split():
            if not (git_text(root, "ls-tree", commit, "--", path) or "").startswith("100"):
                continue  # a link, or deleted
            with contextlib.suppress(UnreadableError):
                content = run_git(root, "show", f"{commit}:{path}") or b""
                if len(content) <= MAX_ITEM_BYTES:
                    return unix_lines(decode(content).text)
        return None

    def load(self, key: FileKey) -> SavedText | None:
        content = read_bytes(self.path(key), MAX_ITEM_BYTES)
        if content is None:
            return None
        text = self._cached_text(key)
        return SavedText(text) if text is not None and text.encode() == content else decode(content)

    def _cached_text(self, key: FileKey) -> str | None:
        query = "SELECT text FROM files WHERE place = ? AND name = ?"
        row = self._index.db.execute(query, _row_key(key)).fetchone()
        return row[0] if row else None

    def parse(self, key: FileKey, text: str) -> ItemFile:
        from cockpit.store.markdown.reader import read_item  # imports PyYAML

        return ItemFile("", *read_item(text, kind_of(key), key[1]))

    def remember(self, key: FileKey, file: ItemFile, text: str | None) -> None:
        item = file.item and item_record(file.item)
        parsed = json.dumps({"item": item, "complaints": file.complaints, "damaged": file.damaged})
        place, name = _row_key(key)
        row = name, file.stamp, parsed
        self._index.db.execute(
            "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)", (place, *row, text)
        )
        self.files.update(self._from_rows(place, [row]))

    def forget(self, key: FileKey) -> None:
        self._index.db.execute("DELETE FROM files WHERE place = ? AND name = ?", _row_key(key))
        self.files.pop(key, None)

    def _from_rows(self, place: str, rows: list[tuple[bytes, str, str]]) -> dict[FileKey, ItemFile]:
        """Each row is a file's name, its stamp and what `remember` saved of it."""
        files = {}
        try:
            # One call parses them in half the time that a call for each would take.
            records = json.loads(f"[{','.join([parsed for _, _, parsed in rows])}]")
            for (name, file_stamp, _), record in zip(rows, records, strict=True):
                key = place, name.decode(errors="surrogateescape")
                if fields := record["item"]:
                    fields["path"], fields["local"] = self.shown_path(key), place == LOCAL
                item, complaints = fields and item_from(fields), tuple(record["complaints"])
                files[key] = ItemFile(file_stamp, item, complaints, record["damaged"])
        except (ValueError, TypeError, KeyError) as error:
            raise sqlite3.DatabaseError("a row is damaged") from error
        return files


def kind_of(key: FileKey) -> Kind:
    return _KINDS[key[1].partition("/")[0]]


def _row_key(key: FileKey) -> tuple[str, bytes]:
    # A file's name need not be valid UTF-8, and SQLite's text must be.
    return key[0], key[1].encode(errors="surrogateescape")


def stray_files(paths: StorePaths) -> Iterator[Problem]:
    """Markdown in `.cockpit/` that is in no kind's folder, and would be ignored in silence."""
    choices = ", ".join(f"{folder}/" for folder in _KINDS)
    for name in _names_in(paths.shared):
        if name not in _EXPECTED_NAMES:
            inside = _names_in(os.path.join(paths.shared, name))
            if any(map(_is_markdown, (name, *inside))):
                yield Problem(f"{SHARED_FOLDER}/{name}", f"it is not read. Items go in {choices}.")


def _names_in(folder: str) -> list[str]:
    try:
        names = [] if os.path.islink(folder) else os.listdir(folder)
    except OSError:
        return []
    return sorted(name for name in names if not name.startswith("."))
