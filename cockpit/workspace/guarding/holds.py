"""Forced checkpoints: which sessions are held, what they restated, and a person's go-ahead."""

from cockpit.base.clock import HOUR
from cockpit.base.redaction import redact
from cockpit.guards import forced
from cockpit.model.guards import Advice, Hold
from cockpit.model.sessions import Session
from cockpit.workspace.guarding.memory import GuardMemory
from cockpit.workspace.workspace import Workspace

_LONGEST_RESTATEMENT = 4000
_STILL_AROUND = 4 * HOUR


def holds(workspace: Workspace) -> list[Hold]:
    """Newest first."""
    if not forced.applies(workspace.settings.guards):
        return []
    sessions = [one.id for one in workspace.watch.observer.ledger.sessions()]
    around = {*sessions[:1], *workspace.watch.active_within(_STILL_AROUND)}
    found = (_hold(workspace, session) for session in sessions if session in around)
    return [hold for hold in found if hold]


def advice(workspace: Workspace, session: str | None) -> list[Advice]:
    """For an edit. From the first that is blocked, only a person lifts the hold."""
    if session is None:
        return [forced.advice(hold) for hold in holds(workspace)[:1]]
    hold = _hold(workspace, session) if forced.applies(workspace.settings.guards) else None
    if hold is None:
        return []
    with GuardMemory(workspace.store).noting(session) as memory:
        memory["held"] = hold.why
    return [forced.advice(hold)]


def take_restatement(workspace: Workspace, session: str, reply: str | None) -> str:
    """Keeps a held session's reply, and returns what to tell the person."""
    memories = GuardMemory(workspace.store)
    if not (forced.applies(workspace.settings.guards) and "held" in memories.of(session)):
        return ""
    if reply:
        with memories.changing(session) as memory:
            memory["restatement"] = redact(reply.strip())[:_LONGEST_RESTATEMENT]
    return "cockpit: edits are paused until you run `cockpit acknowledge` in your own terminal."


def acknowledge(workspace: Workspace, hold: Hold) -> None:
    from cockpit.workspace.actions.trust import require_person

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
    why = memory.get("held") or forced.overdue(
        workspace.settings.guards, *_since_checkpoint(workspace, session)
    )
    return Hold(session, why, memory.get("restatement")) if why else None


def _since_checkpoint(workspace: Workspace, session: str) -> tuple[float, int]:
    from cockpit.workspace.teamwork.records import last_checkpoint_time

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
    observer = workspace.watch.observer
    own = next((one for one in observer.ledger.sessions() if one.id == session), Session("", ""))
    return observer.turning_points.worked(session), own.context.compactions
