"""The keys that change items and prompts. The workspace decides what each change means."""

from collections.abc import Callable
from typing import Any

from cockpit.base.clock import MINUTE
from cockpit.base.errors import CockpitError
from cockpit.base.text import plural
from cockpit.checkpoints.prompts import Attention, item_of
from cockpit.model.items import Item, Kind
from cockpit.model.sessions import Prompt
from cockpit.store.undo import REDO, SKIP, UNDO
from cockpit.tui.screens.moving import MovingBoard
from cockpit.workspace.workspace import Workspace

_SNOOZE = 30 * MINUTE


class EditingBoard(MovingBoard):
    def item(self) -> Item:
        if not isinstance(self.subject, Item):
            raise CockpitError("That key acts on an item.", "Select one first.")
        return self.subject

    def items(self) -> list[Item]:
        marked = [row.subject for row in self.pane.chosen if isinstance(row.subject, Item)]
        return marked or [self.item()]

    def change(self, job: Callable[[Workspace], object], done: str, *, undo: bool = False) -> None:
        answer = self.cockpit.backend.ask(job)
        self.pane.marked.clear()
        self.pane.select(self.pane.place)

        async def report() -> None:
            await answer
            self.key_bar.tell(done, self.cockpit.keymap.shown("undo")[0] * undo)

        self.cockpit.attempt(report())

    async def action_new(self) -> None:
        await self._open_form(self.listings[self.place].kind)

    async def action_rule(self) -> None:
        await self._open_form("rule")

    async def action_edit(self) -> None:
        await self._open_form(self.item().kind, self.item())

    async def _open_form(self, kind: Kind, item: Item | None = None) -> None:
        from cockpit.tui.screens.form import ItemForm

        def saved(result: Item | None) -> None:
            if result:
                self.reveal(result.id)
                self.key_bar.tell(f"{'Saved' if item else f'Added {result.kind}'}: {result.title}")

        await self.app.push_screen(ItemForm(self.cockpit, kind, item), saved)

    def action_done(self) -> None:
        if prompts := self._prompts():
            declines = all(prompt.reason == "proposal" for prompt in prompts)
            return self._hide(prompts, "Declined: your version stays" if declines else "Dismissed")
        items = self.items()
        ids = [item.id for item in items]
        if any(item.live for item in items):
            return self.change(lambda ws: ws.editor.close(*ids), _said("Closed", items), undo=True)
        return self.change(lambda ws: ws.editor.reopen(*ids), _said("Reopened", items))

    def action_snooze(self) -> None:
        if not (prompts := self._prompts()):
            raise CockpitError("Only a prompt can be snoozed.", "They are in the Checkpoint pane.")
        self._hide(prompts, f"Snoozed for {_SNOOZE // MINUTE} minutes", _SNOOZE)

    def _prompts(self) -> list[Prompt]:
        return [row.subject for row in self.pane.chosen if isinstance(row.subject, Prompt)]

    def _hide(self, prompts: list[Prompt], done: str, *seconds: float) -> None:
        def hide(workspace: Workspace) -> None:
            for prompt in prompts:
                if prompt.reason == "proposal" and not seconds:
                    workspace.editor.decline(item_of(prompt))
                else:
                    Attention(workspace.store, workspace.sync).dismiss(prompt.key, *seconds)

        self.change(hide, done)

    def action_confirm(self) -> None:
        items = self.items()
        ids = [item.id for item in items]
        self.change(lambda ws: ws.editor.confirm(*ids), _said("Confirmed", items))

    def action_delete(self) -> None:
        items = self.items()
        ids = [item.id for item in items]
        self.change(lambda ws: ws.editor.remove(*ids), _said("Deleted", items), undo=True)

    def action_pick(self) -> None:
        item = self.item()
        done = _said("No longer the task" if item.picked else "The task", [item])
        self.change(lambda ws: ws.editor.pick(item.id), done)

    def action_pin(self) -> None:
        self._toggle("brief", "pin", None, "Pinned", "Unpinned")

    def action_drop(self) -> None:
        self._toggle("brief", "drop", None, "Dropped from the brief", "Restored")

    def action_private(self) -> None:
        self._toggle("private", True, False, "Private", "Shared")

    def _toggle(self, field: str, on: Any, off: Any, now_on: str, now_off: str) -> None:
        items = self.items()
        value, done = (
            (off, now_off) if all(getattr(i, field) == on for i in items) else (on, now_on)
        )
        ids = [item.id for item in items]
        self.change(lambda ws: ws.editor.edit_each(ids, **{field: value}), _said(done, items))

    def action_undo(self) -> None:
        self.cockpit.attempt(self._reverse(UNDO, "Undid"))

    def action_redo(self) -> None:
        self.cockpit.attempt(self._reverse(REDO, "Redid"))

    def action_skip_undo(self) -> None:
        self.cockpit.attempt(self._reverse(SKIP, "Passed over"))

    async def _reverse(self, how: str, done: str) -> None:
        entry = await self.cockpit.backend.ask(lambda ws: ws.editor.reverse(how))
        change = entry.changes[-1]
        self.reveal(change.id)
        self.key_bar.tell(f"{done} {entry.action}: {change.title}")


def _said(done: str, items: list[Item]) -> str:
    return f"{done}: {items[0].title if len(items) == 1 else plural(len(items), 'item')}"
