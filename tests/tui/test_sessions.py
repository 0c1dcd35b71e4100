"""Several sessions on one screen, calling the person, and saying something back."""

import os
import select
import shutil
import subprocess
import tempfile
import time

import pytest

from cockpit.base.errors import CockpitError
from cockpit.model.sessions import Terminal
from cockpit.tui import terminal
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.tui.driving import note, panes
from tests.tui.story import FAILED


def ask(log):
    log.call("AskUserQuestion", questions=[{"question": "Which card?", "options": []}])


@pytest.fixture
def worktree(shop, home, tmp_path):
    folder = tmp_path.resolve() / "gifts"
    shop.git("worktree", "add", "-q", "-b", "gifts", str(folder))
    log = ClaudeLog(home, folder, branch="gifts").prompt("Redeem gift cards in the cart.")
    return log.bash("pytest -q", FAILED, 1)


def sent(shop):
    workspace = Workspace(str(shop.root))
    try:
        return workspace.outbox.messages(workspace.clock())
    finally:
        workspace.close()


async def test_a_session_in_a_worktree_is_in_the_verdict_and_enter_shows_its_panes(shop, worktree):
    async with panes(shop, (60, 40)) as user:
        await user.sees("✗ Failing elsewhere")
        assert "No agent has worked" not in user.text
        ask(worktree)
        await user.sees("! Step in")
        assert "Nothing waits" not in user.text
        await user.press("0")
        for words in ("shop/gifts", "asked a question", "Redeem gift cards", "claude-code · ✗ 1"):
            assert words in user.text
        await user.press("enter")
        await user.sees("test_refund_rounding")
        await user.press("escape")
        await user.sees("No session here")


async def test_old_sessions_on_other_branches_are_not_called_none(shop, home, cli):
    then = time.time() - 30 * 86_400
    log = ClaudeLog(home, shop.root, branch="gifts", start=then).prompt("Redeem gift cards.")
    os.utime(log.reply().path, (then + 60,) * 2)
    assert "the tasks of 1 earlier session" in cli("status").stdout
    assert "Redeem gift cards" in cli("search", "gift").stdout
    async with panes(shop) as user:
        await user.sees("No session on this branch yet. Press f")


async def test_the_way_back_is_open_when_the_visited_worktree_goes(shop, worktree):
    async with panes(shop) as user:
        await user.sees("1 session")
        await user.press("4", "enter")
        await user.sees("test_refund_rounding")
        shutil.rmtree(worktree.cwd)
        await user.sees("Cannot catch up")
        await user.pilot.press("escape")
        await user.sees("No agent has worked")


async def test_one_session_gets_no_word_of_others_and_one_person_none_of_a_team(shop, log):
    async with panes(shop, (160, 45)) as user:
        assert not any(word in user.text for word in ("sessions", "jump", "handoff", "review"))
        await user.press("?")
        assert "Hand the work" not in user.text
    shop.git("commit", "--allow-empty", "-m", "Theirs", "--author", "Sam <sam@example.com>")
    async with panes(shop, (160, 45)) as user:
        assert "H handoff" in user.text


async def test_a_question_calls_once_and_only_when_unfocused(shop, log):
    async with panes(shop) as user:
        written, rung = [], []
        user.app.send, user.app.bell = written.append, lambda: rung.append(True)
        ask(log)
        await user.sees("! claude-code asked a question")
        assert "\x1b]2;! shop/main asked a question · shop · cockpit\x07" in written
        log.prompt("The first.")
        await user.sees("working")
        assert not rung
        user.app.app_focus = False
        ask(log)
        await user.until(lambda: rung)
        note(shop, "work", "w-1", "Something else")
        await user.sees("Something else")
        assert rung == [True]
        assert sum("shop/main, claude-code: asked a question" in one for one in written) == 1


