import os
import subprocess
import sys
import time

import pytest

from cockpit.store.undo import UNDO
from cockpit.sync import logs
from cockpit.workspace.overview import overview
from cockpit.workspace.poller import Poller
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FAILING, PASSING


@pytest.fixture
def log(home, shop):
    return ClaudeLog(home, shop.root, start=time.time() - 300)


def past(home, shop, hours, write, **options):
    log = ClaudeLog(home, shop.root, start=time.time() - hours * 3600, **options)
    write(log)
    os.utime(log.path, (log.now, log.now))
    return log


def of_kind(workspace, kind, *, live=True):
    workspace.catch_up()
    return [item for item in workspace.items if item.kind == kind and item.live == live]


def reasons(workspace):
    workspace.catch_up()
    return [prompt.reason for prompt in overview(workspace).prompts]


def test_a_failure_opens_and_its_pass_closes_it_with_nothing_in_the_working_tree(
    shop, workspace, log
):
    log.prompt().bash("pytest -q | tail", FAILING)
    (failure,) = of_kind(workspace, "failure")
    assert "test_discount" in failure.title and failure.path.startswith(".git/cockpit/failures/")
    log.bash("pytest -q", PASSING)
    assert [item.id for item in of_kind(workspace, "failure", live=False)] == [failure.id]
    assert not (shop.root / ".cockpit").exists()


def test_a_first_run_keeps_this_branchs_latest_session_and_older_lessons(home, shop):
    def with_lesson(log):
        log.prompt("Oldest").bash("pytest", "bash: pytest: command not found", 127)
        log.bash("source .venv/bin/activate && pytest", PASSING)
        log.bash("mypy shop", "shop/a.py:1: error: Bad  [misc]\nFound 1 error in 1 file", 1)

    def latest(log):
        log.prompt("Fix the discount").edit("shop/cart.py").bash("pytest -q", FAILING, 1)
        log.compact().reply(tokens=160_000)

    past(home, shop, 5, with_lesson)
    past(home, shop, 3, latest)
    past(home, shop, 1, lambda log: log.prompt("Elsewhere").edit("shop/tax.py"), branch="other")
    workspace = Workspace(str(shop.root))
    assert [work.title for work in of_kind(workspace, "work")] == ["Fix the discount"]
    assert ["test_discount" in item.title for item in of_kind(workspace, "failure")] == [True]
    (lesson,) = of_kind(workspace, "failure", live=False)
    assert "activate" in lesson.workaround
    assert reasons(workspace) == []


def test_a_running_sessions_full_context_prompts_even_on_a_first_run(shop, log):
    log.prompt().compact().reply(tokens=160_000)
    workspace = Workspace(str(shop.root))
    assert reasons(workspace) == ["context"]
    log.compact()
    assert reasons(workspace) == ["compaction"]


def test_a_resumed_old_session_keeps_its_past_but_raises_nothing_for_it(home, shop):
    old = past(home, shop, 5, lambda log: log.prompt("Old").bash("pytest", FAILING, 1).compact())
    past(home, shop, 2, lambda log: log.prompt("Newer").reply())
    workspace = Workspace(str(shop.root))
    workspace.catch_up()
    old.now = time.time()
    old.prompt("Go on").reply(tokens=30_000)
    assert of_kind(workspace, "failure") == [] and reasons(workspace) == []
    session = workspace.sync.sessions()[0]
    assert (session.title, session.context.compactions) == ("Old", 1)


@pytest.mark.parametrize("how", ["truncated", "replaced", "moved", "forked", "half written"])
def test_a_log_that_changes_under_the_reader_repeats_nothing(shop, workspace, log, how):
    log.prompt().bash("pytest -q", FAILING, 1)
    once = log.path.read_bytes()
    log.reply()
    workspace.catch_up()
    if how == "truncated":
        log.path.write_bytes(once)
    elif how == "replaced":
        log.path.write_bytes(b'{"type":"unheard-of"}\n' + once)
    elif how == "moved":
        folder = log.path.parent.with_name(log.path.parent.name + "-shop")
        folder.mkdir()
        log.path = log.path.rename(folder / log.path.name)
    elif how == "forked":
        parent, log.session = log.session, "11111111-2222-4333-8444-555555555555"
        log.path = log.path.with_stem(log.session)
        log.path.write_bytes(once.replace(parent.encode(), log.session.encode()))
    workspace.catch_up()
    log.bash("pytest -q", FAILING, 1)
    if how == "half written":
        whole = log.path.read_bytes()
        log.path.write_bytes(whole[:-40])
        assert of_kind(workspace, "failure")[0].attempts == 1
        log.path.write_bytes(whole)
    assert [item.attempts for item in of_kind(workspace, "failure")] == [2]
    assert len(of_kind(workspace, "work")) == 1


def test_a_conversation_is_counted_once_by_two_environments(shop, log, monkeypatch):
    def compactions():
        workspace = Workspace(str(shop.root))
        workspace.catch_up()
        return workspace.sync.sessions()[0].context.compactions

    log.prompt("Fix the cart. Never use Redis.").compact().reply()
    assert compactions() == 1
    monkeypatch.setenv("CODEX_HOME", str(shop.root.parent / "other"))
    assert compactions() == 1
    log.prompt("Go on").compact().reply()
    assert compactions() == 2


