"""Puts signals into words: what happened, what to do about it, and how."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cockpit.base.text import one_line
from cockpit.model.sessions import Prompt, Reason, Signal


class Remedy(NamedTuple):
    action: str
    """What the panes do for it. They know which key that has."""
    command: str


_CHECKPOINT = Remedy("checkpoint", "cockpit checkpoint")
_ACCEPT = Remedy("accept", "cockpit accept")
_REMEDIES: dict[Reason, Remedy] = {
    "rule-dropped": Remedy("rules", "cockpit list rule"),
    "handoff-waiting": _ACCEPT,
    "review-waiting": _ACCEPT,
}


def remedy(prompt: Prompt) -> Remedy:
    if prompt.key.startswith("branch-gone:"):
        return Remedy("close", f"cockpit close {item_of(prompt)}")
    if prompt.reason == "proposal":
        item_id = item_of(prompt)
        return Remedy("decide", f"cockpit confirm {item_id}, or cockpit decline {item_id}")
    if prompt.reason == "rule-lost":
        return Remedy("restore", f"cockpit restore {item_of(prompt)}")
    return _REMEDIES.get(prompt.reason, _CHECKPOINT)


def item_of(prompt: Prompt) -> str:
    """For a prompt about one item, its id."""
    return prompt.key.split(":")[1]


def answered_by_checkpoint(signal: Signal) -> bool:
    """A loop or a dropped rule is still there once it has been written down."""
    return signal.reason not in ("loop", "rule-dropped")


def prompts_for(signals: Iterable[Signal], criteria: Sequence[str] = ()) -> list[Prompt]:
    """`criteria` are the `done_when` of the task in hand."""
    return [
        Prompt(one.key, one.reason, *_words(one, criteria), one.urgent, one.session, one.time)
        for one in signals
    ]


def _words(signal: Signal, criteria: Sequence[str]) -> tuple[str, str]:
    about = one_line(signal.detail, 160)
    match signal.reason:
        case "context":
            return (
                f"Context is {min(signal.amount, 100)}% of the way to compaction",
                "Write a checkpoint now, and start afresh."
                if signal.urgent
                else "Finish this step, then write a checkpoint and start afresh.",
            )
        case "compaction" if signal.amount > 1:
            return (
                f"Compacted {signal.amount} times: start afresh?",
                "The agent works from a summary of a summary. Write a checkpoint and start afresh.",
            )
        case "compaction":
            return (
                "The conversation was compacted",
                "The agent now works from a summary. Write a checkpoint while you remember more.",
            )
        case "rule-dropped":
            return f'The summary dropped "{about}"', "Make it a rule, and it will last."
        case "loop":
            return (
                f"Looping ×{signal.amount}: {about}",
                "Step in with a hint, or write a checkpoint with the dead end and start afresh.",
            )
        case "task-done":
            met = (
                f"Done when: {one_line('; '.join(criteria), 400)}. If so, write" if criteria else ""
            )
            return (
                f"The task looks finished: {about}",
                f"{met or 'Write'} a checkpoint, and give the next task a fresh session.",
            )
        case "scope-change":
            return (
                f'The subject changed: "{about}"',
                "Write a checkpoint for the earlier work. A new subject does better afresh.",
            )
        case "reopened":
            return (
                f'Finished work was reopened: "{about}"',
                "Write a checkpoint that says what was missed, so that it is not missed again.",
            )
        case "long-session":
            return (
                f"This session has worked for {signal.amount // 60} h {signal.amount % 60} min",
                "Long sessions drift. Write a checkpoint and start afresh.",
            )
        case "agent-switch":
            return about, "Write a checkpoint if the brief lacks something that the other one knew."
        case _:
            return (
                "The day is ending with nothing written down",
                "Write a checkpoint for tomorrow, or hand the work over.",
            )
