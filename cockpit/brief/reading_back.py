"""Reads a brief that someone has edited, and says what they changed."""

from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from cockpit.base.encoding import unix_lines
from cockpit.base.patterns import lazy_pattern
from cockpit.brief.form import SECTIONS, SEPARATOR, Section

_BULLET = lazy_pattern(
    r"(?:[-*+•]|\d{1,3}[.)])(?:\s+|(?=\[[ xX]?\]))(?:\[\s?(?:([xX✓✔])|[ /~-]?)\s?\](?!\())?"
)
_ID = lazy_pattern(r"\[([A-Za-z0-9][A-Za-z0-9-]{0,79})\](?!\()")
# Other words in brackets, such as a ticket's number, are the writer's own.
_MADE_ID = lazy_pattern(r"[wfgdrn]-[0-9a-hjkmnp-tv-z]{6}")
_ESCAPE = lazy_pattern(r"\\([!-/:-@\[-`{-~])")
_NEXT = lazy_pattern(r"(?i)next(?: \(claimed\))?: *")
_OTHER_NAMES = {
    **dict.fromkeys(("task", "todo", "to do", "to-do", "next", "next step"), "work"),
    "gap": "unverified",
    "question": "open question",
}
_SECTIONS = {section.heading[3:].lower().removesuffix("s"): section for section in SECTIONS}


class Edit(NamedTuple):
    action: str
    """`tick`, `rename` or `next` for an item; `add` for a new one; `remark` for other text."""
    text: str = ""
    id: str = ""
    section: Section | None = None
    body: str = ""
    done: bool = False
    next: str = ""
    kept_from: int | None = None
    """For a text that was shown cut short, where the part that was not shown begins."""


class _Block(NamedTuple):
    """A bullet with the lines that continue it, or one line of anything else."""

    lines: list[str]
    section: Section | None
    is_bullet: bool
    ticked: bool = False

    @property
    def as_typed(self) -> str:
        return "- " * self.is_bullet + "[x] " * self.ticked + "\n".join(self.lines)


def edits_between(generated: str, edited: str) -> list[Edit]:
    """A removed line is no edit. Neither is what a formatter does: rewrapping, `*` for `-`."""
    blocks = list(_blocks(generated))
    bullets = {found[0]: found[1] for block in blocks if (found := _identified(block.lines[0]))}
    ids = set(bullets)
    known = {_plain(block.lines[0]) for block in blocks}
    prose = " ".join(_plain(block.lines[0]) for block in blocks if not block.is_bullet)
    edits: list[Edit] = []
    for block in _blocks(edited):
        whole = _plain(" ".join(block.lines))
        item_id = next((one for one in reversed(_ID.findall(whole)) if one in bullets), None)
        if block.is_bullet and item_id:
            edits += _bullet_edits(block, item_id, bullets.pop(item_id))
        elif not whole or whole in known or (not block.is_bullet and f" {whole} " in f" {prose} "):
            continue
        elif block.is_bullet and block.section:
            edits += _addition(block, bullets, ids)
        elif not block.section:
            edits.append(Edit("remark", block.as_typed))
    return edits


def _blocks(text: str) -> Iterator[_Block]:
    section, bullet, fenced = None, None, False
    for line in unix_lines(text).split("\n"):
        bare = line.strip()
        mark = None if fenced else _BULLET.match(bare)
        if bullet and bare and _continues(bullet, line, is_bullet=bool(mark)):
            bullet.lines.append(line.rstrip())
            continue
        if bullet:
            yield bullet
        bullet, fenced = None, fenced != bare.startswith("```")
        if mark:
            bullet = _Block([bare[mark.end() :].strip()], section, True, bool(mark[1]))
        elif bare.startswith("#") and not fenced:
            name = bare.strip("#*: \t").lower().removesuffix("s")
            named = _SECTIONS.get(_OTHER_NAMES.get(name, name))
            section = named or (section if bare.startswith("###") else None)
            yield _Block([bare], named, False)
        elif bare:
            yield _Block([line.rstrip() if fenced else bare], None, False)
    if bullet:
        yield bullet


