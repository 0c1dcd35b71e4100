"""What the guards have said to each listener, and what a person has acknowledged."""

import contextlib
from collections.abc import Collection, Iterator
from typing import NamedTuple, TypedDict

from cockpit.base.errors import CockpitError
from cockpit.base.files import Lock
from cockpit.base.redaction import redact
from cockpit.store.paths import StorePaths
from cockpit.store.state import StateFile

_LISTENERS = 60
_KEYS = 500
_LONGEST_OWED = 4000
_LONGEST_REPLY = 20_000
_PATIENCE = 0.3


class Progress(NamedTuple):
    """A session's totals at a checkpoint."""

    checkpoint_time: float = 0.0
    worked: float = 0.0
    """Seconds."""
    compactions: int = 0


class Unjudged(NamedTuple):
    """A final answer that could not be judged in time."""

    time: float
    reply: str | None


class Memory(TypedDict, total=False):
    given: list[str]
    """Keys of advice."""
    looked: float
    """When it was last told of others' work."""
    owed: str
    """Advice that waits for a moment at which the agent can hear it."""
    unjudged: Unjudged
    sent_back: bool
    """Whether this turn's answer has been sent back."""
    held: str
    """Why its edits wait for a person."""
    restatement: str
    counted_from: Progress


def listener_of(session: str, subagent: str | None) -> str:
    """A subagent has a context of its own."""
    return f"{session} {subagent}" if subagent else session


class GuardMemory:
    """It has a lock of its own, held for one small write, so reading a log holds up no advice."""

    def __init__(self, paths: StorePaths) -> None:
        self._lock = Lock(paths.in_local("guards.lock"), _PATIENCE)
        self._file = StateFile[dict[str, Memory]](
            paths.for_worktree("guards.json"), dict, writable=paths.prepare_local()
        )

    def of(self, listener: str | None) -> Memory:
        return self._file.load().get(listener or "", Memory())

    def given_in(self, sessions: Collection[str]) -> set[str]:
        """The keys of the advice that those sessions and their subagents were given."""
        return {
            key
            for listener, memory in self._file.load().items()
            if listener.partition(" ")[0] in sessions
            for key in memory.get("given", ())
        }

    def judge_later(self, session: str, reply: str | None, now: float) -> None:
        with self.try_changing(session) as memory:
            memory["unjudged"] = Unjudged(now, reply and redact(reply[-_LONGEST_REPLY:]))

    def owe(self, session: str, message: str) -> None:
        with self.try_changing(session) as memory:
            memory["owed"] = f"{memory.get('owed', '')}\n{message}".strip()[-_LONGEST_OWED:]

    def take_owed(self, session: str) -> str:
        if "owed" not in self.of(session):
            return ""
        with self.try_changing(session) as memory:
            return memory.pop("owed", "")

    @contextlib.contextmanager
    def try_changing(self, listener: str) -> Iterator[Memory]:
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
            table = self._file.load()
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
