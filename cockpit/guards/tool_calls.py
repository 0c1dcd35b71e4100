"""The boundaries that a tool call can meet, and the triggers that let most calls skip them."""

from collections.abc import Iterable
from typing import Any

from cockpit.guards import first_edit, repeats, risky, rules, scope
from cockpit.guards.context import GuardContext
from cockpit.model.guards import Advice, ToolCall, Trigger


def advice(scene: GuardContext, tool_call: ToolCall) -> list[Advice]:
    denied = list(rules.advice(scene, tool_call))
    cited = {one.item for one in denied}
    # A rule's own words about a command say more than a general warning.
    warned = any(one.boundary == "risky-command" for one in denied)
    return [
        *denied,
        *(() if warned else risky.advice(scene, tool_call)),
        *rules.unapproved_advice(scene, tool_call),
        *repeats.advice(scene, tool_call),
        *(one for one in first_edit.advice(scene, tool_call) if one.item not in cited),
        *scope.advice(scene, tool_call),
    ]


def triggers(scene: GuardContext, known_files: Iterable[str], *, enforcing: bool) -> dict[str, Any]:
    denied_files = _distinct(rules.triggers(scene, "deny_files", enforcing=enforcing))
    denied_commands = _distinct(rules.triggers(scene, "deny_commands", enforcing=enforcing))
    return {
        "denied_files": denied_files,
        "denied_commands": denied_commands,
        "files": _distinct(first_edit.triggers(scene)),
        "commands": _distinct(
            (
                *risky.risky_triggers(scene),
                *repeats.triggers(scene),
                *rules.unapproved_triggers(scene),
            )
        ),
        "quiet_places": scope.quiet_places(scene, known_files),
    }


def _distinct(triggers: Iterable[Trigger]) -> list[Trigger]:
    return sorted(set(triggers))
