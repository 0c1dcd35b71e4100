"""Drafts a checkpoint's entries from the evidence."""

import contextlib
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from cockpit.base.clock import DAY, iso
from cockpit.base.encoding import unix_lines
from cockpit.base.errors import CockpitError
from cockpit.base.redaction import is_redacted, redact
from cockpit.base.text import inert, lazy_pattern, one_line, plural
from cockpit.brief.focus import Focus, is_lesson, last_touched
from cockpit.brief.select import wording
from cockpit.checkpoints.file_format import composed, paragraphs, with_body
from cockpit.checkpoints.withholding import Phrases, private_phrases, prompt_phrases
from cockpit.evidence.session_notes import Said, SessionNotes
from cockpit.evidence.tracker import is_adopted
from cockpit.model import checkpoints as sections
from cockpit.model.checkpoints import NEXT_STEP, OBJECTIVE, Basis, Checkpoint, Entry
from cockpit.model.items import (
    CLAIMED_NEXT,
    LESSON,
    Evidence,
    Item,
    Kind,
    Source,
    Status,
    differences,
)
from cockpit.model.sessions import Session, Signal
from cockpit.repo.changes import Standing
from cockpit.store.ids import id_from_path
from cockpit.store.markdown.reader import READERS
from cockpit.store.paths import KIND_FOLDERS, SHARED_FOLDER
from cockpit.store.writer import without_home

# Items as a checkpoint's entries, and back: the text alone is enough to carry the work.

RULES_FOLDER = f"{SHARED_FOLDER}/{KIND_FOLDERS['rule']}"

# Tags on the items that an agent's account becomes.
DEAD_END = "dead-end"
HYPOTHESIS = "hypothesis"

_SHAPES: dict[str, tuple[Kind, Status, tuple[str, ...]]] = {
    sections.OBJECTIVE: ("work", "open", ()),
    sections.CONSTRAINTS: ("rule", "open", ()),
    sections.FAILURES: ("failure", "open", ()),
    sections.GAPS: ("gap", "open", ()),
    sections.HYPOTHESIS: ("note", "open", (HYPOTHESIS,)),
    sections.DEAD_ENDS: ("failure", "open", (DEAD_END,)),
    sections.WORKAROUNDS: ("failure", "closed", (LESSON,)),
    sections.DECISIONS: ("decision", "open", ()),
    sections.QUESTIONS: ("decision", "proposed", ()),
}
# In the brief, these have no heading of their own to say what they are.
_PREFIXES = {sections.HYPOTHESIS: "Hypothesis: ", sections.DEAD_ENDS: "Dead end: "}
_SOURCES: dict[Basis, Source] = {"observed": "observed", "claimed": "agent", "stated": "person"}
_FIELDS = (
    "next", "done_when", "command", "error", "attempts", "workaround", "rejected", "files",
    "deny_files", "deny_commands", "check", "link", "key",
)  # fmt: skip
_CLAIMED_NEXT = "claimed next"
_MOST_VALUES = 50
_LONGEST_VALUE = 1000
_LONGEST_NOTES = 2000
NOT_SHOWN = "not shown"
"""Labels the count of what an entry leaves out."""


def section_of(item: Item) -> str | None:
    """None for an item that has no place in a checkpoint."""
    status = "open" if item.status == "blocked" else item.status
    fitting = [
        (len(tags), section)
        for section, (kind, its_status, tags) in _SHAPES.items()
        if (kind, its_status) == (item.kind, status) and set(tags) <= set(item.tags)
    ]
    return max(fitting)[1] if fitting else None


def basis_of(item: Item) -> Basis:
    if item.source == "observed":
        return "observed"
    return "claimed" if item.source == "agent" and not item.confirmed else "stated"


def entry_for(item: Item, section: str) -> Entry:
    title = item.title.removeprefix(_PREFIXES.get(section, ""))
    return Entry(section, title, basis_of(item), item.id, tuple(_details(item)))


def items_in(checkpoint: Checkpoint) -> Iterator[tuple[Entry, Item]]:
    """An entry that names no item gets an id that every clone derives alike."""
    step = next(iter(checkpoint.under(sections.NEXT_STEP)), None)
    for entry in checkpoint.entries:
        # What the user typed to one session is no rule until a person makes it one.
        if entry.section not in _SHAPES or is_typed_constraint(entry):
            continue
        item = _item(entry, checkpoint)
        if step and item.kind == "work":
            claimed = (CLAIMED_NEXT,) * (step.basis == "claimed" and item.source != "agent")
            item, step = item._replace(next=step.text, tags=claimed), None
        yield entry, item


