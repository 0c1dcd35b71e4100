"""What a check's result says about other checks, and about files."""

from fnmatch import fnmatchcase

from cockpit.base.text import lazy_pattern
from cockpit.model.commands import Check
from cockpit.shell.command import names, within

UMBRELLAS = names("check checks ci verify validate")
"""Tasks that run several kinds of check."""
_PARTS = lazy_pattern(r"[A-Z]?[a-z0-9]++|[A-Z]++")
_FILTER_PREFIX = lazy_pattern(r".*(?:::|[~=/])|^\^")
_SEPARATOR = lazy_pattern(r"::|[/\[]")
_LANGUAGES = {
    "python": names("py pyi pyx"),
    "js": names("js jsx mjs cjs ts tsx mts cts vue svelte astro css scss"),
    "go": names("go"),
    "rust": names("rs"),
    "jvm": names("java kt kts scala groovy"),
    "dotnet": names("cs fs vb"),
    "ruby": names("rb rake"),
    "php": names("php"),
    "swift": names("swift"),
    "elixir": names("ex exs"),
}
_COMPILED = names("go rust jvm dotnet swift")
_BUILDS_TO_TEST = names("xcodebuild zig stack cabal dune meson bazel gleam forge")
_TEST_FOLDERS = {
    "python": ("tests", "test"),
    "ruby": ("spec",),
    "php": ("tests",),
    "": ("tests", "test", "spec", "t"),
}
_PLAIN_NAMES = names(
    "test tests spec lint build compile typecheck type types check tsc run all full ci fix coverage"
    " cov race verbose"
)
_EVERYTHING = names("all full")
_BROWSER_RUNNERS = names("playwright cypress")
_ALSO_DOES = {"pytest": "unittest", "cargo build": "cargo check"}
_USUAL_LINTERS = ("ruff", "eslint", "biome", "golangci-lint", "cargo clippy", "rubocop", "oxlint")


def covers(passed: Check, failed: Check) -> bool:
    """Whether the first run included all that the second did. Set-up is not compared."""
    return (
        passed.tree == "working"
        and failed.tree != "outside"
        and _does_the_job(passed, failed)
        and _spans(passed, failed)
        and set(failed.extras) <= set(passed.extras)
        and (passed.kind != failed.kind == "build" or _selects(passed.selectors, failed.selectors))
    )


def overlaps(one: Check, other: Check) -> bool:
    """Whether two runs could have met the same test, and not only one of the same name."""
    if one.language and other.language and one.language != other.language:
        return False
    if one.packages and other.packages:
        return not set(one.packages).isdisjoint(other.packages)
    for named, placed in ((one, other), (other, one)):
        if named.packages and placed.folder:
            return _in_packages(placed.folder, named.packages)
    return any(_holds(a, b) or _holds(b, a) for a in _areas(one) for b in _areas(other))


def runs_test(check: Check, failed: Check, name: str, file: str) -> bool:
    """Whether a narrower run took in one test of a failed run. `file` is "" if not known."""
    wanted = failed._replace(selectors=())
    if file:
        folder = file.rpartition("/")[0]
        wanted = wanted._replace(targets=(file if check.recursive else folder,))
    elif named := [each for each in check.targets if name.startswith(each.split("/")[-1] + ".")]:
        wanted = wanted._replace(targets=tuple(named))  # the test's namespace is its project
    if not covers(check._replace(selectors=()), wanted):
        return False
    if any(each.startswith("-") for each in check.selectors):
        return False
    return not check.selectors or any(_names(each, name) for each in _alternatives(check.selectors))


def _names(selector: str, test: str) -> bool:
    """A test's id or an anchored pattern names it whole. Any other filter may name a part."""
    word = _FILTER_PREFIX.sub("", selector)
    if "::" in selector or word.endswith("$"):
        return word.strip("^$") in _SEPARATOR.split(test)
    return not _is_expression(word) and word in test


def _is_expression(selector: str) -> bool:
    return "(" in selector or "not " in selector or " and " in selector


def is_same_job(one: Check, other: Check) -> bool:
    """Whether two runs differ only in options that point the runner at its settings."""
    own = [[s for s in each.selectors if not s.startswith("--config")] for each in (one, other)]
    alike = (one.runner, one.targets, own[0]) == (other.runner, other.targets, own[1])
    return alike and one.selectors != other.selectors and overlaps(one, other)


def reaches(check: Check, path: str) -> bool:
    """Whether the check could exercise a file of the repo. See also `is_narrow`."""
    if check.tree != "working" or not _in_packages(path, check.packages):
        return False
    extension = path.rpartition(".")[2]
    language = next((name for name, known in _LANGUAGES.items() if extension in known), None)
    if language and check.language and language != check.language:
        return False
    # A test may import anything in its package, but a linter reads only what it is given.
    if check.kind == "lint" and check.targets:
        return any(_holds(target, path) for target in check.targets)
    return within(path, _package(check)) or any(_holds(target, path) for target in check.targets)


def is_narrow(check: Check) -> bool:
    """Whether it ran only a part of the package, or packages, that it ran in."""
    return bool(check.selectors) or not check.recursive or _areas(check) != (_package(check),)


def is_umbrella(check: Check) -> bool:
    return check.runner.removeprefix("task:") in UMBRELLAS


def parts_of(name: str) -> list[str]:
    return [part.lower() for part in _PARTS.findall(name)]


def _test_folders(check: Check) -> tuple[str, ...]:
    return _TEST_FOLDERS.get(check.language or "", ()) if check.kind == "test" else ()


