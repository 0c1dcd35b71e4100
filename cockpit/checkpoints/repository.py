"""Every checkpoint that a clone holds, in its working tree or on any branch, once each."""

import os
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from cockpit.base.clock import DAY, epoch, iso
from cockpit.base.encoding import decode, unix_lines
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, read_bytes
from cockpit.base.text import lazy_pattern, one_line
from cockpit.checkpoints.file_format import (
    FOLDER,
    MAX_CHECKPOINT_BYTES,
    RULES_FOLDER,
    is_checkpoint_name,
    names_in,
    read_checkpoint,
)
from cockpit.checkpoints.item_entries import entry_for, section_of
from cockpit.model.checkpoints import CONSTRAINTS, Checkpoint, Person
from cockpit.model.items import Item, Kind, Problem
from cockpit.repo.branches import MAIN_LINES, main_refs
from cockpit.repo.checkout import Checkout, branch_of
from cockpit.repo.history import files_on_branches
from cockpit.store.markdown.reader import read_item
from cockpit.store.state import StateKey
from cockpit.store.store import Store

_LIFETIME_DAYS = 30
"""A handoff or a review waits this long, so pruning its answer cannot make it wait again."""
_NEWEST_AUTOMATIC = 5
_AUTOMATIC_DAYS = 14
_NAME_AND_ADDRESS = lazy_pattern(r"([^<>]*)<([^<>]*)>")
_HEADERS = StateKey[dict[str, Checkpoint | None]]("checkpoint headers")
"""By content, with None for an unreadable file. After a commit, only new files cost a parse."""

Reach = Literal["local", "not committed", "not pushed", "pushed"]


class CheckpointRepository(NamedTuple):
    checkpoints: dict[str, Checkpoint]
    """By id, oldest first, with acceptances and reviews."""
    refs: dict[str, set[str]]
    """By id, the full names of the branches that hold it."""
    answers: dict[str, list[Checkpoint]]
    problems: list[Problem]
    main_refs: frozenset[str]

    @property
    def main_lines(self) -> frozenset[str]:
        return frozenset((*MAIN_LINES, *map(branch_of, self.main_refs)))

    @property
    def work(self) -> list[Checkpoint]:
        """The checkpoints and handoffs, without the answers to them."""
        return [one for one in self.checkpoints.values() if one.describes_work]

    def subject_of(self, checkpoint: Checkpoint) -> Checkpoint:
        """What it answers, if that is here, and otherwise itself."""
        return self.checkpoints.get(checkpoint.answers or "", checkpoint)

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

    def is_merged(self, checkpoint: Checkpoint) -> bool:
        """Whether its file has reached a main line from its branch, as any kind of merge does."""
        arrived = not self.main_refs.isdisjoint(self.refs.get(checkpoint.id, ()))
        return arrived and checkpoint.branch not in self.main_lines

    def after(self, checkpoint: Checkpoint) -> list[Checkpoint]:
        """The checkpoints and handoffs that followed it on its branch, oldest first."""
        same_branch = (one for one in self.work if one.branch == checkpoint.branch)
        return [one for one in same_branch if time_of(one) > time_of(checkpoint)]

    def open_handoffs(self, *, merged: bool = False) -> list[Checkpoint]:
        """Those that are not accepted, written again or carried on by their receiver."""
        return [
            one
            for one in self.checkpoints.values()
            if one.type == "handoff" and not self.acceptances(one) and self.is_merged(one) == merged
            if not any(self._replaces(later, one) for later in self.after(one))
        ]

    def standing_reviews(self) -> list[Checkpoint]:
        """Reviews of unmerged work that still apply. An approval ends with its reviewer's next
        review or a newer checkpoint, and a request for changes with its reviewer's approval."""
        found = []
        for subject in self.checkpoints.values():
            reviews = [] if self.is_merged(subject) else self.reviews(subject)
            for place, one in enumerate(reviews, 1):
                later = [
                    other for other in reviews[place:] if same_person(other.person, one.person)
                ]
                if one.verdict == "approved":
                    stands = not (later or self.is_answered(one))
                else:
                    stands = all(other.verdict != "approved" for other in later)
                if stands:
                    found.append(one)
        return found

    def is_answered(self, review: Checkpoint) -> bool:
        """Whether the work that it is about has had a checkpoint since."""
        subject = self.checkpoints.get(review.answers or "")
        return subject is not None and any(
            time_of(one) > time_of(review) and self._is_same_work(one, subject)
            for one in self.after(subject)
        )

    def _is_same_work(self, later: Checkpoint, earlier: Checkpoint) -> bool:
        """On a main line, people work side by side on different things."""
        return earlier.branch not in self.main_lines or same_person(later.person, earlier.person)

    def _replaces(self, later: Checkpoint, handoff: Checkpoint) -> bool:
        if same_person(later.person, handoff.person):
            return (later.type, later.to) == (handoff.type, handoff.to)
        return is_for(later.person, handoff) and self._is_same_work(later, handoff)


