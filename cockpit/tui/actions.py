"""What each key of `keys.py` does, as a function of the board on which it was pressed.

A handler imports its own screen, because loading them all would delay the first paint.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from cockpit.base.clock import MINUTE
from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line, plural
from cockpit.checkpoints.prompts import remedy
from cockpit.model.guards import Hold
from cockpit.model.items import Item, Kind
from cockpit.model.sessions import Prompt, Session, by_need
from cockpit.model.tasks import Words
from cockpit.store.editor import Editor
from cockpit.store.undo import REDO, SKIP, UNDO
from cockpit.tui import terminal
from cockpit.tui.backend import in_thread
from cockpit.tui.present.help import help_page
from cockpit.tui.present.panes import remedy_action
from cockpit.tui.present.rows import Row, Subject
from cockpit.tui.present.sessions import place, sessions_in_view
from cockpit.tui.screens.board import Board
from cockpit.tui.screens.dialogs import HelpDialog, Picker, command_palette, pick_theme
from cockpit.tui.screens.items import BriefBoard, RulesBoard, SearchBoard, SessionsBoard
from cockpit.tui.widgets import run_action_later
from cockpit.workspace.workspace import Workspace

Handler = Callable[[Board], Awaitable[None] | None]
"""The next key waits for an async one, so slow work goes to `ui.spawn`."""

_SNOOZE = 30 * MINUTE


def handler_for(board: Board, name: str) -> Handler | None:
    """None if the board has an `action_` method of its own for it, which then takes the key."""
    return None if hasattr(board, f"action_{name}") else HANDLERS.get(name)


# Changing items and prompts


def _selected_item(board: Board) -> Item:
    if not isinstance(board.subject, Item):
        raise CockpitError("That key acts on an item.", "Select one first.")
    return board.subject


def _chosen_items(board: Board) -> list[Item]:
    marked = [row.subject for row in board.pane.chosen if isinstance(row.subject, Item)]
    return marked or [_selected_item(board)]


def _change(
    board: Board, job: Callable[[Workspace], object], done: str, *, undo: bool = False
) -> None:
    answer = board.ui.backend.ask(job)
    board.pane.marked.clear()
    board.pane.select(board.pane.index)

    async def report() -> None:
        await answer
        board.key_bar.flash(done, board.ui.keymap.key("undo") if undo else "")

    board.ui.spawn(report())


def _change_items(
    board: Board, edit: Callable[[Editor, list[str]], object], done: str, *, undo: bool = False
) -> None:
    """Calls `edit` with the ids of the marked items, or else of the selected one."""
    items = _chosen_items(board)
    ids = [item.id for item in items]
    _change(board, lambda ws: edit(ws.editor, ids), _message(done, items), undo=undo)


async def _open_form(board: Board, kind: Kind, item: Item | None = None) -> None:
    from cockpit.tui.screens.form import ItemForm

    def saved(result: Item | None) -> None:
        if result:
            board.reveal(result.id)
            board.key_bar.flash(f"{'Saved' if item else f'Added {result.kind}'}: {result.title}")

    title = "" if item else _words_to_keep(board.subject)
    await board.app.push_screen(ItemForm(board.ui, kind, item, title), saved)


def _words_to_keep(subject: Subject | None) -> str:
    """The user's own words, if that is what is selected."""
    match subject:
        case Words(text=answer, question=str(question)):
            return one_line(f"{question} → {answer}")
        case Words(text=text):
            return one_line(text)
    return ""


def _on_done(board: Board) -> None:
    if prompts := _prompts(board):
        _dismiss(board, prompts)
    elif any(item.live for item in _chosen_items(board)):
        _change_items(board, lambda editor, ids: editor.close(*ids), "Closed", undo=True)
    else:
        _change_items(board, lambda editor, ids: editor.reopen(*ids), "Reopened")


def _dismiss(board: Board, prompts: list[Prompt]) -> None:
    def dismiss(workspace: Workspace) -> None:
        for prompt in prompts:
            if prompt.reason == "proposal":
                workspace.editor.decline(prompt.about)
            else:
                workspace.attention.dismiss(prompt.key)

    declines = all(prompt.reason == "proposal" for prompt in prompts)
    _change(board, dismiss, "Declined: your version stays" if declines else "Dismissed")


def _on_snooze(board: Board) -> None:
    if not (prompts := _prompts(board)):
        raise CockpitError("Only an alert can be snoozed.", "They are in the Alerts pane.")

    def snooze(workspace: Workspace) -> None:
        for prompt in prompts:
            workspace.attention.dismiss(prompt.key, _SNOOZE)

    _change(board, snooze, f"Snoozed for {_SNOOZE // MINUTE} minutes")


def _prompts(board: Board) -> list[Prompt]:
    return [row.subject for row in board.pane.chosen if isinstance(row.subject, Prompt)]


