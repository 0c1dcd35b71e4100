"""schema and completions: the command line, described for other programs."""

import argparse
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from cockpit.cli.command import Subcommand, show_json

_SHELLS = ("bash", "zsh", "fish", "powershell")


def _schema(options: Namespace) -> None:
    from cockpit.cli.schemas import schemas

    show_json(schemas())


def _options(parser: ArgumentParser) -> None:
    parser.add_argument("shell", metavar="SHELL", choices=_SHELLS, help=", ".join(_SHELLS))


def _print_script(options: Namespace) -> None:
    import shtab

    from cockpit.agents.registry import AGENT_NAMES
    from cockpit.cli.dispatch import build_parser
    from cockpit.model.items import KINDS

    parser = build_parser()
    paths = dict.fromkeys(("PATH", "FILE", "LOG"), shtab.FILE)
    paths |= dict.fromkeys(("DIR", "REPO"), shtab.DIRECTORY)
    words = {"KIND": KINDS, "AGENT": AGENT_NAMES}
    for argument in _arguments(parser):
        name = "AGENT" if "--agent" in argument.option_strings else str(argument.metavar)
        if name in paths:
            vars(argument)["complete"] = paths[name]
        argument.choices = words.get(name, argument.choices)
    print(shtab.complete(parser, options.shell))


def _arguments(parser: ArgumentParser) -> Iterator[argparse.Action]:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from _arguments(command)
        else:
            yield action


COMMANDS = {
    "schema": Subcommand("Print the JSON Schemas of the main commands' --json output.", _schema),
    "completions": Subcommand(
        "Print the script that completes cockpit's commands in a shell.",
        _print_script,
        _options,
        details="Save it where your shell looks for completions, or source it at start-up.",
        example="cockpit completions fish > ~/.config/fish/completions/cockpit.fish",
        takes_json=False,
    ),
}
