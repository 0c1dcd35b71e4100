"""Makes an entry of a bullet, a heading, a row or a sentence, or finds that it is none."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from cockpit.importers import phrases
from cockpit.importers.markers import Topic, marks_of, only_groups, status_field, status_in
from cockpit.importers.outline import Node, as_markdown
from cockpit.importers.phrases import COLONS, says_nothing
from cockpit.importers.sources import ImportEntry, SourceFile, item_at, paragraphs
from cockpit.model.items import Kind, Status

# Entries for text that has no id of its own.

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+[+#]*")
_NUMBER = re.compile(r"^(?:\d{1,3}(?:\.\d{1,3})*[.)]|\d{1,3}(?:\.\d{1,3})+(?= [^a-z])) +")
# Shorter titles, such as "Write the tests", mean something else under another heading.
_UNMISTAKABLE = 6


def prose_entry(
    source: SourceFile,
    node: Node,
    kind: Kind,
    status: Status,
    *,
    under: str,
    text: str | None = None,
    details: Sequence[Node] = (),
) -> ImportEntry:
    """`text` is the part of the node that is the item, where that is not all of it."""
    marked = marks_of(node.text if text is None else text)
    said = _NUMBER.sub("", marked.text)
    # A rule is delivered by its title, so it must be whole.
    title = said.rstrip(":： ") if kind == "rule" else phrases.title_of(said)
    if kind == "rule" and said.endswith(COLONS) and details:
        title += ": " + "; ".join((one.text or one.linked).rstrip(".") for one in details)
    whole = marks_of(node.linked).text if text is None or node.type == "row" else said
    is_more = bool(node.links and text is None) or len(title) > 300
    is_more = is_more or words(_NUMBER.sub("", whole)) != words(title)
    body = paragraphs(whole if is_more else "", as_markdown(details))
    link = next((link for link in node.links if link.startswith(("http://", "https://"))), None)
    item = item_at(source, node.line, kind, title, status, body, link=link, tags=marked.tags)
    name = "\n".join((source.path, " ".join(words(under)), " ".join(words(item.title))))
    return ImportEntry(item, name, named_by_title=True)


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def without_repeats(entries: Iterable[ImportEntry]) -> Iterator[ImportEntry]:
    seen: set[object] = set()
    for entry in entries:
        item, title = entry.item, words(entry.item.title)
        is_plain = len(title) >= _UNMISTAKABLE or item.kind != "work"
        identity = (item.kind, item.live, " ".join(title) if is_plain else entry.name)
        if identity not in seen:
            seen.add(identity)
            yield entry


# Tells an item from what only looks like one: a label, a field, a placeholder, a group.

_FIELD = re.compile(
    r"(?i)(title|status|date|(?:last )?updated|started|owner|author|branch|priority|attempts"
    r"|effort|estimate|files?|result|goal|why|rationale|reason|impact|cause|root cause|fix|symptom"
    r"|solution|workaround|problem|issue|decision|context|description|note|状态|状態|estado)"
    r"[:：] *(.*)"
)
_HOUSEKEEPING = re.compile(
    r"(?i)status|date|.*updated|started|owner|author|branch|priority|effort|状.|estado"
)
_NUMBERED = re.compile(r"(?i)\W*(?:\d{1,3}[.)]|(?:attempt|bug|issue|task|#|[a-z]{1,5}-?) ?#?\d+\b)")
_STATUS_COLUMN = re.compile(r"(?i)status|state|done|estado|statut|durum|статус|状[态態況]|상태")
_SIDE_COLUMN = re.compile(
    r"(?i)#|id|no\.?|date|when|priority|pri|severity|owner|effort|phase|step|commit|pr|日[期付]|"
)
_NAMING_COLUMN = re.compile(
    r"(?i)task|feature|item|work|issue|bug|problem|decision|question|rule|title|what|description"
)
_FAILED = re.compile(r"\d.{0,80}\bFAIL(?:ED)?\b")
_PLACEHOLDER = re.compile(r"\S{1,12} \d")


def field_in(node: Node) -> tuple[str, str] | None:
    field = _FIELD.match(node.text)
    return (field[1].lower(), field[2]) if field else None


def is_label(node: Node) -> bool:
    """Whether it only introduces the list that follows."""
    text = node.text
    if text.endswith(COLONS):
        return node.type == "paragraph" or len(text.split()) <= 4
    return bool(text) and node.bold == text and len(text.split()) <= 6 and text[-1] != "."


def with_lists_joined(nodes: Sequence[Node], is_rule: Callable[[str], bool]) -> list[Node]:
    """A paragraph whose rule leads into a list or a command gets that as its children."""
    joined: list[Node] = []
    rule: Node | None = None
    for node in nodes:
        if rule and (node.type == "bullet" or (node.type == "code" and not rule.children)):
            rule.children.append(node)
        else:
            rule = _leading_rule(node, is_rule)
            joined.append(rule or node)
    return joined


def _leading_rule(node: Node, is_rule: Callable[[str], bool]) -> Node | None:
    if node.type != "paragraph" or not node.text.endswith(COLONS):
        return None
    said = phrases.sentences(node.text[:-1])
    start = next((n for n, one in enumerate(said) if is_rule(one)), None)
    # After a bare "Never do these:", each bullet is a rule by itself.
    if start is None or (len(said) == 1 and phrases.heads_rules(node.text)):
        return None
    return replace(node, text=" ".join(said[start:]) + ":", children=[])


def with_titles_joined(nodes: Iterable[Node], topic: Topic | None) -> list[Node]:
    """A bold line that names one bug, or bears a status, becomes a bullet over the list below."""
    joined: list[Node] = []
    title: Node | None = None
    for node in nodes:
        if title and node.type == "bullet":
            title.children.append(node)
        else:
            is_name = node.type == "paragraph" and node.bold == node.text and is_label(node)
            is_one = topic == "bug" or (topic in ("todo", "done") and node.marks.status)
            title = replace(node, type="bullet", children=[]) if is_name and is_one else None
            joined.append(title or node)
    return joined


def is_filler(node: Node, in_template: bool) -> bool:
    text, field = node.marks.text, field_in(node)
    if node.children and not text:
        return False
    if field and _HOUSEKEEPING.fullmatch(field[0]) and len(field[1]) < 60:
        return True
    return says_nothing(text) or (in_template and bool(_PLACEHOLDER.fullmatch(text)))


def section_status(node: Node) -> Status | None:
    """What a `Status:` line directly under it says."""
    fields = (child.text for child in node.children if child.type != "heading" and field_in(child))
    return next(filter(None, map(status_field, fields)), None)


def is_failed_run(heading: Node) -> bool:
    """A log's entry such as `Story 4: FAILED`."""
    is_entry = all(child.type != "heading" for child in heading.children)
    return is_entry and bool(_FAILED.search(heading.text))


