"""Every checkpoint that a clone holds, in its working tree or on any branch, once each."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from cockpit.base.clock import epoch
from cockpit.base.encoding import decode, unix_lines
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, read_bytes
from cockpit.base.text import one_line
from cockpit.checkpoints.entries import RULES_FOLDER, entry_for, section_of
from cockpit.checkpoints.file_format import (
    FOLDER,
    MAX_CHECKPOINT_BYTES,
    is_checkpoint_name,
    names_in,
    read_checkpoint,
)
from cockpit.checkpoints.people import same_person
from cockpit.model.checkpoints import CONSTRAINTS, Checkpoint
from cockpit.model.items import Item, Problem
from cockpit.repo.branch_files import files_on_branches
from cockpit.repo.checkout import Checkout

Reach = Literal["local", "not committed", "not pushed", "pushed"]


class Shelf(NamedTuple):
    checkpoints: dict[str, Checkpoint]
    """By id, oldest first, with acceptances and reviews."""
    refs: dict[str, set[str]]
    """By id, the full names of the branches that hold it."""
    answers: dict[str, list[Checkpoint]]
    problems: list[Problem]

    def find(self, prefix: str) -> Checkpoint:
        if prefix in self.checkpoints:
            return self.checkpoints[prefix]
        matches = [one for one in self.checkpoints if prefix and one.startswith(prefix.lower())]
        if len(matches) == 1:
            return self.checkpoints[matches[0]]
        if matches:
            some = ", ".join(matches[:6])
            raise CockpitError(f"The id {prefix} is ambiguous: {some}.", "Type more of it.")
        raise CockpitError(
            f"No checkpoint has the id {one_line(prefix)!r}.",
            "Run `cockpit review --fetch --since 30d` to see the ids.",
        )

    def reach(self, checkpoint: Checkpoint) -> Reach:
        refs = self.refs.get(checkpoint.id, ())
        if any(ref.startswith("refs/remotes/") for ref in refs):
            return "pushed"
        return "not pushed" if refs else "not committed"

    def acceptances(self, checkpoint: Checkpoint) -> list[Checkpoint]:
        return [one for one in self.answers.get(checkpoint.id, ()) if one.type == "acceptance"]

    def reviews(self, checkpoint: Checkpoint) -> list[Checkpoint]:
        return [one for one in self.answers.get(checkpoint.id, ()) if one.type == "review"]

    def open_handoffs(self) -> list[Checkpoint]:
        """Those that nobody has accepted, and that their author has not written again."""
        newest: list[Checkpoint] = []
        for one in reversed(self.checkpoints.values()):
            if one.type == "handoff" and not any(_replaces(later, one) for later in newest):
                newest.append(one)
        return [one for one in reversed(newest) if not self.acceptances(one)]


def read_shelf(
    checkout: Checkout,
    since: str = "",
    reader: Callable[[bytes, str], Checkpoint] = read_checkpoint,
) -> Shelf:
    """Takes at most four git processes. Files named for a day before `since` are passed over."""

    def wanted(name: str) -> bool:
        return is_checkpoint_name(name) and name >= since

    found: dict[str, Checkpoint] = {}
    shelf = Shelf({}, {}, {}, [])
    read: dict[bytes, Checkpoint] = {}
    files = [
        *_in_working_tree(checkout.root, since, shelf.problems),
        *files_on_branches(checkout, FOLDER, wanted, MAX_CHECKPOINT_BYTES),
    ]
    for name, content, refs in files:
        try:
            if content is None:
                raise UnreadableError("it is a link, too large, or not in this clone.")
            if content not in read:
                read[content] = reader(content, f"{FOLDER}/{name}")
        except UnreadableError as error:
            shelf.problems.append(Problem(one_line(f"{FOLDER}/{name}"), str(error)))
            continue
        checkpoint = found.setdefault(read[content].id, read[content])
        shelf.refs.setdefault(checkpoint.id, set()).update(refs)
    for checkpoint in sorted(found.values(), key=lambda one: (time_of(one), one.id)):
        shelf.checkpoints[checkpoint.id] = checkpoint
        if checkpoint.answers:
            shelf.answers.setdefault(checkpoint.answers, []).append(checkpoint)
    return shelf._replace(problems=list({one.path: one for one in shelf.problems}.values()))


def with_rules(checkout: Checkout, shelf: Shelf, checkpoint: Checkpoint) -> Checkpoint:
    """With entries for the rules that it names and does not copy, from the branches that hold it.

    Rules whose files are in this working tree are passed over. The body stays as it was written.
    """
    from cockpit.store.markdown.reading import read_item  # imports PyYAML

    wanted = set(checkpoint.items) - {entry.item for entry in checkpoint.entries}
    refs = shelf.refs.get(checkpoint.id, set())
    if not (wanted and refs):
        return checkpoint
    files = files_on_branches(checkout, RULES_FOLDER, is_checkpoint_name, MAX_CHECKPOINT_BYTES)
    # Its own branch comes last, so that its version of a rule wins.
    files.sort(key=lambda one: any(ref.endswith(f"/{checkpoint.branch}") for ref in one.refs))
    rules: dict[str, Item] = {}
    for name, content, holders in files:
        is_here = os.path.lexists(os.path.join(checkout.root, RULES_FOLDER, name))
        if content and holders & refs and not is_here:
            with contextlib.suppress(UnreadableError):
                rule = read_item(unix_lines(decode(content).text), "rule", name).item
                if rule and rule.id in wanted:
                    rules[rule.id] = rule
    entries = (
        entry_for(rule, CONSTRAINTS)
        for rule in rules.values()
        if section_of(rule) == CONSTRAINTS and not rule.private
    )
    return checkpoint._replace(entries=(*checkpoint.entries, *entries))


def read_file(folder: str, name: str, shown_folder: str = FOLDER) -> Checkpoint | None:
    """None if it is gone or cannot be read, which `read_shelf` reports."""
    try:
        content = read_bytes(os.path.join(folder, name), MAX_CHECKPOINT_BYTES)
        return None if content is None else read_checkpoint(content, f"{shown_folder}/{name}")
    except UnreadableError:
        return None


def time_of(checkpoint: Checkpoint) -> float:
    return epoch(checkpoint.created) or 0.0


def _replaces(later: Checkpoint, earlier: Checkpoint) -> bool:
    same_way = (later.branch, later.to) == (earlier.branch, earlier.to)
    return same_way and same_person(later.person, earlier.person)


def _in_working_tree(
    root: str, since: str, problems: list[Problem]
) -> Iterator[tuple[str, bytes, frozenset[str]]]:
    folder = os.path.join(root, *FOLDER.split("/"))
    for name in names_in(folder):
        try:
            if name >= since and (
                content := read_bytes(os.path.join(folder, name), MAX_CHECKPOINT_BYTES)
            ):
                yield name, content, frozenset()
        except UnreadableError as error:
            problems.append(Problem(one_line(f"{FOLDER}/{name}"), str(error)))
