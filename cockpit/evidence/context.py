"""How full a session's context is, and when that deserves an alert."""

from functools import lru_cache
from operator import itemgetter
from typing import TypedDict

from cockpit.base.settings import ContextSettings
from cockpit.base.text import digest, lazy_pattern
from cockpit.evidence.tracker import Observation
from cockpit.model import events
from cockpit.model.sessions import CompactionPoint, CompactionPoints, Context, Reason, Signal

_CHARACTERS_PER_TOKEN = 4
TOOL_OUTPUT, FILES, CONVERSATION, THE_REST = "tool output", "files", "conversation", "the rest"

_LOWEST_CREDIBLE_POINT = 50_000
# One reply can land a little past the point before the client notices.
_OVERSHOOT = 1.1
_HISTORY = 60
_SIGNALS = 40
_PACE_OVER = 10
_NAMED = 5
_NAMED_FROM_CHARACTERS = 2000
_LONGEST_NAME = 70
_FILE_NAME = lazy_pattern(r"(?!\./|\w++://)[\w@+./\\:~-]{1,300}\.[A-Za-z]\w{0,7}")


class Gauge(TypedDict):
    """What is known of one session's context."""

    window: int | None
    compacts_at: int | None
    assumed: bool
    reported: events.LimitsReported | None
    """The window and the compaction point as the client gave them, for this model."""
    model: str | None
    expected: tuple[str, int] | None
    """The model, and the compaction point that was first assumed for it."""
    compactions: int
    characters: int
    """Of tool output since the last figure."""
    history: list[int | None]
    """Tokens at each reply, and None at each compaction."""
    percent: int | None
    signals: list[Signal]
    fill: dict[str, int]
    """Characters since the last compaction: of tool output, files and conversation."""
    largest: dict[str, int]
    """The same for the largest few things, by name."""


def new_gauge() -> Gauge:
    return Gauge(
        window=None, compacts_at=None, assumed=True, model=None, compactions=0, characters=0,
        expected=None, reported=None, history=[], percent=None, signals=[], fill={}, largest={},
    )  # fmt: skip


def update_gauge(
    gauge: Gauge, seen: Observation, settings: ContextSettings, points: CompactionPoints
) -> None:
    what = seen.event.what
    if isinstance(what, events.ContextMeasured):
        _measured(gauge, what, seen, points)
    elif isinstance(what, events.ToolAnswered):
        gauge["characters"] += what.characters
        _fill_with_answer(gauge, what, seen)
    elif isinstance(what, events.ContextFilled):
        gauge["percent"] = min(100, round(what.percent))
    elif isinstance(what, events.LimitsReported):
        gauge["reported"] = what
    elif isinstance(what, events.Compacted):
        _learn_point(gauge, what, seen, points)
        _compacted(gauge, seen)
        return
    else:
        _fill_with_text(gauge, seen)
        return
    _check_level(gauge, seen, settings)


def _measured(
    gauge: Gauge, what: events.ContextMeasured, seen: Observation, points: CompactionPoints
) -> None:
    gauge["compacts_at"] = _learned_point(gauge, what, seen, points) or what.compacts_at
    gauge["window"], gauge["assumed"], gauge["characters"] = what.window, what.assumed, 0
    gauge["history"].append(what.tokens)
    del gauge["history"][:-_HISTORY]
    if what.model and what.model != gauge["model"]:
        model = seen.quote(what.model, 60)
        if gauge["model"] not in (None, model):
            gauge["reported"] = None
        gauge["model"] = model


def _compacted(gauge: Gauge, seen: Observation) -> None:
    gauge["history"] = [*gauge["history"], None][-_HISTORY:]
    gauge["compactions"] += 1
    gauge.update({"characters": 0, "percent": None, "fill": {}, "largest": {}})
    gauge["signals"] = [signal._replace(active=False) for signal in gauge["signals"]]
    _raise(gauge, seen, "compaction", gauge["compactions"], urgent=gauge["compactions"] > 1)


