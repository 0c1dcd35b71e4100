"""A checkpoint's file: its name, and the front matter above its body."""

import os
from typing import Any, get_args

from cockpit.base.clock import epoch
from cockpit.base.encoding import decode, unix_lines
from cockpit.base.files import UnreadableError
from cockpit.base.patterns import lazy_pattern
from cockpit.base.text import inert, one_line
from cockpit.checkpoints.body import with_body
from cockpit.model.checkpoints import Checkpoint, Judgement, Type
from cockpit.store.ids import VALID_ID, random_id
from cockpit.store.markdown.fields import READERS
from cockpit.store.markdown.layout import find_layout
from cockpit.store.markdown.writing import yaml_value

FOLDER = ".cockpit/checkpoints"
MAX_CHECKPOINT_BYTES = 256 * 1024

_FRONT_MATTER = Checkpoint._fields[: Checkpoint._fields.index("message")]
_CHOICES = {
    "type": get_args(Type),
    "verdict": get_args(Judgement),
    "source": ("person", "agent", "observed"),
}
_WORD = lazy_pattern(r"[a-z0-9]+")


def new_id(type_: Type) -> str:
    letter = {"acceptance": "a", "review": "v"}.get(type_, "c")
    return letter + random_id("note")[1:]


def branch_slug(branch: str | None) -> str:
    if branch is None:
        return "detached"
    return "-".join(_WORD.findall(branch.lower()))[:40].rstrip("-") or "branch"


def file_name(checkpoint: Checkpoint) -> str:
    return f"{checkpoint.created[:10]}-{branch_slug(checkpoint.branch)}-{checkpoint.id}.md"


def is_checkpoint_name(name: str) -> bool:
    return name.endswith(".md") and not name.startswith(".") and name.lower() != "readme.md"


def names_in(folder: str) -> list[str]:
    """Oldest first. A link, to the folder or to the one above it, is not followed."""
    if os.path.islink(folder) or os.path.islink(os.path.dirname(folder)):
        return []
    try:
        return sorted(filter(is_checkpoint_name, os.listdir(folder)))
    except OSError:
        return []


def file_text(checkpoint: Checkpoint) -> str:
    values = [(name, getattr(checkpoint, name)) for name in _FRONT_MATTER]
    values.append(("keys", tuple(f"{item}={key}" for item, key in checkpoint.keys.items())))
    front = "".join(f"{name}:{yaml_value(value)}\n" for name, value in values if value)
    return f"---\n{front}---\n{checkpoint.body}"


def read_checkpoint(content: bytes, path: str) -> Checkpoint:
    """Raises UnreadableError with the cause."""
    from cockpit.store.markdown.front_matter import parse_front_matter  # imports PyYAML

    text = inert(unix_lines(decode(content).text))
    layout = find_layout(text)
    entries = parse_front_matter(text, layout.front) if layout.front else {}
    fields: dict[str, Any] = {"type": "checkpoint"}
    for name in _FRONT_MATTER:
        if name in entries and entries[name].value:
            try:
                fields[name] = _field(name, entries[name].value)
            except (ValueError, OverflowError) as error:
                raise UnreadableError(f"`{name}`: {error}.", entries[name].line) from error
    if not fields.get("id") or epoch(fields.get("created")) is None:
        raise UnreadableError("its front matter needs an `id` and a `created` time.")
    listed = entries["keys"].value if "keys" in entries else None
    pairs = (one_line(str(one)).partition("=") for one in listed) if type(listed) is list else ()
    keys = {item: key for item, _, key in pairs if key}
    return with_body(Checkpoint(**fields, path=path), text[layout.content :], keys)


def _field(name: str, value: Any) -> Any:
    if name == "items":
        return tuple(filter(VALID_ID.fullmatch, READERS["tags"](value)))
    if name == "created":
        return READERS["created"](value)
    text = one_line(READERS["id" if name in ("id", "answers") else "title"](value), 250)
    if name in _CHOICES and text not in _CHOICES[name]:
        raise ValueError(f"{text!r} is not one of {', '.join(_CHOICES[name])}")
    return text
