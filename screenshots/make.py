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
from cockpit.demo.demo import BEATS, open_demo
from cockpit.tui.app import Cockpit
from cockpit.tui.playback import Theatre
from screenshots.camera import picture, save_animation, save_still
from tests.tui.driving import Driver, shut_out_the_real_home

HERE = Path(__file__).parent
WIDE, NARROW, FILM = (120, 30), (44, 24), (100, 28)
LOOPING, COMPACTED, EDITED, HANDED_OVER = 4, 5, 6, 7


class Shot(NamedTuple):
    beats: int
    keys: tuple[str, ...]
    size: tuple[int, int] = WIDE
    theme: str = "dark"
    row: str = ""
    """How the row to select begins. Rows that were born in the same second come in any order."""


SCREENS = {
    "context": Shot(LOOPING, ("4", "enter"), (120, 38)),
    "brief": Shot(COMPACTED, ("b",)),
    "rules": Shot(COMPACTED, ("R",)),
    "timeline": Shot(EDITED, ("L",)),
    "checkpoint": Shot(EDITED, ("c",)),
    "handoff": Shot(EDITED, ("H",)),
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
# After a beat: the keys of each further frame, and the seconds for which it stays.
DETOURS = {
    COMPACTED: [(["b"], 4), (["escape"], 0)],
    len(BEATS): [(["v"], 2), (["y"], 2.5), (["escape"], 4)],
}


async def press(screen, keys):
    for key in keys:
        await screen.press(key)
        await screen.until(lambda: "running" not in screen.text.partition("Verify: ")[2][:10])


async def photograph(demo, shot):
    app = Cockpit(demo.stage)
    app.wear(shot.theme)
    async with app.run_test(size=shot.size) as pilot:
        screen = Driver(pilot)
        await screen.settle()
        await press(screen, shot.keys)
        if shot.row:
            await screen.click(shot.row)
        return picture(app, zoom=1)


async def film(demo):
    app, frames = Theatre(demo), []
    # Each beat waits for the camera, and the bar does not say that it is paused.
    demo.cues = [cue * DAY for cue in demo.cues]
    async with app.run_test(size=FILM) as pilot:
        screen = Driver(pilot)
        for number, beat in enumerate(BEATS, 1):
            await screen.until(lambda number=number: demo.played == number and not app.deck.busy)
            await screen.settle()
            frames.append((picture(app, zoom=0.85), beat.seconds or 3))
            for keys, seconds in DETOURS.get(number, ()):
                await press(screen, keys)
                frames += [(picture(app, zoom=0.85), seconds)] if seconds else []
            await screen.press("]")
    return frames


def main(names):
    with tempfile.TemporaryDirectory() as home:
        shut_out_the_real_home(Path(home))
        os.environ["COLORTERM"] = "truecolor"
        with open_demo() as demo:
            for name in sorted(set(names) & SHOTS.keys(), key=lambda name: SHOTS[name].beats):
                demo.play_to(SHOTS[name].beats)
                save_still(asyncio.run(photograph(demo, SHOTS[name])), HERE / f"{name}.png")
                print(f"{name}.png")
        if "demo" in names:
            with open_demo() as demo:
                save_animation(asyncio.run(film(demo)), HERE / "demo.gif")
            print("demo.gif")


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - {*SHOTS, "demo"}:
        sys.exit(f"No picture is called {unknown.pop()}. Choose from demo, {', '.join(SHOTS)}.")
    main(sys.argv[1:] or [*SHOTS, "demo"])
