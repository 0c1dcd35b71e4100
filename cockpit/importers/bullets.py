"""Makes an entry of a bullet, a heading, a row or a sentence, or finds that it is none."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from cockpit.base.text import one_line
from cockpit.importers.outline import (
    Node,
    Topic,
    as_markdown,
    marks_of,
    only_groups,
    status_field,
    status_in,
    topic_of,
)
from cockpit.importers.sources import ImportEntry, Source, item_at, paragraphs
from cockpit.model.items import Kind, Status

# What a sentence in a note is: a rule, an admission that something is unchecked, or filler.

LONGEST_TITLE = 140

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


def title_of(text: str) -> str:
    """The first sentence, and the next too if the first is only a word or two."""
    title = ""
    for sentence in sentences(text[: 4 * LONGEST_TITLE]):
        title = f"{title} {sentence}"
        if len(title) > 16:
            break
    return one_line(title.rstrip(".:：。,; ") or text, LONGEST_TITLE)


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


def reports_work(text: str) -> bool:
    return bool(_REPORTS.match(text))


def says_it_is_over(text: str) -> bool:
    """`The export was built` or `Added the export`, as a remark in a list of what is left."""
    first = next(iter(sentences(text[:600])), "")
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


# Entries for text that has no id of its own.

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+[+#]*")
_NUMBER = re.compile(r"^(?:\d{1,3}(?:\.\d{1,3})*[.)]|\d{1,3}(?:\.\d{1,3})+(?= [^a-z])) +")
# Shorter titles, such as "Write the tests", mean something else under another heading.
_UNMISTAKABLE = 6


def prose_entry(
    source: Source,
    node: Node,
    kind: Kind,
    status: Status,
    *,
    under: str,
    text: str | None = None,
    details: Sequence[Node] = (),
) -> ImportEntry:
    """`text` is the part of the node that is the item, where that is not all of it."""
    marked = marks_of(node.text if text is None else text)
    said = _NUMBER.sub("", marked.text)
    # A rule is delivered by its title, so it must be whole.
    title = said.rstrip(":： ") if kind == "rule" else title_of(said)
    if kind == "rule" and said.endswith((":", "：")) and details:
        title += ": " + "; ".join((one.text or one.linked).rstrip(".") for one in details)
    whole = marks_of(node.linked).text if text is None or node.type == "row" else said
    is_more = bool(node.links and text is None) or len(title) > 300
    is_more = is_more or words(_NUMBER.sub("", whole)) != words(title)
    body = paragraphs(whole if is_more else "", as_markdown(details))
    link = next((link for link in node.links if link.startswith(("http://", "https://"))), None)
    item = item_at(source, node.line, kind, title, status, body, link=link, tags=marked.tags)
    name = "\n".join((source.path, " ".join(words(under)), " ".join(words(item.title))))
    return ImportEntry(item, name, by_wording=True)


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def without_repeats(entries: Iterable[ImportEntry]) -> Iterator[ImportEntry]:
    seen: set[object] = set()
    for entry in entries:
        item, title = entry.item, words(entry.item.title)
        is_plain = len(title) >= _UNMISTAKABLE or item.kind != "work"
        identity = (item.kind, item.live, " ".join(title) if is_plain else entry.name)
        if identity not in seen:
            seen.add(identity)
            yield entry


# Tells an item from what only looks like one: a label, a field, a placeholder, a group.

_FIELD = re.compile(
    r"(?i)(title|status|date|(?:last )?updated|started|owner|author|branch|priority|attempts"
    r"|effort|estimate|files?|result|goal|why|rationale|reason|impact|cause|root cause|fix|symptom"
    r"|solution|workaround|problem|issue|decision|context|description|note|状态|状態|estado)"
    r"[:：] *(.*)"
)
_HOUSEKEEPING = re.compile(
    r"(?i)status|date|.*updated|started|owner|author|branch|priority|effort|状.|estado"
)
_NUMBERED = re.compile(r"(?i)\W*(?:\d{1,3}[.)]|(?:attempt|bug|issue|task|#|[a-z]{1,5}-?) ?#?\d+\b)")
_STATUS_COLUMN = re.compile(r"(?i)status|state|done|estado|statut|durum|статус|状[态態況]|상태")
_SIDE_COLUMN = re.compile(
    r"(?i)#|id|no\.?|date|when|priority|pri|severity|owner|effort|phase|step|commit|pr|日[期付]|"
)
_NAMING_COLUMN = re.compile(
    r"(?i)task|feature|item|work|issue|bug|problem|decision|question|rule|title|what|description"
)
_FAILED = re.compile(r"\d.{0,80}\bFAIL(?:ED)?\b")
_HEADS_RULES = re.compile(
    r"(?i)\b(?:rules|guidelines|conventions|principles|standards|practices|constraints)\b"
    r"|^\W*(?:\S+ ){0,2}\S+$"
)
_STAND_IN = re.compile(r"\S{1,12} \d")


def field_in(node: Node) -> tuple[str, str] | None:
    field = _FIELD.match(node.text)
    return (field[1].lower(), field[2]) if field else None


def is_label(node: Node) -> bool:
    """Whether it only introduces the list that follows."""
    text = node.text
    if text.endswith((":", "：")):
        return node.type == "paragraph" or len(text.split()) <= 4
    return bool(text) and node.bold == text and len(text.split()) <= 6 and text[-1] != "."


def with_lists_joined(nodes: Sequence[Node], is_rule: Callable[[str], bool]) -> Iterator[Node]:
    """A paragraph whose rule leads into a list or a command gets that as its children."""
    held: Node | None = None
    for node in nodes:
        if held and (node.type == "bullet" or (node.type == "code" and not held.children)):
            held.children.append(node)
            continue
        if held:
            yield held
        held = None
        if node.type == "paragraph" and node.text.endswith((":", "：")):
            said = sentences(node.text[:-1])
            start = next((n for n, one in enumerate(said) if is_rule(one)), None)
            # After a bare "Never do these:", each bullet is a rule by itself.
            if start is not None and (len(said) > 1 or not _heads_bans(node.text)):
                held = replace(node, text=" ".join(said[start:]) + ":", children=[])
        if not held:
            yield node
    if held:
        yield held


def _heads_bans(label: str) -> bool:
    return bool(_BAN.fullmatch(label[:60]) or _HEADS_RULES.search(label))


def gathered(nodes: Iterable[Node], topic: Topic | None) -> Iterator[Node]:
    """A bold line that names one bug, or bears a status, becomes a bullet over the list below."""
    held: Node | None = None
    for node in nodes:
        if held and node.type == "bullet":
            held.children.append(node)
            continue
        if held:
            yield held
        is_name = node.type == "paragraph" and node.bold == node.text and is_label(node)
        is_one = topic == "bug" or (topic in ("todo", "done") and marks_of(node.text).status)
        held = replace(node, type="bullet", children=[]) if is_name and is_one else None
        if not held:
            yield node
    if held:
        yield held


def is_filler(node: Node, in_template: bool) -> bool:
    text, field = marks_of(node.text).text, field_in(node)
    if node.children and not text:
        return False
    if field and _HOUSEKEEPING.fullmatch(field[0]) and len(field[1]) < 60:
        return True
    return says_nothing(text) or (in_template and bool(_STAND_IN.fullmatch(text)))


def section_status(node: Node) -> Status | None:
    """What a `Status:` line directly under it says."""
    fields = (child.text for child in node.children if child.type != "heading" and field_in(child))
    return next(filter(None, map(status_field, fields)), None)


def is_failed_run(heading: Node) -> bool:
    """A log's entry such as `Story 4: FAILED`."""
    is_entry = all(child.type != "heading" for child in heading.children)
    return is_entry and bool(_FAILED.search(heading.text))


