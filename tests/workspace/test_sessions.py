import contextlib
import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from cockpit.base import system
from cockpit.sync.hook_notes import write_note
from cockpit.workspace import poller as polling
from cockpit.workspace.overview import items_in_clone
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import hook_reply, installed_command, payload, run_hook
from tests.support.repos import InProcess, Sandbox
from tests.support.setting_up import init

FAILED = "FAILED tests/test_cart.py::test_discount - assert 190 == 180\n1 failed in 0.1s"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@pytest.fixture
def log(shop, home):
    """A connected session in mid-turn, a minute ago."""
    init(shop, "--agent", "claude-code")
    return ClaudeLog(home, shop.root, "s1", start=time.time() - 60).prompt()


def session(cli):
    return cli.json("status")["sessions"][0]


def from_now(log):
    log.now = time.time()
    return log


def fail(log, error):
    said = {"model": "<synthetic>", "content": [{"type": "text", "text": "API Error"}]}
    log.record("assistant", message=said, isApiErrorMessage=True, error=error)


@pytest.mark.parametrize(
    ("then", "state"),
    [
        (lambda log: log.call("Bash", command="make"), "working"),
        (lambda log: log.reply("Is it fixed? Yes."), "finished"),
        (lambda log: log.reply("**Cents or floats?**"), "answer"),
        (lambda log: log.call("AskUserQuestion"), "answer"),
        (lambda log: log.result(log.call("AskUserQuestion"), "Cents"), "working"),
        (lambda log: log.call("ExitPlanMode", plan="Do it"), "permission"),
        (
            lambda log: log.reply("Why?", final=False).user("[Request interrupted by user]"),
            "finished",
        ),
        (lambda log: fail(log, "rate_limit"), "limit"),
        (lambda log: fail(log, "server_error"), "error"),
        (lambda log: (fail(log, "rate_limit"), log.prompt("Go on.")), "working"),
    ],
)
def test_the_log_alone_gives_a_state(shop, home, cli, then, state):
    then(ClaudeLog(home, shop.root, start=time.time() - 60).prompt())
    found = session(cli)
    assert (found["state"], found["working"]) == (state, state == "working")
    assert found["needs"] == (None if state in ("working", "finished") else state)


@pytest.mark.parametrize(("ending", "age"), [(None, 3600), ("Which one?", 86_400)])
def test_a_long_silence_with_no_hooks_is_unknown(shop, home, cli, ending, age):
    log = ClaudeLog(home, shop.root, start=time.time() - age).prompt()
    log.reply(ending or "Looking.", final=bool(ending))
    assert (session(cli)["state"], session(cli)["needs"]) == ("unknown", None)


def test_a_permission_dialog_is_never_answered_and_lasts_until_the_log_moves(shop, log, cli):
    call = log.call("Bash", command="make")
    cli.json("add", "rule", "No make", "--deny-command", "make*")
    asked = payload(shop, "PermissionRequest", tool_name="Bash", tool_input={"command": "make"})
    assert run_hook(shop, asked, TMUX="/tmp/a,b/default,12,0", TMUX_PANE="%3").stdout == ""
    from_now(log).subagent().bash("ls")
    found = session(cli)
    assert (found["needs"], found["working"]) == ("permission", False)
    assert found["terminal"] == {"socket": "/tmp/a,b/default", "pane": "%3"}
    from_now(log).result(call, "made")
    assert session(cli)["state"] == "working"


def test_a_hook_that_listens_loads_nothing_slow(shop, log, cli):
    line = installed_command(shop).replace(" -I ", " -X importtime -I ").replace(" 2>/dev/null", "")
    loaded = run_hook(shop, payload(shop, "StopFailure", error="rate_limit"), line).stderr.split()
    assert "cockpit.sync.hook_notes" in loaded and not {"typing", "re", "json"} & set(loaded)
    assert session(cli)["needs"] == "limit"


def test_the_stop_hook_keeps_the_question_that_the_log_shows(shop, log, cli):
    log.reply("Cents or floats?")
    hook_reply(shop, "Stop", last_assistant_message="Cents or floats?")
    assert session(cli)["needs"] == "answer"


