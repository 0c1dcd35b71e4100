"""Codex CLI, in both of its history modes."""

PARTS = {
    "source": "source.CodexSource",
    "hooks": "hooks.CodexHooks",
    "peek": "hooks.CodexPeek",
    "setup": "setup.CodexSetup",
}
HOOKED_AFTER_COMPACTION = True
