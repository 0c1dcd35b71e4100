"""What every reader of a JSON-lines log shares: the cursor, event ids, time and place."""

import itertools
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Generic, NamedTuple, NotRequired, TypedDict, TypeVar, cast

from cockpit.agents.adapter import Json, Log
from cockpit.agents.fields import json_copy
from cockpit.agents.tail import LogLine, RecordT, Tail, TailPosition, parse_line
from cockpit.agents.tool_events import pull_request_opened
from cockpit.agents.unread_runs import PlacedRun, UnreadRun, UnreadRuns
from cockpit.base.clock import epoch
from cockpit.base.errors import CockpitError
from cockpit.base.redaction import quote
from cockpit.model.events import (
    AgentSaid,
    CommandRan,
    Event,
    FileEdited,
    FileRead,
    Happening,
    Rewound,
    SessionStarted,
    Step,
    StepsChanged,
)
from cockpit.store.state import StateKey

FROM_SUBAGENTS = (CommandRan, FileEdited, FileRead, AgentSaid)
_MAX_RECENT_RECORDS, _MAX_OPEN_CALLS = 16, 100
_MAX_PROMPTS, _MAX_PAST_LISTS, _MAX_PAST_STEPS = 40, 5, 40


class Placed(NamedTuple):
    """A happening whose folder and line are not those of the record that reports it."""

    what: Happening
    cwd: str
    line: int


Found = Happening | Placed | PlacedRun
"""A `PlacedRun` is an earlier run, with the output that the agent has now read."""


class OpenCall(NamedTuple):
    """A call that awaits its result."""

    id: str
    offset: int
    line: int
    cwd: str
    time: float

    def place(self, what: Happening) -> Placed:
        """Gives a result the folder and the line of its call."""
        return Placed(what, self.cwd, self.line)


_PastLists = list[tuple[float, list[Step]]]


class ReaderState(TypedDict):
    """What a reader saves in its cursor. Each reader adds optional keys of its own."""

    time: float
    cwd: str
    branch: str | None
    calls: dict[str, OpenCall]
    begun: NotRequired[bool]
    unread: NotRequired[dict[str, UnreadRun]]
    prompts: NotRequired[dict[str, float]]
    """When each of the latest prompts came, by the name that the log's rewinds use for it."""
    past_steps: NotRequired[_PastLists]
    """For each of the latest turns that changed the to-do list: when it last did, and the list."""


_POSITION = StateKey[TailPosition]("position in a log")
StateT = TypeVar("StateT", bound=ReaderState)
_K = TypeVar("_K")
_V = TypeVar("_V")


