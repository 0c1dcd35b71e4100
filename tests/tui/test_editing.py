"""Each key that changes something, through to the file on disk."""

import re
import time

from tests.tui.driving import files, note, panes


async def test_a_rule_takes_one_key_and_reaches_the_brief(shop):
    async with panes(shop, (44, 24)) as user:
        await user.press("r", *"No redis", "enter")
        await user.saved()
    assert "# No redis" in files(shop, "rules")[0]
    assert "No redis" in shop.read(".cockpit/HANDOFF.md")


async def test_a_new_item_can_change_its_kind_and_is_then_selected(shop):
    async with panes(shop) as user:
        await user.press("n", "ctrl+t")
        await user.type("Pool of 5 deadlocks")
        await user.press("escape")
        await user.press("n")
        await user.press("tab")
        await user.type("Use a pool of 1")
        await user.press("enter")
        await user.saved()
        assert user.selected.title == "Pool of 5 deadlocks"
    assert "workaround: Use a pool of 1" in files(shop, "failures")[0]


async def test_an_edit_keeps_what_changed_in_the_file_meanwhile(shop):
    note(shop, "work", "w-1", "Refunds", next="Read")
    async with panes(shop) as user:
        await user.press("e")
        path = note(shop, "work", "w-1", "Refunds", next="Write")
        await user.type(" in euros")
        await user.press("enter")
        await user.saved()
    assert "# Refunds in euros" in path.read_text()
    assert "next: Write" in path.read_text()


async def test_the_form_complains_as_you_type_and_a_refused_save_keeps_the_text(shop):
    async with panes(shop) as user:
        await user.press("r")
        await user.type("Keep out")
        await user.press("tab", "tab")
        await user.type("../secrets")
        await user.sees("outside the repo")
        await user.press("ctrl+u", "tab", "tab", "tab")
        await user.type("r-nowhere")
        await user.press("ctrl+s")
        await user.until(lambda: re.search("✗.*r-nowhere", user.text))
        assert "Keep out" in user.text
        assert files(shop, "rules") == []


async def test_text_left_in_a_form_is_there_when_it_opens_again(shop):
    async with panes(shop) as user:
        await user.press("r")
        await user.type("Half a thought")
        await user.press("escape")
        assert "Half a thought" not in user.text
        await user.press("r")
        assert "Half a thought" in user.text
        await user.press("ctrl+r")
        await user.until(lambda: not user.app.ui.drafts)


async def test_a_reversed_decision_is_superseded_only_on_a_yes(shop):
    old = note(shop, "decisions", "d-1", "Use Redis for sessions")
    async with panes(shop) as user:
        for title, answer in (("Use Postgres for sessions", "enter"), ("Use S3 for sessions", "y")):
            assert "superseded" not in old.read_text()
            await user.press("n", "ctrl+t", "ctrl+t", "ctrl+t")
            await user.type(title)
            await user.press("enter")
            await user.sees("looks like a reversal")
            await user.press(answer)
            if answer == "y":
                await user.sees("Supersede?")
                await user.press(answer)
            await user.saved()
    assert "status: superseded" in old.read_text()
    assert len(files(shop, "decisions")) == 3


async def test_close_reopen_undo_and_redo(shop):
    path = note(shop, "work", "w-1", "Refunds")
    async with panes(shop) as user:
        await user.press("space")
        assert "status: closed" in path.read_text()
        assert user.selected is None
        await user.press("z")
        assert "closed" not in path.read_text()
        await user.press("Z")
        assert "status: closed" in path.read_text()
        await user.press(".", "space")
        assert "status: open" in path.read_text()


async def test_pick_pin_drop_private_and_delete(shop):
    path = note(shop, "work", "w-1", "Refunds")
    async with panes(shop) as user:
        await user.press("t")
        assert "## Task" in shop.read(".cockpit/HANDOFF.md")
        await user.press("p")
        assert "brief: pin" in path.read_text()
        await user.press("P")
        assert "Refunds" not in shop.read(".cockpit/HANDOFF.md")
        await user.press("i")
        assert files(shop, "work") == []
        await user.press("i")
        assert len(files(shop, "work")) == 1
        await user.press("D")
        assert files(shop, "work") == []


