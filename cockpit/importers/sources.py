"""Which files hold notes and in what format, what a reader is given, and what it gives back."""

import contextlib
import glob
import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from cockpit.base.encoding import unix_lines
from cockpit.base.redaction import quote, redact
from cockpit.base.text import lazy_pattern
from cockpit.model.items import Item, Kind, Problem, Status
from cockpit.store.markdown.layout import tidy_body
from cockpit.store.markdown.reader import READERS

Format = Literal[
    "notes", "instructions", "rules", "memory", "tasks", "adr", "backlog", "beads", "aictx",
    "taskmaster",
]  # fmt: skip

# The first match wins. None marks files that lie among the others and hold no items.
_BY_PATH: tuple[tuple[Format | None, str], ...] = (
    (None, r"\.cockpit/.*|rules/cockpit\.mdc?"),
    ("taskmaster", r"(?:\.taskmaster/(?:tasks/)?|tasks/)tasks\.json"),
    ("aictx", r"\.aictx/(?:tasks/threads/[^/]+\.json|failure_memory/failure_patterns\.jsonl)"),
    ("aictx", r"\.aictx/continuity/(?:decisions\.jsonl|handoffs\.jsonl|handoff\.json)"),
    ("beads", r"\.beads/(?:issues|beads)\.jsonl"),
    (None, r"\.(?:aictx|beads)/.*|(?:readme|index|[^/]*template[^/]*)\.md"),
    ("rules", r"\.(?:cursor|claude)/rules/.+\.mdc?|[^/]+\.(?:mdc|instructions\.md)"),
    ("memory", r"\.claude/(?:memory|agent-memory/[^/]+|projects/[^/]+/memory)/[^/]+\.md"),
    ("notes", r"\.planning/state\.md"),
    (None, r"\.(?:cursor|claude)/(?:commands|skills|agents)/.*|\.(?:planning|taskmaster)/[^/]+/.*"),
    (None, r"memory[-_]bank/(?:projectbrief|productcontext)\.md"),
    ("instructions", r"(?:agents?|claude|gemini|copilot-instructions)(?:\.local|\.override)?\.md"),
    ("instructions", r"\.(?:cursor|cline|windsurf)rules"),
    ("backlog", r"\.?backlog/(?:archive/)?(?:tasks|drafts|completed|decisions)/[^/]+\.md"),
    ("adr", r"(?:adrs?|madr|(?:architecture[-_])?decisions|decision[-_]records)/[^/]+\.md"),
    ("adr", r"adr[-_ ]?\d[^/]*\.md"),
    ("tasks", r"specs/[^/]+/tasks\.md"),
    ("notes", r"memory[-_]bank/[^/]+\.md"),
    ("notes", r"(?:[^/]*[-_. ])?(?:hand-?(?:off|over)|progress|todos?)(?:[-_. ][^/]*)?\.md"),
    ("notes", r"(?:(?:task|implementation)[-_])?plan\.md|next[-_]steps\.md|(?:todo|progress)\.txt"),
    ("notes", r"(?:tasks|decisions|backlog|known[-_]issues)\.md|todo"),
)
_PATTERNS = [(name, lazy_pattern(rf"(?i)(?:^|/)(?:{ending})\Z")) for name, ending in _BY_PATH]
_USUAL_PATHS = (
    "*", ".cursorrules", ".clinerules", ".github/*", "doc*/*", "memory-bank/*", "adr/*",
    "doc*/adr*/*", "doc*/decisions/*", "doc*/architecture/decisions/*", ".kiro/specs/*/tasks.md",
    "specs/*/tasks.md", "backlog/*/*", "backlog/archive/*/*", ".beads/*", ".aictx/*/*",
    ".aictx/tasks/threads/*", ".cursor/rules/*", ".cursor/rules/*/*", ".claude/rules/*",
    ".claude/memory/*", ".claude/agent-memory/*/*", ".github/instructions/*", ".planning/STATE.md",
    ".taskmaster/tasks/*", "tasks/tasks.json",
)  # fmt: skip


def importable_files(root: str) -> list[str]:
    """The notes in their usual places, going by their names, from the top of the repo."""
    names = {name for path in _USUAL_PATHS for name in glob.glob(path, root_dir=root)}
    found = (name.replace(os.sep, "/") for name in names if is_plain_file(os.path.join(root, name)))
    return sorted(filter(format_of, found))


def format_of(path: str) -> Format | None:
    """For a path with forward slashes. None if its name does not say that it holds notes."""
    return next((name for name, pattern in _PATTERNS if pattern.search(path)), None)


def is_json(path: str) -> bool:
    return path.lower().endswith((".json", ".jsonl", ".ndjson"))


def is_plain_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)


# What a format's reader is given, and what it gives back.

MAX_BODY = 30_000
MAX_LINE = 300
MAX_LIST = 50

_CONFLICT_MARK = lazy_pattern(r"(?m)^(?=<{7})")


class SourceFile(NamedTuple):
    path: str
    """From the top of the repo where it lies inside, with forward slashes."""
    text: str
    neighbours: Sequence[str] = ()
    """The names of the files in its folder."""


class ImportEntry(NamedTuple):
    item: Item
    """With an origin, but no id or key yet."""
    name: str
    """What it is known by from one import to the next."""
    named_by_title: bool = False
    """Whether the source gives it no id, so that its name changes if it is reworded."""
    replaces: tuple[str, ...] = ()
    replaced_by: tuple[str, ...] = ()


EntryOrProblem = ImportEntry | Problem


class PassedOver(NamedTuple):
    """The text under one heading that no item holds."""

    path: str
    line: int
    heading: str
    blocks: int
    """Paragraphs, bullets, rows and code blocks."""
    partly: bool
    """Whether other text under that heading came in."""


def item_at(
    source: SourceFile,
    line: int,
    kind: Kind,
    title: str,
    status: Status,
    body: str = "",
    **fields: Any,
) -> Item:
    """Redacted and cut to size. A value that an item cannot hold is left out."""
    valid: dict[str, Any] = {}
    for name, value in fields.items():
        if isinstance(value, str):
            valid.update((name, one) for one in _readable(name, [value]))
        elif isinstance(value, int):
            valid[name] = min(max(value, 0), 999_999)
        elif value:
            parts = (part for one in _readable(name, value) for part in one)
            valid[name] = tuple(dict.fromkeys(parts))[:MAX_LIST]
    title = quote(title, MAX_LINE) or "Untitled"
    origin = f"{source.path}:{line}"
    return Item("", kind, title, _body(body), status, "imported", origin=origin, **valid)


def paragraphs(*texts: str | None) -> str:
    return "\n\n".join(text.strip("\n") for text in texts if text and text.strip())


def labelled(label: str, values: Iterable[str]) -> str:
    lines = "".join(f"\n- {value}" for value in values if value.strip())
    return lines and f"{label}:{lines}"


def file_of(item: Item) -> str:
    return (item.origin or "").rpartition(":")[0]


def _readable(name: str, values: Iterable[str]) -> list[Any]:
    readable = []
    for value in values:
        if text := quote(value, MAX_LINE):
            with contextlib.suppress(ValueError, OverflowError):
                read = READERS[name](text if name != "tags" else [text])
                # In UTC a time may fall past the year 9999, and would not read back.
                readable.append(READERS[name](read) if name == "created" else read)
    return readable


def _body(text: str) -> str:
    body = redact(unix_lines(text))
    if len(body) > MAX_BODY:
        body = body[:MAX_BODY] + "\n\n… The rest is in the source."
    return tidy_body(_CONFLICT_MARK.sub(" ", body))
