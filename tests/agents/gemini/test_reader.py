import json
import shutil

import pytest

from cockpit.agents.adapter import HookAnswer
from cockpit.agents.registry import hook_dialect, log_source, logs_at
from cockpit.model import events as model
from tests.agents.reading import SAMPLES, command_events, events_of, found_in, only, read_on
from tests.agents.suite import payload_of

SOURCE, HOOKS = log_source("gemini"), hook_dialect("gemini")
BASIC, COMPACT = sorted((SAMPLES / "gemini").glob("*/chats/*.jsonl"))
UPDATED = {"$set": {"lastUpdated": "2027-01-05T10:00:00Z"}}


def chat(home, *records, cwd="/w/shop", name="session-2027-01-05T10-00-s1.jsonl", **head):
    project = home / ".gemini" / "tmp" / "shop"
    path = project / "chats" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    (project / ".project_root").write_text(cwd)
    (home / ".gemini" / "projects.json").write_text(json.dumps({"projects": {cwd: "shop"}}))
    head = {"sessionId": "s1", "projectHash": "0", "startTime": "2027-01-05T10:00:00Z", **head}
    path.write_text("".join(json.dumps(record) + "\n" for record in (head, *records)))
    return path


def shell(printed, status="success", display="", **arguments):
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make", **arguments}}
    result = [{"functionResponse": {"response": {"output": printed}}}]
    call.update(status=status, result=result, resultDisplay=display)
    return {"id": "g", "type": "gemini", "model": "m", "toolCalls": [call]}


def ended(output):
    return f"<untrusted_context>\nOutput: {output}\nProcess Group PGID: 7\n</untrusted_context>"


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (shell(ended("(empty)")), ("", 0, "finished")),
        (shell(ended("x\nExit Code: 2\nBackground PIDs: 8, 9"), display="x"), ("x", 2, "finished")),
        (
            shell(ended("x\nExit Code: 2"), display="x\nExit Code: 2"),
            ("x\nExit Code: 2", 0, "finished"),
        ),
        (shell(ended("x\nSignal: 9")), ("x", None, "interrupted")),
        (
            shell("A model's summary of the output"),
            ("A model's summary of the output", None, "finished"),
        ),
        (shell("Command moved to background (PID: 7)."), ("", None, "running")),
        (shell("", "cancelled"), ("", None, "interrupted")),
        (shell("User denied execution.", "cancelled"), ("User denied execution.", None, "refused")),
        (shell("Blocked", "error"), ("Blocked", None, "refused")),
    ],
)
def test_a_result_is_read_from_the_end_of_the_text_or_stays_unknown(home, record, expected):
    (ran,) = found_in(chat(home, record, record), model.CommandRan)
    assert (ran.output, ran.exit_code, ran.state) == expected


def test_a_command_starts_in_the_folder_that_it_names(home):
    (event,) = command_events(events_of(chat(home, shell(ended("x"), dir_path="api"))))
    assert event.cwd == "/w/shop/api"


def test_words_before_a_tool_call_do_not_end_the_turn():
    events = events_of(BASIC)
    assert [said.final for said in only(model.AgentSaid, events)] == [False, False, True]
    assert len(only(model.TurnEnded, events)) == 1


def test_a_compaction_gives_its_summary_and_the_hook_text_that_it_kept():
    events = [event.what for event in events_of(COMPACT)]
    at = next(at for at, what in enumerate(events) if type(what) is model.Compacted)
    assert events[at : at + 3] == [
        (None, 125_000),
        ("Summary: work on the shop repository is under way.",),
        ("MARK_hook_gemini_SessionStart",),
    ]


def test_a_stop_hooks_reason_comes_back_as_hook_text_and_not_as_a_prompt(home):
    stop = HOOKS.parse(payload_of("gemini", "hooks/AfterAgent.json"), {})
    reason = json.loads(HOOKS.render(stop, HookAnswer(block="Never say <done>")))["reason"]
    path = chat(home, {"id": "u", "type": "user", "content": [{"text": reason}]}, UPDATED)

    assert found_in(path, model.UserSaid) == []
    assert found_in(path, model.ContextAdded) == [("Never say <done>",)]


def test_a_stop_quotes_the_last_reply_alone(home):
    path = chat(home, {"type": "gemini", "content": "Done.\nOne fails."}, UPDATED)
    stop = payload_of("gemini", "hooks/AfterAgent.json") | {"transcript_path": str(path)}
    call = HOOKS.parse(stop | {"prompt_response": "All pass so far.\nDone.\nOne fails."}, {})
    assert call.text == "Done.\nOne fails."


def test_a_repos_chats_are_found_and_a_subagent_joins_its_session(home):
    memo = {}
    assert SOURCE.find_logs("/w/shop", memo) == [] and memo == {}
    main = chat(home, cwd="/w/shop/api")
    chat(
        home,
        shell(ended("x")),
        cwd="/w/shop/api",
        name="s1/a.jsonl",
        sessionId="a",
        kind="subagent",
    )

    for logs in (SOURCE.find_logs("/w/shop", memo), SOURCE.logs_of("s1"), logs_at(str(main))):
        assert {(log.session, log.subagent) for log in logs} == {("s1", None), ("s1", "a")}
    assert SOURCE.find_logs("/w/sho", {}) == []


