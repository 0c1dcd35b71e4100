"""Reads what a user typed: which sentences set a limit, and what each is about."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

import Stemmer  # type: ignore[import-not-found]

from cockpit.base.redaction import redact
from cockpit.base.text import lazy_pattern

# What a sentence is about, and whether it forbids

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_CJK_PAIR = lazy_pattern(f"(?=([{_CJK}]{{2}}))")
_CJK_CHARACTER = lazy_pattern(f"[{_CJK}]")
_TERM = lazy_pattern(r"\w++(?:[./]\w++)*+[+#]*")
_REASON = lazy_pattern(r"(?i);| [-—–] | \(|,? (?:because|since|as it|as they|so that|otherwise) ")
_FORBIDS = lazy_pattern(
    r"\b(?:never|not|no|dont|cannot|cant|avoid\w*|stop|without|forbid\w*|ban(?:ned)?|prohibit\w*"
    r"|disallow\w*|refrain|off.limits|frozen|unchanged|untouched|unmodified|alone|intact|as.is"
    r"|read.only|drop|ruled out)\b|n['’]t\b|不要|不得|不能|禁止|ないで|지 마",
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
_ACTS = {
    "change": "edit modify modified touch change alter rewrite update",
    "add": "add introduce install create include pull bring",
    "use": "use using rely import call run running execute",
    "remove": "remove delete",
    "read": "read look open see check",
}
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
_STEMMER = Stemmer.Stemmer("english")
_ACT_OF = {_STEMMER.stemWord(verb): act for act, verbs in _ACTS.items() for verb in verbs.split()}


@lru_cache(maxsize=256)
def subject(text: str) -> frozenset[str]:
    """The stems that say what it is about. A path counts as its last part."""
    return frozenset(stem for stem in _stems(text) if stem not in _ACT_OF)


def acts(text: str) -> set[str]:
    return {_ACT_OF[stem] for stem in _stems(text) if stem in _ACT_OF}


def forbids(text: str) -> bool:
    return bool(_FORBIDS.search(text))


@lru_cache(maxsize=256)
def without_reason(text: str) -> str:
    """ "Never edit tax.py; finance owns it" is kept by a summary that omits who owns it."""
    head = _REASON.split(text, 1)[0]
    return head if subject(head) else text


def share(part: frozenset[str], whole: frozenset[str]) -> float:
    return len(part & whole) / len(part) if part else 0.0


def _stems(text: str) -> list[str]:
    pairs: list[str] = []
    if not text.isascii():
        pairs, text = _CJK_PAIR.findall(text), _CJK_CHARACTER.sub(" ", text)
    words = (word.rpartition("/")[2] for word in _TERM.findall(text.casefold()))
    return [_stem(word) for word in words if word not in _GRAMMAR_WORDS] + pairs


def _stem(word: str) -> str:
    stem: str = _STEMMER.stemWord(_SHORT_FORMS.get(word, word))
    return stem


# Whether a sentence sets a limit, or is a request, a report or a question

LONGEST = 300

# Every limit has one of these. Most prompts have none, and so compile no pattern below.
_CUE_WORDS = """allowed always avoid banned cannot cant dont forbidden forward instead keep leave
    limits must mustnt never no not now only prohibited rather refrain stay stick stop t without"""
_CUES = frozenset(_CUE_WORDS.split())
_TO_WORDS = {code: " " for code in range(128) if not chr(code).isalpha()}

_VERBS = (
    "add|apply|build|bump|call|change|clean|commit|continue|convert|create|delete|deploy|do|edit"
    "|finish|fix|go|implement|import|install|keep|make|merge|migrate|modify|move|push|put|refactor"
    "|remove|rename|replace|rewrite|run|store|switch|test|tidy|touch|update|upgrade|use|work|write"
)
_OPENERS = (
    r"(?:(?:actually|also|and|btw|but|by the way|hey|however|important|just|note|now|oh|ok|okay"
    r"|no(?=,| do| never)|one more thing|please|pls|remember|so|wait|yes)\b[\s,:!.*-]*+)*+"
)
_DO_NOT = r"(?:do not|don['’]?t)"
# What follows "don't" or "never" in a remark, and not in an order.
_REMARK = (
    r"(?:mind|worry|know|understand|see|seen|think|get|got|care|forget|bother|hesitate|remember"
    r"|recall|have|had|need|like|want|seem|really|even|quite|been|heard|thought|saw|work|exist"
    r"|panic|be|the|a|an|\w+[^su\W]s|\w{2,}[^e\W]ed(?<!embed))\b"
)
_ORDER = (
    rf"(?:{_DO_NOT}|never|always),? (?!{_REMARK})\w"
    rf"|{_DO_NOT} (?:bother|work) (?:with|on|in|\w+ing)\b"
    r"|avoid \S|refrain from|under no circumstances|stop (?:using|adding|editing|changing|writing)"
    r"|only (?:ever )?(?:use|edit|touch|change|modify|deploy|write|work|run|support|target)\b"
    r"|(?:use|edit|touch|change|modify|deploy|support|target|host|store)\b[^,;]{0,50}\bonly\b"
    r"|keep\b[^,;]{1,60}\b(?:unchanged|as.is|intact|the same|compatib\w+|stable|(?:under|below) \d)"
    r"|leave\b[^,;]{1,60}\b(?:alone|untouched|unchanged|as.is)|stick (?:to|with) |stay within "
    r"|no (?:new|extra|additional|external|third.party|breaking|more) (?!\w+ (?:is|are|was|were)\b)"
    r"(?!errors?|failures?|ideas?|questions?|output|logs?|luck|issues?)\w"
    r"|no (?:emojis?|mocks|mocking|dependencies|force.push\w*)\b(?! (?:is|are|was|were)\b)"
    r"|no [\w -]{2,30} (?:allowed|please|ever)\W*$"
    rf"|(?:make sure|be careful) (?:that )?(?:to |you |we )?(?:not|never|always|only|{_DO_NOT}) "
    rf"|i {_DO_NOT} want (?:you to|any) |we (?:never|always|only|{_DO_NOT}|can['’]?t|cannot) "
    r"(?:use|allow|deploy|commit|push|edit|touch|add|change)\b"
    rf"|we {_DO_NOT} (?:need|want|care about|support) (?!to\b)"
    r"|you (?:may|should|can) (?:not|never|only)\b|(?:from now on|going forward)\b"
)
_STARTS_WITH_ORDER = lazy_pattern(rf"{_OPENERS}(?:{_ORDER})", re.IGNORECASE)
_CLAUSE_BREAK = lazy_pattern(r"[,;:] +| [-—–] +|—| \(|(?<=\w) (?=(?:but|and) )|^/\S+ +")
_MODAL = lazy_pattern(
    r"\bwe must (?:not|never|always|only|keep|stay)\b|(?<!\bwe )(?<!\bi )"
    r"(?<!\bthere )(?<!\bthat )(?<!\bthis )(?<!\bit )(?<!\bsomething )\bmust\b"
    r"(?! (?:have \w+(?:ed|en|t)\b|be (?:an?|the|some\w*|why|wrong|broken|missing|\w+ing)\b))"
    r"|\bmustn['’]?t\b|\bshould (?:never|always)\b"
    r"|\b(?:is|are) (?:not allowed|forbidden|banned|prohibited|off.limits)\b"
    r"|不要|不得|禁止|必须|ないで|必ず|지 마",
    re.IGNORECASE,
)
_ONLY = lazy_pattern(
    rf"{_OPENERS}(?!(?:{_VERBS}|show|list|it|its|that|this|these|those|i|for|if|the|in|on)\b)"
    r"(?:(?!(?:is|are|was|\w+(?:ed|ens|ails|orks))\b)[\w.+#/-]+ ){1,4}only(?:, please)?[.!]?$",
    re.IGNORECASE,
)
_PREFERENCE = lazy_pattern(
    rf"{_OPENERS}(?:use [^,;]{{1,50}}(?:,? not|, never| instead of| rather than) \S"
    rf"|(?:{_VERBS})\b.*\bwithout (?:adding|breaking|changing|editing|modifying|touching|using) )",
    re.IGNORECASE,
)
_IMPERATIVE = lazy_pattern(rf"{_OPENERS}(?:{_VERBS})\b", re.IGNORECASE)
_LEADING_WORDS = lazy_pattern(_OPENERS, re.IGNORECASE)
_QUESTION = lazy_pattern(
    rf"[?？]\W*$|^{_OPENERS}(?:why|how|what|where|which|who|is|are|does|did|isn.?t|shouldn.?t"
    r"|(?:can|could|should|would|do|don.?t|can.?t) (?:i|we|you))\b",
    re.IGNORECASE,
)
_REQUEST = lazy_pattern(rf"{_OPENERS}(?:can|could|would|will) you (?:please )?", re.IGNORECASE)
_REPORT = lazy_pattern(
    r"(?i)\b(?:says?|said|saying|error|warning|complains?|tells? me|told me|getting|prints?)\b"
)
_IN_QUOTES = lazy_pattern(r'"[^"]*"|“[^”]*”|`[^`]*`')
_PASSING = lazy_pattern(
    r"(?i)\b(?:for now|right now|yet|today|until|just|first|here|anything|this|these|those|it"
    r"|them|that(?! \w)|step|phase|option)\b"
)
_EMPHATIC = lazy_pattern(
    r"(?i)\b(?:never|always|must|only|forbidden|banned|not allowed|off.limits|because)\b|禁止|必须"
)
_FOR_GOOD = lazy_pattern(
    r"(?i)\b(?:from now on|going forward|in (?:this|the) (?:repo|project|codebase))"
)


Reach = Literal["moment", "session", "lasting"]
"""How long it seems meant to hold: "don't push yet", "fix it but keep the API", "never push"."""


class Limit(NamedTuple):
    text: str
    """The user's own words."""
    reach: Reach


