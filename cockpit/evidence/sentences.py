"""Reads what a user typed: which sentences are instructions or decisions, and what about."""

import re
from collections.abc import Iterator, Set
from functools import cache, lru_cache
from typing import NamedTuple

from cockpit.base.redaction import quote, redact
from cockpit.base.text import cjk_pairs, lazy_pattern, mentions, without_cjk

# What a sentence is about, and whether it forbids

_TERM = lazy_pattern(r"\w++(?:[./]\w++)*+[+#]*")
_REASON = lazy_pattern(r"(?i);| [-—–] | \(|,? (?:because|since|as it|as they|so that|otherwise) ")
_FORBIDS = lazy_pattern(
    r"\b(?:never|not|no|dont|cannot|cant|avoid\w*|stop|without|forbid\w*|ban(?:ned)?|prohibit\w*"
    r"|disallow\w*|refrain|off.limits|frozen|unchanged|untouched|unmodified|alone|intact|as.is"
    r"|read.only|drop|ruled out|nunca|jam[aá]i?s|não|pas|mai|non|nie(?:mals)?|nicht|kein\w*|nooit"
    r"|nigdy|никогда|не)\b|n['’]t\b|不要|不得|不能|禁止|ないで|지 마",
    re.IGNORECASE,
)

_GRAMMAR = """a about actually after again all allowed also always an and any anything anywhere are
    as at avoid be been before btw but by can cannot cant d did directly do does don dont else ever
    every fine for forbidden forward from go going has have here i if important in inside instead
    into is it its just keep leave let ll make may me more must my need never new no not note now of
    ok okay on only onto or other our please re remember s shall should so some stay stick stop sure
    t than that the their them then there these they this those to too under up us ve very want was
    we were when will with within without would yet you your alone untouched unchanged intact same
    file files folder directory code"""
# Verbs that one rewording swaps for another.
_VERBS = """edit modify touch change alter rewrite update add introduce install create include pull
    bring use rely import call run execute remove delete read look open see check"""
_SHORT_FORMS = {
    "deps": "dependencies",
    "dep": "dependencies",
    "packages": "dependencies",
    "libraries": "dependencies",
    "libs": "dependencies",
    "db": "database",
    "prod": "production",
    "docs": "documentation",
    "configuration": "config",
    "repository": "repo",
    "european": "eu",
    "europe": "eu",
    "backwards": "backward",
    "compat": "compatible",
    "rename": "names",
    "renamed": "names",
}
_GRAMMAR_WORDS = frozenset(_GRAMMAR.split())


@cache
def _verb_stems() -> frozenset[str]:
    return frozenset(map(_stem, _VERBS.split()))


@lru_cache(maxsize=512)
def subject(text: str) -> frozenset[str]:
    """The stems that say what it is about. A path counts as its last part."""
    return frozenset(stem for stem in _stems(text) if stem not in _verb_stems())


def forbids(text: str) -> bool:
    return bool(_FORBIDS.search(text))


@lru_cache(maxsize=256)
def without_reason(text: str) -> str:
    """Of "Never edit tax.py; finance owns it", only the part before the reason."""
    head = _REASON.split(text, 1)[0]
    return head if subject(head) else text


def share(part: Set[str], whole: Set[str]) -> float:
    """The fraction of `part` that is in `whole`."""
    return len(part & whole) / len(part) if part else 0.0


def _stems(text: str) -> list[str]:
    pairs, text = cjk_pairs(text), without_cjk(text)
    words = (word.rpartition("/")[2] for word in _TERM.findall(text.casefold()))
    return [_stem(word) for word in words if word not in _GRAMMAR_WORDS] + pairs


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    # Most prompts need no stem, and without its C part this loads forty languages.
    import snowballstemmer  # type: ignore[import-untyped]

    # A stemmer holds the word that it works on, so threads cannot share one.
    stem: str = snowballstemmer.stemmer("english").stemWord(_SHORT_FORMS.get(word, word))
    return stem


# Whether a sentence is an instruction, and how sure it is to last

LONGEST = 300

# Every instruction in ASCII has one of these. Most prompts have none, and compile no pattern below.
_CUE_WORDS = """always avoid dont forward instead keep leave limits must never no not now only stop
    t ever nunca jamais siempre sempre toujours nie niemals immer non nooit altijd nigdy zawsze
    partir sofort jetzt poi"""
_CUES = frozenset(_CUE_WORDS.split())
_TO_WORDS = {code: " " for code in range(128) if not chr(code).isalpha()}

