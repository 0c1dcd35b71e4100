"""Claude Code, clients 1.0 to 2.1."""

PARTS = {
    "source": "source.ClaudeSource",
    "hooks": "hooks.ClaudeHooks",
    "peek": "hooks.ClaudePeek",
    "setup": "setup.ClaudeSetup",
}
HOOKED_AFTER_COMPACTION = True
