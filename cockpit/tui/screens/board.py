"""A screen of panes with a detail view: what it shows, and where."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, cast

from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Region
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input

from cockpit.tui.keys import bindings, pane_bindings
from cockpit.tui.present.details import detail
from cockpit.tui.present.header import header
from cockpit.tui.present.help import hints
from cockpit.tui.present.layout import arrange
from cockpit.tui.present.panes import Listing
from cockpit.tui.present.rows import Subject
from cockpit.tui.present.text import Paragraph
from cockpit.tui.widgets.bars import Banner, KeyBar
from cockpit.tui.widgets.pane import Pane
from cockpit.tui.widgets.window import Page

if TYPE_CHECKING:
    from cockpit.tui.app import Cockpit


class Board(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS = [*bindings(), *pane_bindings()]  # noqa: RUF012
    LEFT: ClassVar[int] = 3
    """How many of the panes take the left column, when there are two."""
    PLACEHOLDER: ClassVar[str] = "Filter"
    OPENED_BY: ClassVar[str] = ""
    """The action that leads here, which the footer need not offer."""

    def __init__(self, listings: Sequence[Listing]) -> None:
        super().__init__()
        self.listings = listings
        self.panes = [
            Pane(f"{number} {listing.title}", self.cockpit.scene, counted=listing.counted)
            for number, listing in enumerate(listings, 1)
        ]
        self.place = 0
        self.reading = False
        """Whether the keys that move are scrolling the detail."""
        self.detail = Page("Detail", id="detail")
        self.key_bar = KeyBar()
        self.entry = Input(placeholder=self.PLACEHOLDER, compact=True, select_on_focus=False)
        self.entry.cursor_blink = self.entry.display = False
        self.top_lines, self._replay_bar = Banner(id="header"), Banner(id="replay")
        self.zoomed = self.showing_closed = False
        self._detailed: str | None = None
        self._placed: dict[Widget, Region | None] = {}

    @property
    def cockpit(self) -> "Cockpit":
        return cast("Cockpit", self.app)

    @property
    def pane(self) -> Pane:
        return self.panes[self.place]

    @property
    def subject(self) -> Subject | None:
        return self.pane.selected.subject if self.pane.selected else None

    @property
    def awaits_a_dialog(self) -> bool:
        """False once the person has gone on to another screen, or to typing."""
        return self.is_active and not self.entry.display

    def compose(self) -> ComposeResult:
        yield from (self.top_lines, *self.panes, self.detail, self._replay_bar)
        yield from (self.key_bar, self.entry)

    def on_mount(self) -> None:
        self.pane.set_active(True)
        self.show()

    def on_resize(self) -> None:
        self.redraw()

    def show(self) -> None:
        scene = self.cockpit.scene
        for pane, listing in zip(self.panes, self.listings, strict=True):
            empty = "" if scene.loading else listing.empty(scene)
            pane.show(listing.rows(scene, self.showing_closed), empty, scene)
        self.redraw()

    def describe(self, subject: Subject | None, width: int) -> list[Paragraph]:
        return detail(subject, self.cockpit.scene, width)

    def heading(self, width: int, height: int) -> list[Content]:
        return header(self.cockpit.scene, width, height)

    def redraw(self) -> None:
        """Brings all but the rows up to date, touching only what differs."""
        width, height = self.app.size
        heading = self.heading(width - 2, height)
        bar = self.cockpit.playback.bar(width - 2, height) if self.cockpit.playback else ()
        self.top_lines.show(heading)
        self._replay_bar.show(bar)
        area = Region(0, len(heading), width, max(height - len(heading) - len(bar) - 1, 1))
        self._put(self._replay_bar, Region(0, area.bottom, width, len(bar)) if bar else None)
        zoom = "detail" if self.reading else "pane" if self.zoomed else None
        wants = [pane.wanted_height for pane in self.panes]
        plan = arrange(area, wants, self.place, self.LEFT, zoom)
        self.set_class(plan.boxed, "-boxed")
        self.set_class(self.reading, "-reading")
        self._put(self.top_lines, Region(0, 0, width, len(heading)))
        for widget, region in zip(
            [*self.panes, self.detail], [*plan.panes, plan.detail], strict=True
        ):
            self._put(widget, region)
        if plan.detail:
            key = self.pane.selected and self.pane.selected.key
            top = None if key == self._detailed else 0
            self._detailed = key
            self.detail.show(self.describe(self.subject, plan.detail.width - 4), top)
        self._offer_keys()

    def _offer_keys(self) -> None:
        app = self.cockpit
        nested = self.reading or app.screen_stack[0] is not self
        offered = self.listings[self.place].actions
        labels = {self.OPENED_BY: None, **(app.playback.labels() if app.playback else {})}
        if self.reading:
            labels["open"] = None
        self.key_bar.offer(
            [
                key._replace(label=label)
                for key in hints(offered, self.subject, app.scene, app.keymap, nested=nested)
                if (label := labels.get(key.action, key.label))
            ]
        )

    def _put(self, widget: Widget, region: Region | None) -> None:
        if self._placed.get(widget, ()) != region:
            self._placed[widget] = region
            widget.display = region is not None
            if region is not None:
                widget.styles.offset = region.offset
                widget.styles.width, widget.styles.height = region.size
