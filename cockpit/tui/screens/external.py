"""What the panes hand to other programs: the user's editor, and git."""

import asyncio
import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from textual.app import SuspendNotSupported

from cockpit.base.errors import CockpitError
from cockpit.base.external_editor import EditRefusedError, edited, run_editor
from cockpit.base.redaction import redact
from cockpit.model.items import Item
from cockpit.repo.git import git_text, run_git
from cockpit.tui.controller import Controller
from cockpit.tui.present.rows import Row
from cockpit.tui.present.text import ACCENT, BAD, GOOD, QUIET, STRONG, Paragraph, paragraph
from cockpit.tui.screens.dialogs import PageDialog, Picker

_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": ACCENT}
_DIFF_NOISE = re.compile(r"^diff --git .*\n(?:[a-z].*\n)*--- (.*)\n\+\+\+ (.*)$", re.MULTILINE)
_DIFF_LINES, _NEW_FILE_BYTES = 2000, 100_000


async def edit_markdown(ui: Controller, item: Item) -> None:
    """Edits a copy, so that the change is checked and can be undone."""
    original = await ui.backend.ask(lambda workspace: workspace.editor.text_of(item.id))
    with in_editor(ui, original, item.id) as text:
        if text != original:
            await ui.backend.ask(lambda ws: ws.editor.rewrite(item.id, original, text))


@contextlib.contextmanager
def in_editor(ui: Controller, original: str, name: str) -> Iterator[str]:
    """The text once the editor has closed. If it is refused, its file is kept and named."""
    try:
        with edited(original, name, lambda path: _run_editor(ui, path, None)) as text:
            yield text
    except EditRefusedError as error:
        ui.drafts[error.path] = {"kept, because": error.cause}
        raise


async def open_file(ui: Controller, item: Item) -> None:
    root = ui.state.root
    names = [name for name in item.files if Path(root, name).is_file()]
    if not names:
        raise CockpitError(f"{item.id} names no file that is here.")
    rows = [Row(name, None, name) for name in names]
    name = await ui.app.push_screen_wait(Picker("Open", rows, ui.state)) if rows[1:] else names[0]
    if name:
        path = os.path.join(root, name)
        _run_editor(ui, path, line_in(item, name, _read(path)))


def line_in(item: Item, name: str, source: str) -> int | None:
    """The line that the finding's output gives for the file, or else that of its failing test."""
    said = "\n".join(filter(None, (item.title, item.error, *(e.quote for e in item.evidence))))
    base = re.escape(os.path.basename(name))
    if place := re.search(rf'(?<![\w.-]){base}(?::|\(|", line )(\d{{1,9}})', said):
        return int(place[1])
    for test in re.findall(r"\b[Tt]est\w+", item.title):
        if found := re.search(rf"\b{test}\(", source):
            return source.count("\n", 0, found.start()) + 1
    return None


def _run_editor(ui: Controller, path: str, line: int | None) -> None:
    failure = None
    try:
        with ui.app.suspend():
            # An error that left this block would keep the app from resuming.
            try:
                run_editor(path, line)
            except CockpitError as error:
                failure = error
    except SuspendNotSupported as error:
        raise CockpitError("This terminal cannot be handed to an editor.") from error
    if failure:
        raise failure


def _read(path: str) -> str:
    """To compare or search, never to store."""
    try:
        return Path(path).read_bytes().decode(errors="replace")
    except OSError as error:
        raise CockpitError(f"Cannot read {path}: {error.strerror}.") from error


async def show_diff(ui: Controller, item: Item) -> None:
    if not item.files:
        raise CockpitError(f"{item.id} names no file, so it has no diff.")
    title, page = await asyncio.to_thread(_diff, ui.state.root, item)
    await ui.app.push_screen(PageDialog(title, page, wide=True))


def _diff(root: str, item: Item) -> tuple[str, list[Paragraph]]:
    """From the last commit before the item began, so that changes since committed show too."""
    earlier = item.created and git_text(root, "rev-list", "-1", f"--before={item.created}", "HEAD")
    base = earlier or "HEAD"
    options = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-prefix")
    literal = "--literal-pathspecs"
    patch = run_git(root, literal, "diff", *options, base, "--", *item.files)
    others = run_git(root, literal, "ls-files", "-zo", "--exclude-standard", "--", *item.files)
    text = _DIFF_NOISE.sub(
        lambda match: f"\n§ {match[1] if match[2] == '/dev/null' else match[2]}",
        (patch or b"").decode(errors="replace"),
    )
    for name in filter(None, os.fsdecode(others or b"").split("\0")):
        path = Path(root, name)
        small = not path.is_symlink() and path.is_file() and path.stat().st_size < _NEW_FILE_BYTES
        added = _read(str(path)).splitlines() if small else []
        text += "".join((f"\n§ {name} (new)\n", *(f"+{line}\n" for line in added)))
    lines = redact(text).strip("\n").splitlines()
    if not lines and patch is None:
        raise CockpitError(f"Git cannot give the earlier contents of {item.id}'s files.")
    if not lines:
        raise CockpitError(f"Git shows no change to the files of {item.id}.")
    page = [
        paragraph(line[2:], STRONG)
        if line.startswith("§")
        else paragraph(line[:1000], _DIFF_STYLES.get(line[:1], ""))
        for line in lines[:_DIFF_LINES]
    ]
    if len(lines) > _DIFF_LINES:
        page.append(paragraph(f"… and {len(lines) - _DIFF_LINES:,} more lines", QUIET))
    return f"Diff since {base[:7]}", page
