"""Reads prompts and replies: what a prompt is about, whether it asks for work, and what is next.

These patterns only group turns into tasks and choose titles. The user is quoted whatever they find.
"""

import re
from collections import Counter
from functools import lru_cache

from cockpit.base.text import cjk_pairs, lazy_pattern, mentions, without_cjk, without_code_blocks

_READ = 4000
_READ_MID_TURN = 600
_ENDING = 500
_WIDTH = 100
_DECORATION = lazy_pattern(r"^(?:[#>*•-]++ *+|\d{1,2}[.)] ++|\[[ x]\] *+)++")
_LOG_START = lazy_pattern(r"(?:\w, )?[\[$❯➜!]|\d{4}-|\S++@\S++.*[$%#] |Traceback")
_PLAN_LABEL = lazy_pattern(r"^(?:implementation )?plan ?[:—–-] *+", re.IGNORECASE)
_PLEASANTRY = lazy_pattern(
    r"^(?:(?:hey|hi|hello)(?: \w++)?[,!] |(?:ok(?:ay)?|please),? |(?:can|could|would) you )++",
    re.IGNORECASE,
)
_SMALL_TALK = lazy_pattern(
    r"(?i)(?:hi|hey|hello|good|thanks?|ok(?:ay)?|yes|no|go|carry|keep|continue|please|do it)\b"
)
_CHORE = lazy_pattern(
    r"(?i)(?:(?:now|let'?s) )*+(?:commit|push|pull|rebase|(?:create|open) (?:a|the) (?:PR|pull req)"
    r"|(?:get|go|switch) (?:back )?to (?:main|master))"
    r"(?:\W*+$|uest| (?:and|all|the|this|these|it|my|our|to|up|on|onto|from|everything|changes)\b)"
)
_REQUEST = lazy_pattern(
    r"(?i)(?:^|(?<=[.?!] ))(?:(?:can|could) (?:we|you)|please|let'?s|we (?:need|should)"
    r"|I (?:want|need|would like)) (?:[^.?!]|[.?!](?! )){30,}+[.?!]?"
)
_LINK = lazy_pattern(r"https://(?:github|gitlab)\.com/[\w.-]++/([\w./-]++)")
_MARKDOWN_LINK = lazy_pattern(r"\[([^\]\n]{1,200})\]\([^)\s]{1,300}\)")
_LONG_PATH = lazy_pattern(r"(?<!\S)@?[~./]*+(?:[\w.-]++/){2,}+(?:\d{4}-\d\d-\d\d-)?(?=[\w-]{12})")
_NEXT_HEADING = lazy_pattern(
    r"(?:(?:suggested|recommended|the) )?"
    r"(?:next(?: steps?| up)?|what(?:'s| is) (?:next|left)|remaining(?: work| steps)?|still to do"
    r"|to-?do|follow-ups?|blocke(?:rs?|d))(?: \([^)]{0,60}\))?(?: ?:(?P<rest>.*)|$)",
    re.IGNORECASE,
)
_NEXT_SENTENCE = lazy_pattern(
    r"\b(?:next (?:\w++ )?step (?:is|would be) (?:to )?|next,? I(?:'ll| will) |I can next )"
    r"(?P<step>.{5,300}?)(?:\. |\.?$)"
    r"|(?:^|(?<=[.!] ))(?:next(?: step| action| up)?: |next, |next is (?:to )?)"
    r"(?P<labelled>.{5,300}?)(?:\. |\.?$)"
    r"|(?:^|(?<=[.!] ))(?P<left>[^.]{3,120} (?:is|are) still to do)",
    re.IGNORECASE,
)
# Each of those holds one of these. Most replies hold none, and need not be split into lines.
_NEXT_CUES = ("next", "left", "remaining", "to do", "todo", "to-do", "follow", "blocke")
# How a reply's last lines leave something to do: an offer, a step for the user, or an obstacle.
_LEFT_TO_DO = lazy_pattern(
    r"(?i)\b(?:(?:do you )?want me to|would you like me to|shall I|should I"
    r"|you(?:'ll| will)? (?:still |now )?(?:need|have) to|once you|still needs?"
    r"|(?:push|deploy|commit|merge)`? (?:failed|was rejected|could not))\b"
    r"|^to \w++[^,]{0,40}, run\b|\bto take effect\b"
    r"|^(?:please |now |then )?(?:restart|reload|relaunch|reboot|re-?run) "
    r"|\bif you(?: want|(?:'d| would)? like)(?:,? I(?: can|['’]ll)| me to)\b"
    r"|\bready (?:to|for) .{3,80} when(?:ever)? you"
    r"|下一步|接下[来來]|可以[继繼][续續]|可以.{0,40}看看|次[はに]|다음 단계"
    r"|siguiente paso|próximo passo|prochaine étape|nächste[rns]? schritt|следующий шаг"
)
# Likewise, each of those holds one of these.
_LEFT_TO_DO_CUES = (
    "me to", "shall i", "should i", "need", "have to", "once you", "failed", "rejected", "run",
    "could not", "take effect", "restart", "reload", "relaunch", "reboot", "if you", "ready ",
    "下一步", "接下", "可以", "次", "다음", "paso", "passo", "étape", "schritt", "шаг",
)  # fmt: skip
_EMPTY_OFFER = lazy_pattern(
    r"(?i) (?:go ahead and )?(?:(?:do|try) (?:that|this|it|so|both|either|any)\b"
    r"|(?:proceed|continue|go ahead|keep going|\w++ (?:the|these|those) (?:fix|change)e?s?)"
    r"(?: with (?:that|this|it))?\?)|.{0,3}(?:什[么麼]|何)"
)
_INTENTION = lazy_pattern(
    r"(?i)(?:^|(?<=[.!] ))(?:\w++,? )?(?:let me(?! know)|I'll|I will) (?:now )?(.{8,})"
)


