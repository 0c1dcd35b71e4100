"""How full a session's context is, and when that deserves an alert."""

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


def learn_compaction(gauge: Gauge, seen: Observation, points: CompactionPoints) -> Observation:
    """Notes in `points` where a model was compacted, and gives its next session that point.

    A point holds only for the assumption that it corrected, so a change of settings drops it.
    Logs are read in any order and more than once, so nothing older than a point uses or changes it.
    """
    what, agent = seen.event.what, seen.event.agent
    if isinstance(what, events.Compacted) and gauge["assumed"] and (expected := gauge["expected"]):
        before = what.tokens_before or 0
        name = digest(agent, *expected)
        is_newer = name not in points or points[name].time < seen.time
        if what.automatic and before >= _LOWEST_CREDIBLE_POINT and is_newer:
            points[name] = CompactionPoint(seen.time, min(before, gauge["compacts_at"] or before))
    if not isinstance(what, events.ContextMeasured):
        return seen
    if not (what.assumed and what.model and what.compacts_at):
        return seen
    model = digest(what.model)
    if not gauge["expected"] or gauge["expected"][0] != model:
        gauge["expected"] = model, what.compacts_at
    name = digest(agent, model, what.compacts_at)
    point = points.get(name)
    if not (point and point.tokens and point.time < seen.time):
        return seen
    survived = (gauge["history"][-1] or 0) if gauge["history"] else 0
    if max(survived, what.tokens / _OVERSHOOT) > point.tokens:
        points[name] = CompactionPoint(seen.time, None)
        return seen
    corrected = what._replace(compacts_at=min(point.tokens, what.window or point.tokens))
    return seen._replace(event=seen.event._replace(what=corrected))


def update_gauge(gauge: Gauge, seen: Observation, settings: ContextSettings) -> None:
    what = seen.event.what
    _update_fill(gauge, seen)
    if isinstance(what, events.ContextMeasured):
        gauge["history"] = [*gauge["history"], what.tokens][-_HISTORY:]
        gauge["window"], gauge["compacts_at"] = what.window, what.compacts_at
        gauge["assumed"], gauge["characters"] = what.assumed, 0
        model = seen.quote(what.model, 60) if what.model else gauge["model"]
        if gauge["model"] not in (None, model):
            gauge["reported"] = None
        gauge["model"] = model
    elif isinstance(what, events.ContextFilled):
        gauge["percent"] = min(100, round(what.percent))
    elif isinstance(what, events.LimitsReported):
        gauge["reported"] = what
    elif isinstance(what, events.ToolAnswered):
        gauge["characters"] += what.characters
    elif isinstance(what, events.Compacted):
        gauge["history"] = [*gauge["history"], None][-_HISTORY:]
        gauge["compactions"] += 1
        gauge.update({"characters": 0, "percent": None, "fill": {}, "largest": {}})
        gauge["signals"] = [signal._replace(active=False) for signal in gauge["signals"]]
        _raise(gauge, seen, "compaction", gauge["compactions"], urgent=gauge["compactions"] > 1)
        return
    else:
        return
    gauge["signals"] = [
        signal._replace(active=False) if signal.active and signal.reason == "context" else signal
        for signal in gauge["signals"]
    ]
    percent = _percent(gauge, settings)
    if percent >= min(settings.warn_at, settings.urgent_at):
        _raise(gauge, seen, "context", percent, urgent=percent >= settings.urgent_at)


def _raise(gauge: Gauge, seen: Observation, reason: Reason, amount: int, *, urgent: bool) -> None:
    session = seen.event.session
    key = f"{reason}:{session}:{gauge['compactions']}:{'urgent' if urgent else 'early'}"
    for at, signal in enumerate(gauge["signals"]):
        if signal.key == key:
            gauge["signals"][at] = signal._replace(amount=amount, active=True)
            return
    raised = Signal(key, reason, session, seen.time, amount=amount, urgent=urgent)
    gauge["signals"] = [*gauge["signals"], raised][-_SIGNALS:]


def _percent(gauge: Gauge, settings: ContextSettings) -> int:
    context = _figures(gauge, settings)
    limit = context.compacts_at or context.window
    if context.tokens is None or not limit:
        return gauge["percent"] or 0
    return (context.tokens + context.uncounted) * 100 // limit


def _figures(gauge: Gauge, settings: ContextSettings) -> Context:
    """Only the tokens in use and the limits."""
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
    return Context(tokens, corrected or gauge["window"], compacts_at, assumed, uncounted=uncounted)


def read_gauge(gauge: Gauge, settings: ContextSettings) -> Context:
    context, history = _figures(gauge, settings), gauge["history"]
    limit, uncounted = context.compacts_at, context.uncounted
    fill, largest = _read_fill(gauge, context.tokens and context.tokens + uncounted)
    return context._replace(
        compactions=gauge["compactions"],
        history=tuple(history),
        replies_left=_replies_left(history, limit - uncounted) if limit else None,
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


def _update_fill(gauge: Gauge, seen: Observation) -> None:
    match seen.event.what:
        case events.ToolAnswered(tool, subject, size):
            is_file = _FILE_NAME.fullmatch(subject.removeprefix(seen.root))
            part, name = FILES if is_file else TOOL_OUTPUT, subject or tool or "a tool's answer"
        case events.FileEdited(path, _, removed, added):
            part, name, size = FILES, path, len(removed or "") + len(added or "")
        case events.UserSaid(text):
            part, name, size = CONVERSATION, f"prompt: {text[:5000]}", len(text)
        case events.AgentSaid(text) | events.PlanMade(text):
            part, name, size = CONVERSATION, f"reply: {text[:5000]}", len(text)
        case events.Summarised(text):
            part, name, size = CONVERSATION, "the compaction's summary", len(text)
        case _:
            return
    gauge["fill"][part] = gauge["fill"].get(part, 0) + size
    if size >= _NAMED_FROM_CHARACTERS:
        name, largest = seen.quote(name, _LONGEST_NAME), gauge["largest"]
        largest[name] = largest.get(name, 0) + size
        gauge["largest"] = dict(sorted(largest.items(), key=lambda pair: -pair[1])[:_NAMED])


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
