"""What is particular to one runner. Its results are read by their shape without any of this."""

from typing import NamedTuple

from cockpit.shell.output import Shape, Sign, error_in, holds, signs_in


class Runner(NamedTuple):
    cues: str = ""
    """Split by `|`. One of these in a task's output shows that the task called this runner."""
    errors: tuple[str, ...] = ()
    """Where its useful error line is, best first. A group, if there is one, holds the text."""
    shapes: tuple[Shape, ...] = ()
    once: bool = False
    """Whether it sums up once, so that no failure can follow a passing summary."""
    silent: bool = False
    """Whether it prints nothing when it passes, and always something when it fails."""


_ONCE, _SILENT = Runner(once=True), Runner(silent=True)
_GO = Runner(
    ".go:",
    (
        r"(?:vet: )?(\S+\.go:\d+:(?:\d+:)? (?!too many errors|: #).+)",
        r"panic: .+",
        r"[ \t]+Error: +\t(.+(?:\n[ \t]+\t.+){0,2})",
        r" *--- FAIL: .+\n +(\S+\.go:\d+: .+)",
        r" +(\S+\.go:\d+: .+)\n(?: {8}.*\n){0,20} *--- FAIL",
        r"# .+\n(?!.*warning: )(.+)(?=\n(?:.*\n){0,9}FAIL)",
        r"(.+)\nFAIL\s.*\[setup failed\]",
    ),
)
_BIOME = r"(?: at )?(\S+?)(?::\d+)? (?:lint|parse|format|assist|organize).* ━+\n\n +[×✖] "
_UNFORMATTED = r"(?:Would reformat:|would reformat|\[warn\]) (\S+\.\w+)$|.+\n *--> (\S+\.pyi?):"
_FORMATTER = Runner(
    "eformat|[warn] ",
    (r"\[error\] (.+)", r"\d+ files? would be reformatted.*|\[warn\] Code style .+"),
    (Shape("eformat|[warn] ", "failed", "code", "item", _UNFORMATTED),),
    once=True,
)

RUNNERS = {
    **dict.fromkeys(("pytest", "unittest", "mypy", "pyright", "ruff", "vitest", "phpunit"), _ONCE),
    **dict.fromkeys(("tsc", "flake8", "shellcheck"), _SILENT),
    **dict.fromkeys(("go build", "go vet", "golangci-lint"), _GO._replace(cues="", silent=True)),
    **dict.fromkeys(("ruff format", "prettier"), _FORMATTER),
    "go test": _GO,
    "gofmt": Runner(
        shapes=(Shape(".go", "failed", "code", "item", r"(?:diff )?(\S+\.go)(?:\.orig .+)?$"),),
        silent=True,
    ),
    "jest": Runner(
        "  ● ",
        (
            r" +(SyntaxError: .+)",
            r"  ● (?!Console).+\n\n +(expect\(.+\n\n +Expected.+\n +Received.+|\S.+)",
        ),
        once=True,
    ),
    "node --test": Runner(
        "  error: ", (r"# (\w+Error: .+)", r" +error: (?:\|-\n +)?(.+)"), once=True
    ),
    "bun test": Runner(
        "(fail)|# Unhandled error",
        (
            r"error: (expect\(.+\n\nExpected.+\nReceived.+)",
            r"((?:\w*Error|error): .+)(?:\n(?!\w*[eE]rror: ).*){0,40}?\n(?:\(fail\)|✗|-{20})",
            r"# Unhandled error between tests(?:\n.*){0,12}?\n((?:\w*Error|error): .+)",
        ),
        (Shape("# Unhandled", "failed", "tests", "item", "# Unhandled error between tests"),),
    ),
    "eslint": Runner(
        "  error ",
        (
            r"(?:\S*/)?([^\s/]+)\n(?: +\d+:\d+ +warning .+\n){0,20} +(\d+:\d+ +error .+)",
            r" +(\d+:\d+ +error .+)",
        ),
        silent=True,
    ),
    "biome": Runner(
        " ━━━",
        (r"(?: at )?(\S+ [^\s━]+) [^━\n]*━+\n\n +[×✖] (.+)",),
        (Shape("━", "failed", "code", "item", _BIOME),),
    ),
    "next": Runner(
        "(Static)|(SSG)|(Dynamic)|Type error: ",
        (r"Type error: .+",),
        (Shape("  (", "passed", "code", "verdict", r"[○●ƒ] +\((?:Static|SSG|Dynamic)\).+"),),
    ),
    "maven": Runner("[ERROR]   ", (r"\[ERROR\]   (\w+\.\w+.+)",)),
    "gradle": Runner(
        "> Task ",
        (r"\S+: error: .+|e: .+", r"\S.* > .+ FAILED\n +(.+)", r"\* What went wrong:\n(.+)"),
        (Shape("NO-SOURCE", "empty", "tests", "verdict", "> Task :test NO-SOURCE"),),
    ),
    "rspec": Runner(
        "Failure/Error",
        (r"(\w+Error:\n +.+)", r" +Failure/Error: .+\n\n +(.+(?:\n +got: .+)?)"),
        once=True,
    ),
}


_UNKNOWN = Runner()
_WITH_CUES = tuple(dict.fromkeys(each for each in RUNNERS.values() if each.cues))
_WITH_SHAPES = tuple(each for each in _WITH_CUES if each.shapes)


def runner_named(name: str) -> Runner:
    return RUNNERS.get(name, _UNKNOWN)


def signs_for(text: str, *names: str) -> list[Sign]:
    """`signs_in`, with the shapes of the runners that printed the text."""
    runners = _runners_in(text, names, _WITH_SHAPES)
    return list(signs_in(text, tuple(shape for each in runners for shape in each.shapes)))


def error_for(text: str, failures: list[Sign], *names: str) -> str | None:
    """`error_in`, with the patterns of the runners that printed the text."""
    patterns = [pattern for each in _runners_in(text, names, _WITH_CUES) for pattern in each.errors]
    return error_in(text, failures, patterns)


def _runners_in(text: str, names: tuple[str, ...], among: tuple[Runner, ...]) -> list[Runner]:
    """The runners that were named, and those that a task or a hook called, going by its output."""
    seen = [each for each in among if holds(text, each.cues)]
    return list(dict.fromkeys((*(RUNNERS[name] for name in names if name in RUNNERS), *seen)))
