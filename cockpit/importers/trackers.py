"""The tasks and decisions of beads and Backlog.md."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import Field

from cockpit.importers.entry import Found, ImportEntry, Source, item_at, labelled, paragraphs
from cockpit.importers.outline import marks_of, outline, status_in
from cockpit.importers.records import ImportRecord, records, validated
from cockpit.model.items import Kind, Problem, Status

# The issues that beads exports as JSON lines.

# Beads keeps its own workings as issues too.
_NOT_WORK = frozenset(("agent", "convoy", "message", "event", "role", "rig"))
_LINKS = {"blocks": "Depends on", "parent-child": "Part of", "supersedes": "Superseded by"}


class _Dependency(ImportRecord):
    depends_on_id: str
    type: str = "blocks"


class _Comment(ImportRecord):
    author: str = ""
    text: str = ""


class _Issue(ImportRecord):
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


def read_beads(source: Source) -> Iterator[Found]:
    rows = list(records(_Issue, source))
    titles = {issue.id: issue.title for _, issue in rows if isinstance(issue, _Issue)}
    for line, issue in rows:
        if isinstance(issue, Problem):
            yield issue
        elif issue.issue_type not in _NOT_WORK and issue.status != "tombstone":
            yield _entry(source, line, issue, titles)


def _entry(source: Source, line: int, issue: _Issue, titles: Mapping[str, str]) -> ImportEntry:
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


# Backlog.md's tasks, drafts and decisions: a markdown file each, with front matter.

_FOLDERS = re.compile(r"(?:^|/)(archive/)?(tasks|drafts|completed|decisions)/[^/]+\Z")
_MARKER = re.compile(r"(?m)^<!-- [A-Z_:]+:(?:BEGIN|END) -->\n?")
_EMPTY_SECTION = re.compile(r"(?m)^## .*+\s*+(?=^## |\Z)")
_CRITERIA = re.compile(r"(?i)acceptance criteria|definition of done")


class _Front(ImportRecord):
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


def read_backlog(source: Source, front: Mapping[str, Any]) -> Iterator[Found]:
    task = validated(_Front, front, source, 1)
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
        done_when=list(_criteria(source.text)),
        tags=[task.id, task.priority, task.milestone, "archived" if archived else "", *task.labels],
    )
    # A task keeps its name as it moves between folders. The date tells it from an archived task
    # whose id it was given.
    store = source.path[: place.start()] if place else source.path
    yield ImportEntry(item, f"{store}\n{task.id.lower()}\n{task.created_date}")


def _criteria(text: str) -> Iterator[str]:
    for section in outline(text).walk():
        if section.type == "heading" and _CRITERIA.match(section.text):
            for node in section.children:
                if node.type == "bullet":
                    yield re.sub(r"^#\d+ ", "", marks_of(node.text).text)
