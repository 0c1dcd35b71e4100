"""Gemini CLI."""

PARTS = {
    "source": "source.GeminiSource",
    "hooks": "client.GeminiHooks",
    "setup": "setup.GeminiSetup",
}
SHELL_TOOL = "run_shell_command"
EDIT_TOOLS = ("replace", "write_file")
TOOL_PAYLOAD = {
    "when": {"hook_event_name": "BeforeTool"},
    "session": "session_id",
    "subagent": "agent_id",
    "cwd": "cwd",
    "tool": "tool_name",
    "shell_tools": (SHELL_TOOL,),
    "command": "tool_input.command",
    "command_folder": "tool_input.dir_path",
    "edit_tools": EDIT_TOOLS,
    "file": "tool_input.file_path",
}
LISTENING = {
    "states": (
        ({"hook_event_name": "Notification", "notification_type": "ToolPermission"}, "permission"),
    ),
    "session": "session_id",
    "launched_in": "GEMINI_PROJECT_DIR",
}
