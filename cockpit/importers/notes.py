"""Free-form notes: handoffs, progress logs, to-do lists, plans and memory banks."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cockpit.importers import bullets, phrases
from cockpit.importers.bullets import is_label, prose_entry
from cockpit.importers.markers import Marked, Topic, marks_of, only_groups, topic_of
from cockpit.importers.outline import Node
from cockpit.importers.sources import ImportEntry, SourceFile
from cockpit.model.items import Kind, Status

# Where a bullet stands in a note, and the kind of item that this and its words make it.

_KINDS: dict[Topic | None, Kind] = {
    "todo": "work", "done": "work", "plan": "work", "bug": "failure", "fixed": "failure",
    "dead end": "failure", "gap": "gap", "decision": "decision", "question": "decision",
    "rule": "rule", "lesson": "note",
}  # fmt: skip


class _Scope(NamedTuple):
    """What the headings and labels above say."""

    topic: Topic | None = None
    status: Status | None = None
    under: str = ""
    by_name: bool = False
    """Whether only the file's name or title gives the topic."""


def _within(above: _Scope, heading: str, *, is_label: bool = False) -> _Scope:
    topic = topic_of(heading)
    if is_label and len(heading.split()) > (4 if above.topic in _KINDS else 8):
        topic = None
    if topic == "subject":
        topic = None if above.topic in _KINDS and not above.by_name else "background"
    gives_way = above.topic in _KINDS if topic == "plan" else above.topic == "done"
    if topic is None or (topic in ("background", "plan") and gives_way):
        return above._replace(under=heading)
    if topic == "background":
        return _Scope(under=heading)
    if above.topic == "done" and topic == "bug":
        topic = "fixed"
    return _Scope(topic, "closed" if topic in ("done", "fixed") else None, heading)


def _stands_alone(child: Node, scope: _Scope, parent: Marked) -> bool:
    marked = child.marks
    by_tag = marked.status and child.text != marked.text and not parent.status
    return child.type == "bullet" and bool(marked.boxed or (by_tag and scope.topic in _KINDS))


def _reads_as_done(node: Node, topic: Topic | None) -> bool:
    """For a bullet that has no checkbox or status."""
    text = node.marks.text
    if topic in (None, "plan") and phrases.reports_work(text):
        return True
    may_be_open = topic in ("todo", "plan", "bug")
    return may_be_open and (phrases.is_called_done(text) or phrases.ends_in_done(node))


def _kind_of(marked: Marked, scope: _Scope) -> Kind | None:
    kind = _KINDS.get(scope.topic)
    has_status = marked.boxed or (marked.status and scope.topic is None)
    if has_status and kind in (None, "note") and scope.topic != "reference":
        kind = "work"
    if kind == "failure" and marked.is_to_do:
        kind = "work"
    if kind is None or "closed" in (marked.status, marked.status or scope.status):
        return kind
    first = phrases.first_sentence(marked.text)
    test = phrases.gives_an_order if kind == "note" else phrases.forbids
    if kind in ("work", "note") and test(first):
        return "rule"
    if kind in ("work", "failure") and scope.topic != "dead end":
        is_check = kind == "work" and scope.topic != "plan" and phrases.asks_for_a_check(first)
        return "gap" if is_check or phrases.admits_no_check(first) else kind
    return kind


# Walks the headings, bullets, rows and paragraphs of one note.

# Past this many in a file, even checkboxes wait to be confirmed: a backlog would fill the brief.
MOST_OPEN = 10
_IN_PARAGRAPHS = ("bug", "decision", "gap", "todo", "dead end", "rule")
_LOG_ENTRY = re.compile(r"(?i)(\d{4}-\d\d-\d\d)|^\W*(?:session|day|iteration) #?(\d{1,4})\b")


def read_notes(source: SourceFile, root: Node) -> Iterator[ImportEntry]:
    named = topic_of(re.sub(r"[-_.]", " ", posixpath.basename(source.path).removesuffix(".md")))
    scope = _Scope(named if named in ("todo", "decision", "bug") else None, by_name=True)
    opened = 0
    for entry in bullets.without_repeats(_NoteReader(source, root).contents(root.children, scope)):
        is_open = entry.item.status in ("open", "blocked")
        opened += is_open
        yield _with_status(entry, "proposed") if is_open and opened > MOST_OPEN else entry


def _with_status(entry: ImportEntry, status: Status) -> ImportEntry:
    return entry._replace(item=entry.item._replace(status=status))


def _any_boxed(nodes: Sequence[Node]) -> bool:
    return any(node.marks.boxed for node in nodes)


def _is_checklist(node: Node) -> bool:
    is_list = node.type == "heading" and node.text.lower().strip(":") in ("checklist", "tasks")
    return is_list and _any_boxed(node.children)


def _says_what_is_next(node: Node) -> bool:
    if node.type == "heading":
        # An empty box would have been ticked since.
        is_plain = not (_LOG_ENTRY.search(node.text) or node.has_boxes())
        return is_plain and node.topic == "todo" and "next" in node.text.lower()
    found = phrases.declaration(node.text)
    return found is not None and topic_of(found[0]) in (None, "todo")


