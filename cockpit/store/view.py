"""The items as they stand, worked out from their files, and which have been replaced by what."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.text import digest, one_line
from cockpit.model.checkpoints import is_accepted_copy
from cockpit.model.items import WORKTREE_KINDS, Item, Problem, differences, field_values
from cockpit.store.item_files import LOCAL, FileKey, ItemFiles, shared_place
from cockpit.store.paths import id_from_path
from cockpit.store.proposals import Proposal, Proposals, is_persons, with_persons_versions
from cockpit.store.state import StateFile

# These would change a tracked file on every edit, and make two people's edits conflict.
LOCAL_FIELDS = frozenset(("closed", "corrected", "picked", "reopened"))

CORRECTABLE = ("title", "body", "files", "next", "check", "workaround")
"""The fields of a finding in which a person's words win over what is observed."""

_IN_FILE = "over"
"""In an override, a digest of what the item's file said of each field when that was set."""


class LocalOverrides:
    """By item id, the fields to show in place of those in its file."""

    def __init__(self, path: str, *, writable: bool) -> None:
        self.file = StateFile[dict[str, dict[str, object]]](path, dict, writable=writable)

    def __contains__(self, item_id: str) -> bool:
        return item_id in self.file.value

    def applied_to(self, item: Item) -> Item:
        if item.local or item.id not in self.file.value:
            return item
        return item._replace(**self._standing(item))

    def set(self, in_file: Item, fields: Mapping[str, object]) -> None:
        kept = differences(in_file, {**self._standing(in_file), **fields})
        yielding = [name for name in ("status", *CORRECTABLE) if name in kept]
        digests = {name: digest(getattr(in_file, name)) for name in yielding}
        self.file.value[in_file.id] = kept | ({_IN_FILE: digests} if digests else {})

    def names(self, item_id: str) -> frozenset[str]:
        return frozenset(self.file.value.get(item_id, ())) - {_IN_FILE}

    def _standing(self, in_file: Item) -> dict[str, Any]:
        """Once someone changes a field in the file, theirs is the newer word."""
        fields = field_values(self.file.value.get(in_file.id, {}))
        digests = fields.pop(_IN_FILE, {})
        if isinstance(digests, str):  # 0.1 saved only the status
            digests = {"status": digest(digests)}
        for name, then in digests.items():
            if digest(getattr(in_file, name)) != then:
                fields.pop(name, None)
        return fields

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


_ItemInFile = tuple[Item, FileKey]


def build_view(
    item_files: ItemFiles, overrides: LocalOverrides, proposals: Proposals, worktree: str | None
) -> View:
    own = item_files.own
    waiting = proposals.waiting(item_files.files, (own, LOCAL, shared_place(None)))
    found: list[_ItemInFile] = []
    problems: list[Problem] = []
    for key, (_, item, complaints, _) in with_persons_versions(item_files.files, waiting).items():
        if complaints and key[0] in (LOCAL, own):
            problems += [Problem(item_files.shown_path(key), cause) for cause in complaints]
        if item and item.private and key[0] == own:
            cause = (
                f"git can take it, though it says private. Run `cockpit edit {item.id} --private`."
            )
            problems.append(Problem(item.path, cause))
        if item and (key[0] == own or _applies_here(item, worktree)):
            found.append((overrides.applied_to(item), key))
    found.sort(key=lambda pair: (pair[0].created or "", pair[0].path))

    view = View({}, {}, {}, tuple(sorted(problems)), {})
    for (item, key), *copies in _grouped_by_key(_with_unique_ids(found, own)):
        view.items[item.id], view.files[item.id] = item, [key]
        for copy, copy_key in copies:
            view.aliases[copy.id] = item.id
            if not is_elsewhere(copy, worktree):
                view.files[item.id].append(copy_key)
    view.proposals.update(
        (one.kept.id, one) for one in waiting if one.key in view.files.get(one.kept.id, ())
    )
    return view


def is_elsewhere(item: Item, worktree: str | None) -> bool:
    """Whether it is a local item of another worktree."""
    return item.local and item.kind in WORKTREE_KINDS and item.worktree != worktree


def _applies_here(item: Item, worktree: str | None) -> bool:
    """For a local item, or one in the main checkout seen from a linked worktree."""
    if item.workaround and not item.live:
        return True
    return not is_elsewhere(item, worktree) if item.local else item.kind in ("rule", "decision")


def _with_unique_ids(found: list[_ItemInFile], own: str) -> list[_ItemInFile]:
    claims: dict[str, list[_ItemInFile]] = {}
    for pair in found:
        claims.setdefault(pair[0].id, []).append(pair)
    unique = []
    for claimants in claims.values():
        unique += _resolve_duplicates(claimants, own) if len(claimants) > 1 else claimants
    return unique


def _resolve_duplicates(claimants: list[_ItemInFile], own: str) -> list[_ItemInFile]:
    """The original keeps the id, and a copy becomes an item of its own."""
    claimants = [pair for pair in claimants if not is_accepted_copy(pair[0])] or claimants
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


