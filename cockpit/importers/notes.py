"""Free-form notes: handoffs, progress logs, to-do lists, plans and memory banks."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from cockpit.importers import bullets
from cockpit.importers.bullets import (
    field_in,
    gathered,
    is_failed_run,
    is_filler,
    is_label,
    is_one_item,
    lists_items,
    prose_entry,
    row_text,
    says_nothing,
    section_status,
    title_of,
    with_lists_joined,
    without_repeats,
    words,
)
from cockpit.importers.outline import (
    Marked,
    Node,
    Topic,
    as_markdown,
    marks_of,
    only_groups,
    status_field,
    status_in,
    topic_of,
)
from cockpit.importers.sources import ImportEntry, Source, item_at, paragraphs
from cockpit.model.items import Kind, Status

# Where a bullet stands in a note, and the kind of item that this and its wording make it.

KINDS: dict[Topic | None, Kind] = {
    "todo": "work", "done": "work", "plan": "work", "bug": "failure", "fixed": "failure",
    "dead end": "failure", "gap": "gap", "decision": "decision", "question": "decision",
    "rule": "rule", "lesson": "note",
}  # fmt: skip


class _Position(NamedTuple):
    """What the headings and labels above say."""

    topic: Topic | None = None
    status: Status | None = None
    under: str = ""
    by_name: bool = False
    """Whether only the file's name or title gives the topic."""


def _within(above: _Position, heading: str, *, is_label: bool = False) -> _Position:
    topic = topic_of(heading)
    if is_label and len(heading.split()) > (4 if above.topic in KINDS else 8):
        topic = None
    if topic == "subject":
        topic = None if above.topic in KINDS and not above.by_name else "background"
    gives_way = above.topic in KINDS if topic == "plan" else above.topic == "done"
    if topic is None or (topic in ("background", "plan") and gives_way):
        return above._replace(under=heading)
    if topic == "background":
        return _Position(under=heading)
    if above.topic == "done" and topic == "bug":
        topic = "fixed"
    return _Position(topic, "closed" if topic in ("done", "fixed") else None, heading)


def _stands_alone(child: Node, position: _Position, parent: Marked) -> bool:
    marked = marks_of(child.text)
    by_tag = marked.status and child.text != marked.text and not parent.status
    return child.type == "bullet" and bool(marked.boxed or (by_tag and position.topic in KINDS))


def _kind_of(marked: Marked, position: _Position) -> Kind | None:
    kind = KINDS.get(position.topic)
    has_status = marked.boxed or (marked.status and position.topic is None)
    if has_status and kind in (None, "note") and position.topic != "reference":
        kind = "work"
    if kind == "failure" and marked.is_to_do:
        kind = "work"
    if kind is None or "closed" in (marked.status, marked.status or position.status):
        return kind
    first = next(iter(bullets.sentences(marked.text[:600])), "")
    test = bullets.gives_an_order if kind == "note" else bullets.forbids
    if kind in ("work", "note") and test(first):
        return "rule"
    if kind in ("work", "failure") and position.topic != "dead end":
        is_check = kind == "work" and position.topic != "plan" and bullets.asks_for_a_check(first)
        return "gap" if is_check or bullets.admits_no_check(first) else kind
    return kind


# Makes the entries of one note, with those that it gives in passing.


class Finder:
    def __init__(self, source: Source) -> None:
        self._source = source

    def declared(self, node: Node, position: _Position) -> list[ImportEntry]:
        """A line that is its own heading: `Next step: add refunds`."""
        found = bullets.declaration(node.text)
        kind = KINDS.get(topic_of(found[0]), "work") if found else None
        if not found or not kind or position.topic == "reference":
            return []
        return [self.entry(node, kind, marks_of(found[1]).status, _Position(), (), found[1])]

    def remarks(
        self, node: Node, position: _Position, *, rules: bool = True
    ) -> Iterator[ImportEntry]:
        """Rules and gaps seldom have a heading. They are said in passing."""
        if position.topic == "reference":
            return
        for sentence in bullets.sentences(marks_of(node.text).text):
            if bullets.admits_no_check(sentence):
                yield self.entry(node, "gap", "open", position, (), sentence)
            elif rules and bullets.forbids(sentence) and len(sentence) > 15:
                yield self.entry(node, "rule", "open", position, (), sentence)

    def entry(
        self,
        node: Node,
        kind: Kind,
        status: Status | None,
        position: _Position,
        details: Sequence[Node],
        text: str | None = None,
    ) -> ImportEntry:
        status = status or position.status
        # A tick beside a decision or a rule means that it holds, and a dead end stays one.
        holds = kind in ("decision", "rule", "note") and position.topic != "question"
        if (holds or position.topic == "dead end") and status == "closed" and not node.struck:
            status = None
        if status not in ("closed", "superseded"):
            status = "proposed"
        return prose_entry(
            self._source, node, kind, status, under=position.under, text=text, details=details
        )


