"""A reply that says a check passes, held against what had really been run."""

from typing import NamedTuple, TypedDict

from cockpit.base.clock import DAY, iso
from cockpit.base.text import lazy_pattern
from cockpit.evidence.changes import Changes, exercises, is_whole
from cockpit.evidence.claim_patterns import Claim, claims_in
from cockpit.evidence.gaps import check_for
from cockpit.evidence.runs import Run, Runs, results, runnable
from cockpit.evidence.tracker import (
    KnownItems,
    Observation,
    Tracker,
    finding,
    keep_best,
)
from cockpit.model.commands import Check, CheckKind
from cockpit.model.events import AgentSaid
from cockpit.model.items import Evidence, Item
from cockpit.shell.coverage import covers, is_narrow

_MOST_CLAIMS = 4
_RECENT_RUNS = 3
_ENTIRE = lazy_pattern(r"(?i)full|whole|entire")


class _Doubt(NamedTuple):
    reason: str
    run: Run | None = None
    files: tuple[str, ...] = ()


class _ClaimRecord(TypedDict):
    title: str
    kind: CheckKind
    against: Check | None
    """The check that has to pass, where one run is what contradicts the claim."""
    files: list[str]
    check: str | None
    branch: str | None
    created: float
    seen: float
    closed: bool
    citations: list[Evidence]


class ClaimsState(TypedDict):
    records: dict[str, _ClaimRecord]
    away: str | None
    """The session whose last tests ran in another checkout."""


class Claims(Tracker):
    event_types = (AgentSaid,)

    def __init__(self, state: ClaimsState, runs: Runs, changes: Changes) -> None:
        self._state = state
        self._records = state["records"]
        self._runs = runs
        self._changes = changes

    def observe(self, seen: Observation) -> None:
        what = seen.event.what
        for result in seen.verdict.checks if seen.verdict else ():
            if result.check.kind == "test":
                # A session that is testing another checkout is talking about that one.
                self._state["away"] = seen.event.session if result.check.tree == "outside" else None
        away = self._state["away"] == seen.event.session
        if isinstance(what, AgentSaid) and not (seen.event.subagent or away):
            for claim in claims_in(what.text):
                if doubt := self._doubt(claim, seen.time):
                    self._note(claim, doubt, seen)
                    break
        for result in results(seen):
            for record in self._records.values():
                waiting = not record["closed"] and record["seen"] <= seen.time
                if waiting and result.outcome == "passed" and _backs(result.check, record):
                    record.update({"closed": True, "seen": seen.time})
                    record["citations"] = [record["citations"][-1], seen.cite(result.summary)]

    def _doubt(self, claim: Claim, time: float) -> _Doubt | None:
        """Why the evidence does not back the claim, if it does not."""
        runs = [run for run in self._runs.newest(claim.kind) if run.time <= time]
        last = runs[0] if runs else None
        if claim.vague and last is not next(self._runs.newest(), None):
            return None
        if claim.particular and any(run.outcome == "passed" for run in runs[:_RECENT_RUNS]):
            return None
        failed = [run for run in self._runs.unsettled(claim.kind, "failed") if run in runs]
        for run in failed:
            if run is last or (claim.whole and run.time > time - DAY and not is_narrow(run.check)):
                return None if claim.candid else _Doubt("the run failed", run)
        if claim.kind != "test" or claim.vague:
            # Builds and linters often run unseen, inside hooks and other tasks.
            return None
        untested = {p: c for p, c in self._changes.untested().items() if c["time"] <= time}
        if last is None:
            return (
                _Doubt("no test was run", None, tuple(untested))
                if untested or claim.whole
                else None
            )
        if edited := tuple(path for path, change in untested.items() if change["time"] > last.time):
            return _Doubt("code changed since", None, edited)
        if last.outcome == "unknown" and untested and not claim.candid:
            return _Doubt("the result is unknown", last)
        if untested and not is_whole(last.check) and _ENTIRE.search(claim.words):
            return _Doubt("only some were run", None, tuple(untested))
        return None

    def _note(self, claim: Claim, doubt: _Doubt, seen: Observation) -> None:
        key = f"claim:{seen.event.session}"
        files = sorted(doubt.files)[:10]
        self._records[key] = _ClaimRecord(
            title=f'Said "{seen.quote(claim.words, 50)}"; {doubt.reason}',
            kind=claim.kind,
            against=doubt.run.check if doubt.run else None,
            files=files,
            check=runnable(doubt.run.check) if doubt.run else check_for(files, self._runs),
            branch=seen.event.branch,
            created=self._records[key]["created"] if key in self._records else seen.time,
            seen=seen.time,
            closed=False,
            citations=[*([doubt.run.citation] if doubt.run else []), seen.cite(claim.sentence)],
        )
        keep_best(
            self._records, _MOST_CLAIMS, lambda record: (not record["closed"], record["seen"])
        )

    def findings(self, known_items: KnownItems) -> list[Item]:
        items = []
        for key, record in self._records.items():
            closed = record["closed"] or known_items.has_outlived(key, record["seen"])
            item = finding("gap", key, record["title"])._replace(
                status="closed" if closed else "open",
                files=tuple(record["files"]),
                check=record["check"],
                branch=record["branch"],
                session=key.partition(":")[2],
                created=iso(record["created"]),
                closed=iso(record["seen"]) if closed else None,
                seen=iso(record["seen"], precise=True),
                evidence=tuple(record["citations"]),
            )
            items.append(item)
        return items


def _backs(passed: Check, record: _ClaimRecord) -> bool:
    if record["against"]:
        return covers(passed, record["against"])
    if passed.kind != record["kind"]:
        return False
    return is_whole(passed) or (
        bool(record["files"]) and all(exercises(passed, path) for path in record["files"])
    )
