"""A receipt in words, short enough for one screen, and in full as JSON."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from cockpit.base.clock import iso
from cockpit.base.redaction import redact
from cockpit.base.text import code_span, escaped, lazy_pattern, one_line, plural
from cockpit.checkpoints.receipt import Coverage, Receipt, ReceiptVerdict, Weakened
from cockpit.checkpoints.settling import RecordedRun

Tone = Literal["good", "warn", "bad"]

VERDICTS: dict[ReceiptVerdict, tuple[str, Tone]] = {
    "verified": ("✓ Verified", "good"),
    "failing": ("✗ Failing", "bad"),
    "unverified": ("! Unverified", "warn"),
    "no-evidence": ("? No evidence", "warn"),
}
_UNTESTED: dict[Coverage, str] = {
    "changed-since": "Changed since tests passed",
    "uncommitted": "Passed only with uncommitted changes",
    "unverified": "No passing test run covers",
}
_OUTCOMES = {"passed": "✓ passed", "failed": "✗ failed", "unknown": "? result unknown"}
_MOST_ROWS, _MOST_CHECKS, _PATHS_WIDTH = 3, 5, 160
# A forge would notify a person called @name, and link an issue for #12.
_LINKED = lazy_pattern(r"(?<!\w)(@[\w/-]++|#\d++)")


class Code(str):
    """A path, a command or a program's output."""


Line = Sequence[str]


class ReceiptSection(NamedTuple):
    title: str
    tone: Tone | None
    lines: list[Line]


def summary(receipt: Receipt) -> str:
    """Why the verdict is what it is."""
    needed = sum(one.state != "no-check-needed" for one in receipt.files)
    untested, weakened = len(receipt.untested), len(receipt.unaccepted)
    if receipt.verdict == "verified":
        if not needed:
            return "Nothing that it changes needs a check." if receipt.files else "Nothing changed."
        which = f"all {needed:,} changed code files" if needed > 1 else "the changed code file"
        return f"Tests passed over {which}, as {'they now are' if needed > 1 else 'it now is'}."
    share = f"{untested:,} of " * (untested < needed) + plural(needed, "changed code file")
    parts = [
        "no check is on record" * (not (receipt.checks or receipt.failures)),
        plural(len(receipt.failures), "open failure") * bool(receipt.failures),
        f"{share} not covered by a passing test run" * bool(untested),
        f"checks weakened in {plural(weakened, 'file')}" * bool(weakened),
    ]
    text = ", ".join(filter(None, parts))
    return f"{text[0].upper()}{text[1:]}."


def sections_of(receipt: Receipt) -> list[ReceiptSection]:
    failures: list[Line] = [
        [one_line(one.title, 110), " · ", _code(one.command, 60)] for one in receipt.failures
    ]
    rules: list[Line] = [[one_line(one.title, 90), f" · {one.why}"] for one in receipt.rules]
    # What is still red comes first, and what a later run made good comes last.
    checks = sorted(receipt.checks, key=lambda run: (run.superseded, run.outcome != "failed"))
    found = [
        ReceiptSection("Still failing", "bad", _few(failures)),
        ReceiptSection("Not covered as they now are", "warn", list(_untested(receipt))),
        ReceiptSection("Weakened checks", "warn", _few(list(map(_weakened, receipt.weakened)))),
        ReceiptSection("Claims without evidence", "warn", _few([[one] for one in receipt.claims])),
        ReceiptSection("Rules", None, _few(rules)),
        ReceiptSection("Checks", None, _few(list(map(_check, checks)), _MOST_CHECKS)),
    ]
    return [one for one in found if one.lines]


