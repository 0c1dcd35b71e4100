"""Prompts about a person's rules and decisions: changes that wait, and files that went missing."""

import zlib
from collections.abc import Iterator
from typing import Any

from cockpit.base.text import one_line
from cockpit.model.sessions import Prompt
from cockpit.repo.git import run_git
from cockpit.store.proposals import Proposal, is_persons
from cockpit.store.store import Store

_BOOKKEEPING = ("id", "created", "author", "closed", "reopened", "corrected")


def proposal_prompts(store: Store) -> Iterator[Prompt]:
    """Each key is `proposal:ID:…`, with the id that `Editor.accept` and `decline` take."""
    items = store.view.items
    for item_id, proposal in store.view.proposals.items():
        kept = proposal.kept
        advice = [*_differences(proposal), "Your version stays in force."]
        if proposal.how:
            advice.insert(0, f"It happened while the agent ran `{proposal.how}`.")
        if proposal.in_file and not kept.local:
            advice.append(f"Decide before you commit or push: git sees the change in {kept.path}.")
        yield Prompt(
            f"proposal:{item_id}:{zlib.crc32(repr(proposal.wanted).encode()):08x}",
            "proposal",
            f'An agent {_deed(proposal)} your {kept.kind} "{one_line(kept.title, 160)}"',
            " ".join(advice),
            urgent=proposal.in_file,
            session=proposal.session,
            time=proposal.time,
        )
    for item in items.values():
        if item.supersedes and (item.status, item.source) == ("proposed", "agent"):
            older = [items[old] for old in item.supersedes if old in items]
            if old := next((one for one in older if one.live and is_persons(one)), None):
                yield Prompt(
                    f"proposal:{item.id}:new",
                    "proposal",
                    f'An agent asks to replace your {old.kind} "{one_line(old.title, 160)}"',
                    f'It proposes "{one_line(item.title, 300)}". Your version stays in force.',
                )


def unapproved_files(store: Store) -> list[str]:
    """Those that git would carry to the team as a person's word, though they are an agent's."""
    view, files, paths = store.view, store.files, []
    for proposal in view.proposals.values():
        if proposal.in_file and not proposal.kept.local:
            moved = proposal.present(files)[1]
            paths += [proposal.kept.path, *([moved.path] if moved else [])]
    for item in view.items.values():
        if (item.source, item.status, item.local) == ("agent", "proposed", False):
            file = files.get(view.files[item.id][0])
            if file and file.item and file.item.status != "proposed":
                paths.append(item.path)
    return list(dict.fromkeys(paths))


def _deed(proposal: Proposal) -> str:
    if proposal.wanted is None:
        return "deleted"
    verb = "close" if proposal.kept.live and not proposal.wanted.live else "change"
    return f"{verb}d" if proposal.in_file else f"asks to {verb}"


def _differences(proposal: Proposal) -> Iterator[str]:
    for name, value in proposal.changes.items():
        if name not in _BOOKKEEPING:
            was = _shown(getattr(proposal.kept, name))
            yield f"{name.replace('_', ' ').capitalize()}: {was} → {_shown(value)}."


def _shown(value: Any) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value or "")
    return f'"{one_line(text, 2000)}"' if text else "none"


def lost_prompts(store: Store) -> list[Prompt]:
    """For uncommitted rules and decisions whose files are gone. Each key is `lost:ID`."""
    inputs = [store.shared_generation(), store.proposals.stamp]
    cached = store.index.get("lost rules")
    if not cached or cached[0] != inputs:
        cached = [inputs, list(_lost(store))]
        store.index.put("lost rules", cached)
    return [Prompt(*fields) for fields in cached[1]]


def _lost(store: Store) -> Iterator[Prompt]:
    from cockpit.store.restoring import lost_items

    root = store.places.root
    for item, _ in lost_items(store):
        if item.live and not item.local and is_persons(item):
            stashed = any(
                run_git(root, "cat-file", "-e", f"{commit}:{item.path}") is not None
                for commit in ("refs/stash^3", "refs/stash")
            )
            yield Prompt(
                f"lost:{item.id}",
                "rule-lost",
                f'The {item.kind} "{one_line(item.title, 160)}" is gone, and not in force',
                "A stash took its file. Bring it back with `git stash pop`, or restore it alone."
                if stashed
                else "Its file was removed before any commit held it. Restore it, if you want it.",
            )
