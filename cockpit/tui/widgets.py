"""The widgets that every screen is built from: a page, a pane of rows, and two bars."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, zip_longest

from textual import events
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.timer import Timer
from textual.visual import Visual
from textual.widget import Widget

from cockpit.tui.present.help import Hint, fitting
from cockpit.tui.present.rows import Fold, Row, folds, row_height, row_lines, shown_extras
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import (
    ACCENT,
    GOOD,
    QUIET,
    SELECTED,
    WARN,
    Paragraph,
    paragraph,
    spread,
    styled,
    wrapped,
)

_WHEEL_LINES = 2
_MARGINS = 2
_STRIPS_KEPT, _ROWS_KEPT = 100, 200
_MESSAGE_SECONDS = 4


def run_action_later(screen: Widget, action: str) -> None:
    """As if its key had been pressed on that screen."""
    screen.app.call_later(screen.app.run_action, action, screen)


class LineView(Widget):
    """Lines that scroll, of which only the visible ones are drawn."""

    ALLOW_SELECT = False

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.title = title
        self.top = 0
        self._drawn: list[Content] = []
        self._drawn_caption = Content()
        self._framed = False
        self._strips: LRUCache[object, Strip] = LRUCache(_STRIPS_KEPT)

    @property
    def line_count(self) -> int:
        raise NotImplementedError

    def line(self, number: int) -> Content:
        raise NotImplementedError

    def on_resize(self) -> None:
        """Lays its lines out afresh."""

    def caption(self) -> Content:
        return styled(self.title)

    @property
    def lines_below(self) -> int:
        return max(0, self.line_count - self.top - self.size.height)

    def scroll_to_line(self, top: int) -> None:
        self.top = max(0, min(top, self.line_count - self.size.height))
        self.redraw()

    def redraw(self) -> None:
        """Sends the terminal only what differs from last time."""
        width, height = self.size
        arrows = "↑" * bool(self.top) + "↓" * bool(self.lines_below and height)
        caption = self.caption() + styled(" " * bool(arrows and self.title) + arrows, QUIET)
        # A title line with no corners has no padding.
        if caption and not self.styles.border_left[0]:
            caption = caption.pad(1, 1)
        if not caption.is_same(self._drawn_caption):
            self.border_title = self._drawn_caption = caption
        numbers = range(self.top, min(self.top + height, self.line_count))
        before, self._drawn = self._drawn, [self.line(number) for number in numbers]
        for y, (old, new) in enumerate(zip_longest(before, self._drawn, fillvalue=Content())):
            if not new.is_same(old):
                self.refresh(Region(0, y, width, 1))

    def render_line(self, y: int) -> Strip:
        """Scrolling by a line moves every line, and styling them afresh is most of a key's cost."""
        width, line = self.size.width, self._drawn[y] if y < len(self._drawn) else Content()
        key = line.plain, tuple(line.spans), width
        if (strip := self._strips.get(key)) is None:
            strip = self._strips[key] = self._styled(line.truncate(width, ellipsis=True), width)
        return strip

    def notify_style_update(self) -> None:
        self._strips.clear()
        super().notify_style_update()
        self.call_later(self._refit)

    def _refit(self) -> None:
        """A frame can come or go after the resize that called for it, and no event says so."""
        if (framed := bool(self.styles.border_left[0])) != self._framed:
            self._framed = framed
            self.on_resize()

    def _styled(self, line: Content, width: int) -> Strip:
        strips = Visual.to_strips(self, line, width, 1, self.visual_style, pad=True)
        return strips[0] if line and strips else Strip.blank(width, self.visual_style.rich_style)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.scroll_to_line(self.top + _WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.scroll_to_line(self.top - _WHEEL_LINES)


class Page(LineView):
    """Paragraphs, wrapped to its width."""

    class LaidOut(Message):
        pass

    def __init__(
        self, title: str = "", paragraphs: Sequence[Paragraph] = (), *, id: str | None = None
    ) -> None:
        super().__init__(title, id=id)
        self.paragraphs = paragraphs
        self.lay_out: Callable[[Sequence[Paragraph], int], list[Content]] = wrapped
        self.decorate: Callable[[int, Content], Content] = lambda _, line: line
        """Called with a line's number each time that it is drawn."""
        self._lines: list[Content] = []

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def line(self, number: int) -> Content:
        return self.decorate(number, self._lines[number])

    def show(self, paragraphs: Sequence[Paragraph], top: int | None = None) -> None:
        top = self.top if top is None else top
        if paragraphs != self.paragraphs or top != self.top:
            self.paragraphs, self.top = paragraphs, top
            self.on_resize()

    def on_resize(self) -> None:
        if self.size.width:
            self._lines = self.lay_out(self.paragraphs, self.size.width)
            self.scroll_to_line(self.top)
            self.post_message(self.LaidOut())


class Pane(LineView):
    """A list of rows. The selection follows its row, and new rows are marked until seen."""

    class Clicked(Message):
        def __init__(self, pane: "Pane", click: events.Click, row: int | None) -> None:
            super().__init__()
            self.pane, self.click, self.row = pane, click, row

    def __init__(self, title: str, state: ScreenState, *, counted: bool = True) -> None:
        super().__init__(title)
        self.rows: list[Row] = []
        self.index = 0
        self.marked: set[str] = set()
        self.unseen: set[str] = set()
        self.filter = ""
        self._state = state
        self._counted = counted
        self._all: list[Row] = []
        self._known: set[str] | None = None
        self._empty = ""
        self._count = 0
        self._starts = [0]
        """The line at which each row starts, and at last their total."""
        self._folds: dict[int, Fold] = {}
        self._height = 0
        self._laid_out: dict[tuple[int, int], list[Content]] = {}

    @property
    def active(self) -> bool:
        return self.has_class("-active")

    @property
    def selected(self) -> Row | None:
        return self.rows[self.index] if self.rows else None

    @property
    def chosen(self) -> list[Row]:
        """The marked rows, or else the selected one."""
        marked = [row for row in self.rows if row.key in self.marked]
        return marked or self.rows[self.index : self.index + 1]

    def show(self, rows: list[Row], empty: str, state: ScreenState) -> None:
        self._state = state
        self._laid_out.clear()
        announced = {row.key for row in rows if not row.quiet}
        if self._known is not None and self._counted:
            self.unseen = (self.unseen & announced) | (announced - self._known)
        self._known = None if state.overview.catching_up else announced
        if rows != self._all or empty != self._empty:
            self._all, self._empty, self._count = rows, empty, len(announced)
            self.set_filter(self.filter)
        else:
            self.redraw()

    def set_filter(self, text: str) -> None:
        """Lists the rows that hold each word, and keeps what was in view where it was."""
        selected, in_view = self.selected, self._in_view(self.index)
        anchor = self._row_at(self.top)
        anchor_key = self.rows[anchor].key if self.top and anchor is not None else None
        offset = self.top - self._starts[anchor or 0]
        self.filter, self.rows = text, self._all
        for word in text.casefold().split():
            self.rows = [row for row in self.rows if row.matches(word)]
        self._measure()
        indexes = {row.key: index for index, row in enumerate(self.rows)}
        self.marked &= indexes.keys()
        nearest = max(0, min(self.index, len(self.rows) - 1))
        self.index = indexes.get(selected.key, nearest) if selected else 0
        if anchor_key in indexes:
            self.top = self._starts[indexes[anchor_key]] + offset
        self._scroll(reveal=in_view and self.active)

    def select(self, index: int) -> None:
        step = -1 if index < self.index else 1
        self.index = max(0, min(index, len(self.rows) - 1))
        if row := self.selected:
            if not row.title and 0 < self.index < len(self.rows) - 1:
                return self.select(self.index + step)
            self.unseen.discard(row.key)
        return self._scroll(reveal=True)

    def select_key(self, key: str) -> bool:
        index = next((index for index, row in enumerate(self.rows) if row.key == key), None)
        if index is not None:
            self.select(index)
        return index is not None

    def mark_seen(self) -> None:
        self.unseen.clear()
        self.redraw()

    def set_active(self, active: bool) -> None:
        if self.active and not active:
            self.unseen -= {row.key for n, row in enumerate(self.rows) if self._in_view(n)}
        self.set_class(active, "-active")
        self._scroll(reveal=False)

    def wanted_height(self, width: int, fold: Fold = Fold.CUT) -> int:
        if not self.rows:
            return len(self._empty_lines(width))
        # No terminal is taller, and this runs on each key.
        return sum(row_height(row, width - _MARGINS, fold) for row in self.rows[:200])

    @property
    def line_count(self) -> int:
        return self._starts[-1] if self.rows else len(self._empty_lines(self.size.width))

    def line(self, number: int) -> Content:
        index, width = self._row_at(number), self.size.width
        if index is None:
            return self._empty_lines(width)[number]
        row, part = self.rows[index], number - self._starts[index]
        current = self.active and index == self.index
        sign = (
            styled("*", f"bold {WARN}") if row.key in self.marked else styled("▸" * current, ACCENT)
        )
        sign = sign or styled("•" if row.key in self.unseen else " ", f"bold {ACCENT}")
        lines = self._lines_of(index, width - _MARGINS)
        text = lines[part] if part < len(lines) else Content()
        line = (" " if part else sign) + text.truncate(width - _MARGINS, ellipsis=True, pad=True)
        if not current or row.shape == "gauge":
            return line
        extras = shown_extras(row, self._folds.get(index, Fold.CUT))
        return (line + " ").stylize(SELECTED) if part < len(lines) - len(extras) else line

    def _lines_of(self, index: int, width: int) -> list[Content]:
        if len(self._laid_out) > _ROWS_KEPT:
            self._laid_out.clear()
        if (index, width) not in self._laid_out:
            fold = self._folds.get(index, Fold.CUT)
            self._laid_out[index, width] = row_lines(self.rows[index], self._state, width, fold)
        return self._laid_out[index, width]

    def caption(self) -> Content:
        count = f" ({self._count:,})" if self._counted and self._count else ""
        notes = f" /{self.filter}" * bool(self.filter) + f" *{len(self.marked)}" * bool(self.marked)
        return (
            styled(self.title + count)
            + styled(" •" * bool(self.unseen), ACCENT)
            + styled(notes, WARN)
        )

    def on_resize(self) -> None:
        in_view = self._in_view(self.index) or not self._height
        self._height = self.size.height
        self._measure()
        self._scroll(reveal=in_view and self.active)

    def on_click(self, event: events.Click) -> None:
        inside = event.get_content_offset(self)
        row = self._row_at(self.top + inside.y) if inside is not None else None
        self.post_message(self.Clicked(self, event, row))

    def _measure(self) -> None:
        width = (self.size.width or 80) - _MARGINS
        heights = [row_height(row, width) for row in self.rows]
        spare = self.size.height - sum(heights)
        self._folds = dict(enumerate(folds(self.rows, width, spare))) if spare > 0 else {}
        for index, fold in self._folds.items():
            heights[index] = row_height(self.rows[index], width, fold)
        self._starts = [0, *accumulate(heights)]
        self._laid_out.clear()

    def _row_at(self, line: int) -> int | None:
        return bisect_right(self._starts, line) - 1 if line < self._starts[-1] else None

    def _in_view(self, index: int) -> bool:
        return self.top <= self._starts[index] < self.top + self._height

    def _scroll(self, *, reveal: bool) -> None:
        top = self.top
        if reveal and self.rows:
            start, end = self._starts[self.index : self.index + 2]
            top = min(start, max(top, end - self.size.height))
        self.scroll_to_line(top)

    def _empty_lines(self, width: int) -> list[Content]:
        text = "No row matches." if self._all else self._empty
        return wrapped([paragraph(text, QUIET)._replace(label=Content(" "))], width)


class KeyBar(Widget):
    """The line of keys at the foot of a screen, each of which can be clicked."""

    ALLOW_SELECT = False

    def __init__(self, *hints: Hint) -> None:
        super().__init__()
        self.message = ""
        self._hints: Sequence[Hint] = hints
        self._undo: Hint | None = None
        self._timer: Timer | None = None

    def set_hints(self, hints: Sequence[Hint]) -> None:
        if hints != self._hints:
            self._hints = hints
            self.refresh()

    def flash(self, message: str, undo_key: str = "") -> None:
        """Says what has just been done, in place of the keys, for a moment."""
        self._undo = Hint(undo_key, "undo", "undo") if undo_key else None
        if message != self.message:
            self.message = message
            self.refresh()
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(_MESSAGE_SECONDS, lambda: self.flash("")) if message else None

    def copy(self, text: str) -> None:
        self.app.copy_to_clipboard(text)
        self.flash("Sent to the terminal's clipboard")

    def render(self) -> Content:
        if self.message:
            undo = _drawn(self._undo) if self._undo else Content()
            return spread(styled(f" ✓ {self.message}", GOOD), undo, self.size.width)
        return Content().join(map(_drawn, fitting(self._hints, self.size.width)))

    async def on_click(self, event: events.Click) -> None:
        if self.message:
            if self._undo and event.x >= self.size.width - self._undo.width:
                run_action_later(self.screen, "undo")
            self.flash("")
            return
        edge = 0
        for hint in fitting(self._hints, self.size.width):
            edge += hint.width
            if event.x < edge:
                run_action_later(self.screen, hint.action)
                break


def _drawn(hint: Hint) -> Content:
    return styled(f" {hint.key} ", f"bold {ACCENT}") + styled(f"{hint.label} ", QUIET)


class Banner(Widget):
    """A few fixed lines across a board, drawn again only when they differ."""

    ALLOW_SELECT = False
    _text = Content()

    def show(self, lines: Sequence[Content]) -> None:
        text = Content("\n").join(lines)
        if not text.is_same(self._text):
            self._text = text
            self.refresh()

    def render(self) -> Content:
        return self._text
