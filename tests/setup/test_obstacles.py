"""What stands in the way of a set-up is named, with the way round it."""

from tests.support.setting_up import run, tree


def test_a_repo_that_git_refuses_is_not_taken_for_one_with_no_tracked_file(shop, monkeypatch):
    shop.write("AGENTS.md", "Be brief.\n")
    shop.commit()
    before = tree(shop)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")

    done = run(shop, "init", "--personal")

    assert done.status == 1 and "safe.directory" in done.err and tree(shop) == before
    assert "safe.directory" in run(shop, "doctor").out


def test_a_file_where_an_agents_folder_belongs_is_named(shop):
    shop.write(".codex", "")
    done = run(shop, "init")
    assert done.status == 1 and f"{shop.root / '.codex'} is a file" in done.err
