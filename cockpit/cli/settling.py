"""close, reopen, confirm, decline, pick and prune."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cockpit.base.errors import UsageError
from cockpit.base.text import plural
from cockpit.cli.command import Command, agreed, kind_named, open_workspace
from cockpit.cli.layout import item_row
from cockpit.cli.output import show, show_json, tell
from cockpit.model.contract import item_json
from cockpit.model.items import Item

if TYPE_CHECKING:
    from cockpit.workspace.workspace import Workspace

_EVERY_KIND = "all"


def _ids(parser: ArgumentParser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="+", help="an id, or its first letters")


def _report(items: Sequence[Item], done: str, options: Namespace) -> None:
    if not options.json:
        for item in items:
            tell(f"{done} {item.id}: {item.title}")
    elif len(options.ids) == 1:
        show_json(item_json(items[0]))
    else:
        show_json([item_json(item) for item in items])


def _close(options: Namespace) -> None:
    _report(open_workspace(options).editor.close(*options.ids), "Closed", options)


def _reopen(options: Namespace) -> None:
    _report(open_workspace(options).editor.reopen(*options.ids), "Reopened", options)


def _confirm(options: Namespace) -> None:
    if bool(options.ids) == bool(options.proposed):
        raise UsageError("Give either ids or --proposed.", "See `cockpit confirm --help`.")
    if options.source and not options.proposed:
        raise UsageError("--from goes with --proposed.", "See `cockpit confirm --help`.")
    workspace = open_workspace(options)
    ids = options.ids or _agreed_proposals(workspace, options)
    editor, view = workspace.editor, workspace.store.view
    changed = {view.find(name).id for name in options.ids} & view.proposals.keys()
    others = [name for name in ids if view.find(name).id not in changed]
    with editor.together("confirm"):
        items = [*map(editor.accept, sorted(changed)), *editor.confirm(*others)]
    _report(items, "Confirmed" if others else "Accepted the change to", options)


def _decline(options: Namespace) -> None:
    editor = open_workspace(options).editor
    with editor.together("decline"):
        items = [editor.decline(name) for name in options.ids]
    _report(items, "Declined the proposal for", options)


def _agreed_proposals(workspace: "Workspace", options: Namespace) -> list[str]:
    from cockpit.workspace.actions.importing import imported_from

    items = imported_from(workspace, options.source) if options.source else workspace.items_in_view
    proposals = [
        item
        for item in items
        if item.status == "proposed" and options.proposed in (_EVERY_KIND, item.kind)
    ]
    if not proposals:
        tell("Nothing of that sort is proposed.")
        return []
    for item in proposals if not options.yes else ():
        tell(item_row(item))
    wanted = agreed(options, f"Confirm {plural(len(proposals), 'item')}?")
    return [item.id for item in proposals if wanted]


def _confirm_options(parser: ArgumentParser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="*", help="an id, or its first letters")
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
    item = open_workspace(options).editor.pick(options.ids[0])
    _report([item], "The brief leads with" if item.picked else "No longer the task:", options)


def _prune(options: Namespace) -> None:
    from cockpit.brief.pruning import prunable
    from cockpit.workspace.teamwork.drafting import outlived_checkpoints, retire_checkpoints

    workspace = open_workspace(options)
    outlived = prunable(*workspace.briefing.inputs(workspace.items))
    old = outlived_checkpoints(workspace)
    if not options.json:
        show("\n".join(f"{item.id}  {item.title}\n    {why}" for item, why in outlived))
        show("\n".join(f"{checkpoint.path}\n    {why}" for checkpoint, why in old))
    count = plural(len(outlived), "item") + f" and {plural(len(old), 'checkpoint')}" * bool(old)
    if not (outlived or old):
        tell("Nothing has outlived its use.")
    elif not options.dry_run and agreed(options, f"Retire {count}?"):
        workspace.editor.retire([item.id for item, _ in outlived])
        retire_checkpoints(workspace, [checkpoint.id for checkpoint, _ in old])
        by_git = ", and `git restore` the checkpoints" * bool(old)
        tell(f"Retired {count}. `cockpit undo` brings the items back{by_git}.")
    if options.json:
        show_json([item_json(workspace.find(item.id)) | {"why": why} for item, why in outlived])


COMMANDS = {
    "close": Command(
        "Close items.",
        _close,
        _ids,
        details="A closed rule is retired. A closed gap counts as checked elsewhere, until its "
        "files change again.",
    ),
    "reopen": Command("Open closed items again.", _reopen, _ids),
    "confirm": Command(
        "Vouch for items.",
        _confirm,
        _confirm_options,
        details="A proposal comes into force, an agent's change to your rule or decision is "
        "accepted, and an observed item moves to .cockpit/.",
    ),
    "decline": Command(
        "Turn down what an agent has proposed.",
        _decline,
        _ids,
        details="If it changed or deleted the file of your rule or decision, yours is put back.",
    ),
    "pick": Command(
        "Make a work item the task that the brief leads with.",
        _pick,
        lambda parser: parser.add_argument("ids", metavar="ID", nargs=1, help="a work item"),
        details="Picking it again lets it go.",
    ),
    "prune": Command(
        "Retire what has outlived its use.",
        _prune,
        lambda parser: parser.add_argument("--dry-run", action="store_true", help="only show it"),
        details="It shows each item and the reason, then asks.",
    ),
}
