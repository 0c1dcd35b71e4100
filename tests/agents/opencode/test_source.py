import os
import sqlite3

import pytest

from cockpit.agents import registry
from cockpit.agents.opencode.database import opened
from cockpit.agents.registry import log_source
from cockpit.base.errors import CockpitError
from cockpit.base.files import stamp
from tests.agents.opencode.databases import bash


def find(root, memo=None):
    return log_source("opencode").find_logs(str(root), {} if memo is None else memo)


def test_sessions_in_and_under_the_root_are_found_with_their_subagents(database, tmp_path):
    database.session("below", folder=str(tmp_path / "api"))
    database.session("beside", folder=f"{tmp_path}-old")
    database.session("child", parent="main")
    database.session("grandchild", parent="child")
    database.session("stranger", parent="beside")

    assert [(log.session, log.subagent) for log in find(tmp_path)] == [
        ("main", None), ("below", None), ("main", "child"), ("main", "grandchild"),
    ]  # fmt: skip


def test_a_row_rewritten_in_the_journal_moves_its_own_log_only(database, tmp_path):
    database.session("idle")
    created, memo = database.reply(done=False), {}
    (main, idle), stamps = find(tmp_path, memo), stamp(str(database.path))
    watched = stamp(main.path)

    database.reply(bash("ls"), created=created)

    after = find(tmp_path, memo)
    assert after[0].modified > main.modified and after[1] == idle
    assert stamp(main.path) != watched and stamp(str(database.path)) == stamps


def test_a_database_at_rest_is_not_opened_again(database, tmp_path, monkeypatch):
    for path in database.path.parent.iterdir():
        os.utime(path, (1e9, 1e9))
    first = find(tmp_path, memo := {})
    monkeypatch.delattr(sqlite3, "connect")
    assert find(tmp_path, memo) == first != []


def test_reading_leaves_no_file_beside_the_database(database, tmp_path):
    database.prompt("Hello")
    database.db.close()
    odd = database.path.rename(database.path.with_name("open code?#%41.db"))
    assert list(registry.read_session(registry.logs_at(str(odd))))
    assert os.listdir(odd.parent) == [odd.name]


@pytest.mark.parametrize("query", ["SELECT * FROM credential", "DELETE FROM part"])
def test_secrets_cannot_be_read_and_nothing_can_be_written(database, query):
    database.db.execute("CREATE TABLE credential (value text)")
    with opened(str(database.path)) as db, pytest.raises(sqlite3.Error, match=r"prohib|readonly"):
        db.execute(query)


def test_the_database_stands_for_its_newest_session(database):
    database.now += 10**11
    database.session("newest")
    database.session("child", parent="main")
    assert [log.id for log in registry.logs_at(str(database.path))] == ["newest"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("DELETE FROM session", "holds no session"),
        ("DROP TABLE session", "no format"),
    ],
)
def test_a_database_that_cannot_be_shown_says_why(database, change, cause):
    database.db.executescript(change)
    with pytest.raises(CockpitError, match=cause):
        registry.logs_at(str(database.path))


def test_a_damaged_database_stops_nothing(database, tmp_path):
    database.db.close()
    (log,) = find(tmp_path)
    database.path.write_bytes(database.path.read_bytes()[:700])
    assert find(tmp_path) == [] == list(log_source("opencode").reader(log).read())
