"""Connects Cursor to a repo's cockpit."""

import os

from cockpit.agents import installing
from cockpit.agents.adapter import Ailment, FileChange, Installation
from cockpit.agents.cursor.client import AGENT, HOOKS, home_folder
from cockpit.agents.json_file import JsonFile
from cockpit.base.errors import CockpitError

_ACTING = "Shell|Write|Delete"
# Each event and its matcher.
_HOOKED_EVENTS: dict[str, str | None] = {
    "sessionStart": None,
    "beforeSubmitPrompt": None,
    "preToolUse": _ACTING,
    "postToolUse": _ACTING,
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
        try:
            settings = JsonFile(path, installing.current_content(path), comments=True)
            return bool(_our_entries(settings, "sessionStart"))
        except CockpitError:
            return False

    def detected(self, root: str) -> bool:
        signs = (os.path.join(root, ".cursor"), os.path.join(root, ".cursorrules"), home_folder())
        return any(map(os.path.exists, signs))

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
    settings = JsonFile(path, installing.planned_content(installation, path), comments=True)
    if "version" not in settings.get((), dict):
        settings.put(("version",), 1)
    for event, matcher in _HOOKED_EVENTS.items():
        hook = {"command": command, "timeout": _TIMEOUT_SECONDS}
        hook |= {"matcher": matcher} if matcher else {}
        entries = _our_entries(settings, event, command)
        for index in entries:
            for name, value in hook.items():
                settings.put(("hooks", event, index, name), value)
        if not entries:
            settings.put(("hooks", event, len(settings.get(("hooks", event), list))), hook)
    return installing.file_change(installation, path, settings.content(), "hooks")


def _our_entries(settings: JsonFile, event: str, command: str = "") -> list[int]:
    return list(installing.our_flat_entries(settings, AGENT, event, "command", command))


def _pointer_changes(installation: Installation) -> list[FileChange]:
    """Cursor reads AGENTS.md as well as its rules, so one of them is enough."""
    if (changes := installing.pointer_in_agents_md(installation)) is not None:
        return changes
    rule = os.path.join(installation.root, ".cursor", "rules", "cockpit.mdc")
    return [
        change if change.before else change._replace(after=_ALWAYS + change.after)
        for change in installing.pointer_changes(installation, rule)
    ]
