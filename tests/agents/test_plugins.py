import importlib.metadata
import json
import re
import sys
from pathlib import Path

import pytest

from cockpit.agents import plugins, registry
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import run_hook
from tests.support.outputs import FAILING
from tests.support.repos import Sandbox
from tests.support.setting_up import init, run, tree

GUIDE = Path(__file__).parents[2] / "docs/code-map.md"
FAILS_TO = {
    "import": "raise SystemExit('no luck')",
    "name its parts": "PARTS = {'source': 'Missing', 'setup': 'missing.Setup'}",
    "answer": "PARTS = dict.fromkeys(['source', 'setup', 'hooks'], 'Empty')\nclass Empty: pass",
    "plan": """
PARTS = {'setup': 'Setup'}
class Setup:
    detected = connected = lambda self, root: True
    def ailments(self, root): return []
    def plan(self, installation): raise KeyError('no luck')
""",
    "read": """
from cockpit.agents.adapter import Log
PARTS = {'source': 'Source'}
class Source:
    def log_folders(self): return []
    def find_logs(self, root, memo): return [Log('hal', 'h', 'h.log', 'h', root, 1.0, 9)]
    def reader(self, log, cursor): raise KeyError('no luck')
""",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out a package as an installer does."""
    site = Sandbox(tmp_path / "site-packages")

    def install(source):
        points = "[a]\nb = c\n\n[cockpit.agents]\nhal = cockpit_hal\ncodex = x\n\n[d]\ne = f\n"
        site.write("cockpit_hal-1.dist-info/entry_points.txt", points)
        site.write("cockpit_hal-1.dist-info/METADATA", "Name: cockpit-hal\nVersion: 1\n")
        site.write("cockpit_hal.py", source)
        monkeypatch.syspath_prepend(site.root)
        registry._plugins.cache_clear()

    yield install
    registry._plugins.cache_clear()
    plugins.faults.clear()
    sys.modules.pop("cockpit_hal", None)


def test_entry_points_are_read_as_the_standard_library_reads_them(install):
    install("PARTS = {}")
    standard = importlib.metadata.entry_points(group=plugins.GROUP)
    assert plugins.declared() == {point.name: point.value for point in standard}
    assert registry.agent_names() == (*registry.AGENT_NAMES, "hal")


def test_the_guides_adapter_is_connected_gets_the_brief_and_is_removed(install, shop):
    install(re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1])
    shop.write(".hal/settings.json", '{"voice": "calm"}')
    before = tree(shop)
    assert init(shop, "--json").json["agents"] == ["hal"]
    run(shop, "add", "rule", "EU regions only")
    line = json.loads(shop.read(".hal/settings.json"))["onStart"]
    start = json.dumps({"event": "start", "id": "s1", "cwd": str(shop.root)})
    assert "EU regions only" in run_hook(shop, start, line).stdout
    assert run(shop, "doctor").status == 0
    done = run_hook(
        shop, start, f"{sys.executable} -X importtime -I -S .git/cockpit/hook.py hook hal"
    )
    assert "cockpit_hal" in done.stderr and "importlib.metadata" not in done.stderr
    run(shop, "uninit")
    assert tree(shop) == before


@pytest.mark.parametrize("fault", FAILS_TO)
def test_a_broken_plug_in_costs_only_itself_and_shows_in_doctor(install, shop, home, fault):
    install(FAILS_TO[fault])
    ClaudeLog(home, shop.root).prompt().bash("pytest", FAILING, 1)
    init(shop)
    assert registry.setups()["claude-code"].connected(str(shop.root))
    assert "test_discount" in run(shop, "status").out
    plugins.faults.clear()
    done = run(shop, "doctor")
    assert done.status == 1 and "The plug-in for hal failed with" in done.out
