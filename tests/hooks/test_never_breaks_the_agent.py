import gc
import os
import re
import sqlite3
import subprocess
import sys

import pytest

from cockpit.base.files import Lock
from tests.support.hooks import context_in, installed_command, payload, run_hook, told_at_start

HEAVY = {"textual", "rich", "pydantic", "git", "tiktoken", "platformdirs", "yaml", "dataclasses"}


@pytest.fixture(autouse=True)
def connected(cli):
    cli("init")
    cli("add", "rule", "EU regions only")
    gc.collect()  # closes the index, as the end of a process would


def start(shop):
    return payload(shop, "SessionStart", source="startup")


def outcome(done):
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "stdin",
    ["", "\x00\x1b not json", "[1]", "{}", '{"a":' * 9999 + "}", '{"hook_event_name": ["x"]}'],
    ids=range(6),
)
def test_garbage_on_stdin_gets_silence(shop, stdin):
    assert outcome(run_hook(shop, stdin)) == (0, "", "")
    assert outcome(shop.cockpit("hook", "claude-code", stdin=stdin)) == (0, "", "")


@pytest.mark.parametrize("arguments", [[], ["nobody"], ["--no-such-flag"]])
def test_wrong_arguments_get_silence(shop, arguments):
    assert outcome(shop.cockpit("hook", *arguments, stdin=start(shop))) == (0, "", "")


@pytest.mark.parametrize("gone", ["package", "script", "python"])
def test_an_uninstalled_cockpit_gets_silence(shop, gone, tmp_path):
    script, command = shop.root / ".git/cockpit/hook.py", installed_command(shop)
    if gone == "package":
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "v"], check=True)
        command = command.replace(sys.executable, str(tmp_path / "v/bin/python"))
        script.write_text(re.sub(r"sys.path \+= .*", "", script.read_text()))
    elif gone == "script":
        script.unlink()
    else:
        command = command.replace(sys.executable, "/no/such/python")
    assert outcome(run_hook(shop, start(shop), command, PATH=os.defpath)) == (0, "", "")


def test_a_pipe_that_stays_open_is_not_waited_for(shop, hook):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    for sent, expected in ((start(shop), "EU regions only"), ('{"half":', "")):
        with subprocess.Popen(["sh", "-c", installed_command(shop)], **pipes) as hook:
            hook.stdin.write(sent)
            hook.stdin.flush()
            assert hook.wait(30) == 0
            assert expected in hook.stdout.read()


def assert_delivers(shop):
    done = run_hook(shop, start(shop))
    assert (done.returncode, done.stderr) == (0, "")
    assert "EU regions only" in context_in(done.stdout)


@pytest.mark.parametrize("offset", [0, 4096])
def test_a_corrupt_index_still_delivers(shop, offset):
    index = shop.root / ".git/cockpit/index.db"
    content = index.read_bytes()
    index.write_bytes(content[:offset] + b"\xff" * (len(content) - offset))
    assert_delivers(shop)


@pytest.mark.parametrize("mode", ["NORMAL", "EXCLUSIVE"])
def test_a_locked_index_still_delivers(shop, mode):
    holder = sqlite3.connect(shop.root / ".git/cockpit/index.db", isolation_level=None)
    holder.executescript(f"PRAGMA locking_mode = {mode}; BEGIN EXCLUSIVE;")
    assert_delivers(shop)
    holder.close()


def test_a_locked_store_still_delivers(shop):
    with Lock(str(shop.root / ".git/cockpit/lock"), 1):
        assert_delivers(shop)


def test_a_broken_config_still_delivers(shop):
    shop.write(".cockpit/config.toml", "[brief\n")
    assert "EU regions only" in told_at_start(shop)


@pytest.mark.parametrize("arguments", [["brief"], ["hook", "claude-code"]])
def test_the_quick_paths_import_nothing_heavy(shop, arguments, cli):
    shop.write(".cockpit/config.toml", "[brief]\nbudget = 900\n")
    cli("brief")
    done = shop.cockpit(*arguments, stdin=start(shop), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "EU regions only" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlite3" in imported and not imported & HEAVY
