"""Collects each session's turns: a prompt, and what was said and done until the next one."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TypedDict

from cockpit.base.redaction import redact, redact_ends
from cockpit.base.text import lazy_pattern, shortened
from cockpit.evidence import session_notes
from cockpit.evidence.changes import Trail, after_commit, extend_trail
from cockpit.evidence.conversation import headline, next_step, without_pastes
from cockpit.evidence.tracker import (
    Observation,
    Tracker,
    keep_best,
    latest,
    read_redacted,
    relative,
    without_local_paths,
)
from cockpit.model import events
from cockpit.model.tasks import CheckRun, Commit, LastWord, Plan, Turn, Words

MOST_FILES = 40
MOST_READ = 12
_MOST_CHECKS = 5
MOST_COMMITS = 10
MOST_TURNS = 200
_SESSIONS = 8
_WORDS = 3000
_REPLY = 1200
_SLACK = 30
"""For the blank lines that an excerpt loses."""
_GIST = 600
_PLAN_LINES = 12
_MOST_SAID = 30
_LONGEST_PROMPT = 60_000
_WHILE_IDLE = (events.Titled, events.Recapped, events.PullRequestLinked)
"""A client writes these while nobody is working."""

_COMMIT_LINE = lazy_pattern(r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)")
_COMMIT_MESSAGE = lazy_pattern(
    r"""\bcommit\b[^\n]*? -a?m ?(?:"\$\(cat <<[^\n]*+\s*+([^\n]++)|"([^"\n]++)|'([^'\n]++))"""
)


class SessionTurns(TypedDict):
    turns: list[Turn]
    """Those not yet filed, and always the latest."""
    filed: bool
    """Whether `Tasks.file` has seen all of them as they now are."""
    parent: str | None
    rewinds: list[tuple[float, float]]
    """Spans of time whose words no longer count."""
    files: dict[str, Trail]
    title: str | None
    asked: bool
    """Whether the last prompt was cockpit's own request for an account."""


class _Pending:
    """What a session's latest turn has yet to take in. A turn is costly to copy for each event."""

    def __init__(self) -> None:
        self.events = 0
        self.last_active = 0.0
        self.branch: str | None = None
        self.read: list[str] = []
        self.edited: list[str] = []
        self.latest: dict[type, Observation] = {}
        """The last reply and to-do list. Each replaces the one before, which is never read."""


class Turns(Tracker):
    event_types = (
        events.UserSaid, events.UserAnswered, events.AgentSaid, events.Recapped, events.Summarised,
        events.Titled, events.StepsChanged, events.PlanMade, events.PlanApproved, events.FileRead,
        events.PullRequestLinked, events.SessionStarted, events.Rewound,
    )  # fmt: skip

    def __init__(self, sessions: dict[str, SessionTurns]) -> None:
        self._sessions = sessions
        self._pending: dict[str, _Pending] = {}

    @property
    def sessions(self) -> dict[str, SessionTurns]:
        self.flush()
        return self._sessions

    def flush(self) -> None:
        for session in list(self._pending):
            self._flush_session(session)

    def _flush_session(self, session: str) -> None:
        if not (pending := self._pending.pop(session, None)):
            return
        record = self._sessions[session]
        turn = _with_edited(record["turns"][-1], pending.edited)
        for seen in pending.latest.values():
            turn = _after_words(turn, seen, record)
        record["turns"][-1] = turn._replace(
            events=turn.events + pending.events,
            last_active=max(turn.last_active, pending.last_active),
            branch=pending.branch or turn.branch,
            read=latest((*turn.read, *pending.read), MOST_READ),
        )

    def files(self, session: str) -> dict[str, bool]:
        """Every file that some session has changed, and whether this one created it."""
        return {
            path: name == session and trail.origin == "added"
            for name in sorted(self._sessions, key=lambda name: name == session)
            for path, trail in self._sessions[name]["files"].items()
        }

    def mark_filed(self) -> None:
        for record in self.sessions.values():
            record.update({"turns": record["turns"][-1:], "rewinds": [], "filed": True})
        keep_best(self.sessions, _SESSIONS, lambda one: [t.last_active for t in one["turns"]])

    def observe(self, seen: Observation) -> None:
        event, what = seen.event, seen.event.what
        if not event.session or (event.subagent and not seen.is_work):
            return
        record = self._sessions.get(event.session)
        if record is None:
            record = self._sessions[event.session] = SessionTurns(
                turns=[], filed=True, parent=None, rewinds=[], files={}, title=None, asked=False
            )
        if isinstance(what, events.SessionStarted):
            record["parent"] = what.parent or record["parent"]
            return
        turns, record["filed"] = record["turns"], False
        can_wait = seen.is_work or _can_wait(what, record)
        if not can_wait:
            self._flush_session(event.session)
            if isinstance(what, events.Rewound):
                span = round(what.since, 3), seen.time
                record["rewinds"].append(span)
                turns[:] = [rewound(turn, *span) for turn in turns]
                return
            if isinstance(what, events.UserSaid):
                record["asked"] = session_notes.asks_for_account(what.text)
        if not turns or (not can_wait and _opens_turn(what, record) and not _is_empty(turns[-1])):
            turns.append(Turn(event.id, event.session, event.agent, seen.time, seen.time))
            del turns[1:-MOST_TURNS]
        if (pending := self._pending.get(event.session)) is None:
            pending = self._pending[event.session] = _Pending()
        if seen.is_work:
            turns[-1] = _after_work(turns[-1], seen, record, pending.edited)
        elif isinstance(what, events.FileRead):
            if path := relative(what.path, seen.root):
                pending.read.append(path)
        elif can_wait:
            pending.latest[type(what)] = seen
        else:
            turns[-1] = _after_words(turns[-1], seen, record)
        pending.events += 1
        if seen.time > pending.last_active and type(what) not in _WHILE_IDLE:
            pending.last_active = seen.time
        if event.branch and not event.subagent:
            pending.branch = event.branch


def _can_wait(what: object, record: SessionTurns) -> bool:
    """A reply can, if it replaces the turn's last word and next step, and nothing else."""
    if isinstance(what, events.AgentSaid):
        text = what.text
        return not (record["asked"] or not text.strip() or session_notes.is_account(text))
    return isinstance(what, (events.FileRead, events.StepsChanged))


def _opens_turn(what: object, record: SessionTurns) -> bool:
    if not isinstance(what, events.UserSaid):
        return False
    return not (what.mid_turn or what.refusing or record["asked"])


def _is_empty(turn: Turn) -> bool:
    """As when a client names the session before its first prompt."""
    return not (turn.prompt or turn.plan or turn.edited or turn.last_word or turn.said)


def rewound(turn: Turn, since: float, until: float) -> Turn:
    """Without what was said in that span. Its edits and commands did happen."""
    if turn.time > until or turn.last_active < since:
        return turn

    def kept(some: tuple[Words, ...]) -> tuple[Words, ...]:
        return tuple(one for one in some if not since <= one.time < until)

    turn = turn._replace(said=kept(turn.said), answers=kept(turn.answers))
    if turn.last_word and since <= turn.last_word.time <= until:
        turn = turn._replace(last_word=None, next=None)
    if since <= (turn.prompt.time if turn.prompt else turn.time) < until:
        turn = turn._replace(prompt=None, plan=None, proposed=None, title=None, account=())
    return turn


def with_edits(checks: tuple[CheckRun, ...], paths: Sequence[str]) -> tuple[CheckRun, ...]:
    if not paths:
        return checks
    return tuple(
        run._replace(changed_since=latest((*run.changed_since, *paths), MOST_READ))
        for run in checks
    )


def with_runs(checks: Iterable[CheckRun], runs: Iterable[CheckRun]) -> tuple[CheckRun, ...]:
    """A run replaces the same check, also one that lacked its launcher or variables.

    Where there are too many, variants of one tool's check go before another's only run does.
    """
    kept: list[CheckRun] = []
    for run in sorted((*checks, *runs), key=lambda run: run.time):
        kept = [*(old for old in kept if not f" {run.command}".endswith(f" {old.command}")), run]
    while len(kept) > _MOST_CHECKS:
        kinds = [run.kind for run in kept]
        spare = (n for n, run in enumerate(kept) if run.outcome != "failed")
        del kept[next((n for n in spare if kinds[n] in kinds[n + 1 :]), 0)]
    return tuple(kept)


def _with_edited(turn: Turn, paths: list[str]) -> Turn:
    """Moves the paths out of the list, into the turn."""
    if paths:
        turn = turn._replace(
            edited=latest((*turn.edited, *paths), MOST_FILES),
            uncommitted=latest((*turn.uncommitted, *paths), MOST_FILES),
            checks=with_edits(turn.checks, paths),
        )
        paths.clear()
    return turn


def _after_work(turn: Turn, seen: Observation, record: SessionTurns, edited: list[str]) -> Turn:
    """Plain edits wait in `edited` until something depends on them."""
    files = record["files"]
    for edit in seen.edits:
        path = edit.path
        if trail := extend_trail(files.pop(path, None), edit):
            files[path] = trail
        if trail and edit.change != "restore":
            edited.append(path)
        else:
            turn = _with_edited(turn, edited)
            turn = turn._replace(
                edited=tuple(one for one in turn.edited if trail or one != path),
                uncommitted=tuple(one for one in turn.uncommitted if one != path),
                undone=latest((*turn.undone, path), MOST_FILES),
            )
    while len(files) > MOST_FILES:
        del files[next(iter(files))]
    if not (seen.results or seen.commits):
        return turn
    turn = _with_edited(turn, edited)
    runs = [
        CheckRun(
            seen.quote(result.check.command, 300),
            result.outcome,
            seen.quote(output) if (output := result.summary or result.error) else None,
            seen.time,
        )
        for result in seen.results
    ]
    if runs:
        turn = turn._replace(checks=with_runs(turn.checks, runs))
    if seen.commits and seen.ran.state == "finished":
        record["files"] = {path: after_commit(trail) for path, trail in files.items()}
        commits = (*turn.commits, *_commits(seen))[-MOST_COMMITS:]
        turn = turn._replace(commits=commits, uncommitted=())
    return turn


def _commits(seen: Observation) -> list[Commit]:
    if made := _COMMIT_LINE.findall(seen.ran.output[-20_000:]):
        return [Commit(seen.quote(subject, 100), name[:12], seen.time) for name, subject in made]
    message = _COMMIT_MESSAGE.search(redact(seen.ran.command[:4000]))
    subject = message[message.lastindex or 0] if message else "(message not shown)"
    return [Commit(seen.quote(subject, 100), None, seen.time)]


def _after_words(turn: Turn, seen: Observation, record: SessionTurns) -> Turn:
    what = seen.event.what
    if isinstance(what, events.AgentSaid):
        return _after_reply(turn, what, seen, record)
    if isinstance(what, events.UserSaid):
        return turn if record["asked"] else _after_prompt(turn, what, seen, record)
    if isinstance(what, events.UserAnswered):
        answer = _words(what.answer, seen)._replace(question=seen.quote(what.question, 200))
        return turn._replace(answers=(*turn.answers, answer)[-_MOST_SAID:])
    if isinstance(what, events.Recapped | events.Summarised) and what.text.strip():
        word = LastWord(_excerpt(what.text, _REPLY, seen), seen.time, True)
        step = next_step(word.text) if isinstance(what, events.Recapped) else None
        return turn._replace(last_word=word, next=turn.next or (seen.quote(step) if step else None))
    if isinstance(what, events.Titled):
        title = seen.quote(read_redacted(headline, what.title) or what.title, 100)
        if title and title != record["title"]:
            record["title"] = title
            return turn._replace(title=title)
    elif isinstance(what, events.StepsChanged):
        steps = tuple(events.Step(seen.quote(one.text, 100), one.status) for one in what.steps[:20])
        return turn._replace(steps=steps)
    elif isinstance(what, events.PlanMade):
        return turn._replace(proposed=_plan(what.text, None, seen), next=None)
    elif isinstance(what, events.PlanApproved):
        plan = _plan(what.text, what.path, seen)
        if turn.proposed and not plan.title:
            plan = turn.proposed._replace(path=plan.path)
        return turn._replace(plan=plan, line=turn.line or seen.event.line)
    elif isinstance(what, events.PullRequestLinked):
        named = seen.quote(what.title or "", 100) or turn.pull_request_title
        return turn._replace(pull_request=seen.quote(what.url, 200), pull_request_title=named)
    return turn


def _after_prompt(
    turn: Turn, what: events.UserSaid, seen: Observation, record: SessionTurns
) -> Turn:
    command = what.command if what.command and not what.text.startswith(what.command) else ""
    words = _words(f"{command} {what.text}" if command else what.text, seen)
    if not words.text:
        return turn
    if not (_opens_turn(what, record) or _is_empty(turn)):
        return turn._replace(said=(*turn.said, words)[-_MOST_SAID:])
    before = record["turns"][-2].last_word if len(record["turns"]) > 1 else None
    if before and len(words.text) < 25 and before.text.rstrip("* ").endswith(("?", "？")):
        words = words._replace(question=seen.quote(before.text.rpartition("\n")[2][-200:], 200))
    return turn._replace(prompt=words, line=seen.event.line)


def _after_reply(
    turn: Turn, reply: events.AgentSaid, seen: Observation, record: SessionTurns
) -> Turn:
    if not reply.text.strip():
        return turn
    is_account = session_notes.is_account(reply.text)
    final = is_account or reply.final is not False
    step = read_redacted(partial(next_step, final=final), reply.text)
    step = seen.quote(step) if step else None
    if record["asked"] or is_account:
        account = tuple(session_notes.account_in(reply.text)) or turn.account
        return turn._replace(account=account, next=step if final and step else turn.next)
    word = LastWord(_excerpt(reply.text, _REPLY, seen), seen.time)
    return turn._replace(last_word=word, next=step)


def _words(text: str, seen: Observation) -> Words:
    typed = without_pastes(_ends(redact(text), _LONGEST_PROMPT))
    return Words(_excerpt(typed, _WORDS, seen), seen.time, seen.event.session)


def _plan(text: str, path: str | None, seen: Observation) -> Plan:
    opening = [line for line in text[:8000].splitlines() if line.strip()][: _PLAN_LINES + 2]
    lines = [line.strip() for line in redact("\n".join(opening)).splitlines() if line.strip()]
    prose = "\n".join(
        line for line in lines[1:_PLAN_LINES] if not line.startswith(("#", "```", "|"))
    )
    gist = shortened(_tidied(prose, seen), _GIST)
    title = seen.quote(headline(lines[0]), 100) if lines else ""
    return Plan(title, gist, seen.quote(path, 300) if path else None)


def _excerpt(text: str, most: int, seen: Observation) -> str:
    """Redacted, with its line breaks. A long text keeps its start and its end."""
    # The margin lets a secret that straddles a cut be seen whole.
    text, half = _ends(text, most + 8000), most // 2
    if len(text) > most + _SLACK * 4 and (ends := redact_ends(text, half + _SLACK)):
        start, end = _tidied(ends[0], seen), _tidied(ends[1], seen)
        if min(len(start), len(end)) > half + 1:
            return _ends(f"{start}\n{end}", most)
    return _ends(_tidied(redact(text), seen), most)


def _tidied(text: str, seen: Observation) -> str:
    lines = map(str.rstrip, without_local_paths(text, seen.root).split("\n"))
    return "\n".join(filter(None, lines)).strip()


def _ends(text: str, most: int) -> str:
    return text if len(text) <= most + 3 else f"{text[: most // 2]} … {text[-most // 2 :]}"
