"""What the screen is drawn from."""

from collections.abc import Mapping
from typing import NamedTuple

from cockpit.base.settings import ContextSettings, Settings
from cockpit.model.briefs import Brief, Use
from cockpit.model.guards import Hold
from cockpit.model.sessions import Session
from cockpit.model.views import Overview
from cockpit.tui.keys import Keymap

NO_BRIEF = Brief("", 0, 0)


class ScreenState(NamedTuple):
    overview: Overview
    root: str
    settings: Settings
    use: Mapping[str, Use] = {}
    holds: tuple[Hold, ...] = ()
    unpushed: Mapping[str, str] = {}
    stopped: bool = False
    """Whether the person has stopped the reading of old logs."""
    team: bool = False
    """Whether anyone else works in the repo."""
    visiting: bool = False
    """Whether this is another worktree than the one that the panes were opened in."""

    @property
    def loading(self) -> bool:
        """Whether nothing has been read yet."""
        return self.overview.brief is NO_BRIEF

    @property
    def logs_read(self) -> bool:
        """Whether there are logs, and all are read, so that finding nothing means something."""
        return bool(self.overview.sessions) and not self.overview.catching_up

    def key(self, action: str) -> str:
        return Keymap(self.settings.screen.keys).key(action)

    def limits(self, session: Session) -> ContextSettings:
        return self.settings.for_session(session.agent, session.model).context


class ReviewOptions(NamedTuple):
    """What the review looks at."""

    folders: tuple[str, ...] = ()
    since: str = "today"
    fetch: bool = False
