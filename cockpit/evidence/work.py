"""One work item for each line of work: a session, with whatever resumed or forked it."""

from typing import TypedDict

from cockpit.base.clock import DAY, HOUR, iso
from cockpit.base.redaction import redact
from cockpit.evidence import trail
from cockpit.evidence.changes import Changes
from cockpit.evidence.objectives import headline, is_chore, is_substantial, next_step
from cockpit.evidence.observation import Citation, Observation, evidence
from cockpit.evidence.suggestions import common_folder
from cockpit.evidence.tracker import STALE_AFTER, Json, Outlook, Tracker, finding, keep_best
from cockpit.model import events
from cockpit.model.items import CLAIMED_NEXT, RESUMED, Item

_ITEMS = 8
_FILES = 40
_ASKED = 300
_PROMPTS_TO_FORGET_STEPS = 3
"""Agents leave a to-do list behind without clearing it."""
_BOXES = {"completed": "[x]", "in_progress": "[~]", "pending": "[ ]"}


class _Record(TypedDict):
    title: str
    firm: bool
    """Whether the title says enough that a later prompt should not replace it."""
    objective: str
    files: dict[str, list[str]]
    """Each file's trail."""
    steps: list[list[str]]
    prompts_since_steps: int
    plan: list[str]
    next: str | None
    sessions: list[str]
    resumed: bool
    branch: str | None
    created: float
    seen: float
    citations: list[Citation]


class Work(Tracker):
    hears = (object,)

    def __init__(self, state: Json, changes: Changes) -> None:
        self._records: dict[str, _Record] = state
        self._changes = changes

    def observe(self, seen: Observation) -> None:
        event, what = seen.event, seen.event.what
        if not event.session:
            return
        record = self._record(seen)
        for edit in seen.edits:
            edits = trail.extend(record["files"].pop(edit.path, []), edit)
            if edits and len(record["files"]) < _FILES:
                record["files"][edit.path] = edits
        if seen.commits:
            record["files"] = {path: trail.after_commit(t) for path, t in record["files"].items()}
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
            record["steps"] = [[seen.quote(s.text, 100), s.status] for s in what.steps[:15]]
        elif isinstance(what, events.PlanMade):
            lines = [line.lstrip("# ") for line in what.text[:4000].splitlines() if line.strip()]
            record["plan"] = [seen.quote(line, 100) for line in lines[:6]]

    def files(self, session: str) -> dict[str, bool]:
        """Every file that some work has changed, and whether this session's work created it."""
        records = sorted(self._records.values(), key=lambda record: session in record["sessions"])
        return {
            path: session in record["sessions"] and trail.is_new(edits)
            for record in records
            for path, edits in record["files"].items()
        }

    def _record(self, seen: Observation) -> _Record:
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
        record = self._records[parent or session] = _Record(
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

    def findings(self, outlook: Outlook) -> list[Item]:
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
            if outlook.has_outlived(item.key or "", record["seen"], lifetime):
                item = item._replace(status="closed", closed=iso(record["seen"] + lifetime))
            items.append(item)
        return items


def _asked(record: _Record, text: str, seen: Observation) -> None:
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


def _item(key: str, record: _Record) -> Item:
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
        evidence=evidence(record["citations"]),
    )
