"""Tells a check by the shape of its command line, where no table knows the program."""

from collections.abc import Sequence

from cockpit.base.text import lazy_pattern
from cockpit.model.commands import CheckKind
from cockpit.shell.command import INTERPRETERS, ORDINARY, SHELLS, leading_options, names, program_of
from cockpit.shell.coverage import parts_of
from cockpit.shell.programs import Task, is_chore, kind_of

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
_PICKS_TESTS = lazy_pattern(
    r"(?i)-.*(?:filter|name|only|grep|match|pattern|tag|skip|exclude|suite)"
)


def script_in(program: str, words: Sequence[str]) -> tuple[str, tuple[str, ...]] | None:
    """The file that a command runs, by its path or through an interpreter, and its arguments."""
    at = 0
    if program in SHELLS or program in INTERPRETERS:
        start = 2 if program in ("bun", "deno") and tuple(words[1:2]) == ("run",) else 1
        options, at = leading_options(words, _SCRIPT_OPTIONS, start)
        silent = {"-n", "-c"} if program in SHELLS else _NOT_A_RUN
        if at == len(words) or any(flag in silent for flag, _ in options):
            return None
    path = words[at].replace("\\", "/")
    elsewhere = path.startswith(("/tmp/", "/bin/", "/usr/", "/var/", "/private/"))
    is_file = "/" in path or (at > 0 and "." in path) or path.endswith((".ps1", ".bat", ".cmd"))
    return (path, tuple(words[at + 1 :])) if is_file and not elsewhere else None


def script_task(program: str, path: str, arguments: tuple[str, ...]) -> Task | None:
    """`scripts/test.sh` and `run_tests.py` are tasks; `test_idea.py` is not."""
    folder, _, file = path.rpartition("/")
    name = file.partition(".")[0]
    parts = [part for part in parts_of(name) if part not in ("run", "all", "runner")]
    in_tests = folder.rpartition("/")[2] in _TEST_FOLDERS
    if not parts and in_tests:
        return Task("test", "test", arguments=arguments)
    # A bare `python test.py` is more often a scratch file than the whole suite.
    if program in INTERPRETERS and _TOOLING.isdisjoint(parts_of(path)):
        return None
    if (len(parts) == 1 or parts[-1:] in (["test"], ["tests"])) and (kind := kind_of(name)):
        task = "test" if parts in (["tests"], ["runtests"]) else ":".join(parts)
        return Task(kind, task, arguments=arguments)
    return None


def shaped_check(program: str, words: Sequence[str]) -> Task | None:
    """`ruby -Itest test/a_test.rb`, `flutter test` or `swiftlint`. Its name is its runner's."""
    script = script_in(program, words)
    if script and program != "python" and _is_test_file(script[0]):
        interpreted = program in INTERPRETERS or program in SHELLS
        language = _SCRIPT_LANGUAGES.get(program, "js") if program in INTERPRETERS else None
        runner = f"{program if interpreted else 'script'} test"
        return Task("test", runner, language, (script[0], *_picking(script[1])))
    if script:
        program, words = program_of(script[0]), (script[0], *script[1])
    elif program in ORDINARY and program != "deno":
        return None
    arguments = _picking(words[1:])
    verbs = [word for word in arguments if not word.startswith("-")][:2]
    if len(verbs) == 2 and verbs[0] in _VERB_PREFIXES and verbs[1] in _CHECK_VERBS:
        arguments.remove(verbs.pop(0))
    if verbs and verbs[0] in _CHECK_VERBS and not is_chore(program.replace("setup.py", "")):
        kind = _CHECK_VERBS[verbs[0]]
        # Many programs have a `check` or a `build` that has nothing to do with the code.
        if (
            kind == "test"
            or verbs[0] not in ("check", "validate", "build")
            or program in _TOOLCHAINS
        ):
            arguments.remove(verbs[0])
            return Task(kind, f"{program} {verbs[0]}", None, tuple(arguments))
    if not script and (named := _TESTER.fullmatch(program)) and program not in _NOT_TESTERS:
        return Task("test" if named["test"] else "lint", program, None, tuple(arguments))
    return None


_NOT_TESTERS = names("speedtest latest attest commitlint")
_TOOLCHAINS = names(
    "flutter dart zig stack cabal dune meson xcodebuild bazel bazelisk buck2 pants gleam crystal"
    " nim nimble forge terraform tofu deno hugo mkdocs ng astro nuxt wasm-pack R manage.py x.py"
)


def _is_test_file(path: str) -> bool:
    *folders, file = path.split("/")
    return not _TEST_FOLDERS.isdisjoint(folders) and _TEST_FILE.search(file) is not None


def _picking(words: Sequence[str]) -> list[str]:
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
