"""Makes `init`'s planned changes, keeps a record of them, and reverses them for `uninit`."""

import contextlib
import difflib
import glob
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

from cockpit.agents import registry
from cockpit.agents.adapter import FileChange
from cockpit.agents.installing import current_content
from cockpit.agents.json_file import JsonFile, Key
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomically
from cockpit.base.paths import relative
from cockpit.repo.checkout import Checkout
from cockpit.setup import plan
from cockpit.setup.plan import InitOptions, agents_in_use
from cockpit.store.paths import StorePaths

_RECORD = "setup.json"
# Every byte is one character of this, so that any file survives JSON.
_BYTES = "latin-1"


class FileVersions(NamedTuple):
    original: bytes | None
    written: bytes


class _SavedRecord(TypedDict, total=False):
    choices: InitOptions
    time: float | None
    hook_lines: dict[str, str]
    folders: list[str]
    created: list[str]
    files: dict[str, tuple[str | None, str]]
    """By path, the original content and what `init` wrote."""


class SetupRecord:
    """What `init` has changed and what was there before, kept in the local folder for `uninit`.

    Paths are saved from `base`, so that a record outlives moving the repo.
    """

    def __init__(self, path: str, base: str) -> None:
        self._path, self._base = path, base
        try:
            self._load(json.loads(current_content(path) or b"{}"))
        except (ValueError, TypeError, AttributeError) as error:
            raise CockpitError(
                f"{path}, the record of what `init` changed, is damaged.",
                "Delete it and try again; `uninit` will then not know of those changes.",
            ) from error

    def _load(self, saved: _SavedRecord) -> None:
        choices = InitOptions(*saved.get("choices", InitOptions()))
        self.choices = choices._replace(agents=tuple(choices.agents))
        self.time: float | None = saved.get("time")
        """When `init` last changed something."""
        self.hook_lines: dict[str, str] = saved.get("hook_lines", {})
        """By agent, the line with this machine's paths that it was offered."""
        self.folders = [self._absolute(name) for name in saved.get("folders", ())]
        """Those that `init` created."""
        self.files = {
            self._absolute(name): FileVersions(
                None if original is None else original.encode(_BYTES), written.encode(_BYTES)
            )
            for name, (original, written) in saved.get("files", {}).items()
        }
        self.created = {self._absolute(name) for name in saved.get("created", ())}
        """The files that `init` created. One gains an original if it is edited between two runs."""
        self.created |= {path for path, one in self.files.items() if one.original is None}

    def add(self, change: FileChange) -> None:
        """Call it before the change is made. The user's edits since an earlier `init` are kept."""
        original = change.before
        if original is not None and change.path in self.files:
            original = without_ours(change.path, *self.files[change.path], original)
        self.files[change.path] = FileVersions(original, change.after)
        if original is None:
            self.created.add(change.path)
        folder = os.path.dirname(change.path)
        while not os.path.lexists(folder) and folder not in self.folders:
            self.folders.append(folder)
            folder = os.path.dirname(folder)

    def save(self) -> None:
        files = {
            self._name(path): (
                None if original is None else original.decode(_BYTES),
                written.decode(_BYTES),
            )
            for path, (original, written) in self.files.items()
        }
        saved: _SavedRecord = {
            "choices": self.choices,
            "time": self.time,
            "hook_lines": self.hook_lines,
            "folders": list(map(self._name, self.folders)),
            "created": sorted(map(self._name, self.created)),
            "files": files,
        }
        write_atomically(self._path, json.dumps(saved).encode())

    def discard(self) -> None:
        if os.path.exists(self._path):
            os.unlink(self._path)

    def _name(self, path: str) -> str:
        return relative(path, self._base) or path

    def _absolute(self, name: str) -> str:
        return os.path.normpath(os.path.join(self._base, name))


def worktree_record(checkout: Checkout) -> SetupRecord:
    return SetupRecord(StorePaths.of(checkout).for_worktree(_RECORD), checkout.root)


def _clone_record(checkout: Checkout) -> SetupRecord:
    """For what every worktree shares: the scripts, and git's list of excluded files."""
    local = StorePaths.of(checkout).local
    return SetupRecord(os.path.join(local, "setup-shared.json"), checkout.common_folder or local)


def _set_up_elsewhere(checkout: Checkout) -> bool:
    """Whether another worktree of this clone still has agents connected."""
    if checkout.common_folder is None:
        return False
    paths = StorePaths.of(checkout)
    linked = glob.glob("*", root_dir=os.path.join(checkout.common_folder, "worktrees"))
    return any(
        os.path.exists(paths._replace(worktree=name).for_worktree(_RECORD))
        for name in (None, *linked)
        if name != checkout.worktree
    )


# Makes the planned changes, having first written down how to reverse them.


