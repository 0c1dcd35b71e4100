"""The demo's repo, and the agent and the second person who work in it.

The features are imported when a step first uses them, so that the first frame comes sooner.
"""

import os
import sys
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from cockpit.agents import registry
from cockpit.agents.adapter import Json
from cockpit.agents.demo_log import Scribe
from cockpit.base.clock import DAY, iso
from cockpit.base.errors import CockpitError
from cockpit.demo.player import ReplayWorkspace
from cockpit.repo.git import git_is_installed, run_git_as_user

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


def refund_module(body: str) -> str:
    return _REFUND.format(body=body)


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
        REFUND: refund_module(FIRST_TRY),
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
        self.log = Scribe(str(self.root.parent / "session.jsonl"), str(self.root), BRANCH)
        self._tests = f"{python} -m unittest"
        self._body = FIRST_TRY
        self._cursor: Json | None = None

    def read(self, *names: str) -> None:
        for path in (self.root / name for name in names):
            self.log.read(str(path), path.read_text(encoding="utf-8", errors="replace"))

    def study(self, *months: int) -> None:
        self.read(*(f"data/refunds-{month:02}.csv" for month in months))

    def rewrite(self, body: str) -> None:
        write_files(self.root, {REFUND: refund_module(body)})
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
        self.log.hear(self.workspace.delivery.at_start(self.log.session, occasion))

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
    commit_all(root, "Split a refund between cards", days_ago=10)
    git(root.parent, "clone", "--bare", "--template=", root.name, _ORIGIN)
    git(root, "remote", "add", "origin", f"../{_ORIGIN}")
    git(root, "fetch")


def partner_hands_over(root: Path) -> None:
    """In a clone of their own, on a branch of their own."""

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
