"""A row of a pane, and how each sort of thing reads as one."""

import os
from collections.abc import Sequence
from enum import IntEnum
from typing import Literal, NamedTuple

from textual.content import Content

from cockpit.base.clock import age, epoch
from cockpit.base.text import one_line
from cockpit.model.checkpoints import Checkpoint
from cockpit.model.guards import Hold
from cockpit.model.items import CLAIMED_NEXT, REGRESSION, Item, Kind, Problem
from cockpit.model.sessions import Prompt, Session
from cockpit.model.tasks import Words
from cockpit.model.views import SessionMoment, Stretch
from cockpit.store.writer import without_home
from cockpit.tui.present import sessions
from cockpit.tui.present.context import gauge
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import (
    ACCENT,
    BAD,
    GOOD,
    QUIET,
    STRONG,
    WARN,
    Paragraph,
    joined,
    local_time,
    spread,
    styled,
    wrapped,
)


class Explanation(NamedTuple):
    """Something that cockpit itself has to say."""

    title: str
    text: str


Subject = (
    Item
    | Prompt
    | Problem
    | Session
    | Explanation
    | Hold
    | Checkpoint
    | SessionMoment
    | Stretch
    | Words
)

GLYPHS: dict[Kind, tuple[str, str]] = {
    "work": ("○", ACCENT),
    "failure": ("✗", BAD),
    "gap": ("?", WARN),
    "decision": ("◆", ACCENT),
    "rule": ("§", ACCENT),
    "note": ("¶", ACCENT),
}
STEP_GLYPHS = {"completed": ("✓", QUIET), "in_progress": ("●", ACCENT), "pending": ("○", "")}


class Row(NamedTuple):
    key: str
    """Stays the same while the row changes, so that the selection can follow it."""
    subject: Subject | None
    title: str
    glyph: str = " "
    style: str = ""
    flags: tuple[tuple[str, str], ...] = ()
    """Words at the right, with their styles."""
    time: float | str | None = None
    note: str = ""
    """A second line."""
    quiet: bool = False
    """Neither counted nor announced."""
    shape: Literal["line", "gauge", "session", "prose"] = "line"
    """A gauge shows a session's context, and `session` all of its figures. Prose is never cut."""
    extras: tuple[tuple[str, str], ...] = ()
    """Lines with their styles, for a pane with room to spare. The filter reads them too."""
    terms: str = ""
    """More words that the filter finds it by."""

    def matches(self, word: str) -> bool:
        if word in f"{self.title} {self.note} {self.terms}".casefold():
            return True
        return bool(self.extras) and any(word in text.casefold() for text, _ in self.extras)


def item_row(item: Item, state: ScreenState) -> Row:
    glyph, style = GLYPHS[item.kind]
    title, note = item.title, ""
    if not item.live:
        glyph, style = ("✓" if item.status == "closed" else "→"), QUIET
        # Its title says what was wrong, which a tick would seem to confirm.
        if item.status == "closed" and item.kind in ("failure", "gap"):
            glyph, title = "·", f"Closed: {title}"
    elif item.status == "proposed":
        glyph, style = "+", WARN
    elif item.picked:
        glyph = "●"
    if item.workaround:
        note = f"workaround: {item.workaround}"
    elif item.next and item.live:
        note = f"{'says next' if CLAIMED_NEXT in item.tags else 'next'}: {item.next}"
    time = item.seen or item.created if item.kind in ("failure", "gap") else None
    flags, quiet = _flags(item, state), not item.live
    extras, terms = () if quiet else _extras(item, state), " ".join(item.files)
    return Row(item.id, item, title, glyph, style, flags, time, note, quiet, "line", extras, terms)


def _extras(item: Item, state: ScreenState) -> tuple[tuple[str, str], ...]:
    if item.kind == "failure" and item.error:
        return ((item.error, BAD),)
    if item.kind == "gap" and item.files[1:]:
        return tuple((path, QUIET) for path in item.files)
    if item.kind == "work" and item.session:
        return tuple(
            (f"{STEP_GLYPHS[step.status][0]} {step.text}", STEP_GLYPHS[step.status][1])
            for session in state.overview.sessions
            if session.id == item.session
            for step in session.steps
        )
    return ()


