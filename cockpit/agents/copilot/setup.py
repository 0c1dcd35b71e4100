"""Connects Copilot to a repo's cockpit."""

import os

from cockpit.agents import installing
from cockpit.agents.adapter import Ailment, FileChange, Installation
from cockpit.agents.copilot import EDIT_TOOLS, SHELL_TOOLS, client
from cockpit.agents.copilot.source import AGENT
from cockpit.agents.discovery import lies_under
from cockpit.agents.fields import text_parts
from cockpit.agents.folders import copilot_home, vscode_storage

_HOOKS = os.path.join(".github", "hooks", "cockpit.json")
_GUARDED_TOOLS = "|".join((*SHELL_TOOLS, *EDIT_TOOLS, client.PATCH_TOOL))
_EVENTS: dict[str, str | None] = {
    "userPromptSubmitted": None,
    "preToolUse": _GUARDED_TOOLS,
    "postToolUse": None,
    "agentStop": None,
    "preCompact": None,
    "sessionEnd": None,
    "notification": "permission_prompt|elicitation_dialog",
}
_TIMEOUT_SECONDS = 10
_OWN_INSTRUCTIONS = os.path.join(".github", "copilot-instructions.md")
# The client reads every one of these.
_INSTRUCTIONS = (
    "AGENTS.md",
    _OWN_INSTRUCTIONS,
    "CLAUDE.md",
    "GEMINI.md",
    os.path.join(".claude", "rules", "cockpit.md"),
)
_OTHER_SKILLS = (os.path.join(".github", "skills"), os.path.join(".claude", "skills"))


class CopilotSetup:
    def plan(self, installation: Installation) -> list[FileChange]:
        return [
            *_hook_changes(installation),
            *_pointer_changes(installation),
            *installing.skill_changes(installation, installing.SHARED_SKILLS, *_OTHER_SKILLS),
            *installing.mcp_changes(installation, os.path.join(installation.root, ".mcp.json")),
        ]

    def connected(self, root: str) -> bool:
        path = os.path.join(root, _HOOKS)
        return installing.is_hooked(path, AGENT, "userPromptSubmitted", flat_field="bash")

    def detected(self, root: str) -> bool:
        signs = (_OWN_INSTRUCTIONS, os.path.dirname(_HOOKS), os.path.join(".github", "copilot"))
        return installing.any_exists(root, *signs, copilot_home()) or _used_in_vscode()

    def ailments(self, root: str) -> list[Ailment]:
        if not self.connected(root):
            return installing.left_alone(root, os.path.join(root, _HOOKS))
        config = os.path.join(copilot_home(), "config.json")
        found = installing.not_on_windows_path("Copilot")
        found += installing.switched_off_in(os.path.join(root, _HOOKS))
        found += installing.switched_off_by_strongest(
            os.path.join(root, ".github", "copilot", "settings.local.json"),
            os.path.join(root, ".github", "copilot", "settings.json"),
            os.path.join(copilot_home(), "settings.json"),
            config,
        )
        trusted = text_parts(installing.settings_in(config).get("trustedFolders"))
        only_vscode = _used_in_vscode() and not os.path.exists(config)
        is_trusted = any(lies_under(root, os.path.realpath(name)) for name in trusted if name)
        if not (only_vscode or is_trusted):
            message = "Copilot runs no hook here until you trust this folder."
            found.append(Ailment(message, "Start `copilot` here, and have it remember the folder."))
        return found


def _used_in_vscode() -> bool:
    users = map(os.path.dirname, vscode_storage())
    return any(
        os.path.isdir(os.path.join(user, "globalStorage", "github.copilot-chat")) for user in users
    )


def _hook_changes(installation: Installation) -> list[FileChange]:
    path = os.path.join(installation.root, _HOOKS)
    settings = installing.planned_settings(installation, path)
    settings.put(("version",), 1)
    command = installing.shared_command(installation)
    windows = installing.powershell_command(AGENT)
    for event, matcher in _EVENTS.items():
        if entries := installing.our_flat_entries(settings, AGENT, event, "bash", command):
            settings.put(("hooks", event, entries[0], "bash"), command)
            settings.put(("hooks", event, entries[0], "powershell"), windows)
            continue
        hook = {"type": "command", "bash": command, "powershell": windows}
        options = {"timeoutSec": _TIMEOUT_SECONDS, **({"matcher": matcher} if matcher else {})}
        settings.append(("hooks", event), hook | options)
    return installing.file_change(installation, path, settings.content(), "hooks")


def _pointer_changes(installation: Installation) -> list[FileChange]:
    paths = [os.path.join(installation.root, name) for name in _INSTRUCTIONS]
    common, own = paths[:2]
    if holder := next((path for path in paths if installing.has_pointer(installation, path)), None):
        # The other files' pointers are kept up to date by their own agents.
        return installing.pointer_changes(installation, holder) if holder in (common, own) else []
    shares = installing.may_create_agents_file(installation.root)
    shares = shares and installing.may_write(installation, common)
    return installing.pointer_changes(installation, common if shares else own)
