"""Applies what a person or an agent wrote in HANDOFF.md, once, however often it is saved."""

from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line
from cockpit.brief.reading_back import Edit, edits_between
from cockpit.store.marks import JsonFile
from cockpit.workspace.actions.editor import Editor
from cockpit.workspace.actions.trust import Author, ProposedError, without_secrets

if TYPE_CHECKING:
    from cockpit.workspace.workspace import Workspace

_NOTE = "note"
_LONGEST_TITLE = 300
_TYPED = ("text", "body", "next")


def take_in_edits(workspace: "Workspace", base: JsonFile, edited: str, actor: Author) -> None:
    edits = [
        edit._replace(**without_secrets(actor, {name: getattr(edit, name) for name in _TYPED}))
        for edit in edits_between(base.table["text"], edited)
    ]
    editor = Editor(workspace.store, workspace.checkout, actor, lambda: None)
    with editor.together("edit HANDOFF.md"):
        _Intake(workspace, editor, base.table, edits).run()
    base.save()


class _Intake:
    def __init__(
        self, workspace: "Workspace", editor: Editor, base: dict[str, Any], edits: list[Edit]
    ) -> None:
        self._items = workspace.store.view.items
        self._editor = editor
        self._then: dict[str, dict[str, Any]] = base["items"]
        # What earlier saves of this same copy have already done, and the id that each concerned.
        self._taken: dict[str, str] = base["taken"]
        # Each such text as it was when this copy was made.
        self._shown: dict[str, str] = base.setdefault("cut short", {})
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

    def _apply(self, edit: Edit) -> str:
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

    def _add(self, edit: Edit) -> str:
        assert edit.section is not None
        title = one_line(edit.text, _LONGEST_TITLE)
        body = edit.body if len(edit.text) <= _LONGEST_TITLE else f"{edit.text}\n{edit.body}"
        fields = {"title": title, "body": body} | ({"next": edit.next} if edit.next else {})
        if earlier := self._earlier_wording(edit):
            item = self._editor.edit(earlier, **fields)
        else:
            item = self._editor.add(edit.section.kind, status=edit.section.status, **fields)
        if edit.done:
            self._editor.close(item.id)
        return item.id

    def _earlier_wording(self, edit: Edit) -> str | None:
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
        # A later save that only goes on from an earlier one extends its note.
        grown = (old for old in self._taken if old.startswith("remark ") and name.startswith(old))
        earlier = self._taken.pop(next(grown, ""), "")
        if earlier in self._items:
            self._taken[name] = self._editor.edit(earlier, **fields).id
        else:
            self._taken[name] = self._editor.add("note", **fields).id


def _name(edit: Edit) -> str:
    subject = edit.section.kind if edit.section else edit.id
    return f"{edit.action} {subject} {edit.text} {edit.body} {edit.done}{edit.next}"


def _as_remark(edit: Edit) -> str:
    return {
        "remark": edit.text,
        "add": "\n".join(filter(None, (edit.text, edit.body, edit.next))),
        "tick": f"{edit.id} was ticked as done",
        "rename": f"{edit.text} (a rewording of {edit.id})",
        "next": f"{edit.text} (a next action for {edit.id})",
    }[edit.action]
