"""Reads the structured stores of other tools: beads, Taskmaster, Backlog.md and aictx."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from cockpit.importers.bullets import words
from cockpit.importers.markers import marks_of, status_in
from cockpit.importers.outline import outline
from cockpit.importers.sources import (
    EntryOrProblem,
    ImportEntry,
    SourceFile,
    item_at,
    labelled,
    paragraphs,
)
from cockpit.model.items import Kind, Problem, Status

# Validates other tools' records, naming the line and the field of any that is wrong.


class _ToolRecord(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, given: Any) -> Any:
        """A null is a missing value, and one value will do for a list."""
        if not isinstance(given, dict):
            return given
        lists = {name for name, field in cls.model_fields.items() if field.default == []}
        return {
            name: [value] if name in lists and not isinstance(value, list) else value
            for name, value in given.items()
            if value is not None
        }


R = TypeVar("R", bound=_ToolRecord)


def _validated(shape: type[R], value: Any, source: SourceFile, line: int) -> R | Problem:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        cause = f"`{field}`: {first['msg'].lower()}" if field else "it is not a JSON object"
        return Problem(source.path, f"line {line}: {cause}.")


def _records(shape: type[R], source: SourceFile) -> Iterator[tuple[int, R | Problem]]:
    """Each with its line, from JSON lines, one object, or an array of them."""
    for line, text in _texts(source):
        try:
            value = json.loads(text)
        except json.JSONDecodeError as error:
            where = line + error.lineno - 1
            yield line, Problem(source.path, f"line {where}: it is not valid JSON ({error.msg}).")
        except (RecursionError, ValueError):
            yield line, Problem(source.path, f"line {line}: a value is too deep or too long.")
        else:
            for one in value if isinstance(value, list) else [value]:
                yield line, _validated(shape, one, source, line)


def _texts(source: SourceFile) -> Iterator[tuple[int, str]]:
    is_one = source.path.lower().endswith(".json") or source.text.lstrip().startswith("[")
    texts = [source.text] if is_one else source.text.split("\n")
    return ((line, text) for line, text in enumerate(texts, 1) if text.strip())


# The issues that beads exports as JSON lines.

# Beads keeps its own workings as issues too.
_NOT_WORK = frozenset(("agent", "convoy", "message", "event", "role", "rig"))
_LINKS = {"blocks": "Depends on", "parent-child": "Part of", "supersedes": "Superseded by"}


class _Dependency(_ToolRecord):
    depends_on_id: str
    type: str = "blocks"


class _Comment(_ToolRecord):
    author: str = ""
    text: str = ""


class _BeadsIssue(_ToolRecord):
    id: str
    title: str
    status: str = "open"
    issue_type: str = "task"
    priority: str = ""
    description: str = ""
    design: str = ""
    acceptance_criteria: str = ""
    notes: str = ""
    close_reason: str = ""
    assignee: str = ""
    created_at: str = ""
    external_ref: str = ""
    ephemeral: bool = False
    labels: list[str] = Field([])
    dependencies: list[_Dependency] = Field([])
    comments: list[_Comment] = Field([])


def read_beads(source: SourceFile) -> Iterator[EntryOrProblem]:
    rows = list(_records(_BeadsIssue, source))
    titles = {issue.id: issue.title for _, issue in rows if isinstance(issue, _BeadsIssue)}
    for line, issue in rows:
        if isinstance(issue, Problem):
            yield issue
        elif issue.issue_type not in _NOT_WORK and issue.status != "tombstone":
            yield _entry(source, line, issue, titles)


def _entry(
    source: SourceFile, line: int, issue: _BeadsIssue, titles: Mapping[str, str]
) -> ImportEntry:
    def name(issue_id: str) -> str:
        return f"{posixpath.dirname(source.path)}\nbeads\n{issue_id}"

    links = [
        f"{_LINKS.get(link.type, link.type.replace('-', ' ').capitalize())} {link.depends_on_id}"
        + (f" ({titles[link.depends_on_id][:100]})" if link.depends_on_id in titles else "")
        for link in issue.dependencies
    ]
    newer = [name(link.depends_on_id) for link in issue.dependencies if link.type == "supersedes"]
    kind: Kind = "decision" if issue.issue_type == "decision" else "work"
    body = paragraphs(
        issue.description,
        issue.design and f"Design: {issue.design}",
        issue.notes and f"Notes: {issue.notes}",
        issue.close_reason and f"Closed as: {issue.close_reason}",
        issue.assignee and f"Assigned to: {issue.assignee}",
        labelled("Links", links),
        labelled("Comments", (f"{one.author}: {one.text}" for one in issue.comments)),
    )
    criteria = issue.acceptance_criteria.splitlines()
    item = item_at(
        source,
        line,
        kind,
        issue.title,
        "superseded" if newer else status_in(issue.status) or "open",
        body,
        created=issue.created_at,
        link=issue.external_ref,
        done_when=[marks_of(one.strip().removeprefix("- ")).text for one in criteria],
        tags=[issue.id, issue.issue_type, issue.priority and f"P{issue.priority}", *issue.labels],
        # These are the steps of an agent's routine, which beads itself throws away.
        brief="drop" if issue.ephemeral else None,
    )
    return ImportEntry(item, name(issue.id), replaced_by=tuple(newer))


# Taskmaster's `tasks.json`: one list of tasks, or one for each tag.


class _MasterTask(_ToolRecord):
    id: str
    title: str
    status: str = ""
    priority: str = ""
    description: str = ""
    details: str = ""
    test_strategy: str = Field("", alias="testStrategy")
    dependencies: list[str] = Field([])
    subtasks: list[Any] = Field([])


class _TaskLists(_ToolRecord):
    model_config = ConfigDict(extra="allow")

    def by_tag(self) -> dict[str, list[Any]]:
        fields = self.model_extra or {}
        tags = {"master": fields} if isinstance(fields.get("tasks"), list) else fields
        return {
            tag: one["tasks"]
            for tag, one in tags.items()
            if isinstance(one, dict) and isinstance(one.get("tasks"), list)
        }


def read_taskmaster(source: SourceFile) -> Iterator[EntryOrProblem]:
    for _, lists in _records(_TaskLists, source):
        if isinstance(lists, Problem):
            yield lists
        elif not lists.by_tag():
            yield Problem(source.path, "it holds no `tasks` list, as Taskmaster writes one.")
        else:
            lines = _title_lines(source.text)
            for tag, tasks in lists.by_tag().items():
                yield from _master_tasks(source, tag, tasks, None, lines)


def _title_lines(text: str) -> Iterator[int]:
    """The line of each task in turn, which the JSON parser does not give."""
    for number, line in enumerate(text.split("\n"), 1):
        yield from [number] * len(re.findall(r'(?<!\\)"title"\s*:', line))


def _master_tasks(
    source: SourceFile, tag: str, tasks: list[Any], parent: _MasterTask | None, lines: Iterator[int]
) -> Iterator[EntryOrProblem]:
    for fields in tasks:
        line = next(lines, 1) if isinstance(fields, dict) and "title" in fields else 1
        task = _validated(_MasterTask, fields, source, line)
        if isinstance(task, Problem):
            yield task
            continue
        if parent:
            task.id = f"{parent.id}.{task.id}"
            # Finishing or cancelling a task does not always mark its subtasks.
            task.status = parent.status if status_in(parent.status) == "closed" else task.status
        body = paragraphs(
            task.description,
            task.details,
            f"Part of: {parent.title}" if parent else None,
            labelled("Depends on", task.dependencies),
        )
        item = item_at(
            source,
            line,
            "work",
            task.title,
            status_in(task.status) or "open",
            body,
            done_when=[task.test_strategy],
            tags=[f"task-{task.id}", task.priority, tag if tag != "master" else ""],
        )
        yield ImportEntry(item, f"{source.path}\ntaskmaster\n{tag}\n{task.id}")
        yield from _master_tasks(source, tag, task.subtasks, task, lines)


# Backlog.md's tasks, drafts and decisions: a markdown file each, with front matter.

_FOLDERS = re.compile(r"(?:^|/)(archive/)?(tasks|drafts|completed|decisions)/[^/]+\Z")
_MARKER = re.compile(r"(?m)^<!-- [A-Z_:]+:(?:BEGIN|END) -->\n?")
_EMPTY_SECTION = re.compile(r"(?m)^## .*+\s*+(?=^## |\Z)")
_CRITERIA = re.compile(r"(?i)acceptance criteria|definition of done")


class _BacklogTask(_ToolRecord):
    id: str
    title: str
    status: str = ""
    created_date: str = ""
    date: str = ""
    priority: str = ""
    milestone: str = ""
    parent_task_id: str = ""
    assignee: list[str] = Field([])
    labels: list[str] = Field([])
    dependencies: list[str] = Field([])
    references: list[str] = Field([])


def read_backlog(source: SourceFile, front: Mapping[str, Any]) -> Iterator[EntryOrProblem]:
    task = _validated(_BacklogTask, front, source, 1)
    if isinstance(task, Problem):
        yield task
        return
    place = _FOLDERS.search(source.path)
    archived, folder = place.groups() if place else (None, "tasks")
    status: Status = status_in(task.status) or ("proposed" if folder == "drafts" else "open")
    if archived or folder == "completed":
        status = "closed"
    links = [f"Depends on {other}" for other in task.dependencies]
    links += [f"Part of {task.parent_task_id}"] if task.parent_task_id else []
    pages = [one for one in task.references if "://" in one]
    item = item_at(
        source,
        1,
        "decision" if folder == "decisions" else "work",
        task.title,
        status,
        paragraphs(
            _EMPTY_SECTION.sub("", _MARKER.sub("", source.text)),
            labelled("Assigned to", task.assignee),
            labelled("Links", [*links, *pages[1:]]),
        ),
        created=task.created_date or task.date,
        files=[one for one in task.references if "://" not in one],
        link=pages[0] if pages else None,
        done_when=_criteria(source.text),
        tags=[task.id, task.priority, task.milestone, "archived" if archived else "", *task.labels],
    )
    # A task keeps its name as it moves between folders. The date tells it from an archived task
    # whose id it was given.
    store = source.path[: place.start()] if place else source.path
    yield ImportEntry(item, f"{store}\n{task.id.lower()}\n{task.created_date}")


def _criteria(text: str) -> list[str]:
    sections = (one for one in outline(text).headings() if _CRITERIA.match(one.text))
    listed = (node for one in sections for node in one.children if node.type == "bullet")
    return [re.sub(r"^#\d+ ", "", node.marks.text) for node in listed]


# The tasks, decisions, failures and handoffs in an `.aictx/` folder.

_REPLACES = re.compile(r"(?i)\b(?:replac\w+|supersed\w+|instead of)(?: the)? (\w+)")


class _AictxTask(_ToolRecord):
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


class _AictxDecision(_ToolRecord):
    decision: str
    title: str = ""
    rationale: str = ""
    subsystem: str = ""
    timestamp: str = ""
    alternatives: list[str] = Field([])
    related_paths: list[str] = Field([])


class _AictxFailure(_ToolRecord):
    failure_id: str
    error_text: str = ""
    status: str = ""
    failed_command: str = ""
    timestamp: str = ""
    occurrences: int = 0
    attempted_fix_summary: str = ""
    files_involved: list[str] = Field([])


class _AictxHandoff(_ToolRecord):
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


_SHAPES: dict[str, type[_ToolRecord]] = {
    "decisions.jsonl": _AictxDecision,
    "failure_patterns.jsonl": _AictxFailure,
    "handoffs.jsonl": _AictxHandoff,
    "handoff.json": _AictxHandoff,
}


def read_aictx(source: SourceFile) -> Iterator[EntryOrProblem]:
    name = posixpath.basename(source.path)
    rows = list(_records(_SHAPES.get(name.lower(), _AictxTask), source))
    successors = _maybe_replaced([row for _, row in rows if isinstance(row, _AictxDecision)])
    for line, row in rows:
        at = _AictxLine(source, line)
        if isinstance(row, Problem):
            yield row
        elif isinstance(row, _AictxTask):
            yield from _task(at, row)
        elif isinstance(row, _AictxDecision):
            yield _decision(at, row, successors.get(row.decision))
        elif isinstance(row, _AictxFailure):
            yield _failure(at, row)
        elif isinstance(row, _AictxHandoff):
            yield from _handoff(at, row, latest=line == rows[-1][0])


class _AictxLine(NamedTuple):
    source: SourceFile
    line: int

    def entry(
        self, name: str, kind: Kind, title: str, status: Status, **fields: Any
    ) -> ImportEntry:
        item = item_at(self.source, self.line, kind, title, status, **fields)
        project = self.source.path.rpartition(".aictx/")[0]
        return ImportEntry(item, f"{project}\naictx\n{kind}\n{name}")


def _task(at: _AictxLine, task: _AictxTask) -> Iterator[ImportEntry]:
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


def _maybe_replaced(decisions: list[_AictxDecision]) -> dict[str, str]:
    """aictx keeps no link, but a decision may name the one before it: "replacing the float one"."""
    latest: dict[tuple[str, str], str] = {}
    successors = {}
    for one in decisions:
        for word in _REPLACES.findall(one.decision):
            if older := latest.get((one.subsystem, word.casefold())):
                successors[older] = one.title or one.decision
        latest |= {(one.subsystem, word): one.decision for word in words(one.decision)}
    return successors


def _decision(at: _AictxLine, one: _AictxDecision, successor: str | None) -> ImportEntry:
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


def _failure(at: _AictxLine, one: _AictxFailure) -> ImportEntry:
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


def _handoff(at: _AictxLine, one: _AictxHandoff, *, latest: bool) -> Iterator[ImportEntry]:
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
