"""Passes each event to the trackers, and gathers what they find."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypedDict

from cockpit.base.clock import iso
from cockpit.base.settings import Settings
from cockpit.evidence.auto_close import AutoClose
from cockpit.evidence.changes import Changes, ChangesState
from cockpit.evidence.ci import Ci, CiState
from cockpit.evidence.claims import CLAIM, Claims, ClaimsState
from cockpit.evidence.corrections import CorrectionsState
from cockpit.evidence.failure_records import Failure
from cockpit.evidence.failures import Failures
from cockpit.evidence.gaps import CHANGED, Gaps
from cockpit.evidence.lessons import Slip, Slips
from cockpit.evidence.runs import Runs, RunsState
from cockpit.evidence.session_notes import NotesState
from cockpit.evidence.sessions import Loops, LoopsState, SessionRecord, Sessions
from cockpit.evidence.tasks import Work
from cockpit.evidence.tracker import KnownItems, Observation, Tracker, observe
from cockpit.evidence.turning_points import TurningPointsState
from cockpit.evidence.turns import SessionTurns, Turns
from cockpit.evidence.weakening import Bypass, Bypasses, Weakenings, WeakeningState
from cockpit.model.commands import Verdict
from cockpit.model.events import AgentSaid, CommandRan, Event, FileEdited
from cockpit.model.items import Item
from cockpit.model.sessions import CompactionPoints, Session, Signal
from cockpit.model.tree import TreeState
from cockpit.repo.changes import Look, read_texts
from cockpit.store.state import StateKey

if TYPE_CHECKING:
    from cockpit.repo.branches import Lineage


class LedgerState(TypedDict):
    runs: RunsState
    changes: ChangesState
    sessions: dict[str, SessionRecord]
    turns: dict[str, SessionTurns]
    failures: dict[str, Failure]
    loops: LoopsState
    slips: dict[str, Slip]
    claims: ClaimsState
    ci: CiState
    weakening: WeakeningState
    bypasses: dict[str, Bypass]
    stashed_by: str | None
    """The session whose changes are in a stash, so that its checks run on other code."""


class TrackersState(TypedDict):
    """The ledger's state, with that of the trackers which `sync/observer.py` feeds beside it."""

    ledger: LedgerState
    corrections: CorrectionsState
    turning_points: TurningPointsState
    notes: NotesState


TRACKERS = StateKey[TrackersState]("trackers")
_Observers = Sequence[Callable[[Observation], None]]
_LASTING_EVENTS = frozenset((CommandRan, FileEdited, *Turns.event_types, *Slips.event_types))
"""No task or lesson comes from any other, and the others are over half of a session's events."""


def _empty() -> LedgerState:
    return LedgerState(
        runs=RunsState(began=None, checks=[], commands={}, background={}),
        changes=ChangesState(
            files={}, citations={}, branch=None, scan=None, covered={}, unnamed_edit=0
        ),
        sessions={},
        turns={},
        failures={},
        loops=LoopsState(streaks={}, edits={}, signals={}),
        slips={},
        claims=ClaimsState(records={}, testing_elsewhere=None, sessions={}),
        ci=CiState(commits=[], pull_requests={}, runs={}, failed={}),
        weakening=WeakeningState(files={}, failed=[], passed=0, code_changed=0, called_done=0),
        bypasses={},
        stashed_by=None,
    )