# Past this many in a file, even checkboxes wait to be confirmed: a backlog would fill the brief.
MOST_OPEN = 10
_IN_PARAGRAPHS = ("bug", "decision", "gap", "todo", "dead end", "rule")
_LOG_ENTRY = re.compile(r"(?i)(\d{4}-\d\d-\d\d)|^\W*(?:session|day|iteration) #?(\d{1,4})\b")


def read_notes(source: Source, root: Node) -> Iterator[ImportEntry]:
    named = topic_of(re.sub(r"[-_.]", " ", posixpath.basename(source.path).removesuffix(".md")))
    position = _Position(named if named in ("todo", "decision", "bug") else None, by_name=True)
    opened = 0
    for entry in without_repeats(_Notes(source, root).contents(root.children, position)):
        is_open = entry.item.status in ("open", "blocked")
        opened += is_open
        yield _with_status(entry, "proposed") if is_open and opened > MOST_OPEN else entry


def _with_status(entry: ImportEntry, status: Status) -> ImportEntry:
    return entry._replace(item=entry.item._replace(status=status))


def _is_boxed(node: Node) -> bool:
    return marks_of(node.text).boxed


def _is_checklist(node: Node) -> bool:
    is_list = node.type == "heading" and node.text.lower().strip(":") in ("checklist", "tasks")
    return is_list and any(map(_is_boxed, node.children))


def _says_what_is_next(node: Node) -> bool:
    if node.type == "heading":
        # An empty box would have been ticked since.
        is_plain = not (_LOG_ENTRY.search(node.text) or any(map(_is_boxed, node.walk())))
        return is_plain and topic_of(node.text) == "todo" and "next" in node.text.lower()
    found = bullets.declaration(node.text)
    return found is not None and topic_of(found[0]) in (None, "todo")


def _overtaken(root: Node) -> set[int]:
    """In a log, the lines and sections that say what is next, except in the latest such entry."""
    steps = [
        (when[1] or when[2].zfill(4), section.line, node.line)
        for section in root.walk()
        if section.type == "heading" and (when := _LOG_ENTRY.search(section.text))
        for node in section.children
        if _says_what_is_next(node)
    ]
    if not steps:
        return set()
    way = -1 if steps[0][0] > steps[-1][0] else 1  # newest first, or last
    latest = max(steps, key=lambda step: (step[0], way * step[1]))[1]
    return {line for _, section, line in steps if section != latest}


