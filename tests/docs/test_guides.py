"""Runs the guides' commands, each in the clone of whoever its block names."""

import os
import re
import shlex
import sys
from pathlib import Path

from cockpit.checkpoints.file_format import read_checkpoint

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE_ID = "c-7k2m9x"


def section(heading):
    return (DOCS / "guide.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def follow(text, clones, checkpoint=EXAMPLE_ID):
    """Returns what `cockpit brief` last printed."""
    brief = ""
    for role, block in re.findall(r"```sh\n# (\w+)\n(.*?)```", text, re.S):
        for line in block.replace(EXAMPLE_ID, checkpoint).splitlines():
            program, *arguments = shlex.split(line)
            if program == "git":
                clones[role].git(*arguments)
                continue
            ran = clones[role].run("--yes", *arguments)
            assert ran.status == 0, f"{line}: {ran.err}"
            brief = ran.out if arguments[0] == "brief" else brief
    return brief


def test_the_developers_guide_works_as_written(team, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    developer = team.clone("developer")
    developer.write("shop/cart.py", "def discount(amount, percent):\n    return 180\n")
    developer.log().prompt("Fix the discount in the cart.").edit("shop/cart.py").reply()
    brief = follow(section("Work beside an agent"), {"developer": developer})
    assert all(told in brief for told in ("EU regions only", "rejected: floats", "Unverified"))
    assert developer.do("list", "gap") == []
    assert "the docs are next" in developer.brief()


def test_the_guards_examples_are_caught(team):
    developer = team.clone("developer")
    follow((DOCS / "guards.md").read_text(), {"developer": developer})
    answered = [row["boundary"] for row in developer.do("log") if row["topic"] == "guard"]
    assert sorted(answered) == ["risky-command", "scope-change"]


def test_the_pairs_and_the_leads_guides_work_as_written(team):
    clones = {role: team.clone(role) for role in ("author", "partner", "lead")}
    clones["author"].git("switch", "-qc", "discounts")
    clones["author"].work_on_discount()
    assert "the rounding is not" in follow(section("Hand work to a partner"), clones)
    (handoff,) = clones["author"].do("checkpoint", "--list")
    assert "Round per line" in follow(section("Review the team's day"), clones, handoff["id"])


def test_the_references_example_is_a_valid_file():
    example = re.search(r"```markdown\n(.*?)```", (DOCS / "checkpoints.md").read_text(), re.S)[1]
    handoff = read_checkpoint(example.encode(), "")
    assert handoff.under("Objective")[0].detail("check") == "pytest tests/test_refund.py"
