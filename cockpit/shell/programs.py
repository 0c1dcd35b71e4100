"""The programs, launchers and task runners that check code, and what their arguments mean."""

from collections.abc import Iterator, Sequence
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
    split_options,
)
from cockpit.shell.coverage import UMBRELLAS, parts_of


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
UNMISTAKABLE = TOOL_NAMES - names("node tsx bun deno go")
"""Tools that a package manager launches by name, as in `yarn jest`."""


# Peels off what only launches a command: `A=1`, `timeout 60`, `uv run`, `npx`.

ASSIGNMENT = lazy_pattern(r"[A-Za-z_]\w*+=")
FOLDER_FLAGS = names("-C --directory --dir --cwd --prefix --cd --chdir")
PACKAGE_FLAGS = names("--filter -F --workspace --package")
_MAX_LAYERS = 12


class _Wrapper(NamedTuple):
    verbs: frozenset[str] = frozenset()
    """One of these must follow the program, if there are any."""
    valued: frozenset[str] = frozenset()
    operands: int = 0


def _wrapper(verbs: str = "", valued: str = "", operands: int = 0) -> _Wrapper:
    return _Wrapper(names(verbs), names(valued) | FOLDER_FLAGS | PACKAGE_FLAGS, operands)


_UV = "--with --extra --group --python -p --project --env-file --from --with-requirements --index"
_NEUTRAL = {
    **dict.fromkeys(("timeout", "gtimeout"), _wrapper(valued="-k -s --signal", operands=1)),
    **dict.fromkeys(("time", "nohup", "exec", "command", "builtin", "unbuffer"), _wrapper()),
    **dict.fromkeys(("nice", "stdbuf", "caffeinate"), _wrapper(valued="-n -o -e -t")),
}
_WRAPPERS = {
    **_NEUTRAL,
    **dict.fromkeys(("env", "sudo", "cross-env"), _wrapper(valued="-u -g --unset")),
    **dict.fromkeys(("npx", "bunx", "pnpx", "corepack"), _wrapper(valued="-p")),
    **dict.fromkeys(("poetry", "pipenv", "pdm", "rye", "pipx", "pixi"), _wrapper("run", "-e")),
    **dict.fromkeys(("conda", "mamba", "micromamba"), _wrapper("run", "-n -p --name")),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _wrapper("exec dlx x", "-w")),
    **dict.fromkeys(("bundle", "asdf", "rbenv", "pyenv", "composer"), _wrapper("exec")),
    "uv": _wrapper("run", _UV),
    "uvx": _wrapper(valued=_UV),
    "mise": _wrapper("exec x"),
    "docker-compose": _wrapper("exec run", "-f -p -e -w -u -v --profile --env", operands=1),
    "direnv": _wrapper("exec", operands=1),
    "rustup": _wrapper("run", operands=1),
    "coverage": _wrapper("run", "--source --rcfile --omit --include"),
    "dotenv": _wrapper(valued="-e -f"),
    "xvfb-run": _wrapper(valued="-s -n"),
    "xargs": _wrapper(valued="-n -I -P -L -d"),
}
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


def unwrap(words: Sequence[str], folder: str) -> Unwrapped:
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
        if tuple(words[at:end]) != ("env",):
            wrappers.append(tuple(words[at:end]))
        for flag, value in options:
            if flag in FOLDER_FLAGS:
                folder = joined(folder, value)
            elif flag in PACKAGE_FLAGS and program_of(words[at]) in (*PACKAGE_MANAGERS, "uv"):
                packages.append(value)
        at = end
    return Unwrapped(tuple(words[at:]), tuple(env), tuple(wrappers), folder, tuple(packages))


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
    options, end = leading_options(words, wrapper.valued, at + name_size)
    if program == "command" and options:
        return at, []
    if wrapper.verbs:
        verb = words[end] if end < len(words) else ""
        if verb not in wrapper.verbs:
            # `yarn jest` runs a tool, while `yarn test` runs a script.
            if (
                program in PACKAGE_MANAGERS
                and program != "npm"
                and verb == "run"
                and end + 1 < len(words)
            ):
                end += 1
                verb = words[end]
            launches = program in PACKAGE_MANAGERS and verb in UNMISTAKABLE | {"turbo", "nx"}
            return (end, options) if launches else (at, [])
        more, end = leading_options(words, wrapper.valued, end + 1)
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


# Task runners, which are judged by the name of the task.

_KINDS: dict[CheckKind, frozenset[str]] = {
    "types": names("typecheck typechecks types tsc mypy pyright typing"),
    "lint": names("lint linter linters eslint clippy vet ruff rubocop biome checkstyle"),
    "test": names("test tests spec specs e2e unit unittest pytest jest vitest coverage runtests"),
    "build": names("build compile assemble package"),
}
_NO_CHECK = names(
    "clean install setup seed serve server start dev deploy publish release generate gen update"
    " list report open ui init reset create new add sync up down prepare teardown migrate"
)
_LANGUAGES = {
    **dict.fromkeys((*PACKAGE_MANAGERS, "turbo", "nx", "lerna", "deno"), "js"),
    **dict.fromkeys(("tox", "nox", "hatch", "poe", "invoke"), "python"),
    **dict.fromkeys(("gradle", "gradlew", "mvn", "mvnw", "sbt"), "jvm"),
    **dict.fromkeys(("rake", "rails"), "ruby"),
    "composer": "php",
}
_MANY_TASKS = names("make gmake turbo rake gradle gradlew mvn mvnw sbt task mage")
_VERBS = names("run run-script run-many affected workspaces foreach r task")
_PACKAGES = PACKAGE_FLAGS | names("--scope -pl --projects")
_VALUED = FOLDER_FLAGS | _PACKAGES | names(
    "-f --file --justfile -x --exclude-task --tests -e -s -t --target -P --concurrency --reporter"
)  # fmt: skip


