"""Every key, declared once. Bindings, footer, help, palette and the guide derive from this.

To add one, list it here and give it a handler in `HANDLERS`, in `actions.py`.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import Keys, key_to_character


class KeySpec(NamedTuple):
    action: str
    """Also its name in the `[screen.keys]` settings."""
    keys: str
    label: str
    help: str


GROUPS = {
    "Every day": (
        KeySpec("open", "enter", "detail", "Open the detail"),
        KeySpec("say", "m", "tell agent", "Tell the agent something about it"),
        KeySpec("verify", "v", "verify", "Run its check, or every gap's"),
        KeySpec("diff", "d", "diff", "See its diff"),
        KeySpec("done", "space", "done", "Close, reopen or dismiss"),
        KeySpec("rule", "r", "rule", "Add a rule, or make a prompt one"),
        KeySpec("checkpoint", "c", "checkpoint", "Write a checkpoint"),
        KeySpec("brief", "b", "brief", "The brief, as the agent gets it"),
        KeySpec("sessions", "0", "sessions", "Every session, in order of need"),
        KeySpec("jump", "!", "jump", "In tmux: go to who needs you most"),
        KeySpec("undo", "z", "undo", "Undo your last change"),
        KeySpec("quit", "q", "quit", "Quit"),
    ),
    "Change": (
        KeySpec("new", "n", "new", "Add an item of any kind"),
        KeySpec("edit", "e", "edit", "Edit in a form"),
        KeySpec("editor", "E", "$EDITOR", "Edit the markdown in $EDITOR"),
        KeySpec("confirm", "a", "confirm", "Confirm, approve, or take advice"),
        KeySpec("pick", "t", "task", "Make this work the brief's task"),
        KeySpec("regroup", "J", "join/split", "Join the marked tasks, or split one"),
        KeySpec("pin", "p", "pin", "Pin to the brief, or unpin"),
        KeySpec("drop", "P", "drop", "Drop from the brief, or restore"),
        KeySpec("private", "i", "private", "Keep out of git, or share"),
        KeySpec("snooze", "s", "snooze", "Snooze an alert for 30 minutes"),
        KeySpec("delete", "D", "delete", "Delete the item's file"),
        KeySpec("mark", "x", "mark", "Mark rows, to change them as one"),
        KeySpec("mark_all", "*", "mark all", "Mark every listed row, or none"),
        KeySpec("redo", "Z", "redo", "Redo what you undid"),
    ),
    "Checkpoints": (
        KeySpec("ask", "ctrl+g", "ask agent", "Ask for hypothesis and dead ends"),
        KeySpec("accept", "A", "accept", "Accept what waits for you"),
        KeySpec("checkpoints", "C", "checkpoints", "This branch's checkpoints"),
        KeySpec("receipt", "W", "receipt", "What was tested, for a pull request"),
    ),
    # These always work, and are offered once the repo has a second person.
    "Team": (
        KeySpec("handoff", "H", "handoff", "Hand the work to a partner"),
        KeySpec("review", "V", "review", "Review the team's checkpoints"),
        KeySpec("request_changes", "X", "changes", "In the review: request changes"),
        KeySpec("fetch", "F", "fetch", "In the review: fetch each repo"),
    ),
    "Tidy": (
        KeySpec("prune", "K", "prune", "Prune what has outlived its use"),
        KeySpec("restore", "u", "restore", "Restore items whose files went"),
        KeySpec("import", "I", "import", "Import notes from other files"),
        KeySpec("skip_undo", "U", "skip undo", "Skip a change that undo refuses"),
        KeySpec("stop", "ctrl+x", "stop reading", "Stop reading old logs, or read on"),
    ),
    "Look": (
        KeySpec("back", "escape", "back", "Go back, or clear filter and marks"),
        KeySpec("file", "o", "open file", "Open the item's file at its line"),
        KeySpec("copy", "y", "copy", "Copy the detail"),
        KeySpec("filter", "/", "filter", "Filter the focused pane"),
        KeySpec("search", "f", "find", "Search everything, closed or not"),
        KeySpec("closed", ".", "closed", "Show or hide closed items"),
        KeySpec("zoom", "+", "zoom", "Give the pane the whole screen"),
        KeySpec("rules", "R", "rules", "Rules, notes and your prompts"),
        KeySpec("timeline", "L", "timeline", "The session's timeline"),
        KeySpec("scope", "S", "choose", "Choose the session or the period"),
        KeySpec("theme", "T", "theme", "Switch theme"),
        KeySpec("palette", ":,ctrl+p", "commands", "Find a command by name"),
        KeySpec("help", "?", "help", "Help"),
    ),
    "Move": (
        KeySpec("down", "j,down", "down", "Next row"),
        KeySpec("up", "k,up", "up", "Previous row"),
        KeySpec("page_down", "pagedown,ctrl+d", "page down", "A page down"),
        KeySpec("page_up", "pageup,ctrl+u", "page up", "A page up"),
        KeySpec("first", "g,home", "first", "First row"),
        KeySpec("last", "G,end", "last", "Last row"),
        KeySpec("next_pane", "tab,l,right", "next pane", "Next pane"),
        KeySpec("previous_pane", "shift+tab,h,left", "previous pane", "Previous pane"),
    ),
    "Replay": (
        KeySpec("pause", "comma", "pause", "Pause the replay, or play on"),
        KeySpec("slower", "<", "slower", "Replay more slowly"),
        KeySpec("faster", ">", "faster", "Replay faster"),
        KeySpec("step", "]", "step", "Replay one step"),
        KeySpec("skip", "}", "end", "Skip to the replay's end"),
    ),
}
REPLAY = tuple(key.action for key in GROUPS["Replay"])
"""These work, and are offered, only while a session is played back."""
EVERY_DAY = tuple(key.action for key in GROUPS["Every day"])
KEYS = {key.action: key for group in GROUPS.values() for key in group}

_PANE_KEYS = "123456789"
_RESERVED = {**dict.fromkeys(_PANE_KEYS, "a pane"), "ctrl+c": "quit"}
_ESSENTIAL = {"open", "back", "palette", "help", "quit", *(key.action for key in GROUPS["Move"])}
"""Any other action gives its key up to the user's choice, and stays in the palette."""
_MODIFIERS = re.compile(r"^(?:(?:ctrl|shift|alt|super)\+)+(?=.)")
_SHORT = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup", "comma": ","}
_SHORT |= {"up": "↑", "down": "↓", "left": "←", "right": "→"}


