"""Guards for rules: `deny_files`, `deny_commands`, and committing an agent's change to a rule."""

from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase

from cockpit.base.globs import covering
from cockpit.base.text import lazy_pattern
from cockpit.brief.render import code, inline
from cockpit.guards.context import GuardContext
from cockpit.guards.prefilter import pieces
from cockpit.model.guards import Advice, Boundary, ToolCall, Trigger
from cockpit.model.items import Item
from cockpit.shell.command import Command, LogPaths
from cockpit.shell.effects import git_verb
from cockpit.shell.parser import parse
from cockpit.store.proposals import is_persons

_WILDCARD = lazy_pattern(r"[*?]|\[.*\]")
_OPERATOR = lazy_pattern(r"[|;&<>]")
_MOST_OPTIONS = 30
_VERBS = ("commit", "push")


def advice(context: GuardContext, tool_call: ToolCall) -> Iterator[Advice]:
    for rule in context.rules():
        for glob in rule.deny_commands:
            if tool_call.command and runs(glob, tool_call.command):
                yield _denial(rule, glob, "risky-command", f"running {code(glob)}")
        reached = {_reaching(rule.deny_files, path): path for path in reversed(tool_call.files)}
        for glob in rule.deny_files:
            if glob in reached:
                yield _denial(rule, glob, "scope-change", f"changing {code(reached[glob])}")


def triggers(
    context: GuardContext, globs_of: Callable[[Item], Sequence[str]], enforcing: bool
) -> Iterator[Trigger]:
    """For those globs of each rule. One that blocks stays, though its advice has been given."""
    for rule in context.rules():
        for glob in globs_of(rule):
            if (enforcing and _is_binding(rule)) or _key(rule, glob) not in context.given:
                yield trigger_for(glob)


def unapproved_advice(context: GuardContext, tool_call: ToolCall) -> Iterator[Advice]:
    """For a commit or a push that would carry an agent's change to a person's rule to the team."""
    if not (tool_call.command and (context.unapproved or tool_call.files)):
        return
    paths = LogPaths(tool_call.cwd, context.root)
    here = (one for one in parse(tool_call.command) if paths.in_repo(one.folder) is not None)
    verb = next((verb for verb, _ in map(git_verb, here) if verb in _VERBS), None)
    if verb is None:
        return
    # One line can change the file and commit it too.
    changing = (
        item.path for item in context.items if item.path in tool_call.files and is_persons(item)
    )
    for path in dict.fromkeys((*context.unapproved, *changing)):
        text = (
            f"{code(path)} has a change by an agent that the user has not accepted, and a {verb} "
            "could pass it to the team as theirs. Ask them first to accept or decline it: see "
            "`cockpit status`."
        )
        yield Advice(f"unapproved:{verb}:{path}", "risky-command", text, binding=True)


def unapproved_triggers(context: GuardContext) -> Iterator[Trigger]:
    return (("git", verb) if context.unapproved else ("git", verb, ".cockpit") for verb in _VERBS)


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


def _reaching(globs: Sequence[str], path: str) -> str | None:
    """Removing or replacing a folder changes what is denied within it."""
    within = (glob for glob in globs if glob.removeprefix("./").lstrip("/").startswith(f"{path}/"))
    return covering(globs, path) or next(within, None)


def _is_binding(rule: Item) -> bool:
    return rule.source == "person" or bool(rule.confirmed)


def _denial(rule: Item, glob: str, boundary: Boundary, act: str) -> Advice:
    text = (
        f'The rule "{inline(rule.title, 300)}" ({rule.id}) forbids {act}. '
        "Do not work around it: if the task needs this, ask the user."
    )
    return Advice(_key(rule, glob), boundary, text, _is_binding(rule), rule.id)


def _key(rule: Item, glob: str) -> str:
    return f"deny:{rule.id}:{glob}"
