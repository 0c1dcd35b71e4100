"""review."""

import os
import sys
import time
from argparse import ArgumentParser, Namespace

from cockpit.base.errors import UsageError
from cockpit.checkpoints.file_format import body_and_rules
from cockpit.checkpoints.review import find_checkpoint, review, start_of
from cockpit.checkpoints.review_report import (
    checkpoint_json,
    review_json,
    review_markdown,
    review_text,
)
from cockpit.checkpoints.writer import Saved
from cockpit.cli.checkpoint import add_commit_option, report_saved
from cockpit.cli.command import Subcommand, open_workspace, show, show_json, tell
from cockpit.model.checkpoints import Judgement
from cockpit.repo.checkout import find_checkout


def _review(options: Namespace) -> None:
    folders = [os.path.join(options.folder, repo) for repo in options.repos] or [options.folder]
    if options.approve is not None:
        _answer(options, folders, options.approve, "approved")
    elif options.request_changes is not None:
        _answer(options, folders, options.request_changes, "changes-requested")
    elif options.message:
        raise UsageError("-m goes with --approve or --request-changes.")
    elif options.commit:
        if options.show is not None or folders[1:]:
            raise UsageError("--commit by itself takes one repo, and no --show.")
        options.folder = folders[0]
        _report(options, open_workspace(options, catch_up=False).checkpoints.commit_answers())
    elif options.show is not None:
        checkpoint = find_checkpoint(folders, options.show)[1]
        if options.json:
            show_json(checkpoint_json(checkpoint))
        else:
            show(body_and_rules(checkpoint))
    elif sys.stdin.isatty() and sys.stdout.isatty() and not (options.json or options.markdown):
        _open_screen(options, folders)
    else:
        _look_back(options, folders)


def _open_screen(options: Namespace, folders: list[str]) -> None:
    # A mistyped period or folder is said here, before the screen takes the terminal.
    start_of(options.since, time.time())
    roots = tuple(find_checkout(folder).root for folder in folders)
    from cockpit.tui.app import run_panes
    from cockpit.tui.present.state import ReviewOptions

    options.folder = folders[0]
    workspace = open_workspace(options, catch_up=False)
    run_panes(workspace, review=ReviewOptions(roots, options.since, options.fetch))


def _look_back(options: Namespace, folders: list[str]) -> None:
    found = review(folders, options.since, time.time(), fetch=options.fetch)
    if options.json:
        show_json(review_json(found))
        return
    show(review_markdown(found) if options.markdown else review_text(found))
    if not options.fetch and any(repo.has_remote for repo in found.repos):
        tell("This is as of the last fetch. Pass --fetch to get what has been pushed since.")


def _answer(options: Namespace, folders: list[str], prefix: str, verdict: Judgement) -> None:
    options.folder, subject = find_checkpoint(folders, prefix)
    workspace = open_workspace(options, catch_up=False)
    saved = workspace.checkpoints.write_review(
        subject.id, verdict, options.message, commit=options.commit
    )
    _report(options, saved)


def _report(options: Namespace, saved: Saved) -> None:
    report_saved(saved)
    if options.json:
        show_json(checkpoint_json(saved.checkpoint) | {"reach": saved.reach})


def _options(parser: ArgumentParser) -> None:
    parser.add_argument("repos", metavar="REPO", nargs="*", help="folders; this repo by default")
    parser.add_argument(
        "--since", metavar="WHEN", default="today", help="today, yesterday, 3d, or a date"
    )
    parser.add_argument("--fetch", action="store_true", help="fetch each repo first")
    parser.add_argument("--markdown", action="store_true", help="print markdown")
    one = parser.add_mutually_exclusive_group()
    one.add_argument("--show", metavar="ID", help="print one checkpoint, from whichever branch")
    one.add_argument("--approve", metavar="ID", help="approve a checkpoint")
    one.add_argument("--request-changes", metavar="ID", help="ask for changes, which -m gives")
    parser.add_argument("-m", "--message", metavar="TEXT", help="a comment for the author's agent")
    add_commit_option(parser)


COMMANDS = {
    "review": Subcommand(
        "Look back over the team's checkpoints, and answer them.",
        _review,
        _options,
        details="It reads local and remote-tracking branches, and checks nothing out.",
        example="cockpit review --fetch --since yesterday ../shop ../billing",
    ),
}
