"""How far an item can be relied on, and why."""

from typing import NamedTuple

from cockpit.base.text import plural
from cockpit.model.briefs import Use
from cockpit.model.items import Item, Source

_AUTHORS: dict[Source, tuple[int, str]] = {
    "person": (70, "written by a person"),
    "observed": (60, "observed in a log"),
    "imported": (45, "imported from other notes"),
    "agent": (35, "claimed by an agent"),
}
_MOST_USES = 5


class Trust(NamedTuple):
    score: int
    """From 0 to 100."""
    reasons: tuple[str, ...]
    """Each with its points."""


def trust(item: Item, use: Use | None = None) -> Trust:
    times, passed = (use.times, use.passed) if use else (0, 0)
    factors = [_AUTHORS[item.source]]
    if item.confirmed:
        factors.append((25, "confirmed by a person"))
    if item.corrected:
        factors.append((10, "corrected by a person"))
    if times:
        weight = min(times, _MOST_USES)
        factors.append((weight, f"used in {plural(times, 'session')}"))
        outcome = round(3 * weight * (2 * passed / times - 1))
        factors.append((outcome, f"checks then passed in {passed} of {times}"))
    score = max(0, min(100, sum(points for points, _ in factors)))
    return Trust(score, tuple(f"{reason} ({points:+})" for points, reason in factors))
