"""Replays logs through the guards, and counts how often they speak.

python -m tests.benchmarks.guard_rate [FOLDER_OF_LOGS] [--show]
"""

import sys
from collections import Counter
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.settings import Settings
from cockpit.evidence.claim_patterns import claims_in
from cockpit.evidence.ledger import Ledger
from cockpit.evidence.tracker import relative
from cockpit.guards import tool_calls, turns
from cockpit.guards.context import GuardContext
from cockpit.guards.prefilter import command_may_trigger, edit_may_trigger
from cockpit.guards.service import COMMANDS_UNTIL_IN_DOUBT, decide
from cockpit.model import events
from cockpit.model.commands import Verdict
from cockpit.model.guards import ToolCall
from cockpit.shell.command import LogPaths
from cockpit.shell.effects import with_effects
from cockpit.shell.parser import parse
from tests.evidence.story import read_log
from tests.support.shared import PUBLIC


def tool_call_in(event, root):
    what = event.what
    if isinstance(what, events.FileEdited):
        return ToolCall(event.cwd, None, tuple(filter(None, [relative(what.path, root)])))
    if isinstance(what, events.CommandRan) and not what.by_user:
        effects = with_effects(Verdict("unknown"), parse(what.command), LogPaths(event.cwd, root))
        return ToolCall(event.cwd, what.command, effects.writes)
    return None


def claims_success(event):
    what = event.what
    is_final = isinstance(what, events.AgentSaid) and what.final is not False
    return is_final and not event.subagent and claims_in(what.text)


def is_triggered(context, tool_call):
    table = tool_calls.triggers(context, Settings().guards)
    if tool_call.command:
        return command_may_trigger(tool_call.command, tool_call.cwd, table)
    return any(edit_may_trigger(path, table) for path in tool_call.files)


def replay(path):
    """Counts, and all the advice. Each call is judged on what the log held before it."""
    root, logged = read_log(path)
    ledger, counts, spoken = Ledger(root, Settings()), Counter(), []
    given, calls = {}, set()
    for event in logged:
        what, keys, advice = event.what, given.setdefault(event.subagent, []), []
        call = getattr(what, "call", event.id)
        if call not in calls and (tool_call := tool_call_in(event, root)):
            calls.add(call)
            items, unchanged = (
                ledger.findings((), event.time),
                ledger.unchanged_failures(COMMANDS_UNTIL_IN_DOUBT),
            )
            context = GuardContext(root, items, event.session, event.branch, (), keys, unchanged)
            advice = decide(tool_calls.advice(context, tool_call), "advise", keys).advice
            triggered = is_triggered(context, tool_call)
            counts.update(calls=1, triggered=triggered, spoke=bool(advice))
            counts["missed"] += bool(advice) and not triggered
            spoken += [f"no trigger for: {tool_call}"] * (bool(advice) and not triggered)
        elif claims_success(event):
            gap = ledger.unbacked_claim(event.session, what.text, event.time)
            advice = decide([turns.claim_advice(gap)] if gap else [], "advise", keys).advice
            counts.update(claims=1, doubted=bool(advice))
        keys += [one.key for one in advice]
        spoken += [f"{path.stem}:{event.line} {one.text}" for one in advice]
        ledger.feed(event)
    return counts, spoken


def main(arguments):
    folders = [word for word in arguments if word != "--show"]
    total, shares = Counter(), []
    for path in sorted(Path(*folders or [PUBLIC, "logs"]).glob("*.jsonl")):
        try:
            counts, spoken = replay(path)
        except CockpitError as error:
            print(f"skipped: {error.message}")
            continue
        total.update(counts, logs=1)
        shares += [counts["spoke"] / counts["calls"]] if counts["calls"] >= 50 else []
        if "--show" in arguments and spoken:
            print(*spoken, sep="\n")
    calls = total["calls"] or sys.exit("No log there has a command or an edit.")
    print(f"{total['logs']} logs, {calls} commands and edits")
    print(f"spoke before {total['spoke']} ({total['spoke'] / calls:.2%})")
    print(f"the most in a log of 50 calls or more: {max(shares, default=0):.2%}")
    print(f"doubted {total['doubted']} of {total['claims']} answers that claim a success")
    print(f"a trigger matched {total['triggered'] / calls:.1%}, and missed {total['missed']}")
    return (total["spoke"] + total["doubted"]) / calls > 0.02 or total["missed"] > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
