"""Chats as VS Code saves them while they go on, and its calls to Copilot's hooks."""

import json
import time

import pytest

from cockpit.agents.copilot_vscode.client import local_path
from cockpit.agents.registry import hook_dialect, log_source
from cockpit.model import events as model
from tests.agents.installing import ailments, install
from tests.agents.reading import only, read_on
from tests.agents.suite import payload_of
from tests.support.hooks import context_in, run_hook
from tests.support.setting_up import init

FAILED = "FAILED tests/test_cart.py::test_total - assert 9 == 10\n1 failed in 0.02s"


class Chat:
    def __init__(self, home, root, workspace=None):
        self.root, self.cursor, self.count = root, None, 0
        storage = home / ".config/Code/User/workspaceStorage/a1"
        self.path = storage / "chatSessions/cart.jsonl"
        self.path.parent.mkdir(parents=True)
        (storage / "workspace.json").write_text(json.dumps(workspace or {"folder": root.as_uri()}))
        self.now = int(time.time() * 1000) - 60_000
        self.write(kind=0, v={"version": 3, "creationDate": self.now, "requests": []})

    def write(self, **change):
        with self.path.open("a") as file:
            print(json.dumps(change), file=file)

    def ask(self, words, *parts, keep=None, **fields):
        self.count += 1
        request = {"requestId": f"r{self.count}", "timestamp": self.now + self.count * 1000}
        request |= {"message": {"text": words}, "response": parts, **fields}
        self.write(kind=2, k=["requests"], v=[request], i=keep)

    def news(self):
        (log,) = log_source("copilot-vscode").find_logs(str(self.root), {})
        events, self.cursor, self.reader = read_on(log, self.cursor)
        return events


def terminal(command, code=None, output="", **fields):
    details = {"kind": "terminal", "commandLine": {"original": command}}
    if code is not None:
        details["terminalCommandState"] = {"exitCode": code}
        details["terminalCommandOutput"] = {"text": output}
    part = {"kind": "toolInvocationSerialized", "toolCallId": command, "isComplete": True}
    return {**part, "toolSpecificData": details, **fields}


DONE = {"result": {"timings": {"totalElapsed": 500}}}


@pytest.fixture
def chat(home, shop):
    return Chat(home, shop.root)


def test_a_request_is_reported_piece_by_piece_and_nothing_twice(chat):
    assert log_source("copilot-vscode").find_logs(str(chat.root), {}) == []
    chat.ask("Test it.", terminal("pytest"), modelState={"value": 4})
    assert [event.what for event in chat.news()] == [
        (None,),
        model.UserSaid("Test it."),
        ("permission",),
    ]

    chat.write(kind=1, k=["requests", 0, "modelState"], v={"value": 0})
    chat.write(kind=2, k=["requests", 0, "response"], i=0, v=[terminal("pytest", 1, FAILED)])
    chat.write(kind=2, k=["requests", 0, "response"], v=[{"value": "One "}])
    assert [event.what for event in chat.news()] == [
        model.CommandRan("pytest", "pytest", FAILED, 1)
    ]

    chat.write(kind=2, k=["requests", 0, "response"], v=[{"value": "fails."}])
    chat.write(kind=1, k=["requests", 0, "result"], v=DONE["result"])
    assert [event.what for event in chat.news()] == [("One fails.", True), (False,)]
    assert chat.news() == []


def test_an_edited_prompt_takes_back_what_followed(chat):
    chat.ask("First.", **DONE)
    chat.ask("Use Redis.", **DONE)
    (asked,) = (event.time for event in chat.news() if event.what[:1] == ("Use Redis.",))
    chat.ask("Use files.", keep=1, **DONE)

    events = chat.news()
    assert only(model.Rewound, events) == [(asked,)]
    assert only(model.UserSaid, events) == [model.UserSaid("Use files.")]


