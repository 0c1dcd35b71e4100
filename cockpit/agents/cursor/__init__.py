"""Cursor's IDE and CLI, from their documented formats."""

PARTS = {
    "source": "source.CursorSource",
    "hooks": "hooks.CursorHooks",
    "setup": "setup.CursorSetup",
}
BLIND_TO = ("context", "results", "delivery", "compaction")
