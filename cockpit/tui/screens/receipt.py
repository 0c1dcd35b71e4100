"""The receipt for this branch, to read and to copy."""

from textual.binding import Binding
from textual.content import Content

from cockpit.checkpoints.receipt import Receipt
from cockpit.checkpoints.receipt_text import (
    VERDICTS,
    Code,
    Line,
    notes,
    receipt_markdown,
    sections_of,
    summary,
)
from cockpit.tui.present.help import Hint
from cockpit.tui.present.text import (
    ACCENT,
    BAD,
    BLANK,
    GOOD,
    QUIET,
    STRONG,
    WARN,
    Paragraph,
    paragraph,
    styled,
)
from cockpit.tui.screens.board import Board
from cockpit.tui.screens.dialogs import PageDialog

_COLOURS = {"good": GOOD, "warn": WARN, "bad": BAD, None: ACCENT}


async def show_receipt(board: Board) -> None:
    receipt = await board.ui.backend.ask(lambda workspace: workspace.checkpoints.receipts.make())
    if board.can_open_dialog:
        await board.app.push_screen(ReceiptPage(receipt))


class ReceiptPage(PageDialog):
    BINDINGS = [Binding("y", "copy", priority=True)]  # noqa: RUF012
    HINTS = (Hint("y", "copy as markdown", "copy"), *PageDialog.HINTS)

    def __init__(self, receipt: Receipt) -> None:
        super().__init__("Receipt", _page(receipt), wide=True)
        self._receipt = receipt

    def action_copy(self) -> None:
        self.key_bar.copy(receipt_markdown(self._receipt))


def _page(receipt: Receipt) -> list[Paragraph]:
    verdict, verdict_tone = VERDICTS[receipt.verdict]
    page = [paragraph(verdict, f"bold {_COLOURS[verdict_tone]}"), paragraph(summary(receipt))]
    for title, tone, lines in sections_of(receipt):
        page += [BLANK, paragraph(title, f"bold {_COLOURS[tone]}")]
        page += [Paragraph(_styled(line), styled("- ", QUIET)) for line in lines]
    return [*page, BLANK, *(paragraph("".join(line), QUIET) for line in notes(receipt))]


def _styled(line: Line) -> Content:
    return Content().join(styled(part, STRONG if isinstance(part, Code) else "") for part in line)
