"""Fits what a draft says from observation to one screen.

Every cut that an entry allows is made first. Then each is undone, the most useful first, if there
is room. Failures, gaps, open to-dos and the next step allow none, and so may overrun the screen.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from enum import IntEnum, auto
from functools import partial
from typing import NamedTuple

from cockpit.checkpoints.file_format import (
    ASKED,
    NOT_SHOWN,
    PLAN,
    ROW_WIDTH,
    is_uncommitted_list,
    rendered_rows,
)
from cockpit.model import checkpoints as sections
from cockpit.model.checkpoints import Entry

SCREEN_ROWS = 45
SHORTENED = "shortened"
_FRAME_ROWS = 5
"""The title, the legend and the counts, with the blank rows between."""
_HEADING_ROWS = 3
_OPEN_TO_DO = ("- [ ] ", "- [~] ")
_LEAST_REQUEST = 3 * ROW_WIDTH


class _Priority(IntEnum):
    """What room is spent on, in order."""

    PLAN = auto()
    OTHER_TASK = auto()
    WORKAROUND = auto()
    UNCOMMITTED_FILES = auto()
    CURRENT_CHECK = auto()
    LONG_REQUEST = auto()
    SUMMARY = auto()
    DETAILS = auto()
    FINISHED_WORK = auto()
    OLD_CHECK = auto()


class _Cut(NamedTuple):
    priority: _Priority
    shorten: Callable[[Entry], Entry] | None = None
    """None leaves the entry out."""


class Fitted(NamedTuple):
    entries: list[Entry]
    unlisted: tuple[Entry, ...]
    """Those left out that a receipt reads."""
    left_out: Counter[str]
    """By section, and under SHORTENED."""


def fitted(entries: Sequence[Entry], exempt: Collection[str]) -> Fitted:
    """A person's words, and the items whose ids are `exempt`, stay whole and take no room."""
    cuts = {
        place: list(_cuts(entry, entries))
        for place, entry in enumerate(entries)
        if entry.basis != "stated" and entry.item not in exempt
    }
    shown = {place: _with_cuts(entries[place], made) for place, made in cuts.items()}
    rows = {place: rendered_rows(entry) for place, entry in shown.items() if entry}

    def total(rows: dict[int, int]) -> int:
        headings = {entries[place].section for place in rows}
        return _FRAME_ROWS + _HEADING_ROWS * len(headings) + sum(rows.values())

    def order(pair: tuple[int, _Cut]) -> tuple[int, int]:
        place, cut = pair  # checks are listed oldest first
        return cut.priority, -place if entries[place].section == sections.CHECKS else place

    for place, cut in sorted(((at, cut) for at in cuts for cut in cuts[at]), key=order):
        others = [one for one in cuts[place] if one is not cut]
        if longer := _with_cuts(entries[place], others):
            grown = rows | {place: rendered_rows(longer)}
            if total(grown) <= max(SCREEN_ROWS, total(rows)):
                cuts[place], shown[place], rows = others, longer, grown
    gone = [entries[place] for place, entry in shown.items() if entry is None]
    left_out = Counter(entry.section for entry in gone)
    left_out[SHORTENED] = sum(entry not in (None, entries[at]) for at, entry in shown.items())
    kept = [one for place, entry in enumerate(entries) if (one := shown.get(place, entry))]
    return Fitted(kept, tuple(filter(_is_evidence, gone)), left_out)


def _with_cuts(entry: Entry, cuts: Sequence[_Cut]) -> Entry | None:
    for cut in cuts:
        if cut.shorten is None:
            return None
        entry = cut.shorten(entry)
    return entry


def _is_evidence(entry: Entry) -> bool:
    return entry.section == sections.CHECKS or entry.text.startswith(sections.SETTLED)


