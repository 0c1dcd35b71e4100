"""Tells a check by its name where `TOOLS` does not list it: tasks, scripts and other programs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cockpit.base.text import lazy_pattern
from cockpit.model.commands import CheckKind
from cockpit.shell.command import (
    INTERPRETERS,
    ORDINARY,
    PACKAGE_MANAGERS,
    SHELLS,
    TASK_RUNNERS,
    Command,
    leading_options,
    names,
    program_of,
    split_options,
)
from cockpit.shell.coverage import UMBRELLAS, parts_of
from cockpit.shell.programs import FOLDER_FLAGS, IDLE, PACKAGE_FLAGS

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


class NamedTask(NamedTuple):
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
    # The first word that names a kind decides: `build:test` builds, and `test:build` tests.
    for part in parts:
        for kind, known in _KINDS.items():
            if part in known:
                return "types" if kind == "test" and "types" in words else kind
    if parts and parts[0] in UMBRELLAS:
        return "test" if words <= UMBRELLAS | {"all", "full", "local"} else "lint"
    return None


def is_chore(name: str) -> bool:
    """Whether a task is there to do something else, even if it runs a check on the way."""
    return not _NO_CHECK.isdisjoint(parts_of(name))


def tasks_in(command: Command) -> list[NamedTask]:
    """Those given to a task runner, be they checks or not."""
    program, words = command.program, command.words
    if program == "node" and words[1:2] and words[1].partition("=")[0] == "--run":
        return list(_run_by("npm", ("run", *words[1].split("=", 1)[1:], *words[2:])))
    return list(_run_by(program, words[1:])) if program in TASK_RUNNERS else []


def _run_by(program: str, words: Sequence[str]) -> Iterator[NamedTask]:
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
        yield NamedTask(
            kind, name, _LANGUAGES.get(program), handed_on, folder, tuple(members), siblings
        )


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


# Scripts, and programs that no table lists.

_TOOLING = names("script scripts bin tools run runtests")
_SCRIPT_OPTIONS = names("-I -r -W -X -ExecutionPolicy --import --require --loader --env-file")
_NOT_A_RUN = names("-c -e -E -n -p -l --check --eval --print")
_TEST_FOLDERS = names("test tests spec specs t __tests__ e2e")
_TEST_FILE = lazy_pattern(r"(?:^test_.*|[._-](?:test|spec)|Tests?)\.\w+$|\.t$")
_SCRIPT_LANGUAGES = {"ruby": "ruby", "php": "php", "perl": "perl", "python": "python"}
_CHECK_VERBS: dict[str, CheckKind] = {
    **dict.fromkeys(("test", "spec", "eunit", "runtest", "unittest"), "test"),
    **dict.fromkeys(("lint", "check", "analyze", "analyse", "vet", "validate"), "lint"),
    **dict.fromkeys(("typecheck", "type-check"), "types"),
    **dict.fromkeys(("build", "compile"), "build"),
}
_VERB_PREFIXES = names("clean build run xtask miri CMD")
_TESTER = lazy_pattern(r"(?:[a-z]{1,12}[-_.]?)(?:(?P<test>unit|spec|tests?)|(?P<lint>lint))")
_NOT_TESTERS = names("speedtest latest attest commitlint")
_TOOLCHAINS = names(
    "flutter dart zig stack cabal dune meson xcodebuild bazel bazelisk buck2 pants gleam crystal"
    " nim nimble forge terraform tofu deno hugo mkdocs ng astro nuxt wasm-pack R manage.py x.py"
)
_PICKS_TESTS = lazy_pattern(
    r"(?i)-.*(?:filter|name|only|grep|match|pattern|tag|skip|exclude|suite)"
)


def script_in(command: Command) -> tuple[str, tuple[str, ...]] | None:
    """The file that a command runs, by its path or through an interpreter, and its arguments."""
    program, words, at = command.program, command.words, 0
    if program in SHELLS or program in INTERPRETERS:
        start = 2 if program in ("bun", "deno") and words[1:2] == ("run",) else 1
        options, at = leading_options(words, _SCRIPT_OPTIONS, start)
        silent = {"-n", "-c"} if program in SHELLS else _NOT_A_RUN
        if at == len(words) or any(flag in silent for flag, _ in options):
            return None
    path = words[at].replace("\\", "/")
    elsewhere = path.startswith(("/tmp/", "/bin/", "/usr/", "/var/", "/private/"))
    is_file = "/" in path or (at > 0 and "." in path) or path.endswith((".ps1", ".bat", ".cmd"))
    return (path, words[at + 1 :]) if is_file and not elsewhere else None


def script_task(program: str, path: str, arguments: tuple[str, ...]) -> NamedTask | None:
    """`scripts/test.sh` and `run_tests.py` are tasks; `test_idea.py` is not."""
    folder, _, file = path.rpartition("/")
    name = file.partition(".")[0]
    parts = [part for part in parts_of(name) if part not in ("run", "all", "runner")]
    in_tests = folder.rpartition("/")[2] in _TEST_FOLDERS
    if not parts and in_tests:
        return NamedTask("test", "test", arguments=arguments)
    # A bare `python test.py` is more often a scratch file than the whole suite.
    if program in INTERPRETERS and _TOOLING.isdisjoint(parts_of(path)):
        return None
    if (len(parts) == 1 or parts[-1:] in (["test"], ["tests"])) and (kind := kind_of(name)):
        task = "test" if parts in (["tests"], ["runtests"]) else ":".join(parts)
        return NamedTask(kind, task, arguments=arguments)
    return None


def unlisted_check(command: Command) -> NamedTask | None:
    """`ruby -Itest test/a_test.rb`, `flutter test` or `swiftlint`. Its name is its runner's."""
    program, words, script = command.program, command.words, script_in(command)
    if script and program != "python" and _is_test_file(script[0]):
        interpreted = program in INTERPRETERS or program in SHELLS
        language = _SCRIPT_LANGUAGES.get(program, "js") if program in INTERPRETERS else None
        runner = f"{program if interpreted else 'script'} test"
        return NamedTask("test", runner, language, (script[0], *_selecting_words(script[1])))
    if script:
        program, words = program_of(script[0]), (script[0], *script[1])
    elif program in ORDINARY and program != "deno":
        return None
    arguments = _selecting_words(words[1:])
    verbs = [word for word in arguments if not word.startswith("-")][:2]
    if len(verbs) == 2 and verbs[0] in _VERB_PREFIXES and verbs[1] in _CHECK_VERBS:
        arguments.remove(verbs.pop(0))
    if verbs and verbs[0] in _CHECK_VERBS and not is_chore(program.replace("setup.py", "")):
        verb = verbs[0]
        # Many programs have a `check` or a `build` that has nothing to do with the code.
        if verb not in ("check", "validate", "build") or program in _TOOLCHAINS:
            arguments.remove(verb)
            return NamedTask(_CHECK_VERBS[verb], f"{program} {verb}", None, tuple(arguments))
    if not script and (named := _TESTER.fullmatch(program)) and program not in _NOT_TESTERS:
        return NamedTask("test" if named["test"] else "lint", program, None, tuple(arguments))
    return None


def _is_test_file(path: str) -> bool:
    *folders, file = path.split("/")
    return not _TEST_FOLDERS.isdisjoint(folders) and _TEST_FILE.search(file) is not None


def _selecting_words(words: Sequence[str]) -> list[str]:
    """An unknown program's operands, and those of its options that seem to pick tests."""
    kept: list[str] = []
    rest = list(reversed(words))
    while rest:
        word = rest.pop()
        if not word.startswith("-"):
            kept.append(word)
            continue
        flag, equals, value = word.replace("testing:", "testing=").partition("=")
        picks = flag in ("-n", "-k", "-t", "-m", "-p") or _PICKS_TESTS.match(flag)
        following = rest[-1] if rest and not equals and not rest[-1].startswith("-") else ""
        is_verb = following in _CHECK_VERBS and _CHECK_VERBS.keys().isdisjoint(kept)
        is_operand = is_verb or not _TEST_FOLDERS.isdisjoint(following.split("/"))
        if following and (picks or not is_operand):
            value = rest.pop()
        if picks:
            kept.append(f"--grep={value or flag}")
    return kept