def _lines(text: str) -> list[str]:
    """The lines of prose, without markdown's markers or fenced code."""
    lines = []
    for line in map(str.strip, without_code_blocks(text).splitlines()):
        if line and not line[0].isalpha() and (marks := _DECORATION.match(line)):
            line = line[marks.end() :]
        if line := line.replace("**", "").strip():
            lines.append(line)
    return lines


@lru_cache(maxsize=64)
def headline(prompt: str) -> str:
    """The line that says what a prompt is about."""
    raw = prompt[:_READ].strip().splitlines()
    lines = [
        line
        for line in _lines(prompt[:_READ])
        if not (line.startswith("<") or line.endswith(" pasted lines]"))
    ]
    if lines[1:] and _LOG_START.match(raw[0]):
        typed = [line for line in lines if not (_is_output(line[:300]) or line.startswith("! "))]
        lines = typed if any(map(is_substantial, typed)) else lines
    if not lines:
        return ""
    # "Implement the following plan:" says less than the heading below it.
    below = next((line for line in raw[1:] if line.strip()), "")
    if lines[0].endswith(":") and len(lines) > 1 and below.startswith("#"):
        return _PLAN_LABEL.sub("", lines[1])
    line = lines[0] if is_substantial(lines[0]) else " ".join(lines[:3])
    if mentions(line, "plan"):
        line = _PLAN_LABEL.sub("", line)
    if mentions(line, "/", "]("):
        line = _LONG_PATH.sub("", _LINK.sub(r"\1", _MARKDOWN_LINK.sub(r"\1", line)))
    if len(line) > _WIDTH and (request := _REQUEST.search(line)):
        line = request[0]
    line = line.rstrip(":\\ ")
    plain = _PLEASANTRY.sub("", line)
    return _capitalised(plain) if plain != line and is_substantial(plain) else line


def is_substantial(title: str) -> bool:
    """Whether it could name a task, as "hi" and "go on" cannot."""
    words = len(title.split())
    if words == 2:
        return not _SMALL_TALK.match(title)
    return words > 2 or (not title.isascii() and len(title) > 5)


def is_git_chore(title: str) -> bool:
    """A small job in git, which often comes before the session's real task."""
    return len(title.split()) < 7 and bool(_CHORE.match(title))


