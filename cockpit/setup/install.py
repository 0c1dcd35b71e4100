"""Makes `init`'s planned changes, keeps a record of them, and reverses them for `uninit`."""

import contextlib
import glob
import json
import os
import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from cockpit.agents import registry
from cockpit.agents.adapter import FileChange
from cockpit.agents.installing import current_content
from cockpit.base.errors import CockpitError
from cockpit.base.files import relative, write_atomically
from cockpit.repo.checkout import Checkout
from cockpit.setup import launchers
from cockpit.setup.plan import InitOptions, agents_in_use
from cockpit.setup.revert import without_ours
from cockpit.store.paths import StorePaths

# What `init` has changed and what was there before, kept in the local folder for `uninit`.

_NAME = "setup.json"
# Every byte is one character of this, so that any file survives JSON.
_BYTES = "latin-1"


class Versions(NamedTuple):
    original: bytes | None
    written: bytes


class Receipt:
    """Paths are saved from `base`, so that a receipt outlives moving the repo."""

    def __init__(self, path: str, base: str) -> None:
        self._path, self._base = path, base
        try:
            self._load(json.loads(current_content(path) or b"{}"))
        except (ValueError, TypeError, AttributeError) as error:
            raise CockpitError(
                f"{path}, the record of what `init` changed, is damaged.",
                "Delete it and try again; `uninit` will then not know of those changes.",
            ) from error

    def _load(self, saved: dict[str, Any]) -> None:
        agents, *switches = saved.get("choices", InitOptions())
        self.choices = InitOptions(tuple(agents), *switches)
        self.time: float | None = saved.get("time")
        """When `init` last changed something."""
        self.hook_lines: dict[str, str] = saved.get("hook_lines", {})
        """By agent, the line with this machine's paths that it was offered."""
        self.folders = [self._absolute(name) for name in saved.get("folders", ())]
        """Those that `init` created."""
        self.files = {
            self._absolute(name): Versions(
                None if original is None else original.encode(_BYTES), written.encode(_BYTES)
            )
            for name, (original, written) in saved.get("files", {}).items()
        }

    def note(self, change: FileChange) -> None:
        """Call it before the change is made. What the user did since an earlier one is theirs."""
        original = change.before
        if original is not None and change.path in self.files:
            original = without_ours(change.path, *self.files[change.path], original)
        self.files[change.path] = Versions(original, change.after)
        folder = os.path.dirname(change.path)
        while not os.path.lexists(folder) and folder not in self.folders:
            self.folders.append(folder)
            folder = os.path.dirname(folder)

    def save(self) -> None:
        files = {
            self._name(path): [None if one is None else one.decode(_BYTES) for one in versions]
            for path, versions in self.files.items()
        }
        saved = {
            "choices": self.choices,
            "time": self.time,
            "hook_lines": self.hook_lines,
            "folders": list(map(self._name, self.folders)),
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


def worktree_receipt(checkout: Checkout) -> Receipt:
    return Receipt(StorePaths.of(checkout).for_worktree(_NAME), checkout.root)


def clone_receipt(checkout: Checkout) -> Receipt:
    """For what every worktree shares: the scripts, and git's list of excluded files."""
    local = StorePaths.of(checkout).local
    return Receipt(os.path.join(local, "setup-shared.json"), checkout.common_folder or local)


def set_up_elsewhere(checkout: Checkout) -> bool:
    """Whether another worktree of this clone still has agents connected."""
    if checkout.common_folder is None:
        return False
    places = StorePaths.of(checkout)
    linked = glob.glob("*", root_dir=os.path.join(checkout.common_folder, "worktrees"))
    return any(
        os.path.exists(places._replace(worktree=name).for_worktree(_NAME))
        for name in (None, *linked)
        if name != checkout.worktree
    )


# Makes the planned changes, having first written down how to reverse them.


def completed(checkout: Checkout, asked: InitOptions) -> InitOptions:
    """With the agents in use if none was named, and the extras that were asked for before."""
    earlier = worktree_receipt(checkout).choices
    return asked._replace(
        agents=tuple(dict.fromkeys(asked.agents or agents_in_use(checkout.root, earlier.agents))),
        mcp=asked.mcp or earlier.mcp,
        statusline=asked.statusline or earlier.statusline,
    )


def apply_changes(checkout: Checkout, choices: InitOptions, changes: Sequence[FileChange]) -> None:
    places = StorePaths.of(checkout)
    if not places.prepare_local():
        raise CockpitError(
            f"Cannot write to {places.local}.",
            "Run this in your own terminal, outside any sandbox.",
        )
    _write_receipts(checkout, choices, changes)
    for change in changes:
        # People link their agents' settings to a dotfiles repo. Nothing in .cockpit/ is followed.
        ours = relative(change.path, places.shared)
        write_atomically(change.path if ours else os.path.realpath(change.path), change.after)


def _write_receipts(
    checkout: Checkout, choices: InitOptions, changes: Sequence[FileChange]
) -> None:
    places, own, shared = (
        StorePaths.of(checkout),
        worktree_receipt(checkout),
        clone_receipt(checkout),
    )
    for change in changes:
        if relative(change.path, places.local):
            shared.note(change._replace(before=None))
        elif checkout.common_folder and relative(change.path, checkout.common_folder):
            shared.note(change)
        elif not relative(change.path, places.shared):
            own.note(change)
    own.choices = choices._replace(agents=tuple(dict.fromkeys(own.choices.agents + choices.agents)))
    own.hook_lines |= {one: launchers.local_command(places, "hook", one) for one in choices.agents}
    if changes or own.time is None:
        own.time = time.time()
    shared.save()
    own.save()


# Reverses `init`, leaving the items.

_REMOVAL_NAME = b"cockpit"


class Reversal(NamedTuple):
    path: str
    before: bytes
    after: bytes | None
    action: Literal["removed", "restored", "edited"]
    leftover: bool
    """Whether some of cockpit's text stays, because it has been reworded since."""


def plan_removal(checkout: Checkout) -> list[Reversal]:
    """It raises if any file is unusable, so that nothing is left half done."""
    return [
        _reversal(path, versions, now)
        for receipt in _receipts(checkout)
        for path, versions in receipt.files.items()
        if (now := current_content(path)) is not None and now != versions.original
    ]


def apply_removal(checkout: Checkout, reversals: list[Reversal]) -> None:
    for reversal in reversals:
        target = os.path.realpath(reversal.path)
        if reversal.after is None:
            _delete(target)
        elif reversal.after != reversal.before:
            write_atomically(target, reversal.after)
    for receipt in _receipts(checkout):
        for folder in sorted(receipt.folders, key=len, reverse=True):
            with contextlib.suppress(OSError):  # something else has been put in it
                os.rmdir(folder)
        receipt.discard()


def still_connected(root: str) -> list[str]:
    """Hooks can also arrive with a clone, or be written by hand."""
    return [agent for agent, setup in registry.setups().items() if setup.connected(root)]


def _receipts(checkout: Checkout) -> list[Receipt]:
    shared = [] if set_up_elsewhere(checkout) else [clone_receipt(checkout)]
    return [worktree_receipt(checkout), *shared]


def _reversal(path: str, versions: Versions, now: bytes) -> Reversal:
    after = without_ours(path, *versions, now)
    if after is None:
        return Reversal(path, now, None, "removed", leftover=False)
    leftover = after.count(_REMOVAL_NAME) > (versions.original or b"").count(_REMOVAL_NAME)
    action: Literal["restored", "edited"] = "restored" if after == versions.original else "edited"
    return Reversal(path, now, after, action, leftover)


def _delete(path: str) -> None:
    try:
        os.unlink(path)
    except OSError as error:
        message = f"Cannot remove {path}: {error.strerror}."
        raise CockpitError(message, "Check the folder's permissions, then try again.") from error