class _Notes(Finder):
    def __init__(self, source: Source, root: Node) -> None:
        super().__init__(source)
        sections = [node for node in root.walk() if node.type == "heading"]
        self._lists_what_is_left = any(topic_of(node.text) == "todo" for node in sections)
        self._has_headings = any(node is not root.children[0] for node in sections)
        self._overtaken = _overtaken(root)

    def declared(self, node: Node, position: _Position) -> list[ImportEntry]:
        return [] if node.line in self._overtaken else super().declared(node, position)

    def contents(self, nodes: Sequence[Node], position: _Position) -> Iterator[ImportEntry]:
        here = position
        has_list = any(node.type in ("bullet", "row") for node in nodes)
        has_boxes = position.topic == "plan" and any(marks_of(node.text).boxed for node in nodes)
        has_checklist = position.topic == "plan" and any(map(_is_checklist, nodes))
        is_bare = position.by_name and not self._has_headings
        is_prose = all(node.type in ("paragraph", "code") for node in nodes)
        is_template = any(node.type == "bullet" and node.text in ("...", "…") for node in nodes)
        passed = {
            node.text.split()[0]: node.line
            for node in nodes
            if node.type == "heading" and marks_of(node.text).status == "closed"
        }
        for node in gathered(with_lists_joined(nodes, bullets.forbids), position.topic):
            if node.type == "heading":
                overcome = passed.get(node.text.partition(" ")[0], 0) > node.line
                # Beside a step's checklist, its other sections describe it.
                is_aside = has_checklist and not any(map(_is_boxed, node.walk()))
                yield from self._section(node, _Position() if is_aside else position, overcome)
            elif node.type == "paragraph" and node.children:
                yield self.entry(node, "rule", None, _Position(under=here.under), node.children)
            elif node.type == "paragraph" and has_list and is_label(node):
                here = _within(position, node.text, is_label=True)
                # What came next after a finished step gives way to the file's own list.
                if (
                    here.topic == "todo"
                    and position.status == "closed"
                    and self._lists_what_is_left
                ):
                    here = _Position("reference", under=node.text)
            elif is_filler(node, is_template):
                continue
            elif node.type == "row":
                yield from self._row(
                    node, here, is_aside=here.topic == position.topic and here != position
                )
            elif (
                node.type == "bullet"
                and has_boxes
                and here.topic == "plan"
                and not marks_of(node.text).boxed
            ):
                # In a plan with checkboxes, the other bullets are remarks.
                yield from self._bullet(node, here._replace(topic=None))
            elif node.type == "bullet":
                yield from self._bullet(node, here)
            elif node.type == "paragraph":
                alone = is_bare or (node is nodes[0] and is_prose)
                yield from self._paragraph(node, here, alone=alone)

    def _section(self, node: Node, above: _Position, overcome: bool) -> Iterator[ImportEntry]:
        status = marks_of(node.text).status or section_status(node)
        is_title = node.level == 1 and any(child.type == "heading" for child in node.children)
        if node.line in self._overtaken or bullets.is_outdated(node.text):
            return
        # A sign that opens a heading may be an ornament. A status after its words is none.
        is_closed = node.struck or bullets.heads_finished_work(node.text)
        status = "closed" if is_closed else status
        if is_title and topic_of(node.text) != "todo":
            yield from self.contents(node.children, above)
        elif is_failed_run(node):
            yield self.entry(node, "failure", "closed" if overcome else None, above, node.children)
        elif title := is_one_item(node, above.topic, status):
            kind = KINDS.get(above.topic, "work")
            yield self.entry(node, kind, status, above, node.children, title)
        else:
            position = _within(above, node.text)
            if node.level == 1 and position.topic == "todo":
                position = position._replace(by_name=True)
            is_unknown = position.topic is None and topic_of(node.text) is None
            if is_unknown and not status and bullets.lists_changes(node):
                position = position._replace(topic="todo")
            is_over = is_closed or (status == "closed" and topic_of(node.text) in (None, "plan"))
            if status and (
                position.topic in (None, "plan") or (is_over and position.topic == "todo")
            ):
                position = position._replace(topic="plan", status=status)
            yield from self.contents(node.children, position)

    def _bullet(self, node: Node, position: _Position) -> Iterator[ImportEntry]:
        marked = marks_of(node.text)
        own = [child for child in node.children if _stands_alone(child, position, marked)]
        details = [child for child in node.children if not _stands_alone(child, position, marked)]
        if (
            position.topic in (None, "plan")
            and not marked.status
            and bullets.reports_work(marked.text)
        ):
            marked = marked._replace(status="closed")
        may_be_open = position.topic in ("todo", "plan", "bug") and not marked.status
        if may_be_open and (bullets.is_called_done(marked.text) or bullets.ends_in_done(node)):
            marked = marked._replace(status="closed")
        is_left = position.topic == "todo" and not marked.status
        if is_left and not node.children and bullets.says_it_is_over(marked.text):
            return
        kind = _kind_of(marked, position)
        if node.children and not marked.boxed and is_label(node):
            groups = len(own) > len(details) or any(map(_is_boxed, own)) or only_groups(node.text)
            is_named = topic_of(node.text) not in (None, "background", "subject")
            if position.topic == "lesson":
                groups = groups or any(bullets.gives_an_order(one.text) for one in details)
            if groups or is_named or position.topic in (None, "rule"):
                yield from self.contents(node.children, _within(position, node.text, is_label=True))
                return
        if kind is None:
            yield from self.declared(node, position) or self.remarks(node, position)
            yield from self.contents(node.children, position)
            return
        status = "closed" if node.struck else marked.status or section_status(node)
        if kind == "failure" and any(bullets.says_fixed(one.text) for one in (node, *details)):
            status = status or "closed"
        ban = bullets.as_ban(node.text, position.under) if kind == "rule" else None
        entry = self.entry(node, kind, status, position, details, ban)
        if marked.boxed and kind == "work" and entry.item.status == "proposed":
            # An empty box says "open work" outright. Nothing was guessed.
            entry = _with_status(entry, status or "open")
        yield entry
        if not entry.item.live:
            for one in (node, *details):
                yield from self.remarks(one, position, rules=False)
        yield from self.contents(own, position._replace(under=marked.text))

    def _row(self, node: Node, position: _Position, *, is_aside: bool) -> Iterator[ImportEntry]:
        text, status = row_text(node)
        is_plain = position.topic not in ("done", "plan", "lesson") and not is_aside
        listed = position.topic in KINDS and (is_plain or lists_items(node))
        if text and (listed or (status and position.topic != "reference")):
            yield self.entry(node, KINDS.get(position.topic, "work"), status, position, (), text)

    def _paragraph(self, node: Node, position: _Position, *, alone: bool) -> Iterator[ImportEntry]:
        is_lead = bool(node.bold) and not field_in(node) and position.topic in _IN_PARAGRAPHS
        tells = alone and position.topic in ("todo", "bug", "gap", "dead end", "question")
        is_rule = position.topic != "rule" and bullets.forbids(node.text)
        is_over = position.topic == "todo" and bullets.says_it_is_over(node.text)
        if (is_lead or tells) and not (is_rule or is_over) and not node.text.endswith((":", "：")):
            marked = marks_of(node.text)
            yield self.entry(node, KINDS[position.topic], marked.status, position, ())
        else:
            yield from self.declared(node, position) or self.remarks(node, position)


