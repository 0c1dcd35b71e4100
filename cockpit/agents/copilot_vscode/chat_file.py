"""Loads a chat. A `.json` file is the whole of it; a `.jsonl` file is a first state and changes."""

from typing import Any

from cockpit.agents.adapter import Json
from cockpit.agents.fields import integer, mapping, sequence
from cockpit.agents.tail import parse_line

_WHOLE, _SET, _APPEND, _DELETE = range(4)


def load_chat(path: str) -> tuple[Json, int]:
    """The chat, and how many records could not be used. Empty for another program's file."""
    with open(path, "rb") as file:
        if not path.endswith(".jsonl"):
            return parse_line(file.read()) or {}, 0
        first = parse_line(file.readline()) or {}
        if first.get("kind") != _WHOLE:
            return first, 0
        chat, skipped = mapping(first.get("v")), 0
        for line in file:
            change = parse_line(line)
            if change is None:
                # A last line with no end is still being written.
                skipped += line.endswith(b"\n") and not line.isspace()
            elif change.get("kind") == _WHOLE:
                chat = mapping(change.get("v"))
            else:
                try:
                    _apply(change, chat)
                except (LookupError, TypeError, ValueError, AttributeError):
                    skipped += 1
    return chat, skipped


def _apply(change: Json, chat: Json) -> None:
    *keys, last = sequence(change["k"])
    holder: Any = chat
    for key in keys:
        holder = holder[key]
    if change["kind"] == _APPEND:
        entries = holder[last] if isinstance(holder, list) else holder.get(last)
        # `i` is how many of the entries stay.
        holder[last] = sequence(entries)[: integer(change.get("i"))] + sequence(change.get("v"))
    elif change["kind"] in (_SET, _DELETE):
        holder[last] = change.get("v")
    else:
        raise ValueError(change["kind"])