def _learn_point(
    gauge: Gauge, what: events.Compacted, seen: Observation, points: CompactionPoints
) -> None:
    """Notes in `points` where a model was compacted, for its next session.

    A point holds only for the assumption that it corrected, so a change of settings drops it.
    Logs are read in any order and more than once, so nothing older than a point uses or changes it.
    """
    if gauge["assumed"] and (expected := gauge["expected"]):
        before = what.tokens_before or 0
        name = digest(seen.event.agent, *expected)
        is_newer = name not in points or points[name].time < seen.time
        if what.automatic and before >= _LOWEST_CREDIBLE_POINT and is_newer:
            points[name] = CompactionPoint(seen.time, min(before, gauge["compacts_at"] or before))


def _learned_point(
    gauge: Gauge, what: events.ContextMeasured, seen: Observation, points: CompactionPoints
) -> int | None:
    """Where this model was really compacted, unless this figure is past that."""
    if not (what.assumed and what.model and what.compacts_at):
        return None
    model, name = _digests(seen.event.agent, what.model, what.compacts_at)
    if not gauge["expected"] or gauge["expected"][0] != model:
        gauge["expected"] = model, what.compacts_at
    point = points.get(name)
    if not (point and point.tokens and point.time < seen.time):
        return None
    survived = (gauge["history"][-1] or 0) if gauge["history"] else 0
    if survived > point.tokens or what.tokens / _OVERSHOOT > point.tokens:
        points[name] = CompactionPoint(seen.time, None)
        return None
    return min(point.tokens, what.window or point.tokens)


@lru_cache(maxsize=16)
def _digests(agent: str, model: str, compacts_at: int) -> tuple[str, str]:
    """Those that name the model, and its entry in `CompactionPoints`."""
    return digest(model), digest(agent, digest(model), compacts_at)


def _check_level(gauge: Gauge, seen: Observation, settings: ContextSettings) -> None:
    tokens, window, compacts_at, _, uncounted = _figures(gauge, settings)
    limit = compacts_at or window
    if tokens is None or not limit:
        percent = gauge["percent"] or 0
    else:
        percent = (tokens + uncounted) * 100 // limit
    urgent, signals = percent >= settings.urgent_at, gauge["signals"]
    is_high = urgent or percent >= settings.warn_at
    # A compaction ends every signal, and at most two follow its own: an early and an urgent one.
    for at in (-1, -2)[: len(signals)]:
        signal = signals[at]
        if not signal.active or signal.reason != "context":
            continue
        if is_high and signal.urgent == urgent:
            if signal.amount != percent:
                signals[at] = signal._replace(amount=percent)
            return
        signals[at] = signal._replace(active=False)
    if is_high:
        _raise(gauge, seen, "context", percent, urgent=urgent)


def _raise(gauge: Gauge, seen: Observation, reason: Reason, amount: int, *, urgent: bool) -> None:
    session = seen.event.session
    key = f"{reason}:{session}:{gauge['compactions']}:{'urgent' if urgent else 'early'}"
    for at, signal in enumerate(gauge["signals"]):
        if signal.key == key:
            gauge["signals"][at] = signal._replace(amount=amount, active=True)
            return
    raised = Signal(key, reason, session, seen.time, amount=amount, urgent=urgent)
    gauge["signals"] = [*gauge["signals"], raised][-_SIGNALS:]


def _figures(
    gauge: Gauge, settings: ContextSettings
) -> tuple[int | None, int | None, int | None, bool, int]:
    """The tokens in use, the window, the compaction point, `assumed` and `uncounted`."""
    tokens = gauge["history"][-1] if gauge["history"] else None
    reported_window, reported_limit = gauge["reported"] or (None, None)
    # Even the client can be wrong, and use above its figure proves that it is.
    if (tokens or 0) > (reported_window or 0):
        reported_window = reported_limit = None
    corrected = settings.window or reported_window
    reported_limit = None if settings.window else reported_limit
    compacts_at = settings.compacts_at or reported_limit or _compacts_at(gauge, corrected)
    assumed = gauge["assumed"] and not (settings.window or settings.compacts_at or reported_limit)
    uncounted = 0 if tokens is None else gauge["characters"] // _CHARACTERS_PER_TOKEN
    return tokens, corrected or gauge["window"], compacts_at, assumed, uncounted