def next_step(reply: str, *, final: bool = True) -> str | None:
    """In a turn that is still under way, it is what the agent says that it will do."""
    reply = reply[-_READ:] if final else reply[-_READ_MID_TURN:]
    if (not final or len(reply) < 80) and (intended := _intention(reply)):
        return intended
    if not final:
        return None
    lines = _lines(reply) if _may_say(reply, _NEXT_CUES) else []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if heading := _NEXT_HEADING.match(line):
            step = (heading["rest"] or "").strip() or following
            return _with_next_line(step, _lines(reply.replace("```", ""))) or None
    for line in reversed(lines[-3:]):
        if mentions(line, "next", "still to do") and (found := _NEXT_SENTENCE.search(line)):
            return _capitalised(found["step"] or found["labelled"] or found["left"])
    end = reply[-_ENDING:].replace("```", "")
    ending = _lines(end) if _may_say(end, _LEFT_TO_DO_CUES) else []
    for line in ending:
        for sentence in _SENTENCE_END.split(line) if _may_say(line, _LEFT_TO_DO_CUES) else ():
            if _LEFT_TO_DO.search(sentence) and not _is_empty_offer(sentence):
                return _with_next_line(sentence, ending)
    return None


def _may_say(markdown: str, cues: tuple[str, ...]) -> bool:
    return mentions(markdown.replace("**", ""), *cues)


def _intention(reply: str) -> str | None:
    lines = _lines(reply) if _may_say(reply, ("let me", "i'll", "i will")) else []
    found = _INTENTION.search(lines[-1][-300:]) if lines else None
    return _capitalised(found[1].rstrip(".:")) if found else None


def _is_empty_offer(sentence: str) -> bool:
    """An offer to "do that" means nothing without the rest of the reply."""
    if not sentence.endswith(("?", "？")):
        return False
    offer = _LEFT_TO_DO.split(sentence)[-1]
    return bool(_EMPTY_OFFER.match(offer)) or len(terms(sentence)) < 2


def _with_next_line(step: str, lines: list[str]) -> str:
    """A heading, or words that end in a colon, only announce the line below them."""
    if not (step.endswith((":", "：")) or (len(step) < 8 and not step.isascii())):
        return step
    at = next((n for n, line in enumerate(lines) if line.endswith(step)), len(lines))
    rest = [line for line in lines[at + 1 :] if line not in ("bash", "sh", "shell")]
    return " ".join([step, *rest[:1]])


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


# Whether a prompt asks for work of its own, and on what subject

_SENTENCE_END = lazy_pattern(r"(?<=[.!?]) (?=[A-Z])|(?<=[。！？])")
_CLAUSE_END = lazy_pattern(r"(?<=[.!?;]) |(?<=[。！？；])|\n")
_TERM = lazy_pattern(r"[A-Z]?[a-z]{3,}+(?![^\W\dA-Z_])|[^\W\d_]{3,}+")
_STEM = 5
_COMMON = """about add after again all also and any are back been before but can change code could
    did does don done everything file fix for from get has have here how into its just last left let
    like look make more need new next not now off okay one only our out please pls remaining run see
    should some still sure task test thank thanks that the their them then there these they thing
    this those too try until update use want was were what when where which while why will with work
    think better opinion seems good idea working would yes you your"""
