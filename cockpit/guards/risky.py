"""Commands that destroy what cannot be had back, or that deploy."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import product, takewhile
from typing import Literal

from cockpit.base.redaction import quote
from cockpit.base.text import lazy_pattern
from cockpit.brief.render import code, inline
from cockpit.guards import discards
from cockpit.guards.context import GuardContext
from cockpit.guards.discards import is_disposable
from cockpit.model.guards import Advice, ToolCall, Trigger
from cockpit.shell.command import (
    HARMLESS,
    LOOK_UPS,
    Command,
    LogPaths,
    names,
    split_options,
    within,
)
from cockpit.shell.effects import WRITERS, git_verb
from cockpit.shell.parser import parse

Harm = Literal["remove", "history", "data", "infrastructure", "deploy", "publish"]

_EFFECTS: dict[Harm, str] = {
    "remove": "removes a folder that is not build output",
    "history": "overwrites or deletes what others may have pulled",
    "data": "destroys stored data",
    "infrastructure": "tears down live resources",
    "deploy": "deploys",
    "publish": "publishes a release, which cannot be taken back",
}

# A risky command's program, then words that must all be among its arguments.
PATTERNS: dict[Harm, tuple[str, ...]] = {
    "history": (
        "git push -f|--force|--mirror|-d|--delete",
        "git filter-branch|filter-repo",
        "gh repo|release delete",
    ),
    "data": (
        "dropdb",
        "redis-cli flushall|flushdb|FLUSHALL|FLUSHDB",
        "docker volume rm|prune",
        "docker|docker-compose down -v|--volumes",
        "aws s3 rm|rb --recursive|--force",
    ),
    "infrastructure": (
        "terraform|tofu|pulumi|cdk destroy",
        "kubectl delete|drain",
        "helm uninstall",
        "gcloud|az delete",
    ),
    "deploy": (
        "terraform|tofu|kubectl apply",
        "pulumi up",
        "helm install|upgrade|rollback",
        "cdk|sam|serverless|fly|flyctl|wrangler|firebase|netlify|gcloud|kamal|cap deploy",
        "make|just|task|mise|npm|pnpm|yarn|bun deploy|deploy:prod|deploy-prod",
        "vercel --prod",
        "ansible-playbook|deploy|deploy.sh",
    ),
    "publish": (
        "npm|pnpm|yarn|bun|cargo|uv|poetry|hatch publish",
        "twine upload",
        "docker|gem push",
        "gh release create",
    ),
}


_DRY_RUN_FLAGS = names("--dry-run --dryrun --help --preview --pretend")
_SYSTEM_FOLDERS = ("/etc", "/usr", "/opt", "/var/lib", "/srv")
_MOST_RULES = 2
_NAMED = 4
_ASK = "Unless the user asked for exactly this, check with them."


def advice(context: GuardContext, tool_call: ToolCall) -> Iterator[Advice]:
    paths = LogPaths(tool_call.cwd, context.root)
    commands = parse(tool_call.command or "")
    for command, lost, version in discards.losses(commands, paths):
        more = f" and {len(lost) - _NAMED} more" if len(lost) > _NAMED else ""
        named = ", ".join(map(code, lost[:_NAMED])) + more
        effect = f"throws away uncommitted work, which may not all be yours: {named}"
        key = f"discard:{zlib.crc32(ascii((lost, version)).encode()):x}"
        yield Advice(key, "risky-command", _text(command, effect, context))
    for command in commands:
        if harm := _harm(command, tool_call.command or "", paths, context):
            # A warning about one tool's data says nothing of another's.
            key = f"{_key(harm)}:{command.program}" if harm == "data" else _key(harm)
            yield Advice(key, "risky-command", _text(command, _EFFECTS[harm], context))


def triggers(context: GuardContext) -> Iterator[Trigger]:
    yield from discards.TRIGGERS
    by_harm: dict[Harm, list[Trigger]] = {
        "remove": [(" rm ", option) for option in (" -r", " -fr", " -vr", " -fvr", " --recursive")],
        "data": list(_database_triggers()),
        "history": [("git", "push", start) for start in (" -", " +", " :")],
    }
    for harm, pattern in _patterns():
        by_harm.setdefault(harm, []).extend(product(*pattern))
    for harm, found in by_harm.items():
        if _key(harm) not in context.given:
            yield from (tuple(word.lower() for word in trigger) for trigger in found)


def _text(command: Command, effect: str, context: GuardContext) -> str:
    """The warning, and the rules whose titles mention the command."""
    topics = [(git_verb(command)[0] or command.program).lower()]
    if effect == _EFFECTS["deploy"]:
        topics += "deploy", "release", "production"
    cited = [
        f'A rule says "{inline(rule.title, 200)}".'
        for rule in context.rules()
        if any(word.startswith(tuple(topics)) for word in rule.title.lower().split())
    ]
    line = code(quote(" ".join(command.words), 100))
    return " ".join([f"{line} {effect}. {_ASK}", *cited[:_MOST_RULES]])


def _patterns() -> Iterator[tuple[Harm, list[list[str]]]]:
    for harm, patterns in PATTERNS.items():
        yield from ((harm, [part.split("|") for part in pattern.split()]) for pattern in patterns)


def _harm(command: Command, line: str, paths: LogPaths, context: GuardContext) -> Harm | None:
    # With a word after it, `-h` names a host.
    flags = (word.partition("=")[0] for word in command.words)
    if command.words[-1] == "-h" or not _DRY_RUN_FLAGS.isdisjoint(flags):
        return None
    if command.program == "rm":
        return "remove" if _removes_what_matters(command, paths, context) else None
    if _destroys_data(command, line):
        return "data"
    verb, rest = git_verb(command)
    if verb == "push":
        rest = tuple(_spelled_out(rest))
    if verb and (paths.in_repo(command.folder) is None or "-n" in rest):
        return None
    arguments = (verb, *rest) if verb else command.words[1:]
    for harm, (programs, *wanted) in _patterns():
        fits = command.program in programs and (not verb or verb in wanted[0])
        if fits and all(any(word in choices for word in arguments) for choices in wanted):
            return harm
    return None


def _spelled_out(push_arguments: Iterable[str]) -> Iterator[str]:
    """`-uf` is two options, the refspec `+main` forces, and `:main` deletes."""
    for word in push_arguments:
        if word[:1] == "-" and word[1:].isalpha():
            yield from (f"-{letter}" for letter in word[1:].partition("o")[0])  # -o takes a value
        else:
            yield {"+": "--force", ":": "--delete"}.get(word[:1], word) if word[1:] else word


def _removes_what_matters(command: Command, paths: LogPaths, context: GuardContext) -> bool:
    options, targets = split_options(command.words[1:])
    flags = [flag.lower() for flag, _ in options]
    if not any(flag == "--recursive" or flag.lstrip("-fv")[:1] == "r" for flag in flags):
        return False
    for target in filter(None, targets):
        whole = target.removesuffix("*") or "."
        path = paths.in_repo(command.folder, whole)
        if path is not None:
            is_file = "." in path.rpartition("/")[2][1:]
            if not (is_file or is_disposable(path) or context.ignores(f"{path}/")):
                return True
        elif _is_precious(paths.absolute(command.folder, whole), paths):
            return True
    return False


def _is_precious(path: str, paths: LogPaths) -> bool:
    """For a place outside the repo: what holds the repo, the system's, or the user's."""
    if path == "/" or within(paths.root, path):
        return True
    in_home = within(path, paths.absolute(".", "~")) and not is_disposable(path)
    return in_home or any(within(path, folder) for folder in _SYSTEM_FOLDERS)


def _key(harm: Harm) -> str:
    return f"risky:{harm}"


# Commands that destroy a database's contents, known by their shape.
#
# The line speaks of a database, and either has a word that destroys or forces a change past the
# tool's own question. That holds for `rails db:drop` and for a team's `make reset-db` alike.

_CLIENTS = names("psql mysql mariadb sqlite3 sqlcmd duckdb mongosh mongo")
_DROPS = lazy_pattern(
    r"(?i)\b(?:drop\s+(?:table|database|schema)|truncate\s+\w|drop(?:Database)?\(\))"
)
_NOUNS = "db database schema migrate migration sql pg postgres mongo"
# Tools whose commands name no database, since they work on nothing else.
_TOOLS = "prisma drizzle alembic flyway liquibase ecto goose manage django"
_SUBJECTS = names(f"{_NOUNS} {_TOOLS}")
_SUBJECT = lazy_pattern(rf"(?:{'|'.join(sorted(_SUBJECTS))})s?|\w*sql\w*|mongo\w+|db\w+|\w+db")
_DESTROYING = names(
    "reset drop dropall wipe fresh refresh flush purge truncate clean destroy nuke recreate "
    "replant downgrade rollback loss"
)
_CHANGING = names("push migrate sync update upgrade apply load restore import seed deploy delete")
_FORCING = names("--force -f --auto-approve")
_NAMING = names("--name -n -m --message -k --filter --grep")
# What follows one of these is the name of a test, a package or a new migration.
_OTHER_WORK = lazy_pattern(
    r"test|install|uninstall|add|i|g|new|revision|make:.*|makemigrations"
    r"|(?:.*:)?generate|(?:migrat\w+:)?(?:create|make)"
)
_OTHER_PROGRAMS = HARMLESS | LOOK_UPS | names("git gh cd mkdir pytest jest vitest") | set(WRITERS)
_INTERPRETERS = names("python node php ruby bash sh tsx ts-node")
_PATH = lazy_pattern(r"/|\.\w{1,3}$|\.(?:json|ya?ml|toml|java)$")
_PARTS = lazy_pattern(r"[a-z0-9]+")


def _destroys_data(command: Command, line: str) -> bool:
    if command.program in _CLIENTS:
        script = " ".join((*command.words, *(each.target for each in command.redirections)))
        return bool(_DROPS.search(line if command.piped_into else script))
    if command.program in _OTHER_PROGRAMS:
        return False
    words = [command.program, *takewhile(lambda w: not _OTHER_WORK.fullmatch(w), _words(command))]
    options = {word.partition("=")[0] for word in words if word.startswith("-")}
    said = {part for word in words if word[:1] != "-" for part in _PARTS.findall(word.lower())}
    if not any(map(_SUBJECT.fullmatch, said)):
        return False
    asked = {part for flag in options if flag[:5] != "--no-" for part in _PARTS.findall(flag)}
    # A dump's `--clean` only writes DROP into a file, and a container's data outlives it.
    if {"pg_dump", "pg_dumpall", "mysqldump", "up"}.intersection(words):
        asked.clear()
    if _DESTROYING & (said | asked):
        return True
    if "-f" in command.words[:-1]:
        options.discard("-f")  # followed by a word, it names a file
    return bool(options & _FORCING and said & _CHANGING)


def _database_triggers() -> Iterator[Trigger]:
    yield from product(_CLIENTS, ("drop", "truncate"))
    yield from product(_SUBJECTS, (*_DESTROYING, "--force", " -f ", "--auto-approve"))


def _words(command: Command) -> Iterator[str]:
    """Its subcommands and options, and the script that it runs; no free text and no other path."""
    for at, word in enumerate(command.words[1:]):
        if command.words[at] in _NAMING or " " in word:
            continue
        if word.startswith("-") or not _PATH.search(word):
            yield word
        elif word.endswith("manage.py") or (at == 0 and command.program in _INTERPRETERS):
            yield word.rpartition("/")[2]