def test_refusals_answers_old_outputs_summaries_and_limits(chat):
    call = {"id": "x", "name": "run_in_terminal", "arguments": '{"command": "pytest"}'}
    output = f"{FAILED}\nCommand exited with code 1"
    details = {
        "toolCallRounds": [{"toolCalls": [call]}],
        "toolCallResults": {"x": {"content": [{"value": output}]}},
        "summary": {"text": "The cart is half done."},
    }
    dialog = {"kind": "questionCarousel", "questions": [{"id": "q", "title": "Refund?"}]}
    dialog["data"] = {"q": {"selectedValue": "No"}}
    parts = terminal("rm -r x", isConfirmed={"type": 5}), terminal("pytest"), dialog
    chat.ask("Go.", *parts, result={"metadata": details, "errorDetails": {"isQuotaExceeded": True}})
    chat.ask("@agent Try Again", confirmation="Try Again", **DONE)

    events = chat.news()
    assert [ran[2:5] for ran in only(model.CommandRan, events)] == [
        ("", None, "refused"),
        (output, 1, "finished"),
    ]
    assert only(model.UserAnswered, events) == [("Refund?", "No")]
    assert only(model.Summarised, events) == [("The cart is half done.",)]
    assert only(model.Blocked, events) == [("limit",)]
    assert only(model.UserSaid, events) == [model.UserSaid("Go.")]


def test_a_bad_change_is_counted_and_half_a_line_waits(chat):
    chat.write(kind=1, k=["requests", 7, "result"], v={})
    chat.ask("Go.", **DONE)
    with chat.path.open("a") as file:
        file.write('{"kind": 1, "k": ["custom')

    assert len(only(model.UserSaid, chat.news())) == chat.reader.skipped_lines == 1


def test_a_chat_belongs_to_its_workspaces_first_folder(home, tmp_path):
    workspace = tmp_path / "my shöp.code-workspace"
    workspace.write_text('{"folders": [{"path": "a b"}, // the shop\n {"path": "other"}]}')
    chat = Chat(home, tmp_path / "a b", {"workspace": workspace.as_uri()})
    chat.ask("Go.")

    assert {event.cwd for event in chat.news()} == {str(tmp_path / "a b")}
    assert log_source("copilot-vscode").find_logs(str(tmp_path / "other"), {}) == []
    assert local_path("file:///c%3A/my%20shop") == "c:/my shop"
    assert local_path("vscode-remote://wsl%2Bubuntu/shop") == ""


def test_the_hooks_that_init_wrote_answer_it_and_its_failure_shows(shop, cli, chat):
    init(shop, "--agent", "copilot")
    cli.json("add", "rule", "EU regions only", "--deny-command", "touch deployed*")
    shop.write(".cockpit/config.toml", '[guards]\nmode = "enforce"\n')
    line = json.loads(shop.read(".github/hooks/cockpit.json"))["hooks"]["preToolUse"][0]["bash"]

    def reply(name, **fields):
        payload = payload_of("copilot-vscode", f"hooks/{name}.json")
        return run_hook(shop, json.dumps({**payload, "cwd": str(shop.root), **fields}), line).stdout

    assert "EU regions only" in context_in(reply("UserPromptSubmit"))
    assert "EU regions only" not in reply("UserPromptSubmit")
    assert reply("PreToolUse-terminal") == ""
    denial = json.loads(reply("PreToolUse-terminal", tool_input={"command": "touch deployed"}))
    assert denial["hookSpecificOutput"]["permissionDecision"] == "deny"

    chat.ask("Test it.", terminal("pytest -q", 1, FAILED), **DONE)
    status = cli.json("status")
    assert [session["agent"] for session in status["sessions"]] == ["copilot-vscode"]
    assert "test_total fails" in [item["title"] for item in status["items"]]
    assert "cannot show its arrival" in " ".join(cli("doctor").stdout.split())


def test_claude_codes_hooks_stay_silent_when_it_runs_them():
    payload = payload_of("copilot-vscode", "hooks/UserPromptSubmit.json")
    assert hook_dialect("claude-code").parse(payload, {}) is None


def test_someone_without_the_command_line_client_is_not_asked_to_trust_it(shop, home):
    (home / ".config/Code/User/globalStorage/github.copilot-chat").mkdir(parents=True)
    install(shop, "copilot")
    assert ailments(shop, "copilot") == []
