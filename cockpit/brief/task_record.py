"""Quotes a task under its bullet: what was asked and said, what is left, and what was touched."""

from bisect import bisect_left
from collections.abc import Callable, Container, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, zip_longest
from typing import NamedTuple, TypeVar

from cockpit.base.clock import iso
from cockpit.base.text import lazy_pattern, one_line, plural
from cockpit.brief.render import SEPARATOR, code, inline, some_names, without_tags
from cockpit.brief.select import is_lesson, normalised
from cockpit.model.briefs import Situation
from cockpit.model.items import Item
from cockpit.model.tasks import CheckRun, Task, Words
from cockpit.model.tree import is_code

LABELS = (
    "said before this task", "asked", "plan", "then said", "chose", "to do", "agent's last word",
    "client's recap", "agent's notes", "edited", "read", "commits", "pull request", "last check",
    "files before this task", "more",
)  # fmt: skip
"""How the lines begin. HANDOFF.md's reader knows a quotation by them."""

TO_DOS = "The agent's to-dos"

_T = TypeVar("_T")
_ALL = 1_000_000
_TEXTS = ("request", "message", "latest_message", "last_word", "plan")
_LEAST = 60
"""Fewer characters than this of a long text say nothing."""
_SHORT = 300
_RECENT = 8
_NEARBY = 16
_CHECKS = 4
_CUT = " […] "
_MARKUP = lazy_pattern(r"(?m)\*\*|^#{1,6} |^```\w*$|^[ |:-]{3,}$")
# A closing tag, or one named as a client's own are, could end or imitate the brief's wrapper.
_WRAPPER_TAG = lazy_pattern(r"\\*<(?=/[A-Za-z]|[A-Za-z]+[-_])")
_BOXES = {"completed": "[x]", "in_progress": "[~]", "pending": "[ ]"}
_OUTCOMES = {"passed": "passed", "failed": "failed", "unknown": "ran, result unknown"}


class Extent(NamedTuple):
    """How much of each part to quote: characters of a text, or a count of entries."""

    request: int = 0
    messages: int = 0
    """The newest, so that no instruction is given without a later one that reverses it."""
    message: int = _SHORT
    latest_message: int = _SHORT
    last_word: int = 0
    plan: int = 0
    to_dos: int = 0
    notes: int = 0
    edited: int = 0
    read: int = 0
    commits: int = 0
    checks: int = 0
    earlier: int = 0
    nearby: int = 0


Steps = Sequence[tuple[str, int]]
"""Fields of `Extent`, each with the size to grow it to."""

# The order in which a budget is spent. A brief's other items come between the two.
ESSENTIALS = (
    ("request", _SHORT), ("messages", 2), ("last_word", _SHORT), ("to_dos", 5), ("plan", 1),
    ("edited", 6), ("checks", 1), ("notes", 6), ("messages", _RECENT), ("edited", 12),
    ("checks", 3), ("read", 4), ("commits", 1), ("to_dos", 12), ("request", 600), ("plan", _SHORT),
    ("last_word", 600), ("latest_message", 600), ("messages", _ALL), ("earlier", _RECENT),
    ("read", 8), ("edited", 20), ("nearby", _RECENT),
)  # fmt: skip
EXTRAS = (
    ("request", _ALL), ("latest_message", _ALL), ("message", _ALL), ("to_dos", _ALL),
    ("notes", _ALL), ("last_word", _ALL), ("plan", _ALL), ("commits", 3), ("edited", _ALL),
    ("checks", _ALL), ("read", _ALL), ("commits", _ALL), ("earlier", _ALL), ("nearby", _ALL),
)  # fmt: skip


