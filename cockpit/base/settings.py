"""Every setting and its default. `config.py` fills these from the user's and the team's TOML."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from cockpit.base.version import FORMAT_VERSION


class BriefSettings(NamedTuple):
    budget: int = 1000
    """Tokens that the brief may cost. Only rules can take it past this."""


class ContextSettings(NamedTuple):
    window: int | None = None
    """The model's context window in tokens, where the log does not say or is wrong."""
    compacts_at: int | None = None
    """The token count at which the agent compacts, likewise."""
    warn_at: int = 70
    """Percent of the way to compaction at which the first context alert comes."""
    urgent_at: int = 90
    """Percent of the way to compaction at which the urgent one comes."""


class PromptSettings(NamedTuple):
    long_session_minutes: int = 120
    """Minutes of work, breaks left out, after which a session has run long."""
    day_ends_at: int = 17
    """The local hour from which a day's work with no checkpoint raises an alert. 24 is never."""


class Thresholds(NamedTuple):
    """What may differ by agent or by model. See `[context]` and `[prompts]`."""

    window: int | None = None
    compacts_at: int | None = None
    warn_at: int | None = None
    urgent_at: int | None = None
    long_session_minutes: int | None = None


class CheckSettings(NamedTuple):
    test: tuple[str, ...] = ()
    """Globs for the team's own commands that run tests, such as `./scripts/ci *`."""
    build: tuple[str, ...] = ()
    """The same for builds."""
    lint: tuple[str, ...] = ()
    """The same for linters and format checks."""
    types: tuple[str, ...] = ()
    """The same for type checks."""


class ScreenSettings(NamedTuple):
    theme: str = "dark"
    """The name of a theme."""
    alerts: bool = True
    """Ring and notify once when a session needs you and the panes are not focused."""
    keys: Mapping[str, str] = {}
    """Keys to use in place of the defaults, by action."""


class GuardSettings(NamedTuple):
    mode: Literal["off", "advise", "enforce"] = "advise"
    """Whether guards stay silent, add a line of context, or may also block."""
    checkpoint_after_minutes: int | None = None
    """In `enforce`: force a checkpoint once a session has worked this long without one."""
    checkpoint_after_compactions: int | None = None
    """The same after this many compactions."""


class Settings(NamedTuple):
    version: int = FORMAT_VERSION
    """The format of the files in `.cockpit/`."""
    brief: BriefSettings = BriefSettings()
    context: ContextSettings = ContextSettings()
    prompts: PromptSettings = PromptSettings()
    agents: Mapping[str, Thresholds] = {}
    """Thresholds for one agent, as in `[agents.NAME]`."""
    models: Mapping[str, Thresholds] = {}
    """Thresholds for the models that match a glob, as in `[models."*-mini"]`. These win."""
    checks: CheckSettings = CheckSettings()
    guards: GuardSettings = GuardSettings()
    screen: ScreenSettings = ScreenSettings()

    def for_session(self, agent: str, model: str | None) -> "Settings":
        if not (self.agents or self.models):
            return self
        from fnmatch import fnmatchcase  # start-up cost

        by_model = [own for glob, own in self.models.items() if fnmatchcase(model or "", glob)]
        settings = self
        for thresholds in (self.agents.get(agent, Thresholds()), *by_model):
            for name, value in thresholds._asdict().items():
                table = "context" if name in ContextSettings._fields else "prompts"
                settings = _overlaid(settings, {table: {name: value}} if value else {})
        return settings


LIMITS = {
    "long_session_minutes": range(1, 100_001),
    "day_ends_at": range(25),
    "budget": range(50, 1_000_001),
    "window": range(1000, 100_000_001),
    "compacts_at": range(1000, 100_000_001),
    "checkpoint_after_minutes": range(1, 100_001),
    "checkpoint_after_compactions": range(1, 1001),
    "warn_at": range(1, 101),
    "urgent_at": range(1, 101),
}


def settings_from(*layers: Mapping[str, Any]) -> Settings:
    """The defaults under each layer of validated values in turn, so that the last layer wins."""
    settings = Settings()
    for layer in layers:
        settings = _overlaid(settings, layer)
    return settings


def _overlaid(current: Any, value: Any) -> Any:
    if hasattr(current, "_fields"):
        changes = {key: _overlaid(getattr(current, key), inner) for key, inner in value.items()}
        return current._replace(**changes)
    if isinstance(current, Mapping):
        return {**current} | {
            key: _overlaid(current.get(key, Thresholds()), one) if isinstance(one, dict) else one
            for key, one in value.items()
        }
    return tuple(value) if isinstance(value, list) else value
