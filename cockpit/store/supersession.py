"""Which items have been replaced, and by what."""

from collections.abc import Iterator, Mapping, Sequence

from cockpit.model.items import Item, Problem
from cockpit.store.proposals import is_persons

Links = dict[str, list[str]]


class Succession:
    """The `supersedes` links of a store, resolved.

    The links within a cycle retire nothing: to pick a winner would be a guess, and to retire
    them all could lose a rule.
    """

    def __init__(self, items: Sequence[Item]) -> None:
        successors = [item for item in items if item.supersedes]
        self.by_id = {item.id: item for item in items} if successors else {}
        links = self._links(successors)
        self.cycles: list[list[str]] = []
        self._heirs: Links = {}
        for group in _groups_successors_first(links):
            if len(group) > 1 or group[0] in links.get(group[0], ()):
                self.cycles.append(sorted(group))
            members = set(group)
            for old in group:
                direct = [new for new in links.get(old, ()) if new not in members]
                if heirs := {heir for new in direct for heir in self._heirs_through(new)}:
                    self._heirs[old] = sorted(heirs, key=self._standing)
        self.retired_by = {old: heirs[-1] for old, heirs in self._heirs.items()}

    def forks(self) -> Iterator[tuple[str, list[str]]]:
        """Each retired item that has several live successors, once for each such set."""
        seen = set()
        for old, heirs in self._heirs.items():
            if len(heirs) > 1:
                live = sorted(heir for heir in heirs if self.by_id[heir].live)
                if len(live) > 1 and tuple(live) not in seen:
                    seen.add(tuple(live))
                    yield old, live

    def rivals(self) -> dict[str, str]:
        """For each item in a cycle or a fork, one that it is at odds with."""
        groups = [*self.cycles, *(heirs for _, heirs in self.forks())]
        standing = ([one for one in group if one not in self.retired_by] for group in groups)
        return {
            one: group[place - 1]
            for group in standing
            if len(group) > 1
            for place, one in enumerate(group)
        }

    def _links(self, successors: list[Item]) -> Links:
        links: Links = {}
        for new in successors:
            vouched = new.source in ("person", "imported") or new.confirmed
            for old in new.supersedes:
                # Only a person retires these, even once an agent's proposal has been closed.
                if old in self.by_id and (vouched or not _needs_a_person(self.by_id[old])):
                    links.setdefault(old, []).append(new.id)
        return links

    def _heirs_through(self, new: str) -> Sequence[str]:
        if new in self._heirs:
            return self._heirs[new]
        return () if self.by_id[new].status == "proposed" else (new,)

    def _standing(self, item_id: str) -> tuple[bool, str, str]:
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
            succession.by_id[heirs[-1]].path,
            f"{' and '.join(heirs)} each replace {old}. Close one, or let one supersede the other.",
        )
        for old, heirs in succession.forks()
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
