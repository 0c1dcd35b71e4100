"""The Textual app. It routes each new state to the screens, and each key to its handler."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

from textual.app import App
from textual.binding import Binding
from textual.screen import Screen

from cockpit.base.errors import CockpitError
from cockpit.base.settings import ScreenSettings
from cockpit.base.system import exit_signals
from cockpit.base.text import inert
from cockpit.tui import terminal, themes
from cockpit.tui.actions import handler_for
from cockpit.tui.backend import Backend, Controller, Playback, in_thread
from cockpit.tui.keys import Keymap
from cockpit.tui.present.header import notifications, window_title
from cockpit.tui.present.state import ReviewOptions, ScreenState
from cockpit.tui.screens.board import Board
from cockpit.tui.screens.dialogs import Dialog
from cockpit.tui.screens.items import MainBoard
from cockpit.workspace.workspace import Workspace


class Cockpit(App[None]):
    TITLE = "cockpit"
    CSS_PATH = "cockpit.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [Binding("ctrl+c", "quit", priority=True)]  # noqa: RUF012

    def __init__(
        self,
        workspace: Workspace,
        playback: Playback | None = None,
        review: ReviewOptions | None = None,
    ) -> None:
        """With `review`, it opens on the review."""
        # Without this, Textual's answer to NO_COLOR is black text on black.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.animation_level = "none"
        backend = Backend(workspace, self.call_later, self.show)
        self.ui = Controller(self, backend, playback, review or ReviewOptions())
        self._opens_review = review is not None
        self._notified: dict[str, str] = {}
        self._window_title = ""
        self._configure_theme(self.ui.state.settings.screen)

    def run_in_terminal(self) -> int:
        """Returns the exit status. A signal quits as `q` does: it restores the terminal, finishes
        an edit that is under way, and ends a running check."""

        async def run() -> None:
            loop = asyncio.get_running_loop()

            def leave(number: int, _: object) -> None:
                loop.call_soon_threadsafe(self.exit, None, 128 + number)

            before = {one: signal.signal(one, leave) for one in (signal.SIGINT, *exit_signals())}
            try:
                await self.run_async()
            finally:
                for number, handler in before.items():
                    signal.signal(number, handler)

        output = terminal.LossyOutput(sys.stderr)
        vars(sys).update(stderr=output, __stderr__=output)  # Textual draws on the second
        asyncio.run(run())
        return self.return_code or 0

    def get_default_screen(self) -> Screen[None]:
        return MainBoard(self.ui)

    def on_mount(self) -> None:
        self._configure_keys(self.ui.state.settings.screen)
        self.send(terminal.SAVE_TITLE)
        self.call_after_refresh(self.ui.backend.start)
        if self._opens_review:
            self.call_after_refresh(self.run_action, "review", self.screen)
        if self.ui.playback:
            self.call_after_refresh(self.ui.playback.start)

    async def on_unmount(self) -> None:
        self.send(terminal.RESTORE_TITLE)
        if self.ui.playback:
            self.ui.playback.stop()
        await asyncio.to_thread(self.ui.backend.stop)

    def redraw(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, Board):
                screen.redraw()

    def show(self, state: ScreenState) -> None:
        before, self.ui.state = self.ui.state.settings.screen, state
        settings = state.settings.screen
        if settings.theme != before.theme:
            self._configure_theme(settings)
        if settings.keys != before.keys:
            self._configure_keys(settings)
        for screen in self.screen_stack:
            if isinstance(screen, Board | Dialog):
                screen.show()
        if (title := window_title(state)) != self._window_title:
            self._window_title = title
            self.send(terminal.title_sequence(title))
        if not state.loading:
            known, self._notified = self._notified, notifications(state)
            fresh = [text for key, text in self._notified.items() if key not in known]
            if fresh and settings.alerts and not self.ui.playback:
                self.ui.spawn(self._notify_person(" · ".join(fresh)))

    async def _notify_person(self, text: str) -> None:
        own = terminal.own_terminal()
        if self.app_focus and (not own or await in_thread(partial(terminal.has_focus, own))):
            return
        self.bell()
        sequence = terminal.notification_sequence(text)
        if own:
            await in_thread(partial(terminal.send_to_clients, own, sequence))
        else:
            self.send(sequence)

    def send(self, sequence: str) -> None:
        """Straight to the terminal, between two frames."""
        if self._driver:
            self._driver.write(sequence)

    async def run_action(
        self,
        action: Any,
        default_namespace: Any = None,
        namespaces: Mapping[str, Any] | None = None,
    ) -> bool:
        """Every key comes through here, and clears the message that the last one left."""
        if isinstance(self.screen, Board):
            self.screen.key_bar.flash("")
        self.ui.clear_error()
        board = default_namespace
        try:
            if not (isinstance(board, Board) and (handler := handler_for(board, action))):
                return await super().run_action(action, default_namespace, namespaces)
            if not board.check_action(action, ()):
                return False
            if (opening := handler(board)) is not None:
                await opening
        except CockpitError as error:
            self.ui.show_error(error)
        return True

    def _configure_theme(self, settings: ScreenSettings) -> None:
        name = themes.chosen_theme(settings.theme)
        few_colours = self.console.color_system in ("standard", "windows")
        if self.no_color or (few_colours and name == themes.DEFAULT):
            name = themes.TERMINAL
        try:
            self.ui.set_theme(name)
        except CockpitError as error:
            self.register_theme(themes.shipped_theme(themes.DEFAULT))
            self.theme = themes.DEFAULT
            self.call_later(self.ui.show_error, error)

    def _configure_keys(self, settings: ScreenSettings) -> None:
        keymap = self.ui.keymap = Keymap(settings.keys, replaying=self.ui.playback is not None)
        self.set_keymap(keymap.changed)
        if keymap.errors:
            self.ui.show_error(CockpitError("In [screen.keys]:", " ".join(keymap.errors)))


def run_panes(workspace: Workspace, review: ReviewOptions | None = None) -> None:
    # A key would otherwise wait for the garbage collector, or for the backend's thread.
    gc.freeze()
    gc.set_threshold(10_000)
    sys.setswitchinterval(0.001)
    app = Cockpit(workspace, review=review)
    status = app.run_in_terminal()
    for name, draft in app.ui.drafts.items():
        typed = "".join(f"\n  {field}: {text}" for field, text in draft.items())
        print(inert(f"Typed but not saved ({name}):{typed}"), file=sys.stderr)
    if status:
        raise SystemExit(status)