CLIENT = """
import subprocess, sys
subprocess.run(["sh", "-c", sys.argv[1]], input=sys.argv[2].encode())
print(flush=True)
sys.stdin.readline()
subprocess.run(["cat"])
"""


@linux_only
def test_a_clients_process_shows_an_approval_and_a_kill(shop, log, cli):
    line = [
        sys.executable,
        "-c",
        CLIENT,
        installed_command(shop),
        payload(shop, "PermissionRequest"),
    ]
    with subprocess.Popen(line, cwd=shop.root, stdin=-1, stdout=-1, text=True) as client:
        client.stdout.readline()
        time.sleep(0.4)
        assert session(cli)["state"] == "permission"
        print("\n", file=client.stdin, flush=True)
        while session(cli)["state"] != "working":
            time.sleep(0.1)
        client.kill()
    found = session(cli)
    assert (found["ended"], found["working"], found["needs"]) == (True, False, None)
    log.now = time.time() + 10
    log.prompt("Resumed where no hook runs.")
    assert session(cli)["state"] == "working"


@pytest.fixture
def client(monkeypatch):
    """This process stands in for the client, as pytest may have been started by a shell alone."""
    pid = os.getpid()
    monkeypatch.setattr(os, "getppid", lambda: pid)
    monkeypatch.setattr(system, "_WRAPPERS", ())
    return system.caller()


@linux_only
def test_claude_codes_own_file_shows_an_interrupt_that_left_no_line(home, log, cli, client):
    pid, started, space = client.split(" ")
    said = {"pid": int(pid), "procStart": started, "pidDomain": f"linux:x:{space}"}
    said |= {"sessionId": "s1", "status": "idle", "statusUpdatedAt": time.time() * 1000}
    (home / ".claude/sessions").mkdir()
    (home / ".claude/sessions/1.json").write_text(json.dumps(said))
    assert session(cli)["state"] == "finished"


@pytest.fixture
def others(shop, home, tmp_path, capfd):
    """A failing session in a worktree, and one with a question in another repo."""
    blog, start = Sandbox.shop(tmp_path / "blog"), time.time() - 60
    InProcess(blog, capfd).json("status")
    shop.git("worktree", "add", "-q", "-b", "fix", str(tmp_path / "fix"))
    ClaudeLog(home, shop.root, "here", start=start).prompt().reply()
    fixing = ClaudeLog(home, tmp_path / "fix", "fixing", "fix", start)
    fixing.prompt().bash("pytest -q", FAILED, 1).reply("It still fails.")
    return blog, ClaudeLog(home, blog.root, "asking", start=start).prompt().reply("Which title?")


def test_every_session_is_listed_by_need_and_a_repo_that_has_gone_is_dropped(others, cli):
    def listed(*flags):
        sessions = cli.json("status", *flags)["sessions"]
        return [(one["id"], one["repo"], one["failures"]) for one in sessions]

    clone = [("fixing", "shop", 1), ("here", "shop", 0)]
    assert listed("--all") == [("asking", "blog", 0), *clone]
    assert sorted(listed()) == clone
    assert "! blog main claude-code: asked a question" in cli("status", "--all").stdout
    shutil.rmtree(others[0].root)
    assert listed("--all") == clone


def states_listed(cli):
    return {one["id"]: one["state"] for one in cli.json("status", "--all")["sessions"]}


def silent_for(log, seconds):
    os.utime(log.path, (time.time() - seconds,) * 2)


@pytest.mark.parametrize(("branch", "age"), [("main", 600), ("other", 600), ("other", 20)])
def test_a_first_look_and_a_new_cache_list_every_live_session(shop, home, cli, branch, age):
    now = time.time()
    silent_for(ClaudeLog(home, shop.root, "over", start=now - 86_400).prompt().reply(), 86_000)
    asking = ClaudeLog(home, shop.root, "asking", branch, now - age).prompt()
    call = asking.call("AskUserQuestion")
    silent_for(asking, age - 10)
    silent_for(ClaudeLog(home, shop.root, "latest", start=now - 60).prompt().reply(), 50)
    both = {"asking": "answer", "latest": "finished"}
    assert states_listed(cli) == both
    for path in (shop.root / ".git/cockpit").glob("index.db*"):
        path.unlink()
    assert states_listed(cli) == both
    silent_for(asking, 0)
    assert states_listed(cli) == both
    from_now(asking).result(call, "Cents")
    assert states_listed(cli) == both | {"asking": "working"}


