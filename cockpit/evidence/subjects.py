"""Which task a turn belongs to, and what a task is called.

A wrong split hides the request from the next session, and a wrong join only shows it too much. So
within a session a turn stays with the current task unless its files and its words both differ.
"""

import posixpath
from collections.abc import Iterator, Sequence
from functools import lru_cache

from cockpit.base.text import lazy_pattern, one_line
from cockpit.evidence.changes import is_test_file
from cockpit.evidence.conversation import (
    asks_for_cause,
    headline,
    is_about_a_run,
    is_descriptive,
    is_follow_up,
    is_git_chore,
    is_imperative,
    is_inquiry,
    is_paste,
    is_question,
    is_request,
    is_review_work,
    is_terse,
    points_back,
    request_line,
    says_continue,
    terms,
    wraps_up,
)
from cockpit.evidence.sentences import share
from cockpit.model.tasks import Turn
from cockpit.model.tree import is_code

_AUTOSQUASH = lazy_pattern(r"^(?:(?:fixup|squash|amend)! )++")
_LONG = 10
"""With this many subject words, a prompt that opens as a reply is a request of its own."""
_BUSY = 6
"""With this many events in its turn, the agent did more than answer."""
_RECENT = 12
"""How many of a task's last turns say what it is about."""


def is_task_request(turn: Turn) -> bool:
    """Whether it could start a task."""
    if turn.prompt is None:
        return bool(turn.plan)
    text = turn.prompt.text
    only_commits = bool(turn.commits) and not turn.edited and "commit" in text and len(text) < 40
    return is_request(text) and not only_commits


def proposal_before(turn: Turn, earlier: Sequence[Turn]) -> int | None:
    """Where the talk began that `turn` acts on, as when "go ahead" follows a question."""
    if not turn.edited or (is_task_request(turn) and not is_follow_up(_text(turn))):
        return None
    start = None
    for index in reversed(range(len(earlier))):
        one = earlier[index]
        if one.edited or one.commits or one.moved_from or one.task != earlier[-1].task:
            break
        if is_task_request(one) and not is_follow_up(_text(one)):
            if start is not None and not terms(_text(one)) & terms(_text(earlier[start])):
                break
            start = index
    return start


def changes_subject(turn: Turn, task: Sequence[Turn]) -> bool:
    """For a turn that follows `task` in the same session."""
    text = _text(turn)
    if not (is_task_request(turn) and any(one.edited for one in task)):
        return False
    own, theirs = _sources([turn]), _sources(task)
    committed = _is_committed(task)
    if not committed and (not own or theirs.intersection((*own, *turn.read))):
        return False
    shared, size = _shared_words(turn, task), len(terms(text))
    if committed:
        if turn.plan or turn.proposed:
            return not (own and share(own, theirs) > 0.5 and shared > 0.5)
        if is_follow_up(text):
            return False
        if turn.branch and task[-1].branch and turn.branch != task[-1].branch:
            return shared < 0.6
        if is_review_work(text):
            return False
        if own and share(own, theirs) < 0.5:
            return size >= 2 and shared < 0.6
        if own:
            return size >= 5 and shared < 0.2
        return size >= (8 if is_question(text) else 5) and shared < 0.4 and not turn.edited
    if is_follow_up(text) or is_review_work(text):
        return False
    if _folders(own).isdisjoint(_folders(theirs)):
        return size >= 2 and shared < 0.3 and (is_imperative(text) or not _has_to_dos(task))
    return size >= 3 and not shared and is_imperative(text) and not _has_to_dos(task)


def returns_to(turn: Turn, task: Sequence[Turn]) -> bool:
    """Whether a request goes back to a task that its session was not working on."""
    if turn.plan and any(one.proposed and one.proposed.title == turn.plan.title for one in task):
        return True
    if turn.plan and (plans := {one.plan.title for one in task if one.plan}):
        return turn.plan.title in plans
    text, own, theirs = _text(turn), _sources([turn]), _sources(task)
    shared, size = _shared_words(turn, task), len(terms(text))
    same_files = max(share(own, theirs), share(theirs, own)) >= 0.5
    if _is_committed(task):
        return same_files and shared >= 0.6 and not turn.plan
    if is_terse(text) and _acts_on(turn, task):
        return True
    if same_files:
        return shared >= 0.5 or not (
            is_imperative(text) or turn.plan or (size > 8 and shared < 0.25)
        )
    if own and theirs and _folders(own).isdisjoint(_folders(theirs)):
        return size >= 2 and shared >= 0.75
    return (size >= 2 and shared >= 0.6) or (not own and len(text.split()) == 2 and is_terse(text))


