import pytest
from textual.color import Color

from cockpit.tui import themes
from cockpit.tui.themes import read_theme_file
from tests.tui.driving import note, panes

TEXT_ROLES = ("text", "quiet", "accent", "good", "warning", "bad")


def luminance(colour):
    """As WCAG 2 defines it."""
    linear = [
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
        for part in Color.parse(colour).normalized
    ]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_five_themes_are_shipped_and_each_is_valid():
    files = themes.theme_files()
    assert sorted(files) == ["colour-blind", "dark", "high-contrast", "light", "terminal"]
    assert all(read_theme_file(path) for path in files.values())


@pytest.mark.parametrize("name", ["dark", "light", "colour-blind", "high-contrast"])
def test_all_text_is_legible_selected_or_not(name):
    roles = read_theme_file(themes.theme_files()[name])
    for role in TEXT_ROLES:
        for ground in ("background", "selection"):
            darker, lighter = sorted((luminance(roles[role]), luminance(roles[ground])))
            least = 7 if name == "high-contrast" else 4.5
            assert (lighter + 0.05) / (darker + 0.05) >= least, f"{role} on {ground}"


@pytest.fixture
def own_theme(home, monkeypatch):
    monkeypatch.setenv("COCKPIT_HOME", str(home))
    (home / "themes").mkdir()
    dark = (themes.SHIPPED / "dark.toml").read_text()
    return lambda colour: (home / "themes/mine.toml").write_text(dark.replace("#14171f", colour))


async def test_a_users_theme_is_switched_to_live_and_remembered(shop, own_theme):
    own_theme("#102030")
    async with panes(shop) as user:
        await user.press("T", *"mine")
        await user.until(lambda: user.app.screen_stack[0].styles.background.hex == "#102030")
        await user.press("enter")
    async with panes(shop) as user:
        assert user.app.theme == "mine"


async def test_a_broken_theme_falls_back_and_names_its_file(shop, own_theme):
    own_theme("blurple")
    shop.write(".cockpit/config.toml", '[screen]\ntheme = "mine"\n')
    async with panes(shop) as user:
        assert user.app.theme == "dark"
        assert "mine.toml: background: 'blurple' is not a colour" in user.toasts


async def test_no_color_draws_no_colour_and_reverses_the_selection(shop, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    note(shop, "work", "w-1", "Refunds")
    async with panes(shop, (44, 24)) as user:
        drawn = [part for line in user.app.screen._compositor.render_strips() for part in line]
    colours = {c for part in drawn if part.style for c in (part.style.color, part.style.bgcolor)}
    assert all(colour is None or colour.is_default for colour in colours)
    assert next(part for part in drawn if "Refunds" in part.text).style.reverse
