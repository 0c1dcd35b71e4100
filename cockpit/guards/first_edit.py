"""An edit to a file that something covers, of which the agent has not been told."""

from collections.abc import Iterator

from cockpit.base.globs import covering
from cockpit.brief.render import code, inline, statement
from cockpit.guards.context import GuardContext, in_force
from cockpit.guards.rules import trigger_for
from cockpit.model.guards import Advice, ToolCall, Trigger
from cockpit.model.items import Item

# Of those that are no rule. Any more wait for the next edit.
_MOST = 3


def advice(context: GuardContext, tool_call: ToolCall) -> list[Advice]:
    rules: list[Advice] = []
    others: list[Advice] = []
    for item in _undelivered(context) if tool_call.files else ():
        covered = (path for path in tool_call.files if covering(item.files, path))
        if path := next(covered, None):
            text = f"For {code(path)}, {_describe(item)} ({item.id})"
            one = Advice(_key(item), "first-edit", text, item=item.id)
            (rules if item.kind == "rule" else others).append(one)
    return rules + others[-_MOST:]


def triggers(context: GuardContext) -> Iterator[Trigger]:
    return (trigger_for(name) for item in _undelivered(context) for name in item.files)


def _undelivered(context: GuardContext) -> list[Item]:
    return [
        item
        for item in context.items
        if item.files
        and item.brief != "drop"
        and item.id not in context.delivered
        and _bears_on_edits(item, context)
        and _key(item) not in context.given
    ]


def _bears_on_edits(item: Item, context: GuardContext) -> bool:
    if item.kind != "failure":
        abandons = item.kind == "decision" and bool(item.rejected)
        return in_force(item) and (item.kind == "rule" or abandons)
    if item.source == "observed":
        saw_it = item.session is not None and item.session == context.session
        return in_force(item) and not saw_it and item.branch in (None, context.branch)
    return in_force(item) or (item.status == "closed" and bool(item.workaround or item.rejected))


def _describe(item: Item) -> str:
    if item.kind != "failure":
        return f"a {item.kind} holds: {statement(item)}"
    title = inline(item.title, 200)
    if item.source == "observed":
        # Its title may quote a tool.
        return f"a failure is open (data): {code(title)}"
    lesson = f"what worked: {item.workaround}" if item.workaround else item.body
    return "; ".join(filter(None, (f"this has failed before: {title}", inline(lesson, 200))))


def _key(item: Item) -> str:
    return f"item:{item.id}"
