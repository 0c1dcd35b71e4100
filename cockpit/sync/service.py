"""Turns the logs and the working tree into findings in the store.

`Sync.step` reads a slice of the logs (`backfill.py`) into the observer, asks git about the working
tree, and writes the observer's findings as items. The rest of `Sync` answers questions about what
has been observed.
"""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from cockpit.agents import registry
from cockpit.agents.adapter import Log
from cockpit.base.clock import DAY, HOUR
from cockpit.base.settings import Settings
from cockpit.base.system import is_running
from cockpit.model.commands import Verdict
from cockpit.model.events import Event
from cockpit.model.items import WORKTREE_KINDS, Item, Problem
from cockpit.model.sessions import RUNNING_WITHIN, Session, Signal
from cockpit.model.tasks import Task, Words
from cockpit.model.tree import Covered, TreeState
from cockpit.repo.branches import refs_stamp
from cockpit.repo.changes import branch_files, file_states, read_looks
from cockpit.repo.checkout import Checkout
from cockpit.store.settings import user_state_folder
from cockpit.store.state import StateFile, StateKey
from cockpit.store.store import Store
from cockpit.store.task_files import TaskFiles
from cockpit.sync.agent_writes import review_agent_writes
from cockpit.sync.backfill import (
    Backfill,
    feed_unlogged,
    note_provisional,
    withdraw_provisional,
)
from cockpit.sync.compaction_points import SharedPoints
from cockpit.sync.deliveries import Deliveries
from cockpit.sync.hook_notes import notes_since
from cockpit.sync.logs import RECENT, Logs
from cockpit.sync.observer import Observer

if TYPE_CHECKING:
    from cockpit.evidence.changes import GitSnapshot
    from cockpit.evidence.session_notes import SessionNotes
    from cockpit.evidence.states import LoggedState, Usage
    from cockpit.evidence.weakening import ExaminedFile
    from cockpit.sync.tasks import TaskKeeper


class _LastLook(NamedTuple):
    tree: int
    """A checksum of what git showed."""
    revision: int


class _Written(NamedTuple):
    """All that the findings in the store depend on."""

    revision: int
    tree: int | None
    hour: float
    refs: str
    generation: str


class _Expected(NamedTuple):
    """A session that has called a hook in the course of its work."""

    session: str
    path: str
    due: float
    """When its log must be there."""


_EXPECTED = StateKey[dict[str, _Expected]]("expected logs")
_REVISION = StateKey[int]("evidence revision")
_LAST_LOOK = StateKey[_LastLook]("last look")
_VOUCHED = StateKey[float]("pass vouched for")
_WRITTEN = StateKey[_Written]("findings written")


