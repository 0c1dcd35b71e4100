import json
import time

import pytest

from cockpit.base.clock import HOUR, MINUTE, epoch, iso
from cockpit.checkpoints.prompts import Attention
from cockpit.workspace.overview import overview
from cockpit.workspace.poller import Poller
from cockpit.workspace.sessions import read_once
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FAILING, PASSING


@pytest.fixture
def log(home, shop, workspace):
    shop.write(".cockpit/config.toml", "[prompts]\nday_ends_at = 24\n")
    return ClaudeLog(home, shop.root, start=time.time() - 600).prompt("Fix the cart discount.")


def prompts(workspace):
    workspace.catch_up()
    return overview(workspace, read_once(workspace, other_repos=False)).prompts


def reasons(workspace):
    return [prompt.reason for prompt in prompts(workspace)]


def work_for(log, minutes):
    for _ in range(minutes // 4):
        log.now += 4 * MINUTE
        log.edit("shop/cart.py", str(log.now), "later")


def test_context_prompts_come_early_then_urgently_and_go_with_their_cause(workspace, log):
    def urgency(tokens):
        log.reply(tokens=tokens)
        return [prompt.urgent for prompt in prompts(workspace)]

    assert [urgency(tokens) for tokens in (100_000, 120_000)] == [[], [False]]
    log.bash("cat big.log", "x" * 160_000)
    assert [prompt.urgent for prompt in prompts(workspace)] == [True]
    log.compact()
    assert [(one.reason, one.urgent) for one in prompts(workspace)] == [("compaction", False)]
    log.compact()
    assert [(one.reason, one.urgent) for one in prompts(workspace)] == [("compaction", True)]


def test_thresholds_follow_the_model(shop, workspace, log):
    shop.write(".cockpit/config.toml", '[models."*opus*"]\nwarn_at = 20\n')
    log.reply(tokens=50_000)
    assert reasons(workspace) == ["context"]


def test_a_prompt_can_be_snoozed_dismissed_or_answered_with_a_checkpoint(workspace, log, cli):
    log.reply(tokens=120_000)
    (early,) = prompts(workspace)
    attention = Attention(workspace.store, workspace.sync)
    attention.dismiss(early.key, seconds=-1)
    assert reasons(workspace) == ["context"]
    attention.dismiss(early.key)
    assert reasons(workspace) == []
    log.reply(tokens=160_000)
    assert reasons(workspace) == ["context"]
    assert cli("checkpoint", "--yes").returncode == 0
    assert reasons(workspace) == []


def test_a_finished_task_shows_its_criteria_until_work_goes_on(workspace, log):
    workspace.editor.add("work", "Discounts", done_when=["Finance has signed off"])
    log.edit("shop/cart.py").bash("pytest", FAILING, 1).bash("git commit -am wip").reply()
    assert reasons(workspace) == []
    log.prompt("Go on.").bash("pytest", PASSING).bash("git commit -am fix").reply()
    (done,) = prompts(workspace)
    assert done.reason == "task-done" and "Finance has signed off" in done.advice
    log.prompt("One more thing.").edit("shop/cart.py")
    assert reasons(workspace) == []


@pytest.mark.parametrize("how", ["to-do", "words", "person"])
def test_finished_work_that_is_reopened_prompts(workspace, log, how):
    steps = [("Fix it", "completed"), ("Test it", "completed")]
    log.edit("shop/cart.py").todos(*steps).reply()
    assert reasons(workspace) == ["task-done"]
    if how == "to-do":
        log.todos(("Fix it", "in_progress"), steps[1])
    elif how == "words":
        log.prompt("It is still broken for me.")
    else:
        work = workspace.editor.add("work", "Discounts")
        workspace.editor.close(work.id)
        workspace.editor.reopen(work.id)
    assert "reopened" in reasons(workspace)


@pytest.mark.parametrize(
    ("words", "folder", "changed"),
    [
        ("Unrelated: why is CI slow?", "shop", True),
        ("Build a settings page where admins upload their company logo", "web", True),
        ("Build a settings page where admins upload their company logo", "shop", False),
        ("Also show the cart discount on the checkout page please", "web", False),
    ],
)
def test_a_new_subject_takes_a_cue_or_new_words_and_new_files(
    workspace, log, words, folder, changed
):
    log.edit("shop/cart.py").reply().prompt(words)
    log.edit(f"{folder}/a.py").edit(f"{folder}/b.py").reply()
    assert reasons(workspace) == ["scope-change"] * changed


@pytest.mark.parametrize(
    ("reply", "opening", "changed"),
    [("Which page? Who may?", "1.", False), ("Done.", "Yes,", False), ("Done.", "1.", True)],
)
def test_an_answer_to_the_agent_is_no_new_subject(workspace, log, reply, opening, changed):
    log.edit("shop/cart.py").reply(reply)
    log.prompt(f"{opening} settings page, where admins upload their company logo")
    log.edit("web/a.py").edit("web/b.py").reply()
    assert reasons(workspace) == ["scope-change"] * changed


def test_a_task_is_not_done_while_a_wider_run_still_fails(workspace, log):
    log.edit("shop/cart.py").bash("pytest", FAILING, 1).bash("pytest tests/test_tax.py", PASSING)
    log.bash("git commit -am fix").reply()
    assert reasons(workspace) == []


def test_another_agent_taking_over_prompts(home, shop, workspace, log):
    log.edit("shop/cart.py").reply()
    assert reasons(workspace) == []
    rollout = home / ".codex/sessions/2026/03/02/rollout-2026-03-02T09-00-00-next.jsonl"
    rollout.parent.mkdir(parents=True)
    now = iso(time.time(), precise=True)
    records = (
        ("session_meta", {"id": "next", "cwd": str(shop.root), "timestamp": now}),
        ("event_msg", {"type": "user_message", "message": "Carry on with the discount."}),
    )
    lines = (json.dumps({"timestamp": now, "type": kind, "payload": one}) for kind, one in records)
    rollout.write_text("\n".join(lines) + "\n")
    (switch,) = prompts(workspace)
    assert (switch.reason, switch.message) == ("agent-switch", "codex took over from claude-code")


def test_a_long_session_prompts_and_hears_its_objective_once(workspace, log, cli, hook):
    cli("init")
    workspace.editor.add("work", "Discounts", done_when=["Finance has signed off"])
    hook.told_at_start(log.session)
    log.prompt("Never use Redis.").now += 5 * HOUR
    work_for(log, 100)
    assert reasons(workspace) == []
    work_for(log, 24)
    assert reasons(workspace) == ["long-session"]
    reminder = hook.told_at_prompt("Go on", log.session)
    assert all(words in reminder for words in ("Discounts", "signed off", "Never use Redis."))
    assert hook.told_at_prompt("Go on", log.session) == ""


def test_a_day_of_work_with_nothing_written_down_prompts_in_the_evening(home, shop):
    log = ClaudeLog(home, shop.root, start=epoch("2026-03-02T15:00:00Z")).prompt()
    work_for(log, 40)

    def at(hour):
        return reasons(Workspace(str(shop.root), clock=lambda: epoch(f"2026-03-02T{hour}:00:00Z")))

    assert (at(16), at(17)) == ([], ["end-of-day"])


def test_two_sessions_editing_one_file_are_flagged_across_worktrees(
    home, shop, workspace, log, cli
):
    other = shop.root.parent / "hotfix"
    shop.git("worktree", "add", "-q", str(other))
    theirs = ClaudeLog(home, other, branch="hotfix", start=log.now).prompt("Patch the tax rate.")
    theirs.edit("shop/tax.py")
    log.edit("shop/cart.py")
    assert reasons(workspace) == []
    theirs.edit("shop/cart.py")
    (flag,) = prompts(workspace)
    assert "shop/cart.py" in flag.message and "hotfix" in flag.advice
    assert {session["worktree"] for session in cli.json("status")["sessions"]} == {None, "hotfix"}
    assert [len(cli.json("list", "work", *flag)) for flag in ([], ["--worktrees"])] == [1, 2]


def test_an_urgent_prompt_reaches_the_person_once_and_only_with_the_panes_closed(
    workspace, log, cli, hook
):
    def notice():
        reply = hook.reply("Stop", log.session, last_assistant_message="Done.")
        return json.loads(reply or "{}").get("systemMessage", "")

    cli("init")
    hook.told_at_start(log.session)
    log.reply(tokens=120_000)
    assert notice() == ""
    log.reply(tokens=160_000)
    panes = Poller(workspace)
    panes.poll()
    assert notice() == ""
    del panes
    assert "cockpit checkpoint" in notice()
    assert notice() == ""


def test_a_quiet_prompt_hook_reads_no_log_but_misses_nothing(shop, workspace, log, cli, hook):
    from cockpit.hooks.skip_cache import can_skip_prompt

    def quiet(prompt="Go on"):
        return can_skip_prompt(workspace.paths, log.session, prompt)

    cli("init")
    workspace.editor.add("rule", "Finance signs off every rate", files=["shop/tax.py"])
    log.reply(tokens=140_000)
    hook.told_at_start(log.session)
    assert not quiet()
    hook.told_at_prompt("Go on", log.session)
    assert quiet() and not quiet("Change shop/tax.py")
    for change in (
        lambda: shop.write(".cockpit/rules/by-hand.md", "# EU only\n"),
        lambda: workspace.editor.add("rule", "No Redis", private=True),
    ):
        change()
        assert not quiet()
        assert "New rule" in hook.told_at_prompt("Go on", log.session) and quiet()
    log.bash("cat big.log", "x" * 60_000)
    assert not quiet()
