import pytest

KNOWN = [
    ("python3.12 -m pytest -q", "test", "pytest"),
    (".venv/bin/pytest", "test", "pytest"),
    ("uv run coverage run -m pytest", "test", "pytest"),
    ("python -m unittest discover -s tests", "test", "unittest"),
    ("python manage.py test shop", "test", "unittest"),
    ("docker compose -f ci.yml run --rm web pytest", "test", "pytest"),
    ("npx vitest run", "test", "vitest"),
    ("node --test", "test", "node --test"),
    ("node node_modules/jest/bin/jest.js", "test", "jest"),
    ("bun test", "test", "bun test"),
    ("bun run test", "test", "task:test"),
    ("npm t", "test", "task:test"),
    ("pnpm -r typecheck", "types", "task:typecheck"),
    ("yarn workspace web lint", "lint", "task:lint"),
    ("npm run format:check", "lint", "task:format:check"),
    ("npm run check-types", "types", "task:check-types"),
    ("npx turbo run build --filter=web", "build", "task:build"),
    ("nx test web", "test", "task:test"),
    ("make", "build", "task:build"),
    ("make -j 4", "build", "task:build"),
    ("make -j4 -C api check", "test", "task:check"),
    ("just ci", "test", "task:ci"),
    ("mise run test:integration", "test", "task:test:integration"),
    ("tox", "test", "task:test"),
    ("nox -s lint", "lint", "task:lint"),
    ("bundle exec rake spec", "test", "task:spec"),
    ("./gradlew :app:test", "test", "task:test"),
    ("mvn -q clean install", "test", "task:install"),
    ("mvn package -DskipTests", "build", "task:package"),
    ("./scripts/test.sh", "test", "task:test"),
    ("bash run_tests.sh", "test", "task:test"),
    ("go vet ./...", "lint", "go vet"),
    ("cargo +nightly clippy -- -D warnings", "lint", "cargo clippy"),
    ("cargo nextest run", "test", "cargo test"),
    ("ruff format --check .", "lint", "ruff format"),
    ("npx tsc --noEmit -p web/tsconfig.json", "types", "tsc"),
    ("dotnet test", "test", "dotnet test"),
    ("vendor/bin/phpunit", "test", "phpunit"),
    (r".\gradlew.bat test", "test", "task:test"),
]


@pytest.mark.parametrize(("line", "kind", "runner"), KNOWN)
def test_a_check_is_known_however_it_is_launched(check, judged, line, kind, runner):
    found = check(line)
    assert (found.kind, found.runner) == (kind, runner)
    assert [each.check for each in judged(line).checks] == [found]


@pytest.mark.parametrize(
    "line",
    ["pytest --collect-only", "pytest --help", "jest --version", "cargo test --no-run",
     "go test -list . ./...", "go test -run '^$' ./...", "cargo test -- --list", "make -n test",
     "npm test -- --listTests", "python -m py_compile a.py", "node --check a.js", "bash -n test.sh",
     "echo pytest", "grep -r jest .", "pip install pytest", "uv add ruff", "npm install test",
     "git commit -m 'make test'", "which mypy", "test -f a", "/usr/bin/test -f a", "ruff format .",
     "gofmt -w a.go", "prettier --write .", "mise run fmt", "make clean", "npm run test:setup",
     "python test_idea.py", "cat > run.sh <<END\npytest\nEND", "go run ./cmd/test",
     "bun add test", "yarn add jest", "bun src/test.ts x", "mise use ruff"],
)  # fmt: skip
def test_these_check_nothing(checks, line):
    assert checks(line) == ()