def read_repository(
    checkout: Checkout,
    since: str = "",
    reader: Callable[[bytes, str], Checkpoint] = read_checkpoint,
) -> CheckpointRepository:
    """Takes at most five git processes. Files named for a day before `since` are passed over."""

    def wanted(name: str) -> bool:
        return is_checkpoint_name(name) and name >= since

    found: dict[str, Checkpoint] = {}
    refs: dict[str, set[str]] = {}
    problems: dict[str, str] = {}
    parsed: dict[bytes, Checkpoint] = {}

    def add(name: str, content: bytes | None, holders: Iterable[str]) -> None:
        if content is None:
            raise UnreadableError("it is a link, too large, or not in this clone.")
        if content not in parsed:
            parsed[content] = reader(content, f"{FOLDER}/{name}")
        checkpoint = found.setdefault(parsed[content].id, parsed[content])
        refs.setdefault(checkpoint.id, set()).update(holders)

    folder = os.path.join(checkout.root, *FOLDER.split("/"))
    for name in filter(wanted, names_in(folder)):
        try:
            if content := read_bytes(os.path.join(folder, name), MAX_CHECKPOINT_BYTES):
                add(name, content, ())
        except UnreadableError as error:
            problems[name] = str(error)
    for file in files_on_branches(checkout, FOLDER, wanted, MAX_CHECKPOINT_BYTES):
        try:
            add(file.name, file.content, file.refs)
        except UnreadableError as error:
            problems[file.name] = str(error)
    in_order = sorted(found.values(), key=lambda one: (time_of(one), one.id))
    answers: dict[str, list[Checkpoint]] = {}
    for checkpoint in in_order:
        if checkpoint.answers:
            answers.setdefault(checkpoint.answers, []).append(checkpoint)
    return CheckpointRepository(
        {one.id: one for one in in_order},
        refs,
        answers,
        [Problem(one_line(f"{FOLDER}/{name}"), cause) for name, cause in problems.items()],
        main_refs(checkout) if checkout.git_folder else frozenset(),
    )


def recent_headers(checkout: Checkout, store: Store) -> CheckpointRepository:
    """The recent checkpoints without their bodies, which makes them small enough to cache."""
    known = store.index.get(_HEADERS) or {}
    used: dict[str, Checkpoint | None] = {}

    def read(content: bytes, path: str) -> Checkpoint:
        name = f"{zlib.crc32(content):08x}{len(content)}"
        header = used[name] = known.get(name)
        if name not in known:
            whole = read_checkpoint(content, path)
            header = used[name] = whole._replace(
                message=whole.headline[:200],
                items=(),
                entries=(),
                body="",
                path="",
                covered=(),
                unlisted=(),
            )
        if header is None:
            raise UnreadableError("it could not be read before.")
        return header

    repository = read_repository(checkout, first_recent_day(store.clock()), read)
    store.index.put(_HEADERS, used)
    return repository


def with_rules(
    checkout: Checkout, repository: CheckpointRepository, checkpoint: Checkpoint
) -> Checkpoint:
    """With entries for the rules that it names and does not copy, from the branches that hold it.

    Rules whose files are in this working tree are passed over. The body stays as it was written.
    """
    wanted = set(checkpoint.items) - {entry.item for entry in checkpoint.entries}
    refs = repository.refs.get(checkpoint.id, set())
    if not (wanted and refs):
        return checkpoint
    files = files_on_branches(checkout, RULES_FOLDER, is_checkpoint_name, MAX_CHECKPOINT_BYTES)
    # Its own branch comes last, so that its version of a rule wins.
    files.sort(key=lambda one: any(ref.endswith(f"/{checkpoint.branch}") for ref in one.refs))
    rules: dict[str, Item] = {}
    for name, content, holders in files:
        is_here = os.path.lexists(os.path.join(checkout.root, RULES_FOLDER, name))
        rule = parse_item(content, "rule", name) if holders & refs and not is_here else None
        if rule and rule.id in wanted:
            rules[rule.id] = rule
    entries = (
        entry_for(rule, CONSTRAINTS)
        for rule in rules.values()
        if section_of(rule) == CONSTRAINTS and not rule.private
    )
    return checkpoint._replace(entries=(*checkpoint.entries, *entries))


