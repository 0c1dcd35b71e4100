"""What connecting any agent involves: its files, the pointer, the skill and the MCP entry."""

import os
import re
import shutil
import sys
from collections.abc import Iterable
from itertools import islice

from cockpit.agents.adapter import Ailment, FileChange, Installation, Json
from cockpit.agents.json_file import JsonFile, Key
from cockpit.base.errors import CockpitError
from cockpit.repo.git import run_git

_BEGIN, _END = b"<!-- cockpit -->", b"<!-- /cockpit -->"
_BOM = b"\xef\xbb\xbf"
# OpenCode reads these only where there is no AGENTS.md.
_FALLBACK_FILES = ("CLAUDE.md", "CONTEXT.md")

SERVER_NAME = "cockpit"
SHARED_SKILLS = os.path.join(".agents", "skills")


def current_content(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None
    except NotADirectoryError as error:
        # Codex's Linux sandbox has been known to leave an empty file named `.codex`.
        blocker = path
        while not os.path.lexists(blocker):
            blocker = os.path.dirname(blocker)
        message = f"{blocker} is a file, and an agent's settings need a folder of that name."
        raise CockpitError(message, "Delete or rename it, then try again.") from error
    except OSError as error:
        message = f"Cannot read {path}: {error.strerror}."
        raise CockpitError(message, "Fix that and try again.") from error


def settings_in(path: str) -> Json:
    """Empty if there is no such file."""
    settings: Json = JsonFile(path, current_content(path), comments=True).get((), dict)
    return settings


def planned_content(installation: Installation, path: str) -> bytes | None:
    """What the file will hold after the earlier plans, under this name or a link's."""
    target = os.path.realpath(path)
    earlier = installation.earlier
    planned = [earlier[name] for name in earlier if os.path.realpath(name) == target]
    return planned[-1] if planned else current_content(path)


def planned_settings(installation: Installation, path: str, *, comments: bool = False) -> JsonFile:
    return JsonFile(path, planned_content(installation, path), comments=comments)


def any_exists(root: str, *paths: str) -> bool:
    """Each path is absolute, or starts from `root`."""
    return any(os.path.exists(os.path.join(root, path)) for path in paths)


def may_write(installation: Installation, path: str) -> bool:
    return not (installation.personal and is_tracked(installation.root, path))


def file_change(
    installation: Installation, path: str, after: bytes, purpose: str
) -> list[FileChange]:
    """For a file that a team may share. A personal set-up leaves a tracked one alone."""
    before = planned_content(installation, path)
    if after == before or not may_write(installation, path):
        return []
    return [FileChange(path, before, after, purpose, installation.personal)]


def shared_command(installation: Installation) -> str:
    return installation.portable_hook_command or installation.hook_command


def left_alone(root: str, path: str) -> list[Ailment]:
    """Explains hooks that are missing because `--personal` does not change a tracked file."""
    if not is_tracked(root, path):
        return []
    message = f"{path} has no hooks of cockpit's: it is tracked, so `--personal` leaves it alone."
    return [Ailment(message, "Run `cockpit init` without `--personal`.")]


def without_posix_shell(client: str) -> list[Ailment]:
    """For a client that gives its hooks to PowerShell or cmd on Windows."""
    if sys.platform != "win32":
        return []
    message = f"On Windows, {client} does not run hooks through `sh`, which cockpit's need."
    return [Ailment(message, f"Run {client} in WSL, or rely on the pointer.", broken=False)]


def powershell_command(agent: str) -> str:
    """A hook for Windows. It exits 0 whatever happens, and has no `$` for a shell to expand."""
    return f"try {{ cockpit hook {agent} }} catch {{}}; exit 0"


def not_on_windows_path(client: str) -> list[Ailment]:
    """For a client that runs `powershell_command`."""
    if sys.platform != "win32" or shutil.which("cockpit"):
        return []
    message = f"On Windows, {client}'s hooks run `cockpit`, which is not on PATH."
    return [Ailment(message, "Install it with pipx or `uv tool`.")]


def switched_off_in(*paths: str) -> list[Ailment]:
    return [
        Ailment(f"{path} switches off every hook.", "Remove `disableAllHooks` from it.")
        for path in paths
        if settings_in(path).get("disableAllHooks") is True
    ]


def switched_off_by_strongest(*paths: str) -> list[Ailment]:
    """For a client in which the first of these files to name the switch decides."""
    deciding = (path for path in paths if "disableAllHooks" in settings_in(path))
    return switched_off_in(*islice(deciding, 1))


def is_tracked(root: str, path: str) -> bool:
    """Also true of a link to a tracked file, as writing would change that file."""
    names = {os.path.relpath(path, root)}
    target = os.path.relpath(os.path.realpath(path), os.path.realpath(root))
    if not target.startswith(os.pardir + os.sep):
        names.add(target)
    return any(run_git(root, "ls-files", "--", f":(literal){name}") for name in names)


def is_our_hook(command: object, agent: str) -> bool:
    """Whether a shell line ends in `hook <agent>`, apart from redirections and fallbacks."""
    ending = rf"""\shook\s+{re.escape(agent)}["']?\s*(?:$|\d?[<>]|[|&;])"""
    return isinstance(command, str) and "cockpit" in command and bool(re.search(ending, command))


def calls_our_hook(path: str, agent: str) -> bool:
    """For a file that cockpit writes whole."""
    return is_our_hook((current_content(path) or b"").decode("utf-8", "replace"), agent)


def has_pointer(installation: Installation, path: str) -> bool:
    return _BEGIN in (planned_content(installation, path) or b"")


def holds_only_pointer(path: str) -> bool:
    try:
        content = (current_content(path) or b"").strip()
    except CockpitError:
        return False
    return content.startswith(_BEGIN) and content.partition(_END)[1:] == (_END, b"")


def may_create_agents_file(root: str, fallbacks: Iterable[str] = ()) -> bool:
    """Whether AGENTS.md is there, or can appear without switching off another file."""
    return any_exists(root, "AGENTS.md") or not any_exists(root, *_FALLBACK_FILES, *fallbacks)


def pointer_changes(
    installation: Installation, path: str, read_up_to: int | None = None
) -> list[FileChange]:
    """The pointer goes between two marks, and whatever else the file holds stays.

    It goes last, or first where an agent that stops after `read_up_to` bytes would miss it.
    """
    content = planned_content(installation, path) or b""
    if b"\0" in content and may_write(installation, path):
        message = f"Cannot add the pointer to {path}: it seems to be UTF-16."
        raise CockpitError(message, "Save it as UTF-8, which agents read, and try again.")
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    block = newline.join([_BEGIN, *installation.pointer.strip().encode().split(b"\n"), _END])
    if (begun := content.find(_BEGIN)) >= 0 and (end := content.find(_END, begun)) >= 0:
        head, tail = content[:end].rpartition(_BEGIN)[0], content[end + len(_END) :]
        others = head + tail.removeprefix(newline)
    else:
        gap = newline * (1 if content.endswith(b"\n") else 2) if content else b""
        head, tail, others = content + gap, newline, content
    if read_up_to and len(head + block) > read_up_to:
        head = _BOM if others.startswith(_BOM) else b""
        tail = newline * 2 + others.removeprefix(_BOM)
    return file_change(installation, path, head + block + tail, "pointer to the brief")


def skill_changes(installation: Installation, folder: str, *also_read: str) -> list[FileChange]:
    """Nothing if the agent finds the skill already: people may have reworded it."""
    paths = [
        os.path.join(installation.root, name, "cockpit", "SKILL.md")
        for name in (folder, *also_read)
    ]
    if not installation.skill or any(planned_content(installation, path) for path in paths):
        return []
    return file_change(installation, paths[0], installation.skill.encode(), "skill")


def add_server(settings: JsonFile, command: tuple[str, ...]) -> None:
    """An entry that is there stays as it is."""
    if command and SERVER_NAME not in settings.get(("mcpServers",), dict):
        settings.put(("mcpServers", SERVER_NAME), {"command": command[0], "args": command[1:]})


def mcp_changes(installation: Installation, path: str) -> list[FileChange]:
    if not installation.mcp_command:
        return []
    settings = planned_settings(installation, path)
    add_server(settings, installation.mcp_command)
    return file_change(installation, path, settings.content(), "MCP server")


def pointer_in_agents_md(installation: Installation) -> list[FileChange] | None:
    """None if there is no such file that may hold it."""
    shared = os.path.join(installation.root, "AGENTS.md")
    if has_pointer(installation, shared):
        return []
    if os.path.exists(shared) and may_write(installation, shared):
        return pointer_changes(installation, shared)
    return None


# Hooks, in a table of the shape `hooks.<event>[].hooks[]`.


def add_hook(
    settings: JsonFile, agent: str, event: str, hook: Json, matcher: str | None = None
) -> None:
    """Updates cockpit's entry where it stands, or adds one last: Codex trusts by position."""
    entries = our_entries(settings, agent, event, hook["command"])
    for keys in entries:
        for name, value in hook.items():
            settings.put((*keys, name), value)
    # An entry that someone has narrowed stays, beside one that misses nothing.
    if not {None, "", "*", matcher} & set(entries.values()):
        group = {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}
        settings.append(("hooks", event), group)


def our_entries(
    settings: JsonFile, agent: str, event: str, command: str = ""
) -> dict[tuple[Key, ...], str | None]:
    """Where each of cockpit's hooks for this event is, and its group's matcher."""
    settings.get(("hooks",), dict)
    found: dict[tuple[Key, ...], str | None] = {}
    for group in range(len(settings.get(("hooks", event), list))):
        keys: tuple[Key, ...] = ("hooks", event, group)
        matcher = settings.get(keys, dict).get("matcher")
        for index in range(len(settings.get((*keys, "hooks"), list))):
            line = settings.get((*keys, "hooks", index), dict).get("command")
            if _is_ours(line, agent, command):
                found[*keys, "hooks", index] = None if matcher is None else str(matcher)
    return found


# Hooks, in a table of the shape `hooks.<event>[]`, each with its shell line under `field`.


def our_flat_entries(
    settings: JsonFile, agent: str, event: str, field: str, command: str = ""
) -> list[int]:
    settings.get(("hooks",), dict)
    count = len(settings.get(("hooks", event), list))
    lines = (settings.get(("hooks", event, index), dict).get(field) for index in range(count))
    return [index for index, line in enumerate(lines) if _is_ours(line, agent, command)]


# Hooks, in a table of either shape.


def is_hooked(
    path: str, agent: str, event: str, *, flat_field: str = "", comments: bool = False
) -> bool:
    try:
        settings = JsonFile(path, current_content(path), comments=comments)
        if flat_field:
            return bool(our_flat_entries(settings, agent, event, flat_field))
        return bool(our_entries(settings, agent, event))
    except CockpitError:
        return False


def _is_ours(line: object, agent: str, command: str) -> bool:
    return is_our_hook(line, agent) or bool(command and line == command)
