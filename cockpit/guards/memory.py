"""What the guards have said to each listener, and what a person has acknowledged."""

import contextlib
from collections.abc import Iterator
from typing import TypedDict

from cockpit.base.errors import CockpitError
from cockpit.base.lock import Lock
from cockpit.store.overrides import LocalTable
from cockpit.store.paths import StorePaths
from cockpit.store.store import Store

_LISTENERS = 60
_KEYS = 500
_LONGEST_OWED = 4000
_PATIENCE = 0.3


class Memory(TypedDict, total=False):
    given: list[str]
    """Keys of advice."""
    looked: float
    """When it was last told of others' work."""
    owed: str
    """Advice that waits for a moment at which the agent can hear it."""
    unjudged: tuple[float, str | None]
    """When a final answer came that could not be judged in time, and its words if known."""
    sent_back: bool
    """Whether this turn's answer has been."""
    held: str
    """Why its edits wait for a person."""
    restatement: str
    counted_from: tuple[float, float, int]
    """The time of the last checkpoint, and the seconds worked and compactions until then."""


def listener_of(session: str, subagent: str | None) -> str:
    """A subagent has a context of its own."""
    return f"{session} {subagent}" if subagent else session


class GuardMemory:
    """It has a lock of its own, held for one small write, so reading a log holds up no advice."""

    def __init__(self, where: Store | StorePaths) -> None:
        places = where if isinstance(where, StorePaths) else where.paths
        self._lock = Lock(places.in_local("guards.lock"), _PATIENCE)
        self._file = LocalTable(places.for_worktree("guards.json"), writable=places.prepare_local())

    def all(self) -> dict[str, Memory]:
        self._file.reload()
        return self._file.table

    def of(self, listener: str | None) -> Memory:
        return self.all().get(listener or "", Memory())

    def owe(self, session: str, message: str) -> None:
        with self.noting(session) as memory:
            memory["owed"] = f"{memory.get('owed', '')}\n{message}".strip()[-_LONGEST_OWED:]

    def take_owed(self, session: str) -> str:
        if "owed" not in self.of(session):
            return ""
        with self.noting(session) as memory:
            return memory.pop("owed", "")

    @contextlib.contextmanager
    def noting(self, listener: str) -> Iterator[Memory]:
        """As `changing`, but never fails: advice had better come twice than not at all."""
        with contextlib.ExitStack() as stack:
            try:
                memory = stack.enter_context(self.changing(listener))
            except (CockpitError, OSError):
                memory = self.of(listener)
            yield memory
            with contextlib.suppress(CockpitError, OSError):
                stack.close()

    @contextlib.contextmanager
    def changing(self, listener: str) -> Iterator[Memory]:
        with self._lock:
            table = self.all()
            memory = table[listener] = table.pop(listener, Memory())
            yield memory
            del memory.setdefault("given", [])[:-_KEYS]
            # A hold, and the acknowledgement that ends one, are the last to go.
            spare = sorted(
                table, key=lambda one: bool(table[one].keys() & {"held", "counted_from"})
            )
            spare.remove(listener)
            for old in spare[:-_LISTENERS]:
                del table[old]
            self._file.save(durable=False)
