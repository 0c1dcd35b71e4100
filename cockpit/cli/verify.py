"""verify and run."""

import os
import sqlite3
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from typing import BinaryIO

from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.text import plural
from cockpit.cli.command import Subcommand, agreed, open_workspace, show_json, tell
from cockpit.store.editor import require_person
from cockpit.sync import checks
from cockpit.sync.checks import Sink, execute


def _verify(options: Namespace) -> int:
    workspace = open_workspace(options)
    root = workspace.checkout.root
    pending = checks.pending_checks(workspace.store, workspace.items_in_view, options.id)
    if unseen := [check.command for check in pending if not check.agreed]:
        print(
            "To run:", *(f"  {checks.visible(line)}" for line in unseen), sep="\n", file=sys.stderr
        )
        require_person(workspace.actor, "agree to run a check")
        if not agreed(options, f"Run {plural(len(unseen), 'command')}?"):
            return 1
        checks.agree(workspace.store, workspace.actor, unseen)
    results = []
    for check in pending:
        tell(f"$ {check.command}")
        output = _sink(sys.stderr.buffer if options.json else sys.stdout.buffer)
        run = execute(check.command, root, output, _sink(sys.stderr.buffer))
        outcome = workspace.record_run(run, root).outcome
        tell(f"{outcome}: {check.command}")
        results.append(check._asdict() | {"outcome": outcome, "exit_code": run.exit_code})
        if run.state == "interrupted":
            break
    if options.json:
        show_json(results)
    elif not pending:
        tell("No gap is open, so there is nothing to check.")
    return int(any(result["outcome"] != "passed" for result in results))


def _run(options: Namespace) -> int:
    words = options.command[options.command[:1] == ["--"] :]
    if not words:
        raise UsageError("There is no command to run.", "Try `cockpit run -- pytest -q`.")
    if not os.path.isdir(options.folder):
        raise CockpitError(f"There is no folder {options.folder}.", "Check the path.")
    folder = os.path.realpath(options.folder)
    is_line = len(words) == 1 and not os.path.exists(os.path.join(folder, words[0]))
    stdout, stderr = _sink(sys.stdout.buffer), _sink(sys.stderr.buffer)
    run = execute(words[0] if is_line else words, folder, stdout, stderr)
    try:
        open_workspace(options, catch_up=False).record_run(run, folder)
    except (CockpitError, sqlite3.Error) as error:  # the status to pass on is the command's
        tell(f"cockpit: The result was not recorded. {error}")
    return run.exit_code or 0


def _run_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "command", metavar="-- CMD", nargs=REMAINDER, help="its words, or one quoted shell line"
    )


def _sink(stream: BinaryIO) -> Sink:
    def write(chunk: bytes) -> None:
        stream.write(chunk)
        stream.flush()

    return write


COMMANDS = {
    "verify": Subcommand(
        "Run the open gaps' checks, or one item's.",
        _verify,
        lambda parser: parser.add_argument("id", metavar="ID", nargs="?", help="just this item"),
        details="A command runs only once a person has seen it and agreed. Exits 1 unless every "
        "check passes.",
    ),
    "run": Subcommand(
        "Run any command, and record its result.",
        _run,
        _run_options,
        details="Its output and exit status pass through.",
        example="cockpit run -- pytest -q",
        takes_json=False,
    ),
}
