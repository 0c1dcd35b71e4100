"""The latest result of each check, which the other trackers consult."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple, TypedDict

from cockpit.base.clock import iso
from cockpit.base.redaction import is_redacted, quote
from cockpit.base.text import digest, lazy_pattern
from cockpit.evidence.tracker import Observation, Tracker, keep_best
from cockpit.model.commands import Check, CheckKind, CheckResult, Outcome
from cockpit.model.items import Evidence
from cockpit.shell.coverage import covers, is_narrow

_RUNS = 10
_COMMANDS = 40
_LONGEST_COMMAND = 400
_MOST_SKIPPED = 30
_SUBTEST = lazy_pattern(r"\[.*\]$")
_LAST_PART = lazy_pattern(r".*(?:::| [>›] )")
_CHAINED = lazy_pattern(r"&&|[;\n]")


class Run(NamedTuple):
    check: Check
    outcome: Outcome
    started: float
    """Changes up to this time were part of what it checked."""
    time: float
    branch: str | None
    citation: Evidence
    ran: int | None = None
    left_out: int = 0
    skipped: tuple[str, ...] = ()
    dropped: float = 0.0
    """When tests that this check used to run were first left out, without being named."""
    silent: bool = False
    """Whether its output was thrown away, so that the agent cannot have read it either."""
    commit: str | None = None
    """For a result from CI, the commit that it tested. Its times are then the commit's."""
    by_user: bool = False

    def is_on(self, branch: str | None) -> bool:
        """True too if either branch is unknown."""
        return not (branch and self.branch) or branch == self.branch

    def may_have_skipped(self, tests: Iterable[str], failed_at: float) -> bool:
        """Whether its pass could come from leaving out a test that had failed."""
        if self.dropped > failed_at or self.ran == 0:
            return True
        skipped = set(map(_own_name, self.skipped))
        return bool(skipped) and any(
            name in skipped or _SUBTEST.sub("", name) in skipped or name.split("/")[0] in skipped
            for name in map(_own_name, tests)
        )


def _own_name(test: str) -> str:
    return _LAST_PART.sub("", test)


class RunsState(TypedDict):
    began: float | None
    checks: list[Run]
    """Newest first."""
    commands: dict[str, tuple[float, str | None]]
    """When and on which branch each line last passed, by its digest. The latest is last."""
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


def _line_digest(command: str) -> str:
    return digest("|".join(command.split()))


def whole_command(check: Check) -> str | None:
    """The check's command, unless it was too long to keep whole."""
    return None if check.command.endswith("…") else check.command or None


def runnable(check: Check) -> str | None:
    """The check's command, if it can be run as it was kept."""
    return None if is_redacted(check.command) else whole_command(check)


def passes_in(seen: Observation) -> list[CheckResult]:
    return [result for result in seen.results if result.outcome == "passed"]


@lru_cache(maxsize=8)
def _run_of(result: CheckResult, seen: Observation, started: float) -> Run:
    """Several trackers ask for the same one."""
    return Run(
        redacted(result.check), result.outcome, started, seen.time, seen.event.branch,
        seen.cite(result.summary or result.error), result.ran, result.left_out,
        tuple(map(seen.quote, result.skipped[:_MOST_SKIPPED])),
        silent=not seen.ran.output.strip(), by_user=seen.ran.by_user,
    )  # fmt: skip


