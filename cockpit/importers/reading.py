"""Hands each file to the reader of its format."""

import re
from collections.abc import Iterator
from typing import Any

from cockpit.base.encoding import unix_lines
from cockpit.base.files import UnreadableError
from cockpit.base.text import inert
from cockpit.importers.adr import is_adr, read_adr
from cockpit.importers.aictx import read_aictx
from cockpit.importers.entry import Found, Source
from cockpit.importers.formats import format_of, is_json
from cockpit.importers.notes import read_instructions, read_notes, read_tasks
from cockpit.importers.outline import outline
from cockpit.importers.trackers import read_backlog, read_beads
from cockpit.model.items import Problem
from cockpit.store.markdown.front_matter import parse_front_matter
from cockpit.store.markdown.layout import find_conflict

_FRONT_MATTER = re.compile(r"(?ms)\A\s*+^---[ \t]*\n((?=[\w #-]+[:\n]).*?)^(?:---|\.\.\.)[ \t]*$")
_OUR_POINTER = re.compile(r"(?s)<!-- cockpit -->(?:(?!<!-- cockpit).)*?<!-- /cockpit -->")
_OUR_BRIEF = re.compile(r"(?m)^# Cockpit brief\b")


def read_source(source: Source) -> Iterator[Found]:
    """Its entries, and a problem for each part that cannot be read."""
    source = source._replace(text=unix_lines(source.text))
    form = format_of(source.path)
    try:
        if form == "aictx":
            yield from read_aictx(source)
        elif is_json(source.path):
            yield from read_beads(source)
        elif not _OUR_BRIEF.search(source.text[:500]):
            yield from _read_markdown(source)
    except UnreadableError as error:
        yield Problem(source.path, str(error))


def _read_markdown(source: Source) -> Iterator[Found]:
    form, text = format_of(source.path), inert(source.text)
    if conflict := find_conflict(text):
        raise UnreadableError("it holds a merge conflict. Resolve that first.", conflict.line)
    front: dict[str, Any] = {}
    if matter := _FRONT_MATTER.match(text):
        try:
            front = {
                name: one.value for name, one in parse_front_matter(text, matter.span(1)).items()
            }
        except UnreadableError:
            if form in ("backlog", "adr"):  # Only these say anything there.
                raise
        if ":" in matter[1]:
            text = _blank(matter) + text[matter.end() :]
    source = source._replace(text=_OUR_POINTER.sub(_blank, text))
    if form == "backlog" or front.keys() >= {"id", "title", "created_date"}:
        return read_backlog(source, front)
    root = outline(source.text)
    if form == "instructions":
        return read_instructions(source, root)
    if form == "tasks":
        return read_tasks(source, root)
    if form == "adr" or (form is None and is_adr(root)):
        return read_adr(source, root, front)
    return read_notes(source, root)


def _blank(found: re.Match[str]) -> str:
    """Its line ends alone, so that what follows keeps its line numbers."""
    return "\n" * found[0].count("\n")
