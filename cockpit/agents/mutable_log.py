"""The base of readers whose log is rewritten in place, so that a cursor cannot be an offset."""

from collections.abc import Iterator
from typing import Generic, NamedTuple, NotRequired, TypedDict, TypeVar

from cockpit.agents.adapter import Json, Log
from cockpit.agents.fields import json_copy, mapping
from cockpit.agents.tool_events import checksum
from cockpit.model.events import Event, Happening, Titled

_MAX_PROMPTS = 40


class Timed(NamedTuple):
    """By default it has the time of the event before it, and the session's folder."""

    what: Happening
    time: float = 0.0
    cwd: str = ""


class MarkedPrompt(NamedTuple):
    """A prompt that the user may undo, which shows only in that the log no longer has it."""

    id: str
    order: int
    """Places it among the log's entries."""
    time: float


class MutableLogState(TypedDict):
    time: float
    skipped: int
    prompts: list[MarkedPrompt]
    title: NotRequired[int]
    """A checksum of the title last reported."""


_StateT = TypeVar("_StateT", bound=MutableLogState)


class MutableLogReader(Generic[_StateT]):
    id_prefix = ""

    def __init__(self, log: Log, state: _StateT) -> None:
        self._log, self._state = log, state
        self.finished = True

    def cursor(self) -> Json:
        return mapping(json_copy(self._state))

    @property
    def skipped_lines(self) -> int:
        return self._state["skipped"]

    def _line(self) -> int:
        """The number of the entry that is being read, which events give as their line."""
        raise NotImplementedError

    def _mark_prompt(self, name: str, order: int) -> None:
        prompt = MarkedPrompt(name, order, self._state["time"])
        self._state["prompts"] = [*self._state["prompts"][-_MAX_PROMPTS:], prompt]

    def _new_title(self, title: str) -> Iterator[Event]:
        if title and (digest := checksum(title)) != self._state.get("title"):
            self._state["title"] = digest
            yield self._event(f"{self._log.id}:title:{digest}", Timed(Titled(title)))

    def _event(self, name: str, found: Timed) -> Event:
        log, state = self._log, self._state
        state["time"] = max(state["time"], found.time)
        return Event(
            self.id_prefix + name, log.agent, log.session, state["time"], found.cwd or log.cwd,
            found.what, subagent=log.subagent, line=self._line(),
        )  # fmt: skip
