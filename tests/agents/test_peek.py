from pathlib import Path

import pytest

from cockpit.agents import registry
from cockpit.workspace.inspection import inspect_log

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_logs_last_lines_give_a_close_ceiling_on_its_context(agent):
    logs = sorted((SAMPLES / agent).glob("*.jsonl"))
    assert logs
    for log in map(str, logs):
        context = inspect_log(log).session.context
        counted = context.tokens + context.uncounted
        assert counted <= registry.most_tokens(agent, log) < counted + 5000, log


def test_a_log_with_no_figure_gives_no_ceiling(tmp_path):
    (tmp_path / "log.jsonl").write_text('{"type": "user"}\nnot json\n')
    for agent in registry.AGENT_NAMES:
        assert registry.most_tokens(agent, str(tmp_path / "log.jsonl")) is None
