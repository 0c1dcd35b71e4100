"""A session's timeline: a chart with a lane for each sort of event, and rows and pages."""

import time
from collections.abc import Sequence

from textual.content import Content

from cockpit.base.text import one_line
from cockpit.model.views import SessionMoment, Sort, Stretch
from cockpit.tui.present.rows import Row
from cockpit.tui.present.text import (
    ACCENT,
    BAD,
    BLANK,
    GOOD,
    QUIET,
    STRONG,
    WARN,
    Paragraph,
    field,
    local_time,
    paragraph,
    styled,
    time_and_age,
)

LABEL_WIDTH = 8
_WIDEST_STEP = 5
# Where events share a column, the sort that is listed first is drawn.
_LANES: dict[str, tuple[Sort, ...]] = {
    "talk": ("compaction", "prompt", "reply"),
    "edits": ("edit",),
    "checks": ("check", "command"),
    "cockpit": ("guard", "checkpoint", "change", "told"),
}
_SIGNS: dict[Sort, tuple[str, str]] = {
    "prompt": ("»", f"bold {ACCENT}"),
    "reply": ("«", QUIET),
    "compaction": ("┊", STRONG),
    "edit": ("▪", ""),
    "check": ("?", WARN),
    "command": ("$", WARN),
    "guard": ("§", WARN),
    "checkpoint": ("⚑", ACCENT),
    "change": ("±", ACCENT),
    "told": ("·", ACCENT),
}
_NAMES: dict[Sort, str] = {
    "prompt": "a prompt",
    "reply": "the agent's answer (claimed)",
    "edit": "an edit",
    "check": "a check",
    "command": "a command that failed",
    "compaction": "a compaction",
    "guard": "a guard's answer",
    "checkpoint": "a checkpoint",
    "told": "what the session was told",
    "change": "a change to an item",
}
_STRETCH_SIGNS = {"loop": ("━", f"bold {BAD}"), "unchecked": ("░", WARN)}


def _sign(one: SessionMoment) -> tuple[str, str]:
    if one.outcome == "failed" and one.sort != "command":
        return ("✗" if one.sort == "check" else "!"), f"bold {BAD}"
    return ("✓", GOOD) if one.outcome == "passed" else _SIGNS[one.sort]


def legend() -> list[tuple[str, str, str]]:
    """Signs, each with its style and meaning."""
    return [
        *((*_SIGNS[sort], name.capitalize()) for sort, name in _NAMES.items() if sort != "check"),
        ("✓ ✗ ?", "", "A check: passed, failed, unknown"),
        ("!", BAD, "A guard blocked it"),
        (*_STRETCH_SIGNS["loop"], "The same failure, again and again"),
        (*_STRETCH_SIGNS["unchecked"], "Many edits with no check"),
    ]


