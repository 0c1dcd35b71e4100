"""Writing a checkpoint or a handoff, listing the branch's own, and accepting what waits."""

import asyncio

from textual import on
from textual.binding import Binding

from cockpit.base.errors import CockpitError
from cockpit.base.text import plural
from cockpit.checkpoints.accept import Accepted
from cockpit.checkpoints.draft import CheckpointDraft, opening_message
from cockpit.checkpoints.file_format import is_uncommitted_list, title_of
from cockpit.checkpoints.prompts import remedy
from cockpit.checkpoints.repository import Reach, time_of
from cockpit.checkpoints.review import find_checkpoint
from cockpit.checkpoints.share import Preview, PreviewOutdatedError
from cockpit.checkpoints.writer import Saved
from cockpit.evidence.session_notes import REQUEST
from cockpit.model.checkpoints import SAID, Checkpoint
from cockpit.model.guards import Hold
from cockpit.model.sessions import Prompt
from cockpit.tui.backend import Controller
from cockpit.tui.present.checkpoints import (
    DraftEdits,
    agent_claims,
    byline,
    contents,
    preview_page,
    saved_page,
    warning_lines,
)
from cockpit.tui.present.details import hold_page
from cockpit.tui.present.help import Hint
from cockpit.tui.present.panes import PaneSpec, hold_row, prompt_row
from cockpit.tui.present.rows import Row, Subject, session_name
from cockpit.tui.present.state import ScreenState
from cockpit.tui.present.text import ACCENT, GOOD, QUIET, WARN, Paragraph, field, paragraph, styled
from cockpit.tui.screens.board import Board
from cockpit.tui.screens.dialogs import PageDialog, choose
from cockpit.tui.screens.external import in_editor
from cockpit.tui.screens.form import COMMIT, Checklist, Field, FieldSpec, Sheet, Tick

