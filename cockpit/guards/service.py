"""What the guards answer before a tool call, at a prompt and at a final answer."""

import contextlib
import os
import zlib
from collections.abc import Container, Iterable

from cockpit.base.clock import iso
from cockpit.base.errors import CockpitError
from cockpit.base.redaction import is_redacted, redact
from cockpit.brief.render import code, inline, quotation
from cockpit.evidence.ledger import Ledger
from cockpit.guards import holds
from cockpit.guards.agent_switch import others_work
from cockpit.guards.memory import GuardMemory, listener_of
from cockpit.guards.trail import modified_ns
from cockpit.model.events import AgentSaid, Event
from cockpit.model.guards import Advice, Answer, ToolCall
from cockpit.model.items import Item
from cockpit.store.paths import StorePaths
from cockpit.store.store import Store
from cockpit.workspace.workspace import Workspace

# From each boundary's advice to one answer.


def decide(advice: Iterable[Advice], mode: str, given: Container[str] = ()) -> Answer:
    """A block comes every time, and alone. Anything else is said once."""
    if mode == "off":
        return Answer()
    distinct = {one.key: one for one in advice}.values()
    if mode == "enforce" and (binding := tuple(one for one in distinct if one.binding)):
        return Answer("block", binding)
    fresh = tuple(one for one in distinct if one.key not in given)
    return Answer("reground", fresh) if fresh else Answer()


# A final answer that claims a success which the evidence does not back.

_CLAIM = "claim:"


def unbacked_claim(trial: Ledger, session: str, reply: str, now: float) -> Item | None:
    """The gap that the reply would open in `trial`, a copy of the ledger to try it on."""
    moment = max([now, *(one.last_active or 0 for one in trial.sessions())]) + 0.001
    trial.feed(Event(f"final:{moment}", "", session, moment, "", AgentSaid(reply, final=True)))
    gap = standing_claim(trial.findings((), moment), session)
    return gap if gap and gap.seen == iso(round(moment, 3), precise=True) else None


def standing_claim(items: Iterable[Item], session: str) -> Item | None:
    return next((item for item in items if item.key == _CLAIM + session and item.live), None)


def advice(gap: Item) -> Advice:
    said, _, doubt = gap.title.rpartition("; ")
    words = inline(said.removeprefix("Said "))
    text = f"The answer says {words}, but {doubt}{_grounds(gap)}. {_remedy(gap)}"
    # A run whose result the log hides may well have passed.
    return Advice(_key(gap, doubt), "final-answer", text, binding="unknown" not in doubt)


def caution(gap: Item) -> Advice:
    """For when the answer's words are not known."""
    doubt = gap.title.rpartition("; ")[2]
    text = f"Nothing backs a claim that the tests pass: {doubt}{_grounds(gap)}. {_remedy(gap)}"
    return Advice(_key(gap, doubt), "final-answer", text)


def _grounds(gap: Item) -> str:
    if len(gap.evidence) > 1 and (printed := gap.evidence[0].quote):
        return f" ({quotation(printed)})"
    return f" ({', '.join(map(code, gap.files[:3]))})" if gap.files else ""


def _remedy(gap: Item) -> str:
    check = code(gap.check) if gap.check and not is_redacted(gap.check) else "the check"
    return f"Run {check} and report its result, or say that it is unverified."


def _key(gap: Item, doubt: str) -> str:
    grounds = repr((doubt, gap.files, gap.evidence[:-1])).encode(errors="replace")
    return f"final:{zlib.crc32(grounds):x}"


_SECONDS_FOR_LOGS = 0.2
_LONGEST_REPLY = 20_000


def guard_tool(
    workspace: Workspace,
    tool_call: ToolCall,
    session: str | None = None,
    subagent: str | None = None,
) -> Answer:
    """With no `session` the answer is that for one which has been told nothing."""
    from cockpit.guards import tool_calls
    from cockpit.guards.gather import guard_context

    _catch_up(workspace)
    advice = tool_calls.advice(guard_context(workspace, session, subagent), tool_call)
    if any(one.key.startswith("repeat:") for one in advice):
        # Only git knows what a person has changed since the failure.
        workspace.catch_up(_SECONDS_FOR_LOGS)
        advice = tool_calls.advice(guard_context(workspace, session, subagent), tool_call)
    if tool_call.files:
        advice += holds.holds_advice(workspace, session)
    if tool_call.files and session and not subagent:
        advice += others_work(workspace, session, mid_turn=True)
    return _answer(workspace, advice, session, subagent, tool_call)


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
    if workspace.sync.behind:
        if session:
            judge_later(workspace.paths, session, reply, workspace.clock())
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


def judge_later(places: StorePaths, session: str, reply: str | None, now: float) -> None:
    with GuardMemory(places).noting(session) as memory:
        memory["unjudged"] = (now, reply and redact(reply[-_LONGEST_REPLY:]))


def guard_late(workspace: Workspace, session: str, last_worked: float) -> Answer:
    """The doubt about an earlier answer that could not be judged in time. It never blocks."""
    memories = GuardMemory(workspace.store)
    if not (unjudged := memories.of(session).get("unjudged")):
        return Answer()
    workspace.catch_up(_SECONDS_FOR_LOGS)
    if workspace.sync.behind:
        return Answer()
    said, reply = unjudged
    advice = _on_final(workspace, None, session)
    if reply and not advice and last_worked <= said:
        # The log may lack the answer. Today's evidence can judge it while nothing has moved on.
        root, tree = workspace.checkout.root, workspace.sync.observer.ledger.tree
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
    tool_call: ToolCall | None = None,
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
    subject = (
        redact(tool_call.command or ", ".join(tool_call.files))[:200]
        if tool_call and answer.advice
        else ""
    )
    with contextlib.suppress(CockpitError):
        for one in answer.advice:
            detail = "\n".join(filter(None, (redact(one.text), subject)))
            action = f"guard {answer.decision} {one.boundary}"
            store.record("observed", action, session=session, detail=detail)
    return answer


def _on_final(workspace: Workspace, reply: str | None, session: str | None) -> list[Advice]:
    from cockpit.agents.registry import blind_to

    ledger = workspace.sync.observer.ledger
    own = next((one for one in ledger.sessions() if session in (None, one.id)), None)
    if own and own.agent and "results" in blind_to(own.agent):
        return []
    speaker = own.id if own else session or "script"
    gap = standing_claim(workspace.items, speaker)
    if reply is None and (gap or session):
        return [advice(gap)] if gap else []
    trial = Ledger(workspace.checkout.root, workspace.settings, ledger.dump())
    words = "The tests pass." if reply is None else reply
    gap = unbacked_claim(trial, speaker, words, workspace.clock())
    return [(caution if reply is None else advice)(gap)] if gap else []


def _catch_up(workspace: Workspace) -> None:
    if not workspace.caught_up:
        workspace.catch_up(_SECONDS_FOR_LOGS, ask_git=False)


def _answer(
    workspace: Workspace,
    advice: Iterable[Advice],
    session: str | None,
    subagent: str | None = None,
    tool_call: ToolCall | None = None,
) -> Answer:
    return give(
        workspace.store, workspace.settings.guards.mode, advice, session, subagent, tool_call
    )
