"""Works out what got a command past a problem with its environment."""

from collections.abc import Sequence
from typing import NamedTuple

from cockpit.base.redaction import is_redacted, redact_words
from cockpit.base.text import lazy_pattern
from cockpit.evidence.tracker import Observation
from cockpit.model.commands import Check
from cockpit.model.events import CommandRan
from cockpit.shell.paths import LogPaths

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
    places = LogPaths(seen.event.cwd, seen.root)
    steps = []
    for command in parse(what.command)[:_MOST_STEPS] if isinstance(what, CommandRan) else ():
        launch = [*command.env, *(word for wrapper in command.wrappers for word in wrapper)]
        lines = [*(each.words for each in command.prepared_by), (*launch, *command.words)]
        spelled = " && ".join(
            " ".join(map(_shell_word, redact_words(words[:40]))) for words in lines
        )
        bare = seen.quote(" ".join(redact_words(command.words)), 200)
        in_repo = places.in_repo(command.folder) is not None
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
    from cockpit.shell.command import LOOK_UPS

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
