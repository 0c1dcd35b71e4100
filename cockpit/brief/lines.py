"""Puts one item into words."""

from collections.abc import Iterator, Sequence
from typing import Any

from cockpit.base.redaction import is_redacted, redact
from cockpit.brief.focus import Focus, is_lesson
from cockpit.brief.form import SEPARATOR, bullet, code, inline, quotation
from cockpit.brief.gather import PROCEDURE, SKILL, is_pointer
from cockpit.model.items import CLAIMED_NEXT, REGRESSION, Item

_TITLE = 200
_DETAIL = 200
_WORKAROUND = 250
_RULE_BODY = 600
_PRINTED = ("title", "body", "next", "check", "command", "error", "workaround")


def line(item: Item, focus: Focus, *, full: bool = False) -> str:
    """Its bullet. `full` adds what is good to know: its reasons, its hypothesis, its criteria."""
    item = _without_secrets(item)
    details = list(_work(item, focus) if item.kind == "work" else _DETAILS[item.kind](item))
    if full:
        details += _background(item, focus)
    details += _marks(item, focus)
    return bullet(item, inline(item.title, None if item.kind == "rule" else _TITLE), details)


def statement(item: Item) -> str:
    """A rule or a decision in full, outside any brief."""
    item = _without_secrets(item)
    terms = _rule(item) if item.kind == "rule" else _decision(item)
    body = "" if item.source == "observed" else inline(item.body, _RULE_BODY)
    return SEPARATOR.join(filter(None, (inline(item.title, 2 * _RULE_BODY), *terms, body)))


def _without_secrets(item: Item) -> Item:
    """An agent can write a file directly, and an older release hid less. A person's words stay."""
    if item.source == "person" or item.corrected:
        return item
    texts: dict[str, Any] = {
        name: redact(text) for name in _PRINTED if (text := getattr(item, name))
    }
    return item._replace(**texts)


def _work(item: Item, focus: Focus) -> Iterator[str]:
    if item.status == "blocked":
        yield "blocked"
    if item.next:
        label = "next (claimed)" if CLAIMED_NEXT in item.tags else "next"
        yield f"{label}: {inline(item.next, _DETAIL)}"
    if item is focus.lead and item.files:
        yield f"start from {_some(item.files, 5)}"
    if item.branch and focus.situation.branch not in (None, item.branch):
        yield f"on branch {code(item.branch, 60)}"
    if focus.held_elsewhere(item):
        yield "a live session holds this"


def _failure(item: Item) -> Iterator[str]:
    if not is_lesson(item):
        if item.command and item.command not in item.title:
            yield f"from {code(item.command)}"
        if item.attempts > 1:
            yield f"{item.attempts} attempts"
        if REGRESSION in item.tags:
            yield "had passed before"
        if item.error and item.error not in item.title:
            yield quotation(item.error)
    if item.workaround:
        yield f"what worked: {inline(item.workaround, _WORKAROUND)}"


def _gap(item: Item) -> Iterator[str]:
    if unnamed := [name for name in item.files if name not in item.title]:
        yield _some(unnamed, 3)
    if item.check and not is_redacted(item.check):
        yield f"check with {code(item.check)}"


def _decision(item: Item) -> Iterator[str]:
    if item.rejected:
        yield f"rejected: {inline('; '.join(item.rejected), _DETAIL)}"


def _rule(item: Item) -> Iterator[str]:
    if item.files:
        yield f"for {_some(item.files, 8)}"
    if item.deny_files:
        yield f"do not edit {_some(item.deny_files, 8)}"
    if item.deny_commands:
        yield f"do not run {_some(item.deny_commands, 8)}"


def _note(item: Item) -> Iterator[str]:
    if places := (*item.files, *filter(None, [item.link])):
        yield f"see {_some(places, 3)}"
    elif is_pointer(item):
        yield f"see {code(f'cockpit show {item.id}')}"


_DETAILS = {
    "failure": _failure,
    "gap": _gap,
    "decision": _decision,
    "rule": _rule,
    "note": _note,
}


def _background(item: Item, focus: Focus) -> Iterator[str]:
    if item.kind == "work" and item is not focus.lead:
        return
    if item.done_when:
        yield f"done when: {inline('; '.join(item.done_when), 2 * _DETAIL)}"
    if item.link and item.kind != "note":
        yield f"see {code(item.link)}"
    # An observed item's body may quote a tool, and a procedure's is read when it is needed.
    withheld = item.source == "observed" or SKILL in item.tags or PROCEDURE in item.tags
    if not withheld and not is_lesson(item):
        limit = _RULE_BODY if item.kind == "rule" or item is focus.lead else _DETAIL
        if body := inline(item.body, limit):
            yield body


def _marks(item: Item, focus: Focus) -> Iterator[str]:
    if item.id in focus.rivals:
        yield f"at odds with {inline(focus.rivals[item.id])}: ask the user"
    if item.id in focus.situation.stale:
        yield f"possibly stale: {inline(focus.situation.stale[item.id], 100)}"
    if item.source == "observed" and item.kind != "rule":
        yield "observed"
    elif item.source == "agent" and not item.confirmed:
        yield "claimed"


def _some(names: Sequence[str], most: int) -> str:
    listed = ", ".join(code(name, 120) for name in names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed
