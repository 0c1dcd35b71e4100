"""What `--json` promises. Output may hold more fields than these, but never fewer."""

from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from cockpit.checkpoints.receipt import Coverage, ReceiptVerdict
from cockpit.model.commands import Outcome
from cockpit.model.events import Need
from cockpit.model.guards import Decision
from cockpit.model.items import Kind, Source, Status
from cockpit.model.sessions import Reason


def _published(name: str) -> str:
    """The suffix keeps these classes apart from the model's, and is not published."""
    return name.removesuffix("Json")


class _Generator(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        return _published(super().normalize_name(name))


class _Schema(BaseModel):
    model_config = ConfigDict(model_title_generator=lambda shape: _published(shape.__name__))


class EvidenceJson(_Schema):
    session: str | None
    time: str | None
    command: str | None
    quote: str | None


class ItemJson(_Schema):
    id: str
    kind: Kind
    title: str
    body: str
    status: Status
    source: Source
    private: bool
    files: list[str]
    path: str | None
    evidence: list[EvidenceJson]
    next: str | None
    check: str | None
    workaround: str | None
    supersedes: list[str]
    branch: str | None
    created: str | None


class ContextJson(_Schema):
    tokens: int | None
    window: int | None
    compacts_at: int | None
    assumed: bool
    compactions: int


class LimitJson(_Schema):
    name: str
    used_percent: float
    resets_at: str | None


class SessionJson(_Schema):
    agent: str
    id: str
    context: ContextJson
    needs: Need | None
    ended: bool
    repo: str
    failures: int
    gaps: int
    cost_usd: float | None
    limits: list[LimitJson]


class PromptJson(_Schema):
    reason: Reason
    message: str


class ProblemJson(_Schema):
    path: str
    message: str


class OverviewJson(_Schema):
    sessions: list[SessionJson]
    items: list[ItemJson]
    prompts: list[PromptJson]
    problems: list[ProblemJson]


class CommandJson(_Schema):
    command: str
    exit_code: int | None
    outcome: Outcome
    check: bool


class InspectionJson(SessionJson):
    commands: list[CommandJson]
    files_edited: list[str]
    items: list[ItemJson]
    prompts: list[PromptJson]
    skipped_lines: int


class LeftOutJson(_Schema):
    id: str
    why: str


class BriefJson(_Schema):
    text: str
    tokens: int
    budget: int
    over_budget: bool
    included: list[str]
    left_out: list[LeftOutJson]


class AnswerJson(_Schema):
    decision: Decision
    message: str


class CheckpointJson(_Schema):
    id: str
    author: str | None
    branch: str | None
    created: str
    message: str | None
    to: str | None
    path: str


class ReviewJson(_Schema):
    checkpoints: list[CheckpointJson]


class ChangedFileJson(_Schema):
    path: str
    state: Coverage


class CheckRunJson(_Schema):
    command: str
    outcome: Outcome
    time: str
    source: str


class WeakenedJson(_Schema):
    path: str
    what: str
    accepted_by: str | None


class ReceiptJson(_Schema):
    verdict: ReceiptVerdict
    base: str
    head: str
    files: list[ChangedFileJson]
    checks: list[CheckRunJson]
    weakened: list[WeakenedJson]


SHAPES: dict[str, Any] = {
    **dict.fromkeys(
        ("add", "show", "edit", "close", "reopen", "confirm", "decline", "pick"), ItemJson
    ),
    **dict.fromkeys(("list", "search", "import", "prune", "restore"), list[ItemJson]),
    "status": OverviewJson,
    "inspect": InspectionJson,
    "brief": BriefJson,
    "guard": AnswerJson,
    **dict.fromkeys(("checkpoint", "handoff", "accept"), CheckpointJson),
    "review": ReviewJson,
    "receipt": ReceiptJson,
}


def schemas() -> dict[str, Any]:
    return {
        command: TypeAdapter(shape).json_schema(schema_generator=_Generator)
        for command, shape in SHAPES.items()
    }
