"""Connects Codex to a repo's cockpit."""

import hashlib
import json
import os
import re
import sys
import tomllib
from collections.abc import Iterator

from cockpit.agents import installing
from cockpit.agents.adapter import Ailment, FileChange, Installation, Json
from cockpit.agents.codex.client import AGENT, CONTEXT_LIMIT
from cockpit.agents.fields import integer, mapping, nested, text_parts
from cockpit.agents.folders import codex_home
from cockpit.agents.json_file import JsonFile
from cockpit.base.errors import CockpitError
from cockpit.repo.git import git_text

_PROJECT_CONFIG = os.path.join(".codex", "config.toml")
_HOOKS = os.path.join(".codex", "hooks.json")
_ADDS_CONTEXT = {"timeout": 10, "additionalContextLimit": CONTEXT_LIMIT}
# Each event's matcher and options. A change here makes every user trust the hook again.
_EVENTS: dict[str, tuple[str | None, Json]] = {
    "SessionStart": (None, _ADDS_CONTEXT),
    "UserPromptSubmit": (None, _ADDS_CONTEXT),
    "PreToolUse": ("Bash|apply_patch", _ADDS_CONTEXT),
    "Stop": (None, {"timeout": 10}),
    "PreCompact": (None, {"timeout": 10}),
    "SessionEnd": (None, {"timeout": 3}),  # the most that the client allows
    "PermissionRequest": (None, {"timeout": 10}),
}
# The second is an older name, which the first outranks.
_SWITCHES = ("hooks", "codex_hooks")
_INSTRUCTION_BYTES = 32_768
_REVIEW = "Start `codex` here and trust them when it asks, or under `/hooks`."


class CodexSetup:
    def plan(self, installation: Installation) -> list[FileChange]:
        return [
            *_hook_changes(installation),
            *_pointer_changes(installation),
            *installing.skill_changes(
                installation, installing.SHARED_SKILLS, os.path.join(".codex", "skills")
            ),
            *_server_changes(installation),
        ]

    def connected(self, root: str) -> bool:
        return installing.is_hooked(os.path.join(root, _HOOKS), AGENT, "SessionStart")

    def detected(self, root: str) -> bool:
        return installing.any_exists(root, ".codex", codex_home())

    def ailments(self, root: str) -> list[Ailment]:
        if not self.connected(root):
            return installing.left_alone(root, os.path.join(root, _HOOKS))
        main = _checkouts(root)[-1]
        if os.path.isfile(os.path.join(root, ".git")) and _lacks_hooks(main):
            message = "In a linked worktree, Codex runs only the main checkout's hooks."
            return [Ailment(message, f"Run `cockpit init --agent {AGENT}` in {main} too.")]
        return [*installing.not_on_windows_path("Codex"), *_switched_off(root), *_untrusted(root)]


def _lacks_hooks(main: str) -> bool:
    """A submodule or a bare repo's worktree has no main checkout to lack them."""
    hooked = installing.is_hooked(os.path.join(main, _HOOKS), AGENT, "SessionStart")
    return os.path.isdir(os.path.join(main, ".git")) and not hooked


def _hook_changes(installation: Installation) -> list[FileChange]:
    path = os.path.join(installation.root, _HOOKS)
    settings = installing.planned_settings(installation, path)
    command = installing.shared_command(installation)
    # Either PowerShell or cmd may be given this line.
    windows = f'powershell -NoProfile -Command "{installing.powershell_command(AGENT)}"'
    hook = {"type": "command", "command": command, "commandWindows": windows}
    for event, (matcher, options) in _EVENTS.items():
        installing.add_hook(settings, AGENT, event, hook | options, matcher)
    return installing.file_change(installation, path, settings.content(), "hooks")


def _pointer_changes(installation: Installation) -> list[FileChange]:
    root = installation.root
    users, projects = (_config_in(path) or {} for path in _config_paths(root))
    chosen = users | projects
    fallbacks = text_parts(chosen.get("project_doc_fallback_filenames"))
    # The client reads only the first of these that it finds.
    paths = (os.path.join(root, name) for name in ("AGENTS.override.md", "AGENTS.md"))
    path = next((path for path in paths if installing.planned_content(installation, path)), None)
    if path is None and not installing.may_create_agents_file(root, fallbacks):
        return []
    limit = integer(chosen.get("project_doc_max_bytes")) or _INSTRUCTION_BYTES
    return installing.pointer_changes(installation, path or os.path.join(root, "AGENTS.md"), limit)


def _config_paths(root: str) -> list[str]:
    return [_user_config_path(), os.path.join(root, _PROJECT_CONFIG)]