_OPENERS = (
    r"(?:(?:actually|also|and|btw|but|by the way|hey|however|important|just|note|now|oh|ok|okay"
    r"|no(?=,| do| never)|one more thing|please|pls|remember(?: to)?|so|wait|yes"
    r"|i told you(?: already| before)?|again)\b[\s,:!.*-]*+)*+"
)
# What follows "don't" or "never" in a remark, and not in an order.
_REMARK = (
    r"(?:mind|worry|know|understand|see|seen|think|get|got|care|forget|bother|hesitate|remember"
    r"|recall|have|had|need|like|want|seem|really|even|quite|been|heard|thought|saw|work|exist"
    r"|panic|be|the|a|an|on|in|at|\w+[^su\W]s|\w{2,}[^e\W]ed(?<!embed)|\w{3,}ing)\b"
)
_DO_NOT = r"do(?: not|n['’]?t)"
_ALWAYS = rf"(?:you (?:must|should) |we )?(?:never|always|{_DO_NOT} ever) (?!{_REMARK})\w"
_FROM_NOW_ON = (
    r"(?:from now on|going forward|(?:a partir de|de) a[hg]ora|désormais|dorénavant"
    r"|ab (?:jetzt|sofort)|d['’]ora in poi|отныне|впредь)\b"
    r"|从现在|從現在|今後は|これからは|앞으로는"
)
_ORDER = (
    rf"{_ALWAYS}|{_FROM_NOW_ON}|(?:we )?{_DO_NOT} (?!{_REMARK})\w|avoid \S|stop \w+ing \S"
    r"|only (?:use|edit|touch|change|write|run)\b"
    r"|use [^,;]{1,50}(?:,? not|, never| instead of| only)\b"
    r"|(?:keep|leave)\b[^,;]{1,60}\b(?:unchanged|untouched|alone|as.is|intact|the same|compatib\w+)"
    r"|no (?:new|extra|external|third.party|breaking) (?!errors?|failures?|issues?|output)\w"
    r"|no [\w-]+ (?:in|allowed|please)\b|(?:[\w.+#/-]+ ){1,2}only[.!]?$"
)
# Without a language's grammar, an order cannot be told from a report. These count only if repeated.
_MAY_BIND = (
    r"\b(?:must(?! be (?:an?|the|some\w*)\b| have)|should (?:never|always)|off.limits|nunca"
    r"|jam[aá]i?s|si?empre|toujours|nie(?:mals)?|immer|nooit|altijd|nigdy|zawsze|никогда|всегда)\b"
    r"|^(?:non|не) |不要|不得|禁止|必须|必須|一律|ないで|必ず|常に|지 마|항상|절대"
)
_STARTS_WITH_ORDER = lazy_pattern(rf"(?i){_OPENERS}(?:{_ORDER})")
_BINDS = lazy_pattern(rf"(?i){_MAY_BIND}")
_LASTS = lazy_pattern(rf"(?i){_OPENERS}(?:{_ALWAYS}|{_FROM_NOW_ON})")
_LASTS_ANYWHERE = lazy_pattern(
    r"(?i)\bfrom now on\b|\b(?:should|must) not\b[^,;]{1,40}\bever\b"
    rf"|^(?:i|we) {_DO_NOT} want (?:you )?to [^,;]{{1,60}}\b(?:any ?more|ever again)\b"
)
# In a request for a feature, these describe the product and not the way of working.
_OF_THE_PRODUCT = lazy_pattern(
    r"(?i)\b(?:always|never) (?:show|display|hide|render|return|open|expand|start|scroll|visible)\b"
)
_CLAUSE_BREAK = lazy_pattern(r"[,;:] +(?:but |and )?| [-—–]+ +| but (?=do|never|always|keep)")
_HAS_SUBJECT = lazy_pattern(r"(?i)(?:the|it|they|i|we|th[eo]se|this|that|my|our|\w+[^s\W]s) ")
_LEADING_WORDS = lazy_pattern(rf"(?i)^{_OPENERS}")
_QUESTION = lazy_pattern(
    rf"[?？]\W*$|^{_OPENERS}(?:why|how|what|where|which|who|is|are|does|did|isn.?t|shouldn.?t"
    r"|(?:can|could|should|would|do|don.?t|can.?t) (?:i|we|you))\b",
    re.IGNORECASE,
)
_REPORT = lazy_pattern(
    r"(?i)\b(?:says?|said|saying|error|warning|complains?|tells? me|told me|getting|prints?)\b"
)
_IN_QUOTES = lazy_pattern(r'"[^"]*"|“[^”]*”|`[^`]*`')
_TEMPORARY = lazy_pattern(
    r"(?i)\b(?:for now|right now|yet|today|until|here|anything|(?:this|these|those)"
    r"(?! (?:repo|project|codebase))|it|them|that(?! \w)|step|phase|option)\b"
)
_RECONSIDERS = lazy_pattern(
    r"(?i)\b(?:(?:you|we) (?:can|may)(?!['’]t| not| never| only| read| look)|go ahead|feel free"
    r"|no longer|(?:is|are|['’]s) (?:now |also )?(?:fine|ok|okay|allowed)|after all|forget|ignore"
    r"|never ?mind|changed my mind|instead|actually,? (?:use|do|let|keep|.*\bonly))\b"
)
_TAKES_BACK_LAST = lazy_pattern(
    rf"(?i){_OPENERS}(?:(?:scratch|forget|ignore|disregard|never ?mind) that(?: rule)?"
    r"|i take that back)\W*$"
)


