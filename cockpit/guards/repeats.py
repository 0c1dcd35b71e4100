"""A command that has already failed, with nothing changed since or with a known way round."""

from collections.abc import Iterator

from cockpit.base.text import lazy_pattern
from cockpit.brief.render import code, inline, quotation
from cockpit.brief.select import is_open
from cockpit.guards.context import GuardContext
from cockpit.guards.prefilter import pieces
from cockpit.model.guards import Advice, ToolCall, Trigger
from cockpit.model.items import Item
from cockpit.shell.command import HARMLESS, LOOK_UPS
from cockpit.shell.parser import parse

_INCIDENTAL = (HARMLESS | LOOK_UPS | {"cd", "pushd"}) - {"export", "unset"}
# The same line may well work a moment later, or outside the agent's sandbox.
_TRANSIENT = lazy_pattern(
    r"(?i)not permitted|timed? ?out|connection|network|https://|rate limit|\.lock\b|in use"
)


def advice(context: GuardContext, tool_call: ToolCall) -> Iterator[Advice]:
    steps = _steps(tool_call.command or "")
    for item in _failures(context) if steps else ():
        if steps != _steps(item.command or ""):
            continue
        failed = f"{code(item.command or '', 100)} has already failed ({item.id})"
        if item.workaround:
            text = f"{failed}. What worked: {inline(item.workaround, 200)}"
        elif _filters(tool_call.command or "") == _filters(item.command or ""):
            error = f"; {quotation(item.error)}" if item.error else ""
            text = f"{failed}, and no change has been seen since{error}. Change something first."
        else:
            continue  # another look at the output
        yield Advice(_key(item), "risky-command", text, item=item.id)


def triggers(context: GuardContext) -> Iterator[Trigger]:
    for item in _failures(context):
        if steps := _steps(item.command or ""):
            yield tuple(pieces(" ".join(steps[0])))


def _failures(context: GuardContext) -> list[Item]:
    return [
        item
        for item in context.items
        if item.kind == "failure"
        and item.command
        and item.brief != "drop"
        and _would_recur(item, context)
        and _key(item) not in context.given
    ]


def _would_recur(item: Item, context: GuardContext) -> bool:
    if not item.workaround:
        lasting = not _TRANSIENT.search(item.error or "")
        return is_open(item) and item.key in context.unchanged and lasting
    # What was installed or started to get past it is probably still there.
    cured = not item.live and item.source == "observed" and not item.workaround.startswith("Use ")
    return item.status != "superseded" and not cured


def _steps(line: str) -> list[tuple[str, ...]]:
    """The commands that do the line's work, each with what launches it."""
    return [
        (*command.env, *(word for layer in command.wrappers for word in layer), *command.words)
        for command in parse(line)
        if not command.piped_into and command.program not in _INCIDENTAL
    ]


def _filters(line: str) -> list[tuple[tuple[str, ...], ...]]:
    return [command.filters for command in parse(line) if command.filters]


def _key(item: Item) -> str:
    return f"repeat:{item.id}"
