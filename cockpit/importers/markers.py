"""What a checkbox, an emoji or a status word says of an item, and a heading of those under it."""

import re
from typing import Literal, NamedTuple

from cockpit.model.items import Status

# The ways that people mark something as done, open or stuck.

_WORDS: dict[Status, str] = {
    "superseded": r"super[sc]eded|replaced|reemplazad[oa]|ersetzt",
    "closed": r"done|completed?|finished|fixed|resolved|closed|shipped|merged|pass(?:ed)?|wont ?fix"
    r"|implemented|cancell?ed|dropped|rejected|deprecated|obsolete|retired|withdrawn|abandoned"
    r"|hech[oa]|completad[oa]|resuelto|conclu[ií]d[oa]|feito|terminée?|fait|erledigt|fertig"
    r"|tamamlandı|заверш[её]н[аоы]?"
    r"|готово|выполнено|сделано|完了|済み?|已?完成|已修复|已解决|廃止|却下|완료",
    "blocked": r"blocked|on hold|waiting|paused|parked|stuck|deferred|postponed|bloquead[oa]"
    r"|bloqué|blockiert|保留|阻塞|暂停|보류",
    "proposed": r"proposed|draft|suggested|undecided|propuest[oa]|提案中?|草案",
    "open": r"open|to ?do|pending|not started|in progress|wip|doing|ongoing|partial(?:ly)?|planned"
    r"|accepted|approved|unresolved|fail(?:ed|ing)?|pendiente|pendente|en curso|en progreso"
    r"|à faire|en cours|offen|в работе|未着手|進行中|未完了|进行中|待办|未开始|未完成|진행 중",
}
_SIGNS: dict[Status, str] = {
    "closed": "✅✔✓☑☒",
    "blocked": "⏸⛔",
    "open": "☐⬜⏳🔄🚧🔲❌🟡",
}
_ANY_WORD = "|".join(f"(?P<{status}>{words})" for status, words in _WORDS.items())
_WORD = re.compile(rf"(?i)[\W_]*+(?:{_ANY_WORD})(?![^\W\d_])")
_BOX = re.compile(r"\[([ xX✓✔~/>!?-]?)\](?!\()(\\?\*)?\s*")
_TAG = re.compile(r"[\[【(]([^\]】)]{1,30})[\]】)]:?\s*")
_LEAD = re.compile(r"([^\W\d][\w ]{1,14}?)(?:[:：]| [-–—]) +")
_ORNAMENT = re.compile(r"[\u2190-\u21ff\u2300-\u2bff\U0001f000-\U0001faff\ufe0f\u200d ]+")
_LAST_ASIDE = re.compile(r"(?: [-–—] |[(（\[:：✅] ?|—)(?=[^\W\d])")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?:? *")
_FIELD = re.compile(r"(?i)(?:^|\W)(?:status|estado|statut|статус|状态|状態|ステータス)[:：] *(.+)")


class Marked(NamedTuple):
    text: str
    """Without the marks at its start."""
    status: Status | None = None
    boxed: bool = False
    tags: tuple[str, ...] = ()
    is_to_do: bool = False
    """Whether it opens with `TODO:`."""


def status_in(value: str) -> Status | None:
    """For text that is a status, or opens with one: `Done`, `✅ shipped in 2.1`, `in_progress`."""
    word = _WORD.match(value.replace("_", " ").replace("-", " "))
    if word:
        return next(status for status in _WORDS if word[status])
    return _sign_in(value[:3])


def status_field(text: str) -> Status | None:
    """For a line such as `Status: complete`."""
    field = _FIELD.search(text[:200])
    return status_in(field[1]) if field else None


