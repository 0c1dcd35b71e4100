"""One simple command of a shell line, and paths as a log spells them."""

import posixpath
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import NamedTuple

from cockpit.base.paths import relative
from cockpit.base.text import lazy_pattern


class Redirection(NamedTuple):
    operator: str
    """With its descriptor, as written: `>`, `2>&`, `<<`."""
    target: str
    """For a heredoc, its body."""


class Command(NamedTuple):
    words: tuple[str, ...]
    """The program and its arguments, unquoted, without `env` and `wrappers`. Never empty."""
    program: str
    env: tuple[str, ...]
    wrappers: tuple[tuple[str, ...], ...]
    folder: str
    """Where it took effect, after `cd` and `git -C`: absolute, or from where the line began."""
    shell_folder: str
    packages: tuple[str, ...]
    redirections: tuple[Redirection, ...]
    prepared_by: tuple["Command", ...]
    """The earlier `source` and `export` commands that were in force."""
    filters: tuple[tuple[str, ...], ...]
    """The words of the commands that its output was piped through."""
    piped_into: bool
    passes_with_line: bool
    """If the line exited 0, this ran and exited 0."""
    may_fail_line: bool
    """If the line exited otherwise, the status may be this command's."""
    needs: int | None
    """The index of the command that had to succeed for this one to start."""
    conditional: bool
    """It follows `||` or lies in an `if` or a loop, so it may not have run."""

    @property
    def launchers(self) -> list[str]:
        """The programs of its `wrappers`, as written."""
        return [wrapper[0] for wrapper in self.wrappers]


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


@lru_cache(maxsize=512)
def program_of(word: str) -> str:
    """`.venv\\Scripts\\pytest.exe` and `eslint@9` are `pytest` and `eslint`."""
    name = word.replace("\\", "/").rpartition("/")[2]
    for suffix in (".exe", ".cmd", ".bat"):
        name = name.removesuffix(suffix)
    name = name.partition("@")[0] or name
    return "python" if name.rstrip("0123456789.") in ("python", "py", "pypy") else name


def leading_options(
    words: Sequence[str], valued: Container[str], start: int = 0
) -> tuple[list[tuple[str, str]], int]:
    """The options from `start`, with their values, and the index of the word after them."""
    options = []
    at = start
    while at < len(words) and words[at].startswith("-") and words[at] != "-":
        flag, equals, value = words[at].partition("=")
        at += 1
        if not equals and flag in valued and at < len(words):
            value = words[at]
            at += 1
        options.append((flag, value))
    return options, at


def split_options(
    words: Sequence[str], valued: Container[str] = ()
) -> tuple[list[tuple[str, str]], list[str]]:
    """All the options, with their values, and the operands among them."""
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    at = 0
    while at < len(words):
        if words[at].startswith("-"):
            found, at = leading_options(words, valued, at)
            options += found
        operands += words[at : at + 1]
        at += 1
    return options, operands


# Everyday programs, by the part that they play in a line.

SHELLS = names("sh bash zsh dash ksh pwsh powershell")
INTERPRETERS = names("python node ruby perl php tsx ts-node bun deno")
PACKAGE_MANAGERS = names("npm pnpm yarn bun")
TASK_RUNNERS = PACKAGE_MANAGERS | names(
    "make gmake just mise task turbo nx lerna tox nox rake rails gradle gradlew mvn mvnw composer"
    " deno hatch poe invoke mage sbt"
)
FORGE_CLIENTS = names("gh glab")
SEARCHES = names("grep egrep fgrep rg ag ack pgrep Select-String findstr")
LOOK_UPS = SEARCHES | names(
    "ls cat bat head tail sed awk find fd stat file wc diff cmp which whereis where type command"
    " test [ [[ nl tree readlink realpath du lsof ps jq yq printenv less sort uniq cut strings xxd"
    " Get-Content Get-ChildItem Test-Path dir Get-Item Get-ItemProperty Get-Command Get-Process"
    " Get-Location Get-FileHash Resolve-Path Select-Object Where-Object Sort-Object Measure-Object"
    " Format-Table Format-List Out-String"
)
GIT_LOOK_UPS = names(
    "grep diff show log status ls-files ls-tree cat-file rev-parse rev-list merge-base blame"
    " check-ignore show-ref describe config symbolic-ref for-each-ref"
)
HARMLESS = names("echo printf true : export unset set pwd sleep date tee tr exit popd wait")
"""These all but never fail, so they are not blamed for a line's failure."""
ORDINARY = (
    SHELLS
    | INTERPRETERS
    | LOOK_UPS
    | HARMLESS
    | names(
        "cd pushd git gh rm mv cp ln mkdir touch chmod man tldr info help hash alias kill pkill"
        " killall pidof pip pip3 brew apt apt-get apk dnf yum pacman gem source . open code vim"
        " curl wget ssh docker podman kubectl read local declare rmdir chown tar zip unzip rsync"
        " scp ping psql mysql mongosh sqlite3 createdb dropdb basename dirname tmux screen cloc"
        " nano vi nvim hg svn jj"
    )
)
"""What follows one of these is its operand, never a command that it runs here."""
NEVER_CHECKS = ORDINARY - SHELLS - INTERPRETERS


