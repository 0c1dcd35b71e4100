"""Shows what a checkpoint or a handoff will share, and then shares exactly that."""

import os
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from cockpit.base.encoding import decode
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, read_bytes
from cockpit.base.redaction import redact
from cockpit.base.text import plural
from cockpit.checkpoints.accepted_items import BINDING
from cockpit.checkpoints.draft import CheckpointDraft
from cockpit.checkpoints.file_format import FOLDER, NOT_SHOWN, file_text
from cockpit.checkpoints.item_entries import basis_of, items_in
from cockpit.checkpoints.privacy import Phrases, scrubbed_fields
from cockpit.checkpoints.repository import is_addressed
from cockpit.checkpoints.writer import (
    KEPT_OUT_OF_GIT,
    MAKE_IT_SHARED,
    CheckpointWriter,
    Saved,
    check_can_commit,
    default_branch_warning,
)
from cockpit.guards.context import unapproved_files
from cockpit.model.checkpoints import Checkpoint, is_accepted_copy
from cockpit.model.items import HYPOTHESIS, Item, differences, fields_of
from cockpit.repo.checkout import Checkout
from cockpit.repo.porcelain import (
    GitStatus,
    authors,
    read_status,
    remotes,
    unpushed_commits,
    untracked_files,
    who_am_i,
)
from cockpit.store.item_files import MAX_ITEM_BYTES
from cockpit.store.markdown.writer import item_text
from cockpit.store.paths import KIND_FOLDERS, SHARED_FOLDER, item_file_name
from cockpit.store.store import Store
from cockpit.store.writer import Writer

_LARGEST_NEW_FILE = 1024 * 1024
_EDITABLE = (
    "title", "body", "status", "next", "check", "done_when", "link", "files", "command", "error",
    "workaround", "rejected", "deny_files", "deny_commands",
)  # fmt: skip
_OBSERVED = (*_EDITABLE, "area", "attempts", "tags", "seen")
_REWORDABLE = ("title", "body", "next", "status")
"""What an edited draft changes in a local item. A deleted `check` is only not shared."""
_SETTINGS_FILES = tuple(
    f"{SHARED_FOLDER}/{name}" for name in ("config.toml", ".gitignore", ".gitattributes")
)


class SharedFile(NamedTuple):
    path: str
    text: str


class Preview(NamedTuple):
    files: tuple[SharedFile, ...]
    """The checkpoint, then each item that is new, moved, changed or not yet committed."""
    also_committed: tuple[SharedFile, ...]
    """Cockpit's other changed files: settings, earlier checkpoints, removals."""
    warnings: tuple[str, ...]
    wip: tuple[str, ...] = ()
    """The project's own files that will be committed too."""


class PreviewOutdatedError(CockpitError):
    def __init__(self, current: Preview) -> None:
        super().__init__(
            "Cockpit's files changed after the preview, so nothing was written.",
            "Try again, and read the new preview.",
        )
        self.preview = current


class _ItemChange(NamedTuple):
    item: Item
    """As its file has it, or will have it if it is `new`."""
    changes: dict[str, Any]
    new: bool = False
    renamed: bool = False
    """Its file's name holds words that its title has lost, which must not travel either."""

    @property
    def is_shared(self) -> bool:
        return not self.changes.get("local", self.item.local)

    @property
    def destination(self) -> str:
        item = self.item._replace(**self.changes)
        if self.new or self.renamed:
            name = item_file_name(item.id, item.title)
        elif self.item.local:
            name = item.path.rpartition("/")[2]
        else:
            return item.path
        return f"{SHARED_FOLDER}/{KIND_FOLDERS[item.kind]}/{name}"


def preview(writer: CheckpointWriter, draft: CheckpointDraft, *, commit: bool) -> Preview:
    """Writes nothing, and raises whatever `share` would raise before it wrote."""
    checkpoint, git_status = _with_items(draft), read_status(writer.checkout)
    _check(writer, checkpoint, commit)
    with writer.store.action(writer.actor, "read") as item_writer:
        steps = _plan_items(item_writer, draft, _uncommitted(writer, checkpoint, git_status))
        shared = [_file_after(item_writer, step) for step in steps if step.is_shared]
    others = set(_to_commit(writer.store, draft, git_status)) - {file.path for file in shared}
    return Preview(
        (SharedFile(checkpoint.path, file_text(checkpoint)), *shared),
        tuple(_current_file(draft.root, path) for path in sorted(others)) if commit else (),
        (
            *filter(None, [default_branch_warning(writer.checkout) if commit else None]),
            *_warnings(writer, draft, git_status),
            *_held_back(writer.store, draft, git_status),
        ),
        draft.wip,
    )


