"""One version covers the whole cache, and changing it loses nothing."""

import enum
import importlib
import pkgutil
import shutil
import time
import typing

import pytest

import cockpit
from cockpit.base.text import digest
from cockpit.base.version import CACHE_VERSION
from cockpit.store import index
from cockpit.store.item_files import ItemFile
from cockpit.store.state import Key
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.released import WRITTEN, released_store


def declared_keys():
    names = [module.name for module in pkgutil.walk_packages(cockpit.__path__, "cockpit.")]
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    return list({id(value): value for value in values if isinstance(value, Key)}.values())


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
    wanted = digest(shapes, shape(ItemFile), index._TABLES)
    assert CACHE_VERSION.endswith(f".{wanted}"), f"End CACHE_VERSION with .{wanted}"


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
