"""Commands that destroy what cannot be had back, or that deploy."""

import zlib
from collections.abc import Iterator
from itertools import product

from cockpit.base.redaction import quote
from cockpit.brief.form import code, inline
from cockpit.evidence.commands.arguments import names, split_options
from cockpit.evidence.commands.command import Command
from cockpit.evidence.commands.effects import git_verb
from cockpit.evidence.commands.places import Places, within
from cockpit.evidence.commands.shell import parse
from cockpit.guards import databases, discards
from cockpit.guards.discards import is_disposable
from cockpit.guards.scene import Scene
from cockpit.guards.signs import EFFECTS, SIGNS, Harm
from cockpit.model.guards import Advice, Deed, Trigger

_REHEARSALS = names("--dry-run --dryrun --help --preview --pretend")
_SYSTEM_FOLDERS = ("/etc", "/usr", "/opt", "/var/lib", "/srv")
_MOST_RULES = 2
_NAMED = 4
_ASK = "Unless the user asked for exactly this, check with them."


def advice(scene: Scene, deed: Deed) -> Iterator[Advice]:
    places = Places(deed.cwd, scene.root)
    commands = parse(deed.command or "")
    for command, lost, version in discards.losses(commands, places):
        more = f" and {len(lost) - _NAMED} more" if len(lost) > _NAMED else ""
        named = ", ".join(map(code, lost[:_NAMED])) + more
        effect = f"throws away uncommitted work, which may not all be yours: {named}"
        key = f"discard:{zlib.crc32(ascii((lost, version)).encode()):x}"
        yield Advice(key, "risky-command", _text(command, effect) + _rules_on(command, None, scene))
    for command in commands:
        if harm := _harm(command, deed.command or "", places, scene):
            # A warning about one tool's data says nothing of another's.
            key = f"{_key(harm)}:{command.program}" if harm == "data" else _key(harm)
            text = _text(command, EFFECTS[harm]) + _rules_on(command, harm, scene)
            yield Advice(key, "risky-command", text)


def triggers(scene: Scene) -> Iterator[Trigger]:
    yield from discards.TRIGGERS
    by_harm: dict[Harm, list[Trigger]] = {
        "remove": [(" rm ", option) for option in (" -r", " -fr", " -vr", " -fvr", " --recursive")],
        "data": list(databases.triggers()),
    }
    for harm, sign in _signs():
        by_harm.setdefault(harm, []).extend(product(*sign))
    for harm, found in by_harm.items():
        if _key(harm) not in scene.given:
            yield from (tuple(word.lower() for word in trigger) for trigger in found)


def _text(command: Command, effect: str) -> str:
    return f"{code(quote(' '.join(command.words), 100))} {effect}. {_ASK}"


def _signs() -> Iterator[tuple[Harm, list[list[str]]]]:
    for harm, signs in SIGNS.items():
        yield from ((harm, [part.split("|") for part in sign.split()]) for sign in signs)


def _harm(command: Command, line: str, places: Places, scene: Scene) -> Harm | None:
    # With a word after it, `-h` names a host.
    flags = (word.partition("=")[0] for word in command.words)
    if command.words[-1] == "-h" or not _REHEARSALS.isdisjoint(flags):
        return None
    if command.program == "rm":
        return "remove" if _removes_what_matters(command, places, scene) else None
    if databases.destroys_data(command, line):
        return "data"
    verb, rest = git_verb(command)
    if verb and (places.in_repo(command.folder) is None or "-n" in rest):
        return None
    arguments = (verb, *rest) if verb else command.words[1:]
    for harm, (programs, *wanted) in _signs():
        fits = command.program in programs and (not verb or verb in wanted[0])
        if fits and all(any(word in choices for word in arguments) for choices in wanted):
            return harm
    return None


def _removes_what_matters(command: Command, places: Places, scene: Scene) -> bool:
    options, targets = split_options(command.words[1:])
    flags = [flag.lower() for flag, _ in options]
    if not any(flag == "--recursive" or flag.lstrip("-fv")[:1] == "r" for flag in flags):
        return False
    for target in filter(None, targets):
        whole = target.removesuffix("*") or "."
        path = places.in_repo(command.folder, whole)
        if path is not None:
            is_file = "." in path.rpartition("/")[2][1:]
            if not (is_file or is_disposable(path) or scene.ignores(f"{path}/")):
                return True
        elif _is_precious(places.absolute(command.folder, whole), places):
            return True
    return False


def _is_precious(path: str, places: Places) -> bool:
    """For a place outside the repo: what holds the repo, the system's, or the user's."""
    if path == "/" or within(places.root, path):
        return True
    in_home = within(path, places.absolute(".", "~")) and not is_disposable(path)
    return in_home or any(within(path, folder) for folder in _SYSTEM_FOLDERS)


def _rules_on(command: Command, harm: Harm | None, scene: Scene) -> str:
    subject = (git_verb(command)[0] or command.program).lower()
    topics = {subject, "deploy", "release", "production"} if harm == "deploy" else {subject}
    rules = [
        rule
        for rule in scene.rules()
        if any(word.startswith(tuple(topics)) for word in rule.title.lower().split())
    ]
    return "".join(f' A rule says "{inline(rule.title, 200)}".' for rule in rules[:_MOST_RULES])


def _key(harm: Harm) -> str:
    return f"risky:{harm}"
