"""What a sentence in a note is: a rule, finished work, something left unchecked, or filler."""

import re

from cockpit.base.text import one_line
from cockpit.importers.markers import marks_of
from cockpit.importers.outline import Node

COLONS = (":", "：")
_LONGEST_TITLE = 140

_SENTENCE = re.compile(
    r"(?:`[^`]{0,300}`|\b(?:e\.g|i\.e|vs|etc|incl|excl|approx|cf|esp|resp)\.|\.{3}"
    r"|(?<![^\s/])\.+|\b(?:[A-Za-z]\.){2,}|\b(?:[Nn]o|[Ff]ig|[Vv]er)\.(?= \d)"
    r"|[^.!?。！]|[.!?](?=\S))++.?"
)
_QUOTED = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”')
_LABEL = r"(?:[^:：]{1,40}[:：] *)?\W*+"
_NOT = r"(?:\bnot|n['’]t|\bnever)"
_UNCHECKED = re.compile(
    rf"(?i){_NOT} (?:yet |been |fully |actually |manually )*+(?:re-?)?"
    r"(?:tested|verified|validated|exercised|measured|benchmarked|reproduced)\b"
    rf"|(?:\b(?:was|were|has|have) ?{_NOT}|\bnot yet) (?:yet |been )*+(?:re-?)?(?:run|checked)\b"
    rf"|\b(?:have|has|did) ?{_NOT} (?:\w+ )?(?:done|run|do) [\w -]{{0,30}}\btest"
    r"|\b(?:is|are|remains?|still|but|currently) un(?:tested|verified)\b|^un(?:tested|verified)\b"
    r"|[-—(:,] ?un(?:tested|verified)\b"
    r"|\bno (?:\w+ )?tests?(?: coverage)?(?: (?:yet|for|exist)|\W*$)"
    r"|\b(?:needs?|awaiting|awaits) (?:[\w-]+ ){0,2}(?:testing|verification|qa)\b"
    r"|\bneeds? to be (?:tested|verified)|\bverified (?:only )?by (?:code )?(?:inspection|reading)"
    r"|\bsin (?:probar|verificar)|\bno (?:se ha )?probado|\bnão (?:foi )?testad|\bungetestet"
    r"|\bnicht getestet|\b(?:pas|non) (?:encore )?testé|не (?:проверен|протестирован)"
    r"|未(?:測定|検証|確認|テスト|验证|测试|驗證|測試|实测)|要確認|確認が必要|待验证|미검증"
)
_CHECKING = re.compile(
    r"(?i)(?:manually |smoke.)?(?:re-?)?(?:verify|test(?! (?:\w+ )?(?:coverage|suite|infra))"
    r"|qa|probar|verificar|testar|vérifier|tester|проверить|протестировать) "
    r"|(?:re-?)?run (?:[\w-]+ ){0,3}(?:tests?|suites?)\b"
    r"|(?:manual|real|live|acceptance|smoke|device) (?:[\w-]+ )?(?:test(?:ing)?|qa|verification)\b"
)
_FORBIDS = re.compile(
    rf"(?i){_LABEL}(?:please )?(?:(?:do not|don['’]t|never|always) "
    r"(?!(?:know|have|think|see|need|forget|worry|been|the|a|an|\w+(?<!e)ed|\w+[^su\W]s)\b)\w"
    r"|(?:if|when|before) [^:,]{1,40}[:,] (?:always|never|do not|don['’]t|follow) "
    r"|(?:nunca|siempre|sempre|não) (?:\w+[aei]r|uses?|hagas)\b|ne (?:jamais|pas) |niemals "
    r"|no (?:uses|hagas|\w+[aei]r (?:el|l[ao]s?|una?|en|de|con|sin|por|para|nada|nunca))\b"
    r"|никогда не |всегда |нельзя |禁止|不要|不得|严禁|切勿|必须|必ず)"
    r"|.*(?:\b(?:must|should|shall) (?:not|never)\b|\b(?:must|should)n['’]t\b|しないこと|は禁止)"
)
_ORDERS = re.compile(
    rf"(?i)(?!code:){_LABEL}(?:use|prefer|avoid|keep|follow|ensure|make sure"
    r"|only|no|run|write|put|treat"
    r"|preserve|ask|match|usa|utiliza|evita|используй\w*) (?!cases?\b)"
    r"|.*(?:\b(?:must|do not|don['’]t)\b|(?<! is )\b(?:never|always) (?!\w+(?:[^su\W]s|ed)\b)"
    r"|必须|必須|禁止|不要|必ず|こと。?$|しない$|ください)"
)
_BAN = re.compile(
    r"(?i)\W*(?:(?:you )?(?:must |should )?(?:never|do not|don['’]?ts?)(?: do)?(?: this| these)?"
    r"|(?:\w+ to )?avoid|what not to do|(?:\w+ )?not to (?:touch|modify|edit|change)[\w ]*"
    r"|(?:forbidden|prohibited|banned"
    r"|anti.?patterns?)(?: \w+)?)\W*"
)
_HEADS_RULES = re.compile(
    r"(?i)\b(?:rules|guidelines|conventions|principles|standards|practices|constraints)\b"
    r"|^\W*(?:\S+ ){0,2}\S+$"
)
_REPORTS = re.compile(
    r"(?i)(?:(?:we|i|have|just|already|recently|successfully) )*+"
    r"(?:added|built|changed|completed|created|finished|fixed|implemented|merged|migrated"
    r"|moved|refactored|removed|renamed|replaced|rewrote|shipped|updated|upgraded|wrote) \S+ \S"
)
_IS_OVER = re.compile(
    r"(?i)(?:[\w`'-]+ ){0,5}?(?:(?:was|were|ha(?:s|ve) been) (?:already |successfully )?"
    r"(?:built|done|added|implemented|completed|finished|fixed|merged|shipped)\b"
    r"|(?:is|are) (?:(?:fully|already) \w+ed|(?:now |all )?(?:complete|done|finished))\b)"
)
# A tick anywhere, a status in capitals, or one that punctuation sets apart from the sentence.
_CALLED_DONE = re.compile(
    r"[✅✔✓☑]|(?:^|[^\w\s] ?)(?:DONE|COMPLETED?|FIXED|RESOLVED|SHIPPED|MERGED)\b(?![-_])"
    r"|(?i:(?:[.:(—–→]| -+>?) ?(?:(?:all|already|now) )?"
    r"(?:done|completed?|finished|fixed|resolved|shipped|merged|implemented)"
    r"(?:\)|[.!]|$| (?:in|on|by|via) )|\bno longer (?:an issue|a problem|needed))"
)
_LEAVES_WORK = re.compile(
    r"(?i)[☐⬜⏳🔄🚧🔲❌🟡⚠]|n['’]t\b|\b(?:not|but|except|still|yet|only|remain\w*|pending|needs?"
    r"|missing|next|to.?do|partial\w*|should|must|once|when|until)\b"
)
_HEADS_FINISHED = re.compile(
    r"(?i)(?:[(—–:]| -) ?(?:✅ ?)?(?:(?:all )?(?:done|completed?|finished)|100 ?%)[\W\d]*$"
)
_OUTDATED = re.compile(
    r"(?i)\W*(?:archived?\W*$|(?:archived|previous|old|earlier|original|superseded|obsolete) "
    r"(?:next|to.?do|tasks|plan|hand.?off))|.*\((?:archived|superseded|obsolete|outdated)\b"
)
_CONDITION = re.compile(
    r"(?i)\b(?:once|when|after|until|if|that|whether|ensure|verify|check|confirm|but)\b"
)
_ASKS_FOR_A_CHANGE = re.compile(
    r"(?:Add|Build|Create|Delete|Deploy|Finish|Fix|Implement|Investigate|Merge|Migrate|Move|Publish"
    r"|Refactor|Register|Remove|Rename|Replace|Rewrite|Rotate|Set up|Update|Upgrade|Wire|Write) \S"
)
_NOTHING = re.compile(
    r"(?i)\W*(?:(?:none|nothing|n/?a|tbd|tba|todo|ningun[oa]|nenhuma?|aucune?|keine|нет|yok)"
    r"(?:\W*$| (?:yet|known|currently|so far|at|for|right|identified|open|reported)\b| ?[-—–(.,])"
    r"|(?:there are |currently )?no (?:\w+ ){0,2}(?:issues|bugs|blockers|problems|tasks|errors)\b"
    r"|(?:e\.g\.|example:|例[:：])|(?:特に|変更)?なし|暂?无\W*$|없음|$)"
    r"|https?://\S+$|[(（][^()]*[)）]\.?$|(?:\[[^\]]*\]\W*)+$|<[^>]*>$|\{[^}]*\}+$"
    r"|(?-i:(?:\S{1,10} ){1,2}[ABCXYZ]$)"
)
_DECLARES = re.compile(
    r"(?i)\W*(next(?: steps?| action| up| task| session)?|current (?:focus|task)|action item"
    r"|blocker"
    r"|(?:still |work |action )?(?:needed|required)|remaining(?: work)?|left to do|to.?do"
    r"|follow.?up|(?:stopped|left off|paused) at|resume (?:at|with|from)|working on|in progress"
    r"|known (?:issue|bug|limitation)|open question|decision)[:：] +(.+)"
)
_FIXED = re.compile(
    r"(?i)(?:^|[;,—–-] ?)(?:now |since )?(?:fixed|resolved|solved)(?:\W*$| (?:by|in) )"
)


