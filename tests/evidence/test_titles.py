"""A task's title follows the work, in the words that say it best."""

import pytest

from cockpit.model.events import PlanMade, Recapped, Titled
from tests.evidence.story import Story

FIRST = "Fix the rounding of the cart total"


def begun():
    return Story().ask(FIRST).edit().say("Done.")


def commit(story, subject):
    return story.run(f'git commit -am "{subject}"', f"[main 1a2b3c4] {subject}")


def title(story):
    return max(story.open("work"), key=lambda item: item.seen).title


@pytest.mark.parametrize(
    "asked",
    [
        "Expired coupons should show a warning banner",
        "Abgelaufene Gutscheine sollen eine Warnung zeigen",
        "过期的优惠券应该显示警告横幅",
    ],
)
def test_a_new_request_on_the_same_uncommitted_file_takes_the_title(asked):
    assert begun().ask(asked).edit().titles("work") == [asked]


@pytest.mark.parametrize("asked", ["make it smaller", "Is the rounding mode used elsewhere too?"])
def test_a_tweak_or_a_passing_question_does_not(asked):
    story = begun().ask(asked)
    story = story.say("No.") if asked.endswith("?") else story.edit()
    assert title(story) == FIRST


def test_an_order_that_points_back_is_titled_by_what_it_points_at():
    story = begun().ask("Why are expired coupons accepted at checkout?").say("No date check.")
    story.ask("Implement this change so every shop region gets it").edit()
    assert title(story) == "Why are expired coupons accepted at checkout?"


def test_thanks_for_the_last_turn_are_not_part_of_it():
    story = begun().ask("nice, works great! Show expired coupons with a warning banner").edit()
    assert title(story) == "Show expired coupons with a warning banner"


def test_words_that_announce_a_list_give_way_to_its_first_item():
    story = Story().ask("two things:\n1. Show the tax on receipts\n2. Drop the logo")
    assert title(story) == "Show the tax on receipts"


def test_the_clients_recap_gives_the_next_step_that_the_reply_did_not():
    story = begun().tell(Recapped("Totals now round. Next, try a refund on the till."))
    assert story.open("work")[0].next == "Try a refund on the till"


def test_a_commit_says_it_better_than_a_complaint():
    story = Story().ask("the receipt printer cuts long lines now?").edit()
    assert title(commit(story, "fixup! Wrap long receipt lines")) == "Wrap long receipt lines"


def test_a_commit_does_not_replace_an_order_and_neither_does_asking_for_one():
    story = begun().ask("good, commit and push, with a short note about the release").edit()
    assert title(commit(story, "Round totals")) == FIRST


def test_a_proposed_plan_names_the_work():
    story = Story().ask("have a think about vouchers").tell(PlanMade("# Voucher expiry\n\nDates."))
    assert title(story) == "Voucher expiry"


def test_research_moves_on_without_edits():
    story = Story().ask("Where could the tax tables live?").say("In three places.")
    story.ask("Explore the bundled database option thoroughly").say("It works.")
    assert title(story) == "Explore the bundled database option thoroughly"


def test_repeated_output_is_no_title():
    story = begun().ask("Loading price table from disk\nrows 12\nLoading price table from disk")
    assert title(story.edit()) == FIRST


def test_a_commit_or_long_arguments_replace_a_slash_command():
    story = Story().ask("/shop.build the second phase, quickly").edit()
    assert title(commit(story, "Add gift cards")) == "Add gift cards"
    long = Story().ask("/shop.build gift cards" + " and their balances" * 5)
    assert title(long).startswith("gift cards and")


def test_a_models_reply_is_not_taken_for_the_clients_title():
    assert title(begun().tell(Titled("I need to look at the files first ..."))) == FIRST