def _originality(pair: _ItemInFile) -> tuple[bool, bool, int, str]:
    item, (_, path) = pair
    name = path.rpartition("/")[2]
    return item.local, not name.startswith(item.id), len(name), path


def _grouped_by_key(found: list[_ItemInFile]) -> Iterable[list[_ItemInFile]]:
    """The files of each item, starting with the one to show: a shared one, or the latest seen."""
    groups: dict[object, list[_ItemInFile]] = {}
    for pair in found:
        item = pair[0]
        groups.setdefault((item.kind, item.key) if item.key else item.id, []).append(pair)
    for group in groups.values():
        if len(group) > 1:
            group.sort(key=lambda pair: (not pair[0].local, pair[0].seen or ""), reverse=True)
    return groups.values()


# Which items have been replaced, and by what.

_Links = dict[str, list[str]]


class Succession:
    """The `supersedes` links of a store, resolved.

    The links within a cycle retire nothing: to pick a winner would be a guess, and to retire
    them all could lose a rule.
    """

    def __init__(self, items: Sequence[Item]) -> None:
        replacing = [item for item in items if item.supersedes]
        self.by_id = {item.id: item for item in items} if replacing else {}
        links = self._links(replacing)
        self.cycles: list[list[str]] = []
        self._successors: _Links = {}
        for group in _groups_successors_first(links):
            if len(group) > 1 or group[0] in links.get(group[0], ()):
                self.cycles.append(sorted(group))
            members = set(group)
            for old in group:
                direct = [new for new in links.get(old, ()) if new not in members]
                if newer := {one for new in direct for one in self._successors_through(new)}:
                    self._successors[old] = sorted(newer, key=self._precedence)
        self.retired_by = {old: newer[-1] for old, newer in self._successors.items()}

    def forks(self) -> Iterator[tuple[str, list[str]]]:
        """Each retired item that has several live successors, once for each such set."""
        seen = set()
        for old, newer in self._successors.items():
            if len(newer) > 1:
                live = sorted(one for one in newer if self.by_id[one].live)
                if len(live) > 1 and tuple(live) not in seen:
                    seen.add(tuple(live))
                    yield old, live

    def rivals(self) -> dict[str, str]:
        """For each item in a cycle or a fork, one that it is at odds with."""
        groups = [*self.cycles, *(newer for _, newer in self.forks())]
        standing = ([one for one in group if one not in self.retired_by] for group in groups)
        return {
            one: group[place - 1]
            for group in standing
            if len(group) > 1
            for place, one in enumerate(group)
        }

    def _links(self, replacing: list[Item]) -> _Links:
        links: _Links = {}
        for new in replacing:
            by_person = new.source in ("person", "imported") or new.confirmed
            for old in new.supersedes:
                # Only a person retires these, even once an agent's proposal has been closed.
                if old in self.by_id and (by_person or not _needs_a_person(self.by_id[old])):
                    links.setdefault(old, []).append(new.id)
        return links

    def _successors_through(self, new: str) -> Sequence[str]:
        if new in self._successors:
            return self._successors[new]
        return () if self.by_id[new].status == "proposed" else (new,)

    def _precedence(self, item_id: str) -> tuple[bool, str, str]:
        item = self.by_id[item_id]
        return item.live, item.created or "", item_id


def _needs_a_person(item: Item) -> bool:
    return item.kind == "rule" or is_persons(item)


def retired_by(items: Sequence[Item]) -> dict[str, str]:
    """Each replaced item's id, with the id of the item at the end of its chain."""
    return Succession(items).retired_by


def supersession_problems(items: Sequence[Item]) -> list[Problem]:
    succession = Succession(items)
    problems = [
        Problem(
            succession.by_id[cycle[0]].path,
            f"`supersedes` goes round in a circle through {', '.join(cycle)}, so it retires none "
            "of them. Remove it from the one that should go.",
        )
        for cycle in succession.cycles
    ]
    problems += [
        Problem(
            succession.by_id[newer[-1]].path,
            f"{' and '.join(newer)} each replace {old}. Close one, or let one supersede the other.",
        )
        for old, newer in succession.forks()
    ]
    return problems


def _groups_successors_first(links: Mapping[str, list[str]]) -> Iterator[list[str]]:
    """Strongly connected components, by the path-based method. Chains can outrun recursion."""
    place: dict[str, int] = {}
    done: set[str] = set()
    path: list[str] = []
    starts: list[int] = []
    walk: list[tuple[str | None, Iterator[str]]] = [(None, iter(sorted(links)))]
    while walk:
        node, onward = walk[-1]
        for other in onward:
            if other not in place:
                place[other] = len(path)
                starts.append(len(path))
                path.append(other)
                walk.append((other, iter(links.get(other, ()))))
                break
            while other not in done and starts[-1] > place[other]:
                starts.pop()
        else:
            walk.pop()
            if node is not None and starts[-1] == place[node]:
                group = path[starts.pop() :]
                del path[place[node] :]
                done.update(group)
                yield group
