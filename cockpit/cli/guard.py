"""guard and acknowledge."""

import os
from argparse import ArgumentParser, Namespace

from cockpit.base.errors import CockpitError
from cockpit.cli.command import Subcommand, agreed, open_workspace, show, show_json, tell
from cockpit.guards.tool_calls import tool_call_of
from cockpit.store.editor import require_person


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
    if options.json:
        boundaries = list(dict.fromkeys(advice.boundary for advice in answer.advice))
        show_json(
            {"decision": answer.decision, "message": answer.message, "boundaries": boundaries}
        )
    else:
        show(f"{answer.decision}\n{answer.message}")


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
        tell(f"Session {hold.session[:8]} is paused after {hold.why}.")
        if hold.restatement is None:
            tell("Its agent has not restated the objective and constraints.")
        elif not options.json:
            show(hold.restatement)
        if agreed(options, "Let its edits go on?"):
            holds.acknowledge(hold, workspace.actor)
            lifted.append(hold._asdict())
            tell("Edits can go on.")
    if options.json:
        show_json(lifted)


COMMANDS = {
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
