"""Which files count as code or as settings, and the working tree as git sees it at one moment."""

import posixpath
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_GENERATED = _words("node_modules venv __pycache__ .venv .git .cockpit .tox .next .cache .yarn")
_NOT_CODE_TOPS = _words("doc docs")
_NOT_CODE_ENDINGS = _words(
    "md mdx mdc markdown rst txt adoc org pdf png jpg jpeg gif svg ico webp mp4 log out bak orig "
    "rej swp tmp pyc patch diff example sample"
)
_NOT_CODE_NAMES = _words(
    "license licence copying notice authors changelog readme todo codeowners opencode.json"
)
_SOURCE_ENDINGS = _words(
    "py js jsx mjs cjs ts tsx vue svelte go rs java kt scala cs rb php swift ex exs c cc cpp h hpp "
    "mts cts astro dart lua zig hs ml clj erl fs jl r m mm pl groovy nim sol bats"
)
_CODE_AS_TEXT = ("requirements", "constraints", "cmakelists")


_SETTINGS_ENDINGS = _words(
    "toml ini cfg yml yaml json jsonc xml gradle kts csproj props neon mk sh"
)
_SETTINGS_NAMES = _words("makefile gnumakefile justfile rakefile conftest.py noxfile.py")
_SETTINGS_DOT_FILES = (
    ".eslintrc", ".flake8", ".pylintrc", ".rspec", ".editorconfig", ".mocharc", ".coveragerc",
)  # fmt: skip


@lru_cache(maxsize=4096)
def is_code(path: str) -> bool:
    """Whether a change to this file calls for a test run. Docs and tools' dot files do not."""
    *folders, name = path.lower().split("/")
    if name.startswith(".") or not _GENERATED.isdisjoint((*folders, name)):
        return False
    if any(part.startswith(".") for part in folders):
        # `init` puts a plugin of cockpit's own in an agent's folder.
        return is_source(name) and not name.startswith("cockpit.")
    if folders and folders[0] in _NOT_CODE_TOPS:
        return is_source(name) and name != "conf.py"
    if name.endswith(".txt") and name.startswith(_CODE_AS_TEXT):
        return True
    _, dot, ending = name.rpartition(".")
    return name not in _NOT_CODE_NAMES and not (dot and ending in _NOT_CODE_ENDINGS)


def is_source(path: str) -> bool:
    return path.rpartition(".")[2] in _SOURCE_ENDINGS


def is_settings(path: str) -> bool:
    """Whether the file may say which checks run, and how strictly."""
    *folders, name = path.lower().split("/")
    return _GENERATED.isdisjoint(folders) and (
        (name.rpartition(".")[2] in _SETTINGS_ENDINGS and "lock" not in name)
        or name in _SETTINGS_NAMES
        or name.startswith(_SETTINGS_DOT_FILES)
        or ".config." in name
        or folders[:1] in ([".husky"], [".githooks"])
    )


def common_folder(paths: Sequence[str]) -> str | None:
    folders = [posixpath.dirname(path).split("/") for path in paths]
    levels = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    return "/".join(names[0] for names in levels) or None


class FileState(NamedTuple):
    digest: str
    """Git's blob id, or a submodule's commit. Empty if the file is gone."""
    modified: float
    """When this content was put in place. For a file that is gone, when its folder last changed."""


class Covered(NamedTuple):
    """A passing check ran over this content of a file."""

    path: str
    blob: str
    """As `FileState.digest`."""
    command: str
    time: float
    source: str
    """Who ran it: an agent's name, `user` or `ci`."""


class Committed(NamedTuple):
    time: float
    branch: str | None


class TreeState(NamedTuple):
    """Paths are relative to the repo."""

    time: float = 0.0
    """When git was asked. Zero if it has not been yet."""
    head: str | None = None
    branch: str | None = None
    dirty: frozenset[str] = frozenset()
    """Code that differs from the last commit, other than by what a merge under way brought in."""
    committed: Mapping[str, Committed] = {}
    """Code and settings committed here since the previous look; on a first look, lately."""
    watched: frozenset[str] = frozenset()
    """Files that the next look should describe even if they are clean."""
    files: Mapping[str, FileState] = {}
    """The changed and the watched files."""
    ignored: tuple[str, ...] = ()
    """What git ignores: files, and folders with a final slash."""
    bases: Mapping[str, str] = {}
    """For the dirty and committed code and settings, the blob before. Empty for a new file."""
    edited: Mapping[str, float] = {}
    """Until the first look, when the logs changed each watched file."""

    def ignores(self, path: str) -> bool:
        return any(
            path == entry or (entry.endswith("/") and path.startswith(entry))
            for entry in self.ignored
        )
