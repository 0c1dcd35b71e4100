"""The same answers from every format of repo, and whatever the user has configured."""

import os
import subprocess
import time

import pytest

from cockpit.base.clock import DAY, iso
from cockpit.model.items import Item
from cockpit.repo import porcelain
from cockpit.repo.branches import changed_files
from cockpit.repo.changes import read_looks, read_tree
from cockpit.repo.checkout import find_checkout
from cockpit.repo.history import History, files_on_branches
from cockpit.repo.staleness import possibly_stale
from tests.support.repos import Sandbox

SETTINGS = """
[color]
ui = always
[column]
ui = always
[core]
quotepath = true
abbrev = 4
[commit]
cleanup = strip
[diff]
renames = copies
relative = true
noprefix = true
[format]
pretty = oneline
[i18n]
logOutputEncoding = ISO-8859-1
[log]
showRoot = false
follow = true
decorate = full
date = relative
abbrevCommit = true
[status]
showUntrackedFiles = no
showStash = true
"""
TAX, BRANCH = "税 率.py", "café\N{IDEOGRAPHIC SPACE}1"


@pytest.fixture(params=["--quiet", "--object-format=sha256", "--ref-format=reftable"])
def repo(request, tmp_path, home):
    repo = Sandbox(tmp_path / "repo")
    repo.write(TAX, "RATE = 0.2\n")
    try:
        repo.git("init", "-qb", "main", request.param)
    except subprocess.CalledProcessError:
        pytest.skip(f"this git has no {request.param}")
    with (home / ".gitconfig").open("a") as settings:
        settings.write(SETTINGS)
    return repo


def look(repo, previous=None):
    return read_tree(str(repo.root), previous, time.time())


def checkout(repo):
    return find_checkout(str(repo.root))


def test_a_first_commit_names_its_files(repo):
    before = look(repo)
    repo.commit()
    assert before.dirty == look(repo, before).committed.keys() == {TAX}


def test_a_commit_on_a_branch_that_was_left_again_is_seen(repo):
    repo.commit()
    before = read_tree(str(repo.root), None, time.time() - 5)
    repo.git("switch", "-qc", BRANCH)
    repo.write("vat.py", "")
    repo.commit()
    assert checkout(repo).branch() == BRANCH
    repo.git("switch", "-q", "main")

    missed, _ = read_looks(str(repo.root), before, time.time())
    assert missed.tree.committed["vat.py"].branch == BRANCH
    assert checkout(repo).branches() == {"main", BRANCH}
    (found,) = files_on_branches(checkout(repo), "", "vat.py".__eq__, 10)
    assert (found.content, found.refs) == (b"", {f"refs/heads/{BRANCH}"})


def test_what_a_cherry_pick_brings_is_nobodys_edit(repo):
    repo.commit()
    repo.git("switch", "-qc", "theirs")
    repo.write(TAX, "RATE = 0.3\n")
    repo.write("vat.py", "")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.write(TAX, "RATE = 0.4\n")
    repo.commit()
    assert checkout(repo).operation() is None
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("cherry-pick", "theirs")

    assert look(repo).dirty == set()
    assert checkout(repo).operation() == "cherry-pick"


def test_a_renamed_file_has_changed_under_both_names(repo):
    repo.commit()
    repo.git("switch", "-qc", "later")
    repo.git("mv", TAX, "vat.py")
    repo.commit()
    assert {TAX, "vat.py"} <= changed_files(str(repo.root), "main...HEAD")


def test_a_staged_rename_is_committed_with_its_whole_message(repo):
    repo.commit()
    repo.git("mv", TAX, "vat.py")
    assert porcelain.commit_only(str(repo.root), [TAX, "vat.py"], "#12 is done") == []
    assert repo.git("log", "-1", "--format=%s") == "#12 is done\n"
    assert porcelain.read_status(checkout(repo)).uncommitted == ()


def test_authors_keep_their_names(repo):
    repo.git("config", "user.name", "Zoë")
    repo.commit()
    assert ("Zoë", "dev@example.com") in [
        one.person for one in History(str(repo.root), 0, ()).commits.values() if one.is_work
    ]


def test_a_fresh_clone_counts_as_fetched(repo, request):
    repo.commit()
    clone, option = Sandbox(repo.root.parent / "clone"), request.node.callspec.params["repo"]
    repo.git("clone", "-q", *[option] * ("ref-format" in option), ".", str(clone.root))
    assert porcelain.last_fetch(checkout(repo)) is None
    assert porcelain.last_fetch(checkout(clone)) == pytest.approx(time.time(), abs=DAY)


def test_a_partial_clone_fetches_nothing_and_still_shows_what_is_gone(shop, tmp_path):
    shop.git("rm", "-q", "shop/tax.py")
    shop.commit()
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = Sandbox(tmp_path / "clone")
    shop.git("clone", "-q", "--filter=blob:none", shop.root.as_uri(), str(clone.root))
    packs = set(os.listdir(clone.root / ".git/objects/pack"))
    item = Item("i-1", "rule", "T", created=iso(time.time() - DAY), files=("shop/tax.py",))

    assert possibly_stale(str(clone.root), [item]) == {"i-1": "shop/tax.py is gone"}
    assert set(os.listdir(clone.root / ".git/objects/pack")) == packs


@pytest.mark.parametrize("name", ["GIT_DIR", "GIT_LITERAL_PATHSPECS", "GIT_OBJECT_DIRECTORY"])
def test_what_a_calling_git_or_editor_exports_is_not_inherited(shop, tmp_path, monkeypatch, name):
    other = Sandbox.shop(tmp_path / "other")
    shop.write("note.md", "")
    values = {"GIT_DIR": other.root / ".git", "GIT_OBJECT_DIRECTORY": other.root}
    with monkeypatch.context() as patch:
        patch.setenv(name, str(values.get(name, 1)))
        porcelain.commit_only(str(shop.root), ["note.md"], "Note")
        assert porcelain.unpushed_commits(str(shop.root)) == 2
        assert files_on_branches(checkout(shop), "shop", "tax.py".__eq__, 99)
    assert shop.git("status", "--porcelain") == ""
