"""The one thread that touches the workspace, and the controller by which screens reach it."""

import asyncio
import os
import queue
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from textual.app import App
from textual.content import Content

from cockpit.base.errors import CockpitError
from cockpit.base.text import inert
from cockpit.model.items import Problem
from cockpit.model.views import Overview
from cockpit.tui import themes
from cockpit.tui.keys import Keymap
from cockpit.tui.present.state import NO_BRIEF, ReviewOptions, ScreenState
from cockpit.workspace.poller import POLL_SECONDS, Poller
from cockpit.workspace.workspace import Workspace

if TYPE_CHECKING:
    from cockpit.tui.present.checkpoints import DraftEdits
    from cockpit.workspace.timeline import LogTimeline


Result = TypeVar("Result")

_FROM_A_PARTNER = ("handoff-waiting", "review-waiting", "approved")
_RETRY_SECONDS = 2.0
_EXTRAS_SECONDS, _TEAM_SECONDS = 10.0, 600.0
# Waking up is most of what the panes cost while nothing happens. The longer wait still leaves
# 100 ms to read and draw a line, which is due on screen within 300.
_IDLE_AFTER_SECONDS, _IDLE_POLL_SECONDS = 3.0, 0.2


class Backend:
    """Runs the screens' jobs on the workspace's thread, and publishes immutable states.

    `call_on_ui` runs a callback on the UI thread, in the order of the calls.
    """

    def __init__(
        self,
        workspace: Workspace,
        call_on_ui: Callable[[Callable[[], None]], object],
        show: Callable[[ScreenState], None],
    ) -> None:
        self.state = _initial_state(workspace)
        self._workspace = self._home = workspace
        self._call_on_ui = call_on_ui
        self._show = show
        self._poller = Poller(workspace)
        self._overview = self.state.overview
        self._extras_due = self._team_due = self._last_change = 0.0
        self._requests: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="workspace", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Waits for what was asked before, so that quitting loses no edit."""
        self._requests.put(None)
        if self._thread.is_alive():
            self._thread.join()
        if self._workspace is not self._home:
            self._workspace.close()

    def ask(
        self, job: Callable[[Workspace], Result], *, needs_checkout: bool = True
    ) -> "asyncio.Future[Result]":
        """The answer comes after whatever the job changed has been shown."""
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._requests.put(partial(self._answer, job, answer, needs_checkout))
        return answer

    def visit(self, folder: str | None) -> "asyncio.Future[None]":
        """Shows another worktree from now on, or with None the first one again."""
        return self.ask(lambda _: self._open(folder), needs_checkout=False)

    def _open(self, folder: str | None) -> None:
        home, left = self._home, self._workspace
        opened = home
        if folder is not None and folder != home.checkout.root:
            opened = home.open_other(folder)
        if left is not home:
            left.close()
        self._workspace, self._poller, self._team_due = opened, Poller(opened), 0.0
        state = _initial_state(opened)
        self._overview = state.overview._replace(everywhere=self._overview.everywhere)
        self.state = state._replace(overview=self._overview, visiting=opened is not home)
        self._call_on_ui(partial(self._show, self.state))

    def toggle_backfill(self) -> None:
        self.ask(lambda _: setattr(self._poller, "paused", not self._poller.paused))

    def _serve(self) -> None:
        try:
            while True:
                wait = self._publish(self._poller.poll)
                try:
                    request = self._requests.get(timeout=wait)
                    while request:
                        request()
                        request = self._requests.get_nowait()
                except queue.Empty:
                    continue
                return
        except Exception as crash:
            self._call_on_ui(partial(_raise, crash))

    def _answer(
        self, job: Callable[[Workspace], Any], answer: "asyncio.Future[Any]", needs_checkout: bool
    ) -> None:
        try:
            with self._workspace.file_errors():
                if needs_checkout:
                    self._workspace.follow_checkout()
                reply = partial(answer.set_result, job(self._workspace))
        except CockpitError as error:
            reply = partial(answer.set_exception, error)
        self._extras_due = 0.0
        self._publish(self._poller.refresh)
        self._call_on_ui(lambda: None if answer.cancelled() else reply())

    def _publish(self, read: Callable[[], Overview | None]) -> float:
        """Returns how long to wait before the next poll."""
        try:
            with self._workspace.file_errors():
                self._workspace.follow_checkout()
                # After a failed refresh, the next poll would not report the same change again.
                stalled = self.state.overview is not self._overview
                self._overview = read() or (stalled and self._poller.refresh()) or self._overview
                state = self._current_state()
            idle = time.monotonic() - self._last_change > _IDLE_AFTER_SECONDS
            wait = _IDLE_POLL_SECONDS if idle else POLL_SECONDS
            if state.overview.catching_up and not state.stopped:
                wait = 0.0
        except CockpitError as error:
            problems = (Problem("Cannot catch up", str(error)), *self._overview.problems)
            last = self._overview._replace(problems=problems, catching_up=False)
            state, wait = self.state._replace(overview=last), _RETRY_SECONDS
        if state is not self.state:
            self.state, self._last_change = state, time.monotonic()
            self._call_on_ui(partial(self._show, state))
        return wait

    def _current_state(self) -> ScreenState:
        """The same object unless something in it has changed."""
        workspace, overview = self._workspace, self._overview
        self._poller.paused &= overview.catching_up
        if overview is self.state.overview and time.monotonic() < self._extras_due:
            return self.state
        self._extras_due = time.monotonic() + _EXTRAS_SECONDS
        team = self.state.team or any(one.reason in _FROM_A_PARTNER for one in overview.prompts)
        if not team and time.monotonic() >= self._team_due:
            team, self._team_due = workspace.checkout.has_team(), time.monotonic() + _TEAM_SECONDS
        state = self.state._replace(
            overview=overview,
            team=team,
            settings=workspace.settings,
            holds=tuple(workspace.guards.holds.current()),
            unpushed=workspace.checkpoints.not_pushed(),
            stopped=self._poller.paused,
        )
        if overview is self.state.overview and state == self.state:
            return self.state
        return state._replace(use=workspace.item_use())


def _initial_state(workspace: Workspace) -> ScreenState:
    """What can be painted before any log is read."""
    checkout = workspace.checkout
    name = os.path.basename(checkout.root)
    overview = Overview(workspace.clock(), name, checkout.branch(), (), (), (), (), NO_BRIEF)
    return ScreenState(overview._replace(catching_up=True), checkout.root, workspace.settings)


async def in_thread(job: Callable[[], Result]) -> Result:
    """For slow work that needs no workspace. Quitting does not wait for its thread."""
    outcome: Future[Result] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(job())
            except Exception as error:
                outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _raise(crash: Exception) -> None:
    raise crash


# What the app shares with its screens, so that no screen needs to import the app.

_ERROR_SECONDS = 8


class Playback(Protocol):
    """A demo or a replay, as the screens see it. Each method is called on the UI thread."""

    def start(self) -> None:
        """Called once, after the first paint."""

    def stop(self) -> None:
        """Called as the app closes, while the workspace still answers."""

    def bar(self, width: int, height: int) -> Sequence[Content]:
        """The lines above the footer of every board, for a terminal of this size."""

    def labels(self) -> Mapping[str, str | None]:
        """What the footer calls its keys just now, by action. None hides one."""

    def timeline(self) -> "LogTimeline | None":
        """One that ends where the playback is. None if reading the logs will do."""

    def pause(self) -> None:
        """Pauses, or plays on."""

    def slower(self) -> None: ...

    def faster(self) -> None: ...

    def step(self) -> None: ...

    def skip(self) -> None:
        """Plays all that is left at once."""


class Controller:
    """Each screen is given this as `ui`: the latest state, the backend, and unsaved text."""

    def __init__(
        self, app: App[None], backend: Backend, playback: Playback | None, review: ReviewOptions
    ) -> None:
        self.app = app
        self.backend = backend
        self.playback = playback
        self.review_options = review
        self.state = backend.state
        self.keymap = Keymap({}, replaying=playback is not None)
        self.drafts: dict[str, dict[str, str]] = {}
        """What was typed into a form and not saved, by item id or by the kind of a new item."""
        self._checkpoint_edits: dict[str, dict[str, DraftEdits]] = {}
        self._showing_error = False

    @property
    def checkpoint_edits(self) -> "dict[str, DraftEdits]":
        """The unsaved ticks and edits of this worktree's checkpoint and handoff."""
        return self._checkpoint_edits.setdefault(self.state.root, {})

    def keep_draft(self, name: str, typed: dict[str, str]) -> None:
        """With nothing typed, the draft is dropped."""
        if typed:
            self.drafts[name] = typed
        else:
            self.drafts.pop(name, None)

    def spawn(self, work: Awaitable[object]) -> None:
        """Runs it in the background. A CockpitError becomes a toast, and any other ends the app."""

        async def guarded() -> None:
            try:
                await work
            except CockpitError as error:
                self.show_error(error)

        self.app.run_worker(guarded())

    def show_error(self, error: CockpitError) -> None:
        self._showing_error = True
        self.app.clear_notifications()
        self.app.notify(inert(str(error)), severity="error", timeout=_ERROR_SECONDS, markup=False)

    def clear_error(self) -> None:
        if self._showing_error:
            self._showing_error = False
            self.app.clear_notifications()

    def set_theme(self, name: str) -> None:
        self.app.register_theme(themes.load_theme(name))
        self.app.theme = name
