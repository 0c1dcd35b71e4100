import random
import subprocess

import pytest

from cockpit.base.globs import covering, covers, may_cover_within
from cockpit.brief.scope import PathSet
from cockpit.guards.prefilter import plain
from cockpit.guards.rules import trigger_for

PARTS = [
    "a",
    "b",
    "c.py",
    "*",
    "**",
    "*.py",
    "?",
    "[ab]",
    "[!a]",
    "a*",
    "\\a",
    "[[:alpha:]]",
    "?**",
]
FOLDERS = ["", "a/", "b/", "a/b/", "a/x/", "x/a/", "a/x/b/", "a/b/x/", "a/x/b/y/"]
PATHS = [folder + name for folder in FOLDERS for name in ("c.py", "ab", "z")]


def some_glob(rng):
    body = "/".join(rng.choices(PARTS, k=rng.choice((1, 1, 2, 2, 3, 4))))
    return rng.choice(("", "", "/")) + body + rng.choice(("", "", "", "/", " "))


def test_globs_cover_what_git_ignores(shop):
    rng, seen = random.Random(12), set()
    for _ in range(400):
        globs = [some_glob(rng)]
        globs += [rng.choice(("", "!", "!")) + some_glob(rng) for _ in range(rng.randrange(3))]
        shop.write(".gitignore", "\n".join(globs) + "\n")
        asked = subprocess.run(
            ["git", "check-ignore", *PATHS], cwd=shop.root, capture_output=True, text=True
        )
        for path in PATHS:
            ignored, glob = path in asked.stdout.split(), covering(globs, path)
            seen.add(ignored)
            assert bool(glob) == ignored, (globs, path)
            if "/" in path:
                assert PathSet([path]).meet(tuple(globs)) or not ignored, (globs, path)
            if glob:
                assert all(piece in plain(path) for piece in trigger_for(glob)), (glob, path)
                assert "/" not in path or may_cover_within(glob, path.rpartition("/")[0])
    assert seen == {True, False}


def test_the_brief_reads_globs_as_the_guards_do():
    assert not PathSet(["src/a/b.py"]).meet(("src/*.py",))
    assert not PathSet(["src/b.py"]).meet(("src/*", "!src/b.py"))
    assert PathSet(["web/Dockerfile"]).meet(("Dockerfile",))
    assert not may_cover_within("src/*.py", "src/a")


@pytest.mark.parametrize("glob", ["a[", "a\\", "[z-a]", "!", ""])
def test_a_malformed_glob_covers_nothing(glob):
    assert not covers(glob, "a")
