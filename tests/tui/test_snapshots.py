"""After a change that is meant, run these with --snapshot-update and look at the pictures."""

import os

import pytest

from cockpit.tui.app import Cockpit
from tests.tui.driving import Driver, settle
from tests.tui.story import afternoon, later, neighbours

SIZES = {"narrow": (44, 24), "wide": (120, 28)}
SCREENS = {
    "panes": "", "form": "r", "rules": "R2", "brief": "b", "search": "fcent", "help": "?",
    "palette": ":", "context": ["4", "enter"], "checkpoint": "c", "handoff": "H", "timeline": "L",
    "review": "V", "answer": "VX", "checkpoints": "C", "sessions": "0", "say": "2m",
}  # fmt: skip
AFTER_TWO_CHECKPOINTS = ("review", "answer", "checkpoints")


@pytest.fixture(scope="module")
def report_folder():
    """The plugin's own setting, read before the `home` fixture clears Textual's."""
    return os.environ["TEXTUAL_SNAPSHOT_TEMPDIR"]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("screen", SCREENS)
def test_the_screen_looks_as_it_did(screen, size, snap_compare, report_folder, home, monkeypatch):
    monkeypatch.setenv("TEXTUAL_SNAPSHOT_TEMPDIR", report_folder)

    async def go_there(pilot):
        await settle(pilot)
        if screen == "sessions":
            await Driver(pilot).sees("4 sessions")
        for key in SCREENS[screen]:
            await pilot.press(key)
            await settle(pilot)
        await Driver(pilot).until(lambda: all(one.is_finished for one in pilot.app.workers))

    workspace = afternoon(home, home)
    if screen in AFTER_TWO_CHECKPOINTS:
        later(workspace)
    if screen == "sessions":
        neighbours(home, workspace)
    assert snap_compare(Cockpit(workspace), terminal_size=SIZES[size], run_before=go_there)
    workspace.close()
