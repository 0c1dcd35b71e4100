"""Tells a file's format from its path. Light, because `init` asks too."""

from typing import Literal

from cockpit.base.text import lazy_pattern

Format = Literal["notes", "instructions", "tasks", "adr", "backlog", "beads", "aictx"]

# The first match wins. None marks files that lie among the others and hold no items.
_BY_PATH: tuple[tuple[Format | None, str], ...] = (
    (None, r"\.cockpit/.*"),
    ("aictx", r"\.aictx/(?:tasks/threads/[^/]+\.json|failure_memory/failure_patterns\.jsonl)"),
    ("aictx", r"\.aictx/continuity/(?:decisions\.jsonl|handoffs\.jsonl|handoff\.json)"),
    ("beads", r"\.beads/(?:issues|beads)\.jsonl"),
    (None, r"\.(?:aictx|beads)/.*|(?:readme|index|[^/]*template[^/]*)\.md"),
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


def format_of(path: str) -> Format | None:
    """For a path with forward slashes. None if its name does not say that it holds notes."""
    return next((name for name, pattern in _PATTERNS if pattern.search(path)), None)


def is_json(path: str) -> bool:
    return path.lower().endswith((".json", ".jsonl", ".ndjson"))
