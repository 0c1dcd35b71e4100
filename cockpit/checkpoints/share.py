"""Previews, writes and commits checkpoints, handoffs and the answers to them."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from cockpit.base.clock import iso
from cockpit.base.encoding import decode
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, read_bytes, write_atomically
from cockpit.base.redaction import redact
from cockpit.base.text import one_line, plural
from cockpit.checkpoints.accepted_items import BINDING
from cockpit.checkpoints.draft import CheckpointDraft
from cockpit.checkpoints.file_format import (
    FOLDER,
    MAX_CHECKPOINT_BYTES,
    NOT_SHOWN,
    composed,
    file_name,
    file_text,
    items_in,
    new_id,
    title_of,
)
from cockpit.checkpoints.privacy import Phrases, scrubbed_fields
from cockpit.checkpoints.records import Written, remember, shared_folder
from cockpit.checkpoints.repository import Reach, is_addressed, read_repository, time_of
from cockpit.guards.context import unapproved_files
from cockpit.model.checkpoints import ANSWERS, Checkpoint, Entry, Type, is_accepted_copy
from cockpit.model.items import HYPOTHESIS, Item, differences, fields_of
from cockpit.repo.branches import default_branch
from cockpit.repo.checkout import Checkout
from cockpit.repo.porcelain import (
    GitStatus,
    authors,
    commit_only,
    is_ignored,
    read_status,
    remotes,
    unpushed_commits,
    untracked_files,
    who_am_i,
)
from cockpit.store.editor import Author
from cockpit.store.item_files import MAX_ITEM_BYTES
from cockpit.store.markdown.writer import item_text
from cockpit.store.paths import (
    KIND_FOLDERS,
    SHARED_FOLDER,
    TEAM_IGNORES,
    item_file_name,
    refuse_link,
)
from cockpit.store.store import Store
from cockpit.store.writer import Writer

# Puts a checkpoint, an acceptance or a review in `.cockpit/checkpoints/`, and commits it.

KEPT_OUT_OF_GIT = "git ignores .cockpit/, so this stays on this machine."
MAKE_IT_SHARED = "`cockpit init` makes the folder ready to commit."
_LARGEST_NEW_FILE = 1024 * 1024


class Saved(NamedTuple):
    checkpoint: Checkpoint
    reach: Reach
    warnings: tuple[str, ...] = ()


class CheckpointWriter:
    def __init__(self, checkout: Checkout, store: Store, actor: Author) -> None:
        self.checkout = checkout
        self.store = store
        self.actor: Author = actor

    def new(self, type_: Type) -> Checkpoint:
        me = who_am_i(self.checkout)
        checkpoint = Checkpoint(
            new_id(type_),
            type_,
            iso(self.store.clock(), precise=True),
            author=me.name or me.email,
            email=me.email,
            source=self.actor,
            branch=self.checkout.branch(),
        )
        return checkpoint._replace(path=f"{FOLDER}/{file_name(checkpoint)}")

    def stays_local(self, path: str) -> bool:
        checkout = self.checkout
        ready = checkout.git_folder and self.store.paths.has_shared_folder
        return not ready or is_ignored(checkout.root, path)

    def check_can_write(self, checkpoint: Checkpoint) -> None:
        refuse_link(self.store.paths.shared)
        refuse_link(shared_folder(self.store))
        if os.path.lexists(os.path.join(self.checkout.root, checkpoint.path)):
            raise CockpitError(f"{checkpoint.path} is already written.", "Start a new checkpoint.")
        if len(file_text(checkpoint).encode()) > MAX_CHECKPOINT_BYTES:
            raise CockpitError(
                f"A checkpoint may take {MAX_CHECKPOINT_BYTES // 1024} KiB, "
                "and this one takes more.",
                "Keep the long text in a file of its own, and point to it.",
            )

    def write(self, checkpoint: Checkpoint) -> None:
        store = self.store
        store.paths.prepare_shared()
        path = os.path.join(shared_folder(store), os.path.basename(checkpoint.path))
        write_atomically(path, file_text(checkpoint).encode())
        self.record_written(checkpoint)
        store.record(
            self.actor,
            checkpoint.type,
            author=checkpoint.author,
            session=checkpoint.session,
            detail=f"{title_of(checkpoint)}: {checkpoint.path}",
        )

    def record_written(self, one: Checkpoint, taken: Sequence[str] = ()) -> None:
        worktree = self.store.paths.worktree
        written = Written(one.type, time_of(one), worktree, one.session, one.answers, tuple(taken))
        remember(self.store, one.id, written)

    def commit(self, checkpoint: Checkpoint, others: Sequence[str]) -> Saved:
        # Only a person's own message: an objective or an agent's message may quote a prompt.
        message = checkpoint.message if checkpoint.source == "person" else None
        about = (message or "").partition("\n")[0] or (
            checkpoint.describes_work and checkpoint.branch
        )
        subject = one_line(title_of(checkpoint) + (f": {about}" if about else ""), 72)
        strays = commit_only(self.checkout.root, [checkpoint.path, *others], subject)
        warnings = [f"A git hook also put {', '.join(strays[:5])} in the commit."] * bool(strays)
        if self.checkout.branch() is None:
            warnings.append("HEAD is detached: put the commit on a branch, or it cannot be pushed.")
        return Saved(checkpoint, "not pushed", tuple(warnings))

    def write_answer(self, answer: Checkpoint, subject: Checkpoint, *, commit: bool) -> Checkpoint:
        """Call `share_answer` next. The present branch may have no `.cockpit/` yet."""
        where = subject.path + (
            f", written on the branch {subject.branch}" if subject.branch else ""
        )
        answer = composed(answer._replace(answers=subject.id, entries=(Entry(ANSWERS, where),)))
        self.check_can_write(answer)
        if commit and not self.store.paths.has_shared_folder:
            write_atomically(self.store.paths.ignores, TEAM_IGNORES)
        self.write(answer)
        return answer

    def unsent_answers(self) -> list[Checkpoint]:
        """Those on no branch yet, oldest first. A review is for a person to send."""
        repository = read_repository(self.checkout)
        types = ("acceptance", "review") if self.actor == "person" else ("acceptance",)
        return [
            one
            for one in repository.checkpoints.values()
            if one.type in types and repository.reach(one) == "not committed"
        ]

    def share_answer(self, answer: Checkpoint, *, commit: bool) -> Saved:
        if commit:
            earlier = [one.path for one in self.unsent_answers() if one.id != answer.id]
            ignores = self.store.paths.shown(self.store.paths.ignores)
            new_ignores = ignores in read_status(self.checkout).own_changes
            return self.commit(answer, earlier + [ignores] * new_ignores)
        if self.stays_local(answer.path):
            return Saved(answer, "local", (f"{KEPT_OUT_OF_GIT} {MAKE_IT_SHARED}",))
        return Saved(answer, "not committed")


def check_can_commit(checkout: Checkout) -> None:
    if checkout.git_folder is None:
        raise CockpitError(f"{checkout.root} is not in a git repo.", "Leave out --commit.")
    if operation := checkout.operation():
        raise CockpitError(
            f"Cannot commit cockpit's files alone during a {operation}.",
            f"Finish the {operation} first, or leave out --commit.",
        )


def default_branch_warning(checkout: Checkout) -> str | None:
    """For `--commit`. With no remote there is no push to be refused."""
    branch = checkout.branch()
    if not (branch and branch == default_branch(checkout) and remotes(checkout.root)):
        return None
    return (
        f"A commit here goes to {branch}, the default branch, which may refuse your push: "
        "if so, make a branch first, with `git switch -c NAME`."
    )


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


def unknown_recipient(checkout: Checkout, to: str | None) -> str | None:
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


# Shows what a checkpoint or a handoff will share, and then shares exactly that.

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
        if not (self.new or self.renamed or self.item.local):
            return item.path
        kept_name = not (self.new or self.renamed) and item.path.rpartition("/")[2]
        name = kept_name or item_file_name(item.id, item.title)
        return f"{SHARED_FOLDER}/{KIND_FOLDERS[item.kind]}/{name}"


def preview(files: CheckpointWriter, draft: CheckpointDraft, *, commit: bool) -> Preview:
    """Writes nothing, and raises whatever `share` would raise before it wrote."""
    checkpoint, git_status = _with_items(draft), read_status(files.checkout)
    _check(files, checkpoint, commit)
    with files.store.action(files.actor, "read") as writer:
        steps = _plan_items(writer, draft, _uncommitted(files, checkpoint, git_status))
        shared = [_file_after(writer, step) for step in steps if step.is_shared]
    others = set(_to_commit(files, draft, git_status)) - {file.path for file in shared}
    return Preview(
        (SharedFile(checkpoint.path, file_text(checkpoint)), *shared),
        tuple(_as_it_stands(draft.root, path) for path in sorted(others)) if commit else (),
        (
            *filter(None, [default_branch_warning(files.checkout) if commit else None]),
            *_warnings(files, draft, git_status),
            *_held_back(files, draft, git_status),
        ),
        draft.wip,
    )


def share(
    files: CheckpointWriter,
    draft: CheckpointDraft,
    publish: Callable[[], None],
    *,
    commit: bool,
    seen: Preview | None,
) -> Saved:
    """Writes the file. With `seen`, it refuses to share anything but what that showed."""
    if seen and (now := preview(files, draft, commit=commit))[:2] != seen[:2]:
        raise PreviewOutdatedError(now)
    checkpoint = _with_items(draft)
    _check(files, checkpoint, commit)
    uncommitted = _uncommitted(files, checkpoint, read_status(files.checkout))
    with files.store.action(files.actor, "share", author=checkpoint.author) as writer:
        for step in _plan_items(writer, draft, uncommitted):
            _apply(writer, step, draft.root)
        files.write(checkpoint)
    files.store.refresh()
    publish()
    if commit:
        others = _to_commit(files, draft, read_status(files.checkout))
        return files.commit(checkpoint, [*others, *draft.wip])
    return Saved(checkpoint, "local" if files.stays_local(checkpoint.path) else "not committed")


def _with_items(draft: CheckpointDraft) -> Checkpoint:
    ids = [item.id for _, item in items_in(draft.checkpoint)]
    return draft.checkpoint._replace(items=tuple(dict.fromkeys((*ids, *draft.rules))))


def _as_it_stands(root: str, path: str) -> SharedFile:
    try:
        content = read_bytes(os.path.join(root, path), MAX_ITEM_BYTES)
        return SharedFile(path, "(deleted)\n" if content is None else decode(content).text)
    except UnreadableError as error:
        return SharedFile(path, f"(not shown: {error})\n")


def _held_back(
    files: CheckpointWriter, draft: CheckpointDraft, git_status: GitStatus
) -> Iterator[str]:
    for item in files.store.items:
        if item.path not in git_status.own_changes:
            continue
        if _agent_repeats(draft.private, item):
            yield (
                f"{item.id} repeats a private item, so it is left out. Before you commit "
                f".cockpit/ yourself, run `cockpit edit {item.id} --private`."
            )
        elif _agent_repeats(draft.prompts, item):
            yield f"{item.id} quotes the user, so its file waits for a person to commit it."


def _check(files: CheckpointWriter, checkpoint: Checkpoint, commit: bool) -> None:
    files.check_can_write(checkpoint)
    if commit:
        check_can_commit(files.checkout)
        if files.stays_local(checkpoint.path):
            raise CockpitError("Cannot commit while git ignores .cockpit/.", MAKE_IT_SHARED)


def _uncommitted(
    files: CheckpointWriter, checkpoint: Checkpoint, git_status: GitStatus
) -> set[str]:
    """Git says nothing of a folder that it ignores."""
    if files.stays_local(checkpoint.path):
        return {item.path for item in files.store.items if item.id in checkpoint.items}
    return set(git_status.own_changes)


def _file_after(writer: Writer, step: _ItemChange) -> SharedFile:
    from cockpit.store.markdown.patch import patch  # imports PyYAML, which hooks avoid

    after = step.item._replace(**step.changes)
    if step.new:
        return SharedFile(step.destination, item_text(after))
    saved = writer.text_of(writer.view.files[after.id][0])
    if not step.changes:
        return SharedFile(step.destination, saved.text)
    if saved.text == item_text(step.item):
        return SharedFile(step.destination, item_text(after))
    # A person's own keys and comments travel too, so they must be seen.
    changes = {name: value for name, value in step.changes.items() if name != "local"}
    return SharedFile(
        step.destination, patch(saved.text, changes | {"id": after.id}, saved.line_end)
    )


def _to_commit(files: CheckpointWriter, draft: CheckpointDraft, git_status: GitStatus) -> list[str]:
    """A file that cannot be read as an item might be a private one, so it waits."""
    view, withheld = files.store.view, _left_out(draft, files.store.items)
    barred = {draft.checkpoint.path, *(problem.path for problem in view.problems)} | {
        f"{SHARED_FOLDER}/{name}"
        for item in view.items.values()
        if not item.local and (item.private or item.id in withheld)
        for _, name in view.files[item.id]
    }
    barred.update(unapproved_files(files.store))
    folders = (f"{FOLDER}/", *(f"{SHARED_FOLDER}/{name}/" for name in KIND_FOLDERS.values()))
    return [
        path
        for path in git_status.own_changes
        if path in _SETTINGS_FILES or (path.startswith(folders) and path.endswith(".md"))
        if path not in barred
    ]


def _warnings(
    files: CheckpointWriter, draft: CheckpointDraft, git_status: GitStatus
) -> Iterator[str]:
    checkpoint = draft.checkpoint
    root, partner = files.checkout.root, checkpoint.to or "Your partner"
    if files.checkout.git_folder is None:
        yield "This is not a git repo, so nothing carries the file to anyone."
        return
    if files.stays_local(checkpoint.path):
        yield f"{KEPT_OUT_OF_GIT} {MAKE_IT_SHARED}"
    for path in unapproved_files(files.store):
        yield f"Cockpit will not commit {path}: an agent's change to it waits for you to decide."
    if checkpoint.type != "handoff":
        return
    if question := unknown_recipient(files.checkout, checkpoint.to):
        yield question
    if paths := sorted(set(git_status.uncommitted).difference(draft.wip)):
        some = ", ".join(paths[:5]) + (", …" if len(paths) > 5 else "")
        missing = f"{partner} will not get {plural(len(paths), 'uncommitted file')}: {some}."
        if set(paths) <= set(work_in_progress(files.checkout, draft.private)[1]):
            yield f"{missing} A new file that is large or may hold a secret needs `git add` first."
        else:
            yield f"{missing} `cockpit handoff --wip` commits the work too."
    if not remotes(root):
        yield "This repo has no remote to push to."
    elif commits := unpushed_commits(root):
        yield f"{partner} will not get {plural(commits, 'unpushed commit')} until you push."
    if checkpoint.branch is None:
        yield "HEAD is detached. Make a branch, so that there is something to push."


# What writing a checkpoint does to the items, worked out first so that it can be shown.


def _plan_items(
    writer: Writer, draft: CheckpointDraft, uncommitted: Collection[str]
) -> list[_ItemChange]:
    """A step for each item that changes, and for each whose file will travel as it is."""
    checkpoint, items = draft.checkpoint, writer.view.items
    steps = list(_new_items(checkpoint, writer))
    edits, withheld = _edits(draft), _left_out(draft, items.values())
    new_hypothesis = any(HYPOTHESIS in step.item.tags for step in steps)
    for item in items.values():
        if item.private and item.id in draft.rules:
            raise CockpitError(f"{item.id} is private.", "Start a new checkpoint.")
        if item.private and item.id in edits:
            raise CockpitError(f"{item.id} is private.", "Take its line out of the checkpoint.")
        if item.private or is_accepted_copy(item) or item.id in withheld:
            continue
        wanted = edits.get(item.id)
        if new_hypothesis and wanted is None and _is_earlier_hypothesis(item, checkpoint):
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
                step = _brought_up_to_date(writer, item, wanted or {}, draft)
                if pending:
                    step = _scrubbed_for_git(step.item, step.changes, draft.root)
                steps += [step] * bool(step.changes or pending)
    return steps


def _apply(writer: Writer, step: _ItemChange, root: str) -> None:
    """Refresh the store afterwards, since the writer does not see a file's new name."""
    if step.new:
        writer.create(step.item)
    elif step.changes:
        path = writer.update(step.item, step.changes).path
        if step.renamed:
            os.rename(os.path.join(root, path), os.path.join(root, step.destination))


