"""What the guards answer before a tool call, at a prompt and at a final answer."""

import contextlib
import time
from collections.abc import Callable, Container, Iterable

from cockpit.agents.registry import blind_to
from cockpit.base.errors import BusyError, CockpitError
from cockpit.base.files import Lock
from cockpit.base.redaction import redact
from cockpit.guards import holds, turns
from cockpit.guards.context import GuardContext, unapproved_files
from cockpit.guards.memory import GuardMemory, recipient_of
from cockpit.model.guards import Advice, Answer, Hold, ToolCall
from cockpit.model.hooks import Triggers
from cockpit.model.tree import TreeState
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import run_git
from cockpit.store.paths import StorePaths
from cockpit.store.settings import load_settings
from cockpit.store.store import Store
from cockpit.store.view import retired_by
from cockpit.sync.deliveries import items_in_context
from cockpit.sync.service import Sync

# Any command may change something unseen, so after a few a failure may have been fixed.
COMMANDS_UNTIL_IN_DOUBT = 3
_SECONDS_FOR_LOGS = 0.2


class Guards:
    """The caller catches up first. `catch_up` is for the answers that also need to ask git."""

    def __init__(
        self,
        checkout: Checkout,
        store: Store,
        sync: Sync,
        catch_up: Callable[[float], None],
        last_checkpoint: Callable[[str], float | None],
    ) -> None:
        self._checkout, self._store, self._sync = checkout, store, sync
        self._catch_up = catch_up
        self._settings = sync.settings.guards
        self._memory = GuardMemory(store.paths)
        self.holds = holds.Holds(checkout, store, sync, last_checkpoint)

    def before_tool(
        self, tool_call: ToolCall, session: str | None = None, subagent: str | None = None
    ) -> Answer:
        """With no `session` the answer is that for one which has been told nothing."""
        from cockpit.guards import tool_calls  # loads the parser, which a prompt does not need

        advice = tool_calls.advice(self._context(session, subagent), tool_call)
        if any(one.key.startswith("repeat:") for one in advice):
            # Only git knows what a person has changed since the failure.
            self._catch_up(_SECONDS_FOR_LOGS)
            advice = tool_calls.advice(self._context(session, subagent), tool_call)
        if tool_call.files:
            advice += self.holds.before_edit(session)
        if tool_call.files and session and not subagent:
            advice += self._others_work(session, mid_turn=True)
        return _decide_and_record(
            self._store, self._settings.mode, advice, session, subagent, tool_call
        )

    def triggers(self, session: str, subagent: str | None, files: Iterable[str]) -> Triggers | None:
        """What a tool call must match for `before_tool` to advise. None when guards are off."""
        from cockpit.guards import tool_calls  # as above

        if self._settings.mode == "off":
            return None
        own = self._sync.session(session)
        known_files = (*files, *(own.files_edited if own else ()))
        return tool_calls.triggers(self._context(session, subagent), self._settings, known_files)

    def reported_sessions(self, session: str, subagent: str | None) -> set[str]:
        """The other sessions whose work this one has been told of."""
        return turns.reported_sessions(self._memory.given(recipient_of(session, subagent)))

    def at_prompt(self, session: str) -> Answer:
        """A new turn begins: has anyone else worked here since the last?"""
        if "sent_back" in self._memory.of(session):
            with self._memory.try_changing(session) as memory:
                memory.pop("sent_back", None)
        return self._give(self._others_work(session, mid_turn=False), session)

    def at_final_answer(
        self, reply: str | None, session: str | None = None, *, sent_back: bool = False
    ) -> Answer:
        """With no `reply`, it judges what the log shows was said.

        While logs are still unread, the answer is left to `late_claim_advice`.
        """
        if self._settings.mode == "off":
            return Answer()
        if self._sync.behind:
            if session:
                self._memory.judge_later(session, reply, self._store.clock())
            return Answer()
        known = self._memory.of(session)
        advice = self._claim_advice(reply, session)
        if sent_back or known.get("sent_back"):
            advice = [one._replace(binding=False) for one in advice]
        given = known.get("given", ())
        answer = self._give([one for one in advice if one.key not in given], session)
        if session and answer.decision == "block":
            with self._memory.try_changing(session) as memory:
                memory["sent_back"] = True
        return answer

    def late_claim_advice(self, session: str, last_worked: float) -> Answer:
        """Advice on an earlier answer that could not be judged in time. It never blocks."""
        if not (unjudged := self._memory.of(session).get("unjudged")):
            return Answer()
        self._catch_up(_SECONDS_FOR_LOGS)
        if self._sync.behind:
            return Answer()
        advice = self._claim_advice(None, session)
        if unjudged.reply and not advice and last_worked <= unjudged.time:
            # The log may lack the answer. Today's evidence can judge it while nothing has moved on.
            root, files = self._checkout.root, (self._sync.tree or TreeState()).dirty
            if all(turns.modified(root, path) <= unjudged.time for path in files):
                advice = self._claim_advice(unjudged.reply, session)
        late = [
            one._replace(text=f"About an earlier turn: {one.text}", binding=False) for one in advice
        ]
        answer = self._give(late, session)
        with self._memory.try_changing(session) as memory:
            memory.pop("unjudged", None)
        return answer

    def _context(self, session: str | None, subagent: str | None) -> GuardContext:
        sent = None if subagent else self._sync.deliveries.sessions.get(session or "")
        return GuardContext(
            root=self._checkout.root,
            items=self._store.items,
            session=session,
            branch=self._checkout.branch(),
            delivered=sent["items"] if sent and not sent["lost"] else (),
            given=self._memory.given(session and recipient_of(session, subagent)),
            unchanged=self._sync.unchanged_failures(COMMANDS_UNTIL_IN_DOUBT),
            ignores=(self._sync.tree or TreeState()).ignores,
            unapproved=unapproved_files(self._store),
        )

    def _others_work(self, session: str, *, mid_turn: bool) -> list[Advice]:
        memory = self._memory.of(session)
        return turns.switch_advice(self._checkout, self._sync, session, memory, mid_turn=mid_turn)

    def _claim_advice(self, reply: str | None, session: str | None) -> list[Advice]:
        own = next((one for one in self._sync.sessions() if session in (None, one.id)), None)
        if own and own.agent and "results" in blind_to(own.agent):
            return []
        speaker = own.id if own else session or "script"
        gap = turns.open_claim(self._store.items, speaker)
        if reply is None and (gap or session):
            return [turns.claim_advice(gap)] if gap else []
        words = "The tests pass." if reply is None else reply
        if not (gap := self._sync.unbacked_claim(speaker, words, self._store.clock())):
            return []
        return [turns.caution(gap) if reply is None else turns.claim_advice(gap)]

    def _give(self, advice: Iterable[Advice], session: str | None) -> Answer:
        return _decide_and_record(self._store, self._settings.mode, advice, session)


