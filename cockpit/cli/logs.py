"""inspect, replay and demo."""

import math
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cockpit.base.text import one_line, plural
from cockpit.cli.command import (
    Subcommand,
    can_open_panes,
    given_path,
    show,
    show_json,
    tell,
)
from cockpit.cli.status import pane_lines, prompt_rows, session_row, show_status
from cockpit.model.views import item_json, prompt_json, session_json
from cockpit.workspace.inspection import Inspection, inspect_log
from cockpit.workspace.overview import overview

if TYPE_CHECKING:
    from cockpit.demo.player import Player

_SLOW_TO_READ = 20 * 1024 * 1024


def _log_to_read(options: Namespace) -> str:
    """Its path. A terminal is told if reading it will take a while."""
    path = given_path(options, options.log)
    if sys.stderr.isatty() and os.path.isfile(path) and os.path.getsize(path) > _SLOW_TO_READ:
        tell("Reading the log…")
    return path


# inspect.


def _inspect(options: Namespace) -> None:
    found = inspect_log(_log_to_read(options))
    if not options.json:
        show("\n".join(_lines(found)))
        return
    show_json(
        session_json(found.whole_session)
        | {
            "commands": [command._asdict() for command in found.commands],
            "user_commands": [command._asdict() for command in found.user_commands],
            "items": [item_json(item) for item in found.items],
            "prompts": [prompt_json(prompt) for prompt in found.prompts],
            "skipped_lines": found.skipped_lines,
        }
    )


def _lines(found: Inspection) -> Iterator[str]:
    session = found.session
    yield session.title or "Untitled session"
    yield session_row(session._replace(state="unknown"))
    checks = [command for command in found.commands if command.check]
    yield f"\nChecks ({len(checks)} of {plural(len(found.commands), 'command')})"
    for check in checks:
        code = "" if check.exit_code is None else f"exit {check.exit_code}"
        yield f"  {check.outcome:7}  {code:8}  {one_line(check.command, 100)}"
    yield f"\nFiles edited ({len(session.files_edited)})"
    yield from (f"  {one_line(path)}" for path in session.files_edited)
    yield from pane_lines(found.items)
    yield from prompt_rows(found.prompts)
    if found.skipped_lines:
        yield f"\n{plural(found.skipped_lines, 'line')} could not be read."


# demo and replay.

_REPLAY_SPEED = 10


def _demo(options: Namespace) -> int:
    from cockpit.demo.script import open_demo  # only this command needs it

    with open_demo() as demo:
        status = _play(demo, options)
    if can_open_panes(options) and not status:
        tell("Next, run `cockpit` in a repo where your agent has worked. It needs no set-up.")
    return status


def _replay(options: Namespace) -> int:
    from cockpit.demo.replay import open_replay  # only this command needs it

    with open_replay(_log_to_read(options)) as replay:
        return _play(replay, options)


def _play(player: "Player", options: Namespace) -> int:
    if can_open_panes(options):
        from cockpit.tui.playback import run_playback  # imports Textual

        return run_playback(player, options.speed, paused=options.paused)
    player.play_to(len(player.due_times))
    show_status(player.for_display(overview(player.workspace)), as_json=options.json)
    return 0


def _speed(text: str) -> float:
    try:
        speed = float(text.rstrip("x×"))
    except ValueError:
        speed = 0
    if not 0 < speed < math.inf:
        raise ArgumentTypeError(f"{text!r} is not a number above 0")
    return speed


def _pace_options(parser: ArgumentParser, speed: int = 1) -> None:
    about = f"play N times as fast (default: {speed})"
    parser.add_argument("--speed", metavar="N", type=_speed, default=speed, help=about)
    parser.add_argument("--paused", action="store_true", help="wait at the first step")


def _replay_options(parser: ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", help="any agent's session log")
    _pace_options(parser, _REPLAY_SPEED)


_WITHOUT_TERMINAL = "Without a terminal it plays to the end and prints `status`."

COMMANDS = {
    "inspect": Subcommand(
        "Show what one log holds.",
        _inspect,
        lambda parser: parser.add_argument("log", metavar="LOG", help="any agent's session log"),
        details="It needs no repo, and writes nothing.",
    ),
    "demo": Subcommand(
        "Watch a made-up session go wrong, in a temporary repo.",
        _demo,
        _pace_options,
        details=f"It needs no agent, and reads none of your logs or repos. {_WITHOUT_TERMINAL}",
    ),
    "replay": Subcommand(
        "Watch any agent's log in the panes.",
        _replay,
        _replay_options,
        details=f"It touches no repo, and shortens long waits. {_WITHOUT_TERMINAL}",
        example="cockpit replay session.jsonl --speed 50",
    ),
}