def marks_of(text: str) -> Marked:
    """Reads a checkbox, signs, a date and bracketed tags at the start, or a status at the end."""
    status: Status | None = None
    tags, is_to_do = [], text.startswith("TODO:")
    if box := _BOX.match(text):
        status, text = "closed" if box[1] in ("x", "X", "✓", "✔") else "open", text[box.end() :]
        tags += ["optional"] if box[2] else []
    for _ in range(6):
        if found := _ORNAMENT.match(text) or _DATE.match(text):
            status = status or _sign_in(found[0])
        elif (found := _TAG.match(text)) and text[found.end() :]:
            said = _whole_status(found[1])
            status = said if said and status in (None, "open") else status
            tags += [] if said or _DATE.match(found[1]) else [found[1]]
        elif (found := _LEAD.match(text)) and (said := _whole_status(found[1])):
            status = status or said
        else:
            break
        text = text[found.end() :]
    closing = _closing_status(text)
    if status is None or (status == "open" and closing == "blocked"):
        status = closing
    return Marked(text, status, bool(box), tuple(tags), is_to_do)


def _closing_status(text: str) -> Status | None:
    """`Login — done`, `Login (fixed in 2.1)`, `Login ✅`. Not `Login: open the dialog`."""
    ending = text[-80:]
    for aside in _LAST_ASIDE.finditer(ending):
        rest = ending[aside.end() :]
        word = _WORD.match(rest)
        after = rest[word.end() :] if word else ""
        if (
            word
            and word[0].lower() not in ("accepted", "approved")
            and re.match(r"\W*$| ?[(（\d,✅]| (?:in|on|by|attempt) \S+[\W\d]*(?:$|\()", after)
        ):
            return status_in(rest)
    return _sign_in(text[-3:])


def _whole_status(text: str) -> Status | None:
    """A date may follow the word."""
    word = _WORD.fullmatch(text.replace("_", " ").replace("-", " ").strip("0123456789/ "))
    return status_in(text) if word else None


def _sign_in(text: str) -> Status | None:
    return next((status for status, signs in _SIGNS.items() if set(signs) & set(text)), None)


# What a heading says about the bullets under it, in the languages that notes are often in.

Topic = Literal[
    "todo", "done", "plan", "bug", "fixed", "dead end", "gap", "decision", "question", "rule",
    "lesson", "reference", "background", "subject",
]  # fmt: skip
"""In a `plan` each item has its own status. Under `background`, only a marked bullet is one.
A `subject` is background, unless it stands under a heading that says what its items are."""

_PROBLEM = r"(?:issues?|bugs?|problems?|errors?|defects?|blockers?|failures?|regressions?)"
_NOT = r"(?:not|n['’]t|never)"

