"""One work item for each line of work: a session, with whatever resumed or forked it."""

import re
from typing import TypedDict

from cockpit.base.clock import DAY, HOUR, iso
from cockpit.base.redaction import redact
from cockpit.base.text import lazy_pattern
from cockpit.evidence.changes import Changes, Trail, after_commit, extend_trail
from cockpit.evidence.gaps import common_folder
from cockpit.evidence.tracker import (
    STALE_AFTER,
    KnownItems,
    Observation,
    Tracker,
    finding,
    keep_best,
)
from cockpit.model import events
from cockpit.model.items import CLAIMED_NEXT, RESUMED, Evidence, Item

_ITEMS = 8
_FILES = 40
_ASKED = 300
_PROMPTS_TO_FORGET_STEPS = 3
"""Agents leave a to-do list behind without clearing it."""
_BOXES = {"completed": "[x]", "in_progress": "[~]", "pending": "[ ]"}


class TaskRecord(TypedDict):
    title: str
    firm: bool
    """Whether the title says enough that a later prompt should not replace it."""
    objective: str
    files: dict[str, Trail]
    steps: list[events.Step]
    prompts_since_steps: int
    plan: list[str]
    next: str | None
    sessions: list[str]
    resumed: bool
    branch: str | None
    created: float
    seen: float
    citations: list[Evidence]


class Tasks(Tracker):
    event_types = (object,)

    def __init__(self, records: dict[str, TaskRecord], changes: Changes) -> None:
        self._records = records
        self._changes = changes

    def observe(self, seen: Observation) -> None:
        event, what = seen.event, seen.event.what
        if not event.session:
            return
        record = self._record(seen)
        for edit in seen.edits:
            trail = extend_trail(record["files"].pop(edit.path, None), edit)
            if trail and len(record["files"]) < _FILES:
                record["files"][edit.path] = trail
        if seen.commits:
            record["files"] = {path: after_commit(t) for path, t in record["files"].items()}
        if seen.edits or isinstance(what, events.UserSaid | events.AgentSaid | events.StepsChanged):
            record["seen"] = max(record["seen"], seen.time)
        if event.subagent:
            return
        record["branch"] = event.branch or record["branch"]
        if isinstance(what, events.Titled) and what.title.strip():
            record.update(
                {"title": seen.quote(headline(what.title) or what.title, 100), "firm": True}
            )
        elif isinstance(what, events.UserSaid) and not (what.mid_turn and record["title"]):
            _asked(record, what.text, seen)
            record["prompts_since_steps"] += 1
            if record["prompts_since_steps"] > _PROMPTS_TO_FORGET_STEPS:
                record["steps"] = []
        elif isinstance(what, events.AgentSaid) and what.final is not False:
            step = next_step(what.text)
            record["next"] = seen.quote(step) if step else None
        elif isinstance(what, events.StepsChanged):
            record["prompts_since_steps"] = 0
            record["steps"] = [s._replace(text=seen.quote(s.text, 100)) for s in what.steps[:15]]
        elif isinstance(what, events.PlanMade):
            lines = [line.lstrip("# ") for line in what.text[:4000].splitlines() if line.strip()]
            record["plan"] = [seen.quote(line, 100) for line in lines[:6]]

    def files(self, session: str) -> dict[str, bool]:
        """Every file that some work has changed, and whether this session's work created it."""
        records = sorted(self._records.values(), key=lambda record: session in record["sessions"])
        return {
            path: session in record["sessions"] and trail.origin == "added"
            for record in records
            for path, trail in record["files"].items()
        }

    def _record(self, seen: Observation) -> TaskRecord:
        session, what = seen.event.session, seen.event.what
        starts = isinstance(what, events.SessionStarted) and not seen.event.subagent
        parent = what.parent if isinstance(what, events.SessionStarted) and starts else None
        for wanted in (parent, session):
            for record in self._records.values():
                if wanted in record["sessions"]:
                    if session not in record["sessions"]:
                        record["sessions"] = [*record["sessions"][-5:], session]
                    record["resumed"] |= starts and bool(record["title"])
                    return record
        keep_best(self._records, _ITEMS - 1, lambda each: (bool(each["title"]), each["seen"]))
        record = self._records[parent or session] = TaskRecord(
            title="",
            firm=False,
            objective="",
            files={},
            steps=[],
            prompts_since_steps=0,
            plan=[],
            next=None,
            sessions=[parent, session] if parent else [session],
            resumed=bool(parent),
            branch=None,
            created=seen.time,
            seen=seen.time,
            citations=[],
        )
        return record

    def findings(self, known_items: KnownItems) -> list[Item]:
        latest = max(
            (record["seen"] for record in self._records.values() if record["title"]), default=0
        )
        untested = self._changes.untested()
        tree = self._changes.tree
        items = []
        for session, record in self._records.items():
            if not (record["title"] or record["files"]):
                continue
            item = _item(f"work:{session}", record)
            shipped = bool(tree and tree.time) and not any(
                path in untested or (tree and path in tree.dirty) for path in record["files"]
            )
            unfinished = any(status != "completed" for _, status in record["steps"])
            lifetime: float = STALE_AFTER
            if not unfinished and (shipped or not record["files"]):
                lifetime = HOUR if record["seen"] < latest else 3 * DAY
            if known_items.has_outlived(item.key or "", record["seen"], lifetime):
                item = item._replace(status="closed", closed=iso(record["seen"] + lifetime))
            items.append(item)
        return items


