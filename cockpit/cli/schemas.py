"""What `--json` promises. Output may hold more fields than these, but never fewer."""

from typing import Any

from pydantic import BaseModel, TypeAdapter

from cockpit.model.commands import Outcome
from cockpit.model.guards import Decision
from cockpit.model.items import Kind, Source, Status
from cockpit.model.sessions import Reason


class Evidence(BaseModel):
    session: str | None
    time: str | None
    command: str | None
    quote: str | None


class Item(BaseModel):
    id: str
    kind: Kind
    title: str
    body: str
    status: Status
    source: Source
    private: bool
    files: list[str]
    path: str | None
    evidence: list[Evidence]
    next: str | None
    check: str | None
    workaround: str | None
    supersedes: list[str]
    branch: str | None
    created: str | None


class Context(BaseModel):
    tokens: int | None
    window: int | None
    compacts_at: int | None
    assumed: bool
    compactions: int


class Session(BaseModel):
    agent: str
    id: str
    context: Context


class Prompt(BaseModel):
    reason: Reason
    message: str


class Problem(BaseModel):
    path: str
    message: str


class Overview(BaseModel):
    sessions: list[Session]
    items: list[Item]
    prompts: list[Prompt]
    problems: list[Problem]


class Command(BaseModel):
    command: str
    exit_code: int | None
    outcome: Outcome
    check: bool


class Inspection(Session):
    commands: list[Command]
    files_edited: list[str]
    items: list[Item]
    prompts: list[Prompt]
    skipped_lines: int


class LeftOut(BaseModel):
    id: str
    why: str


class Brief(BaseModel):
    text: str
    tokens: int
    budget: int
    over_budget: bool
    included: list[str]
    left_out: list[LeftOut]


class Answer(BaseModel):
    decision: Decision
    message: str


class Checkpoint(BaseModel):
    id: str
    author: str | None
    branch: str | None
    created: str
    message: str | None
    to: str | None
    path: str


class Review(BaseModel):
    checkpoints: list[Checkpoint]


SHAPES: dict[str, Any] = {
    **dict.fromkeys(("add", "show", "edit", "close", "reopen", "confirm", "decline", "pick"), Item),
    **dict.fromkeys(("list", "search", "import", "prune", "restore"), list[Item]),
    "status": Overview,
    "inspect": Inspection,
    "brief": Brief,
    "guard": Answer,
    **dict.fromkeys(("checkpoint", "handoff", "accept"), Checkpoint),
    "review": Review,
}


def schemas() -> dict[str, Any]:
    return {command: TypeAdapter(shape).json_schema() for command, shape in SHAPES.items()}
