"""Applies what a person or an agent wrote in HANDOFF.md, once, however often it is saved."""

from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches
from itertools import pairwise, takewhile
from typing import Any, Literal, NamedTuple

from cockpit.base.encoding import unix_lines
from cockpit.base.errors import CockpitError
from cockpit.base.text import lazy_pattern, one_line, unescaped
from cockpit.brief.render import SECTIONS, SEPARATOR, BriefSection
from cockpit.brief.task_record import LABELS
from cockpit.model.briefs import Generation
from cockpit.repo.checkout import Checkout
from cockpit.store.editor import Author, Editor, ProposedError, without_secrets
from cockpit.store.store import Store

_BULLET = lazy_pattern(
    r"(?:[-*+•]|\d{1,3}[.)])(?:\s+|(?=\[[ xX]?\]))(?:\[\s?(?:([xX✓✔])|[ /~-]?)\s?\](?!\())?"
)
_ID = lazy_pattern(r"\[([A-Za-z0-9][A-Za-z0-9-]{0,79})\](?!\()")
# Other words in brackets, such as a ticket's number, are the writer's own.
_MADE_ID = lazy_pattern(r"[wfgdrn]-[0-9a-hjkmnp-tv-z]{6}")
_NEXT = lazy_pattern(r"(?i)next(?: \(claimed\))?: *")
_RECORD_LABEL = lazy_pattern(rf"(?:{'|'.join(LABELS)})s?(?:, [a-z ]+)?(?: \([^)]*\))?:")
_QUOTED = lazy_pattern(r'".*"')
_OTHER_NAMES = {
    **dict.fromkeys(("task", "todo", "to do", "to-do", "next", "next step"), "work"),
    "gap": "unverified",
    "question": "open question",
}
_SECTIONS = {section.heading[3:].lower().removesuffix("s"): section for section in SECTIONS}
_NOTE = "note"
_LONGEST_TITLE = 300
_TYPED = ("text", "body", "next")


class HandoffEdit(NamedTuple):
    action: Literal["tick", "rename", "next", "add", "remark"]
    """The first three change an item. Text that is none of the others is a remark."""
    text: str = ""
    id: str = ""
    """For an addition, the item whose line it was copied from, if any."""
    section: BriefSection | None = None
    body: str = ""
    done: bool = False
    next: str = ""
    kept_from: int | None = None
    """For a text that was shown cut short, where the part that was not shown begins."""


class _TextBlock(NamedTuple):
    """A bullet with the lines that continue it, or one line of anything else."""

    lines: list[str]
    section: BriefSection | None
    is_bullet: bool
    ticked: bool = False

    @property
    def as_typed(self) -> str:
        return "- " * self.is_bullet + "[x] " * self.ticked + "\n".join(self.lines)


def edits_between(generated: str, edited: str) -> list[HandoffEdit]:
    """A removed line is no edit. Neither is what a formatter does: rewrapping, `*` for `-`."""
    generated, edited = _without_record(generated, edited)
    blocks = list(_blocks(generated))
    bullets = {found[0]: found[1] for block in blocks if (found := _id_and_text(block.lines[0]))}
    ids = set(bullets)
    known = {unescaped(block.lines[0]) for block in blocks}
    prose = " ".join(unescaped(block.lines[0]) for block in blocks if not block.is_bullet)
    edits: list[HandoffEdit] = []
    for block in _blocks(edited):
        whole = unescaped(" ".join(block.lines))
        item_id = next((one for one in reversed(_ID.findall(whole)) if one in bullets), None)
        if block.is_bullet and item_id:
            edits += _bullet_edits(block, item_id, bullets.pop(item_id))
        elif not whole or whole in known or (not block.is_bullet and f" {whole} " in f" {prose} "):
            continue
        elif block.is_bullet and block.section:
            edits += _addition(block, bullets, ids)
        elif not block.section:
            edits.append(HandoffEdit("remark", block.as_typed))
    return edits


def _without_record(generated: str, edited: str) -> tuple[str, str]:
    """Both without the lines that quote the task. Only words that were added to those stay."""
    lines = generated.split("\n")
    record = [unescaped(line[4:]) for line in lines if line.startswith("  - ")]
    kept: list[str] = []
    rest = unix_lines(edited).split("\n")[::-1]
    while rest:
        line = rest.pop()
        mark = _BULLET.match(line.strip())
        said = unescaped(line.strip()[mark.end() if mark else 0 :])
        label = _RECORD_LABEL.match(said)
        if not label or not (line[0].isspace() or any(said[:40] in one for one in record)):
            kept.append(line)
            continue
        # A formatter may have wrapped it, and a wrapped line may look like a bullet or a heading.
        while rest and (more := unescaped(rest[-1])):
            is_open = said.count('"') % 2 and not _BULLET.match(more) and more[0] != "#"
            if not (is_open or any(f"{said[-20:]} {more}" in one for one in record)):
                break
            said = f"{said} {unescaped(rest.pop())}"
        before = next((one for one in record if one.startswith(label[0])), None)
        if added := _added_to(before, said, label.end()):
            kept.append(f"  {label[0]} {added}")
    return "\n".join(line for line in lines if not line.startswith("  - ")), "\n".join(kept)


