"""Routes each moment in a session to the workspace."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cockpit.agents.adapter import HookAnswer, HookCall
from cockpit.base.errors import CockpitError
from cockpit.guards import trail
from cockpit.hooks.debugging import show_if_debugging
from cockpit.repo.checkout import find_checkout
from cockpit.store.paths import StorePaths

if TYPE_CHECKING:
    from cockpit.model.guards import Answer, ToolCall
    from cockpit.workspace.workspace import Workspace

# Seconds to wait for another process. The agent is waiting too.
_PATIENCE = 0.3
_FILES_IN_TRAIL = 20
_UNAVAILABLE = (CockpitError, OSError, sqlite3.Error)


def answer(agent: str, call: HookCall) -> HookAnswer:
    hook = _Hook(agent, call)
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
    """Each moment imports only what it turns out to need."""

    def __init__(self, agent: str, call: HookCall) -> None:
        self._agent, self._call, self._session = agent, call, call.session
        # The agent's present folder follows its `cd`, perhaps out of the repo.
        self._folder = call.launched_in or call.cwd
        self._checkout = find_checkout(self._folder)
        self._paths = StorePaths.of(self._checkout)
        self._trail = trail.Trail(self._paths.for_worktree(trail.FILE), call.session)

    def open(self) -> "Workspace":
        from cockpit.brief.delivery import take_in
        from cockpit.workspace.workspace import Workspace

        workspace = Workspace(self._folder, patience=_PATIENCE)
        take_in(workspace, self._agent, self._call)
        return workspace

    def start(self) -> HookAnswer:
        try:
            from cockpit.brief.delivery import tell_at_start

            start = self._call.start or "startup"
            return HookAnswer(context=tell_at_start(self.open(), self._session, start))
        except Exception:
            from cockpit.brief.handoff_file import read_last_brief

            show_if_debugging()
            return HookAnswer(context=read_last_brief(self._paths))

    def prompt(self) -> HookAnswer:
        from cockpit.brief.quiet import nothing_at_prompt

        text, reflog = self._call.text or "", self._checkout.reflog
        due = self._trail.owes() or self._trail.shows_others_work(self._paths.root, reflog)
        self._trail.add(trail.PROMPT)
        if not (due or self._call.events) and nothing_at_prompt(self._paths, self._session, text):
            return HookAnswer()
        from cockpit.brief.delivery import tell_at_prompt, tell_person
        from cockpit.guards.service import guard_prompt

        told = advice = doubt = notice = ""
        with _unless_unavailable():
            workspace = self.open()
            told = tell_at_prompt(workspace, self._session, text) if self._call.heard else ""
            doubt = self._late_doubt(workspace)
            advice = guard_prompt(workspace, self._session).message
            notice = tell_person(workspace, self._session)
        passed_on = self._passed_on(_joined(doubt, advice), heard=self._call.heard)
        return HookAnswer(_joined(told, passed_on), notice=_joined(doubt, notice))

    def before_tool(self) -> HookAnswer:
        from cockpit.guards.gather import tool_call_of

        call = self._call
        tool_call = tool_call_of(self._paths.root, call.cwd, call.command, call.files)
        guarded = self._guard(tool_call)
        if guarded.decision == "block":
            if any(advice.boundary == "checkpoint" for advice in guarded.advice):
                self._trail.add(trail.OWED)
            return HookAnswer(block=guarded.message)
        for path in tool_call.files[:_FILES_IN_TRAIL]:
            self._trail.add(trail.EDIT, path)
        if call.command:
            self._trail.add(trail.COMMAND, call.command)
        advice = guarded.message
        return HookAnswer(context=advice if call.heard else self._passed_on(advice, heard=False))

    def _guard(self, tool_call: "ToolCall") -> "Answer":
        from cockpit.guards.service import guard_tool
        from cockpit.guards.triggers import publish_triggers
        from cockpit.guards.without_index import guard_from_files, store_is_busy

        call, guarded = self._call, None
        # A payload's events are in no log, so they are worth the wait.
        if not call.events and store_is_busy(self._paths):
            guarded = guard_from_files(self._paths, tool_call, call.session, call.subagent)
            if guarded.advice:
                return guarded
        try:
            workspace = self.open()
            guarded = guard_tool(workspace, tool_call, call.session, call.subagent)
            if not (guarded.advice and store_is_busy(self._paths)):
                publish_triggers(workspace, call.session, call.subagent, tool_call)
        except Exception as error:
            guarded = guarded or guard_from_files(
                self._paths, tool_call, call.session, call.subagent
            )
            if not (guarded.advice or isinstance(error, _UNAVAILABLE)):
                raise
            show_if_debugging()
        return guarded

    def after_tool(self) -> HookAnswer:
        from cockpit.brief.delivery import tell_after_tool

        told = doubt = ""
        with _unless_unavailable():
            workspace = self.open()
            told = tell_after_tool(workspace, self._session)
            doubt = self._late_doubt(workspace)
        return HookAnswer(context=_joined(told, self._passed_on(doubt, heard=True)))

    def stop(self) -> HookAnswer:
        from cockpit.brief.quiet import nothing_for_person
        from cockpit.evidence.claims import claims_in
        from cockpit.sync.ui_lock import panes_are_open

        call, owes = self._call, self._trail.owes()
        may_loop = self._trail.shows_repeats()
        self._trail.add(trail.STOP)
        claims = call.text is None or bool(claims_in(call.text))
        if not (claims or owes or call.events) and (
            (not may_loop and nothing_for_person(self._paths, call.session))
            or panes_are_open(self._paths)
        ):
            return HookAnswer()
        from cockpit.brief.delivery import tell_person
        from cockpit.guards.holds import take_restatement
        from cockpit.guards.service import guard_final, judge_later
        from cockpit.model.guards import Answer

        guarded = None if claims else Answer()
        doubt = paused = notice = ""
        with _unless_unavailable():
            workspace = self.open()
            guarded = guarded or guard_final(
                workspace, call.text, call.session, sent_back=call.sent_back, hurried=True
            )
            if guarded.decision == "block":
                self._trail.add(trail.OWED)
                return HookAnswer(block=guarded.message)
            doubt = "" if claims else self._late_doubt(workspace)
            paused = take_restatement(workspace, call.session, call.text) if owes else ""
            notice = tell_person(workspace, call.session)
        if guarded is None:
            judge_later(self._paths, call.session, call.text, time.time())
        doubt = _joined(doubt, guarded.message if guarded else "")
        # Context at a stop would restart the turn, so the agent hears this at the next prompt.
        self._passed_on(doubt, heard=False)
        return HookAnswer(notice=_joined(doubt, paused, notice))

    def before_compact(self) -> HookAnswer:
        from cockpit.brief.delivery import tell_summariser

        return HookAnswer(context=tell_summariser(self.open(), self._session))

    def end(self) -> HookAnswer:
        from cockpit.brief.delivery import end_session

        end_session(self.open(), self._session)
        return HookAnswer()

    def _late_doubt(self, workspace: "Workspace") -> str:
        from cockpit.guards.service import guard_late

        return guard_late(workspace, self._session, self._trail.last_worked()).message

    def _passed_on(self, advice: str, *, heard: bool) -> str:
        """Advice that cannot reach the model now waits for the next call that can."""
        from cockpit.guards.memory import GuardMemory

        memories = GuardMemory(self._paths)
        if advice and not heard:
            memories.owe(self._session, advice)
        said = _joined(memories.take_owed(self._session), advice) if heard else ""
        if memories.of(self._session).keys() & {"owed", "unjudged"}:
            self._trail.add(trail.OWED)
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
