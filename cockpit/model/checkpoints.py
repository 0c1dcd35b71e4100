"""A checkpoint, and the files that answer one: each is a markdown file that is never rewritten."""

from typing import Literal, NamedTuple

from cockpit.model.items import Item
from cockpit.model.tree import Covered

Type = Literal["checkpoint", "handoff", "automatic", "acceptance", "review"]
Basis = Literal["observed", "claimed", "stated"]
"""Seen in a log or in git; said by an agent; said by a person."""
Judgement = Literal["approved", "changes-requested"]

OBJECTIVE = "Objective"
SAID = "Said later"
NEXT_STEP = "Next step"
CONSTRAINTS = "Constraints"
DONE = "Done"
CHECKS = "Checks"
FAILURES = "Failures"
GAPS = "Unverified"
HYPOTHESIS = "Hypothesis"
DEAD_ENDS = "Dead ends"
WORKAROUNDS = "Workarounds"
DECISIONS = "Decisions"
QUESTIONS = "Open questions"
LOOPS = "Loops"
DROPPED_RULES = "Dropped by a summary"
CODE = "Code"
LEFT_OUT = "Left out"
SECTIONS = (
    OBJECTIVE, SAID, NEXT_STEP, FAILURES, GAPS, LOOPS, DROPPED_RULES, CONSTRAINTS, QUESTIONS,
    HYPOTHESIS, DEAD_ENDS, WORKAROUNDS, DECISIONS, CHECKS, DONE, CODE, LEFT_OUT,
)  # fmt: skip

ANSWERS = "In answer to"
"""The one section of an acceptance or a review. It leads a reader to the work itself."""

SETTLED = "No longer open: "
"""Starts the line, under Done, of a failure that has been closed."""

FROM_CHECKPOINT = "checkpoint "
"""Starts the `origin` of a local item that `accept` took from a checkpoint's text."""


class Person(NamedTuple):
    """As git knows them."""

    name: str | None = None
    email: str | None = None

    @property
    def label(self) -> str:
        return self.name or self.email or "someone"


class Entry(NamedTuple):
    """One bullet of a checkpoint."""

    section: str
    text: str
    basis: Basis = "stated"
    item: str | None = None
    """The id of the item that it describes."""
    details: tuple[tuple[str, str], ...] = ()
    """Labels and values. A label comes once for each value of a list."""

    def detail(self, label: str) -> str | None:
        return next((value for name, value in self.details if name == label), None)

    @property
    def files(self) -> list[str]:
        return [value for label, value in self.details if label == "files"]

    @property
    def key(self) -> str:
        """The `key` of the finding that it describes, if it does."""
        return self.detail("key") or ""


class AcceptedWeakening(NamedTuple):
    """A person's confirmation that a file's checks were weakened on purpose."""

    path: str
    what: str
    by: str
    changes: tuple[str, ...] = ()
    """The identities of the weakenings that they saw."""


class RuleGiven(NamedTuple):
    """A rule as an agent was sent it."""

    id: str
    blob: str
    """Git's id for the rule's file as it then was."""
    title: str


class Checkpoint(NamedTuple):
    id: str
    type: Type
    created: str
    author: str | None = None
    email: str | None = None
    source: Literal["person", "agent", "observed"] = "person"
    branch: str | None = None
    commit: str | None = None
    to: str | None = None
    agent: str | None = None
    session: str | None = None
    answers: str | None = None
    """For an acceptance or a review, the id of what it answers."""
    verdict: Judgement | None = None
    items: tuple[str, ...] = ()
    message: str | None = None
    entries: tuple[Entry, ...] = ()
    body: str = ""
    """The markdown that `message` and `entries` were read from."""
    path: str = ""
    covered: tuple[Covered, ...] = ()
    """The content of the branch's files that passing checks ran over."""
    accepted: tuple[AcceptedWeakening, ...] = ()
    rules_given: tuple[RuleGiven, ...] = ()
    rules_raised: tuple[str, ...] = ()
    """The ids of the rules that a guard warned of or enforced."""
    unlisted: tuple[Entry, ...] = ()
    """Checks and closed failures that the body only counts."""

    @property
    def person(self) -> Person:
        return Person(self.author, self.email)

    @property
    def describes_work(self) -> bool:
        """Whether someone chose to write it, and not as an answer to another."""
        return self.type in ("checkpoint", "handoff")

    @property
    def headline(self) -> str:
        about = self.message or next((entry.text for entry in self.under(OBJECTIVE)), "")
        return about.partition("\n")[0]

    @property
    def keys(self) -> dict[str, str]:
        """By item id, what lets another clone's logs close the same finding."""
        return {one.item: one.key for one in self.entries if one.item and one.key}

    def under(self, section: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.section == section]

    @property
    def checks(self) -> list[Entry]:
        """Listed in the body or not."""
        return [entry for entry in (*self.unlisted, *self.entries) if entry.section == CHECKS]


def is_accepted_copy(item: Item) -> bool:
    """Whether `accept` made it, as a local copy of an item whose file is on another branch."""
    return item.local and (item.origin or "").startswith(FROM_CHECKPOINT)


def section_name(section: str) -> str:
    """As a person is shown it. Files keep the heading that every release reads."""
    return "Gaps" if section == GAPS else section
