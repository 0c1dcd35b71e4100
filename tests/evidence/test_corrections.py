import json
from pathlib import Path

import pytest

from cockpit.agents.registry import logs_at, read_session
from cockpit.evidence.corrections import (
    MOST_INSTRUCTIONS,
    Corrections,
    CorrectionsState,
    summary_keeps,
)
from cockpit.model.events import ContextAdded, Event, Rewound, Summarised, UserSaid
from tests.evidence.story import reloaded

PLAN = "Implement this plan:\n\n# Plan\n\nNever cache totals.\n\n## Steps\n\n- Do not retry.\n"


def events(*happenings, session="s", start=1):
    return [
        Event(f"e{n}", "agent", session, n, "/shop", UserSaid(it) if isinstance(it, str) else it)
        for n, it in enumerate(happenings, start)
    ]


def fed(stream):
    """Saved and restored around every event, as between hooks."""
    tracker = Corrections()
    for event in stream:
        tracker.feed(event)
        tracker = Corrections(reloaded(CorrectionsState, tracker.state))
    return tracker


def proposed(*messages):
    """Each message is said in a session of its own."""
    stream = [events(text, session=str(n), start=n)[0] for n, text in enumerate(messages, 1)]
    return [rule.title for rule in fed(stream).findings() if rule.status == "proposed"]


@pytest.mark.parametrize(
    "words",
    [
        "never use Redis",
        "Never edit shop/tax.py; finance owns it.",
        "Always sign off your commits.",
        "I don't want to squash merges any more.",
        "From now on write the tests first",
        "A partir de ahora escribe los commits en inglés.",
    ],
)
def test_words_that_say_they_hold_for_good_are_proposed_at_once(words):
    assert proposed(f"Fix the cart. {words}") == [words]


@pytest.mark.parametrize(
    "words",
    [
        "EU regions only",
        "Do not add dependencies.",
        "Use pnpm, not npm",
        "All timestamps must be UTC.",
        "When you commit, always sign off.",
        "Nunca hagas push a main.",
        "Benutze niemals Redis.",
        "Ne modifie jamais les migrations.",
        "Никогда не трогай папку billing.",
        "不要修改税率文件。",
    ],
)
def test_other_instructions_are_proposed_once_two_sessions_have_had_them(words):
    assert fed(events(words, words)).findings() == []
    assert proposed(f"Fix the cart. {words}", words) == [words]


def test_a_rewording_counts_as_a_repeat_and_the_opposite_does_not():
    assert proposed("Don't touch tax.py", "Also, do not edit shop/tax.py.") == [
        "Don't touch tax.py"
    ]
    assert proposed("Don't use Redis", "Only use Redis") == []


def test_what_is_added_to_three_different_requests_is_proposed_in_any_language():
    habit = "Kirjoita jokainen commit-viesti suomeksi."
    requests = [f"Korjaa {what}. {habit}" for what in ("kori", "haku", "vero")]
    assert proposed(*requests) == [habit]
    assert proposed(*requests[:2]) == proposed(*[requests[0]] * 3) == []


@pytest.mark.parametrize(
    "prompt",
    [
        "I don't understand",
        "never mind",
        "Don't worry about the lint",
        "don't push yet",
        "commit and push",
        "Why do we never use Redis?",
        "¿Por qué nunca pasa el test?",
        "It starts but never finishes",
        "never works on my machine",
        "The tests pass but don't cover refunds",
        "It happens on Windows only",
        "It must be a race",
        "no new errors",
        'The linter says "do not use eval"',
        "error: must not be null",
        "src/a.py:12: never use bare except",
        "Look:\n```\nNever call this twice.\n```",
        "> Always run the linter",
        "The reviewer wrote:\nDo not share this client.",
        PLAN,
    ],
)
def test_questions_remarks_errands_and_pastes_are_not_proposed_even_if_repeated(prompt):
    assert proposed(prompt, prompt) == []


@pytest.mark.parametrize(
    ("later", "status"),
    [
        ("Actually, Redis is fine.", "closed"),
        ("Use Redis for the cache after all", "closed"),
        ("scratch that", "closed"),
        (Rewound(1), "closed"),
        ("Can we use Redis?", "proposed"),
        ("Remove Redis from the compose file", "proposed"),
        ("You can use Postgres", "proposed"),
    ],
)
def test_a_change_of_mind_closes_the_proposal(later, status):
    assert [rule.status for rule in fed(events("never use Redis", later)).findings()] == [status]


def test_from_old_logs_only_a_repeat_is_proposed():
    tracker = Corrections()
    tracker.learn_from(fed(events("Never use Redis. Do not add dependencies.")))
    assert tracker.findings() == []
    tracker.learn_from(fed(events("don't add dependencies", session="later", start=5)))
    assert [rule.title for rule in tracker.findings()] == ["Do not add dependencies."]


def test_a_summary_is_blamed_for_what_it_lost():
    log = Path(__file__).parents[1] / "samples/claude-code/05-compaction-drops-rule.jsonl"
    assert {signal.detail for signal in fed(read_session(logs_at(str(log)))).signals()} == {
        "Never edit shop/tax.py; finance owns it.",
        "Keep function names unchanged.",
    }


@pytest.mark.parametrize(
    ("later", "active"),
    [
        (ContextAdded("A brief about other things"), True),
        (ContextAdded('- then said: "never use Redis."'), False),
        ("Redis is fine now", False),
    ],
)
def test_a_dropped_instruction_is_reported_until_it_is_back_or_withdrawn(later, active):
    stream = events("never use Redis. Don't push yet.", Summarised("Work"), later)
    assert [signal.active for signal in fed(stream).signals()] == [active]


@pytest.mark.parametrize(
    ("words", "summary", "kept"),
    [
        ("Never edit shop/tax.py; finance owns it.", "tax.py must not be modified.", True),
        ("Never edit shop/tax.py; finance owns it.", "Done: cart.py and shop/tax.py.", False),
        ("Also, do not add dependencies.", "The user wants no new packages.", True),
        ("EU regions only", "Deployed the service.", False),
        ("never use Redis", "Constraints:\n- Redis\n- tabs", True),
        ("never use Redis", "Tests do not pass. Added a Redis cache.", False),
        ("不要修改税率文件。", "用户要求：不得修改税率文件", True),
    ],
)
def test_a_summary_keeps_what_it_rewords_but_not_what_it_only_mentions(words, summary, kept):
    assert summary_keeps(summary, words) == kept


def test_a_subagents_instructions_are_not_the_users():
    assert fed([events("never use Redis")[0]._replace(subagent="a")]).typed("s") == ()


def test_what_is_kept_is_redacted_and_bounded():
    secret, tracker = "ghp_" + "a1" * 18, Corrections()
    for n in range(300):
        tracker.feed(events(f"Never use tool{n} with {secret}", session=str(n // 30), start=n)[0])
    assert secret not in json.dumps(tracker.state)
    assert len(tracker.state["instructions"]) == MOST_INSTRUCTIONS
    assert len(tracker.findings()) == 30
