"""What a person has done to a checkpoint's draft, kept apart so that a newer draft takes it too."""

from collections.abc import Collection
from typing import NamedTuple

from cockpit.checkpoints.draft import CheckpointDraft
from cockpit.model.checkpoints import DEAD_ENDS, DECISIONS, HYPOTHESIS, QUESTIONS, Entry

_AGENTS_ACCOUNT = (HYPOTHESIS, DECISIONS, DEAD_ENDS, QUESTIONS)


class Choices(NamedTuple):
    note: str = ""
    to: str | None = None
    """None for a checkpoint, and empty for a handoff to anyone."""
    turned: frozenset[str] = frozenset()
    """The text of each offer that was ticked or unticked, against how it started."""
    text: str = ""
    """The whole draft, once it has been through an editor."""
    edited_from: tuple[Entry, ...] = ()

    def wants(self, offer: Entry, draft: CheckpointDraft) -> bool:
        return (offer in draft.drafted) != (offer.text in self.turned)

    def applied_to(self, draft: CheckpointDraft) -> CheckpointDraft:
        if self.text:
            news = [entry for entry in account_in(draft) if entry not in self.edited_from]
            draft = draft.edited(self.text)
            for entry in news:
                draft = draft if draft.includes(entry) else draft.toggled(entry)
        for offer in draft.offers:
            if draft.includes(offer) != self.wants(offer, draft):
                draft = draft.toggled(offer)
        if (draft.checkpoint.message or "") != self.note.strip():
            draft = draft.with_message(self.note.strip())
        return draft if self.to is None else draft.addressed_to(self.to)

    def after_editing(self, draft: CheckpointDraft, text: str) -> "Choices":
        edited = draft.edited(text)
        return self._replace(
            note=edited.checkpoint.message or "",
            turned=turned_offers(draft, [o.text for o in draft.offers if edited.includes(o)]),
            text=text,
            edited_from=draft.drafted,
        )


def turned_offers(draft: CheckpointDraft, ticked: Collection[str]) -> frozenset[str]:
    return frozenset(o.text for o in draft.offers if (o in draft.drafted) != (o.text in ticked))


def account_in(draft: CheckpointDraft) -> list[Entry]:
    """What the agent said when it was asked for its hypothesis."""
    return [
        entry
        for entry in draft.drafted
        if entry.section in _AGENTS_ACCOUNT and entry.basis == "claimed" and not entry.item
    ]
