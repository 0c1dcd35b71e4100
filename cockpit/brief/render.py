"""Sets the chosen lines in their frame."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cockpit.base.clock import DAY, iso
from cockpit.base.redaction import is_redacted, redact
from cockpit.base.text import plural
from cockpit.brief.decay import NOTE_DAYS
from cockpit.brief.focus import Focus
from cockpit.brief.form import SECTIONS, TITLE, TYPED_HEADING, Section, code, inline
from cockpit.model.briefs import Situation
from cockpit.model.items import Item

_COUNTED = (("work", "open task"), ("failure", "known failure"), ("gap", "unverified gap"))


class Page(NamedTuple):
    sections: Mapping[Section, Sequence[str]]
    typed: Sequence[str] = ()
    check: str = ""
    recap: str = ""


def render(opening: str, page: Page, closing: str) -> str:
    blocks = [opening + page.recap]
    blocks += [
        "\n".join((section.heading, *page.sections[section]))
        for section in SECTIONS
        if page.sections.get(section)
    ]
    if page.typed:
        blocks.append("\n".join((TYPED_HEADING, *page.typed)))
    blocks += [page.check, closing]
    return "\n\n".join(filter(None, blocks)) + "\n"


def opening(standing: Sequence[Item], focus: Focus) -> str:
    """Where things stand, given every item that is current."""
    situation = focus.situation
    counts = Counter[str](item.kind for item in standing if item.status != "closed")
    state = ", ".join(plural(counts[kind], noun) for kind, noun in _COUNTED if counts[kind])
    where = f"On branch {code(situation.branch, 60)}" if situation.branch else "In this project"
    if situation.subfolder:
        where += f", under {code(situation.subfolder, 80)}"
    lines = [TITLE, f"{where}: {state}." if state else "No open work is recorded."]
    if situation.catching_up:
        lines.append("Some logs are still being read, so this may be incomplete.")
    return "\n".join(lines)


def closing(left_out: int, waiting_rules: int, cut_rules: int) -> str:
    """How much was left out, and how to get it. The two counts of rules are part of the first."""
    if not left_out:
        return "Nothing was left out."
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
    """It fades like a passing note."""
    recap = situation.recap
    if not recap or situation.now // DAY - recap.time // DAY > NOTE_DAYS:
        return ""
    about = iso(recap.time)[:10] + ", claimed" * recap.claimed
    return f'\nThe last checkpoint ({about}) says: "{inline(redact(recap.text))}"'


def typed_line(constraint: str) -> str:
    return f'- "{inline(constraint)}"'


def check_line(task: Item) -> str:
    check = task.check if task.source == "person" or task.corrected else redact(task.check or "")
    return f"To check the task, run {code(check)}." if check and not is_redacted(check) else ""
