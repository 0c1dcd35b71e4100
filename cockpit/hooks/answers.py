"""What a hook does at each moment of a session.

Each moment imports only what it turns out to need, since most end before opening the workspace.
"""

import contextlib
import sqlite3
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cockpit.agents.adapter import HookAnswer, HookCall
from cockpit.base.errors import CockpitError
from cockpit.hooks import show_if_debugging
from cockpit.hooks.skip_cache import (
    ACTIVITY_FILE,
    Activity,
    can_skip_prompt,
    can_skip_stop,
    has_messages,
)
from cockpit.repo.checkout import find_checkout
from cockpit.store.paths import StorePaths
from cockpit.sync.hook_notes import read_note, session_at_work, write_note
from cockpit.sync.ui_lock import panes_are_open

if TYPE_CHECKING:
    from cockpit.model.events import Happening
    from cockpit.model.guards import Answer, ToolCall
    from cockpit.workspace.workspace import Workspace

# Seconds to wait for another process. The agent is waiting too.
_LOCK_TIMEOUT = 0.3
# How long to spend on a backlog of logs. What is left waits for the next call.
_SECONDS_AT_START = 1.0
_SECONDS_MID_SESSION = 0.2
_MOST_FILES_LOGGED = 20
_STATES = {"start": "finished", "prompt": "working", "after-tool": "working", "end": "ended"}
# Seconds until a log must exist. A client may write its first line after the first prompt.
_LOG_DUE = {"prompt": 60.0, "after-tool": 60.0, "stop": 0.0}
_UNAVAILABLE = (CockpitError, OSError, sqlite3.Error)
_FROM_THE_USER = "The user sends you this through cockpit. Deal with it, then carry on:"


def answer(agent: str, call: HookCall) -> HookAnswer:
    if call.may_be_subagent:
        call = _with_parent(agent, call)
    hook = _Hook(agent, call)
    # A compaction comes in mid-turn as well as between turns.
    if call.moment in _STATES and call.start != "compact":
        hook.note(_STATES[call.moment])
    given = hook.with_messages(_answer(hook, call))
    if call.moment == "stop":
        hook.note("working" if given.block and not call.sent_back else "finished")
    return given


def _with_parent(agent: str, call: HookCall) -> HookCall:
    """A conversation that never started nor had a prompt works for one that is in mid-turn."""
    local = StorePaths.of(find_checkout(call.launched_in or call.cwd)).local
    parent = None if read_note(local, agent, call.session) else session_at_work(local, agent)
    if parent is None:
        return call
    events = tuple(one._replace(session=parent, subagent=call.session) for one in call.events)
    return call._replace(session=parent, subagent=call.session, events=events)


def _answer(hook: "_Hook", call: HookCall) -> HookAnswer:
    if call.moment == "before-tool" and (call.command or call.files):
        return hook.before_tool()
    unheard = call.moment == "after-tool" and not call.heard
    if call.subagent or unheard or call.moment == "before-tool":
        if call.events:
            hook.open()
        return HookAnswer()
    return {
        "start": hook.start,
        "prompt": hook.prompt,
        "after-tool": hook.after_tool,
        "stop": hook.stop,
        "before-compact": hook.before_compact,
        "end": hook.end,
    }[call.moment]()


