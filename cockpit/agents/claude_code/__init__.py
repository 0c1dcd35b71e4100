"""Claude Code, clients 1.0 to 2.1."""

PARTS = {
    "source": "source.ClaudeSource",
    "hooks": "client.ClaudeHooks",
    "peek": "client.ClaudePeek",
    "presence": "client.ClaudePresence",
    "setup": "setup.ClaudeSetup",
}
HOOKED_AFTER_COMPACTION = True
SHELL_TOOLS = ("Bash", "PowerShell")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
TOOL_PAYLOAD = {
    "when": {"hook_event_name": "PreToolUse"},
    "session": "session_id",
    "subagent": "agent_id",
    "cwd": "cwd",
    "tool": "tool_name",
    "shell_tools": SHELL_TOOLS,
    "command": "tool_input.command",
    "edit_tools": EDIT_TOOLS,
    "file": "tool_input.file_path|tool_input.notebook_path",
}
LISTENING = {
    "states": (
        ({"hook_event_name": "PermissionRequest", "tool_name": "AskUserQuestion"}, "answer"),
        ({"hook_event_name": "PermissionRequest"}, "permission"),
        ({"hook_event_name": "Notification", "notification_type": "elicitation_dialog"}, "answer"),
        ({"hook_event_name": "StopFailure", "error": "rate_limit"}, "limit"),
        ({"hook_event_name": "StopFailure", "error": "billing_error"}, "limit"),
        ({"hook_event_name": "StopFailure"}, "error"),
    ),
    "session": "session_id",
    "subagent": "agent_id",
    "launched_in": "CLAUDE_PROJECT_DIR",
}
