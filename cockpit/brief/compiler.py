"""Fits the chosen items to the budget, by a token estimate that errs on the high side."""

import os
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from math import ceil, inf

from cockpit.base.text import lazy_pattern
from cockpit.brief.render import (
    TASK,
    BriefPage,
    BriefSection,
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
from cockpit.brief.task_record import ESSENTIALS, EXTRAS, Extent, Steps, TaskRecord, record_of
from cockpit.model.briefs import HOOK_BYTES, Brief, Ruling
from cockpit.model.items import Item

# The estimate needs no tokenizer. Text is cut where o200k_base cuts it, and each piece is priced
# by how ordinary it looks.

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


def _line_price(line: str) -> int:
    # Fitting tries many lines that differ in one of the parts between the dots.
    price = sum(map(_part_price, line.split("·"))) + line.count("·") * _price("·")
    # Only punctuation shares a token with the line break after it.
    return ceil(price) + (line[-1] not in '.]"`')


@lru_cache(maxsize=1024)
def _part_price(part: str) -> float:
    return sum(map(_price, _PIECE.findall(part)))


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


def compile_brief(focus: Focus) -> Brief:
    """An included item has a ruling from each stage; any other has just the one that stopped it."""
    items, situation = focus.items, focus.situation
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
    fitter = _Fitter(ranked.kept, focus, f"{top}\n\n{longest}", f"\n{warning}")
    page = fitter.fill()

    included = tuple(item.id for item in ranked.kept if item.id in fitter.lines)
    cut = sum(item.kind == "rule" and item.id not in fitter.lines for item in ranked.kept)
    left_out = len(available) - len(available.keys() & included)
    text = render(top, page, closing(left_out, waiting, cut))
    if estimate(text) > situation.budget and not (included or cut):
        text = ""

    rulings = [ruling for item in ranked.kept for ruling in fitter.rulings_on(item)]
    rulings += ranked.rulings + merged.rulings + still_current.rulings + gathered.rulings
    tokens = estimate(text)
    over_budget = bool(text) and tokens > situation.budget
    return Brief(text, tokens, situation.budget, over_budget, included, tuple(rulings))


def brief_warnings(items: Sequence[Item], brief: Brief) -> list[str]:
    """What the person should be told about their rules."""
    rules = {item.id: item for item in items if in_force(item)}
    always = sum(not rule.files for rule in rules.values())
    cut = sum(one.id in rules and one.stage == "fit" and not one.kept for one in brief.rulings)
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


class _Fitter:
    """Stage 5: spends the budget. Rules come first, and only they may overrun it."""

    def __init__(self, ranked: Sequence[Item], focus: Focus, frame: str, warning: str) -> None:
        """`frame` is the text that will surround the page; `warning` joins it if a rule is cut."""
        self._ranked = ranked
        self._focus = focus
        self._warning = warning
        self._tokens_left = focus.situation.budget - estimate(frame)
        self._bytes_left = HOOK_BYTES - _size(frame + warning) if focus.situation.for_hook else inf
        self.lines: dict[str, str] = {}
        """The bullet of each item that has been placed, by id."""
        self._placed: dict[BriefSection, list[Item]] = {}
        self._check = ""
        self._record: TaskRecord | None = None
        self._extent = Extent()
        self._quotations = ""

    def fill(self) -> BriefPage:
        leading = self._focus.leading
        rules = [item for item in self._ranked if item.kind == "rule"]
        lead = [item for item in self._ranked if item.id in leading]
        others = [item for item in self._ranked if item.kind != "rule" and item.id not in leading]

        cut = [rule for rule in rules if not self._place(rule)]
        if cut:
            self._tokens_left -= estimate(self._warning)
        self._place_while_room(lead)
        recap = recap_line(self._focus.situation)
        if not self._spend(recap):
            recap = ""
        self._expand([*rules, *lead])
        self._quote(ESSENTIALS, leaving=others)
        self._place_while_room(others)
        self._quote(EXTRAS)
        self._expand(others)

        sections = {name: list(map(self._text, items)) for name, items in self._placed.items()}
        return BriefPage(sections, self._check, recap)

    def rulings_on(self, item: Item) -> list[Ruling]:
        if item.id not in self.lines:
            return [Ruling(item.id, "fit", False, _NO_BYTES if item.kind == "rule" else _NO_ROOM)]
        focus = self._focus
        why_placed = "leads the brief" if item.id in focus.leading else "has its line"
        return [
            Ruling(item.id, "gather", True, why_gathered(item, focus)),
            Ruling(item.id, "current", True, why_current(item, focus)),
            Ruling(item.id, "merge", True, "no better copy of it"),
            Ruling(item.id, "rank", True, why_ranked(item, focus)),
            Ruling(item.id, "fit", True, why_placed, estimate(self._text(item))),
        ]

    def _spend(self, text: str, *, replacing: str = "", overrun: bool = False) -> bool:
        """Takes the text's cost from what is left, unless it does not fit."""
        tokens = estimate(text) - estimate(replacing)
        size = _size(text) - _size(replacing)
        if size > self._bytes_left or (tokens > self._tokens_left and not overrun):
            return False
        self._tokens_left -= tokens
        self._bytes_left -= size
        return True

    def _place(self, item: Item) -> bool:
        focus = self._focus
        section = TASK if item.id in focus.leading else section_of(item)
        text = line(item, focus)
        heading = "" if section in self._placed else f"\n{section.heading}\n"
        check = check_line(item) if item is focus.lead else ""
        ending = f"\n\n{check}" if check else ""
        record = record_of(item, focus.situation, self._ranked) if item is focus.quoted else None
        below = record.text(self._extent) if record else ""
        if not self._spend(heading + text + below + ending, overrun=item.kind == "rule"):
            return False
        if record:
            self._record, self._quotations = record, below
        self._placed.setdefault(section, []).append(item)
        self.lines[item.id] = text
        self._check = check or self._check
        return True

    def _place_while_room(self, items: Sequence[Item]) -> None:
        misses = 0
        for item in items:
            misses = 0 if self._place(item) else misses + 1
            if misses == _MOST_MISSES:
                return

    def _expand(self, items: Sequence[Item]) -> None:
        for item in items:
            if (short := self.lines.get(item.id)) and self._tokens_left > 0:
                full = line(item, self._focus, full=True)
                if full != short and self._spend(full, replacing=short):
                    self.lines[item.id] = full

    def _quote(self, steps: Steps, leaving: Sequence[Item] = ()) -> None:
        """Grows the task's record, but keeps a share of the room for the items in `leaving`."""
        if not self._record:
            return
        now = self._quotations
        wanted = (f"## Heading\n{line(item, self._focus)}" for item in leaving[:_MOST_MISSES])
        reserved = min(sum(map(estimate, wanted)), max(0, self._tokens_left) * _OTHERS_SHARE)
        tokens, size = self._tokens_left - reserved + estimate(now), self._bytes_left + _size(now)
        self._extent = self._record.grow(
            self._extent, steps, lambda text: _size(text) <= size and estimate(text) <= tokens
        )
        if self._spend(grown := self._record.text(self._extent), replacing=now):
            self._quotations = grown

    def _text(self, item: Item) -> str:
        return self.lines[item.id] + (self._quotations if item is self._focus.quoted else "")


def _size(text: str) -> int:
    """With its line break."""
    return len(text.encode(errors="replace")) + 1 if text else 0
