import time

import pytest

from cockpit.model.events import Event, Rewound, SessionEnded
from cockpit.store.undo import REDO, UNDO
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.sync.test_following import of_kind, past

GIFTS = "Add gift cards to the cart"
SEARCH = "Speed up the product search with an index"


@pytest.fixture
def session(home, shop, workspace):
    workspace.catch_up()
    starts = iter(range(600, 0, -60))
    return lambda **options: ClaudeLog(home, shop.root, start=time.time() - next(starts), **options)


def titles(workspace):
    return sorted(item.title for item in of_kind(workspace, "work"))


def only_task(workspace):
    (item,) = of_kind(workspace, "work")
    return workspace.sync.task(item)


def rebuilt(shop, workspace):
    workspace.close()
    for path in (shop.root / ".git/cockpit").glob("index.db*"):
        path.unlink()
    return Workspace(str(shop.root))


@pytest.mark.parametrize(
    "words", ["continue", "Pick up where we left off", "mach weiter", "继续", "haluan lisää"]
)
def test_carrying_on_makes_no_new_row(workspace, session, words):
    session().prompt(GIFTS).edit("shop/gift.py").reply()
    session(branch="gifts").prompt(words).reply("On it.")
    task = only_task(workspace)
    assert (task.title, task.request.text, len(task.sessions)) == (GIFTS, GIFTS, 2)
    assert ([one.text for one in task.said], task.last_word.text) == ([words], "On it.")


def test_edits_show_that_unknown_words_carried_on(workspace, session):
    session().prompt(GIFTS).edit("shop/gift.py").reply()
    log = session().prompt("Tafadhali maliza kazi ile ya jana")
    assert len(titles(workspace)) == 2
    log.edit("shop/gift.py", "after", "later").reply()
    assert titles(workspace) == [GIFTS] and not of_kind(workspace, "work", live=False)


def test_a_new_subject_is_a_new_row_and_a_correction_is_not(workspace, session):
    log = session().prompt(GIFTS).edit("shop/gift.py").reply()
    log.prompt("no, helpers go in lib/support.py").edit("lib/support.py").reply()
    assert titles(workspace) == [GIFTS]
    log.prompt(SEARCH).reply("Shall I start?")
    assert titles(workspace) == [GIFTS]
    log.prompt("yes").edit("search/index.py").reply()
    assert titles(workspace) == [GIFTS, SEARCH]


def test_rewound_words_and_pasted_logs_are_not_quoted(shop, workspace, session):
    trace = "\n".join(f"2026-01-01 10:00:0{n} ERROR pool exhausted" for n in range(6))
    log = session().prompt(f"{GIFTS}\n{trace}\nNever touch billing.").reply()
    since = log.now + 0.001
    log.prompt("Never use Redis").reply("Noted.")
    assert only_task(workspace).said
    rewind = Event("back", "claude-code", log.session, log.now + 1, str(shop.root), Rewound(since))
    workspace.sync.record(rewind)
    task = only_task(workspace)
    assert task.request.text == f"{GIFTS}\n[6 pasted lines]\nNever touch billing."
    assert (task.said, task.last_word.text) == ((), "Done.")


def test_an_ended_session_is_not_live_until_the_user_returns(shop, workspace, session):
    log = session().prompt(GIFTS).reply()
    workspace.catch_up()
    end = Event("end", "claude-code", log.session, log.now, str(shop.root), SessionEnded())
    workspace.sync.record(end)
    assert not workspace.sync.running_sessions()
    log.prompt("One more thing")
    workspace.catch_up()
    assert workspace.sync.running_sessions() == {log.session}


