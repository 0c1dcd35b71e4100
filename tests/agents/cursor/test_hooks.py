import json

import pytest

from cockpit.agents.adapter import HookAnswer
from cockpit.agents.cursor.client import CursorHooks
from cockpit.hooks.answers import answer
from cockpit.model.events import CommandRan
from cockpit.sync.logs import Logs
from cockpit.workspace.workspace import Workspace
from tests.agents.cursor.test_logs import place
from tests.agents.installing import install
from tests.agents.reading import only
from tests.agents.suite import payload_of

RULE = "EU regions only"


def parse(name, root="/home/dev/shop", **changes):
    text = json.dumps({**payload_of("cursor", f"hooks/{name}.json"), **changes})
    return CursorHooks().parse(json.loads(text.replace("/home/dev/shop", str(root))), {})


def reply(shop, name, **changes):
    call = parse(name, shop.root, **changes)
    return CursorHooks().render(call, answer("cursor", call))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"error_message": "Command failed with exit code 3"}, ("", 3, "finished", True)),
        ({"error_message": "boom"}, ("boom", None, "finished", True)),
        ({"error_message": "", "failure_type": "timeout"}, ("", None, "interrupted", None)),
        ({"error_message": "", "failure_type": "permission_denied"}, ("", None, "refused", None)),
    ],
)
def test_a_failure_counts_only_if_the_command_ran_to_its_end(changes, expected):
    (event,) = parse("postToolUseFailure", **changes).events
    assert event.what[2:6] == expected


def test_a_result_without_a_code_is_no_pass():
    (event,) = parse("postToolUse", tool_output='{"stdout": "started"}').events
    assert event.what[2:6] == ("started", None, "finished", None)


def test_before_a_tool_the_answer_is_a_denial_or_nothing():
    call = parse("preToolUse-Shell")
    assert CursorHooks().render(call, HookAnswer("Careful", "Notice")) == ""
    assert json.loads(CursorHooks().render(call, HookAnswer(block="No"))) == {
        "permission": "deny", "user_message": "No", "agent_message": "No",
    }  # fmt: skip


def test_hooks_open_and_close_a_failure_that_the_transcript_cannot_show(shop, home, cli):
    def failures():
        items = cli.json("list", "failure", "--all")
        return [(item["status"], len(item["evidence"])) for item in items]

    cli("init", "--agent", "cursor", "--yes")
    reply(shop, "postToolUseFailure")
    place(home, shop.root)
    assert failures() == [("open", 1)]

    reply(shop, "afterFileEdit")
    reply(shop, "postToolUse")
    assert [status for status, _ in failures()] == ["closed"]
    stored = (path.read_bytes() for path in shop.root.rglob("*") if path.is_file())
    assert not any(b"private@example.com" in content for content in stored)


def test_the_brief_comes_once_at_the_start_and_once_after_a_compaction(shop):
    shop.write(".cockpit/rules/eu.md", f"# {RULE}\n")
    names = ["sessionStart", "beforeSubmitPrompt", "preCompact", "afterFileEdit"]
    names += ["postToolUseFailure", "postToolUse", "beforeSubmitPrompt"]
    assert [reply(shop, name).count(RULE) for name in names] == [1, 0, 0, 0, 0, 1, 0]


def test_other_tools_hooks_and_the_files_line_endings_stay(shop, hook):
    theirs = '{\r\n\t"hooks": {\r\n\t\t"stop": [{"command": "./audit.sh"}]\r\n\t}\r\n}\r\n'
    shop.write(".cursor/hooks.json", theirs)
    install(shop, "cursor")
    text = shop.read(".cursor/hooks.json")
    settings = json.loads(text)
    assert text.count("\n") == text.count("\r\n") and settings["version"] == 1
    assert ["cockpit" in hook["command"] for hook in settings["hooks"]["stop"]] == [False, True]
    assert shop.read(".cursor/rules/cockpit.mdc").startswith("---\nalwaysApply: true\n---\n")


@pytest.mark.parametrize("hook_ran", [False, True])
def test_the_transcripts_commands_count_until_a_hook_has_run(shop, home, hook_ran, cli):
    cli("init", "--agent", "cursor", "--yes")
    if hook_ran:
        reply(shop, "sessionStart", transcript_path=None)
    place(home, shop.root)
    workspace = Workspace(str(shop.root))
    logs = Logs(workspace.checkout, workspace.store.index, {})
    events = [read.event for read in logs.read(logs.by_session["cart"], 0)]
    workspace.close()
    assert bool(only(CommandRan, events)) != hook_ran


@pytest.mark.parametrize(("prompted", "sessions"), [("a", ["a"]), ("ab", ["b"]), ("", ["b"])])
def test_a_conversation_with_no_prompt_or_transcript_works_for_the_one_in_mid_turn(
    shop, prompted, sessions, cli
):
    for name in prompted:
        reply(shop, "beforeSubmitPrompt", conversation_id=name, transcript_path=None)
    reply(shop, "postToolUseFailure", conversation_id="b", transcript_path=None)
    assert [one["id"] for one in cli.json("status")["sessions"]] == sessions