def test_processes_that_catch_up_at_once_make_no_copy(shop, log):
    log.prompt().edit("shop/cart.py").bash("pytest -q", FAILING, 1)
    command = [sys.executable, "-m", "cockpit", "list"]
    racers = [subprocess.Popen(command, cwd=shop.root, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [racer.wait() for racer in racers] == [0] * 4
    assert len(list((shop.root / ".git/cockpit/failures").iterdir())) == 1
    assert [item["attempts"] for item in shop.json("list", "failure")] == [1]


def test_a_backlog_is_read_in_slices_and_the_brief_says_so(shop, log, monkeypatch):
    monkeypatch.setattr(logs, "SLICE_BYTES", 2000)
    log.prompt()
    for _ in range(4):
        log.bash("pytest -q", FAILING, 1)
    workspace = Workspace(str(shop.root))
    workspace.catch_up(0)
    assert "still being read" in workspace.brief().text
    assert of_kind(Workspace(str(shop.root)), "failure")[0].attempts == 4


def test_a_session_in_a_nested_repo_is_not_this_ones(home, shop, workspace):
    shop.git("init", "-q", "vendor")
    ClaudeLog(home, shop.root / "vendor").prompt("Theirs").bash("pytest", FAILING, 1)
    ClaudeLog(home, shop.root / "shop").prompt("Ours").edit("cart.py")
    assert [(w.title, w.files) for w in of_kind(workspace, "work")] == [("Ours", ("shop/cart.py",))]


def test_a_persons_wording_survives_later_observations(shop, workspace, log):
    log.prompt().bash("pytest -q", FAILING, 1)
    (failure,) = of_kind(workspace, "failure")
    shop.write(failure.path, shop.read(failure.path).replace(f"# {failure.title}", "# By hand"))
    workspace.editor.edit(failure.id, next="Ask finance")
    log.bash("pytest -q", FAILING, 1)
    (failure,) = of_kind(workspace, "failure")
    assert (failure.title, failure.next, failure.attempts) == ("By hand", "Ask finance", 2)


@pytest.mark.parametrize("kind", ["failure", "gap", "work"])
def test_what_a_person_closed_stays_closed_without_the_index(shop, workspace, log, kind):
    shop.write("shop/tax.py", "RATE = 0.21\n")
    log.prompt().bash("pytest -q", FAILING, 1).edit("shop/tax.py")
    (item,) = of_kind(workspace, kind)
    workspace.editor.close(item.id)
    workspace.close()
    (shop.root / ".git/cockpit/index.db").unlink()
    again = Workspace(str(shop.root))
    assert of_kind(again, kind) == []
    again.editor.reverse(UNDO)
    assert [one.id for one in of_kind(again, kind)] == [item.id]


def test_a_closed_or_deleted_failure_returns_only_when_it_fails_again(shop, workspace, log):
    log.prompt().bash("pytest -q", FAILING, 1)
    for settle in (lambda i: workspace.editor.close(i.id), lambda i: (shop.root / i.path).unlink()):
        settle(of_kind(workspace, "failure")[0])
        log.reply("Thinking.")
        assert of_kind(workspace, "failure") == []
        log.now = max(log.now, time.time())
        log.bash("pytest -q", FAILING, 1)
        assert len(of_kind(workspace, "failure")) == 1


def test_watching_never_writes_a_tracked_file(shop, workspace, log, cli):
    cli("init")
    log.prompt().bash("pytest -q", FAILING, 1)
    (failure,) = workspace.editor.confirm(of_kind(workspace, "failure")[0].id)
    assert failure.path.startswith(".cockpit/failures/")
    shop.commit()
    log.bash("pytest -q", FAILING, 1).bash("pytest -q", PASSING)
    assert [item.attempts for item in of_kind(workspace, "failure", live=False)] == [2]
    assert shop.git("status", "--porcelain") == ""
    assert workspace.editor.reopen(failure.id)[0].live
    assert len(of_kind(workspace, "failure")) == 1


def test_no_secret_from_a_log_is_stored_anywhere(shop, workspace, log, cli):
    secret = "ghp_" + "a1B2" * 9
    cli("init")
    log.prompt(f"Never use {secret} in tests.").edit("shop/cart.py", "a", secret)
    log.bash(f"GH={secret} pytest -q", FAILING.replace("190", secret), 1)
    log.reply(f"All tests pass with {secret}. Next, rotate {secret}.")
    log.call("Bash", command=f"echo {secret}")
    assert of_kind(workspace, "failure")
    stored = [*(shop.root / ".git/cockpit").rglob("*"), *(shop.root / ".cockpit").rglob("*")]
    assert [p.name for p in stored if p.is_file() and secret.encode() in p.read_bytes()] == []


def test_handoff_is_rewritten_when_and_only_when_the_brief_changes(shop, workspace, log, cli):
    workspace.editor.add("rule", "EU only")
    handoff = shop.root / ".cockpit/HANDOFF.md"
    written = handoff.stat().st_mtime_ns
    cli("status", cwd="shop")
    workspace.catch_up()
    assert handoff.stat().st_mtime_ns == written
    log.prompt().bash("pytest -q", FAILING, 1)
    brief = cli("brief").stdout
    assert handoff.read_text().startswith(brief)
    assert "test_discount" in handoff.read_text()


def test_polling_is_silent_until_something_changes(shop, workspace, log):
    live = Poller(Workspace(str(shop.root), clock=lambda now=log.now: now))
    log.prompt()
    assert live.poll().sessions[0].id == log.session
    assert [live.poll() for _ in range(3)] == [None] * 3
    log.bash("pytest -q", FAILING, 1)
    assert "failure" in [item.kind for item in live.poll().items]
    shop.cockpit("add", "rule", "EU only")
    assert "rule" in [item.kind for item in live.poll().items]
