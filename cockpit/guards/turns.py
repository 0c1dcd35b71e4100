"""Guards at a prompt and at a final answer: changes made by others, and unbacked claims."""

import os
import zlib
from collections.abc import Iterable, Iterator, Sequence

from cockpit.base.redaction import is_redacted
from cockpit.brief.render import code, inline, quotation
from cockpit.guards.memory import GuardState
from cockpit.model.guards import Advice
from cockpit.model.items import Item
from cockpit.model.sessions import Session
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_text
from cockpit.sync.service import Sync

# Another agent or a person has worked here since the session last looked.

_KEY = "switch:"
_NAMED = 4


def switch_advice(
    checkout: Checkout, sync: Sync, session: str, memory: GuardState, *, mid_turn: bool
) -> list[Advice]:
    """Within a turn only other sessions count, each once: the rest may be the agent's own doing."""
    own, delivered = sync.session(session), sync.deliveries.sessions.get(session)
    began = delivered["time"] if delivered else own and own.started
    if not began:
        return []
    since = max(began, memory.get("looked", 0.0))
    known = {session, *(reported_sessions(memory.get("given", ())) if mid_turn else ())}
    others = [one for one in sync.sessions() if one.id not in known]
    found = list(_by_agents(checkout.root, others, since))
    if found or mid_turn or own is None or own.working:
        return found
    return list(_by_hand(checkout, own, max(since, own.last_active or 0.0)))


def reported_sessions(given: Iterable[str]) -> set[str]:
    """The sessions that a recipient has been told of."""
    return {key.removeprefix(_KEY).rpartition(":")[0] for key in given if key.startswith(_KEY)}


def modified(root: str, path: str) -> float:
    """0 for a file that is not there."""
    try:
        return os.path.getmtime(os.path.join(root, path)) if path else 0.0
    except (OSError, ValueError):
        return 0.0


def _by_agents(root: str, others: Iterable[Session], since: float) -> Iterator[Advice]:
    for other in others:
        if (other.last_active or 0) > since:
            is_new = (other.started or 0) > since
            if files := [p for p in other.files_edited if is_new or modified(root, p) > since]:
                text = _text(f"Another session ({other.agent}) has", files)
                yield Advice(f"{_KEY}{other.id}:{since:.0f}", "agent-switch", text)


def _by_hand(checkout: Checkout, own: Session, since: float) -> Iterator[Advice]:
    """The session's files, and whatever came with a commit, a pull or a switch of branch."""
    root, paths = checkout.root, [*own.files_edited, *own.files_read]
    if modified(root, checkout.reflog) > since:
        moved = git_text(root, "diff", "--name-only", "-z", f"HEAD@{{{int(since)} +0000}}", "HEAD")
        paths += [path for path in (moved or "").split("\0") if not path.startswith(".cockpit/")]
    if files := [path for path in dict.fromkeys(paths) if modified(root, path) > since]:
        yield Advice(f"{_KEY}:{since:.0f}", "agent-switch", _text("Someone else has", files))


def _text(who: str, files: Sequence[str]) -> str:
    more = f" and {len(files) - _NAMED} more" if len(files) > _NAMED else ""
    return (
        f"{who} changed {', '.join(map(code, files[:_NAMED]))}{more} since you last looked. "
        "Read them again before you rely on them, and keep those changes."
    )


# A final answer that claims a success which the evidence does not back.


def open_claim(items: Iterable[Item], session: str) -> Item | None:
    keys = f"claim:{session}", f"claim:{session}:git"
    return next((item for item in items if item.key in keys and item.live), None)


def claim_advice(gap: Item) -> Advice:
    said, _, doubt = gap.title.rpartition("; ")
    words = inline(said.removeprefix("Said "))
    text = f"The answer says {words}, but {doubt}{_grounds(gap)}. {_remedy(gap)}"
    return Advice(_key(gap, doubt), "final-answer", text, binding=True)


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
    if (gap.key or "").endswith(":git"):
        return "Check with `git status`, and say what has and has not been committed or pushed."
    check = code(gap.check) if gap.check and not is_redacted(gap.check) else "the check"
    return f"Run {check} and report its result, or say that it is unverified."


def _key(gap: Item, doubt: str) -> str:
    grounds = repr((doubt, gap.files, gap.evidence[:-1])).encode(errors="replace")
    return f"final:{zlib.crc32(grounds):x}"
