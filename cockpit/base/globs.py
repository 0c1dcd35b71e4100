"""File globs, in the dialect of .gitignore. Paths are relative to the top of the repo."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from cockpit.base.text import lazy_pattern

_SPECIAL = lazy_pattern(r"[*?\[\\]")
_NOT_LITERAL = lazy_pattern(r"\[.*\]|[*?\\/]")
# Git knows these within brackets, and pathspec does not.
_CLASSES = {
    "alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "digit": "0-9", "lower": "a-z", "upper": "A-Z",
    "xdigit": "0-9a-fA-F", "blank": " \t", "space": " \t\r\n",
}  # fmt: skip


def covering(globs: Sequence[str], path: str) -> str | None:
    """The glob that covers the path, if any. A folder's path ends in a slash.

    As in git, the last match wins, `!` makes an exception, and nothing is excepted from
    within a folder that is covered.
    """
    for ancestor, is_folder in _from_the_top(path):
        for glob in reversed(globs):
            if _matches(glob.removeprefix("!"), ancestor, is_folder):
                if not glob.startswith("!"):
                    return glob
                break
    return None


def covers(glob: str, path: str) -> bool:
    return covering((glob,), path) is not None


def is_literal(glob: str) -> bool:
    return not (glob.startswith("!") or glob.endswith(" ") or _SPECIAL.search(glob))


def may_cover_within(glob: str, folder: str) -> bool:
    """Whether some path in the folder could be covered."""
    if "/" not in glob.rstrip("/"):
        return not glob.startswith("!")
    parts = glob.removeprefix("./").strip("/").split("/")[: folder.count("/") + 1]
    if "**" in parts:
        parts = parts[: parts.index("**")]
    return not glob.startswith("!") and covers("/" + "/".join(parts), f"{folder}/")


def _from_the_top(path: str) -> Iterator[tuple[str, bool]]:
    parts = path.rstrip("/").split("/")
    for end in range(1, len(parts) + 1):
        yield "/".join(parts[:end]), end < len(parts) or path.endswith("/")


def _matches(glob: str, path: str, is_folder: bool) -> bool:
    """Of the path itself, whatever its folders match."""
    glob = glob if glob.endswith("\\ ") else glob.rstrip(" ")
    name = glob.removeprefix("./").strip("/")
    if name in ("", "."):
        return bool(glob)
    if glob.endswith("/") and not is_folder:
        return False
    anchored = "/" in glob.rstrip("/")
    subject = path if anchored else path.rpartition("/")[2]
    # Items also name real files, such as `app/[id].tsx`, with nothing escaped.
    if name == subject:
        return True
    # Most globs stop here, which spares a hook the import of pathspec.
    if not _SPECIAL.search(name) or not all(piece in subject for piece in _literals(name)):
        return False
    pattern = _compiled(name if anchored else re.sub(r"^\*+$", "*", name))
    return bool(pattern and pattern.fullmatch(f"top/{subject}"))


@lru_cache(maxsize=4096)
def _literals(name: str) -> list[str]:
    return _NOT_LITERAL.split(name)


@lru_cache(maxsize=4096)
def _compiled(name: str) -> re.Pattern[str] | None:
    """None for a malformed glob, which matches nothing in git either."""
    from pathspec import GitIgnoreSpec  # start-up cost

    for word, members in _CLASSES.items():
        name = name.replace(f"[:{word}:]", members)
    # Under a fixed folder and with a last part of its own, the pattern spans the whole path.
    line = f"/top/{name}/*" if name.rpartition("/")[2] == "**" else f"/top/{name}"
    try:
        patterns = GitIgnoreSpec.from_lines([line], backend="simple").patterns
    except (ValueError, re.error):
        return None
    return next((pattern.regex for pattern in patterns), None)
