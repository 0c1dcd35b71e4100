"""Runs checks: asks about each new command, shows its output, and records what came of it."""

import asyncio
import re
import threading
import time
from collections import deque
from collections.abc import Sequence
from functools import partial

from textual.content import Content

from cockpit.base.errors import CockpitError
from cockpit.base.redaction import redact
from cockpit.sync import checks
from cockpit.sync.checks import execute
from cockpit.tui.controller import Controller
from cockpit.tui.present.help import Hint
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
from cockpit.tui.screens.dialogs import PageDialog, Question
from cockpit.workspace.workspace import Workspace

_OUTCOMES = {
    "failed": ("✗ failed", BAD),
    "unknown": ("? result unknown", WARN),
    "passed": ("✓ passed", GOOD),
}
"""The worst first."""
_RULE = re.compile(r"([=_\-─━⎯]|(?<=\S)[ ])\1{9,}")
_REDRAW_SECONDS = 0.2
_CHUNKS_KEPT, _BYTES_SHOWN, _LINES_SHOWN = 400, 32 * 1024, 200


async def verify(board: Board, item_id: str | None) -> None:
    ui = board.ui
    pending = await ui.backend.ask(
        lambda ws: checks.pending_checks(ws.store, ws.items_in_view, item_id)
    )
    if not pending:
        raise CockpitError("Nothing is unverified, so there is no check to run.")
    # If the person has moved on meanwhile, a `y` in what they are typing must not be a yes.
    if not board.can_open_dialog:
        return
    commands = [check.command for check in pending if check.agreed or await _agrees(ui, check)]
    if commands:
        run = CheckRun()
        await ui.app.push_screen(run)
        try:
            await run.go(ui, commands)
        finally:
            run.finish()


async def _agrees(ui: Controller, check: checks.PendingCheck) -> bool:
    titles = [item.title for item in ui.state.overview.items if item.id in check.items]
    page = [
        Paragraph(styled(checks.visible(check.command), STRONG), styled("$ ", QUIET)),
        BLANK,
        *(Paragraph(styled(title), styled("for ", QUIET)) for title in titles[:3]),
        BLANK,
        paragraph("It runs as you, from the top of the repo. A yes is remembered.", QUIET),
    ]
    if not await ui.app.push_screen_wait(Question("Run this command?", page)):
        return False
    await ui.backend.ask(lambda ws: checks.agree(ws.store, ws.actor, [check.command]))
    return True


class CheckRun(PageDialog):
    HINTS = (Hint("esc", "cancel", "back"),)

    def __init__(self) -> None:
        super().__init__("Verify", (), wide=True)
        self._cancel = threading.Event()
        self._log: list[Paragraph] = []
        self._result = ("stopped", WARN)
        self._titled = ""
        self.page.lay_out = _with_short_rules

    async def go(self, ui: Controller, commands: Sequence[str]) -> None:
        root, outcomes = ui.state.root, set()
        for number, command in enumerate(commands, 1):
            state, started = f"running {number} of {len(commands)}", time.monotonic()
            self._log.append(Paragraph(styled(command, STRONG), styled("$ ", QUIET)))
            output: deque[bytes] = deque(maxlen=_CHUNKS_KEPT)
            running = asyncio.ensure_future(
                asyncio.to_thread(
                    execute, command, root, output.append, output.append, self._cancel
                )
            )
            while not running.done():
                self._retitle(f"{state}, {time.monotonic() - started:.0f} s")
                self._show(_tail(output))
                await asyncio.wait([running], timeout=_REDRAW_SECONDS)
            self._log += _tail(output)
            if self._cancel.is_set():
                self._log.append(paragraph("Cancelled, and nothing was recorded of it.", WARN))
                return
            verdict = await ui.backend.ask(
                partial(Workspace.record_run, run=running.result(), folder=root)
            )
            word, style = _OUTCOMES[verdict.outcome]
            self._log += [paragraph(word, f"bold {style}"), BLANK]
            outcomes.add(verdict.outcome)
        self._result = next(said for outcome, said in _OUTCOMES.items() if outcome in outcomes)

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
        if state != self._titled:
            self.frame.border_title, self._titled = styled("Verify: ") + styled(state, style), state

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
        return paragraph(_RULE.sub(r"\1\1\1", one.text.plain))

    return wrapped(map(fitted, paragraphs), width)


def _tail(output: deque[bytes]) -> list[Paragraph]:
    text = b"".join(output.copy())[-_BYTES_SHOWN:].decode(errors="replace")
    # A progress bar redraws its line after each carriage return.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")]
    return [paragraph(line) for line in redact("\n".join(lines)).splitlines()[-_LINES_SHOWN:]]
