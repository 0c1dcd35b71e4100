"""The items as one worktree sees them: with its local overrides, and one for each id."""

from collections.abc import Mapping
from typing import NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line
from cockpit.model.checkpoints import is_stand_in
from cockpit.model.items import WORKTREE_KINDS, Item, Problem, field_values
from cockpit.store.item_files import LOCAL, FileKey, ItemFiles, shared_place
from cockpit.store.paths import id_from_path
from cockpit.store.proposals import Files, Proposal, Proposals, with_persons_versions
from cockpit.store.state import StateFile

# These would change a tracked file on every edit, and make two people's edits conflict.
LOCAL_FIELDS = frozenset(("closed", "corrected", "picked", "reopened"))

_STATUS_SEEN_OVER = "over"


class LocalOverrides:
    """By item id, the fields to show in place of those in its file."""

    def __init__(self, path: str, *, writable: bool) -> None:
        self.file = StateFile[dict[str, dict[str, object]]](path, dict, writable=writable)

    def __contains__(self, item_id: str) -> bool:
        return item_id in self.file.value

    def applied_to(self, item: Item) -> Item:
        if item.local or item.id not in self:
            return item
        fields = field_values(self.file.value[item.id])
        # Once someone changes the status in the file, theirs is the newer word.
        if fields.pop(_STATUS_SEEN_OVER, None) != item.status:
            fields.pop("status", None)
        return item._replace(**fields)

    def set(self, in_file: Item, fields: Mapping[str, object]) -> None:
        merged = {**self.file.value.get(in_file.id, {}), **fields}
        if "status" in fields:
            merged[_STATUS_SEEN_OVER] = in_file.status
        self.file.value[in_file.id] = {
            name: value
            for name, value in merged.items()
            if name == _STATUS_SEEN_OVER or value != getattr(in_file, name)
        }

    def clear(self, item_id: str) -> None:
        self.file.value.pop(item_id, None)


# Several files may hold one item, or claim one id.


class View(NamedTuple):
    items: dict[str, Item]
    """By id, oldest first."""
    files: dict[str, list[FileKey]]
    """By id: the file that is shown, then any others with the same `key`."""
    aliases: dict[str, str]
    """The ids in those other files."""
    problems: tuple[Problem, ...]
    proposals: dict[str, Proposal]
    """By id: an agent's change that waits for a person. `items` has the person's version."""

    def find(self, prefix: str) -> Item:
        ids = {**self.aliases, **{item_id: item_id for item_id in self.items}}
        if prefix in ids:
            return self.items[ids[prefix]]
        wanted = prefix.lower()
        matches = sorted({ids[name] for name in ids if wanted and name.lower().startswith(wanted)})
        if len(matches) == 1:
            return self.items[matches[0]]
        if matches:
            some = ", ".join(matches[:6]) + (", …" if len(matches) > 6 else "")
            raise CockpitError(f"The id {prefix} is ambiguous: {some}.", "Type more of it.")
        for problem in self.problems:
            if wanted and problem.path.rpartition("/")[2].lower().startswith(wanted):
                raise CockpitError(f"Cannot read {problem.path}: {problem.message}")
        raise CockpitError(
            f"No item has the id {one_line(prefix)!r}.", "Run `cockpit list --all` to see the ids."
        )


def build_view(
    item_files: ItemFiles, overrides: LocalOverrides, proposals: Proposals, worktree: str | None
) -> View:
    waiting = proposals.waiting(item_files.files, (item_files.own, LOCAL, shared_place(None)))
    view = _view_of(
        with_persons_versions(item_files.files, waiting), item_files, overrides, worktree
    )
    view.proposals.update(
        (one.kept.id, one) for one in waiting if one.key in view.files.get(one.kept.id, ())
    )
    return view


def _view_of(
    files: Files, item_files: ItemFiles, overrides: LocalOverrides, worktree: str | None
) -> View:
    found: list[tuple[Item, FileKey]] = []
    problems: list[Problem] = []
    for key, (_, item, complaints, _) in files.items():
        if complaints and key[0] in (LOCAL, item_files.own):
            problems += [Problem(item_files.shown_path(key), cause) for cause in complaints]
        if item and (key[0] == item_files.own or _applies_here(item, worktree)):
            found.append((overrides.applied_to(item), key))
    found.sort(key=lambda pair: (pair[0].created or "", pair[0].path))

    view = View({}, {}, {}, tuple(sorted(problems)), {})
    for group in _grouped(_with_unique_ids(found, item_files.own)):
        if len(group) > 1:
            group.sort(key=lambda pair: (not pair[0].local, pair[0].seen or ""), reverse=True)
            view.aliases.update((copy.id, group[0][0].id) for copy, _ in group[1:])
        item = group[0][0]
        view.items[item.id] = item
        view.files[item.id] = [
            key for copy, key in group if copy is item or not _is_elsewhere(copy, worktree)
        ]
    return view


def _is_elsewhere(item: Item, worktree: str | None) -> bool:
    return item.local and item.kind in WORKTREE_KINDS and item.worktree != worktree


def _applies_here(item: Item, worktree: str | None) -> bool:
    """For a local item, or one in the main checkout seen from a linked worktree."""
    if item.workaround and not item.live:
        return True
    return not _is_elsewhere(item, worktree) if item.local else item.kind in ("rule", "decision")


def _with_unique_ids(found: list[tuple[Item, FileKey]], own: str) -> list[tuple[Item, FileKey]]:
    claims: dict[str, list[tuple[Item, FileKey]]] = {}
    for pair in found:
        claims.setdefault(pair[0].id, []).append(pair)
    unique = []
    for claimants in claims.values():
        if len(claimants) > 1:
            claimants = _resolve_duplicates(claimants, own)
        unique += claimants
    return unique


def _resolve_duplicates(
    claimants: list[tuple[Item, FileKey]], own: str
) -> list[tuple[Item, FileKey]]:
    """The original keeps the id, and a copy becomes an item of its own."""
    claimants = [pair for pair in claimants if not is_stand_in(pair[0])] or claimants
    here = [pair for pair in claimants if pair[1][0] in (own, LOCAL)]
    in_main = [pair for pair in claimants if pair not in here]
    if in_main and (not here or not in_main[0][0].live):
        # A branch's older copy must not keep alive what the main checkout has retired.
        here = in_main
    here.sort(key=_originality)
    copies = [
        (item._replace(id=id_from_path(item.kind, key[1]), key=None), key) for item, key in here[1:]
    ]
    return [here[0], *copies]


def _originality(pair: tuple[Item, FileKey]) -> tuple[bool, bool, int, str]:
    item, (_, path) = pair
    name = path.rpartition("/")[2]
    return item.local, not name.startswith(item.id), len(name), path


def _grouped(found: list[tuple[Item, FileKey]]) -> list[list[tuple[Item, FileKey]]]:
    groups: dict[object, list[tuple[Item, FileKey]]] = {}
    for pair in found:
        item = pair[0]
        groups.setdefault((item.kind, item.key) if item.key else item.id, []).append(pair)
    return list(groups.values())
