"""What the guards answer before a tool call, at a prompt and at a final answer."""

import contextlib
import os
from collections.abc import Iterable

from cockpit.base.errors import CockpitError
from cockpit.base.redaction import redact
from cockpit.evidence.ledger import Ledger
from cockpit.guards import final
from cockpit.guards.decision import decide
from cockpit.model.guards import Advice, Answer, Deed
from cockpit.store.places import Places
from cockpit.store.store import Store
from cockpit.workspace.guarding import holds
from cockpit.workspace.guarding.memory import GuardMemory, listener_of
from cockpit.workspace.guarding.others_work import others_work
from cockpit.workspace.trail import modified_ns
from cockpit.workspace.workspace import Workspace

_SECONDS_FOR_LOGS = 0.2
_LONGEST_REPLY = 20_000


def guard_tool(
    workspace: Workspace, deed: Deed, session: str | None = None, subagent: str | None = None
) -> Answer:
    """With no `session` the answer is that for one which has been told nothing."""
    from cockpit.guards import tool_calls
    from cockpit.workspace.guarding.scenes import scene_of

    _catch_up(workspace)
    advice = tool_calls.advice(scene_of(workspace, session, subagent), deed)
    if any(one.key.startswith("repeat:") for one in advice):
        # Only git knows what a person has changed since the failure.
        workspace.catch_up(_SECONDS_FOR_LOGS)
        advice = tool_calls.advice(scene_of(workspace, session, subagent), deed)
    if deed.files:
        advice += holds.advice(workspace, session)
    if deed.files and session and not subagent:
        advice += others_work(workspace, session, mid_turn=True)
    return _answer(workspace, advice, session, subagent, deed)


def guard_prompt(workspace: Workspace, session: str) -> Answer:
    """A new turn begins: has anyone else worked here since the last?"""
    _catch_up(workspace)
    memories = GuardMemory(workspace.store)
    if "sent_back" in memories.of(session):
        with memories.noting(session) as memory:
            memory.pop("sent_back", None)
    return _answer(workspace, others_work(workspace, session, mid_turn=False), session)


def guard_final(
    workspace: Workspace,
    reply: str | None,
    session: str | None = None,
    *,
    sent_back: bool = False,
    hurried: bool = False,
) -> Answer:
    """With no `reply`, it judges what the log shows was said.

    A `hurried` caller cannot wait for a backlog of logs, and leaves the answer to `guard_late`.
    """
    if workspace.settings.guards.mode == "off":
        return Answer()
    workspace.catch_up(_SECONDS_FOR_LOGS if hurried else None)
    if workspace.watch.behind:
        if session:
            judge_later(workspace.places, session, reply, workspace.clock())
        return Answer()
    memories = GuardMemory(workspace.store)
    sent_back = sent_back or memories.of(session).get("sent_back", False)
    advice = _on_final(workspace, reply, session)
    if sent_back:
        advice = [one._replace(binding=False) for one in advice]
    given = memories.of(session).get("given", ())
    answer = _answer(workspace, [one for one in advice if one.key not in given], session)
    if session and answer.decision == "block":
        with memories.noting(session) as memory:
            memory["sent_back"] = True
    return answer


def judge_later(places: Places, session: str, reply: str | None, now: float) -> None:
    with GuardMemory(places).noting(session) as memory:
        memory["unjudged"] = (now, reply and redact(reply[-_LONGEST_REPLY:]))


def guard_late(workspace: Workspace, session: str, last_worked: float) -> Answer:
    """The doubt about an earlier answer that could not be judged in time. It never blocks."""
    memories = GuardMemory(workspace.store)
    if not (unjudged := memories.of(session).get("unjudged")):
        return Answer()
    workspace.catch_up(_SECONDS_FOR_LOGS)
    if workspace.watch.behind:
        return Answer()
    said, reply = unjudged
    advice = _on_final(workspace, None, session)
    if reply and not advice and last_worked <= said:
        # The log may lack the answer. Today's evidence can judge it while nothing has moved on.
        root, tree = workspace.checkout.root, workspace.watch.observer.ledger.tree
        paths = (os.path.join(root, path) for path in (tree.files if tree else ()))
        if all(modified_ns(path) / 1e9 <= said for path in paths):
            advice = _on_final(workspace, reply, session)
    late = [
        one._replace(text=f"About an earlier turn: {one.text}", binding=False) for one in advice
    ]
    answer = _answer(workspace, late, session)
    with memories.noting(session) as memory:
        memory.pop("unjudged", None)
    return answer


def give(
    store: Store,
    mode: str,
    advice: Iterable[Advice],
    session: str | None,
    subagent: str | None = None,
    deed: Deed | None = None,
) -> Answer:
    """Decides, and keeps a record where it can. It needs neither the store's lock nor a disk."""
    memories, listener = GuardMemory(store), session and listener_of(session, subagent)
    answer = decide(advice, mode, memories.of(listener).get("given", ()))
    if listener and answer.advice:
        with memories.noting(listener) as memory:
            keys = (*memory.get("given", ()), *(one.key for one in answer.advice))
            memory["given"] = list(dict.fromkeys(keys))
            if any(one.boundary == "agent-switch" for one in answer.advice):
                memory["looked"] = store.clock()
    subject = redact(deed.command or ", ".join(deed.files))[:200] if deed and answer.advice else ""
    with contextlib.suppress(CockpitError):
        for one in answer.advice:
            detail = "\n".join(filter(None, (redact(one.text), subject)))
            action = f"guard {answer.decision} {one.boundary}"
            store.record("observed", action, session=session, detail=detail)
    return answer


def _on_final(workspace: Workspace, reply: str | None, session: str | None) -> list[Advice]:
    from cockpit.agents.registry import blind_to

    ledger = workspace.watch.observer.ledger
    own = next((one for one in ledger.sessions() if session in (None, one.id)), None)
    if own and own.agent and "results" in blind_to(own.agent):
        return []
    speaker = own.id if own else session or "script"
    gap = final.standing_claim(workspace.items, speaker)
    if reply is None and (gap or session):
        return [final.advice(gap)] if gap else []
    trial = Ledger(workspace.checkout.root, workspace.settings, ledger.dump())
    words = "The tests pass." if reply is None else reply
    gap = final.unbacked_claim(trial, speaker, words, workspace.clock())
    return [(final.caution if reply is None else final.advice)(gap)] if gap else []


def _catch_up(workspace: Workspace) -> None:
    if not workspace.caught_up:
        workspace.catch_up(_SECONDS_FOR_LOGS, ask_git=False)


def _answer(
    workspace: Workspace,
    advice: Iterable[Advice],
    session: str | None,
    subagent: str | None = None,
    deed: Deed | None = None,
) -> Answer:
    return give(workspace.store, workspace.settings.guards.mode, advice, session, subagent, deed)
