"""checkpoint, handoff, accept, review and receipt."""

import os
import sys
import time
from argparse import ArgumentParser, Namespace

from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.external_editor import edited
from cockpit.base.text import one_line, plural
from cockpit.checkpoints.draft import CheckpointDraft, opening_message
from cockpit.checkpoints.file_format import body_and_rules
from cockpit.checkpoints.receipt_text import receipt_json, receipt_markdown, summary
from cockpit.checkpoints.review import find_checkpoint, review, start_of
from cockpit.checkpoints.review_text import (
    checkpoint_json,
    review_json,
    review_markdown,
    review_text,
)
from cockpit.checkpoints.share import Preview
from cockpit.checkpoints.writer import Saved
from cockpit.cli.command import (
    ID_HELP,
    Subcommand,
    agreed,
    can_open_panes,
    open_workspace,
    prompt_line,
    show,
    show_json,
    show_result,
    tell,
    write,
)
from cockpit.evidence.session_notes import REQUEST
from cockpit.model.checkpoints import CONSTRAINTS, SAID, Entry, Judgement
from cockpit.repo.checkout import find_checkout
from cockpit.store.editor import require_person
from cockpit.workspace.workspace import Workspace

_REACH_TEXTS = {
    "local": "It stays on this machine.",
    "not committed": "It is not committed and not pushed.",
    "not pushed": "It is committed, and not pushed.",
    "pushed": "It is pushed.",
}


def _report_saved(saved: Saved) -> None:
    for warning in saved.warnings:
        tell(f"Warning: {warning}")
    tell(f"{saved.checkpoint.id} is in {saved.checkpoint.path}. {_REACH_TEXTS[saved.reach]}")


def _add_commit_option(parser: ArgumentParser) -> None:
    parser.add_argument("--commit", action="store_true", help="commit cockpit's own files, only")


def _checkpoint(options: Namespace) -> int | None:
    if options.request:
        return _print(options, REQUEST)
    workspace = open_workspace(options)
    if options.list:
        return _list(options, workspace)
    if options.opening:
        newest = next(iter(workspace.checkpoints.on_branch()), None)
        if newest is None:
            raise CockpitError("This branch has no checkpoint.", "Run `cockpit checkpoint`.")
        return _print(options, opening_message(newest[0]))
    draft = workspace.checkpoints.draft()
    if not options.json and (about := workspace.sync.session(draft.checkpoint.session)):
        tell(f"This is about {about.agent} session {about.id[:8]}.")
    return _edit_and_share(options, workspace, draft)


def _handoff(options: Namespace) -> int | None:
    workspace = open_workspace(options)
    draft = workspace.checkpoints.draft(handoff=True).addressed_to(options.to)
    if options.wip:
        options.commit, draft = True, workspace.checkpoints.with_wip(draft)
    return _edit_and_share(options, workspace, draft)


def _print(options: Namespace, text: str) -> int:
    show_result(options, {"text": text}, text)
    return 0


def _list(options: Namespace, workspace: Workspace) -> int:
    found = workspace.checkpoints.on_branch()
    if options.json:
        show_json([checkpoint_json(one) | {"reach": reach} for one, reach in found])
        return 0
    for one, reach in found:
        show(f"{one.id}  {one.type:10}  {reach:13}  {one_line(one.headline, 80)}\n    {one.path}")
    if not found:
        tell("This branch has no checkpoint.")
    return 0


def _edit_and_share(options: Namespace, workspace: Workspace, draft: CheckpointDraft) -> int | None:
    draft = (draft.without_offers() if options.no_offers else draft).with_message(options.message)
    if not options.no_offers:
        draft = _with_ticked_offers(options, draft)
    if not options.edit:
        return _share(options, workspace, draft)
    require_person(workspace.actor, "edit a checkpoint's draft")
    with edited(draft.text, "checkpoint") as text:
        return _share(options, workspace, draft.edited(text))


def _with_ticked_offers(options: Namespace, draft: CheckpointDraft) -> CheckpointDraft:
    """`--yes` agrees to the draft, and ticks nothing."""
    unticked = [offer for offer in draft.offers if not draft.includes(offer)]
    if unticked and (options.yes or options.dry_run or not sys.stdin.isatty()):
        tell(
            f"Not shared: {plural(len(unticked), 'line')} of your later messages and answers. "
            "In a terminal, and without --yes, you choose among them."
        )
        return draft
    messages = [offer for offer in unticked if offer.section == SAID]
    for offer in unticked:
        what = "limit" if offer.section == CONSTRAINTS else "decision"
        if offer not in messages and agreed(options, f'Share as a {what}: "{offer.text}"?'):
            draft = draft.toggled(offer)
    for offer in _choose_messages(messages):
        draft = draft.toggled(offer)
    return draft


