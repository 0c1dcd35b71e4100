"""Choosing from a list by typing: commands, themes, files."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input

from cockpit.base.errors import CockpitError
from cockpit.model.items import Item
from cockpit.store.search import SearchIndex
from cockpit.tui import themes
from cockpit.tui.keys import KEYS
from cockpit.tui.present.help import Hint
from cockpit.tui.present.panes import Listing
from cockpit.tui.present.rows import Row, item_row
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import ACCENT
from cockpit.tui.screens.dialogs import Dialog
from cockpit.tui.screens.workbench import Workbench
from cockpit.tui.widgets.pane import Pane
from cockpit.workspace.workspace import Workspace

if TYPE_CHECKING:
    from cockpit.tui.app import Cockpit


_MOST_ROWS, _AROUND_THE_ROWS = 18, 4
_HINTS = (
    Hint("enter", "choose", "choose"),
    Hint("↓↑", "move", "move(1)"),
    Hint("esc", "cancel", "back"),
)


class Picker(Dialog[str]):
    """Answers with the key of a row. `preview` hears of each one that the selection reaches."""

    BINDINGS = [  # noqa: RUF012
        Binding("down,tab,ctrl+n", "move(1)"),
        Binding("up,shift+tab,ctrl+p", "move(-1)"),
        Binding("pagedown", f"move({_MOST_ROWS})"),
        Binding("pageup", f"move(-{_MOST_ROWS})"),
    ]

    def __init__(
        self,
        title: str,
        rows: list[Row],
        scene: ScreenState,
        preview: Callable[[str], object] = lambda key: None,
    ) -> None:
        super().__init__(title, *_HINTS)
        self.pane = Pane("", scene, counted=False)
        self._rows, self._scene, self._preview = rows, scene, preview
        self._entry = Input(placeholder="Type to narrow the list", compact=True)
        self._entry.cursor_blink = False
        self.frame.styles.max_height = min(len(rows), _MOST_ROWS) + _AROUND_THE_ROWS

    def contents(self) -> Iterable[Widget]:
        return self._entry, self.pane, self.key_bar

    def on_mount(self) -> None:
        self.pane.set_active(True)
        self.pane.show(self._rows, "", self._scene)
        self.set_focus(self._entry)

    def on_input_changed(self, event: Input.Changed) -> None:
        self.pane.narrow(event.value)
        # "undo" means that command, and not an earlier one that mentions it.
        word = event.value.strip().casefold()
        named = (n for n, row in enumerate(self.pane.rows) if word in row.terms.split())
        self.action_move(next(named, 0) - self.pane.place)

    def on_input_submitted(self) -> None:
        self.action_choose()

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        if event.row is not None:
            self.answer(self.pane.rows[event.row].key)

    def action_move(self, distance: int) -> None:
        self.pane.select(self.pane.place + distance)
        if row := self.pane.selected:
            self._preview(row.key)

    def action_choose(self) -> None:
        if row := self.pane.selected:
            self.answer(row.key)


def command_palette(app: "Cockpit", first: Sequence[str]) -> Picker:
    groups = app.keymap.groups.items()
    others = (key.action for name, group in groups if name != "Move" for key in group)
    rows = [
        Row(
            action,
            None,
            KEYS[action].help,
            flags=((app.keymap.shown(action)[0], ACCENT),),
            terms=f"{action} {KEYS[action].label}",
        )
        for action in dict.fromkeys((*first, *others))
        if action != "palette"
    ]
    return Picker("Commands", rows, app.scene)


async def pick_theme(app: "Cockpit") -> None:
    """Each theme is worn as the selection reaches it."""
    worn = app.theme

    def try_on(name: str) -> bool:
        try:
            app.wear(name)
        except CockpitError as error:
            app.complain(error)
        return app.theme == name

    async def keep(name: str) -> None:
        themes.remember_theme(name, app.scene.settings.screen.theme)

    def chosen(name: str | None) -> None:
        if name and try_on(name):
            app.attempt(keep(name))
        else:
            app.theme = worn

    names = sorted(themes.theme_files(), key=lambda name: name != worn)
    rows = [Row(name, None, name, "●" if name == worn else " ", ACCENT) for name in names]
    await app.push_screen(Picker("Theme", rows, app.scene, try_on), chosen)


# Full-text search over every item, closed ones too.


class SearchBoard(Workbench):
    LEFT = 1
    OPENED_BY = "search"
    PLACEHOLDER = "Search"

    def __init__(self) -> None:
        actions = ("filter", "open", "edit", "done")
        super().__init__([Listing("Found", self._rows, self._empty, "note", actions, False)])
        self._text = ""
        self._found: list[str] = []

    def on_mount(self) -> None:
        self.action_filter()

    def action_filter(self) -> None:
        self.enter_text(self._text)

    def typed(self, text: str) -> None:
        self._text = text
        self.cockpit.attempt(self._search(text))

    async def _search(self, text: str) -> None:
        def search(workspace: Workspace) -> list[Item]:
            if text != self._text:
                return []
            return SearchIndex(workspace.store.index.db).search(workspace.items, text)

        found = await self.cockpit.backend.ask(search)
        if text == self._text and self.is_attached:
            self._found = [item.id for item in found]
            self.pane.title = f"Found {len(found):,} for {text}" if text else "Found"
            self.show()
            self.action_first()

    def _rows(self, scene: ScreenState, _: bool) -> list[Row]:
        items = {item.id: item for item in scene.overview.items}
        return [item_row(items[found], scene) for found in self._found if found in items]

    def _empty(self, _: ScreenState) -> str:
        if self._text:
            return "No item holds all of those words."
        return "Type words, a file name or an id. Closed items are searched too."
