"""Works out every write that `init` would make, before any is made."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cockpit.agents import plugins, registry
from cockpit.agents.adapter import FileChange, Installation
from cockpit.agents.installing import current_content, is_tracked, pointer_changes
from cockpit.base import system
from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.paths import relative
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_refuses
from cockpit.repo.porcelain import is_ignored
from cockpit.store.paths import NEW_CONFIG, PERSONAL_IGNORES, TEAM_IGNORES, StorePaths, refuse_link

# The shell lines that agents run, and the two scripts in the local folder behind them.

PROBE = "COCKPIT_PROBE"
"""With this variable set, the script prints the version that it found and does nothing else."""
MCP_COMMAND = ("cockpit", "mcp")

_SCRIPT = """\
# Written by `cockpit init`. It runs with `python -I -S`, which skips most of Python's start-up.
import os
import sys

sys.path += {paths!a}
try:
    from cockpit.__main__ import main
except ImportError:  # the environment has been rebuilt since
    import site

    site.main()
    from cockpit.__main__ import main
if os.environ.get({probe!a}):  # `cockpit doctor` is asking
    try:
        import cockpit.workspace.workspace, yaml
        from cockpit.base.version import __version__

        print("cockpit", __version__)
    except Exception as error:
        print("a cockpit that cannot start (%s)" % error)
    sys.exit()
try:
    main()
except BaseException:  # whatever happens, the agent carries on
    pass
"""
# An agent may stand in a folder of someone else's that poses as a bare repo, and holds a script.
_COMMON_FOLDER = "git -c safe.bareRepository=explicit rev-parse --git-common-dir 2>/dev/null"


def _script_changes(paths: StorePaths) -> Iterator[FileChange]:
    """`hook.py` finds the package; `hook` finds Python, for lines that name no path."""
    package_home = os.path.abspath(__file__).rpartition(f"{os.sep}cockpit{os.sep}")[0]
    libraries = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    script = _SCRIPT.format(paths=list(dict.fromkeys([package_home, *libraries])), probe=PROBE)
    launcher = f'# Written by `cockpit init`.\nexec {_python()} "$0.py" "$@"\n'
    for name, content in (("hook.py", script.encode()), ("hook", os.fsencode(launcher))):
        yield from _changed(paths.in_local(name), content, "what the hooks run", personal=True)


def local_command(paths: StorePaths, *arguments: str) -> str:
    """The quickest line. It holds this machine's paths."""
    return _with_fallbacks(f"{_python()} {_quoted(paths.in_local('hook.py'))}", arguments)


def portable_command(checkout: Checkout, *arguments: str) -> str:
    """Outside a repo no file is tracked, and only a full path leads to the local folder."""
    if checkout.common_folder is None:
        return local_command(StorePaths.of(checkout), *arguments)
    return _with_fallbacks(f'sh "$({_COMMON_FOLDER})/cockpit/hook"', arguments)


def _with_fallbacks(program: str, arguments: tuple[str, ...]) -> str:
    # PATH serves after a reinstall elsewhere and in a container. `true`, as exit 2 would block.
    call = f"{system.shell_line(arguments)} 2>/dev/null"
    return f"{program} {call} || cockpit {call} || true"


def _python() -> str:
    return f"{_quoted(sys.executable)} -I -S"


def _quoted(path: str) -> str:
    # Git Bash eats backslashes.
    return system.shell_line([path.replace(os.sep, "/")])


# What `init` leaves for an agent to read. Every session pays for the pointer and description.

POINTER = """\
## Project memory

If no cockpit brief is in your context, read `.cockpit/HANDOFF.md` before you start. If that file \
is missing, read the files in `.cockpit/rules/` (a rule holds if its status is `open` or absent) \
and this branch's newest file in `.cockpit/checkpoints/`, where they exist.
"""

