"""What an agent may not do to the store. This guards against accidents, not against malice."""

from collections.abc import Mapping
from typing import Any, Literal

from cockpit.agents.registry import in_agent_shell
from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.redaction import is_redacted, redact
from cockpit.model.items import Item
from cockpit.store.proposals import is_persons

Author = Literal["person", "agent"]

_ASK = "Ask the user to do it, in the panes or in their own terminal."


class ProposedError(CockpitError):
    """An agent's change was not made, and waits for a person."""


def who_is_acting(environ: Mapping[str, str]) -> Author:
    match environ.get("COCKPIT_ACTOR", ""):
        case "person":
            return "person"
        case "agent":
            return "agent"
        case "":
            return "agent" if in_agent_shell(environ) else "person"
        case other:
            raise UsageError(f"COCKPIT_ACTOR is {other!r}.", "Set it to person or agent.")


def without_secrets(actor: Author, value: Any) -> Any:
    """An agent may repeat a secret that it saw, and items get committed. A person's words stay."""
    if actor == "person":
        return value
    if isinstance(value, Mapping):
        return {name: without_secrets(actor, inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [without_secrets(actor, inner) for inner in value]
    return redact(value) if isinstance(value, str) else value


def require_person(actor: Author, deed: str) -> None:
    if actor != "person":
        raise CockpitError(f"Only a person can {deed}.", _ASK)


def needs_proposal(actor: Author, item: Item, changes: Mapping[str, Any]) -> bool:
    """Making an item private or shared is never proposed: `check_change` judges that."""
    return actor != "person" and is_persons(item) and bool(changes) and "private" not in changes


def check_change(actor: Author, item: Item, changes: Mapping[str, Any]) -> None:
    if actor == "person" or not changes:
        return
    own_proposal = item.status == "proposed" and item.source == "agent"
    if is_persons(item) or (item.kind == "rule" and not own_proposal):
        require_person(actor, f"change or retire the {item.kind} {item.id}")
    if item.kind == "rule" and changes.get("status") in ("open", "blocked"):
        require_person(actor, f"put the rule {item.id} in force")
    if changes.keys() & {"confirmed", "source", "picked"}:
        require_person(actor, f"vouch for {item.id}")
    if item.private and changes.get("private") is False:
        require_person(actor, f"share the private item {item.id}")
    hides = changes.keys() & {"check", "brief", "kind"} or not item._replace(**changes).live
    if item.source == "observed" and item.kind in ("failure", "gap") and item.live and hides:
        raise CockpitError(
            f"Only a passing check or a person can settle the observed {item.kind} {item.id}.",
            f"Run `{item.check}` until it passes."
            if item.check and not is_redacted(item.check)
            else _ASK,
        )
