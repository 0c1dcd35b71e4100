"""Which keys to offer for the selected row."""

from collections.abc import Sequence
from typing import NamedTuple

from cockpit.model.checkpoints import Checkpoint
from cockpit.model.guards import Hold
from cockpit.model.items import Item
from cockpit.model.sessions import Prompt
from cockpit.tui.keys import KEYS, REPLAY, Keymap
from cockpit.tui.present.prompts import remedy_action
from cockpit.tui.present.rows import Subject
from cockpit.tui.present.scene import Scene
from cockpit.tui.present.text import say

_EVERYWHERE = (
    "open", "new", "rule", "checkpoint", "brief", "timeline", "rules", "review", "undo", "filter",
    "search", "closed",
)  # fmt: skip


class Hint(NamedTuple):
    key: str
    label: str
    action: str

    @property
    def width(self) -> int:
        return say(f" {self.key} {self.label} ").cell_length


def fitting(hints: Sequence[Hint], width: int) -> list[Hint]:
    """The first ones that there is room for, and the last one always."""
    kept = list(hints)
    while len(kept) > 1 and sum(hint.width for hint in kept) > width:
        del kept[-2]
    return kept


def hints(
    first: Sequence[str], subject: Subject | None, scene: Scene, keymap: Keymap, *, nested: bool
) -> list[Hint]:
    """The most useful first, since a narrow footer drops from the end, all but the help."""
    replay = REPLAY * keymap.replaying
    ahead = [*["back"] * nested, *replay[:1], *["stop"] * bool(scene.overview.progress)]
    if isinstance(subject, Prompt | Hold):
        ahead.append("accept" if isinstance(subject, Hold) else remedy_action(subject))
    if isinstance(subject, Prompt) and subject.reason == "proposal":
        ahead.append("done")
    offered = [action for action in (*first, *_EVERYWHERE, *replay) if _applies(action, subject)]
    return [
        Hint(keymap.shown(action)[0], _label(action, subject, scene, first), action)
        for action in dict.fromkeys((*ahead, *offered, "help"))
    ]


def _applies(action: str, subject: Subject | None) -> bool:
    item = subject if isinstance(subject, Item) else None
    match action:
        case "open":
            return subject is not None
        case "snooze":
            return isinstance(subject, Prompt)
        case "done":
            return isinstance(subject, Item | Prompt)
        case "edit" | "pin" | "drop" | "pick":
            return item is not None
        case "accept":
            return False
        case "confirm" | "request_changes" if isinstance(subject, Checkpoint):
            return True
        case "request_changes":
            return False
        case "confirm":
            vouched = item is None or item.confirmed or item.source == "person"
            return not vouched or (item is not None and item.status == "proposed")
        case "verify":
            return bool(item and item.check)
        case "diff" | "file":
            return bool(item and item.files)
    return True


def _label(action: str, subject: Subject | None, scene: Scene, first: Sequence[str]) -> str:
    if action == "scope":
        return "since" if "fetch" in first else "session"
    if action == "stop" and scene.stopped:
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
