"""Counts tokens without a tokenizer, erring on the high side.

Text is cut where o200k_base cuts it, and each piece is priced by how ordinary it looks.
"""

import os
from functools import cache, lru_cache
from itertools import pairwise
from math import ceil

from cockpit.base.text import lazy_pattern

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
