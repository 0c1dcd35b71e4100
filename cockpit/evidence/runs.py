"""The latest result of each check, which the other trackers consult."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypedDict

from cockpit.base.redaction import is_redacted, quote
from cockpit.base.text import digest, lazy_pattern
from cockpit.evidence.tracker import Observation, Tracker, keep_best
from cockpit.model.commands import Check, CheckKind, CheckResult, Outcome
from cockpit.model.events import CommandRan
from cockpit.model.items import Evidence
from cockpit.shell.coverage import covers, is_narrow

_RUNS = 10
_COMMANDS = 40
_LONGEST_COMMAND = 400
_CHAINED = lazy_pattern(r"&&|[;\n]")


class Run(NamedTuple):
    check: Check
    outcome: Outcome
    started: float
    """Changes up to this time were part of what it checked."""
    time: float
    branch: str | None
    citation: Evidence


class RunsState(TypedDict):
    began: float | None
    checks: list[Run]
    """Newest first."""
    commands: dict[str, float]
    """When each line last passed, by its digest."""
    background: dict[str, float]
    """When each background call started, by its digest."""


@lru_cache(maxsize=256)
def redacted(check: Check) -> Check:
    return Check._make(map(_redact_field, check))


def _redact_field(field: object) -> object:
    if isinstance(field, tuple):
        return tuple(map(_redact_field, field[:30]))
    return quote(field, _LONGEST_COMMAND) if isinstance(field, str) else field


@lru_cache(maxsize=256)
def _scope_of(check: Check) -> Check:
    return check._replace(command="", setup=())


def whole_command(check: Check) -> str | None:
    """The check's command, unless it was too long to keep whole."""
    return None if check.command.endswith("…") else check.command


def runnable(check: Check) -> str | None:
    """The check's command, if it can be run as it was kept."""
    return None if is_redacted(check.command) else whole_command(check)


def results(seen: Observation) -> tuple[CheckResult, ...]:
    """What a command showed about the code as it stands."""
    what = seen.event.what
    if seen.verdict is None or not isinstance(what, CommandRan):
        return ()
    finished = what.state == "finished"
    mistyped = seen.verdict.trouble in ("slip", "probe")
    return tuple(
        result
        for result in seen.verdict.checks
        if result.check.tree == "working"
        and (finished or result.outcome == "failed")
        and (result.outcome == "passed" or not mistyped)
        and not result.ran_nothing
    )


class Runs(Tracker):
    event_types = (object,)

    def __init__(self, state: RunsState) -> None:
        self._state = state
        self._commands = state["commands"]
        self._background = state["background"]

    @property
    def began(self) -> float:
        """The time of the first event: what happened before it is not known."""
        return self._state["began"] or 0.0

    def observe(self, seen: Observation) -> None:
        if self._state["began"] is None:
            self._state["began"] = seen.time
        what = seen.event.what
        if seen.verdict is None or not isinstance(what, CommandRan):
            return
        if what.state == "running":
            self._background.setdefault(digest(what.call), seen.time)
            keep_best(self._background, 10, float)
        if seen.verdict.outcome == "passed":
            self._commands[digest(*what.command.split())] = seen.time
            keep_best(self._commands, _COMMANDS, float)
        for result in results(seen):
            self._keep(self.as_run(result, seen))

    def as_run(self, result: CheckResult, seen: Observation) -> Run:
        citation = seen.cite(result.summary or result.error)
        check = redacted(result.check)
        return Run(check, result.outcome, self._start(seen), seen.time, seen.event.branch, citation)

    def _start(self, seen: Observation) -> float:
        ran = seen.ran
        if started := self._background.get(digest(ran.call)):
            return started
        # Earlier parts of a chain, such as a formatter, write files after the line has started.
        line = ran.command.partition("&&")[2] if ran.command.startswith("cd ") else ran.command
        return seen.time if ran.started is None or _CHAINED.search(line) else round(ran.started, 3)

    def in_background(self, seen: Observation) -> bool:
        return digest(seen.ran.call) in self._background

    def _keep(self, run: Run) -> None:
        scope = _scope_of(run.check)
        others = []
        for other in self._state["checks"]:
            if other.outcome != run.outcome or _scope_of(other.check) != scope:
                others.append(other)
            elif other.time > run.time:
                return
        runs = sorted([run, *others], key=lambda each: -each.time)
        # A burst of narrow runs must not push out the last wide one.
        for narrow in (True, False):
            for extra in [each for each in runs if is_narrow(each.check) == narrow][_RUNS:]:
                runs.remove(extra)
        self._state["checks"] = runs

    def learn_from(self, other: "Runs") -> None:
        """Takes an older session's passes, so that the files which it tested make no gap."""
        for run in other.newest("test"):
            if run.outcome == "passed":
                self._keep(run)

    def newest(self, kind: CheckKind | None = None) -> Iterator[Run]:
        return (run for run in self._state["checks"] if kind in (None, run.check.kind))

    def pass_since(self, time: float, wanted: Callable[[Run], bool]) -> Run | None:
        passes = (run for run in self.newest() if run.outcome == "passed" and run.time > time)
        return next(filter(wanted, passes), None)

    def pass_over(self, check: Check, since: float) -> Run | None:
        return self.pass_since(since, lambda run: covers(run.check, check))

    def unsettled(self, kind: CheckKind, outcome: Outcome) -> list[Run]:
        """The runs with that outcome that no later pass has covered, newest first."""
        runs = (run for run in self.newest(kind) if run.outcome == outcome)
        return [run for run in runs if not self.pass_over(run.check, run.time)]

    def anything_passed(self, since: float) -> bool:
        latest = max(self._commands.values(), default=0.0)
        return latest > since or self.pass_since(since, bool) is not None

    def succeeded(self, command: str) -> float | None:
        """When that exact line last passed, for a check that cockpit cannot read."""
        return self._commands.get(digest(*command.split()))
