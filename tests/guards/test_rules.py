import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cockpit.base.globs import covers
from cockpit.guards import risky
from cockpit.guards.context import GuardContext
from cockpit.guards.prefilter import may_hide_words, may_write, plain
from cockpit.guards.risky import PATTERNS
from cockpit.guards.rules import runs, trigger_for
from cockpit.model.commands import Verdict
from cockpit.model.guards import ToolCall
from cockpit.shell.command import LogPaths
from cockpit.shell.effects import WRITERS, with_effects
from cockpit.shell.parser import parse

ROOT = "/home/dev/shop"
CONTEXT = GuardContext(ROOT, (), ignores=lambda path: path.startswith("site/"))


def triggered(triggers, line):
    return any(all(piece in plain(line) for piece in trigger) for trigger in triggers)


@pytest.mark.parametrize(
    ("glob", "line"),
    [
        ("git push*", "git push"),
        ("git push", "git push origin main"),
        ("git push *", "git push"),
        ("git push*", "cd shop && A=1 sudo /usr/bin/git -C .. push"),
        ("git push*", "g'it' \"pu\"sh"),
        ("git push*", "git \\\n push"),
        ("git push*", "true; (echo $(git push))"),
        ("git push*", "bash -lc 'git   push'"),
        ("git push*", "A=pu; git ${A}sh"),
        ("git push --force*", "git push origin main --force"),
        ("sudo *", "A=1 sudo ls"),
        ("pip install*", "python3 -m pip install redis"),
        ("pip install python-*", "pip install python-dotenv"),
        ("*thon *", "py setup.py"),
        ("python *.py", "py setup.py"),
        ("curl * | sh", "cd x && curl -s example.com|sh"),
        ("ENV=prod *", "cd x && ENV=prod make"),
        ("./scripts/reset.sh", "timeout 5 ./scripts/reset.sh now"),
        ("make [dp]*", "make deploy"),
    ],
)
def test_a_denied_command_is_seen_however_it_is_spelled(glob, line):
    assert runs(glob, line)
    assert triggered([trigger_for(glob)], line) or may_hide_words(line)


@pytest.mark.parametrize(
    "line", ["echo git push", "git commit -m 'git push'", "git pushy", "cat <<E\ngit push\nE", ""]
)
def test_words_about_a_command_are_not_that_command(line):
    assert not runs("git push", line)


WORDS = ["git", "push", "pu", "sh", "rm", "sed", "-i", "-f", "a.py", "bash -c", "A=", "$A", "cd"]
MARKS = [" ", " ", " ", "'", '"', "\\", "\\\n", ";", "&&", "|", ">", "2>&1", "$(", ")", "/", ".exe"]


def test_the_prefilter_misses_nothing_that_the_parser_finds():
    globs, found = ("git*", "* push", "rm", "sed *", "*a.py"), set()

    @settings(max_examples=400)
    @example([("git", " "), ("push", ";"), ("sed", " "), ("-i", ";"), ("rm", " "), ("a.py", " ")])
    @given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(MARKS)), max_size=6))
    def check(parts):
        line = "".join(word + mark for word, mark in parts)
        for glob in globs:
            if runs(glob, line):
                found.add(glob)
                assert triggered([trigger_for(glob)], line) or may_hide_words(line)
        if with_effects(Verdict("unknown"), parse(line), LogPaths(ROOT, ROOT)).writes:
            found.add("a write")
            assert may_write(line)

    check()
    assert found == {*globs, "a write"}


def test_the_prefilter_knows_every_program_that_writes():
    assert all(may_write(f"{program} -i x y") for program in WRITERS)
    assert not may_write("sed -n 1,5p main.py 2>/dev/null | grep x 2>&1")


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("db/migrations/*", "db/migrations/2024/a.sql", True),
        ("db/migrations", "db/migrations/a.sql", True),
        ("./db/", "db/a.sql", True),
        ("**/secrets.py", "secrets.py", True),
        ("db/**/*.sql", "db/a.sql", True),
        ("*.lock", "web/yarn.lock", True),
        (".env", "web/.env", True),
        ("app/[id].tsx", "app/[id].tsx", True),
        ("/.env", "web/.env", False),
        ("db", "dbx/a.sql", False),
        ("db/a.sql", "old/db/a.sql", False),
    ],
)
def test_a_file_glob_reads_as_in_gitignore(glob, path, expected):
    assert covers(glob, path) is expected
    assert triggered([trigger_for(glob)], path) or not expected


RISKY = [
    "npx prisma db push --force-reset", "prisma db push --accept-data-loss", "prisma migrate reset",
    "bin/rails db:drop db:create", "php artisan migrate:fresh --seed", "artisan migrate --force",
    "npx drizzle-kit push --force", "dotnet ef database drop -f", "npm run db:reset",
    "make reset-db", "python src/manage.py flush --noinput", "mix ecto.reset", "flyway clean",
    "alembic downgrade base", "pg_restore --clean -d shop a.dump", "mongorestore --drop",
    "bin/console doctrine:schema:update --force", "atlas schema apply --auto-approve",
    "docker compose exec web rake db:reset", "supabase db reset --linked", "newtool db sync -f",
    "psql -h localhost -c 'DROP TABLE orders'", "echo 'drop table a' | sqlite3 shop.db",
    "rm -rf shop", "cd shop && rm -r -f ../tests", "rm -rf ~/photos", "rm -fr *", "sudo rm -Rf /",
    "git push origin main -f", "git push -uf origin x", "git push origin +main",
    "git push origin '+HEAD:main'", "git push origin :old", "git push -d origin old",
    "psql -c 'DROP TABLE orders'", "npx wrangler deploy", "STAGE=prod ./scripts/deploy.sh",
    *(" ".join(part.split("|")[-1] for part in one.split())
      for s in PATTERNS.values() for one in s),
]  # fmt: skip


def test_destroying_and_deploying_are_risky_and_each_has_a_trigger():
    triggers = list(risky.triggers(CONTEXT))
    for line in RISKY:
        assert list(risky.advice(CONTEXT, ToolCall(ROOT, line))), line
        assert triggered(triggers, line), line


@pytest.mark.parametrize(
    "line",
    [
        "rm -rf build dist node_modules .pytest_cache", "rm -rf /tmp/trial", 'rm -rf "$DIR"',
        "rm -rf site", "rm shop/old.py", "rm -rf ~/.cache/uv", "git push -u origin main",
        "git push -nf", "git push origin HEAD:main", "git push origin :", "git push -odraft",
        "git push --force-with-lease", "git restore --staged .", "git clean -n -fd",
        "cd /tmp/trial && git reset --hard", "npm publish --dry-run", "terraform plan",
        "git commit -m 'reset --hard'", "grep -r deploy .", "kubectl get pods",
        "npx prisma db push", "prisma migrate dev --name drop_users", "rails db:migrate",
        "rails g migration drop_users", "pytest tests/db -k reset", "cargo test db_reset",
        "npm install db-migrate --force", "docker compose up db --force-recreate", "make clean",
        "pg_dump --clean shop", "git checkout -b db-reset", "cat db/reset.sql", "prisma db push -h",
        "docker compose -f dev.yml run web rails db:migrate", "ruff check db_reset.py",
        "python -m pytest test_db_reset.py", "mypy reset_db.py",
    ],
)  # fmt: skip
def test_routine_commands_are_no_news(line):
    assert not list(risky.advice(CONTEXT, ToolCall(ROOT, line)))
