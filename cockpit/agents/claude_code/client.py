"""What Claude Code's log, hooks and set-up share: its name, folders, tools and record fields."""

import os
from functools import lru_cache

from cockpit.agents.adapter import Json
from cockpit.agents.fields import absolute, integer, mappings, text
from cockpit.base.text import lazy_pattern

AGENT = "claude-code"
LOCAL_SETTINGS = os.path.join(".claude", "settings.local.json")
SHARED_SETTINGS = os.path.join(".claude", "settings.json")

_LONGEST_NAME = 200


def config_folder() -> str:
    chosen = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join("~", ".claude")
    return os.path.abspath(os.path.expanduser(chosen))


def projects_folder() -> str:
    return os.path.join(config_folder(), "projects")


def project_name(cwd: str) -> str:
    """The log folder of a session launched in `cwd`. A long one is cut, and ends in a hash."""
    # The client counts in UTF-16, where an emoji is two characters.
    name = "".join(
        char if char.isascii() and char.isalnum() else "--" if char > "\uffff" else "-"
        for char in cwd
    )
    return name[:_LONGEST_NAME]


# The tools that both the log and the hooks speak of.

SHELL_TOOLS = ("Bash", "PowerShell")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


def target(arguments: Json, cwd: str) -> str | None:
    path = text(arguments.get("file_path")) or text(arguments.get("notebook_path"))
    return absolute(path, cwd) if path else None


@lru_cache(maxsize=8)
def client_version(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version[:20].split(".") if part.isdecimal())


_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def tokens_in_use(usage: Json) -> int:
    """The context's size, as Claude Code counts it from a reply's `usage`."""
    # With a server-side tool the top level is a sum over several requests.
    for iteration in mappings(usage.get("iterations")):
        if iteration.get("type") == "message":
            usage = iteration
    return max(0, sum([integer(usage.get(name)) or 0 for name in _INPUTS]))


# Tells a person's words from the rest of what Claude Code logs as the user's.

_INJECTED = lazy_pattern(
    r"\s*+<(system[-_](?:reminder|instruction)|ide_\w++|local-command-\w++|[a-z]++-notification"
    r"|[a-z-]+-hook|teammate-message|command-message|bash-std(?:out|err))[\s>]"
)
_CLIENT_OPENINGS = ("Caveat: The messages below", "Unknown slash command:", "Unknown skill:")
# Their arguments set an option, and say nothing about the work.
_SETTINGS_COMMANDS = frozenset(
    {"add-dir", "color", "config", "effort", "export", "fast", "mcp", "model", "output-style"}
    | {"permissions", "plugin", "rename", "resume", "theme"}
)
_SUMMARY_TRAILERS = (
    "\nIf you need specific details from before compaction",
    "\nPlease continue the conversation from where",
    "\nContinue the conversation from where",
)
SUMMARY_OPENING = "This session is being continued from a previous conversation"


def tagged(content: str, tag: str) -> str | None:
    """What the first `<tag>` holds."""
    _, opened, rest = content.partition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0] if opened else None


def typed_words(parts: list[str]) -> str:
    return "\n".join(filter(None, map(_typed_in, parts)))


def summary_in(content: str) -> str:
    """The summary, without the client's words around it."""
    if content.startswith(SUMMARY_OPENING):
        content = content.partition("\n")[2]
    for trailer in _SUMMARY_TRAILERS:
        content = content.rpartition(trailer)[0] or content
    return _without_injected(content).removeprefix("Summary:").strip()


def _typed_in(part: str) -> str:
    part = _without_injected(part)
    if part.startswith("<command-name>"):
        name = (tagged(part, "command-name") or "").lstrip("/")
        return "" if name in _SETTINGS_COMMANDS else (tagged(part, "command-args") or "").strip()
    if part.startswith("<user-memory-input>"):
        return (tagged(part, "user-memory-input") or "").strip()
    if part.startswith(_CLIENT_OPENINGS):
        return ""
    return part.partition("\n<system-reminder>")[0].strip()


def _without_injected(part: str) -> str:
    start = 0
    while opening := _INJECTED.match(part, start):
        closing = f"</{opening[1]}>"
        end = part.find(closing, opening.end())
        if end < 0 or opening[1].endswith("-notification"):
            return ""
        start = end + len(closing)
    return part[start:].strip()