_COMMON_WORDS = frozenset(_COMMON.split())
_COMMON_STEMS = frozenset(word[:_STEM] for word in _COMMON_WORDS)
_NOT_A_WORD = lazy_pattern(r"[\d_./`?？#@()]")
_CARRY_ON = lazy_pattern(
    r"(?i)\b(?:contin[uú]|resume|proceed|carry on|keep (?:going|on|at)|go (?:on|ahead)|left off"
    r"|pick (?:it |this )?up|where were we|finish (?:it|up|th)|weiter|fortfahr|fortsetz"
    r"|sig(?:ue|amos)|segu[ie]|pros[es]+[gi]|repren|poursui|ga (?:door|verder)|forts[äæe]tt?"
    r"|kontynu|pokrač|devam|jatka|lanjut|tiếp tục|продолж|продовж|дальше|συνέχ"
    r"|המשך|تابع|استمر|जारी)"
    r"|[继繼][续續]|接[着著]|続[けき]|계속|이어서"
)
# In ASCII, each of those holds one of these. The pattern takes 1 ms to compile.
_CARRY_ON_CUES = (
    "contin", "resume", "proceed", "carry", "keep ", "go ", "left off", "pick ", "where", "finish",
    "weiter", "fort", "sig", "segu", "pros", "repren", "poursui", "ga ", "kontynu", "devam",
    "jatka", "lanjut",
)  # fmt: skip
_OPENERS = r"(?:(?:now|next|ok(?:ay)?|nice|great|please|pls|let'?s|(?:can|could) (?:you|we))\W++)*+"
_ORDER = lazy_pattern(
    rf"(?i){_OPENERS}(?:add|build|create|implement|write|fix|make|remove|delete|refactor|rename|move"
    r"|replace|migrate|upgrade|update|speed|improve|support|set up|rewrite|convert|tidy|clean"
    r"|I (?:want|need)|we need)\b"
)
_FOLLOW_UP = lazy_pattern(
    rf"(?i)\d++\b|{_OPENERS}(?:(?:no|not|nope|yes|but|and|also|actually|instead|wait|still|never|always"
    r"|don'?t|do not|stop|again|same|why|did you|I (?:told|said|meant)"
    r"|we (?:don'?t|never|always))\b"
    r"|(?:[\w']++ ){0,2}(?:it|that|them|those|these)\b|(?:[\w']++ ){0,5}(?:it|them)\W*+$)"
)
# Seeing a piece of work through review and CI is part of that work.
_UPKEEP = lazy_pattern(
    r"(?i)\b(?:code reviews?|review comments?|PR ?#?\d++|lint\w*+|merge conflicts?|CI)\b"
    r"|\b(?:build|tests?|validate|check)\W++(?:\w++ ){0,2}(?:fail|error)"
    r"|^(?:failed|error|traceback)\b"
)
_ERRAND = lazy_pattern(
    rf"(?i)^{_OPENERS}(?:re-?)?run\b|^(?:the )?(?:failed|error|traceback)\b"
    r"|^.{0,40}\b(?:failed|error occurred)\b"
)
_QUESTION = lazy_pattern(
    r"(?i)^(?:what|where|why|how|which|is|are|does|did)\b|^¿|为什么|為什麼|怎[么麼]|如何|[吗嗎呢]$|[?？]$"
)


@lru_cache(maxsize=512)
def terms(text: str) -> frozenset[str]:
    """The starts of the words that could name a subject, in any language. Names are split."""
    words = _TERM.findall(without_cjk(text[:1500])) + cjk_pairs(text[:1500], step=2)
    return frozenset(word.lower()[:_STEM] for word in words) - _COMMON_STEMS


def says_continue(prompt: str) -> bool:
    """Whether it says "continue", and little else."""
    opening = prompt[:60]
    if opening.isascii() and not mentions(opening, *_CARRY_ON_CUES):
        return False
    return len(terms(prompt)) <= 5 and bool(_CARRY_ON.search(opening)) and not is_imperative(prompt)


@lru_cache(maxsize=512)
def is_request(prompt: str) -> bool:
    """Whether it could start a task."""
    title = headline(prompt)
    return (
        is_substantial(title)
        and bool(terms(prompt))
        and not (is_git_chore(title) or says_continue(prompt))
    )


def is_terse(prompt: str) -> bool:
    """A few plain words that no pattern here knows, as "go on" is in most languages."""
    words = prompt.lower().split()
    if len(prompt) > 40 or not 0 < len(words) <= 5 or _NOT_A_WORD.search(prompt.rstrip(".!。！")):
        return False
    return not (is_imperative(prompt) or any(word in _COMMON_WORDS for word in words))


def is_imperative(prompt: str) -> bool:
    return bool(_ORDER.match(prompt))


def is_follow_up(prompt: str) -> bool:
    """A correction, or words that make sense only after what came before."""
    return bool(_FOLLOW_UP.match(prompt[:200]))


def is_review_work(prompt: str) -> bool:
    """Whether it is about review comments, lint, conflicts or CI."""
    return bool(_UPKEEP.search(prompt[:80])) and not prompt.lower().startswith(("add ", "set up "))


def is_about_a_run(prompt: str) -> bool:
    """A command to run, or word that one failed. Neither says what the work is."""
    line = headline(prompt)
    return mentions(line, "run", "failed", "error", "traceback") and bool(_ERRAND.search(line))


