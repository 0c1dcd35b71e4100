"""The dialogs that take text: the form for an item, and the sheet that confirms an action."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from textual import events, on
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static, TextArea

from cockpit.base.errors import CockpitError
from cockpit.brief.upkeep import resembling
from cockpit.model.items import KINDS, Item, Kind
from cockpit.store.editor import valid_fields
from cockpit.tui.backend import Controller
from cockpit.tui.present.help import Hint
from cockpit.tui.present.rows import Row
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import ACCENT, BAD, BLANK, QUIET, STRONG, Paragraph, paragraph, styled
from cockpit.tui.screens.dialogs import Dialog, Question
from cockpit.tui.widgets import KeyBar, Page, Pane

# Adds or edits an item. It checks as you type, and keeps what you typed until that is saved.


class FieldSpec(NamedTuple):
    name: str
    label: str
    kinds: tuple[Kind, ...]
    example: str = ""

    @property
    def is_list(self) -> bool:
        return Item._field_defaults.get(self.name) == ()

    @property
    def multiline(self) -> bool:
        return self.is_list or self.name == "body"


FIELDS = (
    FieldSpec("title", "Title", KINDS),
    FieldSpec("next", "Next action", ("work",)),
    FieldSpec("workaround", "Workaround", ("failure",), "what gets past it"),
    FieldSpec("check", "Check", ("work", "failure", "gap"), "a command whose pass settles it"),
    FieldSpec("body", "Why, and details", KINDS),
    FieldSpec("rejected", "Rejected", ("decision",), "one option a line"),
    FieldSpec("done_when", "Done when", ("work",), "one criterion a line"),
    FieldSpec("files", "Files", KINDS, "one path or glob a line"),
    FieldSpec("deny_files", "Files it forbids", ("rule",), "one glob a line"),
    FieldSpec("deny_commands", "Commands it forbids", ("rule",), "one glob a line"),
    FieldSpec("supersedes", "Supersedes", ("decision", "rule"), "one id a line"),
    FieldSpec("link", "Link", ("work", "note")),
)
_BY_NAME = {spec.name: spec for spec in FIELDS}


def _texts_of(item: Item | None) -> dict[str, str]:
    values = {spec.name: getattr(item, spec.name, None) or "" for spec in FIELDS}
    return {name: v if isinstance(v, str) else "\n".join(v) for name, v in values.items()}


def _values_of(texts: Mapping[str, str]) -> dict[str, Any]:
    return {
        name: text.splitlines() if _BY_NAME[name].is_list else text for name, text in texts.items()
    }


class Field(TextArea):
    """Wraps, so that a long title can be read in a narrow terminal."""

    class Submitted(Message):
        pass

    def __init__(self, spec: FieldSpec, text: str) -> None:
        super().__init__(text, id=spec.name, placeholder=spec.example, highlight_cursor_line=False)
        self.spec = spec
        self.cursor_blink = False
        self.border_title = f" {spec.label} "

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and not self.spec.multiline:
            event.prevent_default().stop()
            self.post_message(self.Submitted())


class KindChoice(Widget, can_focus=True):
    ALLOW_SELECT = False
    BINDINGS = [Binding("right,l,space", "turn(1)"), Binding("left,h", "turn(-1)")]  # noqa: RUF012

    class Changed(Message):
        pass

    def __init__(self, kind: Kind) -> None:
        super().__init__()
        self.kind = kind

    def render(self) -> Content:
        chosen = f"bold reverse {ACCENT}" + " underline" * self.has_focus
        return Content(" ").join(styled(k, chosen if k == self.kind else QUIET) for k in KINDS)

    def action_turn(self, step: int) -> None:
        self.kind = KINDS[(KINDS.index(self.kind) + step) % len(KINDS)]
        self.refresh()
        self.post_message(self.Changed())

    def on_click(self, event: events.Click) -> None:
        index = " ".join(KINDS)[: event.x].count(" ")
        self.action_turn(index - KINDS.index(self.kind))


class ItemForm(Dialog[Item]):
    BINDINGS = [  # noqa: RUF012
        Binding("ctrl+s", "save"),
        Binding("ctrl+t", "kind"),
        Binding("ctrl+r", "reset"),
        Binding("tab", "app.focus_next"),
        Binding("shift+tab", "app.focus_previous"),
    ]

    def __init__(self, ui: Controller, kind: Kind, item: Item | None, title: str = "") -> None:
        """A new item's `title` may be filled in already."""
        super().__init__("")
        self.ui = ui
        self._item = item
        self._draft_name = item.id if item else f"new {kind} {title}".strip()
        self._original = _texts_of(item)
        draft = ui.drafts.get(self._draft_name, {})
        texts = self._original | ({"title": title} if title else {}) | draft
        self._fields = [Field(spec, texts[spec.name]) for spec in FIELDS]
        self._kinds = KindChoice(next((one for one in KINDS if one == draft.get("kind")), kind))
        self._kinds.display = item is None
        self._verdict = Static(
            styled("Your unsaved text is back." * bool(draft), QUIET), id="verdict"
        )
        self._verdict.display = bool(draft)

    def contents(self) -> Iterable[Widget]:
        yield VerticalScroll(self._kinds, *self._fields, can_focus=False)
        yield from (self._verdict, self.key_bar)

    def on_mount(self) -> None:
        self.set_focus(self._fields[0])
        self._show_kind()

    @on(KindChoice.Changed)
    def _show_kind(self) -> None:
        """A field that holds text stays, whatever the kind."""
        kind = self._kinds.kind
        self.frame.border_title = f"{'Edit' if self._item else 'New'} {kind}"
        for field in self._fields:
            field.display = kind in field.spec.kinds or bool(field.text)
        self._keep_draft()
        self.on_descendant_focus()

    def on_descendant_focus(self) -> None:
        enter_saves = isinstance(self.focused, Field) and not self.focused.spec.multiline
        hints = [
            Hint("enter" if enter_saves else "^s", "save", "save"),
            *[Hint("^t", "kind", "kind")] * (self._item is None),
            Hint("tab", "next", "app.focus_next"),
            Hint("^r", "reset", "reset"),
            Hint("esc", "later", "back"),
        ]
        self.key_bar.set_hints(hints)

    @on(Field.Changed)
    def _check(self) -> None:
        typed, errors = self._keep_draft(), []
        for field in self._fields:
            name, valid = field.spec.name, True
            try:
                valid_fields(_values_of({name: typed[name]} if name in typed else {}))
            except CockpitError as error:
                valid = False
                errors.append(str(error))
            field.set_class(not valid, "-invalid")
        self._show_error(errors[0] if errors else "")

    def _keep_draft(self) -> dict[str, str]:
        if typed := self._typed():
            self.ui.drafts[self._draft_name] = {"kind": self._kinds.kind, **typed}
        else:
            self.ui.drafts.pop(self._draft_name, None)
        return typed

    def _typed(self) -> dict[str, str]:
        """Only what differs, so that a save keeps whatever else changed meanwhile."""
        texts = {field.spec.name: field.text for field in self._fields}
        return {name: text for name, text in texts.items() if text != self._original[name]}

    def _show_error(self, error: str) -> None:
        if error or self._verdict.display:
            self._verdict.update(styled(f"✗ {error}", BAD))
            self._verdict.display = bool(error)

    def action_kind(self) -> None:
        if self._item is None:
            self._kinds.action_turn(1)

    def action_reset(self) -> None:
        """As an edit, so that the field's own undo brings the text back."""
        for field in self._fields:
            field.replace(self._original[field.spec.name], (0, 0), field.document.end)

    @on(Field.Submitted)
    def action_save(self) -> None:
        if not self._fields[0].read_only:
            self._set_busy(True)
            self.ui.spawn(self._save())

    def _set_busy(self, held: bool) -> None:
        """What was typed during a save would be in neither the file nor the draft."""
        for field in self._fields:
            field.read_only = held

    async def _save(self) -> None:
        item, kind, ask = self._item, self._kinds.kind, self.ui.backend.ask
        try:
            fields = valid_fields(
                _values_of(self._typed() if item else {"title": ""} | self._typed())
            )
            if item:
                saved = await ask(lambda workspace: workspace.editor.edit(item.id, **fields))
            else:
                if kind == "decision":
                    fields["supersedes"] = await self._superseded(fields)
                saved = await ask(lambda workspace: workspace.editor.add(kind, **fields))
        except CockpitError as error:
            if not self.is_active:
                raise
            self._set_busy(False)
            self._show_error(str(error))
        else:
            self.ui.drafts.pop(self._draft_name, None)
            self.answer(saved)

    async def _superseded(self, fields: dict[str, Any]) -> tuple[str, ...]:
        new = Item("", "decision", **fields)
        ids = list(new.supersedes)
        for old, likeness in await self.ui.backend.ask(lambda ws: resembling(new, ws.items)):
            page = [
                paragraph(new.title, STRONG),
                paragraph(f"looks like a {likeness} of this decision in force:", QUIET),
                paragraph(old.title, STRONG),
                BLANK,
                paragraph("Retire the older one? With no, both stand."),
            ]
            if await self.app.push_screen_wait(Question("Supersede?", page)):
                ids.append(old.id)
        return tuple(ids)