def share(
    writer: CheckpointWriter, draft: CheckpointDraft, *, commit: bool, seen: Preview | None
) -> Saved:
    """Writes the file. With `seen`, it refuses to share anything but what that showed."""
    if seen:
        now = preview(writer, draft, commit=commit)
        if (now.files, now.also_committed) != (seen.files, seen.also_committed):
            raise PreviewOutdatedError(now)
    checkpoint = _with_items(draft)
    _check(writer, checkpoint, commit)
    uncommitted = _uncommitted(writer, checkpoint, read_status(writer.checkout))
    with writer.store.action(writer.actor, "share", author=checkpoint.author) as item_writer:
        for step in _plan_items(item_writer, draft, uncommitted):
            _apply(item_writer, step, draft.root)
        writer.write(checkpoint)
    writer.store.refresh()
    writer.publish()
    if commit:
        others = _to_commit(writer.store, draft, read_status(writer.checkout))
        return writer.commit(checkpoint, [*others, *draft.wip])
    return Saved(checkpoint, "local" if writer.stays_local(checkpoint.path) else "not committed")


def _with_items(draft: CheckpointDraft) -> Checkpoint:
    ids = [item.id for _, item in items_in(draft.checkpoint)]
    return draft.checkpoint._replace(items=tuple(dict.fromkeys((*ids, *draft.rules))))


def _current_file(root: str, path: str) -> SharedFile:
    try:
        content = read_bytes(os.path.join(root, path), MAX_ITEM_BYTES)
        return SharedFile(path, "(deleted)\n" if content is None else decode(content).text)
    except UnreadableError as error:
        return SharedFile(path, f"(not shown: {error})\n")


def _held_back(store: Store, draft: CheckpointDraft, git_status: GitStatus) -> Iterator[str]:
    for item in store.items:
        if item.path not in git_status.own_changes:
            continue
        if _agent_repeats(draft.private, item):
            yield (
                f"{item.id} repeats a private item, so it is left out. Before you commit "
                f".cockpit/ yourself, run `cockpit edit {item.id} --private`."
            )
        elif _agent_repeats(draft.prompts, item):
            yield f"{item.id} quotes the user, so its file waits for a person to commit it."


def _check(writer: CheckpointWriter, checkpoint: Checkpoint, commit: bool) -> None:
    writer.check_can_write(checkpoint)
    if commit:
        check_can_commit(writer.checkout)
        if writer.stays_local(checkpoint.path):
            raise CockpitError("Cannot commit while git ignores .cockpit/.", MAKE_IT_SHARED)


def _uncommitted(
    writer: CheckpointWriter, checkpoint: Checkpoint, git_status: GitStatus
) -> set[str]:
    """Git says nothing of a folder that it ignores."""
    if writer.stays_local(checkpoint.path):
        return {item.path for item in writer.store.items if item.id in checkpoint.items}
    return set(git_status.own_changes)


def _file_after(item_writer: Writer, step: _ItemChange) -> SharedFile:
    from cockpit.store.markdown.patch import patch  # imports PyYAML, which hooks avoid

    after = step.item._replace(**step.changes)
    if step.new:
        return SharedFile(step.destination, item_text(after))
    saved = item_writer.text_of(item_writer.view.files[after.id][0])
    if not step.changes:
        return SharedFile(step.destination, saved.text)
    if saved.text == item_text(step.item):
        return SharedFile(step.destination, item_text(after))
    # A person's own keys and comments travel too, so they must be seen.
    changes = {name: value for name, value in step.changes.items() if name != "local"}
    return SharedFile(
        step.destination, patch(saved.text, changes | {"id": after.id}, saved.line_end)
    )


def _to_commit(store: Store, draft: CheckpointDraft, git_status: GitStatus) -> list[str]:
    """A file that cannot be read as an item might be a private one, so it waits."""
    view, withheld = store.view, _withheld(draft, store.items)
    barred = {draft.checkpoint.path, *(problem.path for problem in view.problems)} | {
        f"{SHARED_FOLDER}/{name}"
        for item in view.items.values()
        if not item.local and (item.private or item.id in withheld)
        for _, name in view.files[item.id]
    }
    barred.update(unapproved_files(store))
    folders = (f"{FOLDER}/", *(f"{SHARED_FOLDER}/{name}/" for name in KIND_FOLDERS.values()))
    return [
        path
        for path in git_status.own_changes
        if path in _SETTINGS_FILES or (path.startswith(folders) and path.endswith(".md"))
        if path not in barred
    ]


