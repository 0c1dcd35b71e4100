"""hook, statusline, mcp, schema and completions: the commands that other programs call."""

import argparse
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from cockpit.agents.registry import AGENT_NAMES
from cockpit.base.errors import CockpitError
from cockpit.cli.command import Subcommand, show, show_json
from cockpit.model.items import KINDS
from cockpit.repo.checkout import find_checkout

_SHELLS = ("bash", "zsh", "fish", "powershell")


def _hook(options: Namespace) -> int:
    from cockpit.hooks import entry  # only this command needs it

    return entry.main([options.agent, *(["-C", options.folder] if options.folder != "." else [])])


def _hook_options(parser: ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=", ".join(AGENT_NAMES))


def _statusline(options: Namespace) -> int:
    from cockpit.statusline import entry  # only this command needs it

    return entry.main(None if options.folder == "." else options.folder)


def _mcp(options: Namespace) -> None:
    from cockpit.setup.doctor import INSTALL_MCP  # only this command needs it

    find_checkout(options.folder)
    try:
        from cockpit.mcp.server import serve  # its SDK is optional, and slow to load
    except ImportError as error:
        if (error.name or "").startswith("cockpit"):
            raise
        raise CockpitError(f"The MCP server needs the MCP SDK ({error}).", INSTALL_MCP) from error
    serve(None if options.folder == "." else options.folder)


def _schema(options: Namespace) -> None:
    from cockpit.cli.schemas import schemas  # imports pydantic

    show_json(schemas())


def _completions_options(parser: ArgumentParser) -> None:
    parser.add_argument("shell", metavar="SHELL", choices=_SHELLS, help=", ".join(_SHELLS))


def _completions(options: Namespace) -> None:
    import shtab  # only this command needs it

    parser: ArgumentParser = options.build_parser()
    paths = dict.fromkeys(("PATH", "FILE", "LOG"), shtab.FILE)
    paths |= dict.fromkeys(("DIR", "REPO"), shtab.DIRECTORY)
    words = {"KIND": KINDS, "AGENT": AGENT_NAMES}
    for argument in _arguments(parser):
        name = "AGENT" if "--agent" in argument.option_strings else str(argument.metavar)
        if name in paths:
            vars(argument)["complete"] = paths[name]
        argument.choices = words.get(name, argument.choices)
    show(shtab.complete(parser, options.shell))


def _arguments(parser: ArgumentParser) -> Iterator[argparse.Action]:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from _arguments(command)
        else:
            yield action


COMMANDS = {
    "hook": Subcommand(
        "What an agent calls, with its payload on stdin.",
        _hook,
        _hook_options,
        details="It always exits 0. Set COCKPIT_DEBUG=1 to see why it was silent.",
        takes_json=False,
    ),
    "statusline": Subcommand(
        "Print context, failures, gaps and the top alert in one line.",
        _statusline,
        details="An agent calls it with its payload on stdin. It reads no log, and always exits 0.",
        takes_json=False,
    ),
    "mcp": Subcommand(
        "Serve the items to an agent over MCP, on stdin and stdout.",
        _mcp,
        details="It acts as an agent, and runs no command. `cockpit init --mcp` registers it.",
        takes_json=False,
    ),
    "schema": Subcommand("Print the JSON Schemas of the main commands' --json output.", _schema),
    "completions": Subcommand(
        "Print the script that completes cockpit's commands in a shell.",
        _completions,
        _completions_options,
        details="Save it where your shell looks for completions, or source it at start-up.",
        example="cockpit completions fish > ~/.config/fish/completions/cockpit.fish",
        takes_json=False,
    ),
}
