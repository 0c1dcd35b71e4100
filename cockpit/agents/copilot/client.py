"""The tools that both the log and the hooks speak of."""

from cockpit.agents.adapter import Json
from cockpit.agents.fields import absolute, mapping, parse_object, text

SHELL_TOOLS = ("bash", "powershell")
EDIT_TOOLS = ("edit", "create")
PATCH_TOOL = "apply_patch"


def arguments_of(given: object) -> Json:
    """Some versions give them as JSON text, and a patch may be given bare."""
    if type(given) is str:
        return parse_object(given) or {"input": given}
    return mapping(given)


def target(arguments: Json, cwd: str) -> str | None:
    path = text(arguments.get("path"))
    return absolute(path, cwd) if path else None


def patch_in(arguments: Json) -> str:
    return text(arguments.get("input")) or text(arguments.get("patch"))
