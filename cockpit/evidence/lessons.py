"""Lessons: what got a command past a problem that the next session would meet too.

They come from two sources. When a failure is closed by a change of set-up, `failures.py` words its
`workaround` with the functions here. A slip, such as a wrong path or option, is noise until a
second session makes the same one: then `Slips` reports it with its correction.
"""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from cockpit.base.clock import iso
from cockpit.base.redaction import is_redacted, redact_words
from cockpit.base.text import digest, lazy_pattern, one_line
from cockpit.evidence.tracker import (
    KnownItems,
    Observation,
    Tracker,
    error_signature,
    finding,
    keep_best,
    relative,
)
from cockpit.model.commands import Check, Verdict
from cockpit.model.events import CommandRan, FileRead
from cockpit.model.items import LESSON, Evidence, Item
from cockpit.shell.command import LogPaths

_MOST_STEPS = 30
_WORDS_COMPARED = 10
LONGEST_ADVICE = 240
"""A command is of little use once it is cut, and one with paths in its variables runs long."""
_PREPARES = lazy_pattern(
    r"(?!(?:echo|cat|ls|cd|grep|rg|find|which|gh|git|mkdir|rm|cp|mv|head|tail|sed|wc) "
    r"|(?:go|cargo) build)(?:\S++ ){1,4}?(?:install|ci|sync|trust|(?:re)?build(?::\S++)?|generate"
    r"|codegen|migrate|up|start|login|download|tidy|venv|allow|setup|bootstrap)(?: |$)"
    r"|(?:source|export|unset|chmod|nvm use|git submodule|go get|(?:uv|pnpm|yarn|bun|poetry) add) "
)
_UNSEEN_EDIT = lazy_pattern(
    r"<<|--(?:fix|write|update)|:fix\b|\b(?:fmt|format)\b|\bgofmt -w"
    r"|\bgit (?:stash|checkout|switch|pull|merge|rebase|apply|revert|reset)\b"
)
_INLINE = lazy_pattern(r"^\S++(?: -[cep]?(?: |$)|$)")
_SLIPS = 12
_PATIENCE = 5
"""How many commands and reads after a slip may still be its correction."""


class RecoveryStep(NamedTuple):
    """One simple command within a shell line, redacted."""

    bare: str
    spelled: str
    """With the variables, wrappers and `source` commands that it ran under."""
    aim: list[str]
    """The words that say what it is for."""
    in_repo: bool


def steps_of(seen: Observation) -> list[RecoveryStep]:
    # Most commands bear on no failure, and a hook should not load the parser for them.
    from cockpit.shell.parser import parse

    what = seen.event.what
    paths = LogPaths(seen.event.cwd, seen.root)
    steps = []
    for command in parse(what.command)[:_MOST_STEPS] if isinstance(what, CommandRan) else ():
        launch = [*command.env, *(word for wrapper in command.wrappers for word in wrapper)]
        lines = [*(each.words for each in command.prepared_by), (*launch, *command.words)]
        spelled = " && ".join(
            " ".join(map(_shell_word, redact_words(words[:40]))) for words in lines
        )
        bare = seen.quote(" ".join(redact_words(command.words)), 200)
        in_repo = paths.in_repo(command.folder) is not None
        steps.append(RecoveryStep(bare, seen.quote(spelled, LONGEST_ADVICE), aim(bare), in_repo))
    return steps


def _shell_word(word: str) -> str:
    return f"'{word}'" if " " in word or "|" in word else word


def culprit_of(seen: Observation) -> RecoveryStep | None:
    """The part of a failed line that failed."""
    culprit = seen.verdict and seen.verdict.culprit
    steps = steps_of(seen)
    if not culprit:
        return steps[0] if len(steps) == 1 else None
    start = seen.quote(culprit)[:40]
    return next((step for step in steps if step.bare.startswith(start)), None)


def aim(command: str) -> list[str]:
    words = command.split()
    if words[:2] == ["git", "-C"]:
        del words[1:3]
    names = (word.rstrip("/").rpartition("/")[2] for word in words if not word.startswith("-"))
    found = list(dict.fromkeys(filter(None, names)))
    return found[: 2 if found[:1] == ["git"] else _WORDS_COMPARED]


def another_try(words: Sequence[str], seen: Observation) -> RecoveryStep | None:
    """The step with the same aim: the same words give or take one in three, or a like program."""
    for step in steps_of(seen):
        if not words or not step.aim:
            continue
        shared = sum(word in step.aim for word in words)
        same_program = words[0].rstrip("0123456789.") == step.aim[0].rstrip("0123456789.")
        if same_program and (words[1:2] == step.aim[1:2] or shared * 3 >= len(words) * 2):
            return step
        if len(words) > 1 and words[1:] == step.aim[1:] and not _only_looks(step):
            return step
    return None


def _only_looks(step: RecoveryStep) -> bool:
    from cockpit.shell.command import LOOK_UPS  # loaded with the parser, to save start-up time

    return step.aim[0] in LOOK_UPS or step.aim[0] in ("sed", "rm", "chmod", "echo")


def preparations(seen: Observation) -> list[str]:
    """The steps that install, build or start something that a later command may need."""
    return [step.spelled for step in steps_of(seen) if _PREPARES.match(step.bare)]


def may_have_edited(seen: Observation) -> bool:
    """A script or a formatter can change code without the log naming any file."""
    what = seen.event.what
    return bool(seen.edits or (isinstance(what, CommandRan) and _UNSEEN_EDIT.search(what.command)))


def is_set_up_differently(failed: Check, passed: Check) -> bool:
    added = set(passed.setup) - set(failed.setup)
    return any(not step.startswith(("timeout", "time ")) for step in added)


