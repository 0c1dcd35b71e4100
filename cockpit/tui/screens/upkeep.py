"""Prune, restore and import: each lists what it would do, and does what stays ticked."""

import os
from collections.abc import Callable, Sequence

from cockpit.base.errors import CockpitError
from cockpit.base.text import plural
from cockpit.importers.sources import importable_files
from cockpit.tui.screens.board import Board
from cockpit.tui.screens.form import Sheet, Tick
from cockpit.workspace.workspace import Workspace


async def prune(board: Board) -> None:
    plan = await board.ui.backend.ask(lambda workspace: workspace.pruner.plan())
    ticks = [Tick(item.id, item.title, note=why) for item, why in plan.items]
    ticks += [Tick(c.id, f"{c.type}: {c.headline}", note=why) for c, why in plan.checkpoints]

    def retire(workspace: Workspace, ids: list[str]) -> str:
        chosen = plan.only(ids)
        workspace.pruner.retire(chosen)
        return f"Retired {chosen.size}"

    await _offer(board, "Retire these?", "retire", ticks, retire, "Nothing has outlived its use")


async def restore(board: Board) -> None:
    lost = await board.ui.backend.ask(lambda workspace: workspace.editor.lost())
    ticks = [Tick(item.id, f"{item.kind}: {item.title}") for item in lost]

    def bring_back(workspace: Workspace, ids: list[str]) -> str:
        return f"Restored {plural(len(workspace.editor.restore(ids)), 'item')}"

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