class Sync:
    def __init__(
        self, checkout: Checkout, store: Store, settings: Settings, *, reads_logs: bool = True
    ) -> None:
        """Without `reads_logs`, events come only from `feed` and `record`."""
        self.settings = settings
        self.reads_logs = reads_logs
        self.logs: dict[str, list[Log]] = {}
        """By session, as last found."""
        self.named_logs: dict[str, tuple[str, str]] = {}
        """By session: the agent and the path that a hook has named."""
        self.behind = False
        self.behind_on_present = False
        """Whether more is unread than old sessions."""
        self.progress = 0.0
        self.tasks = TaskFiles(store.paths, writable=store.can_write_local)
        """Every task of this clone, as of the last `write_findings`."""
        self._checkout = checkout
        self._store = store
        self._last_logs: Logs | None = None
        self._expected: dict[str, _Expected] = {}
        self._version: int | None = None
        self._points = SharedPoints(user_state_folder(store))
        self._load()

    def _load(self) -> None:
        index = self._store.index
        version = index.version()
        if version != self._version:
            self.observer = Observer(
                self._checkout.root, self.settings, index, points=self._points.known
            )
            self.deliveries = Deliveries(self._store)
            self._version = version
        self.deliveries.reload()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Cursors and all that was learned are saved together, or not at all."""
        index = self._store.index
        try:
            with self._store.lock, index.transaction():
                self._load()
                if self.reads_logs:
                    self._points.load()
                yield
                if self.observer.loaded:
                    if self.reads_logs:
                        self._points.save()
                    if not self.observer.skipped:
                        self._file_turns(self.observer, False)
                    self.observer.save(index)
                self.deliveries.save()
        except BaseException:
            self._version = None
            raise

    def step(self, *, ask_git: bool, long: bool = False) -> None:
        """Reads one slice of the logs, or if `long` a few, and writes down what has been found."""
        now = self._store.clock()
        with self._store.lock:
            with self.changing():
                if self.reads_logs:
                    self._read_slice(now, long)
                # Git shows the present, so it is asked only after the logs that led to it.
                if ask_git and not self.behind_on_present and self._checkout.git_folder:
                    self._look_at_tree(now)
            self._store.refresh()
            if written := self.deliveries.fresh_writes:
                review_agent_writes(self._store, written)
                written.clear()
            self.write_findings()

    def _read_slice(self, now: float, long: bool) -> None:
        logs = Logs(self._checkout, self._store.index, self.named_logs)
        backfill = Backfill(
            logs, self._store.index, self.observer, now, self._file_turns, self._with_a_client
        )
        backfill.step(self._checkout.branch(), self.deliveries.observe, long=long)
        self.observer, self.logs = backfill.observer, logs.by_session
        self.behind, self.progress = backfill.behind, logs.progress()
        self.behind_on_present = backfill.behind_on_present
        self._last_logs = logs
        if self._expected:
            index = self._store.index
            index.put(_EXPECTED, (index.get(_EXPECTED) or {}) | self._expected)
        if backfill.changed:
            self._bump_revision()

    def _with_a_client(self) -> set[str]:
        """The sessions whose client is known to run."""
        notes = notes_since(self._store.paths.local, 0)
        clients = [(note.session, note.process) for note in notes]
        for agent in registry.sources():
            statuses = registry.client_statuses(agent)
            clients += [(session, status.process) for session, status in statuses.items()]
        return {session for session, process in clients if is_running(process)}

    def expect_log(self, agent: str, session: str, path: str, within: float) -> None:
        """Notes that an agent is at work, so that a log that never turns up can be reported."""
        self._expected[agent] = _Expected(session, path, self._store.clock() + within)

    def blind_spots(self) -> list[Problem]:
        """Work that an agent has done here, and that cannot be seen. As of the last `step`."""
        if self._last_logs is None:
            return []
        now = self._store.clock()
        found = list(self._last_logs.blind_spots(now))
        for agent, (session, path, due) in (self._store.index.get(_EXPECTED) or {}).items():
            # Hooks in a container read a log that cannot be seen from here.
            seen = session in self.logs or any(
                one.id == session and one.last_prompt for one in self.sessions()
            )
            source = None if seen else registry.sources().get(agent)
            later = (
                log.modified > due
                for logs in self.logs.values()
                for log in logs
                if log.agent == agent
            )
            if source and due <= now < due + RECENT and not any(later):
                where = path or " and ".join(source.log_folders()) or agent
                cause = f"{agent} has worked here, but cockpit cannot find or read its log."
                remedy = "Check that it saves its sessions, and upgrade cockpit."
                if all(problem.path != where for problem in found):
                    found.append(Problem(where, f"{cause} {remedy}"))
        return found

    def _file_turns(self, observer: Observer, past: bool) -> None:
        self._task_keeper().file(observer.ledger, past=past)

    def _task_keeper(self, *, provisional: bool = False) -> "TaskKeeper":
        from cockpit.sync.tasks import TaskKeeper  # not needed at start-up

        return TaskKeeper(self._checkout, self._store, self.tasks, provisional=provisional)

    def _look_at_tree(self, now: float) -> None:
        index, observer = self._store.index, self.observer
        first = not (observer.tree and observer.tree.time)
        if first and (saved := self._snapshot_file().load()):
            observer.ledger.changes.restore(saved)
            observer.ledger.weakenings.restore(self._weakened_file().load())
        last = observer.tree
        looks = read_looks(self._checkout.root, last, now)
        if not looks:
            return
        tree = looks[-1].tree
        if last and not last.time:
            self._store.refresh()
            observer.ledger.keep_gaps(self._own_items(), tree)
        look = _LastLook(
            _checksum([one.tree._replace(time=0) for one in looks]), index.get(_REVISION) or 0
        )
        newest = max(filter(None, observer.last_active.values()), default=0)
        # The same tree again, with no event since the last look, would change nothing.
        if not (last and last.time > newest and index.get(_LAST_LOOK) == look):
            root, changes = self._checkout.root, observer.ledger.changes
            observer.ledger.see_looks(looks)
            # A pass also covers what the branch committed earlier, or a rebase has rewritten.
            if (passed := changes.last_pass()) and passed != index.get(_VOUCHED):
                files = file_states(root, branch_files(root) - set(tree.files), tree)
                changes.record_tested(files or {})
                index.put(_VOUCHED, passed)
            index.put(_LAST_LOOK, look)

    def covered(self, paths: Iterable[str] = ()) -> list[Covered]:
        """Which passing check covered which content: the latest for a file's last few blobs.

        The changed files and the branch's are on record. Any other `paths` are judged as they are.
        """
        with self.changing():
            changes = self.observer.ledger.changes
            files = file_states(self._checkout.root, paths, self.tree or TreeState())
            changes.record_tested(files or {})
            return [one for _, versions in sorted(changes.covered.items()) for one in versions]

    def _weakened_file(self) -> "StateFile[dict[str, ExaminedFile]]":
        from cockpit.evidence.weakening import ExaminedFile  # not needed at start-up

        path = self._store.paths.for_worktree("weakened.json")
        return StateFile[dict[str, ExaminedFile]](path, dict, writable=self._store.can_write_local)

    def _snapshot_file(self) -> "StateFile[GitSnapshot | None]":
        """Outside the index, so that rebuilding that shrinks no gap."""
        from cockpit.evidence.changes import GitSnapshot  # not needed at start-up

        path, writable = self._store.paths.for_worktree("changes.json"), self._store.can_write_local
        return StateFile[GitSnapshot | None](path, lambda: None, writable=writable)

    def _save_snapshot(self) -> None:
        file, current = self._snapshot_file(), self.observer.ledger.changes.snapshot()
        saved = file.load()
        if current and (saved is None or current.differs_from(saved)):
            file.value = current
            file.save(durable=False)
        kept, files = self._weakened_file(), self.observer.ledger.weakenings.files
        weakened = {path: one for path, one in files.items() if one["found"]}
        if current and weakened != kept.load():
            kept.value = weakened
            kept.save(durable=False)

    def record(self, event: Event) -> Verdict | None:
        """Takes in an event that is in no log, such as a check that cockpit ran itself."""
        with self._store.lock:
            with self.changing():
                verdict = feed_unlogged(self._store.index, self.observer, event)
                self.deliveries.observe(event, verdict)
                self._bump_revision()
            self._store.refresh()
            self.write_findings()
        return verdict

    def feed(self, events: Iterable[Event]) -> None:
        """Takes in events that the caller has read itself, as the demo does."""
        with self.changing():
            for event in events:
                self.deliveries.observe(event, self.observer.feed(event))
            self._bump_revision()

    def write_findings(self) -> None:
        """Does nothing, and loads no item, unless the evidence or the store has changed."""
        store, index = self._store, self._store.index
        with store.lock:
            self._load()
            look, now = index.get(_LAST_LOOK), self._working_time()
            revision, refs = index.get(_REVISION) or 0, refs_stamp(self._checkout)
            evidence = revision, look.tree if look else None, now // HOUR, refs
            if index.get(_WRITTEN) == _Written(*evidence, store.generation):
                return
            # Most runs end above, and so save the start-up time of these.
            from cockpit.repo.branches import Lineage
            from cockpit.store.findings import record_findings, redact_old_findings, tidy_daily

            redact_old_findings(store)
            keeper = self._task_keeper(provisional=self.observer.skipped)
            keeper.prepare(self.observer.ledger, self._own_items())
            items = self._own_items()
            known = [item for item in items if item.kind in WORKTREE_KINDS]
            findings = self.observer.findings(known, now, Lineage(self._checkout))
            if self.observer.skipped:
                note_provisional(index, findings, items)
            else:
                findings += withdraw_provisional(index, findings, items, store.clock())
                self._save_snapshot()
            record_findings(store, findings)
            keeper.save()
            tidy_daily(store)
            index.put(_WRITTEN, _Written(*evidence, store.generation))

    def _own_items(self) -> Sequence[Item]:
        from cockpit.store.findings import own_items  # not needed at start-up

        return own_items(self._store, self._store.view.items.values())

    def _bump_revision(self) -> None:
        self._store.index.put(_REVISION, (self._store.index.get(_REVISION) or 0) + 1)

    @property
    def findings_stamp(self) -> str:
        """Changes whenever findings are written for new evidence or a changed store."""
        return str(self._store.index.get(_WRITTEN))

    @property
    def log_folders(self) -> list[str]:
        return registry.log_folders() if self.reads_logs else []

    def sessions(self) -> list[Session]:
        """As the logs leave them. `workspace/sessions.py` adds what hooks and clients say."""
        since = self._store.clock() - RUNNING_WITHIN
        return [
            session._replace(working=session.working and (session.last_active or 0) > since)
            for session in self.observer.ledger.sessions()
        ]

    def usage(self) -> dict[str, "Usage"]:
        """By session: what its log says of limits and cost, or else what its status line did."""
        from cockpit.sync.usage import known_usage  # not needed at start-up

        records = self.observer.ledger.state["sessions"]
        logged = {session: record["usage"] for session, record in records.items()}
        return known_usage(self._store.paths, logged, self._store.clock())

    def session(self, name: str | None) -> Session | None:
        return next((one for one in self.sessions() if one.id == name), None)

    def task(self, item: Item) -> Task | None:
        """What the logs said of a work item. None for one that no session has worked on."""
        return self.tasks.get(item.key) if item.kind == "work" and item.key else None

    def split_points(self, item: Item) -> list[Words]:
        """The prompts of a work item at which another task could start, oldest first."""
        task = self.task(item)
        turns = (turn for one in (task.sessions if task else ()) for turn in self.tasks.turns(one))
        own = sorted((turn for turn in turns if turn.task == item.key), key=lambda turn: turn.time)
        return [turn.prompt for turn in own[1:] if turn.prompt]

    def running_sessions(self) -> frozenset[str]:
        """Those with events here that were active within the last few minutes, and go on."""
        recent = self.active_within(RUNNING_WITHIN).intersection(self.observer.last_active)
        return recent - self.observer.ended

    @property
    def tree(self) -> TreeState | None:
        """The working tree at git's last look."""
        return self.observer.tree

    @property
    def notes(self) -> "SessionNotes":
        return self.observer.notes

    def signals(self, *, muted_too: bool = False) -> list[Signal]:
        """Inactive ones included. Those from before cockpit's first run are muted."""
        return self.observer.signals(muted_too=muted_too)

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
        return self.observer.corrections.typed(session)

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

    @property
    def ended_sessions(self) -> frozenset[str]:
        return self.observer.ended

    def logged_state(self, session: str) -> "LoggedState":
        """Its state by its log alone."""
        return self.observer.ledger.state["sessions"][session]["logged"]

    def weakenings_seen(self, path: str) -> dict[str, float]:
        """When each of the file's weakenings was first seen, by its identity."""
        file = self.observer.ledger.weakenings.files.get(path)
        return file["found"] if file else {}

    def note_instructions_sent(self, session: str, text: str) -> None:
        self.observer.corrections.sent(session, text, self._store.clock())

    def _working_time(self) -> float:
        # Findings go stale as work moves on without them, not while nobody works here.
        now = self._store.clock()
        active = [time or now for time in self.observer.last_active.values()]
        return min(now, max(active, default=now) + DAY)


def _checksum(value: object) -> int:
    return zlib.crc32(json.dumps(value, default=sorted, sort_keys=True).encode())
