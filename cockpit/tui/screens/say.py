"""Says a line back to the agent, about an item or a hunk of its diff, with the place attached."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input

from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line
from cockpit.model.items import Item
from cockpit.model.sessions import Session
from cockpit.tui.backend import Controller
from cockpit.tui.keys import bindings
from cockpit.tui.present.help import Hint
from cockpit.tui.present.rows import Row, session_name
from cockpit.tui.present.sessions import is_elsewhere, sessions_in_view
from cockpit.tui.present.text import ACCENT, QUIET, Paragraph, paragraph, styled, wrapped
from cockpit.tui.screens.dialogs import Dialog, PageDialog, Picker
from cockpit.tui.widgets import KeyBar, Page

# With these, the longest message in four-byte characters still fits the outbox.
_LONGEST_LINE, _PLACE_BYTES = 500, 1800
_QUOTED_LINES, _FILES_NAMED = 12, 5
_HUNK = re.compile(r"@@ -\S+ \+(\d+)(?:,(\d+))? @@")


class Place(NamedTuple):
    name: str
    lines: Sequence[str] = ()

    @property
    def text(self) -> str:
        whole = "\n".join((self.name, *(f"  {line[:200]}" for line in self.lines)))
        return whole.encode(errors="replace")[:_PLACE_BYTES].decode(errors="ignore")


def item_place(item: Item) -> Place:
    more = f" and {len(item.files) - _FILES_NAMED} more" * (len(item.files) > _FILES_NAMED)
    files = ", ".join(item.files[:_FILES_NAMED]) + more
    facts = (("files", files), ("command", item.command or item.check), ("error", item.error))
    lines = [f"{label}: {one_line(text)}" for label, text in facts if text]
    return Place(f'the {item.kind} "{one_line(item.title, 200)}" [{item.id}]', lines)


async def say(ui: Controller, item: Item, place: Place, key_bar: KeyBar) -> None:
    """To the item's own session, or else the only one in this worktree, or else one to choose.

    It returns once a dialog is open, so that no letter typed ahead acts as a key.
    """
    state, draft = ui.state, f"message about {item.id}"
    live = (one for one in sessions_in_view(state) if not (one.ended or is_elsewhere(one, state)))
    here = {one.id: one for one in live}
    if not here:
        raise CockpitError(
            "No session is running here, so no agent can be told.",
            f"Press {state.key('edit')} to put it in the item, for the next one.",
        )

    async def send(session: Session, line: str) -> None:
        key_bar.flash(await _send(ui, session, item, place, line))
        ui.drafts.pop(draft, None)

    async def write_to(name: str | None) -> None:
        if session := here.get(name or ""):
            await ui.app.push_screen(
                SayDialog(ui, draft, session, place),
                lambda line: ui.spawn(send(session, line)) if line else None,
            )

    if item.session in here or len(here) == 1:
        await write_to(item.session if item.session in here else next(iter(here)))
    else:
        rows = [Row(one.id, None, session_name(one)) for one in here.values()]
        await ui.app.push_screen(Picker("Tell which session?", rows, state), write_to)


async def _send(ui: Controller, session: Session, item: Item, place: Place, line: str) -> str:
    """Returns what happened."""
    text = f"About {place.text}\nThe user says: {line}"
    if not ui.state.overview.connected:
        ui.app.copy_to_clipboard(text)
        return "Copied, to paste: only `cockpit init` lets cockpit send it"
    await ui.backend.ask(
        lambda ws: ws.outbox.send(session.id, text, ws.clock(), title=line, about=item.id)
    )
    return "Goes at the agent's next step" if session.working else "Goes with your next prompt"


class SayDialog(Dialog[str]):
    """What is typed is kept until it has been sent."""

    def __init__(self, ui: Controller, draft: str, session: Session, place: Place) -> None:
        hints = Hint("enter", "send", "send"), Hint("esc", "cancel", "back")
        super().__init__(f"Tell {session.agent}", *hints)
        self._drafts, self._draft = ui.drafts, draft
        self._page = Page("", [paragraph(f"About {place.text}", QUIET)])
        self._entry = Input(
            ui.drafts.get(draft, {}).get("text", ""),
            placeholder="What should it know or do?",
            max_length=_LONGEST_LINE,
            compact=True,
            select_on_focus=False,
        )
        self._entry.cursor_blink = False

    def contents(self) -> Iterable[Widget]:
        return self._entry, self._page, self.key_bar

    def on_mount(self) -> None:
        self.set_focus(self._entry)

    def on_page_laid_out(self) -> None:
        self.frame.styles.max_height = self._page.line_count + 4

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value.strip():
            self._drafts[self._draft] = {"text": event.value}
        else:
            self._drafts.pop(self._draft, None)

    def on_input_submitted(self) -> None:
        self.action_send()

    def action_send(self) -> None:
        if line := self._entry.value.strip():
            self.answer(line)


class Hunk(NamedTuple):
    start: int
    end: int
    """Among the page's paragraphs."""
    place: Place


