"""Drives the real app over a real repo, and waits for it to be idle rather than for seconds."""

import asyncio
import contextlib
import os
import time

from cockpit.tui.app import Cockpit
from cockpit.workspace.workspace import Workspace
from tests.conftest import OUTSIDE_SETTINGS

PATIENCE = 60
"""Seconds. It only ever ends a test that has failed."""


async def settle(pilot):
    """Returns once logs and files are read and drawn, and workers are done or wait for a key."""
    app = pilot.app
    async with asyncio.timeout(PATIENCE):
        await pilot.pause()
        await app.ui.backend.ask(lambda workspace: workspace.catch_up())
        await pilot.pause()
        while not (app.screen.is_modal or all(worker.is_finished for worker in app.workers)):
            await asyncio.sleep(0.005)
        await pilot.pause()


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def text(self):
        """All that is on screen."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def selected(self):
        return self.app.screen.subject

    @property
    def toasts(self):
        return " ".join(toast.message for toast in self.app._notifications)

    async def settle(self):
        await settle(self.pilot)

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def type(self, text):
        self.app.focused.insert(text)
        await self.pilot.pause()

    async def until(self, condition):
        """Takes no shortcut to the workspace."""
        async with asyncio.timeout(PATIENCE):
            while not condition():
                await asyncio.sleep(0.01)
        await self.pilot.pause()

    async def sees(self, text):
        await self.until(lambda: text in self.text)

    async def saved(self):
        await self.until(lambda: not self.app.screen.is_modal)
        await self.settle()

    async def click(self, text, **options):
        lines = self.text.splitlines()
        y = next(number for number, line in enumerate(lines) if text in line)
        await self.pilot.click(offset=(lines[y].index(text), y), **options)
        await self.settle()


@contextlib.asynccontextmanager
async def panes(repo, size=(100, 30), review=None, **options):
    workspace = Workspace(str(repo.root), **options)
    try:
        async with Cockpit(workspace, review=review).run_test(size=size) as pilot:
            await settle(pilot)
            yield Driver(pilot)
    finally:
        workspace.close()


def note(shop, folder, name, title, **fields):
    """Writes an item as a person would, with `name` as its id."""
    front = "".join(f"{key}: {value}\n" for key, value in {"id": name, **fields}.items())
    return shop.write(f".cockpit/{folder}/{name}.md", f"---\n{front}---\n# {title}\n")


def files(shop, folder):
    return [path.read_text() for path in sorted((shop.root / ".cockpit" / folder).glob("*.md"))]


def shut_out_the_real_home(home):
    """For scripts, which have no `home` fixture."""
    for name in [name for name in os.environ if name.startswith(OUTSIDE_SETTINGS)]:
        del os.environ[name]
    os.environ.update(HOME=str(home), TZ="UTC", GIT_CONFIG_NOSYSTEM="1")
    time.tzset()
    (home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
