"""Paths as a log spells them, perhaps on another machine. Nothing here asks the file system."""

import posixpath
from functools import lru_cache

from cockpit.base.text import lazy_pattern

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
    if drive := _DRIVE.match(path):
        path = f"/{drive[1].lower()}:/{path[drive.end() :]}"
    if folder == UNKNOWN and not path.startswith("/"):
        return UNKNOWN
    return posixpath.normpath(posixpath.join(folder, path))


def within(path: str, folder: str) -> bool:
    """For paths relative to the repo, where "" is the top."""
    return not folder or path == folder or path.startswith(folder + "/")


class LogPaths:
    """Turns the paths in one line into paths in the repo."""

    def __init__(self, cwd: str, root: str) -> None:
        self.root = joined("/", root)
        self.cwd = joined(self.root, cwd)
        self._windows = _DRIVE.match(self.root) is not None

    def absolute(self, folder: str, path: str = ".") -> str:
        full = joined(self.cwd, joined(folder, path))
        if within(full, TOP):
            return self.root + full[len(TOP) :]
        if within(full, "/~") and (home := _HOME.match(self.root)):
            return home[0] + full[2:]
        if self._windows and (drive := _MOUNTED_DRIVE.match(full)):
            return joined("/", f"{drive[1]}:/{full[drive.end() :]}")
        return full

    def in_repo(self, folder: str, path: str = ".") -> str | None:
        """None outside the repo, or where the line does not say."""
        # On macOS, /tmp and /var are links into /private.
        full = self.absolute(folder, path).removeprefix("/private")
        root = self.root.removeprefix("/private").rstrip("/")
        inside = within(full.lower(), root.lower()) if self._windows else within(full, root)
        return full[len(root) + 1 :] if inside and full != UNKNOWN else None
