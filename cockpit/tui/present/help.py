"""Which keys to offer: the footer for the selected row, and the help page."""

from collections.abc import Iterable, Sequence
from itertools import combinations, groupby, pairwise, zip_longest
from typing import NamedTuple

from textual.content import Content

from cockpit.model.checkpoints import Checkpoint
from cockpit.model.guards import Hold
from cockpit.model.items import Item
from cockpit.model.sessions import Prompt, Session
from cockpit.tui.keys import EVERY_DAY, KEYS, REPLAY, Keymap, KeySpec
from cockpit.tui.present import sessions
from cockpit.tui.present.panes import PaneSpec, remedy_action
from cockpit.tui.present.rows import GLYPHS, Subject
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import (
    ACCENT,
    BAD,
    BLANK,
    QUIET,
    WARN,
    Paragraph,
    heading,
    styled,
    wrapped,
)
from cockpit.tui.present.timeline import legend

_KEY_WIDTH, _COLUMN_WIDTH = 7, 43
_SIGNS = (
    *((glyph, style, kind.capitalize()) for kind, (glyph, style) in GLYPHS.items()),
    ("●", ACCENT, "The task, which leads the brief"),
    ("+", WARN, "Proposed, until you confirm it"),
    ("✓ ·", QUIET, "Closed"),
    ("→", QUIET, "Superseded"),
    ("!", BAD, "Urgent, or blocked on you"),
    ("›", WARN, "An alert that can wait"),
    ("•", ACCENT, "New since you last looked"),
    ("[c]", ACCENT, "The key that answers an alert"),
    ("↑", WARN, "Not pushed"),
    ("┊", "", "A compaction"),
    ("~", "", "An estimate"),
)


def help_page(focused: PaneSpec, keymap: Keymap, *, team: bool) -> list[Paragraph]:
    def section(title: str, keys: Iterable[KeySpec]) -> list[Paragraph]:
        lines = [_entry(_short_key_names(keymap, key), f"bold {ACCENT}", key.help) for key in keys]
        return [*heading(title), *lines]

    groups = {name: keys for name, keys in keymap.groups.items() if team or name != "Team"}
    page = section("Every day", groups.pop("Every day"))[1:]
    if own := [KEYS[action] for action in focused.actions if action not in EVERY_DAY]:
        page += section(f"In {focused.title}", own)
    for title, keys in groups.items():
        if rest := [key for key in keys if key not in own]:
            page += section(title, rest)
        if title == "Move":
            page.append(_entry("1-5", f"bold {ACCENT}", "The pane with that number"))
    page += [*heading("Signs"), *(_entry(*sign) for sign in _SIGNS)]
    return [*page, *heading("Signs on the timeline"), *(_entry(*sign) for sign in legend())]


