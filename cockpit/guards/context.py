"""What the guards know when a tool call is about to happen."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from cockpit.brief.select import in_force
from cockpit.model.items import Item
from cockpit.store.store import Store


class GuardContext(NamedTuple):
    root: str
    items: Sequence[Item]
    session: str | None = None
    branch: str | None = None
    delivered: Container[str] = ()
    """Ids of the items that are in the recipient's context."""
    given: Sequence[str] = ()
    """Keys of the advice that the recipient has had."""
    unchanged: Container[str] = ()
    """Keys of the failures since which nothing is known to have changed."""
    ignores: Callable[[str], bool] = lambda _: False
    """Whether git ignores a path."""
    unapproved: Sequence[str] = ()
    """Files of rules and decisions that hold an agent's change, which no person has accepted."""

    def rules(self) -> list[Item]:
        return [item for item in self.items if in_force(item)]


def unapproved_files(store: Store) -> list[str]:
    """Those that git would carry to the team as a person's word, though they are an agent's."""
    view, files, paths = store.view, store.files, []
    for proposal in view.proposals.values():
        if proposal.in_file and not proposal.kept.local:
            moved = proposal.present(files)[1]
            paths += [proposal.kept.path, *([moved.path] if moved else [])]
    for item in view.items.values():
        if (item.source, item.status, item.local) == ("agent", "proposed", False):
            file = files.get(view.files[item.id][0])
            if file and file.item and file.item.status != "proposed":
                paths.append(item.path)
    return list(dict.fromkeys(paths))
