"""Edits someone else's JSON settings by splicing text, so that every other byte stays."""

import json
import re
from typing import Any, NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.text import lazy_pattern

Key = str | int

_SPACE = lazy_pattern(r"[ \t\r\n]*+")
_INDENT = lazy_pattern(r"\n([ \t]++)[^\s*]")
_STRING_OR_COMMENT = lazy_pattern(r'(?s)"(?:[^"\\]|\\.)*+"|//[^\r\n]*+|/\*.*?\*/')
_REST_OF_LINE = lazy_pattern(r" *+(?=\r?\n)|")
_BOM = "\ufeff"
_KINDS: dict[type, str] = {dict: "an object", list: "a list"}


class _EntrySpan(NamedTuple):
    key: Key
    start: int
    value_start: int
    end: int


class JsonFile:
    def __init__(self, path: str, content: bytes | None, *, comments: bool = False) -> None:
        self._path, self._comments = path, comments
        try:
            source = (content or b"").decode()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self._error(line, "it is not UTF-8") from error
        self._bom = _BOM if source.startswith(_BOM) else ""
        self._newline = "\r\n" if "\r\n" in source else "\n"
        self._set_source(source.removeprefix(_BOM))
        if not self._text.strip():
            head = self._source.rstrip()  # at most comments
            self._set_source((head and head + self._newline) + "{}" + self._newline)
        try:
            json.loads(self._text)
        except json.JSONDecodeError as error:
            raise self._error(error.lineno, f"it is not valid JSON ({error.msg})") from error
        except (ValueError, RecursionError) as error:
            raise self._error(1, "a value is too large or too deeply nested") from error
        self.get((), dict)

    def content(self) -> bytes:
        return (self._bom + self._source).encode()

    def get(self, keys: tuple[Key, ...], kind: type) -> Any:
        """The object or list at `keys`, empty if it is absent. Anything else is refused."""
        start = self._find(keys)
        if start is None:
            return kind()
        value, _ = self._decode(start)
        if not isinstance(value, kind):
            name = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
            cause = f"{name.removeprefix('.') or 'the top level'} should be {_KINDS[kind]}"
            raise self._error(self._text.count("\n", 0, start) + 1, cause)
        return value

    def has_comments(self, keys: tuple[Key, ...]) -> bool:
        """Whether there is one within the value at `keys`. With no keys, anywhere in the file."""
        start = self._find(keys) or 0
        span = slice(start, self._decode(start)[1]) if keys else slice(None)
        return self._source[span] != self._text[span]

    def put(self, keys: tuple[Key, ...], value: object) -> None:
        """Sets a value, making its parents. An index one past a list's end appends."""
        if (start := self._find(keys)) is not None:
            current, end = self._decode(start)
            if current != value:
                self._splice(start, end, self._serialised(value, self._indent_at(start)))
        elif (parent := self._find(keys[:-1])) is not None:
            self._insert(parent, keys[-1], value)
        else:
            self.put(keys[:-1], [value] if isinstance(keys[-1], int) else {keys[-1]: value})

    def append(self, keys: tuple[Key, ...], value: object) -> None:
        self.put((*keys, len(self.get(keys, list))), value)

    def remove(self, keys: tuple[Key, ...]) -> None:
        """Takes out the entry, the space before it and one comma. Comments stay."""
        parent = self._find(keys[:-1]) or 0
        entries = self._entries(parent)
        at = max(index for index, entry in enumerate(entries) if entry.key == keys[-1])
        start, end = entries[at].start, entries[at].end
        if entries[at + 1 :]:
            self._splice(self._skip_space(end), self._skip_space(end) + 1, "")
        ahead = len(self._source[:start].rstrip())
        # A comment before it needs a line break to end it.
        line_ends = self._source[end:].lstrip(" \t").startswith(("\r", "\n"))
        self._splice(ahead if line_ends or self._text[ahead - 1] != " " else start, end, "")
        if at and not entries[at + 1 :]:
            comma = self._skip_space(entries[at - 1].end)
            self._splice(comma, comma + 1, "")
        elif (
            len(entries) == 1
            and not self._source[parent + 1 : self._skip_space(parent + 1)].strip()
        ):
            self._splice(parent + 1, self._skip_space(parent + 1), "")

    def _insert(self, parent: int, key: Key, value: object) -> None:
        label = "" if isinstance(key, int) else f"{json.dumps(key)}: "
        entries = self._entries(parent)
        if entries:
            last = entries[-1]
            own_line = "\n" in self._text[parent : entries[0].start]
            indent = self._indent_at(last.start) if own_line else None
            gap = " " if indent is None else self._newline + indent
            # A comment at the end of the last entry's line stays beside that entry.
            comment = _REST_OF_LINE.match(self._text, last.end)
            at = comment.end() if comment and own_line else last.end
            at = at if self._is_whole_comments(last.end, at) else last.end
            self._splice(at, at, f"{gap}{label}{self._serialised(value, indent)}")
            self._splice(last.end, last.end, ",")
            return
        outer = self._indent_at(parent)
        inner = outer + self._indent_unit()
        closing = self._skip_space(parent + 1)
        entry = f"{self._newline}{inner}{label}{self._serialised(value, inner)}"
        spans_lines = "\n" in self._text[parent:closing]
        self._splice(parent + 1, parent + 1, entry + ("" if spans_lines else self._newline + outer))

    def _find(self, keys: tuple[Key, ...]) -> int | None:
        start = self._skip_space(0)
        for key in keys:
            # Of two equal keys, the last is the one that a client sees.
            starts = {entry.key: entry.value_start for entry in self._entries(start)}
            if key not in starts:
                return None
            start = starts[key]
        return start

    def _entries(self, container: int) -> list[_EntrySpan]:
        opening, entries = self._text[container], list[_EntrySpan]()
        at = self._skip_space(container + 1)
        while opening in "[{" and self._text[at] not in "]}":
            key, value_start = len(entries), at
            if opening == "{":
                key, colon = self._decode(at)
                value_start = self._skip_space(self._skip_space(colon) + 1)
            _, end = self._decode(value_start)
            entries.append(_EntrySpan(key, at, value_start, end))
            at = self._skip_space(end)
            at = self._skip_space(at + 1) if self._text[at] == "," else at
        return entries

    def _serialised(self, value: object, indent: str | None) -> str:
        unit = None if indent is None else self._indent_unit()
        lines = json.dumps(value, indent=unit, ensure_ascii=False)
        # A path that is not UTF-8 holds lone surrogates, which only an escape can carry.
        lines = lines.encode("utf-8", "backslashreplace").decode()
        return lines.replace("\n", self._newline + (indent or ""))

    def _indent_unit(self) -> str:
        found = _INDENT.search(self._source)
        return found[1] if found else "  "

    def _indent_at(self, position: int) -> str:
        line = self._source[self._source.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _skip_space(self, position: int) -> int:
        space = _SPACE.match(self._text, position)
        return space.end() if space else position

    def _decode(self, position: int) -> tuple[Any, int]:
        return json.JSONDecoder().raw_decode(self._text, position)

    def _splice(self, start: int, end: int, text: str) -> None:
        self._set_source(self._source[:start] + text + self._source[end:])

    def _set_source(self, source: str) -> None:
        """`_text` is what gets parsed: the source with its comments replaced by spaces."""
        self._source = source
        self._text = _STRING_OR_COMMENT.sub(_blanked, source) if self._comments else source

    def _is_whole_comments(self, start: int, end: int) -> bool:
        """Whether this stretch is comments, none of which goes on past it."""
        stretch = self._source[start:end]
        return bool(stretch.strip()) and not _STRING_OR_COMMENT.sub("", stretch).strip()

    def _error(self, line: int, cause: str) -> CockpitError:
        message = f"Cannot edit {self._path}, line {line}: {cause}."
        return CockpitError(message, "Fix the file and try again; it has not been changed.")


def _blanked(found: re.Match[str]) -> str:
    if found[0].startswith('"'):
        return found[0]
    return "".join(char if char in "\r\n" else " " for char in found[0])
