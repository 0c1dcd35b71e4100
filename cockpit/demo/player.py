"""What a demo and a replay share: a scratch workspace, and the interface that the panes play."""

import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from cockpit.agents.adapter import Log
from cockpit.base.system import exit_signals
from cockpit.model.events import Event
from cockpit.model.views import Overview
from cockpit.sync.service import Sync
from cockpit.workspace.workspace import Workspace

if TYPE_CHECKING:  # Not needed for the first frame.
    from cockpit.workspace.timeline import LogTimeline


class ReplayWorkspace(Workspace):
    """It looks for no logs, and knows only the events that it is fed.

    `log_root` is the folder that the session worked in, if that was not `folder`.
    """

    def __init__(
        self, folder: str, clock: Callable[[], float] = time.time, log_root: str | None = None
    ) -> None:
        self._log_root = log_root
        self._logs: dict[str, list[Log]] = {}
        super().__init__(folder, clock=clock)

    def _new_sync(self) -> Sync:
        seen = self.checkout
        if self._log_root is not None:
            # Only a name to read the log's paths against: with no git folder, git is never asked.
            seen = seen._replace(root=self._log_root, git_folder=None)
        sync = Sync(seen, self.store, self.settings, reads_logs=False)
        sync.logs = self._logs
        return sync

    def feed(self, logs: Sequence[Log], events: Iterable[Event]) -> None:
        self._logs[logs[0].session] = list(logs)
        self.sync.feed(events)
        self.catch_up()


class Caption(NamedTuple):
    happened: str
    noticed: str = ""
    suggestions: tuple[tuple[str, str], ...] = ()
    """The actions to try, each with what it will show."""
    about: str | None = None
    """The kind of item, or the prompt's reason, that deserves the focus."""


class Player(Protocol):
    """It plays on the thread that owns its workspace. Its attributes may be read from any."""

    name: str
    guided: bool
    """Whether every caption must be read, so that it waits while the person looks around."""
    workspace: ReplayWorkspace
    caption: Caption
    due_times: list[float]
    """When each step is due, in seconds of play at normal speed."""
    played: int
    """How many steps are done."""
    refusals: Mapping[str, str]
    """Why an action makes no sense here, by its name."""

    def play_to(self, steps: int) -> None: ...

    def timeline(self) -> "LogTimeline | None":
        """None if the usual one, which reads the logs, will do."""

    def position(self) -> str:
        """Where it has got to, in a few characters."""

    def for_display(self, overview: Overview) -> Overview:
        """Without what is true only of the temporary folder."""


# A temporary folder, and an environment in which git can see nothing beyond it.


@contextmanager
def scratch_folder(prefix: str) -> Iterator[Path]:
    with ExitStack() as stack:
        for number in exit_signals():
            stack.callback(signal.signal, number, signal.signal(number, _leave))
        made = tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
        folder = Path(stack.enter_context(made)).resolve()
        stack.callback(_set_environment, dict(os.environ))
        _set_environment(_isolated_environment(folder))
        yield folder


def _leave(number: int, _: object) -> None:
    # A closing terminal sends more than one, and the second must not cut the clearing up short.
    for ending in exit_signals():
        signal.signal(ending, signal.SIG_IGN)
    sys.exit(128 + number)


def _isolated_environment(folder: Path) -> dict[str, str]:
    """The user's git settings could sign commits, run hooks or ignore `.cockpit/`."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name == "GIT_EXEC_PATH"
    }
    return kept | {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(folder),
    }


def _set_environment(wanted: dict[str, str]) -> None:
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted)
