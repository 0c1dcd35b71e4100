"""The tasks, decisions, failures and handoffs in an `.aictx/` folder."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from cockpit.importers.bullets import words
from cockpit.importers.entry import Found, ImportEntry, Source, item_at, labelled, paragraphs
from cockpit.importers.outline import status_in
from cockpit.importers.records import ImportRecord, records
from cockpit.model.items import Kind, Problem, Status

_REPLACES = re.compile(r"(?i)\b(?:replac\w+|supersed\w+|instead of)(?: the)? (\w+)")


class _Task(ImportRecord):
    task_id: str
    goal: str
    status: str = ""
    created_at: str = ""
    next_action: str = ""
    current_hypothesis: str = ""
    active_files: list[str] = Field([])
    recommended_commands: list[str] = Field([])
    discarded_hypotheses: list[str] = Field([])
    risks: list[str] = Field([])
    uncertainties: list[str] = Field([])
    verified: list[str] = Field([])
    unverified: list[str] = Field([])


class _Decision(ImportRecord):
    decision: str
    title: str = ""
    rationale: str = ""
    subsystem: str = ""
    timestamp: str = ""
    alternatives: list[str] = Field([])
    related_paths: list[str] = Field([])


class _Failure(ImportRecord):
    failure_id: str
    error_text: str = ""
    status: str = ""
    failed_command: str = ""
    timestamp: str = ""
    occurrences: int = 0
    attempted_fix_summary: str = ""
    files_involved: list[str] = Field([])


class _Handoff(ImportRecord):
    summary: str
    execution_id: str = ""
    source_execution_id: str = ""
    status: str = ""
    timestamp: str = ""
    updated_at: str = ""
    next_steps: list[str] = Field([])
    open_items: list[str] = Field([])
    blocked: list[str] = Field([])
    risks: list[str] = Field([])


_SHAPES: dict[str, type[ImportRecord]] = {
    "decisions.jsonl": _Decision,
    "failure_patterns.jsonl": _Failure,
    "handoffs.jsonl": _Handoff,
    "handoff.json": _Handoff,
}


def read_aictx(source: Source) -> Iterator[Found]:
    name = posixpath.basename(source.path)
    rows = list(records(_SHAPES.get(name.lower(), _Task), source))
    doubted = _maybe_replaced([row for _, row in rows if isinstance(row, _Decision)])
    for line, row in rows:
        at = _Line(source, line)
        if isinstance(row, Problem):
            yield row
        elif isinstance(row, _Task):
            yield from _task(at, row)
        elif isinstance(row, _Decision):
            yield _decision(at, row, doubted.get(row.decision))
        elif isinstance(row, _Failure):
            yield _failure(at, row)
        elif isinstance(row, _Handoff):
            yield from _handoff(at, row, latest=line == rows[-1][0])


class _Line:
    def __init__(self, source: Source, line: int) -> None:
        self._source = source
        self._line = line

    def entry(
        self, name: str, kind: Kind, title: str, status: Status, **fields: Any
    ) -> ImportEntry:
        item = item_at(self._source, self._line, kind, title, status, **fields)
        return ImportEntry(
            item, f"{self._source.path.rpartition('.aictx/')[0]}\naictx\n{kind}\n{name}"
        )


def _task(at: _Line, task: _Task) -> Iterator[ImportEntry]:
    if task.task_id.startswith("contract-carryover-"):  # aictx's own copy of a real task
        return
    status = status_in(task.status) or "open"
    body = paragraphs(
        task.current_hypothesis and f"Hypothesis: {task.current_hypothesis}",
        labelled("Ruled out", task.discarded_hypotheses),
        labelled("Risks", task.risks),
        labelled("Uncertain", task.uncertainties),
        labelled("Claimed to be verified", task.verified),
        labelled("Commands", task.recommended_commands),
    )
    shared: dict[str, Any] = {"files": task.active_files, "created": task.created_at}
    yield at.entry(
        task.task_id, "work", task.goal, status, body=body, next=task.next_action, **shared
    )
    for gap in task.unverified:
        yield at.entry(f"{task.task_id}\n{gap}", "gap", gap, status, **shared)


def _maybe_replaced(decisions: list[_Decision]) -> dict[str, str]:
    """aictx keeps no link, but a decision may name the one before it: "replacing the float one"."""
    latest: dict[tuple[str, str], str] = {}
    doubted = {}
    for one in decisions:
        for word in _REPLACES.findall(one.decision):
            if older := latest.get((one.subsystem, word.casefold())):
                doubted[older] = one.title or one.decision
        latest |= {(one.subsystem, word): one.decision for word in words(one.decision)}
    return doubted


def _decision(at: _Line, one: _Decision, successor: str | None) -> ImportEntry:
    return at.entry(
        f"{one.timestamp}\n{one.title or one.decision}",
        "decision",
        one.title or one.decision,
        "proposed" if successor else "open",
        body=paragraphs(
            one.title and one.decision,
            one.rationale and f"Why: {one.rationale}",
            successor and f'"{successor}" seems to replace this. Close it, or confirm it.',
        ),
        created=one.timestamp,
        area=one.subsystem,
        files=one.related_paths,
        rejected=one.alternatives,
    )


def _failure(at: _Line, one: _Failure) -> ImportEntry:
    return at.entry(
        one.failure_id,
        "failure",
        one.error_text.strip() or one.failure_id,
        status_in(one.status) or "open",
        body=one.attempted_fix_summary and f"Tried: {one.attempted_fix_summary}",
        created=one.timestamp,
        error=one.error_text,
        command=one.failed_command,
        attempts=one.occurrences,
        files=one.files_involved,
    )


def _handoff(at: _Line, one: _Handoff, *, latest: bool) -> Iterator[ImportEntry]:
    created = one.timestamp or one.updated_at
    steps = [*one.next_steps, *one.open_items]
    body = paragraphs(
        one.status and f"An aictx handoff, which ended as: {one.status}.",
        labelled("Next", steps),
        labelled("Blocked", one.blocked),
        labelled("Risks", one.risks),
    )
    name = one.execution_id or one.source_execution_id or created
    yield at.entry(
        name, "note", one.summary, "open" if latest else "closed", body=body, created=created
    )
    for step in steps if latest else ():
        yield at.entry(step, "work", step, "proposed", created=created)
