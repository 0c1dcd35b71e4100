"""Adapters from other packages, named by a `cockpit.agents` entry point."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from cockpit.agents.adapter import Json, Log, LogReader, LogSource
from cockpit.base.errors import CockpitError
from cockpit.model.events import Event

GROUP = "cockpit.agents"

faults: dict[str, str] = {}
"""By agent, the first thing that went wrong in its plug-in during this run."""

REMEDY = "Upgrade or uninstall that package."
# What each call gives in place of an exception. Any other becomes a CockpitError.
_IF_BROKEN: dict[str, Any] = {
    **{name: [] for name in ("log_folders", "find_logs", "logs_at", "logs_of", "ailments")},
    **dict.fromkeys(("connected", "detected"), False),
}


def declared() -> dict[str, str]:
    """Each plug-in's module, by agent.

    `importlib.metadata` takes longer to import than Python takes to start, and hooks come here.
    """
    modules: dict[str, str] = {}
    for folder in reversed(sys.path):
        with contextlib.suppress(OSError):
            for name in os.listdir(folder):
                if name.endswith((".dist-info", ".egg-info")):
                    modules.update(_entry_points(os.path.join(folder, name, "entry_points.txt")))
    return modules


def _entry_points(path: str) -> Iterator[tuple[str, str]]:
    try:
        with open(path, "rb") as file:
            section = file.read().partition(f"[{GROUP}]".encode())[2].partition(b"\n[")[0]
    except OSError:
        return
    for line in section.decode(errors="replace").splitlines():
        name, _, module = map(str.strip, line.partition("="))
        if name and module and not name.startswith(("#", ";")):
            yield name, module


def allow_editable_installs() -> None:
    """Hooks start Python without `site`, which is what reads their `.pth` files."""
    if sys.flags.no_site and "site" not in sys.modules:
        # Imported late, for start-up cost.
        import site

        site.main()


@contextlib.contextmanager
def contained(agent: str) -> Iterator[None]:
    """Records an exception in `faults`, and does not pass it on."""
    try:
        yield
    except (Exception, SystemExit) as error:
        faults.setdefault(agent, f"{type(error).__name__}: {error}")


class Contained:
    """Wraps one part of a plug-in and catches its exceptions, so that other agents carry on."""

    def __init__(self, agent: str, part: Any) -> None:
        self._agent = agent
        self._part = part

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            with contained(self._agent):
                result = getattr(self._part, name)(*arguments)
                return list(result) if _IF_BROKEN.get(name) == [] else result
            if name not in _IF_BROKEN:
                raise CockpitError(describe_fault(self._agent), REMEDY)
            return _IF_BROKEN[name]

        return call

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        return _ContainedReader(self._agent, self._part, log, cursor)


class _ContainedReader:
    """After a fault it counts as finished, with its old cursor, until the log changes."""

    def __init__(self, agent: str, source: LogSource, log: Log, cursor: Json | None) -> None:
        self._agent, self._source, self._log, self._cursor = agent, source, log, cursor
        self.finished, self.skipped_lines = True, 0

    def read(self, max_bytes: int | None = None) -> Iterator[Event]:
        self.finished = True
        with contained(self._agent):
            reader = self._source.reader(self._log, self._cursor or None)
            yield from reader.read(max_bytes)
            self._cursor = reader.cursor()
            self.finished, self.skipped_lines = reader.finished, reader.skipped_lines

    def cursor(self) -> Json:
        return self._cursor or {}


def describe_fault(agent: str) -> str:
    return f"The plug-in for {agent} failed with {faults[agent].rstrip('.')}."
