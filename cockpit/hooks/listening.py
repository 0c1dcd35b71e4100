"""Hooks that only listen: a dialog has opened or closed, or a turn has failed.

They never reach an agent's dialect, so they have no way to answer for the user. They import
nothing slow, not even `typing`.
"""

import os
import sys

from cockpit.hooks.payloads import HookPayload, value_at
from cockpit.repo.locate import find_repo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cockpit.model.hooks import Listening


def listened(agent: str, payload: HookPayload, folder: str | None) -> bool:
    """Whether this was such a call. If so, its state has been noted."""
    rules = _rules(agent)
    if rules is None:
        return False
    matches = (state for when, state in rules["states"] if when.items() <= payload.items())
    if (state := next(matches, None)) is None:
        return False
    launched_in = os.environ.get(rules.get("launched_in", ""))
    folder = folder or launched_in or value_at(payload, "cwd") or "."
    if session := value_at(payload, rules["session"]):
        from cockpit.sync.hook_notes import write_note

        subagent = bool(value_at(payload, rules.get("subagent", "")))
        write_note(_local_folder(folder), agent, session, state, subagent=subagent)
    return True


def _rules(agent: str) -> "Listening | None":
    """As `agents.registry` would find them, which is too slow to import."""
    package = f"cockpit.agents.{agent.replace('-', '_')}"
    try:
        __import__(package)
    except ImportError:
        return None
    return getattr(sys.modules[package], "LISTENING", None)


def _local_folder(folder: str) -> str:
    if repo := find_repo(folder):
        return os.path.join(repo[2], "cockpit")
    from cockpit.repo.checkout import find_checkout
    from cockpit.store.paths import StorePaths

    return StorePaths.of(find_checkout(folder)).local
