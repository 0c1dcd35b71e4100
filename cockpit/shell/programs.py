"""The programs that check code, what their flags mean, and the wrappers that launch them."""

from collections.abc import Sequence
from typing import NamedTuple

from cockpit.base.text import lazy_pattern
from cockpit.model.commands import CheckKind
from cockpit.shell.command import (
    ORDINARY,
    PACKAGE_MANAGERS,
    TASK_RUNNERS,
    joined,
    leading_options,
    names,
    program_of,
)


class Checker(NamedTuple):
    """Each field of flags is a list split by spaces. A flag that ends in `=` takes a value."""

    kind: CheckKind
    language: str | None
    valued: str = ""
    """Flags that change nothing about what is checked, but take a value."""
    naming: str = ""
    """Flags that pick tests by name."""
    narrowing: str = ""
    widening: str = ""
    packages: str = ""
    idle: str = ""
    """Flags and verbs with which it checks nothing."""
    needs: str = ""
    """It is a check only with one of these flags."""
    verbs: str = ""
    """Words to pass over before its operands."""
    filters: bool = False
    """An operand that is not plainly a path picks tests by name."""
    runner: str = ""
    """Its name, where that is not its key."""


_GO = Checker(
    "build", "go", "-o= -ldflags= -gcflags= -mod= -p= -C= -modfile=", widening="-tags=", idle="-n"
)
_GO_TEST = _GO._replace(
    kind="test",
    valued=_GO.valued + " -count= -timeout= -parallel= -coverprofile= -covermode= -coverpkg= -cpu="
    " -bench= -benchtime= -fuzz= -fuzztime= -cpuprofile= -memprofile= -shuffle= --format= -f=",
    naming="-run= --run= -test.run=",
    narrowing="-short -skip=",
    idle="-list -c -n",
    runner="go test",
)
_CARGO = Checker(
    "build",
    "rust",
    "--target= --profile= -j= --jobs= --manifest-path= --message-format= --color= --target-dir="
    " --test-threads= -D= -W= -A=",
    narrowing="--lib --doc --bins --bin= --test= --example= --skip= --exclude= --ignored -E=",
    widening="--features= -F= --all-features --include-ignored",
    packages="-p= --package=",
    filters=True,
)
_CARGO_TEST = _CARGO._replace(kind="test", verbs="run", idle="list", runner="cargo test")
_JS_TEST = Checker(
    "test",
    "js",
    "--reporter= --reporters= -R= --timeout= --testTimeout= --maxWorkers= --workers= --pool= -r="
    " --require= --import= --loader= --preload= --env= --environment= --retries= --retry= --root="
    " --test-reporter= --outputFile= --env-file= --concurrency= --max-concurrency= --cwd= --dir=",
    "-t= --testNamePattern= --test-name-pattern= -g= --grep= --testPathPattern="
    " --testPathPatterns=",
    "--changed --onlyChanged -o --onlyFailures --findRelatedTests --shard= --project= --exclude="
    " --selectProjects= --testPathIgnorePatterns= --ignore= --last-failed --config= -c= related",
    idle="--listTests --showConfig --init --clearCache list init bench --ui",
    verbs="run watch",
    filters=True,
)
_JS_LINT = Checker(
    "lint",
    "js",
    "--ext= -c= --config= -f= --format= --max-warnings= --max-diagnostics= --reporter= --rule="
    " --diagnostic-level= --ignore-path= --ignore-pattern= --config-path=",
    narrowing="--only= --changed --staged",
    idle="--init --print-config",
)
_PYTHON_LINT = Checker(
    "lint",
    "python",
    "--config= --config-file= --output-format= --line-length= --target-version= --python-version="
    " --cache-dir= --rcfile= --max-line-length= --extend-select=",
    narrowing="--select= --ignore= --exclude= -p= -m=",
    idle="--show-settings --show-files --add-noqa rule linter config clean version server",
    verbs="check",
)
_PYTEST = Checker(
    "test",
    "python",
    "-n= -p= -c= -o= -W= -r= --tb= --maxfail= --timeout= --rootdir= --cov-report= --cov-config="
    " --cov-fail-under= --cov= --durations= --junitxml= --basetemp= --dist= --color= --log-level="
    " --log-cli-level= --import-mode= --capture=",
    "-k=",
    "-m= --ignore= --ignore-glob= --deselect= --lf --last-failed --sw --testmon",
    idle="--collect-only --co --fixtures --markers --setup-plan --setup-only",
    runner="pytest",
)
_DOTNET = Checker("build", "dotnet", "-c= --configuration= -f= --framework= -v= --verbosity= -l="
               " --logger= -o= -r=", "--filter=", idle="--list-tests -t")  # fmt: skip