# A spec's task list, as Kiro writes it: each checkbox is a task, and the rest is its detail.


def read_tasks(source: Source, holder: Node) -> Iterator[ImportEntry]:
    for node in holder.children:
        marked = marks_of(node.text)
        if node.type == "bullet" and marked.boxed and marked.text:
            details = [child for child in node.children if not marks_of(child.text).boxed]
            parent = marks_of(holder.text).text
            if holder.type == "bullet":
                details.append(Node("paragraph", node.line, linked=f"Part of: {parent}"))
            status = marked.status or "open"
            yield prose_entry(source, node, "work", status, under=parent, details=details)
        yield from read_tasks(source, node)


# Architecture decision records, in Nygard's form or MADR's. One file is one decision.

_SECTIONS = {
    "status": r"status|estado|statut|статус|ステータス|状态|状態",
    "context": r"context[eo]?\b.*|kontext|контекст|背景|コンテキスト",
    "decision": r"(?:the )?d[eé]cisi[oó]n(?: outcome)?|decisão|entscheidung|решение|決定|决[策定]",
    "consequences": r"cons[eé][qc]u[eê]nc\w+|konsequenzen|последствия|結果|影響|后果|影响",
    "options": r"(?:considered )?(?:options|alternatives)(?: considered)?|rejected \w+",
}
_NUMBER = re.compile(r"(?i)(?:m?adr[-_ ]?#?\d+|\d+(?=[.:]| [-–—])|0\d+)[-–—:. ]*")
_FILE_NUMBER = re.compile(r"(?i)(?:m?adr[-_ ]?)?0*(\d{1,6})")
_SUCCESSION = re.compile(
    r"(?i)(?P<part>part\w* |in part )?\b(?:(?P<by>super[sc]eded|replaced)[ _-]by|super[sc]edes"
    r"|replaces)\b:?(?P<targets>(?:[\s,&]|and\b|\[[^\]]{0,200}\](?:\([^)]{0,300}\))?"
    r"|(?:adr)?[- #]?\d+[\w.-]*+)++)(?P<limit> ?\(?(?:in part|partial|for\b))?"
)
_TARGET = re.compile(r"\[[^\]]*\]\(([^)#]*)[^)]*\)|(\d+)[\w.-]*")
_WITHDRAWN = re.compile(r"(?i)reject|deprecat|obsolete|retired|withdrawn|abandon|cancel|drop|廃|却")
_IN_PART = re.compile(r"(?i)in part\b|partial")
_DATE = re.compile(r"(?i)\bdate: *(\d{4}-\d\d-\d\d)")


