"""A screen of panes with a detail view: its layout, focus, selection, zoom and filter."""

from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Region
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input

from cockpit.base.errors import CockpitError
from cockpit.model.guards import Hold
from cockpit.model.sessions import Prompt, Session
from cockpit.tui.backend import Controller
from cockpit.tui.keys import bindings, pane_bindings
from cockpit.tui.present.details import detail
from cockpit.tui.present.header import header
from cockpit.tui.present.help import hints
from cockpit.tui.present.layout import Zoom, arrange
from cockpit.tui.present.panes import PaneSpec
from cockpit.tui.present.rows import Subject
from cockpit.tui.present.sessions import is_elsewhere
from cockpit.tui.present.text import Paragraph
from cockpit.tui.widgets import Banner, KeyBar, Page, Pane, run_action_later

_FAR = 10**9


class Board(Screen[None]):
    """A board lists its panes, and may override `heading`, `describe` and `text_to_copy`."""

    AUTO_FOCUS = ""
    BINDINGS = [*bindings(), *pane_bindings()]  # noqa: RUF012
    LEFT_COLUMN_PANES: ClassVar[int] = 3
    """How many of the panes take the left column, when there are two."""
    PLACEHOLDER: ClassVar[str] = "Filter"
    OPENED_BY: ClassVar[str] = ""
    """The action that leads here, which the footer need not offer."""

    def __init__(self, ui: Controller, specs: Sequence[PaneSpec]) -> None:
        super().__init__()
        self.ui = ui
        self.specs = specs
        self.panes = [
            Pane(f"{number} {spec.title}", self.ui.state, counted=spec.counted)
            for number, spec in enumerate(specs, 1)
        ]
        self.index = 0
        self.reading = False
        """Whether the keys that move are scrolling the detail."""
        self.detail = Page("Detail", id="detail")
        self.key_bar = KeyBar()
        self.entry = Input(placeholder=self.PLACEHOLDER, compact=True, select_on_focus=False)
        self.entry.cursor_blink = self.entry.display = False
        self.top_lines, self._replay_bar = Banner(id="header"), Banner(id="replay")
        self.zoomed = self.showing_closed = False
        self._detail_key: str | None = None
        self.loaded_for: object = None
        self._placed: dict[Widget, Region | None] = {}

    @property
    def pane(self) -> Pane:
        return self.panes[self.index]

    @property
    def spec(self) -> PaneSpec:
        return self.specs[self.index]

    @property
    def subject(self) -> Subject | None:
        return self.pane.selected.subject if self.pane.selected else None

    @property
    def session_in_view(self) -> str | None:
        """That of the selected session, prompt or hold."""
        match self.subject:
            case Session() if is_elsewhere(self.subject, self.ui.state):
                return None
            case Session(id=session) | Prompt(session=session) | Hold(session=session):
                return session
        return None

    @property
    def is_main(self) -> bool:
        return self.app.screen_stack[0] is self

    @property
    def can_open_dialog(self) -> bool:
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
        state = self.ui.state
        for pane, spec in zip(self.panes, self.specs, strict=True):
            empty = "" if state.loading else spec.empty(state)
            pane.show(spec.rows(state, self.showing_closed), empty, state)
        self.redraw()

    def load_if_changed(self, inputs: object, load: Callable[[], Awaitable[None]]) -> None:
        """For a board with data of its own, which is stale once `inputs` differ from last time."""
        if inputs != self.loaded_for:
            self.loaded_for = inputs
            self.ui.spawn(load())

    def describe(self, subject: Subject | None, width: int) -> list[Paragraph]:
        return detail(subject, self.ui.state, width)

    def heading(self, width: int, height: int) -> list[Content]:
        return header(self.ui.state, width, height)

    def text_to_copy(self) -> str:
        details = [self.describe(row.subject, 60) for row in self.pane.chosen if row.subject]
        if not details:
            raise CockpitError("There is nothing to copy.", "Select a row first.")
        return "\n\n".join(
            "\n".join((label + text).plain for text, label in lines) for lines in details
        )

    def redraw(self) -> None:
        """Brings all but the rows up to date, touching only what differs."""
        width, height = self.app.size
        heading = self.heading(width - 2, height)
        bar = self.ui.playback.bar(width - 2, height) if self.ui.playback else ()
        self.top_lines.show(heading)
        self._replay_bar.show(bar)
        area = Region(0, len(heading), width, max(height - len(heading) - len(bar) - 1, 1))
        self._put(self._replay_bar, Region(0, area.bottom, width, len(bar)) if bar else None)
        zoom: Zoom = "detail" if self.reading else "pane" if self.zoomed else None
        wants = [pane.wanted_height for pane in self.panes]
        plan = arrange(area, wants, self.index, self.LEFT_COLUMN_PANES, zoom)
        self.set_class(plan.boxed, "-boxed")
        self.set_class(self.reading, "-reading")
        self._put(self.top_lines, Region(0, 0, width, len(heading)))
        for widget, region in zip(
            [*self.panes, self.detail], [*plan.panes, plan.detail], strict=True
        ):
            self._put(widget, region)
        if plan.detail:
            key = self.pane.selected and self.pane.selected.key
            top = None if key == self._detail_key else 0
            self._detail_key = key
            self.detail.show(self.describe(self.subject, plan.detail.width - 4), top)
        self._offer_keys()

    def _offer_keys(self) -> None:
        ui = self.ui
        nested = self.reading or not self.is_main
        offered = self.spec.actions
        labels = {self.OPENED_BY: None, **(ui.playback.labels() if ui.playback else {})}
        if self.reading:
            labels["open"] = None
        self.key_bar.set_hints(
            [
                key._replace(label=label)
                for key in hints(offered, self.subject, ui.state, ui.keymap, nested=nested)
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

    # Moving about, by key and by mouse

    def reveal(self, key: str) -> None:
        for index, pane in enumerate(self.panes):
            if pane.select_key(key):
                self.action_pane(index)
                return

    def action_pane(self, index: int) -> None:
        if index < len(self.panes):
            self._leave_entry()
            self.index, self.reading = index, False
            for pane in self.panes:
                pane.set_active(pane is self.pane)
            self._move(0)

    def action_next_pane(self) -> None:
        self.action_pane((self.index + 1) % len(self.panes))

    def action_previous_pane(self) -> None:
        self.action_pane((self.index - 1) % len(self.panes))

    def action_down(self) -> None:
        self._move(1)

    def action_up(self) -> None:
        self._move(-1)

    def action_page_down(self) -> None:
        self._move(self._page)

    def action_page_up(self) -> None:
        self._move(-self._page)

    def action_first(self) -> None:
        self._move(-_FAR)

    def action_last(self) -> None:
        self._move(_FAR)

    @property
    def _page(self) -> int:
        return max(1, (self.detail if self.reading else self.pane).size.height - 1)

    def _move(self, distance: int) -> None:
        if self.reading:
            self.detail.scroll_to_line(self.detail.top + distance)
        else:
            self.pane.select(self.pane.index + distance)
            self.redraw()

    def action_open(self) -> None:
        if self._leave_entry():
            return
        if isinstance(self.subject, Session) and self.opens_panes_of(self.subject):
            self.ui.spawn(self._show_panes_of(self.subject.folder))
        else:
            self.reading = not self.reading and self.subject is not None
            self.redraw()

    def opens_panes_of(self, session: Session) -> bool:
        return is_elsewhere(session, self.ui.state)

    async def _show_panes_of(self, folder: str | None) -> None:
        if folder != self.ui.state.root:
            await self.ui.backend.visit(folder)
        if self.is_active and not self.is_main:
            self.dismiss()

    def action_back(self) -> None:
        self._leave_entry()
        if self.reading:
            self.reading = False
        elif self.pane.filter or self.pane.marked:
            self.pane.marked.clear()
            self.pane.set_filter("")
        elif self.zoomed:
            self.zoomed = False
        elif not self.is_main:
            self.dismiss()
            return
        elif self.ui.state.visiting:
            self.ui.spawn(self._show_panes_of(None))
        self.redraw()

    def action_zoom(self) -> None:
        self.zoomed, self.reading = not self.zoomed, False
        self.redraw()

    def action_closed(self) -> None:
        self.showing_closed = not self.showing_closed
        self.show()
        self.key_bar.flash(f"Closed items are {'shown' if self.showing_closed else 'hidden'}")

    def action_mark(self) -> None:
        if row := self.pane.selected:
            self.pane.marked ^= {row.key}
            self.reading = False
            self._move(1)

    def action_mark_all(self) -> None:
        self.pane.marked = set() if self.pane.marked else {row.key for row in self.pane.rows}
        self._move(0)

    def action_filter(self) -> None:
        self.enter_text(self.pane.filter)

    def enter_text(self, text: str) -> None:
        self.reading = False
        self.entry.value, self.entry.cursor_position = text, len(text)
        self.entry.display = True
        self.set_focus(self.entry)
        self.redraw()

    def _leave_entry(self) -> bool:
        was_typing, self.entry.display = self.entry.display, False
        self.set_focus(None)
        return was_typing

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While text is typed, the keys that move its cursor are its own."""
        return not self.entry.display or action in ("open", "back", "up", "down")

    def on_input_changed(self, event: Input.Changed) -> None:
        self.typed(event.value)

    def typed(self, text: str) -> None:
        self.pane.set_filter(text)
        self._move(0)

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        if event.row is not None:
            event.pane.select(event.row)
        self.action_pane(self.panes.index(event.pane))
        if event.click.button == 3:
            run_action_later(self, "palette")
        elif event.click.chain == 2:
            self.action_open()
