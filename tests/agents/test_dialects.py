"""Every hook dialect against its client's payloads."""

import json

import pytest

from cockpit.agents.adapter import HookAnswer
from cockpit.agents.registry import hook_dialect
from tests.agents.suite import SUITES, calls, payload_of

ANSWERED = [call for call in calls() if call.values[2] is not None]
ODD_VALUES = [None, True, 7, "", "\ud83d", [], [[]], {}, {"command": []}]


@pytest.fixture(autouse=True)
def no_log_is_coming(monkeypatch):
    monkeypatch.setattr("cockpit.agents.copilot.client._LOG_LAG", 0)


def parse(agent, name, **changes):
    payload = {**payload_of(agent, name), **changes}
    return hook_dialect(agent).parse(payload, SUITES[agent].get("environ", {}))


@pytest.mark.parametrize(("agent", "name", "fields"), calls())
def test_real_payloads_are_understood_or_left_alone(agent, name, fields):
    call = parse(agent, name)
    found = call and {field: getattr(call, field) for field in fields or ["moment"]}
    assert json.loads(json.dumps(found)) == fields


@pytest.mark.parametrize(("agent", "name", "fields"), ANSWERED)
def test_a_field_of_the_wrong_type_never_reaches_the_workspace(agent, name, fields):
    for key in payload_of(agent, name):
        for value in ODD_VALUES:
            if call := parse(agent, name, **{key: value}):
                assert call.session and call.cwd
                texts = [call.session, call.cwd, call.text or "", call.command or "", *call.files]
                assert "\ud83d" not in "".join(texts)


@pytest.mark.parametrize(("agent", "name", "fields"), ANSWERED)
def test_no_answer_grants_a_permission_and_only_a_block_stops_anything(agent, name, fields):
    call = parse(agent, name)
    for answer in (HookAnswer(), HookAnswer("Brief", "Notice")):
        reply = hook_dialect(agent).render(call, answer)
        assert not any(f'"{word}"' in reply for word in ("allow", "approve", "deny", "block"))
    assert '"allow"' not in hook_dialect(agent).render(call, HookAnswer(block="No"))


@pytest.mark.parametrize(("agent", "name", "fields"), ANSWERED)
def test_an_answer_that_was_sent_back_is_not_sent_back_again(agent, name, fields):
    call = parse(agent, name)._replace(moment="stop", sent_back=True)
    assert "Test it" not in hook_dialect(agent).render(call, HookAnswer(block="Test it"))
