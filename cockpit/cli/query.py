"""list, show, search and brief."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Mapping, Sequence

from cockpit.base.text import one_line
from cockpit.cli.command import (
    ID_HELP,
    Subcommand,
    item_row,
    kind_named,
    open_workspace,
    show,
    show_json,
    tell,
)
from cockpit.model.briefs import Brief, Ruling
from cockpit.model.items import CLAIMED_NEXT, KINDS, Item
from cockpit.model.views import brief_json, item_json

_DETAILS = (
    "branch", "files", "next", "check", "done_when", "link", "command", "error", "area", "attempts",
    "workaround", "rejected", "supersedes", "deny_files", "deny_commands", "tags", "brief",
    "origin", "author", "created", "confirmed", "path",
)  # fmt: skip


def _item_details(item: Item) -> Iterator[str]:
    yield item.title
    yield f"{item.id} · {item.kind} · {item.status} · {item.source}" + " · private" * item.private
    if item.body:
        yield f"\n{item.body}"
    yield ""
    for name in _DETAILS:
        if value := getattr(item, name):
            text = ", ".join(value) if isinstance(value, tuple) else str(value)
            claimed = " (claimed)" if name == "next" and CLAIMED_NEXT in item.tags else ""
            yield f"{name.replace('_', ' ')}: {one_line(text)}{claimed}"
    for seen in item.evidence:
        session = seen.session and f"session {seen.session[:8]}"
        where = (seen.time, seen.agent, session, seen.line and f"line {seen.line}")
        yield f"\nobserved {' · '.join(part for part in where if part)}"
        if seen.command:
            yield f"  $ {one_line(seen.command)}"
        if seen.quote:
            yield f"  > {one_line(seen.quote)}"


def _list(options: Namespace) -> None:
    workspace = open_workspace(options)
    known: Sequence[Item] = workspace.items_in_view
    if options.worktrees:
        from cockpit.workspace.overview import items_in_clone  # start-up cost

        known = items_in_clone(workspace)
    items = [one for one in known if (options.all or one.live) and options.kind in (None, one.kind)]
    items.sort(key=lambda item: KINDS.index(item.kind))
    if options.json:
        show_json([item_json(item) for item in items])
    elif items:
        show("\n".join(map(item_row, items)))
    else:
        tell("Nothing here yet. `cockpit add KIND TITLE` adds an item.")
    for problem in workspace.item_problems:
        tell(f"{problem.path}: {problem.message}")


def _list_options(parser: ArgumentParser) -> None:
    parser.add_argument("kind", metavar="KIND", nargs="?", type=kind_named, help=", ".join(KINDS))
    parser.add_argument("--all", action="store_true", help="closed and superseded items too")
    parser.add_argument("--worktrees", action="store_true", help="other worktrees' items too")


def _search(options: Namespace) -> None:
    workspace = open_workspace(options)
    found = workspace.search(" ".join(options.text))
    endings = workspace.past_work.endings(found)
    if options.json:
        show_json([item_json(item) | {"ending": endings.get(item.id)} for item in found])
    elif found:
        rows = (item_row(one) + f" ({endings.get(one.id)})" * (one.id in endings) for one in found)
        show("\n".join(rows))
    else:
        tell("Nothing matches.")


def _show(options: Namespace) -> None:
    # Imported late, as the other commands here start faster without them.
    from cockpit.brief.select import shows_trust, trust
    from cockpit.brief.task_record import in_full

    workspace = open_workspace(options)
    item = workspace.find(options.id)
    rating = trust(item, workspace.item_use().get(item.id))
    task = workspace.sync.task(item)
    record = in_full(task) if task else {}
    if options.json:
        show_json(item_json(item) | {"trust": rating._asdict(), "task": record or None})
    else:
        # An observed body is an excerpt of the record.
        repeats = record and item.is_as_observed
        show("\n".join(_item_details(item._replace(body="") if repeats else item)))
        for name, texts in record.items():
            show("\n  ".join((f"\n{name}:", *(text.replace("\n", "\n    ") for text in texts))))
        if shows_trust(item):
            show(f"\ntrust {rating.score} of 100: {', '.join(rating.reasons)}")


def _brief_options(parser: ArgumentParser) -> None:
    parser.add_argument("--task", metavar="TEXT", help="rank the items for this task")
    parser.add_argument("--budget", metavar="N", type=_tokens, help="the most tokens to spend")
    parser.add_argument("--explain", action="store_true", help="say what became of each item")


def _tokens(word: str) -> int:
    if not word.isdecimal() or not int(word):
        raise ArgumentTypeError(f"{word!r} is not a number of tokens above 0")
    return int(word)


def _brief(options: Namespace) -> None:
    workspace = open_workspace(options)
    briefs, subfolder = workspace.briefs, workspace.subfolder
    if options.task or options.budget:
        prepared = briefs.compile(options.task, options.budget, subfolder=subfolder)
    else:
        prepared = briefs.current(subfolder)
    brief = prepared.brief
    exact = 0
    if options.explain:
        from cockpit.brief.tokenizer import exact_tokens  # loads a vocabulary

        exact = exact_tokens(brief.text)
    if options.json:
        explained = {"exact_tokens": exact, "rulings": [one._asdict() for one in brief.rulings]}
        show_json(brief_json(brief) | (explained if options.explain else {}))
    else:
        show(brief.text)
        if options.explain:
            items = briefs.inputs(subfolder=subfolder)[0]
            show("\n".join(_explanation(brief, exact, {item.id: item.title for item in items})))
    for warning in prepared.warnings:
        tell(warning)


def _explanation(brief: Brief, exact: int, titles: Mapping[str, str]) -> Iterator[str]:
    yield f"\n---\n{exact} tokens by o200k_base; estimated {brief.tokens}; budget {brief.budget}."
    by_item: dict[str, list[Ruling]] = {}
    for ruling in brief.rulings:
        by_item.setdefault(ruling.id, []).append(ruling)
    for heading, kept in (("In the brief", True), ("Left out", False)):
        chosen = {item_id: steps for item_id, steps in by_item.items() if steps[-1].kept == kept}
        yield f"\n{heading} ({len(chosen)})"
        for item_id, steps in chosen.items():
            yield f"  {item_id}  {titles.get(item_id, '')}"
            for ruling in steps:
                cost = f" ({ruling.tokens} tokens)" if ruling.tokens else ""
                yield f"      {ruling.stage:8} {ruling.why}{cost}"


COMMANDS = {
    "brief": Subcommand(
        "Print what an agent is told at its start.",
        _brief,
        _brief_options,
        example='cockpit brief --task "partial refunds" --explain',
    ),
    "list": Subcommand("List the open items.", _list, _list_options, example="cockpit list rule"),
    "show": Subcommand(
        "Show one item, with the evidence for it.",
        _show,
        lambda parser: parser.add_argument("id", metavar="ID", help=ID_HELP),
    ),
    "search": Subcommand(
        "Find items and past tasks by their words, closed ones too.",
        _search,
        lambda parser: parser.add_argument("text", metavar="TEXT", nargs="+", help="what to find"),
        example="cockpit search refund.py",
    ),
}