class TaskRecord:
    """`others` are recent tasks. What the rules and lessons in `beside` say is not repeated."""

    def __init__(
        self, item: Item, task: Task, others: Sequence[Task], beside: Sequence[Item]
    ) -> None:
        rules = {normalised(rule.title) for rule in beside if rule.kind == "rule"} | {"continue"}
        self._lessons = {one.id: one.workaround or "" for one in beside if is_lesson(one)}
        self._item, self._task = item, task
        # A session that changes subject does not take back what it said, and may go on to amend it.
        sessions = set(task.sessions)
        aside = [one for other in others for one in _all_words(other) if one.session in sessions]
        began = task.request.time if task.request else task.started
        later = [*task.said, *task.answers, *(one for one in aside if one.time > began)]
        self._messages = _in_order(later, rules)
        if task.request and [one.text for one in self._messages[:1]] == [task.request.text]:
            del self._messages[0]
        self._earlier = _in_order(
            [one for one in aside if one.time <= began and one.session == task.sessions[-1]], rules
        )
        # The work just before it in that session shows where things are, and how they are checked.
        before = sorted(
            (
                one
                for one in others
                if one.sessions[-1:] == task.sessions[-1:] and one.started < began
            ),
            key=lambda one: one.last_active,
        )
        nearby = dict.fromkeys(path for one in before[::-1] for path in _files_in_turn(one))
        self._nearby = [path for path in nearby if path not in task.edited + task.read][:_NEARBY]
        self._checks = _latest_checks(task, before)
        # A fix on the side interrupts the session's list, and does not finish it.
        listed = next((one for one in (task, *before[::-1]) if one.steps), task)
        self._to_dos = [] if task.ended or listed.ended else listed.to_do
        self._to_do_label = "to do" if listed is task else "to do, from before this task"
        self._sizes = self._whole_extent()

    def grow(self, extent: Extent, steps: Steps, fits: Callable[[str], bool]) -> Extent:
        """Takes each step, or as much of it as `fits`."""
        # Where the work began with a plan, the plan is the request.
        request = "request" if self._task.request else "plan"
        parts = [(request if part == "request" else part, most) for part, most in steps]
        sizes = [(part, min(most, getattr(self._sizes, part))) for part, most in parts]
        after = list(accumulate(sizes, _at_least, initial=extent))
        # Each trial renders the whole record, so the steps that fit whole are found by bisection.
        taken = bisect_left(after, True, lo=1, key=lambda one: not fits(self.text(one))) - 1
        extent = after[taken]
        for part, size in sizes[taken:]:
            extent = self._grow_part(extent, part, size, fits)
        return extent

    def _grow_part(
        self, extent: Extent, part: str, most: int, fits: Callable[[str], bool]
    ) -> Extent:
        enough, grain = getattr(extent, part), 40 if part in _TEXTS else 1
        trial, too_much = most, most + 1
        while trial > enough:
            if fits(self.text(extent._replace(**{part: trial}))):
                enough = trial
            else:
                too_much = trial
            if too_much - enough <= grain:
                break
            # By now there is seldom room for more, so the least is tried before bisecting.
            trial = enough + grain if trial == most else (enough + too_much) // 2
        return extent._replace(**{part: enough})

    def text(self, extent: Extent) -> str:
        """The lines that go under the task's bullet, each after a line break."""
        parts = (
            *self._conversation(extent),
            *self._progress(extent),
            *self._activity(extent),
        )
        lines = [f"{label}: {text}" for label, text in parts]
        cut = any(shown < whole for shown, whole in zip(extent, self._sizes, strict=True))
        lines.append(
            f"more: {code(f'cockpit show {self._item.id}')}" + " has what was cut here" * cut
        )
        return "".join(f"\n  - {line}" for line in lines)

    def _whole_extent(self) -> Extent:
        task = self._task
        lengths = [len(one.text) for one in self._messages]
        return Extent(
            request=len(task.request.text) if task.request else 0,
            messages=len(lengths),
            message=max([*lengths[:-1], *(len(one.text) for one in self._earlier)], default=0),
            latest_message=lengths[-1] if lengths else 0,
            last_word=len(task.last_word.text) if task.last_word else 0,
            plan=len(task.plan.gist) + 1 if task.plan else 0,
            to_dos=len(self._to_dos),
            notes=len(task.account),
            edited=len(task.edited),
            read=len(task.read),
            commits=len(task.commits),
            checks=len(self._checks),
            nearby=len(self._nearby),
            earlier=len(self._earlier),
        )

    def _conversation(self, extent: Extent) -> Iterator[tuple[str, str]]:
        task, shown = self._task, _last(self._messages, extent.messages)
        missing = task.dropped + len(self._messages) - len(shown)
        limits = [extent.message] * (len(shown) - 1) + [extent.latest_message] * bool(shown)
        # Whatever is not shown may have reversed what came before it.
        unbroken = not missing and (task.request is None or extent.request)
        if unbroken and (earlier := _last(self._earlier, extent.earlier)):
            quoted = (_message(one, extent.message) for one in earlier)
            yield "said before this task", SEPARATOR.join(quoted)
        clipped = any(
            len(one.text) > limit or _was_cut(one) for one, limit in zip(shown, limits, strict=True)
        )
        asked = "asked" + " (possibly amended since)" * bool(missing or clipped)
        if task.request and extent.request:
            is_title = task.request.text == self._item.title
            yield asked, "as titled" if is_title else _user_quote(task.request.text, extent.request)
        if task.plan and extent.plan:
            worth_it = extent.plan > min(_LEAST, len(task.plan.gist))
            gist = _agent_quote(task.plan.gist, extent.plan) if worth_it else ""
            where = f"in {code(task.plan.path)}" if task.plan.path else ""
            title = without_tags(inline(task.plan.title, 200))
            about = SEPARATOR.join(filter(None, (title, where, gist)))
            if task.request:
                yield "plan (approved)", about
            else:
                yield asked, f"to implement the following plan: {about}"
        if shown:
            left_out = f" ({plural(missing, 'older message')} left out)" if missing else ""
            only_answers = all(one.question for one in shown)
            label = "chose" if only_answers else "then said, oldest first"
            warning = " (what is cut may amend what is shown)" * clipped
            quoted_words = [one.text for one in (task.request, *shown) if one]
            before = ["\n".join(quoted_words[: n - len(shown)]) for n in range(len(shown))]
            yield label + left_out + warning, SEPARATOR.join(map(_message, shown, limits, before))

    def _progress(self, extent: Extent) -> Iterator[tuple[str, str]]:
        task = self._task
        if to_dos := self._to_dos[: extent.to_dos]:
            more = len(self._to_dos) - len(to_dos)
            listed = [without_tags(inline(text, 200)) for text in to_dos]
            yield self._to_do_label, SEPARATOR.join(listed + [f"and {more} more"] * bool(more))
        if (word := task.last_word) and extent.last_word >= min(_LEAST, len(word.text)) > 0:
            label = "client's recap" if word.recap else "agent's last word"
            overtaken = self._messages and self._messages[-1].time > word.time > 0
            when = ", from before the last message" if overtaken else ""
            yield f"{label} (claimed{when})", _agent_quote(word.text, extent.last_word)
        notes: dict[str, list[str]] = {}
        for section, text in task.account[: extent.notes]:
            notes.setdefault(section.lower(), []).append(_agent_quote(text, _SHORT))
        for section, texts in notes.items():
            yield f"agent's notes, {inline(section)} (claimed)", SEPARATOR.join(texts)

    def _activity(self, extent: Extent) -> Iterator[tuple[str, str]]:
        task = self._task
        if task.edited and extent.edited:
            shown = _last(task.edited, extent.edited)[::-1]
            groups = [
                _paths(paths) + note
                for dirty, note in ((True, " (uncommitted)"), (False, ""))
                if (paths := [path for path in shown if (path in task.uncommitted) == dirty])
            ]
            more = len(task.edited) - len(shown)
            yield "edited", SEPARATOR.join(groups + [f"and {more} more"] * bool(more))
        if read := _last(task.read, extent.read):
            yield "read", _paths(read[::-1])
        if nearby := self._nearby[: extent.nearby]:
            yield "files before this task", _paths(nearby)
        if commits := _last(task.commits, extent.commits):
            subjects = (f"{(one.id or '')[:7]} {_agent_quote(one.subject, 100)}" for one in commits)
            yield "commits", SEPARATOR.join(map(str.strip, subjects))
        if task.pull_request:
            yield "pull request", inline(task.pull_request, 200)
        if checks := sorted(self._checks[: extent.checks], key=lambda run: run.time):
            yield "last check" + "s" * (len(checks) > 1), SEPARATOR.join(map(self._run, checks))

    def _run(self, run: CheckRun) -> str:
        # A lesson may give the command without its options.
        forms = f"`{run.command}`", f"`{run.command.partition(' -')[0]}`"
        lessons = self._lessons.items()
        taught = (name for name, fix in lessons if any(form in fix for form in forms))
        lesson = next(taught, None)
        return _check(run, lesson and f"what worked in {inline(lesson)}")


