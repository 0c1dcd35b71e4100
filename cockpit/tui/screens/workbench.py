"""A board with every key: those that open dialogs, other boards and other programs.

Each dialog is imported when it is first opened, to keep the first paint quick.
"""

from collections.abc import Callable

from cockpit.base.errors import CockpitError
from cockpit.model.items import Item
from cockpit.tui.present.panes import (
    CHECKPOINT,
    CONTEXT,
    DECISIONS,
    FAILURES,
    GAPS,
    NOTES,
    RULES,
    WORK,
)
from cockpit.tui.screens.teamwork import TeamBoard
from cockpit.tui.transport import Playback


class Workbench(TeamBoard):
    def action_verify(self) -> None:
        from cockpit.tui.screens.verify import verify

        subject = self.subject
        own = isinstance(subject, Item) and subject.kind != "gap" and subject.check
        self.cockpit.attempt(verify(self, self.item().id if own else None))

    def action_diff(self) -> None:
        from cockpit.tui.external import show_diff

        self.cockpit.attempt(show_diff(self.cockpit, self.item()))

    def action_file(self) -> None:
        from cockpit.tui.external import open_file

        self.cockpit.attempt(open_file(self.cockpit, self.item()))

    def action_editor(self) -> None:
        from cockpit.tui.external import edit_markdown

        self.cockpit.attempt(edit_markdown(self.cockpit, self.item()))

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.text_to_copy())
        self.key_bar.tell("Sent to the terminal's clipboard")

    def text_to_copy(self) -> str:
        details = [self.describe(row.subject, 60) for row in self.pane.chosen if row.subject]
        if not details:
            raise CockpitError("There is nothing to copy.", "Select a row first.")
        return "\n\n".join(
            "\n".join((label + text).plain for text, label in lines) for lines in details
        )

    async def action_brief(self) -> None:
        from cockpit.tui.screens.brief import BriefBoard

        await self._visit(BriefBoard())

    async def action_rules(self) -> None:
        await self._visit(RulesBoard())

    async def action_search(self) -> None:
        from cockpit.tui.screens.pickers import SearchBoard

        await self._visit(SearchBoard())

    async def action_timeline(self) -> None:
        from cockpit.tui.screens.timeline import TimelineBoard

        known = [session.id for session in self.cockpit.scene.overview.sessions]
        wanted = self.subject.session if isinstance(self.subject, Item) else self.session_in_view
        await self._visit(TimelineBoard(wanted if wanted in known else None))

    async def action_checkpoints(self) -> None:
        from cockpit.tui.screens.checkpoint import CheckpointsBoard

        await self._visit(CheckpointsBoard())

    async def action_review(self) -> None:
        from cockpit.tui.screens.review import ReviewBoard

        await self._visit(ReviewBoard())

    async def _visit(self, board: "Workbench") -> None:
        """Boards do not pile up, and the key that opened one also closes it."""
        if isinstance(self, MainBoard):
            await self.app.push_screen(board)
        elif type(board) is type(self):
            self.dismiss()
        else:
            await self.app.switch_screen(board)

    async def action_help(self) -> None:
        from cockpit.tui.present.help import help_page
        from cockpit.tui.screens.dialogs import Help

        page = help_page(self.listings[self.place], self.cockpit.keymap)
        await self.app.push_screen(Help(page))

    async def action_palette(self) -> None:
        from cockpit.tui.screens.pickers import command_palette

        def run(action: str | None) -> None:
            if action:
                self.app.call_later(self.app.run_action, action, self)

        first = self.listings[self.place].actions
        await self.app.push_screen(command_palette(self.cockpit, first), run)

    async def action_theme(self) -> None:
        from cockpit.tui.screens.pickers import pick_theme

        await pick_theme(self.cockpit)

    def action_stop(self) -> None:
        if not self.cockpit.scene.overview.catching_up:
            raise CockpitError("Every log is read, so there is nothing to stop.")
        self.cockpit.backend.stop_or_read_on()

    def action_pause(self) -> None:
        self._steer(lambda playback: playback.pause())

    def action_slower(self) -> None:
        self._steer(lambda playback: playback.slower())

    def action_faster(self) -> None:
        self._steer(lambda playback: playback.faster())

    def action_step(self) -> None:
        self._steer(lambda playback: playback.step())

    def action_skip(self) -> None:
        self._steer(lambda playback: playback.skip())

    def _steer(self, press: Callable[[Playback], None]) -> None:
        if self.cockpit.playback:
            press(self.cockpit.playback)
            self.cockpit.redraw()

    def action_quit(self) -> None:
        self.app.exit()


class MainBoard(Workbench):
    def __init__(self) -> None:
        super().__init__((WORK, FAILURES, GAPS, CONTEXT, CHECKPOINT))


class RulesBoard(Workbench):
    OPENED_BY = "rules"

    def __init__(self) -> None:
        super().__init__((RULES, DECISIONS, NOTES))
