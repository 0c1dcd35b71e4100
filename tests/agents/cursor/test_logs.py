import json
from pathlib import Path

import pytest

from cockpit.agents.registry import hook_dialect, log_source
from cockpit.base.clock import iso
from cockpit.model import events as model
from tests.agents.installing import install
from tests.agents.reading import SAMPLES, events_of, only, read_on

SAMPLE = SAMPLES / "cursor/home-dev-shop/agent-transcripts/cart/cart.jsonl"


def place(home, workspace, session="cart", lines=None):
    name = str(workspace).strip("/").translate(str.maketrans("/_.", "---"))
    path = home / ".cursor/projects" / name / "agent-transcripts" / session / f"{session}.jsonl"
    path.parent.mkdir(parents=True)
    text = SAMPLE.read_text().replace("/home/dev/shop", str(workspace))
    path.write_text("".join(text.splitlines(keepends=True)[:lines]))
    return path


def find(root):
    return log_source("cursor").find_logs(str(root), {})


def test_workspaces_with_one_slug_are_told_apart(home, tmp_path):
    root = tmp_path / "my_app"
    (root / "api").mkdir(parents=True)
    place(home, root, "ours")
    place(home, root / "api", "below", lines=1)
    place(home, tmp_path / "my-app", "twin")
    place(home, tmp_path / "my_app-old", "beside", lines=1)
    assert {log.id: log.cwd for log in find(root)} == {"ours": str(root), "below": f"{root}/api"}


def test_a_subagents_transcript_belongs_to_its_session(home, tmp_path):
    path = place(home, tmp_path)
    (path.parent / "subagents").mkdir()
    (path.parent / "subagents/helper.jsonl").write_text(path.read_text())
    for logs in (find(tmp_path), log_source("cursor").logs_at(str(path))):
        assert {(log.session, log.subagent) for log in logs} == {("cart", None), ("cart", "helper")}


@pytest.mark.parametrize(("hooked", "count"), [(False, 3), (True, 0)])
def test_commands_and_edits_are_left_to_the_hooks_once_one_has_run(home, shop, hooked, count):
    place(home, shop.root)
    install(shop, "cursor")
    events = read_on(find(shop.root)[0]._replace(hooked=hooked))[0]
    assert len(only((model.CommandRan, model.FileEdited), events)) == count
    assert len(only(model.UserSaid, events)) == 2


def test_a_prompts_time_is_read_in_its_own_zone():
    prompts = [event for event in events_of(SAMPLE) if isinstance(event.what, model.UserSaid)]
    assert [iso(event.time) for event in prompts] == [
        "2026-11-20T06:35:00Z",
        "2026-11-20T06:39:00Z",
    ]


def test_a_rewritten_transcript_gives_only_its_new_lines_new_ids_and_no_earlier_time(
    home, tmp_path
):
    path = place(home, tmp_path)
    first, cursor, _ = read_on(find(tmp_path)[0])
    prompt = json.dumps({"role": "user", "message": {"content": "<user_query>More</user_query>"}})
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]) + prompt + "\n")

    known = {event.id for event in first}
    new = [event for event in read_on(find(tmp_path)[0], cursor)[0] if event.id not in known]

    assert [(event.what[0], event.time >= first[-1].time) for event in new] == [("More", True)]


def test_a_subagent_is_no_session_in_hooks_or_in_transcripts(home, shop):
    place(home, shop.root)
    main = next(log for log in find(shop.root) if not log.subagent)
    folder = Path(main.path).parent
    for copy in (folder / "subagents/kid.jsonl", folder.parent / "kid/kid.jsonl"):
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(Path(main.path).read_bytes())
    assert {log.session for log in find(shop.root)} == {main.session}

    payload = {"hook_event_name": "postToolUse", "workspace_roots": [str(shop.root)]}
    payload |= {"conversation_id": "kid", "tool_name": "Shell", "tool_input": {"command": "make"}}
    (event,) = hook_dialect("cursor").parse(payload, {}).events
    assert (event.session, event.subagent) == (main.session, "kid")
