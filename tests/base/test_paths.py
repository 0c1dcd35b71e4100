import pytest

from cockpit.agents.fields import absolute
from cockpit.base.paths import relative
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog


@pytest.mark.parametrize(
    ("path", "root", "inside"),
    [
        (r"C:\Dev\Shop\src\Cart.py", r"c:\dev\shop", "src/Cart.py"),
        (r"\\?\C:\dev\shop\a.py", "c:/dev/shop/", "a.py"),
        (r"\\Nas\dev\shop\a.py", r"\\nas\dev\shop", "a.py"),
        ("/c/dev/shop/a.py", r"C:\dev\shop", "a.py"),
        ("/d/dev/shop/a.py", r"C:\dev\shop", None),
        (r"d:\dev\shop\a.py", r"c:\dev\shop", None),
        ("/private/tmp/shop/a.py", "/tmp/shop", "a.py"),
        ("/tmp/shop/a.py", "/private/tmp/shop", "a.py"),
        ("/private/home/shop/a.py", "/home/shop", None),
        ("/Users/a/SHOP/a.py", "/Users/a/shop", "a.py"),
        ("/Users/a/cafe\u0301/the\u0301.py", "/Users/a/caf\u00e9", "th\u00e9.py"),
        ("/home/a/shop2/a.py", "/home/a/shop", None),
        ("/home/a", "/home/a/shop", None),
        ("/home/a/shop", "/home/a/shop", ""),
        ("/a.py", "/", "a.py"),
    ],
)
def test_paths_compare_as_their_system_compares_them(path, root, inside):
    assert relative(path, root) == inside


@pytest.mark.parametrize(("system", "inside"), [("linux", None), ("darwin", "a.py")])
def test_case_matters_on_linux(monkeypatch, system, inside):
    monkeypatch.setattr("sys.platform", system)
    assert relative("/srv/Shop/a.py", "/srv/shop") == inside


def test_a_log_is_found_under_another_spelling_of_its_folder(home, tmp_path):
    (root := tmp_path / "caf\u00e9").mkdir()
    log = ClaudeLog(home, tmp_path / "cafe\u0301").prompt().edit("cart.py")
    log.path.parent.rename(log.path.parent.with_name(log.path.parent.name.upper()))
    workspace = Workspace(str(root))
    workspace.catch_up()
    assert [list(one.files_edited) for one in workspace.sync.sessions()] == [["cart.py"]]
    workspace.close()


@pytest.mark.parametrize("path", [r"C:\dev\a.py", r"\\?\C:\dev\a.py", r"\\nas\dev\a.py"])
def test_a_windows_path_in_a_log_is_absolute_everywhere(path):
    assert absolute(path, r"C:\dev\shop") == path
