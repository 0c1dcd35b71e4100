"""An item: one thing worth remembering, kept as one markdown file."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, get_args

Kind = Literal["work", "failure", "gap", "decision", "rule", "note"]
Status = Literal["proposed", "open", "blocked", "closed", "superseded"]
Source = Literal["observed", "person", "agent", "imported"]

KINDS: tuple[Kind, ...] = get_args(Kind)
STATUSES: tuple[Status, ...] = get_args(Status)
SOURCES: tuple[Source, ...] = get_args(Source)

# These belong to one worktree. The other kinds apply across the clone.
WORKTREE_KINDS: tuple[Kind, ...] = ("work", "failure", "gap")

# Tags that cockpit itself reads. People may add any others.
CLAIMED_NEXT = "claimed-next"
"""`next` is only what the agent said, in its last reply or its to-dos."""
REGRESSION = "regression"
"""A failure that had passed and came back."""
LESSON = "lesson"
"""A failure whose `workaround` stays worth telling once it is closed."""
QUIET = "quiet"
"""A failure or gap that still stands but is old: it is counted, and no longer listed."""
RESUMED = "resumed"
"""Work that another session carried on."""
DEAD_END = "dead-end"
"""An approach that was tried and given up."""
HYPOTHESIS = "hypothesis"
HANDOFF_TAG = "handoff"
"""On a note that points to a file of handoff notes. The brief has it whatever the task."""


class Evidence(NamedTuple):
    """Why cockpit says so: where in which log, and a short redacted quotation."""

    session: str | None = None
    time: str | None = None
    command: str | None = None
    quote: str | None = None
    agent: str | None = None
    line: int | None = None


class Item(NamedTuple):
    """Times are ISO 8601 in UTC. Paths are relative to the repo, with forward slashes."""

    id: str
    kind: Kind
    title: str
    body: str = ""
    status: Status = "open"
    source: Source = "person"
    private: bool = False
    created: str | None = None
    author: str | None = None
    branch: str | None = None
    files: tuple[str, ...] = ()
    next: str | None = None
    check: str | None = None
    """A shell command, run from the top of the repo, whose passing would close this item."""
    done_when: tuple[str, ...] = ()
    link: str | None = None
    command: str | None = None
    error: str | None = None
    area: str | None = None
    attempts: int = 0
    workaround: str | None = None
    rejected: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    deny_files: tuple[str, ...] = ()
    deny_commands: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    confirmed: str | None = None
    """When a person confirmed what an agent wrote or cockpit observed."""
    corrected: str | None = None
    """When a person last changed what it says."""
    closed: str | None = None
    """When it was last closed."""
    reopened: str | None = None
    picked: str | None = None
    """When a person chose this work as the task that the brief leads with."""
    brief: str | None = None
    """`pin` keeps it in the brief and `drop` keeps it out."""
    origin: str | None = None
    """For an imported item, the file and line that it came from."""
    key: str | None = None
    """Derived from what was observed, so that seeing it again makes no copy."""
    worktree: str | None = None
    """The linked worktree that a local item belongs to; None is the main checkout."""
    session: str | None = None
    seen: str | None = None
    """The time, to the millisecond, of the last observation that bore on it."""
    since: str | None = None
    """For a gap: changes up to this time were checked elsewhere, a person says."""
    evidence: tuple[Evidence, ...] = ()
    split: tuple[str, ...] = ()
    """For work: the times of the messages at which a person split off the rest as another task."""
    path: str = ""
    local: bool = False
    """Whether its file is in the local folder, which git does not carry."""

    @property
    def live(self) -> bool:
        return self.status not in ("closed", "superseded")

    @property
    def is_as_observed(self) -> bool:
        """Whether cockpit wrote it from the logs, and nobody has corrected it."""
        return self.source == "observed" and not self.corrected

    @property
    def failing(self) -> bool:
        """A dead end is a lesson: nothing waits to be fixed."""
        return self.kind == "failure" and self.live and DEAD_END not in self.tags

    @property
    def is_working_note(self) -> bool:
        """A hypothesis or an open question, which lasts as long as its branch's work."""
        if self.kind == "decision":
            return self.status == "proposed" and bool(self.branch)
        return self.kind == "note" and HYPOTHESIS in self.tags


class Problem(NamedTuple):
    """Something that cockpit could not read or reconcile, and left as it was."""

    path: str
    message: str


# Items as plain JSON values, for the index and the journal.

_DEFAULTS = Item._field_defaults
_LISTS = frozenset(name for name, default in _DEFAULTS.items() if default == ())


def item_record(item: Item) -> dict[str, Any]:
    """The fields that differ from their defaults."""
    return {name: value for name, value in item._asdict().items() if value != _DEFAULTS.get(name)}


def item_from(record: Mapping[str, Any]) -> Item:
    return Item(**field_values(record))


def field_values(record: Mapping[str, Any]) -> dict[str, Any]:
    """Fields that have been through JSON, with their tuples back."""
    values = dict(record)
    for name in _LISTS.intersection(values):
        many = values[name]
        values[name] = tuple(Evidence(*one) for one in many) if name == "evidence" else tuple(many)
    return values


def fields_of(item: Item, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(item, name) for name in names}


def differences(item: Item, wanted: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in wanted.items() if getattr(item, name) != value}


def handoff_title(path: str) -> str:
    """The same for an imported file and one that was found, so that the brief says it once."""
    return f"Notes from earlier work are in {path}"
