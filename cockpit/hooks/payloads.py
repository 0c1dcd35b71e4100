"""Reads a hook's payload, with the C scanner that `json` is built on.

`json` itself imports `re`, and that alone takes a silent hook to 1.9 times Python's start.
"""

import sys
import time

from cockpit.base import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HookPayload = dict[str, "Any"]

MAX_PAYLOAD_BYTES = 32 * 1024 * 1024
# Some clients never close the pipe.
_SECONDS_FOR_PAYLOAD = 0.5


class _Defaults:
    """What the scanner asks of a decoder."""

    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def parse_object(content: bytes | bytearray) -> HookPayload | None:
    text = content.decode(errors="replace").lstrip("\ufeff \t\r\n")
    try:
        from _json import make_scanner

        value, end = make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
    except Exception:  # private to CPython, and unable to word its own errors
        import json

        try:
            value, end = json.loads(text), len(text)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) and not text[end:].strip() else None


def read_object(path: str) -> HookPayload:
    """Empty if the file is missing or damaged."""
    try:
        with open(path, "rb") as file:
            return parse_object(file.read()) or {}
    except OSError:
        return {}


def read_payload() -> HookPayload | None:
    """The JSON object on stdin, as soon as it is whole."""
    deadline = time.monotonic() + _SECONDS_FOR_PAYLOAD
    received = bytearray()
    # Past the deadline it still takes what has arrived: on a busy machine the delay may be ours.
    while len(received) <= MAX_PAYLOAD_BYTES:
        chunk = system.read_chunk(sys.stdin.fileno(), deadline)
        if not chunk:
            break
        received += chunk
        if chunk.rstrip().endswith(b"}") and (payload := parse_object(received)) is not None:
            return payload
    return None


def value_at(payload: HookPayload, paths: str) -> str:
    """The text at the first of the paths that has any, as in `tool_input.path|tool_input.file`."""
    for path in paths.split("|"):
        value: object = payload
        for key in path.split("."):
            # Some clients give a tool's arguments as JSON text.
            holder = parse_object(value.encode(errors="replace")) if type(value) is str else value
            value = holder.get(key) if isinstance(holder, dict) else None
        if value and isinstance(value, str):
            return value
    return ""
