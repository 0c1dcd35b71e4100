"""A list of rows. The selection follows its row, and new rows are marked until seen."""

from bisect import bisect_right
from itertools import accumulate

from textual import events
from textual.content import Content
from textual.message import Message

from cockpit.tui.present.rows import Fold, Row, folds, row_height, row_lines, shown_extras
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import ACCENT, QUIET, SELECTED, WARN, paragraph, say, wrapped
from cockpit.tui.widgets.window import Window

_MARGINS = 2
_ROWS_KEPT = 200


class Pane(Window):
    class Clicked(Message):
        def __init__(self, pane: "Pane", click: events.Click, row: int | None) -> None:
            super().__init__()
            self.pane, self.click, self.row = pane, click, row

    def __init__(self, title: str, scene: ScreenState, *, counted: bool = True) -> None:
        super().__init__(title)
        self.rows: list[Row] = []
        self.place = 0
        self.marked: set[str] = set()
        self.unseen: set[str] = set()
        self.filter = ""
        self._scene = scene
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
        return self.rows[self.place] if self.rows else None

    @property
    def chosen(self) -> list[Row]:
        """The marked rows, or else the selected one."""
        marked = [row for row in self.rows if row.key in self.marked]
        return marked or self.rows[self.place : self.place + 1]

    def show(self, rows: list[Row], empty: str, scene: ScreenState) -> None:
        self._scene = scene
        self._laid_out.clear()
        announced = {row.key for row in rows if not row.quiet}
        if self._known is not None and self._counted:
            self.unseen = (self.unseen & announced) | (announced - self._known)
        self._known = None if scene.overview.catching_up else announced
        if rows != self._all or empty != self._empty:
            self._all, self._empty, self._count = rows, empty, len(announced)
            self.narrow(self.filter)
        else:
            self.redraw()

    def narrow(self, text: str) -> None:
        """Lists the rows that hold each word, and keeps what was in view where it was."""
        selected, in_view = self.selected, self._in_view(self.place)
        anchor = self._row_at(self.top)
        anchor_key = self.rows[anchor].key if self.top and anchor is not None else None
        offset = self.top - self._starts[anchor or 0]
        self.filter, self.rows = text, self._all
        for word in text.casefold().split():
            self.rows = [row for row in self.rows if row.holds(word)]
        self._measure()
        places = {row.key: place for place, row in enumerate(self.rows)}
        self.marked &= places.keys()
        nearest = max(0, min(self.place, len(self.rows) - 1))
        self.place = places.get(selected.key, nearest) if selected else 0
        if anchor_key in places:
            self.top = self._starts[places[anchor_key]] + offset
        self._scroll(reveal=in_view and self.active)

    def select(self, place: int) -> None:
        step = -1 if place < self.place else 1
        self.place = max(0, min(place, len(self.rows) - 1))
        if row := self.selected:
            if not row.title and 0 < self.place < len(self.rows) - 1:
                return self.select(self.place + step)
            self.unseen.discard(row.key)
        return self._scroll(reveal=True)

    def select_key(self, key: str) -> bool:
        place = next((place for place, row in enumerate(self.rows) if row.key == key), None)
        if place is not None:
            self.select(place)
        return place is not None

    def see_all(self) -> None:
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
        # No terminal is taller, and measuring ten thousand rows would be felt on each key.
        return sum(row_height(row, width - _MARGINS, fold) for row in self.rows[:200])

    @property
    def line_count(self) -> int:
        return self._starts[-1] if self.rows else len(self._empty_lines(self.size.width))

    def line(self, number: int) -> Content:
        place, width = self._row_at(number), self.size.width
        if place is None:
            return self._empty_lines(width)[number]
        row, part = self.rows[place], number - self._starts[place]
        current = self.active and place == self.place
        sign = say("*", f"bold {WARN}") if row.key in self.marked else say("▸" * current, ACCENT)
        sign = sign or say("•" if row.key in self.unseen else " ", f"bold {ACCENT}")
        lines = self._lines_of(place, width - _MARGINS)
        text = lines[part] if part < len(lines) else Content()
        line = (" " if part else sign) + text.truncate(width - _MARGINS, ellipsis=True, pad=True)
        if not current or row.shape == "gauge":
            return line
        extras = shown_extras(row, self._folds.get(place, Fold.CUT))
        return (line + " ").stylize(SELECTED) if part < len(lines) - len(extras) else line

    def _lines_of(self, place: int, width: int) -> list[Content]:
        if len(self._laid_out) > _ROWS_KEPT:
            self._laid_out.clear()
        if (place, width) not in self._laid_out:
            fold = self._folds.get(place, Fold.CUT)
            self._laid_out[place, width] = row_lines(self.rows[place], self._scene, width, fold)
        return self._laid_out[place, width]

    def caption(self) -> Content:
        count = f" ({self._count:,})" if self._counted and self._count else ""
        notes = f" /{self.filter}" * bool(self.filter) + f" *{len(self.marked)}" * bool(self.marked)
        return say(self.title + count) + say(" •" * bool(self.unseen), ACCENT) + say(notes, WARN)

    def on_resize(self) -> None:
        in_view = self._in_view(self.place) or not self._height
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
        for place, fold in self._folds.items():
            heights[place] = row_height(self.rows[place], width, fold)
        self._starts = [0, *accumulate(heights)]
        self._laid_out.clear()

    def _row_at(self, line: int) -> int | None:
        return bisect_right(self._starts, line) - 1 if line < self._starts[-1] else None

    def _in_view(self, place: int) -> bool:
        return self.top <= self._starts[place] < self.top + self._height

    def _scroll(self, *, reveal: bool) -> None:
        top = self.top
        if reveal and self.rows:
            start, end = self._starts[self.place : self.place + 2]
            top = min(start, max(top, end - self.size.height))
        self.scroll_to_line(top)

    def _empty_lines(self, width: int) -> list[Content]:
        text = "No row matches." if self._all else self._empty
        return wrapped([paragraph(text, QUIET)._replace(label=Content(" "))], width)
