"""What the panes hand to other programs: the user's editor, and checks."""

import asyncio
import contextlib
import os
import re
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from textual.app import SuspendNotSupported
from textual.content import Content

from cockpit.base.errors import CockpitError
from cockpit.base.external_editor import EditRefusedError, edited, run_editor
from cockpit.base.redaction import redact
from cockpit.model.items import Item
from cockpit.sync.checks import PendingCheck, Verification, visible
from cockpit.tui.backend import Controller
from cockpit.tui.present.help import Hint
from cockpit.tui.present.rows import Row
from cockpit.tui.present.text import (
    BAD,
    BLANK,
    GOOD,
    QUIET,
    STRONG,
    WARN,
    Paragraph,
    paragraph,
    styled,
    wrapped,
)
from cockpit.tui.screens.board import Board
from cockpit.tui.screens.dialogs import PageDialog, YesNoDialog, choose


async def edit_markdown(ui: Controller, item: Item) -> None:
    """Edits a copy, so that the change is checked and can be undone."""
    original = await ui.backend.ask(lambda workspace: workspace.editor.text_of(item.id))
    with in_editor(ui, original, item.id) as text:
        if text != original:
            await ui.backend.ask(lambda ws: ws.editor.rewrite(item.id, original, text))


@contextlib.contextmanager
def in_editor(ui: Controller, original: str, name: str) -> Iterator[str]:
    """The text once the editor has closed. If it is refused, its file is kept and named."""
    try:
        with edited(original, name, lambda path: _run_editor(ui, path, None)) as text:
            yield text
    except EditRefusedError as error:
        ui.drafts[error.path] = {"kept, because": error.cause}
        raise


async def open_file(ui: Controller, item: Item) -> None:
    root = ui.state.root
    names = [name for name in item.files if Path(root, name).is_file()]
    if not names:
        raise CockpitError(f"{item.id} names no file that is here.")
    rows = [Row(name, None, name) for name in names]
    if name := await choose("Open", rows, ui.state):
        path = os.path.join(root, name)
        _run_editor(ui, path, line_in(item, name, read_source(path)))


def line_in(item: Item, name: str, source: str) -> int | None:
    """The line that the finding's output gives for the file, or else that of its failing test."""
    said = "\n".join(filter(None, (item.title, item.error, *(e.quote for e in item.evidence))))
    base = re.escape(os.path.basename(name))
    if place := re.search(rf'(?<![\w.-]){base}(?::|\(|", line )(\d{{1,9}})', said):
        return int(place[1])
    for test in re.findall(r"\b[Tt]est\w+", item.title):
        if found := re.search(rf"\b{test}\(", source):
            return source.count("\n", 0, found.start()) + 1
    return None


def _run_editor(ui: Controller, path: str, line: int | None) -> None:
    failure = None
    try:
        with ui.app.suspend():
            # An error that left this block would keep the app from resuming.
            try:
                run_editor(path, line)
            except CockpitError as error:
                failure = error
    except SuspendNotSupported as error:
        raise CockpitError("This terminal cannot be handed to an editor.") from error
    if failure:
        raise failure


def read_source(path: str) -> str:
    """To compare or search, never to store."""
    try:
        return Path(path).read_bytes().decode(errors="replace")
    except OSError as error:
        raise CockpitError(f"Cannot read {path}: {error.strerror}.") from error


# Runs checks: asks about each new command, shows its output, and records what came of it.

_OUTCOMES = {
    "failed": ("✗ failed", BAD),
    "unknown": ("? result unknown", WARN),
    "passed": ("✓ passed", GOOD),
}
_RULED_LINE = re.compile(r"([=_\-─━⎯]|(?<=\S)[ ])\1{9,}")
_REDRAW_SECONDS = 0.2
_CHUNKS_KEPT, _BYTES_SHOWN, _LINES_SHOWN = 400, 32 * 1024, 200


async def verify(board: Board, item_id: str | None) -> None:
    ui = board.ui
    verification = await ui.backend.ask(lambda workspace: workspace.verification(item_id))
    if not verification.pending:
        raise CockpitError("No gap is open, so there is no check to run.")
    # If the person has moved on meanwhile, a `y` in what they are typing must not be a yes.
    if not board.can_open_dialog:
        return
    for check in verification.pending:
        if not check.agreed:
            await _ask_about(ui, verification, check)
    if verification.agreed:
        dialog = VerifyDialog()
        await ui.app.push_screen(dialog)
        try:
            await dialog.run_checks(ui, verification)
        finally:
            dialog.finish()