_TO = FieldSpec("to", "To", (), "a name or an address; empty for anyone")
_NOTE = FieldSpec("note", "Note", (), "a few words of your own, if you like")
_WIP = Tick("wip", "Commit the uncommitted work too", on=False)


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

    def __init__(self, ui: Controller, session: str | None, *, handoff: bool) -> None:
        super().__init__(
            ui,
            "Handoff" if handoff else "Checkpoint",
            "write",
            lambda _: self._write(),
            fields=(_TO, _NOTE) if handoff else (_NOTE,),
            ticks=[COMMIT],
            page=[paragraph("Drafting from the evidence…", QUIET)],
        )
        self.page.title = "What is shared"
        self._session, self._handoff = session, handoff
        self._edits = ui.checkpoint_edits.get(self.draft_name, DraftEdits())
        self._base: CheckpointDraft | None = None
        self._shown: tuple[CheckpointDraft, bool] | None = None
        self._preview: Preview | None = None
        self._turns_ended = self._ends_of_turns()
        self._drafting = asyncio.Lock()

    def on_mount(self) -> None:
        self.ui.spawn(self._update())

    def show(self) -> None:
        """A turn that ends may hold the agent's account of its work."""
        if (ends := self._ends_of_turns()) - self._turns_ended:
            self._turns_ended = ends
            self.ui.spawn(self._update(afresh=True))

    @property
    def commit(self) -> bool:
        return super().commit or _WIP.key in self.ticks.ticked

    def _ends_of_turns(self) -> set[tuple[str, float | None]]:
        sessions = self.ui.state.overview.sessions
        return {(one.id, one.last_active) for one in sessions if not one.working}

    def typed(self) -> dict[str, str]:
        return super().typed() | ({"text": self._edits.text} if self._edits.text else {})

    @on(Field.Changed)
    @on(Checklist.Toggled)
    def _changed(self) -> None:
        self._read_edits()
        self.ui.spawn(self._update())

    def _read_edits(self) -> None:
        toggled = set(self._edits.toggled)
        if base := self._base:
            ticked = {tick.key: tick.on for tick in reversed(self.ticks.ticks)}
            for offer in base.offers:
                wanted = self._edits.wants(offer, base)
                if ticked.get(offer.text, wanted) != wanted:
                    toggled ^= {offer.text}
        self._edits = self.ui.checkpoint_edits[self.draft_name] = self._edits._replace(
            note=self.fields["note"].text,
            to=self.fields["to"].text if "to" in self.fields else None,
            toggled=frozenset(toggled),
        )

    async def _draft(self, *, afresh: bool = False) -> CheckpointDraft:
        """Hold `_drafting` to call it."""
        before = self._base
        if self._base is None or afresh:
            self._base = await self.ui.backend.ask(
                lambda ws: ws.checkpoints.draft(self._session, handoff=self._handoff)
            )
            # The draft stays about one session, even if another becomes the latest meanwhile.
            self._session = self._base.checkpoint.session
            sessions = self.ui.state.overview.sessions
            if about := next((one for one in sessions if one.id == self._session), None):
                name = f"{self.draft_name.capitalize()} · {session_name(about)}"
                self.frame.border_title = styled(name)
        if before and (added := set(agent_claims(self._base)) - set(agent_claims(before))):
            self.flash(
                f"✓ {plural(len(added), 'line')} of the agent's reply joined the draft.", GOOD
            )
        self._read_edits()
        draft = self._edits.applied_to(self._base)
        if _WIP.key not in self.ticks.ticked:
            return draft
        return await self.ui.backend.ask(lambda ws: ws.checkpoints.with_wip(draft))

    async def _update(self, *, afresh: bool = False) -> None:
        """Of the calls that queue up while someone types, only the first has anything to do."""
        async with self._drafting:
            if not self.is_attached:
                return
            try:
                draft = await self._draft(afresh=afresh)
                self._show_ticks(draft)
                if (wanted := (draft, self.commit)) != self._shown:
                    self._shown, commit = wanted, self.commit
                    self._preview = None
                    self._preview = await self.ui.backend.ask(
                        lambda ws: ws.checkpoints.preview(draft, commit=commit)
                    )
                    self.page.show(preview_page(draft.checkpoint, self._preview))
                    self.clear_error()
            except CockpitError as error:
                self.show_error(error)

    def _show_ticks(self, draft: CheckpointDraft) -> None:
        offers = []
        for one in draft.offers:
            label = "You said" if one.section == SAID else one.section[:-1]
            title = f"{label}: {one.detail('workaround') or one.text}"
            offers.append(Tick(one.text, title, self._edits.wants(one, draft)))
        has_wip = self._handoff and self._base and any(map(is_uncommitted_list, self._base.drafted))
        switches = [COMMIT, _WIP] if has_wip else [COMMIT]
        ticked = self.ticks.ticked
        self.ticks.set_ticks([*(one._replace(on=one.key in ticked) for one in switches), *offers])

    async def _write(self) -> Saved:
        async with self._drafting:
            draft = await self._draft()
            seen = self._preview if self._shown == (draft, self.commit) else None
            try:
                saved = await self.ui.backend.ask(
                    lambda ws: ws.checkpoints.share(draft, commit=self.commit, seen=seen)
                )
            except PreviewOutdatedError as error:
                self._preview = error.preview
                self.page.show(preview_page(draft.checkpoint, error.preview))
                raise
        self.ui.checkpoint_edits.pop(self.draft_name, None)
        return saved

    def action_request(self) -> None:
        self.ui.spawn(self._request())

    async def _request(self) -> None:
        try:
            self.flash(f"✓ {await ask_agent(self.ui, self._session)}", GOOD)
        except CockpitError as error:
            self.show_error(error)

    def action_editor(self) -> None:
        self.ui.spawn(self._edit())

    async def _edit(self) -> None:
        async with self._drafting:
            draft = await self._draft()
            with in_editor(self.ui, draft.text, "checkpoint") as text:
                if text != draft.text:
                    self._replace_edits(self._edits.after_editing(draft, text), draft)
        await self._update()

    def action_reset(self) -> None:
        if self._base:
            self._replace_edits(DraftEdits(), self._base)
            self.flash("This is the draft as the evidence gives it.")
            self.ui.spawn(self._update(afresh=True))

    def _replace_edits(self, edits: DraftEdits, draft: CheckpointDraft) -> None:
        self._edits, note = edits, self.fields["note"]
        note.replace(edits.note, (0, 0), note.document.end)
        self._show_ticks(draft)
        self.keep_draft()


async def ask_agent(ui: Controller, wanted: str | None) -> str:
    """Asks that session, or else the current one, for its account. Returns what happened."""
    overview = ui.state.overview
    session = next((one for one in overview.sessions if wanted in (None, one.id)), None)
    if session is None or session.ended:
        raise CockpitError("No session is running, so there is no agent to ask.")
    if not overview.connected:
        ui.app.copy_to_clipboard(REQUEST)
        return "Copied, to paste: only `cockpit init` lets cockpit ask the agent itself"
    title = "Asked for its hypothesis and dead ends"
    await ui.backend.ask(lambda ws: ws.outbox.send(session.id, REQUEST, ws.clock(), title=title))
    return f"Asking {session.agent} at {'its next step' if session.working else 'your next prompt'}"


class SavedDialog(PageDialog):
    """Says where the file is and how far it has got."""

    BINDINGS = [Binding("y", "copy", priority=True)]  # noqa: RUF012

    def __init__(self, title: str, saved: Saved) -> None:
        super().__init__(title, saved_page(saved))
        self._checkpoint = saved.checkpoint
        copy = [Hint("y", "copy the opening", "copy")] * (saved.checkpoint.type == "checkpoint")
        self.key_bar.set_hints([*copy, Hint("esc", "close", "back")])

    def action_copy(self) -> None:
        if self._checkpoint.type == "checkpoint":
            self.key_bar.copy(opening_message(self._checkpoint))


