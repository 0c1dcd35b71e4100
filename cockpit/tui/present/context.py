"""How full a session's context is, as a bar and a history, and what fills it."""

from itertools import accumulate, cycle, pairwise

from textual.content import Content

from cockpit.base.settings import ContextSettings
from cockpit.base.text import thousands
from cockpit.model.sessions import Context
from cockpit.tui.present.text import (
    ACCENT,
    BAD,
    GOOD,
    QUIET,
    STRONG,
    WARN,
    Paragraph,
    heading,
    spread,
    styled,
)

_LEVELS = " ▁▂▃▄▅▆▇█"
_SHADES = (("█", WARN), ("▓", ACCENT), ("▒", GOOD), ("░", QUIET))
_COMPACTION = "┊"
_MIN_UNCOUNTED = 1000
_FEW_REPLIES, _MOST_REPLIES = 5, 99
_NARROWEST_CHART = 6
_WIDEST_CHART = 40
_WIDEST_FILL = 48


def figure(context: Context) -> str:
    if context.tokens is None:
        return "size unknown" if context.percent is None else f"{context.percent}% of the window"
    tokens = thousands(context.tokens)
    if context.uncounted >= _MIN_UNCOUNTED:
        tokens += f" +{thousands(context.uncounted)}"
    if context.compacts_at is None:
        return f"{tokens}, limit unknown"
    if context.assumed:
        return f"{tokens} of {thousands(context.compacts_at)}"
    return f"{tokens}, compacts at {thousands(context.compacts_at)}"


def pace(context: Context, limits: ContextSettings) -> str:
    """Nothing until compaction is near, since a pace says little about a distant point."""
    if context.tokens is None:
        return "until the next reply" if context.percent is None else "as the client says"
    left, likely = context.replies_left, context.tokens + context.uncounted
    if left is None or left > _MOST_REPLIES:
        return ""
    if left < 2:
        return "compaction is near"
    near = left <= _FEW_REPLIES or _style(likely, context, limits) in (WARN, BAD)
    return f"about {left} replies to go" * near


def gauge(context: Context, limits: ContextSettings, width: int) -> list[Content]:
    """Two lines: the bar with its figure, and the history with the pace."""
    assumed = " (assumed)" * bool(context.assumed and context.tokens and context.compacts_at)
    size = styled(figure(context), STRONG) + styled(assumed, QUIET)
    words = [size, styled(pace(context, limits), QUIET)]
    room = min(width - max(line.cell_length for line in words) - 2, _WIDEST_CHART)
    if room < _NARROWEST_CHART:
        return words
    pictures = [_bar(context, limits, room), *history(context, limits, room, 1)]
    return [picture + "  " + line for picture, line in zip(pictures, words, strict=True)]


def history(context: Context, limits: ContextSettings, width: int, height: int) -> list[Content]:
    """A column for each recent reply, full at the point of compaction."""
    figures = _downsampled(context.history, width)
    top = context.compacts_at or max(filter(None, figures), default=1)

    def cell(tokens: int | None, floor: int) -> Content:
        if tokens is None:
            return styled(_COMPACTION, STRONG)
        # The top eighth stays clear, or a full column would run into the bar above it.
        eighths = max(1, round((8 * height - 1) * min(tokens / top, 1))) - 8 * floor
        return styled(_LEVELS[max(0, min(8, eighths))], _style(tokens, context, limits))

    return [
        Content().join(cell(tokens, floor) for tokens in figures).pad_right(width - len(figures))
        for floor in reversed(range(height))
    ]


def _downsampled(figures: tuple[int | None, ...], width: int) -> list[int | None]:
    """At most `width` columns. One that spans a compaction shows it."""
    step = max(1, -(-len(figures) // max(width, 1)))
    groups = [figures[max(0, end - step) : end] for end in range(len(figures), 0, -step)]
    return [None if None in group else group[-1] for group in reversed(groups)]


def _bar(context: Context, limits: ContextSettings, width: int) -> Content:
    if context.tokens is None and context.percent is not None:
        context = Context(context.percent, compacts_at=100)
    if context.tokens is None or not context.compacts_at:
        return styled("·" * width, QUIET)
    likely = context.tokens + context.uncounted
    measured, full = (
        min(width, round(width * tokens / context.compacts_at))
        for tokens in (context.tokens, likely)
    )
    used = "█" * measured + "▒" * (full - measured)
    return styled(used, _style(likely, context, limits)) + styled("░" * (width - full), QUIET)


def _style(tokens: int, context: Context, limits: ContextSettings) -> str:
    if not context.compacts_at:
        return QUIET
    percent = 100 * tokens / context.compacts_at
    return BAD if percent >= limits.urgent_at else WARN if percent >= limits.warn_at else GOOD


def fill_page(context: Context, width: int) -> list[Paragraph]:
    """What fills the window: one bar in parts, and the largest things in it."""
    total, width = sum(context.fill.values()), min(width, _WIDEST_FILL)
    if not total:
        return []
    edges = [round(width * upto / total) for upto in accumulate(context.fill.values(), initial=0)]
    shades = [shade for shade, _ in zip(cycle(_SHADES), context.fill)]
    bar = Content().join(
        styled(glyph * (end - start), style)
        for (glyph, style), (start, end) in zip(shades, pairwise(edges), strict=True)
    )
    lines = [*heading("What fills it (an estimate)"), Paragraph(bar)]
    for (glyph, style), (part, tokens) in zip(shades, context.fill.items(), strict=True):
        figures = styled(f"~{thousands(tokens)}") + styled(f"{tokens / total:5.0%}", QUIET)
        lines.append(Paragraph(spread(styled(glyph, style) + styled(f" {part}"), figures, width)))
    if context.largest:
        lines += heading("Largest")
    for name, tokens in context.largest.items():
        lines.append(Paragraph(spread(styled(name), styled(f"~{thousands(tokens)}"), width)))
    return lines
