"""A dialog that shows what is about to be done, takes a few words and ticks, and then does it."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from textual import on
from textual.binding import Binding
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from cockpit.base.errors import CockpitError
from cockpit.tui.controller import Controller
from cockpit.tui.present.help import Hint
from cockpit.tui.present.rows import Row
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import BAD, QUIET, Paragraph, styled
from cockpit.tui.screens.dialogs import Dialog
from cockpit.tui.screens.form import Field, FieldSpec
from cockpit.tui.widgets import KeyBar, Page, Pane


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
