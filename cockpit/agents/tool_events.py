"""Builds the events that several agents' tools describe in the same way."""

import os
import zlib
from collections.abc import Iterable, Iterator

from cockpit.agents.fields import absolute, mapping, mappings, text
from cockpit.base.text import lazy_pattern
from cockpit.model.events import CommandRan, FileEdited, PullRequestLinked, Step, StepsChanged

MAX_OUTPUT = 96_000
"""Characters of a command's output that an event carries."""


def saved_output(path: str) -> str:
    """Both ends of an output that a client moved to a file. Empty if that has gone."""
    if not os.path.isfile(path) or os.path.islink(path):
        return ""
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_OUTPUT)
            file.seek(max(file.tell(), os.path.getsize(path) - MAX_OUTPUT))
            content += file.read(MAX_OUTPUT)
    except OSError:
        return ""
    return clipped(content.decode("utf-8", "replace"))


def edit_from_diff(path: str, lines: Iterable[str]) -> FileEdited:
    """`lines` are a diff's hunks, without the header that names the files."""
    changed: dict[str, list[str]] = {"-": [], "+": []}
    for line in lines:
        if line[:1] in changed:
            changed[line[0]].append(line[1:])
    return FileEdited(path, "update", "\n".join(changed["-"]), "\n".join(changed["+"]))


def edit_from_unified(path: str, diff: str) -> FileEdited:
    """`diff` is one file's unified diff, with or without its header."""
    return edit_from_diff(path, diff[max(diff.find("@@"), 0) :].split("\n"))


def step(title: str, status: object) -> Step:
    if status == "completed":
        return Step(title, "completed")
    return Step(title, "in_progress" if status == "in_progress" else "pending")


def steps_of(titles_and_statuses: Iterable[tuple[object, object]]) -> StepsChanged:
    """A to-do list, without its untitled entries."""
    steps = (step(text(title), status) for title, status in titles_and_statuses)
    return StepsChanged(tuple(one for one in steps if one.text))


def steps_from(entries: object, title_key: str) -> StepsChanged:
    return steps_of((entry.get(title_key), entry.get("status")) for entry in mappings(entries))


def uncancelled_steps(entries: object, title_key: str) -> StepsChanged:
    kept = [entry for entry in mappings(entries) if entry.get("status") != "cancelled"]
    return steps_from(kept, title_key)


def checksum(content: str) -> int:
    """Lets a cursor recognise a text that was reported already, without storing the text."""
    return zlib.crc32(content.encode())


_OPENS_REQUEST = lazy_pattern(r"\b(?:gh pr|glab mr) create\b")
_REQUEST_URL = lazy_pattern(r"(?m)^ *(https?://\S+/(?:pull|merge_requests)/(\d{1,9}))\s*?$")
_REQUEST_TITLE = lazy_pattern(r"""\s(?:--title[ =]|-t )(?:"([^"$\\\n]+)"|'([^'\n]+)')\s""")


def pull_request_opened(ran: CommandRan) -> PullRequestLinked | None:
    """`gh` and `glab` print the URL on a line of its own, also if the request existed before."""
    opens = "r create" in ran.command and _OPENS_REQUEST.search(ran.command)
    if not opens or not (urls := _REQUEST_URL.findall(ran.output)):
        return None
    title = _REQUEST_TITLE.search(ran.command + " ", opens.end())
    return PullRequestLinked(urls[-1][0], int(urls[-1][1]), title[1] or title[2] if title else None)


def clipped(output: str) -> str:
    """Cuts whole lines from the middle: the first error is early and the summary is last."""
    if len(output) <= MAX_OUTPUT:
        return output
    head = output[: MAX_OUTPUT // 3].rpartition("\n")[0]
    tail = output[-MAX_OUTPUT * 2 // 3 :]
    tail = tail.partition("\n")[2] or tail
    return f"{head}\n…\n{tail}"


def joined_output(*streams: str | None) -> str:
    return clipped("\n".join(filter(None, streams)))


# The files that an `apply_patch` call changed. Several agents have that tool of Codex's.

_SECTION = lazy_pattern(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)$")
_MOVE = "*** Move to: "


def edits_in_changes(changes: object, cwd: str) -> Iterator[FileEdited]:
    """From the client's record of what a patch changed."""
    for name, entry in mapping(changes).items():
        path, change = absolute(text(name), cwd), mapping(entry)
        if change.get("type") == "add":
            yield FileEdited(path, "add", None, text(change.get("content")))
        elif change.get("type") == "delete":
            yield FileEdited(path, "delete", text(change.get("content")) or None)
        else:
            edit = edit_from_unified(path, text(change.get("unified_diff")))
            yield from _moved(edit, text(change.get("move_path")), cwd)


def edits_in_patch(patch: str, cwd: str) -> Iterator[FileEdited]:
    """From the text that the model wrote."""
    pieces = _SECTION.split(patch.partition("\n*** End Patch")[0])[1:]
    for verb, name, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        path, lines = absolute(name.strip(), cwd), body.lstrip("\r\n").split("\n")
        edit = edit_from_diff(path, lines)
        if verb == "Add":
            yield FileEdited(path, "add", None, edit.added)
        elif verb == "Delete":
            yield FileEdited(path, "delete")
        else:
            yield from _moved(edit, lines[0].partition(_MOVE)[2].strip(), cwd)


def files_in_patch(patch: str, cwd: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(edit.path for edit in edits_in_patch(patch, cwd)))


def _moved(edit: FileEdited, destination: str, cwd: str) -> Iterator[FileEdited]:
    if destination:
        yield FileEdited(edit.path, "delete")
        edit = edit._replace(path=absolute(destination, cwd), change="add")
    yield edit
