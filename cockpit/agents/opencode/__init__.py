"""OpenCode 1 and 2."""

PARTS = {
    "source": "source.OpenCodeSource",
    "hooks": "client.OpenCodeHooks",
    "setup": "setup.OpenCodeSetup",
}
BLIND_TO = ("delivery",)
HOOKED_AFTER_COMPACTION = True
RUNS_WITHOUT_SH = True
SHELL_TOOLS = ("bash", "shell")
EDIT_TOOLS = ("edit", "multiedit", "write")
TOOL_PAYLOAD = {
    "when": {"moment": "before-tool", "limit": None},
    "session": "session",
    "subagent": "subagent",
    "cwd": "cwd",
    "tool": "tool",
    "shell_tools": SHELL_TOOLS,
    "command": "args.command",
    "command_folder": "args.workdir",
    "edit_tools": EDIT_TOOLS,
    "file": "args.filePath|args.path",
}
LISTENING = {
    "states": (
        ({"moment": "permission.asked"}, "permission"),
        ({"moment": "question.asked"}, "answer"),
        ({"moment": "permission.replied"}, "working"),
        ({"moment": "question.replied"}, "working"),
    ),
    "session": "session",
    "subagent": "subagent",
}
