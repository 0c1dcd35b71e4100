"""What a format's reader is given, and what it gives back."""

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cockpit.base.encoding import unix_lines
from cockpit.base.redaction import quote, redact
from cockpit.base.text import lazy_pattern
from cockpit.model.items import Item, Kind, Problem, Status
from cockpit.store.markdown.layout import tidy_body
from cockpit.store.markdown.reader import READERS

MAX_BODY = 30_000
MAX_LINE = 300
MAX_LIST = 50

_CONFLICT_MARK = lazy_pattern(r"(?m)^(?=<{7})")


class Source(NamedTuple):
    path: str
    """From the top of the repo where it lies inside, with forward slashes."""
    text: str
    neighbours: Sequence[str] = ()
    """The names of the files in its folder."""


class ImportEntry(NamedTuple):
    item: Item
    """With an origin, but no id or key yet."""
    name: str
    """What it is known by from one import to the next."""
    by_wording: bool = False
    """Whether the source gives it no id, so that its name changes if it is reworded."""
    replaces: tuple[str, ...] = ()
    replaced_by: tuple[str, ...] = ()


Found = ImportEntry | Problem


def item_at(
    source: Source, line: int, kind: Kind, title: str, status: Status, body: str = "", **fields: Any
) -> Item:
    """Redacted and cut to size. A value that an item cannot hold is left out."""
    valid: dict[str, Any] = {}
    for name, value in fields.items():
        if isinstance(value, str):
            valid.update((name, one) for one in _readable(name, [value]))
        elif isinstance(value, int):
            valid[name] = min(max(value, 0), 999_999)
        elif value:
            parts = (part for one in _readable(name, value) for part in one)
            valid[name] = tuple(dict.fromkeys(parts))[:MAX_LIST]
    title = quote(title, MAX_LINE) or "Untitled"
    origin = f"{source.path}:{line}"
    return Item("", kind, title, _body(body), status, "imported", origin=origin, **valid)


def paragraphs(*texts: str | None) -> str:
    return "\n\n".join(text.strip("\n") for text in texts if text and text.strip())


def labelled(label: str, values: Iterable[str]) -> str:
    lines = "".join(f"\n- {value}" for value in values if value.strip())
    return lines and f"{label}:{lines}"


def file_of(item: Item) -> str:
    return (item.origin or "").rpartition(":")[0]


def _readable(name: str, values: Iterable[str]) -> list[Any]:
    readable = []
    for value in values:
        if text := quote(value, MAX_LINE):
            with contextlib.suppress(ValueError, OverflowError):
                read = READERS[name](text if name != "tags" else [text])
                # In UTC a time may fall past the year 9999, and would not read back.
                readable.append(READERS[name](read) if name == "created" else read)
    return readable


def _body(text: str) -> str:
    body = redact(unix_lines(text))
    if len(body) > MAX_BODY:
        body = body[:MAX_BODY] + "\n\n… The rest is in the source."
    return tidy_body(_CONFLICT_MARK.sub(" ", body))
