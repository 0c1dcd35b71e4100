"""Cursor's IDE and CLI, from their documented formats."""

PARTS = {
    "source": "source.CursorSource",
    "hooks": "client.CursorHooks",
    "setup": "setup.CursorSetup",
}
BLIND_TO = ("context", "results", "delivery", "compaction")
SHELL_TOOL = "Shell"
TOOL_PAYLOAD = {
    "when": {"hook_event_name": "preToolUse"},
    "session": "conversation_id|session_id",
    "cwd": "cwd",
    "tool": "tool_name",
    "shell_tools": (SHELL_TOOL,),
    "command": "tool_input.command",
    "command_folder": "tool_input.working_directory|tool_input.cwd",
    "edit_tools": ("Write", "StrReplace", "EditNotebook", "Delete"),
    "file": "tool_input.path|tool_input.file_path|tool_input.target_notebook",
}