def _acts_on(turn: Turn, task: Sequence[Turn]) -> bool:
    """Whether the agent, which understood the prompt, went back to the task's files or subject."""
    touched = {*turn.read, *turn.edited}
    if not (touched or turn.last_word):
        return True  # It is judged again once the agent has done something.
    if share(touched, {path for one in task for path in (*one.read, *one.edited)}) >= 0.5:
        return True
    reply = turn.last_word.text if turn.last_word else ""
    said = " ".join((*touched, *(step.text for step in turn.steps or ()), reply))
    asked = next((_text(one) for one in task if is_task_request(one)), "")
    return share(terms(headline(asked)), terms(said)) >= 0.5


def continues(turn: Turn, task: Sequence[Turn]) -> bool:
    """Whether a session's opening words, which ask for nothing new, are about the last task."""
    if turn.prompt and says_continue(turn.prompt.text):
        return True
    own = _sources([turn])
    if own and not _is_committed(task) and _acts_on(turn, task):
        return True
    return share(own, _sources(task)) > 0 if own else not _is_committed(task)


def title_of(turns: Sequence[Turn]) -> str:
    """From the last request that set a direction, unless something since says it better."""
    return next(filter(None, _titles(turns)), "")


def _titles(turns: Sequence[Turn]) -> Iterator[str | None]:
    """The best first. Most tasks take an early one, and never compile the later patterns."""
    start = _last_direction(turns)
    since, first = turns[start:], turns[start]
    yield from (one.plan.title for one in reversed(since) if one.plan)
    yield from (one.pull_request_title for one in reversed(since))
    yield from (one.proposed.title for one in reversed(since) if one.proposed)
    text, commits = _text(first), _commit_subjects(since)
    asked = one_line(request_line(text), 100)
    if commits and not (is_task_request(first) and _is_plain(text, asked)):
        yield from commits
    yield from reversed(_client_titles(turns, start))
    if commits and not (is_imperative(asked) or is_inquiry(asked)):
        # A question or a complaint says what was wrong, and a commit in its words says what was
        # done. So does a later commit of the whole work.
        later = [one for one in since[1:] if one.commits]
        whole = _commit_subjects([one for one in later if wraps_up(_text(one)) or not one.edited])
        done = [one for one in commits if terms(one) & terms(text) or one in whole]
        yield from sorted(done, key=lambda one: -len(terms(one) & terms(text)))
    if is_task_request(first):
        yield asked
    yield from commits
    yield next((one.steps[0].text for one in reversed(since) if one.steps), None)
    bare_command = asked.startswith("/") and len(asked.split()) < 4
    if terms(asked) and not (bare_command or says_continue(asked) or is_git_chore(asked)):
        yield asked
    yield _title_from_files(turns)
    yield asked
    yield from (one.title for one in turns)


def _is_plain(prompt: str, line: str) -> bool:
    """Whether the request's line says by itself what the work is."""
    if prompt.startswith("/") or is_paste(prompt):
        return False
    return not (points_back(line) or is_about_a_run(line) or is_follow_up(line))


def _client_titles(turns: Sequence[Turn], start: int) -> list[str]:
    """A client names a session for how it began, so these count only if `start` began it."""
    first = turns[start]
    asked_before = any(
        is_task_request(one) for one in turns[:start] if one.session == first.session
    )
    if asked_before or first.task not in ("", f"work:{first.session}", *first.moved_from):
        return []
    titles = (one.title for one in turns if one.session == first.session)
    return [title for title in titles if title and is_descriptive(title)]


def _commit_subjects(turns: Sequence[Turn]) -> list[str]:
    subjects = (_AUTOSQUASH.sub("", commit.subject) for one in turns for commit in one.commits)
    return [subject for subject in subjects if terms(subject) and not subject.startswith("(")]


