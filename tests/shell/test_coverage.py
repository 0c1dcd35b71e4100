import pytest

from cockpit.shell.coverage import covers, is_narrow, reaches


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ("pytest", "pytest t/a.py"),
        ("pytest t", "pytest /home/dev/shop/t/a.py::one"),
        ("pytest t/a.py", "pytest t/a.py -k one"),
        ("pytest t/a.py::Cart", "pytest t/a.py::Cart::one"),
        ("pytest t/a.py t/b.py", "pytest t/b.py"),
        ("pytest", "pytest -m 'not slow'"),
        ("pytest", "cd api && pytest"),
        ("go test ./...", "go test ./api"),
        ("go test ./api/...", "cd api && go test"),
        ("go test ./api", "go test -short ./api"),
        ("go test -run 'TestA|TestB' ./x", "go test -run TestB ./x"),
        ("go test -run TestCart ./x", "go test -run TestCartAdds ./x"),
        ("go test -tags e2e ./...", "go test ./..."),
        ("go test ./...", "go build ./..."),
        ("cargo test", "cargo test -p core"),
        ("cargo test", "cargo check"),
        ("npm test", "npx jest src/a.test.js"),
        ("pnpm test", "pnpm --filter web test"),
        ("pnpm --filter web test", "cd apps/web && pnpm test a.test.ts"),
        ("make check", "pytest t/a.py"),
        ("npm run test:all", "npm run test:e2e"),
        ("mise run lint", "golangci-lint run ./api/..."),
    ],
)
def test_a_wide_pass_covers_a_narrow_run_and_never_the_reverse(check, wide, narrow):
    assert covers(check(wide), check(narrow))
    assert not covers(check(narrow), check(wide))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("python -m pytest -x", "A=1 uv run pytest -q ."),
        ("pytest tests/", "pytest"),
        ("cd api && pytest t.py", "pytest /home/dev/shop/api/t.py"),
        ("npm test", "pnpm run test"),
        ("bun run test", "bun test"),
        ("make test", "go test ./..."),
        ("npm run typecheck", "npx tsc --noEmit"),
    ],
)
def test_two_spellings_of_one_check_cover_each_other(check, one, other):
    assert covers(check(one), check(other))
    assert covers(check(other), check(one))


@pytest.mark.parametrize(
    ("passed", "failed"),
    [
        ("pytest", "go test ./..."),
        ("npm test", "pytest"),
        ("ruff check", "pytest"),
        ("ruff check", "ruff format --check"),
        ("jest", "tsc"),
        ("jest", "npm run build"),
        ("jest", "vitest"),
        ("npm test", "npm run test:e2e"),
        ("npm test", "playwright test"),
        ("npm run test:unit", "npm test"),
        ("go test ./api", "go test ./api/store"),
        ("go test ./api", "go build ./..."),
        ("pytest -k one", "pytest -k two"),
        ("pytest -k one", "pytest -k 'not one'"),
        ("pytest t/a.py::one", "pytest t/a.py::one_more"),
        ("pytest t/a", "pytest t/ab"),
        ("pnpm --filter web test", "pnpm --filter api test"),
        ("git stash; pytest", "pytest"),
        ("cd /tmp/x; pytest", "pytest"),
        ("git ls-files -m | xargs ruff check", "ruff check"),
    ],
)
def test_a_pass_of_something_else_covers_nothing(check, passed, failed):
    assert not covers(check(passed), check(failed))


@pytest.mark.parametrize(
    ("line", "reached", "beyond"),
    [
        ("pytest tests/test_a.py", "shop/a.py", "web/a.ts"),
        ("pytest", "shop/rates.json", "main.go"),
        ("cd api && make test", "api/a.go", "api2/a.go"),
        ("pnpm --filter @shop/web test", "apps/web/a.ts", "apps/api/a.ts"),
        ("cargo test -p shop-core", "crates/core/a.rs", "crates/cli/a.rs"),
        ("ruff check shop", "shop/a.py", "tests/a.py"),
    ],
)
def test_a_check_reaches_its_own_package_and_language(check, line, reached, beyond):
    assert reaches(check(line), reached)
    assert not reaches(check(line), beyond)
    assert not reaches(check(f"git stash; {line}"), reached)


def test_narrow_means_part_of_the_package_that_it_ran_in(check):
    narrow = ["pytest t/a.py", "pytest -k a", "go test", "go test ./a/...", "npm test -- cart"]
    whole = ["pytest tests", "go test ./...", "cd web && jest .", "pnpm -F web test", "make test"]
    assert [line for line in narrow + whole if is_narrow(check(line))] == narrow


def test_a_filter_for_every_package_narrows_nothing(check):
    assert covers(check("turbo run test --filter='*'"), check("turbo run test"))


def test_a_filter_leaves_the_member_that_the_shell_is_in(check):
    web = check("cd apps/api && pnpm --filter web test")
    assert reaches(web, "apps/web/cart.ts")
    assert not covers(check("cd apps/api && pnpm test"), web)
