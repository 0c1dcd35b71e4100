"""The panes as a Textual app. It routes scenes to the boards, and errors to the person."""

import asyncio
import gc
import os
import sys
from collections.abc import Awaitable, Mapping
from typing import TYPE_CHECKING, Any

from textual.app import App
from textual.binding import Binding
from textual.screen import Screen

from cockpit.base.errors import CockpitError
from cockpit.base.settings import ScreenSettings
from cockpit.base.text import inert
from cockpit.tui import themes
from cockpit.tui.backend import Backend
from cockpit.tui.keys import Keymap
from cockpit.tui.present.state import ScreenState, ViewOptions
from cockpit.tui.screens.board import Board
from cockpit.tui.screens.dialogs import Dialog
from cockpit.tui.screens.workbench import MainBoard
from cockpit.tui.transport import Playback
from cockpit.workspace.workspace import Workspace

if TYPE_CHECKING:
    from cockpit.tui.present.checkpoints import DraftEdits
    from cockpit.workspace.timeline import LogTimeline

_ERROR_SECONDS = 8


class Cockpit(App[None]):
    TITLE = "cockpit"
    CSS_PATH = "cockpit.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [Binding("ctrl+c", "quit", priority=True)]  # noqa: RUF012

    def __init__(
        self,
        workspace: Workspace,
        playback: Playback | None = None,
        review: ViewOptions | None = None,
    ) -> None:
        """With `review`, it opens on the review."""
        # Without this, Textual's answer to NO_COLOR is black text on black.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.animation_level = "none"
        self.backend = Backend(workspace, self.call_later, self.show)
        self.scene = self.backend.scene
        self.playback = playback
        self.keymap = Keymap({}, replaying=playback is not None)
        self.drafts: dict[str, dict[str, str]] = {}
        """What was typed into a form and not saved, by item id or by the kind of a new item."""
        self.unwritten: dict[str, DraftEdits] = {}
        """The same for a checkpoint and a handoff, with their ticks and edits."""
        self.outlook, self._opens_review = review or ViewOptions(), review is not None
        self._complaining = False
        self._urgent: set[str] = set()
        self._configure_theme(self.scene.settings.screen)

    def get_default_screen(self) -> Screen[None]:
        return MainBoard()

    def on_mount(self) -> None:
        self._configure_keys(self.scene.settings.screen)
        self.call_after_refresh(self.backend.start)
        if self._opens_review:
            self.call_after_refresh(self.run_action, "review", self.screen)
        if self.playback:
            self.call_after_refresh(self.playback.start, self)

    async def on_unmount(self) -> None:
        if self.playback:
            self.playback.stop()
        await asyncio.to_thread(self.backend.stop)

    def redraw(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, Board):
                screen.redraw()

    def show(self, scene: ScreenState) -> None:
        before, self.scene = self.scene.settings.screen, scene
        settings = scene.settings.screen
        if settings.theme != before.theme:
            self._configure_theme(settings)
        if settings.keys != before.keys:
            self._configure_keys(settings)
        for screen in self.screen_stack:
            if isinstance(screen, Board | Dialog):
                screen.show()
        urgent = {prompt.key for prompt in scene.overview.prompts if prompt.urgent}
        urgent |= {f"{hold.session} {hold.why}" for hold in scene.holds if hold.restatement}
        if urgent - self._urgent and settings.alerts and not self.app_focus:
            self.bell()
        self._urgent |= urgent

    def attempt(self, work: Awaitable[object]) -> None:
        """Runs it in the background. A CockpitError becomes a toast, and any other ends the app."""

        async def guarded() -> None:
            try:
                await work
            except CockpitError as error:
                self.complain(error)

        self.run_worker(guarded())

    async def run_action(
        self,
        action: Any,
        default_namespace: Any = None,
        namespaces: Mapping[str, Any] | None = None,
    ) -> bool:
        """The next key clears what the last one said."""
        if isinstance(self.screen, Board):
            self.screen.key_bar.tell("")
        if self._complaining:
            self._complaining = False
            self.clear_notifications()
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except CockpitError as error:
            self.complain(error)
            return True

    def complain(self, error: CockpitError) -> None:
        self._complaining = True
        self.clear_notifications()
        self.notify(inert(str(error)), severity="error", timeout=_ERROR_SECONDS, markup=False)

    def log_timeline(self) -> "LogTimeline":
        """A replay has a reader of its own, which stops where the replay is."""
        from cockpit.workspace.timeline import LogTimeline

        return LogTimeline(self.scene.root, self.scene.settings)

    def wear(self, name: str) -> None:
        self.register_theme(themes.load_theme(name))
        self.theme = name

    def _configure_theme(self, settings: ScreenSettings) -> None:
        name = themes.chosen_theme(settings.theme)
        few_colours = self.console.color_system in ("standard", "windows")
        if self.no_color or (few_colours and name == themes.DEFAULT):
            name = themes.TERMINAL
        try:
            self.wear(name)
        except CockpitError as error:
            self.register_theme(themes.shipped_theme(themes.DEFAULT))
            self.theme = themes.DEFAULT
            self.call_later(self.complain, error)

    def _configure_keys(self, settings: ScreenSettings) -> None:
        self.keymap = Keymap(settings.keys, replaying=self.playback is not None)
        self.set_keymap(self.keymap.changed)
        if self.keymap.complaints:
            self.complain(CockpitError("In [screen.keys]:", " ".join(self.keymap.complaints)))


def run_panes(
    workspace: Workspace, playback: Playback | None = None, review: ViewOptions | None = None
) -> None:
    # With 10,000 items, a key would otherwise wait for the collector or for a scan of the files.
    gc.freeze()
    gc.set_threshold(10_000)
    sys.setswitchinterval(0.001)
    app = Cockpit(workspace, playback, review)
    app.run()
    for name, draft in app.drafts.items():
        typed = "".join(f"\n  {field}: {text}" for field, text in draft.items())
        print(inert(f"Typed but not saved ({name}):{typed}"), file=sys.stderr)
    if app.return_code:
        raise SystemExit(app.return_code)
