"""Prune, restore and import: each lists what it would do, and does what stays ticked."""

import os
from collections.abc import Callable, Sequence

from cockpit.base.errors import CockpitError
from cockpit.base.text import plural
from cockpit.brief.upkeep import prunable
from cockpit.importers.sources import importable_files
from cockpit.store.undo import lost_items
from cockpit.tui.screens.board import Board
from cockpit.tui.screens.form import Sheet, Tick
from cockpit.workspace.workspace import Workspace


async def prune(board: Board) -> None:
    ask = board.ui.backend.ask
    items = await ask(lambda ws: prunable(*ws.briefs.inputs()))
    old = await ask(lambda ws: ws.checkpoints.retirable())
    ticks = [Tick(item.id, item.title, note=why) for item, why in items]
    ticks += [Tick(one.id, f"{one.type}: {one.headline}", note=why) for one, why in old]

    def retire(workspace: Workspace, ids: list[str]) -> str:
        checkpoints = [one.id for one, _ in old if one.id in ids]
        retired = workspace.editor.retire([name for name in ids if name not in checkpoints])
        workspace.checkpoints.retire(checkpoints)
        also = f" and {plural(len(checkpoints), 'checkpoint')}" * bool(checkpoints)
        return f"Retired {plural(len(retired), 'item')}{also}"

    await _offer(board, "Retire these?", "retire", ticks, retire, "Nothing has outlived its use")


async def restore(board: Board) -> None:
    lost = await board.ui.backend.ask(lambda workspace: lost_items(workspace.store))
    ticks = [Tick(item.id, f"{item.kind}: {item.title}") for item, _ in lost]

    def bring_back(workspace: Workspace, ids: list[str]) -> str:
        still_lost = [one for one in lost_items(workspace.store) if one.item.id in ids]
        return f"Restored {plural(len(workspace.editor.restore(still_lost)), 'item')}"

    await _offer(board, "Restore these?", "restore", ticks, bring_back, "Nothing is lost")


async def import_files(board: Board) -> None:
    ui = board.ui
    names = await ui.backend.ask(lambda workspace: importable_files(workspace.checkout.root))

    def bring_in(workspace: Workspace, chosen: list[str]) -> str:
        paths = [os.path.join(workspace.checkout.root, name) for name in chosen]
        plan, problems, passed = workspace.imports.import_notes(paths)
        done = f"Imported {plural(len(plan.steps), 'item')}"
        if problems:
            more = f" And {len(problems) - 1:,} more." * (len(problems) > 1)
            raise CockpitError(f"{done}, but not {problems[0].path}: {problems[0].message}{more}")
        if passed:
            some = ", ".join(one.heading or one.path for one in passed[:3])
            more = f" and {len(passed) - 3:,} more" * (len(passed) > 3)
            return f"{done}. Passed over text under {some}{more}: see `cockpit import --dry-run`"
        return done

    nothing = "No notes in the usual places. Try `cockpit import PATH`"
    await _offer(board, "Import these?", "import", [Tick(n, n) for n in names], bring_in, nothing)


async def _offer(
    board: Board,
    title: str,
    verb: str,
    ticks: Sequence[Tick],
    job: Callable[[Workspace, list[str]], str],
    nothing: str,
) -> None:
    ui = board.ui

    async def act(sheet: Sheet[str]) -> str:
        if not (ticked := sheet.ticks.ticked):
            raise CockpitError("Nothing is ticked.")
        return await ui.backend.ask(lambda workspace: job(workspace, ticked))

    if not ticks:
        board.key_bar.flash(nothing)
    # If the person has moved on meanwhile, their next Enter must not be a yes.
    elif board.can_open_dialog:
        sheet = Sheet(ui, title, verb, act, ticks=ticks)
        board.key_bar.flash(await sheet.outcome() or "")