def _warnings(
    writer: CheckpointWriter, draft: CheckpointDraft, git_status: GitStatus
) -> Iterator[str]:
    checkpoint = draft.checkpoint
    root, partner = writer.checkout.root, checkpoint.to or "Your partner"
    if writer.checkout.git_folder is None:
        yield "This is not a git repo, so nothing carries the file to anyone."
        return
    if writer.stays_local(checkpoint.path):
        yield KEPT_OUT_OF_GIT
    for path in unapproved_files(writer.store):
        yield f"Cockpit will not commit {path}: an agent's change to it waits for you to decide."
    if checkpoint.type != "handoff":
        return
    if question := _unknown_recipient(writer.checkout, checkpoint.to):
        yield question
    if paths := sorted(set(git_status.uncommitted).difference(draft.wip)):
        some = ", ".join(paths[:5]) + (", …" if len(paths) > 5 else "")
        missing = f"{partner} will not get {plural(len(paths), 'uncommitted file')}: {some}."
        if set(paths) <= set(work_in_progress(writer.checkout, draft.private)[1]):
            yield f"{missing} A new file that is large or may hold a secret needs `git add` first."
        else:
            yield f"{missing} `cockpit handoff --wip` commits the work too."
    if not remotes(root):
        yield "This repo has no remote to push to."
    elif commits := unpushed_commits(root):
        yield f"{partner} will not get {plural(commits, 'unpushed commit')} until you push."
    if checkpoint.branch is None:
        yield "HEAD is detached. Make a branch, so that there is something to push."


def work_in_progress(checkout: Checkout, private: Phrases) -> tuple[list[str], list[str]]:
    """The uncommitted files to commit, and the new ones that need a `git add` first."""
    root, uncommitted = checkout.root, read_status(checkout).uncommitted
    new = untracked_files(root).intersection(uncommitted)
    held = {path for path in new if private.found_in(path) or _may_be_secret(root, path)}
    return [path for path in uncommitted if path not in held], sorted(held)


def _may_be_secret(root: str, path: str) -> bool:
    """So may what cannot be looked through: a large file, or another repo."""
    if os.path.islink(full := os.path.join(root, path)):
        return False
    try:
        text = (read_bytes(full, _LARGEST_NEW_FILE) or b"").decode(errors="replace")
    except UnreadableError:
        return True
    return path.endswith("/") or redact(text) != text


def _unknown_recipient(checkout: Checkout, to: str | None) -> str | None:
    """What to ask the author, if `to` matches nobody who has committed here."""
    from difflib import get_close_matches  # start-up cost

    people = {*authors(checkout.root), who_am_i(checkout)} if to and checkout.git_folder else None
    if not (to and people) or any(is_addressed(person, to) for person in people):
        return None
    spellings = {
        name.lower(): person.label
        for person in sorted(people, key=lambda one: one.label)
        for name in (person.label, *person.label.split()[:1], person.email or "")
    }
    near = get_close_matches(to.lower(), spellings, 1, 0.75)
    advice = f"Did you mean {spellings[near[0]]}?" if near else "Is that their git name or address?"
    return f"Git knows no author called {to} here, so it may wait for nobody. {advice}"


# What writing a checkpoint does to the items, worked out first so that it can be shown.


def _plan_items(
    item_writer: Writer, draft: CheckpointDraft, uncommitted: Collection[str]
) -> list[_ItemChange]:
    """A step for each item that changes, and for each whose file will travel as it is."""
    checkpoint, items = draft.checkpoint, item_writer.view.items
    steps = list(_new_items(checkpoint, item_writer))
    edits, withheld = _edits(draft), _withheld(draft, items.values())
    new_hypothesis = any(HYPOTHESIS in step.item.tags for step in steps)
    for item in items.values():
        if item.private and item.id in draft.rules:
            raise CockpitError(f"{item.id} is private.", "Start a new checkpoint.")
        if item.private and item.id in edits:
            raise CockpitError(f"{item.id} is private.", "Take its line out of the checkpoint.")
        if item.private or is_accepted_copy(item) or item.id in withheld:
            continue
        wanted = edits.get(item.id)
        replaced = new_hypothesis and HYPOTHESIS in item.tags and _is_own(item, checkpoint)
        if replaced and wanted is None:
            wanted = {"status": "closed"}
        if item.local and wanted is not None and not _gets_a_file(item):
            kept = {name: wanted[name] for name in _REWORDABLE if name in wanted}
            steps += [_ItemChange(item, kept)] * bool(kept)
        elif item.local and wanted is not None:
            moved = {"local": False, "worktree": None, "author": item.author or checkpoint.author}
            steps.append(_scrubbed_for_git(item, wanted | moved, draft.root))
        elif item.path.startswith(f"{SHARED_FOLDER}/") and not item.local:
            pending = item.path in uncommitted
            if wanted is not None or pending or item.closed:
                step = _updated_file(item_writer, item, wanted or {}, draft)
                if pending:
                    step = _scrubbed_for_git(step.item, step.changes, draft.root)
                steps += [step] * bool(step.changes or pending)
    return steps


