"""What the brief's compiler is given besides the items, and what it gives back."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, TypedDict

if TYPE_CHECKING:  # a prompt hook that skips its full pass needs only the constants
    from cockpit.model.tasks import Task

# The scale of `Situation.relevance`, which runs from 0 to 1.
RELEVANT = 0.3
"""Enough to load a rule or a pointer that waits for its task."""
STRONGLY_RELEVANT = 0.5
"""Enough to add an item to a conversation that is under way."""

HOOK_BYTES = 9500
"""Past about 10,000 characters, a client may show the model only a preview."""


class Use(NamedTuple):
    """How much sessions have used an item. Delivery alone does not count."""

    times: int = 0
    """Sessions that were sent it and then worked on its files or ran its command."""
    passed: int = 0
    """How many of those went on to pass their checks."""
    last: float | None = None


class Recap(NamedTuple):
    """A branch's newest checkpoint, with its message, which no item holds."""

    time: float
    text: str
    claimed: bool
    path: str = ""


class Situation(NamedTuple):
    now: float
    budget: int = 1000
    task: str | None = None
    branch: str | None = None
    branches: frozenset[str] | None = None
    """Every local and remote-tracking branch, by its short name. None outside git."""
    subfolder: str = ""
    session: str | None = None
    """The session that the brief is for. None if any session, or a person, may read it."""
    occasion: str = ""
    """The client's name for how that session started, or `prompt` if it has had no brief yet."""
    follows: str | None = None
    """The session that was cleared to make way for it."""
    new_subject: bool = False
    """Whether `task` has a subject of its own, as "continue" has not."""
    tasks: Mapping[str, "Task"] = {}
    """What the logs said of recent work, by its item's id, or by its key once it is finished."""
    live_sessions: frozenset[str] = frozenset()
    files_in_play: tuple[str, ...] = ()
    relevance: Mapping[str, float] = {}
    """How well each item's text matches the task, by id."""
    use: Mapping[str, Use] = {}
    handed_over: frozenset[str] = frozenset()
    """Ids of the items in a checkpoint or an accepted handoff."""
    recap: Recap | None = None
    catching_up: bool = False
    stale: Mapping[str, str] = {}
    """Why an item may be out of date, by id."""
    for_hook: bool = False
    """Whether the text must also fit what an agent accepts from a hook."""


class Ruling(NamedTuple):
    """What one stage of the compiler did to one item."""

    id: str
    stage: str
    kept: bool
    why: str
    tokens: int = 0


class Brief(NamedTuple):
    text: str
    tokens: int
    """A cautious estimate, the same in every front end."""
    budget: int
    over_budget: bool = False
    included: tuple[str, ...] = ()
    rulings: tuple[Ruling, ...] = ()

    @property
    def left_out(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if not ruling.kept]


Generation = TypedDict(
    "Generation",
    {
        "text": str,
        # The title and next action of each item, to tell whether it has changed since.
        "items": dict[str, dict[str, str | None]],
        # The edits that earlier saves of this copy have made, and the id that each concerned.
        "taken": dict[str, str],
        # The whole of each text that was shown cut short.
        "cut short": dict[str, str],
    },
)
"""One version of HANDOFF.md as it was written, against which edits to it are read."""