def is_typed_constraint(entry: Entry) -> bool:
    return entry.section == sections.CONSTRAINTS and entry.item is None


def _details(item: Item) -> Iterator[tuple[str, str]]:
    if item.check and is_redacted(item.check):
        item = item._replace(check=None)  # nobody could run it
    if item.status == "blocked":
        yield "status", "blocked"
    notes, room = paragraphs(item.body), _LONGEST_NOTES
    for note in notes:
        if room > 0:
            yield "notes", note if len(note) <= room else note[:room].rstrip(" \n-") + "…"
        room -= len(note)
    if room < 0:
        yield NOT_SHOWN, f"{plural(-room, 'more character')} of notes"
    for name in _FIELDS:
        value = getattr(item, name)
        if (name, value) in (("attempts", 1), ("command", item.check)) and _is_seen_failure(item):
            continue  # `_item` fills these in
        label = _CLAIMED_NEXT if name == "next" and CLAIMED_NEXT in item.tags else name
        label, values = label.replace("_", " "), value if isinstance(value, tuple) else [value]
        yield from counted(label, [str(one) for one in values if one])


def counted(label: str, values: Sequence[str], most: int = _MOST_VALUES) -> list[tuple[str, str]]:
    """Details for the first values, and one that counts the rest."""
    shown = [(label, one_line(value, _LONGEST_VALUE)) for value in values[:most]]
    return shown + [(NOT_SHOWN, f"{len(values) - most} more under {label}")] * (len(values) > most)


def _is_seen_failure(item: Item) -> bool:
    return (item.kind, item.source) == ("failure", "observed")


def _item(entry: Entry, checkpoint: Checkpoint) -> Item:
    kind, status, tags = _SHAPES[entry.section]
    fields: dict[str, Any] = {}
    for name in _FIELDS:
        values = [value for label, value in entry.details if label == name.replace("_", " ")]
        if values:
            is_list = Item._field_defaults[name] == ()
            with contextlib.suppress(ValueError):
                fields[name] = READERS[name](values if is_list else values[0])
    if (kind, entry.basis) == ("failure", "observed"):
        fields = {"attempts": 1, "command": fields.get("check")} | fields
    notes = (value.strip("\n") for label, value in entry.details if label == "notes")
    if claimed := entry.detail(_CLAIMED_NEXT):
        fields["next"], tags = claimed, (*tags, CLAIMED_NEXT)
    return Item(
        id=entry.item or id_from_path(kind, f"{checkpoint.id} {entry.section} {entry.text}"),
        kind=kind,
        title=_PREFIXES.get(entry.section, "") + entry.text,
        body="\n\n".join(notes),
        status="blocked" if entry.detail("status") == "blocked" else status,
        source=_SOURCES[entry.basis],
        created=checkpoint.created,
        author=checkpoint.author,
        branch=None if kind in ("rule", "decision") else checkpoint.branch,
        tags=tags,
        seen=checkpoint.created if entry.basis == "observed" else None,
        **fields,
    )


# An observed failure or gap travels in this file or not at all, so those get the most room.
_MOST = {sections.FAILURES: 100, sections.GAPS: 100, sections.CONSTRAINTS: 60,
         sections.OBJECTIVE: 40, sections.DECISIONS: 12}  # fmt: skip
_MOST_OTHERWISE = 8
_MOST_FILES = 10
_USERS_WORDS = "that the user typed"
_PRIVATE = "about private work"
_ASKED = "Asked: "
_PROSE_SECTIONS = (sections.OBJECTIVE, sections.DROPPED_RULES)
_EXACT = frozenset(("files", "check", "command", "link", "key", "deny files", "deny commands"))
"""Details that would be wrong with a part masked."""


class Material(NamedTuple):
    items: Sequence[Item]
    focus: Focus
    session: Session | None
    notes: SessionNotes
    signals: Sequence[Signal]
    standing: Standing
    since: str
    """When this branch's previous checkpoint was written; empty if there was none."""
    tracked: Collection[str] = ()
    """Those of the private items' files that git tracks."""
    by_agent: bool = False
    """Whether it will be written with no person looking."""


class Drafted(NamedTuple):
    entries: list[Entry]
    offers: list[Entry]
    rules: tuple[str, ...]
    private: Phrases
    prompts: Phrases


