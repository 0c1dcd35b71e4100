"""Everything that learns from events, saved and restored as one."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cockpit.base.settings import Settings
from cockpit.model.commands import Verdict
from cockpit.model.events import Event
from cockpit.model.items import Item
from cockpit.model.sessions import Signal
from cockpit.model.tree import FileState, TreeState

if TYPE_CHECKING:
    from cockpit.evidence.constraints import Constraints
    from cockpit.evidence.ledger import Ledger
    from cockpit.evidence.session_notes import SessionNotes
    from cockpit.evidence.turning_points import TurningPoints

_PARTS = ("ledger", "constraints", "turning_points", "notes")


class Observer:
    """Each part loads when it is first used: together they cost as much as Python's own start."""

    def __init__(self, root: str, settings: Settings, saved: dict[str, Any] | None = None) -> None:
        self._root = root
        self._settings = settings
        self._saved = saved or {}
        self._muted: set[str] = set(self._saved.get("muted", ()))

    @cached_property
    def ledger(self) -> "Ledger":
        from cockpit.evidence.ledger import Ledger

        return Ledger(self._root, self._settings, self._saved.get("ledger"))

    @cached_property
    def constraints(self) -> "Constraints":
        from cockpit.evidence.constraints import Constraints

        return Constraints(self._saved.get("constraints"))

    @cached_property
    def turning_points(self) -> "TurningPoints":
        from cockpit.evidence.turning_points import TurningPoints

        return TurningPoints(self._settings, self._saved.get("turning_points"))

    @cached_property
    def notes(self) -> "SessionNotes":
        from cockpit.evidence.session_notes import SessionNotes

        return SessionNotes(self._saved.get("notes"))

    @property
    def last_active(self) -> dict[str, float | None]:
        """By session. This and `tree` are the ledger's, and are known without loading it."""
        if self._is_saved("last_active"):
            return dict(self._saved["last_active"])
        return {session.id: session.last_active for session in self.ledger.sessions()}

    @property
    def tree(self) -> TreeState | None:
        if not self._is_saved("tree"):
            return self.ledger.tree
        if self._saved["tree"] is None:
            return None
        time, head, branch, watched, files = self._saved["tree"]
        dirty = {path: FileState(*state) for path, state in files.items()}
        return TreeState(time, head, branch, frozenset(dirty), {}, frozenset(watched), dirty)

    def _is_saved(self, name: str) -> bool:
        return name in self._saved and "ledger" not in vars(self)

    def feed(self, event: Event) -> Verdict | None:
        self.constraints.feed(event)
        verdict = self.ledger.feed(event)
        self.turning_points.feed(event, verdict)
        self.notes.feed(event, verdict)
        return verdict

    def findings(self, known: Sequence[Item], now: float) -> list[Item]:
        return [*self.ledger.findings(known, now), *self.constraints.findings()]

    def signals(self) -> list[Signal]:
        """Those whose cause has gone too, but none that came before watching began."""
        return [signal for signal in self.all_signals() if signal.key not in self._muted]

    def mute(self, session: str, *, still_running: bool) -> None:
        """Past events raise no prompts. A running session's full context is not a past event."""
        self._muted.update(
            signal.key
            for signal in self.all_signals()
            if signal.session == session
            and not (still_running and signal.active and signal.reason == "context")
        )

    def dump(self) -> dict[str, Any]:
        if self._saved and vars(self).keys().isdisjoint(_PARTS):
            return self._saved
        muted = self._muted and self._muted & {signal.key for signal in self.all_signals()}
        tree = self.tree
        return {
            **{part: getattr(self, part).dump() for part in _PARTS},
            "muted": sorted(muted),
            "last_active": self.last_active,
            "tree": tree and [tree.time, tree.head, tree.branch, sorted(tree.watched), tree.files],
        }

    def all_signals(self) -> list[Signal]:
        return [*self.ledger.signals(), *self.constraints.signals(), *self.turning_points.signals()]