def test_a_notification_holds_only_text():
    text = "a;b\x07\x1b]52;c;eA==\x07\nc"
    plain = terminal.notification_sequence(text, {})
    assert (
        plain.startswith("\x1b]9;cockpit: a,b") and plain.count("\x1b") == plain.count("\x07") == 1
    )
    assert terminal.notification_sequence("x", {"VTE_VERSION": "1"}).startswith("\x1b]777;notify;")


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_in_tmux_the_jump_lands_and_a_notification_gets_out(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        socket = os.path.join(folder, "s")

        def tmux(*words):
            command = ["tmux", "-f", os.devnull, "-S", socket, *words]
            return subprocess.check_output(command, text=True, timeout=20).strip()

        own = tmux("new-session", "-dPF", "#{pane_id}", "cat")
        try:
            tmux("new-window", "-d", "-n", "agents", "cat")
            theirs = tmux("split-window", "-dPF", "#{pane_id}", "-t", "agents", "cat")
            monkeypatch.setenv("TMUX", f"{socket},1,0")
            monkeypatch.setenv("TMUX_PANE", own)
            terminal.jump(Terminal(socket, theirs))
            assert tmux("list-windows", "-f", "#{window_active}", "-F", "#{pane_id}") == theirs
            assert not terminal.has_focus(Terminal(socket, own))
            with pytest.raises(CockpitError, match="no pane %99"):
                terminal.jump(Terminal(socket, "%99"))
            outside, inside = os.openpty()
            client = subprocess.Popen(
                ["tmux", "-S", socket, "attach"],
                **dict.fromkeys(("stdin", "stdout"), inside),
                env={"PATH": os.environ["PATH"], "TERM": "xterm"},
            )
            shown = os.read(outside, 4096)
            terminal.send_to_clients(Terminal(socket, own), "\x1b]9;hello\x07")
            while b"\x1b]9;hello\x07" not in shown:
                assert select.select([outside], [], [], 20)[0]
                shown += os.read(outside, 4096)
            client.terminate()
            os.close(outside), os.close(inside)
            client.wait()
        finally:
            tmux("kill-server")


async def test_a_line_about_a_failure_goes_with_its_place_and_the_row_says_when(shop, log, cli):
    cli("init", "--agent", "claude-code", "--yes")
    log.bash("pytest -q", FAILED, 1)
    async with panes(shop, (120, 30)) as user:
        await user.press("2", "m", *"Round [b]once", "escape")
        await user.press("m")
        await user.press("enter")
        await user.sees("pending")
        hook = Workspace(str(shop.root))
        [text] = hook.outbox.deliver(log.session, hook.clock(), lambda _: True)
        hook.close()
        for words in ("test_refund_rounding", "pytest -q", "10.01 != 10.00", "Round [b]once"):
            assert words in text
        await user.until(lambda: "pending" not in user.text)
        assert "delivered" in next(line for line in user.text.splitlines() if "▸✗" in line)


async def test_a_line_about_a_hunk_names_its_file_and_lines(shop, log, cli):
    cli("init", "--agent", "claude-code", "--yes")
    lines = [f"LINE_{number} = {number}\n" for number in range(1, 41)]
    shop.write("shop/tax.py", "".join(lines))
    shop.commit()
    lines[1], lines[29] = "EARLY = 1\n", "LATE = 1\n"
    shop.write("shop/tax.py", "".join(lines))
    note(shop, "gaps", "g-1", "Untested", files="[shop/tax.py]")
    async with panes(shop, (44, 24)) as user:
        await user.press("3", "d")
        await user.sees("▌+EARLY")
        await user.press("tab")
        await user.sees("▌+LATE")
        await user.press("m")
        await user.press(*"Why", "enter")
        await user.until(lambda: sent(shop))
    [message] = sent(shop)
    assert "shop/tax.py, lines 27-33" in message["text"] and "+LATE = 1" in message["text"]
    assert "EARLY" not in message["text"]


async def test_with_no_session_it_says_that_nobody_can_be_told(shop):
    note(shop, "work", "w-1", "Refunds")
    async with panes(shop) as user:
        await user.press("m")
        assert "no agent can be told" in user.toasts


async def test_with_two_sessions_and_no_owner_it_asks_which(shop, home, log, cli):
    cli("init", "--agent", "claude-code", "--yes")
    other = ClaudeLog(home, shop.root).prompt("Translate the checkout.").title("Translate")
    note(shop, "gaps", "g-1", "Untested")
    async with panes(shop) as user:
        await user.press("3", "m", *"Transl", "enter")
        await user.press(*"Hi", "enter")
        await user.until(lambda: sent(shop))
    assert [one["session"] for one in sent(shop)] == [other.session]


async def test_a_log_that_cannot_be_read_shows_its_cause_before_its_long_path(shop, log):
    log.prompt().reply()
    with log.path.open("a") as file:
        file.write('{"type": "turn.v9"}\n' * 30)
    async with panes(shop, (44, 24)) as user:
        assert "✗ claude-code has written" in user.text, user.text