def sentences(text: str) -> list[str]:
    return [found for one in _SENTENCE.findall(text) if (found := one.strip())]


def first_sentence(text: str) -> str:
    return next(iter(sentences(text[:600])), "")


def title_of(text: str) -> str:
    """The first sentence, and the next too if the first is only a word or two."""
    title = ""
    for sentence in sentences(text[: 4 * _LONGEST_TITLE]):
        title = f"{title} {sentence}"
        if len(title) > 16:
            break
    return one_line(title.rstrip(".:：。,; ") or text, _LONGEST_TITLE)


def declaration(text: str) -> tuple[str, str] | None:
    """The label and the rest of a line such as `Blocker: the key has expired`."""
    found = _DECLARES.match(text)
    return (found[1], found[2]) if found and not says_nothing(found[2]) else None


def admits_no_check(text: str) -> bool:
    return bool(_UNCHECKED.search(_unquoted(text)))


def asks_for_a_check(text: str) -> bool:
    return bool(_CHECKING.match(text))


def forbids(text: str) -> bool:
    """Whether it sets a limit so plainly that it is a rule wherever it stands."""
    return bool(_FORBIDS.match(_unquoted(text))) and not text.endswith(("?", ":"))


def gives_an_order(text: str) -> bool:
    """The looser test for a file that is all instructions."""
    return forbids(text) or bool(_ORDERS.match(_unquoted(text)))


