import uuid

import pytest

from cockpit.model import events as model
from tests.agents.reading import events_of, found_in, only


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("<b>Bold</b> is broken", ["<b>Bold</b> is broken"]),
        ("<ide_selection>x = 1</ide_selection>\nRename it", ["Rename it"]),
        (
            [{"type": "text", "text": "<system-reminder>Hm</system-reminder>"}, {"type": "image"}],
            [],
        ),
        (
            "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n"
            "<command-args>the tax bug</command-args>",
            ["the tax bug"],
        ),
        ("<command-name>/model</command-name><command-args>opus</command-args>", []),
        ("<local-command-stdout>Compacted</local-command-stdout>", []),
        ("<task-notification>Done</task-notification>\nRead the output file.", []),
        ("[Request interrupted by user]", []),
    ],
)
def test_only_a_persons_words_are_a_prompt(log, content, words):
    log.user(content).user("Stop hook feedback", isMeta=True)
    log.user("From a teammate", origin={"kind": "peer"})
    assert [said.text for said in found_in(log.path, model.UserSaid)] == words


def test_a_title_is_given_when_it_changes_and_a_persons_own_stands(log):
    log.append({"type": "summary", "summary": "Another session", "leafUuid": "elsewhere"})
    log.prompt().title("Tax").title("Tax")
    log.append({"type": "custom-title", "customTitle": "Mine"}).title("Tax again")
    assert [titled.title for titled in found_in(log.path, model.Titled)] == ["Tax", "Mine"]


def test_a_teammates_session_is_titled_by_what_its_lead_assigned(log):
    lead = '<teammate-message teammate_id="team-lead"'
    log.user(f'{lead} summary="Look at the cart">\nPlease look.')
    log.user(f'{lead}>\n{{"type":"task_assignment","taskId":"2","subject":"Round the total"}}')
    log.user(f'{lead} summary="Good work">\nThanks.')
    log.user('<teammate-message teammate_id="tester" summary="Tests are done">\nDone.')
    titles = [titled.title for titled in found_in(log.path, model.Titled)]
    assert titles == ["Look at the cart", "Round the total"]
    assert not found_in(log.path, model.UserSaid)


def test_a_session_opened_with_a_plan_has_that_plan_and_no_prompt(log):
    log.user("Implement the following plan: …", planContent="# Coupons\n1. Add them")
    assert [event.what for event in events_of(log.path)][1:] == [
        model.Titled("Coupons"),
        model.PlanApproved("# Coupons\n1. Add them"),
    ]


def test_a_turn_ends_once_however_the_client_marks_it(log):
    log.prompt().reply()
    log.prompt().assistant({"type": "text", "text": "Print mode."}, "end_turn")
    log.prompt().assistant({"type": "text", "text": "An old client."}, None)
    log.prompt().user("[Request interrupted by user]")
    kinds = (model.UserSaid, model.TurnEnded)
    events = [event.what for event in events_of(log.path) if isinstance(event.what, kinds)]
    assert [type(what) for what in events] == [*kinds] * 4
    assert [what.interrupted for what in events[1::2]] == [False, False, False, True]


def test_a_summary_comes_without_the_clients_words(log):
    log.prompt().compact("Tax is done.\nIf you need specific details from before compaction, look.")
    assert found_in(log.path, model.Summarised) == [model.Summarised("Tax is done.")]
    assert len(found_in(log.path, model.UserSaid)) == 1


def test_only_hook_text_that_reached_the_model_counts_as_delivered(log):
    log.hook_context("The brief").attach("hook_success", hookEvent="Stop", content="Unheard")
    log.attach("instructions", files=[{"path": "/w/shop/CLAUDE.md", "content": "Use uv"}])
    assert [added.text for added in found_in(log.path, model.ContextAdded)] == [
        "The brief",
        "Use uv",
    ]


def test_a_forks_copied_lines_keep_their_ids(log):
    log.prompt().bash("pytest", "1 failed", 1).edit("cart.py").reply()
    fork = log.path.with_name(f"{uuid.uuid4()}.jsonl")
    fork.write_text("".join(log.path.read_text().splitlines(keepends=True)[1:]))

    started, *copied = events_of(fork)

    assert (started.session, started.what.parent) == (fork.stem, log.session)
    assert started.id != events_of(log.path)[0].id
    assert [event.id for event in copied] == [event.id for event in events_of(log.path)[2:]]


def test_an_old_clients_sidechain_gives_commands_but_no_context_or_prompt(log):
    log.prompt("Ours").reply(tokens=50_000, final=False)
    log.common["isSidechain"] = True
    log.prompt("Theirs").reply(tokens=9_000).bash("pytest")
    events = events_of(log.path)

    assert [context.tokens for context in only(model.ContextMeasured, events)] == [50_000]
    assert only(model.UserSaid, events) == [model.UserSaid("Ours")]
    assert (events[-1].what.command, events[-1].subagent) == ("pytest", "sidechain")


def test_a_subagents_log_read_alone_gives_its_own_context(log):
    child = log.prompt().subagent().prompt().reply(tokens=9_000)
    assert found_in(child.path, model.ContextMeasured)[-1].tokens == 9_000
    assert found_in(log.path, model.ContextMeasured) == []
