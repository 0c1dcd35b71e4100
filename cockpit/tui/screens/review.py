"""The lead's look back over one or more repos: what needs attention, and an answer to it."""

import contextlib
import re
from collections.abc import Callable
from functools import partial

from textual.content import Content

from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line, plural
from cockpit.checkpoints import review as reviewing
from cockpit.checkpoints.concerns import CONCERN_LABELS, by_urgency
from cockpit.checkpoints.file_format import title_of
from cockpit.checkpoints.repository import time_of
from cockpit.checkpoints.review import Review, Reviewed, start_of
from cockpit.checkpoints.review_text import (
    answer_line,
    code_summary,
    commit_line,
    fetch_state,
    rule_line,
)
from cockpit.checkpoints.writer import Saved, default_branch_warning
from cockpit.model.checkpoints import Checkpoint, Judgement, section_name
from cockpit.repo.checkout import find_checkout
from cockpit.tui.backend import Controller, in_thread
from cockpit.tui.present.checkpoints import bullet, byline, contents, warning_lines
from cockpit.tui.present.panes import PaneSpec
from cockpit.tui.present.rows import Explanation, Row, Subject, problem_row
from cockpit.tui.present.text import (
    ACCENT,
    BAD,
    BLANK,
    GOOD,
    QUIET,
    STRONG,
    WARN,
    Paragraph,
    heading,
    local_time,
    paragraph,
    spread,
    styled,
)
from cockpit.tui.screens.board import Board
from cockpit.tui.screens.checkpoint import SavedDialog
from cockpit.tui.screens.dialogs import PageDialog
from cockpit.tui.screens.diff import diff_between
from cockpit.tui.screens.form import COMMIT, FieldSpec, Sheet
from cockpit.workspace.workspace import Workspace

_ACTIONS = ("confirm", "request_changes", "diff", "fetch", "scope", "open")
_COMMENT = FieldSpec("comment", "Comment", (), "for the author and their agent")
_SINCE = FieldSpec("since", "Since", (), "yesterday")
_PERIODS = "Give today, yesterday, a span such as 12h, 3d or 2w, or a date such as 2026-03-02."
_MOST_FILES = 12
_SIGNS = {
    "failure": ("✗", BAD),
    "claim": ("!", BAD),
    "loop": ("↻", BAD),
    "gap": ("?", WARN),
    "handoff": ("→", WARN),
}


