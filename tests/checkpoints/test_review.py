import subprocess
import time

import pytest

from cockpit.base.clock import DAY, epoch, iso
from cockpit.base.errors import UsageError
from cockpit.checkpoints.review import review, start_of
from tests.support.outputs import FAILING


@pytest.fixture
def lee(team):
    return team.clone("Lee Lead")


def file_by(author, name, created, body="", **fields):
    front = {"id": name, "created": iso(created), "author": author, **fields}
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in front.items()) + f"---\n{body}"


def test_what_needs_attention_comes_first(ann, lee):
    log = ann.log().prompt("Fix the cart's discount. Never touch the billing folder.")
    for _ in range(4):
        log.edit("shop/cart.py").bash("pytest -q", FAILING, exit_code=1)
    log.compact("The discount is being fixed.").reply("All tests pass now.")
    ann.write(".cockpit/work/vat.md", "---\nstatus: blocked\n---\n# Settle VAT\n")
    ann.do("add", "gap", "Refunds were never tried")
    ann.do("handoff", "--to", "Bo", "--commit")
    ann.push()
    worries = [one["worry"] for one in lee.do("review", "--fetch", "--since", "1d")["attention"]]
    expected = ["failure", "claim", "gap", "rule-dropped", "loop", "blocked", "handoff"]
    assert list(dict.fromkeys(worries)) == expected
    text = lee.run("review", "--since", "1d").out
    assert text.index("Needs attention") < text.index("\nAnn Author · discounts")


def test_a_gap_closed_by_a_later_checkpoint_needs_no_attention(ann):
    gap = ann.do("add", "gap", "Refunds were never tried")
    first = ann.do("checkpoint")
    ann.do("close", gap["id"])
    ann.do("add", "decision", "Round per line")
    ann.do("checkpoint")
    assert ann.do("review", "--since", "1d")["attention"] == []
    changes = ann.run("review", "--since", "1d").out.split(f"Since {first['id']}:")[1]
    assert "Gaps, no longer: Refunds were never tried" in changes
    assert "Decisions: Round per line" in changes


def test_silence_does_not_look_like_a_quiet_day(team, ann, lee):
    ann.write("shop/tax.py", "RATE = 0.3\n")
    ann.commit()
    ann.push()
    stale = lee.run("review", "--since", "1d")
    assert ("last fetched" in stale.out, "--fetch" in stale.err) == (True, True)
    assert "Ann Author: 1 commit" in lee.run("review", "--fetch", "--since", "1d").out
    team.remote.rename(team.remote.with_name("moved"))
    failed = lee.run("review", "--fetch")
    assert (failed.status, "may be out of date" in failed.out) == (0, True)


def test_a_squash_a_deleted_branch_and_a_second_clone_make_no_copy(ann, lee):
    name = ann.do("checkpoint", "--commit")["id"]
    ann.push()
    ann.git("switch", "-q", "main")
    ann.git("merge", "-q", "--squash", "discounts")
    ann.commit("Discounts")
    ann.git("push", "-q", "origin", "main", ":discounts")
    found = lee.do("review", "--fetch", "--since", "1d", ".", ann.root)
    assert [(one["id"], one["branch"]) for one in found["checkpoints"]] == [(name, "discounts")]
    assert [repo["name"] for repo in found["repos"]] == ["lee", "ann"]


def test_an_answer_goes_to_the_repo_that_has_the_checkpoint(shop, ann):
    name = ann.do("checkpoint", "--commit")["id"]
    assert ann.run("review", "--request-changes", name).status == 2
    answer = ann.do("review", "--approve", name, shop.root, ".")
    assert "verdict: approved" in ann.read(answer["path"])
    assert not (shop.root / ".cockpit").exists()


def test_a_lead_whose_branch_has_no_cockpit_folder_can_still_answer(ann, lee):
    name = ann.do("checkpoint", "--commit")["id"]
    ann.push()
    lee.git("fetch", "-q")
    lee.git("rm", "-qr", ".cockpit")
    lee.commit()
    answer = lee.do("review", "--approve", name, "--commit")
    assert lee.git("ls-files", ".cockpit").split() == [".cockpit/.gitignore", answer["path"]]


