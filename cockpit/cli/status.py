"""status: the panes as plain text. `inspect`, `demo` and `replay` print parts of it too."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from cockpit.base.clock import age, day_and_time
from cockpit.base.text import one_line, plural, thousands
from cockpit.checkpoints.prompts import remedy
from cockpit.cli.command import (
    Subcommand,
    open_workspace,
    show,
    show_json,
)
from cockpit.model.items import QUIET, Item
from cockpit.model.sessions import Context, Prompt, Session
from cockpit.model.views import Overview, session_json, status_json
from cockpit.workspace.overview import overview
from cockpit.workspace.sessions import read_once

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


def pane_lines(items: Sequence[Item]) -> Iterator[str]:
    """Work, failures and gaps are listed even when empty, since that says something too."""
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


def _status(options: Namespace) -> None:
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
        outcome = {True: "delivered", None: "sent", False: "did not arrive"}[delivery.arrived]
        brief += f", {outcome} {age(state.now - delivery.time)}"
    yield " · ".join(filter(None, (state.project, state.branch, brief)))
    yield from pane_lines([item for item in state.items if item.live])
    yield "\nContext"
    for index, session in enumerate(state.sessions):
        if index < _SESSIONS_SHOWN or session.worktree:
            yield session_row(session)
    if any(one.context.assumed and one.context.compacts_at for one in state.sessions):
        yield "  ~ is assumed: the log does not give the window."
    if not state.sessions and state.logged_sessions:
        count = plural(state.logged_sessions, "earlier session")
        yield f"  No session on this branch yet. `cockpit search` finds the tasks of {count}."
    elif not state.sessions:
        yield f"  No session yet. Looked in {', '.join(state.log_folders)}."
    yield from prompt_rows(state.prompts)
    if state.problems:
        yield f"\nProblems ({len(state.problems)})"
        yield from (f"  {problem.path}: {problem.message}" for problem in state.problems)
    if not state.connected:
        yield "\nNo agent gets the brief yet. Run `cockpit init` to connect one."


COMMANDS = {"status": Subcommand("Print the panes as text.", _status, _status_options)}
