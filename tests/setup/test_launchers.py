import os
import re
import shlex
import subprocess
import sys

import pytest

from cockpit.repo.checkout import find_checkout
from cockpit.setup import plan
from cockpit.store.paths import StorePaths
from tests.support.hooks import context_in, installed_command, payload, run_hook
from tests.support.repos import Sandbox
from tests.support.setting_up import init, run

WITHOUT_COCKPIT = os.defpath
WITH_COCKPIT = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])


def portable(sandbox):
    return plan.portable_command(find_checkout(str(sandbox.root)), "hook", "claude-code")


def heard(sandbox, line, path=WITHOUT_COCKPIT):
    done = run_hook(sandbox, payload(sandbox, "SessionStart", source="startup"), line, PATH=path)
    assert (done.returncode, done.stderr) == (0, "")
    return context_in(done.stdout)


def connect(sandbox):
    init(sandbox, "--agent", "claude-code")
    run(sandbox, "add", "rule", "EU regions only")
    return sandbox


def test_both_lines_work_from_a_subfolder_of_a_path_that_needs_quoting(tmp_path, shop):
    odd = connect(Sandbox.shop(tmp_path / "Dev's $HOME (é) `x`"))
    assert portable(odd) == portable(shop)
    for line in (installed_command(odd), portable(odd)):
        assert "EU regions only" in heard(Sandbox(odd.root / "shop"), line)


def test_the_portable_line_works_outside_a_repo(tmp_path):
    plain = connect(Sandbox(tmp_path))
    assert "EU regions only" in heard(plain, portable(plain))


def test_the_portable_line_is_silent_for_a_teammate_without_cockpit(shop):
    run(shop, "add", "rule", "EU regions only")
    assert heard(shop, portable(shop)) == ""
    assert "EU regions only" in heard(shop, portable(shop), WITH_COCKPIT)


def test_the_portable_line_runs_no_script_from_a_folder_that_poses_as_a_repo(shop):
    shop.git("init", "-q", "--bare", "vendor")
    shop.write("vendor/cockpit/hook", "touch ran\n")
    heard(Sandbox(shop.root / "vendor"), portable(shop))
    assert not (shop.root / "vendor/ran").exists()


def test_after_a_reinstall_elsewhere_the_hook_finds_cockpit_on_path(shop, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/gone/bin/python")
    line = installed_command(connect(shop))
    assert heard(shop, line) == ""
    assert "EU regions only" in heard(shop, line, WITH_COCKPIT)


def test_an_environment_rebuilt_for_another_python_needs_no_new_init(shop, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "tool"], check=True)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "tool/bin/python"))
    script = connect(shop).root / ".git/cockpit/hook.py"
    script.write_text(
        re.sub(r"sys.path \+= .*", 'sys.path += ["/lib/python3.0"]', script.read_text())
    )
    assert heard(shop, portable(shop)) == ""

    (libraries,) = tmp_path.glob("tool/lib/*/site-packages")
    (libraries / "reinstalled.pth").write_text("\n".join(map(os.path.abspath, sys.path)))
    assert "EU regions only" in heard(shop, portable(shop))


@pytest.mark.parametrize("folder", [r"C:\Users\A B", r"\\server\share"])
def test_windows_paths_survive_git_bash(monkeypatch, folder):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "executable", rf"{folder}\Scripts\python.exe")
        windows.setattr(os, "sep", "\\")
        line = plan.local_command(StorePaths("", "", rf"{folder}\shop\.git\cockpit"), "hook", "x")
    python, _, _, script, *_ = shlex.split(line)
    forward = folder.replace("\\", "/")
    assert python == f"{forward}/Scripts/python.exe"
    assert script == f"{forward}/shop/.git/cockpit/hook.py"
