"""What the user chose and took back."""

from cockpit.agents.registry import log_source
from cockpit.model import events as model
from tests.agents.opencode.databases import Database, bash, tool
from tests.agents.reading import only, read_on


def read(database, cursor=None):
    (log,) = log_source("opencode").find_logs(database.folder, {})
    return read_on(log, cursor)[:2]


def test_answers_refusals_plans_and_pull_requests_are_read(home, tmp_path):
    database, url = Database(home, tmp_path), "https://example.test/o/r/pull/4"
    refusal = "The user rejected permission to use this specific tool call with the following"
    (tmp_path / "plan.md").write_text("# Cards")
    database.prompt("The plan at plan.md has been approved, you can now edit", synthetic=True)
    database.reply(
        tool(
            "question", {"questions": [{"question": "Store?"}]}, metadata={"answers": [["a", "b"]]}
        ),
        tool("edit", {}, "error", error=f"{refusal} feedback: Keep it"),
        bash("gh pr create --fill", output=url),
    )
    kinds = (model.PlanApproved, model.UserAnswered, model.UserSaid, model.PullRequestLinked)
    assert only(kinds, read(database)[0]) == [
        ("# Cards", str(tmp_path / "plan.md")),
        ("Store?", "a; b"),
        model.UserSaid("Keep it", True, "call"),
        (url, 4, None),
    ]


def test_an_undo_is_noticed_once_and_restores_the_list(home, tmp_path):
    database = Database(home, tmp_path)
    for words in ("Kept", "Undone"):
        created = database.prompt(words)
        database.reply(tool("todowrite", {"todos": [{"content": words}]}))
    _, cursor = read(database)
    database.db.execute(
        "DELETE FROM message WHERE session_id = 'main' AND time_created >= ?", (created,)
    )
    events, cursor = read(database, cursor)
    assert [event.what for event in events] == [
        model.Rewound(created / 1000),
        model.StepsChanged((model.Step("Kept"),)),
    ]
    assert read(database, cursor)[0] == []
