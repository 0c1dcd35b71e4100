"""Reads values out of records whose format is not guaranteed. A wrong type counts as absent."""

import json
import os
from typing import Any

from cockpit.agents.adapter import Json

_DECODER = json.JSONDecoder(strict=False)


def parse_object(source: str) -> Json | None:
    source = source.lstrip()
    try:
        value, end = _DECODER.raw_decode(source)
    except (ValueError, RecursionError):
        return None
    return value if type(value) is dict and not source[end:].strip() else None


def json_copy(value: object) -> object:
    """A deep copy, as it would come back from being stored: every tuple is a list."""
    return json.loads(json.dumps(value))


def object_in(value: object) -> Json:
    """The JSON object that a text holds. Empty if it holds none."""
    return parse_object(text(value)) or {}


def text(value: object) -> str:
    """Half an emoji is valid JSON, but SQLite and `encode` refuse it, so it is replaced here."""
    if type(value) is not str:
        return ""
    if value.isascii():
        return value
    try:
        value.encode("utf-16")
    except UnicodeEncodeError:
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value


def integer(value: object) -> int | None:
    """JSON does not tell 158300 from 158300.0, and some writers give the second."""
    if type(value) is float and value.is_integer():
        value = int(value)
    return value if type(value) is int and abs(value) < 2**53 else None


def mapping(value: object) -> Json:
    return value if type(value) is dict else {}


def nested(value: object, *keys: str) -> Json:
    """The object that lies under these keys, each inside the one before."""
    for key in keys:
        value = mapping(value).get(key)
    return mapping(value)


def sequence(value: object) -> list[Any]:
    return value if type(value) is list else []


def mappings(value: object) -> list[Json]:
    return [entry for entry in value if type(entry) is dict] if type(value) is list else []


def text_parts(content: object) -> list[str]:
    """The texts of a message's content: a string, or a list of strings or of blocks."""
    if type(content) is str:
        return [text(content)]
    parts = (part.get("text") if type(part) is dict else part for part in sequence(content))
    return [text(part) for part in parts if type(part) is str]


def joined_text(content: object) -> str:
    return "\n".join(text_parts(content))


def first_text(record: Json, *keys: str) -> str:
    for key in keys:
        if found := text(record.get(key)):
            return found
    return ""


def path_in(record: Json, cwd: str, *keys: str) -> str | None:
    name = first_text(record, *keys)
    return absolute(name, cwd) if name else None


def folder_in(arguments: Json, cwd: str, *keys: str) -> str:
    """Where a command runs: in the folder that its call names, or else in `cwd`."""
    return absolute(first_text(arguments, *keys) or cwd, cwd)


def absolute(path: str, cwd: str) -> str:
    """A log may come from another system, so a Windows path counts as absolute everywhere."""
    on_windows = path[1:3] in (":\\", ":/") or path.startswith("\\\\")
    if on_windows or (path.startswith("/") and "/." not in path):
        return path
    return os.path.normpath(os.path.join(cwd, path))


def number(value: object) -> float | None:
    """A number in the range of a percentage, a price or a time."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < 1e14 else None


def seconds(milliseconds: object) -> float:
    return (integer(milliseconds) or 0) / 1000
