import json
import sqlite3

import pytest

from cockpit.agents.adapter import HookAnswer
from cockpit.agents.registry import hook_dialect, log_source
from cockpit.model import events as model
from tests.agents.reading import SAMPLES, command_events, events_of, found_in, read_on
from tests.agents.suite import payload_of

SOURCE, HOOKS = log_source("copilot"), hook_dialect("copilot")


class Session:
    def __init__(self, home, name="s1", cwd="/w/shop"):
        self.path = home / ".copilot" / "session-state" / name / "events.jsonl"
        self.path.parent.mkdir(parents=True)
        self._count = 0
        self.add("session.start", sessionId=name, context={"cwd": cwd})

    def add(self, kind, **data):
        self._count += 1
        stamp = {"id": f"e{self._count}", "timestamp": f"2027-01-05T10:00:{self._count:02}Z"}
        with self.path.open("a") as file:
            print(json.dumps({"type": kind, "data": data, **stamp}), file=file)

    def tool(self, name, arguments, content="", **result):
        call = f"c{self._count}"
        self.add("tool.execution_start", toolCallId=call, toolName=name, arguments=arguments)
        result = {"success": True, "result": {"content": content}, **result}
        self.add("tool.execution_complete", toolCallId=call, **result)


@pytest.fixture
def session(home):
    return Session(home)


def results(session):
    commands = [event.what for event in command_events(events_of(session.path))]
    return [(ran.output, ran.exit_code, ran.state) for ran in commands]


def test_only_this_repos_sessions_are_found_even_one_whose_log_comes_late(home):
    memo, late = {}, home / ".copilot" / "session-state" / "late"
    assert SOURCE.find_logs("/w/shop", memo) == [] and memo == {}
    inner = Session(home, "inner", "/w/shop/api")
    Session(home, "other", "/w/shop2")
    late.mkdir()
    assert [log.session for log in SOURCE.find_logs("/w/shop", memo)] == ["inner"]

    (late / "events.jsonl").write_text(inner.path.read_text().replace("inner", "late"))

    assert {log.session for log in SOURCE.find_logs("/w/shop", memo)} == {"inner", "late"}
    assert [log.path for log in SOURCE.logs_of("inner")] == [str(inner.path)]
    assert "other" not in json.dumps(memo)


def test_the_clients_last_line_gives_the_exit_code_and_a_commands_own_does_not(session):
    hook_text = '\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\nBrief'
    own = "<shellId: 9 completed with exit code 0>"
    session.tool(
        "bash", {"command": "a"}, f"{own}\n<shellId: 0 completed with exit code 2>{hook_text}"
    )
    session.tool("bash", '{"command": "b"}', "no word on how it ended")
    session.tool("bash", {"command": "c"}, success=False, error={"message": "Denied"})

    assert results(session) == [
        (own, 2, "finished"),
        ("no word on how it ended", None, "finished"),
        ("Denied", None, "refused"),
    ]
    assert found_in(session.path, model.ContextAdded) == [("Brief",)]


def test_a_slow_command_is_running_until_it_is_read_stopped_or_broken_off(session):
    for shell in "012":
        waiting = f"so far\n<command with shellId: {shell} is still running after 30 seconds.>"
        session.tool("bash", {"command": f"make {shell}"}, waiting)
    session.tool("read_bash", {"shellId": "0"}, "oops\n<shellId: 0 completed with exit code 3>")
    session.tool("stop_bash", {"shellId": "1"})
    session.add("tool.execution_start", toolCallId="last", toolName="bash", arguments={})
    session.add("abort")

    assert results(session) == [
        ("oops", 3, "finished"),
        ("", None, "interrupted"),
        ("so far", None, "running"),
        ("", None, "interrupted"),
    ]
    assert found_in(session.path, model.TurnEnded) == [(True,)]


def test_only_edits_that_were_written_count(session):
    patch = "*** Begin Patch\n*** Add File: a.py\n+x\n*** Delete File: b.py\n*** End Patch"
    session.tool("edit", {"path": "c.py", "old_str": "x", "new_str": "y"}, success=False)
    session.tool("create", {"path": "d.py", "file_text": "z"})
    written = [{"path": "/w/shop/a.py", "kind": "create"}]
    session.tool("apply_patch", patch, success=False, fileEdits=written)

    assert found_in(session.path, model.FileEdited) == [
        ("/w/shop/d.py", "add", None, "z"),
        ("/w/shop/a.py", "add", None, "x"),
    ]


