"""Compares paths as the system that wrote them does. A log may come from another one.

Windows and macOS ignore case. On macOS, /tmp, /var and /etc are links into /private, and an accent
may be one character or two. The hook before a tool call uses this, so it imports nothing slow.
"""

import os
import sys

_LINKED = ("/tmp/", "/var/", "/etc/")
_ON_MACOS = ("/Users/", "/Volumes/", "/private/", "/var/folders/")


def relative(path: str, root: str) -> str | None:
    """`path` from `root`, with forward slashes; None if it lies outside. No link is followed."""
    windows = _is_windows(root)
    macos = sys.platform == "darwin" or root.startswith(_ON_MACOS) or path.startswith(_ON_MACOS)
    path, root = _plain(path, windows), _plain(root, windows)
    if root[1:2] == ":" and path[:1] == path[2:3] == "/":  # Git Bash writes C:\ as /c/
        path = f"{path[1]}:{path[2:]}"
    depth = root.count("/")
    *folders, rest = path.split("/", depth)
    start = "/".join(folders) + "/"
    if start != root:
        start, wanted = _composed(start), _composed(root)
        if start.lower() != wanted.lower() if windows or macos else start != wanted:
            return None
    rest = rest.removesuffix("/")
    # Git on macOS composes accents. Elsewhere a file may really have the other spelling.
    if not (rest.isascii() or windows) and (macos or not os.path.lexists(root + rest)):
        return _composed(rest)
    return rest


def spellings(folder: str) -> list[str]:
    """The ways that a client may have written a folder of this machine, case aside."""
    real = os.path.realpath(folder)
    forms = [real, os.path.abspath(folder)]
    if (plain := _plain(real, False)).startswith(_LINKED):
        forms += [plain[:-1], "/private" + plain[:-1]]
    if not all(map(str.isascii, forms)):
        from unicodedata import normalize

        forms += [normalize(way, form) for form in forms for way in ("NFC", "NFD")]
    return list(dict.fromkeys(forms))


def _is_windows(path: str) -> bool:
    """`/c:/` is how a shell line's paths are kept."""
    return path.removeprefix("/")[1:2] == ":" or path.startswith("\\\\")


def _plain(path: str, windows: bool) -> str:
    """With forward slashes, and one at the end."""
    if windows:
        path = path.replace("\\", "/").removeprefix("//?/")
    path = path.rstrip("/") + "/"
    return path[8:] if path.startswith("/private") and path.startswith(_LINKED, 8) else path


def _composed(text: str) -> str:
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)