def _at_least(extent: Extent, step: tuple[str, int]) -> Extent:
    part, size = step
    return extent._replace(**{part: max(size, getattr(extent, part))})


def record_of(item: Item, situation: Situation, beside: Sequence[Item] = ()) -> TaskRecord:
    others = [task for item_id, task in situation.tasks.items() if item_id != item.id]
    return TaskRecord(item, situation.tasks[item.id], others, beside)


def in_full(task: Task) -> dict[str, list[str]]:
    """All that is kept of a task, under headings, for a reader who has asked for it."""
    later = sorted((*task.said, *task.answers), key=lambda one: one.time)
    plan, word = task.plan, task.last_word
    summary = "The client's recap" if word and word.recap else "The agent's last word"
    parts: dict[str, Sequence[str | None]] = {
        "Asked": [task.request.text] if task.request else [],
        "Approved plan": [plan.title, plan.gist, plan.path] if plan else [],
        "Then said, oldest first": [
            f"({plural(task.dropped, 'older message')} not kept)" if task.dropped else None,
            *(f"{one.question} → {one.text}" if one.question else one.text for one in later),
        ],
        TO_DOS: [f"{_BOXES[step.status]} {step.text}" for step in task.steps],
        f"{summary} (claimed)": [word.text] if word else [],
        "The agent's notes (claimed)": [f"{section}: {text}" for section, text in task.account],
        "Edited": [path + " (uncommitted)" * (path in task.uncommitted) for path in task.edited],
        "Read": task.read,
        "Commits": [f"{(one.id or '')[:7]} {one.subject}".strip() for one in task.commits],
        "Pull request": [task.pull_request],
        "Last checks": [_check(run) + f" ({run.output})" * bool(run.output) for run in task.checks],
        "Ended": [f"{task.ending}, {iso(task.ended)}"] if task.ended else [],
    }
    return {name: kept for name, texts in parts.items() if (kept := [one for one in texts if one])}


