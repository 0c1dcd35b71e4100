from pathlib import Path

import pytest
import zstandard

from cockpit.base.clock import DAY, epoch
from cockpit.demo.replay import LONGEST_WAIT, open_replay
from cockpit.workspace.inspection import inspect_log
from cockpit.workspace.overview import overview
from tests.support.claude_log import ClaudeLog

SAMPLES = Path(__file__).parents[1] / "samples"
PATTERNS = (
    "claude-code/*.jsonl", "codex/**/*.jsonl", "copilot/*/events.jsonl", "gemini/*/chats/*.jsonl",
    "opencode/*.db", "kiro/*/messages.jsonl", "kiro/cli/*.jsonl", "cursor/**/*.jsonl",
)  # fmt: skip
LOGS = [str(log.relative_to(SAMPLES)) for one in PATTERNS for log in sorted(SAMPLES.glob(one))]
FAILED = "FAILED tests/test_cart.py::test_discount - assert 190 == 180\n1 failed in 0.1s"
START = epoch("2026-03-02T09:00:00Z")


def findings(items):
    return {(item.kind, item.title, item.files, item.attempts) for item in items if item.live}


def assert_ends_as_inspect_does(path, stride):
    inspected, raised = inspect_log(str(path)), set()
    with open_replay(str(path)) as replay:
        while replay.played < len(replay.due_times):
            replay.play_to(replay.played + stride)
            state = overview(replay.workspace)
            raised |= {prompt.key for prompt in state.prompts}
        signals = {signal.key for signal in replay.workspace.sync.observer.signals()}
        logged = replay.workspace.sync.observer.ledger.sessions()
    assert findings(state.items) == findings(inspected.items)
    assert list(logged) == [inspected.session]
    assert [one.context for one in state.sessions] == [inspected.session.context]
    assert signals == {prompt.key for prompt in inspected.prompts}
    assert not state.problems
    return raised, signals


@pytest.mark.parametrize("name", LOGS)
def test_step_by_step_it_ends_as_inspect_does_and_raises_each_prompt_on_the_way(name):
    raised, expected = assert_ends_as_inspect_does(SAMPLES / name, stride=1)
    # A session has one row for its compactions, or else for the rule that one dropped.
    if any(key.startswith(("rule-dropped:", "compaction:")) for key in raised):
        expected = {key for key in expected if not key.startswith("compaction:")}
    assert raised >= expected


def test_a_compressed_log_played_at_once(tmp_path):
    plain = (SAMPLES / "codex/3-same-failure-four-times.jsonl").read_bytes()
    (path := tmp_path / "rollout.jsonl.zst").write_bytes(zstandard.compress(plain))
    raised, _ = assert_ends_as_inspect_does(path, stride=10_000)
    assert any(key.startswith("loop:") for key in raised)


def test_the_clock_is_the_logs_and_a_long_rest_is_shortened(home):
    log = ClaudeLog(home, "/home/dev/shop", branch="sale", start=START).prompt()
    log.now += 3 * DAY
    log.bash("pytest | tail", FAILED)
    with open_replay(str(log.path)) as replay:
        assert replay.due_times == [0, LONGEST_WAIT]
        replay.play_to(1)
        early = replay.for_display(overview(replay.workspace))
        replay.play_to(2)
        late = overview(replay.workspace)
    assert (early.project, early.branch, early.now) == ("shop", "sale", START + 1)
    assert "failure" not in {item.kind for item in early.items}
    assert "failure" in {item.kind for item in late.items}
    assert late.now == log.now


def test_captions_say_what_happened_and_what_was_noticed_without_secrets(home):
    key = "sk-ant-api03-" + "a1B2c3D4" * 6
    log = ClaudeLog(home, "/home/dev/shop", start=START).prompt(f"Use {key}\x1b[2J to fix it.")
    log.bash("pytest", FAILED, 1).edit("shop/cart.py").bash("pytest", "1 passed in 0.1s").reply()
    log.path.write_text(log.path.read_text() + "not json\n")
    captions = []
    with open_replay(str(log.path)) as replay:
        for steps in range(1, 6):
            replay.play_to(steps)
            captions.append(replay.caption)
    asked, failed, edited, passed, ended = captions
    assert asked.happened.startswith("User: Use ")
    assert key not in asked.happened and "\x1b" not in asked.happened
    assert failed.happened == "$ pytest"
    assert failed.noticed.startswith("09:00 Failure: ") and "test_discount" in failed.noticed
    assert edited.happened == "Edited shop/cart.py"
    assert "Settled" in passed.noticed
    assert ended.noticed == "That is the end of the log. 1 line could not be read."


def test_the_timeline_ends_where_the_replay_is(home):
    log = ClaudeLog(home, "/home/dev/shop").prompt().edit("shop/cart.py").bash("pytest", FAILED, 1)
    with open_replay(str(log.path)) as replay:
        timeline, seen = replay.timeline(), []
        for steps in (2, 3):
            replay.play_to(steps)
            assert timeline.read_slice([]) is None
            seen.append([moment.title for moment in timeline.moments][1:])
    assert seen == [["shop/cart.py"], ["shop/cart.py", "pytest"]]


def test_the_repo_that_the_log_names_is_left_alone(home, shop):
    log = ClaudeLog(home, shop.root).prompt().edit("shop/cart.py").bash("pytest", FAILED, 1)
    shop.write(".cockpit/rules/mine.md", "# A rule of my own\n")
    shop.write("shop/tax.py", "RATE = 0.25\n")
    (temporary := shop.root / "tmp").mkdir()
    before = sorted([*home.rglob("*"), *shop.root.rglob("*")])
    status = shop.json("replay", log.path, env={"TMPDIR": str(temporary)})
    assert {item["kind"] for item in status["items"]} == {"work", "failure", "gap"}
    assert "tax.py" not in str(status)
    assert sorted([*home.rglob("*"), *shop.root.rglob("*")]) == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "is empty"), (b"\xff\x00\n{}\n", "in no format")],
)
def test_a_bad_file_gets_one_line(cli, shop, content, cause):
    if content is not None:
        shop.write("log.jsonl", content)
    done = cli("replay", "log.jsonl")
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    assert "log.jsonl" in line and cause in line
