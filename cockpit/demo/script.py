"""The demo. Only the agent's part is scripted: the panes show what cockpit makes of it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import accumulate
from typing import NamedTuple

from cockpit.demo.player import Caption, ReplayWorkspace, scratch_folder
from cockpit.demo.scripted_agent import (
    ScriptedAgent,
    create_repo,
    partner_hands_over,
    put_python_on_path,
    set_up,
)
from cockpit.model.events import Step
from cockpit.model.views import Overview

RULE = "Never change the payments API"
_FIX = """share, odd = divmod(total, parts)
    return [share + (card < odd) for card in range(parts)]"""


class DemoStep(NamedTuple):
    act: Callable[[ScriptedAgent], None]
    seconds: float
    """How long its caption stays."""
    caption: Caption


def _ask(agent: ScriptedAgent) -> None:
    set_up(agent.workspace, agent.log.agent)
    agent.start("startup")
    agent.log.prompt(f"Split refunds lose a cent. Fix that. {RULE}.")
    agent.log.title("Split refunds lose a cent")
    agent.read("shop/refund.py", "tests.py")
    agent.study(1, 2)
    agent.log.plan([Step("Find the lost cent", "in_progress"), Step("Run the tests")])


def _pipe(agent: ScriptedAgent) -> None:
    agent.study(3, 4)
    agent.rewrite("return [round(total / parts)] * parts")
    agent.test()


def _claim(agent: ScriptedAgent) -> None:
    agent.study(5)
    agent.log.reply("The rounding is fixed, and all tests pass.")


def _loop(agent: ScriptedAgent) -> None:
    agent.log.prompt("Split refunds still lose a cent.")
    for months, share in (
        ((6, 7, 8), "int(total / parts + 0.5)"),
        ((9, 10, 11, 12), "int(round(total / parts, 2))"),
    ):
        agent.study(*months)
        agent.rewrite(f"return [{share}] * parts")
        agent.test()


def _compact(agent: ScriptedAgent) -> None:
    agent.study(1)
    agent.log.compact("The user wants split refunds fixed. Three ways of rounding have failed.")
    agent.start("compact")
    agent.read("shop/refund.py")


def _fix(agent: ScriptedAgent) -> None:
    agent.log.plan([Step("Find the lost cent", "completed"), Step("Run the tests", "in_progress")])
    agent.rewrite(_FIX)
    agent.log.reply("The odd cents now go to the first cards.")


def _hand_over(agent: ScriptedAgent) -> None:
    partner_hands_over(agent.root)


STEPS = (
    DemoStep(_ask, 3.5, Caption(
        "You give your agent a bug, and one rule.",
        "Cockpit follows its log. No model call.",
        (("open", "see the task"),), "work",
    )),
    DemoStep(_pipe, 4.5, Caption(
        "It pipes its tests to tail: exit code 0.",
        "Cockpit reads the output: a test failed.",
        (("open", "see the evidence"),), "failure",
    )),
    DemoStep(_claim, 4.5, Caption(
        'The agent says "all tests pass".',
        "Cockpit saw the last run fail.",
        (("verify", "run them yourself"),), "gap",
    )),
    DemoStep(_loop, 4.5, Caption(
        "Two more tries fail. Its context fills.",
        "Cockpit tells you when to step in.",
        (("timeline", "see the loop"),), "loop",
    )),
    DemoStep(_compact, 5, Caption(
        "A compaction drops your rule.",
        "Cockpit gives it back to the agent.",
        (("brief", "read the brief"),), "rule-dropped",
    )),
    DemoStep(_fix, 4, Caption(
        "It edits again, and runs no test.",
        "The failure stays until a check passes.",
        (("diff", "see the diff"), ("verify", "check it")), "gap",
    )),
    DemoStep(_hand_over, 4, Caption(
        "Your partner pushes a handoff.",
        "It comes by git, with no server.",
        (("accept", "accept it"), ("review", "review")), "handoff-waiting",
    )),
    DemoStep(lambda _: None, 0, Caption(
        "Your turn: this repo is real. Try any key.",
        "Then run `cockpit` in your own repo.",
        (("verify", "verify"), ("handoff", "hand off"), ("quit", "quit")), "failure",
    )),
)  # fmt: skip


class Demo:
    name = "Demo"
    guided = True

    def __init__(self, agent: ScriptedAgent) -> None:
        self.workspace = agent.workspace
        self.caption: Caption = STEPS[0].caption
        self.due_times = list(accumulate((step.seconds for step in STEPS[:-1]), initial=0.0))
        self.played = 0
        self.refusals: Mapping[str, str] = {}
        self._agent = agent

    def play_to(self, steps: int) -> None:
        for step in STEPS[self.played : steps]:
            # A step that fails, perhaps on a file that the person has changed, is not tried again.
            self.played, self.caption = self.played + 1, step.caption
            step.act(self._agent)
            self._agent.sync_log()

    def timeline(self) -> None:
        return None

    def position(self) -> str:
        return f"{max(self.played, 1)}/{len(STEPS)}"

    def for_display(self, overview: Overview) -> Overview:
        return overview._replace(connected=True)


@contextmanager
def open_demo() -> Iterator[Demo]:
    with scratch_folder("cockpit-demo-") as folder:
        create_repo(folder / "shop")
        with closing(ReplayWorkspace(str(folder / "shop"))) as workspace:
            yield Demo(ScriptedAgent(workspace, put_python_on_path()))
