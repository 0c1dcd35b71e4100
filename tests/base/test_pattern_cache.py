import importlib
import pkgutil
import re

import pytest

import cockpit
from cockpit.base import pattern_cache
from cockpit.base.pattern_cache import compiled, patterns_kept_in
from cockpit.base.text import lazy_pattern
from tests.support.hooks import hook_reply

SOURCE = r"(?P<word>[a-zé]++)(\d)?"


@pytest.fixture
def restart(monkeypatch):
    """Forgets what this process has compiled, and lists what it compiles from then on."""
    made, program = [], pattern_cache._program
    monkeypatch.setattr(pattern_cache, "_program", lambda *key: made.append(key) or program(*key))

    def forget():
        monkeypatch.setattr(pattern_cache, "_programs", {})
        made.clear()
        return made

    return forget


def test_every_pattern_comes_back_from_the_file_as_re_compiles_it(tmp_path, restart):
    names = [one.name for one in pkgutil.walk_packages(cockpit.__path__, "cockpit.")]
    rules = [name for name in names if name.split(".")[1] in ("base", "evidence", "shell", "brief")]
    values = [value for name in rules for value in vars(importlib.import_module(name)).values()]
    keys = [(one._source, one._flags) for one in values if type(one) is type(lazy_pattern(""))]
    assert len(keys) > 100
    restart()
    with patterns_kept_in(path := str(tmp_path)):
        for key in keys:
            compiled(*key)
    made = restart()
    with patterns_kept_in(path):
        for key in keys:
            ours, theirs = compiled(*key), re.compile(*key)
            assert (ours, ours.groups, ours.groupindex) == (
                theirs,
                theirs.groups,
                theirs.groupindex,
            )
    assert made == []


@pytest.mark.parametrize("fault", ["cut", "changed", "another Python", "folder"])
def test_a_file_that_cannot_be_trusted_is_not_used(tmp_path, restart, monkeypatch, fault):
    file = tmp_path / "patterns"
    restart()
    with patterns_kept_in(str(tmp_path)):
        compiled(SOURCE, re.IGNORECASE)
    if fault == "cut":
        file.write_bytes(file.read_bytes()[:-9])
    elif fault == "changed":
        file.write_bytes(file.read_bytes().replace(b"word", b"ward"))
    elif fault == "another Python":
        monkeypatch.setattr("sys.version", "3.99")
    else:
        file.unlink()
        file.mkdir()
    made = restart()
    with patterns_kept_in(str(tmp_path)):
        found = compiled(SOURCE, re.IGNORECASE).match("CafÉ!")
    assert (found["word"], found.lastgroup, len(made)) == ("CafÉ", "word", 1)


def test_a_python_whose_re_is_built_otherwise_still_matches(restart, monkeypatch):
    restart()
    monkeypatch.setattr(pattern_cache, "_re", object())
    assert compiled(SOURCE, 0) == re.compile(SOURCE)


def test_a_hook_compiles_no_pattern_that_an_earlier_one_did(shop, cli):
    cli("init", "--agent", "claude-code")
    file = shop.root / ".git/cockpit/patterns"
    hook_reply(shop, "Stop", last_assistant_message="All tests pass.")
    saved = file.stat().st_ino, file.read_bytes()
    hook_reply(shop, "Stop", last_assistant_message="All tests pass.")
    assert (file.stat().st_ino, file.read_bytes()) == saved