def _cuts(entry: Entry, entries: Sequence[Entry]) -> Iterator[_Cut]:
    peers = (one for one in entries if one.section == entry.section)
    match entry.section, entry.basis:
        case sections.OBJECTIVE, "observed" if entry is next(peers):
            yield _Cut(_Priority.PLAN, partial(_with_short_note, PLAN, ROW_WIDTH))
            yield _Cut(_Priority.LONG_REQUEST, partial(_with_short_note, ASKED, _LEAST_REQUEST))
        case sections.OBJECTIVE, "observed":
            if not _has_more_to_do(entry):
                yield _Cut(_Priority.OTHER_TASK)
            yield _Cut(_Priority.LONG_REQUEST, partial(_with_short_note, ASKED, ROW_WIDTH))
            yield _Cut(_Priority.DETAILS, partial(_without, ("files",)))
        case sections.WORKAROUNDS, "observed":
            yield _Cut(_Priority.WORKAROUND)
            yield _Cut(_Priority.DETAILS, partial(_without, ("command", "error", "files")))
        case sections.CHECKS, _:
            outdated = "," in (result := entry.detail("result") or "")
            newest = entry is list(peers)[-1]
            if outdated:
                yield _Cut(_Priority.CURRENT_CHECK if newest else _Priority.OLD_CHECK)
            elif result != "failed" and not newest:
                yield _Cut(_Priority.CURRENT_CHECK)
        case sections.DONE, "claimed" if entry is next(e for e in peers if e.basis == "claimed"):
            # Its start stays, since the review asks for the evidence of a claim.
            yield _Cut(_Priority.SUMMARY, lambda one: one._replace(text=_start(one.text)))
            yield _Cut(_Priority.FINISHED_WORK, partial(_without, ("notes",)))
        case sections.DONE, _:
            yield _Cut(_Priority.FINISHED_WORK)
        case sections.CODE, _ if is_uncommitted_list(entry):
            yield _Cut(_Priority.UNCOMMITTED_FILES, partial(_with_few_files, entries))


def _has_more_to_do(work: Entry) -> bool:
    return any(
        label in ("status", "next", "claimed next") or any(mark in value for mark in _OPEN_TO_DO)
        for label, value in work.details
    )


def _start(text: str, most: int = ROW_WIDTH) -> str:
    return text if len(text) <= most else text[:most].rsplit(" ", 1)[0].rstrip(" \n-") + "…"


def _without(labels: Collection[str], entry: Entry) -> Entry:
    return entry._replace(details=tuple(pair for pair in entry.details if pair[0] not in labels))


def _with_short_note(opening: str, most: int, work: Entry) -> Entry:
    """The notes that quote the request or the plan become their start, with a list run together.
    A list of to-dos stays."""
    details: list[tuple[str, str]] = []
    quoting = False
    for label, value in work.details:
        lines = value.split("\n")
        to_dos = [line for line in lines if line.lstrip().startswith(_OPEN_TO_DO)]
        if label == "notes" and value.startswith(opening):
            quoting, quoted = True, " ".join(line for line in lines if line not in to_dos)
            details.append((label, "\n".join((_start(quoted, most), *to_dos))))
        elif quoting and label == "notes" and not value.startswith(PLAN):
            if to_dos:
                details.append((label, "\n".join(("", *to_dos))))
        else:
            quoting = False
            details.append((label, value))
    return work._replace(details=tuple(details))


def _with_few_files(entries: Sequence[Entry], listing: Entry) -> Entry:
    """One row of them, for those that no gap names before the others."""
    named = {pair for one in entries if one.section == sections.GAPS for pair in one.details}
    files = sorted((pair for pair in listing.details if pair[0] == "files"), key=named.__contains__)
    while len(files) > 1 and sum(len(path) + 2 for _, path in files) > ROW_WIDTH:
        files.pop()
    more = int(listing.text.split()[0]) - len(files)
    count = [(NOT_SHOWN, f"{more} more under files")] * bool(more)
    return listing._replace(details=(*files, *count))
