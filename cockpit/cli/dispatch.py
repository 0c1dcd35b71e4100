"""Finds the command, parses its arguments, and turns errors into one line and an exit status."""

import argparse
import contextlib
import gc
import io
import os
import sqlite3
import sys
from collections.abc import Iterable
from functools import partial
from typing import Any, NoReturn

from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.version import __version__
from cockpit.cli.command import Subcommand, can_open_panes, open_workspace, tell, write

# Only the module of the command that was asked for is imported. Help lists them in this order.
MODULES = {
    **dict.fromkeys(("init", "uninit", "doctor"), "init"),
    "status": "status",
    **dict.fromkeys(("list", "show", "search"), "query"),
    **dict.fromkeys(
        ("add", "edit", "close", "reopen", "confirm", "decline", "pick", "prune"), "items"
    ),
    **dict.fromkeys(("undo", "redo", "restore"), "history"),
    "brief": "query",
    **dict.fromkeys(("verify", "run", "guard", "acknowledge"), "checks"),
    "shell": "shell",
    "log": "history",
    **dict.fromkeys(("checkpoint", "handoff", "accept", "review", "receipt"), "checkpoint"),
    **dict.fromkeys(("inspect", "demo", "replay"), "logs"),
    "import": "items",
    **dict.fromkeys(("hook", "statusline", "mcp", "schema", "completions"), "serve"),
}
_LONG_LIVED = (None, "mcp", "demo", "replay")
_ABOUT = (
    "Live panes beside a coding agent, and a brief that survives its restarts and compactions. "
    "With no command, opens the panes."
)


class _ArgumentParser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Every argument makes a formatter, and one with no width imports `shutil` to find it.
        super().__init__(**options, formatter_class=partial(argparse.HelpFormatter, width=78))

    def format_help(self) -> str:
        self.formatter_class = argparse.HelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}.", f"See `{self.prog} --help`.")


def main(arguments: list[str]) -> int:
    _prepare_streams()
    try:
        name = _command_named(arguments)
        if name not in _LONG_LIVED:
            gc.disable()  # collecting takes a fifth of the time with a large store
        options = build_parser(_wanted(name)).parse_args(arguments)
        status: int | None = options.run(options)
    except CockpitError as error:
        tell(f"cockpit: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        tell(f"cockpit: {error.filename or 'A file'}: {error.strerror}. Check it, and try again.")
        return 1
    except sqlite3.Error as error:
        tell(f"cockpit: The index failed: {error}. Try again, or delete .git/cockpit/index.db.")
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        gc.enable()
        # Help, or a check's output, may have left what Python would fail to flush as it exits.
        with contextlib.suppress(OSError):
            write("", sys.stdout)
            write("", sys.stderr)
    return status or 0


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
        elif mode == "w" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


def build_parser(names: Iterable[str] = MODULES) -> argparse.ArgumentParser:
    parser = _ArgumentParser(prog="cockpit", description=_ABOUT, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"cockpit {__version__}")
    _add_common_options(parser)
    parser.set_defaults(
        run=_open_panes, build_parser=build_parser, folder=".", yes=False, json=False, all=False
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in names:
        command = _load(name)
        own = subparsers.add_parser(
            name,
            help=command.summary[0].lower() + command.summary[1:].rstrip("."),
            description=f"{command.summary} {command.details}",
            epilog=command.example and f"example: {command.example}",
            allow_abbrev=False,
        )
        command.configure(own)
        _add_common_options(own, json=command.takes_json)
        own.set_defaults(run=command.run)
    return parser


def _add_common_options(parser: argparse.ArgumentParser, *, json: bool = True) -> None:
    # No defaults here, or the command's would overwrite what was given before it.
    unset = argparse.SUPPRESS
    parser.add_argument(
        "-C", dest="folder", metavar="DIR", default=unset, help="act as if started in DIR"
    )
    parser.add_argument("--yes", action="store_true", default=unset, help="agree without asking")
    if json:
        parser.add_argument("--json", action="store_true", default=unset, help="print JSON")


def _command_named(arguments: list[str]) -> str | None:
    """The first word that is no option, or a request for help that comes before it."""
    for before, word in zip(["", *arguments], arguments, strict=False):
        if word in ("-h", "--help") or not (word.startswith("-") or before == "-C"):
            return word
    return None


def _wanted(name: str | None) -> Iterable[str]:
    """Help, and the complaint about an unknown command, list them all."""
    if name is None:
        return ()
    return [name] if name in MODULES else MODULES


def _load(name: str) -> Subcommand:
    module = __import__(f"cockpit.cli.{MODULES[name]}", fromlist=["COMMANDS"])
    command: Subcommand = module.COMMANDS[name]
    return command


def _open_panes(options: argparse.Namespace) -> int | None:
    if not can_open_panes(options):
        return _load("status").run(options)
    from cockpit.tui.app import run_panes  # imports Textual

    run_panes(open_workspace(options, catch_up=False))
    return None
