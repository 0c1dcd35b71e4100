"""A slip is noise, until another session makes the same one: then it is a lesson."""

import posixpath
from typing import TypedDict

from cockpit.base.clock import iso
from cockpit.base.text import digest, lazy_pattern, one_line
from cockpit.evidence import failures, lessons
from cockpit.evidence.tracker import (
    Citation,
    Json,
    KnownItems,
    Observation,
    Tracker,
    evidence,
    finding,
    keep_best,
    relative,
)
from cockpit.model.commands import Verdict
from cockpit.model.events import CommandRan, FileRead
from cockpit.model.items import LESSON, Item

_INLINE = lazy_pattern(r"^\S++(?: -[cep]?(?: |$)|$)")
_SLIPS = 12
_PATIENCE = 5
"""How many commands and reads after a slip may still be its correction."""


class _Slip(TypedDict):
    wrong: str
    is_path: bool
    right: str | None
    sessions: list[str]
    patience: int
    seen: float
    citation: Citation


class Slips(Tracker):
    hears = (FileRead,)

    def __init__(self, state: Json) -> None:
        self._slips: dict[str, _Slip] = state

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
            key = digest(*wrong.split()[:2], failures.signature(verdict.error))
        else:
            return
        if wrong:
            slip = _Slip(
                wrong=wrong, is_path=bool(verdict.wrong_path), right=None,
                sessions=[seen.event.session], patience=_PATIENCE, seen=seen.time,
                citation=seen.cite(verdict.error),
            )  # fmt: skip
            self._merge(key, slip)

    def _merge(self, key: str, slip: _Slip) -> None:
        older, newer = sorted((self._slips.get(key, slip), slip), key=lambda each: each["seen"])
        earlier = [each for each in older["sessions"] if each not in newer["sessions"]]
        newer["sessions"] = [*earlier, *newer["sessions"]][-5:]
        newer["right"] = newer["right"] or older["right"]
        self._slips[key] = newer
        keep_best(self._slips, _SLIPS, lambda each: (_is_lesson(each), each["seen"]))

    def learn_from(self, other: "Slips") -> None:
        for key, slip in other._slips.items():
            self._merge(key, {**slip, "patience": 0})

    def findings(self, outlook: KnownItems) -> list[Item]:
        return [_lesson(key, slip) for key, slip in self._slips.items() if _is_lesson(slip)]


def _is_lesson(slip: _Slip) -> bool:
    return len(slip["sessions"]) > 1 and slip["right"] is not None


def _in_repo(path: str, seen: Observation) -> str | None:
    return relative(posixpath.join(seen.event.cwd, path), seen.root)


def _correction(slip: _Slip, seen: Observation) -> str | None:
    what = seen.event.what
    if isinstance(what, FileRead):
        words = [what.path]
    elif seen.verdict and (seen.verdict.outcome == "passed" or seen.verdict.trouble == "check"):
        if not slip["is_path"]:
            step = lessons.another_try(lessons.aim(slip["wrong"]), seen)
            return (
                step.spelled
                if step and not step.bare.startswith(slip["wrong"].rstrip("…"))
                else None
            )
        words = [word for step in lessons.steps_of(seen) for word in step.bare.split()[1:]]
    else:
        return None
    paths = (_in_repo(word, seen) for word in words if slip["is_path"])
    return next((path for path in paths if path and _is_meant_by(path, slip["wrong"])), None)


def _is_meant_by(path: str, wrong: str) -> bool:
    """The same name in another folder, or a name that differs by its ending or a plural."""
    (folder, name), (wrong_folder, wrong_name) = posixpath.split(path), posixpath.split(wrong)
    stems = {each.partition(".")[0].rstrip("s") or each for each in (name, wrong_name)}
    return path != wrong and (name == wrong_name or (folder == wrong_folder and len(stems) == 1))


def _lesson(key: str, slip: _Slip) -> Item:
    title = f"There is no {slip['wrong']}" if slip["is_path"] else f"Does not work: {slip['wrong']}"
    (cited,) = evidence([slip["citation"]])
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
