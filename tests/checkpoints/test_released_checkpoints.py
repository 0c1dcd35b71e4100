"""A checkpoint and a handoff that 0.1.0 wrote open whole, and can be accepted."""

import pytest

from cockpit.workspace.workspace import Workspace
from tests.checkpoints.team import Clone
from tests.support.released import WRITTEN, released_store


@pytest.fixture
def newcomer(tmp_path, home, capsys, monkeypatch):
    """A fresh clone, on a branch from before any item or checkpoint was written."""
    monkeypatch.setitem(Workspace.__init__.__kwdefaults__, "clock", lambda: WRITTEN + 60)
    shop = released_store(tmp_path / "shop", home)
    identity = ("-c", "user.name=Cy", "-c", "user.email=cy@example.com")
    shop.git("clone", "-q", *identity, ".", str(tmp_path / "cy"))
    clone = Clone(tmp_path / "cy", capsys)
    first = clone.git("rev-list", "--max-parents=0", "HEAD").strip()
    clone.git("switch", "-qc", "other", first)
    return clone


@pytest.mark.parametrize("name", ["gifts-c-dfrm2e", "main-c-en7gyx"])
def test_every_bullet_and_detail_is_read(newcomer, name):
    text = newcomer.git("show", f"main:.cockpit/checkpoints/2026-12-31-{name}.md")
    shown = newcomer.do("review", "--show", name[-8:])
    assert shown["body"] == text.split("---\n", 2)[2]
    bullets = text.split("\n- ")[1:]
    assert len(bullets) == len(shown["entries"]) > 5
    for bullet, entry in zip(bullets, shown["entries"], strict=True):
        first, *details = bullet.split("\n\n")[0].splitlines()
        assert first.replace("\\", "").startswith(f"{entry['text']} ({entry['basis']})")
        assert {line[4:].partition(":")[0] for line in details} == entry["details"].keys()


def test_the_handoff_brings_its_work_rule_failure_gap_and_decision(newcomer):
    newcomer.do("accept", "c-dfrm2e")
    items = {item["id"]: item for item in newcomer.do("list")}
    assert items["w-6yfnqg"]["next"] == "Write redeem()"
    assert items["r-3rv8gq"]["deny_files"] == ["ledger/*"]
    assert items["f-m88r66"]["workaround"] == "Run it with --serial"
    assert (items["g-jbhbev"]["check"], items["g-jbhbev"]["key"]) == ("pytest", "changed:gifts")
    assert items["d-7s0vtq"]["rejected"] == ["Banker's rounding"]
    assert "Handoff from ben: Yours now" in newcomer.brief()


def test_the_checkpoint_brings_the_items_that_it_names(newcomer):
    accepted = newcomer.do("accept", "c-en7gyx")
    named = {entry["item"] for entry in accepted["entries"]} - {None}
    assert {item["id"] for item in newcomer.do("list", "--all")} >= named > {"d-7s0vtq"}
