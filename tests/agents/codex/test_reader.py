import json

import pytest

from cockpit.agents.registry import logs_at
from cockpit.agents.tail import MAX_LINE
from cockpit.model import events as model
from tests.agents.codex.rollouts import Rollout, printed
from tests.agents.reading import SAMPLES, command_events, events_of, found_in, only, read_on

RUNNING = "Process running with session ID 7\nOutput:\n"
PATCH = (
    "*** Begin Patch\n*** Add File: new.py\n+x\n*** Delete File: old.py\n"
    "*** Update File: a.py\n*** Move to: b.py\n@@\n-one\n+two\n*** End Patch"
)
PATCHED = [
    ("/w/shop/new.py", "add", None, "x"),
    ("/w/shop/old.py", "delete", None, None),
    ("/w/shop/a.py", "delete", None, None),
    ("/w/shop/b.py", "add", "one", "two"),
]


@pytest.fixture
def log(tmp_path):
    return Rollout(tmp_path / "rollout.jsonl")


def results(log):
    return [event.what[1:5] for event in command_events(events_of(log.path))]


def test_a_polled_command_ends_with_its_output_and_its_own_folder(log):
    log.tool("exec_command", RUNNING + "one\n", cmd="pytest", workdir="api")
    log.tool("write_stdin", RUNNING + "two\n", session_id=7)
    log.tool("write_stdin", "Process exited with code 1\nOutput:\nthree\n", session_id=7)
    assert results(log) == [("pytest", "one\ntwo\nthree\n", 1, "finished")]
    assert [event[4::4] for event in command_events(events_of(log.path))] == [("/w/shop/api", 2)]


def test_a_running_commands_output_is_redacted_in_the_cursor(log):
    secret = "ghp_" + "a1" * 18
    log.tool("exec_command", RUNNING + secret, cmd=f"serve {secret}")
    assert secret not in json.dumps(read_on(logs_at(str(log.path))[0])[1])


def test_a_logged_end_settles_a_command_once(log):
    log.tool("exec_command", RUNNING, cmd="pytest")
    log.event("exec_command_end", call_id="call_1", exit_code=2, aggregated_output="all")
    log.tool("write_stdin", "Process exited with code 2\nOutput:\nall", session_id=7)
    assert [ran.exit_code for ran in found_in(log.path, model.CommandRan)] == [None, 2]


def test_refused_and_interrupted_commands_have_no_exit_code(log):
    log.tool("shell", "exec command rejected by user", command=["rm", "a b"])
    log.tool("exec_command", RUNNING, cmd="serve")
    log.tool("write_stdin", "Process exited with code 1\nOutput:\n", session_id=7, chars="\x03")
    assert [(line, code, state) for line, _, code, state in results(log)] == [
        ("rm 'a b'", None, "refused"),
        ("serve", None, "interrupted"),
    ]


def test_a_script_gives_an_exit_code_only_where_it_printed_one(log):
    run = "const r = await tools.exec_command({cmd: 'make'}); text(r.output);"
    log.script(run, "exit=0")
    log.script(run + "text(`exit=${r.exit_code}`)", "Error", "exit=2")
    log.script(run + run, "Whose output is this?")
    assert [result[1:3] for result in results(log)] == [
        ("exit=0", None),
        ("Error\nexit=2", 2),
        ("", None),
        ("", None),
    ]


def test_a_slow_script_ends_when_it_is_waited_for(log):
    source = (
        "text(await tools.exec_command({cmd: 'a'})); text(await tools.exec_command({cmd: 'b'}))"
    )
    log.script(source, '{"exit_code":0,"output":"A"}', status="Script running with cell ID 3")
    assert [result[3] for result in results(log)] == ["running", "running"]
    log.tool("wait", printed("Script completed", '{"exit_code":1,"output":"B"}'), cell_id="3")
    assert results(log) == [("a", "A", 0, "finished"), ("b", "B", 1, "finished")]


def test_a_patch_is_recovered_from_a_script_or_a_shell_call_if_it_applied(log):
    source = f"const patch = {json.dumps(PATCH)}; await tools.apply_patch(patch)"
    log.script(source, "verification failed", status="Script failed").script(source)
    log.tool("shell", "Success. Updated the following files:", command=["apply_patch", PATCH])
    assert found_in(log.path, model.FileEdited) == PATCHED * 2
    assert results(log) == []


