import json
import os
from itertools import product

import pytest

from cockpit.agents import registry
from cockpit.hooks.payloads import parse_object, read_payload, value_at
from cockpit.hooks.skip_cache import tool_call_in


def payload_with(fields, values):
    payload = {key: value for key, value in fields["when"].items() if value}
    payload["workspace_roots"] = ["/w"]
    for path, value in values.items():
        *outer, last = path.split(".")
        (payload.setdefault(outer[0], {}) if outer else payload)[last] = value
    return payload


def declared_calls(fields):
    """Each tool, with each path that is declared for its arguments, and what that stands for."""

    def paths(name):
        return fields[name].split("|") if name in fields else []

    for session in paths("session"):
        common = {session: "s1", fields["cwd"]: "/w", **dict.fromkeys(paths("subagent"), "helper")}
        for tool, command in product(fields["shell_tools"], paths("command")):
            values = common | {fields["tool"]: tool, command: "ls"}
            yield values, ("/w", "ls", "")
            for folder in paths("command_folder"):
                yield values | {folder: "sub"}, ("/w/sub", "ls", "")
        for tool, file in product(fields.get("edit_tools", ()), paths("file")):
            yield common | {fields["tool"]: tool, file: "/w/a.py"}, ("/w", "", "/w/a.py")


@pytest.mark.parametrize("agent", registry.AGENT_NAMES)
def test_the_declared_fields_read_a_tool_call_as_the_dialect_does(agent):
    fields, dialect = registry.tool_payload(agent), registry.hook_dialect(agent)
    calls = list(declared_calls(fields))
    assert calls
    for values, expected in calls:
        payload = payload_with(fields, values)
        call = dialect.parse(payload, {})
        assert (call.moment, call.session, call.events) == ("before-tool", "s1", ())
        assert (call.subagent or "") == value_at(payload, fields.get("subagent", ""))
        assert (call.cwd, call.command or "", "".join(call.files)) == expected
        assert tool_call_in(payload, fields) == expected


def test_arguments_may_come_as_json_text():
    assert value_at({"args": json.dumps({"path": "a.py"})}, "args.file|args.path") == "a.py"
    assert value_at({"args": "*** Begin Patch"}, "args.path") == ""


def test_a_payload_is_one_whole_object():
    assert parse_object(b'\xef\xbb\xbf {"a": [1.5, "\\u00e9\xff"]}\n') == {"a": [1.5, "é\ufffd"]}
    for broken in (b"", b"[1]", b'{"a": {}', b"{} {}", b'{"a":' * 9999 + b"}"):
        assert parse_object(broken) is None


@pytest.mark.parametrize(("sent", "read"), [(b'{"a": 1}', {"a": 1}), (b'{"a": ', None)])
def test_a_hook_held_up_past_its_deadline_takes_what_is_waiting(monkeypatch, sent, read):
    monkeypatch.setattr("cockpit.hooks.payloads._SECONDS_FOR_PAYLOAD", -1)
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "wb", buffering=0) as client:
        client.write(sent)
        monkeypatch.setattr("sys.stdin", stdin)
        assert read_payload() == read
