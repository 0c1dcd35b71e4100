import json
import os
import shutil

import pytest

from cockpit.agents.registry import log_source
from cockpit.base.clock import iso
from cockpit.model import events as model
from tests.agents.reading import SAMPLES, events_of, found_in, only, read_on

CURRENT, CLI2 = SAMPLES / "kiro/sess_cart/messages.jsonl", SAMPLES / "kiro/cli/cart.jsonl"


def place(home, sample, folder, cwd):
    target = shutil.copytree(sample.parent, home / ".kiro/sessions" / folder)
    for path in target.glob("*.json"):
        path.write_text(path.read_text().replace("/home/dev/shop", str(cwd)))
    return target / sample.name


def test_both_generations_are_found_by_their_workspace_and_no_others(home, tmp_path):
    place(home, CURRENT, "aaaa/sess_cart", tmp_path / "api")
    place(home, CURRENT, "bbbb/sess_other", f"{tmp_path}-old")
    place(home, CLI2, "cli", tmp_path)
    memo = {}
    for _ in range(2):
        logs = log_source("kiro").find_logs(str(tmp_path), memo)
        assert sorted(log.id for log in logs) == ["cart", "sess_cart", "sess_cart/tester"]
        assert not any("bbbb" in log.path for log in logs)
    assert "sess_other" not in json.dumps(memo)
    assert [log.id for log in log_source("kiro").logs_of("cart")] == ["cart"]


@pytest.mark.parametrize(("path", "percents"), [(CURRENT, [78.5, 12.25]), (CLI2, [6.5])])
def test_context_is_a_percentage_and_never_a_count(path, percents):
    assert [what.percent for what in found_in(path, model.ContextFilled)] == percents
    assert found_in(path, model.ContextMeasured) == []


def test_a_figure_written_after_the_last_line_is_noticed(home, tmp_path):
    about = place(home, CLI2, "cli", tmp_path).with_suffix(".json")
    (log,) = log_source("kiro").find_logs(str(tmp_path), {})
    _, cursor, _ = read_on(log)

    about.write_text(about.read_text().replace("6.5", "40"))
    os.utime(about, (log.modified + 1,) * 2)

    (later,) = log_source("kiro").find_logs(str(tmp_path), {})
    assert later.modified > log.modified
    assert [event.what.percent for event in read_on(later, cursor)[0]] == [40]


def test_records_without_a_time_take_that_of_their_turns_end():
    edits = [event for event in events_of(CLI2) if isinstance(event.what, model.FileEdited)]
    assert [iso(event.time) for event in edits] == ["2026-06-09T10:14:20Z", "2026-06-09T10:18:40Z"]


@pytest.mark.parametrize(
    ("arguments", "content", "expected"),
    [
        ({}, "Output:\nExit Code: 0\n\nExit Code: 2", ("Exit Code: 0", 2, "finished")),
        ({}, "Output:\nTimed out\n\nExit Code: -1", ("Timed out", None, "interrupted")),
        ({}, "No code here", ("No code here", None, "finished")),
        ({"run_in_background": True}, "Output:\n\n\nExit Code: 0", ("", None, "running")),
    ],
)
def test_only_the_last_line_of_a_finished_command_is_its_code(home, arguments, content, expected):
    path = place(home, CURRENT, "aaaa/sess_cart", "/shop")
    call = {"type": "tool_call", "toolName": "execute_bash", "args": {"command": "x", **arguments}}
    payloads = [call, call, {"type": "tool_result", "content": content, "success": True}]
    path.write_text("".join(json.dumps({"payload": one}) + "\n" for one in payloads))
    events = read_on(log_source("kiro").logs_at(str(path))[0])[0]
    assert [ran[2:5] for ran in only(model.CommandRan, events)] == [expected]


RED, GREEN = "FAILED t.py::test_a - assert 0\n1 failed in 0.02s", "3 passed in 0.02s"


def runs(home, *calls):
    path = place(home, CURRENT, "aaaa/sess_cart", "/shop")
    payloads = [
        payload
        for number, (tool, arguments, content) in enumerate(calls)
        for payload in (
            {"type": "tool_call", "toolCallId": f"t{number}", "toolName": tool, "args": arguments},
            {"type": "tool_result", "toolCallId": f"t{number}", "content": content},
        )
    ]
    path.write_text("".join(json.dumps({"payload": one}) + "\n" for one in payloads))
    return only(model.CommandRan, read_on(log_source("kiro").logs_at(str(path))[0])[0])


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([("pytest", GREEN, 1)], (None, "finished")),
        ([("pytest", RED, 1)], (1, "finished")),
        ([("pytest", RED, -1)], (None, "finished")),
        ([("pytest", "..", -1)], (None, "interrupted")),
        ([("./build", "", 1)], (1, "finished")),
        ([("pwd", "/shop", 1), ("./build", "", 1)], (None, "finished")),
        ([("pwd", "/shop", 0), ("pytest", GREEN, 1)], (1, "finished")),
    ],
)
def test_output_outranks_the_codes_that_some_builds_give_everything(home, steps, expected):
    calls = [
        ("execute_bash", {"command": line}, f"Output:\n{output}\n\nExit Code: {code}")
        for line, output, code in steps
    ]
    assert runs(home, *calls)[-1][3:5] == expected


def test_a_process_has_a_result_once_its_own_output_shows_one(home):
    def start(command, name):
        return (
            "control_bash_process",
            {"action": "start", "command": command},
            f"TerminalId: {name}",
        )

    polls = [("get_process_output", {"terminalId": "1"}, output) for output in ("..", RED, RED)]
    found = runs(home, start("pytest", 1), start("npm start", 2), *polls)
    assert [(ran.command, ran.state, ran.output) for ran in found] == [
        ("pytest", "running", ""),
        ("npm start", "running", ""),
        ("pytest", "finished", RED),
    ]
