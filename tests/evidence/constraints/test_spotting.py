import pytest

from cockpit.evidence.constraints import missing_from
from cockpit.evidence.sentences import limit_in, typed_sentences

PLAN = "Implement this plan:\n\n# Plan\n\nNever cache totals.\n\n## Steps\n\n- Do not retry.\n"


def spotted(prompt):
    return [limit for sentence in typed_sentences(prompt) if (limit := limit_in(sentence))]


@pytest.mark.parametrize(
    ("prompt", "reach"),
    [
        ("EU regions only", "lasting"),
        ("never use Redis", "lasting"),
        ("Also, do not add dependencies.", "lasting"),
        ("Never edit shop/tax.py; finance owns it.", "lasting"),
        ("Keep function names unchanged.", "lasting"),
        ("When you commit, always sign off.", "lasting"),
        ("No new dependencies", "lasting"),
        ("All timestamps must be UTC.", "lasting"),
        ("From now on write the tests first", "lasting"),
        ("The vendor folder is off limits", "lasting"),
        ("We can't use GPL code", "lasting"),
        ("不要修改税率文件。", "session"),
        ("Use pnpm, not npm", "session"),
        ("Fix the rounding without changing the API", "session"),
        ("don't push yet", "moment"),
    ],
)
def test_a_limit_is_kept_word_for_word(prompt, reach):
    assert spotted(f"Fix the cart. {prompt}") == [(prompt, reach)]


def test_a_limit_is_parted_from_the_request_that_it_follows():
    assert spotted("Fix the cart but don't touch the tests")[0].text == "don't touch the tests"


def test_a_limit_beside_a_paste_is_still_heard():
    paste = (
        "The totals are wrong. Never mind the rest.\n\n" + "Some long pasted paragraph.\n\n" * 99
    )
    assert [limit.text for limit in spotted(f"{paste}Do not edit the schema.")] == [
        "Do not edit the schema."
    ]
    assert len(spotted("Rules:\n- never force-push\n- no new dependencies")) == 2


@pytest.mark.parametrize(
    "prompt",
    [
        "I don't understand",
        "don't understand this part",
        "never mind",
        "Don't worry about the lint",
        "Why do we never use Redis?",
        "shouldnt we always retry",
        "It starts but never finishes",
        "never works on my machine",
        "The tests pass but don't cover refunds",
        "It happens on Windows only",
        "It must be a race",
        "No, the other one",
        "no new errors",
        "keep going",
        "only one test fails",
        'The linter says "do not use eval"',
        "error: must not be null",
        "src/a.py:12: never use bare except",
        "Look:\n```\nNever call this twice.\n```",
        "// do not remove",
        "> Always run the linter",
        "The reviewer wrote:\nDo not share this client.",
        PLAN,
    ],
)
def test_questions_remarks_and_pastes_are_not_limits(prompt):
    assert spotted(prompt) == []


@pytest.mark.parametrize(
    ("limit", "summary", "kept"),
    [
        ("Never edit shop/tax.py; finance owns it.", "tax.py must not be modified.", True),
        ("Never edit shop/tax.py; finance owns it.", "Done: cart.py and shop/tax.py.", False),
        ("Also, do not add dependencies.", "The user wants no new packages.", True),
        ("EU regions only", "Deployment is restricted to European regions.", True),
        ("EU regions only", "Deployed the service.", False),
        ("Keep function names unchanged.", "Functions must not be renamed.", True),
        ("never use Redis", "Constraints:\n- Redis\n- tabs", True),
        ("never use Redis", "Tests do not pass. Added a Redis cache.", False),
        ("不要修改税率文件。", "用户要求：不得修改税率文件", True),
    ],
)
def test_a_reworded_limit_is_not_missing_but_a_passing_mention_is(limit, summary, kept):
    assert missing_from(summary, [limit]) == ([] if kept else [limit])
