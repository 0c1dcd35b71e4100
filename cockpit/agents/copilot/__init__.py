"""GitHub Copilot CLI."""

PARTS = {
    "source": "source.CopilotSource",
    "hooks": "client.CopilotHooks",
    "setup": "setup.CopilotSetup",
}
HOOKS_ALSO_RUN_BY = "copilot-vscode"
RUNS_WITHOUT_SH = True
SHELL_TOOLS = ("bash", "powershell")
EDIT_TOOLS = ("edit", "create")
TOOL_PAYLOAD = {
    "when": {"hook_event_name": None, "toolResult": None, "error": None},
    "session": "parentAgentId|sessionId",
    "subagent": "agentId",
    "cwd": "cwd",
    "tool": "toolName",
    "shell_tools": SHELL_TOOLS,
    "command": "toolArgs.command",
    "edit_tools": EDIT_TOOLS,
    "file": "toolArgs.path",
}
LISTENING = {
    "states": (
        ({"notification_type": "permission_prompt"}, "permission"),
        ({"notification_type": "elicitation_dialog"}, "answer"),
    ),
    "session": "sessionId",
    "launched_in": "COPILOT_PROJECT_DIR",
}