async def write_checkpoint(ui: Controller, session: str | None, *, handoff: bool) -> None:
    def written(saved: Saved | None) -> None:
        if saved:
            ui.app.push_screen(SavedDialog(f"{saved.checkpoint.type.capitalize()} written", saved))

    await ui.app.push_screen(CheckpointSheet(ui, session, handoff=handoff), written)


class CheckpointsBoard(Board):
    """This branch's checkpoints, automatic ones too, and how far each has got."""

    LEFT_COLUMN_PANES = 1
    OPENED_BY = "checkpoints"

    def __init__(self, ui: Controller) -> None:
        actions = ("copy", "checkpoint", "handoff", "open")
        super().__init__(ui, [PaneSpec("Checkpoints", self._rows, self._empty, actions=actions)])
        self._found: list[tuple[Checkpoint, Reach]] | None = None

    def show(self) -> None:
        state = self.ui.state
        compactions = [session.context.compactions for session in state.overview.sessions]
        self.load_if_changed((state.unpushed, state.overview.branch, compactions), self._read)
        super().show()

    async def _read(self) -> None:
        first = self._found is None
        self._found = await self.ui.backend.ask(lambda ws: ws.checkpoints.on_branch())
        if self.is_attached:
            self.show()
            if first:
                self.pane.mark_seen()

    def _rows(self, state: ScreenState, _: bool) -> list[Row]:
        return [
            Row(
                one.id, one, one.headline or title_of(one), "⚑",
                ACCENT if one.describes_work else QUIET,
                ((reach, WARN if reach.startswith("not") else QUIET),),
                time_of(one), title_of(one),
            )
            for one, reach in self._found or ()
        ]  # fmt: skip

    def _empty(self, state: ScreenState) -> str:
        none = f"This branch has no checkpoint. Press {state.key('checkpoint')} to write one."
        return "Reading…" if self._found is None else none

    def describe(self, subject: Subject | None, width: int) -> list[Paragraph]:
        if not isinstance(subject, Checkpoint):
            return super().describe(subject, width)
        heading = byline(subject, self.ui.state.overview.now)
        return [*heading, *field("file", subject.path), *contents(subject)]

    def text_to_copy(self) -> str:
        if not isinstance(self.subject, Checkpoint):
            raise CockpitError("There is no checkpoint whose opening message could be copied.")
        return opening_message(self.subject)


# Accepting a handoff, a review or a held session


async def accept_waiting(board: Board) -> None:
    """The selected one, or the only one, or else the one that is then chosen."""
    state = board.ui.state
    prompts = [one for one in state.overview.prompts if remedy(one).action == "accept"]
    rows = [*(hold_row(h, state) for h in state.holds), *(prompt_row(p, state) for p in prompts)]
    waiting = {row.key: row.subject for row in rows}
    if not rows:
        raise CockpitError("No handoff, review or held session is waiting for you.")
    key = board.pane.selected and board.pane.selected.key
    if key not in waiting:
        key = await choose("Accept", rows, state)
    match waiting.get(key or ""):
        case Hold(session):
            await _acknowledge(board, session)
        case Prompt(about=checkpoint_id):
            await _accept_checkpoint(board, checkpoint_id)


async def _accept_checkpoint(board: Board, checkpoint_id: str) -> None:
    ui = board.ui
    _, subject = await ui.backend.ask(
        lambda workspace: find_checkpoint([workspace.checkout.root], checkpoint_id)
    )

    async def act(sheet: Sheet[Accepted]) -> Accepted:
        return await ui.backend.ask(
            lambda ws: ws.checkpoints.accept(subject.id, commit=sheet.commit)
        )

    warning = await ui.backend.ask(lambda ws: ws.checkpoints.commit_warning())
    page = [*byline(subject, ui.state.overview.now), *contents(subject)]
    page[2:2] = warning_lines(filter(None, [warning]))
    sheet = Sheet(ui, f"Accept this {subject.type}?", "accept", act, ticks=[COMMIT], page=page)
    if board.can_open_dialog and (accepted := await sheet.outcome()):
        title = f"Accepted: {plural(len(accepted.items), 'item')} for the brief"
        await ui.app.push_screen(SavedDialog(title, accepted.acceptance))


async def _acknowledge(board: Board, session: str) -> None:
    ui = board.ui
    holds = await ui.backend.ask(lambda workspace: workspace.guards.holds.current())
    hold = next((h for h in holds if h.session == session), None)
    if hold is None:
        raise CockpitError("That session is no longer held.")

    async def act(_: Sheet[bool]) -> bool:
        await ui.backend.ask(
            lambda workspace: workspace.guards.holds.acknowledge(hold, workspace.actor)
        )
        return True

    sheet = Sheet(ui, "Let its edits go on?", "go on", act, page=hold_page(hold))
    if board.can_open_dialog and await sheet.add_class("-short").outcome():
        board.key_bar.flash("Edits can go on")