def is_launched_differently(failed: Check, passed: Check) -> bool:
    return launcher(failed) != launcher(passed)


def launcher(check: Check) -> list[str]:
    """The command up to the runner's name, without what it was pointed at."""
    return up_to(check.command, check.runner.removeprefix("task:").rpartition(" ")[2])


def up_to(command: str, program: str) -> list[str]:
    words = command.split()
    ends = (at + 1 for at, word in enumerate(words) if word.rpartition("/")[2] == program)
    return words[: next(ends, len(words))]


def workaround(worked: str | None, prepared: Sequence[str]) -> str | None:
    """None if the same command simply worked the next time."""
    if worked:
        advice = f"Use `{worked}`"
    elif prepared:
        advice = "First run " + ", then ".join(f"`{step}`" for step in prepared)
    else:
        return None
    return f"{advice}, with the hidden value filled in" if is_redacted(advice) else advice


class Slip(TypedDict):
    wrong: str
    is_path: bool
    right: str | None
    sessions: list[str]
    patience: int
    seen: float
    citation: Evidence


class Slips(Tracker):
    event_types = (FileRead,)

    def __init__(self, slips: dict[str, Slip]) -> None:
        self._slips = slips

    def observe(self, seen: Observation) -> None:
        session, what = seen.event.session, seen.event.what
        for edit in seen.edits:
            if edit.change in ("add", "update"):
                self._slips.pop(digest(edit.path), None)
        if not session or not isinstance(what, CommandRan | FileRead):
            return
        if seen.verdict and seen.verdict.trouble in ("slip", "probe"):
            self._tally(seen.verdict, seen)
            return
        for slip in self._slips.values():
            if slip["patience"] and slip["sessions"][-1] == session:
                right = _correction(slip, seen)
                slip["right"] = right or slip["right"]
                slip["patience"] = 0 if right else slip["patience"] - 1

    def _tally(self, verdict: Verdict, seen: Observation) -> None:
        if verdict.wrong_path:
            wrong = _in_repo(verdict.wrong_path, seen)
            key = digest(wrong)
        elif (
            verdict.trouble == "slip"
            and verdict.error
            and verdict.culprit
            and not _INLINE.search(verdict.culprit)
        ):
            wrong = seen.quote(verdict.culprit, 100)
            key = digest(*wrong.split()[:2], error_signature(verdict.error))
        else:
            return
        if wrong:
            slip = Slip(
                wrong=wrong, is_path=bool(verdict.wrong_path), right=None,
                sessions=[seen.event.session], patience=_PATIENCE, seen=seen.time,
                citation=seen.cite(verdict.error),
            )  # fmt: skip
            self._merge(key, slip)

    def _merge(self, key: str, slip: Slip) -> None:
        older, newer = sorted((self._slips.get(key, slip), slip), key=lambda each: each["seen"])
        earlier = [each for each in older["sessions"] if each not in newer["sessions"]]
        newer["sessions"] = [*earlier, *newer["sessions"]][-5:]
        newer["right"] = newer["right"] or older["right"]
        self._slips[key] = newer
        keep_best(self._slips, _SLIPS, lambda each: (_is_lesson(each), each["seen"]))

    def learn_from(self, other: "Slips") -> None:
        for key, slip in other._slips.items():
            self._merge(key, {**slip, "patience": 0})

    def findings(self, known_items: KnownItems) -> list[Item]:
        return [_lesson(key, slip) for key, slip in self._slips.items() if _is_lesson(slip)]


def _is_lesson(slip: Slip) -> bool:
    return len(slip["sessions"]) > 1 and slip["right"] is not None


def _in_repo(path: str, seen: Observation) -> str | None:
    return relative(posixpath.join(seen.event.cwd, path), seen.root)


def _correction(slip: Slip, seen: Observation) -> str | None:
    what = seen.event.what
    if isinstance(what, FileRead):
        words = [what.path]
    elif seen.verdict and (seen.verdict.outcome == "passed" or seen.verdict.trouble == "check"):
        if not slip["is_path"]:
            step = another_try(aim(slip["wrong"]), seen)
            return (
                step.spelled
                if step and not step.bare.startswith(slip["wrong"].rstrip("…"))
                else None
            )
        words = [word for step in steps_of(seen) for word in step.bare.split()[1:]]
    else:
        return None
    paths = (_in_repo(word, seen) for word in words if slip["is_path"])
    return next((path for path in paths if path and _is_meant_by(path, slip["wrong"])), None)


def _is_meant_by(path: str, wrong: str) -> bool:
    """The same name in another folder, or a name that differs by its ending or a plural."""
    (folder, name), (wrong_folder, wrong_name) = posixpath.split(path), posixpath.split(wrong)
    stems = {each.partition(".")[0].rstrip("s") or each for each in (name, wrong_name)}
    return path != wrong and (name == wrong_name or (folder == wrong_folder and len(stems) == 1))


def _lesson(key: str, slip: Slip) -> Item:
    title = f"There is no {slip['wrong']}" if slip["is_path"] else f"Does not work: {slip['wrong']}"
    cited = slip["citation"]
    return finding("failure", f"slip:{key}", one_line(title, 100))._replace(
        status="closed",
        command=cited.command,
        error=cited.quote,
        attempts=len(slip["sessions"]),
        workaround=f"Use `{slip['right']}`",
        tags=(LESSON,),
        session=cited.session,
        created=iso(slip["seen"]),
        closed=iso(slip["seen"]),
        seen=iso(slip["seen"], precise=True),
        evidence=(cited,),
    )