def is_question(prompt: str) -> bool:
    return not is_imperative(prompt) and bool(_QUESTION.search(headline(prompt)))


# Choosing a title

_ACKNOWLEDGEMENT = lazy_pattern(
    r"(?i)(?:ok(?:ay)?|yes|yeah|yep|no|nope|nice|great|good|cool|perfect|awesome|thanks?|exactly"
    r"|looks good|lgtm|(?:it|that|this) work(?:s|ed))\b[^.!?\n]{0,40}+[.!\n]\s*+(?=\w)(?<=\s)"
)
_COMMAND_NAME = lazy_pattern(r"^/[\w.:-]++ ++")
_POINTS_BACK = lazy_pattern(
    r"(?i)^(?:\S++ ){0,8}?(?:this|these|those)"
    r"(?:\W*+$|[,.?!]| (?:and|so|is|are|to|in|for|change|fix|plan|one)(?:e?s)?\b)"
    r"|^(?:\S++ ){0,2}(?:which one|the same|same|everything|the above)\b"
)
_INQUIRY = lazy_pattern(
    rf"(?i){_OPENERS}(?:explore|research|investigate|review|audit|analy[sz]e|compare|design|debug)\b"
)
_PROPOSAL = lazy_pattern(r"(?i)\b(?:(?:can|could) we|let'?s|we (?:need|should))\b")
_WRAP_UP = lazy_pattern(r"(?i)(?:\S++ ){0,4}?(?:commit|amend|squash)\b")
_REPLY_AS_TITLE = lazy_pattern(r"(?:I(?:['’]\w++)?|Let me|Sorry,?|Sure,) ")


@lru_cache(maxsize=512)
def request_line(prompt: str) -> str:
    """The headline, past any praise or thanks for the turn before."""
    while found := _ACKNOWLEDGEMENT.match(prompt):
        if len(terms(found[0])) > 3 or len(terms(rest := prompt[found.end() :])) < 2:
            break
        prompt = rest
    opening, _, rest = prompt.partition("\n")
    if opening.endswith(":") and len(terms(opening)) < 2 and _DECORATION.match(rest):
        prompt = rest  # "Two things:" only announces a list.
    line = headline(prompt)
    return _COMMAND_NAME.sub("", line) if len(line) > _WIDTH else line


def points_back(line: str) -> bool:
    """Whether its subject is in an earlier message, as in "implement this everywhere"."""
    cued = mentions(line, "this", "these", "those", "which one", "same", "everything", "above")
    return cued and bool(_POINTS_BACK.match(line[:200]))


def asks_for_cause(line: str) -> bool:
    """A "why" about the project, and not about what the agent did."""
    words = line.lower().split()
    return words[:1] == ["why"] and "you" not in words


def is_inquiry(line: str) -> bool:
    """Whether it asks for work that may change no file."""
    return bool(_INQUIRY.match(line) or _PROPOSAL.search(line))


def wraps_up(prompt: str) -> bool:
    """Whether it begins by asking to commit what is there."""
    opening = prompt[:200]
    asks = mentions(opening, "commit", "amend", "squash") and _WRAP_UP.match(opening)
    return bool(asks) and not is_imperative(prompt)


def is_paste(prompt: str) -> bool:
    """Whether its headline is a program's or a document's line, and not the user's."""
    line = headline(prompt)
    repeated = prompt.split("\n").count(line) > 1
    return prompt.startswith(("#", '"')) or repeated or "[pasted JSON]" in line[:60]


def is_descriptive(title: str) -> bool:
    """Some clients' titles are only labels, or the start of a model's reply."""
    return (" " in title or not title.isascii()) and not _REPLY_AS_TITLE.match(title)


_TAKES_BACK = lazy_pattern(
    r"(?i)\b(?:actually|instead|forget|scratch that|after all|no longer|never ?mind|second thought"
    r"|changed? my mind|ignore (?:what|my)|doch|stattdessen|vergiss|olvida|en (?:vez|lugar)"
    r"|esque[çc]\w++|oublie|finalement|plutôt|invece|забудь|вместо)|算了|改用|其[实實]|やっぱり|やはり|대신"
)


