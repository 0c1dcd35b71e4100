"""What Cursor's transcripts, hooks and set-up share: its name, folders, tools and lines."""

import os

from cockpit.agents.adapter import Json
from cockpit.agents.fields import absolute, mapping, mappings, text
from cockpit.base.text import lazy_pattern
from cockpit.model.events import FileEdited

AGENT = "cursor"
HOOKS = os.path.join(".cursor", "hooks.json")
TRANSCRIPTS = "agent-transcripts"
UNKNOWN_FOLDER = os.sep


def home_folder() -> str:
    chosen = os.environ.get("CURSOR_CONFIG_DIR") or os.path.join("~", ".cursor")
    return os.path.abspath(os.path.expanduser(chosen))


def projects_folder() -> str:
    return os.path.join(home_folder(), "projects")


def projects() -> list[str]:
    try:
        return sorted(os.listdir(projects_folder()))
    except OSError:
        return []


def slug(path: str) -> str:
    """A workspace's folder of logs, in a form that fits each build's way of naming it."""
    kept = "".join(char if char.isascii() and char.isalnum() else " " for char in path)
    return "-".join(kept.lower().split())


# Cursor's tools, whose arguments go by one name in transcripts and another in hooks.

SHELL_TOOL = "Shell"


def target(arguments: Json, cwd: str) -> str | None:
    names = (text(arguments.get(key)) for key in ("path", "file_path", "target_notebook"))
    return next((absolute(name, cwd) for name in names if name), None)


def working_folder(arguments: Json, cwd: str) -> str:
    named = text(arguments.get("working_directory")) or text(arguments.get("cwd"))
    return absolute(named or cwd, cwd)


def requested_edits(tool: str, given: object, cwd: str) -> list[FileEdited]:
    if tool == "ApplyPatch":
        # Imported late, for start-up cost.
        from cockpit.agents.tool_events import edits_in_patch

        return list(edits_in_patch(text(given) or text(mapping(given).get("patch")), cwd))
    arguments = mapping(given)
    path = target(arguments, cwd)
    if path and tool == "Delete":
        return [FileEdited(path, "delete")]
    if path and tool == "Write":
        written = text(arguments.get("contents")) or text(arguments.get("content"))
        return [FileEdited(path, "update", None, written)]
    return replacements(path, arguments) if path and tool in ("StrReplace", "EditNotebook") else []


def replacements(path: str, arguments: Json) -> list[FileEdited]:
    return [
        FileEdited(
            path, "update", *(text(edit.get(key)) or None for key in ("old_string", "new_string"))
        )
        for edit in mappings(arguments.get("edits")) or [arguments]
    ]


# Reads the lines of a transcript, in which the time and the prompt are parts of one text.

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# Sunday, Jul 26, 2026, 1:06 PM (UTC+3)
_TIMESTAMP = lazy_pattern(
    r"<timestamp>\w+, (\w{3})\w* (\d\d?), (\d{4}),? (\d\d?):(\d\d)\s?([AP])M"
    r" \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)


def blocks(record: Json) -> list[Json]:
    content = mapping(record.get("message")).get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else mappings(content)


def words(record: Json) -> str:
    texts = (text(block.get("text")) for block in blocks(record) if block.get("type") == "text")
    return "\n".join(texts).strip()


def typed_words(record: Json) -> str:
    """Whatever else is in tags comes from the client."""
    whole = words(record)
    _, opened, rest = whole.partition("<user_query>")
    if opened:
        return (rest.rpartition("</user_query>")[0] or rest).strip()
    return "" if whole.startswith("<") else whole


def prompt_time(record: Json) -> float | None:
    from cockpit.base.clock import epoch  # late, for start-up cost

    found = _TIMESTAMP.search(words(record))
    if not found or found[1] not in _MONTHS:
        return None
    month, day, year, hour, minute, half, sign, zone_hours, zone_minutes = found.groups()
    hours = int(hour) % 12 + (12 if half == "P" else 0)
    zone = f"{sign or '+'}{int(zone_hours or 0):02}:{zone_minutes or '00'}"
    return epoch(f"{year}-{_MONTHS.index(month) + 1:02}-{int(day):02}T{hours:02}:{minute}{zone}")