@linux_only
def test_a_first_look_lists_a_dialog_left_open_overnight(shop, home, cli, client):
    waiting = ClaudeLog(home, shop.root, "waiting", start=time.time() - 86_400).prompt()
    waiting.call("Bash", command="make")
    silent_for(waiting, 86_000)
    write_note(str(shop.root / ".git/cockpit"), "claude-code", "waiting", "permission")
    ClaudeLog(home, shop.root, "latest", start=time.time() - 60).prompt().reply()
    assert states_listed(cli) == {"waiting": "permission", "latest": "finished"}


def test_the_poller_follows_other_repos(shop, others, monkeypatch):
    monkeypatch.setattr(polling, "_NEIGHBOURS_SECONDS", 0)
    poller = polling.Poller(Workspace(str(shop.root)))

    def states():
        for _ in range(6):
            poller.poll()
        return {one.id: one.state for one in poller._shown.everywhere}

    assert states() == {"asking": "answer", "fixing": "finished", "here": "finished"}
    others[1].prompt("The short one.")
    assert states()["asking"] == "working"
    shutil.rmtree(others[0].root)
    assert "asking" not in states()


def test_the_poller_looks_again_for_a_log_that_comes_after_its_hook(shop, home, monkeypatch):
    monkeypatch.setattr(polling, "_LOG_RETRIES", (0, 0))
    monkeypatch.setattr(polling, "_ALL_STAMPS_SECONDS", 3600)
    monkeypatch.setattr(polling._Throttle, "run_if_due", lambda *_: None)
    log, workspace = ClaudeLog(home, shop.root), Workspace(str(shop.root))
    poller = polling.Poller(workspace)
    write_note(workspace.paths.local, "claude-code", log.session, "working")
    poller._catch_up(ask_git=False)
    poller.poll()
    log.prompt()
    for _ in range(3):
        poller.poll()
    assert [one.id for one in poller._shown.sessions] == [log.session]


def test_the_status_lines_limits_and_cost_show_and_a_near_limit_prompts(shop, log, cli):
    def draw(used, resets_at):
        limits = {"five_hour": {"used_percentage": used, "resets_at": resets_at}, "odd": 3}
        line = payload(shop, "Status", rate_limits=limits, cost={"total_cost_usd": 1.25})
        shop.cockpit("statusline", stdin=line)
        status = cli.json("status")
        return status["sessions"][0], [one for one in status["prompts"] if one["reason"] == "limit"]

    assert (session(cli)["cost_usd"], session(cli)["limits"]) == (None, [])
    found, prompts = draw(40, time.time() + 600)
    assert (found["cost_usd"], found["limits"][0]["used_percent"], prompts) == (1.25, 40, [])
    (prompt,) = draw(93, time.time() + 600)[1]
    assert "5-hour limit is 93% used, and resets" in prompt["message"]
    assert "Another agent can carry on from the brief" in prompt["advice"]


def test_codexs_limits_come_from_its_log_and_go_at_their_reset(shop, home, cli):
    def limit(used, minutes, left):
        return {"used_percent": used, "window_minutes": minutes, "resets_at": time.time() + left}

    limits = {"primary": limit(99, 300, -5), "secondary": limit(68, 10080, 600)}
    failed = {"type": "task_complete", "error": {"codex_error_info": "usage_limit_exceeded"}}
    records = [
        ("session_meta", {"id": "c1", "cwd": str(shop.root)}),
        ("event_msg", {"type": "user_message", "message": "Fix it."}),
        ("event_msg", {"type": "token_count", "rate_limits": limits}),
        ("event_msg", failed),
    ]
    moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 60))
    path = home / time.strftime(".codex/sessions/%Y/%m/%d/rollout-c1.jsonl")
    path.parent.mkdir(parents=True)
    lines = (
        json.dumps({"timestamp": moment, "type": kind, "payload": one}) for kind, one in records
    )
    path.write_text("\n".join(lines) + "\n")
    found = session(cli)
    assert (found["needs"], found["cost_usd"]) == ("limit", None)
    assert [(one["name"], one["used_percent"]) for one in found["limits"]] == [("weekly", 68)]