def _continues(bullet: _Block, line: str, *, is_bullet: bool) -> bool:
    if line[:1] == "\t" or line[:2].isspace():
        return not (is_bullet and _identified(line))
    # An editor that wraps a long line may not indent the rest of it.
    unfinished = not (is_bullet or line[0] == "#" or _identified(bullet.lines[-1]))
    return unfinished and (line[0].islower() or bool(_identified(line)))


def _bullet_edits(block: _Block, item_id: str, before: str) -> Iterator[Edit]:
    end = max(n for n, line in enumerate(block.lines) if f"[{item_id}]" in _plain(line)) + 1
    said, _, after_id = _plain(" ".join(block.lines[:end])).rpartition(f"[{item_id}]")
    struck = said.startswith("~~") and not before.startswith("~~") and "~~" in said[2:] + after_id
    if struck:
        said, after_id = said.replace("~~", ""), after_id.replace("~~", "")
    (title, *details), (old_title, *old_details) = _parts(said), _parts(before)
    if title and title != old_title:
        yield _rewording("rename", title, old_title, item_id)
    old_step = next((old[label.end() :] for old in old_details if (label := _NEXT.match(old))), "")
    remarks = [after_id, *block.lines[end:]]
    for detail in (detail for detail in details if detail not in old_details):
        if label := _NEXT.match(detail):
            yield _rewording("next", detail[label.end() :], old_step, item_id)
        else:
            remarks.append(detail)
    if remark := "\n".join(filter(None, map(str.strip, remarks))):
        yield Edit("remark", f"{remark} (on {item_id}, {old_title})")
    if block.ticked or struck:
        yield Edit("tick", id=item_id)


def _rewording(action: str, text: str, old: str, item_id: str) -> Edit:
    still_cut = text.endswith("…") and old.endswith("…")
    return Edit(action, text, item_id, kept_from=len(old) - 1 if still_cut else None)


def _addition(block: _Block, unclaimed: dict[str, str], ids: set[str]) -> Iterator[Edit]:
    first, *rest = (line.strip() for line in block.lines)
    wrapped = list(takewhile(_runs_on, pairwise([first, *rest])))
    first, rest = " ".join([first, *(line for _, line in wrapped)]), rest[len(wrapped) :]
    # A line copied to make a new one still ends in the old id, after the old details.
    copied = _identified(first)
    is_copy = copied and (copied[0] in ids or _MADE_ID.fullmatch(copied[0]))
    title, *details = _parts(copied[1])[:1] if copied and is_copy else _parts(first)
    for item_id, before in unclaimed.items():
        if _parts(before)[0] == _parts(_plain(title))[0]:  # only its id was rubbed out
            yield from [Edit("tick", id=item_id)] * block.ticked
            return
    details += rest
    step = next((detail for detail in details if _NEXT.match(detail.lstrip("-* "))), "")
    body = "\n".join(detail for detail in details if detail != step)
    step = step.partition(":")[2].strip()
    yield Edit("add", title or body, section=block.section, body=body, done=block.ticked, next=step)


def _runs_on(lines: tuple[str, str]) -> bool:
    above, below = lines
    return below[0].islower() and not (above.endswith((".", ":", "!", "?")) or _NEXT.match(below))


def _identified(line: str) -> tuple[str, str] | None:
    """A bullet's id, and what it says before that."""
    plain = _plain(line)
    start = plain.rfind("[")
    found = _ID.fullmatch(plain, max(start, 0))
    return (found[1], plain[:start].strip()) if found else None


def _parts(said: str) -> list[str]:
    return [part.strip() for part in said.replace("\xa0", " ").split(SEPARATOR)]


def _plain(text: str) -> str:
    return " ".join(_ESCAPE.sub(r"\1", text).split())
