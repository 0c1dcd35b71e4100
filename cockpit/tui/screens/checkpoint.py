"""Writes a checkpoint or a handoff. The draft follows the evidence until it is written."""

import asyncio
from typing import TYPE_CHECKING

from textual import on
from textual.binding import Binding

from cockpit.base.errors import CockpitError
from cockpit.base.text import plural
from cockpit.checkpoints.draft import CheckpointDraft, opening_message
from cockpit.checkpoints.file_format import title_of
from cockpit.checkpoints.repository import Reach, time_of
from cockpit.checkpoints.share import Preview, PreviewOutdatedError
from cockpit.checkpoints.writer import Saved
from cockpit.evidence.session_notes import REQUEST
from cockpit.model.checkpoints import Checkpoint
from cockpit.tui.external import in_editor
from cockpit.tui.present.checkpoints import (
    DraftEdits,
    account_in,
    byline,
    contents,
    preview_page,
    saved_page,
)
from cockpit.tui.present.help import Hint
from cockpit.tui.present.panes import Listing
from cockpit.tui.present.rows import Row, Subject
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import ACCENT, GOOD, QUIET, WARN, Paragraph, field, paragraph
from cockpit.tui.screens.dialogs import Reader
from cockpit.tui.screens.form import Field, FieldSpec
from cockpit.tui.screens.sheet import COMMIT, Sheet, Tick, Ticks
from cockpit.tui.screens.workbench import Workbench

if TYPE_CHECKING:
    from cockpit.tui.app import Cockpit


_TO = FieldSpec("to", "To", (), "a name or an address; empty for anyone")
_NOTE = FieldSpec("note", "Note", (), "a few words of your own, if you like")


class CheckpointSheet(Sheet[Saved]):
    BINDINGS = [  # noqa: RUF012
        Binding("ctrl+g", "request", priority=True),
        Binding("ctrl+o", "editor", priority=True),
        Binding("ctrl+r", "reset", priority=True),
    ]
    HINTS = (
        Hint("^g", "ask agent", "request"),
        Hint("^o", "$EDITOR", "editor"),
        Hint("^r", "reset", "reset"),
    )

    def __init__(self, cockpit: "Cockpit", session: str | None, *, handoff: bool) -> None:
        super().__init__(
            cockpit,
            "Handoff" if handoff else "Checkpoint",
            "write",
            lambda _: self._write(),
            fields=(_TO, _NOTE) if handoff else (_NOTE,),
            ticks=[COMMIT],
            page=[paragraph("Drafting from the evidence…", QUIET)],
        )
        self.page.title = "What is shared"
        self._session = session
        self._choices = cockpit.unwritten.get(self.draft_name, DraftEdits())
        self._base: CheckpointDraft | None = None
        self._shown: tuple[CheckpointDraft, bool] | None = None
        self._preview: Preview | None = None
        self._turns_ended = self._ends_of_turns()
        self._drafting = asyncio.Lock()

    def on_mount(self) -> None:
        self.cockpit.attempt(self._update())

    def show(self) -> None:
        """A turn that ends may hold the agent's account of its work."""
        if (ends := self._ends_of_turns()) - self._turns_ended:
            self._turns_ended = ends
            self.cockpit.attempt(self._update(afresh=True))

    def _ends_of_turns(self) -> set[tuple[str, float | None]]:
        sessions = self.cockpit.scene.overview.sessions
        return {(one.id, one.last_active) for one in sessions if not one.working}

    def typed(self) -> dict[str, str]:
        return super().typed() | ({"text": self._choices.text} if self._choices.text else {})

    @on(Field.Changed)
    @on(Ticks.Turned)
    def _changed(self) -> None:
        self._read_choices()
        self.cockpit.attempt(self._update())

    def _read_choices(self) -> None:
        turned = set(self._choices.turned)
        for offer in self._base.offers if self._base else ():
            ticks = [tick.on for tick in self.ticks.ticks if tick.key == offer.text]
            if self._base and ticks and ticks[0] != self._choices.wants(offer, self._base):
                turned ^= {offer.text}
        self._choices = self.cockpit.unwritten[self.draft_name] = self._choices._replace(
            note=self.fields["note"].text,
            to=self.fields["to"].text if "to" in self.fields else None,
            turned=frozenset(turned),
        )

    async def _draft(self, *, afresh: bool = False) -> CheckpointDraft:
        """Hold `_drafting` to call it."""
        before = self._base
        if self._base is None or afresh:
            self._base = await self.cockpit.backend.ask(
                lambda ws: ws.checkpoints.draft(session=self._session)
            )
        if before and (news := set(account_in(self._base)) - set(account_in(before))):
            self.tell(f"✓ {plural(len(news), 'line')} of the agent's reply joined the draft.", GOOD)
        self._read_choices()
        return self._choices.applied_to(self._base)

    async def _update(self, *, afresh: bool = False) -> None:
        """Of the calls that queue up while someone types, only the first has anything to do."""
        async with self._drafting:
            if not self.is_attached:
                return
            try:
                draft = await self._draft(afresh=afresh)
                self._offer(draft)
                if (wanted := (draft, self.commit)) != self._shown:
                    self._shown, commit = wanted, self.commit
                    self._preview = None
                    self._preview = await self.cockpit.backend.ask(
                        lambda ws: ws.checkpoints.preview(draft, commit=commit)
                    )
                    self.page.show(preview_page(draft.checkpoint, self._preview))
                    self.clear_complaint()
            except CockpitError as error:
                self.complain(error)

    def _offer(self, draft: CheckpointDraft) -> None:
        offers = [
            Tick(one.text, f"{one.section[:-1]}: {one.detail('workaround') or one.text}", shared)
            for one in draft.offers
            for shared in [self._choices.wants(one, draft)]
        ]
        self.ticks.offer([COMMIT._replace(on=self.commit), *offers])

    async def _write(self) -> Saved:
        async with self._drafting:
            draft = await self._draft()
            seen = self._preview if self._shown == (draft, self.commit) else None
            try:
                saved = await self.cockpit.backend.ask(
                    lambda ws: ws.checkpoints.share(draft, commit=self.commit, seen=seen)
                )
            except PreviewOutdatedError as error:
                self._preview = error.preview
                self.page.show(preview_page(draft.checkpoint, error.preview))
                raise
        self.cockpit.unwritten.pop(self.draft_name, None)
        return saved

    def action_request(self) -> None:
        self.app.copy_to_clipboard(REQUEST)
        self.tell("✓ A request for its hypothesis is copied. Paste it to the agent.", GOOD)

    def action_editor(self) -> None:
        self.cockpit.attempt(self._edit())

    async def _edit(self) -> None:
        async with self._drafting:
            draft = await self._draft()
            with in_editor(self.cockpit, draft.text, "checkpoint") as text:
                if text != draft.text:
                    self._take(self._choices.after_editing(draft, text), draft)
        await self._update()

    def action_reset(self) -> None:
        if self._base:
            self._take(DraftEdits(), self._base)
            self.tell("This is the draft as the evidence gives it.")
            self.cockpit.attempt(self._update(afresh=True))

    def _take(self, choices: DraftEdits, draft: CheckpointDraft) -> None:
        self._choices, note = choices, self.fields["note"]
        note.replace(choices.note, (0, 0), note.document.end)
        self._offer(draft)
        self.keep_draft()


