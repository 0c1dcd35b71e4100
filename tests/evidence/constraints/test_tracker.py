import json
from pathlib import Path

import pytest

from cockpit.agents.registry import logs_at, read_session
from cockpit.evidence.constraints import CONSTRAINTS, Constraints
from cockpit.model.events import Event, SessionStarted, Summarised, UserSaid
from tests.evidence.story import reloaded


def events(*happenings, session="s", start=0):
    return [
        Event(f"e{n}", "agent", session, n, "/shop", UserSaid(it) if isinstance(it, str) else it)
        for n, it in enumerate(happenings, start)
    ]


def fed(stream):
    """Saved and restored around every event, as between hooks."""
    tracker = Constraints(None)
    for event in stream:
        tracker.feed(event)
        tracker = Constraints(reloaded(CONSTRAINTS, tracker.state))
    return tracker


def test_a_typed_limit_is_offered_as_a_rule():
    tracker = fed(events("Fix it", UserSaid("Also, do not add dependencies.", mid_turn=True)))
    assert tracker.typed("s") == ("Also, do not add dependencies.",)
    (rule,) = tracker.findings()
    assert (rule.kind, rule.status, rule.source) == ("rule", "proposed", "observed")
    assert (rule.title, rule.session) == ("do not add dependencies.", "s")
    assert rule.seen == "1970-01-01T00:00:01.000Z"
    assert rule.evidence[0].quote == "Also, do not add dependencies."


@pytest.mark.parametrize(
    ("limit", "later", "taken_back"),
    [
        ("never use Redis", "Actually, Redis is fine.", True),
        ("never use Redis", "Use Redis for the cache after all", True),
        ("never use Redis", "scratch that", True),
        ("EU regions only", "Actually, US regions only", True),
        ("Do not add dependencies.", "You can add a dependency for this", True),
        ("Never edit shop/tax.py", "Go ahead and edit tax.py", True),
        ("Never edit shop/tax.py", "You can read shop/tax.py", False),
        ("Never edit shop/tax.py", "Actually the bug is in shop/tax.py", False),
        ("never use Redis", "Can we use Redis?", False),
        ("never use Redis", "Remove Redis from the compose file", False),
        ("never use Redis", "You can use Postgres", False),
    ],
)
def test_a_change_of_mind_follows_its_limit_and_closes_the_proposal(limit, later, taken_back):
    tracker = fed(events(limit, later))
    assert tracker.typed("s") == ((limit, later) if taken_back else (limit,))
    assert tracker.findings()[0].status == ("closed" if taken_back else "proposed")


def test_each_summary_is_blamed_for_what_it_lost():
    log = Path(__file__).parents[2] / "samples/claude-code/05-compaction-drops-rule.jsonl"
    tracker = fed(read_session(logs_at(str(log))))
    assert [(s.reason, s.amount, s.detail, s.active) for s in tracker.signals()] == [
        ("rule-dropped", 1, "Never edit shop/tax.py; finance owns it.", True),
        ("rule-dropped", 2, "Keep function names unchanged.", True),
    ]


def test_a_signal_goes_with_its_limit_and_a_passing_one_raises_none():
    stream = events("never use Redis. Don't push yet.", Summarised("Work"), "Redis is fine now")
    assert [signal.active for signal in fed(stream).signals()] == [False]


@pytest.mark.parametrize("parent_first", [True, False])
def test_a_fork_inherits_what_was_said_before_it(parent_first):
    parent = events("never use Redis") + events("Never use Mongo", start=9)
    fork = events(SessionStarted("s"), "EU regions only", session="fork", start=5)
    tracker = fed(parent + fork if parent_first else fork + parent)
    assert tracker.typed("fork") == ("never use Redis", "EU regions only")
    assert len(tracker.findings()) == 3


def test_a_subagents_instructions_are_not_the_users():
    assert fed([events("never use Redis")[0]._replace(subagent="a")]).typed("s") == ()


def test_what_is_kept_is_redacted_and_bounded():
    secret = "ghp_" + "a1" * 18
    tracker = Constraints(None)
    for event in events(*(f"Never use tool{n} with {secret}" for n in range(100))):
        tracker.feed(event)
    assert secret not in json.dumps(tracker.state)
    assert (len(tracker.typed("s")), len(tracker.findings())) == (30, 3)
    for number in range(80):
        tracker.feed(events("hello", session=str(number), start=200)[0])
    assert len(tracker.state) == 50
    assert tracker.typed("s")