def parse_item(content: bytes | None, kind: Kind, name: str) -> Item | None:
    """The item in a file that was read from git. None if it has none, or is not text."""
    try:
        return read_item(unix_lines(decode(content).text), kind, name).item if content else None
    except UnreadableError:
        return None


def read_file(folder: str, name: str, shown_folder: str = FOLDER) -> Checkpoint | None:
    """None if it is gone or cannot be read, which `read_repository` reports."""
    try:
        content = read_bytes(os.path.join(folder, name), MAX_CHECKPOINT_BYTES)
        return None if content is None else read_checkpoint(content, f"{shown_folder}/{name}")
    except UnreadableError:
        return None


def time_of(checkpoint: Checkpoint) -> float:
    return epoch(checkpoint.created) or 0.0


# Which checkpoints have outlived their use.


def is_recent(checkpoint: Checkpoint, now: float) -> bool:
    return time_of(checkpoint) > now - _LIFETIME_DAYS * DAY


def first_recent_day(now: float) -> str:
    """As it starts a file's name."""
    return iso(now - _LIFETIME_DAYS * DAY)[:10]


def expired_automatic(times: Mapping[str, float], now: float) -> list[str]:
    """Of the automatic ones: all but the newest few and each recent day's last."""
    newest_first = sorted(times, key=times.__getitem__, reverse=True)
    last_of_day = {times[one] // DAY: one for one in reversed(newest_first)}
    return [
        one
        for one in newest_first[_NEWEST_AUTOMATIC:]
        if one != last_of_day[times[one] // DAY] or now - times[one] > _AUTOMATIC_DAYS * DAY
    ]


def outlived(
    repository: CheckpointRepository, branches: frozenset[str], now: float
) -> list[tuple[Checkpoint, str]]:
    """Each with the reason. A living branch keeps its newest, with the answers to that."""
    newest = {one.branch: one.id for one in repository.work}
    found = []
    for checkpoint in repository.checkpoints.values():
        days = int((now - time_of(checkpoint)) // DAY)
        if days <= _LIFETIME_DAYS:
            continue
        # Twice, since an acceptance may answer a review.
        subject = repository.subject_of(repository.subject_of(checkpoint))
        if not subject.describes_work:
            why = "what it answers is gone"
        elif subject.branch not in branches:
            why = "its branch is gone" if subject.branch else "it was on no branch"
        elif newest[subject.branch] != subject.id:
            why = f"{subject.branch} has a newer checkpoint"
        else:
            continue
        found.append((checkpoint, f"{days} days old, and {why}"))
    return found


# Who is who, from git's user.name and user.email.


def same_person(one: Person, other: Person) -> bool:
    """Either is enough, since people commit under more than one address."""
    return any(
        mine and theirs and _folded(mine) == _folded(theirs)
        for mine, theirs in zip(one, other, strict=True)
    )


def address_of(person: Person) -> str | None:
    return f"{person.name or ''} <{person.email}>".strip() if person.email else person.name


def is_for(person: Person, checkpoint: Checkpoint) -> bool:
    """One that names nobody is for anyone."""
    return not checkpoint.to or is_addressed(person, checkpoint.to)


def is_addressed(person: Person, to: str) -> bool:
    """`to` may be a full name, a first name, a handle, an address, or `Name <address>`."""
    if both := _NAME_AND_ADDRESS.fullmatch(to):
        return same_person(person, Person(both[1].strip(), both[2]))
    words = _folded(person.name or "").split()
    email = _folded(person.email or "")
    mailbox = email.partition("@")[0]
    # A forge's private address is `1234+handle@...`, and a tagged one `name+tag@...`.
    untagged, _, tag = mailbox.partition("+")
    handle = tag if untagged.isdecimal() else untagged
    joined = (separator.join(words) for separator in (" ", "", "-", ".", "_"))
    return _folded(to).removeprefix("@") in {email, mailbox, handle, *words[:1], *joined} - {""}


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", " ".join(text.casefold().split()))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
