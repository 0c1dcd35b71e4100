"""Layout, gauge, header and keys, with no terminal."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual.geometry import Region

from cockpit.base.settings import ContextSettings, Settings
from cockpit.model.briefs import Brief
from cockpit.model.events import Limit
from cockpit.model.items import QUIET, Item
from cockpit.model.sessions import Context, Session
from cockpit.model.views import Delivery, Overview
from cockpit.tui.actions import HANDLERS
from cockpit.tui.keys import KEYS, Keymap
from cockpit.tui.present.context import gauge
from cockpit.tui.present.header import header
from cockpit.tui.present.layout import arrange
from cockpit.tui.present.panes import CONTEXT, FAILURES
from cockpit.tui.present.rows import Fold, Row, item_row, row_height, row_lines
from cockpit.tui.present.state import ScreenState
from cockpit.tui.screens.board import Board

NOW = 36_000.0


def screen_state(**changes):
    overview = Overview(NOW, "shop", "main", (), (), (), (), Brief("", 840, 1000), connected=True)
    return ScreenState(overview._replace(**changes), "/shop", Settings())


@given(
    st.integers(1, 200),
    st.integers(1, 60),
    st.lists(st.integers(0, 50), min_size=5, max_size=5),
    st.integers(0, 4),
)
def test_panes_tile_any_terminal_and_the_focused_one_is_there(width, height, wants, focus):
    area = Region(0, 1, width, height)
    plan = arrange(area, [lambda _, fold, want=want: want + fold for want in wants], focus, 3, None)
    regions = [region for region in (*plan.panes, plan.detail) if region is not None]
    assert plan.panes[focus].height > 0
    assert sum(region.area for region in regions) == area.area
    assert all(area.contains_region(region) for region in regions if region.area)
    assert not any(a.overlaps(b) for a in regions for b in regions if a is not b and a and b)


def test_when_narrow_every_pane_gets_a_glance_and_the_focused_one_the_rest():
    plan = arrange(Region(0, 0, 44, 21), [lambda *_: 30] * 3 + [lambda *_: 2] * 2, 1, 3, None)
    assert [region.height for region in plan.panes] == [4, 7, 4, 3, 3]


@pytest.mark.parametrize(
    ("context", "said"),
    [
        (Context(), "size unknown"),
        (Context(142_000), "142k, limit unknown"),
        (Context(142_000, 200_000, 167_000), "142k of 167k (assumed)"),
        (Context(142_000, 200_000, 167_000, assumed=False), "142k, compacts at 167k"),
    ],
)
def test_the_gauge_never_gives_a_false_figure(context, said):
    bar, _ = gauge(context, ContextSettings(), 42)
    assert bar.plain.endswith(said)
    assert ("█" in bar.plain) == (context.compacts_at is not None)


def test_a_long_history_keeps_its_compaction_mark():
    context = Context(9000, 200_000, 167_000, history=(*[90_000] * 50, None, *[9000] * 50))
    assert gauge(context, ContextSettings(), 42)[1].plain.count("┊") == 1


def test_two_sessions_that_take_turns_to_write_keep_their_rows():
    first, second = (Session("codex", name, started=at) for name, at in (("a", 1), ("b", 2)))
    for newest, other in ((first, second), (second, first)):
        both = (newest._replace(last_active=NOW), other._replace(last_active=NOW - 5))
        rows = CONTEXT.rows(screen_state(sessions=both, everywhere=both), False)
        assert [row.subject.id for row in rows] == ["b", "a"]


@pytest.mark.parametrize(
    ("tokens", "left", "said"), [(30_000, 40, False), (30_000, 4, True), (140_000, 20, True)]
)
def test_replies_to_go_show_only_near_compaction(tokens, left, said):
    context = Context(tokens, 200_000, 167_000, replies_left=left)
    assert ("replies to go" in gauge(context, ContextSettings(), 60)[1].plain) == said


def test_the_nearest_limit_and_the_cost_show_and_a_limit_that_has_reset_does_not():
    limits = (Limit("5-hour", 99, NOW - 1), Limit("weekly", 41.6, NOW + 3600))
    session = Session("codex", "s", limits=limits, cost_usd=1.5)
    _, usage = CONTEXT.rows(screen_state(sessions=(session,)), False)
    assert usage.title == "weekly limit 42%, resets 11:00 · $1.50"
    assert len(CONTEXT.rows(screen_state(sessions=(Session("codex", "s"),)), False)) == 1


def test_a_closed_failure_has_no_tick():
    row = item_row(Item("f", "failure", "Tests fail", status="closed"), screen_state())
    assert row_lines(row, screen_state(), 40)[0].plain.strip() == "· Closed: Tests fail"


@pytest.mark.parametrize(
    ("arrived", "said"),
    [(True, "delivered 10:00"), (None, "sent 10:00"), (False, "did not arrive")],
)
def test_the_header_says_what_became_of_the_brief(arrived, said):
    for width in (42, 78):
        lines = header(screen_state(delivery=Delivery("s", NOW, arrived, 512)), width, 24)
        assert f"brief: ~512 tokens, {said}" in lines[-1].plain


@given(st.text() | st.text("返金🎉 a\t[/", max_size=80), st.integers(1, 100), st.sampled_from(Fold))
def test_a_rows_first_line_fills_its_width_exactly(title, width, fold):
    row = item_row(
        Item("f", "failure", title, attempts=4, workaround=title, error=title), screen_state()
    )
    lines = row_lines(row, screen_state(), width, fold)
    assert len(lines) == row_height(row, width, fold)
    assert lines[0].cell_length == width


def test_every_key_has_its_action_and_its_own_keys():
    keys = [key for action in KEYS for key in Keymap({}).keys(action)]
    assert len(keys) == len(set(keys))
    assert HANDLERS.keys() == {action for action in KEYS if not hasattr(Board, f"action_{action}")}


def test_a_remapping_that_cannot_work_is_refused_and_a_swap_is_not():
    assert Keymap({"new": "r", "rule": "n"}).errors == []
    keymap = Keymap({"new": "q", "edit": "contrl+e", "pin": "1", "drop": "f2, ctrl+y"})
    assert keymap.changed == {"drop": "f2,ctrl+y"}
    assert len(keymap.errors) == 3


def test_a_users_key_wins_over_a_default():
    keymap = Keymap({"done": "m"})
    assert (keymap.errors, keymap.keys("done"), keymap.keys("say")) == ([], ["m"], [])


def test_old_rows_are_counted_and_listed_on_request():
    new = Item(id="f-1", kind="failure", title="test_total fails")
    state = screen_state(items=(new._replace(id="f-2", title="Old", tags=(QUIET,)), new))
    assert [row.title for row in FAILURES.rows(state, False)] == [new.title, "1 old and still open"]
    assert [row.title for row in FAILURES.rows(state, True)] == [new.title, "Old"]


@pytest.mark.parametrize("bullet", ["- ", "  - "])
def test_a_wrapped_bullet_of_the_brief_hangs_under_its_text(bullet):
    row = Row("line", None, f"{bullet}asked: fix the refunds", shape="prose")
    lines = [line.plain.rstrip() for line in row_lines(row, screen_state(), 20)]
    assert lines == [f"{bullet}asked: fix the", f"{' ' * len(bullet)}refunds"]