async def test_marked_rows_close_together_and_come_back_together(shop):
    for name in "abc":
        note(shop, "work", f"w-{name}", f"Task {name}")
    async with panes(shop) as user:
        await user.press("x", "x", "space")
        assert sum("status: closed" in text for text in files(shop, "work")) == 2
        await user.press("z")
        assert not any("closed" in text for text in files(shop, "work"))


async def test_one_key_splits_a_task_and_joins_the_marked_ones(shop, log):
    log.prompt("Add gift cards").edit("shop/cart.py").reply()
    log.prompt("Round each line").edit("shop/cart.py", "after", "later").reply()

    def tasks():
        return len(list((shop.root / ".git/cockpit/tasks").glob("*.json")))

    async with panes(shop) as user:
        await user.press("1", "J")
        await user.until(lambda: "Start a new task at" in user.text)
        await user.press("enter")
        await user.until(lambda: tasks() == 2 and "Round each line" in user.text)
        await user.press("*", "J")
        await user.until(lambda: tasks() == 1)
        await user.press("z")
        await user.until(lambda: tasks() == 2)


async def test_a_dead_end_is_not_counted_as_failing(shop):
    note(shop, "failures", "f-a", "A column per card", tags="[dead-end]")
    async with panes(shop) as user:
        assert "A column per card" in user.text and "failing" not in user.text.splitlines()[0]


async def test_marked_rows_are_pinned_by_one_action(shop):
    for name in "ab":
        note(shop, "work", f"w-{name}", f"Task {name}")
    async with panes(shop) as user:
        await user.press("*", "p")
        assert all("brief: pin" in text for text in files(shop, "work"))
        await user.press("z")
        assert not any("pin" in text for text in files(shop, "work"))


async def test_a_proposed_rule_is_confirmed_from_the_checkpoint_pane(shop):
    path = note(shop, "rules", "r-1", "EU regions only", status="proposed", source="agent")
    async with panes(shop) as user:
        await user.press("5", "a")
    assert "status: open" in path.read_text()
    assert "EU regions only" in shop.read(".cockpit/HANDOFF.md")


async def test_a_dismissed_prompt_stays_away_and_a_snoozed_one_returns(shop, log):
    log.reply(tokens=30_000).compact().reply(tokens=160_000)
    async with panes(shop) as user:
        await user.press("5")
        assert user.selected.reason == "context"
        await user.press("s")
        assert user.selected.reason == "compaction"
        await user.press("space")
        assert user.app.ui.state.overview.prompts == ()
    async with panes(shop, clock=lambda: log.now + 3600) as user:
        assert [prompt.reason for prompt in user.app.ui.state.overview.prompts] == ["context"]


async def test_a_key_that_cannot_act_says_why(shop):
    async with panes(shop) as user:
        await user.press("e")
        assert "Select one first" in user.toasts
        await user.press("z")
        assert "nothing to undo" in user.toasts
        await user.press("escape")
        assert user.toasts == ""


async def test_the_mouse_selects_opens_and_presses_keys(shop, monkeypatch):
    monkeypatch.setattr("cockpit.tui.widgets._MESSAGE_SECONDS", 0.05)  # it quotes the title
    note(shop, "work", "w-1", "Refunds")
    path = note(shop, "gaps", "g-1", "Never tried on Safari")
    async with panes(shop, (60, 24)) as user:
        await user.click("Never tried", times=2)
        assert "Refunds" not in user.text
        await user.click("space close")
        await user.until(lambda: "Never tried" not in user.text)
    assert "status: closed" in path.read_text()


async def test_the_palette_runs_a_command_by_name(shop):
    path = note(shop, "work", "w-1", "Refunds")
    async with panes(shop) as user:
        await user.press(":", *"unpin")
        await user.press("enter")
        await user.sees("pinned")
    assert "brief: pin" in path.read_text()


async def test_quitting_at_once_loses_no_change(shop):
    path = note(shop, "work", "w-1", "Refunds")
    async with panes(shop) as user:
        user.app.ui.backend.ask(lambda workspace: time.sleep(0.2))
        await user.pilot.press("space", "q")
    assert "status: closed" in path.read_text()
