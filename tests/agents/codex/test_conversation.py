"""What the user chose and took back."""

from cockpit.model import events as model
from tests.agents.codex.rollouts import Rollout
from tests.agents.reading import found_in


def test_answers_and_accepted_plans_are_no_prompts(tmp_path):
    log = Rollout(tmp_path / "rollout.jsonl").event("user_message", message="Implement the plan.")
    answers = '{"answers":{"s":{"answers":["Redis","user_note: version 7"]}}}'
    log.tool("request_user_input", answers, questions=[{"id": "s", "question": "Store?"}])
    log.event("item_completed", item={"type": "Plan", "text": "# Cache"})
    log.event("user_message", message="Implement the plan.")
    log.event("user_message", message="A previous agent produced the plan below to…\n\n# Next")
    assert found_in(log.path, (model.UserSaid, model.UserAnswered, model.PlanApproved)) == [
        model.UserSaid("Implement the plan."),
        ("Store?", "Redis; version 7"),
        ("# Cache", None),
        ("# Next", None),
    ]


def test_a_rollback_undoes_that_many_turns_and_their_steps(tmp_path):
    log = Rollout(tmp_path / "rollout.jsonl")
    for words in ("One", "Two", "Three"):
        log.now += 10
        log.event("user_message", message=words)
        log.tool("update_plan", "Plan updated", plan=[{"step": words}])
    log.event("thread_rolled_back", num_turns=2)
    assert found_in(log.path, (model.Rewound, model.StepsChanged))[-2:] == [
        model.Rewound(log.now - 10),
        model.StepsChanged((model.Step("One"),)),
    ]