def is_adr(root: Node) -> bool:
    sections = _sections(root)
    titles = [node for node in root.walk() if node.type == "heading" and _is(node, "decision")]
    return len(titles) == 1 and bool(sections.keys() & {"context", "consequences", "options"})


def read_adr(source: Source, root: Node, front: Mapping[str, Any]) -> Iterator[ImportEntry]:
    sections = _sections(root)
    top = next((node for node in root.children if node.type == "heading"), root)
    heading = "" if any(top is section for section in sections.values()) else top.text
    title = heading or str(front.get("title") or posixpath.basename(source.path))
    if number := _NUMBER.match(title):
        title = title[number.end() :] or title
    if says_nothing(title) or not (root.children or front):
        return
    stated = sections["status"].children if "status" in sections else []
    preamble = [node for node in (*root.children, *top.children) if node.type != "heading"]
    facts = [f"{name}: {value}" for name, value in front.items() if value]
    facts += [node.linked for node in (*preamble, *stated)]
    # A table of two columns has a fact on each row, and may have one in its header.
    facts += [": ".join(row) for node in preamble for row in zip(*node.cells, strict=True)]
    said = [*map(status_field, facts), *(status_in(node.text) for node in stated)]
    older, newer = _succession(source, facts)
    decision = as_markdown(
        sections["decision"].children if "decision" in sections else top.children
    )
    effects = as_markdown(sections["consequences"].children) if "consequences" in sections else ""
    effects = "" if effects in decision else f"Consequences:\n\n{effects}"
    item = item_at(
        source,
        top.line,
        "decision",
        title,
        "superseded" if newer else _standing(next(filter(None, said), "open"), " ".join(facts)),
        paragraphs(decision, effects),
        created=next((found[1] for fact in facts if (found := _DATE.search(fact))), None),
        rejected=_rejected(sections.get("options"), f"{title} {decision[:300]}"),
    )
    yield ImportEntry(item, source.path, replaces=older, replaced_by=newer)


def _standing(status: Status, facts: str) -> Status:
    """A decision that was implemented, or replaced only in part, still holds."""
    if status == "closed" and not _WITHDRAWN.search(facts):
        return "open"
    if status == "superseded" and _IN_PART.search(facts):
        return "open"
    return "proposed" if status == "blocked" else status


def _is(heading: Node, section: str) -> bool:
    return bool(
        re.fullmatch(rf"(?i)[\W\d]*+(?:{_SECTIONS[section]})(?: ?[(（].*)?\W*", heading.text)
    )


def _sections(root: Node) -> dict[str, Node]:
    headings = [node for node in root.walk() if node.type == "heading"]
    return {name: node for node in reversed(headings) for name in _SECTIONS if _is(node, name)}


def _rejected(options: Node | None, chosen: str) -> list[str]:
    """The options other than the chosen one. None, if it is not clear which that was."""
    if options is None:
        return []
    listed = [node for node in options.children if node.type in ("bullet", "heading")]
    names = [title_of(node.bold or node.text) for node in listed]
    said = " ".join(words(chosen))
    others = [name for name in names if " ".join(words(name)) not in said]
    all_lost = "option" not in options.text.lower()
    return others if all_lost or len(others) < len(names) else []


def _succession(source: Source, facts: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The paths of the records that it wholly replaces, and of those that replace it."""
    older: list[str] = []
    newer: list[str] = []
    for fact in facts:
        for found in _SUCCESSION.finditer(fact[:2000].replace("'", "")):
            if not (found["part"] or found["limit"]):
                (newer if found["by"] else older).extend(_paths(source, found["targets"]))
    return tuple(older), tuple(newer)


def _paths(source: Source, targets: str) -> Iterator[str]:
    folder = posixpath.dirname(source.path)
    for link, number in _TARGET.findall(targets):
        numbered = (
            name
            for name in source.neighbours
            if (found := _FILE_NUMBER.match(name)) and found[1] == number.lstrip("0")
        )
        for name in [unquote(link)] if link else numbered:
            if (path := posixpath.normpath(posixpath.join(folder, name))) != source.path:
                yield path
