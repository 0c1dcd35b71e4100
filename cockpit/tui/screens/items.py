"""The boards that list items: the main one, the rules, and the search."""

from cockpit.model.items import Item
from cockpit.store.search import SearchIndex
from cockpit.tui.controller import Controller
from cockpit.tui.present.panes import (
    CHECKPOINT,
    CONTEXT,
    DECISIONS,
    FAILURES,
    GAPS,
    NOTES,
    RULES,
    WORK,
    PaneSpec,
)
from cockpit.tui.present.rows import Row, item_row
from cockpit.tui.present.state import ScreenState
from cockpit.tui.screens.board import Board
from cockpit.workspace.workspace import Workspace


class MainBoard(Board):
    def __init__(self, ui: Controller) -> None:
        super().__init__(ui, (WORK, FAILURES, GAPS, CONTEXT, CHECKPOINT))


class RulesBoard(Board):
    OPENED_BY = "rules"

    def __init__(self, ui: Controller) -> None:
        super().__init__(ui, (RULES, DECISIONS, NOTES))


class SearchBoard(Board):
    """Full-text search over every item, closed ones too."""

    LEFT = 1
    OPENED_BY = "search"
    PLACEHOLDER = "Search"

    def __init__(self, ui: Controller) -> None:
        actions = ("filter", "open", "edit", "done")
        super().__init__(ui, [PaneSpec("Found", self._rows, self._empty, "note", actions, False)])
        self._text = ""
        self._found: list[str] = []

    def on_mount(self) -> None:
        self.action_filter()

    def action_filter(self) -> None:
        self.enter_text(self._text)

    def typed(self, text: str) -> None:
        self._text = text
        self.ui.spawn(self._search(text))

    async def _search(self, text: str) -> None:
        def search(workspace: Workspace) -> list[Item]:
            if text != self._text:
                return []
            return SearchIndex(workspace.store.index.db).search(workspace.items, text)

        found = await self.ui.backend.ask(search)
        if text == self._text and self.is_attached:
            self._found = [item.id for item in found]
            self.pane.title = f"Found {len(found):,} for {text}" if text else "Found"
            self.show()
            self.action_first()

    def _rows(self, state: ScreenState, _: bool) -> list[Row]:
        items = {item.id: item for item in state.overview.items}
        return [item_row(items[found], state) for found in self._found if found in items]

    def _empty(self, _: ScreenState) -> str:
        if self._text:
            return "No item holds all of those words."
        return "Type words, a file name or an id. Closed items are searched too."