def draft_entries(material: Material) -> Drafted:
    chosen, left_out = _chosen_items(material)
    rules = [one for one in chosen.get(sections.CONSTRAINTS, ()) if _is_in_repo(one)]
    said = material.notes.said(material.session.id if material.session else "")
    account = [Entry(section, text, "claimed") for section, text in said.account]
    decided = [Entry(sections.DECISIONS, text) for text in said.decisions]
    typed = [
        Entry(sections.CONSTRAINTS, text)
        for text in material.focus.situation.constraints
        if text not in said.decisions
    ]
    account, decided = (_unwritten(some, material.items) for some in (account, decided))
    typed = _unwritten(typed, chosen.get(sections.CONSTRAINTS, ()))
    prompts = Phrases()
    if material.by_agent:
        prompts = prompt_phrases(_users_words(material, said))
        left_out[_USERS_WORDS] += len(typed)
        typed, decided = [], []
        chosen[sections.OBJECTIVE] = list(map(_unquoted, chosen.get(sections.OBJECTIVE, ())))
    if any(entry.section == sections.HYPOTHESIS for entry in account):
        chosen.pop(sections.HYPOTHESIS, None)
    entries = [
        *_objective([_trimmed(one, material, said) for one in chosen.pop(sections.OBJECTIVE, ())]),
        *(
            entry_for(item, section)
            for section, items in chosen.items()
            for item in items
            if not _is_in_repo(item)
        ),
        *typed,
        *_done(material, said.summary),
        *_checks(material),
        *_warning_signs(material),
        *account,
        *_code(material.standing, material.focus.situation.branch),
    ]
    private = private_phrases(material.items, material.tracked)
    sayable = list(_without_private(entries, private, material))
    if _first_task(sayable) != _first_task(entries):
        # Otherwise a reader would take it for the next step of another task.
        sayable = [entry for entry in sayable if entry.section != sections.NEXT_STEP]
    left_out[_PRIVATE] += len(entries) - len(sayable)
    entries = [_without_prompts(entry, prompts) for entry in _capped(sayable, left_out)]
    entries += _counts(left_out, len(rules))
    offers = [
        *(entry for entry in entries if entry.section == sections.WORKAROUNDS),
        *_without_private(decided, private, material),
    ]
    return Drafted(entries, offers, tuple(rule.id for rule in rules), private, prompts)


def _chosen_items(material: Material) -> tuple[dict[str, list[Item]], Counter[str]]:
    """By section, with counts of those that are passed over."""
    session = material.session and material.session.id

    def standing(item: Item) -> tuple[bool, bool, str]:
        return bool(item.picked), bool(session) and item.session == session, last_touched(item)

    chosen: dict[str, list[Item]] = {}
    left_out: Counter[str] = Counter()
    for item in sorted(material.items, key=standing, reverse=True):
        if (section := section_of(item)) and _belongs(item, material):
            is_chat = item.kind == "work" and item.source == "observed" and not item.files
            if (
                material.focus.ages.faded(item)
                or (item.brief == "drop" and item.kind != "rule")
                or (section in chosen and is_chat and not is_adopted(item))
            ):
                left_out[section] += 1
            else:
                chosen.setdefault(section, []).append(item)
    return chosen, left_out


def _belongs(item: Item, material: Material) -> bool:
    if item.private:
        return False
    if not item.live:
        return is_lesson(item) and item.local
    if item.kind == "decision":
        return not (item.status == "proposed" and item.source == "imported")
    return item.kind == "rule" or not material.focus.why_elsewhere(item)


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
        more = f"{count} more under {what}"
        texts.append(more if what in sections.SECTIONS else f"{plural(count, 'line')} {what}")
    return (Entry(sections.LEFT_OUT, text, "observed") for text in texts)


def _unwritten(entries: list[Entry], items: Sequence[Item]) -> list[Entry]:
    """Without those that are already items, even ones that have been closed since."""
    titles = {wording(title) for item in items for title in (item.title, _unlabelled(item.title))}
    return [entry for entry in entries if wording(entry.text) not in titles]


def _unlabelled(title: str) -> str:
    return title.partition(": ")[2]


def _trimmed(work: Item, material: Material, said: Said) -> Item:
    """Without its finished to-dos, which Done lists, or decisions, which wait for a tick."""
    if work.source != "observed" or not work.local:
        return work
    steps = material.session.steps if material.session else ()
    done = {f"- [x] {one_line(step.text, 100)}" for step in steps if step.status == "completed"}
    title, body = work.title, "\n".join(one for one in work.body.split("\n") if one not in done)
    body = body.replace("\n> - ", "\n- ").replace("\n> ", "\n- ")  # a plan's lines
    for decision in said.decisions:
        title, body = title.replace(decision, "…"), body.replace(decision, "…")
    return work._replace(title=_named_for_files(work) if title == "…" else title, body=body.strip())