def _added_to(before: str | None, said: str, start: int) -> str:
    """A copy that is older than the known one differs in its quotations, so those do not count."""
    old, new = (_QUOTED.sub("", text[start:]).split() for text in (before or "", said))
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    added = " ".join(" ".join(new[i:j]) for kind, _, _, i, j in changes if kind != "equal")
    added = added.strip(" ·→,")
    return added if any(map(str.isalnum, added)) else ""


def _blocks(text: str) -> Iterator[_TextBlock]:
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
            bullet = _TextBlock([bare[mark.end() :].strip()], section, True, bool(mark[1]))
        elif bare.startswith("#") and not fenced:
            name = bare.strip("#*: \t").lower().removesuffix("s")
            named = _SECTIONS.get(_OTHER_NAMES.get(name, name))
            section = named or (section if bare.startswith("###") else None)
            yield _TextBlock([bare], named, False)
        elif bare:
            yield _TextBlock([line.rstrip() if fenced else bare], None, False)
    if bullet:
        yield bullet


def _continues(bullet: _TextBlock, line: str, *, is_bullet: bool) -> bool:
    if line[:1] == "\t" or line[:2].isspace():
        return not (is_bullet and _id_and_text(line))
    # An editor that wraps a long line may not indent the rest of it.
    unfinished = not (is_bullet or line[0] == "#" or _id_and_text(bullet.lines[-1]))
    return unfinished and (line[0].islower() or bool(_id_and_text(line)))


def _bullet_edits(block: _TextBlock, item_id: str, before: str) -> Iterator[HandoffEdit]:
    end = max(n for n, line in enumerate(block.lines) if f"[{item_id}]" in unescaped(line)) + 1
    said, _, after_id = unescaped(" ".join(block.lines[:end])).rpartition(f"[{item_id}]")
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
        yield HandoffEdit("remark", f"{remark} (on {item_id}, {old_title})")
    if block.ticked or struck:
        yield HandoffEdit("tick", id=item_id)


def _rewording(action: Literal["rename", "next"], text: str, old: str, item_id: str) -> HandoffEdit:
    still_cut = text.endswith("…") and old.endswith("…")
    return HandoffEdit(action, text, item_id, kept_from=len(old) - 1 if still_cut else None)


def _addition(block: _TextBlock, unclaimed: dict[str, str], ids: set[str]) -> Iterator[HandoffEdit]:
    first, *rest = (line.strip() for line in block.lines)
    wrapped = list(takewhile(_runs_on, pairwise([first, *rest])))
    first, rest = " ".join([first, *(line for _, line in wrapped)]), rest[len(wrapped) :]
    # A line copied to make a new one still ends in the old id, after the old details.
    copied = _id_and_text(first)
    is_copy = copied and (copied[0] in ids or _MADE_ID.fullmatch(copied[0]))
    title, *details = _parts(copied[1])[:1] if copied and is_copy else _parts(first)
    for item_id, before in unclaimed.items():
        if _parts(before)[0] == _parts(unescaped(title))[0]:  # only its id was deleted
            if block.ticked:
                yield HandoffEdit("tick", id=item_id)
            return
    details += rest
    step = next((detail for detail in details if _NEXT.match(detail.lstrip("-* "))), "")
    body = "\n".join(detail for detail in details if detail != step)
    step = step.partition(":")[2].strip()
    original = copied[0] if copied and is_copy else ""
    yield HandoffEdit("add", title or body, original, block.section, body, block.ticked, step)


def _runs_on(lines: tuple[str, str]) -> bool:
    above, below = lines
    return below[0].islower() and not (above.endswith((".", ":", "!", "?")) or _NEXT.match(below))


def _id_and_text(line: str) -> tuple[str, str] | None:
    """A bullet's id, and what it says before that."""
    plain = unescaped(line)
    start = plain.rfind("[")
    found = _ID.fullmatch(plain, max(start, 0))
    return (found[1], plain[:start].strip()) if found else None


def _parts(said: str) -> list[str]:
    return [part.strip() for part in said.replace("\xa0", " ").split(SEPARATOR)]


def apply_edits(
    checkout: Checkout, store: Store, base: Generation, edited: str, actor: Author
) -> None:
    """Changes the items, and notes in `base` what has been done."""
    edits = [
        edit._replace(**without_secrets(actor, {name: getattr(edit, name) for name in _TYPED}))
        for edit in edits_between(base["text"], edited)
    ]
    editor = Editor(store, checkout, actor, lambda _: None)
    with editor.together("edit HANDOFF.md"):
        _Applier(store, editor, base, edits).run()


