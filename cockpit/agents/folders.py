"""Where each client keeps its files.

These stand together, outside the agents' packages, so that a hook can see which clients have any
logs without importing an adapter for each.
"""

import os
import sys
from collections.abc import Callable


def claude_home() -> str:
    return _client_home("CLAUDE_CONFIG_DIR", ".claude")


def claude_projects() -> str:
    return os.path.join(claude_home(), "projects")


def codex_home() -> str:
    return _client_home("CODEX_HOME", ".codex")


def codex_sessions() -> list[str]:
    home = codex_home()
    return [os.path.join(home, name) for name in ("sessions", "archived_sessions")]


def copilot_home() -> str:
    return _client_home("COPILOT_HOME", ".copilot")


def copilot_sessions() -> str:
    return os.path.join(copilot_home(), "session-state")


def gemini_home(*within: str) -> str:
    home = os.path.expanduser(os.environ.get("GEMINI_CLI_HOME") or "~")
    return os.path.abspath(os.path.join(home, *within, ".gemini"))


def gemini_homes() -> list[str]:
    """In its macOS sandbox the client may not write to its home, and uses a second one."""
    return [gemini_home(), *filter(os.path.isdir, [gemini_home(".cache")])]


def opencode_folder(variable: str, *default: str) -> str:
    """OpenCode follows XDG on every system. `default` is from the home folder."""
    base = os.environ.get(variable) or os.path.join(os.path.expanduser("~"), *default)
    return os.path.abspath(os.path.join(base, "opencode"))


def opencode_data() -> str:
    return opencode_folder("XDG_DATA_HOME", ".local", "share")


def opencode_database() -> str | None:
    """The one that the user has chosen, if any."""
    chosen = os.environ.get("OPENCODE_DB")
    return os.path.join(opencode_data(), chosen) if chosen else None


def kiro_home() -> str:
    return _client_home("KIRO_HOME", ".kiro")


def kiro_sessions() -> str:
    return os.path.join(kiro_home(), "sessions")


def cursor_home() -> str:
    return _client_home("CURSOR_CONFIG_DIR", ".cursor")


def cursor_projects() -> str:
    return os.path.join(cursor_home(), "projects")


def vscode_storage() -> list[str]:
    if portable := os.environ.get("VSCODE_PORTABLE"):
        homes = [os.path.join(portable, "user-data")]
    else:
        homes = [os.path.join(_vscode_settings(), name) for name in ("Code", "Code - Insiders")]
    return [os.path.join(home, "User", "workspaceStorage") for home in homes]


def _vscode_settings() -> str:
    if sys.platform == "win32":
        return os.environ.get("APPDATA") or os.path.expanduser(r"~\AppData\Roaming")
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Application Support")
    return os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")


def _client_home(variable: str, name: str) -> str:
    """The folder that the variable names, or else `name` in the user's home."""
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or os.path.join("~", name)))


LOG_FOLDERS: dict[str, Callable[[], list[str]]] = {
    "claude-code": lambda: [claude_projects()],
    "codex": codex_sessions,
    "copilot": lambda: [copilot_sessions()],
    "gemini": lambda: [os.path.join(home, "tmp") for home in gemini_homes()],
    "opencode": lambda: [os.path.dirname(db) if (db := opencode_database()) else opencode_data()],
    "kiro": lambda: [kiro_sessions()],
    "cursor": lambda: [cursor_projects()],
    "copilot-vscode": vscode_storage,
}
"""By agent. Its source finds no log that is not in or under one of these."""