# A dialog that shows what is about to be done, takes a few words and ticks, and then does it.


class Tick(NamedTuple):
    key: str
    title: str
    on: bool = True
    note: str = ""


class Checklist(Pane, can_focus=True):
    """A list in which each row is ticked or not."""

    BINDINGS = [Binding("space,x", "turn"), Binding("asterisk", "turn_all")]  # noqa: RUF012

    class Toggled(Message):
        pass

    def __init__(self, title: str, state: ScreenState) -> None:
        super().__init__(title, state, counted=False)
        self.ticks: Sequence[Tick] = ()

    @property
    def ticked(self) -> list[str]:
        return [tick.key for tick in self.ticks if tick.on]

    def set_ticks(self, ticks: Sequence[Tick]) -> None:
        self.ticks, self.display = ticks, bool(ticks)
        rows = [Row(t.key, None, t.title, "[x]" if t.on else "[ ]", note=t.note) for t in ticks]
        self.show(rows, "", self._state)
        self.styles.height = sum(2 if tick.note else 1 for tick in ticks) + 1

    def action_turn(self) -> None:
        self._turn({row.key for row in self.chosen}.symmetric_difference(self.ticked))

    def action_turn_all(self) -> None:
        self._turn(set() if self.ticked else {tick.key for tick in self.ticks})

    def _turn(self, ticked: set[str]) -> None:
        self.set_ticks([tick._replace(on=tick.key in ticked) for tick in self.ticks])
        self.post_message(self.Toggled())

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        if event.row is not None:
            self.select(event.row)
            self.action_turn()

    def on_focus(self) -> None:
        self.set_active(True)

    def on_blur(self) -> None:
        self.set_active(False)


