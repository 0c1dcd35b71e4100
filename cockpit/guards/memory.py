"""The advice that each session or subagent has been given, and what a person has acknowledged."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, TypedDict

from cockpit.base.errors import CockpitError
from cockpit.base.files import Lock
from cockpit.base.redaction import redact
from cockpit.store.paths import StorePaths
from cockpit.store.state import StateFile

_MOST_RECIPIENTS = 60
_MOST_KEYS = 500
_LONGEST_DEFERRED = 4000
_LONGEST_REPLY = 20_000
_LOCK_TIMEOUT = 0.3


class SessionTotals(NamedTuple):
    """A session's totals at a checkpoint."""

    checkpoint_time: float = 0.0
    worked: float = 0.0
    """Seconds."""
    compactions: int = 0


class UnjudgedAnswer(NamedTuple):
    """A final answer that could not be judged in time."""

    time: float
    reply: str | None


class GuardState(TypedDict, total=False):
    given: list[str]
    """Keys of advice."""
    looked: float
    """When it was last told of others' work."""
    owed: str
    """Deferred advice, which waits for a hook whose answer reaches the agent."""
    unjudged: UnjudgedAnswer
    sent_back: bool
    """Whether this turn's answer has been sent back."""
    held: str
    """Why its edits wait for a person."""
    restatement: str
    counted_from: SessionTotals


def recipient_of(session: str, subagent: str | None) -> str:
    """Who advice is for: a session, or a subagent, which has a context of its own."""
    return f"{session} {subagent}" if subagent else session


class GuardMemory:
    """It has a lock of its own, held for one small write, so reading a log holds up no advice."""

    def __init__(self, paths: StorePaths) -> None:
        self._lock = Lock(paths.in_local("guards.lock"), _LOCK_TIMEOUT)
        self._file = StateFile[dict[str, GuardState]](
            paths.for_worktree("guards.json"), dict, writable=paths.prepare_local()
        )

    def of(self, recipient: str | None) -> GuardState:
        return self._file.load().get(recipient or "", GuardState())

    def given(self, recipient: str | None) -> Sequence[str]:
        return self.of(recipient).get("given", ())

    def given_in(self, sessions: Collection[str]) -> set[str]:
        """The keys of the advice that those sessions and their subagents were given."""
        return {
            key
            for recipient, memory in self._file.load().items()
            if recipient.partition(" ")[0] in sessions
            for key in memory.get("given", ())
        }

    def judge_later(self, session: str, reply: str | None, now: float) -> None:
        with self.try_changing(session) as memory:
            memory["unjudged"] = UnjudgedAnswer(now, reply and redact(reply[-_LONGEST_REPLY:]))

    def defer(self, session: str, message: str) -> None:
        with self.try_changing(session) as memory:
            memory["owed"] = f"{memory.get('owed', '')}\n{message}".strip()[-_LONGEST_DEFERRED:]

    def take_deferred(self, session: str) -> str:
        if "owed" not in self.of(session):
            return ""
        with self.try_changing(session) as memory:
            return memory.pop("owed", "")

    @contextlib.contextmanager
    def try_changing(self, recipient: str) -> Iterator[GuardState]:
        """As `changing`, but never fails: advice had better come twice than not at all."""
        with contextlib.ExitStack() as stack:
            try:
                memory = stack.enter_context(self.changing(recipient))
            except (CockpitError, OSError):
                memory = self.of(recipient)
            yield memory
            with contextlib.suppress(CockpitError, OSError):
                stack.close()

    @contextlib.contextmanager
    def changing(self, recipient: str) -> Iterator[GuardState]:
        with self._lock:
            table = self._file.load()
            memory = table[recipient] = table.pop(recipient, GuardState())
            yield memory
            del memory.setdefault("given", [])[:-_MOST_KEYS]
            # A hold, and the acknowledgement that ends one, are the last to go.
            spare = sorted(
                table, key=lambda one: bool(table[one].keys() & {"held", "counted_from"})
            )
            spare.remove(recipient)
            for old in spare[:-_MOST_RECIPIENTS]:
                del table[old]
            self._file.save(durable=False)
