import pytest

from cockpit.store.markdown.patch import patch
from cockpit.store.markdown.reader import read_item


def read(text, kind="work"):
    return read_item(text, kind, "a.md")


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("status: ✅ Done", "status", "closed"),
        ("status: “in review”", "status", "open"),
        ("status: Won’t fix", "status", "closed"),
        ("status: superseded by d-1", "status", "superseded"),
        ("files: a.py; b.py", "files", ("a.py", "b.py")),
        ("files: src/{a,b}.py, c.py", "files", ("src/{a,b}.py", "c.py")),
        ("file: a.py", "files", ("a.py",)),
        ("file: a.py\nfiles: b.py", "files", ("b.py",)),
        ("deny-file: db/*", "deny_files", ("db/*",)),
        ("deny-command: rm *", "deny_commands", ("rm *",)),
    ],
)
def test_a_field_is_read_however_it_is_spelled(line, field, value):
    item, complaints, _ = read(f"---\n{line}\n---\n# A\n")
    assert (getattr(item, field), complaints) == (value, ())


def test_a_singular_key_is_changed_where_it_stands():
    text = patch("---\nfile: a.py\n---\n# A\n", {"files": ("a.py", "b.py")}, "\n")
    assert text == "---\nfile: [a.py, b.py]\n---\n# A\n"


def test_a_linters_comment_may_stand_above_the_front_matter():
    item = read("<!-- markdownlint-disable -->\n---\nstatus: done\n---\n# A\n").item
    assert (item.title, item.status, item.body) == ("A", "closed", "")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("# A\n\nStatus: Done\n", "closed"),
        ("Status: on hold\n\n# A\n", "blocked"),
        ("# A\n- **Status:** Superseded by d-2\n- Date: today\n", "superseded"),
        ("# A\n\nStatus: 500 from the server\n", "open"),
        ("# A\n\nThe page says\nStatus: Done\n", "open"),
        ("---\nstatus: open\n---\n# A\n\nStatus: Done\n", "open"),
    ],
)
def test_a_status_line_atop_the_text_counts_unless_the_front_matter_has_one(text, status):
    assert read(text).item.status == status


def test_a_status_line_neither_outlasts_a_reopening_nor_moves_with_the_body(cli, shop):
    shop.write(".cockpit/work/a.md", "# A\n\nStatus: Done\n")
    shop.write(".cockpit/work/b.md", "# B\n\nStatus: Done\n")
    shop.write(".cockpit/work/c.md", "# C\n")
    a, b, c = (item["id"] for item in cli.json("list", "--all"))
    assert cli.json("reopen", a)["status"] == "open"
    assert cli.json("edit", b, "--body", "Shipped")["status"] == "closed"
    assert cli.json("edit", c, "--body", "Status: Done")["status"] == "open"


@pytest.mark.parametrize(
    "front",
    [
        "deny_files: *.env, db/*\ndeny_commands: git push*\n---",
        "deny_files: [*.env, 'db/*']  # ours\ndeny-command: \"git push*\"\n---",
        "deny_files:\n  - *.env\n  - db/*\nfiles: [a\ndeny_commands:\n- git push*\n---",
        "deny_files: ['*.env', db/*]\ndeny_commands: [git push*]",
    ],
)
def test_a_rule_in_a_damaged_file_keeps_its_title_and_what_it_denies(front):
    item, _, damaged = read(f"---\n{front}\n# Hands off\n\n# Why\n\nStatus: done\n", "rule")
    assert damaged and (item.title, item.status) == ("Hands off", "open")
    assert (item.deny_files, item.deny_commands) == (("*.env", "db/*"), ("git push*",))


def test_a_newer_store_is_refused_though_its_settings_do_not_parse(cli, shop):
    shop.write(".cockpit/config.toml", "<<<<<<< a\nversion = 1\n=======\nversion = 2\n>>>>>>> b\n")
    refused = cli("add", "note", "Hello")
    assert refused.returncode == 1 and "format 2" in refused.stderr
