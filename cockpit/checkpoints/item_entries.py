"""Items as a checkpoint's entries, and back: the text alone is enough to carry the work."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from cockpit.base.redaction import is_redacted
from cockpit.base.text import one_line, plural
from cockpit.checkpoints.file_format import NOT_SHOWN, paragraphs
from cockpit.model import checkpoints as sections
from cockpit.model.checkpoints import (
    Basis,
    Checkpoint,
    Entry,
)
from cockpit.model.items import (
    CLAIMED_NEXT,
    DEAD_END,
    HYPOTHESIS,
    LESSON,
    Item,
    Kind,
    Source,
    Status,
)
from cockpit.store.markdown.reader import READERS
from cockpit.store.paths import id_from_path

_ITEM_SECTIONS: dict[str, tuple[Kind, Status, tuple[str, ...]]] = {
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


def section_of(item: Item) -> str | None:
    """None for an item that has no place in a checkpoint."""
    status = "open" if item.status == "blocked" else item.status
    fitting = [
        (len(tags), section)
        for section, (kind, its_status, tags) in _ITEM_SECTIONS.items()
        if (kind, its_status) == (item.kind, status) and set(tags) <= set(item.tags)
    ]
    return max(fitting)[1] if fitting else None


def basis_of(item: Item) -> Basis:
    if item.source == "observed":
        return "observed"
    return "claimed" if item.source == "agent" and not item.confirmed else "stated"


def entry_for(item: Item, section: str) -> Entry:
    title = item.title.removeprefix(_PREFIXES.get(section, ""))
    return Entry(section, title, basis_of(item), item.id, tuple(_item_details(item)))


def items_in(checkpoint: Checkpoint) -> Iterator[tuple[Entry, Item]]:
    """An entry that names no item gets an id that every clone derives alike."""
    step = next(iter(checkpoint.under(sections.NEXT_STEP)), None)
    for entry in checkpoint.entries:
        # What the user typed to one session is no rule until a person makes it one.
        if entry.section not in _ITEM_SECTIONS or is_typed_constraint(entry):
            continue
        item = _item(entry, checkpoint)
        if step and item.kind == "work":
            claimed = (CLAIMED_NEXT,) * (step.basis == "claimed" and item.source != "agent")
            item, step = item._replace(next=step.text, tags=claimed), None
        yield entry, item


def is_typed_constraint(entry: Entry) -> bool:
    return entry.section == sections.CONSTRAINTS and entry.item is None


def _item_details(item: Item) -> Iterator[tuple[str, str]]:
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
        if (name, value) in (("attempts", 1), ("command", item.check)) and _is_observed_failure(
            item
        ):
            continue  # `_item` fills these in
        label = _CLAIMED_NEXT if name == "next" and CLAIMED_NEXT in item.tags else name
        label, values = label.replace("_", " "), value if isinstance(value, tuple) else [value]
        yield from counted(label, [str(one) for one in values if one])


def counted(label: str, values: Sequence[str], most: int = _MOST_VALUES) -> list[tuple[str, str]]:
    """Details for the first values, and one that counts the rest."""
    shown = [(label, one_line(value, _LONGEST_VALUE)) for value in values[:most]]
    return shown + [(NOT_SHOWN, f"{len(values) - most} more under {label}")] * (len(values) > most)


def _is_observed_failure(item: Item) -> bool:
    return (item.kind, item.source) == ("failure", "observed")


def _item(entry: Entry, checkpoint: Checkpoint) -> Item:
    kind, status, tags = _ITEM_SECTIONS[entry.section]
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
        branch=None if kind in ("rule", "decision") and status == "open" else checkpoint.branch,
        tags=tags,
        seen=checkpoint.created if entry.basis == "observed" else None,
        **fields,
    )
