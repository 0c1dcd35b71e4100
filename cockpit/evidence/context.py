"""How full a session's context is, and when that deserves a prompt."""

from typing import TypedDict

from cockpit.base.settings import ContextSettings
from cockpit.base.text import digest, lazy_pattern
from cockpit.evidence.tracker import Observation
from cockpit.model import events
from cockpit.model.events import (
    Compacted,
    ContextFilled,
    ContextMeasured,
    LimitsReported,
    ToolAnswered,
)
from cockpit.model.sessions import CompactionPoint, CompactionPoints, Context, Reason, Signal

CHARACTERS_PER_TOKEN = 4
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


class _Fill(TypedDict):
    """What fills the context, in characters since the last compaction."""

    parts: dict[str, int]
    largest: dict[str, int]


def _new_fill() -> _Fill:
    return _Fill(parts={}, largest={})


def _update_fill(fill: _Fill, seen: Observation) -> None:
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
    fill["parts"][part] = fill["parts"].get(part, 0) + size
    if size >= _NAMED_FROM_CHARACTERS:
        name, largest = seen.quote(name, _LONGEST_NAME), fill["largest"]
        largest[name] = largest.get(name, 0) + size
        fill["largest"] = dict(sorted(largest.items(), key=lambda pair: -pair[1])[:_NAMED])


def _read_fill(fill: _Fill, total: int | None) -> tuple[dict[str, int], dict[str, int]]:
    """The parts and the largest items, in tokens. With a `total`, the parts add up to it."""
    characters = sum(fill["parts"].values())
    # A client may clear old output without saying so, and its own figure is the better one.
    per_token = max(CHARACTERS_PER_TOKEN, characters / total if total else 0)
    parts = {
        part: int(fill["parts"].get(part, 0) / per_token)
        for part in (TOOL_OUTPUT, FILES, CONVERSATION)
    }
    if total:
        parts[THE_REST] = total - sum(parts.values())
    return parts, {name: int(size / per_token) for name, size in fill["largest"].items()}


class Gauge(TypedDict):
    window: int | None
    compacts_at: int | None
    assumed: bool
    reported: LimitsReported | None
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
    fill: _Fill


def new_gauge() -> Gauge:
    return Gauge(
        window=None, compacts_at=None, assumed=True, model=None, compactions=0, characters=0,
        expected=None, reported=None, history=[], percent=None, signals=[], fill=_new_fill(),
    )  # fmt: skip


def learn_compaction(gauge: Gauge, seen: Observation, points: CompactionPoints) -> Observation:
    """Notes in `points` where a model was compacted, and gives its next session that point.

    A point holds only for the assumption that it corrected, so a change of settings drops it.
    Logs are read in any order and more than once, so nothing older than a point uses or changes it.
    """
    what, agent = seen.event.what, seen.event.agent
    if isinstance(what, Compacted) and gauge["assumed"] and (expected := gauge["expected"]):
        before = what.tokens_before or 0
        name = digest(agent, *expected)
        is_news = name not in points or points[name].time < seen.time
        if what.automatic and before >= _LOWEST_CREDIBLE_POINT and is_news:
            points[name] = CompactionPoint(seen.time, min(before, gauge["compacts_at"] or before))
    if not (isinstance(what, ContextMeasured) and what.assumed and what.model and what.compacts_at):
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
    _update_fill(gauge["fill"], seen)
    if isinstance(what, ContextMeasured):
        gauge["history"] = [*gauge["history"], what.tokens][-_HISTORY:]
        gauge["window"], gauge["compacts_at"] = what.window, what.compacts_at
        gauge["assumed"], gauge["characters"] = what.assumed, 0
        model = seen.quote(what.model, 60) if what.model else gauge["model"]
        if gauge["model"] not in (None, model):
            gauge["reported"] = None
        gauge["model"] = model
    elif isinstance(what, ContextFilled):
        gauge["percent"] = min(100, round(what.percent))
    elif isinstance(what, LimitsReported):
        gauge["reported"] = what
    elif isinstance(what, ToolAnswered):
        gauge["characters"] += what.characters
    elif isinstance(what, Compacted):
        gauge["history"] = [*gauge["history"], None][-_HISTORY:]
        gauge["compactions"] += 1
        gauge["characters"], gauge["percent"], gauge["fill"] = 0, None, _new_fill()
        gauge["signals"] = [signal._replace(active=False) for signal in gauge["signals"]]
        _raise(gauge, seen, "compaction", gauge["compactions"], urgent=gauge["compactions"] > 1)
        return
    else:
        return
    percent = _percent(gauge, settings)
    urgent, due = (
        percent >= settings.urgent_at,
        percent >= min(settings.warn_at, settings.urgent_at),
    )
    gauge["signals"] = [
        signal._replace(active=False) if signal.active and signal.reason == "context" else signal
        for signal in gauge["signals"]
    ]
    if due:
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


def _percent(gauge: Gauge, settings: ContextSettings) -> int:
    tokens, window, compacts_at, _ = _figures(gauge, settings)
    limit = compacts_at or window
    if tokens is None or not limit:
        return gauge["percent"] or 0
    return (tokens + gauge["characters"] // CHARACTERS_PER_TOKEN) * 100 // limit


def _figures(
    gauge: Gauge, settings: ContextSettings
) -> tuple[int | None, int | None, int | None, bool]:
    """The tokens in use, the window, the compaction point, and whether those two are assumed."""
    tokens = gauge["history"][-1] if gauge["history"] else None
    reported_window, reported_limit = gauge["reported"] or (None, None)
    # Even the client can be wrong, and use above its figure proves that it is.
    if (tokens or 0) > (reported_window or 0):
        reported_window = reported_limit = None
    corrected = settings.window or reported_window
    reported_limit = None if settings.window else reported_limit
    compacts_at = settings.compacts_at or reported_limit or _compacts_at(gauge, corrected)
    assumed = gauge["assumed"] and not (settings.window or settings.compacts_at or reported_limit)
    return tokens, corrected or gauge["window"], compacts_at, assumed


def read_gauge(gauge: Gauge, settings: ContextSettings) -> Context:
    history = gauge["history"]
    tokens, window, compacts_at, assumed = _figures(gauge, settings)
    uncounted = 0 if tokens is None else gauge["characters"] // CHARACTERS_PER_TOKEN
    fill, largest = _read_fill(gauge["fill"], tokens and tokens + uncounted)
    return Context(
        tokens=tokens,
        window=window,
        compacts_at=compacts_at,
        assumed=assumed,
        compactions=gauge["compactions"],
        uncounted=uncounted,
        history=tuple(history),
        replies_left=_replies_left(history, compacts_at - uncounted) if compacts_at else None,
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
