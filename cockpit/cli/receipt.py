"""receipt."""

from argparse import ArgumentParser, Namespace

from cockpit.checkpoints.receipt_text import receipt_json, receipt_markdown, summary
from cockpit.cli.command import Subcommand, open_workspace, show, show_json, tell
from cockpit.store.editor import require_person


def _receipt(options: Namespace) -> int:
    workspace = open_workspace(options)
    receipts = workspace.checkpoints.receipts
    for path in options.accept:
        require_person(workspace.actor, "accept a weakened check")
        receipts.accept(path, options.base, workspace.editor)
    receipt = receipts.make(options.base)
    if options.json:
        show_json(receipt_json(receipt))
    else:
        show(receipt_markdown(receipt))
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


def _options(parser: ArgumentParser) -> None:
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
    "receipt": Subcommand(
        "Print what was really tested, for a pull request.",
        _receipt,
        _options,
        details="It reads this clone's logs and the branch's checkpoints, and quotes no prompt.",
        example="cockpit receipt | gh pr create --title Refunds --body-file -",
    )
}
