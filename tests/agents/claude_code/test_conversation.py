"""What the user said, chose and took back."""

import json

import pytest

from cockpit.agents.registry import logs_at
from cockpit.model import events as model
from tests.agents.reading import events_of, found_in, only, read_in_chunks

REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
BECAUSE = f"{REFUSED} To tell you how to proceed, the user said:\n"


@pytest.mark.parametrize(
    ("tool", "content", "expected"),
    [
        ("Bash", BECAUSE + "Leave billing.", [("Leave billing.", "call")]),
        ("ExitPlanMode", BECAUSE + "Smaller.\n\n<system-reminder>x", [("Smaller.", "plan")]),
        ("AskUserQuestion", BECAUSE + "The user wants to clarify these questions.", []),
        ("Bash", f"{REFUSED} STOP what you are doing.", []),
        ("Bash", f"Exit code 1\n{BECAUSE}Delete it all.", []),
    ],
)
def test_words_typed_while_refusing_are_the_users(log, tool, content, expected):
    log.result(log.call(tool, command="x", plan="p"), content, is_error=True)
    assert [(said.text, said.refusing) for said in found_in(log.path, model.UserSaid)] == expected
    assert found_in(log.path, model.PlanApproved) == []


def test_an_approved_plan_names_its_file(log, home):
    details = {"plan": "# Edited", "filePath": "/h/plans/a.md"}
    log.result(log.call("ExitPlanMode", plan="# Draft"), "User has approved your plan.", details)
    saved = home / ".claude/plans/blue-fox.md"
    saved.parent.mkdir()
    saved.write_text("# Next")
    log.user("Implement the following plan:\n\n# Next", planContent="# Next", slug="blue-fox")
    expected = [("# Edited", "/h/plans/a.md"), ("# Next", str(saved))]
    assert found_in(log.path, model.PlanApproved) == expected


def test_answers_come_with_their_questions_and_notes(log):
    details = {
        "questions": [{"question": "Store?"}, {"question": "Skipped?"}, {"question": "Refund?"}],
        "answers": {"Refund?": "No", "Store?": "Redis"},
        "annotations": {"Store?": {"notes": "version 7", "preview": "the agent's"}},
    }
    log.result(log.call("AskUserQuestion"), "User has answered your questions", details)
    expected = [("Store?", "Redis; version 7"), ("Refund?", "No")]
    assert found_in(log.path, model.UserAnswered) == expected


@pytest.mark.parametrize(("text", "count"), [("Use cents too.", 1), ("Tool loaded.", 0)])
def test_a_prompt_may_share_a_record_with_a_result(log, text, count):
    result = {"type": "tool_result", "tool_use_id": log.call("Read"), "content": "x"}
    log.user([result, {"type": "text", "text": text}])
    assert found_in(log.path, model.UserSaid) == [model.UserSaid(text, True)] * count


@pytest.mark.parametrize("attached", [False, True])
def test_an_older_clients_queued_message_is_given_once_when_it_is_sent(log, attached):
    log.common["version"] = "2.1.50"
    log.prompt("Start.")
    queued = [("Take that back.", "popAll"), ('{"task_id":"b1"}', "remove"), ("Push.", "remove")]
    for content, then in queued:
        log.append({"type": "queue-operation", "operation": "enqueue", "content": content})
        log.append({"type": "queue-operation", "operation": then})
    if attached:
        log.prompt("Push.", mid_turn=True)
    events = read_in_chunks(logs_at(str(log.path))[0], 1)
    assert only(model.UserSaid, events) == [model.UserSaid("Start."), model.UserSaid("Push.", True)]


def test_a_rewind_undoes_later_words_and_restores_the_list(log):
    def create(number, subject):
        log.result(log.call("TaskCreate", subject=subject), f"Task #{number} created")

    log.hook_context("brief").prompt("Add a cache.")
    create(1, "Design")
    fork = log.reply()._last
    undone = log.prompt("Use memcached.").now
    create(2, "Write the client")
    log.result(log.call("TaskUpdate", taskId="1", status="completed"), "Updated")
    log.reply().prompt("And test it.").reply()
    log._last = fork
    log.prompt("Use Redis.")
    create(3, "Call Redis")

    events = read_in_chunks(logs_at(str(log.path))[0], 1)
    assert events == events_of(log.path)
    assert only(model.Rewound, events) == [model.Rewound(undone)]
    assert [changed.steps for changed in only(model.StepsChanged, events)[-2:]] == [
        (model.Step("Design"),),
        (model.Step("Design"), model.Step("Call Redis")),
    ]


def test_a_prompt_that_is_logged_again_is_no_rewind(log):
    log.reply().prompt("Go on.")
    prompt = json.loads(log.path.read_text().splitlines()[-1])
    assert found_in(log.reply().append(prompt).path, model.Rewound) == []


def test_listing_tasks_shows_those_of_an_earlier_session(log):
    tasks = [{"id": "10", "subject": "Ship"}, {"id": "2", "subject": "Fix", "status": "completed"}]
    log.result(log.call("TaskList"), "…", {"tasks": tasks})
    log.result(log.call("TaskUpdate", taskId="10", status="in_progress"), "Updated")
    steps = found_in(log.path, model.StepsChanged)[-1].steps
    assert steps == (("Fix", "completed"), ("Ship", "in_progress"))


def test_recaps_pull_requests_commands_and_the_end(log):
    url = "https://example.test/o/r/pull/"
    log.user("<command-name>/clear</command-name><command-args></command-args>")
    log.user("<command-name>/review</command-name><command-args>the cart</command-args>")
    log.bash("gh pr view", f"{url}1").bash('gh pr create --title "Add cards" -b x', f"{url}2\n")
    for _ in range(2):
        log.append({"type": "pr-link", "prUrl": f"{url}3", "prNumber": 3})
    log.record("system", subtype="away_summary", content="Cards work. (disable recaps in /config)")
    log.user("<command-name>/exit</command-name>")
    kinds = (model.UserSaid, model.PullRequestLinked, model.Recapped, model.SessionEnded)
    assert found_in(log.path, kinds) == [
        model.UserSaid("the cart", command="/review"),
        model.PullRequestLinked(f"{url}2", 2, "Add cards"),
        model.PullRequestLinked(f"{url}3", 3),
        model.Recapped("Cards work."),
        model.SessionEnded(),
    ]


@pytest.mark.parametrize(
    ("tokens", "limits"), [(9, (100_000, 67_000)), (150_000, (200_000, 167_000))]
)
def test_a_set_window_holds_until_use_disproves_it(log, monkeypatch, tokens, limits):
    monkeypatch.setenv("CLAUDE_CODE_MAX_CONTEXT_TOKENS", "100000")
    (measured,) = found_in(log.reply(tokens=tokens).path, model.ContextMeasured)
    assert (measured.window, measured.compacts_at) == limits
