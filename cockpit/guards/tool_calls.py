"""The boundaries that a tool call can meet, and the triggers that let most calls skip them."""

from collections.abc import Iterable
from typing import Any

from cockpit.guards import denials, first_edit, repeats, risky, scope, unapproved
from cockpit.guards.scene import Scene
from cockpit.model.guards import Advice, Deed, Trigger


def advice(scene: Scene, deed: Deed) -> list[Advice]:
    denied = list(denials.advice(scene, deed))
    cited = {one.item for one in denied}
    # A rule's own words about a command say more than a general warning.
    warned = any(one.boundary == "risky-command" for one in denied)
    return [
        *denied,
        *(() if warned else risky.advice(scene, deed)),
        *unapproved.advice(scene, deed),
        *repeats.advice(scene, deed),
        *(one for one in first_edit.advice(scene, deed) if one.item not in cited),
        *scope.advice(scene, deed),
    ]


def triggers(scene: Scene, known_files: Iterable[str], *, enforcing: bool) -> dict[str, Any]:
    denied_files = _distinct(denials.triggers(scene, "deny_files", enforcing=enforcing))
    denied_commands = _distinct(denials.triggers(scene, "deny_commands", enforcing=enforcing))
    return {
        "denied_files": denied_files,
        "denied_commands": denied_commands,
        "files": _distinct(first_edit.triggers(scene)),
        "commands": _distinct(
            (*risky.triggers(scene), *repeats.triggers(scene), *unapproved.triggers(scene))
        ),
        "quiet_places": scope.quiet_places(scene, known_files),
    }


def _distinct(triggers: Iterable[Trigger]) -> list[Trigger]:
    return sorted(set(triggers))
