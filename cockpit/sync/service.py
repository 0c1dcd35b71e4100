"""Turns the logs and the working tree into findings in the store."""

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cockpit.agents import registry
from cockpit.agents.adapter import Log
from cockpit.base.clock import DAY, HOUR
from cockpit.base.settings import Settings
from cockpit.model.commands import Verdict
from cockpit.model.events import Event
from cockpit.model.items import WORKTREE_KINDS, Item
from cockpit.model.sessions import Session, Signal
from cockpit.model.tree import TreeState
from cockpit.repo.changes import read_tree
from cockpit.repo.checkout import Checkout
from cockpit.store.overrides import LocalTable
from cockpit.store.store import Store
from cockpit.sync.backfill import RUNNING_WITHIN, Backfill, note_previewed, withdrawn
from cockpit.sync.deliveries import Deliveries
from cockpit.sync.logs import Logs
from cockpit.sync.observer import Observer

if TYPE_CHECKING:
    from cockpit.evidence.session_notes import SessionNotes


class Sync:
    def __init__(self, checkout: Checkout, store: Store, settings: Settings) -> None:
        self.settings = settings
        self.logs: dict[str, list[Log]] = {}
        """By session, as last found."""
        self.named_logs: dict[str, tuple[str, str]] = {}
        """By session: the agent and the path that a hook has named."""
        self.behind = False
        self.progress = 0.0
        self._checkout = checkout
        self._store = store
        self._version: int | None = None
        self._load()

    @property
    def observer(self) -> Observer:
        """What is known of the present: until a backlog has been read, only a preview of it."""
        return self._preview or self._thorough

    def _load(self) -> None:
        index = self._store.index
        version = index.version()
        if version != self._version:
            root, preview = self._checkout.root, index.get("preview")
            self._thorough = Observer(root, self.settings, index.get("observer"))
            self._preview = Observer(root, self.settings, preview) if preview else None
            self.deliveries = Deliveries(self._checkout.root, index.get("deliveries"))
            self._version = version

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Cursors and all that was learned are saved together, or not at all."""
        index = self._store.index
        try:
            with self._store.lock, index.transaction():
                self._load()
                yield
                index.put("observer", self._thorough.dump())
                index.put("preview", self._preview and self._preview.dump())
                index.put("deliveries", self.deliveries.dump())
        except BaseException:
            self._version = None
            raise

    def step(self, *, ask_git: bool) -> None:
        """Reads one slice of the backlog, and writes down what has been found."""
        root, now = self._checkout.root, self._store.clock()
        with self._store.lock:
            with self.changing():
                logs = Logs(root, self._store.index, self.named_logs)
                follower = Backfill(root, self.settings, logs, self._thorough, self._preview, now)
                follower.step(self._checkout.branch(), self.deliveries.observe)
                self._thorough, self._preview = follower.observer, follower.preview
                self.logs = logs.by_session
                self.behind, self.progress = follower.behind, logs.progress()
                if follower.read_anything:
                    self._note_news()
                # Git shows the present, so it must not be heard before the logs that led to it.
                if ask_git and not follower.behind_on_present and self._checkout.git_folder:
                    self._look_at_tree(now)
            self._store.refresh()
            if written := self.deliveries.fresh_writes:
                from cockpit.sync.agent_writes import review_agent_writes

                review_agent_writes(self._store, written)
                written.clear()
            self.write_findings()

    def _look_at_tree(self, now: float) -> None:
        index, last = self._store.index, self.observer.tree
        if not (last and last.time):
            self.observer.ledger.restore(self._saved_changes().table)
            last = self.observer.tree
        tree = read_tree(self._checkout.root, last, now)
        if tree is None:
            return
        digest = _digest(tree._replace(time=0))
        look = [digest, index.get("news")]
        newest = max(filter(None, self.observer.last_active.values()), default=0)
        # The same tree again, with no event since the last look, would teach the ledger nothing.
        if not (last and last.time > newest and index.get("last look") == look):
            self.observer.ledger.see_tree(tree)
            index.put("tree", digest)
            index.put("last look", look)

    def _saved_changes(self) -> LocalTable:
        """Git shows a commit's changes only when it is new, so they must outlive the index."""
        store = self._store
        saved = LocalTable(store.paths.for_worktree("changes.json"), writable=store.can_write_local)
        saved.reload()
        return saved

    def _save_changes(self) -> None:
        saved, current = self._saved_changes(), self._thorough.ledger.from_git
        if current and current != saved.table:
            saved.table = current
            saved.save(durable=False)

    def record(self, event: Event) -> Verdict | None:
        """Takes in what cockpit saw for itself."""
        with self._store.lock:
            with self.changing():
                verdict = self._thorough.feed(event)
                if self._preview:
                    self._preview.feed(event)
                self.deliveries.observe(event, verdict)
                self._note_news()
            self._store.refresh()
            self.write_findings()
        return verdict

    def feed(self, events: Iterable[Event]) -> None:
        """Takes in events that the caller has read itself, as the demo does."""
        with self.changing():
            for event in events:
                self.deliveries.observe(event, self.observer.feed(event))
            self._note_news()

    @property
    def findings_stamp(self) -> str:
        """Changes whenever findings are written for new evidence or a changed store."""
        return str(self._store.index.get("findings"))

    def write_findings(self) -> None:
        """Does nothing, and loads no item, unless the evidence or the store has moved on."""
        store, index = self._store, self._store.index
        with store.lock:
            self._load()
            evidence = [index.get("news"), index.get("tree"), self._working_time() // HOUR]
            if index.get("findings") == [*evidence, store.generation]:
                return
            from cockpit.store.cleanup import tidy_daily
            from cockpit.store.findings import own_items, record_findings, redact_old_findings

            redact_old_findings(store)
            items = own_items(store, store.view.items.values())
            known = [item for item in items if item.kind in WORKTREE_KINDS]
            findings = self.observer.findings(known, self._working_time())
            if self._preview:
                note_previewed(index, findings, items)
            else:
                findings += withdrawn(index, findings, items, store.clock())
                self._save_changes()
            record_findings(store, findings)
            tidy_daily(store)
            index.put("findings", [*evidence, store.generation])

    def _note_news(self) -> None:
        self._store.index.put("news", (self._store.index.get("news") or 0) + 1)

    @property
    def log_folders(self) -> list[str]:
        return registry.log_folders()

    def sessions(self) -> list[Session]:
        """A session that was killed mid-turn never says so, and stops working by falling silent."""
        since = self._store.clock() - RUNNING_WITHIN
        return [
            session._replace(working=session.working and (session.last_active or 0) > since)
            for session in self.observer.ledger.sessions()
        ]

    def session(self, name: str | None) -> Session | None:
        return next((one for one in self.sessions() if one.id == name), None)

    def running_sessions(self) -> frozenset[str]:
        """Those with events here that were active within the last few minutes."""
        return self.active_within(RUNNING_WITHIN).intersection(self.observer.last_active)

    @property
    def tree(self) -> TreeState | None:
        """The working tree at git's last look."""
        return self.observer.tree

    @property
    def notes(self) -> "SessionNotes":
        return self.observer.notes

    def signals(self, *, muted_too: bool = False) -> list[Signal]:
        """Inactive ones included. Those from before cockpit's first run are muted."""
        return self.observer.all_signals() if muted_too else self.observer.signals()

    def turning_points(self) -> list[Signal]:
        """The signals that say a session is a good one to end, muted or not."""
        return self.observer.turning_points.signals()

    def worked(self, session: str) -> float:
        """Seconds, with breaks left out."""
        return self.observer.turning_points.worked(session)

    def day_so_far(self, now: float) -> tuple[float, float]:
        """Seconds worked today, and when the last edit was made."""
        return self.observer.turning_points.day_so_far(now)

    def typed_constraints(self, session: str) -> tuple[str, ...]:
        return self.observer.constraints.typed(session)

    def unchanged_failures(self, most_commands: int) -> set[str]:
        """Keys of open failures with no edit or install since, and at most that many commands."""
        return self.observer.ledger.unchanged_failures(most_commands)

    def unbacked_claim(self, session: str, reply: str, now: float) -> Item | None:
        """The gap that this final reply would open. Nothing is recorded."""
        return self.observer.ledger.unbacked_claim(session, reply, now)

    def active_within(self, seconds: float) -> frozenset[str]:
        since = self._store.clock() - seconds
        # A session in a container has logs that only its hooks can see.
        latest = {one: time or 0.0 for one, time in self.observer.last_active.items()}
        latest |= {one: max(log.modified for log in logs) for one, logs in self.logs.items()}
        return frozenset(session for session, time in latest.items() if time > since)

    def _working_time(self) -> float:
        # Findings go stale as work moves on without them, not while nobody works here.
        now = self._store.clock()
        active = [time or now for time in self.observer.last_active.values()]
        return min(now, max(active, default=now) + DAY)


def _digest(value: object) -> int:
    return zlib.crc32(json.dumps(value, default=sorted, sort_keys=True).encode())
