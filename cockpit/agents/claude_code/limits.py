"""Claude Code's context limits. Its log states none, so these are assumed until disproved."""

import os
from functools import lru_cache
from typing import NamedTuple, TypedDict

from cockpit.agents.adapter import Log
from cockpit.agents.claude_code.client import (
    LOCAL_SETTINGS,
    MARGIN,
    SHARED_SETTINGS,
    STANDARD_WINDOW,
)
from cockpit.agents.conventions import file_object
from cockpit.agents.fields import integer, mapping
from cockpit.agents.folders import claude_home, claude_projects
from cockpit.base.text import lazy_pattern
from cockpit.model.events import ContextMeasured

_WIDE = 1_000_000
_WIDE_COMPACTION_WINDOW = 400_000
_OLD_MARGIN, _LAST_WITH_OLD_MARGIN = 45_000, (2, 1, 7)
_OUTPUT_RESERVE = 20_000
# The client checks an estimate before each request, so one reply can land a little past a limit.
_OVERSHOOT = 1.1
_LOWEST_CREDIBLE_LIMIT = 50_000

_WIDE_BY_DEFAULT = lazy_pattern(r"claude-(?:opus-4-[7-9](?!\d)|[a-z]+-[5-9](?!\d))")


class Overrides(NamedTuple):
    compaction_window: int | None = None
    percent: int | None = None
    standard_only: bool = False
    never_compacts: bool = False
    window: int | None = None


class ObservedLimits(TypedDict):
    """What the log has shown of one model's limits, in tokens."""

    model: str
    peak: int
    last: int
    survived: int
    """The most that the context held without being compacted."""
    compacted_at: int | None


def overrides_for(log: Log) -> Overrides:
    """What this machine's environment and settings say, for a log that was written here."""
    if not log.path.startswith(claude_projects() + os.sep):
        return Overrides()
    chosen: dict[str, object] = {}
    window, compacts = None, True
    for path in (
        os.path.join(claude_home(), "settings.json"),
        os.path.join(log.cwd, SHARED_SETTINGS),
        os.path.join(log.cwd, LOCAL_SETTINGS),
    ):
        settings = file_object(path)
        chosen |= mapping(settings.get("env"))
        window = integer(settings.get("autoCompactWindow")) or window
        compacts = settings.get("autoCompactEnabled", compacts) is not False

    def variable(name: str) -> str:
        return str(chosen.get(name, os.environ.get(name, "")))

    def number(name: str) -> int | None:
        value = variable(name)
        return int(value) if value.isdecimal() and len(value) < 10 else None

    def flag(name: str) -> bool:
        return variable(name).lower() in ("1", "true", "yes", "on")

    window = number("CLAUDE_CODE_AUTO_COMPACT_WINDOW") or window
    return Overrides(
        window if window and window > _LOWEST_CREDIBLE_LIMIT else None,
        number("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"),
        flag("CLAUDE_CODE_DISABLE_1M_CONTEXT"),
        not compacts or flag("DISABLE_AUTO_COMPACT") or flag("DISABLE_COMPACT"),
        number("CLAUDE_CODE_MAX_CONTEXT_TOKENS"),
    )


def measure(
    seen: ObservedLimits, tokens: int, version: tuple[int, ...], overrides: Overrides
) -> ContextMeasured:
    """Also brings `seen` up to date."""
    seen["survived"] = survived = max(seen["survived"], seen["last"], int(tokens / _OVERSHOOT))
    seen["peak"] = peak = max(seen["peak"], tokens)
    seen["last"] = tokens
    # A peak matters only once it outgrows a window, so most replies ask the same question.
    telling_peak = peak if peak > STANDARD_WINDOW or overrides.window else 0
    model = seen["model"]
    window, limits = _assumed(model, telling_peak, seen["compacted_at"], version, overrides)
    for limit in limits:
        if limit >= survived and limit > 0:
            break
    return ContextMeasured(tokens, window, limit, True, model.removesuffix("[1m]") or None)


@lru_cache(maxsize=8)
def _assumed(
    model: str, peak: int, compacted_at: int | None, version: tuple[int, ...], overrides: Overrides
) -> tuple[int, tuple[int, ...]]:
    """The window, and where the client may compact, likeliest first."""
    by_default = bool(_WIDE_BY_DEFAULT.search(model))
    wide = (by_default or model.endswith("[1m]")) and not overrides.standard_only
    window = max(_WIDE if wide or peak > STANDARD_WINDOW else STANDARD_WINDOW, peak)
    if overrides.window and overrides.window >= peak:
        window = overrides.window
    margin = _OLD_MARGIN if () < version <= _LAST_WITH_OLD_MARGIN else MARGIN
    usual = _WIDE_COMPACTION_WINDOW if by_default and not overrides.percent else window
    span = min(overrides.compaction_window or usual, window)
    expected = window if overrides.never_compacts else span - margin
    if overrides.percent:
        expected = min(expected, (span - _OUTPUT_RESERVE) * overrides.percent // 100)
    observed = compacted_at or window
    return window, (min(expected, observed), expected, min(observed, window - margin), window)


def note_compaction(
    seen: ObservedLimits | None, automatic: bool | None, tokens_before: int | None
) -> None:
    if not seen:
        return
    seen["last"] = 0
    if automatic and tokens_before and tokens_before >= _LOWEST_CREDIBLE_LIMIT:
        seen["compacted_at"] = tokens_before