class ReviewBoard(Board):
    OPENED_BY = "review"

    def __init__(self, ui: Controller) -> None:
        repos = partial(_repo_rows, fetch_key=ui.state.key("fetch"))
        super().__init__(
            ui,
            (
                self._spec("Needs attention", _attention_rows, "Nothing, as of the last fetch."),
                self._spec("Checkpoints", _checkpoint_rows, "Nobody wrote one in this period."),
                self._spec("Repos", repos, "")._replace(counted=False),
            ),
        )
        self._review: Review | None = None
        self._loads = 0

    def _spec(self, title: str, rows: Callable[[Review], list[Row]], empty: str) -> PaneSpec:
        return PaneSpec(
            title,
            lambda *_: rows(self._review) if self._review else [],
            lambda _: empty if self._review else "Reading…",
            actions=_ACTIONS,
        )

    def on_mount(self) -> None:
        self.ui.spawn(self._load(fetch=self.ui.review_options.fetch))
        self.ui.review_options = self.ui.review_options._replace(fetch=False)

    def action_fetch(self) -> None:
        self.ui.spawn(self._load(fetch=True))

    async def _load(self, *, fetch: bool = False) -> None:
        ui = self.ui
        if fetch and not self._review:
            await self._load()
        load = self._loads = self._loads + 1
        folders, since = ui.review_options.folders or (ui.state.root,), ui.review_options.since
        self.panes[2].title = "3 Repos" + ": fetching…" * fetch
        self.panes[2].redraw()
        now = await ui.backend.ask(lambda workspace: workspace.clock())
        found = await in_thread(partial(reviewing.review, folders, since, now, fetch=fetch))
        if not self.is_attached:
            return
        if load != self._loads:
            # A later load overtook this one, and may have missed what the fetch brought.
            if fetch:
                await self._load()
            return
        first, self._review = self._review is None, found
        self.panes[2].title = "3 Repos"
        self.show()
        if first:
            for pane in self.panes:
                pane.mark_seen()

    def heading(self, width: int, height: int) -> list[Content]:
        repos = self._review.repos if self._review else ()
        title = styled(f"Review {_period(self.ui.review_options.since)}", STRONG)
        return [
            spread(
                title, styled(one_line(", ".join(r.name for r in repos), width // 2), QUIET), width
            )
        ]

    def _reviewed(self, subject: Subject | None) -> Reviewed | None:
        if not (self._review and isinstance(subject, Checkpoint)):
            return None
        known = (*self._review.checkpoints, *self._review.older)
        return next((one for one in known if one.checkpoint.id == subject.id), None)

    def describe(self, subject: Subject | None, width: int) -> list[Paragraph]:
        if one := self._reviewed(subject):
            return _reviewed_page(one, self.ui.state.overview.now)
        return super().describe(subject, width)

    async def action_scope(self) -> None:
        ui = self.ui

        async def act(sheet: Sheet[str]) -> str:
            since = sheet.typed().get("since", _SINCE.example).strip()
            start_of(since, ui.state.overview.now)
            return since

        def chosen(since: str | None) -> None:
            if since:
                ui.review_options = ui.review_options._replace(since=since)
                ui.spawn(self._load())

        page = [paragraph(_PERIODS, QUIET)]
        sheet = Sheet(ui, "Period", "look", act, fields=[_SINCE], page=page)
        await ui.app.push_screen(sheet.add_class("-tiny"), chosen)

    def action_confirm(self) -> None:
        self._answer("approved", "Approve", "approve")

    def action_request_changes(self) -> None:
        self._answer("changes-requested", "Request changes to", "request")

    def _selected(self, purpose: str) -> tuple[Reviewed, str]:
        """With the top of its repo."""
        one = self._reviewed(self.subject)
        if not (one and self._review):
            raise CockpitError(f"That key {purpose} a checkpoint.", "Select one first.")
        return one, next(repo.root for repo in self._review.repos if repo.name == one.repo)

    def action_diff(self) -> None:
        self.ui.spawn(self._show_diff(*self._selected("shows the diff of")))

    async def _show_diff(self, one: Reviewed, root: str) -> None:
        page = await in_thread(partial(_diff_page, one, root))
        title = f"Diff of {one.checkpoint.branch or one.checkpoint.id}"
        if self.can_open_dialog:
            await self.ui.app.push_screen(PageDialog(title, page, wide=True))

    def _answer(self, verdict: Judgement, title: str, verb: str) -> None:
        ui, (one, root) = self.ui, self._selected("answers")

        async def act(sheet: Sheet[Saved]) -> Saved:
            comment, commit = sheet.typed().get("comment", ""), sheet.commit
            if verdict == "changes-requested" and not comment.strip():
                raise CockpitError("Say what to change.")
            return await ui.backend.ask(
                lambda own: _write(own, root, one.checkpoint, verdict, comment, commit)
            )

        def written(saved: Saved | None) -> None:
            if saved:
                ui.app.push_screen(SavedDialog("Review written", saved))
                ui.spawn(self._load())

        page, title = self.describe(one.checkpoint, 0), f"{title} {one.checkpoint.id}"
        page[2:2] = warning_lines(filter(None, [default_branch_warning(find_checkout(root))]))
        sheet = Sheet(ui, title, verb, act, fields=[_COMMENT], ticks=[COMMIT], page=page)
        ui.app.push_screen(sheet, written)


def _write(
    own: Workspace, root: str, subject: Checkpoint, verdict: Judgement, comment: str, commit: bool
) -> Saved:
    with contextlib.ExitStack() as stack:
        if root != own.checkout.root:
            own = stack.enter_context(contextlib.closing(own.open_other(root)))
        return own.checkpoints.write_review(subject.id, verdict, comment, commit=commit)


def _diff_page(one: Reviewed, root: str) -> list[Paragraph]:
    """What came after the checkpoint stands apart, as the checkpoint does not speak for it."""
    span, page = one.span, []
    if span is None:
        raise CockpitError(f"The commits of {one.checkpoint.id} are not in this clone.")
    if span.base and (before := diff_between(root, span.base, span.commit)):
        page += [*heading("Up to the checkpoint"), *before]
    if span.since:
        page += heading(f"{plural(len(span.since), 'commit')} since")
        page += [paragraph(commit_line(commit), QUIET) for commit in span.since]
        page += [BLANK, *diff_between(root, span.commit, span.tip)]
    if not page:
        raise CockpitError(f"No committed change goes with {one.checkpoint.id}.")
    return page[1:]


# The review as rows and pages


def _period(since: str) -> str:
    if since == "today":
        return "of today"
    return f"of the last {since}" if re.fullmatch(r"\d+ ?[a-z]+", since) else f"since {since}"


def _attention_rows(review: Review) -> list[Row]:
    return [
        Row(
            f"{one.checkpoint.id} {concern.kind} {concern.text}",
            one.checkpoint,
            concern.text,
            *_SIGNS.get(concern.kind, ("›", WARN)),
            flags=_verdict(one),
            note=f"{CONCERN_LABELS[concern.kind]} · {_whose(one, review)}",
        )
        for concern, one in review.attention
    ]


def _checkpoint_rows(review: Review) -> list[Row]:
    """By person and branch, and the newest of each first."""
    return [
        Row(
            one.checkpoint.id,
            one.checkpoint,
            one.checkpoint.headline or title_of(one.checkpoint),
            "→" if one.checkpoint.type == "handoff" else "⚑",
            ACCENT,
            _verdict(one) or ((one.reach, WARN),) * (one.reach != "pushed"),
            note=" · ".join(filter(None, (_whose(one, review), when, code_summary(one)))),
        )
        for history in review.histories
        for one in reversed(history.checkpoints)
        for when in [local_time(time_of(one.checkpoint), review.now)]
    ]


def _repo_rows(review: Review, fetch_key: str) -> list[Row]:
    rows = []
    for repo in review.repos:
        title = f"{repo.name}: {fetch_state(repo, review.now)}"
        advice = f"What was pushed since is not shown. Press {fetch_key} to fetch."
        about = Explanation(title, "\n\n".join((repo.root, *[advice] * repo.has_remote)))
        rows.append(Row(repo.root, about, title, "○", ACCENT))
        rows += [problem_row(one) for one in repo.problems]
        for change in repo.rules:
            title = f"{change.commit.person.label} {change.how} a rule: {change.title}"
            about = Explanation(rule_line(change), f"{change.path}\n\n{commit_line(change.commit)}")
            rows.append(Row(f"{change.commit.id} {change.path}", about, title, "§", ACCENT))
        for person, commits, branches in repo.silent:
            title = f"{person.label}: {plural(commits, 'commit')}, no checkpoint"
            listed = ("\n- ".join((f"On {name}:", *said)) for name, said in branches.items())
            about = Explanation(title, "\n\n".join(listed))
            where = ", ".join(branches)
            rows.append(Row(f"{repo.root} {person}", about, title, "?", WARN, note=where))
    return rows


def _reviewed_page(one: Reviewed, now: float) -> list[Paragraph]:
    lines = byline(one.checkpoint, now, one.repo, one.reach)
    for other in (*one.acceptances, *one.reviews):
        asks = other.verdict == "changes-requested"
        mark = styled("✗ ", WARN) if asks else styled("✓ ", GOOD)
        lines.append(Paragraph(styled(answer_line(one, other)), mark))
    if one.standing:
        lines += heading("Needs attention")
    for kind, text, _ in sorted(one.standing, key=by_urgency):
        glyph, style = _SIGNS.get(kind, ("›", WARN))
        label = styled(f"{CONCERN_LABELS[kind]}: ", style)
        lines.append(Paragraph(label + styled(text), styled(f"{glyph} ", style)))
    if summary := code_summary(one):
        lines += heading(summary)
    for path, added, removed in one.files[:_MOST_FILES]:
        counts = styled(f"  +{added}", GOOD) + styled(f" −{removed}", BAD)
        lines.append(Paragraph(styled(path) + counts, styled("  ")))
    if one.files[_MOST_FILES:]:
        lines.append(paragraph(f"  and {len(one.files) - _MOST_FILES} more", QUIET))
    lines += [Paragraph(styled(commit_line(c)), styled("then ", WARN)) for c in one.commits_since]
    if one.previous:
        lines += heading(f"Since {one.previous}")
        changes = [(entry, "+", "", GOOD) for entry in one.added]
        changes += [(entry, "−", ", no longer", QUIET) for entry in one.gone]
        for entry, sign, how, style in changes:
            result = f", {entry.detail('result')}" * bool(entry.detail("result"))
            text = f"{section_name(entry.section)}{how}: {entry.text}{result}"
            lines.append(bullet(entry._replace(text=text), sign, style))
        lines += [paragraph("Nothing has changed.", QUIET)] * (not changes)
    return [*lines, BLANK, paragraph("In full", STRONG), *contents(one.checkpoint)]


def _whose(one: Reviewed, review: Review) -> str:
    repo = [one.repo] * (len(review.repos) > 1)
    return " · ".join((one.checkpoint.person.label, *repo, one.checkpoint.branch or "no branch"))


def _verdict(one: Reviewed) -> tuple[tuple[str, str], ...]:
    if not one.reviews:
        return ()
    last = one.reviews[-1]
    flag = ("approved", GOOD) if last.verdict == "approved" else ("changes asked", WARN)
    if one.is_own_approval(last):
        flag = "self-approved", WARN
    return (flag, *[("not sent", WARN)] * (one.answer_reach[last.id] != "pushed"))
