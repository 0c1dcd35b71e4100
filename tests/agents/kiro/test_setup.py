import json
import subprocess

import pytest

from cockpit.agents.adapter import HookAnswer
from cockpit.agents.kiro.client import KiroHooks
from tests.agents.installing import POINTER, install
from tests.agents.suite import payload_of


def installed_line(shop, trigger):
    hooks = json.loads(shop.read(".kiro/hooks/cockpit.json"))["hooks"]
    return next(hook["action"]["command"] for hook in hooks if hook["trigger"] == trigger)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (HookAnswer(block="No `git push` $HOME"), (2, "Denied: No `git push` $HOME\n")),
        (HookAnswer(context="Careful"), (0, "")),
        (None, (0, "")),
    ],
)
def test_only_a_denial_makes_the_hook_exit_2(shop, answer, expected):
    if answer:
        call = KiroHooks().parse(payload_of("kiro", "hooks/PreToolUse-command.json"), {})
        shop.write("answer", KiroHooks().render(call, answer))
    install(shop, "kiro", hook_command="cat answer 2>/dev/null || true")
    line = installed_line(shop, "PreToolUse")
    done = subprocess.run(["sh", "-c", line], cwd=shop.root, capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout) == (*expected, "")


def test_hooks_stay_out_of_git_because_one_that_cannot_run_blocks_the_prompt(shop):
    changes = install(shop, "kiro")
    assert {name for name, change in changes.items() if not change.personal} == {
        ".kiro/steering/cockpit.md",
        ".kiro/skills/cockpit/SKILL.md",
    }
    assert POINTER in shop.read(".kiro/steering/cockpit.md")


def test_the_pointer_in_agents_md_is_not_repeated_as_steering(shop):
    shop.write("AGENTS.md", "Use tabs.\n")
    assert ".kiro/steering/cockpit.md" not in install(shop, "kiro")
    assert POINTER in shop.read("AGENTS.md")
