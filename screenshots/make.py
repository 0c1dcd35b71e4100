"""Plays the demo, and writes each screen here as a PNG and the whole of it as demo.gif.

Run `python -m screenshots.make [NAME]…` from the top of the repo.
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from cockpit.base.clock import DAY
from cockpit.demo.script import STEPS, open_demo
from cockpit.tui.app import Cockpit
from cockpit.tui.playback import PlaybackApp
from screenshots.render import render, save_animation, save_still
from tests.tui.driving import Driver, shut_out_the_real_home
from tests.tui.story import afternoon, neighbours

HERE = Path(__file__).parent
WIDE, NARROW, ANIMATED = (120, 30), (44, 24), (100, 28)
LOOPING, COMPACTED, EDITED, RESTARTED, HANDED_OVER = 4, 5, 6, 7, 8


class Shot(NamedTuple):
    steps: int
    keys: tuple[str, ...]
    size: tuple[int, int] = WIDE
    theme: str = "dark"
    row: str = ""
    """How the row to select begins. Rows that were born in the same second come in any order."""


SCREENS = {
    "context": Shot(LOOPING, ("4", "enter"), (120, 38)),
    "brief": Shot(RESTARTED, ("b",)),
    "say": Shot(EDITED, ("d", "m", *"Use the largest card"), row="refund.py changed"),
    "rules": Shot(COMPACTED, ("R",)),
    "timeline": Shot(EDITED, ("L",)),
    "checkpoint": Shot(EDITED, ("c",)),
    "handoff": Shot(EDITED, ("H",)),
    "receipt": Shot(LOOPING, ("W",), (100, 24)),
    "accept": Shot(HANDED_OVER, ("A",)),
    "review": Shot(HANDED_OVER, ("V",)),
}
SHOTS = {
    "wide": Shot(LOOPING, ("3",), (120, 28), row="Said"),
    "narrow": Shot(LOOPING, ("2",), NARROW),
    "light": Shot(COMPACTED, ("2",), theme="light"),
    "narrow-detail": Shot(LOOPING, ("2", "enter"), NARROW),
    "narrow-rule": Shot(LOOPING, ("r", *"Never retry a refund without its key"), NARROW),
    **SCREENS,
    **{f"narrow-{name}": shot._replace(size=NARROW) for name, shot in SCREENS.items()},
}
# The demo has one session at a time, so these come from the tests' made-up afternoon.
OF_SEVERAL = {"sessions": Shot(0, ("0",), (120, 24)), "narrow-sessions": Shot(0, ("0",), NARROW)}
NAMES = (*SHOTS, *OF_SEVERAL, "demo")
# After a step: the keys of each further frame, and the seconds for which it stays.
EXTRA_FRAMES = {
    RESTARTED: [(["b"], 4), (["escape"], 0)],
    len(STEPS): [(["v"], 2), (["y"], 2.5), (["escape"], 4)],
}


async def press(screen, keys):
    for key in keys:
        await screen.press(key)
        await screen.until(lambda: "running" not in screen.text.partition("Verify: ")[2][:10])


async def screenshot(workspace, shot, awaited=""):
    app = Cockpit(workspace)
    app.ui.set_theme(shot.theme)
    async with app.run_test(size=shot.size) as pilot:
        screen = Driver(pilot)
        await screen.settle()
        await screen.sees(awaited)
        if shot.row:
            await screen.click(shot.row)
        await press(screen, shot.keys)
        return render(app, zoom=1)


async def animation(demo):
    app, frames = PlaybackApp(demo), []
    # Each step waits until its frame is taken, and the bar does not say that it is paused.
    demo.due_times = [cue * DAY for cue in demo.due_times]
    async with app.run_test(size=ANIMATED) as pilot:
        screen = Driver(pilot)
        for number, step in enumerate(STEPS, 1):
            await screen.until(lambda number=number: demo.played == number and not app.control.busy)
            await screen.settle()
            frames.append((render(app, zoom=0.85), step.seconds or 3))
            for keys, seconds in EXTRA_FRAMES.get(number, ()):
                await press(screen, keys)
                frames += [(render(app, zoom=0.85), seconds)] if seconds else []
            await screen.press("]")
    return frames


def main(names):
    with tempfile.TemporaryDirectory() as home:
        shut_out_the_real_home(Path(home))
        os.environ["COLORTERM"] = "truecolor"
        with open_demo() as demo:
            for name in sorted(set(names) & SHOTS.keys(), key=lambda name: SHOTS[name].steps):
                demo.play_to(SHOTS[name].steps)
                save_still(
                    asyncio.run(screenshot(demo.workspace, SHOTS[name])), HERE / f"{name}.png"
                )
                print(f"{name}.png")
        if wanted := set(names) & OF_SEVERAL.keys():
            workspace = afternoon(Path(home), home)
            neighbours(Path(home), workspace)
            for name in wanted:
                image = asyncio.run(screenshot(workspace, OF_SEVERAL[name], "4 sessions"))
                save_still(image, HERE / f"{name}.png")
                print(f"{name}.png")
        if "demo" in names:
            with open_demo() as demo:
                save_animation(asyncio.run(animation(demo)), HERE / "demo.gif")
            print("demo.gif")


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"No picture is called {unknown.pop()}. Choose from {', '.join(NAMES)}.")
    main(sys.argv[1:] or NAMES)