def read_gauge(gauge: Gauge, settings: ContextSettings) -> Context:
    tokens, window, limit, assumed, uncounted = _figures(gauge, settings)
    fill, largest = _read_fill(gauge, tokens and tokens + uncounted)
    return Context(
        tokens,
        window,
        limit,
        assumed,
        uncounted=uncounted,
        compactions=gauge["compactions"],
        history=tuple(gauge["history"]),
        replies_left=_replies_left(gauge["history"], limit - uncounted) if limit else None,
        fill=fill,
        largest=largest,
        percent=gauge["percent"],
    )


def _compacts_at(gauge: Gauge, window: int | None) -> int | None:
    """A corrected window keeps the room that the agent leaves free at the end of its own."""
    if not (window and gauge["window"] and gauge["compacts_at"]) or window == gauge["window"]:
        return gauge["compacts_at"]
    reserve = min(gauge["window"] - gauge["compacts_at"], gauge["window"] // 6, window // 6)
    return window - max(reserve, 0)


def _replies_left(history: list[int | None], limit: int) -> int | None:
    recent: list[int] = []
    for tokens in history[-_PACE_OVER - 1 :]:
        recent = [] if tokens is None else [*recent, tokens]
    if len(recent) < 3 or recent[-1] <= recent[0]:
        return None
    return max(0, (limit - recent[-1]) * (len(recent) - 1) // (recent[-1] - recent[0]))


# What fills the context


def _fill_with_answer(gauge: Gauge, what: events.ToolAnswered, seen: Observation) -> None:
    tool, subject, size = what
    is_file = _FILE_NAME.fullmatch(subject.removeprefix(seen.root))
    name = subject or tool or "a tool's answer"
    _fill(gauge, FILES if is_file else TOOL_OUTPUT, name, size, seen)


def _fill_with_text(gauge: Gauge, seen: Observation) -> None:
    what = seen.event.what
    if isinstance(what, (events.AgentSaid, events.PlanMade)):
        _fill(gauge, CONVERSATION, f"reply: {what.text[:5000]}", len(what.text), seen)
    elif isinstance(what, events.FileEdited):
        _fill(gauge, FILES, what.path, len(what.removed or "") + len(what.added or ""), seen)
    elif isinstance(what, events.UserSaid):
        _fill(gauge, CONVERSATION, f"prompt: {what.text[:5000]}", len(what.text), seen)
    elif isinstance(what, events.Summarised):
        _fill(gauge, CONVERSATION, "the compaction's summary", len(what.text), seen)


def _fill(gauge: Gauge, part: str, name: str, size: int, seen: Observation) -> None:
    gauge["fill"][part] = gauge["fill"].get(part, 0) + size
    if size >= _NAMED_FROM_CHARACTERS:
        name, largest = seen.quote(name, _LONGEST_NAME), gauge["largest"]
        largest[name] = largest.get(name, 0) + size
        gauge["largest"] = dict(sorted(largest.items(), key=itemgetter(1), reverse=True)[:_NAMED])


def _read_fill(gauge: Gauge, total: int | None) -> tuple[dict[str, int], dict[str, int]]:
    """The parts and the largest items, in tokens. With a `total`, the parts add up to it."""
    characters = sum(gauge["fill"].values())
    # A client may clear old output without saying so, and its own figure is the better one.
    per_token = max(_CHARACTERS_PER_TOKEN, characters / total if total else 0)
    parts = {
        part: int(gauge["fill"].get(part, 0) / per_token)
        for part in (TOOL_OUTPUT, FILES, CONVERSATION)
    }
    if total:
        parts[THE_REST] = total - sum(parts.values())
    return parts, {name: int(size / per_token) for name, size in gauge["largest"].items()}