Result = TypeVar("Result")

COMMIT = Tick("commit", "Commit cockpit's own files", on=False)


class Sheet(Dialog[Result]):
    """Enter runs `act`. If that fails the sheet stays, and says why. Typed text is kept."""

    BINDINGS = [  # noqa: RUF012
        Binding("enter,ctrl+s", "submit"),
        Binding("tab", "app.focus_next"),
        Binding("shift+tab", "app.focus_previous"),
        Binding("down,j", "move(1)", priority=True),
        Binding("up,k", "move(-1)", priority=True),
        Binding("pagedown", "turn_page(1)", priority=True),
        Binding("pageup", "turn_page(-1)", priority=True),
    ]
    HINTS: Sequence[Hint] = ()
    """A second line of keys."""

    def __init__(
        self,
        ui: Controller,
        title: str,
        verb: str,
        act: Callable[["Sheet[Result]"], Awaitable[Result]],
        *,
        fields: Sequence[FieldSpec] = (),
        ticks: Sequence[Tick] = (),
        page: Sequence[Paragraph] = (),
    ) -> None:
        super().__init__(title)
        self.ui, self.draft_name = ui, title.lower()
        self._verb, self._act, self._first_ticks = verb, act, ticks
        self._acting = False
        draft = ui.drafts.get(self.draft_name, {})
        self.fields = {spec.name: Field(spec, draft.get(spec.name, "")) for spec in fields}
        self.ticks = Checklist("Options" if page else "", ui.state)
        self.page = Page("Detail" * bool(ticks), page)
        self.page.display = bool(page)
        self.set_class(not page, "-list")
        self._verdict = Static(id="verdict")
        self.flash("Your unsaved text is back." * bool(draft))

    def contents(self) -> Iterable[Widget]:
        yield from (*self.fields.values(), self.ticks, self.page, self._verdict)
        if self.HINTS:
            yield KeyBar(*self.HINTS).add_class("-second")
        yield self.key_bar

    def on_mount(self) -> None:
        self.ticks.set_ticks(self._first_ticks)
        self.set_focus(next(iter(self.fields.values()), self.ticks if self.ticks.ticks else None))
        self.on_descendant_focus()

    def on_descendant_focus(self) -> None:
        ticking = self.focused is self.ticks
        self.key_bar.set_hints(
            [
                Hint("enter", self._verb, "submit"),
                *[Hint("space", "tick", "focused.turn")] * ticking,
                *[Hint("tab", "next", "app.focus_next")] * bool(self.fields and not ticking),
                *[Hint("*", "all", "focused.turn_all")] * (not self.page.display),
                *[Hint("pgdn", "read", "turn_page(1)")] * self.page.display,
                Hint("esc", "later" if self.fields else "cancel", "back"),
            ]
        )

    @property
    def commit(self) -> bool:
        return COMMIT.key in self.ticks.ticked

    def typed(self) -> dict[str, str]:
        return {name: field.text for name, field in self.fields.items() if field.text}

    @on(Field.Changed)
    def keep_draft(self) -> None:
        if typed := self.typed():
            self.ui.drafts[self.draft_name] = typed
        else:
            self.ui.drafts.pop(self.draft_name, None)

    def flash(self, text: str, style: str = QUIET) -> None:
        self._verdict.update(styled(text, style))
        self._verdict.display, self._showing_error = bool(text), style == BAD

    def show_error(self, error: CockpitError) -> None:
        self.flash(f"✗ {error}", BAD)

    def clear_error(self) -> None:
        if self._showing_error:
            self.flash("")

    def action_move(self, distance: int) -> None:
        if self.focused is self.ticks and len(self.ticks.rows) > 1:
            self.ticks.select(self.ticks.index + distance)
        else:
            self.page.scroll_to_line(self.page.top + distance)

    def action_turn_page(self, pages: int) -> None:
        if self.page.display:
            self.page.scroll_to_line(self.page.top + pages * self.page.size.height)
        else:
            self.action_move(pages * self.ticks.size.height // 2)

    @on(Field.Submitted)
    def action_submit(self) -> None:
        if not self._acting:
            self._set_busy(True)
            self.ui.spawn(self._submit())

    def action_back(self) -> None:
        """What is under way cannot be called back, so its outcome is waited for."""
        if not self._acting:
            self.answer(None)

    def _set_busy(self, held: bool) -> None:
        self._acting = held
        for field in self.fields.values():
            field.read_only = held

    async def _submit(self) -> None:
        self.flash("Working…")
        try:
            result = await self._act(self)
        except CockpitError as error:
            self._set_busy(False)
            self.show_error(error)
        else:
            self.ui.drafts.pop(self.draft_name, None)
            self.answer(result)
