"""undo, redo, restore and log."""

import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator

from cockpit.base.clock import epoch
from cockpit.base.text import one_line, plural
from cockpit.checkpoints.review import start_of
from cockpit.cli.command import (
    Subcommand,
    agreed,
    item_row,
    open_workspace,
    show,
    show_json,
    tell,
)
from cockpit.model.views import item_json
from cockpit.store.undo import REDO, SKIP, UNDO
from cockpit.workspace.timeline import JournalRow, journal_rows


def _restore(options: Namespace) -> None:
    editor = open_workspace(options).editor
    lost = editor.lost(*options.ids)
    if not options.json:
        show("\n".join(map(item_row, lost)))
    restored = []
    if not lost:
        tell("Nothing is lost.")
    elif options.ids or agreed(options, f"Restore {plural(len(lost), 'item')}?"):
        restored = editor.restore([item.id for item in lost])
        tell(f"Restored {plural(len(restored), 'item')}.")
    if options.json:
        show_json([item_json(item) for item in restored])


def _reverse(options: Namespace, how: str) -> None:
    entry = open_workspace(options, observe=False).editor.reverse(how)
    ids = [change.id for change in entry.changes]
    if options.json:
        show_json({"action": entry.action, "time": entry.time, "ids": ids})
        return
    done = {UNDO: "Undid", REDO: "Redid", SKIP: "Passed over"}[how]
    others = f" and {len(ids) - 1} more" if len(ids) > 1 else ""
    tell(f'{done} `{entry.action}` of {ids[-1]}, "{entry.changes[-1].title}"{others}.')


# log.

_DEFAULT_ROWS = 50


def _log_options(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", nargs="?", help="only what concerns this item")
    parser.add_argument("--since", metavar="WHEN", help="today, yesterday, 3d or a date")
    parser.add_argument("--session", metavar="ID", help="only what concerns this session")
    parser.add_argument(
        "-n",
        "--limit",
        metavar="N",
        type=_row_count,
        help=f"the latest N (default {_DEFAULT_ROWS}; 0 for all)",
    )


def _row_count(word: str) -> int:
    if not word.isdecimal():
        raise ArgumentTypeError(f"{word!r} is not a number of rows")
    return int(word)


def _log(options: Namespace) -> None:
    workspace = open_workspace(options)
    since = start_of(options.since, workspace.clock()) if options.since else None
    limit = (
        _DEFAULT_ROWS if options.limit is None and not (options.json or since) else options.limit
    )
    rows = journal_rows(
        workspace.store, since=since, session=options.session, item=options.id, limit=limit
    )
    if options.json:
        show_json([row._asdict() | {"fields": [f._asdict() for f in row.fields]} for row in rows])
    elif rows:
        show("\n".join(line for row in rows for line in _lines(row)))
    else:
        tell("The journal holds nothing like that.")


def _lines(row: JournalRow) -> Iterator[str]:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(epoch(row.time) or 0))
    who = {"guard": "guard", "told": "cockpit"}.get(row.topic, row.actor)
    parts = (
        f"{who} ({row.author})" if row.author else who,
        row.action,
        row.items[0] if row.topic == "change" else row.boundary,
        row.session and f"[{row.session[:8]}]",
        row.summary,
    )
    yield f"{when}  {'  '.join(one_line(part) for part in parts if part)}"
    if row.subject:
        yield f"    on: {row.subject}"
    for field in row.fields:
        yield f"    {field.name}: {field.text}"


COMMANDS = {
    "undo": Subcommand(
        "Reverse your last action, further back each time.",
        lambda options: _reverse(options, SKIP if options.skip else UNDO),
        lambda parser: parser.add_argument(
            "--skip", action="store_true", help="pass over an action that cannot be undone"
        ),
        details="It refuses if those fields have changed since.",
    ),
    "restore": Subcommand(
        "Bring back uncommitted items whose files were removed.",
        _restore,
        lambda parser: parser.add_argument("ids", metavar="ID", nargs="*", help="just these"),
        details="The journal remembers what `git clean`, `git stash -u` or `rm` took away.",
    ),
    "redo": Subcommand("Reverse the last undo.", lambda options: _reverse(options, REDO)),
    "log": Subcommand(
        "Show who changed what, what sessions were told and what guards answered.",
        _log,
        _log_options,
        example="cockpit log --since yesterday",
    ),
}
