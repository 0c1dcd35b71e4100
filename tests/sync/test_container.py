"""The agent sees the repo at another path and has a home of its own, as in a dev container."""

import contextlib
import os
import sys

import pytest

from cockpit.workspace.poller import Poller
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import hook_reply, told_at_prompt, told_at_start
from tests.support.outputs import FAILING, PASSING
from tests.support.repos import Sandbox
from tests.support.setting_up import init


@pytest.fixture
def container(shop, tmp_path, monkeypatch):
    """`with container() as (repo, log)` is the inside. Outside, neither path leads anywhere."""
    inside, home, away = Sandbox(tmp_path / "workspace"), tmp_path / "user", tmp_path / "away"
    away.mkdir()
    log = ClaudeLog(home, inside.root, "s1")

    @contextlib.contextmanager
    def entered():
        shop.root.rename(inside.root)
        away.rename(home)
        with monkeypatch.context() as environment:
            environment.setenv("HOME", str(home))
            environment.setenv("PATH", os.path.dirname(sys.executable), os.pathsep)
            yield inside, log
        home.rename(away)
        inside.root.rename(shop.root)

    with entered():
        init(inside, "--agent", "claude-code")
        told_at_start(inside)
        log.prompt("Look around.").reply()
        told_at_prompt(inside, "Raise the tax rate.")
    return entered


def test_each_turn_reaches_the_hosts_panes_through_the_hooks_alone(shop, container):
    with contextlib.closing(Workspace(str(shop.root))) as workspace:
        live = Poller(workspace)
        live.poll()
        with container() as (repo, log):
            repo.write("shop/tax.py", "RATE = 0.21\n")
            log.prompt("Raise the tax rate.").bash("pytest", FAILING, 1).edit("shop/tax.py")
            log.reply("The rate is raised.", tokens=42_000)
            hook_reply(repo, "Stop", last_assistant_message="The rate is raised.")
        shown = live.poll()

    (session,) = shown.sessions
    assert (session.context.tokens, session.files_edited) == (42_000, ("shop/tax.py",))
    items = {item.kind: item for item in shown.items if item.live}
    assert "test_discount" in items["failure"].title
    assert items["gap"].files == ("shop/tax.py",)


def test_the_host_corrects_the_agent_and_the_agents_pass_closes_its_failure(cli, container):
    with container() as (repo, log):
        log.prompt("Run the tests.").bash("pytest", FAILING, 1).reply()
        hook_reply(repo, "Stop")
    assert len(cli.json("list", "failure")) == 1
    cli.json("add", "rule", "EU regions only")

    with container() as (repo, log):
        assert "EU regions only" in told_at_prompt(repo, "Fix it.")
        log.prompt("Fix it.").bash("pytest", PASSING).reply()
        hook_reply(repo, "SessionEnd")

    assert cli.json("list", "failure") == []
    assert "Looked in" in cli("doctor").stdout
