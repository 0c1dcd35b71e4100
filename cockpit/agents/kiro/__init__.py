"""Kiro's IDE 1, CLI 2 and CLI 3, from their documented formats."""

PARTS = {
    "source": "source.KiroSource",
    "hooks": "client.KiroHooks",
    "setup": "setup.KiroSetup",
}
BLIND_TO = ("context", "delivery")
TOOL_PAYLOAD = {
    "when": {"hook_event_name": "PreToolUse"},
    "session": "session_id",
    "cwd": "cwd",
    "tool": "tool_name",
    "shell_tools": (
        "execute_bash",
        "execute_pwsh",
        "execute_cmd",
        "shell",
        "control_bash_process",
        "control_pwsh_process",
    ),
    "command": "tool_input.command",
    "command_folder": "tool_input.cwd|tool_input.working_dir",
    "edit_tools": ("fs_write", "fs_append", "str_replace", "delete_file", "write"),
    "file": "tool_input.path|tool_input.targetFile|tool_input.filePath",
}
