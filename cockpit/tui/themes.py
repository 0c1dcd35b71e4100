"""Themes: small TOML files of colour roles, shipped or the user's own."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Any

from textual.color import Color, ColorParseError
from textual.theme import Theme

from cockpit.base import system
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomically

DEFAULT = "dark"
TERMINAL = "terminal"
_ROLES = ("background", "text", "quiet", "frame", "selection", "accent", "good", "warning", "bad")

_PACKAGE = Path(__file__).parents[1]
# A wheel holds them inside the package, and a checkout beside it.
SHIPPED = _PACKAGE / "themes" if (_PACKAGE / "themes").is_dir() else _PACKAGE.parent / "themes"


def theme_files() -> dict[str, Path]:
    """By name. A user's theme replaces a shipped one of the same name."""
    folders = (SHIPPED, Path(system.config_folder(), "themes"))
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def load_theme(name: str) -> Theme:
    files = theme_files()
    if name not in files:
        raise CockpitError(f"There is no theme {name}.", f"The choices are {', '.join(files)}.")
    if files[name].parent == SHIPPED:
        return shipped_theme(name)
    return _theme(name, read_theme_file(files[name]))


def shipped_theme(name: str) -> Theme:
    """The tests validate these, which spares every start the import of pydantic."""
    return _theme(name, tomllib.loads((SHIPPED / f"{name}.toml").read_text(encoding="utf-8")))


def read_theme_file(path: Path) -> dict[str, str]:
    """Validates a user's theme, since a bad colour would crash the app."""
    # Pydantic would slow every start, and few people have a theme of their own.
    from pydantic import AfterValidator, ConfigDict, ValidationError, create_model

    fields: dict[str, Any] = dict.fromkeys(_ROLES, (Annotated[str, AfterValidator(_colour)], ...))
    model = create_model("ThemeFile", __config__=ConfigDict(extra="forbid"), **fields)
    hint = f"A theme gives a colour to each of {', '.join(_ROLES)}."
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return dict(model.model_validate(table))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}"
        raise CockpitError(f"Cannot use the theme {path}: {cause}.", hint) from error
    except (OSError, ValueError) as error:
        raise CockpitError(f"Cannot read the theme {path}: {error}.", hint) from error


def _colour(value: str) -> str:
    try:
        colour = Color.parse(value)
    except ColorParseError as error:
        raise ValueError(f"{value!r} is not a colour") from error
    return value if colour.ansi is not None else colour.hex6


def chosen_theme(configured: str) -> str:
    """The last one picked on screen, until the settings name another."""
    try:
        return str(json.loads(_choice_file().read_bytes())[configured])
    except (OSError, ValueError, LookupError, TypeError):
        return configured


def remember_theme(name: str, configured: str) -> None:
    write_atomically(str(_choice_file()), json.dumps({configured: name}).encode(), durable=False)


def _choice_file() -> Path:
    return Path(system.state_folder(), "theme.json")


def _theme(name: str, roles: dict[str, str]) -> Theme:
    text, background, accent = roles["text"], roles["background"], roles["accent"]
    # On the terminal's own background, no colour is sure to be both quiet and legible.
    native = background == "ansi_default"
    variables = {
        "quiet": "dim" if native else roles["quiet"],
        "selected": "ansi_default reverse not dim" if native else f"on {roles['selection']}",
        "text-muted": roles["quiet"],
        "border": accent,
        "border-blurred": roles["frame"],
        "input-cursor-background": text,
        "input-cursor-foreground": background,
        "input-cursor-text-style": "reverse" if native else "none",
        "ansi-background": background,
        "ansi-foreground": text,
    }
    return Theme(
        name,
        primary=accent,
        accent=accent,
        success=roles["good"],
        warning=roles["warning"],
        error=roles["bad"],
        foreground=text,
        background=background,
        surface=background,
        panel=roles["selection"],
        dark=native or Color.parse(background).brightness < 0.5,
        ansi=native,
        variables=variables,
    )