_FORMATS = "--check --check-only --diff --list-different -l -d"

TOOLS = {
    "pytest": _PYTEST,
    "py.test": _PYTEST,
    "unittest": Checker("test", "python", "-t=", "-k=", "-p= --pattern=", verbs="discover -s"),
    "manage.py test": Checker("test", "python", "--settings= --parallel= -v=", "-k=", "--tag=",
                           filters=True, runner="unittest"),
    **dict.fromkeys(("ruff", "flake8", "pylint"), _PYTHON_LINT),
    **dict.fromkeys(("ruff format", "black", "isort"),
                    _PYTHON_LINT._replace(needs="--check --diff --check-only")),
    **dict.fromkeys(("mypy", "pyright", "basedpyright", "ty check"),
                    _PYTHON_LINT._replace(kind="types")),
    **dict.fromkeys(("jest", "vitest", "mocha", "ava", "bun test", "deno test"), _JS_TEST),
    **dict.fromkeys(("playwright test", "cypress run"), _JS_TEST),
    **dict.fromkeys(("node", "tsx"), _JS_TEST._replace(needs="--test", runner="node --test")),
    **dict.fromkeys(("tsc", "tsgo", "vue-tsc"), Checker(
        "types", "js", "--target= --module= --moduleResolution= --outDir= --jsx= --lib= --types=",
        idle="--init --showConfig --listFilesOnly --clean -v", verbs="true false", runner="tsc")),
    **dict.fromkeys(("eslint", "oxlint", "next lint", "deno lint"), _JS_LINT),
    **dict.fromkeys(("biome check", "biome lint", "biome ci"), _JS_LINT._replace(runner="biome")),
    "prettier": _JS_LINT._replace(needs=_FORMATS + " -c", valued="--config= --ignore-path="),
    **dict.fromkeys(("vite build", "next build", "astro build", "webpack", "tsup", "bun build"),
                    Checker("build", "js", "--mode= --config= --outdir= --outfile= --target=")),
    "go test": _GO_TEST,
    "gotestsum": _GO_TEST,
    "go build": _GO,
    **dict.fromkeys(("go vet", "staticcheck"), _GO._replace(kind="lint")),
    "golangci-lint run": Checker(
        "lint", "go", "-c= --config= --timeout= --build-tags= --out-format= -E= --enable=",
        narrowing="--new --new-from-rev= --enable-only= --disable-all", runner="golangci-lint"),
    "gofmt": Checker("lint", "go", needs="-l -d", idle="-w"),
    **dict.fromkeys(("cargo test", "cargo t", "cargo nextest"), _CARGO_TEST),
    **dict.fromkeys(("cargo build", "cargo check"), _CARGO),
    "cargo clippy": _CARGO._replace(kind="lint"),
    "cargo fmt": _CARGO._replace(kind="lint", needs="--check"),
    "dotnet build": _DOTNET,
    "dotnet test": _DOTNET._replace(kind="test"),
    "rspec": Checker("test", "ruby", "-f= --format= -r= --require= -I= --seed= --order=",
                  "-e= --example=", "-t= --tag= --only-failures", idle="--init"),
    "rubocop": Checker("lint", "ruby", "-c= -f= --format=", narrowing="--only="),
    **dict.fromkeys(("phpunit", "pest", "artisan test"), Checker(
        "test", "php", "-c= --configuration= --bootstrap=", "--filter=", "--testsuite= --group=",
        idle="--list-tests --list-suites --list-groups")),
    "phpstan": Checker("types", "php", "-c= -l= --level=", verbs="analyse analyze"),
    "swift test": Checker("test", "swift", "-c=", "--filter=", "--skip=", idle="list"),
    "swift build": Checker("build", "swift", "-c="),
    "mix test": Checker("test", "elixir", "--seed=", narrowing="--only= --failed --stale"),
    "ctest": Checker("test", None, "-j= --test-dir= -C=", "-R=", "-E= -L=", idle="-N"),
    "cmake": Checker("build", None, "-j= --config= --build=", narrowing="--target=",
                     needs="--build"),
    "shellcheck": Checker("lint", "shell", "-e= -s= -S= -f="),
    "pre-commit run": Checker("lint", None, "-c= --hook-stage=", filters=True),
}  # fmt: skip