def _flags(item: Item, state: ScreenState) -> tuple[tuple[str, str], ...]:
    flags = []
    if item.live and item.attempts > 1:
        flags.append((f"×{item.attempts}", f"bold {BAD}"))
    if item.live and REGRESSION in item.tags:
        flags.append(("again", BAD))
    if item.status not in ("open", "closed"):
        flags.append((item.status, WARN if item.live else QUIET))
    if item.picked and item.live:
        flags.append(("task", ACCENT))
    if item.brief:
        flags.append(("pinned" if item.brief == "pin" else "dropped", QUIET))
    if item.private:
        flags.append(("private", QUIET))
    if update := state.overview.updates.get(item.id):
        flags.append((update, GOOD if update == "delivered" else WARN))
    if said := [one for one in state.overview.messages if one["about"] == item.id]:
        when = said[-1]["delivered"]
        flags.append(
            (f"delivered {local_time(when, state.overview.now)}", GOOD)
            if when
            else ("pending", WARN)
        )
    return tuple(dict.fromkeys(flags))


def problem_row(problem: Problem) -> Row:
    key = f"{problem.path}: {problem.message}"
    if os.path.isabs(problem.path):  # a log's, which would fill the row and say nothing
        return Row(key, problem, problem.message, "✗", BAD, note=without_home(problem.path))
    return Row(key, problem, problem.path, "✗", BAD, note=problem.message)


def session_name(session: Session) -> str:
    return f"{session.agent}: {session.title or session.id[:8]}"


def gauge_row(session: Session) -> Row:
    return Row(_session_key(session), session, session_name(session), quiet=True, shape="gauge")


def session_row(session: Session, state: ScreenState) -> Row:
    """One line: where it works, and what it needs."""
    glyph, style = sessions.sign(session)
    need = sessions.need_and_wait(session, state.overview.now)
    where = sessions.place(session) if sessions.is_elsewhere(session, state) else session.agent
    return Row(
        _session_key(session),
        session,
        f"{where}: {session.task or session.title or session.id[:8]}",
        glyph,
        style,
        ((need, style),),
        terms=f"{session.agent} {need}",
    )


def full_session_row(session: Session, state: ScreenState) -> Row:
    task = session.task or session.title or "No task yet"
    row = session_row(session, state)
    return row._replace(title=sessions.place(session), note=task, shape="session")


def _session_key(session: Session) -> str:
    return f"{session.agent} {session.id}"


# A row as lines: cut to fit a full pane, and unfolded in one with room to spare.

_AGES_FROM_WIDTH = 50
_MOST_TITLE_LINES, _MOST_NOTE_LINES, _MOST_EXTRAS = 3, 2, 8
_NARROWEST_WRAP = 12
_SESSION_IN_TWO_LINES_FROM = 64


class Fold(IntEnum):
    CUT = 0
    WRAPPED = 1
    WITH_EXTRAS = 2


def folds(rows: Sequence[Row], width: int, spare: int) -> list[Fold]:
    """Spends `spare` lines from the top down: on whole titles first, and then on extras."""
    chosen = [Fold.CUT] * len(rows)
    for fold in (Fold.WRAPPED, Fold.WITH_EXTRAS):
        for index, row in enumerate(rows):
            if spare <= 0:
                return chosen
            cost = row_height(row, width, fold) - row_height(row, width, chosen[index])
            if cost <= spare:
                chosen[index], spare = fold, spare - cost
    return chosen


def row_height(row: Row, width: int, fold: Fold = Fold.CUT) -> int:
    if row.shape == "prose":
        return len(_prose(row, width))
    if row.shape == "session":
        return 2 if width >= _SESSION_IN_TWO_LINES_FROM else 3
    if row.shape == "gauge" or not fold:
        return 2 if row.note or row.shape == "gauge" else 1
    return len(_title(row, width, fold)) + len(_below(row, width, fold))


