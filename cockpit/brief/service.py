"""Gathers the compiler's inputs, and keeps the one cached brief."""

import contextlib
import json
import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cockpit.base.clock import DAY, MINUTE
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, read_bytes
from cockpit.base.redaction import redact
from cockpit.brief.repo_docs import pointers
from cockpit.brief.select import Focus
from cockpit.model.briefs import Brief, Recap, Situation
from cockpit.model.checkpoints import RuleGiven
from cockpit.model.items import WORKTREE_KINDS, Item
from cockpit.model.tasks import Task
from cockpit.repo.checkout import Checkout
from cockpit.store.paths import StorePaths
from cockpit.store.state import StateFile, StateKey
from cockpit.store.store import Store
from cockpit.sync.deliveries import rule_versions, subjects
from cockpit.sync.service import Sync

MAX_BRIEF_BYTES = 8 * 1024 * 1024
_MOST_TASKS = 16

HandedOver = Callable[[Store, str | None], tuple[frozenset[str], Recap | None]]
"""For a branch: the ids in its newest checkpoint and in accepted handoffs, and its recap."""


class PreparedBrief(NamedTuple):
    """A brief with all that delivering it takes, so that no item need be loaded."""

    brief: Brief
    subjects: dict[str, list[str]]
    """The files and commands of each item in it."""
    warnings: list[str]
    """For the person: too many rules, and files that do not parse."""
    open_tasks: int
    held: bool
    """Whether a live session holds a task."""
    depends_on_reader: bool
    """Whether a new session could get another lead for that reason."""
    rules: tuple[RuleGiven, ...]


class _CachedBrief(NamedTuple):
    fingerprint: int
    prepared: PreparedBrief


class _NamedBranches(NamedTuple):
    generation: str
    names: frozenset[str]


class _StaleItems(NamedTuple):
    head: str
    reasons: dict[str, str]
    reviewed: dict[str, str]
    """When a person had last confirmed or corrected each. Doing so again clears the reason."""


_NAMED_BRANCHES = StateKey[_NamedBranches]("named branches")
_STALE_ITEMS = StateKey[_StaleItems]("stale items")


