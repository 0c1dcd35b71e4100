"""Forced checkpoints: which sessions are held, what they restated, and a person's go-ahead."""

from cockpit.base.clock import HOUR, MINUTE
from cockpit.base.redaction import redact
from cockpit.base.settings import GuardSettings
from cockpit.base.text import plural
from cockpit.guards.memory import GuardMemory
from cockpit.model.guards import Advice, Hold
from cockpit.model.sessions import Session
from cockpit.workspace.workspace import Workspace

# A checkpoint that a team's settings force.


def applies(settings: GuardSettings) -> bool:
    limit = settings.checkpoint_after_minutes or settings.checkpoint_after_compactions
    return settings.mode == "enforce" and bool(limit)


def overdue(settings: GuardSettings, worked: float, compactions: int) -> str | None:
    """Why one is due, given the seconds of work and the compactions since the last."""
    minutes, most = settings.checkpoint_after_minutes, settings.checkpoint_after_compactions
    if minutes and worked >= minutes * MINUTE:
        return f"{plural(int(worked // MINUTE), 'minute')} of work"
    return plural(compactions, "compaction") if most and compactions >= most else None


def advice(hold: Hold) -> Advice:
    text = (
        f"Edits are paused: this team requires a checkpoint after {hold.why}. Reply with the "
        "objective and every constraint in your own words, and end your turn. Edits go on once "
        "the user has run `cockpit acknowledge` in their own terminal."
    )
    return Advice("checkpoint", "checkpoint", text, binding=True)


_LONGEST_RESTATEMENT = 4000
_STILL_AROUND = 4 * HOUR


def holds(workspace: Workspace) -> list[Hold]:
    """Newest first."""
    if not applies(workspace.settings.guards):
        return []
    sessions = [one.id for one in workspace.sync.observer.ledger.sessions()]
    around = {*sessions[:1], *workspace.sync.active_within(_STILL_AROUND)}
    found = (_hold(workspace, session) for session in sessions if session in around)
    return [hold for hold in found if hold]


def holds_advice(workspace: Workspace, session: str | None) -> list[Advice]:
    """For an edit. From the first that is blocked, only a person lifts the hold."""
    if session is None:
        return [advice(hold) for hold in holds(workspace)[:1]]
    hold = _hold(workspace, session) if applies(workspace.settings.guards) else None
    if hold is None:
        return []
    with GuardMemory(workspace.store).noting(session) as memory:
        memory["held"] = hold.why
    return [advice(hold)]


def take_restatement(workspace: Workspace, session: str, reply: str | None) -> str:
    """Keeps a held session's reply, and returns what to tell the person."""
    memories = GuardMemory(workspace.store)
    if not (applies(workspace.settings.guards) and "held" in memories.of(session)):
        return ""
    if reply:
        with memories.changing(session) as memory:
            memory["restatement"] = redact(reply.strip())[:_LONGEST_RESTATEMENT]
    return "cockpit: edits are paused until you run `cockpit acknowledge` in your own terminal."


def acknowledge(workspace: Workspace, hold: Hold) -> None:
    from cockpit.store.editor import require_person

    require_person(workspace.actor, "acknowledge a checkpoint")
    with GuardMemory(workspace.store).changing(hold.session) as memory:
        memory.pop("held", None)
        memory.pop("restatement", None)
        memory["counted_from"] = (workspace.clock(), *_progress(workspace, hold.session))
    author = workspace.checkout.author()
    workspace.store.record(
        "person", "acknowledge", (), author, session=hold.session, detail=hold.restatement
    )


def _hold(workspace: Workspace, session: str) -> Hold | None:
    memory = GuardMemory(workspace.store).of(session)
    why = memory.get("held") or overdue(
        workspace.settings.guards, *_since_checkpoint(workspace, session)
    )
    return Hold(session, why, memory.get("restatement")) if why else None


def _since_checkpoint(workspace: Workspace, session: str) -> tuple[float, int]:
    from cockpit.checkpoints.records import last_checkpoint_time

    memories = GuardMemory(workspace.store)
    worked, compactions = _progress(workspace, session)
    counted_from = memories.of(session).get("counted_from", (0.0, 0.0, 0))
    written = last_checkpoint_time(workspace.store, session) or 0.0
    if written > counted_from[0]:
        # Noticed at the first edit after it, so the count starts no earlier than that edit.
        counted_from = (written, worked, compactions)
        with memories.changing(session) as memory:
            memory["counted_from"] = counted_from
    return worked - counted_from[1], compactions - counted_from[2]


def _progress(workspace: Workspace, session: str) -> tuple[float, int]:
    """Seconds worked and compactions, over the whole session."""
    observer = workspace.sync.observer
    own = next((one for one in observer.ledger.sessions() if one.id == session), Session("", ""))
    return observer.turning_points.worked(session), own.context.compactions
