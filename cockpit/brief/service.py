"""Gathers what the brief's compiler needs to know."""

import json
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from cockpit.base.clock import DAY, MINUTE
from cockpit.brief.repo_docs import pointers
from cockpit.checkpoints.records import carried_on
from cockpit.model.briefs import Brief, Situation
from cockpit.model.items import WORKTREE_KINDS, Item
from cockpit.repo.checkout import Checkout
from cockpit.store.store import Store
from cockpit.sync.backfill import RUNNING_WITHIN
from cockpit.sync.deliveries import subjects
from cockpit.sync.service import Sync

if TYPE_CHECKING:
    from cockpit.workspace.workspace import Workspace


class Briefs:
    def __init__(self, checkout: Checkout, store: Store, sync: Sync) -> None:
        self._checkout = checkout
        self._store = store
        self._sync = sync
        # The panes ask many times a minute.
        self._compiled: tuple[Sequence[Item], Situation, Brief] | None = None
        self._pointers: dict[str, tuple[float, list[Item]]] = {}
        self._joined: tuple[Sequence[Item], list[Item], Sequence[Item]] | None = None

    def inputs(
        self,
        stored: Sequence[Item],
        *,
        task: str | None = None,
        session: str | None = None,
        subfolder: str = "",
    ) -> tuple[Sequence[Item], Situation]:
        """The stored items with the repo's own docs and skills, and the state of things."""
        library, situation = self._library(subfolder), self._surroundings(session, subfolder)
        if not (self._joined and self._joined[0] is stored and self._joined[1] == library):
            self._joined = stored, library, (*stored, *library)
        items, task = self._joined[2], task or situation.task
        aliases = self._store.view.aliases
        return items, situation._replace(
            task=task,
            handed_over=frozenset(aliases.get(name, name) for name in situation.handed_over),
            relevance=self._relevance(items, task) if task else {},
            stale=self._stale(stored),
        )

    def fingerprint(self, session: str | None, subfolder: str) -> list[object]:
        """Stands for what `inputs` would give, without loading an item."""
        situation = _settled(self._surroundings(session, subfolder))
        return [self._store.generation, self._head(), self._library(subfolder), situation]

    def compile(self, items: Sequence[Item], situation: Situation) -> Brief:
        from cockpit.brief.compiler import compile_brief

        last, settled = self._compiled, _settled(situation)
        if not (last and last[0] is items and last[1] == settled):
            last = self._compiled = items, settled, compile_brief(items, situation)
        return last[2]

    def _surroundings(self, session: str | None, subfolder: str) -> Situation:
        sync, branch = self._sync, self._checkout.branch()
        own = next((one for one in sync.sessions() if one.id == session), None) if session else None
        handed_over, recap = carried_on(self._store, branch)
        return Situation(
            now=self._store.clock(),
            budget=sync.settings.brief.budget,
            task=own and own.last_prompt,
            branch=branch,
            # Git is asked only when the answer matters.
            branches=self._checkout.branches() if self._named_branches() - {branch} else None,
            subfolder=subfolder,
            session=session,
            live_sessions=sync.active_within(RUNNING_WITHIN).intersection(
                sync.observer.last_active
            ),
            files_in_play=(*own.files_edited, *own.files_read) if own else (),
            constraints=sync.observer.constraints.typed(session) if session else (),
            use=sync.deliveries.use(),
            handed_over=handed_over,
            recap=recap,
            catching_up=sync.behind,
        )

    def _library(self, subfolder: str) -> list[Item]:
        minute = self._store.clock() // MINUTE
        if subfolder not in self._pointers or self._pointers[subfolder][0] != minute:
            self._pointers[subfolder] = minute, pointers(self._checkout.root, subfolder)
        return self._pointers[subfolder][1]

    def _relevance(self, items: Sequence[Item], task: str) -> dict[str, float]:
        from cockpit.store.search import SearchIndex

        return SearchIndex(self._store.index.db).relevance(items, task)

    def _named_branches(self) -> set[str]:
        store = self._store
        generation, names = store.index.get("named branches") or (None, [])
        if generation != store.generation:
            items = store.view.items.values()
            names = list(
                {i.branch for i in items if i.branch and i.live and i.kind in WORKTREE_KINDS}
            )
            store.index.put("named branches", [store.generation, names])
        return set(names)

    def _head(self) -> str | None:
        tree = self._sync.observer.tree
        return tree and tree.head

    def _stale(self, items: Sequence[Item]) -> dict[str, str]:
        head = self._head()
        if not (head and any(item.files for item in items)):
            return {}
        cached = self._store.index.get("stale")
        if not cached or cached["head"] != head:
            from cockpit.repo.history import possibly_stale

            reasons = possibly_stale(self._checkout.root, items)
            vouched = {item.id: _vouched(item) for item in items if item.id in reasons}
            cached = {"head": head, "reasons": reasons, "vouched": vouched}
            self._store.index.put("stale", cached)
        return {
            item.id: cached["reasons"][item.id]
            for item in items
            if item.id in cached["vouched"] and cached["vouched"][item.id] == _vouched(item)
        }


def _settled(situation: Situation) -> Situation:
    # The compiler counts time in whole days.
    return situation._replace(now=situation.now // DAY)


def _vouched(item: Item) -> str:
    return f"{item.confirmed} {item.corrected}"


# Compiled briefs, kept until something that went into them changes.

_KEPT = 4


class CachedBrief(NamedTuple):
    """All that delivering a brief takes, so that an unchanged store need not even be loaded."""

    text: str
    tokens: int
    items: dict[str, list[str]]
    """Each item in it, with its files and commands."""
    complaints: list[str]
    """What the person should hear: files that do not parse, and too many rules."""


def edition(
    workspace: "Workspace",
    *,
    session: str | None = None,
    subfolder: str = "",
    for_hook: bool = False,
) -> CachedBrief:
    briefs, index = workspace.briefs, workspace.store.index
    inputs = [for_hook, *briefs.fingerprint(session, subfolder)]
    key = str(zlib.crc32(json.dumps(inputs, default=sorted).encode()))
    kept = index.get("editions") or {}
    if key not in kept:
        from cockpit.brief.compiler import brief_warnings

        items, situation = briefs.inputs(workspace.items, session=session, subfolder=subfolder)
        brief = briefs.compile(items, situation._replace(for_hook=for_hook))
        included = set(brief.included)
        problems = (f"{path}: {message}" for path, message in workspace.store.view.problems)
        kept[key] = CachedBrief(
            brief.text,
            brief.tokens,
            {item.id: subjects(item) for item in items if item.id in included},
            [*brief_warnings(workspace.items, brief), *problems],
        )
        index.put("editions", dict(list(kept.items())[-_KEPT:]))
    return CachedBrief(*kept[key])
