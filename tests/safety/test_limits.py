"""Past each limit comes a clear refusal or a counted skip, and the rest goes on working."""

import json
from pathlib import Path

import pytest

from cockpit.agents.tail import MAX_LINE
from cockpit.base.config import MAX_CONFIG_BYTES
from cockpit.brief.service import MAX_BRIEF_BYTES
from cockpit.checkpoints.file_format import MAX_CHECKPOINT_BYTES
from cockpit.hooks.payloads import MAX_PAYLOAD_BYTES
from cockpit.importers.service import MAX_IMPORT_BYTES, MAX_NOTE_BYTES
from cockpit.store.item_files import MAX_ITEM_BYTES
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import installed_command, payload, run_hook
from tests.support.outputs import FAILING

FILES = [
    (".cockpit/notes/a.md", MAX_ITEM_BYTES, ["status"]),
    (".cockpit/config.toml", MAX_CONFIG_BYTES, ["status"]),
    (".cockpit/HANDOFF.md", MAX_BRIEF_BYTES, ["status"]),
    (".cockpit/checkpoints/a.md", MAX_CHECKPOINT_BYTES, ["review"]),
    ("TODO.md", MAX_NOTE_BYTES, ["import", "TODO.md"]),
]


@pytest.mark.parametrize(("name", "limit", "command"), FILES, ids=[file[0] for file in FILES])
def test_a_file_past_its_limit_is_named_and_left_as_it_is(shop, cli, name, limit, command):
    cli("add", "rule", "EU only")
    path = shop.write(name, "#" * (limit + 1))
    done = cli(*command)
    said = " ".join((done.stdout + done.stderr).split())
    assert path.name in said and f"{limit // 1024:,} KiB" in said
    assert "EU only" in cli("brief").stdout and path.stat().st_size == limit + 1


def test_an_import_past_its_limit_is_refused_unread(shop, cli):
    with shop.write("issues.jsonl", "").open("wb") as file:
        file.truncate(MAX_IMPORT_BYTES + 1)
    assert "at most 64 MiB" in cli("import", "issues.jsonl").stderr


def test_a_log_line_past_the_limit_is_counted_and_what_is_around_it_is_read(home, shop, cli):
    log = ClaudeLog(home, shop.root).prompt().reply(tokens=41_000)
    log.user("x" * MAX_LINE).bash("pytest", FAILING, 1)
    seen = cli.json("inspect", log.path)
    assert (seen["skipped_lines"], seen["context"]["tokens"]) == (1, 41_000)
    assert [command["outcome"] for command in seen["commands"]] == ["failed"]


def test_a_hook_payload_past_the_limit_gets_silence(shop, cli):
    cli("init")
    for size, is_answered in ((1000, True), (2 * MAX_PAYLOAD_BYTES, False)):
        call = shop.write("call", payload(shop, "SessionStart", source="startup", pad="x" * size))
        done = run_hook(shop, "", f"({installed_command(shop)}) < {json.dumps(str(call))}")
        assert (done.returncode, bool(done.stdout)) == (0, is_answered)


def test_the_docs_state_each_size_limit():
    page = (Path(__file__).parents[2] / "docs/files.md").read_text("utf-8")
    for limit in (*(file[1] for file in FILES), MAX_IMPORT_BYTES, MAX_LINE, MAX_PAYLOAD_BYTES):
        assert (f"| {limit >> 20} MiB" if limit >> 20 else f"| {limit >> 10} KiB") in page
