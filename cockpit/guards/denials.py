"""A rule's `deny_files` and `deny_commands`."""

from collections.abc import Iterator, Sequence

from cockpit.base.globs import covering
from cockpit.brief.form import code, inline
from cockpit.guards.globs import runs, trigger_for
from cockpit.guards.scene import Scene, is_vouched_for
from cockpit.model.guards import Advice, Boundary, Deed, Trigger
from cockpit.model.items import Item


def advice(scene: Scene, deed: Deed) -> Iterator[Advice]:
    for rule in scene.rules():
        for glob in rule.deny_commands:
            if deed.command and runs(glob, deed.command):
                yield _denial(rule, glob, "risky-command", f"running {code(glob)}")
        reached = {_reaching(rule.deny_files, path): path for path in reversed(deed.files)}
        for glob in rule.deny_files:
            if glob in reached:
                yield _denial(rule, glob, "scope-change", f"changing {code(reached[glob])}")


def triggers(scene: Scene, field: str, *, enforcing: bool) -> Iterator[Trigger]:
    """For the globs in that field of each rule. One that blocks never goes."""
    for rule in scene.rules():
        for glob in getattr(rule, field):
            if (enforcing and is_vouched_for(rule)) or _key(rule, glob) not in scene.given:
                yield trigger_for(glob)


def _reaching(globs: Sequence[str], path: str) -> str | None:
    """Removing or replacing a folder changes what is denied within it."""
    within = (glob for glob in globs if glob.removeprefix("./").lstrip("/").startswith(f"{path}/"))
    return covering(globs, path) or next(within, None)


def _denial(rule: Item, glob: str, boundary: Boundary, act: str) -> Advice:
    text = (
        f'The rule "{inline(rule.title, 300)}" ({rule.id}) forbids {act}. '
        "Do not work around it: if the task needs this, ask the user."
    )
    return Advice(_key(rule, glob), boundary, text, is_vouched_for(rule), rule.id)


def _key(rule: Item, glob: str) -> str:
    return f"deny:{rule.id}:{glob}"
