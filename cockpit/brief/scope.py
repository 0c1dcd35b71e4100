"""Whether an item's `files`, which may be files, folders or globs, bear on a place in the repo."""

from collections.abc import Iterable

from cockpit.base.globs import covering, covers, is_literal, may_cover_within
from cockpit.base.text import lazy_pattern
from cockpit.model.items import Item

_PATH = lazy_pattern(r"(?<![\w./-])[\w.-]++(?:/[\w.-]++)*+")


class PathSet:
    """A set of paths, to test many items against."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = {_plain(path) for path in paths} - {""}
        self._with_parents = {parent for path in self._paths for parent in _path_and_parents(path)}
        self._bare_names = {path for path in self._paths if "/" not in path and "." in path}
        self._parts = {part for path in self._paths for part in path.split("/")}

    def meet(self, files: tuple[str, ...]) -> bool:
        if not self._paths:
            return False
        # A task may name a file without its folder.
        if any(name.rpartition("/")[2] in self._bare_names for name in files if name[:1] != "!"):
            return True
        if all(map(is_literal, files)):
            # The same answer as below, with no glob to compile.
            return any(
                _plain(name) in (self._parts if _is_bare(name) else self._with_parents)
                for name in files
            )
        # A folder may be in play as a whole, and `shop/**` covers only what is in it.
        if any(_plain(name.rstrip("*")) in self._paths for name in files if name.endswith("/**")):
            return True
        return any(covering(files, path) for path in self._paths)


def paths_in(text: str) -> list[str]:
    """The words of a task that look like paths."""
    words = (word.rstrip(".") for word in _PATH.findall(text[:4000]))
    return [word for word in words if "/" in word or "." in word]


def touches(item: Item, subfolder: str) -> bool:
    """Whether it belongs in a cockpit started in `subfolder`. What names no file is repo-wide."""
    if not subfolder or not item.files:
        return True
    folder = _plain(subfolder)
    return any(
        # A plain name such as README.md could be in any folder, which is no reason to show it.
        covers(name, f"{folder}/")
        if _is_bare(name) and is_literal(name)
        else may_cover_within(name, folder)
        for name in item.files
    )


def _is_bare(name: str) -> bool:
    return name != "." and "/" not in name.rstrip("/")


def _plain(path: str) -> str:
    return "" if path == "." else path.removeprefix("./").strip("/")


def _path_and_parents(path: str) -> Iterable[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield ""