def is_one_item(heading: Node, above: Topic | None, status: Status | None) -> str | None:
    """The item's title, if the heading names one thing and what is under it is its detail."""
    blocks = [child for child in heading.children if child.type != "code"]
    fields = dict(filter(None, map(field_in, blocks)))
    if any(marks_of(node.text).boxed for node in heading.walk()) or says_nothing(heading.text):
        return None
    if "title" in fields and status:
        return fields["title"]
    bullets = [node for node in blocks if node.type in ("bullet", "row") and not field_in(node)]
    if above in (None, "reference"):
        is_entry = status and not bullets and topic_of(heading.text) in (None, "plan")
        return heading.text if is_entry and all(n.type != "heading" for n in blocks) else None
    numbered = bool(_NUMBERED.match(heading.text))
    is_brief = len(heading.text.split()) <= 4
    own = topic_of(heading.text)
    is_section = own not in (None, "plan") and is_brief and (not numbered or heading.level < 3)
    if only_groups(heading.text) or is_section:
        return None
    if any(node.type == "heading" for node in blocks) and not numbered:
        return None
    if not bullets:
        if above in ("done", "plan") and not (numbered or status):
            return None
        return heading.text if blocks or not is_brief else None
    if above in ("done", "plan", "rule"):
        return None
    explains = blocks[0].type == "paragraph" and not is_label(blocks[0]) and above != "todo"
    return heading.text if (numbered and own != "plan") or explains or len(fields) > 1 else None


def lists_items(row: Node) -> bool:
    return any(_NAMING_COLUMN.fullmatch(column) for column, _ in row.cells)


def row_text(row: Node) -> tuple[str, Status | None]:
    """The cell that names the thing, and the status that another cell gives it."""
    status = None
    texts: list[tuple[bool, int, str]] = []
    for column, cell in row.cells:
        if _STATUS_COLUMN.fullmatch(column):
            status = (
                status_in(cell) or marks_of(cell).status or (status_in("open") if cell else None)
            )
        elif re.search(r"[^\W\d]{2}", cell) and not says_nothing(cell):
            texts.append((bool(_SIDE_COLUMN.fullmatch(column)), len(texts), cell))
    # A table with no column for it is ticked off in any cell.
    is_done = row.struck or (status is None and is_called_done(row.text))
    return min(texts)[2] if texts else "", "closed" if is_done else status