def _package(check: Check) -> str:
    """`cd tests && pytest` tests the package that holds that folder."""
    parent, _, name = check.folder.rpartition("/")
    return parent if name in _test_folders(check) else check.folder


def _areas(check: Check) -> tuple[str, ...]:
    package = _package(check)
    whole = any(f"{package}/{name}".lstrip("/") in check.targets for name in _test_folders(check))
    return (package,) if whole or not check.targets else check.targets


def _holds(area: str, path: str) -> bool:
    return within(path, area) or ("*" in area and fnmatchcase(path, area))


def _in_packages(path: str, packages: tuple[str, ...]) -> bool:
    """A member's name is matched to a folder's: `@shop/core` and `shop-core` to `core`."""
    for package in packages:
        name = package.strip(".{}^/").rpartition("/")[2]
        if package.startswith("!"):
            return not _in_packages(path, (package.lstrip("!"),))
        for folder in path.split("/"):
            if fnmatchcase(folder, name) or name.endswith(("-" + folder, "_" + folder)):
                return True
    return not packages


def _spans(passed: Check, failed: Check) -> bool:
    wanted = _areas(failed)
    if passed.packages and not set(failed.packages or ("",)) <= set(passed.packages):
        named = all(area and _in_packages(area, passed.packages) for area in wanted)
        if failed.packages or not named:
            return False
    if failed.packages and passed.folder and not passed.packages and not is_narrow(passed):
        in_member = all(_in_packages(passed.folder, (each,)) for each in failed.packages)
        return in_member or within(failed.folder, passed.folder)
    areas = _areas(passed)
    if not passed.recursive:
        return not failed.recursive and set(wanted) <= set(areas)
    return all(any(_holds(area, each) for area in areas) for each in wanted)


def _task_words(check: Check) -> set[str] | None:
    family, _, name = check.runner.partition(":")
    return set(parts_of(name)) if family == "task" else None


def _does_the_job(passed: Check, failed: Check) -> bool:
    if passed.language and failed.language and passed.language != failed.language:
        return False
    if (passed.kind, failed.kind) == ("build", "test") and passed.language == "jvm":
        return False  # the same task, told to skip its tests
    # A task's kind can differ between runs, when only one shows what the task stands for.
    if failed.runner in passed.includes or (
        passed.runner == failed.runner and failed.runner.startswith(("task:", "script:"))
    ):
        return True
    ours, theirs = _task_words(passed), _task_words(failed)
    general = ours is not None and ours <= _PLAIN_NAMES | UMBRELLAS
    if passed.kind != failed.kind:
        language = passed.language or failed.language
        compiles = passed.kind == "test" or passed.runner in ("go vet", "cargo clippy")
        tool = passed.runner.partition(" ")[0]
        one_tool = tool in _BUILDS_TO_TEST and failed.runner.partition(" ")[0] == tool
        return failed.kind == "build" and compiles and (language in _COMPILED or one_tool)
    if passed.runner == failed.runner:
        return True
    if (ours is None) != (theirs is None) and _name_one_test_file(passed, failed):
        return True
    if theirs is not None:
        if ours == {"test"} and _is_part_of_test(theirs, failed.language):
            return True
        # `test` may leave out `test:e2e`, but `test:all` does not; `check` is more than any one.
        whole = failed.kind == "test" and theirs & _EVERYTHING
        if whole or not theirs <= _PLAIN_NAMES or theirs <= UMBRELLAS:
            return ours is not None and general and bool(ours & _EVERYTHING)
        return general if ours is not None else _is_wrapped_plainly(passed)
    if ours is not None:
        return failed.runner in ours or (general and _is_wrapped_plainly(failed))
    return _ALSO_DOES.get(passed.runner) == failed.runner


def _name_one_test_file(one: Check, other: Check) -> bool:
    """A task that is handed a file of tests runs it with the runner that the file is for."""
    files = {each for each in one.targets if "." in each.rpartition("/")[2]}
    return one.kind == "test" and not files.isdisjoint(other.targets)


def _is_part_of_test(task: set[str], language: str | None) -> bool:
    """Rake's `test` takes in every `test:NAME` that needs no browser."""
    by_rake = language == "ruby" and task.isdisjoint(("system", "e2e", *_EVERYTHING))
    return task == {"test", "unit"} or (by_rake and "test" in task)


def _is_wrapped_plainly(check: Check) -> bool:
    """Whether a task called just `test` or `lint` can be taken to run this tool."""
    if check.kind == "lint":
        return check.runner in _USUAL_LINTERS
    return not check.runner.startswith("own:") and check.runner.split()[0] not in _BROWSER_RUNNERS


def _selects(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    """Each flag takes tests away, while each name adds some."""
    if any(each.startswith("-") and each not in theirs for each in ours):
        return False
    picked, wanted = _alternatives(ours), _alternatives(theirs)
    if not picked:
        return True
    return bool(wanted) and all(any(_picks(each, name) for each in picked) for name in wanted)


def _alternatives(selectors: tuple[str, ...]) -> list[str]:
    found = []
    for selector in selectors:
        if not selector.startswith("-"):
            grouped = _is_expression(selector)
            found += [selector] if grouped else selector.replace(" or ", "|").split("|")
    return found


def _picks(ours: str, theirs: str) -> bool:
    if ours == theirs or theirs.startswith((ours + "::", ours + "[", ours + ".")):
        return True
    plain = not any(mark in theirs for mark in ("(", "|", "not "))
    return plain and ours.isidentifier() and ours in theirs
