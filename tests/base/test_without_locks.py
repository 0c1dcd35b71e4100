"""On a network file system where `flock` gives ENOLCK."""

import errno
import os
import sqlite3
import subprocess
import sys

import pytest

from cockpit.base.errors import BusyError
from cockpit.base.files import Lock
from cockpit.store.index import Index
from tests.support.setting_up import run


@pytest.fixture(autouse=True)
def no_locks(monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr("fcntl.flock", flock)


def test_writers_still_take_turns(tmp_path):
    path = str(tmp_path / "lock")
    with Lock(path, 0), pytest.raises(BusyError), Lock(path, 0.02):
        pass
    with Lock(path, 0):
        assert os.path.exists(path + ".holder")


def test_a_dead_holders_lock_is_taken_over(tmp_path):
    path = str(tmp_path / "lock")
    script = (
        "import os, sys; from cockpit.base import files, system; system.try_lock = lambda _: None"
    )
    script += "; files.Lock(sys.argv[1], 0).__enter__(); os._exit(0)"
    subprocess.run([sys.executable, "-c", script, path], check=True)
    assert os.path.exists(path + ".holder")
    with Lock(path, 5):
        pass
    assert not os.path.exists(path + ".holder")


@pytest.mark.parametrize("sqlite_too", [False, True])
def test_commands_work(shop, monkeypatch, sqlite_too):
    prepare = Index._prepare

    def refuse_files(index):
        if index.path and sqlite_too:
            raise sqlite3.OperationalError("disk I/O error")
        prepare(index)

    monkeypatch.setattr(Index, "_prepare", refuse_files)
    run(shop, "add", "work", "Add refunds")
    assert [one["title"] for one in run(shop, "status", "--json").json["items"]] == ["Add refunds"]
    assert "1 item parse" in str(run(shop, "doctor", "--json").json)
