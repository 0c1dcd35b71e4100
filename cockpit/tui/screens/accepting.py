"""Answers what waits for a person: a handoff, a review, or a session that is held."""

from functools import partial
from typing import TYPE_CHECKING

from cockpit.base.errors import CockpitError
from cockpit.base.text import plural
from cockpit.checkpoints.accept import Accepted
from cockpit.checkpoints.prompts import remedy
from cockpit.checkpoints.review import find_checkpoint
from cockpit.guards import holds
from cockpit.model.guards import Hold
from cockpit.model.sessions import Prompt
from cockpit.tui.present.checkpoints import byline, contents
from cockpit.tui.present.panes import hold_page, hold_row, prompt_row
from cockpit.tui.screens.checkpoint import Written
from cockpit.tui.screens.pickers import Picker
from cockpit.tui.screens.sheet import COMMIT, Sheet

if TYPE_CHECKING:
    from cockpit.tui.screens.board import Board


async def answer_what_waits(board: "Board") -> None:
    """The selected one, or the only one, or else the one that is then chosen."""
    app, scene = board.cockpit, board.cockpit.scene
    prompts = [one for one in scene.overview.prompts if remedy(one).action == "accept"]
    rows = [*(hold_row(h, scene) for h in scene.holds), *(prompt_row(p, scene) for p in prompts)]
    waiting = {row.key: row.subject for row in rows}
    if not rows:
        raise CockpitError("No handoff, review or held session is waiting for you.")
    key = board.pane.selected and board.pane.selected.key
    if key not in waiting:
        key = await app.push_screen_wait(Picker("Accept", rows, scene)) if rows[1:] else rows[0].key
    match waiting.get(key or ""):
        case Hold(session):
            await _acknowledge(board, session)
        case Prompt(key):
            await take_over(board, key.rpartition(":")[2])


async def take_over(board: "Board", checkpoint_id: str) -> None:
    app = board.cockpit
    _, subject = await app.backend.ask(
        lambda workspace: find_checkpoint([workspace.checkout.root], checkpoint_id)
    )

    async def act(sheet: Sheet[Accepted]) -> Accepted:
        return await app.backend.ask(
            lambda ws: ws.checkpoints.accept(subject.id, commit=sheet.commit)
        )

    page = [*byline(subject, app.scene.overview.now), *contents(subject)]
    sheet = Sheet(app, f"Accept this {subject.type}?", "accept", act, ticks=[COMMIT], page=page)
    if board.awaits_a_dialog and (accepted := await sheet.outcome()):
        title = f"Accepted: {plural(len(accepted.items), 'item')} for the brief"
        await app.push_screen(Written(title, accepted.acceptance))


async def _acknowledge(board: "Board", session: str) -> None:
    app = board.cockpit
    hold = next((h for h in await app.backend.ask(holds.holds) if h.session == session), None)
    if hold is None:
        raise CockpitError("That session is no longer held.")

    async def act(_: Sheet[bool]) -> bool:
        await app.backend.ask(partial(holds.acknowledge, hold=hold))
        return True

    sheet = Sheet(app, "Let its edits go on?", "go on", act, page=hold_page(hold))
    if board.awaits_a_dialog and await sheet.add_class("-short").outcome():
        board.key_bar.tell("Edits can go on")