# Paths as a log spells them, perhaps on another machine. Nothing here asks the file system.

UNKNOWN = "/?"
"""Stands for a folder that the line does not spell out, such as `$DIR`."""
TOP = "/^"
"""Stands for the top of the repo, as in `cd $(git rev-parse --show-toplevel)`."""

_LONGEST = 1024
_DRIVE = lazy_pattern(r"/?([A-Za-z]):(?:/|$)")
_MOUNTED_DRIVE = lazy_pattern(r"(?:/mnt|/cygdrive)?/([A-Za-z])(?:/|$)")
_HOME = lazy_pattern(r"(?:/[a-z]:)?/(?:Users|home)/[^/]++|/root(?=/|$)")


@lru_cache(maxsize=512)
def joined(folder: str, path: str) -> str:
    """Where `path` leads from `folder`. `C:\\x` becomes `/c:/x`; `~` is kept."""
    path = path.replace("\\", "/")
    for spelling, meaning in (
        ("$(git rev-parse --show-toplevel)", TOP),
        ("$HOME", "/~"), ("${HOME}", "/~"), ("~", "/~"),
        ("$PWD", "."), ("${PWD}", "."), ("$(pwd)", "."),
    ):  # fmt: skip
        if path.startswith(spelling):
            path = meaning + path[len(spelling) :]
    if "$" in path or "`" in path or len(folder) + len(path) > _LONGEST:
        return UNKNOWN
    if ":" in path and (drive := _DRIVE.match(path)):
        path = f"/{drive[1].lower()}:/{path[drive.end() :]}"
    if folder == UNKNOWN and not path.startswith("/"):
        return UNKNOWN
    return posixpath.normpath(posixpath.join(folder, path))


def native(path: str) -> str:
    """Undoes what `joined` does to a drive: `/c:/x` becomes `c:/x`."""
    return path[1:] if path.startswith("/") and path[2:3] == ":" else path


def within(path: str, folder: str) -> bool:
    """For paths relative to the repo, where "" is the top."""
    return not folder or path == folder or path.startswith(folder + "/")


class LogPaths:
    """Turns the paths in one line into paths in the repo."""

    def __init__(self, cwd: str, root: str) -> None:
        self.root = joined("/", root)
        self.cwd = joined(self.root, cwd)

    def absolute(self, folder: str, path: str = ".") -> str:
        return _absolute(self.root, self.cwd, folder, path)

    def in_repo(self, folder: str, path: str = ".") -> str | None:
        """None outside the repo, or where the line does not say."""
        return _in_repo(self.root, self.cwd, folder, path)


@lru_cache(maxsize=32)
def paths_of(cwd: str, root: str) -> LogPaths:
    """The same object each time, so that it can be part of a cache's key."""
    return LogPaths(cwd, root)


def _absolute(root: str, cwd: str, folder: str, path: str) -> str:
    full = joined(cwd, joined(folder, path))
    if within(full, TOP):
        return root + full[len(TOP) :]
    if within(full, "/~") and (home := _HOME.match(root)):
        return home[0] + full[2:]
    if ":" in root and _DRIVE.match(root) and (drive := _MOUNTED_DRIVE.match(full)):
        return joined("/", f"{drive[1]}:/{full[drive.end() :]}")
    return full


@lru_cache(maxsize=1024)
def _in_repo(root: str, cwd: str, folder: str, path: str) -> str | None:
    full = _absolute(root, cwd, folder, path)
    return None if full == UNKNOWN else relative(full, root)