def _objective(work: list[Item]) -> Iterator[Entry]:
    for place, item in enumerate(work):
        yield entry_for(item if place else item._replace(next=None), sections.OBJECTIVE)
    if work and (step := work[0].next):
        claimed = CLAIMED_NEXT in work[0].tags or basis_of(work[0]) == "claimed"
        yield Entry(sections.NEXT_STEP, step, "claimed" if claimed else "stated")


def _done(material: Material, summary: str | None) -> Iterator[Entry]:
    session, since = material.session, material.since
    if session and session.files_edited:
        edited = f"Edited {plural(len(session.files_edited), 'file')}"
        yield Entry(sections.DONE, edited, "observed", details=_files(session.files_edited))
    if notes := paragraphs(summary or ""):
        first, _, listed = notes[0].partition("\n")
        rest = [("notes", note) for note in (listed and f"\n{listed}", *notes[1:]) if note]
        yield Entry(sections.DONE, first or "The agent's summary", "claimed", details=tuple(rest))
    since = since or iso((session and session.started) or material.focus.situation.now - DAY)
    for item in material.items:
        settled = item.status == "closed" and (item.closed or "")[:19] >= since[:19]
        if not settled or item.private or material.focus.why_elsewhere(item):
            continue
        if item.kind == "work" and item.source != "observed":
            yield Entry(sections.DONE, f"Closed: {item.title}", basis_of(item))
        elif item.kind == "failure" and item.check:
            yield Entry(sections.DONE, f"No longer open: {item.title}", basis_of(item))
    for step in session.steps if session else ():
        if step.status == "completed":
            yield Entry(sections.DONE, step.text, "claimed")


def _checks(material: Material) -> Iterator[Entry]:
    branch, session = material.focus.situation.branch, material.session
    for note in material.notes.checks(branch, (session and session.branch) or branch):
        details = [("result", note.outcome), ("at", iso(note.time))]
        if note.time < material.notes.code_edited:
            details[0] = "result", f"{note.outcome}, before the last edit"
        details += [("output", note.output)] if note.output else []
        yield Entry(sections.CHECKS, note.command, "observed", details=tuple(details))


def _warning_signs(material: Material) -> Iterator[Entry]:
    for signal in material.signals:
        if signal.active and material.session and signal.session == material.session.id:
            if signal.reason == "loop":
                yield Entry(sections.LOOPS, f"{signal.detail} ×{signal.amount}", "observed")
            elif signal.reason == "rule-dropped":
                text = "A limit that the user had set" if material.by_agent else signal.detail
                yield Entry(sections.DROPPED_RULES, text, "observed")


def _code(standing: Standing, branch: str | None) -> Iterator[Entry]:
    if standing.commit:
        where = f"On branch {branch}" if branch else "On no branch"
        yield Entry(sections.CODE, f"{where}, at commit {standing.commit[:12]}", "observed")
    if files := standing.uncommitted:
        text = f"{plural(len(files), 'uncommitted file')}, not in that commit"
        yield Entry(sections.CODE, text, "observed", details=_files(files))


def _files(paths: Sequence[str]) -> tuple[tuple[str, str], ...]:
    return tuple(counted("files", paths, _MOST_FILES))


def _users_words(material: Material, said: Said) -> Iterator[str]:
    """As much of the prompts as cockpit keeps."""
    yield from (*said.decisions, *material.focus.situation.constraints)
    if material.session:
        yield material.session.last_prompt or ""
    for item in material.items:
        if item.kind == "work" and item.source == "observed":
            yield item.body.split("\n\n")[0][len(_ASKED) :] * item.body.startswith(_ASKED)
            yield item.title if item.local else ""


def _unquoted(work: Item) -> Item:
    """Observed work is named after a prompt, until a person confirms it."""
    if work.source != "observed" or not work.local:
        return work
    body = "\n\n".join(part for part in work.body.split("\n\n") if not part.startswith(_ASKED))
    return work._replace(title=_named_for_files(work), body=body)


def _named_for_files(work: Item) -> str:
    names = ", ".join(map(posixpath.basename, work.files[:3])) + ", …" * (len(work.files) > 3)
    return f"Changes to {names}" if names else "Work in progress"


def _without_prompts(entry: Entry, prompts: Phrases) -> Entry:
    """Only where the agent speaks: a failing command stays whole, though the user named it."""
    in_work = entry.section == sections.OBJECTIVE and entry.basis == "observed"
    quotes_agent = (entry.detail("key") or "").startswith("claim:")
    if not (in_work or quotes_agent or entry.basis == "claimed"):
        return entry
    details = tuple(
        (label, value if label in _EXACT else prompts.masked(value))
        for label, value in entry.details
    )
    return entry._replace(text=prompts.masked(entry.text), details=details)