@pytest.mark.parametrize(
    ("line", "scope"),
    [
        ("pytest -k 'a or b' --tb short a.py", {"targets": ("a.py",), "selectors": ("a or b",)}),
        ("pytest --cov --tb=short t/a.py", {"targets": ("t/a.py",)}),
        ("cd api && pytest t.py::one", {"folder": "api", "selectors": ("api/t.py::one",)}),
        ("pytest /home/dev/shop/t/a.py", {"targets": ("t/a.py",), "command": "pytest ./t/a.py"}),
        ("go test ./...", {"targets": (), "recursive": True}),
        ("go test -run A -count 1 ./x", {"targets": ("x",), "recursive": False}),
        ("go test -tags e2e ./x/...", {"targets": ("x",), "extras": ("-tags=e2e",)}),
        ("cargo test -p core adds", {"packages": ("core",), "selectors": ("adds",)}),
        ("npm test -- -t adds src/a.ts", {"targets": ("src/a.ts",), "selectors": ("adds",)}),
        ("npm --prefix web test", {"folder": "web"}),
        ("npm test -w web", {"packages": ("web",), "selectors": ()}),
        ("bun run --cwd web test", {"folder": "web"}),
        ("pnpm --filter @shop/web exec vitest", {"packages": ("@shop/web",)}),
        ("make test TEST=adds", {"selectors": ("adds",)}),
        ("mvn test -Dtest=CartTest", {"selectors": ("CartTest",)}),
        ("cd /tmp/copy && pytest", {"tree": "outside"}),
        ("cd ../other && pytest", {"tree": "outside"}),
        ("pytest /tmp/test_idea.py", {"tree": "outside"}),
        ("cd ~/shop/api && pytest", {"tree": "working", "folder": "api"}),
        ('cd a; cd "$(git rev-parse --show-toplevel)"; pytest', {"tree": "working", "folder": ""}),
        ("git stash && go test | tail && git stash pop", {"tree": "stashed"}),
        ("git stash && git pull && git stash pop && go test", {"tree": "working"}),
    ],
)  # fmt: skip
def test_a_check_knows_how_wide_it_was(check, line, scope):
    found = check(line)._asdict()
    assert {name: found[name] for name in scope} == scope


RERUNS = [
    ("timeout 60 pytest -q 2>&1 | tail -5", "pytest -q"),
    (
        "cd /home/dev/shop/api && GOFLAGS='b c' go test ./... > log",
        "cd api && GOFLAGS='b c' go test ./...",
    ),
    ("(. .venv/bin/activate && cd a && pytest)", "cd a && . ../.venv/bin/activate && pytest"),
    ("export CI=1; ls; mise exec -- make test", "export CI=1 && mise exec -- make test"),
    ("PYTHONPATH=/home/dev/shop/src pytest", 'PYTHONPATH="$PWD/src" pytest'),
    ("PATH=$HOME/bin:$PATH pytest t/test_*.py", 'PATH="$HOME/bin:$PATH" pytest t/test_*.py'),
    ('pytest -k "it\'s; rm x"', "pytest -k 'it'\\''s; rm x'"),
    ('pytest -k "$(rm x)"', "pytest -k '$(rm x)'"),
    ("API_TOKEN=abcdef123456 pytest", "API_TOKEN='[redacted]' pytest"),
]


@pytest.mark.parametrize(("line", "command"), RERUNS)
def test_its_command_is_only_the_check_and_its_set_up(check, line, command):
    assert check(line).command == command


@pytest.mark.parametrize("line", [case[0] for case in KNOWN + RERUNS] + ["make lint test"])
def test_its_command_gives_the_same_check_from_the_top(checks, line):
    found = checks(line, cwd="/home/dev/shop/sub dir")
    assert found
    assert [checks(each.command) for each in found] == [(each,) for each in found]


def test_a_secret_that_follows_its_flag_is_redacted(check):
    found = check("pytest --api-token abcdef123456")
    assert found.command == "pytest --api-token '[redacted]'"
    assert "abcdef" not in repr(found)


def test_set_up_is_what_could_turn_red_to_green(check):
    found = check("source env.sh && GOCACHE=/tmp/c timeout 9 mise exec -- go test")
    assert found.setup == ("source env.sh", "GOCACHE=/tmp/c", "mise exec --")


def test_windows_paths_are_understood_anywhere(check):
    where = {"cwd": r"c:\Code\Shop\api", "root": r"C:\code\shop"}
    found = check(r".venv\Scripts\pytest.exe C:\code\shop\api\tests\a.py", **where)
    assert (found.folder, found.targets) == ("api", ("api/tests/a.py",))
    assert check("cd /c/code/shop/web && jest", **where).folder == "web"


def test_a_team_can_name_its_own_checks(checks):
    own = {"test": ("./tools/gate *",), "lint": ("make style",)}
    found = checks("bash tools/gate api/ | tail; make style; ./tools/gate; ./tools/gates", **own)
    assert [(each.kind, each.runner, each.targets) for each in found] == [
        ("test", "own:tools/gate", ("api",)),
        ("lint", "own:make style", ()),
        ("test", "own:tools/gate", ()),
    ]


def test_a_quoted_variable_is_not_taken_for_the_live_one_that_ran_before(check):
    assert check('pytest -k "$NAME"').command == 'pytest -k "$NAME"'
    assert check("pytest -k '$NAME'").command == "pytest -k '$NAME'"
