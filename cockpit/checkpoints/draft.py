"""Drafts a checkpoint from the evidence, for a person to look over and change."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from cockpit.base.clock import DAY, iso
from cockpit.base.encoding import unix_lines
from cockpit.base.errors import CockpitError
from cockpit.base.redaction import redact
from cockpit.base.text import inert, one_line, plural
from cockpit.brief.select import Focus, is_lesson, last_touched, normalised
from cockpit.checkpoints.budget import SHORTENED, fitted
from cockpit.checkpoints.file_format import (
    ASKED,
    NOT_COMMITTED,
    PLAN,
    ROW_WIDTH,
    RULES_FOLDER,
    composed,
    is_uncommitted_list,
    paragraphs,
    with_body,
)
from cockpit.checkpoints.item_entries import basis_of, counted, entry_for, section_of
from cockpit.checkpoints.privacy import Phrases, private_phrases, prompt_phrases, scrub
from cockpit.evidence.claims import CLAIM
from cockpit.evidence.session_notes import Said, SessionNotes, as_decision
from cockpit.evidence.tracker import is_adopted
from cockpit.model import checkpoints as sections
from cockpit.model.checkpoints import (
    NEXT_STEP,
    OBJECTIVE,
    SETTLED,
    Checkpoint,
    Entry,
    is_accepted_copy,
)
from cockpit.model.items import CLAIMED_NEXT, Item
from cockpit.model.sessions import Session, Signal
from cockpit.model.tasks import Task
from cockpit.repo.porcelain import GitStatus

# An observed failure or gap travels in this file or not at all, so those get the most room.
_MOST = {sections.FAILURES: 100, sections.GAPS: 100, sections.CONSTRAINTS: 60,
         sections.OBJECTIVE: 40, sections.DECISIONS: 12}  # fmt: skip
_MOST_OTHERWISE = 8
_MOST_OUTDATED_AMONG = 4
_LONGEST_REQUEST = 1000
_LONGEST_PLAN = 420
_MOST_UNCOMMITTED = 30
_MOST_MESSAGES = 12
_LONGEST_MESSAGE = 400
_USERS_WORDS = "that the user typed"
_PRIVATE = "about private work"
_WITH_WIP = "of work in progress, committed with this handoff"
_PROSE_SECTIONS = (sections.OBJECTIVE, sections.DROPPED_RULES)
_EXACT = frozenset(("files", "check", "command", "link", "key", "deny files", "deny commands"))
"""Details that would be wrong with a part masked."""


class DraftInputs(NamedTuple):
    items: Sequence[Item]
    focus: Focus
    session: Session | None
    notes: SessionNotes
    signals: Sequence[Signal]
    git_status: GitStatus
    since: str
    """When this branch's previous checkpoint was written; empty if there was none."""
    tracked: Collection[str]
    """Those of the private items' files that git tracks."""
    by_agent: bool
    """Whether it will be written with no person looking."""
    constraints: Sequence[str]
    """The instructions that the user typed to the session."""
    tasks: Mapping[str, Task]
    """By the id of their work item."""
    account: Sequence[tuple[str, str]]
    """The session's latest reply to a request for one, as sections and lines."""
    messages: Sequence[str]
    """All that the user typed or chose in these sessions."""


