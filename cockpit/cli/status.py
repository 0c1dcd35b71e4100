"""status, list, show, search and brief."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Mapping, Sequence

from cockpit.base.clock import age, day_and_time
from cockpit.base.text import one_line, plural, thousands
from cockpit.cli.command import Subcommand, kind_named, open_workspace, show, show_json, tell
from cockpit.model.briefs import Brief, Ruling
from cockpit.model.items import CLAIMED_NEXT, KINDS, QUIET, Item
from cockpit.model.sessions import Context, Prompt, Session
from cockpit.model.views import Overview, brief_json, item_json, session_json, status_json

# Items, sessions and prompts as plain text.

_SESSIONS_SHOWN = 3
_PANES = (
    ("work", "Work"),
    ("failure", "Failures"),
    ("gap", "Gaps"),
    ("rule", "Rules"),
    ("decision", "Decisions"),
    ("note", "Notes"),
)
_STATES = {
    "working": "working",
    "permission": "needs permission",
    "answer": "asked a question",
    "limit": "stopped by a limit",
    "error": "stopped by an error",
    "finished": "finished its turn",
    "ended": "ended",
    "unknown": "state unknown",
}
_CONCERNS = {"unbacked": "its claim is not backed", "looping": "looping", "full": "nearly full"}
_DETAILS = (
    "branch", "files", "next", "check", "done_when", "link", "command", "error", "area", "attempts",
    "workaround", "rejected", "supersedes", "deny_files", "deny_commands", "tags", "brief",
    "origin", "author", "created", "confirmed", "path",
)  # fmt: skip


def item_row(item: Item) -> str:
    where = f" (in {item.worktree})" if item.worktree else ""
    return f"{item.id:8}  {item.kind:8}  {item.status:10}  {item.title}{where}"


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


def panes(items: Sequence[Item]) -> Iterator[str]:
    """The first three always, since an empty one says something too."""
    for index, (kind, title) in enumerate(_PANES):
        rows = [item for item in items if item.kind == kind]
        if rows or index < 3:
            yield f"\n{title} ({len(rows)})"
        quiet = sum(QUIET in item.tags for item in rows)
        if quiet:
            yield f"  {quiet} old and still open: `cockpit list {kind}`"
        for item in (row for row in rows if QUIET not in row.tags):
            times = f" ×{item.attempts}" if item.attempts > 1 else ""
            status = "" if item.status == "open" else f" ({item.status})"
            yield f"  {item.id}  {item.title}{times}{status}"
            for label, text in (("next", item.next), ("workaround", item.workaround)):
                if text:
                    yield f"  {'':{len(item.id)}}    {label}: {one_line(text, 200)}"


def session_row(session: Session) -> str:
    state = f" in {session.worktree}" if session.worktree else ""
    state += f", {_STATES[session.state]}" if session.state != "unknown" else ""
    figures = " · ".join((_context(session.context), *_usage(session)))
    return f"  {session.agent} {session.id[:8]}{state}: {figures}"


def _usage(session: Session) -> Iterator[str]:
    for name, used, resets_at in session.limits:
        reset = f", resets {day_and_time(resets_at)}" if resets_at else ""
        yield f"{one_line(name)} limit {used:.0f}% used{reset}"
    if session.cost_usd:
        yield f"${session.cost_usd:,.2f}"


def prompt_rows(prompts: Sequence[Prompt]) -> Iterator[str]:
    from cockpit.checkpoints.prompts import remedy  # slow to import, and only `status` needs it

    yield f"\nAlerts ({len(prompts)})"
    for prompt in prompts:
        yield f"  {'!' if prompt.urgent else '·'} {prompt.message}"
        yield f"    {prompt.advice} ({remedy(prompt).command})"


def _context(context: Context) -> str:
    share = "unknown" if context.percent is None else f"{context.percent}% full"
    parts = [share if context.tokens is None else f"{thousands(context.tokens)} tokens"]
    if context.compacts_at:
        parts.append(f"compacts at {'~' * context.assumed}{thousands(context.compacts_at)}")
    if context.compactions:
        parts.append(plural(context.compactions, "compaction"))
    return ", ".join(parts)


# The commands.


def _status(options: Namespace) -> None:
    # Imported late, here and below: most commands load this module only for its rows.
    from cockpit.workspace.overview import overview
    from cockpit.workspace.sessions import read_once

    workspace = open_workspace(options, warn=False)
    state = overview(workspace, read_once(workspace, other_repos=options.all))
    if not options.all:
        show_status(state, as_json=options.json)
    elif options.json:
        live = {one.id for one in state.everywhere}
        sessions = [*state.everywhere, *(one for one in state.sessions if one.id not in live)]
        show_json(status_json(state) | {"sessions": list(map(session_json, sessions))})
    else:
        show("\n".join((*_every_session(state), "", *_status_lines(state))))


def _status_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", help="the sessions of every worktree and repo too, by need"
    )


def _every_session(state: Overview) -> Iterator[str]:
    yield f"Sessions ({len(state.everywhere)})"
    for one in state.everywhere:
        since = f" ({age(state.now - one.since)})" if one.since else ""
        place = one_line(" ".join(filter(None, (one.repo, one.branch, one.agent))))
        yield f"  {'!' if one.needs else '·'} {place}: {_STATES[one.state]}{since}"
        facts = (
            one.task and one_line(one.task, 80),
            one.concern and _CONCERNS[one.concern],
            one.failures and plural(one.failures, "failure"),
            one.gaps and plural(one.gaps, "gap"),
            f"context {_context(one.context)}",
            *_usage(one),
        )
        yield "    " + " · ".join(fact for fact in facts if fact)


def show_status(state: Overview, *, as_json: bool) -> None:
    if as_json:
        show_json(status_json(state))
    else:
        show("\n".join(_status_lines(state)))


def _status_lines(state: Overview) -> Iterator[str]:
    brief = f"brief: about {(state.delivery or state.brief).tokens} tokens"
    if delivery := state.delivery:
        fate = {True: "delivered", None: "sent", False: "did not arrive"}[delivery.arrived]
        brief += f", {fate} {age(state.now - delivery.time)}"
    yield " · ".join(filter(None, (state.project, state.branch, brief)))
    yield from panes([item for item in state.items if item.live])
    yield "\nContext"
    for index, session in enumerate(state.sessions):
        if index < _SESSIONS_SHOWN or session.worktree:
            yield session_row(session)
    if any(one.context.assumed and one.context.compacts_at for one in state.sessions):
        yield "  ~ is assumed: the log does not give the window."
    if not state.sessions:
        yield f"  No session yet. Looked in {', '.join(state.log_folders)}."
    yield from prompt_rows(state.prompts)
    if state.problems:
        yield f"\nProblems ({len(state.problems)})"
        yield from (f"  {problem.path}: {problem.message}" for problem in state.problems)
    if not state.connected:
        yield "\nNo agent gets the brief yet. Run `cockpit init` to connect one."


def _list(options: Namespace) -> None:
    workspace = open_workspace(options)
    everything = {item.id: item for item in workspace.items_in_view}
    if options.worktrees:
        from cockpit.workspace.overview import neighbours

        for other in neighbours(workspace):
            theirs = (item._replace(worktree=other.checkout.name) for item in other.items)
            everything = {item.id: item for item in theirs} | everything
    items = [
        item
        for item in everything.values()
        if (options.all or item.live) and options.kind in (None, item.kind)
    ]
    items.sort(key=lambda item: KINDS.index(item.kind))
    _show_items(items, options, "Nothing here yet. `cockpit add KIND TITLE` adds an item.")
    for problem in workspace.store.view.problems:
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


def _show_items(items: Sequence[Item], options: Namespace, if_none: str) -> None:
    if options.json:
        show_json([item_json(item) for item in items])
    elif items:
        show("\n".join(map(item_row, items)))
    else:
        tell(if_none)


def _show(options: Namespace) -> None:
    from cockpit.brief.select import shows_trust, trust
    from cockpit.brief.task_record import in_full

    workspace = open_workspace(options)
    item = workspace.find(options.id)
    standing = trust(item, workspace.item_use().get(item.id))
    task = workspace.sync.task(item)
    record = in_full(task) if task else {}
    if options.json:
        show_json(item_json(item) | {"trust": standing._asdict(), "task": record or None})
    else:
        # An observed body is an excerpt of the record.
        repeats = record and item.source == "observed" and not item.corrected
        show("\n".join(_item_details(item._replace(body="") if repeats else item)))
        for name, texts in record.items():
            show("\n  ".join((f"\n{name}:", *(text.replace("\n", "\n    ") for text in texts))))
        if shows_trust(item):
            show(f"\ntrust {standing.score} of 100: {', '.join(standing.reasons)}")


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
    stories: dict[str, list[Ruling]] = {}
    for ruling in brief.rulings:
        stories.setdefault(ruling.id, []).append(ruling)
    for heading, kept in (("In the brief", True), ("Left out", False)):
        chosen = {item_id: story for item_id, story in stories.items() if story[-1].kept == kept}
        yield f"\n{heading} ({len(chosen)})"
        for item_id, story in chosen.items():
            yield f"  {item_id}  {titles.get(item_id, '')}"
            for ruling in story:
                cost = f" ({ruling.tokens} tokens)" if ruling.tokens else ""
                yield f"      {ruling.stage:8} {ruling.why}{cost}"


COMMANDS = {
    "brief": Subcommand(
        "Print what an agent is told at its start.",
        _brief,
        _brief_options,
        example='cockpit brief --task "partial refunds" --explain',
    ),
    "status": Subcommand("Print the panes as text.", _status, _status_options),
    "list": Subcommand("List the open items.", _list, _list_options, example="cockpit list rule"),
    "show": Subcommand(
        "Show one item, with the evidence for it.",
        _show,
        lambda parser: parser.add_argument("id", metavar="ID", help="an id, or its first letters"),
    ),
    "search": Subcommand(
        "Find items and past tasks by their words, closed ones too.",
        _search,
        lambda parser: parser.add_argument("text", metavar="TEXT", nargs="+", help="what to find"),
        example="cockpit search refund.py",
    ),
}