def _title_from_files(turns: Sequence[Turn]) -> str:
    files = sorted({path for one in turns for path in one.edited})
    if not files:
        return ""
    name = files[0] if len(files[0]) <= 60 else posixpath.basename(files[0])
    return f"Changes to {name}{', …' * (len(files) > 1)}"[:100]


def _last_direction(turns: Sequence[Turn]) -> int:
    """The latest request that names a subject of its own, and that the agent took up."""
    requests = [index for index, turn in enumerate(turns) if is_task_request(turn)]
    if not requests:
        return next((index for index, turn in enumerate(turns) if turn.prompt), 0)
    # Edits made on "go ahead" or "implement this" count for the request that was agreed to.
    edited: set[str] = set()
    for index in range(len(turns) - 1, requests[0], -1):
        turn = turns[index]
        if turn.plan and is_task_request(turn):
            return index
        if wraps_up(_text(turn)) and (turn.commits or len(terms(_text(turn))) < 4):
            continue
        if turn.edited:
            edited = set(turn.edited)
        if is_task_request(turn) and _sets_direction(turn, turns[:index], edited):
            return index
    return requests[0]


def _sets_direction(turn: Turn, before: Sequence[Turn], edited: set[str]) -> bool:
    text = _text(turn)
    line, size = request_line(text), len(terms(text))
    if turn.proposed:
        return True
    previous = next((one for one in reversed(before) if is_task_request(one)), None)
    if previous and terms(line) and terms(line) <= terms(_text(previous)):
        return False  # it only repeats that request
    # A few words that brought a new session back to the task may be "go on" in any language.
    resumes = turn.session != before[-1].session and size < 8 and not is_imperative(line)
    if is_about_a_run(text) or resumes or (turn.commits and not turn.edited):
        return False
    if is_paste(text):  # Only its commit can say what it was for.
        return bool(turn.commits)
    new = set(filter(_is_main_code, edited)) - _sources(before)
    if points_back(line) or (is_follow_up(line) and not asks_for_cause(line)):
        return bool(turn.edited) and size >= _LONG and bool(new)
    if edited and _sources(before) and not any(map(is_code, edited)) and is_imperative(line):
        return len(terms(line)) >= 3  # Not for "update the readme".
    if edited:
        return size >= (2 if is_review_work(text) else 3 if new or _is_committed(before) else 4)
    if is_question(line) and any(one.edited for one in before):
        return _is_committed(before) and size >= 8
    if is_imperative(line):  # One that ends with nothing changed was only a side job.
        return size >= 4 and (not turn.last_word or not _sources(before))
    return size >= 4 and (is_inquiry(line) or turn.events >= _BUSY)


def _text(turn: Turn) -> str:
    return turn.prompt.text if turn.prompt else turn.plan.title if turn.plan else ""


@lru_cache(maxsize=1024)
def _is_main_code(path: str) -> bool:
    """Tests and docs go with any subject."""
    return is_code(path) and not is_test_file(path)


def _sources(turns: Sequence[Turn]) -> set[str]:
    return {path for turn in turns for path in turn.edited if _is_main_code(path)}


def _folders(paths: set[str]) -> set[str]:
    return set(map(posixpath.dirname, paths))


def _shared_words(turn: Turn, task: Sequence[Turn]) -> float:
    """The share of the turn's subject words that the task has used."""
    known: set[str] = set()
    for one in (task[0], *task[-_RECENT:]):
        plan = one.plan or one.proposed
        steps = " ".join(step.text for step in one.steps or ())
        names = " ".join(posixpath.basename(path) for path in one.edited)
        for text in (_text(one), plan.title if plan else "", steps, names, one.next or ""):
            known |= terms(text)
    return share(terms(_text(turn)[:400]), known)


def _has_to_dos(task: Sequence[Turn]) -> bool:
    steps = next((turn.steps for turn in reversed(task[-4:]) if turn.steps is not None), ())
    return any(step.status != "completed" for step in steps)


def _is_committed(task: Sequence[Turn]) -> bool:
    """Whether all that it did is committed, with nothing left on its list."""
    last = next((turn for turn in reversed(task) if turn.commits or turn.uncommitted), None)
    if last is None or any(map(is_code, last.uncommitted)) or _has_to_dos(task):
        return False
    return any(turn.commits for turn in task)
