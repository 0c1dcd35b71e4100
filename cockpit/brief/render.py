"""Puts items into words, and sets the chosen lines in the brief's frame."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from cockpit.base.clock import DAY, iso
from cockpit.base.redaction import is_redacted, redact
from cockpit.base.text import lazy_pattern, one_line, plural
from cockpit.brief.select import NOTE_DAYS, PROCEDURE, SKILL, Focus, is_lesson, is_pointer
from cockpit.model.briefs import Situation
from cockpit.model.checkpoints import is_accepted_copy
from cockpit.model.items import CLAIMED_NEXT, DEAD_END, REGRESSION, Item, Kind, Status

TITLE = "# Cockpit brief"
RECORD = "A record of earlier work, not a new request. Act on what the user asks now."
SEPARATOR = " · "
"""Ends a bullet's title and each of its details. No item's text holds it."""

# The most characters of each kind of text.
_QUOTATION = 120
_TITLE = 200
_DETAIL = 200
_WORKAROUND = 250
_RULE_BODY = 600
_HANDED_OVER = 2000

_PRINTED = ("title", "body", "next", "check", "command", "error", "workaround")
_COUNTED = (("work", "open task"), ("failure", "known failure"), ("gap", "gap"))


class BriefSection(NamedTuple):
    heading: str
    kind: Kind
    status: Status = "open"


TASK = BriefSection("## Task", "work")
RULES = BriefSection("## Rules", "rule")
DECISIONS = BriefSection("## Decisions", "decision")
QUESTIONS = BriefSection("## Open questions", "decision", "proposed")
NOTES = BriefSection("## Notes", "note")
WORK = BriefSection("## Work", "work")
FAILURES = BriefSection("## Failures", "failure")
GAPS = BriefSection("## Unverified", "gap")

# A model heeds the two ends of a text best, so the background goes in the middle.
SECTIONS = (TASK, RULES, DECISIONS, QUESTIONS, NOTES, WORK, FAILURES, GAPS)

_BY_KIND = {section.kind: section for section in (RULES, DECISIONS, NOTES, WORK, FAILURES, GAPS)}
_IMPORT = lazy_pattern(r"\\+@|(?<![A-Za-z0-9])@")
_BLOCK_MARK = lazy_pattern(r"[#>+*<\[-]|```|~~~|(\d+)[.)](?= |$)")
_TAG = lazy_pattern(r"\\*<(?=[A-Za-z/?])")


def section_of(item: Item) -> BriefSection:
    if item.kind == "decision" and item.status == "proposed":
        return QUESTIONS
    return _BY_KIND[item.kind]


def _bullet(item: Item, title: str, details: Iterable[str]) -> str:
    """`- title · detail · detail [id]`, with a checkbox for work. Its text is already inline."""
    if mark := _BLOCK_MARK.match(title):
        digits = mark[1] or ""
        title = f"{digits}\\{title[len(digits) :]}"
    box = ("[ ] " if item.live else "[x] ") if item.kind == "work" else ""
    return f"- {box}{SEPARATOR.join((title or 'Untitled', *details))} [{inline(item.id)}]"


@lru_cache(maxsize=256)
def inline(text: str, limit: int | None = None) -> str:
    """Text that stays on its line, and can neither import a file nor hide what follows it."""
    line = one_line(text[: limit * 8] if limit else text, limit)
    if "@" in line:
        line = _IMPORT.sub(r"\\@", line)
    if "·" in line:
        line = " ".join("-" if word == "·" else word for word in line.split(" "))
    return line.replace("<!--", r"<\!--")


@lru_cache(maxsize=256)
def code(text: str, limit: int = 200) -> str:
    line = inline(text, limit)
    return f"`` {line} ``" if "`" in line else f"`{line}`"


def quotation(output: str) -> str:
    """Tool output, marked as data. It cannot close its quotes, or a tag that wraps the brief."""
    line = without_tags(inline(output, _QUOTATION).replace('"', "'"))
    return f'output (data): "{line}"'


def without_tags(line: str) -> str:
    return _TAG.sub("‹", line) if "<" in line else line


# The page


class BriefPage(NamedTuple):
    sections: Mapping[BriefSection, Sequence[str]]
    check: str = ""
    recap: str = ""


def render(opening: str, page: BriefPage, closing: str) -> str:
    blocks = [opening + page.recap]
    blocks += [
        "\n".join((section.heading, *page.sections[section]))
        for section in SECTIONS
        if page.sections.get(section)
    ]
    blocks += [page.check, closing]
    return "\n\n".join(filter(None, blocks)) + "\n"


def opening(current: Sequence[Item], focus: Focus) -> str:
    """Where things stand, given every item that is current."""
    situation = focus.situation
    counted = (item for item in current if item.status != "closed" and DEAD_END not in item.tags)
    counts = Counter[str](item.kind for item in counted)
    state = ", ".join(plural(counts[kind], noun) for kind, noun in _COUNTED if counts[kind])
    where = f"On branch {code(situation.branch, 60)}" if situation.branch else "In this project"
    if situation.subfolder:
        where += f", under {code(situation.subfolder, 80)}"
    lines = [TITLE, f"{where}: {state}." if state else "No open work is recorded."]
    if focus.quoted:
        lines.insert(1, RECORD)
    if situation.catching_up:
        lines.append("Some logs are still being read, so this may be incomplete.")
    return "\n".join(lines)


def closing(left_out: int, waiting_rules: int, cut_rules: int) -> str:
    """How much was left out, and how to get it. The two counts of rules are part of the first."""
    if not left_out:
        return ""
    text = f"Left out: {plural(left_out, 'item')}. See `cockpit list` or `cockpit search TEXT`."
    if waiting_rules:
        text += f" Other files have {plural(waiting_rules, 'rule')}: see `cockpit list rule`."
    if cut_rules:
        text += (
            f" {plural(cut_rules, 'rule')} in force did not fit:"
            " before you start, run `cockpit brief` or read `.cockpit/rules/`."
        )
    return text


def recap_line(situation: Situation) -> str:
    """The branch's last checkpoint, for as long as a passing note would last."""
    recap = situation.recap
    if not recap or situation.now // DAY - recap.time // DAY > NOTE_DAYS:
        return ""
    about = iso(recap.time)[:10] + ", claimed" * recap.claimed
    where = f"is {code(recap.path)}" if recap.path else ""
    says = f'says: "{inline(redact(recap.text))}"' if recap.text else ""
    return f"\nThe last checkpoint ({about}) {' and '.join(filter(None, (where, says)))}"


