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
from cockpit.tui.screens.dialogs import Dialog, YesNoDialog
from cockpit.tui.widgets import KeyBar, Page, Pane

Result = TypeVar("Result")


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


class Form(Dialog[Result]):
    """Submitting it runs `act`. If that fails it stays, and says why. Typed text is kept."""

    BINDINGS = [  # noqa: RUF012
        Binding("ctrl+s", "submit"),
        Binding("tab", "app.focus_next"),
        Binding("shift+tab", "app.focus_previous"),
    ]

    def __init__(self, ui: Controller, title: str, draft_name: str) -> None:
        super().__init__(title)
        self.ui, self.draft_name = ui, draft_name
        self.draft = ui.drafts.get(draft_name, {})
        """What was typed the last time, and not saved."""
        self.fields: dict[str, Field] = {}
        self.busy = False
        self.message = Static(id="message")
        self.flash("Your unsaved text is back." if self.draft else "")

    async def act(self) -> Result:
        raise NotImplementedError

    def flash(self, text: str, style: str = QUIET) -> None:
        self.message.update(styled(text, style))
        self.message.display, self._showing_error = bool(text), style == BAD

    def show_error(self, error: CockpitError) -> None:
        self.flash(f"✗ {error}", BAD)

    def clear_error(self) -> None:
        if self._showing_error:
            self.flash("")

    @on(Field.Submitted)
    def action_submit(self) -> None:
        if not self.busy:
            self._set_busy(True)
            self.ui.spawn(self._submit())

    def _set_busy(self, busy: bool) -> None:
        """What was typed during a save would be in neither the file nor the draft."""
        self.busy = busy
        for field in self.fields.values():
            field.read_only = busy

    async def _submit(self) -> None:
        try:
            result = await self.act()
        except CockpitError as error:
            if self not in self.app.screen_stack:  # closed meanwhile, so a toast says why
                raise
            self._set_busy(False)
            self.show_error(error)
        else:
            self.ui.drafts.pop(self.draft_name, None)
            self.answer(result)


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


class ItemForm(Form[Item]):
    """Adds or edits an item, and checks each field as it is typed."""

    BINDINGS = [Binding("ctrl+t", "kind"), Binding("ctrl+r", "reset")]  # noqa: RUF012

    def __init__(self, ui: Controller, kind: Kind, item: Item | None, title: str = "") -> None:
        """A new item's `title` may be filled in already."""
        super().__init__(ui, "", item.id if item else f"new {kind} {title}".strip())
        self._item = item
        self._original = _texts_of(item)
        texts = self._original | ({"title": title} if title else {}) | self.draft
        self.fields = {spec.name: Field(spec, texts[spec.name]) for spec in FIELDS}
        self._kinds = KindChoice(next((k for k in KINDS if k == self.draft.get("kind")), kind))
        self._kinds.display = item is None

    def contents(self) -> Iterable[Widget]:
        yield VerticalScroll(self._kinds, *self.fields.values(), can_focus=False)
        yield from (self.message, self.key_bar)

    def on_mount(self) -> None:
        self.set_focus(self.fields["title"])
        self._show_kind()

    @on(KindChoice.Changed)
    def _show_kind(self) -> None:
        """A field that holds text stays, whatever the kind."""
        kind = self._kinds.kind
        self.frame.border_title = f"{'Edit' if self._item else 'New'} {kind}"
        for field in self.fields.values():
            field.display = kind in field.spec.kinds or bool(field.text)
        self._keep_draft()
        self.on_descendant_focus()

    def on_descendant_focus(self) -> None:
        enter_saves = isinstance(self.focused, Field) and not self.focused.spec.multiline
        hints = [
            Hint("enter" if enter_saves else "^s", "save", "submit"),
            *[Hint("^t", "kind", "kind")] * (self._item is None),
            Hint("tab", "next", "app.focus_next"),
            Hint("^r", "reset", "reset"),
            Hint("esc", "later", "back"),
        ]
        self.key_bar.set_hints(hints)

    @on(Field.Changed)
    def _check(self) -> None:
        self._keep_draft()
        typed, errors = self._typed(), {}
        for name, text in typed.items():
            try:
                valid_fields(_values_of({name: text}))
            except CockpitError as error:
                errors[name] = error
        for name, field in self.fields.items():
            field.set_class(name in errors, "-invalid")
        if errors:
            self.show_error(next(iter(errors.values())))
        else:
            self.flash("")

    def _keep_draft(self) -> None:
        typed = self._typed()
        self.ui.keep_draft(self.draft_name, typed and {"kind": self._kinds.kind, **typed})

    def _typed(self) -> dict[str, str]:
        """Only what differs, so that a save keeps whatever else changed meanwhile."""
        texts = {name: field.text for name, field in self.fields.items()}
        return {name: text for name, text in texts.items() if text != self._original[name]}

    def action_kind(self) -> None:
        if self._item is None:
            self._kinds.action_turn(1)

    def action_reset(self) -> None:
        """As an edit, so that the field's own undo brings the text back."""
        for field in self.fields.values():
            field.replace(self._original[field.spec.name], (0, 0), field.document.end)

    async def act(self) -> Item:
        item, kind, ask = self._item, self._kinds.kind, self.ui.backend.ask
        fields = valid_fields(_values_of(self._typed() if item else {"title": ""} | self._typed()))
        if item:
            return await ask(lambda workspace: workspace.editor.edit(item.id, **fields))
        if kind == "decision":
            fields["supersedes"] = await self._superseded(fields)
        return await ask(lambda workspace: workspace.editor.add(kind, **fields))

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
            if await YesNoDialog("Supersede?", page).outcome():
                ids.append(old.id)
        return tuple(ids)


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


COMMIT = Tick("commit", "Commit cockpit's own files", on=False)


class Sheet(Form[Result]):
    """Shows what is about to be done, takes a few words and ticks, and does it on Enter."""

    BINDINGS = [  # noqa: RUF012
        Binding("enter", "submit"),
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
        super().__init__(ui, title, title.lower())
        self._verb, self._act, self._first_ticks = verb, act, ticks
        self.fields = {spec.name: Field(spec, self.draft.get(spec.name, "")) for spec in fields}
        self.ticks = Checklist("Options" if page else "", ui.state)
        self.page = Page("Detail" * bool(ticks), page)
        self.page.display = bool(page)
        self.set_class(not page, "-list")

    def contents(self) -> Iterable[Widget]:
        yield from (*self.fields.values(), self.ticks, self.page, self.message)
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
        self.ui.keep_draft(self.draft_name, self.typed())

    async def act(self) -> Result:
        self.flash("Working…")
        return await self._act(self)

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

    def action_back(self) -> None:
        """What is under way cannot be called back, so its outcome is waited for."""
        if not self.busy:
            self.answer(None)