def test_old_sessions_leave_tasks_that_outlive_the_cache_and_their_logs(home, shop):
    def shipped(log):
        log.prompt(SEARCH).edit("search/index.py")
        log.bash("git commit -am 'Index words'", "[main 1a2b3c4] Index words").reply("Shipped.")

    logs = [
        past(home, shop, 9, shipped),
        past(home, shop, 5, lambda log: log.prompt(GIFTS).edit("shop/gift.py").reply()),
        past(home, shop, 3, lambda log: log.prompt("continue").edit("shop/gift.py").reply()),
    ]
    workspace = Workspace(str(shop.root))
    assert titles(workspace) == [GIFTS]
    gifts, search = before = workspace.sync.tasks.all()
    assert (len(gifts.sessions), gifts.ending) == (2, None)
    assert (search.ending, search.commits[0].id) == ("committed", "1a2b3c4")
    workspace = rebuilt(shop, workspace)
    assert (titles(workspace), workspace.sync.tasks.all()) == ([GIFTS], before)
    for log in logs:
        log.path.unlink()
    workspace = rebuilt(shop, workspace)
    assert (titles(workspace), workspace.sync.tasks.all()) == ([GIFTS], before)


def test_a_join_lasts_and_can_be_undone(shop, workspace, session):
    session().prompt(GIFTS).edit("shop/gift.py").reply()
    log = session().prompt(SEARCH).edit("search/index.py").reply()
    workspace.editor.join([item.id for item in of_kind(workspace, "work")])
    log.prompt("ok").edit("search/words.py")
    workspace = rebuilt(shop, workspace)
    assert only_task(workspace).edited == ("shop/gift.py", "search/index.py", "search/words.py")
    workspace.editor.reverse(UNDO)
    assert titles(workspace) == [GIFTS, SEARCH]
    assert workspace.sync.tasks.all()[0].edited == ("search/index.py", "search/words.py")


def test_a_split_lasts_and_can_be_undone(workspace, session):
    log = session().prompt(GIFTS).edit("shop/cart.py").reply()
    log.prompt("Round each line").edit("shop/cart.py", "after", "later").reply()
    (item,) = of_kind(workspace, "work")
    (point,) = workspace.sync.split_points(item)
    workspace.editor.split(item.id, point.time)
    log.prompt("thanks").reply()
    assert titles(workspace) == [GIFTS, "Round each line"]
    workspace.editor.reverse(UNDO)
    assert [one.text for one in only_task(workspace).said] == ["Round each line", "thanks"]
    workspace.editor.reverse(REDO)
    assert titles(workspace) == [GIFTS, "Round each line"]


@pytest.mark.parametrize(
    "merge",
    [["merge", "--no-ff", "gifts"], ["merge", "--squash", "gifts"], ["cherry-pick", "main..gifts"]],
)
def test_a_merge_of_any_kind_ends_the_task_and_its_notes(shop, workspace, session, merge):
    def commit(path, text):
        (shop.root / path).write_text(text)
        shop.git("add", path)
        shop.git("commit", "-m", f"Write {path}")

    shop.git("switch", "-c", "draft")
    session(branch="draft").prompt(GIFTS).edit("shop/gift.py").reply()
    assert titles(workspace) == [GIFTS]
    commit("shop/gift.py", "A = 1\n")
    commit("shop/gift.py", "A = 1\nB = 2\n")
    shop.git("branch", "-m", "gifts")
    assert only_task(workspace).branch == "gifts"
    note = workspace.editor.add("note", "Only expiry is left", tags=["hypothesis"], branch="gifts")
    shop.git("switch", "main")
    commit("shop/other.py", "C = 3\n")
    assert titles(workspace) == [GIFTS]
    shop.git(*merge)
    shop.git("commit", "--allow-empty", "-m", "Gift cards")
    commit("shop/gift.py", "A = 1\nB = 2\nD = 4\n")
    shop.git("branch", "-D", "gifts")
    assert titles(workspace) == [] and not workspace.find(note.id).live
    assert [task.ending for task in workspace.sync.tasks.all()] == ["merged"]


def test_a_check_that_is_launched_another_way_replaces_its_failed_run(workspace, session):
    log = session().prompt(GIFTS).bash("pytest -q", "1 error in 0.05s", 2)
    log.bash("PYTHONPATH=src pytest -q", "3 passed in 0.02s").reply()
    assert [run.outcome for run in only_task(workspace).checks] == ["passed"]
