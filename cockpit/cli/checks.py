"""guard, acknowledge, verify and run."""

import os
import shlex
import sqlite3
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from typing import BinaryIO

from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.text import plural
from cockpit.cli.command import (
    Subcommand,
    agreed,
    open_workspace,
    show,
    show_json,
    show_result,
    tell,
    write,
)
from cockpit.guards.tool_calls import tool_call_of
from cockpit.model.guards import NOT_RESTATED
from cockpit.shell.programs import ASSIGNMENT
from cockpit.store.editor import require_person
from cockpit.sync import checks


def _guard_options(parser: ArgumentParser) -> None:
    asked = parser.add_mutually_exclusive_group(required=True)
    asked.add_argument("--file", metavar="PATH", help="an edit to this file")
    asked.add_argument("--command", metavar="LINE", help="this shell line, which is not run")
    asked.add_argument(
        "--final", metavar="TEXT", nargs="?", const="", help="this final answer, or the last one"
    )
    parser.add_argument("--session", metavar="ID", help="as this session, which hears advice once")


def _guard(options: Namespace) -> None:
    workspace = open_workspace(options)
    if options.final is None:
        files = [options.file] if options.file else []
        cwd = os.path.abspath(options.folder)
        tool_call = tool_call_of(workspace.checkout.root, cwd, options.command, files)
        answer = workspace.guards.before_tool(tool_call, options.session)
    else:
        answer = workspace.guards.at_final_answer(options.final or None, options.session)
    boundaries = list(dict.fromkeys(advice.boundary for advice in answer.advice))
    data = {"decision": answer.decision, "message": answer.message, "boundaries": boundaries}
    show_result(options, data, f"{answer.decision}\n{answer.message}")


def _acknowledge_options(parser: ArgumentParser) -> None:
    parser.add_argument("--session", metavar="ID", default="", help="only this session")


def _acknowledge(options: Namespace) -> None:
    workspace = open_workspace(options)
    require_person(workspace.actor, "acknowledge a checkpoint")
    holds = workspace.guards.holds
    waiting = [hold for hold in holds.current() if hold.session.startswith(options.session)]
    if not waiting:
        raise CockpitError("No session is waiting for a checkpoint.", "There is nothing to do.")
    lifted = []
    for hold in waiting:
        tell(hold.summary)
        if hold.restatement is None:
            tell(NOT_RESTATED)
        elif not options.json:
            show(hold.restatement)
        if agreed(options, "Let its edits go on?"):
            holds.acknowledge(hold, workspace.actor)
            lifted.append(hold._asdict())
            tell("Edits can go on.")
    if options.json:
        show_json(lifted)


# verify and run.


def _verify(options: Namespace) -> int:
    workspace = open_workspace(options)
    verification = workspace.verification(options.id)
    if unseen := [check.command for check in verification.pending if not check.agreed]:
        write("To run:\n" + "".join(f"  {checks.visible(line)}\n" for line in unseen), sys.stderr)
        require_person(workspace.actor, "agree to run a check")
        if not agreed(options, f"Run {plural(len(unseen), 'command')}?"):
            return 1
        verification.agree(unseen)
    output = _sink(sys.stderr.buffer if options.json else sys.stdout.buffer)
    for check in verification.to_run():
        tell(f"$ {check.command}")
        run = verification.execute(check, output, _sink(sys.stderr.buffer))
        tell(f"{verification.record(check, run)}: {check.command}")
    if options.json:
        show_json(
            [
                check._asdict() | {"outcome": outcome, "exit_code": exit_code}
                for check, outcome, exit_code in verification.finished
            ]
        )
    elif not verification.pending:
        tell("No gap is open, so there is nothing to check.")
    return int(verification.outcome != "passed")


def _run(options: Namespace) -> int:
    words = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not words:
        raise UsageError("There is no command to run.", "Try `cockpit run -- pytest -q`.")
    if not os.path.isdir(options.folder):
        raise CockpitError(f"There is no folder {options.folder}.", "Check the path.")
    folder = os.path.realpath(options.folder)
    if len(words) > 1 and ASSIGNMENT.match(words[0]):  # only a shell can set a variable
        words = [" ".join(map(_shell_word, words))]
    is_line = len(words) == 1 and not os.path.exists(os.path.join(folder, words[0]))
    stdout, stderr = _sink(sys.stdout.buffer), _sink(sys.stderr.buffer)
    run = checks.execute(words[0] if is_line else words, folder, stdout, stderr)
    try:
        open_workspace(options, catch_up=False).record_own_run(run, folder, os.environ)
    except (CockpitError, sqlite3.Error) as error:  # the status to pass on is the command's
        tell(f"cockpit: The result was not recorded. {error}")
    return run.exit_code or 0


def _shell_word(word: str) -> str:
    name = assigns[0] if (assigns := ASSIGNMENT.match(word)) else ""
    return name + shlex.quote(word[len(name) :])


def _run_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "command", metavar="-- CMD", nargs=REMAINDER, help="its words, or one quoted shell line"
    )


def _sink(stream: BinaryIO) -> checks.Sink:
    def pass_on(chunk: bytes) -> None:
        stream.write(chunk)
        stream.flush()

    return pass_on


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
    "guard": Subcommand(
        "Say what a guard would answer: allow, reground or block.",
        _guard,
        _guard_options,
        details="It exits 0 whatever it decides.",
        example='cockpit guard --command "git push --force" --json',
    ),
    "acknowledge": Subcommand(
        "Read a paused agent's restatement, and let its edits go on.",
        _acknowledge,
        _acknowledge_options,
        details="See checkpoint_after_minutes and checkpoint_after_compactions under [guards].",
    ),
}
