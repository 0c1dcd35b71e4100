import re
import shlex

from cockpit.setup.plan import SKILL


def test_an_agent_can_run_the_skills_commands_with_no_terminal(shop, monkeypatch, cli):
    cli("init")
    work = cli("add", "work", "Refunds").stdout.strip()
    monkeypatch.setenv("COCKPIT_ACTOR", "agent")
    lines = re.findall(r"`cockpit ([^`]+)`", SKILL)
    assert len(lines) > 5
    for line in lines:
        done = cli(*shlex.split(line.replace(" ID ", f" {work} ")))
        assert done.returncode == 0, (line, done.stderr)
    assert len(list((shop.root / ".cockpit/checkpoints").iterdir())) == 2
