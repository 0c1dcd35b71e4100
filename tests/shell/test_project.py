import json

import pytest

from cockpit.base.settings import CheckSettings
from cockpit.shell.checks import may_hold_check, placed_checks

SCRIPTS = {
    "check": "npm run types && eslint .",
    "types": "tsc --noEmit",
    "gate": "vitest run && biome check",
    "test": "echo 'No tests yet'",
    "test:golden": "diff -r out golden",
    "ship": "vitest run && wrangler upload",
    "loop": "npm run loop",
    "test:db": "node tools/sweep.js --all",
}
WORKFLOW = """
jobs:
  test:
    steps:
      - run: ./tools/fill
      - name: Run the unit tests
        run: |
          cd .
          ./tools/harness --ci
      - run: polytool exercise
  deploy:
    steps:
      - run: ./tools/upload
"""
FILES = {
    "package.json": "\ufeff" + json.dumps({"scripts": SCRIPTS}),
    "web/package.json": json.dumps({"scripts": {"check": "jest"}}),
    "bad/package.json": "{",
    "Makefile": "RUN := go test\r\nqa: style ## all\r\n\t@$(RUN) ./...\r\n"
    "style:\r\n\tgo vet ./...\r\ntest:\r\n\t$(RUNNER)\r\n",
    "justfile": "set dotenv-load\n\nquick *args:\n    cargo clippy\n",
    "Taskfile.yml": "tasks:\n  all:\n    deps: [one]\n  one:\n    cmds:\n      - cmd: mypy\n",
    "tox.ini": "[testenv:style]\ndeps = ruff\ncommands =\n    ruff check {posargs}\n",
    ".github/workflows/ci.yml": WORKFLOW,
    ".github/workflows/broken.yml": "polytool: [",
    ".pre-commit-config.yaml": "repos:\n- hooks:\n  - id: headers\n    entry: tools/headers.py\n",
    "tools/green": '#!/bin/sh\nset -e\ncd "."\npytest\nmypy\n',
}


@pytest.fixture
def learned(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())

    def checks(line, output="", root=str(tmp_path)):
        found = placed_checks(line, root, root, CheckSettings(), output=output)
        return [(check.kind, *check.includes) for _, check in found]

    return checks


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("npm run check", ("types", "eslint", "task:types", "tsc")),
        ("pnpm gate", ("test", "biome", "vitest")),
        ("cd web/src && yarn check", ("test", "jest")),
        ("cd bad && npm run check", ("test",)),
        ("pnpm -r check", ("test",)),
        ("npm run test:golden", ("test",)),
        ("make qa", ("test", "go test", "go vet", "task:style")),
        ("make test", ("test",)),
        ("just quick", ("lint", "cargo clippy")),
        ("task all", ("types", "mypy", "task:one")),
        ("tox -e style", ("lint", "ruff")),
        ("./tools/green", ("test", "mypy", "pytest")),
        ("bash tools/harness", ("test",)),
        ("polytool exercise", ("test",)),
        ("node tools/sweep.js", ("test",)),
        ("python tools/headers.py", ("lint",)),
    ],
)
def test_the_projects_files_say_what_is_a_check(learned, line, expected):
    assert learned(line) == [expected]
    assert may_hold_check(line)


@pytest.mark.parametrize(
    "line",
    ["npm test", "npm run ship", "npm run loop", "./tools/fill", "./tools/upload", "polytool ask"],
)
def test_and_what_is_not(learned, line):
    assert learned(line) == []


def test_a_changed_script_is_read_again(learned, tmp_path):
    assert learned("npm test") == []
    (tmp_path / "package.json").write_text('{"scripts": {"test": "mocha"}}')
    assert learned("npm test") == [("test", "mocha")]


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("npm run check", "\n> shop@1.0.0 check\n> eslint .\n"),
        ("npm run gate", "\r\n> gate\r\n> eslint .\r\n"),
        ("pnpm gate", "\n> @a/shop@1.0.0 gate /code/shop\n> eslint .\n"),
        ("yarn gate", "yarn run v1.22.0\n$ eslint .\nDone in 1s."),
        ("bun run gate", "$ eslint .\n"),
    ],
)
def test_the_echo_of_a_script_stands_in_for_the_files(learned, line, output):
    assert learned(line, output, root="/gone/shop") == [("lint", "eslint")]


@pytest.mark.parametrize(
    ("line", "kind", "runner", "scope"),
    [
        ("flutter test", "test", "flutter test", ()),
        ("flutter test --coverage test/a_test.dart", "test", "flutter test", ("test/a_test.dart",)),
        ("flutter test --plain-name adds", "test", "flutter test", ("adds",)),
        ("dart analyze", "lint", "dart analyze", ()),
        ("bazel test //...", "test", "bazel test", ()),
        ("bazel test //shop/... --config ci", "test", "bazel test", ("shop",)),
        ("zig build test", "test", "zig test", ()),
        ("xcodebuild -scheme Shop -quiet test", "test", "xcodebuild test", ()),
        ("xcodebuild clean test", "test", "xcodebuild test", ()),
        ("bun scripts/checkout-test.ts", "test", "task:checkout:test", ()),
        ("never-heard-of-it test", "test", "never-heard-of-it test", ()),
        ("python setup.py test", "test", "setup.py test", ()),
        ("deno check main.ts", "lint", "deno check", ("main.ts",)),
        ("deno task test", "test", "task:test", ()),
        ("swiftlint", "lint", "swiftlint", ()),
        ("ruby -Itest test/a_test.rb", "test", "ruby test", ("test/a_test.rb",)),
        ("ruby -I lib test/a_test.rb -n adds", "test", "ruby test", ("test/a_test.rb", "adds")),
        ("./run-tests.sh", "test", "task:test", ()),
        ("sh -e tests/run.sh", "test", "task:test", ()),
        ("pwsh -File run-tests.ps1", "test", "task:test", ()),
    ],
)
def test_a_check_is_known_by_its_shape(check, line, kind, runner, scope):
    found = check(line)
    assert (found.kind, found.runner, found.tree) == (kind, runner, "working")
    assert found.targets + found.selectors == scope


@pytest.mark.parametrize(
    "line",
    ["psql test", "rmdir build", "conda activate test", "flutter test --help", "docker build .",
     "ruby -c test/a_test.rb", "speedtest", "black test", "sam build", "pip check"],
)  # fmt: skip
def test_a_checks_word_alone_makes_no_check(checks, line):
    assert checks(line) == ()
