"""A final answer that claims a success which the evidence does not back."""

import zlib
from collections.abc import Iterable

from cockpit.base.clock import iso
from cockpit.base.redaction import is_redacted
from cockpit.brief.form import code, inline, quotation
from cockpit.evidence.ledger import Ledger
from cockpit.model.events import AgentSaid, Event
from cockpit.model.guards import Advice
from cockpit.model.items import Item

_CLAIM = "claim:"


def unbacked_claim(trial: Ledger, session: str, reply: str, now: float) -> Item | None:
    """The gap that the reply would open in `trial`, a copy of the ledger to try it on."""
    moment = max([now, *(one.last_active or 0 for one in trial.sessions())]) + 0.001
    trial.feed(Event(f"final:{moment}", "", session, moment, "", AgentSaid(reply, final=True)))
    gap = standing_claim(trial.findings((), moment), session)
    return gap if gap and gap.seen == iso(round(moment, 3), precise=True) else None


def standing_claim(items: Iterable[Item], session: str) -> Item | None:
    return next((item for item in items if item.key == _CLAIM + session and item.live), None)


def advice(gap: Item) -> Advice:
    said, _, doubt = gap.title.rpartition("; ")
    words = inline(said.removeprefix("Said "))
    text = f"The answer says {words}, but {doubt}{_grounds(gap)}. {_remedy(gap)}"
    # A run whose result the log hides may well have passed.
    return Advice(_key(gap, doubt), "final-answer", text, binding="unknown" not in doubt)


def caution(gap: Item) -> Advice:
    """For when the answer's words are not known."""
    doubt = gap.title.rpartition("; ")[2]
    text = f"Nothing backs a claim that the tests pass: {doubt}{_grounds(gap)}. {_remedy(gap)}"
    return Advice(_key(gap, doubt), "final-answer", text)


def _grounds(gap: Item) -> str:
    if len(gap.evidence) > 1 and (printed := gap.evidence[0].quote):
        return f" ({quotation(printed)})"
    return f" ({', '.join(map(code, gap.files[:3]))})" if gap.files else ""


def _remedy(gap: Item) -> str:
    check = code(gap.check) if gap.check and not is_redacted(gap.check) else "the check"
    return f"Run {check} and report its result, or say that it is unverified."


def _key(gap: Item, doubt: str) -> str:
    grounds = repr((doubt, gap.files, gap.evidence[:-1])).encode(errors="replace")
    return f"final:{zlib.crc32(grounds):x}"
