"""A model's window, which OpenCode keeps in its settings and its catalogue, not with a session."""

import os

from cockpit.agents.adapter import Json
from cockpit.agents.conventions import file_object, file_text, up_to_repo_top
from cockpit.agents.fields import integer, mapping, nested, parse_object, text
from cockpit.agents.folders import opencode_folder
from cockpit.base.text import lazy_pattern

Limits = tuple[int | None, int | None]
"""The window, and the point of compaction."""

_LARGEST_REPLY, _RESERVE = 32_000, 20_000
_BUFFER_SHARE, _LEAST_BUFFER = 0.15, 16_000
_PERCENT = lazy_pattern(r"(\d\d?(?:\.\d+)?)%")
_NAMES = ("opencode.jsonc", "opencode.json")
_STRING = r'("(?:[^"\\]|\\.)*+")'
_COMMENT = lazy_pattern(_STRING + r"|//.*|/\*[\s\S]*?\*/")
_LAST_COMMA = lazy_pattern(_STRING + r"|,(?=\s*+[\]}])")


def reported_limits(limit: Json, cwd: str) -> Limits:
    """From the plugin. OpenCode 2 does not show it the settings."""
    if limit.get("version") == 2:
        return _limits(limit, _compaction(_settings(cwd)), 2)
    return _limits(limit, mapping(limit.get("compaction")), 1)


def configured_limits(cwd: str, provider: str, model: str, version: int) -> Limits:
    settings, keys = _settings(cwd), (provider, "models", model, "limit")
    found = (nested(one, table, *keys) for one in settings for table in ("providers", "provider"))
    catalogue = os.path.join(opencode_folder("XDG_CACHE_HOME", ".cache"), "models.json")
    limit = next(filter(None, found), None) or nested(file_object(catalogue), *keys)
    return _limits(limit, _compaction(settings), version)


def _limits(limit: Json, compaction: Json, version: int) -> Limits:
    """As the client works them out."""
    window, prompt, reply = (integer(limit.get(key)) or 0 for key in ("context", "input", "output"))
    if window <= 0:
        return None, None
    if version == 2:
        room = min(prompt or window, window)
        compacts_at = room - _buffer(room, compaction.get("buffer", compaction.get("reserved")))
    else:
        reply = min(reply, _LARGEST_REPLY) or _LARGEST_REPLY
        reserved = integer(compaction.get("reserved"))
        reserved = min(_RESERVE, reply) if reserved is None else reserved
        compacts_at = prompt - reserved if prompt else window - reply
    return window, compacts_at if compacts_at > 0 and compaction.get("auto") is not False else None


def _buffer(room: int, setting: object) -> int:
    share = _PERCENT.fullmatch(text(setting))
    chosen = round(room * float(share[1]) / 100) if share else integer(setting)
    if chosen is not None and chosen < room:
        return chosen
    return max(int(room * _BUFFER_SHARE), _LEAST_BUFFER if room >= 2 * _LEAST_BUFFER else 0)


def _compaction(settings: list[Json]) -> Json:
    return {k: v for one in reversed(settings) for k, v in nested(one, "compaction").items()}


def _settings(cwd: str) -> list[Json]:
    """The strongest first."""
    projects = up_to_repo_top(cwd)
    folders = (*(os.path.join(folder, ".opencode") for folder in projects), *projects)
    own = opencode_folder("XDG_CONFIG_HOME", ".config")
    paths = [
        *(os.path.join(folder, name) for folder in folders for name in _NAMES),
        os.environ.get("OPENCODE_CONFIG", ""),
        *(os.path.join(own, name) for name in (*_NAMES, "config.json")),
    ]
    return [
        parse_object(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", source))) or {}
        for source in filter(None, map(file_text, paths))
    ]