class _Hook:
    def __init__(self, agent: str, call: HookCall) -> None:
        self._agent, self._call, self._session = agent, call, call.session
        # The agent's present folder follows its `cd`, perhaps out of the repo.
        self._folder = call.launched_in or call.cwd
        self._checkout = find_checkout(self._folder)
        self._paths = StorePaths.of(self._checkout)
        self._activity = Activity(self._paths.for_worktree(ACTIVITY_FILE), call.session)

    def note(self, state: str) -> None:
        if not self._call.subagent:
            new = self._call.moment == "start"
            write_note(self._paths.local, self._agent, self._session, state, new=new)

    def open(self, seconds: float = _SECONDS_MID_SESSION, *, ask_git: bool = False) -> "Workspace":
        """The workspace, caught up, and with what only the payload knows."""
        from cockpit.workspace.workspace import Workspace

        call, workspace = self._call, Workspace(self._folder, lock_timeout=_LOCK_TIMEOUT)
        log_path = "" if call.subagent else call.log_path or ""
        workspace.sync.named_logs[call.session] = self._agent, log_path
        if call.moment in _LOG_DUE and not call.subagent:
            workspace.sync.expect_log(self._agent, call.session, log_path, _LOG_DUE[call.moment])
        if call.events:
            workspace.catch_up(_SECONDS_MID_SESSION, ask_git=False)
            for event in call.events:
                workspace.sync.record(event)
        workspace.catch_up(seconds, ask_git=ask_git)
        if call.window and not call.subagent:
            self._note_window(workspace, call.window)
        return workspace

    def _note_window(self, workspace: "Workspace", window: int) -> None:
        from cockpit.model.events import LimitsReported

        session, limit = workspace.sync.session(self._session), self._call.compacts_at
        known = session and session.context
        # Use above the client's figure proves it wrong.
        if not (known and known.assumed and (known.tokens or 0) <= window):
            return
        if known.window != window or (limit and (known.compacts_at or 0) > limit):
            self._record(workspace, LimitsReported(window, limit))

    def _record(self, workspace: "Workspace", what: "Happening") -> None:
        from cockpit.model.events import Event

        now, root = workspace.clock(), workspace.checkout.root
        name = f"{type(what).__name__}:{self._session}:{now}"
        workspace.sync.record(Event(name, self._agent, self._session, now, root, what))

    def start(self) -> HookAnswer:
        try:
            from cockpit.hooks.skip_records import forget

            workspace = self.open(_SECONDS_AT_START, ask_git=True)
            forget(workspace, self._session)
            brief = workspace.delivery.at_start(self._session, self._call.start or "startup")
            return HookAnswer(context=brief)
        except Exception:
            from cockpit.brief.service import read_last_brief

            show_if_debugging()
            return HookAnswer(context=read_last_brief(self._paths))

    def prompt(self) -> HookAnswer:
        call, session, activity = self._call, self._session, self._activity
        due = activity.is_owed() or activity.shows_others_work(
            self._paths.root, self._checkout.reflog
        )
        activity.add("prompt")
        if not (due or call.events) and can_skip_prompt(self._paths, session, call.text or ""):
            return HookAnswer()
        from cockpit.hooks.skip_records import forget, save_turn_limits

        context = advice = doubt = notice = ""
        with _unless_unavailable():
            workspace = self.open()
            if call.heard:
                if workspace.delivery.lacks_brief(session):
                    forget(workspace, session)
                context = workspace.delivery.at_prompt(session, call.text or "")
            doubt = self._late_doubt(workspace)
            advice = workspace.guards.at_prompt(session).message
            panes = panes_are_open(self._paths)
            notice = "" if panes else workspace.delivery.urgent_notice(session)
            save_turn_limits(workspace, session, all_said=not (panes or notice))
        passed_on = self._passed_on(_joined(doubt, advice), heard=call.heard)
        return HookAnswer(_joined(context, passed_on), notice=_joined(doubt, notice))

    def before_tool(self) -> HookAnswer:
        from cockpit.guards.tool_calls import tool_call_of

        call = self._call
        tool_call = tool_call_of(self._paths.root, call.cwd, call.command, call.files)
        guarded = self._guard(tool_call)
        if guarded.decision == "block":
            if any(advice.boundary == "checkpoint" for advice in guarded.advice):
                self._activity.add("owed")
            return HookAnswer(block=guarded.message)
        for path in tool_call.files[:_MOST_FILES_LOGGED]:
            self._activity.add("edit", path)
        if call.command:
            self._activity.add("command", call.command)
        advice = guarded.message
        return HookAnswer(context=advice if call.heard else self._passed_on(advice, heard=False))

    def _guard(self, tool_call: "ToolCall") -> "Answer":
        from cockpit.guards.service import guard_from_files, store_is_busy
        from cockpit.hooks.skip_records import save_tool_rules

        call, guarded = self._call, None
        # A payload's events are in no log, so they are worth the wait.
        if not call.events and store_is_busy(self._paths):
            guarded = guard_from_files(self._paths, tool_call, call.session, call.subagent)
            if guarded.advice:
                return guarded
        try:
            workspace = self.open()
            guarded = workspace.guards.before_tool(tool_call, call.session, call.subagent)
            if not (guarded.advice and store_is_busy(self._paths)):
                save_tool_rules(
                    workspace, self._agent, call.session, call.subagent, tool_call.files
                )
        except Exception as error:
            guarded = guarded or guard_from_files(
                self._paths, tool_call, call.session, call.subagent
            )
            if not (guarded.advice or isinstance(error, _UNAVAILABLE)):
                raise
            show_if_debugging()
        return guarded

    def after_tool(self) -> HookAnswer:
        from cockpit.hooks.skip_records import forget

        brief = doubt = ""
        with _unless_unavailable():
            workspace = self.open()
            if brief := workspace.delivery.after_tool(self._session):
                forget(workspace, self._session)
            doubt = self._late_doubt(workspace)
        return HookAnswer(context=_joined(brief, self._passed_on(doubt, heard=True)))

    def stop(self) -> HookAnswer:
        from cockpit.evidence.claim_patterns import claims_in

        call, session = self._call, self._session
        is_owed, may_loop = self._activity.is_owed(), self._activity.shows_repeats()
        self._activity.add("stop")
        claims = call.text is None or bool(claims_in(call.text))
        if not (claims or is_owed or call.events) and (
            (not may_loop and can_skip_stop(self._paths, session)) or panes_are_open(self._paths)
        ):
            return HookAnswer()
        from cockpit.guards.memory import GuardMemory
        from cockpit.hooks.skip_records import renew_turn_limits

        judged, doubt, paused, notice = not claims, "", "", ""
        with _unless_unavailable():
            workspace = self.open(ask_git=claims)
            guards = workspace.guards
            if claims:
                guarded = guards.at_final_answer(call.text, session, sent_back=call.sent_back)
                if guarded.decision == "block":
                    self._activity.add("owed")
                    return HookAnswer(block=guarded.message)
                judged, doubt = True, guarded.message
            else:
                doubt = self._late_doubt(workspace)
            paused = guards.holds.take_restatement(session, call.text) if is_owed else ""
            if not panes_are_open(self._paths):
                notice = workspace.delivery.urgent_notice(session)
                if not notice:
                    renew_turn_limits(workspace, session)
        if not judged:
            GuardMemory(self._paths).judge_later(session, call.text, time.time())
        # Context at a stop would restart the turn, so the agent hears this at the next prompt.
        self._passed_on(doubt, heard=False)
        return HookAnswer(notice=_joined(doubt, paused, notice))

    def before_compact(self) -> HookAnswer:
        workspace = self.open()
        workspace.checkpoints.save_automatic(self._session, "before a compaction")
        return HookAnswer(context=workspace.delivery.before_compaction(self._session))

    def end(self) -> HookAnswer:
        from cockpit.model.events import SessionEnded

        workspace = self.open(ask_git=True)
        if workspace.sync.session(self._session):
            self._record(workspace, SessionEnded(self._call.cleared))
        workspace.checkpoints.save_automatic(self._session, "the session ended")
        return HookAnswer()

    def with_messages(self, plain: HookAnswer) -> HookAnswer:
        """Adds what the person has written to the session, if this answer can carry it."""
        call = self._call
        if call.subagent or call.moment in ("before-compact", "end"):
            return plain
        if not has_messages(self._paths.local, self._session):
            return plain
        from cockpit.agents.registry import hook_dialect
        from cockpit.model.briefs import HOOK_BYTES
        from cockpit.store.outbox import Outbox

        dialect = hook_dialect(self._agent)
        # At a stop, only sending the agent back puts text before it.
        blocks = bool(plain.block) or call.moment == "stop"
        if dialect is None or (call.sent_back if blocks else not call.heard):
            return plain

        def carrying(texts: Sequence[str]) -> HookAnswer:
            if blocks:
                return plain._replace(block=_joined(plain.block or "", _FROM_THE_USER, *texts))
            return plain._replace(context=_joined(plain.context or "", _FROM_THE_USER, *texts))

        def fits(texts: Sequence[str]) -> bool:
            longer = carrying(texts)
            size = len((longer.block or longer.context or "").encode(errors="replace"))
            # Each client takes text at only some moments.
            is_sent = dialect.render(call, longer) != dialect.render(call, plain)
            return size <= HOOK_BYTES and is_sent

        with _unless_unavailable():
            if texts := Outbox(self._paths).deliver(self._session, time.time(), fits):
                return carrying(texts)
        return plain

    def _late_doubt(self, workspace: "Workspace") -> str:
        return workspace.guards.late_claim_advice(
            self._session, self._activity.last_worked()
        ).message

    def _passed_on(self, advice: str, *, heard: bool) -> str:
        """Advice that cannot reach the model now waits for the next call that can."""
        from cockpit.guards.memory import GuardMemory

        memories = GuardMemory(self._paths)
        if advice and not heard:
            memories.defer(self._session, advice)
        said = _joined(memories.take_deferred(self._session), advice) if heard else ""
        if memories.of(self._session).keys() & {"owed", "unjudged"}:
            self._activity.add("owed")
        return said


@contextlib.contextmanager
def _unless_unavailable() -> Iterator[None]:
    """When the store is busy or cannot be written, what has been found so far is still said."""
    try:
        yield
    except _UNAVAILABLE:
        show_if_debugging()


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
