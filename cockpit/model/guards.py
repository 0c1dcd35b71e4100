"""What a guard is asked, and what it answers."""

from typing import Literal, NamedTuple

Decision = Literal["allow", "reground", "block"]
Boundary = Literal[
    "first-edit", "risky-command", "final-answer", "scope-change", "agent-switch", "checkpoint"
]

Trigger = tuple[str, ...]
"""Pieces of text that are all present whenever some guard has something to say."""


class ToolCall(NamedTuple):
    """What a tool call is about to do."""

    cwd: str
    command: str | None = None
    files: tuple[str, ...] = ()
    """What it would change or remove, relative to the repo."""


class Advice(NamedTuple):
    key: str
    """Names this piece of advice, which a listener gets once."""
    boundary: Boundary
    text: str
    binding: bool = False
    """Whether it blocks in `enforce`."""
    item: str | None = None


class Answer(NamedTuple):
    decision: Decision = "allow"
    advice: tuple[Advice, ...] = ()

    @property
    def message(self) -> str:
        return "\n".join(f"cockpit: {advice.text}" for advice in self.advice)


NOT_RESTATED = "Its agent has not restated the objective and constraints."


class Hold(NamedTuple):
    """A session whose edits wait for a person."""

    session: str
    why: str
    restatement: str | None = None
    """The agent's objective and constraints, in its own words."""

    @property
    def summary(self) -> str:
        return f"Session {self.session[:8]} is paused after {self.why}."
