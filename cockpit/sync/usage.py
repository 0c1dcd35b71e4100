"""Limits and cost as the status line was told them, which no log has while the session runs."""

import contextlib
from collections.abc import Mapping

from cockpit.base.errors import CockpitError
from cockpit.evidence.states import Usage, in_force, updated
from cockpit.model.events import UsageReported
from cockpit.store.paths import StorePaths
from cockpit.store.state import StateFile

USAGE_FILE = "usage.json"
_SESSIONS = 30


def note_usage(paths: StorePaths, session: str, report: UsageReported, now: float) -> None:
    """It takes no lock: a figure that another session's write loses comes again with the next."""
    file = _file(paths)
    earlier = file.load().pop(session, Usage())
    if (usage := updated(earlier, report, now)) != earlier:
        file.value = dict([*file.value.items(), (session, usage)][-_SESSIONS:])
        with contextlib.suppress(CockpitError):
            file.save(durable=False)


def known_usage(paths: StorePaths, logged: Mapping[str, Usage], now: float) -> dict[str, Usage]:
    told, found = _file(paths).load(), {}
    for session, own in logged.items():
        other = told.get(session, Usage())
        costs = (cost for cost in (own.cost_usd, other.cost_usd) if cost is not None)
        limits, _, near_since = own if own.limits else other
        standing = tuple(limit for limit in limits if in_force(limit, now))
        found[session] = Usage(standing, max(costs, default=None), near_since)
    return found


def _file(paths: StorePaths) -> StateFile[dict[str, Usage]]:
    return StateFile[dict[str, Usage]](paths.in_local(USAGE_FILE), dict, rebuilt=True)