async def _ask_about(ui: Controller, verification: Verification, check: PendingCheck) -> None:
    titles = [item.title for item in ui.state.overview.items if item.id in check.items]
    page = [
        Paragraph(styled(visible(check.command), STRONG), styled("$ ", QUIET)),
        BLANK,
        *(Paragraph(styled(title), styled("for ", QUIET)) for title in titles[:3]),
        BLANK,
        paragraph("It runs as you, from the top of the repo. A yes is remembered.", QUIET),
    ]
    if await YesNoDialog("Run this command?", page).outcome():
        await ui.backend.ask(lambda _: verification.agree([check.command]))


class VerifyDialog(PageDialog):
    HINTS = (Hint("esc", "cancel", "back"),)

    def __init__(self) -> None:
        super().__init__("Verify", (), wide=True)
        self._cancel = threading.Event()
        self._log: list[Paragraph] = []
        self._result = ("stopped", WARN)
        self._title_state = ""
        self.page.lay_out = _with_short_rules

    async def run_checks(self, ui: Controller, verification: Verification) -> None:
        for number, check in enumerate(verification.to_run(), 1):
            state = f"running {number} of {len(verification.agreed)}"
            await self._run_check(ui, verification, check, state)
        if not verification.interrupted:
            self._result = _OUTCOMES[verification.outcome]

    async def _run_check(
        self, ui: Controller, verification: Verification, check: PendingCheck, state: str
    ) -> None:
        started = time.monotonic()
        self._log.append(Paragraph(styled(check.command, STRONG), styled("$ ", QUIET)))
        output: deque[bytes] = deque(maxlen=_CHUNKS_KEPT)
        running = asyncio.ensure_future(
            asyncio.to_thread(
                verification.execute, check, output.append, output.append, self._cancel
            )
        )
        while not running.done():
            self._retitle(f"{state}, {time.monotonic() - started:.0f} s")
            self._show(_tail(output))
            await asyncio.wait([running], timeout=_REDRAW_SECONDS)
        self._log += _tail(output)
        run = running.result()
        word, style = _OUTCOMES[await ui.backend.ask(lambda _: verification.record(check, run))]
        if verification.interrupted:
            self._log.append(paragraph("Cancelled, and nothing was recorded of it.", WARN))
        else:
            self._log += [paragraph(word, f"bold {style}"), BLANK]

    def finish(self) -> None:
        """Also ends a command that is still running when the app closes."""
        self._cancel.set()
        if self.is_attached:
            self._retitle(*self._result)
            self.key_bar.set_hints((Hint("esc", "close", "back"),))
            self._show([])

    def action_back(self) -> None:
        if self._cancel.is_set():
            self.answer(None)
        self._cancel.set()

    def _retitle(self, state: str, style: str = "") -> None:
        if state != self._title_state:
            self.frame.border_title, self._title_state = (
                styled("Verify: ") + styled(state, style),
                state,
            )

    def _show(self, output: list[Paragraph]) -> None:
        following = not self.page.lines_below
        self.page.show([*self._log, *output])
        if following:
            self.action_last()


def _with_short_rules(paragraphs: Sequence[Paragraph], width: int) -> list[Content]:
    """Runners rule off at 80 columns, which a narrow pane would wrap into three lines of "="."""

    def fitted(one: Paragraph) -> Paragraph:
        if one.label or one.text.spans or one.text.cell_length <= width:
            return one
        return paragraph(_RULED_LINE.sub(r"\1\1\1", one.text.plain))

    return wrapped(map(fitted, paragraphs), width)


def _tail(output: deque[bytes]) -> list[Paragraph]:
    text = b"".join(output.copy())[-_BYTES_SHOWN:].decode(errors="replace")
    # A progress bar redraws its line after each carriage return.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")]
    return [paragraph(line) for line in redact("\n".join(lines)).splitlines()[-_LINES_SHOWN:]]
