"""Scores sessions' states against the recordings of real clients in ingo-eichhorst/Irrlicht.

Run `python -m tests.benchmarks.state_score PATH/replaydata/agents [--misses]`.

A recording's log and its permission hooks are replayed through the readers and `evidence.states`.
Its expected phases (working, waiting, ready) must then come in order, each as the very next change
of state. Not scored, for want of evidence in the log or the hooks: the time before the first
prompt, process events, subagents and other agents, and a dialog that only the screen showed.
A scenario's phases describe its newest recording: older ones may follow another script.
"""

import argparse
import json
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path

from cockpit.agents import registry
from cockpit.base.clock import epoch
from cockpit.evidence.states import LoggedState, Report, advance, combine
from tests.agents.opencode.databases import Database

AGENTS = {
    "claudecode": "claude-code",
    "codex": "codex",
    "copilot": "copilot",
    "gemini-cli": "gemini",
    "opencode": "opencode",
    "kiro-cli": "kiro",
}
# Irrlicht has no state for a turn that failed: such a session is ready for the next prompt.
PHASES = {
    "working": "working",
    "permission": "waiting",
    "answer": "waiting",
    "finished": "ready",
    "limit": "ready",
    "error": "ready",
}


def records(path):
    lines = path.read_text(encoding="utf-8").split("\n") if path.exists() else ()
    return [json.loads(line) for line in lines if line.strip()]


def logs_in(agent, transcript, folder):
    """A recording joins its sessions' logs in one file. Each is put back as its client kept it."""
    parts = []
    for record in records(transcript):
        opens = record.get("type") in ("session_meta", "session.start") or "projectHash" in record
        if opens or not parts:
            parts.append([])
        parts[-1].append(record)
    for number, part in enumerate(parts):
        path = folder / f"{number}.jsonl"
        path.write_text("".join(json.dumps(one, separators=(",", ":")) + "\n" for one in part))
        if agent == "kiro":
            about = {"session_id": str(number), "cwd": str(folder), "session_state": {}}
            path.with_suffix(".json").write_text(json.dumps(about))
        elif agent == "opencode":
            path = as_database(part, folder)
        yield registry.log_source(agent).logs_at(str(path))


def as_database(parts, folder):
    """OpenCode's recordings hold its messages' parts, each marked with its message's role."""
    database, messages = Database(folder, folder), []
    database.db.execute("DELETE FROM session WHERE id != 'main'")  # it starts from a sample
    shift = database.now - parts[0]["_ts"]
    for part in parts:
        if not messages or part["_role"] == "user" or part["type"] == "step-start":
            messages.append([])
        messages[-1].append(part)
    for message in messages:
        first, last = message[0], message[-1]
        database.now = first["_ts"] + shift
        fields = {"role": first["_role"], "time": {"completed": last["_ts"] + shift}}
        fields["finish"] = next((part["reason"] for part in message if "reason" in part), None)
        fields |= {"error": first["_error"]} if first.get("_error") else {}
        database.message(fields, message)
    database.db.close()
    return database.path


def phases_shown(logs, dialogs):
    """`dialogs` are the times of the permission hooks."""
    progress, reports, waiting = LoggedState(), [], sorted(dialogs)
    # The events of one record reach the screen together.
    for (time, _), events in groupby(registry.read_session(logs), lambda one: (one.time, one.line)):
        while waiting and waiting[0] <= time:
            reports = [Report("permission", waiting.pop(0))]
            yield combine(progress, reports)[0]
        for event in events:
            progress = advance(progress, event)
        yield combine(progress, reports)[0]
    for time in waiting:
        yield combine(progress, [Report("permission", time)])[0]


def expected_phases(scenario, has_dialog):
    begun, children = False, set()
    for phase in records(scenario / "expected.jsonl")[1:]:
        name, state = phase["phase"], phase.get("expected_state")
        other = phase.get("kind") == "transcript_new" or name.startswith("agentB")
        if other or phase.get("same_session_as") in children:
            children.add(name)
        begun = begun or state == "working"
        unseen = state == "waiting" and "permission" in scenario.name and not has_dialog
        yield name, state, bool(state and begun and name not in children and not unseen)


def score(agent, recording):
    """Each expected phase's name, and whether it agrees: None if it is not scored."""
    transcript, seen = recording / "transcript.jsonl", records(recording / "events.jsonl")
    dialogs = [epoch(one["ts"]) for one in seen if one.get("hook_name") == "PermissionRequest"]
    has_dialog = dialogs or b'"permission.requested"' in transcript.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        states = [
            state
            for logs in logs_in(agent, transcript, Path(folder))
            for state in phases_shown(logs, dialogs)
        ]
    shown = [phase for phase, _ in groupby(PHASES[one] for one in states if one in PHASES)]
    at, previous = -1, None
    for name, state, scored in expected_phases(recording.parent.parent, has_dialog):
        if not scored:
            yield name, None, shown
            continue
        at, previous = at + (state != previous), state
        agrees = shown[at : at + 1] == [state]
        if not agrees and state in shown[at:]:
            at = shown.index(state, at)
        yield name, agrees, shown


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("path", type=Path, help="Irrlicht's replaydata/agents")
    parser.add_argument("--misses", action="store_true", help="list the phases that disagree")
    parser.add_argument("--every", action="store_true", help="score older recordings too")
    options, total = parser.parse_args(), Counter()
    for name, agent in AGENTS.items():
        counts = Counter()
        logs = sorted((options.path / name).glob("*/*/recordings/*/transcript.jsonl"))
        newest = {log.parents[2]: log for log in logs}
        for log in logs if options.every else newest.values():
            results = list(score(agent, log.parent))
            counts.update(agrees for _, agrees, _ in results)
            if options.misses and (
                missed := [one for one, agrees, _ in results if agrees is False]
            ):
                print(f"  {log.parents[2].name}: {' '.join(missed)}; saw {' '.join(results[0][2])}")
        total += counts
        print(summary(agent, counts))
    print(summary("all", total))


def summary(name, counts):
    scored = counts[True] + counts[False]
    share = f"{counts[True] / scored:.1%}" if scored else "no recording"
    return f"{name}: {counts[True]} of {scored} ({share}); {counts[None]} not scored"


if __name__ == "__main__":
    main()
