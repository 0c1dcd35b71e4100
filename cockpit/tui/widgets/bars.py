"""The fixed lines at the top and the foot of a screen."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.timer import Timer
from textual.widget import Widget

from cockpit.tui.present.help import Hint, fitting
from cockpit.tui.present.text import ACCENT, GOOD, QUIET, say, spread

# The line of keys at the foot of a screen, each of which can be clicked.

_MESSAGE_SECONDS = 4


class KeyBar(Widget):
    ALLOW_SELECT = False

    def __init__(self, *hints: Hint) -> None:
        super().__init__()
        self.message = ""
        self._hints: Sequence[Hint] = hints
        self._undo: Hint | None = None
        self._timer: Timer | None = None

    def offer(self, hints: Sequence[Hint]) -> None:
        if hints != self._hints:
            self._hints = hints
            self.refresh()

    def tell(self, message: str, undo_key: str = "") -> None:
        """Says what has just been done, in place of the keys, for a moment."""
        self._undo = Hint(undo_key, "undo", "undo") if undo_key else None
        if message != self.message:
            self.message = message
            self.refresh()
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(_MESSAGE_SECONDS, lambda: self.tell("")) if message else None

    def render(self) -> Content:
        if self.message:
            undo = _drawn(self._undo) if self._undo else Content()
            return spread(say(f" ✓ {self.message}", GOOD), undo, self.size.width)
        return Content().join(map(_drawn, fitting(self._hints, self.size.width)))

    async def on_click(self, event: events.Click) -> None:
        if self.message:
            if self._undo and event.x >= self.size.width - self._undo.width:
                self.app.call_later(self.app.run_action, "undo", self.screen)
            return self.tell("")
        edge = 0
        for hint in fitting(self._hints, self.size.width):
            edge += hint.width
            if event.x < edge:
                self.app.call_later(self.app.run_action, hint.action, self.screen)
                break
        return None


def _drawn(hint: Hint) -> Content:
    return say(f" {hint.key} ", f"bold {ACCENT}") + say(f"{hint.label} ", QUIET)


# A few fixed lines across a board, drawn again only when they differ.


class Banner(Widget):
    ALLOW_SELECT = False
    _text = Content()

    def show(self, lines: Sequence[Content]) -> None:
        text = Content("\n").join(lines)
        if not text.is_same(self._text):
            self._text = text
            self.refresh()

    def render(self) -> Content:
        return self._text
