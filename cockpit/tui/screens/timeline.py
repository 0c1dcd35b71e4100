"""A session's course: a picture, and under it each event and each stretch of trouble."""

import asyncio
from functools import partial

from textual import events
from textual.content import Content

from cockpit.base.errors import CockpitError
from cockpit.model.sessions import Session
from cockpit.model.views import SessionMoment, Stretch, stretches
from cockpit.tui.backend import Controller, in_thread
from cockpit.tui.present.panes import PaneSpec
from cockpit.tui.present.rows import Row, Subject
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import QUIET, STRONG, WARN, Paragraph, spread, styled
from cockpit.tui.present.timeline import (
    TimelineChart,
    moment_page,
    moment_rows,
    stretch_page,
    stretch_row,
)
from cockpit.tui.screens.board import Board
from cockpit.tui.screens.dialogs import Picker
from cockpit.workspace.timeline import LogTimeline, journal_moments, logs_of

_ACTIONS = ("open", "scope", "filter", "checkpoint", "copy")
_LANES_FROM_HEIGHT = 20

_NO_SESSION = "No session on this branch yet."


class TimelineBoard(Board):
    LEFT_COLUMN_PANES = 1
    OPENED_BY = "timeline"

    def __init__(self, ui: Controller, session: str | None) -> None:
        calm = "No loop, and no long stretch without a check."
        super().__init__(
            ui,
            (
                PaneSpec("Events", lambda *_: self._rows, self._empty, "note", _ACTIONS, False),
                PaneSpec("Trouble", self._stretch_rows, lambda _: calm, "note", _ACTIONS, False),
            ),
        )
        self._reading_lock = asyncio.Lock()
        self._switch_to(session)

    def _switch_to(self, session: str | None) -> None:
        state, playback = self.ui.state, self.ui.playback
        self._session_id = session
        self._log = (playback and playback.timeline()) or LogTimeline(state.root, state.settings)
        self._moments: list[SessionMoment] = []
        self._stretches: list[Stretch] = []
        self._rows: list[Row] = []
        self._chart: TimelineChart | None = None
        self._progress: float | None = None
        self._read_for: ScreenState | None = None

    @property
    def session_in_view(self) -> str | None:
        return self._session_id

    @property
    def _session(self) -> Session | None:
        sessions = self.ui.state.overview.sessions
        return next((one for one in sessions if self._session_id in (one.id, None)), None)

    def show(self) -> None:
        if self._session and not self._reading_lock.locked():
            self._session_id = self._session.id
            self.ui.spawn(self._follow())
        super().show()

    async def _follow(self) -> None:
        """Reads in slices, so that leaving the board ends the reading of a long log."""
        async with self._reading_lock:
            while self._read_for is not self.ui.state and (session := self._session):
                self._read_for, log, ask = self.ui.state, self._log, self.ui.backend.ask
                logs = await ask(partial(logs_of, session=session))
                journal = await ask(partial(journal_moments, session=session))
                while self.is_attached and log is self._log:
                    self._progress = await in_thread(partial(log.read_slice, logs))
                    if self._progress is None:
                        break
                    self.redraw()
                if not self.is_attached:
                    return
                if log is self._log:
                    self._show_moments(sorted([*log.moments, *journal], key=lambda one: one.time))

    def _show_moments(self, moments: list[SessionMoment]) -> None:
        """The selection follows the newest event until it is moved off it."""
        events = self.panes[0]
        following = events.index >= len(events.rows) - 1 and not self.reading
        self._moments, self._stretches, self._chart = moments, stretches(moments), None
        self._rows = moment_rows(moments)
        self.show()
        if following:
            events.select(len(events.rows))
            self.redraw()

    def _stretch_rows(self, state: ScreenState, _: bool) -> list[Row]:
        return [stretch_row(one, state.overview.now) for one in self._stretches]

    def _empty(self, state: ScreenState) -> str:
        if not state.overview.sessions:
            return _NO_SESSION
        return "Reading the log…" if self._reading_lock.locked() else "Its log holds no event."

    def heading(self, width: int, height: int) -> list[Content]:
        if not (session := self._session):
            return super().heading(width, height)
        state = styled(f"{session.agent} {session.id[:8]}" * (width > 60), QUIET)
        if self._progress is not None:
            state = styled(f"reading {self._progress:.0%}", WARN)
        lines = [spread(styled(f"Timeline: {session.title or 'untitled'}", STRONG), state, width)]
        if not self._moments or height < _LANES_FROM_HEIGHT // 2:
            return lines
        if self._chart is None or self._chart.width != width:
            now = self.ui.state.overview.now
            self._chart = TimelineChart(self._moments, self._stretches, width, now)
        subject = self.subject.first if isinstance(self.subject, Stretch) else self.subject
        lanes = self._chart.lanes if height >= _LANES_FROM_HEIGHT else self._chart.lanes[1:3]
        axis = self._chart.axis(subject.key if isinstance(subject, SessionMoment) else None)
        return [*lines, *lanes, *[self._chart.trouble] * bool(self._stretches), axis]

    def on_click(self, event: events.Click) -> None:
        if self._chart and 0 < event.screen_y < self.top_lines.size.height:
            self.reveal(self._chart.moment_at(event.screen_x - 1).key)

    def describe(self, subject: Subject | None, width: int) -> list[Paragraph]:
        now = self.ui.state.overview.now
        if isinstance(subject, SessionMoment):
            return moment_page(subject, now)
        return stretch_page(subject, now) if isinstance(subject, Stretch) else []

    def action_open(self) -> None:
        if isinstance(self.subject, Stretch) and not self.entry.display:
            first = self.subject.first
            self.panes[0].set_filter("")
            self.reveal(first.key)
        else:
            super().action_open()

    async def action_scope(self) -> None:
        def chosen(session: str | None) -> None:
            if session and session != self._session_id:
                self._switch_to(session)
                self.show()

        state = self.ui.state
        rows = [
            Row(
                one.id,
                None,
                one.title or one.id[:8],
                flags=((one.agent, QUIET),),
                time=one.last_active,
            )
            for one in state.overview.sessions
        ]
        if not rows:
            raise CockpitError(_NO_SESSION)
        await self.app.push_screen(Picker("Session", rows, state), chosen)
