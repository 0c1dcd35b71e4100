"""Forced checkpoints: which sessions are held, what they restated, and a person's go-ahead."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from cockpit.base.clock import HOUR, MINUTE
from cockpit.base.redaction import redact
from cockpit.base.settings import GuardSettings
from cockpit.base.text import plural
from cockpit.guards.memory import GuardMemory, SessionTotals
from cockpit.model.guards import Advice, Hold
from cockpit.repo.checkout import Checkout
from cockpit.store.store import Store
from cockpit.sync.service import Sync

if TYPE_CHECKING:
    from cockpit.store.editor import Author

_LONGEST_RESTATEMENT = 4000
_ACTIVE_WITHIN = 4 * HOUR


class Holds:
    """`last_checkpoint` gives the time of a session's newest explicit checkpoint."""

    def __init__(
        self,
        checkout: Checkout,
        store: Store,
        sync: Sync,
        last_checkpoint: Callable[[str], float | None],
    ) -> None:
        self._checkout, self._store, self._sync = checkout, store, sync
        self._last_checkpoint = last_checkpoint
        self._settings = sync.settings.guards
        self._memory = GuardMemory(store.paths)

    def current(self) -> list[Hold]:
        """Newest first."""
        if not applies(self._settings):
            return []
        sessions = [one.id for one in self._sync.sessions()]
        active = {*sessions[:1], *self._sync.active_within(_ACTIVE_WITHIN)}
        found = (self._hold(session) for session in sessions if session in active)
        return [hold for hold in found if hold]

    def before_edit(self, session: str | None) -> list[Advice]:
        """From the first edit that is blocked, only a person lifts the hold."""
        if session is None:
            return [advice(hold) for hold in self.current()[:1]]
        hold = self._hold(session) if applies(self._settings) else None
        if hold is None:
            return []
        with self._memory.try_changing(session) as memory:
            memory["held"] = hold.why
        return [advice(hold)]

    def take_restatement(self, session: str, reply: str | None) -> str:
        """Keeps a held session's reply, and returns what to tell the person."""
        if not (applies(self._settings) and "held" in self._memory.of(session)):
            return ""
        if reply:
            with self._memory.changing(session) as memory:
                memory["restatement"] = redact(reply.strip())[:_LONGEST_RESTATEMENT]
        return "cockpit: edits are paused until you run `cockpit acknowledge` in your own terminal."

    def acknowledge(self, hold: Hold, actor: "Author") -> None:
        from cockpit.store.editor import require_person  # slow to import, and no hook needs it

        require_person(actor, "acknowledge a checkpoint")
        with self._memory.changing(hold.session) as memory:
            memory.pop("held", None)
            memory.pop("restatement", None)
            memory["counted_from"] = self._totals(hold.session, self._store.clock())
        author = self._checkout.author()
        self._store.record(
            "person", "acknowledge", (), author, session=hold.session, detail=hold.restatement
        )

    def _hold(self, session: str) -> Hold | None:
        memory = self._memory.of(session)
        why = memory.get("held") or self._overdue(session)
        return Hold(session, why, memory.get("restatement")) if why else None

    def _overdue(self, session: str) -> str | None:
        """Why a checkpoint is due, if one is."""
        start = self._memory.of(session).get("counted_from", SessionTotals())
        now = self._totals(session, self._last_checkpoint(session) or 0.0)
        if now.checkpoint_time > start.checkpoint_time:
            # Noticed at the first edit after it, so the count starts no earlier than that edit.
            with self._memory.changing(session) as memory:
                memory["counted_from"] = start = now
        worked, compactions = now.worked - start.worked, now.compactions - start.compactions
        minutes = self._settings.checkpoint_after_minutes
        if minutes and worked >= minutes * MINUTE:
            return f"{plural(int(worked // MINUTE), 'minute')} of work"
        most = self._settings.checkpoint_after_compactions
        return plural(compactions, "compaction") if most and compactions >= most else None

    def _totals(self, session: str, checkpoint_time: float) -> SessionTotals:
        own = self._sync.session(session)
        compactions = own.context.compactions if own else 0
        return SessionTotals(checkpoint_time, self._sync.worked(session), compactions)


def applies(settings: GuardSettings) -> bool:
    limit = settings.checkpoint_after_minutes or settings.checkpoint_after_compactions
    return settings.mode == "enforce" and bool(limit)


def advice(hold: Hold) -> Advice:
    text = (
        f"Edits are paused: this team requires a checkpoint after {hold.why}. Reply with the "
        "objective and every constraint in your own words, and end your turn. Edits go on once "
        "the user has run `cockpit acknowledge` in their own terminal."
    )
    return Advice("checkpoint", "checkpoint", text, binding=True)
