import contextlib
from pathlib import Path

import pytest

from cockpit.demo.replay import open_replay
from cockpit.demo.script import RULE, STEPS, open_demo
from cockpit.tui.keys import KEYS
from cockpit.tui.playback import PlaybackApp
from tests.support.claude_log import ClaudeLog
from tests.tui.driving import Driver, settle

FAILED = "FAILED tests/test_cart.py::test_discount - assert 190 == 180\n1 failed in 0.1s"
FAST = 1000


@contextlib.asynccontextmanager
async def watching(opened, size=(110, 32), speed=1, paused=True):
    with opened as player:
        async with PlaybackApp(player, speed, paused=paused).run_test(size=size) as pilot:
            screen = Driver(pilot)
            await screen.until(lambda: player.played and not pilot.app.control.busy)
            await settle(pilot)
            yield screen


def live(screen, kind):
    return [item for item in screen.app.ui.state.overview.items if item.kind == kind and item.live]


def written(screen):
    folder = Path(screen.app.ui.state.root, ".cockpit/checkpoints")
    return "".join(path.read_text() for path in folder.glob("*.md"))


@pytest.fixture
def failing(home, tmp_path):
    """Its check would leave a mark, if it ever ran."""
    log = ClaudeLog(home, "/home/dev/shop", start=1_772_442_000).prompt().edit("shop/cart.py")
    return str(log.bash(f"pytest > {tmp_path}/ran", FAILED, 1).edit("shop/tax.py").reply().path)


def test_captions_invite_only_keys_that_exist():
    assert {action for step in STEPS for action, _ in step.caption.suggestions} <= KEYS.keys()


async def test_each_beat_shows_its_whole_caption_and_selects_what_it_is_about():
    async with watching(open_demo(), size=(44, 24)) as screen:
        for step in STEPS:
            caption, selected = step.caption, screen.selected
            for words in (caption.happened, caption.noticed, *dict(caption.suggestions).values()):
                assert words in screen.text
            assert caption.about == (getattr(selected, "kind", None) or selected.reason)
            await screen.press("]")
        assert "Demo ended" in screen.text


async def test_the_keys_that_the_demo_invites_do_real_things():
    async with watching(open_demo()) as screen:
        await screen.press(*"]]]]", "b")
        await screen.sees(" tokens")
        assert RULE in screen.app.screen.text_to_copy()
        await screen.press("escape")
        await screen.press("L")
        await screen.sees("python")
        await screen.press("escape")
        await screen.press("]")
        await screen.press("d")
        await screen.sees("+    share, odd = divmod(total, parts)")
        await screen.press("escape")
        await screen.press("]", "]")
        await screen.press("V")
        await screen.sees("The guide is half done")
        await screen.press("escape")
        await screen.press("A")
        await screen.sees("Say which card gets the odd cent")
        await screen.press("enter")
        await screen.until(lambda: len(live(screen, "work")) == 2)


async def test_verify_really_runs_the_tests_and_a_handoff_is_really_written():
    async with watching(open_demo()) as screen:
        await screen.press("]", "]")
        await screen.press("v")
        await screen.sees("Run this command?")
        await screen.press("y")
        await screen.sees("✗ failed")
        await screen.press("escape")
        await screen.press("}")
        assert live(screen, "failure") and live(screen, "gap")
        await screen.press("v")
        await screen.sees("✓ passed")
        assert live(screen, "failure") == live(screen, "gap") == []
        await screen.press("escape")
        await screen.press("H")
        await screen.until(lambda: screen.app.screen.is_modal)
        await screen.press("enter")
        await screen.until(lambda: "type: handoff" in written(screen))


async def test_the_demo_waits_while_the_person_looks_closer_and_then_plays_to_its_end():
    async with watching(open_demo(), speed=FAST) as screen:
        await screen.press("R", "comma")
        await screen.pilot.pause(0.3)
        assert screen.app.player.played == 1
        await screen.pilot.press("escape")
        await screen.sees("Demo ended")


async def test_a_replay_steps_changes_speed_and_plays_on(failing):
    async with watching(open_replay(failing), speed=200) as screen:
        assert "Replay paused 1/5 · Mar 02 09:00" in screen.text
        assert "shop · main" in screen.text and ", play" in screen.text
        assert "cockpit init" not in screen.text
        await screen.press("]", "]")
        assert "Replay paused 3/5" in screen.text
        assert "09:00 Failure: " in screen.text
        await screen.press(">", ">", ">", "<")
        assert screen.app.control.speed == 500
        await screen.press("comma")
        await screen.sees("Replay ended 5/5")
        assert ", pause" not in screen.text


async def test_a_step_pauses_a_replay_and_its_timeline_shows_no_more_than_has_played(failing):
    async with watching(open_replay(failing), speed=0.001, paused=False) as screen:
        await screen.press("]")
        await screen.press("L")
        assert "Replay paused 2/5" in screen.text
        assert "shop/cart.py" in screen.app.screen.text_to_copy()
        assert "tax.py" not in screen.text
        await screen.press("}")
        await screen.sees("shop/tax.py")


async def test_a_replay_runs_no_check_and_says_why(failing, tmp_path):
    async with watching(open_replay(failing)) as screen:
        await screen.press("}")
        reasons = {"v": "prove nothing", "d": "no diff", "o": "no file", "c": "keeps nothing"}
        for key, why in reasons.items():
            await screen.press("2", key)
            assert why in screen.toasts
            assert not screen.app.screen.is_modal
        assert not (tmp_path / "ran").exists()
        await screen.press("/", *"dov")
        assert screen.app.screen.entry.value == "dov"


async def test_a_finding_can_be_closed_in_a_replay(failing):
    async with watching(open_replay(failing)) as screen:
        await screen.press("]", "]")
        await screen.press("2", "space")
        await screen.press("}")
        assert live(screen, "failure") == []
