"""Times are seconds since the epoch in memory, and ISO 8601 in UTC wherever people read them."""

import time
from datetime import datetime

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def iso(moment: float, *, precise: bool = False) -> str:
    """2026-03-02T09:14:00Z, with milliseconds if `precise`."""
    seconds, milliseconds = divmod(round(moment * 1000), 1000)
    text = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))
    return f"{text}.{milliseconds:03}Z" if precise else f"{text}Z"


def epoch(text: object) -> float | None:
    """The moment that an ISO 8601 string names (local time if it has no zone), else None."""
    if not isinstance(text, str):
        return None
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


def age(seconds: float) -> str:
    if seconds < MINUTE:
        return "just now"
    if seconds < HOUR:
        return f"{int(seconds // MINUTE)} min ago"
    if seconds < DAY:
        return f"{int(seconds // HOUR)} h ago"
    return f"{int(seconds // DAY)} d ago"


def day_and_time(moment: float) -> str:
    """In local time, for a moment within a week: `Thu 15:00`."""
    return time.strftime("%a %H:%M", time.localtime(moment))
