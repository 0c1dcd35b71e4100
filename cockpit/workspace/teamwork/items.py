"""Works out what writing a checkpoint does to the items, so that it can be shown first."""

import os
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.checkpoints.draft import CheckpointDraft
from cockpit.checkpoints.entries import HYPOTHESIS, NOT_SHOWN, items_in
from cockpit.checkpoints.scrubbing import scrubbed_fields
from cockpit.model.checkpoints import Checkpoint, is_stand_in
from cockpit.model.items import Item
from cockpit.model.records import differences, fields_of
from cockpit.store.ids import file_name
from cockpit.store.places import KIND_FOLDERS, SHARED_FOLDER
from cockpit.store.writer import Writer

_EDITABLE = (
    "title", "body", "status", "next", "check", "done_when", "link", "files", "command", "error",
    "workaround", "rejected", "deny_files", "deny_commands",
)  # fmt: skip
_OBSERVED = (*_EDITABLE, "area", "attempts", "tags", "seen")
_STANDING = ("rule", "decision")
_REWORDABLE = ("title", "body", "next", "status")
"""What an edited draft changes in a local item. A deleted `check` is only not shared."""


class Step(NamedTuple):
    item: Item
    """As its file has it, or will have it if it is `new`."""
    changes: dict[str, Any]
    new: bool = False
    renamed: bool = False
    """Its file's name holds words that its title has lost, which must not travel either."""

    @property
    def travels(self) -> bool:
        return not self.changes.get("local", self.item.local)

    @property
    def destination(self) -> str:
        item = self.item._replace(**self.changes)
        if not (self.new or self.renamed or self.item.local):
            return item.path
        kept_name = not (self.new or self.renamed) and item.path.rpartition("/")[2]
        name = kept_name or file_name(item.id, item.title)
        return f"{SHARED_FOLDER}/{KIND_FOLDERS[item.kind]}/{name}"


def plan_items(writer: Writer, draft: CheckpointDraft, uncommitted: Collection[str]) -> list[Step]:
    """A step for each item that changes, and for each whose file will travel as it is."""
    checkpoint, items = draft.checkpoint, writer.view.items
    steps = list(_new_items(checkpoint, writer))
    edits, withheld = _edits(draft), left_out(draft, items.values())
    new_hypothesis = any(HYPOTHESIS in step.item.tags for step in steps)
    for item in items.values():
        if item.private and item.id in draft.rules:
            raise CockpitError(f"{item.id} is private.", "Start a new checkpoint.")
        if item.private and item.id in edits:
            raise CockpitError(f"{item.id} is private.", "Take its line out of the checkpoint.")
        if item.private or is_stand_in(item) or item.id in withheld:
            continue
        wanted = edits.get(item.id)
        if new_hypothesis and wanted is None and _is_earlier_hypothesis(item, checkpoint):
            wanted = {"status": "closed"}
        if item.local and wanted is not None and not _gets_a_file(item):
            kept = {name: wanted[name] for name in _REWORDABLE if name in wanted}
            steps += [Step(item, kept)] * bool(kept)
        elif item.local and wanted is not None:
            moved = {"local": False, "worktree": None, "author": item.author or checkpoint.author}
            steps.append(_first_journey(item, wanted | moved, draft.root))
        elif item.path.startswith(f"{SHARED_FOLDER}/") and not item.local:
            pending = item.path in uncommitted
            if wanted is not None or pending or item.closed:
                step = _brought_up_to_date(writer, item, wanted or {}, draft)
                if pending:
                    step = _first_journey(step.item, step.changes, draft.root)
                steps += [step] * bool(step.changes or pending)
    return steps


def carry_out(writer: Writer, step: Step, root: str) -> None:
    """Refresh the store afterwards, since the writer does not see a file's new name."""
    if step.new:
        writer.create(step.item)
    elif step.changes:
        path = writer.update(step.item, step.changes).path
        if step.renamed:
            os.rename(os.path.join(root, path), os.path.join(root, step.destination))


