"""The general dialogs: a page to read, a yes or no, and a list to choose from by typing."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input

from cockpit.base.errors import CockpitError
from cockpit.tui import themes
from cockpit.tui.backend import Controller
from cockpit.tui.keys import KEYS, bindings
from cockpit.tui.present.help import Hint, in_columns
from cockpit.tui.present.rows import Row
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import ACCENT, Paragraph, styled
from cockpit.tui.widgets import KeyBar, Page, Pane

Answer = TypeVar("Answer")

_MOST_ROWS, _AROUND_THE_ROWS = 18, 4
_AROUND_THE_PAGE = 4


class Dialog(ModalScreen[Answer | None]):
    """A titled frame over the board. Escape answers None."""

    BINDINGS = [Binding("escape", "back")]  # noqa: RUF012

    def __init__(self, title: str, *hints: Hint) -> None:
        super().__init__()
        self.key_bar = KeyBar(*hints)
        self.frame = Vertical(id="frame")
        self.frame.border_title = styled(title)

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from self.contents()

    def contents(self) -> Iterable[Widget]:
        raise NotImplementedError

    def show(self) -> None:
        """Called with each new state."""

    async def outcome(self) -> Answer | None:
        """Opens it and waits for its answer. Call it from a worker."""
        return await self.app.push_screen_wait(self)

    def answer(self, answer: Answer | None) -> None:
        """A key that repeats must not close the screen underneath as well."""
        if self.is_active:
            self.dismiss(answer)

    def action_back(self) -> None:
        self.answer(None)


class PageDialog(Dialog[bool]):
    BINDINGS = [  # noqa: RUF012
        *bindings("down", "up", "page_down", "page_up", "first", "last"),
        Binding("escape,q,enter,question_mark", "back", priority=True),
    ]
    HINTS: Sequence[Hint] = (Hint("↓↑", "scroll", "page_down"), Hint("esc", "close", "back"))

    def __init__(self, title: str, paragraphs: Sequence[Paragraph], *, wide: bool = False) -> None:
        super().__init__(title, *self.HINTS)
        self.page = Page("", paragraphs)
        self.set_class(wide, "-wide")

    def contents(self) -> Iterable[Widget]:
        return self.page, self.key_bar

    def on_page_laid_out(self) -> None:
        """Two lines need no frame that hides the whole board."""
        if not self.has_class("-wide"):
            self.frame.styles.max_height = self.page.line_count + _AROUND_THE_PAGE

    def action_down(self) -> None:
        self.page.scroll_to_line(self.page.top + 1)

    def action_up(self) -> None:
        self.page.scroll_to_line(self.page.top - 1)

    def action_page_down(self) -> None:
        self.page.scroll_to_line(self.page.top + self.page.size.height)

    def action_page_up(self) -> None:
        self.page.scroll_to_line(self.page.top - self.page.size.height)

    def action_first(self) -> None:
        self.page.scroll_to_line(0)

    def action_last(self) -> None:
        self.page.scroll_to_line(self.page.line_count)


class HelpDialog(PageDialog):
    def __init__(self, paragraphs: Sequence[Paragraph]) -> None:
        super().__init__("Help", paragraphs)
        self.page.lay_out = in_columns


class YesNoDialog(PageDialog):
    """No is the default, and yes counts only once the end of the page has been on screen."""

    BINDINGS = [Binding("y", "yes", priority=True), Binding("n", "back", priority=True)]  # noqa: RUF012
    HINTS = (Hint("y", "yes", "yes"), Hint("n", "no (default)", "back"))

    def action_yes(self) -> None:
        if self.page.lines_below or not self.page.line_count:
            self.action_page_down()
            self.key_bar.set_hints((Hint("y", "read on, then yes", "yes"), self.HINTS[1]))
        else:
            self.answer(True)


class Picker(Dialog[str]):
    """Answers with the key of a row. `preview` is called as the selection moves."""

    BINDINGS = [  # noqa: RUF012
        Binding("down,tab,ctrl+n", "move(1)"),
        Binding("up,shift+tab,ctrl+p", "move(-1)"),
        Binding("pagedown", f"move({_MOST_ROWS})"),
        Binding("pageup", f"move(-{_MOST_ROWS})"),
    ]
    HINTS = (
        Hint("enter", "choose", "choose"),
        Hint("↓↑", "move", "move(1)"),
        Hint("esc", "cancel", "back"),
    )

    def __init__(
        self,
        title: str,
        rows: list[Row],
        state: ScreenState,
        preview: Callable[[str], object] = lambda key: None,
    ) -> None:
        super().__init__(title, *self.HINTS)
        self.pane = Pane("", state, counted=False)
        self._rows, self._state, self._preview = rows, state, preview
        self._entry = Input(placeholder="Type to narrow the list", compact=True)
        self._entry.cursor_blink = False
        self.frame.styles.max_height = min(len(rows), _MOST_ROWS) + _AROUND_THE_ROWS

    def contents(self) -> Iterable[Widget]:
        return self._entry, self.pane, self.key_bar

    def on_mount(self) -> None:
        self.pane.set_active(True)
        self.pane.show(self._rows, "", self._state)
        self.set_focus(self._entry)

    def on_input_changed(self, event: Input.Changed) -> None:
        self.pane.set_filter(event.value)
        # "undo" means that command, and not an earlier one that mentions it.
        word = event.value.strip().casefold()
        named = (n for n, row in enumerate(self.pane.rows) if word in row.terms.split())
        self.action_move(next(named, 0) - self.pane.index)

    def on_input_submitted(self) -> None:
        self.action_choose()

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        if event.row is not None:
            self.answer(self.pane.rows[event.row].key)

    def action_move(self, distance: int) -> None:
        self.pane.select(self.pane.index + distance)
        if row := self.pane.selected:
            self._preview(row.key)

    def action_choose(self) -> None:
        if row := self.pane.selected:
            self.answer(row.key)


async def choose(title: str, rows: list[Row], state: ScreenState) -> str | None:
    """The key of a row, with no question if there is only one. Call it from a worker."""
    return rows[0].key if len(rows) == 1 else await Picker(title, rows, state).outcome()


def command_palette(ui: Controller, first: Sequence[str]) -> Picker:
    groups = ui.keymap.groups.items()
    others = (key.action for name, group in groups if name != "Move" for key in group)
    rows = [
        Row(
            action,
            None,
            KEYS[action].help,
            flags=((ui.keymap.key(action), ACCENT),),
            terms=f"{action} {KEYS[action].label}",
        )
        for action in dict.fromkeys((*first, *others))
        if action != "palette"
    ]
    return Picker("Commands", rows, ui.state)


async def pick_theme(ui: Controller) -> None:
    """Each theme is applied as the selection reaches it."""
    current = ui.app.theme

    def preview(name: str) -> bool:
        try:
            ui.set_theme(name)
        except CockpitError as error:
            ui.show_error(error)
        return ui.app.theme == name

    async def keep(name: str) -> None:
        themes.remember_theme(name, ui.state.settings.screen.theme)

    def chosen(name: str | None) -> None:
        if name and preview(name):
            ui.spawn(keep(name))
        else:
            ui.app.theme = current

    names = sorted(themes.theme_files(), key=lambda name: name != current)
    rows = [Row(name, None, name, "●" if name == current else " ", ACCENT) for name in names]
    await ui.app.push_screen(Picker("Theme", rows, ui.state, preview), chosen)
