"""Writes the reference page from the code. Run `python -m docs.generate` after changing it."""

import argparse
import ast
import inspect
import itertools
import json
from pathlib import Path

from cockpit.base import settings
from cockpit.cli.dispatch import build_parser
from cockpit.tui.keys import KEYS, Keymap

PAGE = Path(__file__).with_name("reference.md")
NOTICE = "<!-- Written by `python -m docs.generate`. Change the code, not this page. -->"
EVERYWHERE = {"help", "folder", "yes", "json"}

COMMANDS_OPENING = """\
## Commands

With no command, `cockpit` opens [the panes](panes.md), or prints `status` if there is no terminal.

- Every command takes `-C DIR` and `--yes`, and works from a subfolder. With no terminal it never
  asks: where it would, it needs `--yes`.
- `--json` prints data, whose shapes `cockpit schema` gives. Messages go to stderr.
- The exit status is 0 if all went well, 1 if it failed and 2 for wrong usage.
- Any unique prefix names an id.
"""

SETTINGS_OPENING = """\
## Settings

Cockpit works with none. The team's are in `.cockpit/config.toml`. Your own are in `config.toml` in
your config folder, which `cockpit doctor` names. Where both give a value, the team's wins. A
setting that is not valid is reported and left at its default.

```toml
[brief]
budget = 1500

[guards]
mode = "enforce"

[models."*-mini"]
warn_at = 50
```

| variable | does |
|---|---|
| `COCKPIT_HOME` | moves your config folder, the list of repos, and the state of non-repo folders |
| `COCKPIT_ACTOR` | `person` or `agent`, where the guess from the shell's variables is wrong |
| `COCKPIT_DEBUG` | makes a hook show its errors |
"""

KEYS_OPENING = """\
## Keys

`1` to `5` focus a pane. With the mouse, click a row or a key in the footer, double-click for the
detail, and right-click for every command. `y` needs a terminal that accepts OSC 52.

Remap a key by its action in `config.toml`, yours or the team's. Key names are Textual's.

```toml
[screen.keys]
done = "w"
palette = "ctrl+k,f1"
```
"""


def table(heads: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [heads, ("---",) * len(heads), *rows]
    cells = ([cell.replace("|", "\\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def commands_section() -> str:
    actions = build_parser()._actions
    (commands,) = (one for one in actions if isinstance(one, argparse._SubParsersAction))
    rows: list[tuple[str, str, str]] = []
    for name, parser in commands.choices.items():
        about = (parser.description or "").strip()
        if parser.epilog:
            about += f" Example: `{parser.epilog.removeprefix('example: ')}`"
        rows.append((f"**`{name}`**", "", about))
        own = [action for action in parser._actions if action.dest not in EVERYWHERE]
        rows += [("", f"`{_spelling(action)}`", action.help or "") for action in own]
    return "\n".join([COMMANDS_OPENING, table(("command", "argument", "meaning"), rows)])


def _spelling(action: argparse.Action) -> str:
    """By hand, because argparse's own differs between Python versions."""
    value = "" if action.nargs == 0 else str(action.metavar or "|".join(action.choices or ()))
    value = {"?": f"[{value}]", "*": f"[{value}]…", "+": f"{value}…"}.get(str(action.nargs), value)
    return f"{', '.join(action.option_strings)} {value}".strip()


def settings_section() -> str:
    meanings = _meanings(settings.Settings)
    thresholds = ", ".join(f"`{field}`" for field in settings.Thresholds._fields)
    rows: list[tuple[str, ...]] = []
    for name, default in settings.Settings._field_defaults.items():
        if hasattr(default, "_fields"):
            rows += _setting_rows(name, type(default))
        elif isinstance(default, dict):
            rows.append((f"`[{name}.NAME]`", thresholds, "none", "", meanings[name]))
    heads = ("table", "setting", "default", "allowed", "meaning")
    return "\n".join([SETTINGS_OPENING, table(heads, rows)])


def _setting_rows(group: str, shape: type) -> list[tuple[str, ...]]:
    meanings = _meanings(shape)
    return [
        (f"`[{group}]`", f"`{name}`", _default(default), _allowed(shape, name), meanings[name])
        for name, default in shape._field_defaults.items()
    ]


def _default(value: object) -> str:
    return "none" if value in (None, (), {}) else f"`{json.dumps(value)}`"


def _allowed(shape: type, name: str) -> str:
    if limits := settings.LIMITS.get(name):
        return f"{limits[0]:,} to {limits[-1]:,}"
    choices = getattr(shape.__annotations__[name], "__args__", ())
    return ", ".join(f"`{choice}`" for choice in choices if isinstance(choice, str))


def _meanings(shape: type) -> dict[str, str]:
    """The string under each field."""
    body = ast.parse(inspect.getsource(shape)).body[0].body
    return {
        field.target.id: " ".join(below.value.value.split())
        for field, below in itertools.pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def keys_section() -> str:
    keymap = Keymap({})
    rows = [
        (" ".join(f"`{name}`" for name in keymap.keys(action)), key.help, f"`{action}`")
        for action, key in KEYS.items()
    ]
    return "\n".join([KEYS_OPENING, table(("key", "does", "action"), rows)])


def reference() -> str:
    sections = [commands_section(), settings_section(), keys_section()]
    return "\n".join([f"{NOTICE}\n", "# Reference\n", *sections])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