def item_title(heading: Node, above: Topic | None, status: Status | None) -> str | None:
    """The item's title, if the heading names one thing and what is under it is its detail."""
    blocks = [child for child in heading.children if child.type != "code"]
    fields = dict(filter(None, map(field_in, blocks)))
    if heading.has_boxes() or says_nothing(heading.text):
        return None
    if "title" in fields and status:
        return fields["title"]
    bullets = [node for node in blocks if node.type in ("bullet", "row") and not field_in(node)]
    if above in (None, "reference"):
        is_entry = status and not bullets and heading.topic in (None, "plan")
        return heading.text if is_entry and all(n.type != "heading" for n in blocks) else None
    numbered = bool(_NUMBERED.match(heading.text))
    is_brief = len(heading.text.split()) <= 4
    own = heading.topic
    is_section = own not in (None, "plan") and is_brief and (not numbered or heading.level < 3)
    if only_groups(heading.text) or is_section:
        return None
    if any(node.type == "heading" for node in blocks) and not numbered:
        return None
    if not bullets:
        if above in ("done", "plan") and not (numbered or status):
            return None
        return heading.text if blocks or not is_brief else None
    if above in ("done", "plan", "rule"):
        return None
    explains = blocks[0].type == "paragraph" and not is_label(blocks[0]) and above != "todo"
    return heading.text if (numbered and own != "plan") or explains or len(fields) > 1 else None


def lists_items(row: Node) -> bool:
    return any(_NAMING_COLUMN.fullmatch(column) for column, _ in row.cells)


def row_text(row: Node) -> tuple[str, Status | None]:
    """The cell that names the thing, and the status that another cell gives it."""
    status: Status | None = None
    main: list[str] = []
    side: list[str] = []
    for column, cell in row.cells:
        if _STATUS_COLUMN.fullmatch(column):
            status = status_in(cell) or marks_of(cell).status or ("open" if cell else None)
        elif re.search(r"[^\W\d]{2}", cell) and not says_nothing(cell):
            (side if _SIDE_COLUMN.fullmatch(column) else main).append(cell)
    # A table with no column for it is ticked off in any cell.
    is_done = row.struck or (status is None and phrases.is_called_done(row.text))
    return next(iter(main + side), ""), "closed" if is_done else status