def decide(advice: Iterable[Advice], mode: str, given: Container[str] = ()) -> Answer:
    """A block comes every time, and alone. Anything else is said once."""
    if mode == "off":
        return Answer()
    distinct = {one.key: one for one in advice}.values()
    if mode == "enforce" and (binding := tuple(one for one in distinct if one.binding)):
        return Answer("block", binding)
    fresh = tuple(one for one in distinct if one.key not in given)
    return Answer("reground", fresh) if fresh else Answer()


def _decide_and_record(
    store: Store,
    mode: str,
    advice: Iterable[Advice],
    session: str | None,
    subagent: str | None = None,
    tool_call: ToolCall | None = None,
) -> Answer:
    """Keeps a record where it can. It needs neither the store's lock nor a disk."""
    memories, recipient = GuardMemory(store.paths), session and recipient_of(session, subagent)
    answer = decide(advice, mode, memories.given(recipient))
    if not answer.advice:
        return answer
    if recipient:
        with memories.try_changing(recipient) as memory:
            keys = (*memory.get("given", ()), *(one.key for one in answer.advice))
            memory["given"] = list(dict.fromkeys(keys))
            if any(one.boundary == "agent-switch" for one in answer.advice):
                memory["looked"] = store.clock()
    subject = redact(tool_call.command or ", ".join(tool_call.files))[:200] if tool_call else ""
    with contextlib.suppress(CockpitError):
        for one in answer.advice:
            detail = "\n".join(filter(None, (redact(one.text), subject)))
            action = f"guard {answer.decision} {one.boundary}"
            store.record("observed", action, session=session, detail=detail)
    return answer


# Advice from the rules' files alone, for when the store is locked or the index cannot be opened.


def store_is_busy(paths: StorePaths) -> bool:
    try:
        with Lock(paths.in_local("lock"), 0):
            return False
    except (BusyError, OSError):
        return True


def guard_from_files(
    paths: StorePaths, tool_call: ToolCall, session: str, subagent: str | None
) -> Answer:
    """What rules and risky commands call for. It reads no log, and need write nothing."""
    from cockpit.guards import tool_calls  # as in `before_tool`

    store = Store(paths, time.time, 0, cached=False)
    settings = load_settings(store)[0].guards
    if settings.mode == "off":
        return Answer()
    items = store.read_kinds("rule", "decision")
    retired = retired_by(items)
    memories = GuardMemory(paths)
    context = GuardContext(
        paths.root,
        [item for item in items if item.id not in retired],
        session,
        delivered=() if subagent else items_in_context(paths, session),
        given=memories.given(recipient_of(session, subagent)),
        ignores=lambda path: run_git(paths.root, "check-ignore", "--", path) is not None,
        unapproved=unapproved_files(store),
    )
    advice = tool_calls.advice(context, tool_call)
    if tool_call.files and holds.applies(settings) and (why := memories.of(session).get("held")):
        advice.append(holds.advice(Hold(session, why)))
    return _decide_and_record(store, settings.mode, advice, session, subagent, tool_call)