def in_columns(page: Sequence[Paragraph], width: int) -> list[Content]:
    """As many as fit, about equally long, with no section split between two."""
    count = max(1, width // _COLUMN_WIDTH)
    room = width // count - 2 * (count > 1)
    sections = [
        [*wrapped(section, room), Content()]
        for blank, section in groupby(page, lambda one: one is BLANK)
        if not blank
    ]

    def filled(cuts: tuple[int, ...]) -> list[list[Content]]:
        ends = pairwise((0, *cuts, len(sections)))
        return [[line for part in sections[a:b] for line in part][:-1] for a, b in ends]

    ways = map(filled, combinations(range(1, len(sections)), count - 1))
    columns = min(ways, key=lambda columns: max(map(len, columns)))
    return [
        Content("  ").join(cell.truncate(room, pad=True) for cell in cells)
        for cells in zip_longest(*columns, fillvalue=Content())
    ]


def _short_key_names(keymap: Keymap, key: KeySpec) -> str:
    names = keymap.shown(key.action)
    fitting = (name for name in (" ".join(names), *names) if len(name) < _KEY_WIDTH)
    return next(fitting, names[0])


def _entry(key: str, style: str, meaning: str) -> Paragraph:
    return Paragraph(styled(meaning), styled(f"{key} ".ljust(_KEY_WIDTH), style))


# The footer

_EVERYWHERE = ("open", "rule", "checkpoint", "brief")
_MOST_HINTS = 10


class Hint(NamedTuple):
    key: str
    label: str
    action: str

    @property
    def width(self) -> int:
        return styled(f" {self.key} {self.label} ").cell_length


def fitting(hints: Sequence[Hint], width: int) -> list[Hint]:
    """The first ones that there is room for, and the last one always."""
    kept = list(hints)
    while len(kept) > 1 and sum(hint.width for hint in kept) > width:
        del kept[-2]
    return kept


def hints(
    first: Sequence[str],
    subject: Subject | None,
    state: ScreenState,
    keymap: Keymap,
    *,
    nested: bool,
) -> list[Hint]:
    """The most useful first, since a narrow footer drops from the end, all but the help."""
    replay = REPLAY * keymap.replaying
    ahead = ["back"] if nested or state.visiting else []
    ahead += replay[:1]
    if state.overview.progress:
        ahead.append("stop")
    if isinstance(subject, Hold):
        ahead.append("accept")
    elif isinstance(subject, Prompt):
        ahead.append(remedy_action(subject))
        if subject.reason == "proposal":
            ahead.append("done")
    if sessions.other_sessions(state) and not nested:
        in_view = sessions.sessions_in_view(state)
        if any(one.terminal and sessions.needs_attention(one) for one in in_view):
            ahead.append("jump")
        ahead.append("sessions")
    team = ("handoff", "review") * state.team
    lists_sessions = "jump" in first
    usual = () if lists_sessions else (*_EVERYWHERE, *team)
    offered = [action for action in (*first, *usual, *replay) if _applies(action, subject)]
    actions = [action for action in dict.fromkeys((*ahead, *offered)) if keymap.keys(action)]
    return [
        Hint(keymap.key(action), _label(action, subject, state, first), action)
        for action in (*actions[: _MOST_HINTS + len(replay)], "palette", "help")
    ]


def _applies(action: str, subject: Subject | None) -> bool:
    item = subject if isinstance(subject, Item) else None
    match action:
        case "open":
            return subject is not None
        case "say":
            return item is not None and item.live
        case "jump":
            return isinstance(subject, Session) and subject.terminal is not None
        case "snooze":
            return isinstance(subject, Prompt)
        case "done":
            return isinstance(subject, Item | Prompt)
        case "edit" | "pin" | "drop" | "pick":
            return item is not None
        case "confirm" | "request_changes" | "diff" if isinstance(subject, Checkpoint):
            return True
        case "confirm" if item:
            return item.status == "proposed" or not (item.confirmed or item.source == "person")
        case "accept" | "confirm" | "request_changes":
            return False
        case "verify":
            return bool(item and item.check)
        case "diff" | "file":
            return bool(item and item.files)
    return True


def _label(action: str, subject: Subject | None, state: ScreenState, first: Sequence[str]) -> str:
    if action == "open" and isinstance(subject, Session):
        return "its panes" if "jump" in first or sessions.is_elsewhere(subject, state) else "detail"
    if action == "scope":
        return "since" if "fetch" in first else "session"
    if action == "stop" and state.stopped:
        return "read on"
    if isinstance(subject, Checkpoint) and action in ("confirm", "copy"):
        return "approve" if action == "confirm" else "copy the opening"
    if action == "confirm" and isinstance(subject, Prompt):
        return "accept" if subject.reason == "proposal" else "close it"
    if action == "done" and isinstance(subject, Prompt):
        return "decline" if subject.reason == "proposal" else "dismiss"
    if action == "done" and isinstance(subject, Item):
        if not subject.live:
            return "reopen"
        if subject.kind != "work":
            return "reject" if subject.status == "proposed" else "close"
    return KEYS[action].label