def _apply(item_writer: Writer, step: _ItemChange, root: str) -> None:
    """Refresh the store afterwards, since the writer does not see a file's new name."""
    if step.new:
        item_writer.create(step.item)
    elif step.changes:
        path = item_writer.update(step.item, step.changes).path
        if step.renamed:
            os.rename(os.path.join(root, path), os.path.join(root, step.destination))


def _withheld(draft: CheckpointDraft, items: Iterable[Item]) -> set[str | None]:
    """The ids of the items that were taken out of the draft, or in which an agent repeats a
    private one or, with no person looking, the user's words."""
    deleted = {one.item for one in draft.drafted} - {one.item for one in draft.checkpoint.entries}
    phrases = (draft.private, draft.prompts)
    return deleted | {item.id for item in items for some in phrases if _agent_repeats(some, item)}


def _agent_repeats(phrases: Phrases, item: Item) -> bool:
    texts = (item.title, item.body, item.next, item.link, item.workaround, *item.done_when)
    found = map(phrases.found_in, filter(None, (*texts, *item.rejected)))
    return basis_of(item) == "claimed" and any(found)


def _gets_a_file(item: Item) -> bool:
    """The rest travels in the checkpoint's own text, and is an item only in the local folder."""
    return item.source == "person" or (item.source != "observed" and item.kind in BINDING)


def _new_items(checkpoint: Checkpoint, item_writer: Writer) -> Iterator[_ItemChange]:
    known = set(item_writer.view.items)
    for entry, item in items_in(checkpoint):
        # What an agent attributes to a person stays in the checkpoint, and becomes no item.
        trusted = checkpoint.source == "person" or entry.basis == "claimed"
        if entry.item is None and trusted and item.id not in known:
            known.add(item.id)
            yield _ItemChange(item._replace(local=not _gets_a_file(item)), {}, new=True)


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


def _is_own(item: Item, checkpoint: Checkpoint) -> bool:
    return (item.author, item.branch) == (checkpoint.author, checkpoint.branch)


def _updated_file(
    item_writer: Writer, item: Item, wanted: dict[str, Any], draft: CheckpointDraft
) -> _ItemChange:
    """What was observed goes into the file. Another's file gets only the status, which merges."""
    key, *copies = item_writer.view.files[item.id]
    file = item_writer.parse(key, item_writer.text_of(key).text)
    if file.item is None or file.damaged:
        return _ItemChange(item, {})
    in_file = file.item._replace(id=item.id, path=item.path)
    alone = all(area != key[0] for area, _ in copies)
    # What is observed of work quotes prompts, which may be newer than the ones a person shared.
    current = alone and _is_own(in_file, draft.checkpoint) and item.kind != "work"
    observed = _OBSERVED if current else ("status",)
    updates = differences(in_file, fields_of(item, observed))
    updates = {
        name: value for name, value in updates.items() if not draft.private.found_in(str(value))
    }
    changes = differences(in_file, updates | wanted)
    scrubbed = scrubbed_fields(in_file._replace(**changes), draft.root)
    # An earlier release may have left a secret in any field of our own finding.
    if not (changes and current and item.source == "observed"):
        scrubbed = {name: value for name, value in scrubbed.items() if name in changes}
    return _ItemChange(in_file, differences(in_file, changes | scrubbed))


def _scrubbed_for_git(item: Item, wanted: dict[str, Any], root: str) -> _ItemChange:
    """Git has not carried this text yet, so all of it is scrubbed."""
    changes = differences(item, wanted | scrubbed_fields(item._replace(**wanted), root))
    named_for_title = item.path.endswith(f"/{item_file_name(item.id, item.title)}")
    return _ItemChange(item, changes, renamed=named_for_title and "title" in changes)