def _asked(record: TaskRecord, text: str, seen: Observation) -> None:
    title = headline(text)
    if not title:
        return
    substantial = is_substantial(title) and not is_chore(title)
    if not record["objective"] or (substantial and not record["firm"]):
        record["objective"] = _opening(text, seen)
        record["citations"] = [seen.cite(title)]
    if not record["title"] or (substantial and not record["firm"]):
        record.update({"title": seen.quote(title, 100), "firm": substantial})


def _opening(prompt: str, seen: Observation) -> str:
    """Its line breaks stay, so that a list is still one in a checkpoint."""
    lines = [line for line in redact(prompt.lstrip()[: _ASKED + 4000]).splitlines() if line.strip()]
    text = "\n".join(seen.quote(line, _ASKED) for line in lines[:12])
    whole = len(text) <= _ASKED and not lines[12:]
    return text if whole else text[: _ASKED - 1].rstrip() + "…"


def _item(key: str, record: TaskRecord) -> Item:
    files = sorted(record["files"])
    steps = record["steps"]
    to_do = [text for wanted in ("in_progress", "pending") for text, at in steps if at == wanted]
    following = to_do[0] if to_do else record["next"]
    parts = [
        f"Asked: {record['objective']}" if record["objective"] not in ("", record["title"]) else "",
        "\n".join(f"- {_BOXES.get(status, '[ ]')} {text}" for text, status in steps),
        "\n> ".join(["Plan:", *record["plan"]]) if record["plan"] else "",
    ]
    title = record["title"] or f"Changes to {files[0]}{', …' * (len(files) > 1)}"[:100]
    return finding("work", key, title)._replace(
        body="\n\n".join(filter(None, parts)),
        files=tuple(files),
        area=common_folder(files),
        next=following,
        tags=(CLAIMED_NEXT,) * bool(following) + (RESUMED,) * record["resumed"],
        branch=record["branch"],
        session=record["sessions"][-1],
        created=iso(record["created"]),
        seen=iso(record["seen"], precise=True),
        evidence=tuple(record["citations"]),
    )


# The objective in a person's prompt, and the next step in an agent's reply

_READ = 4000
_WIDTH = 100
_DECORATION = lazy_pattern(r"^(?:[#>*•-]++ *+|\d{1,2}[.)] ++|\[[ x]\] *+)++|\*\*")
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
_NEXT_CUES = ("next", "left", "remaining", "to do", "to-do", "todo", "follow-up")
_NEXT_HEADING = lazy_pattern(
    r"(?:(?:suggested|recommended|the) )?"
    r"(?:next(?: steps?| up)?|what(?:'s| is) (?:next|left)|remaining(?: work| steps)?|still to do"
    r"|to-?do|follow-ups?)(?: \([^)]{0,60}\))?(?: ?:(?P<rest>.*)|$)",
    re.IGNORECASE,
)
_NEXT_SENTENCE = lazy_pattern(
    r"\b(?:next (?:\w++ )?step (?:is|would be) (?:to )?|next,? I(?:'ll| will) |I can next )"
    r"(?P<step>.{5,300}?)(?:\. |\.?$)"
    r"|(?:^|(?<=[.!] ))(?:next(?: step)?: )(?P<labelled>.{5,300}?)(?:\. |\.?$)"
    r"|(?:^|(?<=[.!] ))(?P<left>[^.]{3,120} (?:is|are) still to do)",
    re.IGNORECASE,
)


def _lines(text: str) -> list[str]:
    """The lines of prose, without markdown's markers or fenced code."""
    prose = "\n".join(text.split("```")[::2])
    lines = (_DECORATION.sub("", line.strip()).strip() for line in prose.splitlines())
    return [line for line in lines if line]


def headline(prompt: str) -> str:
    """The line that says what a prompt is about."""
    raw = prompt[:_READ].strip().splitlines()
    lines = [line for line in _lines(prompt[:_READ]) if not line.startswith("<")]
    if not lines:
        return ""
    # "Implement the following plan:" says less than the heading below it.
    below = next((line for line in raw[1:] if line.strip()), "")
    if lines[0].endswith(":") and len(lines) > 1 and below.startswith("#"):
        return _PLAN_LABEL.sub("", lines[1])
    line = lines[0] if is_substantial(lines[0]) else " ".join(lines[:3])
    line = _LINK.sub(r"\1", _PLAN_LABEL.sub("", line))
    if len(line) > _WIDTH and (request := _REQUEST.search(line)):
        line = request[0]
    line = line.rstrip(":\\ ")
    plain = _PLEASANTRY.sub("", line)
    return plain[0].upper() + plain[1:] if plain != line and is_substantial(plain) else line


def is_substantial(title: str) -> bool:
    """Whether it could name a task, as "hi" and "go on" cannot."""
    words = len(title.split())
    if words == 2:
        return not _SMALL_TALK.match(title)
    return words > 2 or (not title.isascii() and len(title) > 5)


def is_chore(title: str) -> bool:
    """An errand in git, which often comes before the session's real task."""
    return len(title.split()) < 7 and bool(_CHORE.match(title))


def next_step(reply: str) -> str | None:
    lowered = reply[-_READ:].lower().replace("**", "")
    if not any(cue in lowered for cue in _NEXT_CUES):
        return None
    lines = _lines(reply[-_READ:])
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if heading := _NEXT_HEADING.match(line):
            return (heading["rest"] or "").strip() or following or None
    for line in reversed(lines[-3:]):
        if found := _NEXT_SENTENCE.search(line):
            step = found["step"] or found["labelled"] or found["left"]
            return step[0].upper() + step[1:]
    return None
