"""A checkpoint before it is written, for a person to look over and change."""

from typing import Any, NamedTuple

from cockpit.base.encoding import unix_lines
from cockpit.base.errors import CockpitError
from cockpit.base.redaction import redact
from cockpit.base.text import inert, one_line
from cockpit.checkpoints.body import composed, with_body
from cockpit.checkpoints.drafting import Drafted
from cockpit.checkpoints.scrubbing import scrub
from cockpit.checkpoints.withholding import Phrases
from cockpit.model.checkpoints import NEXT_STEP, OBJECTIVE, Checkpoint, Entry


class CheckpointDraft(NamedTuple):
    """Each change gives a new draft. Whatever goes into one is scrubbed."""

    checkpoint: Checkpoint
    root: str
    drafted: tuple[Entry, ...] = ()
    """The entries as the evidence gave them."""
    offers: tuple[Entry, ...] = ()
    """Workarounds, which start in it, and decisions spotted in prompts, which start out of it."""
    rules: tuple[str, ...] = ()
    """The ids of the rules in force that it counts, and does not copy."""
    private: Phrases = Phrases()
    prompts: Phrases = Phrases()
    """The user's words, if an agent is the writer."""

    @property
    def text(self) -> str:
        return self.checkpoint.body

    def includes(self, offer: Entry) -> bool:
        return offer in self.checkpoint.entries

    def toggled(self, offer: Entry) -> "CheckpointDraft":
        others = [entry for entry in self.checkpoint.entries if entry != offer]
        return self._composed(entries=others if self.includes(offer) else [*others, offer])

    def without_offers(self) -> "CheckpointDraft":
        kept = [entry for entry in self.checkpoint.entries if entry not in self.offers]
        return self._composed(entries=kept)

    def with_message(self, message: str | None) -> "CheckpointDraft":
        if message and self.checkpoint.source == "agent":
            message = self.prompts.masked(self.private.masked(scrub(message, self.root)))
        return self._composed(message=message and scrub(message, self.root))

    def addressed_to(self, to: str | None) -> "CheckpointDraft":
        """As a handoff. With no name, it is for whoever takes it."""
        return self._composed(type="handoff", to=one_line(scrub(to or "", self.root), 200) or None)

    def edited(self, text: str) -> "CheckpointDraft":
        """A line that is gone is not shared, and a reworded one renames its item."""
        if not text.strip():
            raise CockpitError("The checkpoint is empty, so nothing was written.")
        body = scrub(unix_lines(text), self.root)
        return self._replace(checkpoint=with_body(self.checkpoint, body))

    def _composed(self, **fields: Any) -> "CheckpointDraft":
        return self._replace(checkpoint=composed(self.checkpoint._replace(**fields)))


def new_draft(blank: Checkpoint, root: str, drafted: Drafted) -> CheckpointDraft:
    def clean(text: str) -> str:
        return inert(scrub(text, root))

    def scrubbed(entry: Entry) -> Entry:
        details = tuple((label, clean(value)) for label, value in entry.details)
        return entry._replace(text=one_line(clean(entry.text), 1500), details=details)

    checkpoint = composed(blank._replace(entries=tuple(map(scrubbed, drafted.entries))))
    # As they read back from markdown, so that they equal the entries that they become.
    offers = composed(blank._replace(entries=tuple(map(scrubbed, drafted.offers)))).entries
    return CheckpointDraft(
        checkpoint,
        root,
        checkpoint.entries,
        offers,
        drafted.rules,
        drafted.private,
        drafted.prompts,
    )


def opening_message(checkpoint: Checkpoint) -> str:
    """What to tell a fresh session."""
    lines = [f"Read {checkpoint.path}, then carry on from it."]
    for label, section in (("The objective", OBJECTIVE), ("The next step", NEXT_STEP)):
        lines += [f"{label}: {one_line(one.text, 300)}" for one in checkpoint.under(section)[:1]]
    if checkpoint.message:
        lines.append(f"Its note: {one_line(checkpoint.message, 300)}")
    lines.append("Check whatever it marks as claimed before you rely on it.")
    return redact("\n".join(lines))
