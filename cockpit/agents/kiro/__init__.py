"""Kiro's IDE 1, CLI 2 and CLI 3, from their documented formats."""

PARTS = {
    "source": "source.KiroSource",
    "hooks": "client.KiroHooks",
    "setup": "setup.KiroSetup",
}
BLIND_TO = ("context", "delivery")
PROCESS_TOOLS = ("control_bash_process", "control_pwsh_process")
SHELL_TOOLS = ("execute_bash", "execute_pwsh", "execute_cmd", "shell", *PROCESS_TOOLS)
EDIT_TOOLS = ("fs_write", "fs_append", "str_replace", "delete_file", "write")
TOOL_PAYLOAD = {
    "when": {"hook_event_name": "PreToolUse"},
    "session": "session_id",
    "cwd": "cwd",
    "tool": "tool_name",
    "shell_tools": SHELL_TOOLS,
    "command": "tool_input.command",
    "command_folder": "tool_input.cwd|tool_input.working_dir",
    "edit_tools": EDIT_TOOLS,
    "file": "tool_input.path|tool_input.targetFile|tool_input.filePath",
}