class Briefs:
    def __init__(
        self, checkout: Checkout, store: Store, sync: Sync, handed_over: HandedOver
    ) -> None:
        self._checkout = checkout
        self._store = store
        self._sync = sync
        self._handed_over = handed_over
        self._cache = _cache_file(store.paths, writable=store.can_write_local)
        self._docs: dict[str, tuple[float, list[Item]]] = {}

    def inputs(
        self,
        *,
        task: str | None = None,
        session: str | None = None,
        subfolder: str = "",
        occasion: str = "",
    ) -> tuple[Sequence[Item], Situation]:
        """The stored items with the repo's own docs and skills, and the present situation."""
        stored, aliases = self._store.items, self._store.view.aliases
        items = (*stored, *self._repo_docs(subfolder))
        situation = self._situation(session, subfolder)
        follows = self._cleared_for(session) if occasion == "clear" else None
        new_subject = bool(task and _has_subject(task))
        task = task or situation.task
        return items, situation._replace(
            task=task,
            occasion=occasion,
            follows=follows,
            new_subject=new_subject,
            live_sessions=situation.live_sessions - {follows},
            tasks=self._tasks(stored, session),
            handed_over=frozenset(aliases.get(name, name) for name in situation.handed_over),
            relevance=self._relevance(items, task) if task else {},
            stale=self._stale(stored),
        )

    def compile(
        self,
        task: str | None = None,
        budget: int | None = None,
        *,
        session: str | None = None,
        subfolder: str = "",
        occasion: str = "",
        for_hook: bool = False,
    ) -> PreparedBrief:
        # Imported late: a hook that finds the cache current needs no compiler.
        from cockpit.brief.compiler import brief_warnings, compile_brief

        items, situation = self.inputs(
            task=task, session=session, subfolder=subfolder, occasion=occasion
        )
        situation = situation._replace(budget=budget or situation.budget, for_hook=for_hook)
        focus = Focus(items, situation)
        brief = compile_brief(focus)
        ids = set(brief.included)
        included = [item for item in items if item.id in ids]
        problems = (f"{path}: {message}" for path, message in self._store.view.problems)
        live = situation.live_sessions
        held = any(item.id in situation.tasks and item.session in live for item in items)
        return PreparedBrief(
            brief,
            subjects={item.id: subjects(item) for item in included},
            warnings=[*brief_warnings(items, brief), *problems],
            open_tasks=sum(not task.ended for task in situation.tasks.values()),
            held=held,
            depends_on_reader=held and focus.lead_depends_on_reader(),
            rules=tuple(rule_versions(self._checkout.root, included)),
        )

    def current(self, subfolder: str = "") -> PreparedBrief:
        """What a new session is told. Only the brief for the top of the repo is cached."""
        cached = None if subfolder else self._cache.load()
        if cached and cached.fingerprint == self._fingerprint():
            return cached.prepared
        return self.compile(subfolder=subfolder)

    def update_cache(self) -> PreparedBrief:
        """Call it holding the lock, so that an older brief never replaces a newer one."""
        cached, fingerprint = self._cache.load(), self._fingerprint()
        if not cached or cached.fingerprint != fingerprint:
            cached = self._cache.value = _CachedBrief(fingerprint, self.compile())
            with contextlib.suppress(CockpitError):  # not worth failing a command for
                self._cache.save(durable=False)
        return cached.prepared

    def _fingerprint(self) -> int:
        """Changes whenever `inputs` would, and loads no item."""
        situation = self._situation(None, "")
        # The compiler counts time in whole days.
        situation = situation._replace(now=situation.now // DAY)
        inputs = self._store.generation, self._head(), self._repo_docs(""), situation
        tasks = sorted(self._sync.tasks.stamps().items())
        return zlib.crc32(json.dumps((inputs, tasks), default=sorted).encode())

    def _situation(self, session: str | None, subfolder: str) -> Situation:
        sync, branch = self._sync, self._checkout.branch()
        own = sync.session(session) if session else None
        handed_over, recap = self._handed_over(self._store, branch)
        return Situation(
            now=self._store.clock(),
            budget=sync.settings.brief.budget,
            task=own and own.last_prompt,
            branch=branch,
            # Git is asked only when the answer matters.
            branches=self._checkout.branches() if self._named_branches() - {branch} else None,
            subfolder=subfolder,
            session=session,
            live_sessions=sync.running_sessions(),
            files_in_play=(*own.files_edited, *own.files_read) if own else (),
            use=sync.deliveries.use(),
            handed_over=handed_over,
            recap=recap,
            catching_up=sync.behind,
        )

    def _tasks(self, items: Sequence[Item], session: str | None) -> dict[str, Task]:
        """The tasks of the newest open work, and the others that its sessions and this one did."""
        work = [item for item in items if item.kind == "work" and item.key]
        wanted = [item for item in work if item.live or (session and item.session == session)]
        branch, files = self._checkout.branch(), self._sync.tasks
        wanted.sort(key=lambda one: (bool(one.picked), one.branch == branch, one.seen or ""))
        tasks = {item.id: task for item in wanted[-_MOST_TASKS:] if (task := self._sync.task(item))}
        sessions = filter(None, (*(item.session for item in wanted[-2:]), session))
        keys = dict.fromkeys(t.task for name in dict.fromkeys(sessions) for t in files.turns(name))
        known = {task.key for task in tasks.values()}
        missing = [key for key in keys if key not in known][-_MOST_TASKS:]
        return tasks | {key: task for key in missing if (task := files.get(key))}

    def _cleared_for(self, session: str | None) -> str | None:
        """The session that was cleared for this one. No client names it: take the last idle."""
        idle = [one for one in self._sync.sessions() if one.id != session and not one.working]
        return max(idle, key=lambda one: one.last_active or 0).id if idle else None

    def _repo_docs(self, subfolder: str) -> list[Item]:
        """Looked for once a minute, since the panes ask far more often."""
        minute = self._store.clock() // MINUTE
        if subfolder not in self._docs or self._docs[subfolder][0] != minute:
            self._docs[subfolder] = minute, pointers(self._checkout.root, subfolder)
        return self._docs[subfolder][1]

    def _relevance(self, items: Sequence[Item], task: str) -> dict[str, float]:
        from cockpit.store.search import SearchIndex  # late: a session's start has no task

        return SearchIndex(self._store.index.db).relevance(items, task)

    def _named_branches(self) -> frozenset[str]:
        """The branches that open items belong to. Cached, so that no item need be loaded."""
        store = self._store
        named = store.index.get(_NAMED_BRANCHES)
        if not named or named.generation != store.generation:
            names = {
                item.branch
                for item in store.view.items.values()
                if item.branch and item.live
                if item.kind in WORKTREE_KINDS or item.is_working_note
            }
            named = _NamedBranches(store.generation, frozenset(names))
            store.index.put(_NAMED_BRANCHES, named)
        return named.names

    def _head(self) -> str | None:
        tree = self._sync.tree
        return tree and tree.head

    def _stale(self, items: Sequence[Item]) -> dict[str, str]:
        """Why each item may be out of date. Git is asked once for each commit."""
        head = self._head()
        if not (head and any(item.files for item in items)):
            return {}
        reviewed = {item.id: f"{item.confirmed} {item.corrected}" for item in items}
        stale = self._store.index.get(_STALE_ITEMS)
        if not stale or stale.head != head:
            from cockpit.repo.staleness import possibly_stale  # start-up cost

            reasons = possibly_stale(self._checkout.root, items)
            stale = _StaleItems(head, reasons, {item_id: reviewed[item_id] for item_id in reasons})
            self._store.index.put(_STALE_ITEMS, stale)
        return {
            item_id: reason
            for item_id, reason in stale.reasons.items()
            if reviewed.get(item_id) == stale.reviewed[item_id]
        }


def _has_subject(prompt: str) -> bool:
    from cockpit.evidence.conversation import is_request  # late: a session's start has no prompt

    return is_request(prompt)


def read_last_brief(paths: StorePaths) -> str:
    """For a hook that cannot open the index: the cached brief, or else HANDOFF.md."""
    if cached := _cache_file(paths, writable=False).load():
        return redact(cached.prepared.brief.text)
    with contextlib.suppress(UnreadableError):
        if paths.has_shared_folder and (content := read_bytes(paths.handoff, MAX_BRIEF_BYTES)):
            return redact(content.decode(errors="replace"))
    return ""


def _cache_file(paths: StorePaths, *, writable: bool) -> StateFile[_CachedBrief | None]:
    path = paths.for_worktree("brief.json")
    return StateFile[_CachedBrief | None](path, lambda: None, writable=writable, rebuilt=True)
