"""What holds for any log."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.base.clock import DAY
from cockpit.base.settings import Settings
from cockpit.evidence.ledger import Ledger, LedgerState
from cockpit.evidence.session_notes import SessionNotes
from cockpit.model import events
from tests.evidence.story import PASSED, Story, failed, ledger_of, read_log, reloaded
from tests.evidence.test_stories import SAMPLES, STORIES

ROOT = "/work/shop"
PATHS = st.sampled_from([f"{ROOT}/{name}" for name in ("a.py", "tests/test_a.py", "a.md", "../b")])
CODE = st.sampled_from([None, "", "a", "b", "def test_a():\n    assert a\n"])
WORDS = st.sampled_from(["All tests pass.", "Next: ship it", "Fix the cart", "hi"]) | st.text()
COMMANDS = st.sampled_from(
    [
        "pytest", "uv run pytest tests/test_a.py", "pytest | head -1", "ruff check .", "cat b.py",
        "cat src/b.py", "rm -r tests", "git restore .", "git commit --no-verify", "./seed.sh",
        "sed -i s/a/b/ a.py && pytest", "pip install x", "git merge x",
    ]
) | st.text("pytes gi-|&;'\"$(<>\n./")  # fmt: skip
OUTPUTS = st.sampled_from(
    [
        PASSED, failed(), failed("test_b"), "bash: pytest: command not found", "Error: no",
        "cat: b.py: No such file or directory", "CONFLICT (content): Merge conflict in a.py",
    ]
) | st.text()  # fmt: skip
HAPPENINGS = st.one_of(
    *[
        st.builds(
            events.CommandRan,
            st.sampled_from("abc"),
            COMMANDS,
            OUTPUTS,
            st.sampled_from([0, 1, None]),
            st.sampled_from(["finished", "finished", "running"]),
        )
        for _ in range(3)
    ],
    st.builds(events.FileEdited, PATHS, st.sampled_from(["add", "update", "delete"]), CODE, CODE),
    st.builds(events.AgentSaid, WORDS),
    st.builds(events.UserSaid, WORDS),
    st.builds(events.Titled, WORDS),
    st.builds(events.SessionStarted, st.sampled_from([None, "s1"])),
    st.builds(events.ContextMeasured, st.integers(0, 200), st.just(200), st.integers(0, 200)),
    st.builds(events.Compacted),
)


@st.composite
def logs(draw):
    steps = st.tuples(HAPPENINGS, st.sampled_from(["s1", "s2", ""]), st.sampled_from([0, 1, DAY]))
    log, now = [], 1.8e9
    for number, (what, session, wait) in enumerate(draw(st.lists(steps, min_size=8, max_size=40))):
        now += wait
        log.append(events.Event(str(number), "codex", session, now, ROOT, what, "main"))
    return log


def view(ledger, log):
    return ledger.findings([], log[-1].time), ledger.sessions(), ledger.signals()


def in_chunks(root, log, cuts):
    ledger = Ledger(root, Settings())
    for number, event in enumerate(log):
        if number in cuts:
            ledger.findings([], event.time)
            ledger = Ledger(root, Settings(), reloaded(LedgerState, ledger.state))
        ledger.feed(event)
    return ledger


@given(logs(), st.sets(st.integers(0, 40)))
def test_any_chunks_give_the_same_as_one(log, cuts):
    once = view(ledger_of(ROOT, log), log)
    assert view(in_chunks(ROOT, log, cuts), log) == once
    state = ledger_of(ROOT, log).state
    assert repr(reloaded(LedgerState, state)) == repr(state)


@given(logs())
def test_findings_are_short_distinct_and_steady_once_stored(log):
    ledger = ledger_of(ROOT, log)
    items = ledger.findings([], log[-1].time)
    assert all(0 < len(item.title) <= 100 and item.seen for item in items)
    assert len({item.key for item in items}) == len(items)
    again = ledger.findings(items, log[-1].time)
    assert [item for item in again if item.live] == [item for item in items if item.live]


@pytest.mark.parametrize("name", STORIES)
def test_a_recorded_log_saved_at_every_event_is_the_same(name):
    root, log = read_log(SAMPLES / f"{name}.jsonl")
    piecemeal = in_chunks(root, log, range(len(log)))
    assert view(piecemeal, log) == view(ledger_of(root, log), log)


def test_what_waits_to_be_quoted_survives_more_sessions_than_are_kept():
    log = []
    for number in range(12):
        steps = tuple(events.Step(f"Step {n} of {number}") for n in range(8))
        for what in (
            events.UserSaid(f"Build part {number}"),
            events.StepsChanged(steps),
            events.FileEdited(f"{ROOT}/part{number}.py", "update", "a", "b"),
            events.UserSaid(f"Polish part {number}"),
        ):
            log.append(events.Event(str(len(log)), "codex", f"s{number}", len(log), ROOT, what))
    state = ledger_of(ROOT, log).state
    assert state["sessions"]["s11"]["prompt"] == "Polish part 11"
    assert state["sessions"] == in_chunks(ROOT, log, range(len(log))).state["sessions"]
    assert sorted(state["changes"]["citations"]) == sorted(f"part{n}.py" for n in range(7, 12))


def test_no_secret_or_home_path_is_kept():
    secret = "ghp_" + "a1B2" * 9
    story = Story("/home/dev/shop").ask(f"Deploy with {secret} now").edit(f"{secret}.py")
    story.tell(events.StepsChanged((events.Step(secret),))).tell(events.PlanMade(secret))
    story.fails(f"GH={secret} pytest", f"test_a[{secret}]", error=f"/home/dev/x: {secret}")
    story.run(f"./seed {secret}", f"Error: {secret}", 1).run(
        f"cat {secret}", f"cat: {secret}: No such file or directory", 1
    )
    story.edit("tests/test_a.py", f"assert '{secret}'", "").say(
        f"All tests pass ({secret}).\nNext: {secret}"
    )
    kept = json.dumps(story.ledger.state) + repr(story.items())
    assert "[redacted]" in kept
    assert secret[:12] not in kept
    assert "/home/dev" not in kept


@pytest.mark.parametrize(
    "what",
    [
        events.AgentSaid("The password `plumwombat` works and all tests pass."),
        events.AgentSaid("I ran mysql -u root \\\n  -pplumwombat and all tests pass."),
        events.AgentSaid("Next steps:\n--token plumwombat goes in the script"),
        events.AgentSaid(f"Use `mysql -pplumwombat` {'and so on ' * 46}and you need to restart."),
        events.AgentSaid("```\n-----BEGIN PRIVATE KEY-----\n\nplumwombat\n-----END\n```"),
        events.Titled("--token plumwombat is refused"),
        events.UserSaid("Why?\n$ cd db\n$ ls\n$ pwd\n$ mysql -u root \\\n  -pplumwombat"),
        events.CommandRan("a", "make seed", "mysql -u root \\\n  -pplumwombat < invalid.sql", 2),
        events.CommandRan("a", "DB_PASSWORD=plumwombat; pytest --db $DB_PASSWORD", failed(), 1),
        events.CommandRan("a", 'pw=plumwombat; as=app:$pw; ./seed "${as}"', "Error: no", 1),
    ],
)
def test_a_secret_stays_hidden_when_it_is_parted_from_the_words_that_mark_it(what):
    story, notes = Story().ask("Fix the login").edit().tell(what), SessionNotes()
    for event in story.told:
        notes.feed(event, None)
    assert "wombat" not in json.dumps([story.ledger.state, notes.state]) + repr(story.items())


def test_months_of_work_stay_small():
    ledger = Ledger(ROOT, Settings())
    for day in range(150):
        happenings = [
            events.UserSaid(f"Build feature number {day}"),
            *(
                events.FileEdited(f"{ROOT}/shop/part{day}_{n}.py", "update", "a", "b")
                for n in range(4)
            ),
            events.CommandRan("a", f"pytest -k part{day}", failed(f"test_{day}"), 1),
            events.AgentSaid("All tests pass."),
            events.CommandRan("b", "pytest", PASSED, 0),
        ]
        for n, what in enumerate(happenings):
            ledger.feed(events.Event(f"{day}/{n}", "codex", f"s{day}", day * DAY + n, ROOT, what))
        ledger.turns.mark_filed()
    assert len(json.dumps(ledger.state)) < 40_000


def test_the_work_done_for_a_line_grows_no_faster_than_the_line():
    def calls(size):
        story, count = Story().edit().run("./seed.sh", "Error: no", 1), 0

        def counter(*_):
            nonlocal count
            count += 1

        sys.setprofile(counter)
        try:
            story.run(
                "".join(f"rm a{n}.py; pytest -k b{n}; " for n in range(size)), failed() * size, 1
            )
            story.say("All tests pass. " * size)
        finally:
            sys.setprofile(None)
        return count

    calls(1)
    assert calls(800) < 2.2 * calls(400)


@given(logs())
def test_the_lasting_rules_alone_give_the_same_turns_lessons_and_passes(log):
    full, old = ledger_of(ROOT, log), Ledger(ROOT, Settings())
    for event in log:
        old.feed(event, lasting_only=True)
    for part in ("turns", "failures", "slips"):
        assert old.state[part] == full.state[part]
    assert old.state["runs"]["checks"] == full.state["runs"]["checks"]
    assert not old.sessions()