class InstructionText(NamedTuple):
    text: str
    """The user's own words."""
    sure: bool
    """Whether they say by themselves that they hold for good."""


def instruction_in(sentence: str) -> InstructionText | None:
    """None too for one that is about the moment, such as "don't push yet"."""
    if sentence.isascii() and not _CUES.intersection(sentence.lower().translate(_TO_WORDS).split()):
        return None
    # The words that count are the user's own, and not those that they quote.
    masked = _IN_QUOTES.sub(lambda found: "x" * len(found[0]), sentence)
    starts = (0, *(gap.end() for gap in _CLAUSE_BREAK.finditer(masked)))
    start = next((at for at in starts if _STARTS_WITH_ORDER.match(masked, at)), None)
    for_good = mentions(masked, "now on", "ever", "more") and _LASTS_ANYWHERE.search(masked)
    if start is None:
        if not (for_good or _BINDS.search(masked)) or _REPORT.search(masked):
            return None
        start = 0
    if is_question(masked):
        return None
    if masked[:start].endswith(" but ") and _HAS_SUBJECT.match(masked):
        return None  # "The tests pass but don't cover refunds"
    order = without_reason(masked[start:])
    if _REPORT.search(masked[:start]) or _TEMPORARY.search(order) or not subject(sentence[start:]):
        return None
    sure = bool((for_good or _LASTS.match(masked)) and not _OF_THE_PRODUCT.search(order))
    # A clause before it may be its condition, unless "but" parts the two.
    return InstructionText(sentence[start:] if masked[:start].endswith(" but ") else sentence, sure)


def is_question(sentence: str) -> bool:
    return bool(_QUESTION.search(sentence))


def is_reconsidered(sentence: str) -> bool:
    return bool(_RECONSIDERS.search(sentence)) and not is_question(sentence)


def takes_back_last(sentence: str) -> bool:
    return mentions(sentence, "that") and bool(_TAKES_BACK_LAST.match(sentence))


def as_rule(text: str) -> str:
    """Without the "also," that tied it to its prompt."""
    return _LEADING_WORDS.sub("", text, 1) or text


# What a person typed in a prompt, apart from what they pasted