def _on_confirm(board: Board) -> None:
    """To confirm a prompt is to take its advice."""
    subject = board.subject
    if isinstance(subject, Hold):
        _on_accept(board)
    elif not isinstance(subject, Prompt) or board.pane.marked:
        _change_items(board, lambda editor, ids: editor.confirm(*ids), "Confirmed")
    elif subject.reason == "proposal":
        _change(board, lambda ws: ws.editor.accept(subject.about), "Accepted", undo=True)
    elif remedy(subject).action == "close":
        item_id = subject.about
        _change(board, lambda workspace: workspace.editor.close(item_id), f"Closed {item_id}")
    else:
        run_action_later(board, remedy_action(subject))


def _on_delete(board: Board) -> None:
    _change_items(board, lambda editor, ids: editor.remove(*ids), "Deleted", undo=True)


def _on_pick(board: Board) -> None:
    item = _selected_item(board)
    done = _message("No longer the task" if item.picked else "The task", [item])
    _change(board, lambda ws: ws.editor.pick(item.id), done)


async def _regroup(board: Board) -> None:
    items = _chosen_items(board)
    if len(items) > 1:
        _change_items(board, lambda editor, ids: editor.join(ids), "Joined", undo=True)
        return
    first = items[0]
    starts = await board.ui.backend.ask(lambda ws: ws.sync.split_points(first))
    if not starts:
        mark = board.ui.keymap.key("mark")
        raise CockpitError(
            "Only a task with several prompts can be split.",
            f"To join tasks, mark each with {mark}.",
        )

    def split(time: str | None) -> None:
        if time:
            done = _message("Split", items)
            _change(board, lambda ws: ws.editor.split(first.id, float(time)), done, undo=True)

    rows = [Row(str(one.time), None, one_line(one.text, 200)) for one in reversed(starts)]
    await board.app.push_screen(Picker("Start a new task at", rows, board.ui.state), split)


def _toggle(board: Board, field: str, on: Any, off: Any, now_on: str, now_off: str) -> None:
    items = _chosen_items(board)
    value, done = (off, now_off) if all(getattr(i, field) == on for i in items) else (on, now_on)
    _change_items(board, lambda editor, ids: editor.edit_each(ids, **{field: value}), done)


async def _reverse(board: Board, how: str, done: str) -> None:
    entry = await board.ui.backend.ask(lambda ws: ws.editor.reverse(how))
    change = entry.changes[-1]
    board.reveal(change.id)
    board.key_bar.flash(f"{done} {entry.action}: {change.title}")


def _message(done: str, items: list[Item]) -> str:
    return f"{done}: {items[0].title if len(items) == 1 else plural(len(items), 'item')}"


# Checkpoints, handoffs and upkeep


async def _on_checkpoint(board: Board, *, handoff: bool = False) -> None:
    from cockpit.tui.screens.checkpoint import write_checkpoint

    await write_checkpoint(board.ui, _target_session(board), handoff=handoff)


def _target_session(board: Board) -> str | None:
    """None for the current one. An alert counts only if its session overlaps the newest."""
    sessions, wanted = board.ui.state.overview.sessions, board.session_in_view
    if not isinstance(board.subject, Prompt):
        return wanted
    began = sessions[0].started if sessions else None
    overlapping = (one for one in sessions if one.working or (one.last_active or 0) >= (began or 0))
    return next((one.id for one in overlapping if one.id == wanted), None)


def _on_ask(board: Board) -> None:
    from cockpit.tui.screens.checkpoint import ask_agent

    async def ask() -> None:
        board.key_bar.flash(await ask_agent(board.ui, _target_session(board)))

    board.ui.spawn(ask())


def _on_accept(board: Board) -> None:
    from cockpit.tui.screens.checkpoint import accept_waiting

    board.ui.spawn(accept_waiting(board))


def _only_in(where: str, action: str, board: Board) -> None:
    key = board.ui.keymap.key(action)
    raise CockpitError(f"That key works in {where}.", f"Press {key} for the {action}.")


def _on_receipt(board: Board) -> None:
    from cockpit.tui.screens.receipt import show_receipt

    board.ui.spawn(show_receipt(board))


def _on_prune(board: Board) -> None:
    from cockpit.tui.screens.upkeep import prune

    board.ui.spawn(prune(board))


def _on_restore(board: Board) -> None:
    from cockpit.tui.screens.upkeep import restore

    board.ui.spawn(restore(board))


def _on_import(board: Board) -> None:
    from cockpit.tui.screens.upkeep import import_files

    board.ui.spawn(import_files(board))


# Checks, other programs and other screens


def _on_verify(board: Board) -> None:
    from cockpit.tui.screens.external import verify

    subject = board.subject
    own = isinstance(subject, Item) and subject.kind != "gap" and subject.check
    board.ui.spawn(verify(board, _selected_item(board).id if own else None))


def _on_diff(board: Board) -> None:
    from cockpit.tui.screens.diff import show_diff

    board.ui.spawn(show_diff(board.ui, _selected_item(board)))


async def _on_say(board: Board) -> None:
    from cockpit.tui.screens.say import item_context, say

    item = _selected_item(board)
    await say(board.ui, item, item_context(item), board.key_bar)


