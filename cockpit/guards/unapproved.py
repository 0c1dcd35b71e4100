"""A commit or a push that would carry an agent's change to a person's rule to the team."""

from collections.abc import Iterator

from cockpit.brief.form import code
from cockpit.evidence.commands.effects import git_verb
from cockpit.evidence.commands.places import Places
from cockpit.evidence.commands.shell import parse
from cockpit.guards.scene import Scene
from cockpit.model.guards import Advice, Deed, Trigger
from cockpit.store.proposals import is_persons

_VERBS = ("commit", "push")


def advice(scene: Scene, deed: Deed) -> Iterator[Advice]:
    if not (deed.command and (scene.unapproved or deed.files)):
        return
    places = Places(deed.cwd, scene.root)
    here = (one for one in parse(deed.command) if places.in_repo(one.folder) is not None)
    verb = next((verb for verb, _ in map(git_verb, here) if verb in _VERBS), None)
    if verb is None:
        return
    # One line can change the file and commit it too.
    changing = (item.path for item in scene.items if item.path in deed.files and is_persons(item))
    for path in dict.fromkeys((*scene.unapproved, *changing)):
        text = (
            f"{code(path)} has a change by an agent that the user has not accepted, and a {verb} "
            "could pass it to the team as theirs. Ask them first to accept or decline it: see "
            "`cockpit status`."
        )
        yield Advice(f"unapproved:{verb}:{path}", "risky-command", text, binding=True)


def triggers(scene: Scene) -> Iterator[Trigger]:
    return (("git", verb) if scene.unapproved else ("git", verb, ".cockpit") for verb in _VERBS)
