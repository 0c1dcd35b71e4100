import json
import shutil
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.agents.opencode.limits import configured_limits
from cockpit.agents.registry import log_source, logs_at
from cockpit.model import events as model
from tests.agents.opencode.databases import bash, tool
from tests.agents.reading import SAMPLES, found_in, only, read_in_chunks, read_on
from tests.agents.test_bad_records import spoiled


def follow(cursor=None, session="main"):
    return read_on(log_source("opencode").logs_of(session)[0], cursor)[:2]


def test_a_reply_is_read_once_when_it_has_settled(database):
    database.prompt("Test it")
    created = database.reply(tool("bash", {"command": "pytest"}, "running"), done=False)
    database.prompt("Never use Redis")
    early, cursor = follow()

    database.reply(bash("pytest", 1, "1 failed"), created=created, finish="tool-calls")
    database.reply(done=False)
    late, cursor = follow(cursor)

    assert [said[:2] for said in only(model.UserSaid, early + late)] == [
        ("Test it", False),
        ("Never use Redis", True),
    ]
    assert [ran.exit_code for ran in only(model.CommandRan, early + late)] == [1]
    assert early + late == follow()[0] and follow(cursor)[0] == []


def test_a_reply_cut_off_by_a_crash_does_not_hold_up_the_next_turn(database):
    database.reply(tool("bash", {"command": "pytest"}, "running"), done=False)
    database.prompt("Again")
    database.reply(bash("pytest"))
    assert [ran.state for ran in only(model.CommandRan, follow()[0])] == ["interrupted", "finished"]


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({"output": "(no output)", "metadata": {"exit": 0}}, ("", 0, "finished")),
        ({"output": "ok\n\n<cockpit>\nIt failed before", "metadata": {}}, ("ok", None, "finished")),
        ({"output": "a\n\n<shell_metadata>\ntimeout"}, ("a", None, "interrupted")),
        ({"status": "error", "error": "No"}, ("No", None, "refused")),
        ({"status": "error", "metadata": {"interrupted": True}}, ("", None, "interrupted")),
    ],
)
def test_only_a_command_that_ran_to_its_end_has_a_result(database, state, expected):
    database.reply(tool("bash", {"command": "make", "workdir": "api"}, **state))
    event = follow()[0][1]
    assert (event.what[2:5], event.cwd) == (expected, f"{database.folder}/api")


def test_a_persons_command_and_a_plugins_words_are_not_prompts(database):
    database.prompt("The following tool was executed by the user", synthetic=True)
    database.reply(bash("ls"))
    database.reply(bash("pwd"), error={"name": "MessageAbortedError"})
    events = follow()[0]
    assert [ran.by_user for ran in only(model.CommandRan, events)] == [True, False]
    assert (only(model.UserSaid, events), only(model.TurnEnded, events)) == ([], [(True,)])


def test_snapshots_count_as_edits_only_where_a_command_could_have_made_them(database):
    def patch(*names):
        return {"type": "patch", "files": [f"{database.folder}/{name}" for name in names]}

    database.reply(tool("edit", {"filePath": "failed.py"}, "error"), patch("persons.py"))
    written = tool("write", {"filePath": "new.py", "content": "x"}, metadata={"exists": False})
    database.reply(written, bash("./fix"), patch("new.py", "fixed.py", ".cockpit/rules/a.md"))

    kinds = (model.FileEdited, model.CommandRan)
    assert [what[:2] for what in only(kinds, follow()[0])] == [
        (f"{database.folder}/new.py", "add"),
        (f"{database.folder}/fixed.py", "update"),
        ("call", "./fix"),
    ]


def test_a_forks_copy_of_a_message_is_known_for_the_same_event(database):
    created = database.reply(bash("pytest", 1))
    database.session("fork")
    database.reply(bash("pytest", 1), session="fork", created=created)
    (start, *original), (other_start, *copy) = follow()[0], follow(session="fork")[0]
    assert [event.id for event in copy] == [event.id for event in original] != []
    assert start.id != other_start.id


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("unread.json", "{}", (None, None)),
        (
            ".config/opencode/opencode.jsonc",
            '// Ours\n{"$schema": "https://x", "provider": {"mock": {"models": {"shop-model":'
            ' {"limit": {"context": 128000, /* less */ "output": 8000,},}}}}}',
            (128_000, 120_000),
        ),
        (
            ".cache/opencode/models.json",
            '{"mock": {"models": {"shop-model":'
            ' {"limit": {"context": 400000, "input": 272000, "output": 128000}}}}}',
            (400_000, 252_000),
        ),
        *(
            (
                ".config/opencode/opencode.json",
                f'{{"compaction": {compaction}, "provider": {{"mock": {{"models": {{"shop-model":'
                ' {"limit": {"context": 400000, "input": 272000}}}}}}',
                (400_000, compacts_at),
            )
            for compaction, compacts_at in (('{"reserved": 0}', 272_000), ('{"auto": false}', None))
        ),
    ],
)
def test_the_window_comes_from_the_settings_or_stays_unknown(home, name, content, expected):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(content)
    assert found_in(SAMPLES / "opencode/basic.db", model.ContextMeasured)[-1][1:3] == expected


@given(st.sampled_from(["basic", "compact", "subagent"]), st.randoms(use_true_random=True))
def test_wrong_types_anywhere_are_read_the_same_in_any_chunks(tmp_path_factory, sample, random):
    path = tmp_path_factory.mktemp("spoiled") / "opencode.db"
    shutil.copyfile(SAMPLES / f"opencode/{sample}.db", path)
    db = sqlite3.connect(path, isolation_level=None)
    db.create_function("spoil", 1, lambda data: json.dumps(spoiled(json.loads(data), random, 0.05)))
    db.executescript(
        "PRAGMA synchronous = OFF;"
        "UPDATE message SET data = spoil(data); UPDATE part SET data = spoil(data)"
    )
    db.close()
    log = logs_at(str(path))[0]

    events = read_on(log)[0]

    assert read_in_chunks(log, random.randint(1, 9000)) == events != []
    assert "\ud83d" not in json.dumps(events, ensure_ascii=False)


def test_a_session_in_a_subfolder_has_the_repos_settings_over_the_users(shop, home):
    limit = {"limit": {"context": 128_000, "output": 8_000}}
    users = {"provider": {"mock": {"models": {"shop": limit}}}}
    shop.write(home / ".config/opencode/config.json", json.dumps(users))
    assert configured_limits(str(shop.root / "shop"), "mock", "shop", 1) == (128_000, 120_000)
    shop.write("opencode.json", '{"compaction": {"auto": false}}')
    assert configured_limits(str(shop.root / "shop"), "mock", "shop", 1) == (128_000, None)