def left_out(draft: CheckpointDraft, items: Iterable[Item]) -> set[str | None]:
    """The ids of the items that were taken out of the draft, or in which an agent repeats a
    private one."""
    deleted = {one.item for one in draft.drafted} - {one.item for one in draft.checkpoint.entries}
    return deleted | {item.id for item in items if repeats_private(item, draft)}


def repeats_private(item: Item, draft: CheckpointDraft) -> bool:
    texts = (item.title, item.body, item.next, item.link, item.workaround, *item.done_when)
    unvouched = item.source == "agent" and not item.confirmed and not item.local
    return unvouched and any(map(draft.private.found_in, filter(None, (*texts, *item.rejected))))


def _gets_a_file(item: Item) -> bool:
    """The rest travels in the checkpoint's own text, and is an item only in the local folder."""
    return item.source == "person" or (item.source != "observed" and item.kind in _STANDING)


def _new_items(checkpoint: Checkpoint, writer: Writer) -> Iterator[Step]:
    known = set(writer.view.items)
    for entry, item in items_in(checkpoint):
        # An agent cannot put words in a person's mouth: those stay in the checkpoint alone.
        vouched = checkpoint.source == "person" or entry.basis == "claimed"
        if entry.item is None and vouched and item.id not in known:
            known.add(item.id)
            yield Step(item._replace(local=not _gets_a_file(item)), {}, new=True)


def _edits(draft: CheckpointDraft) -> dict[str, dict[str, Any]]:
    """By id, for every item that the draft names: what the person changed in its lines."""
    drafted = draft.checkpoint._replace(entries=draft.drafted)
    before = {item.id: item for _, item in items_in(drafted)}
    edits = {
        item.id: differences(before.get(item.id, item), fields_of(item, _EDITABLE))
        for entry, item in items_in(draft.checkpoint)
        if entry.item
    }
    for entry in draft.drafted:
        cut = any(label == NOT_SHOWN and text.endswith("notes") for label, text in entry.details)
        if cut and entry.basis != "observed" and "body" in edits.get(entry.item or "", ()):
            raise CockpitError(
                f"The draft has only the start of {entry.item}'s notes, so it cannot change them.",
                f"Change them with `cockpit edit {entry.item}`, or take out the whole bullet.",
            )
    return edits


def _is_earlier_hypothesis(item: Item, checkpoint: Checkpoint) -> bool:
    return HYPOTHESIS in item.tags and _is_own(item, checkpoint)


def _is_own(item: Item, checkpoint: Checkpoint) -> bool:
    return (item.author, item.branch) == (checkpoint.author, checkpoint.branch)


def _brought_up_to_date(
    writer: Writer, item: Item, wanted: dict[str, Any], draft: CheckpointDraft
) -> Step:
    """What was observed goes into the file. Another's file gets only the status, which merges."""
    key, *twins = writer.view.files[item.id]
    file = writer.parse(key, writer.text_of(key).text)
    if file.item is None or file.damaged:
        return Step(item, {})
    in_file = file.item._replace(id=item.id, path=item.path)
    alone = all(place != key[0] for place, _ in twins)
    # What is observed of work quotes prompts, which may be newer than the ones a person shared.
    current = alone and _is_own(in_file, draft.checkpoint) and item.kind != "work"
    observed = _OBSERVED if current else ("status",)
    news = differences(in_file, fields_of(item, observed))
    news = {name: value for name, value in news.items() if not draft.private.found_in(str(value))}
    changes = differences(in_file, news | wanted)
    clean = in_file._replace(**changes | scrubbed_fields(in_file._replace(**changes), draft.root))
    return Step(in_file, differences(in_file, fields_of(clean, changes)))


def _first_journey(item: Item, wanted: dict[str, Any], root: str) -> Step:
    """Git has not carried this text yet, so all of it is scrubbed."""
    changes = differences(item, wanted | scrubbed_fields(item._replace(**wanted), root))
    named_for_title = item.path.endswith(f"/{file_name(item.id, item.title)}")
    return Step(item, changes, renamed=named_for_title and "title" in changes)
