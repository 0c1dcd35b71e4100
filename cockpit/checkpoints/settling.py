"""The runs that checkpoints record, and whether later ones settle an earlier one's failure.

The review and the receipt both ask here, so that they agree.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from cockpit.base.clock import epoch
from cockpit.base.redaction import is_redacted
from cockpit.base.settings import CheckSettings
from cockpit.checkpoints.repository import time_of
from cockpit.model import checkpoints as sections
from cockpit.model.checkpoints import Checkpoint, Entry
from cockpit.model.commands import Check, Outcome
from cockpit.shell.coverage import covers


class RecordedRun(NamedTuple):
    command: str
    outcome: Outcome
    time: float
    source: str
    """An agent's name, `user`, `ci`, or `unknown` in a checkpoint that does not say."""
    by: str | None
    """Whose clone recorded it."""
    summary: str | None = None
    superseded: bool = False
    """Whether it did not pass, and a later run that covers it did."""
    before_last_edit: bool = False


def latest_runs(records: Sequence[Checkpoint]) -> list[RecordedRun]:
    """The last of each command, newest first."""
    listed = [run for one in records for run in _listed_runs(one)]
    latest = {run.command: run for run in sorted(listed, key=lambda run: run.time)}
    # A pass that covered a file may be newer than those that are listed, or crowded out.
    for record in records:
        for _, _, command, time, source in record.covered:
            if command not in latest or time > latest[command].time:
                latest[command] = RecordedRun(command, "passed", time, source, record.author)
    return sorted(latest.values(), key=lambda run: -run.time)


def _listed_runs(record: Checkpoint) -> Iterator[RecordedRun]:
    outcomes: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}
    for entry in record.checks:
        if entry.basis == "observed":
            result, _, earlier = (entry.detail("result") or "").partition(",")
            outcome = outcomes.get(result, "unknown")
            time, source = epoch(entry.detail("at")), entry.detail("by") or "unknown"
            yield RecordedRun(
                entry.text, outcome, time or time_of(record), source, record.author,
                entry.detail("output"), before_last_edit=bool(earlier),
            )  # fmt: skip


def mentions(later: Checkpoint, entry: Entry) -> bool:
    """Whether it lists the same item, or says that it is settled."""
    return any(
        (entry.item and one.item == entry.item) or one.text == sections.SETTLED + entry.text
        for one in (*later.entries, *later.unlisted)
    )


def counts_failures(record: Checkpoint) -> bool:
    """Whether it has failures that it only counts, being old or dropped from the brief."""
    counts = record.under(sections.LEFT_OUT)
    return any(one.text.endswith(f"under {sections.FAILURES}") for one in counts)


def hides_its_check(failure: Entry) -> bool:
    """One whose command holds a secret or private words names no check."""
    command = failure.detail("check") or failure.detail("command")
    return failure.basis == "observed" and (command is None or is_redacted(command))


class Settling:
    """`settings` is called only once two commands have to be compared."""

    def __init__(self, root: str, settings: Callable[[], CheckSettings]) -> None:
        self._root, self._settings = root, cache(settings)

    def failure_stands(
        self,
        failure: Entry,
        record: Checkpoint,
        later: Sequence[Checkpoint],
        informed: Sequence[Checkpoint],
    ) -> bool:
        """`informed` are those of `later` whose writer knew of `record`."""
        check = failure.detail("check")
        return not (
            any(mentions(one, failure) for one in later)
            or (check and self.passed_since(check, time_of(record), latest_runs(later)))
            or any(self._knows_it_is_over(one, failure, record) for one in informed)
        )

    def _knows_it_is_over(self, later: Checkpoint, failure: Entry, record: Checkpoint) -> bool:
        """Leaving it out says so only in a clone that ran its check, as a second one may not."""
        check = failure.detail("check")
        if counts_failures(later):
            return False
        if hides_its_check(failure):
            return bool(later.checks)
        if check is None or failure.basis != "observed":
            return True
        failed = (run for run in latest_runs([record]) if run.outcome == "failed")
        since = max((run.time for run in failed if self.covered(check, [run.command])), default=0)
        runs = (run for run in latest_runs([later]) if run.outcome != "unknown")
        return self.covered(check, [run.command for run in runs if run.time >= since])

    def passed_since(self, command: str, time: float, runs: Iterable[RecordedRun]) -> bool:
        passed = [run.command for run in runs if run.outcome == "passed" and run.time > time]
        return self.covered(command, passed)

    def covered(self, command: str, by: Sequence[str]) -> bool:
        """Whether those lines, between them, run all that this one does."""
        if command in by:
            return True
        wanted = self._checks_in(command) if by else []
        ran = [check for line in by for check in self._checks_in(line)]
        return bool(wanted) and all(any(covers(one, check) for one in ran) for check in wanted)

    def _checks_in(self, line: str) -> list[Check]:
        from cockpit.shell.checks import placed_checks  # a hook that follows a merge seldom asks

        root = self._root
        return [check for _, check in placed_checks(line, root, root, self._settings())]
