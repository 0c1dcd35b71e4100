"""Each parser, with good inputs to start from. A target raises if its parser misbehaves."""

import contextlib
import functools
import json
import shutil
import sqlite3
from pathlib import Path

from cockpit.agents.registry import hook_dialect
from cockpit.base.config import read_config
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError
from cockpit.base.redaction import redact
from cockpit.base.settings import CheckSettings
from cockpit.brief.handoff_edits import edits_between
from cockpit.checkpoints.file_format import read_checkpoint
from cockpit.model.events import CommandRan
from cockpit.shell.verdict import judge
from cockpit.store.markdown.patch import patch
from cockpit.store.markdown.reader import read_item
from cockpit.workspace.inspection import inspect_log
from tests.agents.reading import SAMPLES
from tests.agents.suite import SUITES, payload_of, stories
from tests.fuzz import seeds
from tests.fuzz.mutating import spoiled_json, spoiled_records, spoiled_text, spoiled_value
from tests.importers.test_any_input import MARKDOWN, check

CAPTURES = sorted((SAMPLES.parent / "shell/captures").glob("*.txt"))
STORES = sorted(path for path in (SAMPLES / "peers").rglob("*.*") if path.is_file())


def item(draw, folder):
    text = spoiled_text(seeds.ITEM, draw)
    if not read_item(text, draw.choice(("rule", "work")), "a.md").damaged:
        with contextlib.suppress(UnreadableError):
            patch(text, {"status": "closed", "files": ("a", "b"), "title": "New"}, "\n")


def config(draw, folder):
    (folder / "config.toml").write_text(spoiled_text(seeds.CONFIG, draw), "utf-8")
    read_config(str(folder / "config.toml"))


def checkpoint(draw, folder):
    with contextlib.suppress(UnreadableError):
        read_checkpoint(spoiled_text(seeds.CHECKPOINT, draw).encode(), "a.md")


def handoff(draw, folder):
    edits_between(seeds.BRIEF, spoiled_text(seeds.BRIEF, draw))


def notes(draw, folder):
    check(draw.choice(MARKDOWN), spoiled_text(draw.choice(seeds.NOTES), draw))


def stores(draw, folder):
    path = draw.choice(STORES)
    spoil = {".jsonl": spoiled_records, ".json": spoiled_json}.get(path.suffix, spoiled_text)
    check(path.relative_to(SAMPLES / "peers").as_posix(), spoil(path.read_text("utf-8"), draw))
    check("issues.jsonl", spoiled_records(seeds.BEADS, draw))


def shell(draw, folder):
    line, output = draw.choice(seeds.SHELL_LINES), draw.choice(CAPTURES).read_text("utf-8")
    line, output = (
        spoiled_text(one, draw) if draw.random() < 0.6 else one for one in (line, output)
    )
    judge(CommandRan("c", line, output, draw.choice((0, 1, None))), "/r/a", "/r", CheckSettings())


def redaction(draw, folder):
    redact(spoiled_text(seeds.SECRETS, draw))


def payloads(draw, folder):
    agent = draw.choice(sorted(SUITES))
    payload = payload_of(agent, draw.choice(sorted(SUITES[agent]["calls"])))
    spoiled = {key: spoiled_value(value, draw, 0.15) for key, value in payload.items()}
    hook_dialect(agent).parse(spoiled, SUITES[agent].get("environ", {}))


def logs(agent, draw, folder):
    """From the log's bytes to its findings, through every rule."""
    sample = draw.choice(stories(agent)).values[0]
    copy = folder / agent
    if not copy.exists():
        shutil.copytree(SAMPLES / agent, copy)
    path = copy / sample.relative_to(SAMPLES / agent)
    if sample.suffix == ".db":
        _spoil_database(shutil.copyfile(sample, path), draw)
    else:
        path.write_text(spoiled_records(sample.read_text("utf-8"), draw))
    with contextlib.suppress(CockpitError):
        json.dumps(inspect_log(str(path)), ensure_ascii=False).encode()


def _spoil_database(path: Path, draw):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        for table in ("message", "part"):
            for name, data in database.execute(f"SELECT id, data FROM {table}").fetchall():
                update = f"UPDATE {table} SET data = ? WHERE id = ?"
                database.execute(update, (spoiled_json(data, draw), name))


_PLAIN = (item, config, checkpoint, handoff, notes, stores, shell, redaction, payloads)
TARGETS = {target.__name__: target for target in _PLAIN}
TARGETS |= {agent: functools.partial(logs, agent) for agent in SUITES}