def row_lines(row: Row, state: ScreenState, width: int, fold: Fold = Fold.CUT) -> list[Content]:
    if row.shape == "gauge" and isinstance(row.subject, Session):
        return gauge(row.subject.context, state.limits(row.subject), width)
    if row.shape == "session" and isinstance(row.subject, Session):
        return _session_lines(row, row.subject, width)
    if row.shape == "prose":
        return _prose(row, width)
    (title, *rest), aside = _title(row, width, fold), _flag_text(row)
    when = epoch(row.time) if isinstance(row.time, str) else row.time
    if when is not None and not rest:
        longer = joined((styled(age(state.overview.now - when), QUIET), aside))
        # In a narrow pane the title matters more than its age.
        if width >= max(_AGES_FROM_WIDTH, title.cell_length + longer.cell_length + 2):
            aside = longer
    return [spread(title, aside, width), *rest, *_below(row, width, fold)]


def _session_lines(row: Row, session: Session, width: int) -> list[Content]:
    first = spread(_title(row, width, Fold.CUT)[0], _flag_text(row), width)
    task = styled(f"  {one_line(row.note, 300)}")
    # A concern takes the state's place in the first line.
    doing = sessions.state_words(session)
    who = session.agent if doing in row.flags[0][0] else f"{session.agent}, {doing}"
    facts = joined(styled(*part) for part in ((who, QUIET), *sessions.figures(session)))
    if width >= _SESSION_IN_TWO_LINES_FROM:
        return [first, spread(task, facts, width)]
    return [first, task, "  " + facts]


def shown_extras(row: Row, fold: Fold) -> list[tuple[str, str]]:
    extras = list(row.extras) if fold is Fold.WITH_EXTRAS else []
    if len(extras) > _MOST_EXTRAS:
        extras[_MOST_EXTRAS - 1 :] = [(f"and {len(extras) - _MOST_EXTRAS + 1:,} more", QUIET)]
    return extras


def _flag_text(row: Row) -> Content:
    return joined(styled(*flag) for flag in row.flags)


def _title(row: Row, width: int, fold: Fold) -> list[Content]:
    emphasis = QUIET if row.quiet else STRONG if row.glyph == "!" else ""
    title = Paragraph(
        styled(one_line(row.title, 300), emphasis), styled(f"{row.glyph} ", row.style)
    )
    room = width - (_flag_text(row).cell_length + 2 if row.flags else 0)
    wraps = fold and not isinstance(row.subject, Session)
    return _at_most(_MOST_TITLE_LINES if wraps else 1, title, room)


def _below(row: Row, width: int, fold: Fold) -> list[Content]:
    extras = shown_extras(row, fold)
    lines = [styled(f"  {one_line(text, 300)}", style) for text, style in extras]
    # The next action is usually one of the to-dos, and once is enough.
    gist = row.note.partition(": ")[2]
    if not row.note or (gist and any(text[2:] == gist for text, _ in extras)):
        return lines
    note = Paragraph(styled(one_line(row.note, 300), QUIET), Content("  "))
    return _at_most(_MOST_NOTE_LINES if fold else 1, note, width) + lines


def _at_most(count: int, paragraph: Paragraph, width: int) -> list[Content]:
    if count == 1 or width < _NARROWEST_WRAP:
        return [paragraph.label + paragraph.text]
    lines = wrapped([paragraph], width)
    if len(lines) > count:
        lines[count - 1 :] = [lines[count - 1].truncate(width - 1).rstrip() + "…"]
    return lines


def _prose(row: Row, width: int) -> list[Content]:
    text = styled(row.title, row.style)
    if row.flags:
        return [spread(text, _flag_text(row), width)]
    if text.plain.lstrip().startswith("- "):
        hang = text.plain.index("- ") + 2
        return wrapped([Paragraph(text[hang:], text[:hang])], width)
    return wrapped([Paragraph(text)], width)