class JsonlReader(Generic[RecordT, StateT]):
    """A subclass turns one record into happenings, and keeps what it must remember in `state`.

    `state` goes into the cursor. It points at earlier records by offset instead of quoting them,
    which keeps it small and free of secrets.
    """

    state: StateT
    state_type: StateKey[StateT]
    """Decodes a saved `state`. As a module's key, it is covered by the cache's version."""

    def __init__(self, log: Log, cursor: Json | None = None) -> None:
        self.log = log
        self.subagent = log.subagent
        self._start_over()
        if cursor:
            self._tail = Tail(log.path, _POSITION.decode(cursor["position"]))
            self.state = self.state_type.decode(json_copy(cursor["state"]))

    def parse(self, line: bytes) -> RecordT | None:
        """None for a line that is no JSON object."""
        raise NotImplementedError

    def timestamp(self, record: RecordT) -> object:
        raise NotImplementedError

    def wanted(self, opening: bytes) -> bool:
        """Whether a line that starts like this is worth parsing."""
        return True

    def salvage(self, opening: bytes) -> RecordT | None:
        """What can be told from the start of a line that is too long to parse."""
        return None

    def interpret(self, record: LogLine[RecordT]) -> Iterable[Found]:
        raise NotImplementedError

    def replaced(self, before: StateT) -> None:
        """The file was rewritten, and is about to be read from its start with a new `state`."""

    def identify(self, record: LogLine[RecordT]) -> str:
        """The start of its events' ids. With the time, a rewritten log's lines get new ones."""
        return f"{self.log.id}:{record.line}:{self.state['time']}"

    def read(self, max_bytes: int | None = None) -> Iterator[Event]:
        try:
            if not self._tail.continues():
                before = self.state
                self._start_over()
                self.replaced(before)
            for record in self._tail.parsed(self.parse, max_bytes, self.wanted, self.salvage):
                yield from self._events(record)
        except FileNotFoundError:
            # It may be on its way to another folder, where the cursor will still fit.
            self._tail.finished = True
        except OSError as error:
            message = f"Cannot read {self.log.path}: {error.strerror or error}."
            raise CockpitError(message, "Check the file and its permissions.") from error

    @property
    def can_skip(self) -> bool:
        """A compressed log has no end that could be reached without reading the rest."""
        return not self.log.path.endswith(".zst")

    def skip_to(self, offset: int) -> None:
        self._tail.skip_to(offset)

    def cursor(self) -> Json:
        return {"position": list(self._tail.position), "state": json_copy(self.state)}

    @property
    def finished(self) -> bool:
        return self._tail.finished

    @property
    def skipped_lines(self) -> int:
        return self._tail.skipped

    @property
    def lines_read(self) -> int:
        return self._tail.position.lines

    def open_call(self, call: str, record: LogLine[RecordT]) -> None:
        opened = OpenCall(call, record.offset, record.line, self.state["cwd"], self.state["time"])
        remember(self.state["calls"], call, opened, _MAX_OPEN_CALLS)
        remember(self._recent_records, record.offset, record.data, _MAX_RECENT_RECORDS)

    def close_call(self, call: str) -> OpenCall | None:
        return self.state["calls"].pop(call, None)

    def record_at(self, offset: int) -> RecordT:
        """An earlier record, or an empty one if the file no longer has it."""
        record = self._recent_records.get(offset) or self.parse(self._tail.line_at(offset))
        return record or cast(RecordT, self.parse(b"{}"))

    def following(self, record: LogLine[RecordT], count: int) -> list[RecordT]:
        """The next few records, as far as they have been written. The cursor does not move."""
        ahead = Tail(self.log.path, TailPosition(record.offset)).parsed(self.parse)
        return [later.data for later in itertools.islice(ahead, 1, count + 1)]

    def mark_prompt(self, name: str) -> None:
        """Notes a point that the user may go back to."""
        state: ReaderState = self.state
        remember(state.setdefault("prompts", {}), name, state["time"], _MAX_PROMPTS)

    def rewind(self, name: str) -> Iterator[Rewound | StepsChanged]:
        """Goes back to just before a marked prompt. Gives nothing for an unknown one."""
        state: ReaderState = self.state
        prompts, lists = state.get("prompts", {}), state.get("past_steps", [])
        if name not in prompts:
            return
        since, names = prompts[name], list(prompts)
        for undone in names[names.index(name) :]:
            del prompts[undone]
        yield Rewound(since)
        if (kept := _lists_before(lists, since)) != lists:
            state["past_steps"] = kept
            _, steps = kept[-1] if kept else (since, [])
            yield StepsChanged(tuple(steps))

    def _keep_steps(self, steps: tuple[Step, ...]) -> None:
        state: ReaderState = self.state
        if not (prompts := state.get("prompts")):
            return
        lists, turn_began = state.get("past_steps", []), next(reversed(prompts.values()))
        earlier = _lists_before(lists, turn_began)[-_MAX_PAST_LISTS:]
        # The list lives in the cursor, so it is redacted here.
        saved = [Step(_quoted(one.text), one.status) for one in steps]
        state["past_steps"] = [*earlier, (state["time"], saved[-_MAX_PAST_STEPS:])]

    def _start_over(self) -> None:
        log = self.log
        self._tail = Tail(log.path)
        self._recent_records: dict[int, RecordT] = {}
        state = ReaderState(time=log.started or 0.0, cwd=log.cwd, branch=log.branch, calls={})
        self.state = cast(StateT, state)

    @property
    def unread(self) -> UnreadRuns:
        state: ReaderState = self.state
        return UnreadRuns(state.setdefault("unread", {}))

    def _placed(self, record: LogLine[RecordT]) -> list[tuple[Happening, str, int]]:
        """What the record gives, and after each command any earlier run whose output it printed."""
        placed: list[tuple[Happening, str, int]] = []
        for each in self.interpret(record):
            if isinstance(each, PlacedRun):
                placed.append(each)
                continue
            one = each if isinstance(each, Placed) else (each, self.state["cwd"], record.line)
            what = one[0]
            if isinstance(what, CommandRan):
                placed += self.unread.ran(PlacedRun(what, one[1], one[2]))
                continue
            if isinstance(what, FileEdited):
                self.unread.edited()
            placed.append(one)
        return placed

    def _events(self, record: LogLine[RecordT]) -> list[Event]:
        state, log = self.state, self.log
        moment = epoch(self.timestamp(record.data))
        if moment and moment > state["time"]:
            state["time"] = moment
        try:
            found = self._placed(record)
        except (AttributeError, LookupError, TypeError, ValueError):
            # One strange record must not hold up the rest of the log for ever.
            self._tail.skipped += 1
            return []
        if "begun" not in state:
            state["begun"] = True
            found.insert(0, Placed(SessionStarted(log.parent), log.cwd, record.line))
        if not found:
            return []
        events = []
        name, subagent = self.identify(record), self.subagent
        agent, session, time, branch = log.agent, log.session, state["time"], state["branch"]
        counts: dict[type, int] = {}
        for what, cwd, line in found:
            kind = type(what)
            if subagent and kind not in FROM_SUBAGENTS:
                continue
            if type(what) is StepsChanged and Rewound not in counts:
                self._keep_steps(what.steps)
            elif type(what) is CommandRan and (request := pull_request_opened(what)):
                found.append((request, state["cwd"], record.line))
            # Counted by kind, so that an id does not depend on what else the record gave.
            counts[kind] = count = counts.get(kind, 0) + 1
            key = f"{log.id if kind is SessionStarted else name}:{kind.__name__}{count}"
            events.append(Event(key, agent, session, time, cwd, what, branch, subagent, line))
        return events


class DictReader(JsonlReader[Json, StateT]):
    """Reads each record as a plain dictionary."""

    def parse(self, line: bytes) -> Json | None:
        return parse_line(line)

    def timestamp(self, record: Json) -> object:
        return record.get("timestamp")


def remember(table: dict[_K, _V], key: _K, value: _V, limit: int) -> None:
    """Adds an entry, and forgets the oldest once there are more than `limit`."""
    table[key] = value
    if len(table) > limit:
        del table[next(iter(table))]


def _lists_before(lists: _PastLists, moment: float) -> _PastLists:
    return [(time, steps) for time, steps in lists if time < moment]


@lru_cache(maxsize=256)
def _quoted(title: str) -> str:
    """Each change to a list repeats all of its steps."""
    return quote(title)
