"""Architecture decision records, in Nygard's form or MADR's. One file is one decision."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from cockpit.importers.bullets import words
from cockpit.importers.markers import status_field, status_in
from cockpit.importers.outline import Node, as_markdown
from cockpit.importers.phrases import says_nothing, title_of
from cockpit.importers.sources import ImportEntry, SourceFile, item_at, paragraphs
from cockpit.model.items import Status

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
    titles = [node for node in root.headings() if _is(node, "decision")]
    return len(titles) == 1 and bool(sections.keys() & {"context", "consequences", "options"})


def read_adr(source: SourceFile, root: Node, front: Mapping[str, object]) -> Iterator[ImportEntry]:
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
    decision = as_markdown(sections.get("decision", top).children)
    effects = as_markdown(sections["consequences"].children) if "consequences" in sections else ""
    effects = "" if effects in decision else f"Consequences:\n\n{effects}"
    item = item_at(
        source,
        top.line,
        "decision",
        title,
        "superseded" if newer else _status_now(next(filter(None, said), "open"), " ".join(facts)),
        paragraphs(decision, effects),
        created=next((found[1] for fact in facts if (found := _DATE.search(fact))), None),
        rejected=_rejected(sections.get("options"), f"{title} {decision[:300]}"),
    )
    yield ImportEntry(item, source.path, replaces=older, replaced_by=newer)


def _status_now(status: Status, facts: str) -> Status:
    """A decision that was implemented, or replaced only in part, still holds."""
    if status == "closed" and not _WITHDRAWN.search(facts):
        return "open"
    if status == "superseded" and _IN_PART.search(facts):
        return "open"
    return "proposed" if status == "blocked" else status


def _is(heading: Node, section: str) -> bool:
    pattern = rf"(?i)[\W\d]*+(?:{_SECTIONS[section]})(?: ?[(（].*)?\W*"
    return bool(re.fullmatch(pattern, heading.text))


def _sections(root: Node) -> dict[str, Node]:
    last_first = reversed(root.headings())
    return {name: node for node in last_first for name in _SECTIONS if _is(node, name)}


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


def _succession(source: SourceFile, facts: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The paths of the records that it wholly replaces, and of those that replace it."""
    older: list[str] = []
    newer: list[str] = []
    for fact in facts:
        for found in _SUCCESSION.finditer(fact[:2000].replace("'", "")):
            if not (found["part"] or found["limit"]):
                (newer if found["by"] else older).extend(_paths(source, found["targets"]))
    return tuple(older), tuple(newer)


def _paths(source: SourceFile, targets: str) -> Iterator[str]:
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
