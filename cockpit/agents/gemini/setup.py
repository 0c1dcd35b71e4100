"""Reads Gemini's settings, and connects it to a repo's cockpit."""

import os
import sys
from collections.abc import Iterator

from cockpit.agents import installing
from cockpit.agents.adapter import Ailment, FileChange, Installation
from cockpit.agents.discovery import lies_under
from cockpit.agents.fields import mapping, text_parts
from cockpit.agents.folders import gemini_home
from cockpit.agents.gemini import EDIT_TOOLS, SHELL_TOOL
from cockpit.agents.gemini.client import AGENT, MOMENTS

SETTINGS = os.path.join(".gemini", "settings.json")

_SYSTEM_FOLDERS = {
    "darwin": "/Library/Application Support/GeminiCli",
    "win32": "C:\\ProgramData\\gemini-cli",
}


def setting(root: str | None, *keys: str) -> object:
    return next(_values_of(root, *keys), None)


def _values_of(root: str | None, *keys: str) -> Iterator[object]:
    """From each file that sets it, the strongest first."""
    for path in _files(root):
        value: object = installing.settings_in(path) if os.access(path, os.R_OK) else {}
        for key in keys:
            value = mapping(value).get(key)
        if value is not None:
            yield value


def _files(root: str | None) -> Iterator[str]:
    usual = os.path.join(_SYSTEM_FOLDERS.get(sys.platform, "/etc/gemini-cli"), "settings.json")
    yield (system := os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or usual)
    if root:
        yield os.path.join(root, SETTINGS)
    yield os.path.join(gemini_home(), "settings.json")
    defaults = os.path.join(os.path.dirname(system), "system-defaults.json")
    yield os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or defaults


# Connects Gemini to a repo's cockpit.

_NAME = "cockpit"
_INSTRUCTIONS = "GEMINI.md"
_GUARDED_TOOLS = f"^({'|'.join((SHELL_TOOL, *EDIT_TOOLS))})$"
_TIMEOUT_MILLISECONDS = 10_000
_TRUST = "GEMINI_CLI_TRUST_WORKSPACE"
_UNTRUSTING_VARIABLES = (("GEMINI_RESTRICTED_MODE", "true"), (_TRUST, "false"))
_IGNORED_FILES = "Git ignores HANDOFF.md, so read it with `cat`: `read_file` refuses it."


class GeminiSetup:
    def plan(self, installation: Installation) -> list[FileChange]:
        return [
            *_settings_changes(installation),
            *_pointer_changes(installation),
            *installing.skill_changes(
                installation, installing.SHARED_SKILLS, os.path.join(".gemini", "skills")
            ),
        ]

    def connected(self, root: str) -> bool:
        return installing.is_hooked(
            os.path.join(root, SETTINGS), AGENT, "BeforeAgent", comments=True
        )

    def detected(self, root: str) -> bool:
        return installing.any_exists(root, ".gemini", "GEMINI.md", gemini_home())

    def ailments(self, root: str) -> list[Ailment]:
        if not self.connected(root):
            return installing.left_alone(root, os.path.join(root, SETTINGS))
        found = installing.without_posix_shell("Gemini")
        if setting(root, "hooksConfig", "enabled") is False:
            fix = "Remove `hooksConfig.enabled` from its settings.json."
            found.append(Ailment("Gemini's hooks are switched off.", fix))
        # The client joins these lists.
        if any(_NAME in text_parts(names) for names in _values_of(root, "hooksConfig", "disabled")):
            fix = f"Run `/hooks enable {_NAME}` in Gemini."
            found.append(Ailment("Cockpit's hooks are switched off in Gemini.", fix))
        if switch := next((n for n, on in _UNTRUSTING_VARIABLES if os.environ.get(n) == on), None):
            found.append(Ailment(f"{switch} keeps Gemini from running hooks.", f"Unset {switch}."))
        elif os.environ.get(_TRUST) != "true" and not _is_trusted(root):
            message = "Gemini runs no hook here until you trust this folder."
            found.append(Ailment(message, "Start `gemini` here and trust it when it asks."))
        return found


def _settings_changes(installation: Installation) -> list[FileChange]:
    path = os.path.join(installation.root, SETTINGS)
    settings = installing.planned_settings(installation, path, comments=True)
    command = installing.shared_command(installation)
    hook = {"type": "command", "name": _NAME, "command": command, "timeout": _TIMEOUT_MILLISECONDS}
    for event in (*MOMENTS, "Notification"):
        installing.add_hook(
            settings, AGENT, event, hook, _GUARDED_TOOLS if event == "BeforeTool" else None
        )
    installing.add_server(settings, installation.mcp_command)
    purpose = "hooks, MCP server" if installation.mcp_command else "hooks"
    return installing.file_change(installation, path, settings.content(), purpose)


def _pointer_changes(installation: Installation) -> list[FileChange]:
    root = installation.root
    names = text_parts(setting(root, "context", "fileName")) or [_INSTRUCTIONS]
    paths = [os.path.join(root, name) for name in names if name == os.path.basename(name)]
    own, common = os.path.join(root, _INSTRUCTIONS), os.path.join(root, "AGENTS.md")
    # Under another name, or through a link, other agents read the file too.
    linked = os.path.islink(own) or os.path.realpath(common) == os.path.realpath(own)
    shared = [path for path in paths if path != own or linked]
    if any(installing.has_pointer(installation, path) for path in shared):
        return []
    if present := list(filter(os.path.isfile, shared)):
        return installing.pointer_changes(installation, present[0])
    pointer = f"{installation.pointer.rstrip()} {_IGNORED_FILES}"
    reworded = installation._replace(pointer=pointer)
    return installing.pointer_changes(reworded, own) if own in paths and not linked else []


def _is_trusted(root: str) -> bool:
    """The rule for the nearest folder decides."""
    if setting(None, "security", "folderTrust", "enabled") is False:
        return True
    path = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    rules = installing.settings_in(path or os.path.join(gemini_home(), "trustedFolders.json"))
    for folder in sorted(rules, key=len, reverse=True):
        reach = os.path.dirname(folder) if rules[folder] == "TRUST_PARENT" else folder
        if lies_under(root, os.path.realpath(reach)):
            return rules[folder] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False
