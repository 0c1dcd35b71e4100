"""Commands that destroy a database's contents, known by their shape.

The line speaks of a database, and either has a word that destroys or forces a change past the
tool's own question. That holds for `rails db:drop` and for a team's `make reset-db` alike.
"""

from collections.abc import Iterator
from itertools import product, takewhile

from cockpit.base.patterns import lazy_pattern
from cockpit.evidence.commands.arguments import names
from cockpit.evidence.commands.command import Command
from cockpit.evidence.commands.effects import WRITERS
from cockpit.evidence.commands.programs import HARMLESS, LOOK_UPS
from cockpit.model.guards import Trigger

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


def destroys_data(command: Command, line: str) -> bool:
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


def triggers() -> Iterator[Trigger]:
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