def completed(checkout: Checkout, asked: InitOptions) -> InitOptions:
    """With the agents in use if none was named, and the extras that were asked for before."""
    earlier = worktree_record(checkout).choices
    return asked._replace(
        agents=tuple(dict.fromkeys(asked.agents or agents_in_use(checkout.root, earlier.agents))),
        mcp=asked.mcp or earlier.mcp,
        statusline=asked.statusline or earlier.statusline,
    )


def apply_changes(checkout: Checkout, choices: InitOptions, changes: Sequence[FileChange]) -> None:
    paths = StorePaths.of(checkout)
    if not paths.prepare_local():
        raise CockpitError(
            f"Cannot write to {paths.local}.",
            "Run this in your own terminal, outside any sandbox.",
        )
    _write_records(checkout, choices, changes)
    for change in changes:
        # People link their agents' settings to a dotfiles repo. Nothing in .cockpit/ is followed.
        ours = relative(change.path, paths.shared)
        write_atomically(change.path if ours else os.path.realpath(change.path), change.after)


def _write_records(checkout: Checkout, choices: InitOptions, changes: Sequence[FileChange]) -> None:
    paths = StorePaths.of(checkout)
    own, shared = worktree_record(checkout), _clone_record(checkout)
    for change in changes:
        if relative(change.path, paths.local):
            shared.add(change._replace(before=None))
        elif checkout.common_folder and relative(change.path, checkout.common_folder):
            shared.add(change)
        elif not relative(change.path, paths.shared):
            own.add(change)
    own.choices = choices._replace(agents=tuple(dict.fromkeys(own.choices.agents + choices.agents)))
    own.hook_lines |= {one: plan.local_command(paths, "hook", one) for one in choices.agents}
    if changes or own.time is None:
        own.time = time.time()
    shared.save()
    own.save()


# Reverses `init`, leaving the items.


class Reversal(NamedTuple):
    path: str
    before: bytes
    after: bytes | None
    action: Literal["removed", "restored", "edited"]
    leftover: bool
    """Whether some of cockpit's text stays, because it has been reworded since."""


def plan_removal(checkout: Checkout) -> list[Reversal]:
    """It raises if any file is unusable, so that nothing is left half done."""
    reversals = {
        path: _reversal(path, versions, now)
        for record in _records(checkout)
        for path, versions in record.files.items()
        if (now := current_content(path)) is not None and now != versions.original
    }
    # A client adds permissions and secrets to its personal settings, which git has never shown.
    if (path := plan.exclude_file(checkout)) and (now := current_content(path)):
        gone = {one.path for one in reversals.values() if one.after is None}
        kept = sorted(filter(os.path.exists, worktree_record(checkout).created - gone))
        bare = (reversals[path].after or b"") if path in reversals else now
        if (after := plan.still_excluding(checkout.root, now, bare, kept)) != bare:
            reversals[path] = Reversal(path, now, after, "edited", leftover=False)
    return list(reversals.values())


def apply_removal(checkout: Checkout, reversals: list[Reversal]) -> None:
    for reversal in reversals:
        target = os.path.realpath(reversal.path)
        if reversal.after is None:
            _delete(target)
        elif reversal.after != reversal.before:
            write_atomically(target, reversal.after)
    for record in _records(checkout):
        for folder in sorted(record.folders, key=len, reverse=True):
            with contextlib.suppress(OSError):  # something else has been put in it
                os.rmdir(folder)
        record.discard()


def still_connected(root: str) -> list[str]:
    """Hooks can also arrive with a clone, or be written by hand."""
    return [agent for agent, setup in registry.setups().items() if setup.connected(root)]


def _records(checkout: Checkout) -> list[SetupRecord]:
    shared = [] if _set_up_elsewhere(checkout) else [_clone_record(checkout)]
    return [worktree_record(checkout), *shared]


def _reversal(path: str, versions: FileVersions, now: bytes) -> Reversal:
    after = without_ours(path, *versions, now)
    if after is None:
        return Reversal(path, now, None, "removed", leftover=False)
    leftover = after.count(b"cockpit") > (versions.original or b"").count(b"cockpit")
    action: Literal["restored", "edited"] = "restored" if after == versions.original else "edited"
    return Reversal(path, now, after, action, leftover)


def _delete(path: str) -> None:
    try:
        os.unlink(path)
    except OSError as error:
        message = f"Cannot remove {path}: {error.strerror}."
        raise CockpitError(message, "Check the folder's permissions, then try again.") from error


# Takes what `init` added out of a file, keeping whatever has been changed in it since.

_ABSENT: Any = object()
_OUR_NAME = "cockpit"
# A table named after cockpit, or one within it, from the blank line before it to its last value.
_OUR_TOML_TABLE = re.compile(
    rb'(?m)(?:^\r?\n)?^[ \t]*\[[\w.]+\."?cockpit"?[.\]].*\n?'
    rb"(?:(?:[ \t]*(?:#.*|\r)?\n)*+[ \t]*+[^\s#\[].*\n?)*+"
)


