import os
import sys

import pytest

from cockpit.base.errors import CockpitError
from cockpit.repo import git


@pytest.fixture
def fake_git(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(code):
        (tmp_path / "git").write_text(f"#!{sys.executable}\nimport os, sys, time\n{code}")
        os.chmod(tmp_path / "git", 0o755)

    return install


def test_git_gets_the_environment_and_no_input_and_all_its_output_is_read(fake_git, monkeypatch):
    monkeypatch.setenv("WORD", "hello")
    fake_git("sys.stdout.write(sys.stdin.read() + os.environ['WORD'] * 500_000)")
    assert git.run_git(".", "status") == b"hello" * 500_000


def test_a_git_that_fails_gives_nothing_or_its_complaint(fake_git):
    fake_git("print('half'); sys.exit('no such thing')")
    assert git.run_git(".", "status") is None
    assert git.run_git_as_user(".", "fetch") == (False, "no such thing")


def test_a_git_that_hangs_gives_nothing(fake_git, monkeypatch):
    monkeypatch.setattr(git, "_READ_SECONDS", 0.1)
    fake_git("time.sleep(600)")
    assert git.run_git(".", "status") is None


def test_a_missing_git_gives_nothing_or_is_named(fake_git):
    assert git.run_git(".", "status") is None
    with pytest.raises(CockpitError, match="git is not on PATH"):
        git.run_git_as_user(".", "fetch")