class Written(Reader):
    """Says where the file is and how far it has got."""

    BINDINGS = [Binding("y", "copy", priority=True)]  # noqa: RUF012

    def __init__(self, title: str, saved: Saved) -> None:
        super().__init__(title, saved_page(saved))
        self._checkpoint = saved.checkpoint
        copy = [Hint("y", "copy the opening", "copy")] * (saved.checkpoint.type == "checkpoint")
        self.key_bar.offer([*copy, Hint("esc", "close", "back")])

    def action_copy(self) -> None:
        if self._checkpoint.type == "checkpoint":
            self.app.copy_to_clipboard(opening_message(self._checkpoint))
            self.key_bar.tell("Sent to the terminal's clipboard")


async def write_checkpoint(app: "Cockpit", session: str | None, *, handoff: bool) -> None:
    def written(saved: Saved | None) -> None:
        if saved:
            app.push_screen(Written(f"{saved.checkpoint.type.capitalize()} written", saved))

    await app.push_screen(CheckpointSheet(app, session, handoff=handoff), written)


# This branch's checkpoints, automatic ones too, and how far each has got.


class CheckpointsBoard(Workbench):
    LEFT = 1

    OPENED_BY = "checkpoints"

    def __init__(self) -> None:
        actions = ("copy", "checkpoint", "handoff", "open")
        super().__init__([Listing("Checkpoints", self._rows, self._empty, actions=actions)])
        self._found: list[tuple[Checkpoint, Reach]] | None = None
        self._read_for: object = None

    def show(self) -> None:
        scene = self.cockpit.scene
        compactions = [session.context.compactions for session in scene.overview.sessions]
        if (now := (scene.unpushed, scene.overview.branch, compactions)) != self._read_for:
            self._read_for = now
            self.cockpit.attempt(self._read())
        super().show()

    async def _read(self) -> None:
        first, self._found = (
            self._found is None,
            await self.cockpit.backend.ask(lambda ws: ws.checkpoints.on_branch()),
        )
        if self.is_attached:
            self.show()
            if first:
                self.pane.see_all()

    def _rows(self, scene: ScreenState, _: bool) -> list[Row]:
        return [
            Row(
                one.id, one, one.headline or title_of(one), "⚑",
                ACCENT if one.tells_of_work else QUIET,
                ((reach, WARN if reach.startswith("not") else QUIET),),
                time_of(one), title_of(one),
            )
            for one, reach in self._found or ()
        ]  # fmt: skip

    def _empty(self, scene: ScreenState) -> str:
        none = f"This branch has no checkpoint. Press {scene.key('checkpoint')} to write one."
        return "Reading…" if self._found is None else none

    def describe(self, subject: Subject | None, width: int) -> list[Paragraph]:
        if not isinstance(subject, Checkpoint):
            return super().describe(subject, width)
        heading = byline(subject, self.cockpit.scene.overview.now)
        return [*heading, *field("file", subject.path), *contents(subject)]

    def text_to_copy(self) -> str:
        if not isinstance(self.subject, Checkpoint):
            raise CockpitError("There is no checkpoint whose opening message could be copied.")
        return opening_message(self.subject)