def _choose_messages(messages: list[Entry]) -> list[Entry]:
    if not messages:
        return []
    tell("You also said:")
    numbered = {str(number): one for number, one in enumerate(messages, 1)}
    for number, one in numbered.items():
        tell(f"{number}. {one.text}")
    while True:
        answer = prompt_line("Share which? Numbers, `all`, or Enter for none:")
        words = set(answer.replace(",", " ").split()) - {"n", "no", "none"}
        if words == {"all"}:
            return messages
        if words <= numbered.keys():
            return [one for number, one in numbered.items() if number in words]
        tell(f"Give numbers from 1 to {len(messages)}.")


def _may_commit(options: Namespace, workspace: Workspace) -> bool:
    """For the commands that have no preview. With no terminal, it warns and goes on."""
    if not (options.commit and (warning := workspace.checkpoints.commit_warning())):
        return True
    tell(f"Warning: {warning}")
    if not sys.stdin.isatty() or agreed(options, "Commit here?"):
        return True
    tell("Nothing was written.")
    return False


def _share(options: Namespace, workspace: Workspace, draft: CheckpointDraft) -> int | None:
    shown = workspace.checkpoints.preview(draft, commit=options.commit)
    if not options.json:
        show(_preview_text(shown))
    elif not (options.yes or options.dry_run):
        write(f"{_preview_text(shown)}\n", sys.stderr)
    for warning in shown.warnings:
        tell(f"Warning: {warning}")
    checkpoint, reach = draft.checkpoint, None
    if not options.dry_run:
        verb = "Write and commit" if options.commit else "Write"
        count = len(shown.files + shown.also_committed) + len(shown.wip)
        if not agreed(options, f"{verb} {plural(count, 'file')}?"):
            tell("Nothing was written.")
            return 1
        saved = workspace.checkpoints.share(draft, commit=options.commit, seen=shown)
        checkpoint, reach = saved.checkpoint, saved.reach
        _report_saved(saved)
    if options.json:
        files = [file.path for file in shown.files]
        extras = {"reach": reach, "files": files, "warnings": shown.warnings, "wip": shown.wip}
        show_json(checkpoint_json(checkpoint) | extras | {"opening": opening_message(checkpoint)})
    elif reach and checkpoint.type == "checkpoint":
        show(f"\nTo open a fresh session:\n\n{opening_message(checkpoint)}")
    return None


def _preview_text(shown: Preview) -> str:
    texts = [f"==> {one.path}\n{one.text}" for one in shown.files + shown.also_committed]
    if shown.wip:
        texts += ["==> Work in progress, committed too", *map(one_line, shown.wip)]
    return "\n".join(texts)


def _accept(options: Namespace) -> int | None:
    workspace = open_workspace(options)
    if not _may_commit(options, workspace):
        return 1
    accepted = workspace.checkpoints.accept(options.id, commit=options.commit)
    subject, saved = accepted.subject, accepted.acceptance
    extras = {"acceptance": checkpoint_json(saved.checkpoint), "warnings": saved.warnings}
    show_result(options, checkpoint_json(subject) | extras, body_and_rules(subject))
    done = "You had already accepted" if accepted.again else "Accepted"
    tell(f"{done} {subject.id}, with {plural(len(accepted.items), 'item')} for your agent's brief.")
    _report_saved(saved)
    return None


def _drafting_options(parser: ArgumentParser) -> None:
    parser.add_argument("-m", "--message", metavar="TEXT", help="a few words of your own")
    _add_commit_option(parser)
    parser.add_argument("--edit", action="store_true", help="open the draft in $EDITOR first")
    parser.add_argument("--dry-run", action="store_true", help="only show what would be shared")
    parser.add_argument(
        "--no-offers",
        action="store_true",
        help="leave out workarounds, and offer none of your words",
    )


def _checkpoint_options(parser: ArgumentParser) -> None:
    _drafting_options(parser)
    instead = parser.add_mutually_exclusive_group()
    for flag, purpose in (
        ("--request", "print a request for the agent's hypothesis, decisions and dead ends"),
        ("--opening", "print the newest checkpoint's opening message for a fresh session"),
        ("--list", "list this branch's checkpoints, and which are not pushed"),
    ):
        instead.add_argument(flag, action="store_true", help=purpose)


def _handoff_options(parser: ArgumentParser) -> None:
    parser.add_argument("--to", metavar="NAME", help="a name, a first name, a handle or an address")
    parser.add_argument(
        "--wip", action="store_true", help="commit the uncommitted work too; implies --commit"
    )
    _drafting_options(parser)