class Runs(Tracker):
    def __init__(self, state: RunsState) -> None:
        self._state = state
        self._commands = state["commands"]
        self._background = state["background"]

    @property
    def began(self) -> float:
        """The time of the first event: what happened before it is not known."""
        return self._state["began"] or 0.0

    def observe(self, seen: Observation) -> None:
        if seen.verdict is None:
            return
        if seen.ran.state == "running":
            self._background.setdefault(digest(seen.ran.call), seen.time)
            keep_best(self._background, 10, float)
        if seen.verdict.outcome == "passed":
            self._passed(_line_digest(seen.ran.command), seen)
        for result in seen.results:
            self.keep(self.as_run(result, seen))

    def _passed(self, line: str, seen: Observation) -> None:
        commands = self._commands
        commands.pop(line, None)
        commands[line] = seen.time, seen.event.branch
        if len(commands) > _COMMANDS:
            del commands[next(iter(commands))]

    def as_run(self, result: CheckResult, seen: Observation) -> Run:
        run = _run_of(result, seen, self._start(seen))
        return run._replace(dropped=self._dropped(run)) if run.left_out else run

    def _dropped(self, run: Run) -> float:
        """For `Run.dropped`: now, if more are left out and fewer run than in the last such run."""
        if len(run.skipped) >= run.left_out:
            return 0.0
        alike = (
            other
            for other in self.newest(run.check.kind)
            if other.outcome != "unknown" and _scope_of(other.check) == _scope_of(run.check)
        )
        last = next(alike, None)
        if last is None or run.left_out < last.left_out:
            return 0.0
        fewer = last.ran is not None and (run.ran or 0) < last.ran
        return run.time if fewer and run.left_out > last.left_out else last.dropped

    def _start(self, seen: Observation) -> float:
        ran = seen.ran
        if self._background and (started := self._background.get(digest(ran.call))):
            return started
        # Earlier parts of a chain, such as a formatter, write files after the line has started.
        line = ran.command.partition("&&")[2] if ran.command.startswith("cd ") else ran.command
        return seen.time if ran.started is None or _CHAINED.search(line) else round(ran.started, 3)

    def in_background(self, seen: Observation) -> bool:
        return bool(self._background) and digest(seen.ran.call) in self._background

    def keep(self, run: Run) -> None:
        scope, runs = _scope_of(run.check), [run]
        for other in self._state["checks"]:
            alike = other.outcome == run.outcome and other.branch == run.branch
            if not alike or _scope_of(other.check) != scope:
                runs.append(other)
            elif other.time > run.time:
                return
        runs.sort(key=attrgetter("time"), reverse=True)
        if len(runs) > _RUNS:
            # A burst of narrow runs must not push out the last wide one.
            narrow, wide = list[Run](), list[Run]()
            for each in runs:
                (narrow if is_narrow(each.check) else wide).append(each)
            for extra in narrow[_RUNS:] + wide[_RUNS:]:
                runs.remove(extra)
        self._state["checks"] = runs

    def learn_from(self, other: "Runs") -> None:
        """Takes an older session's passes, so that the files which it tested make no gap."""
        for run in other.newest("test"):
            if run.outcome == "passed":
                self.keep(run)

    def newest(self, kind: CheckKind | None = None) -> Iterator[Run]:
        runs = self._state["checks"]
        return iter([run for run in runs if run.check.kind == kind] if kind else runs)

    def pass_since(self, time: float, wanted: Callable[[Run], bool]) -> Run | None:
        for run in self._state["checks"]:
            if run.time <= time:
                break
            if run.outcome == "passed" and wanted(run):
                return run
        return None

    def pass_over(
        self, check: Check, since: float, branch: str | None = None, tests: Iterable[str] = ()
    ) -> Run | None:
        """A later pass, on that branch, that covers the check and left none of the tests out."""
        return self.pass_since(
            since,
            lambda run: (
                run.is_on(branch)
                and covers(run.check, check)
                and not run.may_have_skipped(tests, since)
            ),
        )

    def still_failing(self, kind: CheckKind) -> list[Run]:
        """The failed runs that no later pass has covered, newest first."""
        runs = (run for run in self.newest(kind) if run.outcome == "failed")
        return [run for run in runs if not self.pass_over(run.check, run.time, run.branch)]

    def anything_passed(self, since: float) -> bool:
        latest = max((time for time, _ in self._commands.values()), default=0.0)
        return latest > since or self.pass_since(since, bool) is not None

    def succeeded(self, command: str) -> Run | None:
        """That exact line's last pass, for a check that cockpit cannot read."""
        if not (passed := self._commands.get(_line_digest(command))):
            return None
        time, branch = passed
        proof = Evidence(time=iso(time), command=command, quote="Passed")
        return Run(Check("test", "", "", command), "passed", time, time, branch, proof)
