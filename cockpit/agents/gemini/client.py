"""What Gemini's log, hooks and set-up share: its tools, settings and limits."""

import os
import sys
from collections.abc import Iterator

from cockpit.agents.adapter import Json, Log
from cockpit.agents.fields import absolute, mapping, text
from cockpit.agents.gemini.source import gemini_home
from cockpit.agents.installing import settings_in
from cockpit.base.errors import CockpitError
from cockpit.base.text import lazy_pattern

# The tools and the wrapping that both the log and the hooks speak of.

SHELL_TOOL = "run_shell_command"
EDIT_TOOLS = ("replace", "write_file")

# The client escapes angle brackets in a hook's text.
_HOOK_TEXT = lazy_pattern(r"<hook_context>([^<]*+)</hook_context>")


def target(arguments: Json, cwd: str) -> str | None:
    path = text(arguments.get("file_path"))
    return absolute(path, cwd) if path else None


def folder(arguments: Json, cwd: str) -> str:
    """Where a command runs."""
    return absolute(text(arguments.get("dir_path")) or cwd, cwd)


def as_hook_text(words: str) -> str:
    return f"<hook_context>{words.replace('<', '&lt;').replace('>', '&gt;')}</hook_context>"


def split_hook_text(content: str) -> tuple[str, list[str]]:
    """The content without what hooks added to it, and each addition."""
    if "<hook_context>" not in content:
        return content.strip(), []
    pieces = _HOOK_TEXT.split(content)
    added = [piece.replace("&lt;", "<").replace("&gt;", ">") for piece in pieces[1::2]]
    return "".join(pieces[::2]).strip(), added


# Gemini's settings, and the limits that its logs leave out.

SETTINGS = os.path.join(".gemini", "settings.json")

_WINDOW, _GEMMA_WINDOW = 1_048_576, 256_000
_COMPACTION_SHARE = 0.5
_SYSTEM_FOLDERS = {
    "darwin": "/Library/Application Support/GeminiCli",
    "win32": "C:\\ProgramData\\gemini-cli",
}


def setting(root: str | None, *keys: str) -> object:
    return next(values_of(root, *keys), None)


def values_of(root: str | None, *keys: str) -> Iterator[object]:
    """From each file that sets it, the strongest first."""
    for path in _files(root):
        value: object = settings_in(path) if os.access(path, os.R_OK) else {}
        for key in keys:
            value = mapping(value).get(key)
        if value is not None:
            yield value


def _files(root: str | None) -> Iterator[str]:
    usual = os.path.join(_SYSTEM_FOLDERS.get(sys.platform, "/etc/gemini-cli"), "settings.json")
    yield (system := os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or usual)
    if root:
        yield os.path.join(root, SETTINGS)
    yield os.path.join(gemini_home(), "settings.json")
    defaults = os.path.join(os.path.dirname(system), "system-defaults.json")
    yield os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or defaults


def window_of(model: str) -> int:
    return _GEMMA_WINDOW if model.startswith("gemma-4") else _WINDOW


def compaction_share(log: Log) -> float:
    """A log that is read for its own sake may come from a machine with other settings."""
    try:
        share = None if log.alone else setting(log.cwd, "model", "compressionThreshold")
    except CockpitError:
        share = None
    return share if isinstance(share, int | float) and 0 < share <= 1 else _COMPACTION_SHARE
