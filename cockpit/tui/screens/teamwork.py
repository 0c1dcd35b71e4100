"""The keys for checkpoints, handoffs and upkeep. What each needs is imported when it is pressed."""

from cockpit.base.errors import CockpitError
from cockpit.checkpoints.prompts import item_of, remedy
from cockpit.model.guards import Hold
from cockpit.model.sessions import Prompt, Session
from cockpit.tui.present.panes import remedy_action
from cockpit.tui.screens.editing import EditingBoard


class TeamBoard(EditingBoard):
    @property
    def session_in_view(self) -> str | None:
        """That of the selected session, prompt or hold."""
        match self.subject:
            case Session(id=session) | Prompt(session=session) | Hold(session=session):
                return session
        return None

    async def action_checkpoint(self, *, handoff: bool = False) -> None:
        from cockpit.tui.screens.checkpoint import write_checkpoint

        await write_checkpoint(self.cockpit, self.session_in_view, handoff=handoff)

    async def action_handoff(self) -> None:
        await self.action_checkpoint(handoff=True)

    def action_accept(self) -> None:
        from cockpit.tui.screens.accepting import answer_what_waits

        self.cockpit.attempt(answer_what_waits(self))

    def action_confirm(self) -> None:
        """To confirm a prompt is to take its advice."""
        subject = self.subject
        if isinstance(subject, Hold):
            self.action_accept()
        elif not isinstance(subject, Prompt) or self.pane.marked:
            super().action_confirm()
        elif subject.reason == "proposal":
            self.change(lambda ws: ws.editor.accept(item_of(subject)), "Accepted", undo=True)
        elif remedy(subject).action == "close":
            item_id = item_of(subject)
            self.change(lambda workspace: workspace.editor.close(item_id), f"Closed {item_id}")
        else:
            self.app.call_later(self.app.run_action, remedy_action(subject), self)

    def action_request_changes(self) -> None:
        raise self._only_in("the review", "review")

    def action_fetch(self) -> None:
        raise self._only_in("the review", "review")

    async def action_scope(self) -> None:
        raise self._only_in("the timeline or the review", "timeline")

    def _only_in(self, place: str, action: str) -> CockpitError:
        key = self.cockpit.keymap.shown(action)[0]
        return CockpitError(f"That key works in {place}.", f"Press {key} for the {action}.")

    def action_prune(self) -> None:
        from cockpit.tui.screens.upkeep import prune

        self.cockpit.attempt(prune(self))

    def action_restore(self) -> None:
        from cockpit.tui.screens.upkeep import restore

        self.cockpit.attempt(restore(self))

    def action_import(self) -> None:
        from cockpit.tui.screens.upkeep import import_files

        self.cockpit.attempt(import_files(self))