def hunks(page: Sequence[Paragraph]) -> list[Hunk]:
    """Git marks every line of a hunk, so a bold line is a file's name."""
    lines = [one.text.plain for one in page]
    names = {at for at, one in enumerate(page) if any(s.style == "bold" for s in one.text.spans)}
    starts = sorted(names | {at for at, line in enumerate(lines) if _HUNK.match(line)})
    found, name = [], ""
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        where = name = lines[start].rstrip() if start in names else name
        if start not in names and (span := _HUNK.match(lines[start])):
            first = int(span[1])
            where += f", lines {first}-{first + max(int(span[2] or 1) - 1, 0)}"
        changed = [line for line in lines[start + 1 : end] if line.startswith(("+", "-"))]
        if changed:
            quoted = changed[:_QUOTED_LINES] + ["…"] * (len(changed) > _QUOTED_LINES)
            end -= not lines[end - 1]
            found.append(Hunk(start, end, Place(f"the change to {where}:", quoted)))
    return found


class DiffDialog(PageDialog):
    """One hunk is marked. It is always in view, and is what a message is about."""

    BINDINGS = [  # noqa: RUF012
        *bindings("say"),
        Binding("tab", "hunk(1)", priority=True),
        Binding("shift+tab", "hunk(-1)", priority=True),
    ]

    def __init__(self, ui: Controller, item: Item, title: str, page: Sequence[Paragraph]) -> None:
        super().__init__(title, page, wide=True)
        self._ui, self._item = ui, item
        self._hunks, self._index = hunks(page), 0
        self._starts: list[int] = []
        self.page.lay_out = self._lay_out
        self.page.decorate = self._with_margin
        keys = [Hint(ui.state.key("say"), "tell agent", "say"), Hint("tab", "next hunk", "hunk(1)")]
        self.key_bar.set_hints([*keys[: len(self._hunks)], *self.HINTS])

    def _lay_out(self, page: Sequence[Paragraph], width: int) -> list[Content]:
        parts = [wrapped([one], width - 1) for one in page]
        self._starts = [0, *accumulate(map(len, parts))]
        return [line for part in parts for line in part]

    def _span(self, index: int) -> range:
        hunk = self._hunks[index]
        return range(self._starts[hunk.start], self._starts[hunk.end])

    def _marked(self) -> int:
        """The one last chosen, unless it has been scrolled out of view."""
        top, bottom = self.page.top, self.page.top + self.page.size.height
        while self._index < len(self._hunks) - 1 and self._span(self._index).stop <= top:
            self._index += 1
        while self._index and self._span(self._index).start >= bottom:
            self._index -= 1
        return self._index

    def _with_margin(self, number: int, line: Content) -> Content:
        marked = self._hunks and number in self._span(self._marked())
        return styled("▌" if marked else " ", ACCENT) + line

    def action_hunk(self, step: int) -> None:
        if self._hunks and self._starts:
            self._index = (self._marked() + step) % len(self._hunks)
            self.page.scroll_to_line(self._span(self._index).start - 1)

    async def action_say(self) -> None:
        place = self._hunks[self._index].place if self._hunks else item_place(self._item)
        await say(self._ui, self._item, place, self.key_bar)
