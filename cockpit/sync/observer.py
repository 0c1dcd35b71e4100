"""Everything that learns from events: the ledger, corrections, turning points and notes."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from cockpit.base.settings import Settings
from cockpit.model.commands import Verdict
from cockpit.model.events import Event
from cockpit.model.items import Item
from cockpit.model.sessions import CompactionPoints, Signal
from cockpit.model.tree import TreeState
from cockpit.store.index import Index
from cockpit.store.state import StateKey, T

if TYPE_CHECKING:
    from cockpit.evidence.corrections import Corrections
    from cockpit.evidence.ledger import Ledger, TrackersState
    from cockpit.evidence.session_notes import SessionNotes
    from cockpit.evidence.turning_points import TurningPoints
    from cockpit.repo.branches import Lineage


class _Summary(NamedTuple):
    """What can be known without loading any part."""

    muted: frozenset[str]
    last_active: dict[str, float | None]
    tree: TreeState | None
    skipped: bool
    ended: frozenset[str]
    lasting_only: bool


_SUMMARY = StateKey[_Summary]("observer")


class Observer:
    """Saved in the index under its `name`. With no index, it starts empty.

    Each part is imported when first used: together they take as long as Python's own start.
    """

    def __init__(
        self,
        root: str,
        settings: Settings,
        index: Index | None = None,
        name: str = "live",
        points: CompactionPoints | None = None,
    ) -> None:
        self._points = points
        self._root = root
        self._settings = settings
        self._index = index
        self._name = name
        self._summary = self._get(_SUMMARY)
        self._muted = set(self._summary.muted if self._summary else ())
        self.skipped = bool(self._summary and self._summary.skipped)
        """Whether it has skipped part of a log, so that its findings are provisional."""
        self.lasting_only = bool(self._summary and self._summary.lasting_only)
        """Whether it reads an old session, and so looks only for tasks, lessons and rules."""

    @cached_property
    def _saved(self) -> "TrackersState | None":
        from cockpit.evidence.ledger import TRACKERS

        return self._get(TRACKERS)

    @cached_property
    def ledger(self) -> "Ledger":
        from cockpit.evidence.ledger import Ledger

        return Ledger(
            self._root, self._settings, self._saved and self._saved["ledger"], self._points
        )

    @cached_property
    def corrections(self) -> "Corrections":
        from cockpit.evidence.corrections import Corrections

        return Corrections(self._saved and self._saved["corrections"])

    @cached_property
    def turning_points(self) -> "TurningPoints":
        from cockpit.evidence.turning_points import TurningPoints

        return TurningPoints(self._settings, self._saved and self._saved["turning_points"])

    @cached_property
    def notes(self) -> "SessionNotes":
        from cockpit.evidence.session_notes import SessionNotes

        return SessionNotes(self._saved and self._saved["notes"])

    @property
    def last_active(self) -> dict[str, float | None]:
        """By session."""
        if self._summary and "ledger" not in vars(self):
            return self._summary.last_active
        return {session.id: session.last_active for session in self.ledger.sessions()}

    @property
    def ended(self) -> frozenset[str]:
        """The sessions that the user has left or cleared."""
        if self._summary and "ledger" not in vars(self):
            return self._summary.ended
        return frozenset(session.id for session in self.ledger.sessions() if session.ended)

    @property
    def tree(self) -> TreeState | None:
        if self._summary and "ledger" not in vars(self):
            return self._summary.tree
        return self.ledger.tree

    def feed(self, event: Event) -> Verdict | None:
        self.corrections.feed(event)
        verdict = self.ledger.feed(event, lasting_only=self.lasting_only)
        if not self.lasting_only:
            self.turning_points.feed(event, verdict)
            self.notes.feed(event, verdict)
        return verdict

    def findings(
        self, known: Sequence[Item], now: float, lineage: "Lineage | None" = None
    ) -> list[Item]:
        return [*self.ledger.findings(known, now, lineage), *self.corrections.findings()]

    def signals(self, *, muted_too: bool = False) -> list[Signal]:
        """Inactive ones included."""
        parts = self.ledger, self.corrections, self.turning_points
        raised = (signal for part in parts for signal in part.signals())
        return [signal for signal in raised if muted_too or signal.key not in self._muted]

    def mute(self, session: str, *, still_running: bool) -> None:
        """Past events raise no prompts. A running session's full context is not a past event."""
        self._muted.update(
            signal.key
            for signal in self.signals()
            if signal.session == session
            and not (still_running and signal.active and signal.reason == "context")
        )

    @property
    def loaded(self) -> bool:
        """Whether any part has been used, and so may have changed."""
        return "_saved" in vars(self)

    def save(self, index: Index, name: str = "live") -> None:
        from cockpit.evidence.ledger import TRACKERS, TrackersState

        state = TrackersState(
            ledger=self.ledger.state,
            corrections=self.corrections.state,
            turning_points=self.turning_points.state,
            notes=self.notes.state,
        )
        index.put(TRACKERS.of(name), state)
        muted = frozenset(self._muted & {signal.key for signal in self.signals(muted_too=True)})
        summary = _Summary(
            muted, self.last_active, self.tree, self.skipped, self.ended, self.lasting_only
        )
        index.put(_SUMMARY.of(name), summary)

    def take(self, index: Index, name: str) -> "Observer":
        """Moves the observer of that name out of the index. An empty one, if there is none."""
        from cockpit.evidence.ledger import TRACKERS

        other = Observer(self._root, self._settings, index, name, self._points)
        other._saved = other._get(TRACKERS)
        index.drop(_SUMMARY.of(name))
        index.drop(TRACKERS.of(name))
        return other

    def _get(self, key: StateKey[T]) -> T | None:
        return self._index.get(key.of(self._name)) if self._index else None
