"""The demo: its repo, its scripted agent and partner, and the steps that they take."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from cockpit.agents import registry
from cockpit.agents.adapter import Json
from cockpit.agents.demo_log import DemoLogWriter
from cockpit.base.clock import DAY, iso
from cockpit.base.errors import CockpitError
from cockpit.demo.player import Caption, ReplayWorkspace, scratch_folder
from cockpit.model.events import Step
from cockpit.model.views import Overview
from cockpit.repo.git import git_is_installed, run_git_as_user

# The demo's repo, and the agent and the second person who work in it.
#
# The features are imported when a step first uses them, so that the first frame comes sooner.

BRANCH = "refunds"
REFUND = "shop/refund.py"
FIRST_TRY = "return [total // parts] * parts"

_REFUND = '''\
def split_refund(total, parts):
    """A refund of `total` cents, as one payment for each of `parts` cards."""
    {body}
'''
_TESTS = """\
import unittest

from shop.refund import split_refund


class Refund(unittest.TestCase):
    def test_even_split(self):
        self.assertEqual(split_refund(1000, 2), [500, 500])

    def test_odd_cent(self):
        self.assertEqual(sum(split_refund(1000, 3)), 1000)
"""
# By path: how many days old each is, the rest of its front matter, and its text.
_ITEMS = {
    "rules/r-9k3m7q-cents.md": (9, "", "Money is whole cents, never a float"),
    "rules/r-2b6t5w-migrations.md": (
        8,
        "deny_files: [migrations/**]\n",
        "Never edit a merged migration",
    ),
    "decisions/d-1f7h4n-credit.md": (7, "", "Refund as store credit"),
    "decisions/d-8s5v3c-cards.md": (
        3,
        "supersedes: [d-1f7h4n]\nrejected: [Store credit]\n",
        "Refund to the cards that paid\n\nCustomers took store credit for a missing refund.",
    ),
    "notes/n-6g2r8y-releases.md": (5, "files: [docs/release.md]\n", "How a release is cut"),
}


def create_repo(root: Path) -> None:
    """Only what the first frame needs."""
    if not git_is_installed():
        raise CockpitError("The demo needs git, which is not on PATH.", "Install git.")
    root.mkdir()
    start_repo(root, "You")
    git(root, "symbolic-ref", "HEAD", f"refs/heads/{BRANCH}")


def _write_project(root: Path) -> None:
    files = {
        ".gitignore": "__pycache__/\n",
        "shop/__init__.py": "",
        REFUND: _REFUND.format(body=FIRST_TRY),
        "tests.py": _TESTS,
        "docs/release.md": "Tag, then publish.\n",
        "docs/refunds.md": "# Refunds\n",
    }
    for month in range(1, 13):
        rows = (f"{month}-{n:04},{n * 7919 % 9000 + 100},{n % 3 + 1}\n" for n in range(3000))
        files[f"data/refunds-{month:02}.csv"] = "order,cents,cards\n" + "".join(rows)
    for path, (days, front, text) in _ITEMS.items():
        name, created = path.partition("/")[2][:8], iso(time.time() - days * DAY)
        files[f".cockpit/{path}"] = f"---\nid: {name}\ncreated: {created}\n{front}---\n# {text}\n"
    write_files(root, files)


def start_repo(root: Path, person: str) -> None:
    git(root, "init", "--quiet", "--template=")
    with open(root / ".git" / "config", "a", encoding="utf-8") as config:
        config.write(f"[user]\nname = {person}\nemail = {person.lower()}@example.com\n")
        # Git reads the user's list of ignores even when it is told to read no settings.
        config.write(f"[core]\nexcludesFile = {os.devnull}\n[maintenance]\nauto = false\n")


def write_files(root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def commit_all(root: Path, message: str, days_ago: int = 0) -> None:
    when = iso(time.time() - days_ago * DAY)
    git(root, "add", "--all")
    git(root, "commit", "--allow-empty", "-m", message, "--date", when, GIT_COMMITTER_DATE=when)


def git(root: Path, *arguments: str, **variables: str) -> None:
    worked, output = run_git_as_user(str(root), *arguments, **variables)
    if not worked:
        cause = " ".join(output.split())
        raise CockpitError(f"The demo's `git {arguments[0]}` failed in {root}: {cause}")


def put_python_on_path() -> str:
    """Puts the running Python on PATH for the shop's tests, and returns its name."""
    folder, name = os.path.split(sys.executable)
    os.environ["PATH"] = os.pathsep.join([folder, *os.get_exec_path()])
    # Python would take an edit of the same length, in the same second, for no edit.
    os.environ.update(PYTHONDONTWRITEBYTECODE="1", PYTHON_COLORS="0")
    return name.removesuffix(".exe")