@lru_cache(maxsize=64)
def reversals(prompt: str, before: str) -> tuple[str, ...]:
    """Sentences that may take back earlier words, the likeliest last.

    In any language, such a sentence names something that was said before, and the rest of the
    prompt does not dwell on it.
    """
    sentences = [one.strip() for one in _CLAUSE_END.split(prompt) if one.strip()]
    earlier = frozenset[str]().union(*map(terms, before.split("\n")))
    uses = Counter(term for one in sentences for term in terms(one) & earlier)
    once = {term for term, count in uses.items() if count == 1}
    short = [one for one in sentences if len(one) <= 200]
    weights = {one: len(terms(one) & once) + 3 * _takes_back(one) for one in short}
    return tuple(sorted(filter(weights.__getitem__, short), key=weights.__getitem__))


@lru_cache(maxsize=512)
def _takes_back(sentence: str) -> bool:
    return bool(_TAKES_BACK.search(sentence))


# What was typed, without what was pasted

_FENCED = lazy_pattern(r"(?ms)^ *```[^\n]*+\n(.*?)(?:^ *``` *$|\Z)")
_OUTPUT = lazy_pattern(
    r"^\s*+(?:at \S.*[:(]|File \"|Traceback \(|[$❯➜] |E  |@@ |\+\+\+ |--- |diff --git"
    r"|npm (?:ERR|WARN)"
    r"|\W{0,3}(?:\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d)|\[[^\]]{2,40}\](?!\()|[✓✔✗✘×│┃|╭╰{}^]"
    r"|[\w./\\-]++[:(]\d++[:,)]|(?:[\w.]*(?:Error|Exception|Warning)|error|warning|panic)[^\s:]*+:"
    r"|\d++ ++\|)|\b(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FAIL|FAILED|PASS|PASSED)\b"
    r"|[=_.─-]{5}|[;{}]$|\S {3,}+\S|^(?: {4}|\t)\s*+(?![-*•]|\d+[.)])\S"
)
_DATA_LINE = lazy_pattern(
    r'^\s*+(?:"[^"]{1,80}": |[\[\]],?$|(?:platform|rootdir|plugins|configfile|cachedir)\b.{0,9}[:-]'
    r"|\d++:\d++ |(?:Expected|Received)\b[\w ]{0,20}: |[\w.-]++: (?:OK|SKIP) \("
    r"|collect(?:ed|ing) [\d.]|\S++@\S++.*[$%#] )"
)
_BLOB = lazy_pattern(r'\[?\{ ?"[^\n]{200,20000}[}\]]')
_DIGITS = lazy_pattern(r"-?\d++")
_LONE_PATH = lazy_pattern(r"[^\s/]*+/\S++$")
_SHORT_PASTE = 3


def _is_output(line: str) -> bool:
    return bool(_OUTPUT.search(line) or _DATA_LINE.match(line))


def without_pastes(prompt: str) -> str:
    """Replaces runs of output and long blocks of code with a count of their lines."""
    if '{"' in prompt or '{ "' in prompt:
        prompt = _BLOB.sub("[pasted JSON]", prompt)
    if prompt.count("\n") < _SHORT_PASTE:
        return prompt

    def counted(block: str) -> str:
        lines = sum(1 for line in block.splitlines() if line.strip())
        return f"[{lines} pasted lines]" if lines > _SHORT_PASTE else ""

    prompt = _FENCED.sub(lambda found: counted(found[1]) or found[0], prompt)
    lines = prompt.split("\n")
    shapes = _DIGITS.sub("0", prompt).split("\n")
    repeats = Counter(shapes)
    kept: list[str] = []
    run: list[str] = []

    def is_pasted(line: str, times: int) -> bool:
        """Programs repeat a line with other numbers in it, and people do not."""
        if run and (not line.strip() or times > 1 or _LONE_PATH.match(line)):
            return True
        return _is_output(line[:300]) or (times > _SHORT_PASTE and len(line) > 60)

    def end_run() -> None:
        kept.extend([count] if (count := counted("\n".join(run))) else run)
        run.clear()

    for line, shape in zip(lines, shapes, strict=True):
        if is_pasted(line, repeats[shape]):
            run.append(line)
        else:
            end_run()
            kept.append(line)
    end_run()
    return "\n".join(kept)
