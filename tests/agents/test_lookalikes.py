import json

import pytest

from cockpit.agents.registry import logs_at
from cockpit.base.errors import CockpitError

LINE = {"uuid": "u", "parentUuid": None, "sessionId": "s", "cwd": "/w", "type": "user"}
LIKE_CLAUDE = {**LINE, "message": {"role": "user", "content": "Hi"}}


def saved(path, record):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record) + "\n")
    return str(path)


@pytest.mark.parametrize(
    ("name", "record", "agent"),
    [
        ("copy.jsonl", {**LINE, "message": {"parts": [{"text": "Hi"}]}}, "Qwen Code"),
        ("c.json", {"sessionId": "s", "projectHash": "0", "messages": [{"type": "qwen"}]}, "Qwen"),
        (".qoder/projects/w/s.jsonl", LIKE_CLAUDE, "Qoder"),
    ],
)
def test_an_unsupported_agents_log_is_refused_by_name(tmp_path, name, record, agent):
    with pytest.raises(CockpitError, match=f"a log of {agent}"):
        logs_at(saved(tmp_path / name, record))


def test_a_supported_log_may_lie_in_a_folder_of_that_name(tmp_path):
    assert logs_at(saved(tmp_path / ".qwen/s.jsonl", LIKE_CLAUDE))[0].agent == "claude-code"