def test_messages_that_no_person_typed_are_no_prompts(session):
    stop = HOOKS.parse(payload_of("copilot", "hooks/agentStop.json"), {})
    reason = json.loads(HOOKS.render(stop, HookAnswer(block="Never claim that")))["reason"]
    session.add("user.message", content="Go", delivery="steering")
    session.add("user.message", content="A skill", source="skill-pdf")
    session.add("user.message", content="Keep going", isAutopilotContinuation=True)
    session.add("user.message", content=reason)

    assert found_in(session.path, model.UserSaid) == [model.UserSaid("Go", True)]


def test_a_stop_quotes_the_last_reply_only_once_the_log_has_it(session):
    stop = payload_of("copilot", "hooks/agentStop.json") | {"transcriptPath": str(session.path)}
    session.add("assistant.message", content="All tests pass.")
    assert HOOKS.parse(stop, {}).text == "All tests pass."
    session.add("user.message", content="Go on")
    assert HOOKS.parse(stop, {}).text is None


def test_a_log_without_usage_takes_it_from_the_clients_index_or_has_none(session, home):
    session.add("assistant.message", content="Done.")
    assert found_in(session.path, model.ContextMeasured) == []
    index = sqlite3.connect(home / ".copilot" / "session-store.db")
    index.executescript("""
        CREATE TABLE assistant_usage_events (id INTEGER PRIMARY KEY, session_id, agent_id,
            parent_tool_call_id, initiator, model, input_tokens, created_at);
        INSERT INTO assistant_usage_events VALUES
            (1, 's1', NULL, NULL, 'user', 'm', 9000, '2027-01-05 10:00:01'),
            (2, 's1', 'child', NULL, 'sub-agent', 'm', 300, '2027-01-05 10:00:01'),
            (3, 's1', NULL, NULL, 'user', 'm', 12000, '2027-01-05 10:05:00');
    """)
    index.close()

    assert found_in(session.path, model.ContextMeasured) == [(9000, None, None, True, "m")]


def test_a_rewound_log_gives_its_kept_events_the_same_ids(session):
    session.add("user.message", content="One")
    kept = session.path.read_text()
    session.add("user.message", content="Two")
    (log,) = SOURCE.logs_of("s1")
    before, cursor, _ = read_on(log)
    session.path.write_text(kept)

    assert read_on(log, cursor)[0] == before[:-1]


def test_reading_the_to_do_list_leaves_no_file_behind():
    folder = SAMPLES / "copilot" / "basic"
    assert found_in(folder / "events.jsonl", model.StepsChanged)
    assert {path.name for path in folder.iterdir()} == {"events.jsonl", "session.db"}


@pytest.mark.parametrize(
    ("name", "output"), [("1-copilot-tool-output-7-ab.txt", "F\n1 failed"), ("other.txt", None)]
)
def test_a_long_output_is_read_from_the_clients_file_while_that_lasts(session, home, name, output):
    saved = home / name
    saved.write_text("F\n1 failed")
    shown = f"Output too large (21 KB). Saved to: {saved}\nSearch it.\n\nPreview (first 1):\nF"
    session.tool("bash", {"command": "pytest | cat"}, f"{shown}\n<exited with exit code 0>")
    assert results(session) == [(output or shown, 0, "finished")]
    saved.unlink()
    assert results(session) == [("F" if output else shown, 0, "finished")]


def test_answers_refusals_and_the_end_are_read(home):
    session = Session(home)
    session.tool("ask_user", {"question": "Store?"}, "User selected: Redis")
    refusal = {"message": "The user rejected this tool call. User feedback: Keep it"}
    session.tool("bash", {"command": "rm x"}, success=False, error=refusal)
    session.add("session.shutdown")
    assert found_in(session.path, (model.UserAnswered, model.UserSaid, model.SessionEnded)) == [
        ("Store?", "Redis"),
        model.UserSaid("Keep it", True, "call"),
        model.SessionEnded(),
    ]


def test_a_rewind_undoes_the_prompts_that_it_cut_from_the_file(home):
    session = Session(home)
    session.add("user.message", content="Kept")
    kept = session.path.read_text()
    session.add("user.message", content="Undone")
    (log,) = SOURCE.logs_at(str(session.path))
    before, cursor, _ = read_on(log)
    session.path.write_text(kept)
    session.add("session.info", infoType="rewind")
    assert read_on(log, cursor)[0][-1].what == model.Rewound(before[-1].time)
