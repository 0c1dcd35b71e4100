"""GitHub Copilot's chat in VS Code. It runs the hooks that are installed for Copilot CLI."""

PARTS = {
    "source": "source.VSCodeSource",
    "hooks": "client.VSCodeHooks",
}
BLIND_TO = ("delivery",)
# Its payloads name their event, and those that Copilot CLI expects an answer to do not.
PAYLOAD_MARKS = ("hook_event_name", "hookEventName")
TOOL_PAYLOAD = {
    "when": {"hook_event_name": "PreToolUse"},
    "session": "session_id",
    "subagent": "agent_id",
    "cwd": "cwd",
    "tool": "tool_name",
    "shell_tools": ("run_in_terminal",),
    "command": "tool_input.command",
    "edit_tools": ("create_file", "replace_string_in_file", "insert_edit_into_file"),
    "file": "tool_input.filePath",
}