class CheckpointDraft(NamedTuple):
    """Each change gives a new draft. Whatever goes into one is scrubbed."""

    checkpoint: Checkpoint
    root: str
    drafted: tuple[Entry, ...] = ()
    """The entries as the evidence gave them."""
    offers: tuple[Entry, ...] = ()
    """Workarounds, which start in it, and the user's later words, which start out of it."""
    rules: tuple[str, ...] = ()
    """The ids of the rules in force that it counts, and does not copy."""
    private: Phrases = Phrases()
    prompts: Phrases = Phrases()
    """The user's words, if an agent is the writer."""
    wip: tuple[str, ...] = ()
    """The uncommitted files that will be committed with it."""

    @property
    def text(self) -> str:
        return self.checkpoint.body

    def includes(self, offer: Entry) -> bool:
        return offer in self.checkpoint.entries

    def toggled(self, offer: Entry) -> "CheckpointDraft":
        others = [entry for entry in self.checkpoint.entries if entry != offer]
        return self._composed(entries=others if self.includes(offer) else [*others, offer])

    def without_offers(self) -> "CheckpointDraft":
        kept = [entry for entry in self.checkpoint.entries if entry not in self.offers]
        return self._composed(entries=kept)

    def with_message(self, message: str | None) -> "CheckpointDraft":
        if message and self.checkpoint.source == "agent":
            message = self.prompts.masked(self.private.masked(scrub(message, self.root)))
        return self._composed(message=message and scrub(message, self.root))

    def addressed_to(self, to: str | None) -> "CheckpointDraft":
        """As a handoff. With no name, it is for whoever takes it."""
        return self._composed(type="handoff", to=one_line(scrub(to or "", self.root), 200) or None)

    def with_wip(self, paths: Sequence[str], left: Sequence[str]) -> "CheckpointDraft":
        """Says which uncommitted files come with it, and which are `left` behind."""
        kept = [
            one
            for one in self.checkpoint.entries
            if not (is_uncommitted_list(one) or one.text.endswith(_WITH_WIP))
        ]
        text = f"{plural(len(paths), 'file')} {_WITH_WIP}"
        listed = _uncommitted([path for path in left if not self.private.found_in(path)])
        added = [*[Entry(sections.CODE, text, "observed")] * bool(paths), *listed]
        entries = _with_entries(self.checkpoint, added, self.root).entries
        return self._composed(entries=[*kept, *entries])._replace(wip=tuple(paths))

    def edited(self, text: str) -> "CheckpointDraft":
        """A line that is gone is not shared, and a reworded one renames its item."""
        if not text.strip():
            raise CockpitError("The checkpoint is empty, so nothing was written.")
        body = scrub(unix_lines(text), self.root)
        checkpoint = with_body(self.checkpoint, body)

        def kept(*names: str) -> bool:
            return all(name in body or name not in self.text for name in names)

        def file_kept(path: str) -> bool:
            return kept(path, posixpath.basename(path))  # a list may name its folder once

        taken_out = _words(self.text) - _words(body)

        def still_counted(one: Entry) -> bool:
            """The editor does not show it, so it goes with its count or with any of its words."""
            words = _words(f"{one.text} {one.detail('output') or ''}")
            return kept(f"more under {one.section}") and taken_out.isdisjoint(words)

        covered = (one for one in checkpoint.covered if file_kept(one.path) and kept(one.command))
        return self._replace(
            checkpoint=checkpoint._replace(
                covered=tuple(covered),
                unlisted=tuple(filter(still_counted, checkpoint.unlisted)),
                accepted=tuple(one for one in checkpoint.accepted if file_kept(one.path)),
                rules_given=tuple(one for one in checkpoint.rules_given if kept(one.id)),
            )
        )

    def _composed(self, **fields: Any) -> "CheckpointDraft":
        return self._replace(checkpoint=composed(self.checkpoint._replace(**fields)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{3,}", text.lower()))


def opening_message(checkpoint: Checkpoint) -> str:
    """What to tell a fresh session."""
    lines = [f"Read {checkpoint.path}, then carry on from it."]
    for label, section in (("The objective", OBJECTIVE), ("The next step", NEXT_STEP)):
        lines += [f"{label}: {one_line(one.text, 300)}" for one in checkpoint.under(section)[:1]]
    if checkpoint.message:
        lines.append(f"Its note: {one_line(checkpoint.message, 300)}")
    lines.append("Check whatever it marks as claimed before you rely on it.")
    return redact("\n".join(lines))


def new_draft(blank: Checkpoint, root: str, inputs: DraftInputs) -> CheckpointDraft:
    chosen, left_out = _chosen_items(inputs)
    rules = chosen.get(sections.CONSTRAINTS, [])
    rule_ids = tuple(rule.id for rule in rules if _is_in_repo(rule))
    said = inputs.notes.said(inputs.session.id if inputs.session else "")
    constraints = (text for text in inputs.constraints if text not in said.decisions)
    typed = _not_yet_items([Entry(sections.CONSTRAINTS, text) for text in constraints], rules)
    private = private_phrases(inputs.items, inputs.tracked, inputs.git_status.uncommitted)
    prompts = Phrases()
    if inputs.by_agent:
        prompts = prompt_phrases(_users_words(inputs, said))
        left_out[_USERS_WORDS] += len(typed)
        typed = []
    in_request = [entry for entry in typed if _is_in_request(entry.text, inputs)]
    entries = _entries(chosen, in_request, inputs, said, left_out)
    shareable = list(_without_private(entries, private, inputs))
    if _first_task(shareable) != _first_task(entries):
        # Otherwise a reader would take it for the next step of another task.
        shareable = [entry for entry in shareable if entry.section != sections.NEXT_STEP]
    left_out[_PRIVATE] += len(entries) - len(shareable)
    entries = [_without_prompts(entry, prompts) for entry in _capped(shareable, left_out)]
    if blank.type != "automatic":  # which is only for this clone's own recovery
        # Scrubbed before it is cut, since the start of a secret would not be recognised.
        fit = fitted([_scrubbed(entry, root) for entry in entries], _kept_whole(inputs.items))
        entries, blank = fit.entries, blank._replace(unlisted=fit.unlisted)
        left_out += fit.left_out
    entries += _counts(left_out, len(rule_ids))
    offers = [entry for entry in entries if entry.section == sections.WORKAROUNDS]
    if not inputs.by_agent:
        decided = [Entry(sections.DECISIONS, text) for text in said.decisions]
        unticked = _not_yet_items(decided, inputs.items)
        unticked += [entry for entry in typed if entry not in in_request]
        task = _lead_task(chosen, inputs)
        if task and blank.type == "handoff":
            unticked += _later_messages(task, {normalised(entry.text) for entry in unticked})
        offers += _without_private(unticked, private, inputs)
    checkpoint = _with_entries(blank, entries, root)
    # As they read back from markdown, so that they equal the entries that they become.
    offered = _with_entries(blank, offers, root).entries
    return CheckpointDraft(
        checkpoint, root, checkpoint.entries, offered, rule_ids, private, prompts
    )


def _entries(
    chosen: dict[str, list[Item]],
    constraints: list[Entry],
    inputs: DraftInputs,
    said: Said,
    left_out: Counter[str],
) -> list[Entry]:
    """All that the draft could say, before privacy and length cut it. It adds to the counts."""
    account = [Entry(section, text, "claimed") for section, text in inputs.account]
    account = _not_yet_items(account, inputs.items)
    others = dict(chosen)
    if any(entry.section == sections.HYPOTHESIS for entry in account):
        others.pop(sections.HYPOTHESIS, None)
    work = others.pop(sections.OBJECTIVE, [])
    if inputs.by_agent:
        work = list(map(_unquoted, work))
    elif task := _lead_task(chosen, inputs):
        work = [_in_full(work[0], task), *work[1:]]
    work = [_trimmed(one, inputs, said, leads=not place) for place, one in enumerate(work)]
    return [
        *_objective(work),
        *(
            entry_for(_without_repeats(item), section)
            for section, items in others.items()
            for item in items
            if not _is_in_repo(item)
        ),
        *constraints,
        *_done(inputs, said.summary, {path for one in work for path in one.files}),
        *_checks(inputs, left_out),
        *_warning_signs(inputs),
        *account,
        *_code(inputs.git_status, inputs.focus.situation.branch),
    ]


def _lead_task(chosen: dict[str, list[Item]], inputs: DraftInputs) -> Task | None:
    work = chosen.get(sections.OBJECTIVE)
    return inputs.tasks.get(work[0].id) if work else None


def _is_in_request(text: str, inputs: DraftInputs) -> bool:
    """A task's opening request is always shared. Later words are shared only if ticked."""
    requests = (task.request.text for task in inputs.tasks.values() if task.request)
    return any(normalised(text) in normalised(request) for request in requests)


def _later_messages(task: Task, offered: Collection[str]) -> list[Entry]:
    """Oldest first, with each answer after its question."""
    texts = dict.fromkeys(
        as_decision(one.question, one.text)
        if one.question
        else one_line(one.text, _LONGEST_MESSAGE)
        for one in sorted((*task.said, *task.answers), key=lambda one: one.time)
    )
    new = [Entry(sections.SAID, text) for text in texts if normalised(text) not in offered]
    return new[-_MOST_MESSAGES:]


def _with_entries(blank: Checkpoint, entries: list[Entry], root: str) -> Checkpoint:
    return composed(blank._replace(entries=tuple(_scrubbed(entry, root) for entry in entries)))


def _scrubbed(entry: Entry, root: str) -> Entry:
    details = tuple((label, inert(scrub(value, root))) for label, value in entry.details)
    return entry._replace(text=one_line(inert(scrub(entry.text, root)), 1500), details=details)


def _kept_whole(items: Sequence[Item]) -> set[str]:
    """The ids of those that a person has confirmed, corrected, pinned, shared or accepted."""
    return {
        item.id
        for item in items
        if is_adopted(item._replace(picked=None)) or is_accepted_copy(item) or not item.local
    }


def _chosen_items(inputs: DraftInputs) -> tuple[dict[str, list[Item]], Counter[str]]:
    """By section, with counts of those that are passed over."""
    session = inputs.session and inputs.session.id

    def rank(item: Item) -> tuple[bool, bool, str]:
        return bool(item.picked), bool(session) and item.session == session, last_touched(item)

    chosen: dict[str, list[Item]] = {}
    left_out: Counter[str] = Counter()
    for item in sorted(inputs.items, key=rank, reverse=True):
        if (section := section_of(item)) and _belongs(item, inputs):
            is_chat = item.kind == "work" and item.source == "observed" and not item.files
            if (
                item.private
                or inputs.focus.ages.faded(item)
                or (item.brief == "drop" and item.kind != "rule")
                or (section in chosen and is_chat and not is_adopted(item))
            ):
                left_out[section] += 1
            else:
                chosen.setdefault(section, []).append(item)
    return chosen, left_out


def _belongs(item: Item, inputs: DraftInputs) -> bool:
    # A private failure of a check is counted, so that a receipt still fails.
    if item.private and not (item.failing and item.check):
        return False
    if not item.live:
        return is_lesson(item) and item.local
    if item.kind == "decision":
        return not (item.status == "proposed" and item.source == "imported")
    return item.kind == "rule" or not inputs.focus.why_elsewhere(item)


def _is_in_repo(item: Item) -> bool:
    """Whether it is a rule that a reader will find on this branch."""
    return posixpath.dirname(item.path) == RULES_FOLDER and not item.local


def _first_task(entries: list[Entry]) -> str | None:
    return next((entry.item for entry in entries if entry.section == sections.OBJECTIVE), None)


def _capped(entries: list[Entry], left_out: Counter[str]) -> Iterator[Entry]:
    """Checks and the agent's account are already few. It adds to the counts."""
    taken: Counter[str] = Counter()
    for entry in entries:
        if entry.item or entry.section == sections.DONE:
            taken[entry.section] += 1
            if taken[entry.section] > _MOST.get(entry.section, _MOST_OTHERWISE):
                left_out[entry.section] += 1
                continue
        yield entry


def _counts(left_out: Counter[str], rules: int) -> Iterator[Entry]:
    texts = [f"{plural(rules, 'rule')} in force, kept in `{RULES_FOLDER}/`"] * bool(rules)
    for what, count in (+left_out).items():
        unit = "bullet" if what == SHORTENED else "line"
        more = f"{count} more under {what}"
        texts.append(more if what in sections.SECTIONS else f"{plural(count, unit)} {what}")
    return (Entry(sections.LEFT_OUT, text, "observed") for text in texts)


def _not_yet_items(entries: list[Entry], items: Sequence[Item]) -> list[Entry]:
    """Without those that are already items, even closed ones. A title may have a prefix."""
    titles = {
        normalised(title) for item in items for title in (item.title, item.title.partition(": ")[2])
    }
    return [entry for entry in entries if normalised(entry.text) not in titles]


def _in_full(work: Item, task: Task) -> Item:
    """An item's notes only begin the request and the plan. Whoever takes over needs the rest."""
    if work.source != "observed" or not work.local or work.corrected:
        return work
    parts = _note_parts(work)
    for place, part in enumerate(parts):
        if part.startswith(ASKED) and task.request:
            parts[place] = ASKED + _excerpt(task.request.text, _LONGEST_REQUEST)
        elif part.startswith(PLAN) and task.plan:
            title = f" {task.plan.title}." * (task.plan.title != work.title)
            gist = _excerpt(task.plan.gist.replace("**", ""), _LONGEST_PLAN)
            parts[place] = f"Plan:{title} {gist}".strip()
    return work._replace(body="\n\n".join(parts))


def _note_parts(work: Item) -> list[str]:
    """Of observed work's notes: the request, blank lines and all, the to-dos and the plan."""
    return re.split(r"\n\n(?=- \[[ ~x]\] |Plan:\n)", work.body)


def _excerpt(text: str, most: int) -> str:
    """As one paragraph, with its lists."""
    whole = "\n".join(line for line in text.splitlines() if line.strip())
    return whole if len(whole) <= most else whole[:most].rsplit(" ", 1)[0] + "…"


def _without_repeats(item: Item) -> Item:
    """Of what was observed, without the parts that say no more than its title."""
    if item.body == "No test has run since the last change.":
        return item._replace(body="")
    if is_lesson(item) and item.source == "observed":
        error = None if (item.error or "").removeprefix("error: ") in item.title else item.error
        return item._replace(error=error, attempts=1, check=None)
    return item


def _trimmed(work: Item, inputs: DraftInputs, said: Said, *, leads: bool) -> Item:
    """Without its finished to-dos, which Done lists, or later words, which wait for a tick."""
    if work.source != "observed" or not work.local:
        return work
    steps = inputs.session.steps if inputs.session else ()
    done = {f"- [x] {one_line(step.text, 100)}" for step in steps if step.status == "completed"}
    parts = [part for part in _note_parts(work) if leads or not part.startswith(PLAN)]
    lines = "\n\n".join(parts).split("\n")
    title, body = work.title, "\n".join(one for one in lines if one not in done)
    body = body.replace("\n> - ", "\n- ").replace("\n> ", "\n- ")  # a plan's lines
    for decision in said.decisions:
        title, body = title.replace(decision, "…"), body.replace(decision, "…")
    if title == "…" or _is_named_for_later_words(work, inputs.tasks.get(work.id)):
        title = _named_for_files(work)
    # Done or Code lists the session's other files.
    elsewhere = set(inputs.session.files_edited if inputs.session else ())
    elsewhere.difference_update(_first_that_fit(work.files))
    files = tuple(path for path in work.files if path not in elsewhere)
    return work._replace(title=title, body=body.strip(), files=files)


def _is_named_for_later_words(work: Item, task: Task | None) -> bool:
    if (
        task is None
        or work.title != task.title
        or not (title := normalised(work.title.rstrip("…")))
    ):
        return False
    opening = normalised(task.request.text) if task.request else ""
    return title not in opening and any(title in normalised(one.text) for one in task.said)


def _first_that_fit(texts: Sequence[str], rows: int = 1) -> Sequence[str]:
    """The first of them, and as many more as fit."""
    widths = accumulate(len(text) + 2 for text in texts)
    return texts[: max(1, sum(width <= rows * ROW_WIDTH for width in widths))]


def _objective(work: list[Item]) -> Iterator[Entry]:
    for index, item in enumerate(work):
        yield entry_for(item if index else item._replace(next=None), sections.OBJECTIVE)
    if work and (step := work[0].next):
        claimed = CLAIMED_NEXT in work[0].tags or basis_of(work[0]) == "claimed"
        yield Entry(sections.NEXT_STEP, step, "claimed" if claimed else "stated")


def _done(inputs: DraftInputs, summary: str | None, listed_above: set[str]) -> Iterator[Entry]:
    session, since = inputs.session, inputs.since
    if session and session.files_edited:
        # Code lists the uncommitted ones.
        listed = {*listed_above, *inputs.git_status.uncommitted[:_MOST_UNCOMMITTED]}
        others = [path for path in session.files_edited if path not in listed]
        details = tuple(counted("files", others, len(_first_that_fit(others, 2))))
        edited = f"Edited {plural(len(session.files_edited), 'file')}"
        edited += ", with those listed elsewhere" * (len(others) < len(session.files_edited))
        if others:
            yield Entry(sections.DONE, edited, "observed", details=details)
    if notes := paragraphs(summary or ""):
        first, _, bullets = notes[0].partition("\n")
        rest = [("notes", note) for note in (bullets and f"\n{bullets}", *notes[1:]) if note]
        yield Entry(sections.DONE, first or "The agent's summary", "claimed", details=tuple(rest))
    since = since or iso((session and session.started) or inputs.focus.situation.now - DAY)
    for item in inputs.items:
        settled = item.status == "closed" and (item.closed or "")[:19] >= since[:19]
        if not settled or item.private or inputs.focus.why_elsewhere(item):
            continue
        if item.kind == "work" and item.source != "observed":
            yield Entry(sections.DONE, f"Closed: {item.title}", basis_of(item))
        elif item.kind == "failure" and item.check:
            yield Entry(sections.DONE, SETTLED + item.title, basis_of(item))
    steps = session.steps if session else ()
    if done := [one_line(step.text, 100) for step in steps if step.status == "completed"]:
        shown = _first_that_fit(done[::-1])[::-1]
        recent = "; ".join(shown)
        more = f"; and {len(done) - len(shown)} earlier" * (len(done) > len(shown))
        yield Entry(sections.DONE, f"Finished to-dos: {recent}{more}", "claimed")


def _checks(inputs: DraftInputs, left_out: Counter[str]) -> Iterator[Entry]:
    """A run from before the last edit is shown only if it is among the latest few, and is not a
    pass of a tool that has run again."""
    branch, session = inputs.focus.situation.branch, inputs.session
    notes = inputs.notes.checks(branch, (session and session.branch) or branch)
    current = [note.command.split()[:2] for note in notes if note.time >= inputs.notes.code_edited]
    for note in notes:
        repeated = note.outcome == "passed" and note.command.split()[:2] in current
        old = note not in notes[-_MOST_OUTDATED_AMONG:]
        outdated = note.time < inputs.notes.code_edited
        if outdated and (old or repeated):
            left_out[sections.CHECKS] += 1
            continue
        result = f"{note.outcome}, before the last edit" if outdated else note.outcome
        details = [("result", result), ("at", iso(note.time, precise=True)), ("by", note.source)]
        if note.output and not outdated:
            details.append(("output", note.output))
        yield Entry(sections.CHECKS, note.command, "observed", details=tuple(details))


def _warning_signs(inputs: DraftInputs) -> Iterator[Entry]:
    for signal in inputs.signals:
        if signal.active and inputs.session and signal.session == inputs.session.id:
            if signal.reason == "loop":
                yield Entry(sections.LOOPS, f"{signal.detail} ×{signal.amount}", "observed")
            elif signal.reason == "rule-dropped":
                is_rule = any(
                    item.kind == "rule" and item.status == "open" and item.title == signal.detail
                    for item in inputs.items
                )
                quoted = not inputs.by_agent and (is_rule or _is_in_request(signal.detail, inputs))
                text = signal.detail if quoted else "A limit that the user had set"
                yield Entry(sections.DROPPED_RULES, text, "observed")


def _code(git_status: GitStatus, branch: str | None) -> Iterator[Entry]:
    if git_status.commit:
        where = f"On branch {branch}" if branch else "On no branch"
        yield Entry(sections.CODE, f"{where}, at commit {git_status.commit[:12]}", "observed")
    yield from _uncommitted(git_status.uncommitted)


def _uncommitted(files: Sequence[str]) -> Iterator[Entry]:
    if files:
        text = f"{plural(len(files), 'uncommitted file')}{NOT_COMMITTED}"
        details = tuple(counted("files", files, _MOST_UNCOMMITTED))
        yield Entry(sections.CODE, text, "observed", details=details)


def _users_words(inputs: DraftInputs, said: Said) -> Iterator[str]:
    """As much of the prompts as cockpit keeps."""
    yield from (*said.decisions, *inputs.constraints, *inputs.messages)
    if inputs.session:
        yield inputs.session.last_prompt or ""
    for item in inputs.items:
        if item.kind == "work" and item.source == "observed":
            yield _note_parts(item)[0][len(ASKED) :] * item.body.startswith(ASKED)
            yield item.title if item.local else ""


def _unquoted(work: Item) -> Item:
    """Observed work is named after a prompt, until a person confirms it."""
    if work.source != "observed" or not work.local:
        return work
    body = "\n\n".join(part for part in _note_parts(work) if not part.startswith(ASKED))
    return work._replace(title=_named_for_files(work), body=body)


def _named_for_files(work: Item) -> str:
    names = ", ".join(map(posixpath.basename, work.files[:3])) + ", …" * (len(work.files) > 3)
    return f"Changes to {names}" if names else "Work in progress"


def _without_prompts(entry: Entry, prompts: Phrases) -> Entry:
    """Only where the agent speaks: a failing command stays whole, though the user named it."""
    in_work = entry.section == sections.OBJECTIVE and entry.basis == "observed"
    quotes_agent = entry.key.startswith(CLAIM)
    if not (in_work or quotes_agent or entry.basis == "claimed"):
        return entry
    details = tuple(
        (label, value if label in _EXACT else prompts.masked(value))
        for label, value in entry.details
    )
    return entry._replace(text=prompts.masked(entry.text), details=details)


def _without_private(
    entries: list[Entry], private: Phrases, inputs: DraftInputs
) -> Iterator[Entry]:
    """What was observed stays, masked, so that privacy never hides a failure. Prose goes whole."""
    items = {item.id: item for item in inputs.items}
    # While the task is a private one, what is said in the session is about it, in any words.
    session = inputs.session and inputs.session.id
    task_is_private = any(
        item.private and item.kind == "work" and item.live
        for item in inputs.items
        if item.picked or (session and item.session == session)
    )
    for entry in entries:
        item = items.get(entry.item or "")
        if item and not item.local and item.source != "agent":
            yield entry
            continue
        is_prose = entry.basis != "observed" or entry.section in _PROSE_SECTIONS
        texts = (entry.text, *(value for label, value in entry.details if label not in _EXACT))
        from_session = not item or item.source == "observed"
        by_person = entry.section == sections.NEXT_STEP and entry.basis == "stated"
        if is_prose and (
            any(map(private.found_in, texts))
            or (task_is_private and from_session and not by_person)
        ):
            continue
        details = tuple(
            (label, private.masked(value))
            for label, value in entry.details
            if not (label in _EXACT and private.found_in(value))
        )
        yield entry._replace(text=private.masked(entry.text), details=details)