class Ledger:
    """Runs the trackers. Feed it each event once, in the order of time."""

    def __init__(
        self,
        root: str,
        settings: Settings,
        saved: LedgerState | None = None,
        points: CompactionPoints | None = None,
    ) -> None:
        """It reads and updates `points`, which outlive it."""
        self._root = root
        self._settings = settings
        self._state = state = saved or _empty()
        self._runs = runs = Runs(state["runs"])
        self.changes = changes = Changes(state["changes"], runs)
        self._failures = Failures(state["failures"], runs, changes)
        self._sessions = Sessions(state["sessions"], {} if points is None else points, settings)
        self.turns = Turns(state["turns"])
        self.work = Work(self.turns, changes)
        self.weakenings = Weakenings(state["weakening"], changes)
        self._slips = Slips(state["slips"])
        self._auto_close = AutoClose(root, settings.checks, runs, changes)
        # Each sees an event after those that it consults.
        self._trackers: tuple[Tracker, ...] = (
            runs,
            changes,
            self._sessions,
            self.turns,
            self.work,
            self._failures,
            Loops(state["loops"], self._failures),
            self._slips,
            Gaps(runs, changes),
            Claims(state["claims"], runs, changes, self._failures),
            Ci(state["ci"], runs),
            self.weakenings,
            Bypasses(state["bypasses"], runs),
            self._auto_close,
        )
        self._lasting = runs, changes, self.turns, self._failures, self._slips
        """The trackers that an old session needs: for its tasks, and for `learn_from`."""
        self._observers: dict[tuple[type, bool, bool], _Observers] = {}

    @property
    def state(self) -> LedgerState:
        for tracker in self._trackers:
            tracker.flush()
        return self._state

    def feed(self, event: Event, *, lasting_only: bool = False) -> Verdict | None:
        """Returns the verdict on a command. `lasting_only` is for reading an old session."""
        kind, state = type(event.what), self._state
        if lasting_only and kind not in _LASTING_EVENTS:
            return None
        stashed = state["stashed_by"] == event.session
        seen, stashed = observe(event, self._root, self._settings.checks, stashed, self.turns.files)
        if state["runs"]["began"] is None:
            state["runs"]["began"] = seen.time
        key = kind, seen.is_work, lasting_only
        for observer in self._observers.get(key) or self._subscribe(*key):
            observer(seen)
        if stashed and event.session:
            state["stashed_by"] = event.session
        elif state["stashed_by"] == event.session:
            state["stashed_by"] = None
        return seen.verdict

    def _subscribe(self, kind: type, is_work: bool, lasting_only: bool) -> _Observers:
        trackers = self._lasting if lasting_only else self._trackers
        found = [one.observe for one in trackers if is_work or issubclass(kind, one.event_types)]
        self._observers[kind, is_work, lasting_only] = found
        return found

    @property
    def tree(self) -> TreeState | None:
        """What to give `read_looks` as the previous state. Feed the logs first."""
        tree, weakened = self.changes.tree, self.weakenings.watched
        if not weakened:
            return tree
        tree = tree or TreeState()
        edited = {} if tree.time else {**tree.edited, **weakened}
        return tree._replace(watched=tree.watched.union(weakened), edited=edited)

    def see_looks(self, looks: Iterable[Look]) -> None:
        for tree, in_git in looks:
            self.changes.see_tree(tree, in_git)
            self.weakenings.see_tree(tree, partial(read_texts, self._root, in_git=in_git))

    def keep_gaps(self, stored: Sequence[Item], tree: TreeState) -> None:
        """Call before the first `see_looks`. See `Changes.keep_gap`."""
        for item in stored:
            if item.live and (item.key or "").startswith(CHANGED):
                self.changes.keep_gap(item, tree)

    def findings(
        self, known: Sequence[Item], now: float, lineage: "Lineage | None" = None
    ) -> list[Item]:
        """The observed items as they stand, and the `known` ones that the evidence has closed."""
        known_items = KnownItems({item.key or item.id: item for item in known}, now, lineage)
        found = {
            item.key or item.id: item
            for tracker in self._trackers
            for item in tracker.findings(known_items)
        }
        for key, item in found.items():
            if item.kind == "failure" or key.startswith(CLAIM):
                found[key] = self._auto_close.follow_branch(item, lineage)
        for key, item in known_items.by_key.items():
            if key not in found and (new := self._auto_close.update_stored(item, known_items)):
                found[key] = new
        return list(found.values())

    def sessions(self) -> list[Session]:
        """Newest first."""
        return self._sessions.sessions()

    def signals(self) -> list[Signal]:
        """Oldest first, those whose cause has gone included."""
        signals = (signal for tracker in self._trackers for signal in tracker.signals())
        return sorted(signals, key=lambda signal: (signal.time, signal.key))

    def unchanged_failures(self, most_commands: int) -> set[str]:
        tree = self.tree or TreeState()
        changed = max((tree.files[path].modified for path in tree.dirty), default=0.0)
        return self._failures.unchanged(changed, most_commands)

    def unbacked_claim(self, session: str, reply: str, now: float) -> Item | None:
        """The gap that the reply would open. The ledger itself is not changed."""
        moment = max([now, *(one.last_active or 0 for one in self.sessions())]) + 0.001
        event = Event(f"final:{moment}", "", session, moment, "", AgentSaid(reply, final=True))
        # A reply changes nothing that `Claims` consults, so only its own state is copied.
        state = self._state["claims"].copy()
        state["records"] = dict(state["records"])
        state["sessions"] = {name: one.copy() for name, one in state["sessions"].items()}
        trial = Claims(state, self._runs, self.changes, self._failures)
        trial.observe(seen := Observation(event, self._root))
        said = iso(seen.time, precise=True)
        gaps = trial.findings(KnownItems({}, moment))
        return next((gap for gap in gaps if gap.live and gap.seen == said), None)

    def adopt_sessions(self, other: "Ledger") -> None:
        """Lists another ledger's sessions too, as they stand there, without their findings."""
        self._sessions.adopt(other._sessions)

    def forget_session(self, session: str) -> None:
        """For an adopted session whose conversation is about to be fed from its start."""
        self._sessions.forget(session)

    def recall(self, event: Event) -> None:
        """Updates a session's state from an event that no tracker is fed."""
        self._sessions.recall(event)

    def learn_from(self, other: "Ledger") -> None:
        """Takes the lessons and passes of an older session, whose ledger is then thrown away."""
        self._failures.learn_from(other._failures)
        self._slips.learn_from(other._slips)
        self._runs.learn_from(other._runs)
