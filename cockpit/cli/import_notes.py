"""import."""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import TYPE_CHECKING

from cockpit.base.text import plural
from cockpit.cli.command import Subcommand, open_workspace, show, show_json, tell
from cockpit.cli.status import item_row
from cockpit.model.views import item_json

if TYPE_CHECKING:
    from cockpit.importers.merge import ImportPlan, ImportStep

_MOST_PROBLEMS = 20


def _options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", help="a file, or a folder to search; `.` for all"
    )
    parser.add_argument("--dry-run", action="store_true", help="show the items, and change nothing")


def _import(options: Namespace) -> int:

    paths = [os.path.normpath(os.path.join(options.folder, path)) for path in options.paths]
    plan, problems = open_workspace(options).imports.import_notes(paths, dry_run=options.dry_run)
    if options.json:
        show_json([item_json(step.after) | {"change": step.change} for step in plan.steps])
    else:
        changed = (step for step in plan.steps if step.change != "unchanged")
        show("\n".join(_row(step, options.dry_run) for step in changed))
    for problem in problems[:_MOST_PROBLEMS]:
        tell(f"cockpit: Cannot import {problem.path}: {problem.message}")
    if len(problems) > _MOST_PROBLEMS:
        tell(f"cockpit: And {len(problems) - _MOST_PROBLEMS:,} more could not be imported.")
    if plan.steps:
        _sum_up(plan, options.dry_run)
    elif not problems:
        tell(f"Found nothing to import in {', '.join(options.paths)}.")
    return 1 if problems else 0


def _row(step: "ImportStep", dry_run: bool) -> str:
    item = step.after
    item_id = "" if dry_run and not step.before else item.id
    return f"{step.change:7}  {item_row(item._replace(id=item_id))}  ({item.origin})"


def _sum_up(plan: "ImportPlan", dry_run: bool) -> None:
    counts = Counter(step.change for step in plan.steps)
    parts = ", ".join(f"{count:,} {change}" for change, count in counts.items())
    wrote = not dry_run and any(step.before != step.after for step in plan.steps)
    done = "Would import" if dry_run else "Imported"
    tell(
        f"{done} {plural(len(plan.steps), 'item')}: {parts}."
        + " `cockpit undo` reverses it." * wrote
    )
    if counts["kept"]:
        tell("Where it says `kept`, the source has changed, but your own version stays.")
    if plan.missing:
        some = ", ".join(item.id for item in plan.missing[:8]) + ", …" * (len(plan.missing) > 8)
        tell(f"No longer in the source, and left open: {some}.")
    proposed = sum(step.after.status == "proposed" for step in plan.steps)
    if proposed and not dry_run:
        tell(
            f"Proposed, and out of the brief until a person confirms: {proposed:,}. "
            "See `cockpit confirm --proposed [KIND] [--from PATH]`."
        )


COMMANDS = {
    "import": Subcommand(
        "Bring in notes from other files and tools.",
        _import,
        _options,
        details="It reads handoffs, to-do lists, plans, memory banks, task lists, ADRs, the rules "
        "in AGENTS.md, and the stores of aictx, Backlog.md and beads. Importing again updates "
        "the same items. The source is never changed.",
        example="cockpit import TODO.md docs/adr --dry-run",
    )
}