def _all_words(task: Task) -> list[Words]:
    return [*filter(None, [task.request]), *task.said, *task.answers]


def _in_order(words: Sequence[Words], rules: Container[str]) -> list[Words]:
    """Words that were repeated stand once, where they were said last."""
    ordered = sorted(words, key=lambda one: one.time)
    latest = {(one_line(one.text), one.question): one for one in ordered}
    kept = (one for one in latest.values() if one.question or normalised(one.text) not in rules)
    return sorted(kept, key=lambda one: one.time)


def _files_in_turn(task: Task) -> Iterator[str]:
    """Newest first, an edited one and then one that was read."""
    return filter(None, chain(*zip_longest(task.edited[::-1], task.read[::-1])))


def _latest_checks(task: Task, before: Sequence[Task]) -> list[CheckRun]:
    """Newest first, and one of each kind, apart from runs that failed."""
    inherited = [
        run._replace(changed_since=tuple(dict.fromkeys(run.changed_since + task.edited)))
        for one in before
        for run in one.checks
    ]
    firsts: dict[tuple[str, ...], CheckRun] = {}
    repeats = []
    for run in (*task.checks[::-1], *inherited[::-1]):
        if firsts.setdefault(run.kind, run) is not run and run.outcome == "failed":
            repeats.append(run)
    return [*firsts.values(), *(run for run in repeats if run in task.checks)][:_CHECKS]


def _last(entries: Sequence[_T], count: int) -> Sequence[_T]:
    return entries[-count:] if count else ()


def _was_cut(words: Words) -> bool:
    """Whether it was too long to be kept whole."""
    middle = len(words.text) // 2
    return middle > _SHORT and " … " in words.text[middle - 3 : middle + 3]


def _message(words: Words, limit: int, before: str = "") -> str:
    said = _user_quote(words.text, limit, before)
    return f"{_agent_quote(words.question, 200)} → {said}" if words.question else said


# Fitting a record to the budget renders each of its parts many times.
@lru_cache(maxsize=256)
def _user_quote(text: str, limit: int, before: str = "") -> str:
    """A sentence that may take back what was said `before` is spared from the cut."""
    line = _shortened(inline(text), limit, len(text))
    if _CUT in line and len(text) > limit:
        start, _, end = line.partition(_CUT)
        spared = [one for one in _reversals(text, before) if one not in line]
        line = _CUT.join((start, *spared[-2:], end))
    return '"' + (_WRAPPER_TAG.sub("‹", line) if "<" in line else line) + '"'


@lru_cache(maxsize=64)
def _reversals(text: str, before: str) -> tuple[str, ...]:
    from cockpit.evidence.conversation import reversals  # start-up cost: few messages are cut

    return tuple(map(inline, reversals(text, before)))


@lru_cache(maxsize=256)
def _agent_quote(text: str, limit: int) -> str:
    """It cannot close its quotes, and so cannot pass for the user's words."""
    line = _shortened(inline(_MARKUP.sub("", text)), limit, len(text))
    return '"' + without_tags(line.replace('"', "'")) + '"' if line else ""


def _shortened(line: str, limit: int, length: int) -> str:
    """Keeps both ends: a message opens with its subject, and closes with what is to happen next."""
    if min(length, len(line)) <= limit:
        return line
    start, end = line[: limit * 3 // 5], line[len(line) - limit * 2 // 5 :]
    start = start.rpartition(" ")[0] if " " in start[-20:] else start
    end = end.partition(" ")[2] if " " in end[:20] else end
    # The cut may have parted an `@` from what made it harmless.
    return inline(start.rstrip("\\") + _CUT + end)


def _paths(paths: Sequence[str]) -> str:
    return ", ".join(code(path, 160) for path in paths)


def _check(run: CheckRun, name: str | None = None) -> str:
    text = f"{name or code(run.command, 160)} {_OUTCOMES[run.outcome]}"
    if changed := [path.rpartition("/")[2] for path in run.changed_since[::-1] if is_code(path)]:
        text += f"; {some_names(changed, 1)} {'have' if changed[1:] else 'has'} changed since"
    return text
