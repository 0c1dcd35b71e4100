"""Checkpoints as pages: one that is written, and one that is about to be."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from cockpit.base.clock import epoch
from cockpit.base.text import plural
from cockpit.checkpoints.draft import CheckpointDraft, opening_message
from cockpit.checkpoints.file_format import title_of
from cockpit.checkpoints.repository import time_of
from cockpit.checkpoints.share import Preview
from cockpit.checkpoints.writer import Saved
from cockpit.model.checkpoints import (
    DEAD_ENDS,
    DECISIONS,
    HYPOTHESIS,
    QUESTIONS,
    Checkpoint,
    Entry,
    section_name,
)
from cockpit.tui.present.text import (
    ACCENT,
    BLANK,
    GOOD,
    QUIET,
    STRONG,
    WARN,
    Paragraph,
    heading,
    local_time,
    paragraph,
    styled,
    time_and_age,
)

_CLAIM_SECTIONS = (HYPOTHESIS, DECISIONS, DEAD_ENDS, QUESTIONS)
_WHAT_IS_LEFT = {
    "local": "It stays on this machine.",
    "not committed": "Not committed and not pushed: nobody else has it yet.",
    "not pushed": "Committed, and not pushed: nobody else has it yet.",
    "pushed": "Pushed.",
}


def byline(checkpoint: Checkpoint, now: float, *more: str) -> list[Paragraph]:
    facts = (time_and_age(time_of(checkpoint), now), checkpoint.branch, checkpoint.id, *more)
    return [
        paragraph(title_of(checkpoint), STRONG),
        paragraph(" · ".join(filter(None, facts)), QUIET),
    ]


def contents(checkpoint: Checkpoint) -> list[Paragraph]:
    lines = [BLANK, paragraph(checkpoint.message)] if checkpoint.message else []
    for section in dict.fromkeys(entry.section for entry in checkpoint.entries):
        lines += heading(section_name(section))
        for entry in checkpoint.under(section):
            lines.append(bullet(entry))
            for label in dict.fromkeys(label for label, _ in entry.details if label != "key"):
                separator = "\n" if label == "notes" else ", "
                values = separator.join(value for name, value in entry.details if name == label)
                if label == "at" and (when := epoch(values)):
                    values = local_time(when, time_of(checkpoint))
                lines.append(Paragraph(styled(f"{label}: {values}", QUIET), styled("  ")))
    return lines


def bullet(entry: Entry, sign: str = "-", style: str = QUIET) -> Paragraph:
    basis = styled(f" ({entry.basis})", WARN if entry.basis == "claimed" else QUIET)
    return Paragraph(styled(entry.text) + basis, styled(f"{sign} ", style))


def warning_lines(texts: Iterable[str]) -> list[Paragraph]:
    return [Paragraph(styled(text, WARN), styled("! ", f"bold {WARN}")) for text in texts]


def preview_page(checkpoint: Checkpoint, shown: Preview) -> list[Paragraph]:
    """First as it reads, and then each file to the letter."""
    lines = warning_lines(shown.warnings)
    if shown.wip:
        lines += [*heading("Work in progress, committed too"), *map(paragraph, shown.wip)]
    lines += contents(checkpoint)
    files = shown.files + shown.also_committed
    lines += [BLANK, paragraph(f"The {plural(len(files), 'file')}, to the letter", STRONG)]
    for file in files:
        lines += [*heading(file.path), paragraph(file.text.rstrip(), QUIET)]
    return lines[1:] if lines[0] is BLANK else lines


def saved_page(saved: Saved) -> list[Paragraph]:
    checkpoint = saved.checkpoint
    lines = [
        Paragraph(styled(checkpoint.path), styled("✓ ", GOOD)),
        paragraph(_WHAT_IS_LEFT[saved.reach], WARN if saved.reach.startswith("not") else QUIET),
        *warning_lines(saved.warnings),
    ]
    if checkpoint.type == "checkpoint":
        lines += [BLANK, paragraph("To open a fresh session", f"bold {ACCENT}")]
        lines.append(paragraph(opening_message(checkpoint)))
    return lines


class DraftEdits(NamedTuple):
    """What a person has done to a draft, kept apart so that it applies to a newer one too."""

    note: str = ""
    to: str | None = None
    """None for a checkpoint, and empty for a handoff to anyone."""
    toggled: frozenset[str] = frozenset()
    """The text of each offer that was ticked or unticked, against how it started."""
    text: str = ""
    """The whole draft, once it has been through an editor."""
    edited_from: tuple[Entry, ...] = ()

    def wants(self, offer: Entry, draft: CheckpointDraft) -> bool:
        return (offer in draft.drafted) != (offer.text in self.toggled)

    def applied_to(self, draft: CheckpointDraft) -> CheckpointDraft:
        if self.text:
            added = [entry for entry in agent_claims(draft) if entry not in self.edited_from]
            draft = draft.edited(self.text)
            for entry in added:
                draft = draft if draft.includes(entry) else draft.toggled(entry)
        for offer in draft.offers:
            if draft.includes(offer) != self.wants(offer, draft):
                draft = draft.toggled(offer)
        if (draft.checkpoint.message or "") != self.note.strip():
            draft = draft.with_message(self.note.strip())
        return draft if self.to is None else draft.addressed_to(self.to)

    def after_editing(self, draft: CheckpointDraft, text: str) -> "DraftEdits":
        edited = draft.edited(text)
        return self._replace(
            note=edited.checkpoint.message or "",
            toggled=_toggled_offers(draft, [o.text for o in draft.offers if edited.includes(o)]),
            text=text,
            edited_from=draft.drafted,
        )


def _toggled_offers(draft: CheckpointDraft, ticked: Collection[str]) -> frozenset[str]:
    return frozenset(o.text for o in draft.offers if (o in draft.drafted) != (o.text in ticked))


def agent_claims(draft: CheckpointDraft) -> list[Entry]:
    """What the agent said when it was asked for its hypothesis."""
    return [
        entry
        for entry in draft.drafted
        if entry.section in _CLAIM_SECTIONS and entry.basis == "claimed" and not entry.item
    ]
