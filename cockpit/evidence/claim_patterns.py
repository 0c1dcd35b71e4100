"""Finds where a reply says that a check passes.

Every stop hook loads this module, so it imports little.
"""

import re
from typing import TYPE_CHECKING, NamedTuple

from cockpit.base.text import lazy_pattern

if TYPE_CHECKING:
    from cockpit.model.commands import CheckKind

_READ = 6000
_TEST: "CheckKind" = "test"
_SUBJECTS: dict["CheckKind", str] = {
    "test": r"tests?|specs|suites?",
    "build": r"builds?",
    "lint": r"lint(?:er|ing)?",
    "types": r"type[ -]?check(?:s|ing)?",
}
# A pattern takes 1 ms to compile, so it is tried only on a sentence that holds one of these.
_CUES = {"test": ("test", "spec", "suite"), "types": ("type",), "sweeping": ("every", "all", "/")}
_FILLER = r"all|now|still|also|is|are|and|have|has|were|was|both|again|fully|continues?|to|runs?"
# Tests also pass arguments, so only these words may follow.
_AFTER = (
    r"now|again|locally|and|with|on|in|for|after|across|under|cleanly|successfully|too|as|here"
    r"|at|so|including|consistently|unchanged"
)
_GOOD = rf"(?:pass(?:es|ed|ing)?|clean(?!-))(?! (?!(?:{_AFTER})\b)[a-z])|green|succeed(?:s|ed)?"
_PATTERNS = {
    kind: lazy_pattern(
        rf"(?:\b(?:all|the|full|whole|entire|every|existing|unit|test|\d+) ){{0,4}}"
        rf"(?<![\w/.-])(?:{subject}):?(?: (?:{_FILLER}|[\d/]++|✅)){{0,4}} (?:{_GOOD})\b",
        re.IGNORECASE,
    )
    for kind, subject in _SUBJECTS.items()
}
_SWEEPING = lazy_pattern(
    rf"(?i)\b(?:everything|(?:they )?all(?: \d++)?(?: checks)?|\d++/\d++)"
    rf"(?: (?:{_FILLER})){{0,3}} (?:{_GOOD})\b"
)
_HEDGE = lazy_pattern(
    r"\b(?:not|no|never|none|nor|if|once|when|whether|until|unless|should|would|will|could|might"
    r"|may|must|make|makes|making|ensure|ensures|verify|confirm|check that|sure|get|need|needs"
    r"|want|expect|expected|let|before|previously|earlier|originally|CI|said|says|claims?|claimed"
    r"|only|most|some|other|remaining|so that|why|can|cannot)\b|n['’]t\b|['’]ll\b|\[ \]",
    re.IGNORECASE,
)
_CAVEAT = lazy_pattern(
    r"\b(?:except|but|apart|aside|besides|CI|on main|before|without)\b|\?", re.IGNORECASE
)
_ADMISSION = lazy_pattern(
    r"(?<!\b0 )(?<!\bno )(?<!\bzero )\b(?:failures?|failed)\b(?! (?:before|earlier))"
    r"|\b(?:still|tests?|\d++) (?:is |are )?fail(?:s|ing)?\b|pre-?existing|unrelated"
    r"|\bthe (?:\d++ |only |remaining )+errors?\b",
    re.IGNORECASE,
)
_NO_ADMISSION = lazy_pattern(
    r"\b(?:0|no|zero) (?:tests? )?fail\w*+|\bfixed\b[^.\n]{0,80}", re.IGNORECASE
)
_WHOLE = lazy_pattern(r"\b(?:all (?:the )?tests|suite|every test)\b", re.IGNORECASE)
_TEST_COMMAND = lazy_pattern(
    r"`(?:[\w=/.-]++ ){0,5}(?:py|vi)?test(?: [^`\n]{0,200})?`|\bpytest(?= )"
)
_QUALIFIER = lazy_pattern(r"(?<!\band)(?<!\bthat)(?<!\bso)(?<=\w) $")
_SENTENCE_END = lazy_pattern(r"(?<=[.!?;]) |\n")
_QUOTED = lazy_pattern(r"\"[^\"\n]{0,200}\"|“[^”\n]{0,200}”|^>.*+", re.MULTILINE)


class Claim(NamedTuple):
    kind: "CheckKind"
    words: str
    sentence: str
    whole: bool
    """Whether it speaks of every test, and not just of those last run."""
    particular: bool
    """Whether it names some tests, as in "the parser tests pass"."""
    candid: bool
    """Whether the same reply admits failures."""
    vague: bool = False
    """As in "all green", which is taken to be about whichever check ran last."""


def claims_in(reply: str) -> list[Claim]:
    """The strongest claim for each kind of check."""
    text = reply if len(reply) <= _READ else f"{reply[: _READ // 2]}\n{reply[-_READ // 2 :]}"
    if not _sounds_good(text):
        return []
    prose = _QUOTED.sub("", "\n".join(text.split("```")[::2]))
    prose = _TEST_COMMAND.sub("tests", prose).replace("*", "").replace("`", "")
    found: dict[CheckKind, Claim] = {}
    for sentence in filter(_sounds_good, _SENTENCE_END.split(prose)):
        lowered = sentence.casefold()
        for kind, pattern in (*_PATTERNS.items(), (_TEST, _SWEEPING)):
            vague = pattern is _SWEEPING
            cues = _CUES.get("sweeping" if vague else kind, (kind,))
            match = pattern.search(sentence) if any(cue in lowered for cue in cues) else None
            if not match or _HEDGE.search(sentence[: match.start()].rpartition(", and ")[2]):
                continue
            whole = bool(_WHOLE.search(match[0]))
            stronger = whole or kind not in found or found[kind].vague > vague
            if stronger and not _CAVEAT.search(sentence[match.end() :]):
                particular = not whole and bool(_QUALIFIER.search(sentence[: match.start()]))
                said = match[0], sentence.strip(" -")
                found[kind] = Claim(kind, *said, whole, particular, False, vague)
    candid = bool(found and _ADMISSION.search(_NO_ADMISSION.sub("", prose)))
    return [claim._replace(candid=candid) for claim in found.values()]


def _sounds_good(text: str) -> bool:
    lowered = text.lower()
    return "pass" in lowered or "green" in lowered or "succe" in lowered or "clean" in lowered