def notes(receipt: Receipt) -> list[Line]:
    diff = receipt.diff
    found: list[Line] = []
    if paths := receipt.uncommitted:
        found.append(["Not committed yet: ", *_paths(paths), "."])
    found += [[f"{title}."] for title in receipt.skipped_hooks]
    if receipt.unreadable:
        found.append(["Could not be read: ", *_paths(receipt.unreadable), "."])
    if diff.shallow:
        found.append(
            [
                "This clone is too shallow to show where the branch began, so what ",
                Code(diff.name), " has gained since counts as changed. Run ",
                Code("git fetch --unshallow"), ".",
            ]
        )  # fmt: skip
    where = [Code(diff.head[:7]), " against ", Code(diff.name)]
    return [*found, [*where, ". Made by cockpit from the author's record, which is not signed."]]


def receipt_markdown(receipt: Receipt) -> str:
    blocks = [f"### {VERDICTS[receipt.verdict][0]}", summary(receipt)]
    for title, _, lines in sections_of(receipt):
        blocks += [f"**{title}**", "\n".join(f"- {_markdown(line)}" for line in lines)]
    return redact("\n\n".join([*blocks, *map(_markdown, notes(receipt))])) + "\n"


def receipt_json(receipt: Receipt) -> dict[str, Any]:
    diff = receipt.diff
    return {
        "verdict": receipt.verdict,
        "summary": summary(receipt),
        "base": diff.base,
        "base_name": diff.name,
        "head": diff.head,
        "shallow": diff.shallow,
        "files": [one._asdict() for one in receipt.files],
        "checks": [one._asdict() | {"time": iso(one.time)} for one in receipt.checks],
        "failures": [one._asdict() for one in receipt.failures],
        "weakened": [one._asdict() for one in receipt.weakened],
        "claims": receipt.claims,
        "skipped_hooks": receipt.skipped_hooks,
        "rules": [one._asdict() for one in receipt.rules],
        "uncommitted": receipt.uncommitted,
        "checkpoints": receipt.checkpoints,
        "unreadable": receipt.unreadable,
    }


def _markdown(line: Line) -> str:
    return "".join(code_span(part) if isinstance(part, Code) else _prose(part) for part in line)


def _prose(text: str) -> str:
    """Escaped, with the spaces at its ends."""
    if not (words := text.strip()):
        return text
    marked = escaped(_LINKED.sub(r"`\1`", words.replace("`", "")))
    return text.replace(words, marked)


def _code(text: str, limit: int) -> Code:
    return Code(one_line(text, limit))


def _few(lines: list[Line], most: int = _MOST_ROWS) -> list[Line]:
    return lines if len(lines) <= most + 1 else [*lines[:most], [f"and {len(lines) - most:,} more"]]


def _paths(paths: Sequence[str]) -> list[str]:
    parts: list[str] = []
    for shown, path in enumerate(paths):
        if shown and sum(map(len, parts)) + len(path) > _PATHS_WIDTH:
            return [*parts[1:], f" and {len(paths) - shown:,} more"]
        parts += [", ", Code(path)]
    return parts[1:]


def _untested(receipt: Receipt) -> Iterator[Line]:
    for state, label in _UNTESTED.items():
        if paths := [one.path for one in receipt.files if one.state == state]:
            yield [f"{label}: ", *_paths(paths)]


def _weakened(one: Weakened) -> Line:
    if one.accepted_by:
        return [Code(one.path), f" · {one.what} · accepted by {one.accepted_by}"]
    quoted = (" · ", _code(one.line, 60)) if one.line and one.line != one.path else ()
    return [Code(one.path), f" · {one.what}", *quoted]


def _check(run: RecordedRun) -> Line:
    who = {"user": run.by or "a person", "ci": "CI"}.get(run.source, run.source)
    when = time.strftime("%b %d %H:%M UTC", time.gmtime(run.time))
    outcome = _OUTCOMES[run.outcome]
    if run.superseded:
        outcome = f"{outcome[2:]}, then covered by a pass"
    elif run.before_last_edit:
        outcome += ", before the last edit"
    said = f" · {one_line(run.summary.strip('=- '), 60)}" if run.summary else ""
    return [
        f"{outcome}: ",
        _code(run.command, 90),
        f"{said * (not run.superseded)} · {who}, {when}",
    ]