def limit_in(sentence: str) -> Limit | None:
    if not _CUES.intersection(sentence.lower().translate(_TO_WORDS).split()) and sentence.isascii():
        return None
    # The words that count are the user's own, and not those that they quote.
    masked = _IN_QUOTES.sub(lambda found: "x" * len(found[0]), sentence)
    start = _order_start(masked)
    if start is None:
        return None
    text = sentence[start:]
    if len(text) > LONGEST:
        return None
    gist = without_reason(masked[start:])
    if not subject(text) or (_PASSING.search(gist) and not _FOR_GOOD.search(gist)):
        return Limit(text, "moment")
    alone = _STARTS_WITH_ORDER.match(masked) and gist == masked
    lasting = alone or _EMPHATIC.search(masked[start:]) or _FOR_GOOD.search(gist)
    return Limit(text, "lasting" if lasting else "session")


def is_question(sentence: str) -> bool:
    return bool(_QUESTION.search(sentence))


def is_imperative(sentence: str) -> bool:
    return bool(_IMPERATIVE.match(sentence))


def as_rule(text: str) -> str:
    """Without the "also," that tied it to its prompt."""
    return _LEADING_WORDS.sub("", text, 1) or text


def _order_start(sentence: str) -> int | None:
    """Where the words to keep begin: past a request that they follow, else at the start."""
    request = _REQUEST.match(sentence)
    if is_question(sentence) and not request:
        return None
    if _STARTS_WITH_ORDER.match(sentence) or _ONLY.match(sentence):
        return 0
    asks = bool(request) or is_imperative(sentence)
    for gap in _CLAUSE_BREAK.finditer(sentence):
        clause = sentence[gap.end() :]
        # "The tests pass but don't cover it" has a subject of its own.
        if (gap[0] == " " and not asks) or _REPORT.search(sentence[: gap.start()]):
            continue
        if _STARTS_WITH_ORDER.match(clause) or _ONLY.match(clause):
            joined = asks and clause.lower().startswith(("but ", "and "))
            return gap.end() + 4 if joined else gap.end() if gap[0][0] == "/" else 0
    if request:
        return None
    if modal := _MODAL.search(sentence):
        # In a request, "must" describes the thing asked for.
        return None if asks or _REPORT.search(sentence[: modal.start()]) else 0
    return 0 if _PREFERENCE.match(sentence) else None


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
_MACHINE_LINE = lazy_pattern(
    r"^(?:\t| {4})(?!\s*[-*] )|^\s*(?:[>$#❯|{}\[@⏺⎿✗✓]|//|/\*|\+ |E {2}|at \S+ \(|File \")"
    r"|^\W*\w*(?i:error|warn(?:ing)?|fatal|panic|exception|hint|failed|info|debug)\b\W{0,2}[:\[]"
    r"|\w\.\w+:\d+|\d\d:\d\d:\d\d|[;{]$|=>|\w\(.*\);|\":\s?[\"\d{\[]|\d+ \| |\b\w+=\S+ \w+="
)
_HEADING = lazy_pattern(r"^#{1,4} \w", re.MULTILINE)
_PARAGRAPH_BREAK = lazy_pattern(r"\n[ \t]*\n\s*")
_LIST_MARK = lazy_pattern(r"\s*(?:[-*•]|\d{1,2}[.)])\s+")
_LIST_OF_LIMITS = lazy_pattern(r"(?i).{0,40}\b(?:rules|constraints|restrictions)\b.{0,30}:\s*\n")
_INTRODUCES_PASTE = lazy_pattern(
    r"(?i)\b(?:says?|said|wrote|reads|prints|output|errors?|logs?|message|comments?|review"
    r"|feedback|findings?|plan|issue|got|getting|fails? with)\b[^.:]{0,25}:\s*$"
)
_SENTENCE_END = lazy_pattern(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+|(?<=[。！？])")


def typed_sentences(prompt: str) -> Iterator[str]:
    """Redacted, before any cut could split a secret."""
    prompt = redact(prompt)
    if len(prompt) > _MOST:
        prompt = f"{prompt[: _MOST // 2]}\n\n{prompt[-_LONG:]}"
    for paragraph in _typed_paragraphs(_QUOTED.sub("\n\n", prompt).strip()):
        for line in paragraph.split("\n"):
            if len(line) > 2 * _LONG or _MACHINE_LINE.search(line):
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
        if _INTRODUCES_PASTE.search(line[-80:]) and not _LIST_OF_LIMITS.match(f"{line}\n"):
            return offset
    return 0
