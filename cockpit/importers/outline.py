"""A markdown file as a tree: headings hold what is under them, and bullets their sub-bullets."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from cockpit.base.redaction import redact
from cockpit.importers.markers import Marked, Topic, marks_of, topic_of

# Inline markup is parsed per block and only up to this length, as some of it takes quadratic time.
_LONGEST_MARKED_UP = 4000
_BLOCKS = MarkdownIt("js-default", {"html": True}).disable(["inline", "html_block", "reference"])
_INLINE = MarkdownIt("js-default", {"html": True})
_MARKUP = re.compile(r"[*_`~<&\\]|\]\(")
_COMMENT = re.compile(r"(?ms)^ {0,3}<!--(?:(?!^ {0,3}<!--).)*?-->")
_LAYOUT_TAG = re.compile(r"<!--|</?(?:br|details|summary|b|i|em|strong|p|div|span|sub|sup|a|img)\b")
_LOOSE_BULLET = re.compile(
    r"(?m)^([ \t]*+)(?:[•◦▪・–—] *|[-*+]?(?=\[[ xX]\] )|(?=[✅✔✓☑☐⬜🔲⏳🚧🔄❌]))"
)
# `__init__.py` is a name, and not a bold word.
_DUNDER = re.compile(r"(`[^`]*`)|\b__[a-z]+__\b")
# Lines that open with `TODO:` are a list, and the bullets right below one are its detail.
_TAGGED_LINE = re.compile(r"(?m)^(?:TODO|FIXME): *\S.*+(?:\n[-*] (?!\[).*+)*+")
_BOLD_LINE = re.compile(r"\n(?=\*\*\w)")
_LABELLED_LINE = re.compile(r"\n(?=(?:\*\*)?[A-Z][a-z]+(?: \w+){0,2}(?:\*\*)?:(?:\*\*)?(?:\s|$))")
_TIGHT_HEADING = re.compile(r"(?m)^(#{2,6})(?=[^\s#])")


@dataclass
class Node:
    type: Literal["heading", "bullet", "paragraph", "row", "code"]
    line: int
    text: str = ""
    """Redacted, on one line, and without markup other than backticks."""
    linked: str = ""
    """The same with its links."""
    bold: str = ""
    """The bold words that it opens with."""
    struck: bool = False
    links: tuple[str, ...] = ()
    level: int = 0
    cells: tuple[tuple[str, str], ...] = ()
    """A table row's, each after its column's name."""
    children: list["Node"] = field(default_factory=list)

    @cached_property
    def marks(self) -> Marked:
        return marks_of(self.text)

    @cached_property
    def topic(self) -> Topic | None:
        return topic_of(self.text)

    def has_boxes(self) -> bool:
        """Whether there is a checkbox under it, at any depth."""
        return any(node.marks.boxed for node in self.walk())

    def headings(self) -> list["Node"]:
        """Those under it, at any depth."""
        return [node for node in self.walk() if node.type == "heading"]

    def walk(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.walk()


def outline(text: str) -> Node:
    text = _COMMENT.sub(blanked, text.replace("\xa0", " "))
    text = _TIGHT_HEADING.sub(r"\1 ", _LOOSE_BULLET.sub(r"\1- ", text))
    text = _TAGGED_LINE.sub(lambda found: "- " + found[0].replace("\n", "\n  "), text)
    root = Node("heading", 1)
    holders = [root]
    tokens = iter(_BLOCKS.parse(text))
    for token in tokens:
        line, holder = token.map[0] + 1 if token.map else 0, holders[-1]
        if token.type == "list_item_open":
            holders.append(Node("bullet", line))
            holder.children.append(holders[-1])
        elif token.type == "list_item_close":
            holders.pop()
        elif token.type == "heading_open" and holder.type == "heading":
            heading = _fill(Node("heading", line, level=int(token.tag[1])), next(tokens).content)
            while holders[-1].level >= heading.level:
                holders.pop()
            holders[-1].children.append(heading)
            holders.append(heading)
        elif token.type == "table_open":
            holder.children += _rows(tokens)
        elif token.type in ("fence", "code_block"):
            holder.children.append(Node("code", line, linked=redact(token.content).rstrip("\n")))
        elif token.type == "inline" and holder.type == "bullet" and not holder.linked:
            _fill(holder, token.content)
        elif token.type == "inline":
            holder.children += (one for one in _paragraphs(token.content, line) if one.linked)
    return root


def as_markdown(nodes: Iterable[Node]) -> str:
    parts: list[str] = []
    for node in nodes:
        inner = as_markdown(node.children)
        if node.type in ("bullet", "row"):
            parts.append(f"- {node.linked}\n{inner}".rstrip().replace("\n", "\n  ") + "\n")
        elif node.type == "code":
            parts.append(f"\n```\n{node.linked}\n```\n\n")
        else:
            marks = "### " if node.type == "heading" else ""
            parts.append(f"\n{marks}{node.linked}\n\n{inner}\n\n")
    return re.sub(r"\n{3,}", "\n\n", "".join(parts)).strip("\n")


def _paragraphs(content: str, line: int) -> Iterator[Node]:
    """Lines that each open with a label are meant apart, though markdown runs them together."""
    breaks = _BOLD_LINE if content.startswith("**") else _LABELLED_LINE
    for part in breaks.split(content):
        yield _fill(Node("paragraph", line), part)
        line += part.count("\n") + 1


def _rows(tokens: Iterator[Token]) -> Iterator[Node]:
    columns: list[str] = []
    cells: list[Node] = []
    line = 0
    for token in tokens:
        if token.type == "table_close":
            return
        if token.type == "tr_open" and token.map:
            cells, line = [], token.map[0] + 1
        elif token.type == "inline":
            cells.append(_fill(Node("paragraph", line), token.content))
        elif token.type == "tr_close" and not columns:
            columns = [cell.text for cell in cells]
        elif token.type == "tr_close":
            pairs = list(zip(columns, cells, strict=False))
            yield Node(
                "row",
                line,
                " ".join(cell.text for cell in cells).strip(),
                redact("; ".join(f"{name}: {cell.linked}" for name, cell in pairs if cell.linked)),
                struck=any(cell.struck for cell in cells[:2]),
                links=tuple(link for cell in cells for link in cell.links),
                cells=tuple((name, cell.text) for name, cell in pairs),
            )


def _fill(node: Node, content: str) -> Node:
    if len(content) > _LONGEST_MARKED_UP or not _MARKUP.search(content):
        node.text = node.linked = " ".join(redact(content).split())
        return node
    plain, linked, struck, links = "", "", "", []
    striking = opens_bold = False
    for token in _INLINE.parseInline(_DUNDER.sub(_escaped, content))[0].children or ():
        piece = _piece(token)
        if token.type == "link_open":
            links.append(str(token.attrs["href"]))
            linked += "["
        elif token.type == "link_close":
            linked += f"]({links[-1]})"
        elif token.type in ("s_open", "s_close"):
            striking = token.type == "s_open"
            linked += "~~"
        elif token.type == "strong_open":
            opens_bold = not any(map(str.isalnum, plain))
        elif token.type == "strong_close" and opens_bold:
            node.bold = " ".join(redact(plain).split())
        linked += piece
        struck, plain = (struck + piece, plain) if striking else (struck, plain + piece)
    # A struck word or two is an old status. More than that is the item itself, crossed off.
    node.struck = bool(struck) and content.lstrip("[xX ]*").startswith("~~")
    plain = f"{struck} {plain}" if node.struck else plain
    node.text, node.linked = (" ".join(redact(text).split()) for text in (plain, linked))
    node.links = tuple(links)
    return node


def blanked(found: re.Match[str]) -> str:
    """Its line ends alone, so that what follows keeps its line numbers."""
    return "\n" * found[0].count("\n")


def _escaped(found: re.Match[str]) -> str:
    return found[1] or found[0].replace("_", "\\_")


def _piece(token: Token) -> str:
    if token.type == "code_inline":
        return f"`{token.content}`"
    if token.type in ("softbreak", "hardbreak"):
        return " "
    if token.type == "html_inline" and _LAYOUT_TAG.match(token.content):
        return " "
    return "" if token.type == "image" else token.content
