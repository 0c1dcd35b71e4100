"""Finds where a reply says that a check passes, or that work is committed or pushed.

Every stop hook loads this module, so it imports little.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from cockpit.base.text import lazy_pattern, mentions, without_code_blocks

if TYPE_CHECKING:
    from cockpit.model.commands import CheckKind

GitStep = Literal["commit", "push"]

_READ = 6000
_TEST: "CheckKind" = "test"
_FILLER = r"all|now|still|also|is|are|and|have|has|were|was|both|again|fully|continues?|to|runs?"
# Tests also pass arguments, so only these words may follow.
_AFTER = (
    r"now|again|locally|and|with|on|in|for|after|across|under|cleanly|successfully|too|as|here"
    r"|at|so|including|consistently|unchanged"
)
_GOOD = rf"(?:pass(?:es|ed|ing)?|clean(?!-))(?! (?!(?:{_AFTER})\b)[a-z])|green|succeed(?:s|ed)?"
# What a table or a list puts in place of a verb: `Tests: 42/42 ✅`, `Tests: OK`, `Tests: 0 failed`.
_MARK = (
    r"✅|(?<=: )(?:ok|success(?:ful)?)\b"
    r"|(?:\d++ (?:runs?|total),? )?(?:0|no|zero) fail(?:ures|ed|ing)\b"
)
_BAD_MARK = lazy_pattern(r"[❌✗✘⚠⏳⏭]|(?i:\bskipped\b(?<!\d skipped)|\bpending\b|\bnot run\b)")
_TICK = lazy_pattern(r"[✅✓✔☑🟢]\ufe0f?")
_FRACTION = lazy_pattern(r"\b(\d++)(?:/| (?:out )?of )(\d++)\b")
_NUMBER = lazy_pattern(r"\b\d++\b")


def _claim_pattern(subject: str) -> re.Pattern[str]:
    return lazy_pattern(
        rf"(?:\b(?:all|the|full|whole|entire|every|existing|unit|test|\d+) ){{0,4}}"
        rf"(?<![\w/.-])(?:{subject})(?: (?:results?|status|run))?(?: \([^()\n]{{1,40}}\))?"
        rf"(?::?(?: (?:{_FILLER}|[\d/]++:?|of|with|[—–-]|✅:?)){{0,4}} (?:{_GOOD})\b"
        rf"|:?(?: (?:[\d/]++[:,]?|ran|with|[—–-])){{0,3}} (?:{_MARK})(?=$|[.,;:!]| [(\d—–-])"
        rf"|: (\d++)/\1(?=$|[.,;:!]))",
        re.IGNORECASE,
    )


_SWEEPING = lazy_pattern(
    rf"(?i)\b(?:everything|(?:they )?all(?: \d++)?(?: checks)?|\d++/\d++)"
    rf"(?: (?:{_FILLER})){{0,3}} (?:{_GOOD})\b"
)
# A pattern takes 1 ms to compile, so it is tried only on a sentence that holds one of its cues.
_CHECK_CLAIMS: tuple[tuple["CheckKind", tuple[str, ...], re.Pattern[str]], ...] = (
    ("test", ("test", "spec", "suite"), _claim_pattern(r"tests?|specs|suites?")),
    ("build", ("build",), _claim_pattern(r"builds?")),
    ("lint", ("lint",), _claim_pattern(r"lint(?:er|ing)?")),
    ("types", ("type",), _claim_pattern(r"type[ -]?check(?:s|ing)?")),
    ("test", ("every", "all", "/"), _SWEEPING),
)
# Other languages: only a whole sentence, which leaves no room for a "not" or an "if".
_ALL_PASS = lazy_pattern(
    r"(?i)\W*+(?:alle (?:\d++ )?tests (?:bestehen|(?:sind )?(?:bestanden|grün|erfolgreich))"
    r"|tod[oa]s (?:los|las|os) (?:\d++ )?(?:teste?s|pruebas) pass?a(?:n|m|ron|ram)"
    r"|tous les (?:\d++ )?tests passent|tutti i (?:\d++ )?test passano"
    r"|все (?:\d++ )?тесты? (?:проходят|прошли|пройдены)"
    r"|(?=.*[全都均所])(?:所有|全部)? ?(?:\d++ ?[个個])?(?:测试|測試)(?:全部|都|均)?已?通[过過]了?"
    r"|(?:すべて|全て)?の?テスト[がは](?:すべて|全て)?(?:成功|パス|合格)しました"
    r"|모든 테스트가? 통과(?:했습니다)?)[ .!。！✅]*+"
)
_ALL_PASS_CUES = (
    "alle ", "todos ", "todas ", "tous les", "tutti i", "тест", "测试", "測試", "テスト", "테스트",
)  # fmt: skip
_HEDGE = lazy_pattern(
    r"\b(?:not|no|never|none|nor|if|once|when|whether|until|unless|should|would|will|could|might"
    r"|may|must|make|makes|making|ensure|ensures|verify|confirm|check that|sure|get|need|needs"
    r"|want|expect|expected|let|before|previously|earlier|originally|CI|said|says|claims?|claimed"
    r"|only|most|some|other|remaining|so that|why|can|cannot|goal|aim|criteri(?:a|on))\b"
    r"|n['’]t\b|['’]ll\b|\[ \]",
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
# Each branch starts with a plain character, so `re` can skip to it.
_TEST_COMMAND = lazy_pattern(
    r"`(?:[\w=/.-]++ ){0,5}(?:py|vi)?test(?: [^`\n]{0,200})?`|p(?<!\wp)ytest(?= )"
)
_QUALIFIER = lazy_pattern(
    r"(?i)\b(?!(?:and|that|so|now|then|but|with|confirmed|verified) $)(\w++) $"
)
_QUOTED = lazy_pattern(r"\"[^\"\n]{0,200}\"|“[^”\n]{0,200}”|^>.*+", re.MULTILINE)


# Data is committed and events are pushed too, so what comes before and after must be about git.
_BEFORE_VERB = (
    r"^\W*+|[,:—–] |\b(?:(?:I|we)(?:['’]ve| have)?|and|then|all|everything"
    r"|(?:fix|changes?|work|commits?|branch|it|this|everything|all|both)"
    r"(?: (?:is|are|ha(?:s|ve) been))?) "
)
_THE_WORK = (
    r"it|them|everything|(?:the|all|my|these|your) (?:\w++ )?(?:fix|change|work|commit|branch)\w*+"
)
_AFTER_VERB = (
    r"$|[.!;]|:? ✅|,? (?:and|then) (?:pushed|committed|opened|created)\b| locally| successfully"
    r"|(?::| as| in| with)?(?: commit)? \(?[0-9a-f]{7,40}\b"
    r"| (?:to|on) (?:the |your )?(?:origin|main|master|remote|branch|PR|GitHub|\w++/[\w-])"
)
_DONE_IN_GIT = lazy_pattern(
    rf"(?i)(?:{_BEFORE_VERB})(?:(?:now|also|just|successfully|all) )?(?P<verb>committed|pushed)"
    rf"(?=(?: (?:{_THE_WORK}))?(?:{_AFTER_VERB}))"
)
_NOT_THE_AGENT = lazy_pattern(r"(?i)\b(?:you|they|already|nothing|after|that|which|until|as)\b")
_GOOD_CUES = (
    "pass", "green", "succe", "clean", "committed", "pushed", "✅", "✓", "✔", "☑", "🟢", ": ok",
    "0 fail", "no fail", "zero fail", "tests:", "tests |", *_ALL_PASS_CUES,
)  # fmt: skip


class Claim(NamedTuple):
    kind: "CheckKind | GitStep"
    words: str
    sentence: str
    whole: bool = False
    """Whether it speaks of every test, and not just of those last run."""
    qualified_by: str = ""
    """The word by which it names some tests: `parser` in "the parser tests pass"."""
    admits_failures: bool = False
    """Whether the same reply admits failures."""
    vague: bool = False
    """As in "all green", which is taken to be about whichever check ran last."""

    @property
    def counted(self) -> int | None:
        """How many tests it speaks of, if it says."""
        number = _NUMBER.search(self.words)
        return int(number[0][:9]) if number else None


def claims_in(reply: str) -> list[Claim]:
    """The strongest claim for each kind of check, and for each step in git."""
    text = reply if len(reply) <= _READ else f"{reply[: _READ // 2]}\n{reply[-_READ // 2 :]}"
    if not mentions(text, *_GOOD_CUES):
        return []
    prose = _own_words(text)
    found: dict[CheckKind | GitStep, Claim] = {}
    for sentence in map(_as_prose, _good_sentences(prose)):
        holds = sentence.casefold().__contains__
        may_be_marked = not sentence.isascii() or any(map(holds, ("skip", "pending", "not run")))
        if may_be_marked and _BAD_MARK.search(sentence):
            continue
        if any(map(holds, _ALL_PASS_CUES)) and _ALL_PASS.fullmatch(sentence):
            said = sentence.strip(" -.!。！")
            found[_TEST] = Claim(_TEST, said, said)
        if holds("committed") or holds("pushed"):
            found |= {claim.kind: claim for claim in _git_claims(sentence)}
        may_count = "/" in sentence or " of " in sentence
        if may_count and any(part != whole for part, whole in _FRACTION.findall(sentence)):
            continue
        for kind, cues, pattern in _CHECK_CLAIMS:
            vague = pattern is _SWEEPING
            if (vague and kind in found) or not any(map(holds, cues)):
                continue
            if not (match := pattern.search(sentence)):
                continue
            stronger = kind not in found or found[kind].vague or _WHOLE.search(match[0])
            if stronger and _is_asserted(match):
                found[kind] = _check_claim(kind, match)._replace(vague=vague)
    may_admit = found and mentions(prose, "fail", "existing", "unrelated", "error")
    admits_failures = bool(may_admit and _ADMISSION.search(_NO_ADMISSION.sub("", prose)))
    return [claim._replace(admits_failures=admits_failures) for claim in found.values()]


def _own_words(reply: str) -> str:
    """Without code blocks, quotations and markup. A test command reads as "tests"."""
    prose = without_code_blocks(reply)
    if '"' in prose or "“" in prose or prose.startswith(">") or "\n>" in prose:
        prose = _QUOTED.sub("", prose)
    if "pytest" in prose or ("`" in prose and "test" in prose):
        prose = _TEST_COMMAND.sub("tests", prose)
    return prose.replace("*", "").replace("`", "")


def _good_sentences(prose: str) -> list[str]:
    """Those that hold one of `_GOOD_CUES`."""
    for end in (". ", "! ", "? ", "; ", "。", "！"):
        prose = prose.replace(end, f"{end[0]}\n")
    folded = prose.casefold()
    cues = filter(folded.__contains__, _GOOD_CUES)
    lines, sentences = folded.split("\n"), prose.split("\n")
    good = {at for cue in cues for at, line in enumerate(lines) if cue in line}
    return [sentences[at] for at in sorted(good)]


def _is_asserted(match: re.Match[str]) -> bool:
    """Whether the rest of the sentence has no "if", "not" or "except"."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    if before and _HEDGE.search(before.rpartition(", and ")[2]):
        return False
    is_noun = match[0].lower().endswith("test pass")  # as in "a last test pass"
    return not (is_noun or _CAVEAT.search(after))


def _check_claim(kind: "CheckKind", match: re.Match[str]) -> Claim:
    words, before = match[0], match.string[: match.start()]
    qualifier = before and _QUALIFIER.search(before[-60:])
    everything = words.lower().startswith(("all t", "every", "the "))
    qualified_by = qualifier[1].lower() if qualifier and not everything else ""
    whole = bool(_WHOLE.search(words)) and not qualified_by
    return Claim(kind, words, match.string.strip(" -"), whole, qualified_by)


def _as_prose(sentence: str) -> str:
    """A table's row reads as `Tests: ✅ Passing`, and every kind of tick as one."""
    if sentence.lstrip().startswith("|"):
        sentence = ": ".join(filter(None, map(str.strip, sentence.split("|"))))
    return sentence if sentence.isascii() else _TICK.sub("✅", sentence).rstrip()


def _git_claims(sentence: str) -> Iterator[Claim]:
    for match in _DONE_IN_GIT.finditer(sentence):
        before = sentence[: match.start("verb")]
        if not (_HEDGE.search(before) or _NOT_THE_AGENT.search(before) or "?" in sentence):
            kind: GitStep = "push" if match["verb"].lower() == "pushed" else "commit"
            yield Claim(kind, match["verb"], sentence.strip(" -"))