class ScriptedAgent:
    """It really edits the files and runs the tests, and logs that it did."""

    def __init__(self, workspace: ReplayWorkspace, python: str) -> None:
        self.workspace = workspace
        self.root = Path(workspace.checkout.root)
        self.log = DemoLogWriter(str(self.root.parent / "session.jsonl"), str(self.root), BRANCH)
        self._tests = f"{python} -m unittest"
        self._body = FIRST_TRY
        self._cursor: Json | None = None

    def read(self, *names: str) -> None:
        for path in (self.root / name for name in names):
            self.log.read(str(path), path.read_text(encoding="utf-8", errors="replace"))

    def study(self, *months: int) -> None:
        self.read(*(f"data/refunds-{month:02}.csv" for month in months))

    def rewrite(self, body: str) -> None:
        write_files(self.root, {REFUND: _REFUND.format(body=body)})
        self.log.edit(str(self.root / REFUND), self._body, body)
        self._body = body

    def test(self) -> None:
        """The pipe is done here, since not every system has `tail`."""
        from cockpit.sync.checks import execute

        call = self.log.start_command(f"{self._tests} 2>&1 | tail -20")
        run = execute(self._tests.split(), str(self.root), len, len)
        self.log.end_command(call, "\n".join(run.output.splitlines()[-20:]), 0)

    def start(self, occasion: str) -> None:
        """As a client does when it calls the start hook."""
        self.sync_log()
        self.log.add_context(self.workspace.delivery.at_start(self.log.session, occasion))

    def restart(self) -> None:
        self.log.leave()
        self.sync_log()
        self.log = DemoLogWriter(
            str(self.root.parent / "next-session.jsonl"), str(self.root), BRANCH
        )
        self._cursor = None
        self.start("startup")

    def sync_log(self) -> None:
        """Has the agent's own adapter read what is new in the log."""
        source = registry.log_source(self.log.agent)
        if os.path.exists(self.log.path):
            logs = source.logs_at(self.log.path)
            reader = source.reader(logs[0], self._cursor)
            self.workspace.feed(logs, reader.read())
            self._cursor = reader.cursor()


# The demo's set-up and its second person, each through the code that the commands use.

_ORIGIN = "origin.git"


def set_up(workspace: ReplayWorkspace, agent: str) -> None:
    """`cockpit init`, a first commit, and a remote beside the repo."""
    from cockpit.setup.install import apply_changes
    from cockpit.setup.plan import InitOptions, plan_setup

    root, choices = Path(workspace.checkout.root), InitOptions((agent,))
    _write_project(root)
    apply_changes(workspace.checkout, choices, plan_setup(workspace.checkout, choices))
    # On the main line, so that the branch has a base and does not look merged.
    git(root, "symbolic-ref", "HEAD", "refs/heads/main")
    commit_all(root, "Split a refund between cards", days_ago=10)
    git(root, "checkout", "-b", BRANCH)
    git(root.parent, "clone", "--bare", "--template=", root.name, _ORIGIN)
    git(root, "remote", "add", "origin", f"../{_ORIGIN}")
    git(root, "fetch")
    git(root, "remote", "set-head", "origin", "main")


def partner_hands_over(agent: ScriptedAgent) -> None:
    """In a clone of their own, on a branch of their own."""
    root = agent.root
    clone = root.parent / "partner" / root.name
    clone.mkdir(parents=True)
    start_repo(clone, "Partner")
    git(clone, "remote", "add", "origin", f"../../{_ORIGIN}")
    git(clone, "fetch")
    git(clone, "checkout", "-b", "refund-docs", f"origin/{BRANCH}")
    write_files(clone, {"docs/refunds.md": "# Refunds\n\nEach card gets its share.\n"})
    commit_all(clone, "Start on the refund guide")
    with closing(ReplayWorkspace(str(clone))) as theirs:
        theirs.catch_up()
        theirs.editor.add(
            "work",
            "Document split refunds",
            next="Say which card gets the odd cent",
            files=["docs/refunds.md"],
        )
        draft = theirs.checkpoints.draft().addressed_to("You")
        theirs.checkpoints.share(draft.with_message("The guide is half done."), commit=True)
    git(clone, "push", "origin", "HEAD")
    git(root, "fetch")


# The demo. Only the agent's part is scripted: the panes show what cockpit makes of it.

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
    agent.workspace.catch_up()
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


def _restart(agent: ScriptedAgent) -> None:
    agent.restart()
    agent.log.prompt("Continue.")
    agent.read("shop/refund.py")
    agent.log.ask("Should the odd cent go to the first card, or to the largest?")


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
        (("verify", "run them"), ("say", "tell the agent")), "gap",
    )),
    DemoStep(_loop, 4.5, Caption(
        "Two more tries fail. Its context fills.",
        "Cockpit tells you when to step in.",
        (("timeline", "see the loop"),), "loop",
    )),
    DemoStep(_compact, 5, Caption(
        "A compaction drops your rule.",
        "Cockpit gives it back to the agent.",
        (("brief", "read the brief"),), "compaction",
    )),
    DemoStep(_fix, 4, Caption(
        "It edits again, and runs no test.",
        "The failure stays until a check passes.",
        (("diff", "see the diff"), ("verify", "check it")), "gap",
    )),
    DemoStep(_restart, 5, Caption(
        'You restart it, and say only "Continue".',
        "It has the task, and asks a question.",
        (("brief", "read the brief"), ("sessions", "sessions")), "work",
    )),
    DemoStep(partner_hands_over, 4, Caption(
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
