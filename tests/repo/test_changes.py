import time

from cockpit.repo.changes import read_tree
from tests.support.repos import Sandbox


def test_outside_a_repo_git_cannot_say(tmp_path):
    assert read_tree(str(tmp_path), None, time.time()) is None


def test_a_repo_with_no_commit_has_only_dirty_files(tmp_path):
    repo = Sandbox(tmp_path)
    repo.git("init", "-qb", "main")
    repo.write("a b.py", "")
    repo.write("README.md", "")
    tree = read_tree(str(repo.root), None, time.time())
    assert (tree.head, tree.branch, tree.dirty) == (None, "main", {"a b.py"})


def test_a_rename_and_a_broken_link_are_described(shop):
    shop.git("mv", "shop/tax.py", "shop/vat.py")
    (shop.root / "link.py").symlink_to("nowhere")
    tree = read_tree(str(shop.root), None, time.time())
    present = {path: bool(tree.files[path].digest) for path in tree.dirty}
    assert present == {"shop/tax.py": False, "shop/vat.py": True, "link.py": True}


def test_a_flood_of_untracked_files_does_not_hide_a_tracked_one(shop):
    for number in range(205):
        shop.write(f"a/{number}.py", "")
    shop.write("shop/tax.py", "")
    dirty = read_tree(str(shop.root), None, time.time()).dirty
    assert (len(dirty), "shop/tax.py" in dirty) == (206, True)


def test_a_commit_is_reported_once(shop):
    first = read_tree(str(shop.root), None, time.time())
    shop.write("shop/tax.py", "")
    shop.commit()
    second = read_tree(str(shop.root), first, time.time())
    assert list(second.committed) == ["shop/tax.py"]
    assert read_tree(str(shop.root), second, time.time()).committed == {}
