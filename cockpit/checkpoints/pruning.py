"""`prune`: finds the items and the checkpoints that have outlived their use, and retires them."""

import os
from collections.abc import Collection
from typing import NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.files import cannot_write
from cockpit.base.text import plural
from cockpit.brief.service import Briefs
from cockpit.brief.upkeep import prunable
from cockpit.checkpoints.repository import outlived, read_repository
from cockpit.model.checkpoints import Checkpoint
from cockpit.model.items import Item
from cockpit.repo.checkout import Checkout
from cockpit.repo.porcelain import read_status
from cockpit.store.editor import Editor
from cockpit.store.store import Store


class PrunePlan(NamedTuple):
    """Each with the reason."""

    items: list[tuple[Item, str]]
    checkpoints: list[tuple[Checkpoint, str]]

    @property
    def size(self) -> str:
        also = f" and {plural(len(self.checkpoints), 'checkpoint')}" * bool(self.checkpoints)
        return plural(len(self.items), "item") + also

    def only(self, ids: Collection[str]) -> "PrunePlan":
        return PrunePlan(
            [(one, why) for one, why in self.items if one.id in ids],
            [(one, why) for one, why in self.checkpoints if one.id in ids],
        )


class Pruner:
    def __init__(self, checkout: Checkout, store: Store, briefs: Briefs, editor: Editor) -> None:
        self._checkout = checkout
        self._store = store
        self._briefs = briefs
        self._editor = editor

    def plan(self) -> PrunePlan:
        return PrunePlan(prunable(*self._briefs.inputs()), self._old_checkpoints())

    def retire(self, plan: PrunePlan) -> None:
        """`undo` brings the items back, and `git restore .cockpit` the checkpoints."""
        ids = [one.id for one, _ in plan.checkpoints]
        # One may have been edited while the person read the plan, and git could not restore that.
        paths = {one.id: one.path for one, _ in self._old_checkpoints()} if ids else {}
        if kept := [name for name in ids if name not in paths]:
            raise CockpitError(
                f"{kept[0]} has not outlived its use.", "See `cockpit prune --dry-run`."
            )
        self._editor.retire([item.id for item, _ in plan.items])  # refuses an agent
        for name in ids:
            path = os.path.join(self._checkout.root, paths[name])
            try:
                os.unlink(path)
            except OSError as error:
                raise cannot_write(path, error) from error
        if ids:
            self._store.record("person", "prune checkpoints", detail=", ".join(ids))

    def _old_checkpoints(self) -> list[tuple[Checkpoint, str]]:
        """Only those committed on this branch, which git can restore."""
        checkout = self._checkout
        repository, changed = read_repository(checkout), read_status(checkout).own_changes
        old = outlived(repository, checkout.branches() or frozenset(), self._store.clock())
        ref = f"refs/heads/{checkout.branch()}"
        return [
            (one, why)
            for one, why in old
            if ref in repository.refs[one.id] and one.path not in changed
            if os.path.isfile(os.path.join(checkout.root, one.path))
        ]
