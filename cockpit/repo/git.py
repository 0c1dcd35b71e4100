"""Runs git. Every other module asks git through this one."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from cockpit.base.errors import CockpitError

_INHERITED = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX", "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)  # fmt: skip
"""What git exports to a program that it starts. Each changes which repo or paths a call means."""

# A partial clone would go to the network for what it lacks. Older gits know only the second.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
# What the user has chosen for these would change the output.
_SETTINGS = (
    "-c", "diff.autoRefreshIndex=false", "-c", "diff.renames=false", "-c", "log.showRoot=true",
    "-c", "log.showSignature=false", "-c", "log.follow=false", "-c", "i18n.logOutputEncoding=UTF-8",
)  # fmt: skip
_READ_SECONDS = 20


class GitResult(NamedTuple):
    worked: bool
    output: str
    """What it printed if it worked, and its complaint if not."""


def run_git(root: str, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Asks git something, offline and with no lock. None if it fails, hangs or is not installed."""
    done = _run(root, (*_SETTINGS, *arguments), _OFFLINE, stdin, _READ_SECONDS)
    return done[1] if done and done[0] == 0 else None


def run_git_as_user(root: str, *arguments: str, **variables: str) -> GitResult:
    """For a command that a person asked for: with their settings, the network and no time limit."""
    done = _run(root, arguments, variables, b"", None)
    if done is None:
        raise CockpitError("git is not on PATH.", "Install git, then try again.")
    status, output, complaint = done
    printed = output if status == 0 else complaint or output
    return GitResult(status == 0, printed.decode(errors="surrogateescape").removesuffix("\n"))


def git_text(root: str, *arguments: str) -> str | None:
    output = run_git(root, *arguments)
    return None if output is None else output.decode(errors="replace").strip(" \t\r\n")


def git_paths(root: str, *arguments: str) -> set[str] | None:
    """The paths that a command prints with `-z`. None if it fails."""
    output = run_git(root, *arguments)
    return None if output is None else set(os.fsdecode(output).split("\0")) - {""}


def git_objects(root: str, names: Iterable[str]) -> Iterator[tuple[str, str, bytes]]:
    """The id, type and content of each, in order. The type of one that git lacks is `missing`."""
    lines = os.fsencode("".join(f"{name}\n" for name in names))
    output = run_git(root, "cat-file", "--batch", "--buffer", stdin=lines) if lines else None
    start = 0
    while output and (end := output.find(b"\n", start)) >= 0:
        *words, last = os.fsdecode(output[start:end]).split(" ")
        if last.isdecimal():
            start = end + int(last) + 2
            yield words[0], words[1], output[end + 1 : start - 1]
        else:
            start = end + 1
            yield "", "missing", b""


def git_refuses(root: str) -> bool:
    """Of a checkout: as when another user owns it, or its format is newer than this git."""
    return git_is_installed() and run_git(root, "rev-parse", "--git-dir") is None


def git_is_installed() -> bool:
    return any(
        os.path.isfile(os.path.join(folder, name))
        for folder in os.get_exec_path()
        for name in ("git", "git.exe")
    )


def _run(
    root: str,
    arguments: Sequence[str],
    variables: Mapping[str, str],
    stdin: bytes,
    seconds: float | None,
) -> tuple[int, bytes, bytes] | None:
    """The exit status, stdout and stderr. None if git did not start, or did not end in time."""
    import subprocess  # slow to import, and most hooks never run git

    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    environment |= {**variables, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
    command = [_as_argument(word) for word in ("git", "-C", root, *arguments)]
    try:
        done = subprocess.run(
            command, input=stdin, env=environment, capture_output=True, timeout=seconds
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.returncode, done.stdout, done.stderr


def _as_argument(word: str) -> bytes:
    """A path from an item is UTF-8 even where the locale is not."""
    try:
        return os.fsencode(word)
    except UnicodeEncodeError:
        return word.encode(errors="replace")