class Task(NamedTuple):
    kind: CheckKind | None
    """By its name alone."""
    name: str
    language: str | None = None
    arguments: tuple[str, ...] = ()
    """What it hands on to the runner that it wraps."""
    folder: str = "."
    packages: tuple[str, ...] = ()
    siblings: tuple[str, ...] = ()
    """The other checks that the same command ran."""


def kind_of(name: str) -> CheckKind | None:
    parts = parts_of(name)
    words = set(parts)
    if words & _NO_CHECK or "=" in name or "/" in name:
        return None
    if words & UMBRELLAS and words & {"format", "fmt", "prettier", "style", "spotless"}:
        return "lint"
    if "type" in words and "check" in words:
        return "types"
    # The first telling word decides: `build:test` builds, and `test:build` tests.
    for part in parts:
        for kind, telling in _KINDS.items():
            if part in telling:
                return "types" if kind == "test" and "types" in words else kind
    if parts and parts[0] in UMBRELLAS:
        return "test" if words <= UMBRELLAS | {"all", "full", "local"} else "lint"
    return None


def is_chore(name: str) -> bool:
    """Whether a task is there to do something else, even if it runs a check on the way."""
    return not _NO_CHECK.isdisjoint(parts_of(name))


def tasks_in(program: str, words: Sequence[str]) -> list[Task]:
    """Those given to a task runner, be they checks or not."""
    if program == "node" and words[1:2] and words[1].partition("=")[0] == "--run":
        return list(_run_by("npm", ("run", *words[1].split("=", 1)[1:], *words[2:])))
    return list(_run_by(program, words[1:])) if program in TASK_RUNNERS else []


def _run_by(program: str, words: Sequence[str]) -> Iterator[Task]:
    own = list(words[: words.index("--")] if "--" in words else words)
    handed_on = tuple(words[len(own) + 1 :])
    by_name = {"npm": {"-w"}, "nx": {"-p"}}.get(program, set())
    valued = (_VALUED | by_name) - ({"-s"} if program != "nox" else set())
    options, operands = split_options(own, valued)
    flags = {flag for flag, _ in options}
    if not IDLE.isdisjoint(words) or (program in ("make", "just") and "-n" in flags):
        return
    packages = [value for flag, value in options if flag in _PACKAGES or flag in by_name]
    if program == "yarn" and operands[:1] == ["workspace"]:
        packages, operands = operands[1:2], operands[2:]
    verbs = next((at for at, word in enumerate(operands) if word not in _VERBS), len(operands))
    if "affected" in operands[:verbs]:
        handed_on += ("--changed",)
    if program == "npm" and not verbs and operands[:1] not in (["test"], ["t"]):
        return
    operands = operands[verbs:]
    named = _named(program, options, operands)
    if program == "nx":
        packages += operands[1:2] if not verbs else []
    elif program in _MANY_TASKS:
        handed_on += tuple(_narrowing(options, operands))
    elif named and named[0] in own:
        after = own[own.index(named[0]) + 1 :]
        ours = {"--", *_PACKAGES, *FOLDER_FLAGS, *by_name}
        handed_on = (*_without(after, ours), *handed_on)
    folder = next((value for flag, value in options if flag in FOLDER_FLAGS), ".")
    tasks = [(name, _kind_for(program, name, own)) for name in named[:8] if "=" not in name]
    for name, kind in tasks:
        siblings = tuple(other for other, checks in tasks if checks and other != name)
        members = packages
        if _LANGUAGES.get(program) == "jvm" and ":" in name:
            member, _, name = name.rpartition(":")
            members = [*packages, member.rpartition(":")[2]] if member else packages
        yield Task(kind, name, _LANGUAGES.get(program), handed_on, folder, tuple(members), siblings)


def _named(program: str, options: list[tuple[str, str]], operands: list[str]) -> list[str]:
    chooser = {"tox": ("-e",), "nox": ("-s",), "nx": ("-t", "--target")}.get(program, ())
    chosen = [name for flag, value in options if flag in chooser for name in value.split(",")]
    if program in ("tox", "nox"):
        return chosen or ["test"]
    if program in ("make", "gmake") and all("=" in word or word.isdigit() for word in operands):
        return ["build"]
    if program == "npm" and operands[:1] == ["t"]:
        return ["test"]
    return chosen or (operands if program in _MANY_TASKS else operands[:1])


def _kind_for(program: str, name: str, words: list[str]) -> CheckKind | None:
    if program == "tox" and name.startswith(("py3", "py2", "3.")):
        return "test"
    if program in ("make", "gmake") and name == "all":
        return "build"
    if _LANGUAGES.get(program) == "jvm":
        # In Maven and Gradle, the later phases run the tests unless told not to.
        skips = any(word.startswith(("-DskipTests", "-Dmaven.test.skip", "-x")) for word in words)
        if name.rpartition(":")[2] in ("build", "package", "install", "verify", "check"):
            return "build" if skips else "test"
        if "compile" in name.lower() or name == "testClasses":
            return "build"
    return kind_of(name)


def _narrowing(options: list[tuple[str, str]], operands: list[str]) -> Iterator[str]:
    for flag, value in options:
        if flag in ("--tests", "-Dtest", "-Dit.test"):
            yield f"--grep={value}"
    for name, equals, value in (word.partition("=") for word in operands):
        if equals and not names("test tests args pkg run file filter k").isdisjoint(parts_of(name)):
            yield f"--grep={value}"


def _without(words: list[str], flags: set[str]) -> Iterator[str]:
    skip = False
    for word in words:
        if not skip and word.partition("=")[0] not in flags:
            yield word
        skip = not skip and word in flags