def bindings(*actions: str) -> list[BindingType]:
    """With priority, keys act in the order typed, even ahead of a screen that is still opening."""
    return [
        Binding(KEYS[action].keys, action, id=action, priority=True) for action in actions or KEYS
    ]


def pane_bindings() -> list[BindingType]:
    return [Binding(key, f"pane({int(key) - 1})", priority=True) for key in _PANE_KEYS]


class Keymap:
    """The defaults under a user's own keys. An entry that cannot work is left out, and reported."""

    def __init__(self, wanted: Mapping[str, str], *, replaying: bool = False) -> None:
        self.replaying = replaying
        self.groups = {name: keys for name, keys in GROUPS.items() if replaying or name != "Replay"}
        self.errors: list[str] = []
        self.changed: dict[str, str] = {}
        for action, keys in wanted.items():
            if action not in KEYS:
                self.errors.append(f"{action} is no action. The choices: {', '.join(KEYS)}.")
            elif not all(map(_is_key, _split(keys))):
                self.errors.append(f'{action}: "{keys}" is no key. Try "x", "f2" or "ctrl+y".')
            else:
                self.changed[action] = ",".join(_split(keys))
        while clash := self._clash():
            action, key, owner = clash
            del self.changed[action]
            self.errors.append(f"{action}: {key} is the key for {owner}.")

    def keys(self, action: str) -> list[str]:
        if action in self.changed:
            return _split(self.changed[action])
        taken = () if action in _ESSENTIAL else _split(",".join(self.changed.values()))
        return [key for key in _split(KEYS[action].keys) if key not in taken]

    def shown(self, action: str) -> list[str]:
        keys = self.keys(action) or self.keys("palette")
        return [_SHORT.get(key, key).replace("ctrl+", "^") for key in keys]

    def key(self, action: str) -> str:
        """The one to name in a hint."""
        return self.shown(action)[0]

    def _clash(self) -> tuple[str, str, str] | None:
        for action in self.changed:
            owners = {key: other for other in KEYS if other != action for key in self.keys(other)}
            for key in self.keys(action):
                if owner := owners.get(key) or _RESERVED.get(key):
                    return action, key, owner
        return None


def _split(keys: str) -> list[str]:
    return [key.strip() for key in keys.split(",")]


def _is_key(key: str) -> bool:
    name = _MODIFIERS.sub("", key)
    return len(name) == 1 or name in tuple(Keys) or key_to_character(name) is not None