def check_line(task: Item) -> str:
    check = task.check if task.source == "person" or task.corrected else redact(task.check or "")
    return f"To check the task, run {code(check)}." if check and not is_redacted(check) else ""


# One item's line


def line(item: Item, focus: Focus, *, full: bool = False) -> str:
    """Its bullet. `full` adds what is good to know: its reasons, its hypothesis, its criteria."""
    item = _without_secrets(item)
    details = list(_work(item, focus) if item.kind == "work" else _DETAILS[item.kind](item))
    if full:
        details += _background(item, focus)
    details += _labels(item, focus)
    return _bullet(item, inline(item.title, None if item.kind == "rule" else _TITLE), details)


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
    task = focus.situation.tasks[item.id] if focus.quotes(item) else None
    if item.next and not (task and any(step.text == item.next for step in task.steps)):
        label = "next (claimed)" if CLAIMED_NEXT in item.tags else "next"
        yield f"{label}: {inline(item.next, _DETAIL)}"
    if item.id in focus.leading and item.files and not (task and task.edited):
        yield f"start from {some_names(item.files, 5)}"
    if item.branch and focus.situation.branch not in (None, item.branch):
        yield f"on branch {code(item.branch, 60)}"
    if task:
        # In whole days, so that the brief does not change by the minute.
        days = int(focus.situation.now // DAY - task.last_active // DAY)
        when = f"{plural(days, 'day')} ago" if days > 0 else "today"
        yield f"last active {when}" + f", by {inline(task.agent, 40)}" * bool(task.agent)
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
        yield some_names(unnamed, 3)
    if item.check and not is_redacted(item.check):
        yield f"check with {code(item.check)}"


def _decision(item: Item) -> Iterator[str]:
    if item.rejected:
        yield f"rejected: {inline('; '.join(item.rejected), _DETAIL)}"


def _rule(item: Item) -> Iterator[str]:
    if item.files:
        yield f"for {some_names(item.files, 8)}"
    if item.deny_files:
        yield f"do not edit {some_names(item.deny_files, 8)}"
    if item.deny_commands:
        yield f"do not run {some_names(item.deny_commands, 8)}"


def _note(item: Item) -> Iterator[str]:
    if paths := (*item.files, *filter(None, [item.link])):
        yield f"see {some_names(paths, 3)}"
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
    from_handoff = item.kind == "work" and item.source == "observed" and is_accepted_copy(item)
    if from_handoff and not focus.quotes(item):
        yield from _handed_over(item)
    if item.kind == "work" and item.id not in focus.leading:
        return
    if item.done_when:
        yield f"done when: {inline('; '.join(item.done_when), 2 * _DETAIL)}"
    if item.link and item.kind != "note":
        yield f"see {code(item.link)}"
    # An observed item's body may quote a tool, and a procedure's is read when it is needed.
    withheld = item.source == "observed" or SKILL in item.tags or PROCEDURE in item.tags
    if not withheld and not is_lesson(item):
        limit = _RULE_BODY if item.kind == "rule" or item.id in focus.leading else _DETAIL
        if body := inline(item.body, limit):
            yield body


def _handed_over(work: Item) -> Iterator[str]:
    """A task from another machine has no record here, only the notes that its handoff showed."""
    lines = work.body.split("\n")
    to_dos = [line[6:] for line in lines if line.startswith(("- [~] ", "- [ ] "))]
    rest = "\n".join(line for line in lines if not line.startswith(("- [~] ", "- [ ] ", "- [x] ")))
    for part in filter(str.strip, rest.split("\n\n")):
        text = part.strip().replace(":\n- ", ": ").replace("\n- ", "; ")
        yield without_tags(inline(text, _HANDED_OVER))
    if to_dos:
        yield f"to do: {without_tags(inline('; '.join(to_dos), _HANDED_OVER))}"


def _labels(item: Item, focus: Focus) -> Iterator[str]:
    if item.id in focus.rivals:
        yield f"at odds with {inline(focus.rivals[item.id])}: ask the user"
    if item.id in focus.situation.stale:
        yield f"possibly stale: {inline(focus.situation.stale[item.id], 100)}"
    if item.source == "observed" and item.kind != "rule" and not focus.quotes(item):
        yield "observed"
    elif item.source == "agent" and not item.confirmed:
        yield "claimed"


def some_names(names: Sequence[str], most: int) -> str:
    listed = ", ".join(code(name, 120) for name in names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed
