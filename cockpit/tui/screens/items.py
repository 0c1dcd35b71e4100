"""The boards that list items: the main one, the sessions, the rules, the search and the brief."""

import asyncio
from collections.abc import Mapping

from textual.content import Content

from cockpit.base.text import plural
from cockpit.model.briefs import Brief
from cockpit.model.items import Item
from cockpit.model.sessions import RUNNING_WITHIN, Session
from cockpit.model.tasks import Words
from cockpit.model.views import Overview
from cockpit.tui.backend import Controller
from cockpit.tui.present.details import rulings
from cockpit.tui.present.header import header
from cockpit.tui.present.panes import (
    ALERTS,
    CONTEXT,
    DECISIONS,
    FAILURES,
    GAPS,
    NOTES,
    RULES,
    SESSIONS,
    WORK,
    PaneSpec,
    words_row,
)
from cockpit.tui.present.rows import Row, Subject, item_row
from cockpit.tui.present.sessions import other_sessions
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import (
    ACCENT,
    BLANK,
    QUIET,
    STRONG,
    Paragraph,
    heading,
    paragraph,
    styled,
)
from cockpit.tui.screens.board import Board


class MainBoard(Board):
    def __init__(self, ui: Controller) -> None:
        super().__init__(ui, (WORK, FAILURES, GAPS, CONTEXT, ALERTS))

    def show(self) -> None:
        place = self.specs.index(CONTEXT)
        more = " and sessions" if other_sessions(self.ui.state) else ""
        self.panes[place].title = f"{place + 1} {CONTEXT.title}{more}"
        super().show()


class SessionsBoard(Board):
    LEFT_COLUMN_PANES = 1
    OPENED_BY = "sessions"

    def __init__(self, ui: Controller) -> None:
        super().__init__(ui, [SESSIONS])
        self.pane.title = SESSIONS.title

    def opens_panes_of(self, session: Session) -> bool:
        return True


class RulesBoard(Board):
    OPENED_BY = "rules"

    def __init__(self, ui: Controller) -> None:
        said = PaneSpec(
            "You said",
            lambda *_: list(map(words_row, self._said)),
            lambda _: "Your recent prompts appear here, to keep as rules or decisions.",
            "decision",
            ("rule", "new", "open", "copy"),
            counted=False,
        )
        super().__init__(ui, (RULES, DECISIONS, NOTES, said))
        self._said: list[Words] = []

    def show(self) -> None:
        sessions = self.ui.state.overview.sessions
        self.load_if_changed([one.last_active for one in sessions], self._read)
        super().show()

    async def _read(self) -> None:
        self._said = await self.ui.backend.ask(lambda ws: ws.past_work.recent_words())
        if self.is_attached:
            self.show()


class SearchBoard(Board):
    """Full-text search over every item and past task, closed ones too."""

    LEFT_COLUMN_PANES = 1
    OPENED_BY = "search"
    PLACEHOLDER = "Search"

    def __init__(self, ui: Controller) -> None:
        actions = ("filter", "open", "edit", "done")
        super().__init__(ui, [PaneSpec("Found", self._rows, self._empty, "note", actions, False)])
        self._text = ""
        self._found: list[Item] = []
        self._endings: dict[str, str] = {}

    def on_mount(self) -> None:
        self.action_filter()

    def action_filter(self) -> None:
        self.enter_text(self._text)

    def typed(self, text: str) -> None:
        self._text = text
        self.ui.spawn(self._search(text))

    async def _search(self, text: str) -> None:
        # Searches that queue up while someone types are passed over.
        found = await self.ui.backend.ask(lambda ws: ws.search(text) if text == self._text else [])
        endings = await self.ui.backend.ask(lambda ws: ws.past_work.endings(found))
        if text == self._text and self.is_attached:
            self._found, self._endings = found, endings
            self.pane.title = f"Found {len(found):,} for {text}" if text else "Found"
            self.show()
            self.action_first()

    def _rows(self, state: ScreenState, _: bool) -> list[Row]:
        items = {item.id: item for item in state.overview.items}
        # A past task may have no file, and so no place among the items.
        found = [items.get(one.id, one) for one in self._found if one.id in items or not one.path]
        rows = [item_row(item, state) for item in found]
        return [row._replace(note=self._endings.get(row.key, row.note)) for row in rows]

    def _empty(self, _: ScreenState) -> str:
        if self._text:
            return "No item holds all of those words."
        return "Type words, a file name or an id. Closed items and past tasks are searched too."


# The brief exactly as a hook would send it, with what it cost and what it left out.

