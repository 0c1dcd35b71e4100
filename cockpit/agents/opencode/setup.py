"""Connects OpenCode through one plugin, which also names the MCP server: opencode.json stays."""

import json
import os
from importlib import resources

from cockpit.agents import installing
from cockpit.agents.adapter import Ailment, FileChange, Installation
from cockpit.agents.folders import opencode_data
from cockpit.agents.opencode.client import AGENT

_PLUGIN = os.path.join(".opencode", "plugins", "cockpit.js")
_BLANK_SETTINGS = "const SETTINGS = {}"
_OTHER_SKILLS = (os.path.join(".opencode", "skills"), os.path.join(".claude", "skills"))
# Each of these keeps the client from loading a project's plugins.
_SWITCHES = ("OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG")


class OpenCodeSetup:
    def plan(self, installation: Installation) -> list[FileChange]:
        instructions, pointer = os.path.join(installation.root, "AGENTS.md"), []
        if installing.may_create_agents_file(installation.root):
            pointer = installing.pointer_changes(installation, instructions)
        pointed = bool(pointer) or installing.has_pointer(installation, instructions)
        return [
            *_plugin_changes(installation, "" if pointed else installation.pointer.strip()),
            *pointer,
            *installing.skill_changes(installation, installing.SHARED_SKILLS, *_OTHER_SKILLS),
        ]

    def connected(self, root: str) -> bool:
        return installing.calls_our_hook(os.path.join(root, _PLUGIN), AGENT)

    def detected(self, root: str) -> bool:
        signs = (".opencode", "opencode.json", "opencode.jsonc", opencode_data())
        return installing.any_exists(root, *signs)

    def ailments(self, root: str) -> list[Ailment]:
        return [
            Ailment(f"{name} keeps OpenCode from loading cockpit's plugin.", f"Unset {name}.")
            for name in _SWITCHES
            if os.environ.get(name, "").lower() in ("1", "true")
        ]


def _plugin_changes(installation: Installation, pointer: str) -> list[FileChange]:
    """The plugin gives `pointer` to a session for which it can get no brief."""
    path = os.path.join(installation.root, _PLUGIN)
    settings: dict[str, object] = {"command": installing.shared_command(installation)}
    if installation.mcp_command:
        settings["mcp"] = installation.mcp_command
    if pointer:
        settings["pointer"] = pointer
    template = resources.files(__package__).joinpath("plugin.js").read_text("utf-8")
    plugin = template.replace(_BLANK_SETTINGS, f"const SETTINGS = {json.dumps(settings, indent=2)}")
    # Git may have checked it out with other line endings.
    if b"\r\n" in (installing.planned_content(installation, path) or b""):
        plugin = plugin.replace("\n", "\r\n")
    return installing.file_change(installation, path, plugin.encode(), "plugin")
