"""What a command glob matches, and the triggers that are sure to notice a glob's match."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from cockpit.base.patterns import lazy_pattern
from cockpit.evidence.commands.command import Command
from cockpit.evidence.commands.effects import git_verb
from cockpit.evidence.commands.shell import parse
from cockpit.guards.spelling import pieces
from cockpit.model.guards import Trigger

_WILDCARD = lazy_pattern(r"[*?]|\[.*\]")
_OPERATOR = lazy_pattern(r"[|;&<>]")
_MOST_OPTIONS = 30


def runs(glob: str, line: str) -> bool:
    """Whether any command in the line starts with what the glob spells."""
    glob = " ".join(glob.split())
    forms = [form for command in parse(line) for form in _forms(command)]
    if _OPERATOR.search(glob):
        forms.append(" ".join(line.split()))
    spellings = (glob, f"{glob} *", glob.removesuffix(" *")) if glob else ()
    return any(fnmatchcase(form, one) for form in forms for one in spellings)


def trigger_for(glob: str) -> Trigger:
    literals = _WILDCARD.split(glob)
    return tuple(piece for literal in literals for piece in pieces(literal) if piece != ".")


def _forms(command: Command) -> Iterator[str]:
    """With and without what launches it, and with each option brought to the front."""
    verb, rest = git_verb(command)
    bare = ("git", verb, *rest) if verb else (command.program, *command.words[1:])
    layers = [command.env, *command.wrappers]
    for words in dict.fromkeys((command.words, bare)):
        for start in range(len(layers) + 1):
            yield " ".join([*(word for layer in layers[start:] for word in layer), *words])
    options = [at for at, word in enumerate(bare) if word.startswith("-")][:_MOST_OPTIONS]
    yield from (" ".join(bare[:kept] + bare[at:]) for at in options for kept in (1, 2) if kept < at)
    if command.filters:
        yield " | ".join(map(" ".join, (bare, *command.filters)))
