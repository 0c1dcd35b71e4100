"""OpenCode 2's tables, alone and beside version 1's."""

import contextlib
import json
import time

import pytest

from cockpit.agents.opencode.limits import reported_limits
from cockpit.agents.registry import log_source
from cockpit.model import events as model
from tests.agents.opencode.databases import Database
from tests.agents.reading import only, read_on
from tests.support.setting_up import run


class Session:
    def __init__(self, database):
        self.database, self.sequence, self.cursor = database, 0, None
        database.db.executescript(
            "CREATE TABLE session_v2 (id PRIMARY KEY, parent_id, directory, title,"
            " time_created, time_updated);"
            "CREATE TABLE session_message (id PRIMARY KEY, session_id, type, seq,"
            " time_created, time_updated, data)"
        )

    def add(self, kind, at=None, **data):
        database = self.database
        database.now += 10
        self.sequence += 1
        now, row = at or database.now, (f"m{self.sequence}", "main", kind, self.sequence)
        database.put("session_v2", "main", None, database.folder, None, now, database.now)
        database.put("session_message", *row, now, now, json.dumps(data))

    def reply(self, *content, **data):
        self.add("assistant", content=content, time={"completed": self.database.now + 10}, **data)

    def news(self):
        (log,) = log_source("opencode").find_logs(self.database.folder, {})
        events, self.cursor, _ = read_on(log, self.cursor)
        return events


@pytest.fixture
def session(database):
    return Session(database)


def call(name, arguments, *texts, error=None, **metadata):
    content = [{"type": "text", "text": text} for text in texts]
    state = {"input": arguments, "content": content, "metadata": metadata, "error": error}
    state["status"] = "error" if error else "completed"
    return {"type": "tool", "id": "call", "name": name, "state": state}


def test_each_way_that_a_command_ends(session):
    session.reply(
        call("shell", {"command": "a"}, "red", "Exited with code 3", "<cockpit>", exit=3),
        call("shell", {"command": "b"}, "", timeout=True),
        call("shell", {"command": "c"}, error={"type": "permission.rejected", "message": "Use d."}),
        call("shell", {"command": "d", "workdir": "/sub"}, "Moved", status="running", shellID="s1"),
    )
    notice = '<shell id="s1" state="completed" command="d">\nlate\n</shell>'
    session.add("synthetic", text=notice, metadata={"source": "shell", "shellID": "s1", "exit": 2})
    session.add("shell", command="e", status="exited", exit=0, output={"output": "green"})

    events = session.news()
    commands = [event for event in events if isinstance(event.what, model.CommandRan)]
    assert [(e.what.command, e.what.exit_code, e.what.state, e.what.by_user) for e in commands] == [
        ("a", 3, "finished", False),
        ("b", None, "interrupted", False),
        ("c", None, "refused", False),
        ("d", None, "running", False),
        ("d", 2, "finished", False),
        ("e", 0, "finished", True),
    ]
    assert [commands[n].what.output for n in (0, 4, 5)] == ["red", "late", "green"]
    assert (commands[4].cwd, commands[4].what.call) == ("/sub", commands[3].what.call)
    assert only(model.UserSaid, events) == [model.UserSaid("Use d.", True, "call")]


def test_answers_summaries_and_how_turns_end(session):
    session.add("user", text="Add refunds.")
    session.add("user", at=session.database.now, text="And tests.")
    session.reply(call("question", {"questions": [{"question": "Shipping?"}]}, answers=[["No"]]))
    session.add("compaction", status="completed", reason="auto", summary="Half done.")
    session.reply({"type": "text", "text": "Done."}, finish="stop")
    session.add("idle", outcome="succeeded")
    session.add("idle", outcome="interrupted")
    session.add("idle", outcome="failed", error={"type": "provider.rate-limit"})

    events = session.news()
    assert len({event.id for event in events}) == len(events)
    assert only(model.UserAnswered, events) == [("Shipping?", "No")]
    assert only(model.Summarised, events) == [("Half done.",)]
    assert only(model.TurnEnded, events) == [(False,), (True,), (False,)]
    assert only(model.Blocked, events) == [("limit",)]


def test_a_reply_waits_until_it_is_complete_and_an_undo_is_seen(session):
    session.add("user", text="Use Redis.")
    session.add("assistant", content=[{"type": "text", "text": "I wi"}], time={})
    assert [type(event.what) for event in session.news()] == [model.SessionStarted, model.UserSaid]

    session.database.db.execute("DELETE FROM session_message")
    session.add("user", text="Use files.")
    kinds = [type(event.what) for event in session.news()]
    assert kinds == [model.Rewound, model.StepsChanged, model.UserSaid]


def test_a_session_that_version_2_took_over_goes_on_where_it_was(database, session):
    created = database.prompt("Begin.")
    database.reply(finish="stop")
    assert only(model.UserSaid, session.news()) == [model.UserSaid("Begin.")]

    session.add("user", at=created, text="Begin.")
    session.add("user", text="Go on.")
    assert [event.what for event in session.news()] == [model.UserSaid("Go on.")]


@pytest.mark.parametrize(("buffer", "limit"), [(None, 170_000), ("20%", 160_000), (5000, 195_000)])
def test_it_compacts_where_its_buffer_begins(shop, buffer, limit):
    shop.write("opencode.json", json.dumps({"compaction": {"buffer": buffer}}))
    assert reported_limits({"context": 200_000, "version": 2}, str(shop.root)) == (200_000, limit)


def test_rows_that_give_no_event_are_reported_until_one_does(home, shop):
    def problems():
        return [one["message"] for one in run(shop, "status", "--json").json["problems"]]

    session = Session(Database(home, shop.root))
    with contextlib.closing(session.database.db):
        session.database.now = int(time.time() * 1000)
        session.add("model-switched")
        assert problems() == []
        for _ in range(5):
            session.add("turn.v9", text="Hello")
        assert "6 records from which cockpit can read no event" in problems()[0]
        session.add("user", text="Fix the cart")
        assert problems() == []