def test_chats_from_the_macos_sandbox_are_found_beside_the_others(home):
    chat(home)
    chat(home / ".cache", sessionId="s2")
    assert sorted(log.session for log in SOURCE.find_logs("/w/shop", {})) == ["s1", "s2"]


def test_a_chat_that_was_copied_away_still_knows_its_folder(tmp_path):
    assert logs_at(shutil.copy(BASIC, tmp_path))[0].cwd == "/home/dev/shop"


def test_the_limits_are_assumed_from_the_model_and_the_users_settings(home):
    chat(home, {"id": "g", "type": "gemini", "model": "gemma-4", "tokens": {"input": 900}})
    (home / ".gemini" / "settings.json").write_text('{"model": {"compressionThreshold": 0.25}}')
    events = read_on(SOURCE.logs_of("s1")[0])[0]
    assert only(model.ContextMeasured, events) == [(900, 256_000, 64_000, True, "gemma-4")]


def test_a_command_is_guarded_in_the_folder_that_it_names():
    call = {"hook_event_name": "BeforeTool", "session_id": "s1", "cwd": "/w/shop"}
    call |= {"tool_name": "run_shell_command", "tool_input": {"command": "ls", "dir_path": "api"}}
    parsed = HOOKS.parse(call, {})
    assert (parsed.cwd, parsed.launched_in) == ("/w/shop/api", "/w/shop")


def message(name, kind, words, second=0, **fields):
    stamp = f"2027-01-05T10:00:{second:02}Z"
    return {"id": name, "type": kind, "content": [{"text": words}], "timestamp": stamp, **fields}


def test_a_users_command_is_a_run_and_no_request(home):
    words = (
        "I ran the following shell command:\n```sh\nmake \\`pwd\\`\n```\n\n"
        "This produced the following result:\n```\nCommand exited with code 2.\nno rule\n```"
    )
    found = found_in(
        chat(home, message("u", "user", words), UPDATED), (model.CommandRan, model.UserSaid)
    )
    assert found == [model.CommandRan("u", "make `pwd`", "no rule", 2, by_user=True)]


def test_a_compaction_in_a_snapshot_counts_once_however_often_it_is_repeated(home):
    answer = message("b", "gemini", "Got it. Thanks for the additional context!")
    snapshot = {"$set": {"messages": [message("a", "user", "So far"), answer]}}
    found = found_in(chat(home, snapshot, snapshot), (model.Compacted, model.Summarised))
    assert found == [model.Compacted(), model.Summarised("So far")]


def test_a_rewind_names_the_time_of_its_prompt(home):
    prompts = [message("a", "user", "One", 1), UPDATED, message("b", "user", "Two", 5), UPDATED]
    *_, second, rewind = events_of(chat(home, *prompts, {"$rewindTo": "b"}))
    assert rewind.what == model.Rewound(second.time)


def test_answers_and_the_verdict_on_a_plan_are_read(home):
    def call(name, tool, printed, display="", **arguments):
        record = shell(printed, display=display)
        record["toolCalls"][0].update(id=name, name=tool, args=arguments)
        return record

    (plan := home / "plan.md").write_text("# Cards")
    path = chat(
        home,
        call("1", "ask_user", '{"answers":{"0":"Redis"}}', questions=[{"question": "Store?"}]),
        call(
            "2", "exit_plan_mode", "Plan rejected. User feedback: Less\n\nThe plan is stored at: p"
        ),
        call("3", "exit_plan_mode", "Plan approved.", f"Plan approved: {plan}"),
    )
    assert found_in(path, (model.UserAnswered, model.UserSaid, model.PlanApproved)) == [
        ("Store?", "Redis"),
        model.UserSaid("Less", True, "plan"),
        ("# Cards", str(plan)),
    ]


@pytest.mark.parametrize("indent", [2, None])
def test_a_chat_in_one_document_is_followed_as_it_is_rewritten(home, indent):
    path = chat(home, name="session-2027-01-05T10-00-s1.json")
    head, cursor, ids = json.loads(path.read_text()), None, []
    first, second = message("a", "user", "Build", 1), message("b", "user", "Undone", 5)
    for messages, expected in (
        ([first], [model.SessionStarted, model.UserSaid]),
        ([first, shell("", "executing")], []),
        (
            [first, shell(ended("x")), second],
            [model.ToolAnswered, model.CommandRan, model.UserSaid],
        ),
        (
            [first, shell(ended("x")), message("c", "user", "Next", 9)],
            [model.Rewound, model.UserSaid],
        ),
    ):
        path.write_text(json.dumps({**head, "messages": messages}, indent=indent))
        (log,) = SOURCE.find_logs("/w/shop", {})
        events, cursor, reader = read_on(log, cursor)
        assert [type(event.what) for event in events] == expected
        assert reader.finished
        ids += [event.id for event in events]
    assert len(set(ids)) == len(ids)
