"""What the guards know when a tool call is about to happen."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from cockpit.model.items import Item


class GuardContext(NamedTuple):
    root: str
    items: Sequence[Item]
    session: str | None = None
    branch: str | None = None
    delivered: Container[str] = ()
    """Ids of the items that are in the listener's context."""
    given: Sequence[str] = ()
    """Keys of the advice that the listener has had."""
    unchanged: Container[str] = ()
    """Keys of the failures since which nothing is known to have changed."""
    ignores: Callable[[str], bool] = lambda _: False
    """Whether git ignores a path."""
    unapproved: Sequence[str] = ()
    """Files of rules and decisions that hold an agent's change, which no person has accepted."""

    def rules(self) -> list[Item]:
        return [item for item in self.items if item.kind == "rule" and in_force(item)]


def in_force(item: Item) -> bool:
    return item.status in ("open", "blocked")


def is_vouched_for(item: Item) -> bool:
    return item.source == "person" or bool(item.confirmed)
