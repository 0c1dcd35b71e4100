"""Looks back over one or more repos, and answers a checkpoint."""

import os
from collections.abc import Sequence

from cockpit.base.clock import DAY
from cockpit.base.errors import CockpitError, UsageError
from cockpit.checkpoints.people import address_of
from cockpit.checkpoints.retention import LIFETIME_DAYS
from cockpit.checkpoints.review import (
    RepoState,
    Review,
    Reviewed,
    in_order,
    reviewed,
    silent_people,
)
from cockpit.checkpoints.scrubbing import scrub
from cockpit.checkpoints.shelf import read_shelf, time_of, with_rules
from cockpit.checkpoints.since import start_of
from cockpit.model.checkpoints import Checkpoint, Judgement
from cockpit.model.items import Problem
from cockpit.repo import porcelain
from cockpit.repo.checkout import Checkout, find_checkout
from cockpit.repo.standing import last_fetch
from cockpit.workspace.actions.trust import require_person
from cockpit.workspace.teamwork.writing import (
    Saved,
    blank,
    check_can_commit,
    share_answer,
    unsent_answers,
    write_answer,
)
from cockpit.workspace.workspace import Workspace


def review(folders: Sequence[str], since: str, now: float, *, fetch: bool = False) -> Review:
    """Writes nothing but what `fetch` brings. Each repo takes at most seven git processes."""
    start = start_of(since, now)
    checkouts = {one.root: one for one in map(find_checkout, folders)}
    names = [os.path.basename(root) for root in checkouts]
    repos, recent, waiting = [], [], []
    for name, checkout in zip(names, checkouts.values(), strict=True):
        label = name if names.count(name) == 1 else checkout.root
        state, everything = _look_at(checkout, label, start, fetch)
        repos.append(state)
        for one in everything:
            if time_of(one.checkpoint) >= start:
                recent.append(one)
            elif time_of(one.checkpoint) > now - LIFETIME_DAYS * DAY:
                waiting += [one] * any(concern.worry == "handoff" for concern in one.concerns)
    return Review(start, now, tuple(repos), in_order(recent), in_order(waiting))


def find_checkpoint(folders: Sequence[str], prefix: str) -> tuple[str, Checkpoint]:
    """The top folder of the first repo that has it, and the checkpoint."""
    errors = []
    for checkout in map(find_checkout, folders):
        try:
            shelf = read_shelf(checkout)
            return checkout.root, with_rules(checkout, shelf, shelf.find(prefix))
        except CockpitError as error:
            errors.append(error)
    raise errors[0]


def answer(
    workspace: Workspace,
    prefix: str,
    verdict: Judgement,
    comment: str | None = None,
    *,
    commit: bool = False,
) -> Saved:
    """Writes the review on the branch that is checked out, whichever the checkpoint is on."""
    require_person(workspace.actor, "approve a checkpoint or request changes")
    comment = scrub(comment or "", workspace.checkout.root).strip()
    if verdict == "changes-requested" and not comment:
        raise UsageError("A request for changes needs a comment.", "Say what to change, with -m.")
    subject = read_shelf(workspace.checkout).find(prefix)
    if not subject.tells_of_work:
        raise CockpitError(f"{subject.id} is not a checkpoint or a handoff, so it takes no review.")
    if commit:
        check_can_commit(workspace.checkout)
    reply = blank(workspace, "review")._replace(
        verdict=verdict, to=address_of(subject.person), message=comment
    )
    written = write_answer(workspace, reply, subject, commit=commit)
    return share_answer(workspace, written, commit=commit)


def commit_answers(workspace: Workspace) -> Saved:
    """Commits every answer that is still unsent, and returns the newest."""
    require_person(workspace.actor, "commit a review")
    check_can_commit(workspace.checkout)
    unsent = unsent_answers(workspace)
    if not unsent:
        raise UsageError(
            "No answer is waiting to be committed.",
            "Write one with --approve or --request-changes.",
        )
    return share_answer(workspace, unsent[-1], commit=True)


def _look_at(
    checkout: Checkout, name: str, start: float, fetch: bool
) -> tuple[RepoState, list[Reviewed]]:
    root, in_git = checkout.root, checkout.git_folder is not None
    has_remote = in_git and bool(porcelain.remotes(root))
    problems = [] if in_git else [Problem(root, "it is not a git repo, so it has no branches.")]
    if fetch and has_remote and (cause := porcelain.fetch(root)):
        problems.append(Problem("git fetch", f"it failed, so this may be out of date: {cause}"))
    shelf = read_shelf(checkout)
    everything = list(reviewed(shelf, name))
    recent = [one for one in everything if time_of(one.checkpoint) >= start]
    silent = silent_people(porcelain.commits_by_person(root, start), recent) if in_git else ()
    problems += shelf.problems
    return RepoState(
        name, root, has_remote, last_fetch(checkout), silent, tuple(problems)
    ), everything