def _on_jump(board: Board) -> None:
    """In the list of sessions, to the selected one."""
    live = by_need(one for one in sessions_in_view(board.ui.state) if not one.ended)
    if isinstance(board, SessionsBoard) and isinstance(board.subject, Session):
        live = [board.subject]
    if not live:
        raise CockpitError("No session is running, so there is nowhere to jump to.")
    if not (target := live[0].terminal):
        raise CockpitError(
            f"No tmux pane is known for {live[0].agent} in {place(live[0])}.",
            "Its hooks report one when it runs in tmux.",
        )
    board.ui.spawn(in_thread(partial(terminal.jump, target)))


def _on_file(board: Board) -> None:
    from cockpit.tui.screens.external import open_file

    board.ui.spawn(open_file(board.ui, _selected_item(board)))


def _on_editor(board: Board) -> None:
    from cockpit.tui.screens.external import edit_markdown

    board.ui.spawn(edit_markdown(board.ui, _selected_item(board)))


async def _on_timeline(board: Board) -> None:
    from cockpit.tui.screens.timeline import TimelineBoard

    known = [session.id for session in board.ui.state.overview.sessions]
    wanted = board.subject.session if isinstance(board.subject, Item) else board.session_in_view
    await _visit(board, TimelineBoard(board.ui, wanted if wanted in known else None))


async def _on_checkpoints(board: Board) -> None:
    from cockpit.tui.screens.checkpoint import CheckpointsBoard

    await _visit(board, CheckpointsBoard(board.ui))


async def _on_review(board: Board) -> None:
    from cockpit.tui.screens.review import ReviewBoard

    await _visit(board, ReviewBoard(board.ui))


async def _visit(board: Board, target: Board) -> None:
    """Boards do not pile up, and the key that opened one also closes it."""
    if board.is_main:
        await board.app.push_screen(target)
    elif type(target) is type(board):
        board.dismiss()
    else:
        await board.app.switch_screen(target)


async def _on_help(board: Board) -> None:
    page = help_page(board.spec, board.ui.keymap, team=board.ui.state.team)
    await board.app.push_screen(HelpDialog(page))


async def _on_palette(board: Board) -> None:
    def run(action: str | None) -> None:
        if action:
            run_action_later(board, action)

    first = board.spec.actions
    await board.app.push_screen(command_palette(board.ui, first), run)


def _on_stop(board: Board) -> None:
    if not board.ui.state.overview.catching_up:
        raise CockpitError("Every log is read, so there is nothing to stop.")
    board.ui.backend.toggle_backfill()


HANDLERS: dict[str, Handler] = {
    "new": lambda board: _open_form(board, board.spec.kind),
    "rule": partial(_open_form, kind="rule"),
    "edit": lambda board: _open_form(board, _selected_item(board).kind, _selected_item(board)),
    "done": _on_done,
    "snooze": _on_snooze,
    "confirm": _on_confirm,
    "delete": _on_delete,
    "pick": _on_pick,
    "regroup": lambda board: board.ui.spawn(_regroup(board)),
    "pin": lambda board: _toggle(board, "brief", "pin", None, "Pinned", "Unpinned"),
    "drop": lambda board: _toggle(
        board, "brief", "drop", None, "Dropped from the brief", "Restored"
    ),
    "private": lambda board: _toggle(board, "private", True, False, "Private", "Shared"),
    "undo": lambda board: board.ui.spawn(_reverse(board, UNDO, "Undid")),
    "redo": lambda board: board.ui.spawn(_reverse(board, REDO, "Redid")),
    "skip_undo": lambda board: board.ui.spawn(_reverse(board, SKIP, "Passed over")),
    "checkpoint": _on_checkpoint,
    "handoff": partial(_on_checkpoint, handoff=True),
    "ask": _on_ask,
    "accept": _on_accept,
    "request_changes": partial(_only_in, "the review", "review"),
    "fetch": partial(_only_in, "the review", "review"),
    "scope": partial(_only_in, "the timeline or the review", "timeline"),
    "receipt": _on_receipt,
    "prune": _on_prune,
    "restore": _on_restore,
    "import": _on_import,
    "verify": _on_verify,
    "diff": _on_diff,
    "say": _on_say,
    "jump": _on_jump,
    "sessions": lambda board: _visit(board, SessionsBoard(board.ui)),
    "file": _on_file,
    "editor": _on_editor,
    "copy": lambda board: board.key_bar.copy(board.text_to_copy()),
    "brief": lambda board: _visit(board, BriefBoard(board.ui)),
    "rules": lambda board: _visit(board, RulesBoard(board.ui)),
    "search": lambda board: _visit(board, SearchBoard(board.ui)),
    "timeline": _on_timeline,
    "checkpoints": _on_checkpoints,
    "review": _on_review,
    "help": _on_help,
    "palette": _on_palette,
    "theme": lambda board: pick_theme(board.ui),
    "stop": _on_stop,
    "quit": lambda board: board.app.exit(),
    "pause": lambda board: board.ui.playback.pause() if board.ui.playback else None,
    "slower": lambda board: board.ui.playback.slower() if board.ui.playback else None,
    "faster": lambda board: board.ui.playback.faster() if board.ui.playback else None,
    "step": lambda board: board.ui.playback.step() if board.ui.playback else None,
    "skip": lambda board: board.ui.playback.skip() if board.ui.playback else None,
}