_LONG = 1500
"""People seldom type more than this, so a longer prompt is read only at its ends."""
_MOST = 40_000
_QUOTED = lazy_pattern(
    r'```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|""".*?(?:"""|\Z)'
    r"|<(\w[\w-]{2,40}+)[^<>\n]{0,200}>(?:[^<]*+<){1,20}?/\1>"
    r'|(?<!\S)["“][^"“”]{80,2000}["”]',
    re.DOTALL,
)
_MACHINE_START = lazy_pattern(
    r"(?:\t| {4})(?!\s*[-*] )|\s*(?:[>$#❯|{}\[@⏺⎿✗✓]|//|/\*|\+ |E {2}|at \S+ \(|File \")"
)
_MACHINE_TEXT = lazy_pattern(
    r"^\W*\w*(?i:error|warn(?:ing)?|fatal|panic|exception|hint|failed|info|debug)\b\W{0,2}[:\[]"
    r"|\w\.\w+:\d+|\d\d:\d\d:\d\d|[;{]$|=>|\w\(.*\);|\":\s?[\"\d{\[]|\d+ \| |\b\w+=\S+ \w+="
)
_MACHINE_SIGNS = ":[;{=|"
"""Every match of `_MACHINE_TEXT` holds one, and few typed lines do."""
_HEADING = lazy_pattern(r"^#{1,4} \w", re.MULTILINE)
_PARAGRAPH_BREAK = lazy_pattern(r"\n[ \t]*\n\s*")
_LIST_MARK = lazy_pattern(r"\s*(?:[-*•]|\d{1,2}[.)])\s+")
_LIST_OF_LIMITS = lazy_pattern(r"(?i).{0,40}\b(?:rules|constraints|restrictions)\b.{0,30}:\s*\n")
_INTRODUCES_PASTE = lazy_pattern(
    r"(?i)\b(?:says?|said|wrote|reads|prints|output|errors?|logs?|message|comments?|review"
    r"|feedback|findings?|plan|issue|got|getting|fails? with)\b[^.:]{0,25}:\s*$"
)
_SENTENCE_END = lazy_pattern(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+|(?<=[。！？])")


def _is_machine_line(line: str) -> bool:
    if _MACHINE_START.match(line):
        return True
    return any(map(line.__contains__, _MACHINE_SIGNS)) and bool(_MACHINE_TEXT.search(line))


def has_paste(prompt: str) -> bool:
    return len(prompt) > _LONG or any(map(_is_machine_line, prompt.split("\n")))


def typed_sentences(prompt: str) -> Iterator[str]:
    """Redacted, before any cut could split a secret."""
    prompt = redact(prompt)
    if len(prompt) > _MOST:
        prompt = f"{prompt[: _MOST // 2]}\n\n{prompt[-_LONG:]}"
    if mentions(prompt, "```", "~~~", "<", '"', "“"):
        prompt = _QUOTED.sub("\n\n", prompt)
    for paragraph in _typed_paragraphs(prompt.strip()):
        for line in paragraph.split("\n"):
            if len(line) > 2 * _LONG or _is_machine_line(line):
                continue
            mark = _LIST_MARK.match(line)
            for sentence in _SENTENCE_END.split(line[mark.end() :] if mark else line):
                if sentence.strip():
                    yield sentence.strip()


def _typed_paragraphs(text: str) -> list[str]:
    paragraphs = _PARAGRAPH_BREAK.split(text)
    headings = [found.start() for found in _HEADING.finditer(text)]
    if len(headings) > 1:
        return _PARAGRAPH_BREAK.split(text[: headings[0]])[:1]
    introduced = next((n for n, part in enumerate(paragraphs) if _paste_starts(part)), None)
    if introduced is None and len(text) <= _LONG:
        return paragraphs
    last = len(paragraphs) - 1
    kept = []
    for index, paragraph in enumerate(paragraphs):
        if index == introduced:
            kept.append(paragraph[: _paste_starts(paragraph)])
        elif index == 0 or _LIST_OF_LIMITS.match(paragraph):
            kept.append(paragraph)
        elif index == last and len(paragraph) < 300 and not _LIST_MARK.match(paragraph):
            just_introduced = introduced == last - 1 and paragraphs[last - 1].rstrip()[-1] == ":"
            kept += [] if just_introduced else [paragraph]
    return kept


def _paste_starts(paragraph: str) -> int:
    """The offset just after a line such as "the review says:", or 0."""
    offset = 0
    for line in paragraph.split("\n"):
        offset += len(line) + 1
        introduces = line.rstrip().endswith(":") and _INTRODUCES_PASTE.search(line[-80:])
        if introduces and not _LIST_OF_LIMITS.match(f"{line}\n"):
            return offset
    return 0


# The choices that a user types along the way: "we'll use X", "not until v2"

# Most prompts hold none of these, and so never compile the patterns.
_DECISION_CUES = (
    "use ", "go with", "going with", "stick", "decid", "decision", "settled", "until", "scope",
    "defer", "postpone", "switch", "stay",
)  # fmt: skip
_WE = r"\b(?:we(?:['’]ll| will|['’]re| are)(?: going to)?|let['’]?s)(?: just)?"
_LATER = r"(?:v\d|version \d|phase \d|q[1-4]\b|(?:the )?next (?:release|version|sprint|quarter))"
_DECISION = lazy_pattern(
    rf"{_WE} (?:use|go with|going with|stick(?:ing)? (?:with|to)|switch(?:ing)? to|stay with)"
    r" (?!(?:it|that|this|these|those|them|the (?:first|second|last)|option|\d)\b)\S"
    r"|\b(?:we|i)(?:['’]ve| have)? (?:decided (?:to|on|against|that|not)|settled on) \S"
    r"|^decision: *\S"
    rf"|\b(?:not|wait|waits|won['’]t|no)\b.{{0,80}}\buntil {_LATER}"
    rf"|\b(?:defer|postpone)\w* .{{0,80}}\b(?:to|until) {_LATER}"
    r"|\w (?:is|are) out of scope\b",
    re.IGNORECASE,
)
_UNSURE = lazy_pattern(r"(?i)\b(?:if|maybe|perhaps|might|suppose|whether|unless|not sure)\b")


def typed_decisions(prompt: str) -> Iterator[str]:
    if not mentions(prompt, *_DECISION_CUES):
        return
    for sentence in typed_sentences(prompt):
        if len(sentence) > LONGEST or not _DECISION.search(sentence):
            continue
        if not (is_question(sentence) or _UNSURE.search(sentence)):
            yield quote(sentence, LONGEST)
