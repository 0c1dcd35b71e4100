"""Connects Claude Code to a repo's cockpit."""

import os

from cockpit.agents import installing
from cockpit.agents.adapter import Ailment, FileChange, Installation
from cockpit.agents.claude_code import EDIT_TOOLS, SHELL_TOOLS
from cockpit.agents.claude_code.client import (
    AGENT,
    LOCAL_SETTINGS,
    SHARED_SETTINGS,
)
from cockpit.agents.folders import claude_home, claude_projects
from cockpit.agents.json_file import JsonFile
from cockpit.base.errors import CockpitError

# Each event and its matcher. With none, a hook runs for every source or tool.
HOOKED_EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "|".join((*SHELL_TOOLS, *EDIT_TOOLS)),
    "Stop": None,
    "PreCompact": None,
    "SessionEnd": None,
    "PermissionRequest": None,
    "Notification": "elicitation_dialog",
    "StopFailure": None,
}
_TIMEOUT_SECONDS = 10
_MANAGED_SETTINGS = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
)
# Not CLAUDE.md or CLAUDE.local.md: creating either would switch off the repo's AGENTS.md.
_POINTER = os.path.join(".claude", "rules", "cockpit.md")


class ClaudeSetup:
    def plan(self, installation: Installation) -> list[FileChange]:
        return [
            *_hook_changes(installation),
            *_pointer_changes(installation),
            *installing.skill_changes(installation, os.path.join(".claude", "skills")),
            *installing.mcp_changes(installation, os.path.join(installation.root, ".mcp.json")),
        ]

    def connected(self, root: str) -> bool:
        return installing.is_hooked(os.path.join(root, LOCAL_SETTINGS), AGENT, "SessionStart")

    def detected(self, root: str) -> bool:
        return installing.any_exists(root, ".claude", "CLAUDE.md", claude_projects())

    def ailments(self, root: str) -> list[Ailment]:
        local = os.path.join(root, LOCAL_SETTINGS)
        # The team's settings can switch hooks off, but only the local ones can switch them back on.
        weaker = installing.switched_off_in(
            os.path.join(root, SHARED_SETTINGS), os.path.join(claude_home(), "settings.json")
        )
        overruled = installing.settings_in(local).get("disableAllHooks") is False
        return [*_forbidden(), *installing.switched_off_in(local), *([] if overruled else weaker)]


def _forbidden() -> list[Ailment]:
    fix = "Ask your administrator. Until then, Claude Code has only the pointer to the brief."
    return [
        Ailment(f"`{name}` in {path} keeps Claude Code from running a repo's hooks.", fix)
        for path in _MANAGED_SETTINGS
        if os.access(path, os.R_OK)
        for name in ("allowManagedHooksOnly", "disableAllHooks")
        if installing.settings_in(path).get(name) is True
    ]


def _hook_changes(installation: Installation) -> list[FileChange]:
    # Unlike settings.json, this file also applies in subfolders and linked worktrees.
    path = os.path.join(installation.root, LOCAL_SETTINGS)
    before = installing.planned_content(installation, path)
    settings = JsonFile(path, before)
    hook = {"type": "command", "command": installation.hook_command, "timeout": _TIMEOUT_SECONDS}
    for event, matcher in HOOKED_EVENTS.items():
        installing.add_hook(settings, AGENT, event, hook, matcher)
    if settings.content() == before:
        return []
    if installing.is_tracked(installation.root, path):
        raise CockpitError(
            f"{path} is tracked by git, and cockpit's hooks hold this machine's paths.",
            f"Untrack it with `git rm --cached {LOCAL_SETTINGS}`, then try again.",
        )
    return [FileChange(path, before, settings.content(), "hooks", personal=True)]


def _pointer_changes(installation: Installation) -> list[FileChange]:
    rule, own, common = (
        os.path.join(installation.root, name) for name in (_POINTER, "CLAUDE.md", "AGENTS.md")
    )
    instructions = own if os.path.exists(own) else common
    if installing.has_pointer(installation, instructions) and not os.path.exists(rule):
        return []
    return installing.pointer_changes(installation, rule)