def _json_without_ours(
    path: str, original: bytes | None, written: bytes, now: bytes
) -> bytes | None:
    """Goes by value, as clients rewrite these files whole."""
    file = JsonFile(path, now, comments=True)
    old, new = (JsonFile(path, text, comments=True).get((), dict) for text in (original, written))
    all_ours = _take_out(file, (), _ABSENT if original is None else old, new, file.get((), dict))
    return None if all_ours else file.content()


def _take_out(file: JsonFile, keys: tuple[Key, ...], old: Any, new: Any, now: Any) -> bool:
    """Edits within the value at `keys`. True if the value itself is ours, and should go."""
    may_go = old is _ABSENT and not file.has_comments(keys)
    if (may_go and now == new) or (old is _ABSENT and _is_our_entry(keys, new, now)):
        return True
    same_kind = type(now) is type(new) and (old is _ABSENT or type(old) is type(new))
    if not (isinstance(new, dict | list) and same_kind):
        if now == new:
            file.put(keys, old)
        return False
    ours, settings = [], 0
    for key, was, became in _changes(old, new, now):
        # A matcher or a version in something that we began is needed by what others put there.
        is_setting = not (isinstance(became, dict | list) or _mentions(became))
        if old is _ABSENT and isinstance(new, dict) and is_setting:
            settings += now[key] == became
        elif _take_out(file, (*keys, key), was, became, now[key]):
            ours.append(key)
    if may_go and len(ours) + settings == len(now):
        return True
    for key in sorted(ours, reverse=True):
        file.remove((*keys, key))
    return False


def _changes(old: Any, new: Any, now: Any) -> Iterator[tuple[Any, Any, Any]]:
    """For each entry that `init` changed: where it is now, what it was, and what it became."""
    old = type(new)() if old is _ABSENT else old
    if isinstance(new, dict):
        for key, value in new.items():
            if key in now and old.get(key, _ABSENT) != value:
                yield key, old.get(key, _ABSENT), value
        return
    unclaimed = dict(enumerate(now))
    for index, value in enumerate(new):
        if value in old:
            continue
        same = [at for at, one in unclaimed.items() if one == value]
        alike = [at for at, one in unclaimed.items() if _mentions(one) & _mentions(value)]
        if found := same or alike:
            del unclaimed[found[0]]
            rewritten = index < len(old) and old[index] not in new
            yield found[0], old[index] if rewritten else _ABSENT, value


def _is_our_entry(keys: tuple[Key, ...], new: Any, now: Any) -> bool:
    """A hook or a server that still calls cockpit is ours, even with its timeout changed."""
    if not (keys and isinstance(new, dict) and isinstance(now, dict)):
        return False
    # Outside a list, an object with no `command` may be a table of everyone's hooks.
    fields = new.values() if isinstance(keys[-1], int) else [new.get("command")]
    calls = {text for text in fields if isinstance(text, str) and _OUR_NAME in text}
    return keys[-1] == _OUR_NAME or any(text in now.values() for text in calls)


def _mentions(value: Any) -> set[str]:
    if isinstance(value, str):
        return {value} if _OUR_NAME in value else set()
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return set().union(*map(_mentions, inner))


def without_ours(path: str, original: bytes | None, written: bytes, now: bytes) -> bytes | None:
    """None if nothing is left of a file that `init` created. It raises for JSON that is broken."""
    # A key that was added to our table would otherwise join the table before it.
    if path.endswith(".toml") and not _OUR_TOML_TABLE.search(original or b""):
        written, now = (_OUR_TOML_TABLE.sub(b"", text) for text in (written, now))
    if now == written:
        return original
    if os.path.splitext(path)[1] in (".json", ".jsonc"):
        return _json_without_ours(path, original, written, now)
    old, new, lines = (text.splitlines(keepends=True) for text in (original or b"", written, now))
    matcher = difflib.SequenceMatcher(None, _bare(old), _bare(new), autojunk=False)
    for action, old_start, old_end, start, end in reversed(matcher.get_opcodes()):
        if action in ("insert", "replace"):
            _replace(lines, _bare(new[start:end]), old[old_start:old_end])
    left = b"".join(lines)
    return None if original is None and not left.strip() else left


def _replace(lines: list[bytes], ours: list[bytes], theirs: list[bytes]) -> None:
    """Looks for our lines together, then without the blank ones at each end, then by markers."""
    bare, core = _bare(lines), b"\n".join(ours).strip(b"\n").split(b"\n")
    for block in (ours, core) if any(ours) else ():
        for start in range(len(bare) - len(block) + 1):
            if bare[start : start + len(block)] == block:
                lines[start : start + len(block)] = theirs
                return
    first, last = core[0], core[-1]
    if b"cockpit" in first and b"cockpit" in last and first in bare:
        start = bare.index(first)
        if last in bare[start:]:
            lines[start : bare.index(last, start) + 1] = theirs


def _bare(lines: list[bytes]) -> list[bytes]:
    # Git and editors change line endings.
    return [line.rstrip(b"\r\n") for line in lines]