class _Applier:
    """Applies the edits that no earlier save of the same copy has applied."""

    def __init__(
        self, store: Store, editor: Editor, base: Generation, edits: list[HandoffEdit]
    ) -> None:
        self._items = store.view.items
        self._editor = editor
        self._then, self._taken, self._shown = base["items"], base["taken"], base["cut short"]
        self._edits = {_name(edit): edit for edit in edits}

    def run(self) -> None:
        remarks = []
        for name, edit in self._edits.items():
            if edit.action == "remark" or self._taken.get(name) == _NOTE:
                remarks.append(_as_remark(edit))
            elif name not in self._taken:
                try:
                    self._taken[name] = self._apply(edit)
                except ProposedError:
                    self._taken[name] = edit.id
                except CockpitError:
                    # It may not be done, but what was typed is never lost.
                    self._taken[name] = _NOTE
                    remarks.append(_as_remark(edit))
        if remarks:
            self._keep_note("\n".join(remarks))

    def _apply(self, edit: HandoffEdit) -> str:
        if edit.action == "add":
            return self._add(edit)
        if edit.action == "tick":
            return self._editor.close(edit.id)[0].id
        field = "title" if edit.action == "rename" else "next"
        item, then = self._items.get(edit.id), self._then.get(edit.id, {})
        if item is None or getattr(item, field) not in (then.get(field, False), edit.text):
            raise CockpitError("It has changed since this copy was made.")
        text = edit.text
        if edit.kept_from is not None:
            # The ellipsis stands for words that the writer never saw, and did not mean to drop.
            shown = self._shown.setdefault(f"{edit.id} {field}", getattr(item, field) or "")
            text = text[:-1] + one_line(shown)[edit.kept_from :]
        self._editor.edit(edit.id, **{field: text})
        then[field] = getattr(self._items[edit.id], field)
        return edit.id

    def _add(self, edit: HandoffEdit) -> str:
        assert edit.section is not None
        title = one_line(edit.text, _LONGEST_TITLE)
        body = edit.body if len(edit.text) <= _LONGEST_TITLE else f"{edit.text}\n{edit.body}"
        fields = {"title": title, "body": body} | ({"next": edit.next} if edit.next else {})
        fields |= self._privacy(edit.id, *fields.values())
        if earlier := self._earlier_draft(edit):
            item = self._editor.edit(earlier, **fields)
        else:
            item = self._editor.add(edit.section.kind, status=edit.section.status, **fields)
        if edit.done:
            self._editor.close(item.id)
        return item.id

    def _privacy(self, *texts: str) -> dict[str, Any]:
        """The brief shows private items, so what is typed beside one, or copied from it, is too."""
        said = f" {one_line(' '.join(texts))} "
        private = (item for item in self._items.values() if item.private)
        named = any(item.id in said or f" {item.title} " in said for item in private)
        return {"private": True} if named else {}

    def _earlier_draft(self, edit: HandoffEdit) -> str | None:
        """The item made from this bullet by an earlier save, while it was still being typed."""
        assert edit.section is not None
        dropped = {
            self._items[item_id].title: name
            for name, item_id in self._taken.items()
            if name.startswith(f"add {edit.section.kind} ") and name not in self._edits
            if item_id in self._items
        }
        begun = [title for title in dropped if edit.text.startswith(title)]
        alike = begun or get_close_matches(edit.text, dropped, 1, 0.8)
        return self._taken.pop(dropped[alike[0]]) if alike else None

    def _keep_note(self, text: str) -> None:
        name = f"remark {text}"
        if name in self._taken:
            return
        first, _, rest = text.partition("\n")
        title = one_line(first.lstrip("#-`> "), 120) or "Written in HANDOFF.md"
        fields = {"title": title, "body": rest if title == first else text}
        if "<<<<<<<" in text:
            fields["body"] = "\n".join(f"    {line}" for line in text.split("\n"))
        fields |= self._privacy(text)
        # A later save that only goes on from an earlier one extends its note.
        grown = (old for old in self._taken if old.startswith("remark ") and name.startswith(old))
        earlier = self._taken.pop(next(grown, ""), "")
        if earlier in self._items:
            self._taken[name] = self._editor.edit(earlier, **fields).id
        else:
            self._taken[name] = self._editor.add("note", **fields).id


def _name(edit: HandoffEdit) -> str:
    """Its key among the edits that a generation has taken."""
    subject = edit.section.kind if edit.section else edit.id
    return f"{edit.action} {subject} {edit.text} {edit.body} {edit.done}{edit.next}"


def _as_remark(edit: HandoffEdit) -> str:
    return {
        "remark": edit.text,
        "add": "\n".join(filter(None, (edit.text, edit.body, edit.next))),
        "tick": f"{edit.id} was ticked as done",
        "rename": f"{edit.text} (a rewording of {edit.id})",
        "next": f"{edit.text} (a next action for {edit.id})",
    }[edit.action]
