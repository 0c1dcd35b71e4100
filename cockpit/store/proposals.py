"""Changes that an agent made, or asked for, to a person's rule or decision.

Watching writes no tracked file, so the person's version is kept in the local folder and shown in
place of the agent's until a person accepts or declines the change.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cockpit.model.items import Item, differences, item_from, item_record
from cockpit.store.item_files import FileKey, ItemFile
from cockpit.store.state import StateFile

Files = Mapping[FileKey, ItemFile]


class Proposal(NamedTuple):
    key: FileKey
    """The person's file."""
    kept: Item
    wanted: Item | None
    """None for a deletion."""
    text: str | None
    """The person's file as it was. None if the agent only asked, and the file is untouched."""
    time: float
    session: str | None = None
    branch: str | None = None
    how: str = ""
    """The command that made the change, redacted."""
    ended: bool = False
    """The file has moved on. It is remembered in case that proves to be an agent's doing too."""

    @property
    def in_file(self) -> bool:
        return self.text is not None

    @property
    def changes(self) -> dict[str, Any]:
        return _changes_between(self.kept, self.wanted) if self.wanted else {}

    def present(self, files: Files) -> tuple[FileKey, Item | None]:
        return present_version(files, self.key, self.kept.id)

    def matches(self, files: Files) -> bool:
        """Whether the file is as the agent left it."""
        return same(self.present(files)[1], self.wanted if self.in_file else self.kept)


class _SavedProposal(NamedTuple):
    """A `Proposal` with its items' fields by name, so that it outlasts a change to `Item`."""

    key: FileKey
    kept: dict[str, object]
    wanted: dict[str, object] | None
    text: str | None
    time: float
    session: str | None
    branch: str | None
    how: str
    ended: bool


class Proposals:
    """One table for the clone, since the main checkout's rules apply in every worktree."""

    def __init__(self, path: str, *, writable: bool) -> None:
        self.file = StateFile[dict[str, _SavedProposal]](path, dict, writable=writable)

    @property
    def stamp(self) -> str:
        return self.file.stamp

    def __iter__(self) -> Iterator[Proposal]:
        for one in list(self.file.value.values()):
            wanted = item_from(one.wanted) if one.wanted else None
            yield Proposal(one.key, item_from(one.kept), wanted, *one[3:])

    def get(self, place: str, item_id: str) -> Proposal | None:
        return next((one for one in self if (one.key[0], one.kept.id) == (place, item_id)), None)

    def put(self, proposal: Proposal) -> None:
        wanted = item_record(proposal.wanted) if proposal.wanted else None
        saved = _SavedProposal(proposal.key, item_record(proposal.kept), wanted, *proposal[3:])
        self.file.value[_name(proposal)] = saved
        self.file.save()

    def drop(self, proposal: Proposal) -> None:
        self.file.value.pop(_name(proposal), None)
        self.file.save()

    def waiting(self, files: Files, places: tuple[str, ...]) -> list[Proposal]:
        return [
            one for one in self if one.key[0] in places and not one.ended and one.matches(files)
        ]


def with_persons_versions(files: Files, waiting: list[Proposal]) -> Files:
    if not waiting:
        return files
    shown = dict(files)
    for proposal in waiting:
        if proposal.in_file:
            shown.pop(proposal.present(files)[0], None)
            shown[proposal.key] = ItemFile("", proposal.kept)
    return shown


def present_version(files: Files, key: FileKey, item_id: str) -> tuple[FileKey, Item | None]:
    """What has become of that file: it may have moved, or been written again with no id."""
    here = files[key].item if key in files else None
    if here is None or here.id != item_id:
        for other, file in files.items():
            if other[0] == key[0] and file.item and file.item.id == item_id:
                return other, file.item
    return key, here


def is_persons(item: Item) -> bool:
    """Whether it is a rule or decision that only a person may change."""
    by_person = item.source in ("person", "imported") or bool(item.confirmed or item.corrected)
    if item.kind == "rule":
        return by_person or item.status == "open"
    return by_person and item.kind == "decision"


def _changes_between(old: Item, new: Item) -> dict[str, Any]:
    return differences(old, new._replace(path=old.path)._asdict())


def same(one: Item | None, other: Item | None) -> bool:
    return not _changes_between(one, other) if one and other else one is other


def _name(proposal: Proposal) -> str:
    return f"{proposal.key[0]} {proposal.kept.id}"
