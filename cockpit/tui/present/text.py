"""Styled text. Everything passes through `styled`, so nothing can be markup or an escape."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from textual.content import Content

from cockpit.base.clock import age
from cockpit.base.text import inert

# Each theme gives these their colours.
QUIET, ACCENT, GOOD, WARN, BAD = "$quiet", "$primary", "$success", "$warning", "$error"
SELECTED = "$selected"
STRONG = "bold"

_LABEL_WIDTH = 11


def styled(text: str, style: str = "") -> Content:
    plain = inert(text).expandtabs(4)
    return Content.styled(plain, style) if style and plain else Content(plain)


def joined(parts: Iterable[Content]) -> Content:
    return styled(" · ", QUIET).join(part for part in parts if part)


def spread(left: Content, right: Content, width: int) -> Content:
    """One line of exactly `width` cells. The left part is cut to make room for the right."""
    room = width - (right.cell_length + 1 if right else 0)
    if room < 1:
        room, right = width, Content()
    left = left.truncate(room, ellipsis=True)
    return left + " " * (width - left.cell_length - right.cell_length) + right


def local_time(when: float, now: float) -> str:
    """The local time, with the date unless that is today's."""
    local = time.localtime(when)
    return time.strftime("%H:%M" if local[:3] == time.localtime(now)[:3] else "%b %d %H:%M", local)


def time_and_age(when: float, now: float) -> str:
    return f"{local_time(when, now)}, {age(now - when)}"


class Paragraph(NamedTuple):
    text: Content
    label: Content = Content()
    """Stands before the first line, and the others hang under the text."""


BLANK = Paragraph(Content())


def paragraph(text: str, style: str = "") -> Paragraph:
    return Paragraph(styled(text, style))


def heading(text: str) -> list[Paragraph]:
    return [BLANK, paragraph(text, f"bold {ACCENT}")]


def field(label: str, value: str | None, style: str = "") -> list[Paragraph]:
    """Nothing, if there is no value."""
    return (
        [Paragraph(styled(value, style), styled(label.ljust(_LABEL_WIDTH), QUIET))] if value else []
    )


def wrapped(paragraphs: Iterable[Paragraph], width: int) -> list[Content]:
    lines: list[Content] = []
    for text, label in paragraphs:
        indent = label.cell_length
        room = max(width - indent, 2)
        parts = [text] if text.cell_length <= room and "\n" not in text.plain else text.wrap(room)
        lines += [(" " * indent if index else label) + part for index, part in enumerate(parts)]
    return lines
