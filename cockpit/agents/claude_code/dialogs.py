"""What the user says in Claude Code's dialogs, which the log has only as a tool's result."""

from collections.abc import Iterator

from cockpit.agents.adapter import Json
from cockpit.agents.fields import mapping, mappings, text
from cockpit.base.text import lazy_pattern
from cockpit.model.events import Happening, PlanApproved, PlanMade, UserAnswered, UserSaid

PLAN_TOOLS = ("ExitPlanMode", "exit_plan_mode")

_REFUSED = "The user doesn't want to"
_REASON = lazy_pattern(r"(?:the user said|the following reason for the rejection):\s")
# The client puts these in the user's mouth, and after their words.
_NOT_A_REASON = ("The user wants to clarify", "The user has indicated")
_AFTER_REASON = lazy_pattern(r"\n+(?:<system-reminder>|Note: The user's next message)")


def said_in_dialog(
    tool: str, arguments: Json, content: str, details: Json, failed: bool
) -> Iterator[Happening]:
    if tool in PLAN_TOOLS and (plan := text(details.get("plan")) or text(arguments.get("plan"))):
        yield PlanMade(plan)
        if not failed:
            path = text(details.get("filePath")) or text(arguments.get("planFilePath"))
            yield PlanApproved(plan, path or None)
    if failed and content.startswith(_REFUSED) and (opening := _REASON.search(content, 0, 400)):
        words = _AFTER_REASON.split(content[opening.end() :])[0].strip()
        if words and not words.startswith(_NOT_A_REASON):
            yield UserSaid(words, True, "plan" if tool in PLAN_TOOLS else "call")
    elif tool == "AskUserQuestion" and not failed:
        yield from _answers(details)


def _answers(details: Json) -> Iterator[UserAnswered]:
    answers, remarks = mapping(details.get("answers")), mapping(details.get("annotations"))
    asked = [text(one.get("question")) for one in mappings(details.get("questions"))]
    for question in dict.fromkeys([*asked, *answers]):
        chosen = text(answers.get(question)).strip()
        note = text(mapping(remarks.get(question)).get("notes")).strip()
        if answer := "; ".join(dict.fromkeys(filter(None, (chosen, note)))):
            yield UserAnswered(text(question), answer)
