import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cockpit.demo.script import RULE, STEPS, open_demo
from cockpit.workspace.overview import overview
from tests.support.claude_log import ClaudeLog

# Runs the command, and then names each path under the home that it opened or listed.
AUDITED = """
import os, sys
from cockpit.__main__ import main

touched = set()

def note(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], str):
        touched.add(os.path.abspath(arguments[0]))

sys.addaudithook(note)
status = main()
print(*sorted(p for p in touched if p.startswith(os.environ["HOME"])), sep="\\n", file=sys.stderr)
sys.exit(status)
"""


def test_each_caption_is_borne_out_by_what_cockpit_observes():
    states = []
    with open_demo() as demo:
        for steps in range(1, len(STEPS) + 1):
            demo.play_to(steps)
            states.append(overview(demo.workspace))
        records = Path(demo.workspace.checkout.root, "../session.jsonl").read_text().splitlines()
        told = Path(demo.workspace.checkout.root, "../next-session.jsonl").read_text()

    def titles(state, kind):
        return [item.title for item in state.items if item.kind == kind and item.live]

    def reasons(state):
        return {prompt.reason for prompt in state.prompts}

    asked, piped, claimed, looped, compacted, edited, restarted, handed, _ = states
    assert titles(asked, "work") == ["Split refunds lose a cent"]
    assert not titles(asked, "failure") + titles(asked, "gap")
    assert titles(piped, "failure") == ["tests.Refund.test_odd_cent fails"]
    assert not any("Exit code" in record for record in records)
    assert 'Said "all tests pass"; the run failed' in titles(claimed, "gap")
    assert reasons(claimed) == set()
    assert reasons(looped) == {"loop", "context"}
    assert "compaction" in reasons(compacted) and "rule-dropped" not in reasons(compacted)
    first, second = (record for record in records if "hook_additional_context" in record)
    assert RULE in second and RULE not in first
    assert compacted.delivery.arrived
    assert titles(edited, "failure") == titles(piped, "failure")
    assert titles(restarted, "work") == titles(asked, "work")
    assert all(words in told for words in ("Split refunds lose a cent", RULE, "Run the tests"))
    assert [one.state for one in restarted.sessions] == ["answer", "ended"]
    assert "compaction" in reasons(edited) - reasons(restarted)
    assert reasons(handed) - reasons(edited) == {"handoff-waiting"}
    assert not any(state.problems for state in states)


def test_captions_fit_the_narrowest_screen():
    assert max(len(step.caption.happened) for step in STEPS) <= 42
    assert max(len(step.caption.noticed) for step in STEPS) <= 40


def test_it_stays_out_of_the_users_logs_repos_and_git_settings(home, shop, tmp_path):
    ClaudeLog(home, shop.root).prompt("A private matter.")
    (home / ".codex/sessions").mkdir(parents=True)
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text(".cockpit/\n")
    (home / ".gitconfig").write_text("[commit]\ngpgsign = true\n[gpg]\nprogram = false\n")
    (temporary := shop.root / "a folder").mkdir()
    before = sorted([*home.rglob("*"), *shop.root.rglob("*")])
    misleading = {"GIT_DIR": str(shop.root / ".git"), "CLAUDECODE": "1", "PATH": "/usr/bin:/bin"}
    done = subprocess.run(
        [sys.executable, "-c", AUDITED, "demo", "--json"],
        cwd=shop.root,
        env=os.environ | misleading | {"TMPDIR": str(temporary)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert [path for path in done.stderr.split() if ".config/cockpit" not in path] == []
    status = json.loads(done.stdout)
    assert [session["context"]["compactions"] for session in status["sessions"]] == [0, 1]
    assert "handoff-waiting" in {prompt["reason"] for prompt in status["prompts"]}
    assert sorted([*home.rglob("*"), *shop.root.rglob("*")]) == before


def test_without_a_terminal_it_prints_status_and_restores_the_environment(cli):
    before = dict(os.environ)
    done = cli("demo")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("shop · refunds")
    assert "Split refunds lose a cent" in done.stdout
    assert dict(os.environ) == before


def test_without_git_it_says_so(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    done = cli("demo")
    assert done.returncode == 1
    assert "needs git" in done.stderr


@pytest.mark.parametrize("speed", ["0", "-2", "nan", "inf", "fast"])
def test_a_speed_must_be_a_positive_number(cli, speed):
    done = cli("demo", f"--speed={speed}")
    assert done.returncode == 2
    assert "is not a number above 0" in done.stderr