def _left_out(draft: CheckpointDraft, items: Iterable[Item]) -> set[str | None]:
    """The ids of the items that were taken out of the draft, or in which an agent repeats a
    private one or, with no person looking, the user's words."""
    deleted = {one.item for one in draft.drafted} - {one.item for one in draft.checkpoint.entries}
    phrases = (draft.private, draft.prompts)
    return deleted | {item.id for item in items for some in phrases if _agent_repeats(some, item)}


def _agent_repeats(phrases: Phrases, item: Item) -> bool:
    texts = (item.title, item.body, item.next, item.link, item.workaround, *item.done_when)
    unvouched = item.source == "agent" and not item.confirmed
    return unvouched and any(map(phrases.found_in, filter(None, (*texts, *item.rejected))))


def _gets_a_file(item: Item) -> bool:
    """The rest travels in the checkpoint's own text, and is an item only in the local folder."""
    return item.source == "person" or (item.source != "observed" and item.kind in BINDING)


def _new_items(checkpoint: Checkpoint, writer: Writer) -> Iterator[_ItemChange]:
    known = set(writer.view.items)
    for entry, item in items_in(checkpoint):
        # An agent cannot put words in a person's mouth: those stay in the checkpoint alone.
        vouched = checkpoint.source == "person" or entry.basis == "claimed"
        if entry.item is None and vouched and item.id not in known:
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


