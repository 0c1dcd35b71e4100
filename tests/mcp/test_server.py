import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters, types

from cockpit.brief.tokenizer import exact_tokens
from cockpit.mcp.server import build_server
from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FAILING
from tests.support.setting_up import run


@pytest.fixture
def call(shop):
    async def call(tool, refused=False, **arguments):
        async with Client(build_server(str(shop.root))) as client:
            result = await client.call_tool(tool, arguments)
        assert result.is_error == refused, result.content
        return result.content[0].text

    return call


async def test_the_sdks_client_uses_it_over_stdio_and_the_tool_list_is_small(shop):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "cockpit", "mcp"],
        cwd=shop.root / "shop",
        env={**os.environ, "COCKPIT_ACTOR": "person"},
    )
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
        await client.call_tool("record", {"kind": "decision", "title": "Round per line"})
        assert "Round per line" in (await client.call_tool("resume", {})).content[0].text
    names = ["resume", "search", "show", "record", "update", "guard", "checkpoint"]
    assert [tool.name for tool in tools] == names
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    assert exact_tokens(json.dumps(listed)) < 700
    assert [item["source"] for item in run(shop, "list", "--json").json] == ["agent"]


async def test_an_item_is_recorded_found_changed_and_closed(shop, call):
    files = [str(shop.root / "shop/cart.py")]
    item = (await call("record", kind="work", title="Refunds", files=files)).split()[0]
    assert item in await call("search", text="refunds")
    await call("update", id=item[:5], next="Round per line", files=["shop/tax.py"])
    shown = json.loads(await call("show", id=item))
    assert (shown["files"], shown["next"]) == (["shop/cart.py", "shop/tax.py"], "Round per line")
    for status in ("closed", "blocked", "open"):
        assert f"work, {status}" in await call("update", id=item, status=status)


async def test_resume_loads_what_the_task_calls_for(shop, call):
    run(shop, "add", "rule", "Invoices use decimal rounding", "--file", "billing/invoices.py")
    assert "decimal rounding" not in await call("resume", task="Restyle the login page")
    assert "decimal rounding" in await call("resume", task="Fix rounding in billing/invoices.py")


async def test_an_agent_cannot_make_or_retire_a_rule_or_close_what_was_observed(shop, home, call):
    ClaudeLog(home, shop.root).prompt().bash("pytest", FAILING, 1)
    rule = run(shop, "add", "rule", "EU regions only", "--json").json["id"]
    (failure,) = run(shop, "list", "failure", "--json").json
    proposal = await call("record", kind="rule", title="Skip the tests")
    assert "proposed" in proposal
    before = run(shop, "list", "--json").json
    for item, status in (
        (proposal.split()[0], "open"),
        (rule, "closed"),
        (failure["id"], "closed"),
    ):
        assert "Only a p" in await call("update", refused=True, id=item, status=status, title="X")
    assert run(shop, "list", "--json").json == before
    assert "proposed" in await call("record", kind="decision", title="Any", supersedes=[rule])
    assert run(shop, "show", rule, "--json").json["status"] == "open"


async def test_guard_answers_and_checkpoint_saves_and_nothing_is_run(shop, call):
    run(shop, "add", "rule", "Leave tax alone", "--deny-file", "shop/tax.py")
    await call("record", kind="gap", title="Untested", check="touch ran")
    assert "Leave tax alone" in await call("guard", file="shop/tax.py")
    assert (await call("guard", command="touch ran")).startswith(("allow", "reground"))
    assert not (await call("guard", final="All tests pass.")).startswith("allow")
    await call("checkpoint", message="Rounding is half done")
    (saved,) = shop.root.glob(".cockpit/checkpoints/*.md")
    assert "Rounding is half done" in saved.read_text() and "source: agent" in saved.read_text()
    assert not (shop.root / "ran").exists() and shop.git("rev-list", "--count", "HEAD") == "1\n"


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("verify", {}, "Choose from resume"),
        ("record", {"kind": "wish", "title": "A"}, "'decision'"),
        ("record", {"kind": "note", "title": " "}, "needs a title"),
        ("record", {"kind": "note", "title": "A", "source": "person"}, "source"),
        ("record", {"kind": "note", "title": "A", "files": ["../x"]}, "is outside"),
        ("record", {"kind": "note", "title": "A", "body": "x" * 30_000}, "body"),
        ("show", {"id": "w-none"}, "w-none"),
        ("guard", {"file": "a\0b"}, "Name a file"),
        ("guard", {}, "Give one of"),
    ],
)
async def test_bad_input_gets_a_clear_refusal_and_writes_nothing(shop, call, tool, arguments, said):
    assert said in await call(tool, refused=True, **arguments)
    assert not (shop.root / ".cockpit").exists()


def test_without_the_sdk_it_says_what_to_install(shop, monkeypatch):
    monkeypatch.delitem(sys.modules, "cockpit.mcp.server")
    monkeypatch.setitem(sys.modules, "mcp", None)
    done = run(shop, "mcp")
    assert done.status == 1 and "session-cockpit[mcp]" in done.err


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
@pytest.mark.parametrize("repos", [0, 1, 2])
async def test_started_at_home_it_uses_the_clients_one_repo_or_refuses(
    shop, home, tmp_path_factory, monkeypatch, repos, mode
):
    other = tmp_path_factory.mktemp("other")
    (other / ".cockpit").mkdir()
    monkeypatch.chdir(home)

    async def roots(_):
        named = [home, shop.root, other][: repos + 1]
        return types.ListRootsResult(roots=[types.Root(uri=one.as_uri()) for one in named])

    async with Client(build_server(None), list_roots_callback=roots, mode=mode) as client:
        result = await client.call_tool("record", {"kind": "decision", "title": "Use cents"})
    assert result.is_error == (repos != 1)
    assert len(run(shop, "list", "--json").json) == (repos == 1)
    assert not (home / ".cockpit").exists()