def _outdated_lines(root: Node) -> set[int]:
    """In a log, the lines and sections that say what is next, except in the latest such entry."""
    steps = [
        (when[1] or when[2].zfill(4), section.line, node.line)
        for section in root.headings()
        if (when := _LOG_ENTRY.search(section.text))
        for node in section.children
        if _says_what_is_next(node)
    ]
    if not steps:
        return set()
    way = -1 if steps[0][0] > steps[-1][0] else 1  # newest first, or last
    latest = max(steps, key=lambda step: (step[0], way * step[1]))[1]
    return {line for _, section, line in steps if section != latest}


class _NoteReader:
    def __init__(self, source: SourceFile, root: Node) -> None:
        self._source = source
        sections = root.headings()
        self._lists_what_is_left = any(node.topic == "todo" for node in sections)
        self._has_headings = any(node is not root.children[0] for node in sections)
        self._outdated_lines = _outdated_lines(root)

    def contents(self, nodes: Sequence[Node], scope: _Scope) -> Iterator[ImportEntry]:
        here = scope
        has_list = any(node.type in ("bullet", "row") for node in nodes)
        has_boxes = scope.topic == "plan" and _any_boxed(nodes)
        has_checklist = scope.topic == "plan" and any(map(_is_checklist, nodes))
        is_bare = scope.by_name and not self._has_headings
        is_prose = all(node.type in ("paragraph", "code") for node in nodes)
        is_template = any(node.type == "bullet" and node.text in ("...", "…") for node in nodes)
        last_closed = {
            node.text.split()[0]: node.line
            for node in nodes
            if node.type == "heading" and node.marks.status == "closed"
        }
        joined = bullets.with_lists_joined(nodes, phrases.forbids)
        for node in bullets.with_titles_joined(joined, scope.topic):
            if node.type == "heading":
                closed_later = last_closed.get(node.text.partition(" ")[0], 0) > node.line
                # Beside a step's checklist, its other sections describe it.
                is_aside = has_checklist and not node.has_boxes()
                yield from self._section(node, _Scope() if is_aside else scope, closed_later)
            elif node.type == "paragraph" and node.children:
                yield self._entry(node, "rule", None, _Scope(under=here.under), node.children)
            elif node.type == "paragraph" and has_list and is_label(node):
                here = self._under_label(scope, node.text)
            elif bullets.is_filler(node, is_template):
                continue
            elif node.type == "row":
                is_aside = here.topic == scope.topic and here != scope
                yield from self._row(node, here, is_aside=is_aside)
            elif node.type == "bullet":
                # In a plan with checkboxes, the other bullets are remarks.
                is_remark = has_boxes and here.topic == "plan" and not node.marks.boxed
                yield from self._bullet(node, here._replace(topic=None) if is_remark else here)
            elif node.type == "paragraph":
                alone = is_bare or (node is nodes[0] and is_prose)
                yield from self._paragraph(node, here, alone=alone)

    def _under_label(self, above: _Scope, label: str) -> _Scope:
        scope = _within(above, label, is_label=True)
        # What came next after a finished step gives way to the file's own list.
        if scope.topic == "todo" and above.status == "closed" and self._lists_what_is_left:
            return _Scope("reference", under=label)
        return scope

    def _section(self, node: Node, above: _Scope, closed_later: bool) -> Iterator[ImportEntry]:
        status = node.marks.status or bullets.section_status(node)
        is_title = node.level == 1 and any(child.type == "heading" for child in node.children)
        if node.line in self._outdated_lines or phrases.is_outdated(node.text):
            return
        # A sign that opens a heading may be an ornament. A status after its words is none.
        is_closed = node.struck or phrases.heads_finished_work(node.text)
        status = "closed" if is_closed else status
        if is_title and node.topic != "todo":
            yield from self.contents(node.children, above)
        elif bullets.is_failed_run(node):
            yield self._entry(
                node, "failure", "closed" if closed_later else None, above, node.children
            )
        elif title := bullets.item_title(node, above.topic, status):
            kind = _KINDS.get(above.topic, "work")
            yield self._entry(node, kind, status, above, node.children, title)
        else:
            scope = _within(above, node.text)
            if node.level == 1 and scope.topic == "todo":
                scope = scope._replace(by_name=True)
            is_unknown = scope.topic is None and node.topic is None
            if is_unknown and not status and phrases.lists_changes(node):
                scope = scope._replace(topic="todo")
            is_over = is_closed or (status == "closed" and node.topic in (None, "plan"))
            is_step = scope.topic in (None, "plan") or (is_over and scope.topic == "todo")
            if status and is_step:
                scope = scope._replace(topic="plan", status=status)
            yield from self.contents(node.children, scope)

    def _bullet(self, node: Node, scope: _Scope) -> Iterator[ImportEntry]:
        marked = node.marks
        own = [child for child in node.children if _stands_alone(child, scope, marked)]
        details = [child for child in node.children if not _stands_alone(child, scope, marked)]
        if not marked.status and _reads_as_done(node, scope.topic):
            marked = marked._replace(status="closed")
        is_left = scope.topic == "todo" and not marked.status
        if is_left and not node.children and phrases.says_it_is_over(marked.text):
            return
        kind = _kind_of(marked, scope)
        if node.children and not marked.boxed and is_label(node):
            groups = len(own) > len(details) or _any_boxed(own) or only_groups(node.text)
            is_named = node.topic not in (None, "background", "subject")
            if scope.topic == "lesson":
                groups = groups or any(phrases.gives_an_order(one.text) for one in details)
            if groups or is_named or scope.topic in (None, "rule"):
                yield from self.contents(node.children, _within(scope, node.text, is_label=True))
                return
        if kind is None:
            yield from self._declared(node, scope) or self._remarks(node, scope)
            yield from self.contents(node.children, scope)
            return
        status = "closed" if node.struck else marked.status or bullets.section_status(node)
        if kind == "failure" and any(phrases.says_fixed(one.text) for one in (node, *details)):
            status = status or "closed"
        ban = phrases.as_ban(node.text, scope.under) if kind == "rule" else None
        entry = self._entry(node, kind, status, scope, details, ban)
        if marked.boxed and kind == "work" and entry.item.status == "proposed":
            # An empty box says "open work" outright. Nothing was guessed.
            entry = _with_status(entry, status or "open")
        yield entry
        if not entry.item.live:
            for one in (node, *details):
                yield from self._remarks(one, scope, rules=False)
        yield from self.contents(own, scope._replace(under=marked.text))

    def _row(self, node: Node, scope: _Scope, *, is_aside: bool) -> Iterator[ImportEntry]:
        text, status = bullets.row_text(node)
        is_plain = scope.topic not in ("done", "plan", "lesson") and not is_aside
        listed = scope.topic in _KINDS and (is_plain or bullets.lists_items(node))
        if text and (listed or (status and scope.topic != "reference")):
            yield self._entry(node, _KINDS.get(scope.topic, "work"), status, scope, (), text)

    def _paragraph(self, node: Node, scope: _Scope, *, alone: bool) -> Iterator[ImportEntry]:
        is_lead = bool(node.bold) and not bullets.field_in(node) and scope.topic in _IN_PARAGRAPHS
        tells = alone and scope.topic in ("todo", "bug", "gap", "dead end", "question")
        is_rule = scope.topic != "rule" and phrases.forbids(node.text)
        is_over = scope.topic == "todo" and phrases.says_it_is_over(node.text)
        if (
            (is_lead or tells)
            and not (is_rule or is_over)
            and not node.text.endswith(phrases.COLONS)
        ):
            marked = node.marks
            yield self._entry(node, _KINDS[scope.topic], marked.status, scope, ())
        else:
            yield from self._declared(node, scope) or self._remarks(node, scope)

    def _declared(self, node: Node, scope: _Scope) -> list[ImportEntry]:
        """A line that is its own heading: `Next step: add refunds`."""
        found = None if node.line in self._outdated_lines else phrases.declaration(node.text)
        kind = _KINDS.get(topic_of(found[0]), "work") if found else None
        if not found or not kind or scope.topic == "reference":
            return []
        return [self._entry(node, kind, marks_of(found[1]).status, _Scope(), (), found[1])]

    def _remarks(self, node: Node, scope: _Scope, *, rules: bool = True) -> Iterator[ImportEntry]:
        """Rules and gaps seldom have a heading. They are said in passing."""
        if scope.topic == "reference":
            return
        for sentence in phrases.sentences(node.marks.text):
            if phrases.admits_no_check(sentence):
                yield self._entry(node, "gap", "open", scope, (), sentence)
            elif rules and phrases.forbids(sentence) and len(sentence) > 15:
                yield self._entry(node, "rule", "open", scope, (), sentence)

    def _entry(
        self,
        node: Node,
        kind: Kind,
        status: Status | None,
        scope: _Scope,
        details: Sequence[Node],
        text: str | None = None,
    ) -> ImportEntry:
        status = status or scope.status
        # A tick beside a decision or a rule means that it holds, and a dead end stays one.
        holds = kind in ("decision", "rule", "note") and scope.topic != "question"
        if (holds or scope.topic == "dead end") and status == "closed" and not node.struck:
            status = None
        if status not in ("closed", "superseded"):
            status = "proposed"
        return prose_entry(
            self._source, node, kind, status, under=scope.under, text=text, details=details
        )


# A spec's task list, as Kiro writes it: each checkbox is a task, and the rest is its detail.


def read_tasks(source: SourceFile, holder: Node) -> Iterator[ImportEntry]:
    for node in holder.children:
        marked = node.marks
        if node.type == "bullet" and marked.boxed and marked.text:
            details = [child for child in node.children if not child.marks.boxed]
            parent = holder.marks.text
            if holder.type == "bullet":
                details.append(Node("paragraph", node.line, linked=f"Part of: {parent}"))
            status = marked.status or "open"
            yield prose_entry(source, node, "work", status, under=parent, details=details)
        yield from read_tasks(source, node)