def _is_earlier_hypothesis(item: Item, checkpoint: Checkpoint) -> bool:
    return HYPOTHESIS in item.tags and _is_own(item, checkpoint)


def _is_own(item: Item, checkpoint: Checkpoint) -> bool:
    return (item.author, item.branch) == (checkpoint.author, checkpoint.branch)


def _brought_up_to_date(
    writer: Writer, item: Item, wanted: dict[str, Any], draft: CheckpointDraft
) -> _ItemChange:
    """What was observed goes into the file. Another's file gets only the status, which merges."""
    key, *twins = writer.view.files[item.id]
    file = writer.parse(key, writer.text_of(key).text)
    if file.item is None or file.damaged:
        return _ItemChange(item, {})
    in_file = file.item._replace(id=item.id, path=item.path)
    alone = all(area != key[0] for area, _ in twins)
    # What is observed of work quotes prompts, which may be newer than the ones a person shared.
    current = alone and _is_own(in_file, draft.checkpoint) and item.kind != "work"
    observed = _OBSERVED if current else ("status",)
    updates = differences(in_file, fields_of(item, observed))
    updates = {
        name: value for name, value in updates.items() if not draft.private.found_in(str(value))
    }
    changes = differences(in_file, updates | wanted)
    clean = in_file._replace(**changes | scrubbed_fields(in_file._replace(**changes), draft.root))
    return _ItemChange(in_file, differences(in_file, fields_of(clean, changes)))


def _scrubbed_for_git(item: Item, wanted: dict[str, Any], root: str) -> _ItemChange:
    """Git has not carried this text yet, so all of it is scrubbed."""
    changes = differences(item, wanted | scrubbed_fields(item._replace(**wanted), root))
    named_for_title = item.path.endswith(f"/{item_file_name(item.id, item.title)}")
    return _ItemChange(item, changes, renamed=named_for_title and "title" in changes)
