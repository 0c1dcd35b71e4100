import pytest

from cockpit.base.clock import DAY
from cockpit.evidence.conversation import headline, next_step, without_pastes
from cockpit.evidence.turns import with_runs
from cockpit.model.events import (
    AgentSaid,
    FileRead,
    PlanApproved,
    PlanMade,
    SessionStarted,
    Step,
    StepsChanged,
    Titled,
    UserSaid,
)
from cockpit.model.items import CLAIMED_NEXT, RESUMED
from cockpit.model.tasks import CheckRun
from tests.evidence.story import Story


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("Fix the discount.\n\nIt is off by ten.", "Fix the discount."),
        ("Hey Claude, can you please fix the cart", "Fix the cart"),
        ("Implement the following plan:\n\n# Plan: Coupons for carts\n", "Coupons for carts"),
        ("Review https://github.com/acme/shop/pull/7 today", "Review shop/pull/7 today"),
    ],
)
def test_the_title_is_what_the_prompt_is_about(prompt, title):
    assert headline(prompt) == title


@pytest.mark.parametrize(
    ("reply", "step"),
    [
        ("Done.\n\n## Next steps\n1. Round per line\n2. Ship", "Round per line"),
        ("Done.\n**Next:** update the docs", "update the docs"),
        ("It works. The next step is to add coupons.", "Add coupons"),
        ("Done.\n- Restart the till to load it.", "Restart the till to load it."),
        ("Done. If you want, I can add coupon tests.", "If you want, I can add coupon tests."),
        ("Done. Ready to tag 2.0 when you are.", "Ready to tag 2.0 when you are."),
        ("The next request reuses the pool.", None),
    ],
)
def test_the_next_step_comes_from_the_reply(reply, step):
    assert next_step(reply) == step


def test_a_greeting_gives_way_to_the_first_real_prompt_and_that_to_a_title():
    story = Story().ask("hi").ask("Fix the cart total").ask("Now add a test for it")
    assert story.titles("work") == ["Fix the cart total"]
    assert story.tell(Titled("Cart total")).titles("work") == ["Cart total"]


def test_variants_of_one_check_do_not_push_out_another():
    lines = ["cargo check", *(f"cargo test -p part{n}" for n in range(6))]
    kept = with_runs((), (CheckRun(line, "passed", time=n) for n, line in enumerate(lines)))
    assert [run.command for run in kept] == [lines[0], *lines[-4:]]


def test_exploration_stays_out_of_the_files():
    story = Story().ask("Fix the cart total").edit().tell(FileRead("/work/shop/shop/tax.py"))
    story.edit("shop/a.py", "x", "y").edit("shop/a.py", "y", "x")
    story.edit("try.py", change="add").run("rm try.py")
    (work,) = story.open("work")
    assert (work.files, work.branch) == (("shop/cart.py",), "main")


def test_to_dos_and_the_plan_are_kept_until_the_list_is_left_behind():
    story = Story().ask("Add coupon codes").tell(PlanApproved("# Coupons\n1. Add a class"))
    story.tell(StepsChanged((Step("Model", "completed"), Step("Docs"), Step("API", "in_progress"))))
    (work,) = story.open("work")
    assert (work.next, work.tags) == ("API", (CLAIMED_NEXT,))
    assert "- [x] Model" in work.body
    assert "Add a class" in work.body
    for _ in range(9):
        story.ask("Something else entirely")
    assert story.open("work")[0].next is None


def test_a_fork_continues_its_parents_item():
    story = Story().tell(SessionStarted()).ask("Fix the cart total").edit()
    assert story.open("work")[0].tags == ()
    story.session = "fork"
    (work,) = (
        story.tell(SessionStarted("s1")).ask("And the tax too").edit("shop/tax.py").open("work")
    )
    assert (work.title, work.session, work.tags) == ("Fix the cart total", "fork", (RESUMED,))
    assert work.files == ("shop/cart.py", "shop/tax.py")


def test_a_question_leaves_sooner_than_unfinished_work():
    story = Story().ask("Fix the cart total").edit()
    story.session = "s2"
    story.ask("How does tax work?").items()
    story.now += 4 * DAY
    assert story.titles("work") == ["Fix the cart total"]
    story.now += 14 * DAY
    assert story.open("work") == []


def test_a_short_task_or_a_running_one_keeps_its_title():
    assert Story().ask("Add refunds.").ask("Never use Redis.").titles("work") == ["Add refunds."]
    story = Story().ask("/review").tell(UserSaid("Never use Redis.", mid_turn=True))
    assert story.titles("work") == ["/review"]


def test_an_errand_in_git_gives_way_to_the_task_after_it():
    story = Story().ask("commit and push this")
    assert story.titles("work") == ["commit and push this"]
    assert story.ask("Round each line").titles("work") == ["Round each line"]
    story = Story().ask("Push notifications for refunds").ask("Round each line")
    assert story.titles("work") == ["Push notifications for refunds"]


def test_a_long_prompt_is_titled_by_its_request():
    request = "We need to round each line before the total is summed."
    assert headline(f"Two customers wrote in about their receipts today. {request} Ta.") == request


@pytest.mark.parametrize("words", ["folytasd kérlek a munkát", "endelea na kazi", "ทำต่อเลย"])
def test_go_on_in_any_language_is_known_by_what_the_agent_does_next(words):
    def after(path):
        story = Story().ask("Add gift cards to the cart").edit().say("Half done.")
        story.session = "s2"
        assert len(story.ask(words).open("work")) == 1
        return story.edit(path).say("Done.").titles("work")

    assert after("shop/cart.py") == after("api/gift_cards.py") == ["Add gift cards to the cart"]
    assert len(after("search/index.py")) == 2


@pytest.mark.parametrize(
    ("reply", "step"),
    [
        ("It is slow. Want me to do that as a follow-up on this branch?", None),
        ("It is slow. Want me to go ahead and implement the fix?", None),
        ("It is slow. Shall I index the orders table?", "Shall I index the orders table?"),
        ("Next steps:\nTo publish, use:\n```sh\nmake dist\n```", "To publish, use: make dist"),
        ("好了。\n## 下一步建議\n加上快取", "下一步建議 加上快取"),
    ],
)
def test_a_next_step_says_what_to_do(reply, step):
    assert next_step(reply) == step


def test_writing_the_plan_is_not_next_once_it_is_written():
    story = Story().ask("Add coupon codes").tell(AgentSaid("Let me write the plan.", final=False))
    assert story.open("work")[0].next == "Write the plan"
    assert story.tell(PlanMade("# Coupons")).open("work")[0].next is None


def test_a_paste_is_no_title_and_is_not_quoted():
    assert headline("➜  shop bun run dev\nError: no token\nmake that a warning") == (
        "make that a warning"
    )
    log = [
        f"Collision of entity {n} with entity 15 at x={n * 7}, y=10 in the hall" for n in range(9)
    ]
    prompt = "\n".join(["Why?", *log, "keep the walls"])
    assert without_pastes(prompt) == "Why?\n[9 pasted lines]\nkeep the walls"
