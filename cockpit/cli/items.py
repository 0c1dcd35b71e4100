"""The commands that add, change, retire and import items."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.text import plural
from cockpit.cli.command import (
    ID_HELP,
    Subcommand,
    agreed,
    given_path,
    item_row,
    kind_named,
    open_workspace,
    show,
    show_json,
    show_result,
    tell,
)
from cockpit.model.items import KINDS, STATUSES, Item
from cockpit.model.views import item_json
from cockpit.store.editor import from_top
from cockpit.workspace.workspace import Workspace

if TYPE_CHECKING:
    from cockpit.importers.merge import ImportPlan, ImportStep


# add and edit.

# Flag, field, placeholder and help.
_TEXTS = (
    ("--body", "body", "TEXT", "the text below the title"),
    ("--next", "next", "TEXT", "the next action"),
    ("--check", "check", "CMD", "a command whose passing would settle it"),
    ("--workaround", "workaround", "TEXT", "what gets past this failure"),
    ("--link", "link", "URL", "its issue, or the doc that a note points at"),
    ("--branch", "branch", "NAME", "the branch that it belongs to"),
)
_LISTS = (
    ("--file", "files", "PATH", "a file, folder or glob that it concerns"),
    ("--done-when", "done_when", "TEXT", "an acceptance criterion"),
    ("--rejected", "rejected", "TEXT", "an option that a decision turned down"),
    ("--supersedes", "supersedes", "ID", "an item that it retires for good"),
    ("--deny-file", "deny_files", "GLOB", "files that a rule forbids changing"),
    ("--deny-command", "deny_commands", "GLOB", "commands that a rule forbids"),
)
_SINGLES = (*(field for _, field, _, _ in _TEXTS), "title", "status", "private", "brief")


def _field_options(parser: ArgumentParser) -> None:
    for flag, field, placeholder, about in _TEXTS:
        parser.add_argument(flag, dest=field, metavar=placeholder, default=SUPPRESS, help=about)
    for flag, field, placeholder, about in _LISTS:
        parser.add_argument(
            flag, dest=field, metavar=placeholder, action="append", help=f"{about}; repeatable"
        )
    parser.add_argument("--status", choices=STATUSES[:3], default=SUPPRESS, help="its status")
    parser.add_argument(
        "--private", action="store_true", default=SUPPRESS, help="keep it out of .cockpit/ and git"
    )


def _add_options(parser: ArgumentParser) -> None:
    parser.add_argument("kind", metavar="KIND", type=kind_named, help=", ".join(KINDS))
    parser.add_argument("title", metavar="TITLE", help="one line that says it")
    _field_options(parser)


def _edit_options(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help=ID_HELP)
    parser.add_argument("--title", metavar="TEXT", default=SUPPRESS, help="a new title")
    _field_options(parser)
    for flag, field, value, about in (
        ("--share", "private", False, "move a private item to .cockpit/"),
        ("--pin", "brief", "pin", "always keep it in the brief"),
        ("--drop", "brief", "drop", "keep it out of the brief"),
        ("--unpin", "brief", "", "let its rank decide again"),
    ):
        parser.add_argument(
            flag, dest=field, action="store_const", const=value, default=SUPPRESS, help=about
        )


def _add(options: Namespace) -> None:
    workspace = open_workspace(options, observe=False)
    singles, lists = _given_fields(options, workspace)
    fields: dict[str, Any] = singles | lists
    item = workspace.editor.add(options.kind, **fields)
    if item.kind == "decision":
        item = _offer_to_supersede(workspace, item, options)
    if item.kind == "rule" and item.status == "proposed":
        tell(f"Proposed. It comes into force when a person runs `cockpit confirm {item.id}`.")
    show_result(options, item_json(item), item.id)


def _offer_to_supersede(workspace: Workspace, item: Item, options: Namespace) -> Item:
    from cockpit.brief.upkeep import resembling  # only a decision needs it

    for old, likeness in resembling(item, workspace.items):
        tell(f'This looks like a {likeness} of {old.id}, "{old.title}".')
        # --yes is no answer to this: a script would retire decisions on a guess.
        if sys.stdin.isatty() and not options.yes and agreed(options, "Supersede that one?"):
            item = workspace.editor.extend(item.id, {"supersedes": [old.id]})
        else:
            tell(f"To retire that one, run `cockpit edit {item.id} --supersedes {old.id}`.")
    return item


def _edit(options: Namespace) -> None:
    workspace = open_workspace(options, observe=False)
    singles, lists = _given_fields(options, workspace)
    if singles or lists:
        item = workspace.editor.extend(options.id, lists, **singles)
    else:
        item = _edit_in_editor(workspace, workspace.store.find(options.id))
    if options.json:
        show_json(item_json(workspace.find(item.id)))
    else:
        tell(f"Saved {item.id}: {item.title}")


def _edit_in_editor(workspace: Workspace, item: Item) -> Item:
    from cockpit.base.external_editor import edited  # only an editor needs it

    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise CockpitError(
            "There is no terminal for an editor.", "Pass an option such as --title, or set EDITOR."
        )
    original = workspace.editor.text_of(item.id)
    with edited(original, item.id) as text:
        return workspace.editor.rewrite(item.id, original, text)


def _given_fields(
    options: Namespace, workspace: Workspace
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    given = vars(options)
    lists = {field: given[field] for _, field, _, _ in _LISTS if given[field]}
    if "files" in lists:
        root, here = workspace.checkout.root, workspace.subfolder
        lists["files"] = [from_top(path, root, here) for path in lists["files"]]
    return {field: given[field] for field in _SINGLES if field in given}, lists


# close, reopen, confirm, decline, pick and prune.

_EVERY_KIND = "all"


def _ids(parser: ArgumentParser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="+", help=ID_HELP)


def _report(items: Sequence[Item], done: str, options: Namespace) -> None:
    if not options.json:
        for item in items:
            tell(f"{done} {item.id}: {item.title}")
    elif len(options.ids) == 1:
        show_json(item_json(items[0]))
    else:
        show_json([item_json(item) for item in items])


def _close(options: Namespace) -> None:
    editor = open_workspace(options, observe=False).editor
    _report(editor.close(*options.ids), "Closed", options)


def _reopen(options: Namespace) -> None:
    editor = open_workspace(options, observe=False).editor
    _report(editor.reopen(*options.ids), "Reopened", options)


def _confirm(options: Namespace) -> None:
    if bool(options.ids) == bool(options.proposed):
        raise UsageError("Give either ids or --proposed.", "See `cockpit confirm --help`.")
    if options.source and not options.proposed:
        raise UsageError("--from goes with --proposed.", "See `cockpit confirm --help`.")
    workspace = open_workspace(options, observe=bool(options.proposed))
    if options.proposed:
        ids = _agreed_proposals(workspace, options)
        _report(workspace.editor.confirm(*ids), "Confirmed", options)
    else:
        accepted, confirmed = workspace.editor.accept_or_confirm(*options.ids)
        done = "Confirmed" if confirmed else "Accepted the change to"
        _report(accepted + confirmed, done, options)


def _decline(options: Namespace) -> None:
    editor = open_workspace(options, observe=False).editor
    with editor.together("decline"):
        items = [editor.decline(name) for name in options.ids]
    _report(items, "Declined the proposal for", options)


def _agreed_proposals(workspace: Workspace, options: Namespace) -> list[str]:
    items = (
        workspace.imports.items_from(options.source, workspace.subfolder)
        if options.source
        else workspace.items_in_view
    )
    proposals = [
        item
        for item in items
        if item.status == "proposed" and options.proposed in (_EVERY_KIND, item.kind)
    ]
    if not proposals:
        tell("Nothing of that sort is proposed.")
        return []
    if not options.yes:
        for item in proposals:
            tell(item_row(item))
    wanted = agreed(options, f"Confirm {plural(len(proposals), 'item')}?")
    return [item.id for item in proposals if wanted]


def _confirm_options(parser: ArgumentParser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="*", help=ID_HELP)
    parser.add_argument(
        "--proposed",
        metavar="KIND",
        nargs="?",
        const=_EVERY_KIND,
        type=lambda word: word if word == _EVERY_KIND else kind_named(word),
        help="every proposed item, or those of one kind",
    )
    parser.add_argument(
        "--from", dest="source", metavar="PATH", help="with --proposed: those imported from PATH"
    )


def _pick(options: Namespace) -> None:
    item = open_workspace(options, observe=False).editor.pick(options.ids[0])
    _report([item], "The brief leads with" if item.picked else "No longer the task:", options)


def _prune(options: Namespace) -> None:
    workspace = open_workspace(options)
    outlived, old = plan = workspace.pruner.plan()
    if not options.json:
        show("\n".join(f"{item.id}  {item.title}\n    {why}" for item, why in outlived))
        show("\n".join(f"{checkpoint.path}\n    {why}" for checkpoint, why in old))
    if not (outlived or old):
        tell("Nothing has outlived its use.")
    elif not options.dry_run and agreed(options, f"Retire {plan.size}?"):
        workspace.pruner.retire(plan)
        by_git = ", and `git restore` the checkpoints" * bool(old)
        tell(f"Retired {plan.size}. `cockpit undo` brings the items back{by_git}.")
    if options.json:
        show_json([item_json(workspace.find(item.id)) | {"why": why} for item, why in outlived])


# import.

_MOST_PROBLEMS = 20


def _import_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", help="a file, or a folder to search; `.` for all"
    )
    parser.add_argument("--dry-run", action="store_true", help="show the items, and change nothing")


def _import(options: Namespace) -> int:
    paths = [given_path(options, path) for path in options.paths]
    imports = open_workspace(options).imports
    plan, problems, passed = imports.import_notes(paths, dry_run=options.dry_run)
    if options.json:
        show_json([item_json(step.after) | {"change": step.change} for step in plan.steps])
    else:
        changed = (step for step in plan.steps if step.change != "unchanged")
        show("\n".join(_import_row(step, options.dry_run) for step in changed))
    for problem in problems[:_MOST_PROBLEMS]:
        tell(f"cockpit: Cannot import {problem.path}: {problem.message}")
    if len(problems) > _MOST_PROBLEMS:
        tell(f"cockpit: And {len(problems) - _MOST_PROBLEMS:,} more could not be imported.")
    for one in passed:
        amount = plural(one.blocks, "passage") + "; the rest came in" * one.partly
        tell(f"Passed over {one.path}:{one.line}: {one.heading or 'the opening'} ({amount})")
    if plan.steps:
        _import_summary(plan, options.dry_run)
    elif not (problems or passed):
        tell(f"Found nothing to import in {', '.join(options.paths)}.")
    return 1 if problems else 0


def _import_row(step: "ImportStep", dry_run: bool) -> str:
    item = step.after
    item_id = "" if dry_run and not step.before else item.id
    return f"{step.change:7}  {item_row(item._replace(id=item_id))}  ({item.origin})"


def _import_summary(plan: "ImportPlan", dry_run: bool) -> None:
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
    if private := sum(step.after.private for step in plan.steps):
        tell(f"Private, and so kept out of git: {private:,}. `cockpit edit ID --share` shares one.")
    proposed = sum(step.after.status == "proposed" for step in plan.steps)
    if proposed and not dry_run:
        tell(
            f"Proposed, and out of the brief until a person confirms: {proposed:,}. "
            "See `cockpit confirm --proposed [KIND] [--from PATH]`."
        )


COMMANDS = {
    "add": Subcommand(
        "Add an item, and print its id.",
        _add,
        _add_options,
        example='cockpit add rule "EU regions only"',
    ),
    "edit": Subcommand(
        "Change an item.",
        _edit,
        _edit_options,
        details="With no option it opens $EDITOR. Repeatable options add to their list, and an "
        "empty text clears its field.",
        example='cockpit edit w-7k --next "Round per line"',
    ),
    "close": Subcommand(
        "Close items.",
        _close,
        _ids,
        details="A closed rule is retired. A closed gap counts as checked elsewhere, until its "
        "files change again.",
    ),
    "reopen": Subcommand("Open closed items again.", _reopen, _ids),
    "confirm": Subcommand(
        "Vouch for items.",
        _confirm,
        _confirm_options,
        details="A proposal comes into force, an agent's change to your rule or decision is "
        "accepted, and an observed item moves to .cockpit/.",
    ),
    "decline": Subcommand(
        "Turn down what an agent has proposed.",
        _decline,
        _ids,
        details="If it changed or deleted the file of your rule or decision, yours is put back.",
    ),
    "pick": Subcommand(
        "Make a work item the task that the brief leads with.",
        _pick,
        lambda parser: parser.add_argument("ids", metavar="ID", nargs=1, help="a work item"),
        details="Picking it again lets it go.",
    ),
    "prune": Subcommand(
        "Retire what has outlived its use.",
        _prune,
        lambda parser: parser.add_argument("--dry-run", action="store_true", help="only show it"),
        details="It shows each item and the reason, then asks.",
    ),
    "import": Subcommand(
        "Bring in notes from other files and tools.",
        _import,
        _import_options,
        details="It reads handoffs, to-do lists, plans, memory banks, task lists, ADRs, the rules "
        "in AGENTS.md, and the stores of aictx, Backlog.md and beads. Importing again updates "
        "the same items. The source is never changed.",
        example="cockpit import TODO.md docs/adr --dry-run",
    ),
}
