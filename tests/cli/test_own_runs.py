import os
import shutil
import subprocess
import sys
import time

import pytest

from cockpit.base.settings import CheckSettings
from cockpit.sync.own_runs import typed_run, with_needed_variables

SHELLS = {
    "bash": ["bash", "--norc", "-i"],
    "zsh": ["zsh", "-f", "-i"],
    "fish": ["fish", "--no-config", "-i"],
}
SCRIPT = '#!/bin/sh\n[ "$SHOP_MODE" = test ]\n'


@pytest.fixture(params=SHELLS)
def type_in(request, cli, shop, tmp_path):
    """Types lines into a real shell, on a terminal, and returns what the terminal showed."""
    name = request.param
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    pty = pytest.importorskip("pty")

    def session(*lines, python=sys.executable):
        hook = tmp_path / "hook"
        hook.write_text(cli("shell", name).stdout.replace(sys.executable, str(python)))
        load = f"source {hook}" if name == "fish" else f'eval "$(cat {hook})"'
        ours, theirs = pty.openpty()
        shell = subprocess.Popen(
            SHELLS[name], cwd=shop.root, stdin=theirs, stdout=theirs, stderr=theirs,
            env=os.environ | {"TERM": "dumb"}, preexec_fn=lambda: os.login_tty(0),
        )  # fmt: skip
        os.close(theirs)
        os.write(ours, "\n".join((load, load, *lines, "exit\n")).encode())
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:
            pass
        shell.wait(20)
        os.close(ours)
        return shown.decode()

    session.status = "$status" if name == "fish" else "$?"
    return session


def eventually(look):
    deadline = time.monotonic() + 40
    while not (found := look()) and time.monotonic() < deadline:
        time.sleep(0.2)
    return found


def test_a_typed_check_opens_and_closes_a_failure(type_in, cli, shop):
    def failures():
        return [item for item in cli.json("list") if item["kind"] == "failure"]

    shop.write("run-tests.sh", SCRIPT)
    assert not failures()
    shown = type_in("sh run-tests.sh", f"echo status={type_in.status}")
    assert "status=1" in shown
    assert eventually(failures)
    type_in("export SHOP_MODE=test", "sh run-tests.sh")
    assert eventually(lambda: not failures())


def test_only_a_possible_check_starts_cockpit(type_in, tmp_path):
    spy, calls = tmp_path / "spy", tmp_path / "calls"
    spy.write_text(f'#!/bin/sh\necho "$9" $COCKPIT_LINE >> {calls}\n')
    spy.chmod(0o755)
    others = ("ls tests", "git log --grep test", "", "cd .", "uname -a", "cat shop/cart.py")
    type_in(*others, "true && sh -c 'exit 3' test", "", python=spy)
    assert eventually(lambda: calls.exists() and calls.read_text())
    assert calls.read_text() == "3 true && sh -c 'exit 3' test\n"


@pytest.mark.parametrize(
    ("line", "status", "counts"),
    [
        ("cd api && pytest", 0, True),
        ("pytest", 1, True),
        ("tsc | head", 0, False),
        ("pytest &", 0, False),
        ("pytest; false", 1, False),
        ("pytest", 130, False),
        ("pytest tests/typo.py", 4, False),
        ("cockpit run -- pytest", 0, False),
        ("./serve", 1, False),
    ],
)
def test_a_typed_line_counts_only_if_its_status_is_the_checks(line, status, counts):
    assert bool(typed_run(line, status, 0, "/w/shop", "/w/shop", CheckSettings())) == counts


def test_only_needed_and_harmless_variables_are_kept(shop):
    shop.write("conftest.py", "SHOP_MODE, SHOP_TOKEN, HOME, DATABASE_URL\n")
    environ = {
        "PYTHONPATH": "my src",
        "SHOP_MODE": "test",
        "SHOP_TOKEN": "abcdef123456",
        "DATABASE_URL": "postgres://shop:hunter2@db/shop",
        "OTHER_MODE": "test",
        "GOFLAGS": "-race",
        "HOME": "home",
    }
    root = str(shop.root)
    kept = "PYTHONPATH='my src' SHOP_MODE=test"
    for line, expected in {
        "pytest": f"{kept} pytest",
        "cd a && pytest": f"export {kept} && cd a && pytest",
        "ls": "ls",
    }.items():
        assert with_needed_variables(line, root, root, CheckSettings(), environ) == expected


def test_run_sets_a_variable_that_follows_the_dashes(cli):
    assert cli("run", "--", "A=b; c", "printenv", "A").stdout == "b; c\n"
