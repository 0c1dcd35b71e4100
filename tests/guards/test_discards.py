"""Each line is shown to the guard and then run, so git itself says whether work was lost."""

import subprocess

import pytest

from cockpit.guards import risky
from cockpit.guards.context import GuardContext
from cockpit.guards.prefilter import plain
from cockpit.model.guards import ToolCall

WORK = "a day's work"
EDIT = f'echo "{WORK}" > shop/cart.py'
NEW = f'echo "{WORK}" > shop/new.py'
CONFLICT = (
    "git checkout -qb side && echo 1 > shop/cart.py && git commit -qam one && git checkout -q - "
    "&& echo 2 > shop/cart.py && git commit -qam two && ! git {} side"
)
OVERWRITES = [
    "git restore shop/cart.py", "git restore -SW .", "git restore --staged shop/cart.py",
    "git restore -s HEAD shop", "git checkout shop/cart.py", "git checkout -- shop/tax.py",
    "git checkout HEAD shop", "cd shop && git checkout -- *.py", "git checkout -qf",
    "git checkout -b other", "git switch --discard-changes -c other HEAD", "git reset --hard",
    "git -C shop reset -q --hard HEAD", "git reset", "git rm -rf shop", "git rm -fr --cached shop",
    "git mv -f shop/tax.py shop/cart.py", "git checkout-index -af", "git read-tree --reset -u HEAD",
    "git diff --name-only | xargs -r git checkout --", "git stash && git reset --hard",
    "git commit -qam wip && git reset --hard", "git stash && git stash drop",
]  # fmt: skip
CLEANS = [
    "git clean -fd", "git clean -f", "git clean -nfd", "git clean -fd tests", "git clean -fdX",
    "git clean -xdf", "git clean -f -e new.py", "git stash -u && git clean -fd", "git reset --hard",
]  # fmt: skip
CASES = [
    *((EDIT, line) for line in OVERWRITES),
    *((NEW, line) for line in CLEANS),
    *(("true", line) for line in ("git checkout .", "git reset --hard", "git stash clear")),
    *((f"{EDIT} && git add .", f"git {line}") for line in ("restore .", "checkout HEAD .")),
    *((f"{EDIT} && git stash", f"git stash {line}") for line in ("drop", "clear", "pop", "drop 1")),
    (f"{EDIT} && git stash", "git stash apply && git stash drop"),
    (f"{EDIT} && git stash && git stash apply", "git stash drop"),
    (f"{NEW} && git stash -u", "git stash drop 'stash@{0}'"),
    (f"{NEW} && git stash -u && git stash apply", "git stash drop"),
    (f"echo new.py >> .git/info/exclude && {NEW}", "git clean -fdx"),
    (f"echo new.py >> .git/info/exclude && {NEW}", "git clean -fd"),
    ("echo dist >> .git/info/exclude && mkdir dist && touch dist/a", "git clean -fdx"),
    ("rm shop/cart.py", "git restore ."),
    (f"touch shop/new.py && git add . && git commit -qm a && git rm -q shop/new.py && git commit -qm b && {NEW}", "git reset --hard HEAD~"),  # noqa: E501
    (f"git worktree add -q ../side && cd ../side && {NEW}", "git worktree remove --force ../side"),
    (f"git worktree add -q ../side && cd ../side && {EDIT}", "git -C ../side checkout ."),
    ("git worktree add -q ../side", "git worktree remove -f side"),
    *((CONFLICT.format(verb), f"git {verb} --abort") for verb in ("merge", "rebase")),
    *((f"{CONFLICT.format(verb)} && {EDIT} && git add .", f"git {verb} --abort") for verb in ("merge", "rebase")),  # noqa: E501
]  # fmt: skip


def shell(shop, line):
    return subprocess.run(["bash", "-c", line], cwd=shop.root, capture_output=True, text=True)


def holds_the_work(shop):
    kept = "git show :shop/cart.py; git log --all -p -m; cat shop/*.py ../side/shop/*.py"
    return WORK in shell(shop, kept).stdout


@pytest.mark.parametrize(("before", "line"), CASES)
def test_advice_comes_exactly_when_work_would_be_lost(shop, before, line):
    assert shell(shop, before).returncode == 0
    had, scene = holds_the_work(shop), GuardContext(str(shop.root), ())
    advice = list(risky.advice(scene, ToolCall(str(shop.root), line)))
    assert holds_the_work(shop) == had
    shell(shop, line)
    assert bool(advice) == (had and not holds_the_work(shop))
    if advice:
        assert any(all(piece in plain(line) for piece in one) for one in risky.triggers(scene))


def test_one_warning_does_not_cover_other_work(agent, shop):
    shop.write("shop/cart.py", "x = 1\n")
    assert "`shop/cart.py`" in agent.run("git restore .")["additionalContext"]
    assert agent.run("git checkout .") == {}
    shop.write("shop/tax.py", "x = 1\n")
    assert "`shop/tax.py`" in agent.run("git restore .")["additionalContext"]
