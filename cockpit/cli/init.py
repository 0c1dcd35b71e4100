"""init, uninit and doctor."""

import contextlib
import difflib
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from cockpit.agents.adapter import FileChange
from cockpit.base.redaction import redact
from cockpit.base.text import one_line, plural
from cockpit.cli.command import Subcommand, open_workspace, show, show_json, show_progress, tell
from cockpit.repo.checkout import find_checkout
from cockpit.setup.doctor import (
    Examined,
    diagnose,
    left_for_user,
    where_things_live,
    worth_importing,
)
from cockpit.setup.install import (
    Reversal,
    apply_changes,
    apply_removal,
    completed,
    plan_removal,
    still_connected,
)
from cockpit.setup.plan import InitOptions, plan_setup
from cockpit.store.paths import StorePaths
from cockpit.workspace.overview import problems
from cockpit.workspace.workspace import Workspace

_SECONDS_FOR_FIRST_BRIEF = 2
_IMPORTS_NAMED = 3
_REVERSED = {"removed": "removed", "restored": "restored", "edited": "kept your changes in"}


def _init_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--agent", metavar="NAME", action="append", default=[], help="connect this one; repeatable"
    )
    parser.add_argument("--personal", action="store_true", help="leave `git status` as it is")
    parser.add_argument("--mcp", action="store_true", help="register the MCP server too")
    parser.add_argument("--statusline", action="store_true", help="add a status line, if none")
    _dry_run_option(parser)


def _dry_run_option(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")


def _init(options: Namespace) -> None:
    checkout = find_checkout(options.folder)
    paths = StorePaths.of(checkout)
    asked = InitOptions(tuple(options.agent), options.personal, options.mcp, options.statusline)
    choices = completed(checkout, asked)
    changes, importable = plan_setup(checkout, choices), worth_importing(checkout.root)
    if not options.dry_run:
        if paths.has_shared_folder:
            open_workspace(options, catch_up=False).close()  # refuses a store of a newer format
        apply_changes(checkout, choices, changes)
        open_workspace(options, catch_up=False).catch_up(_SECONDS_FOR_FIRST_BRIEF)
    left = [] if options.dry_run else list(left_for_user(checkout.root, choices))
    if options.json:
        listed = [_listed(one, paths) | {"purpose": one.purpose} for one in changes]
        rest = {"left": [one._asdict() for one in left], "importable": importable}
        show_json({"agents": choices.agents, "changes": listed, "dry_run": options.dry_run} | rest)
    elif options.dry_run:
        _show_dry_run(changes, paths)
    else:
        _show_changes(changes, paths, choices.agents, personal=choices.personal)
        for finding in left:
            tell(f"Left for you ({finding.subject}): {finding.message} {finding.fix}")
        if importable and changes:
            more = " and more" * (len(importable) > _IMPORTS_NAMED)
            tell(
                f"`cockpit import PATH` can take in {', '.join(importable[:_IMPORTS_NAMED])}{more}."
            )


def _show_changes(
    changes: Sequence[FileChange], paths: StorePaths, agents: Sequence[str], *, personal: bool
) -> None:
    if not changes:
        tell(f"Already set up for {', '.join(agents)}. Nothing changed.")
        return
    for change in changes:
        verb = "created" if change.before is None else "changed"
        show(f"{verb} {paths.shown(change.path)}: {change.purpose}")
    tell(f"Set up for {', '.join(agents)}. Any other agent can read {paths.shown(paths.handoff)}.")
    if not personal and not all(change.personal for change in changes):
        tell("Commit what `git status` shows to share it with your team.")


def _uninit(options: Namespace) -> None:
    checkout = find_checkout(options.folder)
    paths, reversals = StorePaths.of(checkout), plan_removal(checkout)
    if not options.dry_run:
        apply_removal(checkout, reversals)
    connected = [] if options.dry_run else still_connected(checkout.root)
    if options.json:
        listed = [
            _listed(one, paths) | {"action": one.action, "leftover": one.leftover}
            for one in reversals
        ]
        show_json({"changes": listed, "still_connected": connected, "dry_run": options.dry_run})
        return
    if options.dry_run:
        _show_dry_run(reversals, paths)
        return
    for reversal in reversals:
        rest = ", which still mentions cockpit" * reversal.leftover
        show(f"{_REVERSED[reversal.action]} {paths.shown(reversal.path)}{rest}")
    kept = f"The items are still in {paths.shown(paths.shared)} and {paths.shown(paths.local)}."
    tell(kept if reversals else "`init` has changed nothing in this checkout. Nothing to undo.")
    for agent in connected:
        tell(f"{agent} still has hooks that `init` did not add here. Remove them by hand.")


def _doctor(options: Namespace) -> int:
    checkout = find_checkout(options.folder)

    @contextlib.contextmanager
    def open_repo() -> Iterator[Examined]:
        with contextlib.closing(Workspace(checkout.root)) as workspace:
            show_progress(workspace)
            workspace.catch_up()
            found = problems(workspace, workspace.brief())
            yield Examined(workspace.store, workspace.sync, workspace.config_problems, found)

    findings, paths = diagnose(checkout, open_repo), where_things_live(checkout)
    broken = sum(finding.state == "broken" for finding in findings)
    if options.json:
        show_json({"ok": not broken, "checks": [f._asdict() for f in findings], "places": paths})
        return int(bool(broken))
    for subject in dict.fromkeys(finding.subject for finding in findings):
        show(subject)
        for finding in (one for one in findings if one.subject == subject):
            show(f"  {finding.state:6}  {one_line(finding.message)}")
            show(finding.fix and f"  {'':6}  {one_line(finding.fix)}")
    show("\n".join(["places", *(f"  {name}: {path}" for name, path in paths.items())]))
    tell(f"Broken: {plural(broken, 'check')}." if broken else "Nothing is broken.")
    return int(bool(broken))


def _show_dry_run(changes: Sequence[FileChange | Reversal], paths: StorePaths) -> None:
    show("\n".join(_listed(change, paths)["diff"] for change in changes))
    tell("This was a dry run. Nothing changed." if changes else "There is nothing to change.")


def _listed(change: FileChange | Reversal, paths: StorePaths) -> dict[str, str]:
    name, sides = paths.shown(change.path), (change.before, change.after)
    before, after = ((side or b"").decode(errors="replace").splitlines() for side in sides)
    old_name, new_name = ("/dev/null" if side is None else name for side in sides)
    lines = difflib.unified_diff(before, after, old_name, new_name, lineterm="")
    # An agent's settings may hold keys, and an agent may be the reader.
    return {"path": name, "diff": redact("\n".join(lines)) + "\n"}


COMMANDS = {
    "init": Subcommand(
        "Create .cockpit/ and connect the agents in use.",
        _init,
        _init_options,
        details="It merges into existing settings, and is safe to run again.",
    ),
    "uninit": Subcommand(
        "Undo init, and keep the items.",
        _uninit,
        _dry_run_option,
        details="From a file that has changed since, it takes only what init added.",
    ),
    "doctor": Subcommand(
        "Check each link to the agents, and say where things live.",
        _doctor,
        details="It exits 1 when something is broken.",
    ),
}
