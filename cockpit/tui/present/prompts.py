"""What waits in the Checkpoint pane, each with the key that answers it."""

from collections import Counter

from cockpit.base.text import plural
from cockpit.checkpoints.prompts import remedy
from cockpit.model.guards import Hold
from cockpit.model.sessions import Prompt
from cockpit.tui.present.rows import Advice, Row
from cockpit.tui.present.scene import Scene
from cockpit.tui.present.text import (
    ACCENT,
    BAD,
    BLANK,
    QUIET,
    STRONG,
    WARN,
    Paragraph,
    field,
    heading,
    moment_and_age,
    paragraph,
    say,
)

_REMEDIES = {
    "checkpoint": ("checkpoint", "drafts a checkpoint"),
    "accept": ("accept", "shows it, to accept"),
    "rules": ("rules", "opens the rules, to confirm or add it"),
    "close": ("confirm", "on this row closes the work"),
    "decide": ("confirm", "accepts the change"),
    "restore": ("restore", "offers to bring it back"),
}


def remedy_action(prompt: Prompt) -> str:
    return _REMEDIES[remedy(prompt).action][0]


def prompt_row(prompt: Prompt, scene: Scene) -> Row:
    glyph, style = ("!", f"bold {BAD}") if prompt.urgent else ("›", WARN)
    flags = _key_flag(remedy_action(prompt), scene)
    return Row(prompt.key, prompt, prompt.message, glyph, style, flags, prompt.time)


def hold_row(hold: Hold, scene: Scene) -> Row:
    title = f"Edits are paused after {hold.why}"
    return Row(f"hold:{hold.session}", hold, title, "!", f"bold {BAD}", _key_flag("accept", scene))


def unpushed_rows(scene: Scene) -> list[Row]:
    counts = Counter(reach for reach in scene.unpushed.values() if reach != "local")
    if not counts:
        return []
    title = f"{plural(counts.total(), 'checkpoint file')} not pushed"
    text = "Nobody else has these until you commit and push them.\n" + "".join(
        f"\n{name}: {reach}" for name, reach in scene.unpushed.items() if reach in counts
    )
    flags = _key_flag("checkpoints", scene)
    return [Row("unpushed", Advice(title, text), title, "↑", WARN, flags, quiet=True)]


def prompt_page(prompt: Prompt, scene: Scene) -> list[Paragraph]:
    when = moment_and_age(prompt.time, scene.overview.now) if prompt.time else None
    return [
        paragraph(prompt.message, STRONG),
        BLANK,
        paragraph(prompt.advice),
        BLANK,
        key_line(*_REMEDIES[remedy(prompt).action], scene),
        key_line("snooze", "snoozes this for 30 minutes", scene),
        key_line("done", "declines it" if prompt.reason == "proposal" else "dismisses it", scene),
        BLANK,
        *field("observed", when),
        *field("session", prompt.session and prompt.session[:8]),
    ]


def hold_page(hold: Hold) -> list[Paragraph]:
    lines = [paragraph(f"Session {hold.session[:8]} is paused after {hold.why}.", STRONG)]
    if hold.restatement is None:
        missing = "Its agent has not restated the objective and constraints."
        return [*lines, BLANK, paragraph(missing, WARN)]
    return [*lines, *heading("The agent's own words (claimed)"), paragraph(hold.restatement)]


def key_line(action: str, does: str, scene: Scene) -> Paragraph:
    return Paragraph(say(does, QUIET), say(f"{scene.key(action)} ".ljust(6), f"bold {ACCENT}"))


def _key_flag(action: str, scene: Scene) -> tuple[tuple[str, str], ...]:
    return ((f"[{scene.key(action)}]", f"bold {ACCENT}"),)