def test_an_ended_sessions_prompts_go(shop, log, cli):
    cli.json("status")
    log.reply(tokens=160_000)
    assert [one["reason"] for one in cli.json("status")["prompts"]] == ["context"]
    hook_reply(shop, "SessionEnd")
    assert session(cli)["ended"] and not cli.json("status")["prompts"]


def test_the_next_session_with_a_model_knows_where_it_was_compacted(shop, home, cli):
    def point(name, ago, tokens=30_000, model="claude-opus-4-6"):
        log = ClaudeLog(home, shop.root, name, start=time.time() - ago, model=model)
        return log.prompt().reply(tokens=tokens), session(cli)["context"]["compacts_at"]

    first, assumed = point("a", 500, 120_000)
    first.compact()
    assert (assumed, point("b", 400)[1]) == (167_000, 120_000)
    assert point("c", 300, model="claude-sonnet-4-6")[1] == 167_000
    assert point("d", 200, 150_000)[1] == point("e", 100)[1] == 167_000


def test_a_compaction_point_serves_another_repo(shop, home, cli, tmp_path):
    ClaudeLog(home, shop.root, "a", start=time.time() - 500).prompt().reply(
        tokens=120_000
    ).compact()
    cli.json("status")
    other = Sandbox(tmp_path / "other")
    other.root.mkdir()
    other.git("init", "-qb", "main")
    # A longer session from before the compaction does not undo it.
    ClaudeLog(home, other.root, "b", start=time.time() - 900).prompt().reply(tokens=150_000)
    ClaudeLog(home, other.root, "c", start=time.time() - 100).prompt().reply(tokens=30_000)
    assert other.json("status")["sessions"][0]["context"]["compacts_at"] == 120_000


def test_the_end_hook_ends_the_session_and_saves_a_checkpoint_until_it_is_resumed(shop, log, cli):
    log.edit("shop/cart.py").reply("Half done.")
    assert hook_reply(shop, "SessionEnd", log.session, reason="prompt_input_exit") == ""
    assert [session(cli)[name] for name in ("ended", "working", "needs")] == [True, False, None]
    [saved] = (shop.root / ".git/cockpit/checkpoints").rglob("*.md")
    assert "the session ended" in saved.read_text()
    hook_reply(shop, "SessionStart", log.session, source="resume")
    log.now = time.time()
    log.prompt("Go on.")
    assert not session(cli)["ended"]


def test_doctor_asks_for_init_where_the_listening_hooks_are_missing(shop, log, cli):
    settings = json.loads(shop.read(".claude/settings.local.json"))
    for event in ("PermissionRequest", "Notification", "StopFailure"):
        del settings["hooks"][event]
    shop.write(".claude/settings.local.json", json.dumps(settings))
    done = cli("doctor")
    assert done.returncode == 0 and "would add 3 hooks" in done.stdout
    init(shop, "--agent", "claude-code")
    assert "would add" not in cli("doctor").stdout


def test_a_busy_worktree_still_lists_its_items(shop, workspace, tmp_path):
    shop.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "side"))
    side = Sandbox(tmp_path / "side")
    side.write(".cockpit/work/vat.md", "# Settle VAT\n")
    with contextlib.closing(workspace.open_other(str(side.root))) as other:
        other.catch_up()
        with other.store.lock:
            assert [item.title for item in items_in_clone(workspace)] == ["Settle VAT"]


def test_a_busy_repo_still_lists_its_sessions(shop, home, tmp_path):
    other = Sandbox.shop(tmp_path / "other")
    ClaudeLog(home, other.root, "s2", start=time.time() - 60).prompt().call("AskUserQuestion")
    with contextlib.closing(Workspace(str(other.root))) as theirs:
        theirs.catch_up()
        with theirs.store.lock:
            found = shop.json("status", "--all")["sessions"]
    assert [(one["id"], one["needs"]) for one in found] == [("s2", "answer")]
