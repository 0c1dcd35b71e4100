"""What a command is, and what most of them start with."""

import json
import os
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TextIO

from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.system import discard_output
from cockpit.base.text import inert, one_line
from cockpit.model.items import KINDS, Item, Kind

if TYPE_CHECKING:
    from cockpit.store.editor import Author
    from cockpit.workspace.workspace import Workspace

QUIET_SECONDS = 0.7  # the slice that follows takes the rest of the second
ID_HELP = "an id, or its first letters"

# Data goes to stdout and messages to stderr, with nothing in either that a terminal would obey.


def write(text: str, stream: TextIO) -> None:
    """If the reader has gone, as `head` does, the command still finishes and keeps its status."""
    try:
        stream.write(inert(text))
        stream.flush()
    except BrokenPipeError:
        discard_output(stream.fileno())


def show(text: str) -> None:
    if text:
        write(text.removesuffix("\n") + "\n", sys.stdout)


def show_json(value: object) -> None:
    show(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def show_result(options: Namespace, data: object, text: str) -> None:
    if options.json:
        show_json(data)
    else:
        show(text)


def tell(message: str) -> None:
    write(f"{one_line(message)}\n", sys.stderr)


def item_row(item: Item) -> str:
    where = f" (in {item.worktree})" if item.worktree else ""
    return f"{item.id:8}  {item.kind:8}  {item.status:10}  {item.title}{where}"


class _ProgressLine:
    """Drawn over itself once a command has taken a second, and wiped at the end."""

    def __init__(self) -> None:
        self._from = time.monotonic() + QUIET_SECONDS
        self._width = 0

    def draw(self, share: float | None) -> None:
        if share is not None and time.monotonic() >= self._from:
            line = f"Reading the agents' logs… {int(share * 100)}%"
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
            self._width = max(self._width, len(line))
        elif self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
            self._width = 0


class Subcommand(NamedTuple):
    summary: str
    run: Callable[[Namespace], int | None]
    configure: Callable[[ArgumentParser], object] = lambda _: None
    details: str = ""
    example: str = ""
    takes_json: bool = True


def _who_is_acting() -> "Author":
    from cockpit.agents.registry import in_agent_shell  # start-up cost

    match os.environ.get("COCKPIT_ACTOR", ""):
        case "person":
            return "person"
        case "agent":
            return "agent"
        case "":
            return "agent" if in_agent_shell(os.environ) else "person"
        case other:
            raise UsageError(f"COCKPIT_ACTOR is {other!r}.", "Set it to person or agent.")


def open_workspace(
    options: Namespace, *, catch_up: bool = True, observe: bool = True, warn: bool = True
) -> "Workspace":
    """With `warn`, it says which settings and which edits to HANDOFF.md are not in use.

    A command that changes the items it is given need not `observe`, and so waits for no log.
    """
    # Imported late, as `hook`, `statusline` and `--version` need none of it.
    from cockpit.workspace.workspace import Workspace

    workspace = Workspace(options.folder, actor=_who_is_acting())
    if not (workspace.checkout.git_folder or workspace.paths.has_shared_folder):
        tell(
            f"{workspace.checkout.root} is not in a git repo, so cockpit treats this folder alone "
            "as the project. If you meant another, pass `-C DIR`."
        )
    show_progress(workspace)
    if catch_up:
        workspace.catch_up(observe=observe)
        if warn:
            _warn(workspace)
    return workspace


def show_progress(workspace: "Workspace") -> None:
    if sys.stderr.isatty():
        workspace.on_progress = _ProgressLine().draw


def _warn(workspace: "Workspace") -> None:
    for problem in workspace.config_problems:
        tell(f"{problem.path}: {problem.message}")
    if workspace.handoff_problem and workspace.store.can_write_local:
        tell(f"{workspace.paths.shown(workspace.paths.handoff)}: {workspace.handoff_problem}")


def can_open_panes(options: Namespace) -> bool:
    """Textual draws on stderr."""
    return not options.json and all(one.isatty() for one in (sys.stdin, sys.stdout, sys.stderr))


def given_path(options: Namespace, path: str) -> str:
    """A path from the command line, which is relative to `-C`."""
    return os.path.normpath(os.path.join(options.folder, path))


def prompt_line(question: str) -> str:
    write(f"{question} ", sys.stderr)
    return sys.stdin.readline().strip().lower()


def agreed(options: Namespace, question: str) -> bool:
    if options.yes:
        return True
    if not sys.stdin.isatty():
        raise CockpitError("There is no terminal to ask in.", "Pass --yes to go ahead.")
    return prompt_line(f"{question} [y/N]") in ("y", "yes")


def kind_named(word: str) -> Kind:
    for kind in KINDS:
        if word.lower() in (kind, f"{kind}s"):
            return kind
    raise ArgumentTypeError(f"{word!r} is not one of {', '.join(KINDS)}")
