"""Gemini's settings, and the limits that its logs leave out."""

import os
import sys
from collections.abc import Iterator

from cockpit.agents.adapter import Log
from cockpit.agents.fields import mapping
from cockpit.agents.gemini.client import gemini_home
from cockpit.agents.installing import settings_in
from cockpit.base.errors import CockpitError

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
