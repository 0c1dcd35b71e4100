"""The settings in force, cached in the index because reading them imports pydantic."""

import os
from typing import Any

from cockpit.base import system
from cockpit.base.errors import CockpitError
from cockpit.base.files import stamp
from cockpit.base.settings import Settings, settings_from
from cockpit.base.version import FORMAT_VERSION, __version__
from cockpit.model.items import Problem
from cockpit.store.paths import NEW_CONFIG
from cockpit.store.store import Store

# Whatever platformdirs would look at to find the user's folder.
_HOME_VARIABLES = ("COCKPIT_HOME", "XDG_CONFIG_HOME", "HOME", "LOCALAPPDATA")


def load_settings(store: Store) -> tuple[Settings, list[Problem]]:
    """The team's file wins over the user's, being nearer to the work."""
    places = store.paths
    whose = [__version__, *(os.environ.get(name) for name in _HOME_VARIABLES)]
    cached = store.index.get("settings")
    if not (cached and cached["whose"] == whose and _unchanged(cached["stamps"])):
        paths = [os.path.join(system.config_folder(), "config.toml"), places.config]
        cached = {"whose": whose, "stamps": {path: stamp(path) for path in paths}}
        cached["files"] = [
            (path, *_read(path))
            for path in paths
            if cached["stamps"][path] and (path != places.config or places.has_shared_folder)
        ]
        store.index.put("settings", cached)
    settings = settings_from(*(values for _, values, _ in cached["files"]))
    if settings.version > FORMAT_VERSION:
        raise CockpitError(
            f"{places.shown(places.config)} says that this store has format {settings.version}, "
            f"and this cockpit reads up to {FORMAT_VERSION}.",
            "Upgrade cockpit; nothing was changed.",
        )
    return settings, [
        Problem(places.shown(path), complaint)
        for path, _, complaints in cached["files"]
        for complaint in complaints
    ]


def _unchanged(stamps: dict[str, str]) -> bool:
    return all(stamp(path) == known for path, known in stamps.items())


def _read(path: str) -> tuple[dict[str, Any], list[str]]:
    if os.path.isfile(path) and os.path.getsize(path) == len(NEW_CONFIG):
        with open(path, "rb") as file:
            if file.read() == NEW_CONFIG:
                return {}, []
    from cockpit.base.config import read_config

    # People keep their own settings behind links. A link in `.cockpit/` may be a stranger's.
    in_repo = os.path.basename(os.path.dirname(path)) == ".cockpit"
    return read_config(path if in_repo else os.path.realpath(path))