def _switched_off(root: str) -> Iterator[Ailment]:
    for path in reversed(_config_paths(root)):
        features = nested(_config_in(path), "features")
        if name := next((name for name in _SWITCHES if name in features), None):
            if features[name] is False:
                yield Ailment(f"{path} switches off every hook.", f"Remove `{name} = false`.")
            return


def _untrusted(root: str) -> Iterator[Ailment]:
    chosen, checkouts = _config_in(_user_config_path()), _checkouts(root)
    if chosen is None:
        message = f"Cannot tell from {_user_config_path()} whether Codex trusts the hooks."
        yield Ailment(message, _REVIEW, broken=False)
        return
    projects = mapping(chosen.get("projects"))
    levels = (mapping(projects.get(folder)).get("trust_level") for folder in checkouts)
    if next(filter(None, levels), None) != "trusted":
        yield Ailment(
            "Codex runs no hook here until you trust this folder and cockpit's hooks.", _REVIEW
        )
        return
    path = os.path.join(root, _HOOKS)
    settings = JsonFile(path, installing.current_content(path))
    files = [os.path.join(folder, _HOOKS) for folder in checkouts]
    untrusted, changed = [], []
    for event in _EVENTS:
        for keys, matcher in installing.our_entries(settings, AGENT, event).items():
            state = _hook_state(chosen, files, event, keys[2], keys[4])
            if "trusted_hash" not in state or state.get("enabled") is False:
                untrusted.append(event)
            elif state["trusted_hash"] != hook_hash(event, matcher, settings.get(keys, dict)):
                changed.append(event)
    if untrusted:
        yield Ailment(
            f"Codex skips hooks that you have not trusted: {', '.join(untrusted)}.", _REVIEW
        )
    if changed:
        # Another version of the client may fingerprint them in another way.
        message = f"Hooks seem to have changed since you trusted them: {', '.join(changed)}."
        yield Ailment(message, _REVIEW, broken=False)


def _checkouts(root: str) -> list[str]:
    """A linked worktree also has the trust that was given to the main one."""
    common = git_text(root, "rev-parse", "--git-common-dir") or ".git"
    main = os.path.dirname(os.path.realpath(os.path.join(root, common)))
    return [root, os.path.realpath(root), main]


# Codex's TOML settings: what the user trusts, and the MCP entry.


def _user_config_path() -> str:
    return os.path.join(codex_home(), "config.toml")


def _config_in(path: str) -> Json | None:
    """None if it cannot be read, which may be no fault: the client's TOML may be newer."""
    try:
        return _parsed(path, installing.current_content(path))
    except CockpitError:
        return None


def _hook_state(config: Json, files: list[str], event: str, group: object, index: object) -> Json:
    """What the user chose in the client's review of the hook at this position."""
    states = nested(config, "hooks", "state")
    keys = (f"{file}:{_snake(event)}:{group}:{index}" for file in files)
    return next((mapping(states[key]) for key in keys if key in states), {})


def hook_hash(event: str, matcher: str | None, hook: Json) -> str:
    """The client's fingerprint of an entry. Trust lapses when it changes."""
    hook = dict(hook)
    if (windows := hook.pop("commandWindows", None)) and sys.platform == "win32":
        hook["command"] = windows
    identity: Json = {"event_name": _snake(event), "hooks": [{"async": False, **hook}]}
    if matcher:
        identity["matcher"] = matcher
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(canonical.encode(errors="replace")).hexdigest()


def _server_changes(installation: Installation) -> list[FileChange]:
    if not installation.mcp_command:
        return []
    path = os.path.join(installation.root, _PROJECT_CONFIG)
    content = installing.planned_content(installation, path) or b""
    if installing.SERVER_NAME in mapping(_parsed(path, content).get("mcp_servers")):
        return []
    program, *arguments = (
        json.dumps(word, ensure_ascii=False) for word in installation.mcp_command
    )
    table = f"[mcp_servers.{installing.SERVER_NAME}]\n"
    table += f"command = {program}\nargs = [{', '.join(arguments)}]\n"
    gap = "\n" * (1 if content.endswith(b"\n") else 2) if content else ""
    newline = "\r\n" if b"\r\n" in content else "\n"
    after = content + (gap + table).replace("\n", newline).encode()
    try:
        _parsed(path, after)
    except CockpitError as error:
        raise CockpitError(
            f"Cannot add a server to {path}: `mcp_servers` is written inline.",
            "Write it as `[mcp_servers.NAME]` tables and try again.",
        ) from error
    return installing.file_change(installation, path, after, "MCP server")


def _parsed(path: str, content: bytes | None) -> Json:
    try:
        return tomllib.loads((content or b"").decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        message = f"Cannot read {path}: it is not valid TOML ({error})."
        raise CockpitError(message, "Fix the file and try again.") from error


def _snake(event: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