SKILL = """\
---
name: cockpit
description: Use after choosing between approaches, on abandoning one, or for a handoff or a PR.
---
# Write down what the log cannot show

Cockpit already sees your commands, failures and edits. It cannot see your reasons.

- **A decision** that a later session might reverse by mistake:
  `cockpit add decision "TITLE" --body "Why, and what was rejected" --file PATH`.
  Add `--supersedes ID` if it replaces an earlier one.
- **A dead end**, so that nobody tries it again:
  `cockpit add failure "Tried X" --body "Why it cannot work" --file PATH`.
- **A standing constraint** from the user: `cockpit add rule "TITLE"`. It waits for their word.

Run `cockpit search WORDS` first, and skip what is there or is plain from the code.

## Hand off

1. Set the next action: `cockpit list work`, then `cockpit edit ID --next "ACTION"`.
2. Run `cockpit checkpoint --yes -m "Where this stands"`, or for a person
   `cockpit handoff --yes --to NAME -m "What they need to know"`.

## Open a pull request

Put the output of `cockpit receipt` in its description, unchanged. It says what was tested.

Only a passing check closes an observed failure or gap. Without the `cockpit` command, write a
markdown file with one heading in `.cockpit/decisions/` or `.cockpit/failures/`.
"""


# Read by most agents that have no adapter. Creating it can switch off an agent's own file.
_COMMON_INSTRUCTIONS = "AGENTS.md"
_READ_BY_ALL = 32 * 1024
_GENERATED = b"/checkpoints/** linguist-generated=true gitlab-generated=true\n"


class InitOptions(NamedTuple):
    agents: tuple[str, ...] = ()
    personal: bool = False
    mcp: bool = False
    statusline: bool = False


