"""Finds the front matter, the title and the body in an item's text."""

from collections.abc import Iterator
from typing import NamedTuple

from cockpit.base.encoding import unix_lines
from cockpit.base.files import UnreadableError
from cockpit.base.text import lazy_pattern, one_line

_LINE = lazy_pattern(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_HEADING = lazy_pattern(r"(?:\x1b\[[\d;]*m)* {0,3}#{1,6}[ \t\xa0]+(?=\S)")
_SAYS_NOTHING = lazy_pattern(r"\s*+(?:<!--(?:(?!-->).)*+-->\s*+)?")
_UNDERLINE = lazy_pattern(r" {0,3}(?:={2,}|-{3,})[ \t]*")


class TextLine(NamedTuple):
    text: str
    start: int
    end: int
    """Past its line end."""


class Layout(NamedTuple):
    """Offsets into the text."""

    front: tuple[int, int] | None
    """What lies between the two `---` lines."""
    content: int
    title: tuple[int, int] | None
    has_heading: bool
    """Without a heading, the first line of text serves as the title."""
    heading_lines: tuple[int, int]

    def body(self, text: str) -> str:
        above = tidy_body(text[self.content : self.heading_lines[0]])
        below = tidy_body(text[self.heading_lines[1] :])
        return f"{above}\n\n{below}" if above and below else above or below


def tidy_body(body: str) -> str:
    """Without blank lines around it, but with its first line's indentation."""
    body = unix_lines(body).rstrip()
    blank = len(body) - len(body.lstrip())
    return body[body.rfind("\n", 0, blank) + 1 :]


def lines(text: str, start: int = 0) -> Iterator[TextLine]:
    for match in _LINE.finditer(text, start):
        if match.group():
            yield TextLine(match.group(1), *match.span())


def prose_lines(text: str, start: int = 0) -> Iterator[TextLine]:
    """The lines outside fenced code."""
    fence = ""
    for line in lines(text, start):
        opening = line.text.lstrip()[:3]
        if fence:
            fence = "" if opening == fence else fence
        elif opening in ("```", "~~~"):
            fence = opening
        else:
            yield line


def line_number(text: str, offset: int) -> int:
    return unix_lines(text[:offset]).count("\n") + 1


def find_layout(text: str) -> Layout:
    front, content = _find_front_matter(text)
    first = previous = None
    for line in prose_lines(text, content):
        if marks := _HEADING.match(line.text):
            title = (line.start + marks.end(), line.start + _title_end(line.text, marks.end()))
            return Layout(front, content, title, True, (line.start, line.end))
        if first and previous is first and _UNDERLINE.fullmatch(line.text):
            return Layout(front, content, _text_span(first), True, (first.start, line.end))
        if first is None and line.text.strip():
            first = line
        previous = line
    if first is None:
        return Layout(front, content, None, False, (content, content))
    return Layout(front, content, _text_span(first), False, (first.start, first.end))


def _find_front_matter(text: str) -> tuple[tuple[int, int] | None, int]:
    rest = lines(text)
    opening = next((line for line in rest if not _SAYS_NOTHING.fullmatch(line.text)), None)
    if opening is None or opening.text.strip() != "---":
        return None, 0
    for line in rest:
        if line.text.rstrip() in ("---", "..."):
            return (opening.end, line.start), line.end
    raise UnreadableError(
        "the front matter that starts here never ends. Add a `---` line below it.",
        line_number(text, opening.start),
    )


def _title_end(heading: str, start: int) -> int:
    trimmed = heading.rstrip()
    unclosed = trimmed.rstrip("#")
    closed = unclosed.endswith((" ", "\t")) and len(unclosed) > start
    return len(unclosed.rstrip() if closed else trimmed)


def _text_span(line: TextLine) -> tuple[int, int]:
    return line.start, line.start + len(line.text.rstrip())


class Conflict(NamedTuple):
    """Git's conflict markers in an item's text."""

    line: int
    ours: str
    """The whole text, with each conflict settled for our side."""
    theirs: str
    description: str


def find_conflict(text: str) -> Conflict | None:
    if "<<<<<<<" not in text or ">>>>>>>" not in text:
        return None
    opening = next((line for line in prose_lines(text) if line.text.startswith("<<<<<<<")), None)
    if opening is None:
        return None
    side = "both"
    kept: list[tuple[str, str]] = []
    for line in lines(text):
        marker = line.text[:7]
        if marker == "<<<<<<<":
            side = "ours"
        elif side != "both" and marker in ("|||||||", "=======", ">>>>>>>"):
            side = {"|": "base", "=": "theirs", ">": "both"}[marker[0]]
        else:
            kept.append((side, text[line.start : line.end]))

    def joined(*sides: str) -> str:
        return "".join(line for side, line in kept if side in sides)

    return Conflict(
        line_number(text, opening.start),
        joined("both", "ours"),
        joined("both", "theirs"),
        f'a merge conflict between "{one_line(joined("ours"), 200)}" and '
        f'"{one_line(joined("theirs"), 200)}". Keep one side and remove the markers.',
    )
