"""What a shell line ran, and what really came of it."""

from typing import Literal, NamedTuple

Outcome = Literal["passed", "failed", "unknown"]
CheckKind = Literal["test", "build", "lint", "types"]


class Check(NamedTuple):
    """One test, build, lint or type check within a shell line."""

    kind: CheckKind
    runner: str
    """The tool or task, the same however it was launched: `pytest`, `go test`, `task:test`."""
    folder: str
    """Where it ran, relative to the repo; "" is the top."""
    command: str
    """A line that runs just this check again from the top of the repo, with its set-up."""
    targets: tuple[str, ...] = ()
    """Files and folders that it was pointed at, relative to the repo. Empty: all of `folder`."""
    selectors: tuple[str, ...] = ()
    """What narrowed it further: test names, `-k` and `-run` patterns, markers."""
    setup: tuple[str, ...] = ()
    """What prepared or wrapped it: `A=1`, `source .venv/bin/activate`, `uv run`, `mise exec`."""
    tree: Literal["working", "stashed", "outside"] = "working"
    """The code that it ran on. Only `working` says anything about the working tree."""
    language: str | None = None
    """What the runner handles: `python`, `js`, `go`. None where it could be anything."""
    packages: tuple[str, ...] = ()
    """The workspace members that it was confined to, by name: `--filter web`, `-p core`."""
    extras: tuple[str, ...] = ()
    """What made it run more than it does by default: `-tags=integration`, `--all-features`."""
    recursive: bool = True
    """False where a folder stands for its own files alone, as in `go test ./api`."""
    includes: tuple[str, ...] = ()
    """For a task, the runners that it is known to run over all of `folder`: `tsc`, `task:lint`."""


class CheckResult(NamedTuple):
    check: Check
    outcome: Outcome
    failing: tuple[str, ...] = ()
    """The names of the failing tests, or the places of the errors."""
    error: str | None = None
    """The first useful error line, redacted."""
    summary: str | None = None
    """The runner's own closing line, redacted."""
    skipped: tuple[str, ...] = ()
    """The tests that the output names as skipped, ignored or pending."""
    ran: int | None = None
    """How many tests passed or failed, where the output counts them."""
    left_out: int = 0
    """How many tests the output counts as skipped, deselected or filtered out, named or not."""

    @property
    def ran_nothing(self) -> bool:
        """The one closing line that gives no outcome is the one that says no test was found."""
        return self.outcome == "unknown" and self.summary is not None


Trouble = Literal["check", "environment", "probe", "slip", "other"]


class Verdict(NamedTuple):
    """The judgement on one whole shell line."""

    outcome: Outcome
    checks: tuple[CheckResult, ...] = ()
    trouble: Trouble | None = None
    """For a failure, its sort. A `probe` found nothing and a `slip` was mistyped: both noise."""
    error: str | None = None
    writes: tuple[str, ...] = ()
    """Files in the repo that the line plainly changed: `sed -i`, `>`, `rm`, `mv`."""
    deleted: tuple[str, ...] = ()
    """Those of `writes` that it removed or moved away. Either may name a folder."""
    restored: tuple[str, ...] = ()
    """Files and folders put back by `git restore` or `git checkout --`; "" is the whole repo."""
    commits: bool = False
    """Whether the line holds a `git commit`, whatever came of it."""
    skipped_hooks: bool = False
    wrong_path: str | None = None
    """The path that a failure's output says is not there, as the command spelled it."""
    missing_program: str | None = None
    culprit: str | None = None
    """The part of the line that failed, redacted, where that can be told."""
    masked: bool = False
    """For a line with no check: it finished and shows no failure, but its status was hidden."""
