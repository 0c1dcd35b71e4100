"""The diff of an item or a checkpoint, as a page in which each hunk can be commented on."""

import asyncio
import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from textual.binding import Binding
from textual.content import Content

from cockpit.base.errors import CockpitError
from cockpit.base.redaction import redact
from cockpit.model.items import Item
from cockpit.repo.history import changes_since, patch_between
from cockpit.tui.backend import Controller
from cockpit.tui.keys import bindings
from cockpit.tui.present.help import Hint
from cockpit.tui.present.text import (
    ACCENT,
    BAD,
    GOOD,
    QUIET,
    STRONG,
    Paragraph,
    paragraph,
    styled,
    wrapped,
)
from cockpit.tui.screens.dialogs import PageDialog
from cockpit.tui.screens.external import read_source
from cockpit.tui.screens.say import MessageContext, item_context, say

_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": ACCENT}
_DIFF_NOISE = re.compile(r"^diff --git .*\n(?:[a-z].*\n)*--- (.*)\n\+\+\+ (.*)$", re.MULTILINE)
_DIFF_LINES, _NEW_FILE_BYTES = 2000, 100_000
_QUOTED_LINES = 12
_HUNK = re.compile(r"@@ -\S+ \+(\d+)(?:,(\d+))? @@")


async def show_diff(ui: Controller, item: Item) -> None:
    if not item.files:
        raise CockpitError(f"{item.id} names no file, so it has no diff.")
    title, page = await asyncio.to_thread(_diff, ui.state.root, item)
    await ui.app.push_screen(DiffDialog(ui, item, title, page))


def _diff(root: str, item: Item) -> tuple[str, list[Paragraph]]:
    base, patch, untracked = changes_since(root, item.created, item.files)
    text = _with_file_headings(patch)
    for name in untracked:
        path = Path(root, name)
        small = not path.is_symlink() and path.is_file() and path.stat().st_size < _NEW_FILE_BYTES
        added = read_source(str(path)).splitlines() if small else []
        text += "".join((f"\n§ {name} (new)\n", *(f"+{line}\n" for line in added)))
    page = _diff_page(text)
    if not page and patch is None:
        raise CockpitError(f"Git cannot give the earlier contents of {item.id}'s files.")
    if not page:
        raise CockpitError(f"Git shows no change to the files of {item.id}.")
    return f"Diff since {base[:7]}", page


def diff_between(root: str, old: str, new: str) -> list[Paragraph]:
    patch = patch_between(root, old, new)
    if patch is None:
        raise CockpitError("Git cannot give that diff.", "A partial clone may lack its files.")
    return _diff_page(_with_file_headings(patch))


def _with_file_headings(patch: bytes | None) -> str:
    return _DIFF_NOISE.sub(
        lambda match: f"\n§ {match[1] if match[2] == '/dev/null' else match[2]}",
        (patch or b"").decode(errors="replace"),
    )


def _diff_page(text: str) -> list[Paragraph]:
    lines = redact(text).strip("\n").splitlines()
    page = [
        paragraph(line[2:], STRONG)
        if line.startswith("§")
        else paragraph(line[:1000], _DIFF_STYLES.get(line[:1], ""))
        for line in lines[:_DIFF_LINES]
    ]
    if len(lines) > _DIFF_LINES:
        page.append(paragraph(f"… and {len(lines) - _DIFF_LINES:,} more lines", QUIET))
    return page


class Hunk(NamedTuple):
    start: int
    end: int
    """Among the page's paragraphs."""
    context: MessageContext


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
            found.append(Hunk(start, end, MessageContext(f"the change to {where}:", quoted)))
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
        context = self._hunks[self._index].context if self._hunks else item_context(self._item)
        await say(self._ui, self._item, context, self.key_bar)