def test_a_compaction_too_long_to_parse_still_counts(log):
    usage = {"last_token_usage": {"input_tokens": 1, "total_tokens": 100_000}}
    log.event("token_count", info={**usage, "total_token_usage": {"total_tokens": 500_000}})
    log.record("compacted", replacement_history=["x" * MAX_LINE])
    assert [event.what for event in events_of(log.path)[1:]] == [
        model.ContextMeasured(100_000),
        model.Compacted(None, 100_000),
    ]


def test_a_legacy_forks_copied_history_is_left_to_its_parents_log(tmp_path):
    log = Rollout(tmp_path / "fork.jsonl", forked_from_id="parent")
    log.record("session_meta", id="parent", cwd="/w/shop")
    log.event("task_started", turn_id="01a2aca1-0000").event("user_message", message="Old")
    log.event("task_started", turn_id="01a2aca2-2001").event("user_message", message="New")
    (alone,) = logs_at(str(log.path))

    events = read_on(alone._replace(alone=False))[0]

    assert [event.what for event in events] == [("parent",), model.Resumed(), model.UserSaid("New")]
    assert len(only(model.UserSaid, read_on(alone)[0])) == 2


def test_a_repeated_session_record_changes_only_the_branch(log):
    log.record("session_meta", id=logs_at(str(log.path))[0].session, git={"branch": "tax"})
    log.event("user_message", message="# Open tabs: a.py\n## My request for Codex:\nFix it")
    assert [(event.what, event.branch) for event in events_of(log.path)[1:]] == [
        (model.UserSaid("Fix it"), "tax")
    ]


def test_hook_text_and_a_readable_summary_are_given():
    path = SAMPLES / "codex" / "5-compaction.jsonl"
    assert ("Open item: the discount test fails.",) in found_in(path, model.ContextAdded)
    assert [summary.text[:19] for summary in found_in(path, model.Summarised)] == [
        "test_discount fails"
    ]
    assert found_in(path, model.ContextMeasured)[-1][1:4] == (258_400, 244_800, False)


@pytest.mark.parametrize(
    ("users", "projects", "compacts_at"),
    [(100_000, None, 100_000), (100_000, 80_000, 80_000), (900_000, None, 244_800)],
)
def test_settings_can_bring_compaction_forward(log, shop, home, users, projects, compacts_at):
    for folder, limit in ((home, users), (shop.root, projects)):
        line = f"model_auto_compact_token_limit = {limit}\n" if limit else ""
        shop.write(folder / ".codex/config.toml", line)
    usage = {"last_token_usage": {"total_tokens": 9}, "model_context_window": 258_400}
    (copied,) = logs_at(str(log.event("token_count", info=usage).path))
    own = copied._replace(cwd=str(shop.root / "shop"), alone=False)

    limits = [only(model.ContextMeasured, read_on(one)[0])[0].compacts_at for one in (own, copied)]
    assert limits == [compacts_at, 244_800]


@pytest.mark.parametrize(
    "prints",
    [
        ['{"exit_code":1,"output":"one\\ntwo\\n"}'],
        [
            '{"session_id":7,"output":"one\\n"}',
            '{"session_id":7,"output":""}',
            '{"exit_code":1,"output":"two\\n"}',
        ],
    ],
)
def test_a_script_that_polls_in_a_loop_gives_its_commands_end(log, prints):
    source = "let r = await tools.exec_command({cmd: 'pytest'}); while (r.session_id) "
    log.script(source + "{ r = await tools.write_stdin({session_id: r.session_id}) }", *prints)
    assert results(log) == [("pytest", "one\ntwo\n", 1, "finished")]


def test_a_command_is_followed_by_the_session_that_its_script_printed(log):
    shown = (
        "text(r.output); text(r.session_id ? `SESSION_ID=${r.session_id}` : `exit=${r.exit_code}`)"
    )
    log.script("const r = await tools.exec_command({cmd: 'make'});" + shown, "one", "SESSION_ID=7")
    poll = "const r = await tools.write_stdin({session_id: 7});" + shown
    log.script(poll, status="Script running with cell ID 3")
    log.tool("wait", printed("Script completed", "two", "exit=2"), cell_id="3")
    [(_, output, code, state)] = results(log)
    assert ("one" in output, "two" in output, code, state) == (True, True, 2, "finished")
