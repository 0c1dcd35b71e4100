"""Where each pane goes, given the room and what each has to show."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from textual.geometry import Region

from cockpit.tui.present.rows import Fold

SIDE_BY_SIDE_FROM = 90
_BOXES_FROM_HEIGHT = 28
_FIRST_LINES = 3
"""Lines that each pane gets, if it can use them, before the focused one gets the rest."""
_USEFUL_DETAIL = 6

Zoom = Literal["pane", "detail"] | None
"""What is shown alone."""
Want = Callable[[int, Fold], int]
"""The lines that a pane could fill, at a width."""


class PaneLayout(NamedTuple):
    panes: list[Region | None]
    detail: Region | None
    boxed: bool
    """Whether panes have a frame, or only a title line."""


def arrange(area: Region, wants: Sequence[Want], focus: int, left: int, zoom: Zoom) -> PaneLayout:
    """`left` panes take the left column when wide."""
    wide = area.width >= SIDE_BY_SIDE_FROM and area.height >= 4 * left
    boxed = wide or area.height >= _BOXES_FROM_HEIGHT
    alone: list[Region | None] = [None] * len(wants)
    if zoom == "detail" and not wide:
        return PaneLayout(alone, area, boxed)
    if zoom == "pane" or area.height <= len(wants):
        alone[focus] = area
        return PaneLayout(alone, None, boxed)
    if wide:
        return _side_by_side(area, wants, focus, left)
    frame = 2 if boxed else 1
    inside = area.width - 2 * boxed
    heights = _heights(area.height, wants, inside, focus, frame)
    spare = area.height - sum(heights)
    if spare >= _USEFUL_DETAIL:
        *panes, detail = _stack(area, [*heights, spare])
        return PaneLayout([*panes], detail, boxed)
    _grow(heights, area.height, [frame + want(inside, Fold.WITH_EXTRAS) for want in wants if spare])
    # At the foot, so that no pane moves when the focus does.
    heights[-1] += area.height - sum(heights)
    return PaneLayout([*_stack(area, heights)], None, boxed)


def _side_by_side(area: Region, wants: Sequence[Want], focus: int, left: int) -> PaneLayout:
    first, second = area.split_vertical(area.width // 2)
    heights = _heights(area.height, wants[:left], first.width - 2, focus, 2)
    # Levelling the rest keeps the frames still while rows come and go.
    for _ in range(area.height - sum(heights)):
        heights[heights.index(min(heights))] += 1
    above = _heights(area.height * 3 // 5, wants[left:], second.width - 2, focus - left, 2, least=2)
    *panes, detail = _stack(second, [*above, area.height - sum(above)])
    return PaneLayout([*_stack(first, heights), *panes], detail, True)


def _heights(
    total: int, wants: Sequence[Want], width: int, focus: int, frame: int, least: int = 0
) -> list[int]:
    """Every row gets its line before any title gets a second."""
    heights = _share(total, [max(want(width, Fold.CUT), least) for want in wants], focus, frame)
    if sum(heights) < total:
        _grow(heights, total, [frame + want(width, Fold.WRAPPED) for want in wants])
    return heights


def _grow(heights: list[int], total: int, wanted: Sequence[int]) -> None:
    for index, height in enumerate(wanted):
        heights[index] += max(0, min(total - sum(heights), height - heights[index]))


def _share(total: int, wants: Sequence[int], focus: int, frame: int) -> list[int]:
    lines, everyone = [0] * len(wants), range(len(wants))
    spare = total - frame * len(wants)
    focused = [focus] if focus in everyone else []
    for takers, most in (
        (focused, 2),
        (everyone, _FIRST_LINES),
        (focused, total),
        (everyone, total),
    ):
        for level in range(min(most, total)):
            for pane in takers:
                if spare > 0 and lines[pane] == level < wants[pane]:
                    lines[pane] += 1
                    spare -= 1
    return [frame + count for count in lines]


def _stack(area: Region, heights: Sequence[int]) -> list[Region]:
    return [
        Region(area.x, area.y + sum(heights[:index]), area.width, height)
        for index, height in enumerate(heights)
    ]