def as_ban(text: str, label: str) -> str | None:
    """Under `Never:` or behind a ❌, a bullet alone would say the opposite of what is meant."""
    said = marks_of(text).text
    if forbids(said) or re.match(r"(?i)no |avoid ", said):
        return None
    if _BAN.fullmatch(label[:60]) or (label.endswith(":") and forbids(label[:-1])):
        return f"{marks_of(label).text.strip(' :：.')}: {said}"
    return f"Avoid: {said}" if text.startswith(("❌", "🚫")) else None


def heads_rules(label: str) -> bool:
    return bool(_BAN.fullmatch(label[:60]) or _HEADS_RULES.search(label))


def reports_work(text: str) -> bool:
    return bool(_REPORTS.match(text))


def says_it_is_over(text: str) -> bool:
    """`The export was built` or `Added the export`, as a remark in a list of what is left."""
    first = first_sentence(text)
    is_report = reports_work(text) and not _LEAVES_WORK.search(text[:600])
    return is_report or (bool(_IS_OVER.match(first)) and not _CONDITION.search(first))


def is_called_done(text: str) -> bool:
    """Whether it was marked as finished after it was written, and names nothing that is left."""
    said = _unquoted(text)
    return bool(_CALLED_DONE.search(said)) and not _LEAVES_WORK.search(said)


def ends_in_done(node: Node) -> bool:
    """Whether its last sub-bullet is an outcome, as `Done: merged in abc123` is."""
    last = node.children[-1].text if node.children else ""
    return last.lower().startswith("done:") and not any(
        _LEAVES_WORK.search(child.text) for child in node.children
    )


def heads_finished_work(heading: str) -> bool:
    return bool(_HEADS_FINISHED.search(heading[-80:]))


def is_outdated(heading: str) -> bool:
    return bool(_OUTDATED.match(heading[:200]))


def lists_changes(section: Node) -> bool:
    """Whether most of its bullets ask for one. A dated list is a log of what was done."""
    listed = [node for node in section.children if node.type == "bullet"]
    asking = sum(bool(_ASKS_FOR_A_CHANGE.match(node.text)) for node in listed)
    return asking > max(1, len(listed) / 2) and not re.search(r"\d\d|\d\.\d", section.text)


def says_nothing(text: str) -> bool:
    """`None yet`, or what a template leaves to be filled in."""
    return bool(_NOTHING.match(text[:400]))


def says_fixed(text: str) -> bool:
    return bool(_FIXED.search(text[:400]))


def _unquoted(text: str) -> str:
    return _QUOTED.sub("code", text[:600])
