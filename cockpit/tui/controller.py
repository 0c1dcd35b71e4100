"""What the app shares with its screens, so that no screen needs to import the app."""

from collections.abc import Awaitable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from textual.app import App
from textual.content import Content

from cockpit.base.errors import CockpitError
from cockpit.base.text import inert
from cockpit.tui import themes
from cockpit.tui.backend import Backend
from cockpit.tui.keys import Keymap
from cockpit.tui.present.state import ReviewOptions

if TYPE_CHECKING:  # Neither is needed for the first paint.
    from cockpit.tui.present.checkpoints import DraftEdits
    from cockpit.workspace.timeline import LogTimeline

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
        self.checkpoint_edits: dict[str, DraftEdits] = {}
        """The same for a checkpoint and a handoff, with their ticks and edits."""
        self._showing_error = False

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
