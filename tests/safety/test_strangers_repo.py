"""`.cockpit/` may come with anyone's clone, while hooks run outside any sandbox."""

import json
import os
import shutil
import stat

import pytest

from tests.safety.tour import tour
from tests.support.hooks import told_at_start
from tests.support.repos import Sandbox
from tests.support.setting_up import init, run, tree

ELSEWHERE = "---\nid: c-1\ncreated: 2999-01-01\n---\n# Zebra\n\n> Zebra\n"


@pytest.fixture
def outside(tmp_path):
    folder = Sandbox(tmp_path / "outside")
    for name in ("a.md", "rules/a.md", "checkpoints/a.md", "HANDOFF.md"):
        folder.write(name, ELSEWHERE)
    folder.write("config.toml", "zebra = 1\n")
    return folder


@pytest.mark.parametrize(
    "links",
    [
        {"": ""},
        {"rules": "", "work": "", "failures": "", "checkpoints": "", "HANDOFF.md": "new.md"},
        {"rules/a.md": "a.md", "checkpoints/a.md": "a.md", "work/deep": "rules"}
        | {"HANDOFF.md": "a.md", "config.toml": "config.toml", ".gitignore": "a.md"},
    ],
    ids=["the folder", "its folders", "its files"],
)
def test_no_link_is_read_or_written_through(shop, outside, links):
    for name, target in links.items():
        link = shop.root / ".cockpit" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(outside.root / target)
    shop.commit()
    before = tree(outside)
    run(shop, "init")
    printed = tour(shop)
    assert [source for source, text in printed.items() if "zebra" in text.lower()] == []
    assert any("is a link" in text for text in printed.values())
    assert tree(outside) == before


def test_nothing_that_came_with_the_clone_runs_by_itself(shop):
    init(shop)
    touch = f"touch {shop.root}/ran"
    for kind in ("gaps", "work", "failures", "rules"):
        front = f"check: {touch}\ncommand: {touch}\nworkaround: {touch}\nfiles: ['$({touch})']"
        shop.write(f".cockpit/{kind}/a.md", f"---\n{front}\nbranch: main\n---\n# `{touch}`\n")
    shop.write(
        ".cockpit/notes/a.md", f"---\na: !!python/object/apply:os.system [{touch}]\n---\n# A"
    )
    shop.write(".cockpit/config.toml", f'version = 1\n[checks]\ntest = ["{touch}"]\n')
    shop.write(".cockpit/agreed.json", json.dumps({touch: 1}))
    for module in ("cockpit", "json", "yaml", "sitecustomize", ".cockpit/__init__"):
        shop.write(f"{module}.py", f"open({str(shop.root / 'ran')!r}, 'w')\n")
    shop.commit()
    tour(shop, spawns_hooks=True)
    assert "touch" in told_at_start(shop, "s2")
    assert run(shop, "verify").status == 1
    assert not (shop.root / "ran").exists()


@pytest.mark.parametrize("field", ["branch", "commit"])
def test_a_name_in_a_file_is_never_an_option_to_git(shop, field):
    init(shop)
    front = f"created: 2020-01-01\n{field}: --output={shop.root}/ran\ntype: handoff"
    shop.write(".cockpit/checkpoints/a.md", f"---\nid: c-1\n{front}\n---\n# A\n")
    shop.write(".cockpit/work/a.md", f"---\n{front}\nfiles: [--output=ran]\n---\n# A\n")
    shop.commit()
    for arguments in (["review", "--since", "2019-01-01"], ["accept", "c-1"], ["prune"]):
        assert run(shop, *arguments, "--yes").status == 0
    assert list(shop.root.glob("ran*")) == []


@pytest.mark.parametrize("escape", ["../../../outside/b", "/outside/b", "..\\..\\b", "~/b"])
def test_no_id_title_or_path_leaves_the_repo(shop, outside, escape):
    before = tree(outside)
    added = run(shop, "add", "note", escape, "--json").json
    assert (shop.root / added["path"]).parent == shop.root / ".cockpit/notes"
    assert "is outside" in run(shop, "add", "work", "A", "--file", escape).err
    assert run(shop, "show", escape).status == 1
    shop.write(".cockpit/work/a.md", f"---\nid: '{escape}'\nfiles: '{escape}'\n---\n# A\n")
    [work] = run(shop, "list", "work", "--json").json
    moved = run(shop, "edit", work["id"], "--private", "--json").json
    assert moved["files"] == [] and moved["path"].startswith(".git/cockpit/work/")
    assert tree(outside) == before


@pytest.mark.parametrize("is_repo", [True, False])
def test_only_its_owner_can_enter_the_local_folder(shop, is_repo):
    if not is_repo:
        shutil.rmtree(shop.root / ".git")
    usual = os.umask(0)
    try:
        path = shop.root / run(shop, "add", "note", "Mine", "--private", "--json").json["path"]
    finally:
        os.umask(usual)
    assert stat.S_IMODE(path.parents[1].stat().st_mode) == 0o700
