"""A new agent is one adapter, so nothing outside `agents/` may treat one agent specially."""

import ast
from pathlib import Path

import cockpit
from cockpit.agents.registry import AGENT_NAMES

PACKAGE = Path(cockpit.__file__).parent
ADAPTERS = tuple(f"cockpit.agents.{name.replace('-', '_')}" for name in AGENT_NAMES)
# The demo writes one agent's log, and Cursor is also an editor that a file can be opened in.
EXEMPT = ("agents/", "demo/", "base/external_editor.py")


def names_an_agent(node):
    if isinstance(node, ast.ImportFrom):
        return any(f"{node.module}.{one.name}".startswith(ADAPTERS) for one in node.names)
    if isinstance(node, ast.alias):
        return node.name.startswith(ADAPTERS)
    return isinstance(node, ast.Constant) and node.value in AGENT_NAMES


def test_no_agent_is_named_or_imported_outside_its_adapter():
    sources = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    found = {
        name
        for name, path in sources.items()
        if any(map(names_an_agent, ast.walk(ast.parse(path.read_bytes()))))
    }
    assert "agents/folders.py" in found
    assert [name for name in found if not name.startswith(EXEMPT)] == []
