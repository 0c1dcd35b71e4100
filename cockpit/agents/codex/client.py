"""What Codex's log, hooks and set-up share: its name, folder and the wrapping of prompts."""

import os

AGENT = "codex"

_AFTER_EDITOR_CONTEXT = "## My request for Codex:"


def codex_home() -> str:
    chosen = os.environ.get("CODEX_HOME") or os.path.join("~", ".codex")
    return os.path.abspath(os.path.expanduser(chosen))


def typed_words(message: str) -> str:
    return message.rpartition(_AFTER_EDITOR_CONTEXT)[2].strip()
