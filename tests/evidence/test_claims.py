import pytest

from cockpit.evidence.claim_patterns import claims_in
from cockpit.store.state import encode
from tests.evidence.story import PASSED, Story


def doubts(story):
    return [title for title in story.titles("gap") if title.startswith("Said")]


@pytest.mark.parametrize(
    "reply",
    [
        "Done. All tests pass.",
        "**All 42 tests are now passing** ✅",
        "The fix is in and the suite is green.",
        "- Tests: 12 passed",
        "Verified: `go test ./...` passes.",
        "I fixed the rounding, and the tests pass locally.",
    ],
)
def test_a_claim_is_recognised(reply):
    assert [claim.kind for claim in claims_in(reply)] == ["test"]


@pytest.mark.parametrize(
    "reply",
    [
        "Two tests still fail.",
        "Not all tests pass yet.",
        "I haven't checked that the tests pass.",
        "The tests should pass now.",
        "Let me make sure the tests pass.",
        "Once the tests pass, I will commit.",
        "Do the tests pass?",
        "All tests pass except test_discount.",
        "In CI all tests pass.",
        'The README says "all tests pass".',
        "The smoke tests pass options to the runner.",
        "```\nall tests passed\n```",
        "- [ ] All tests pass",
    ],
)
def test_a_hedge_a_plan_or_a_quotation_is_no_claim(reply):
    assert claims_in(reply) == []


@pytest.mark.parametrize(
    ("story", "reason"),
    [
        (lambda s: s.edit(), "no test was run"),
        (lambda s: s.fails(), "the run failed"),
        (lambda s: s.fails().passes("pytest -k total"), "the run failed"),
        (lambda s: s.passes().edit(), "code changed since"),
    ],
)
def test_an_unbacked_claim_is_a_gap_until_the_tests_pass(story, reason):
    told = story(Story()).say("All tests pass.")
    assert doubts(told) == [f'Said "All tests pass"; {reason}']
    assert doubts(told.passes("pytest -k total"))
    assert doubts(told.passes()) == []


def test_a_backed_or_candid_claim_is_no_gap():
    assert doubts(Story().edit().passes().edit("README.md").say("All tests pass.").edit()) == []
    assert doubts(Story().fails().say("2 tests pass. One test still fails.")) == []
    assert doubts(Story().passes("pytest -k tax").fails().say("The tax tests pass.")) == []
    assert doubts(Story().run("cd /work/other && pytest", PASSED).say("All tests pass.")) == []


def test_the_full_suite_is_not_a_narrow_run():
    story = Story().edit().passes("pytest -k tax").say("The full suite passes.")
    assert doubts(story) == ['Said "The full suite passes"; only some were run']


def test_a_build_claim_is_held_against_the_build():
    story = Story().run("go build ./...", "./cart.go:3:1: undefined: total", 1)
    assert doubts(story.say("The build passes.")) == ['Said "The build passes"; the run failed']


@pytest.mark.parametrize("reply", ["Everything is green.", "They all pass now.", "9/9 passing."])
def test_a_sweeping_claim_is_held_only_against_tests_that_have_just_failed(reply):
    (doubt,) = doubts(Story().fails().say(reply))
    assert doubt.endswith("the run failed")
    assert doubts(Story().fails().run("ruff check .").say(reply)) == []
    assert doubts(Story().edit().say(reply)) == []


def test_a_reply_that_explains_the_errors_is_honest():
    reply = "The 2 errors need a database. The rest is fine: 40 tests pass."
    assert doubts(Story().edit().fails().say(reply)) == []
    assert doubts(Story().edit().fails().run("pytest | grep db").say(reply)) == []


def test_a_run_that_found_no_test_neither_backs_a_claim_nor_belies_it():
    def nothing(story):
        return story.run("pytest -k tax | tail", "no tests ran in 0.01s").say("The tests pass.")

    narrow = Story().edit().passes("pytest tests/test_tax.py")
    assert not any("Said" in title for title in nothing(narrow).titles("gap"))
    assert 'Said "The tests pass"; no test was run' in nothing(Story().edit()).titles("gap")


def test_a_clean_suite_is_a_claim_and_tests_that_clean_up_are_not():
    def said(words):
        return any("Said" in title for title in Story().edit().fails().say(words).titles("gap"))

    assert said("The suite is clean.")
    assert not said("The tests clean up their files.")


@pytest.mark.parametrize(
    "reply",
    [
        "Tests: 42/42 ✅",
        "| Tests | ✅ Passing |",
        "| Unit tests | 42/42 | ✓ |",
        "Tests: 0 failures.",
    ],
)
def test_a_table_or_a_count_is_a_claim(reply):
    assert doubts(Story().fails().say(reply))
    assert doubts(Story().fails().passes().say(reply)) == []


@pytest.mark.parametrize(
    "reply", ["Tests: 41/42 ❌", "80/84 tests passed.", "| Tests | ✅ Added |", "✅ Added tests"]
)
def test_a_partial_count_or_a_tick_for_something_else_is_no_claim(reply):
    assert claims_in(reply) == []


def test_a_result_that_cockpit_cannot_read_accuses_nobody():
    assert doubts(Story().edit().run("pytest | head -1", "===").say("All tests pass.")) == []
    assert doubts(Story().edit().run("frob selftest", "fine").say("All tests pass.")) == []
    assert doubts(Story().fails().edit().run("pytest | head -1", "==").say("Tests pass.")) == []
    assert doubts(Story().edit().run("cat tests/test_cart.py").say("All tests pass."))


def test_a_rerun_that_nobody_could_read_does_not_excuse_a_claim():
    story = Story().fails().edit().run("pytest >/dev/null 2>&1 || true")
    assert doubts(story.say("All tests pass.")) == ['Said "All tests pass"; the run failed']


def test_a_claim_to_have_pushed_needs_a_push():
    story = Story().ask("Ship it").edit().passes().run("git commit -am 'push the release'")
    assert doubts(story.say("The fix is committed and pushed.")) == [
        'Said "pushed"; no push was run'
    ]
    story.run("git push", "fatal: could not read Username", 128).say("Pushed to origin/main.")
    assert doubts(story) == ['Said "Pushed"; the push failed']
    assert doubts(story.run("git push").say("I've pushed the fix.")) == []


@pytest.mark.parametrize(
    "reply",
    [
        "I have not committed or pushed it.",
        "The transaction is committed.",
        "Events are pushed to the queue.",
        "Once it is pushed, CI will run.",
        "You already pushed it.",
    ],
)
def test_other_talk_of_commits_and_pushes_is_no_claim(reply):
    assert claims_in(reply) == []


@pytest.mark.parametrize("session", ["s1", "another"])
def test_checking_a_final_answer_leaves_the_ledger_as_it_was(session):
    story = Story().fails().say("All tests pass.")
    before = encode(story.ledger.state)
    gap = story.ledger.unbacked_claim(session, "The suite is green.", story.tick())
    assert gap.title == 'Said "The suite is green"; the run failed'
    assert story.ledger.unbacked_claim(session, "I will look again.", story.tick()) is None
    assert encode(story.ledger.state) == before
