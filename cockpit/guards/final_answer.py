"""A final answer that claims a success which the evidence does not back."""

import zlib
from collections.abc import Iterable

from cockpit.base.redaction import is_redacted
from cockpit.brief.render import code, inline, quotation
from cockpit.model.guards import Advice
from cockpit.model.items import Item


def open_claim(items: Iterable[Item], session: str) -> Item | None:
    return next((item for item in items if item.key == f"claim:{session}" and item.live), None)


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