def _accept_options(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", nargs="?", help=ID_HELP)
    _add_commit_option(parser)


# review.


def _review(options: Namespace) -> int | None:
    folders = [os.path.join(options.folder, repo) for repo in options.repos] or [options.folder]
    if options.approve is not None:
        return _write_review(options, folders, options.approve, "approved")
    if options.request_changes is not None:
        return _write_review(options, folders, options.request_changes, "changes-requested")
    if options.message:
        raise UsageError("-m goes with --approve or --request-changes.")
    if options.commit:
        if options.show is not None or folders[1:]:
            raise UsageError("--commit by itself takes one repo, and no --show.")
        options.folder = folders[0]
        workspace = open_workspace(options, catch_up=False)
        if not _may_commit(options, workspace):
            return 1
        _report_review(options, workspace.checkpoints.commit_answers())
    elif options.show is not None:
        checkpoint = find_checkpoint(folders, options.show)[1]
        show_result(options, checkpoint_json(checkpoint), body_and_rules(checkpoint))
    elif can_open_panes(options) and not options.markdown:
        _open_screen(options, folders)
    else:
        _print_review(options, folders)
    return None


def _open_screen(options: Namespace, folders: list[str]) -> None:
    # A mistyped period or folder is said here, before the screen takes the terminal.
    start_of(options.since, time.time())
    roots = tuple(find_checkout(folder).root for folder in folders)
    # Imported late, as it loads Textual.
    from cockpit.tui.app import run_panes
    from cockpit.tui.present.state import ReviewOptions

    options.folder = folders[0]
    workspace = open_workspace(options, catch_up=False)
    run_panes(workspace, review=ReviewOptions(roots, options.since, options.fetch))


def _print_review(options: Namespace, folders: list[str]) -> None:
    found = review(folders, options.since, time.time(), fetch=options.fetch)
    if options.json:
        show_json(review_json(found))
        return
    show(review_markdown(found) if options.markdown else review_text(found))
    if not options.fetch and any(repo.has_remote for repo in found.repos):
        tell("This is as of the last fetch. Pass --fetch to get what has been pushed since.")


def _write_review(options: Namespace, folders: list[str], prefix: str, verdict: Judgement) -> int:
    options.folder, subject = find_checkpoint(folders, prefix)
    workspace = open_workspace(options, catch_up=False)
    if not _may_commit(options, workspace):
        return 1
    saved = workspace.checkpoints.write_review(
        subject.id, verdict, options.message, commit=options.commit
    )
    _report_review(options, saved)
    return 0


def _report_review(options: Namespace, saved: Saved) -> None:
    _report_saved(saved)
    if options.json:
        show_json(checkpoint_json(saved.checkpoint) | {"reach": saved.reach})


def _review_options(parser: ArgumentParser) -> None:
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
    _add_commit_option(parser)


# receipt.


def _receipt(options: Namespace) -> int:
    workspace = open_workspace(options)
    receipts = workspace.checkpoints.receipts
    for path in options.accept:
        receipts.accept(path, options.folder, options.base, workspace.editor)
    receipt = receipts.make(options.base)
    show_result(options, receipt_json(receipt), receipt_markdown(receipt))
    if options.accept:
        tell("Accepted. CI learns of it from your next `cockpit checkpoint --commit`.")
    if not options.check or receipt.verdict == "verified":
        return 0
    tell(f"The verdict is {receipt.verdict}. {summary(receipt)}")
    if receipt.unaccepted:
        tell("If a weakening was meant, a person can run `cockpit receipt --accept PATH`.")
    if receipt.untested or receipt.failures:
        tell("Once the checks pass, `cockpit checkpoint --commit` puts that on record for CI.")
    return 1


def _receipt_options(parser: ArgumentParser) -> None:
    parser.add_argument("--base", metavar="REF", help="what to compare with; the default branch")
    parser.add_argument("--check", action="store_true", help="exit 1 unless it is verified")
    parser.add_argument(
        "--accept",
        metavar="PATH",
        action="append",
        default=[],
        help="say, in your name, that this file's checks were weakened on purpose",
    )


COMMANDS = {
    "checkpoint": Subcommand(
        "Write down where the work stands.",
        _checkpoint,
        _checkpoint_options,
        details="It is drafted from the evidence, shown, and written once you agree.",
        example='cockpit checkpoint -m "Rounding is half done" --commit',
    ),
    "handoff": Subcommand(
        "Hand the work to a partner.",
        _handoff,
        _handoff_options,
        details="It shows exactly what will be shared, and warns of code that they will not get.",
        example="cockpit handoff --to partner@example.com --commit",
    ),
    "accept": Subcommand(
        "Take over a handoff, or take in a review.",
        _accept,
        _accept_options,
        details="With no id, the one that is waiting. Your agent's next brief has it.",
    ),
    "review": Subcommand(
        "Look back over the team's checkpoints, and answer them.",
        _review,
        _review_options,
        details="It reads local and remote-tracking branches, and checks nothing out.",
        example="cockpit review --fetch --since yesterday ../shop ../billing",
    ),
    "receipt": Subcommand(
        "Print what was really tested, for a pull request.",
        _receipt,
        _receipt_options,
        details="It reads this clone's logs and the branch's checkpoints, and quotes no prompt.",
        example="cockpit receipt | gh pr create --title Refunds --body-file -",
    ),
}
