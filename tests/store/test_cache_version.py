"""One version covers the whole cache, and changing it loses nothing."""

import ast
import enum
import importlib
import inspect
import pkgutil
import re
import shutil
import time
import typing
from pathlib import Path

import pytest

import cockpit
from cockpit.base.text import digest
from cockpit.base.version import CACHE_VERSION
from cockpit.store import index, state
from cockpit.store.item_files import ItemFile
from cockpit.store.state import StateFile, StateKey
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.released import WRITTEN, released_store


def modules():
    found = pkgutil.walk_packages(cockpit.__path__, "cockpit.")
    return [importlib.import_module(module.name) for module in found]


def declared_keys():
    values = [value for module in modules() for value in vars(module).values()]
    return list({id(value): value for value in values if isinstance(value, StateKey)}.values())


def side_file_types(module):
    """The source of each `T` in a `StateFile[T](...)` that it makes."""
    source = inspect.getsource(module) if "StateFile" in vars(module) else ""
    called = [node.func for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    generic = [one for one in called if isinstance(one, ast.Subscript)]
    return [ast.unparse(one.slice) for one in generic if ast.unparse(one.value) == "StateFile"]


def side_file_owners(fate):
    """The modules that the code map lists with a side file that is `kept`, or `rebuilt`."""
    code_map = Path(__file__).parents[2] / "docs/code-map.md"
    row = rf"(?m)^\| `([\w/]+)\.py`.*\| {fate} \|$"
    paths = re.findall(row, code_map.read_text("utf-8"))
    return {"cockpit." + path.replace("/", ".") for path in paths}


def rebuilt_file_types():
    owners = map(importlib.import_module, side_file_owners("rebuilt"))
    return [eval(kind, vars(module)) for module in owners for kind in side_file_types(module)]


def shape(kind):
    """What a value of this type looks like when saved. The names of classes play no part."""
    origin, args = typing.get_origin(kind), typing.get_args(kind)
    if origin:
        name = getattr(origin, "__name__", "").replace("UnionType", "Union")
        return [name, *map(shape, args)]
    if not isinstance(kind, type):
        return repr(kind)
    if issubclass(kind, enum.Enum):
        return [member.value for member in kind]
    fields = typing.get_type_hints(kind)
    return {name: shape(hint) for name, hint in fields.items()} or kind.__name__


def test_the_version_changes_with_the_saved_types():
    shapes = sorted((key.name, str(shape(key.type))) for key in declared_keys())
    assert len(shapes) > 10
    files = sorted(str(shape(kind)) for kind in rebuilt_file_types())
    assert any("fingerprint" in one and "rulings" in one for one in files), "brief.json is missing"
    wanted = digest(shapes, files, shape(ItemFile), index._TABLES)
    assert CACHE_VERSION.endswith(f".{wanted}"), f"End CACHE_VERSION with .{wanted}"


def test_the_code_map_says_of_each_side_file_whether_it_is_rebuilt():
    owners = {module.__name__ for module in modules() if side_file_types(module)}
    assert len(owners) > 10
    assert owners - side_file_owners("kept") - side_file_owners("rebuilt") == set()


@pytest.mark.parametrize("fate", ["kept", "rebuilt"])
def test_just_the_rebuilt_side_files_carry_the_version(fate):
    owners = map(importlib.import_module, side_file_owners(fate))
    sources = [inspect.getsource(one) for one in owners if side_file_types(one)]
    assert {"rebuilt=True" in source for source in sources} == {fate == "rebuilt"}


def test_a_rebuilt_file_of_another_version_is_empty(tmp_path, monkeypatch):
    def opened(**options):
        return StateFile[dict[str, int]](str(tmp_path / "usage.json"), dict, **options)

    for options, expected in (({}, {}), ({"rebuilt": True}, {"a": 1})):
        file = opened(**options)
        file.value = {"a": 1}
        file.save()
        assert opened(rebuilt=True).load() == expected
    monkeypatch.setattr(state, "CACHE_STAMP", "9.0.0 1")
    assert opened(rebuilt=True).load() == {}


def test_no_two_keys_share_a_name():
    names = sorted(key.name for key in declared_keys())
    assert names == sorted(set(names))


@pytest.fixture
def next_version(monkeypatch):
    return lambda: monkeypatch.setattr(index, "_VERSION", index._VERSION + 1)


def caught_up(shop, **options):
    workspace = Workspace(str(shop.root), **options)
    workspace.catch_up()
    (version,) = workspace.store.index.db.execute("PRAGMA user_version").fetchone()
    assert version == index._VERSION
    items, sessions = workspace.items, workspace.sync.sessions()
    workspace.close()
    return items, [(session.id, session.last_prompt) for session in sessions]


@pytest.fixture
def failing(shop, cli, home):
    log = ClaudeLog(home, shop.root, start=time.time() - 60).prompt("Fix the rounding.")
    log.bash("pytest -q", "FAILED tests/test_tax.py::test_vat - assert 1 == 2\n1 failed in 0.1s", 1)
    (failure,) = cli.json("list", "failure")
    cli("edit", failure["id"], "--title", "VAT is rounded twice")
    shop.write(".cockpit/rules/eu.md", "# EU regions only\n")


def test_a_new_version_reads_the_logs_again_and_finds_the_same(shop, failing, next_version):
    items, sessions = caught_up(shop)
    assert len(sessions) == 1
    next_version()
    assert caught_up(shop) == (items, sessions)


def test_a_new_version_keeps_what_the_logs_no_longer_hold(shop, home, failing, next_version):
    items, _ = caught_up(shop)
    assert "VAT is rounded twice" in [item.title for item in items if item.live]
    shutil.rmtree(home / ".claude/projects")
    next_version()
    assert caught_up(shop)[0] == items


def test_the_released_store_survives_a_second_change_of_version(tmp_path, home, next_version):
    shop = released_store(tmp_path / "old", home)
    items, _ = caught_up(shop, clock=lambda: WRITTEN + 60)
    assert any(item.workaround for item in items)
    next_version()
    assert caught_up(shop, clock=lambda: WRITTEN + 60)[0] == items