_ACTIONS = ("pin", "drop", "open", "edit", "copy")


class BriefBoard(Board):
    LEFT_COLUMN_PANES = 1
    OPENED_BY = "brief"

    def __init__(self, ui: Controller) -> None:
        text = PaneSpec(
            "Brief",
            lambda state, _: _text_rows(self._brief, self._tokens, state),
            lambda _: "The budget has room for nothing.",
            actions=_ACTIONS,
        )
        left_out = PaneSpec(
            "Left out",
            lambda state, closed: _left_out_rows(self._brief, state, closed),
            lambda _: "Every open item is in the brief.",
            actions=_ACTIONS,
        )
        super().__init__(ui, (text, left_out))
        self._brief = self.ui.state.overview.brief
        self._session: str | None = None
        self._tokens: dict[str, int] = {}
        self._total: int | None = None

    def show(self) -> None:
        overview = self.ui.state.overview
        self._session = _compacted_session(overview)
        self.load_if_changed((overview.brief, self._session), self._count)
        size = f"~{self._brief.tokens:,}" if self._total is None else f"{self._total:,}"
        self.panes[0].title = f"1 Brief: {size} of {self._brief.budget:,} tokens"
        super().show()

    async def _count(self) -> None:
        inputs, session = self.loaded_for, self._session
        brief = await self.ui.backend.ask(lambda ws: ws.brief(session=session, for_hook=True))
        total, tokens = await asyncio.to_thread(_exact_counts, brief.text)
        if inputs is self.loaded_for and self.is_attached:
            self._brief, self._total, self._tokens = brief, total, tokens
            self.show()

    def heading(self, width: int, height: int) -> list[Content]:
        return header(self.ui.state, width, height, self._total)

    def describe(self, subject: Subject | None, width: int) -> list[Paragraph]:
        if isinstance(subject, Item):
            title, facts, *others = super().describe(subject, width)
            stages = [*heading("What each stage did"), *rulings(subject, self._brief)]
            return [title, facts, *stages, *others]
        when = "after a compaction of this session" if self._session else "at its next start"
        lines = [paragraph(f"What the agent is told {when}", STRONG), BLANK]
        counts = dict(self._tokens)
        if self._total:
            counts["The closing lines"] = self._total - sum(self._tokens.values())
        for name, count in counts.items():
            lines.append(Paragraph(styled(name.lstrip("# ")), styled(f"{count:>5,}  ", QUIET)))
        method = "Tokens are counted by OpenAI's o200k_base. Select a bullet to see why it is here."
        return [*lines, BLANK, paragraph(method, QUIET)]

    def text_to_copy(self) -> str:
        return self._brief.text


def _sections(text: str) -> dict[str, str]:
    """Each block that has a heading, by that heading."""
    blocks = text.split("\n\n")
    return {block.partition("\n")[0]: block for block in blocks if block.startswith("#")}


def _text_rows(brief: Brief, tokens: Mapping[str, int], state: ScreenState) -> list[Row]:
    """A row for each line, word for word. A bullet's row stands for its item."""
    items = {item.id: item for item in state.overview.items}
    rows = []
    for number, line in enumerate(brief.text.splitlines()):
        item = items.get(line.removesuffix("]").rpartition(" [")[2])
        row = Row(item.id if item else f"line {number}", item, line, quiet=True, shape="prose")
        if line.startswith("#"):
            cost = ((plural(tokens[line], "token"), QUIET),) if line in tokens else ()
            row = row._replace(key=line, style=f"bold {ACCENT}", flags=cost)
        rows.append(row)
    return rows


def _left_out_rows(brief: Brief, state: ScreenState, closed: bool) -> list[Row]:
    items = {item.id: item for item in state.overview.items if closed or item.live}
    return [
        item_row(items[ruling.id], state)._replace(note=ruling.why, time=None)
        for ruling in brief.left_out
        if ruling.id in items
    ]


def _compacted_session(overview: Overview) -> str | None:
    """A running session that was compacted gets back what was typed in it, unlike a new one."""
    if not overview.sessions:
        return None
    newest = overview.sessions[0]
    running = overview.now - (newest.last_active or 0) < RUNNING_WITHIN
    return newest.id if running and newest.context.compactions else None


def _exact_counts(text: str) -> tuple[int, dict[str, int]]:
    # Half a second and 66 MB, so it waits for this screen.
    from cockpit.brief.tokenizer import exact_tokens

    return exact_tokens(text), {
        name: exact_tokens(block) for name, block in _sections(text).items()
    }
