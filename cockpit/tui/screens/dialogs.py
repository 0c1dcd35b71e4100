"""Dialogs that show a page: to read, or to answer with yes or no."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget

from cockpit.tui.keys import bindings
from cockpit.tui.present.help import Hint, in_columns
from cockpit.tui.present.text import Paragraph, say
from cockpit.tui.widgets.bars import KeyBar
from cockpit.tui.widgets.window import Page

Answer = TypeVar("Answer")

_AROUND_THE_PAGE = 4


class Dialog(ModalScreen[Answer | None]):
    """A titled frame over the board. Escape answers None."""

    BINDINGS = [Binding("escape", "back")]  # noqa: RUF012

    def __init__(self, title: str, *hints: Hint) -> None:
        super().__init__()
        self.key_bar = KeyBar(*hints)
        self.frame = Vertical(id="frame")
        self.frame.border_title = say(title)

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from self.contents()

    def contents(self) -> Iterable[Widget]:
        raise NotImplementedError

    def show(self) -> None:
        """Called with each new scene."""

    async def outcome(self) -> Answer | None:
        """Opens it and waits for its answer. Call it from a worker."""
        return await self.app.push_screen_wait(self)

    def answer(self, answer: Answer | None) -> None:
        """A key that repeats must not close the screen underneath as well."""
        if self.is_active:
            self.dismiss(answer)

    def action_back(self) -> None:
        self.answer(None)


class Reader(Dialog[bool]):
    BINDINGS = [  # noqa: RUF012
        *bindings("down", "up", "page_down", "page_up", "first", "last"),
        Binding("escape,q,enter,question_mark", "back", priority=True),
    ]
    HINTS: Sequence[Hint] = (Hint("↓↑", "scroll", "page_down"), Hint("esc", "close", "back"))

    def __init__(self, title: str, paragraphs: Sequence[Paragraph], *, wide: bool = False) -> None:
        super().__init__(title, *self.HINTS)
        self.page = Page("", paragraphs)
        self.set_class(wide, "-wide")

    def contents(self) -> Iterable[Widget]:
        return self.page, self.key_bar

    def on_page_laid_out(self) -> None:
        """Two lines need no frame that hides the whole board."""
        if not self.has_class("-wide"):
            self.frame.styles.max_height = self.page.line_count + _AROUND_THE_PAGE

    def action_down(self) -> None:
        self.page.scroll_to_line(self.page.top + 1)

    def action_up(self) -> None:
        self.page.scroll_to_line(self.page.top - 1)

    def action_page_down(self) -> None:
        self.page.scroll_to_line(self.page.top + self.page.size.height)

    def action_page_up(self) -> None:
        self.page.scroll_to_line(self.page.top - self.page.size.height)

    def action_first(self) -> None:
        self.page.scroll_to_line(0)

    def action_last(self) -> None:
        self.page.scroll_to_line(self.page.line_count)


class Help(Reader):
    def __init__(self, paragraphs: Sequence[Paragraph]) -> None:
        super().__init__("Help", paragraphs)
        self.page.lay_out = in_columns


class Question(Reader):
    """No is the default, and yes counts only once the end of the page has been on screen."""

    BINDINGS = [Binding("y", "yes", priority=True), Binding("n", "back", priority=True)]  # noqa: RUF012
    HINTS = (Hint("y", "yes", "yes"), Hint("n", "no (default)", "back"))

    def action_yes(self) -> None:
        if self.page.lines_below or not self.page.line_count:
            self.action_page_down()
            self.key_bar.offer((Hint("y", "read on, then yes", "yes"), self.HINTS[1]))
        else:
            self.answer(True)
