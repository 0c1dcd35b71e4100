"""Codex CLI, in both of its history modes."""

PARTS = {
    "source": "source.CodexSource",
    "hooks": "client.CodexHooks",
    "peek": "client.CodexPeek",
    "setup": "setup.CodexSetup",
}
HOOKED_AFTER_COMPACTION = True
RUNS_WITHOUT_SH = True
TOOL_PAYLOAD = {
    "when": {"hook_event_name": "PreToolUse"},
    "session": "session_id",
    "subagent": "agent_id",
    "cwd": "cwd",
    "tool": "tool_name",
    "shell_tools": ("Bash",),
    "command": "tool_input.command",
}
LISTENING = {
    "states": (({"hook_event_name": "PermissionRequest"}, "permission"),),
    "session": "session_id",
    "subagent": "agent_id",
}