def _without_private(entries: list[Entry], private: Phrases, material: Material) -> Iterator[Entry]:
    """What was observed stays, masked, so that privacy never hides a failure. Prose goes whole."""
    items = {item.id: item for item in material.items}
    # While the task is a private one, what is said in the session is about it, in any words.
    session = material.session and material.session.id
    task_is_private = any(
        item.private and item.kind == "work" and item.live
        for item in material.items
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


# Takes secrets and this machine's paths out of whatever is about to travel.

_ANY_HOME = lazy_pattern(
    r"(?:(?<![\w.~/-])|(?<=file://))/(?:Users|home)/[\w.-]++|\b[A-Za-z]:[\\/]Users[\\/][\w.-]++"
)
_TYPED_OR_SEEN = (
    "title", "body", "next", "check", "done_when", "link", "command", "error", "area",
    "workaround", "rejected", "deny_commands", "origin", "evidence",
)  # fmt: skip


def scrub(text: str, root: str) -> str:
    """Paths in the repo become relative, and a home folder becomes `~`."""
    if len(root) > 1 and root in text:
        inside = rf"(?<![\w.-]){re.escape(root)}"
        text = re.sub(rf"{inside}(?![\w-]|\.\w)", ".", re.sub(rf"{inside}[/\\](?=\S)", "", text))
    return _ANY_HOME.sub("~", without_home(redact(text)))


def scrubbed_fields(item: Item, root: str) -> dict[str, Any]:
    """Only those that scrubbing changes."""
    return differences(
        item, {name: _scrubbed(getattr(item, name), root) for name in _TYPED_OR_SEEN}
    )


def _scrubbed(value: Any, root: str) -> Any:
    if isinstance(value, tuple):
        parts = (_scrubbed(part, root) for part in value)
        return Evidence(*parts) if isinstance(value, Evidence) else tuple(parts)
    return scrub(value, root) if isinstance(value, str) else value


# A checkpoint before it is written, for a person to look over and change.


class CheckpointDraft(NamedTuple):
    """Each change gives a new draft. Whatever goes into one is scrubbed."""

    checkpoint: Checkpoint
    root: str
    drafted: tuple[Entry, ...] = ()
    """The entries as the evidence gave them."""
    offers: tuple[Entry, ...] = ()
    """Workarounds, which start in it, and decisions spotted in prompts, which start out of it."""
    rules: tuple[str, ...] = ()
    """The ids of the rules in force that it counts, and does not copy."""
    private: Phrases = Phrases()
    prompts: Phrases = Phrases()
    """The user's words, if an agent is the writer."""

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

    def edited(self, text: str) -> "CheckpointDraft":
        """A line that is gone is not shared, and a reworded one renames its item."""
        if not text.strip():
            raise CockpitError("The checkpoint is empty, so nothing was written.")
        body = scrub(unix_lines(text), self.root)
        return self._replace(checkpoint=with_body(self.checkpoint, body))

    def _composed(self, **fields: Any) -> "CheckpointDraft":
        return self._replace(checkpoint=composed(self.checkpoint._replace(**fields)))


def new_draft(blank: Checkpoint, root: str, drafted: Drafted) -> CheckpointDraft:
    def clean(text: str) -> str:
        return inert(scrub(text, root))

    def scrubbed(entry: Entry) -> Entry:
        details = tuple((label, clean(value)) for label, value in entry.details)
        return entry._replace(text=one_line(clean(entry.text), 1500), details=details)

    checkpoint = composed(blank._replace(entries=tuple(map(scrubbed, drafted.entries))))
    # As they read back from markdown, so that they equal the entries that they become.
    offers = composed(blank._replace(entries=tuple(map(scrubbed, drafted.offers)))).entries
    return CheckpointDraft(
        checkpoint,
        root,
        checkpoint.entries,
        offers,
        drafted.rules,
        drafted.private,
        drafted.prompts,
    )


def opening_message(checkpoint: Checkpoint) -> str:
    """What to tell a fresh session."""
    lines = [f"Read {checkpoint.path}, then carry on from it."]
    for label, section in (("The objective", OBJECTIVE), ("The next step", NEXT_STEP)):
        lines += [f"{label}: {one_line(one.text, 300)}" for one in checkpoint.under(section)[:1]]
    if checkpoint.message:
        lines.append(f"Its note: {one_line(checkpoint.message, 300)}")
    lines.append("Check whatever it marks as claimed before you rely on it.")
    return redact("\n".join(lines))
