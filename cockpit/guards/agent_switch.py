"""Another agent or a person has worked here since the session last looked."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from cockpit.brief.render import code
from cockpit.guards.memory import GuardMemory
from cockpit.guards.trail import modified_ns
from cockpit.model.guards import Advice
from cockpit.model.sessions import Session
from cockpit.repo.git import git_text
from cockpit.workspace.workspace import Workspace

_KEY = "switch:"
_NAMED = 4


def by_agents(
    others: Iterable[Session], since: float, modified: Callable[[str], float]
) -> Iterator[Advice]:
    for other in others:
        if (other.last_active or 0) > since:
            is_new = (other.started or 0) > since
            if files := [path for path in other.files_edited if is_new or modified(path) > since]:
                text = _text(f"Another session ({other.agent}) has", files)
                yield Advice(f"{_KEY}{other.id}:{since:.0f}", "agent-switch", text)


def by_hand(files: Sequence[str], since: float) -> Iterator[Advice]:
    if files:
        yield Advice(f"{_KEY}:{since:.0f}", "agent-switch", _text("Someone else has", files))


def met(given: Iterable[str]) -> set[str]:
    """The sessions that a listener has been told of."""
    return {key.removeprefix(_KEY).rpartition(":")[0] for key in given if key.startswith(_KEY)}


def _text(who: str, files: Sequence[str]) -> str:
    more = f" and {len(files) - _NAMED} more" if len(files) > _NAMED else ""
    return (
        f"{who} changed {', '.join(map(code, files[:_NAMED]))}{more} since you last looked. "
        "Read them again before you rely on them, and keep those changes."
    )


# What other sessions and people have changed since a session last looked.


def others_work(workspace: Workspace, session: str, *, mid_turn: bool) -> list[Advice]:
    """Within a turn only other sessions count, each once: the rest may be the agent's own doing."""
    sessions = workspace.sync.observer.ledger.sessions()
    own = next((one for one in sessions if one.id == session), None)
    told = workspace.sync.deliveries.sessions.get(session)
    began = told["time"] if told else own and own.started
    if not began:
        return []
    memory = GuardMemory(workspace.store).of(session)
    since = max(began, memory.get("looked", 0.0))
    known = {session, *(met(memory.get("given", ())) if mid_turn else ())}
    others = [one for one in sessions if one.id not in known]
    advice = list(by_agents(others, since, lambda path: _modified(workspace, path)))
    if advice or mid_turn or own is None or own.working:
        return advice
    since = max(since, own.last_active or 0.0)
    return list(by_hand(_changed_by_hand(workspace, own, since), since))


def _changed_by_hand(workspace: Workspace, own: Session, since: float) -> list[str]:
    """The session's files, and whatever came with a commit, a pull or a switch of branch."""
    paths = [*own.files_edited, *own.files_read]
    if modified_ns(workspace.checkout.reflog) / 1e9 > since:
        earlier = f"HEAD@{{{int(since)} +0000}}"
        moved = git_text(workspace.checkout.root, "diff", "--name-only", "-z", earlier, "HEAD")
        paths += [path for path in (moved or "").split("\0") if not path.startswith(".cockpit/")]
    return [path for path in dict.fromkeys(paths) if path and _modified(workspace, path) > since]


def _modified(workspace: Workspace, path: str) -> float:
    return modified_ns(os.path.join(workspace.checkout.root, path)) / 1e9