# The first match wins. Each topic has whole words, then stems and scripts that have no spaces.
_TOPICS: tuple[tuple[Topic, str, str], ...] = (
    ("rule", rf"{_NOT} (?:to )?(?:touch|modify|edit|change|break)|off.limits", r"触らない"),
    ("background", r"^notes? (?:for|on|from|about) (?!(?:the )?next)\w+", r"^備考"),
    (
        "plan",
        r"^(?:phase|stage|step|milestone|sprint|week|wave|fase|etapa|étape|этап|фаза) [\w.]{1,4}",
        r"^(?:阶段|階段|フェーズ|第.{1,2}[阶階]段)",
    ),
    (
        "dead end",
        rf"(?:did|does) ?{_NOT} (?:work|help|fix|resolve)|tried|dead.?ends?|attempts?"
        r"|(?:failed|abandoned|rejected|discarded) (?:approach|idea|experiment|fix)\w*|ruled out"
        r"|what failed|no funcionó|não funcionou|nicht funktioniert|pas (?:marché|fonctionné)",
        r"試したこと|うまくいかな|失败的?(?:尝试|方案)|已尝试|не сработал|시도한",
    ),
    (
        "gap",
        rf"un(?:verified|tested|validated|proven)|{_NOT} (?:yet |been )?(?:verified|tested)"
        r"|(?:needs?|to|to be|pending|awaiting|missing|outstanding|remaining|optional) (?:manual )?"
        r"(?:test(?:ing|ed)|verif\w+|validat\w+|qa)|^to test|(?:test|coverage|verification) gaps?"
        r"|(?:verification|testing|validation|qa) (?:still )?(?:required|needed|pending|owed)"
        r"|(?:verification|testing|test|validation|qa) checklist"
        r"|sin (?:probar|verificar)|por verificar|não testad\w+|ungetestet|à (?:vérifier|tester)",
        r"未[検验驗][証证證]|未確認|要確認|未测试|待[验驗测測]|не проверен|미검증",
    ),
    (
        "reference",
        r"drivers|options|alternatives|pros|(?:key|important|relevant|modified|changed) files?"
        r"|^files|^file$|^why|benefits|advantages"
        r"|file (?:map|list|structure)|pointers|metrics|references?|links|resources"
        r"|glossary|contents|commands?|legend|examples?|criteria|^acceptance$"
        r"|^deliverables?$|how to"
        r"|common \w+|recipes"
        r"|faq|q ?& ?a|answer(?:s|ed)|definition of done|non.goals|out of scope"
        r"|when stuck|quick ?start|archivos|arquivos",
        r"参考|目[录次錄]|(?:关键|相关|修改的?)文件|関連ファイル|ссылки",
    ),
    (
        "fixed",
        rf"(?:fixed|resolved|solved|closed) {_PROBLEM}|{_PROBLEM} (?:fixed|resolved|solved)"
        r"|bug ?fixes|^(?:recent )?fix(?:es|ed)|^resolved$|problemas res[uo]\w+",
        r"已(?:修复|解决|修復)|解決済|修正済|исправлен",
    ),
    (
        "question",
        r"questions?|(?:open|pending|outstanding) decisions?|decisions? (?:needed|pending|to make)"
        r"|undecided|preguntas|perguntas|offene fragen",
        r"未決|待[决確确][定認认]|вопросы|질문",
    ),
    (
        "decision",
        r"decisions?|decided|design choices|decisi[oó]n\w*|decis[õã]\w+|décisions?|karar\w*",
        r"entscheidung|決定|决策|决定|決策|решения|결정",
    ),
    (
        "bug",
        rf"^(?!the ).*\b{_PROBLEM}(?! (?:handling|statement|track\w+|report\w*"
        r"|messages?|codes?|recovery|boundar\w+|logging|pages?|states?|solved|it))"
        rf"|limitations?|symptoms?|risks?|challenges|broken|{_NOT} working|watch out|blocked"
        r"|problemas?|errores|erros|limitaci\w+|limitaç\w+|problèmes?|probleme|fehler|sorun\w*",
        r"問題|问题|課題|不具合|バグ|缺陷|风险|阻塞|проблем|ошибки|баги|이슈|문제|버그",
    ),
    (
        "rule",
        r"rules?|constraints?|conventions?|guidelines?|guardrails?|invariants?|polic(?:y|ies)"
        r"|non.negotiables?|do not|don['’]?ts?|never|must|(?:code|coding) (?:style|standards?)"
        r"|standing \w+|ground rules|working agreements?|house style|keep in mind"
        r"|not to do|forbidden|prohibited|style guide|principles|preferences"
        r"|reglas?|regras?|restric\w+|règles?|contraintes?"
        r"|regeln|convenciones|convenções|kural\w*",
        r"制約|规则|規則|ルール|约束|規約|规范|禁止|правила|ограничения|규칙|제약",
    ),
    (
        "todo",
        r"next(?!\.js)|to.?dos?|remaining|left|pending|planned|upcoming|future|backlog|priorities"
        r"|outstanding|deferred|follow.?ups?|in.progress|in.flight|wip|doing|unfinished|incomplete"
        rf"|{_NOT} (?:yet )?(?:done|started|built|implemented|completed?|finished)|tech\w* debt"
        r"|(?:current|active) (?:work |task )?(?:focus|work|tasks?)"
        r"|^active(?! context)|^now$|later|ideas"
        r"|^(?:still |work |what(?:['’]s| is) (?:still )?)?(?:needed|missing)$|to fix"
        r"|(?:human|manual|user|owner|operator|required|recommended) (?:actions?|tasks)"
        r"|needs? (?:you|attention|action|a human)|actions? (?:required|needed)"
        r"|^(?:after|before) (?:the )?(?:merg|deploy|releas|launch|ship)\w*"
        r"|action items?|open (?:items|work|tasks|threads|loops)|first (?:moves|steps)|wishlist"
        r"|to (?:build|implement|be done)|needs? (?:to be done|work)|nice.to.haves?|candidate\w*"
        r"|pr[oó]xim[oa]s?|pendientes?|siguientes?|falta|pendentes?|pendências|por hacer|a fazer"
        r"|prochaines?|à faire|en cours|nächste\w*|offene?|da fare|prossimi|yapılacak\w*|kalan"
        r"|sonraki|sıradaki",
        r"次の|残り|残タスク|今後|未完|未着手|作業焦点|進行中|下一步|后续"
        r"|待[办辦完实开]|进行中|剩余"
        r"|当前(?:任务|工作|焦点)|следующ|осталось|в работе|다음|남은|할 일|진행 중",
    ),
    (
        "lesson",
        r"lessons?|learnings|learned|gotchas?|pitfalls?|caveats?|insights?|discoveries|traps?"
        r"|aprendizajes|lecciones|trampas",
        r"学び|教训|经验|踩坑|注意事项|注意点|выводы",
    ),
    (
        "done",
        r"done|completed?|finished|shipped|accomplish\w+|implemented|delivered|achievements?"
        r"|what (?:\w+ )?works|(?:what(?:['’]s| is)) working|built|landed"
        r"|(?:working|live|existing|current) features"
        r"|(?:recent|latest) (?:changes|work|updates|progress)|what (?:was |we |i )?(?:changed|did)"
        r"|changes made|completad\w+|hech[oa]s?|terminad\w+|qué funciona|conclu[ií]d\w+|feito"
        r"|terminée?s?|fait|erledigt|abgeschlossen|fertig|completat\w+|tamamlan\w+",
        r"完了|完成|已实现|実装済|最近.{0,4}[変变][更化]|выполнен|сделано"
        r"|что работает|завершен|완료",
    ),
    (
        "plan",
        r"plan|phases|tasks?|roadmap|milestones?|checklist|steps|tareas|tarefas|tâches|aufgaben",
        r"阶段|计划|任务|タスク|計画|задачи|план|계획|작업",
    ),
    (
        "background",
        r"context|overview|summary|background|conclusions?|notes?|purpose|about"
        r"|status|(?:current|project) state|prerequisites|root cause|evidence|notas|resumen|estado",
        r"概[要述览]|背景|状[态態況]|备注|メモ",
    ),
    (
        "subject",
        r"goals?|usage|workflows?|instructions|routes|endpoints|architecture|tech stack",
        r"目[标標的]",
    ),
)
_PATTERNS = [(topic, re.compile(rf"\b(?:{words})\b|{stems}")) for topic, words, stems in _TOPICS]
_NUMBERING = re.compile(r"^[\W\d_]+(?:[a-z][.)] )?")
_CODE = re.compile(r"`[^`]*`|\S+\.(?:md|py|js|ts|json)\b")
_ASIDE = re.compile(r" [-–—|] |[(（:：—]")
_GROUPING = re.compile(
    r"(?i)\b(?:priority|high|medium|low|critical|minor|major|p\d|(?:short|long|mid).term|immediate"
    r"|urgent|optional|other|misc\w*|general|prioridade?)\b|优先|優先|приоритет"
)


def topic_of(heading: str) -> Topic | None:
    """The words before a dash, colon or bracket count first: `Next steps (after the bug fix)`."""
    text = _NUMBERING.sub("", _CODE.sub("", heading[:200].lower()))
    lead, *asides = _ASIDE.split(text)
    topic = _topic(lead.strip())
    if topic in (None, "background", "subject"):
        # An aside of more than a few words is a remark, and may mention anything.
        short = (_topic(aside.strip(" )）")) for aside in asides if len(aside.split()) <= 3)
        return next(filter(None, short), topic)
    return topic


def only_groups(heading: str) -> bool:
    """Whether it sorts items, as `High priority` does, and is not one itself."""
    return len(heading.split()) <= 4 and bool(_GROUPING.search(heading))


def _topic(text: str) -> Topic | None:
    return next((topic for topic, pattern in _PATTERNS if pattern.search(text)), None)
