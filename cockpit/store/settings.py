"""The settings in force, cached in the index because reading them imports pydantic."""

import os
from typing import Any, NamedTuple

from cockpit.base import system
from cockpit.base.errors import CockpitError
from cockpit.base.files import stamp
from cockpit.base.settings import Settings, settings_from
from cockpit.base.version import FORMAT_VERSION
from cockpit.model.items import Problem
from cockpit.store.paths import NEW_CONFIG, StorePaths
from cockpit.store.state import StateKey
from cockpit.store.store import Store

# Whatever platformdirs would look at to find the user's folders.
_HOME_VARIABLES = ("COCKPIT_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "HOME", "LOCALAPPDATA")


class _ConfigFile(NamedTuple):
    path: str
    values: dict[str, object]
    complaints: list[str]


class _Config(NamedTuple):
    home: list[str | None]
    """The values of `_HOME_VARIABLES` when it was read."""
    stamps: dict[str, str]
    files: list[_ConfigFile]
    state_folder: str


_CONFIG = StateKey[_Config]("config")


def load_settings(store: Store) -> tuple[Settings, list[Problem]]:
    """The team's file wins over the user's, being nearer to the work."""
    paths, files = store.paths, _config(store).files
    settings = settings_from(*(file.values for file in files))
    if settings.version > FORMAT_VERSION:
        raise CockpitError(
            f"{paths.shown(paths.config)} says that this store has format {settings.version}, "
            f"and this cockpit reads up to {FORMAT_VERSION}.",
            "Upgrade cockpit; nothing was changed.",
        )
    return settings, [
        Problem(paths.shown(file.path), complaint)
        for file in files
        for complaint in file.complaints
    ]


def read_settings(paths: StorePaths) -> Settings:
    """For a repo whose store is not opened. It writes nothing."""
    return settings_from(*(file.values for file in _read_files(paths)[1]))


def settings_files(store: Store) -> list[str]:
    """Where settings are read from, whether or not a file is there."""
    return list(_config(store).stamps)


def user_state_folder(store: Store) -> str:
    """As `system.state_folder`, which takes most of Python's start to import its library."""
    return _config(store).state_folder


def _config(store: Store) -> _Config:
    home, cached = [os.environ.get(name) for name in _HOME_VARIABLES], store.index.get(_CONFIG)
    if cached and cached.home == home and cached.stamps == {p: stamp(p) for p in cached.stamps}:
        return cached
    stamps, files = _read_files(store.paths)
    config = _Config(home, stamps, files, system.state_folder())
    store.index.put(_CONFIG, config)
    return config


def _read_files(paths: StorePaths) -> tuple[dict[str, str], list[_ConfigFile]]:
    """With the stamp of each place that was looked in."""
    team = paths.config
    stamps = {p: stamp(p) for p in (os.path.join(system.config_folder(), "config.toml"), team)}
    return stamps, [
        _ConfigFile(path, *_read(path))
        for path in stamps
        if stamps[path] and (path != team or paths.has_shared_folder)
    ]


def _read(path: str) -> tuple[dict[str, Any], list[str]]:
    if os.path.isfile(path) and os.path.getsize(path) == len(NEW_CONFIG):
        with open(path, "rb") as file:
            if file.read() == NEW_CONFIG:
                return {}, []
    from cockpit.base.config import read_config  # imports pydantic

    # People keep their own settings behind links. A link in `.cockpit/` may be a stranger's.
    in_repo = os.path.basename(os.path.dirname(path)) == ".cockpit"
    return read_config(path if in_repo else os.path.realpath(path))
