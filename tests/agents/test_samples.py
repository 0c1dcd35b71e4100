"""Every adapter against logs whose true contents are known."""

import json
import os

import pytest

from cockpit.agents.registry import AGENT_NAMES, logs_at, read_session
from cockpit.model import events as model
from cockpit.workspace.inspection import inspect_log
from tests.agents.reading import command_events, events_of, only, read_in_chunks, read_on
from tests.agents.suite import SUITES, stories
from tests.support.shared import PUBLIC, needs_public


def public_stories():
    if not PUBLIC.is_dir():
        return [pytest.param(None, None, marks=needs_public)]
    files = json.loads((PUBLIC / "logs" / "expected.json").read_text())["files"]
    return [pytest.param(PUBLIC / "logs" / name, story, id=name) for name, story in files.items()]


ALL, CLAUDE, CODEX = stories(), stories("claude-code"), stories("codex")
REAL = public_stories()
STATES = {"denied": "refused", "interrupted": "interrupted"}


def last(kind, field, events):
    return next((getattr(what, field) for what in reversed(only(kind, events))), None)


def last_steps(events):
    return [tuple(step) for step in last(model.StepsChanged, "steps", events) or ()]


def files_edited(events):
    names = {os.path.relpath(edit.path, events[0].cwd) for edit in only(model.FileEdited, events)}
    return sorted(name for name in names if not name.startswith(".."))


# A story is checked for whichever of these it has. Where one has two names, either will do.
KNOWN = {
    ("last_context_tokens",): lambda events: last(model.ContextMeasured, "tokens", events),
    ("context_window", "context_window_size", "window"): lambda events: last(
        model.ContextMeasured, "window", events
    ),
    ("compactions",): lambda events: len(only(model.Compacted, events)),
    ("files_edited",): files_edited,
    ("todos", "plan"): last_steps,
    ("user_prompts", "human_prompts"): lambda events: [
        said.text for said in only(model.UserSaid, events)
    ],
    ("final_text", "last_agent_message"): lambda events: last(model.AgentSaid, "text", events),
}


def comparable(name, value):
    if name in ("todos", "plan"):
        return [tuple(step.values()) for step in value]
    return len(value) if name == "compactions" and isinstance(value, list) else value


def test_every_agent_has_joined_the_suite():
    assert tuple(SUITES) == AGENT_NAMES


@pytest.mark.parametrize(("path", "story"), ALL)
def test_context_compactions_edits_steps_and_words_are_the_known_ones(path, story):
    events, known, found = events_of(path), {}, {}
    for names, read in KNOWN.items():
        if name := next((name for name in names if name in story), None):
            known[name], found[name] = comparable(name, story[name]), read(events)
    assert found == known != {}


@pytest.mark.parametrize(("path", "story"), ALL)
def test_inspect_shows_the_known_commands_and_context(path, story):
    found = inspect_log(str(path))
    codes = [
        None if known["exit_code"] == -1 else known["exit_code"] for known in story["commands"]
    ]
    if story.get("cli_version") == "0.145.0":
        codes[0] = None  # Codex's script never printed this code.

    assert [ran.command for ran in found.commands] == [ran["command"] for ran in story["commands"]]
    assert [ran.exit_code for ran in found.commands] == codes
    assert found.session.context.tokens == story.get("last_context_tokens")
    for ran, known in zip(found.commands, story["commands"], strict=True):
        if "failed_tests" in known:
            assert ran.outcome == ("failed" if known["failed_tests"] else "passed")
            assert bool(ran.subagent) == known.get("subagent", False)


@pytest.mark.parametrize(("path", "story"), CLAUDE)
def test_claude_commands_and_replies_are_the_known_ones(path, story):
    events = events_of(path)
    commands = [event for event in command_events(events) if not event.what.by_user]

    assert {event.session for event in events} == {story["session_id"]}
    assert [
        (ran.call, ran.command, ran.exit_code, ran.state, bool(event.subagent))
        for event in commands
        for ran in [event.what]
    ] == [
        (
            known["tool_use_id"],
            known["command"],
            known["exit_code"],
            STATES.get(known["outcome"], "finished"),
            known["by"] == "subagent",
        )
        for known in story["commands"]
    ]
    assert len(only(model.ContextMeasured, events)) == story["model_replies"]
    assert [ran.command for ran in only(model.CommandRan, events) if ran.by_user] == [
        known["command"] for known in story.get("user_shell_commands", [])
    ]
    if "human_prompts" in story:
        assert only(model.PlanMade, events) == [model.PlanMade(story["plan"])]


@pytest.mark.parametrize(("path", "story"), CODEX)
def test_codex_commands_and_interrupts_are_the_known_ones(path, story):
    events = events_of(path)
    known = [
        (
            command["command"],
            None if command["exit_code"] == -1 else command["exit_code"],
            {-1: "interrupted", None: "refused"}.get(command["exit_code"], "finished"),
        )
        for command in story["commands"]
    ]
    if story["cli_version"] == "0.145.0":
        known[0] = ("pytest -q", None, "finished")  # The script never printed this code.

    commands = [event.what for event in command_events(events)]
    assert [(ran.command, ran.exit_code, ran.state) for ran in commands] == known
    assert only(model.TurnEnded, events).count((True,)) == story["aborted_turns"]


@pytest.mark.parametrize(("path", "story"), REAL)
def test_real_sessions_give_their_known_figures(path, story):
    events = events_of(path)
    figures = [context.tokens for context in only(model.ContextMeasured, events)] or [None]
    commands = command_events(events)
    # A search that found nothing exits 1, though the client calls it a success.
    failed = [
        (event.line, event.what.exit_code or "nonzero")
        for event in commands
        if event.what.errored or (event.what.exit_code and event.what.errored is None)
    ]
    unfinished = [event.line for event in commands if event.what.state != "finished"]

    assert (figures[-1], max(figures)) == (story["context_tokens"], story["peak_context_tokens"])
    assert [e.line for e in events if type(e.what) is model.Compacted] == story["compaction_lines"]
    assert len(commands) == story["shell_commands"]
    assert sorted(failed) == [(known["line"], known["exit"]) for known in story["nonzero"]]
    assert story["no_exit_code_lines"] in (None, unfinished)
    assert sorted({edit.path for edit in only(model.FileEdited, events)}) == story["files_edited"]


@pytest.mark.parametrize(("path", "story"), ALL + REAL)
def test_events_are_unique_and_in_order_and_no_line_is_skipped(path, story):
    session = read_session(logs_at(str(path)))
    events = list(session)

    assert type(events[0].what) is model.SessionStarted
    assert len({event.id for event in events}) == len(events)
    assert [event.time for event in events] == sorted(event.time for event in events)
    assert events[0].time > 1.7e9
    assert session.skipped_lines == 0


@pytest.mark.parametrize(("path", "story"), ALL + REAL)
def test_reading_a_line_at_a_time_gives_what_one_read_gives(path, story):
    for log in logs_at(str(path)):
        events, cursor, _ = read_on(log)
        assert read_in_chunks(log, 1) == events
        assert len(json.dumps(cursor)) < 5000