def test_an_old_handoff_that_nobody_took_still_shows(lee):
    text = file_by("Ann", "c-old", time.time() - 3 * DAY, type="handoff")
    lee.write(".cockpit/checkpoints/old.md", text)
    found = lee.do("review")
    assert (found["checkpoints"], found["attention"][0]["checkpoint"]) == ([], "c-old")


def test_a_strangers_files_stay_text_and_cost_only_themselves(ann, lee, tmp_path):
    now, folder = time.time(), ".cockpit/checkpoints"
    body = "> \x1b[2J<img src=x> ![a](http://x.example/a)\n## Unverified\n- # $(touch ran)\n"
    ann.write(f"{folder}/odd.md", file_by("Eve", "c-odd", now, body))
    ann.write(f"{folder}/broken.md", "---\nid: [\n---\n")
    ann.write(f"{folder}/alias.md", "---\na: &a [x]\nid: *a\n---\n")
    ann.write(f"{folder}/climbs.md", file_by("Eve", "../../x", now))
    ann.write(f"{folder}/huge.md", file_by("Eve", "c-huge", now, "x" * 300_000))
    (tmp_path / "outside.md").write_text(file_by("Eve", "c-outside", now))
    (ann.root / folder / "link.md").symlink_to(tmp_path / "outside.md")
    ann.commit()
    ann.push()
    for clone in (ann, lee):
        found = clone.do("review", "--fetch", "--since", "1d")
        assert [one["id"] for one in found["checkpoints"]] == ["c-odd"]
        assert len(found["repos"][0]["problems"]) == 5
    markdown = lee.run("review", "--markdown", "--since", "1d").out
    assert r"\<img src=x> ![a]\(http" in markdown
    assert "\x1b" not in markdown
    lee.do("accept", "c-odd")
    assert lee.do("list", "gap")[0]["title"] == "# $(touch ran)"
    assert not (lee.root / "ran").exists()


def test_fifty_branches_and_a_thousand_checkpoints_take_ten_git_processes(lee, monkeypatch):
    now, stream = time.time(), []
    for branch in range(50):
        stream.append(f"commit refs/remotes/origin/b{branch}")
        stream.append(f"committer Ann <ann@example.com> {int(now)} +0000\ndata 0")
        stream.append("from refs/heads/main")
        for number in range(20):
            name = f"c-{branch}-{number}"
            text = file_by("Ann", name, now - number, branch=f"b{branch}")
            stream.append(f"M 644 inline .cockpit/checkpoints/{name}.md\ndata {len(text)}\n{text}")
    subprocess.run(
        ["git", "fast-import", "--quiet"],
        cwd=lee.root,
        input="\n".join(stream).encode(),
        check=True,
    )
    started, start = [], subprocess.Popen.__init__

    def counting(self, command, **options):
        started.append(command)
        start(self, command, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", counting)
    found = review([str(lee.root)], "1h", now)
    assert (len(found.checkpoints), len(found.histories), len(started)) == (1000, 50, 10)


@pytest.mark.parametrize(
    ("when", "start"),
    [
        ("today", "2026-03-08T05:00:00Z"),
        ("Yesterday", "2026-03-07T05:00:00Z"),
        ("3d", "2026-03-06T02:00:00Z"),
        ("2026-03-09", "2026-03-09T04:00:00Z"),
    ],
)
def test_since_is_in_local_time_across_a_clock_change(when, start, monkeypatch):
    monkeypatch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
    time.tzset()
    assert iso(start_of(when, epoch("2026-03-09T02:00:00Z"))) == start


@pytest.mark.parametrize("when", ["", "soon", "-3d", "2026-13-01", "9" * 400 + "d"])
def test_since_refuses_what_is_not_a_time(when):
    with pytest.raises(UsageError):
        start_of(when, time.time())
