"""Checkpoints as pages: one that is written, and one that is about to be."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cockpit.base.clock import epoch
from cockpit.base.text import plural
from cockpit.checkpoints.body import title_of
from cockpit.checkpoints.draft import opening_message
from cockpit.checkpoints.shelf import time_of
from cockpit.model.checkpoints import Checkpoint, Entry
from cockpit.tui.present.text import (
    ACCENT,
    BLANK,
    GOOD,
    QUIET,
    STRONG,
    WARN,
    Paragraph,
    heading,
    moment,
    moment_and_age,
    paragraph,
    say,
)

if TYPE_CHECKING:
    from cockpit.workspace.teamwork.sharing import Preview
    from cockpit.workspace.teamwork.writing import Saved

_WHAT_IS_LEFT = {
    "local": "It stays on this machine.",
    "not committed": "Not committed and not pushed: nobody else has it yet.",
    "not pushed": "Committed, and not pushed: nobody else has it yet.",
    "pushed": "Pushed.",
}


def byline(checkpoint: Checkpoint, now: float, *more: str) -> list[Paragraph]:
    facts = (moment_and_age(time_of(checkpoint), now), checkpoint.branch, checkpoint.id, *more)
    return [
        paragraph(title_of(checkpoint), STRONG),
        paragraph(" · ".join(filter(None, facts)), QUIET),
    ]


def contents(checkpoint: Checkpoint) -> list[Paragraph]:
    lines = [BLANK, paragraph(checkpoint.message)] if checkpoint.message else []
    for section in dict.fromkeys(entry.section for entry in checkpoint.entries):
        lines += heading(section)
        for entry in checkpoint.under(section):
            lines.append(bullet(entry))
            for label in dict.fromkeys(label for label, _ in entry.details if label != "key"):
                separator = "\n" if label == "notes" else ", "
                values = separator.join(value for name, value in entry.details if name == label)
                if label == "at" and (when := epoch(values)):
                    values = moment(when, time_of(checkpoint))
                lines.append(Paragraph(say(f"{label}: {values}", QUIET), say("  ")))
    return lines


def bullet(entry: Entry, sign: str = "-", style: str = QUIET) -> Paragraph:
    basis = say(f" ({entry.basis})", WARN if entry.basis == "claimed" else QUIET)
    return Paragraph(say(entry.text) + basis, say(f"{sign} ", style))


def warnings(texts: Iterable[str]) -> list[Paragraph]:
    return [Paragraph(say(text, WARN), say("! ", f"bold {WARN}")) for text in texts]


def preview_page(checkpoint: Checkpoint, shown: "Preview") -> list[Paragraph]:
    """First as it reads, and then each file to the letter."""
    lines = warnings(shown.warnings) + contents(checkpoint)
    files = shown.files + shown.also_committed
    lines += [BLANK, paragraph(f"The {plural(len(files), 'file')}, to the letter", STRONG)]
    for file in files:
        lines += [*heading(file.path), paragraph(file.text.rstrip(), QUIET)]
    return lines[1:] if lines[0] is BLANK else lines


def saved_page(saved: "Saved") -> list[Paragraph]:
    checkpoint = saved.checkpoint
    lines = [
        Paragraph(say(checkpoint.path), say("✓ ", GOOD)),
        paragraph(_WHAT_IS_LEFT[saved.reach], WARN if saved.reach.startswith("not") else QUIET),
        *warnings(saved.warnings),
    ]
    if checkpoint.type == "checkpoint":
        lines += [BLANK, paragraph("To open a fresh session", f"bold {ACCENT}")]
        lines.append(paragraph(opening_message(checkpoint)))
    return lines
