"""Guards for an edit: to a file that an item covers unknown to the agent, or outside the work."""

import posixpath
from collections.abc import Iterable, Iterator

from cockpit.base.globs import covering, covers
from cockpit.brief.render import code, inline, statement
from cockpit.brief.select import is_open
from cockpit.evidence.changes import is_test_file
from cockpit.guards.context import GuardContext
from cockpit.guards.rules import trigger_for
from cockpit.model.guards import Advice, ToolCall, Trigger
from cockpit.model.items import Item
from cockpit.model.tree import is_code

# An edit to a file that something covers, of which the agent has not been told.

# The most items, other than rules, that one edit is told of. The rest wait for the next.
_MOST_OTHERS = 3


def first_edit_advice(context: GuardContext, tool_call: ToolCall) -> list[Advice]:
    rules: list[Advice] = []
    others: list[Advice] = []
    for item in _undelivered(context) if tool_call.files else ():
        covered = (path for path in tool_call.files if covering(item.files, path))
        if path := next(covered, None):
            text = f"For {code(path)}, {_describe(item)} ({item.id})"
            one = Advice(_key(item), "first-edit", text, item=item.id)
            (rules if item.kind == "rule" else others).append(one)
    return rules + others[-_MOST_OTHERS:]


def first_edit_triggers(context: GuardContext) -> Iterator[Trigger]:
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
        return is_open(item) and (item.kind == "rule" or abandons)
    if item.source == "observed":
        saw_it = item.session is not None and item.session == context.session
        return is_open(item) and not saw_it and item.branch in (None, context.branch)
    return is_open(item) or (item.status == "closed" and bool(item.workaround or item.rejected))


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


# Edits that leave the area which the active work names.

_KEY = "scope:"


def scope_advice(context: GuardContext, tool_call: ToolCall) -> Iterator[Advice]:
    work = _active_work(context) if tool_call.files else []
    for path in tool_call.files if work else ():
        if _is_outside(path, work, context):
            latest = work[-1]
            area = ", ".join(map(code, list(dict.fromkeys(map(_area, latest.files)))[:3]))
            text = (
                f'{code(path)} lies outside the work in hand, "{inline(latest.title, 200)}" '
                f"({latest.id}), which is in {area}. Check that the task needs this change."
            )
            yield Advice(f"{_KEY}{latest.id}:{_top(path)}", "scope-change", text, item=latest.id)
            return


def allowed_paths(context: GuardContext, known_files: Iterable[str]) -> list[str] | None:
    """Files and folders in which an edit gets no advice. None if that is everywhere."""
    work = _active_work(context)
    if not work:
        return None
    allowed = {_area(name).strip("/") for item in work for name in item.files}
    allowed.update(path for path in known_files if not _is_outside(path, work, context))
    return sorted(allowed | _visited(work, context))


def _active_work(context: GuardContext) -> list[Item]:
    """Oldest first. Observed work names whatever was edited, so it sets no bounds by itself."""
    work = [
        item
        for item in context.items
        if item.kind == "work" and is_open(item) and item.branch in (None, context.branch)
    ]
    if picked := [item for item in work if item.picked]:
        work = [max(picked, key=lambda item: item.picked or "")]
    return [item for item in work if item.files and item.source != "observed"]


def _is_outside(path: str, work: list[Item], context: GuardContext) -> bool:
    """Tests, docs and what git ignores go with any work."""
    if not is_code(path) or is_test_file(path) or context.ignores(path):
        return False
    inside = any(covers(_area(name), path) for item in work for name in item.files)
    return not inside and _top(path) not in _visited(work, context)


def _visited(work: list[Item], context: GuardContext) -> set[str]:
    prefix = f"{_KEY}{work[-1].id}:"
    return {key.removeprefix(prefix) for key in context.given if key.startswith(prefix)}


def _area(name: str) -> str:
    """A file stands for its folder, unless that is the whole repo."""
    folder, last = posixpath.split(name.removeprefix("./"))
    return folder if folder and ("." in last or "*" in last) else name


def _top(path: str) -> str:
    return "/".join(path.split("/")[:-1][:2]) or path