IDLE = names("--help -h -help --version -V --list --no-run --dry-run --dryRun")
TOOL_NAMES = frozenset(key.partition(" ")[0] for key in TOOLS)
_RUN_BY_NAME = (TOOL_NAMES - names("node tsx bun deno go")) | {"turbo", "nx"}
"""Tools that a package manager launches by name, as in `yarn jest`."""


# Peels off what only launches a command: `A=1`, `timeout 60`, `uv run`, `npx`.

ASSIGNMENT = lazy_pattern(r"[A-Za-z_]\w*+=")
FOLDER_FLAGS = names("-C --directory --dir --cwd --prefix --cd --chdir")
PACKAGE_FLAGS = names("--filter -F --workspace --package")
_MAX_LAYERS = 12


class _Wrapper(NamedTuple):
    verbs: str = ""
    """One of these must follow the program, if there are any."""
    valued: str = ""
    """Its flags that take a value."""
    operands: int = 0
    """How many words come before the command, as the duration does for `timeout`."""


_UV = "--with --extra --group --python -p --project --env-file --from --with-requirements --index"
_NEUTRAL = {
    **dict.fromkeys(("timeout", "gtimeout"), _Wrapper(valued="-k -s --signal", operands=1)),
    **dict.fromkeys(("time", "nohup", "exec", "command", "builtin", "unbuffer"), _Wrapper()),
    **dict.fromkeys(("nice", "stdbuf", "caffeinate"), _Wrapper(valued="-n -o -e -t")),
}
_WRAPPERS = {
    **_NEUTRAL,
    **dict.fromkeys(("env", "sudo", "cross-env"), _Wrapper(valued="-u -g --unset")),
    **dict.fromkeys(("npx", "bunx", "pnpx", "corepack"), _Wrapper(valued="-p")),
    **dict.fromkeys(("poetry", "pipenv", "pdm", "rye", "pipx", "pixi"), _Wrapper("run", "-e")),
    **dict.fromkeys(("conda", "mamba", "micromamba"), _Wrapper("run", "-n -p --name")),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _Wrapper("exec dlx x", "-w")),
    **dict.fromkeys(("bundle", "asdf", "rbenv", "pyenv", "composer"), _Wrapper("exec")),
    "uv": _Wrapper("run", _UV),
    "uvx": _Wrapper(valued=_UV),
    "mise": _Wrapper("exec x"),
    "docker-compose": _Wrapper("exec run", "-f -p -e -w -u -v --profile --env", operands=1),
    "direnv": _Wrapper("exec", operands=1),
    "rustup": _Wrapper("run", operands=1),
    "coverage": _Wrapper("run", "--source --rcfile --omit --include"),
    "dotenv": _Wrapper(valued="-e -f"),
    "xvfb-run": _Wrapper(valued="-s -n"),
    "xargs": _Wrapper(valued="-n -I -P -L -d"),
}
_UNWRAPPED = ORDINARY - {*_WRAPPERS, "python", "docker"}
"""These start most commands, and `_layer` would find that none of them wraps another."""
_LAUNCHING = names("run exec proxy test lint")
_LAUNCHED = TOOL_NAMES | TASK_RUNNERS | {*_WRAPPERS, "git", "python"}


