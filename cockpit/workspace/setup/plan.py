"""Works out every write that `init` would make, before any is made."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from cockpit.agents import plugins, registry
from cockpit.agents.adapter import FileChange, Installation
from cockpit.agents.installing import current_content, is_tracked, pointer_changes
from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.files import relative
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_refuses
from cockpit.store.places import NEW_CONFIG, PERSONAL_IGNORES, TEAM_IGNORES, Places, refuse_link
from cockpit.workspace.setup import launchers
from cockpit.workspace.setup.excludes import exclusions
from cockpit.workspace.setup.texts import POINTER, SKILL

# Read by most agents that have no adapter. Creating it can switch off an agent's own file.
_COMMON_INSTRUCTIONS = "AGENTS.md"
_READ_BY_ALL = 32 * 1024
_GENERATED = b"/checkpoints/** linguist-generated=true gitlab-generated=true\n"


class Choices(NamedTuple):
    agents: tuple[str, ...] = ()
    personal: bool = False
    mcp: bool = False
    statusline: bool = False


def agents_in_use(root: str, known: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The first agent that cockpit knows, if there is no sign of any."""
    setups = registry.setups()
    found = tuple(name for name, setup in setups.items() if name in known or setup.detected(root))
    return found or (next(iter(setups)),)


def plan_setup(checkout: Checkout, choices: Choices) -> list[FileChange]:
    """One change per file. It raises if any file is unusable."""
    places = Places.of(checkout)
    refuse_link(places.shared)
    require_git_to_answer(checkout)
    for_team = agents_changes(checkout, choices._replace(personal=False))
    wanted = agents_changes(checkout, choices) if choices.personal else for_team
    for change in wanted:
        _refuse_strangers_link(checkout.root, change.path)
    return [
        *exclusions(checkout, wanted, for_team, personal=choices.personal),
        *_folder_changes(places, choices.personal),
        *_script_changes(places),
        *wanted,
    ]


def require_git_to_answer(checkout: Checkout) -> None:
    """Its silence would pass for "not tracked" and "not changed"."""
    if checkout.git_folder and git_refuses(checkout.root):
        raise CockpitError(
            f"Git refuses {checkout.root}, so cockpit cannot tell what is tracked or changed.",
            "Run `git status` there to see why. In a container, it is often `safe.directory`.",
        )


def agents_changes(checkout: Checkout, choices: Choices) -> list[FileChange]:
    setups = registry.setups()
    if unknown := [name for name in choices.agents if name not in setups]:
        raise UsageError(f"Cannot connect {unknown[0]}.", f"Choose from {', '.join(setups)}.")
    changes: dict[str, FileChange] = {}

    def installation(agent: str) -> Installation:
        return Installation(
            checkout.root,
            launchers.local_command(Places.of(checkout), "hook", agent),
            POINTER,
            choices.personal,
            launchers.portable_command(checkout, "hook", agent),
            SKILL,
            launchers.MCP_COMMAND if choices.mcp else (),
            {change.path: change.after for change in changes.values()},
        )

    for agent in choices.agents:
        try:
            _fold(changes, setups[agent].plan(installation(agent)))
        except CockpitError:
            if agent not in plugins.faults:
                raise
    for agent, line in registry.status_lines().items():
        if choices.statusline and agent in choices.agents:
            command = launchers.local_command(Places.of(checkout), "statusline")
            _fold(changes, line.plan(installation(agent), command))
    instructions = os.path.join(checkout.root, _COMMON_INSTRUCTIONS)
    if os.path.isfile(instructions):
        _fold(changes, pointer_changes(installation(""), instructions, _READ_BY_ALL))
    return [change for change in changes.values() if change.after != change.before]


def _script_changes(places: Places) -> list[FileChange]:
    return [
        change
        for path, content in launchers.scripts(places).items()
        for change in _changed(path, content, "what the hooks run", personal=True)
    ]


def _fold(changes: dict[str, FileChange], more: Iterable[FileChange]) -> None:
    for change in more:
        path = os.path.realpath(change.path)
        first = changes.get(path) or change._replace(before=current_content(path))
        purposes = [*first.purpose.split(", "), *change.purpose.split(", ")]
        changes[path] = first._replace(
            after=change.after,
            purpose=", ".join(dict.fromkeys(purposes)),
            personal=first.personal or change.personal,
        )


def _refuse_strangers_link(root: str, path: str) -> None:
    """A link to the user's dotfiles is followed. One that came with a clone could lead anywhere."""
    link, target = path, os.path.realpath(path)
    while relative(link, root) and relative(target, root) is None:
        if os.path.islink(link) and is_tracked(root, link):
            raise CockpitError(
                f"{link} is a tracked link that leads out of the repo, to {target}.",
                "Replace it with a real file or folder, or leave that agent out with --agent.",
            )
        link = os.path.dirname(link)


def _folder_changes(places: Places, personal: bool) -> list[FileChange]:
    changes = []
    ignores = None if os.path.islink(places.ignores) else current_content(places.ignores)
    if ignores is None or (ignores == PERSONAL_IGNORES and not personal):
        content = PERSONAL_IGNORES if personal else TEAM_IGNORES
        changes += _changed(places.ignores, content, "what git leaves out", personal=False)
    if not os.path.lexists(places.config) and (ignores in (None, PERSONAL_IGNORES) or not personal):
        changes += _changed(places.config, NEW_CONFIG, "the team's settings", personal=False)
    path = os.path.join(places.shared, ".gitattributes")
    attributes = b"" if os.path.islink(path) else current_content(path) or b""
    if not personal and b"checkpoints" not in attributes:
        content = attributes + b"\n" * (attributes[-1:] not in b"\n") + _GENERATED
        changes += _changed(path, content, "folds checkpoints in reviews", personal=False)
    return changes


def _changed(path: str, content: bytes, purpose: str, *, personal: bool) -> list[FileChange]:
    before = None if os.path.islink(path) else current_content(path)
    return [] if before == content else [FileChange(path, before, content, purpose, personal)]
