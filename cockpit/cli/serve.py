"""hook, statusline and mcp: what agents call."""

from argparse import ArgumentParser, Namespace

from cockpit.agents.registry import AGENT_NAMES
from cockpit.base.errors import CockpitError
from cockpit.cli.command import Subcommand
from cockpit.repo.checkout import find_checkout


def _hook(options: Namespace) -> int:
    from cockpit.hooks import entry

    return entry.main([options.agent, *(["-C", options.folder] if options.folder != "." else [])])


def _hook_options(parser: ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=", ".join(AGENT_NAMES))


def _statusline(options: Namespace) -> int:
    from cockpit.statusline import entry

    return entry.main(None if options.folder == "." else options.folder)


def _mcp(options: Namespace) -> None:
    from cockpit.setup.doctor import INSTALL_MCP

    find_checkout(options.folder)
    try:
        from cockpit.mcp.server import serve
    except ImportError as error:
        if (error.name or "").startswith("cockpit"):
            raise
        raise CockpitError(f"The MCP server needs the MCP SDK ({error}).", INSTALL_MCP) from error
    serve(options.folder)


COMMANDS = {
    "hook": Subcommand(
        "What an agent calls, with its payload on stdin.",
        _hook,
        _hook_options,
        details="It always exits 0. Set COCKPIT_DEBUG=1 to see why it was silent.",
        takes_json=False,
    ),
    "statusline": Subcommand(
        "Print context, failures, gaps and the top prompt in one line.",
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
}
