"""Connects Kiro to a repo's cockpit."""

import json
import os
import sys

from cockpit.agents import installing
from cockpit.agents.adapter import Ailment, FileChange, Installation, Json
from cockpit.agents.folders import kiro_home, kiro_sessions
from cockpit.agents.kiro import EDIT_TOOLS, SHELL_TOOLS
from cockpit.agents.kiro.client import AGENT, CLI2, DENIAL

# Only the CLI knows SessionEnd, so the IDE's view of it cannot cost the other hooks.
_TRIGGERS = {
    "cockpit.json": ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"),
    "cockpit-end.json": ("SessionEnd",),
}
_TIMEOUT_SECONDS = 10
# There, Kiro has no POSIX shell, and in the IDE a hook that fails blocks the prompt.
_UNHOOKABLE = sys.platform == "win32"


class KiroSetup:
    def plan(self, installation: Installation) -> list[FileChange]:
        folder = os.path.join(installation.root, ".kiro")
        return [
            *([] if _UNHOOKABLE else _hook_changes(installation)),
            *_pointer_changes(installation),
            *installing.skill_changes(installation, os.path.join(".kiro", "skills")),
            *installing.mcp_changes(installation, os.path.join(folder, "settings", "mcp.json")),
        ]

    def connected(self, root: str) -> bool:
        return installing.calls_our_hook(_hooks_path(root, "cockpit.json"), AGENT)

    def detected(self, root: str) -> bool:
        return installing.any_exists(root, ".kiro", kiro_home())

    def ailments(self, root: str) -> list[Ailment]:
        if _UNHOOKABLE:
            message = "On Windows, Kiro gets only the pointer to the brief, and no hooks."
            return [Ailment(message, "Run Kiro in WSL for the rest.", broken=False)]
        trust = "Kiro runs a repo's hooks only in a workspace that you trust."
        ailments = [Ailment(trust, "Trust it when Kiro asks.", broken=False)]
        older = os.path.join(kiro_sessions(), CLI2)
        if os.path.isdir(older) and any(name.endswith(".jsonl") for name in os.listdir(older)):
            message = "Kiro CLI 2 runs no hooks of a repo's, so it gets only the pointer."
            ailments.append(Ailment(message, "Use CLI 3 or the IDE for the rest.", broken=False))
        return ailments


def _hooks_path(root: str, name: str) -> str:
    return os.path.join(root, ".kiro", "hooks", name)


def _hook_changes(installation: Installation) -> list[FileChange]:
    """Always personal: on a teammate's Windows these lines would fail, and so block."""
    personal, changes = installation._replace(personal=True), []
    for name, triggers in _TRIGGERS.items():
        hooks = [_hook(trigger, installation.hook_command) for trigger in triggers]
        content = json.dumps({"version": "v1", "hooks": hooks}, indent=2).encode() + b"\n"
        changes += installing.file_change(
            personal, _hooks_path(personal.root, name), content, "hooks"
        )
    return changes


def _hook(trigger: str, command: str) -> Json:
    hook: Json = {"name": f"cockpit {trigger}", "trigger": trigger}
    if trigger == "PreToolUse":
        hook["matcher"] = "|".join((*SHELL_TOOLS, *EDIT_TOOLS))
        # Kiro takes only an exit status for a denial, and cockpit's own is always 0.
        deny = """printf '%s\\n' "$said" >&2; exit 2"""
        command = f'said=$({command}); case "$said" in "{DENIAL}"*) {deny};; esac'
    return {**hook, "action": {"type": "command", "command": command}, "timeout": _TIMEOUT_SECONDS}


def _pointer_changes(installation: Installation) -> list[FileChange]:
    """Kiro reads AGENTS.md as well as its steering files, so one of them is enough."""
    if (changes := installing.pointer_in_agents_md(installation)) is not None:
        return changes
    steering = os.path.join(installation.root, ".kiro", "steering", "cockpit.md")
    return installing.pointer_changes(installation, steering)