def agents_in_use(root: str, known: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The first agent that cockpit knows, if there is no sign of any."""
    setups = registry.setups()
    found = tuple(name for name, setup in setups.items() if name in known or setup.detected(root))
    return found or (next(iter(setups)),)


def plan_setup(checkout: Checkout, choices: InitOptions) -> list[FileChange]:
    """One change per file. It raises if any file is unusable."""
    paths = StorePaths.of(checkout)
    refuse_link(paths.shared)
    require_git_to_answer(checkout)
    for_team = agents_changes(checkout, choices._replace(personal=False))
    wanted = agents_changes(checkout, choices) if choices.personal else for_team
    for change in wanted:
        _refuse_tracked_link(checkout.root, change.path)
    return [
        *_exclusions(checkout, wanted, for_team, personal=choices.personal),
        *_folder_changes(paths, choices.personal),
        *_script_changes(paths),
        *wanted,
    ]


def require_git_to_answer(checkout: Checkout) -> None:
    """A git that fails would otherwise be read as "not tracked" and "not changed"."""
    if checkout.git_folder and git_refuses(checkout.root):
        raise CockpitError(
            f"Git refuses {checkout.root}, so cockpit cannot tell what is tracked or changed.",
            "Run `git status` there to see why. In a container, it is often `safe.directory`.",
        )


def agents_changes(checkout: Checkout, choices: InitOptions) -> list[FileChange]:
    setups = registry.setups()
    if unknown := [name for name in choices.agents if name not in setups]:
        raise UsageError(f"Cannot connect {unknown[0]}.", f"Choose from {', '.join(setups)}.")
    changes: dict[str, FileChange] = {}

    def installation(agent: str) -> Installation:
        return Installation(
            checkout.root,
            local_command(StorePaths.of(checkout), "hook", agent),
            POINTER,
            choices.personal,
            portable_command(checkout, "hook", agent),
            SKILL,
            MCP_COMMAND if choices.mcp else (),
            {change.path: change.after for change in changes.values()},
        )

    for agent in choices.agents:
        try:
            _merge_changes(changes, setups[agent].plan(installation(agent)))
        except CockpitError:
            if agent not in plugins.faults:
                raise
    for agent, line in registry.status_lines().items():
        if choices.statusline and agent in choices.agents:
            command = local_command(StorePaths.of(checkout), "statusline")
            _merge_changes(changes, line.plan(installation(agent), command))
    instructions = os.path.join(checkout.root, _COMMON_INSTRUCTIONS)
    if os.path.isfile(instructions):
        _merge_changes(changes, pointer_changes(installation(""), instructions, _READ_BY_ALL))
    return [change for change in changes.values() if change.after != change.before]


def _merge_changes(changes: dict[str, FileChange], more: Iterable[FileChange]) -> None:
    for change in more:
        path = os.path.realpath(change.path)
        first = changes.get(path) or change._replace(before=current_content(path))
        purposes = [*first.purpose.split(", "), *change.purpose.split(", ")]
        changes[path] = first._replace(
            after=change.after,
            purpose=", ".join(dict.fromkeys(purposes)),
            personal=first.personal or change.personal,
        )


def _refuse_tracked_link(root: str, path: str) -> None:
    """A link to the user's dotfiles is followed. One that came with a clone could lead anywhere."""
    link, target = path, os.path.realpath(path)
    while relative(link, root) and relative(target, root) is None:
        if os.path.islink(link) and is_tracked(root, link):
            raise CockpitError(
                f"{link} is a tracked link that leads out of the repo, to {target}.",
                "Replace it with a real file or folder, or leave that agent out with --agent.",
            )
        link = os.path.dirname(link)


def _folder_changes(paths: StorePaths, personal: bool) -> list[FileChange]:
    changes = []
    ignores = None if os.path.islink(paths.ignores) else current_content(paths.ignores)
    if ignores is None or (ignores == PERSONAL_IGNORES and not personal):
        content = PERSONAL_IGNORES if personal else TEAM_IGNORES
        changes += _changed(paths.ignores, content, "what git leaves out", personal=False)
    if not os.path.lexists(paths.config) and (ignores in (None, PERSONAL_IGNORES) or not personal):
        changes += _changed(paths.config, NEW_CONFIG, "the team's settings", personal=False)
    path = os.path.join(paths.shared, ".gitattributes")
    attributes = b"" if os.path.islink(path) else current_content(path) or b""
    if not personal and b"checkpoints" not in attributes:
        content = attributes + b"\n" * (attributes[-1:] not in b"\n") + _GENERATED
        changes += _changed(path, content, "folds checkpoints in reviews", personal=False)
    return changes


def _changed(path: str, content: bytes, purpose: str, *, personal: bool) -> list[FileChange]:
    before = None if os.path.islink(path) else current_content(path)
    return [] if before == content else [FileChange(path, before, content, purpose, personal)]


# Keeps personal files out of git through `.git/info/exclude`, which is never committed.

# Each pattern follows one of these, so that cockpit can tell its own lines.
_THIS_MACHINE = b"# cockpit: holds this machine's paths\n"
_PERSONAL = b"# cockpit: init --personal\n"
_LEFT_BY_UNINIT = b"# holds your own settings\n"


def exclude_file(checkout: Checkout) -> str | None:
    return checkout.common_folder and os.path.join(checkout.common_folder, "info", "exclude")


def still_excluding(root: str, before: bytes, after: bytes, kept: Iterable[str]) -> bytes:
    """For `uninit`: `after`, with a line for each kept file that was never to be shared."""
    for name in filter(None, (_name_for_git(root, path) for path in kept)):
        if _with_pattern(b"", _THIS_MACHINE, name) in before:
            after = _with_pattern(after, _LEFT_BY_UNINIT, name)
    return after


def _exclusions(
    checkout: Checkout,
    changes: Sequence[FileChange],
    for_team: Sequence[FileChange],
    *,
    personal: bool,
) -> list[FileChange]:
    if (path := exclude_file(checkout)) is None:
        return []
    before = current_content(path)
    after = (before or b"") if personal else _without(before or b"", _PERSONAL)
    never_shared = {change.path for change in for_team if change.personal}
    for change in changes:
        name = _name_for_git(checkout.root, change.path)
        # Hiding a file that is already listed as untracked would change `git status` too.
        listed = personal and change.before is not None
        if change.personal and name and not listed and not is_ignored(checkout.root, name):
            label = _THIS_MACHINE if change.path in never_shared else _PERSONAL
            after = _with_pattern(after, label, name)
    if after == (before or b""):
        return []
    return [FileChange(path, before, after, "keeps personal files out of git", personal=True)]


def _name_for_git(root: str, path: str) -> str | None:
    """Git follows no link, so it sees a file under its real name."""
    return relative(os.path.realpath(path), root) or relative(path, root)


def _with_pattern(content: bytes, label: bytes, name: str) -> bytes:
    ending = b"" if content.endswith(b"\n") or not content else b"\n"
    return content + ending + label + b"/" + os.fsencode(name) + b"\n"


def _without(content: bytes, label: bytes) -> bytes:
    first, *labelled = content.split(label)
    return first + b"".join(rest.partition(b"\n")[2] for rest in labelled)
