"""The point of compaction that the user has chosen, which Codex's log leaves out."""

import os

from cockpit.agents.adapter import Log
from cockpit.agents.codex.source import codex_home
from cockpit.agents.fields import integer
from cockpit.agents.installing import up_to_repo_top

_KEY = "model_auto_compact_token_limit"


def chosen_limit(log: Log) -> int | None:
    """A log that is read for its own sake may come from a machine with other settings."""
    if log.alone:
        return None
    projects = (os.path.join(folder, ".codex") for folder in up_to_repo_top(log.cwd))
    limits = (_limit_in(os.path.join(one, "config.toml")) for one in (*projects, codex_home()))
    return next((limit for limit in limits if limit and limit > 0), None)


def _limit_in(path: str) -> int | None:
    if not os.path.isfile(path):
        return None
    try:
        with open(path, encoding="utf-8-sig") as file:
            source = file.read()
        if _KEY not in source:  # the usual case, which spares a hook the import
            return None
        import tomllib

        return integer(tomllib.loads(source).get(_KEY))
    except (OSError, ValueError, RecursionError):
        return None