class Unwrapped(NamedTuple):
    words: tuple[str, ...]
    env: tuple[str, ...]
    wrappers: tuple[tuple[str, ...], ...]
    folder: str
    packages: tuple[str, ...]


def is_neutral(wrapper: Sequence[str]) -> bool:
    """Whether it leaves the command's surroundings as they were, as `timeout` does."""
    return program_of(wrapper[0]) in _NEUTRAL


def unwrap(words: tuple[str, ...], folder: str) -> Unwrapped:
    if words and words[0] in _UNWRAPPED:
        return Unwrapped(words, (), (), folder, ())
    env: list[str] = []
    wrappers: list[tuple[str, ...]] = []
    packages: list[str] = []
    at = 0
    for _ in range(_MAX_LAYERS):
        while at < len(words) and ASSIGNMENT.match(words[at]):
            env.append(words[at])
            at += 1
        end, options = _layer(words, at) if at < len(words) else (at, [])
        if not at < end < len(words):
            break
        if words[at:end] != ("env",):
            wrappers.append(words[at:end])
        for flag, value in options:
            if flag in FOLDER_FLAGS:
                folder = joined(folder, value)
            elif flag in PACKAGE_FLAGS and program_of(words[at]) in (*PACKAGE_MANAGERS, "uv"):
                packages.append(value)
        at = end
    return Unwrapped(words[at:], tuple(env), tuple(wrappers), folder, tuple(packages))


def _layer(words: Sequence[str], at: int) -> tuple[int, list[tuple[str, str]]]:
    """Where the wrapper at `at` ends, which is `at` if it is none, and its options."""
    program = program_of(words[at])
    if program == "python":
        options, end = leading_options(words, ("-W", "-X"), at + 1)
        return (end if options and options[-1][0] == "-m" else at), []
    name_size = 1
    if program == "docker" and tuple(words[at + 1 : at + 2]) == ("compose",):
        program, name_size = "docker-compose", 2
    wrapper = _WRAPPERS.get(program)
    if wrapper is None:
        return _unknown_layer(words, at, program), []
    valued = names(wrapper.valued) | FOLDER_FLAGS | PACKAGE_FLAGS
    options, end = leading_options(words, valued, at + name_size)
    if program == "command" and options:
        return at, []
    if wrapper.verbs:
        verb = words[end] if end < len(words) else ""
        if verb not in wrapper.verbs.split():
            # `yarn jest` and `yarn run jest` run a tool, while `yarn test` runs a script.
            if verb == "run" and program != "npm":
                end += 1
            launches = program in PACKAGE_MANAGERS and not _RUN_BY_NAME.isdisjoint(
                words[end : end + 1]
            )
            return (end, options) if launches else (at, [])
        more, end = leading_options(words, valued, end + 1)
        options += more
    if program == "mise" and "--" in words[at : at + 12]:
        end = words.index("--", at) + 1
    return end + wrapper.operands, options


def _unknown_layer(words: Sequence[str], at: int, program: str) -> int:
    """A program that we do not know is a wrapper if a known runner follows it, or its `--`."""
    if program in ORDINARY or program in TOOL_NAMES or program in TASK_RUNNERS:
        return at
    ahead = words[at : at + 12]
    _, end = leading_options(ahead, (), 1)
    after_verb = end + 1 if not _LAUNCHING.isdisjoint(ahead[end : end + 1]) else end
    after_dashes = ahead.index("--") + 1 if "--" in ahead else end
    for start in (end, after_verb, after_dashes):
        if start < len(ahead) and program_of(ahead[start]) in _LAUNCHED:
            return at + start
    return at