class TimelineChart:
    """Events are spaced evenly and not by the clock, so that a lunch break takes no room."""

    def __init__(
        self, moments: Sequence[SessionMoment], stretches: Sequence[Stretch], width: int, now: float
    ) -> None:
        self.width, self._moments, self._now = width, moments, now
        self._columns = max(1, min(width - LABEL_WIDTH, len(moments) * _WIDEST_STEP))
        self.index_of = {one.key: index for index, one in enumerate(moments)}
        self.lanes = [self._lane(label, sorts) for label, sorts in _LANES.items()]
        self.trouble = _labelled("trouble", self._trouble(stretches))

    def column_of(self, index: int) -> int:
        return index * self._columns // len(self._moments)

    def moment_at(self, x: int) -> SessionMoment:
        """The first in that column, or the last before it."""
        column = max(0, min(x - LABEL_WIDTH, self._columns - 1))
        index = min(-(-column * len(self._moments) // self._columns), len(self._moments) - 1)
        return self._moments[index - (self.column_of(index) > column)]

    def axis(self, selected: str | None) -> Content:
        """A pointer to the selected event with its time, and the times at both ends if they fit."""
        width = max(self.width - LABEL_WIDTH, 1)
        first, last = self._time(0, QUIET), self._time(-1, QUIET)
        labels = [(0, first), (self._columns - len(last), last)]
        if selected in self.index_of:
            index = self.index_of[selected]
            x, when = self.column_of(index), self._time(index, ACCENT)
            pointer = styled("▲", f"bold {ACCENT}")
            if x + len(when) + 2 > width and x > len(when):
                labels.insert(0, (x - len(when) - 1, when + " " + pointer))
            else:
                labels.insert(0, (x, pointer + " " + when))
        line = Content(" " * width)
        for x, label in labels:
            if x >= 0 and not line.plain[max(x - 1, 0) : x + len(label) + 1].strip():
                line = line[:x] + label + line[x + len(label) :]
        return Content(" " * LABEL_WIDTH) + line

    def _time(self, index: int, style: str) -> Content:
        return styled(local_time(self._moments[index].time, self._now), style)

    def _lane(self, label: str, sorts: tuple[Sort, ...]) -> Content:
        drawn: dict[int, tuple[tuple[int, bool], SessionMoment]] = {}
        for index, one in enumerate(self._moments):
            if one.sort in sorts:
                column, rank = self.column_of(index), (sorts.index(one.sort), not one.failed)
                if column not in drawn or rank <= drawn[column][0]:
                    drawn[column] = rank, one
        cells = [_sign(drawn[x][1]) if x in drawn else (" ", "") for x in range(self._columns)]
        return _labelled(label, cells)

    def _trouble(self, stretches: Sequence[Stretch]) -> list[tuple[str, str]]:
        cells = [(" ", "")] * self._columns
        for stretch in sorted(stretches, key=lambda one: one.sort == "loop"):
            start, end = (
                self.column_of(self.index_of[m.key]) for m in (stretch.first, stretch.last)
            )
            glyph, style = _STRETCH_SIGNS[stretch.sort]
            loop = stretch.sort == "loop"
            names = (f"loop ×{stretch.amount}", "loop") if loop else ("unchecked",)
            name = next((name for name in names if len(name) + 1 <= end - start), "")
            text = name.center(end - start + 1, glyph)
            cells[start : end + 1] = [(character, style) for character in text]
        return cells


def _labelled(label: str, cells: Sequence[tuple[str, str]]) -> Content:
    return styled(label.ljust(LABEL_WIDTH), QUIET) + Content().join(styled(*cell) for cell in cells)


def moment_rows(moments: Sequence[SessionMoment]) -> list[Row]:
    """If they span days, the first of each day bears its date."""
    days = [time.strftime("%b %d", time.localtime(one.time)) for one in moments]
    before = [None, *days] if len(set(days)) > 1 else days
    return [
        _moment_row(one, day if day != last else None)
        for one, day, last in zip(moments, days, before, strict=False)
    ]


def _moment_row(one: SessionMoment, date: str | None) -> Row:
    flags = [(date, ACCENT)] if date else []
    flags += [(f"×{one.repeats}", f"bold {BAD}")] * (one.repeats > 1)
    flags += [(f"{one.unchecked} unchecked", WARN)] * (one.sort == "edit" and one.long_unchecked)
    clock = time.strftime("%H:%M", time.localtime(one.time))
    return Row(one.key, one, f"{clock} {one.title or _NAMES[one.sort]}", *_sign(one), tuple(flags))


def stretch_row(stretch: Stretch, now: float) -> Row:
    key, signs = f"{stretch.sort} {stretch.first.key}", _STRETCH_SIGNS[stretch.sort]
    return Row(
        key, stretch, _title(stretch), *signs, ((local_time(stretch.first.time, now), QUIET),)
    )


def moment_page(one: SessionMoment, now: float) -> list[Paragraph]:
    facts = (_NAMES[one.sort], one.sort == "check" and one.outcome, time_and_age(one.time, now))
    title = one_line(one.title, 60) if one.sort in ("prompt", "reply") else one.title
    lines = [paragraph(title, STRONG), paragraph(" · ".join(f for f in facts if f), QUIET), BLANK]
    lines += field("attempt", f"{one.repeats} with this failure" * (one.repeats > 1), BAD)
    lines += [line for label, value in one.facts for line in field(f"{label} ", value)]
    styles = {"+": GOOD, "-": BAD} if one.sort == "edit" else {}
    if one.quote and one.quote != title:
        lines += [BLANK, *(paragraph(t, styles.get(t[:1], "")) for t in one.quote.splitlines())]
    return lines


def stretch_page(stretch: Stretch, now: float) -> list[Paragraph]:
    return [
        paragraph(_title(stretch), STRONG),
        BLANK,
        *field("from", time_and_age(stretch.first.time, now)),
        *field("to", time_and_age(stretch.last.time, now)),
        BLANK,
        paragraph("Its last event", QUIET),
        *moment_page(stretch.last, now),
    ]


def _title(stretch: Stretch) -> str:
    if stretch.sort == "loop":
        return f"Failed alike {stretch.amount} times: {stretch.last.title}"
    return f"{stretch.amount} edits with no check"
