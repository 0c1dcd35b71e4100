"""Unpacks the store that cockpit 0.1.0 wrote, as its user would have it after upgrading."""

import contextlib
import json
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import cockpit
from tests.support.repos import Sandbox

SAMPLE = Path(__file__).parents[1] / "samples/store-0.1"
WRITTEN = 1798714099.0
"""When it was last used."""


def released_store(root, home):
    shop = Sandbox(root)
    places = {
        "@ROOT@": str(shop.root),
        "@SLUG@": re.sub("[^A-Za-z0-9]", "-", str(shop.root)),
        "@HOME@": str(home),
        "@PYTHON@": sys.executable,
        "@PACKAGES@": "', '".join([str(Path(cockpit.__file__).parents[1]), *_libraries()]),
    }

    def filled(text):
        return re.sub("|".join(places), lambda found: places[found[0]], text)

    shop.root.mkdir()
    shop.git("init", "-qb", "main")
    history = (SAMPLE / "history.fast-export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=shop.root, input=history, check=True)
    shop.git("reset", "-q", "--hard")
    for name, text in json.loads((SAMPLE / "files.json").read_bytes()).items():
        shop.write(name, filled(text))
    index = shutil.copy(SAMPLE / "index.db", shop.root / ".git/cockpit")
    with contextlib.closing(sqlite3.connect(index)) as db, db:
        db.create_function("filled", 1, filled)
        db.execute("UPDATE state SET name = filled(name), value = filled(value)")
    return shop


def _libraries():
    return [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
