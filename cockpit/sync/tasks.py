"""Keeps the task files in step with the logs, with git, and with a person's joins and splits."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from cockpit.base.clock import epoch, iso
from cockpit.evidence.ledger import Ledger
from cockpit.evidence.tasks import Tasks
from cockpit.evidence.tracker import is_adopted
from cockpit.model.items import Item
from cockpit.model.tasks import TaskSpan
from cockpit.repo.branches import MAIN_LINES, Fates, branch_fates, refs_stamp
from cockpit.repo.checkout import Checkout
from cockpit.store.state import StateFile, StateKey
from cockpit.store.store import Store
from cockpit.store.task_files import TaskFiles


class _KnownFates(NamedTuple):
    refs: str
    branches: frozenset[str]
    fates: Fates


class _Move(NamedTuple):
    origin: str
    target: str
    split: bool


_SPANS = StateKey[dict[str, TaskSpan]]("task spans")
_FATES = StateKey[_KnownFates]("branch fates")


class TaskKeeper:
    """Lives while the store's lock is held. What is `provisional` is not saved."""

    def __init__(
        self, checkout: Checkout, store: Store, files: TaskFiles, *, provisional: bool = False
    ) -> None:
        self._checkout = checkout
        self._store = store
        self._files = files
        self._provisional = provisional
        files.set_provisional(provisional)

    @cached_property
    def _tasks(self) -> Tasks:
        worktree, spans = self._store.paths.worktree, self._store.index.get(_SPANS)
        if spans is None:
            spans = {
                task.key: TaskSpan(task.started, task.last_active, task.ended is None)
                for task in self._files.all()
                if task.worktree == worktree
            }
        return Tasks(self._files, spans, worktree)

    def file(self, ledger: Ledger, *, past: bool = False) -> None:
        """Takes the turns that the ledger has collected."""
        if not all(one["filed"] for one in ledger.turns.sessions.values()):
            self._tasks.file(ledger.turns.sessions, past=past)
            if not self._provisional:
                ledger.turns.mark_filed()
                self.save()

    def prepare(self, ledger: Ledger, items: Sequence[Item]) -> None:
        """Call before asking the ledger for findings, and `save` afterwards."""
        work = [item for item in items if item.kind == "work" and item.key]
        if self._provisional:
            self.file(ledger)
        else:
            self._follow_choices(work)
            self._withdraw(work)
        notes = [item for item in items if item.live and item.is_working_note]
        tasks = (self._tasks.get(key) for key, span in self._tasks.spans.items() if span.open)
        branches = {task.branch for task in tasks if task and task.branch}
        branches |= {note.branch for note in notes if note.branch}
        fates = self._fates(frozenset(branches).difference(MAIN_LINES))
        self._close_notes(notes, fates)
        ledger.work.tasks = self._tasks
        ledger.work.merged, ledger.work.renamed = fates

    def save(self) -> None:
        if not self._provisional:
            self._tasks.forget_old()
            self._store.index.put(_SPANS, self._tasks.spans)

    def _fates(self, branches: frozenset[str]) -> Fates:
        if not (branches and self._checkout.git_folder):
            return Fates({}, {})
        refs, known = refs_stamp(self._checkout), self._store.index.get(_FATES)
        if not (known and known.refs == refs and branches <= known.branches):
            known = _KnownFates(refs, branches, branch_fates(self._checkout, branches))
            self._store.index.put(_FATES, known)
        return known.fates

    def _follow_choices(self, work: Sequence[Item]) -> None:
        """Joins and splits are fields of the items, so that the journal can undo them."""
        store, tasks = self._store, self._tasks
        path = store.paths.for_worktree("moves.json")
        file = StateFile[dict[str, _Move]](path, dict, writable=store.can_write_local)
        done = file.load()
        retired = {item.id: item.key for item in work if not item.live}
        joins = {
            f"{key} {item.key}": (key, item.key)
            for item in work
            for key in map(retired.get, item.supersedes)
            if key and item.key
        }
        splits = {f"{one.key} {at}": (one.key or "", at) for one in work for at in one.split}
        if done.keys() == joins.keys() | splits.keys():
            return
        present = {item.key for item in work}
        for name in reversed([name for name in done if name not in joins and name not in splits]):
            move = done.pop(name)
            # A deleted item takes back nothing.
            if move.origin in present and (move.split or move.target in present):
                tasks.move_back(move.target, move.origin, whole=move.split)
        for name, (key, into) in joins.items():
            if name not in done:
                tasks.join(key, into)
                done[name] = _Move(key, into, False)
        for name, (key, at) in splits.items():
            if name not in done:
                new = tasks.split(key, (epoch(at) or 0.0) - 0.001)
                done[name] = _Move(key, new or key, bool(new))
        file.save()

    def _withdraw(self, work: Sequence[Item]) -> None:
        """Removes the row of a task whose turns proved to be part of another."""
        empty = [
            item
            for item in work
            if item.live
            and item.local
            and item.source == "observed"
            and not (self._tasks.get(item.key or "") or is_adopted(item) or item.private)
            and not (item.supersedes or item.split or item.origin)
            and any(self._tasks.get(turn.task) for turn in self._files.turns(item.session or ""))
        ]
        if empty:
            with self._store.action("observed", "join") as writer:
                for item in empty:
                    writer.remove(item)

    def _close_notes(self, notes: Sequence[Item], fates: Fates) -> None:
        over = [
            item
            for item in notes
            if fates.renamed.get(item.branch or "", item.branch) in fates.merged
            and not (item.reopened or item.brief == "pin")
        ]
        if over:
            with self._store.action("observed", "observe") as writer:
                for item in over:
                    writer.update(item, {"status": "closed", "closed": iso(self._store.clock())})
