"""What Gemini's log, hooks and set-up share: its name, folder, tools and hook text."""

import os

from cockpit.agents.adapter import Json
from cockpit.agents.fields import absolute, text
from cockpit.base.text import lazy_pattern

AGENT = "gemini"
SHELL_TOOL = "run_shell_command"
EDIT_TOOLS = ("replace", "write_file")

# The client escapes angle brackets in a hook's text.
_HOOK_TEXT = lazy_pattern(r"<hook_context>([^<]*+)</hook_context>")


def gemini_home(*within: str) -> str:
    home = os.path.expanduser(os.environ.get("GEMINI_CLI_HOME") or "~")
    return os.path.abspath(os.path.join(home, *within, ".gemini"))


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
