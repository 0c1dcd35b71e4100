"""Connects Cursor to a repo's cockpit."""

import os

from cockpit.agents import installing
from cockpit.agents.adapter import Ailment, FileChange, Installation
from cockpit.agents.cursor.client import AGENT, HOOKS
from cockpit.agents.folders import cursor_home

_GUARDED_TOOLS = "Shell|Write|Delete"
# Each event and its matcher.
_HOOKED_EVENTS: dict[str, str | None] = {
    "sessionStart": None,
    "beforeSubmitPrompt": None,
    "preToolUse": _GUARDED_TOOLS,
    "postToolUse": _GUARDED_TOOLS,
    "postToolUseFailure": "Shell",
    "afterFileEdit": None,
    "preCompact": None,
    "stop": None,
    "sessionEnd": None,
}
_TIMEOUT_SECONDS = 10
_ALWAYS = b"---\nalwaysApply: true\n---\n"
_OTHER_SKILLS = tuple(os.path.join(name, "skills") for name in (".cursor", ".claude", ".codex"))


class CursorSetup:
    def plan(self, installation: Installation) -> list[FileChange]:
        servers = os.path.join(installation.root, ".cursor", "mcp.json")
        return [
            *_hook_changes(installation),
            *_pointer_changes(installation),
            *installing.skill_changes(installation, installing.SHARED_SKILLS, *_OTHER_SKILLS),
            *installing.mcp_changes(installation, servers),
        ]

    def connected(self, root: str) -> bool:
        path = os.path.join(root, HOOKS)
        return installing.is_hooked(
            path, AGENT, "sessionStart", flat_field="command", comments=True
        )

    def detected(self, root: str) -> bool:
        return installing.any_exists(root, ".cursor", ".cursorrules", cursor_home())

    def ailments(self, root: str) -> list[Ailment]:
        if not self.connected(root):
            return installing.left_alone(root, os.path.join(root, HOOKS))
        trust = "Cursor runs a repo's hooks only in a workspace that you trust."
        return [
            *installing.without_posix_shell("Cursor"),
            Ailment(trust, "Open the repo's root folder in Cursor, and trust it.", broken=False),
        ]


def _hook_changes(installation: Installation) -> list[FileChange]:
    path, command = os.path.join(installation.root, HOOKS), installing.shared_command(installation)
    if not installing.may_write(installation, path):
        return []
    settings = installing.planned_settings(installation, path, comments=True)
    if "version" not in settings.get((), dict):
        settings.put(("version",), 1)
    for event, matcher in _HOOKED_EVENTS.items():
        hook = {"command": command, "timeout": _TIMEOUT_SECONDS}
        hook |= {"matcher": matcher} if matcher else {}
        entries = installing.our_flat_entries(settings, AGENT, event, "command", command)
        for index in entries:
            for name, value in hook.items():
                settings.put(("hooks", event, index, name), value)
        if not entries:
            settings.append(("hooks", event), hook)
    return installing.file_change(installation, path, settings.content(), "hooks")


def _pointer_changes(installation: Installation) -> list[FileChange]:
    """Cursor reads AGENTS.md as well as its rules, so one of them is enough."""
    if (changes := installing.pointer_in_agents_md(installation)) is not None:
        return changes
    rule = os.path.join(installation.root, ".cursor", "rules", "cockpit.mdc")
    return [
        change if change.before else change._replace(after=_ALWAYS + change.after)
        for change in installing.pointer_changes(installation, rule)
    ]
