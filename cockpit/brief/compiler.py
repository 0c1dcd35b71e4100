"""Fits the chosen items to the budget, by a token estimate that errs on the high side."""

import os
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from math import ceil
from typing import NamedTuple

from cockpit.base.text import lazy_pattern
from cockpit.brief.render import (
    TASK,
    BriefPage,
    Section,
    check_line,
    closing,
    line,
    opening,
    recap_line,
    render,
    section_of,
)
from cockpit.brief.select import (
    LIBRARY,
    Focus,
    current,
    gather,
    in_force,
    merge,
    rank,
    why_current,
    why_gathered,
    why_ranked,
)
from cockpit.brief.task_record import ESSENTIALS, EXTRAS, Extent, TaskRecord, record_of
from cockpit.model.briefs import HOOK_BYTES, Brief, Ruling, Situation
from cockpit.model.items import Item

# Counts tokens without a tokenizer, erring on the high side.
#
# Text is cut where o200k_base cuts it, and each piece is priced by how ordinary it looks.

_PIECE = lazy_pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])| ?[0-9]{1,3}|[!-/:-@\[-`{-~]+|\s{2,}|[^ ]")

# The letters that commonly follow each letter in English. Any other pair tends to split a word.
_FOLLOWERS = (
    "a:bcdgiklmnprstuvy b:aeijlorsuy c:acehiklortu d:adeiorsu e:acdefgilmnpqrstvwxy f:aefilortu "
    "g:aehinorsu h:aeiort i:abcdefglmnoprstvz j:e k:eis l:adeilostuy m:abeimopsu "
    "n:acdefgiklnostuvy o:abcdfgiklmnoprstuvw p:aeiloprstuy q:u r:acdegikmnorstuvy "
    "s:acehilopstuy t:acehilorstuwy u:abcdegilmnprst v:aei w:aehinor x:ceipt y:iops z:e "
)
_COMMON_PAIRS = frozenset(entry[0] + after for entry in _FOLLOWERS.split() for after in entry[2:])
# The everyday letters of Greek, Hebrew, Arabic, Devanagari, Thai and hiragana.
_FAMILIAR_SCRIPTS = ("άώ", "\u05d0\u05ea", "\u0621\u064a", "\u0901\u094d", "\u0e01\u0e4c", "ぁん")
_ONE_TOKEN_CHARACTERS = os.path.join(os.path.dirname(__file__), "one_token_characters.txt")


def estimate(text: str) -> int:
    """The sum over its lines, so that a brief costs what its parts do."""
    return sum(map(_line_price, filter(None, text.split("\n"))))


@lru_cache(maxsize=512)
def _line_price(line: str) -> int:
    # Only punctuation shares a token with the line break after it.
    return ceil(sum(map(_price, _PIECE.findall(line)))) + (line[-1] not in '.]"`')


@lru_cache(maxsize=8192)
def _price(piece: str) -> float:
    last = piece[-1]
    if piece.isspace():
        return 1 + len(piece.encode()) // 3
    if not last.isascii():
        return _foreign_price(last)
    if last.isdigit():
        return 2 if piece[0] == " " else 1
    if not last.isalpha():
        return 1 + (len(piece) - 1) * 0.7
    word = piece.lower()
    odd_pairs = sum(first + second not in _COMMON_PAIRS for first, second in pairwise(word))
    length = (len(word) - 1) * 0.25 if piece.isupper() else max(0, len(word) - 5) * 0.125
    return 1 + length + 0.75 * odd_pairs + max(0, len(word) - 12) * 0.25


def _foreign_price(character: str) -> float:
    if "\u0400" <= character < "\u0460":  # Cyrillic, which the vocabulary knows as words
        return 0.5 if character.islower() else 1
    if character < "\u0250":
        return 1.25
    if any(span[0] <= character <= span[1] for span in _FAMILIAR_SCRIPTS):
        return 0.875
    if character in _one_token_characters():
        return 1.125 if "\u4e00" <= character <= "\u9fff" else 1
    return len(character.encode(errors="surrogatepass"))


@cache
def _one_token_characters() -> str:
    """Those past U+2000 that the vocabulary has whole. Any other may cost a token a byte."""
    with open(_ONE_TOKEN_CHARACTERS, encoding="utf-8") as file:
        return file.read()


# Compiles a store into a brief: gather, keep what is current, merge, rank, fit.

_MANY_RULES = 20
_MOST_MISSES = 12
"""After this many lines in a row that do not fit, the rest are not even written."""
_OTHERS_SHARE = 0.3
"""Of the room after the rules, what a task's record leaves for other items that need it."""
_NO_ROOM = "no room in the budget"
_NO_BYTES = f"no room in the {HOOK_BYTES:,} bytes that a hook may send"


def compile_brief(items: Sequence[Item], situation: Situation) -> Brief:
    """An included item has a ruling from each stage; any other has just the one that stopped it."""
    focus = Focus(items, situation)
    gathered = gather(items, focus)
    still_current = current(gathered.kept, focus)
    merged = merge(still_current.kept, focus)
    ranked = rank(merged.kept, focus)

    # What the reader could still ask for: neither retired things, nor copies, nor found docs.
    copies = {ruling.id for ruling in merged.rulings}
    available = {
        item.id: item
        for item in items
        if item.live and LIBRARY not in item.tags and item.id not in focus.retired_by
        if item.id not in copies
    }
    waiting = sum(
        in_force(available[ruling.id]) for ruling in gathered.rulings if ruling.id in available
    )
    top = opening(merged.kept, focus)
    longest = closing(len(available), waiting, 0)
    warning = closing(len(available), waiting, len(available)).removeprefix(longest)
    fitted = _fit(ranked.kept, focus, f"{top}\n\n{longest}", f"\n{warning}")

    verdicts = list(zip(ranked.kept, fitted.rulings, strict=True))
    included = tuple(item.id for item, ruling in verdicts if ruling.kept)
    cut = sum(item.kind == "rule" and not ruling.kept for item, ruling in verdicts)
    left_out = len(available) - len(available.keys() & included)
    text = render(top, fitted.page, closing(left_out, waiting, cut))
    if estimate(text) > situation.budget and not (included or cut):
        text = ""

    rulings = [step for item, ruling in verdicts for step in _rulings_on(item, ruling, focus)]
    rulings += ranked.rulings + merged.rulings + still_current.rulings + gathered.rulings
    tokens = estimate(text)
    over_budget = bool(text) and tokens > situation.budget
    return Brief(text, tokens, situation.budget, over_budget, included, tuple(rulings))


def brief_warnings(items: Sequence[Item], brief: Brief) -> list[str]:
    """What the person should hear about their rules."""
    rules = {item.id: item for item in items if in_force(item)}
    always = sum(not rule.files for rule in rules.values())
    cut = sum(ruling.stage == "fit" and ruling.id in rules for ruling in brief.left_out)
    warnings = []
    if always > _MANY_RULES:
        warnings.append(
            f"{always:,} rules load in every session, and an agent follows about {_MANY_RULES} "
            "well. Close some, or give them `files` so that they load only when needed."
        )
    if brief.over_budget:
        warnings.append(
            f"Rules alone take the brief to {brief.tokens:,} tokens, past its budget of "
            f"{brief.budget:,}, so it holds nothing else. Shorten them, or raise `budget`."
        )
    if cut:
        warnings.append(f"A hook cannot carry every rule: the agent is told to look up {cut:,}.")
    return warnings


def _rulings_on(item: Item, fitting: Ruling, focus: Focus) -> list[Ruling]:
    if not fitting.kept:
        return [fitting]
    return [
        Ruling(item.id, "gather", True, why_gathered(item, focus)),
        Ruling(item.id, "current", True, why_current(item, focus)),
        Ruling(item.id, "merge", True, "no better copy of it"),
        Ruling(item.id, "rank", True, why_ranked(item, focus)),
        fitting,
    ]


# Stage 5: spends the budget. Rules come first, and only they may overrun it.


class _Fitted(NamedTuple):
    page: BriefPage
    rulings: list[Ruling]
    """One for every item, kept or not."""


def _fit(ranked: Sequence[Item], focus: Focus, frame: str = "", warning: str = "") -> _Fitted:
    """`frame` is the text that will surround the page; `warning` joins it if a rule is cut."""
    situation = focus.situation
    size = HOOK_BYTES - _size(frame + warning) if situation.for_hook else float("inf")
    fitter = _Fitter(ranked, focus, _Budget(situation.budget - estimate(frame), size))
    rules = [item for item in ranked if item.kind == "rule"]
    lead = [item for item in ranked if focus.leads(item)]
    others = [item for item in ranked if item.kind != "rule" and not focus.leads(item)]

    for rule in rules:
        if not fitter.place(rule) and warning:
            fitter.room.tokens -= estimate(warning)
            warning = ""
    fitter.place_while_room(lead)
    recap = recap_line(situation)
    if not fitter.room.take(recap):
        recap = ""
    fitter.expand([*rules, *lead])
    fitter.quote(ESSENTIALS, leaving=others)
    fitter.place_while_room(others)
    fitter.quote(EXTRAS)
    fitter.expand(others)

    sections = {
        section: [fitter.text(item) for item in items] for section, items in fitter.placed.items()
    }
    page = BriefPage(sections, fitter.check, recap)
    return _Fitted(page, [fitter.ruling(item) for item in ranked])


class _Budget:
    def __init__(self, tokens: int, size: float) -> None:
        self.tokens = tokens
        self.size = size

    def take(self, text: str, *, replacing: str = "", overrun: bool = False) -> bool:
        tokens = estimate(text) - estimate(replacing)
        size = _size(text) - _size(replacing)
        if size > self.size or (tokens > self.tokens and not overrun):
            return False
        self.tokens -= tokens
        self.size -= size
        return True


class _Fitter:
    def __init__(self, ranked: Sequence[Item], focus: Focus, room: _Budget) -> None:
        self._ranked = ranked
        self.focus = focus
        self.room = room
        self.lines: dict[str, str] = {}
        self.placed: dict[Section, list[Item]] = {}
        self.check = ""
        self._record: TaskRecord | None = None
        self._extent = Extent()
        self._quotations = ""

    def place(self, item: Item) -> bool:
        section = TASK if self.focus.leads(item) else section_of(item)
        text = line(item, self.focus)
        heading = "" if section in self.placed else f"\n{section.heading}\n"
        check = check_line(item) if item is self.focus.lead else ""
        ending = f"\n\n{check}" if check else ""
        record = None
        if item is self.focus.quoted:
            record = record_of(item, self.focus.situation, self._ranked)
        below = record.text(self._extent) if record else ""
        if not self.room.take(heading + text + below + ending, overrun=item.kind == "rule"):
            return False
        if record:
            self._record, self._quotations = record, below
        self.placed.setdefault(section, []).append(item)
        self.lines[item.id] = text
        self.check = check or self.check
        return True

    def place_while_room(self, items: Sequence[Item]) -> None:
        misses = 0
        for item in items:
            misses = 0 if self.place(item) else misses + 1
            if misses == _MOST_MISSES:
                return

    def expand(self, items: Sequence[Item]) -> None:
        for item in items:
            if (short := self.lines.get(item.id)) and self.room.tokens > 0:
                full = line(item, self.focus, full=True)
                if full != short and self.room.take(full, replacing=short):
                    self.lines[item.id] = full

    def quote(self, steps: Sequence[tuple[str, int]], leaving: Sequence[Item] = ()) -> None:
        """Grows the task's record, but keeps a share of the room for the items in `leaving`."""
        if not self._record:
            return
        room, now = self.room, self._quotations
        wanted = (f"## Heading\n{line(item, self.focus)}" for item in leaving[:_MOST_MISSES])
        kept = min(sum(map(estimate, wanted)), max(0, room.tokens) * _OTHERS_SHARE)
        tokens, size = room.tokens - kept + estimate(now), room.size + _size(now)
        self._extent = self._record.grow(
            self._extent, steps, lambda text: _size(text) <= size and estimate(text) <= tokens
        )
        if room.take(grown := self._record.text(self._extent), replacing=now):
            self._quotations = grown

    def text(self, item: Item) -> str:
        return self.lines[item.id] + (self._quotations if item is self.focus.quoted else "")

    def ruling(self, item: Item) -> Ruling:
        if item.id in self.lines:
            why = "leads the brief" if self.focus.leads(item) else "has its line"
            return Ruling(item.id, "fit", True, why, estimate(self.text(item)))
        return Ruling(item.id, "fit", False, _NO_BYTES if item.kind == "rule" else _NO_ROOM)


def _size(text: str) -> int:
    """With its line break."""
    return len(text.encode(errors="replace")) + 1 if text else 0
