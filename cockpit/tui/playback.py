"""The panes over a demo or a replay, with the bar and the keys that control it."""

import time
from bisect import bisect_right
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from textual.content import Content
from textual.timer import Timer

from cockpit.base.errors import CockpitError
from cockpit.demo.player import Caption, Player
from cockpit.tui.app import Cockpit
from cockpit.tui.keys import REPLAY, Keymap
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import ACCENT, GOOD, QUIET, STRONG, WARN, spread, styled
from cockpit.tui.screens.items import MainBoard
from cockpit.workspace.timeline import LogTimeline

SPEEDS = (0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_TICK_SECONDS = 0.1
# So that a skip through a long log shows its progress, and leaves room for keys.
_MOST_STEPS_AT_ONCE = 200
_ONE_LINE_CAPTION_FROM = 86
_CAPTIONS_FROM_HEIGHT = 16
_SHORTEST_TRACK = 8


class PlaybackStatus(NamedTuple):
    name: str
    position: str
    share: float
    caption: Caption
    guided: bool
    speed: float = 1
    paused: bool = False


def bar(status: PlaybackStatus, keymap: Keymap, width: int, height: int) -> list[Content]:
    """Progress and the caption. Its height is fixed, so that the panes hold still."""
    caption = status.caption
    happened = styled(caption.happened, STRONG)
    noticed = styled(caption.noticed and f"→ {caption.noticed}", f"bold {GOOD}" * status.guided)
    lines = [happened, noticed]
    if status.guided and width >= _ONE_LINE_CAPTION_FROM:
        lines = [happened + " " + noticed]
    if status.guided:
        lines.append(_keys(caption.suggestions, keymap, width))
    if height < _CAPTIONS_FROM_HEIGHT:
        lines = []
    return [_track(status, keymap, width), *(spread(line, Content(), width) for line in lines)]


def _track(status: PlaybackStatus, keymap: Keymap, width: int) -> Content:
    ended = status.share == 1
    speed = f" {status.speed:g}×" if status.speed != 1 or not status.guided else ""
    state = " ended" if ended else " paused" if status.paused else speed
    label = styled(status.name, f"bold {ACCENT}") + styled(state, WARN * status.paused)
    label += styled(f" {status.position} ", QUIET)
    offered = () if ended else (("step", "next"),)
    keys = _keys(offered, keymap, width - label.cell_length - _SHORTEST_TRACK - 1)
    room = max(width - label.cell_length - (keys.cell_length + 1 if keys else 0), 0)
    done = round(room * status.share)
    return spread(
        label + styled("━" * done, ACCENT) + styled("┄" * (room - done), QUIET), keys, width
    )


def _keys(offered: tuple[tuple[str, str], ...], keymap: Keymap, width: int) -> Content:
    """The first ones that there is room for."""
    keys = [
        styled(f" {keymap.key(action)} ", f"bold reverse {ACCENT}") + styled(f" {label}")
        for action, label in offered
    ]
    while (line := Content("  ").join(keys)).cell_length > width and keys:
        keys.pop()
    return line


def _is_inspecting(app: Cockpit) -> bool:
    """Whether the person has opened something, for which the demo waits."""
    board = app.screen
    return not isinstance(board, MainBoard) or board.reading or board.entry.display


def _select_subject(app: Cockpit, about: str | None) -> None:
    """Selects the live item last seen of that kind, or the prompt with that reason."""
    overview, board = app.ui.state.overview, app.screen
    items = sorted(overview.items, key=lambda item: item.seen or "", reverse=True)
    keys = [item.id for item in items if item.kind == about and item.live]
    keys += [prompt.key for prompt in overview.prompts if prompt.reason == about]
    if keys and isinstance(board, MainBoard) and not _is_inspecting(app):
        board.reveal(keys[0])


class PlaybackControl:
    """Keeps time for a player, and answers the keys that pause, step and change speed."""

    def __init__(self, app: Cockpit, player: Player, speed: float, *, paused: bool) -> None:
        self._app = app
        self.player = player
        self.speed = speed
        self.paused = paused
        self.busy = False
        self._stopped = False
        self._timer: Timer | None = None
        self._goal = 1
        self._clock = 0.0
        self._ticked = time.monotonic()
        self._shown = self._snapshot()

    def start(self) -> None:
        self._update_timer()
        self._play_to(1)

    def stop(self) -> None:
        self._stopped = True

    def bar(self, width: int, height: int) -> list[Content]:
        status = self._shown._replace(speed=self.speed, paused=self.paused)
        return bar(status, self._app.ui.keymap, width, height)

    def labels(self) -> dict[str, str | None]:
        if self._shown.share == 1:
            return dict.fromkeys(REPLAY)
        return {"pause": "play"} if self.paused else {}

    def timeline(self) -> LogTimeline | None:
        return self.player.timeline()

    def pause(self) -> None:
        self.paused = not self.paused
        if self.paused:
            self._goal = min(self._goal, self.player.played + self.busy)
        self._update_timer()
        self._app.redraw()

    def slower(self) -> None:
        self.speed = max((one for one in SPEEDS if one < self.speed), default=self.speed)
        self._app.redraw()

    def faster(self) -> None:
        self.speed = min((one for one in SPEEDS if one > self.speed), default=self.speed)
        self._app.redraw()

    def step(self) -> None:
        """A replay's next step would be gone before it could be read, so it pauses."""
        if not (self.paused or self.player.guided):
            self.pause()
        self._play_to(self._goal + 1)

    def skip(self) -> None:
        self._play_to(len(self.player.due_times))

    def _update_timer(self) -> None:
        """The timer runs only while there is something to wait for."""
        steps_left = self.player.played < len(self.player.due_times)
        wanted = steps_left and not (self.paused or self._stopped)
        if wanted and not self._timer:
            self._ticked = time.monotonic()
            self._timer = self._app.set_interval(_TICK_SECONDS, self._tick)
        elif self._timer and not wanted:
            self._timer.stop()
            self._timer = None

    def _tick(self) -> None:
        before, self._ticked = self._ticked, time.monotonic()
        if self.player.guided:
            waiting = self.busy or _is_inspecting(self._app)
        else:
            waiting = self._app.screen.is_modal
        if not waiting:
            self._clock += (self._ticked - before) * self.speed
            self._play_to(bisect_right(self.player.due_times, self._clock))

    def _play_to(self, steps: int) -> None:
        self._goal = min(max(self._goal, steps), len(self.player.due_times))
        if self._goal > self.player.played and not self.busy:
            self.busy = True
            self._app.ui.spawn(self._catch_up())

    async def _catch_up(self) -> None:
        player, due_times = self.player, self.player.due_times
        try:
            while player.played < self._goal and not self._stopped:
                steps = min(self._goal, player.played + _MOST_STEPS_AT_ONCE)
                await self._app.ui.backend.ask(partial(self._play, steps))
                self._clock = max(self._clock, due_times[player.played - 1])
                self._shown = self._snapshot()
                _select_subject(self._app, player.caption.about)
                self._app.redraw()
        finally:
            self.busy = False
            self._update_timer()

    def _play(self, steps: int, _: object) -> None:
        self.player.play_to(steps)

    def _snapshot(self) -> PlaybackStatus:
        player = self.player
        share = player.played / len(player.due_times)
        return PlaybackStatus(player.name, player.position(), share, player.caption, player.guided)


class PlaybackApp(Cockpit):
    """The usual app, less what makes no sense over a temporary folder."""

    CSS_PATH = "cockpit.tcss"

    def __init__(self, player: Player, speed: float = 1, *, paused: bool = False) -> None:
        self.player = player
        self.control = PlaybackControl(self, player, speed, paused=paused)
        super().__init__(player.workspace, self.control)
        self.ui.state = self._for_display(self.ui.state)

    def show(self, state: ScreenState) -> None:
        """Until the first step has played, the panes would say that no agent has worked here."""
        if state.overview.sessions or state.overview.problems:
            super().show(self._for_display(state))

    def _for_display(self, state: ScreenState) -> ScreenState:
        return state._replace(overview=self.player.for_display(state.overview))

    async def run_action(
        self,
        action: Any,
        default_namespace: Any = None,
        namespaces: Mapping[str, Any] | None = None,
    ) -> bool:
        why = self.player.refusals.get(action) if isinstance(action, str) else None
        # While text is being typed, the key is a letter.
        if why and (default_namespace or self).check_action(action, ()):
            self.ui.show_error(CockpitError(why))
            return True
        return await super().run_action(action, default_namespace, namespaces)


def run_playback(player: Player, speed: float, *, paused: bool) -> int:
    return PlaybackApp(player, speed, paused=paused).run_in_terminal()
