"""Parses YAML front matter into strings, lists and tables, keeping where each entry stands."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from cockpit.base.files import UnreadableError
from cockpit.base.text import lazy_pattern
from cockpit.store.markdown.layout import line_number

MAX_DEPTH = 16

# Every scalar stays a string: the safe loader turns `no` into False and `1.10` into 1.1.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_INDENTATION = lazy_pattern(r"(?<![^\r\n])[ \t\xa0]+|(?<=[:-])\xa0")
# YAML takes the "#12" of `next: fix #12` for a comment. Its writer did not mean one.
_ISSUE_NUMBER = lazy_pattern(r"(?<=\S )#(?=\d)")
# A value that is plainly prose, though YAML refuses it: `next: Fix: this`, ``check: `make` ``.
_PROSE = lazy_pattern(r"(?m)^([\w-]++: ++)([\w`@(][^\r\n]*+)")
_NOT_IN_PROSE = lazy_pattern(r":(?=\s|$)|^[`@]")
_PLACEHOLDERS = {mark: chr(0xE000 + ord(mark)) for mark in "#:`@"}
_MARKS = {ord(placeholder): mark for mark, placeholder in _PLACEHOLDERS.items()}
# As the command line spells them.
PLURALS = {name: f"{name}s" for name in ("file", "deny_file", "deny_command")}
_NULLS = ("", "~", "null", "Null", "NULL")


class FrontMatterEntry(NamedTuple):
    value: Any
    line: int
    start: int
    """The offset of its key in the whole text."""
    key_end: int
    spans: list[tuple[int, int]]
    """The offsets of each scalar and bracket in its value."""


def item_entries(text: str, span: tuple[int, int] | None) -> dict[str, FrontMatterEntry]:
    """An item's entries, each under the name of its field."""
    entries = parse_front_matter(text, span) if span else {}
    for one, many in PLURALS.items():
        if one in entries:
            entries.setdefault(many, entries[one])
    return entries


def key_name(spelled: str) -> str:
    return spelled.lower().replace("-", "_").replace(" ", "_")


def parse_front_matter(text: str, span: tuple[int, int]) -> dict[str, FrontMatterEntry]:
    """The entries by key, lower-cased and with underscores."""
    try:
        try:
            return _FrontMatterParser(text, span).entries()
        except yaml.MarkedYAMLError:
            return _FrontMatterParser(text, span, as_prose=True).entries()
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "key" in (error.context or "") else error.problem_mark
        raise UnreadableError(
            f"the front matter is not valid YAML ({error.problem}). "
            "Quote any value that starts with a symbol.",
            line_number(text, span[0] + (mark.index if mark else 0)),
        ) from error
    except (yaml.YAMLError, ValueError) as error:
        raise UnreadableError("the front matter holds a control character.") from error


class _FrontMatterParser:
    def __init__(self, text: str, span: tuple[int, int], *, as_prose: bool = False) -> None:
        self._text = text
        self._offset = span[0]
        # Each repair keeps the length, so that offsets still fit the real text.
        source = _INDENTATION.sub(_as_spaces, text[span[0] : span[1]])
        self._hides_marks = not any(one in source for one in _PLACEHOLDERS.values())
        if self._hides_marks:
            source = _ISSUE_NUMBER.sub(_PLACEHOLDERS["#"], source)
            source = _PROSE.sub(_as_prose, source) if as_prose else source
        self._events: Iterator[Any] = iter(yaml.parse(source, _LOADER))
        self._spans: list[tuple[int, int]] = []

    def entries(self) -> dict[str, FrontMatterEntry]:
        top = next((event for event in self._events if isinstance(event, yaml.NodeEvent)), None)
        if top is None:
            return {}
        if not isinstance(top, yaml.MappingStartEvent):
            raise self._error("the front matter must be `key: value` lines.", top)
        entries: dict[str, FrontMatterEntry] = {}
        line, counted = 1, 0
        for key in self._until(yaml.MappingEndEvent):
            name = key_name(str(self._value(key, 1)))
            start, key_end = self._span(key)
            line += line_number(self._text[counted:start], start) - 1
            counted, self._spans = start, []
            entry = FrontMatterEntry(
                self._value(next(self._events), 1), line, start, key_end, self._spans
            )
            self._spans = []
            if entries.setdefault(name, entry).value != entry.value:
                raise self._error(f"`{name}` is given twice. Keep one.", key)
        for _ in self._events:  # what follows may be an error
            pass
        return entries

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            raise self._error("YAML aliases are not read. Quote a value that starts with *.", event)
        if depth > MAX_DEPTH:
            raise self._error(f"the front matter is nested more than {MAX_DEPTH} deep.", event)
        self._note(event)
        if isinstance(event, yaml.SequenceStartEvent):
            return [self._value(inner, depth + 1) for inner in self._until(yaml.SequenceEndEvent)]
        if isinstance(event, yaml.MappingStartEvent):
            return {
                str(self._value(key, depth + 1)): self._value(next(self._events), depth + 1)
                for key in self._until(yaml.MappingEndEvent)
            }
        if not event.style and event.value in _NULLS:
            return None
        return event.value.translate(_MARKS) if self._hides_marks else event.value

    def _until(self, end: type) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, end):
                self._note(event)
                return
            yield event

    def _note(self, event: Any) -> None:
        start, end = self._span(event)
        if trimmed := self._text[start:end].rstrip():
            self._spans.append((start, start + len(trimmed)))

    def _span(self, event: Any) -> tuple[int, int]:
        return self._offset + event.start_mark.index, self._offset + event.end_mark.index

    def _error(self, cause: str, event: Any) -> UnreadableError:
        return UnreadableError(cause, line_number(self._text, self._span(event)[0]))


def _as_prose(line: re.Match[str]) -> str:
    return line[1] + _NOT_IN_PROSE.sub(lambda mark: _PLACEHOLDERS[mark[0]], line[2])


def _as_spaces(indentation: re.Match[str]) -> str:
    return " " * len(indentation.group())
