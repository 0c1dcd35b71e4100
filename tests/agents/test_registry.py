import subprocess
import sys
from importlib.util import find_spec

import pytest

from cockpit.agents import registry
from cockpit.base.errors import CockpitError, UsageError


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("log.jsonl", None, "No such file"),
        ("log.jsonl", b"", "is empty"),
        ("log.jsonl", b'{"type": "other"}\n# Notes\n', "no format"),
        ("log.jsonl.zst", b"not compressed", "Cannot read"),
        ("", None, "not a file"),
    ],
)
def test_a_bad_log_is_named_with_its_cause(tmp_path, name, content, cause):
    path = tmp_path / name
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(CockpitError, match=cause) as raised:
        registry.logs_at(str(path))
    assert str(path) in raised.value.message


def test_an_unknown_agent_has_no_dialect_and_the_error_lists_the_known():
    assert registry.hook_dialect("hal") is None
    with pytest.raises(UsageError, match="claude-code, codex"):
        registry.log_source("hal")


@pytest.mark.parametrize(
    ("environ", "expected"),
    [
        ({"CLAUDECODE": "1"}, True),
        ({"CODEX_THREAD_ID": "t"}, True),
        ({"COPILOT_CLI": "1"}, True),
        ({"CURSOR_AGENT": "1"}, True),
        ({"GEMINI_CLI": "1"}, True),
        ({"KIRO_SESSION_ID": "s"}, True),
        ({"OPENCODE": "1"}, True),
        ({"CLAUDECODE": ""}, False),
        ({"CODEX_HOME": "/c", "CLAUDE_CONFIG_DIR": "/c", "CURSOR_TRACE_ID": "t"}, False),
    ],
)
def test_an_agents_shell_is_told_from_a_persons(environ, expected):
    assert registry.in_agent_shell(environ) is expected


def test_listing_logs_and_parsing_a_hook_load_no_reader_and_no_unused_agent(home):
    (home / ".codex/archived_sessions").mkdir(parents=True)
    script = (
        "import sys; from cockpit.agents import registry\n"
        "[source.find_logs('.', {}) for source in registry.sources().values()]\n"
        "registry.hook_dialect('claude-code'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "cockpit.agents.codex.source" in loaded
    heavy = {"cockpit.agents.jsonl", "cockpit.agents.json_file", "zstandard"}
    heavy |= {f"cockpit.agents.{name.replace('-', '_')}" for name in registry.AGENT_NAMES}
    heavy -= {"cockpit.agents.claude_code", "cockpit.agents.codex"}
    assert all(map(find_spec, heavy))
    assert not heavy & set(loaded)
