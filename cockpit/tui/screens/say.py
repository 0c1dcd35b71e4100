"""Sends the agent a line about an item or a hunk of its diff."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textual.widget import Widget
from textual.widgets import Input

from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line
from cockpit.model.items import Item
from cockpit.model.sessions import Session
from cockpit.tui.backend import Controller
from cockpit.tui.present.help import Hint
from cockpit.tui.present.rows import Row, session_name
from cockpit.tui.present.sessions import is_elsewhere, sessions_in_view
from cockpit.tui.present.text import QUIET, paragraph
from cockpit.tui.screens.dialogs import Dialog, Picker
from cockpit.tui.widgets import KeyBar, Page

# With these, the longest message in four-byte characters still fits the outbox.
_LONGEST_LINE, _CONTEXT_BYTES = 500, 1800
_FILES_NAMED = 5


class MessageContext(NamedTuple):
    """What a message is about: an item or a hunk, and a few of its lines."""

    name: str
    lines: Sequence[str] = ()

    @property
    def text(self) -> str:
        whole = "\n".join((self.name, *(f"  {line[:200]}" for line in self.lines)))
        return whole.encode(errors="replace")[:_CONTEXT_BYTES].decode(errors="ignore")


def item_context(item: Item) -> MessageContext:
    more = f" and {len(item.files) - _FILES_NAMED} more" * (len(item.files) > _FILES_NAMED)
    files = ", ".join(item.files[:_FILES_NAMED]) + more
    facts = (("files", files), ("command", item.command or item.check), ("error", item.error))
    lines = [f"{label}: {one_line(text)}" for label, text in facts if text]
    return MessageContext(f'the {item.kind} "{one_line(item.title, 200)}" [{item.id}]', lines)


async def say(ui: Controller, item: Item, context: MessageContext, key_bar: KeyBar) -> None:
    """To the item's own session, or else the only one in this worktree, or else one to choose.

    It returns once a dialog is open, so that no letter typed ahead acts as a key.
    """
    state, draft = ui.state, f"message about {item.id}"
    live = (one for one in sessions_in_view(state) if not (one.ended or is_elsewhere(one, state)))
    here = {one.id: one for one in live}
    if not here:
        raise CockpitError(
            "No session is running here, so no agent can be told.",
            f"Press {state.key('edit')} to put it in the item, for the next one.",
        )

    async def send(session: Session, line: str) -> None:
        key_bar.flash(await _send(ui, session, item, context, line))
        ui.drafts.pop(draft, None)

    async def write_to(name: str | None) -> None:
        if session := here.get(name or ""):
            await ui.app.push_screen(
                SayDialog(ui, draft, session, context),
                lambda line: ui.spawn(send(session, line)) if line else None,
            )

    if item.session in here or len(here) == 1:
        await write_to(item.session if item.session in here else next(iter(here)))
    else:
        rows = [Row(one.id, None, session_name(one)) for one in here.values()]
        await ui.app.push_screen(Picker("Tell which session?", rows, state), write_to)


async def _send(
    ui: Controller, session: Session, item: Item, context: MessageContext, line: str
) -> str:
    """Returns what happened."""
    text = f"About {context.text}\nThe user says: {line}"
    if not ui.state.overview.connected:
        ui.app.copy_to_clipboard(text)
        return "Copied, to paste: only `cockpit init` lets cockpit send it"
    await ui.backend.ask(
        lambda ws: ws.outbox.send(session.id, text, ws.clock(), title=line, about=item.id)
    )
    return "Goes at the agent's next step" if session.working else "Goes with your next prompt"


class SayDialog(Dialog[str]):
    """What is typed is kept until it has been sent."""

    def __init__(
        self, ui: Controller, draft: str, session: Session, context: MessageContext
    ) -> None:
        hints = Hint("enter", "send", "send"), Hint("esc", "cancel", "back")
        super().__init__(f"Tell {session.agent}", *hints)
        self._ui, self._draft = ui, draft
        self._page = Page("", [paragraph(f"About {context.text}", QUIET)])
        self._entry = Input(
            ui.drafts.get(draft, {}).get("text", ""),
            placeholder="What should it know or do?",
            max_length=_LONGEST_LINE,
            compact=True,
            select_on_focus=False,
        )
        self._entry.cursor_blink = False

    def contents(self) -> Iterable[Widget]:
        return self._entry, self._page, self.key_bar

    def on_mount(self) -> None:
        self.set_focus(self._entry)

    def on_page_laid_out(self) -> None:
        self.frame.styles.max_height = self._page.line_count + 4

    def on_input_changed(self, event: Input.Changed) -> None:
        self._ui.keep_draft(self._draft, {"text": event.value} if event.value.strip() else {})

    def on_input_submitted(self) -> None:
        self.action_send()

    def action_send(self) -> None:
        if line := self._entry.value.strip():
            self.answer(line)
