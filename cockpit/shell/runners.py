"""How each runner's output reads. Every pattern is matched at the start of a line."""

from typing import NamedTuple

from cockpit.model.commands import CheckKind


class Runner(NamedTuple):
    kind: CheckKind
    language: str | None
    cues: tuple[str, ...]
    """A task's output is not read as this runner's unless it holds one of these."""
    failed: str = ""
    """Its own verdict that the run failed. This beats an exit status of 0."""
    passed: str = ""
    failing: str = ""
    """A line about one failure, whose name is the last group that matched."""
    errors: tuple[str, ...] = ()
    """The useful error line, best first. A group, if there is one, holds the text."""
    empty: str = ""
    """Its word that there was nothing to run."""
    whole: bool = True
    """Whether `passed` speaks for the whole run, and not for one package or part of it."""
    silent: bool = False
    """Whether it prints nothing when it passes, and always something when it fails."""


SOME = r"[1-9]\d*"


# Python's runners.

_TIME = r" in \d[\d.]*s"
_PYTHON_ERROR = r"[\w.]*(?:Error|Exception|Exit)\b(?::.*|$)"

_PYTHON = {
    "pytest": Runner(
        "test",
        "python",
        (".py", " passed", " failed", " error", "no tests ran", " deselected"),
        failed=rf"=* ?(?:\d+ \w+, )*{SOME} (?:failed|errors?)(?:, \d+ [\w ]+)*{_TIME}.*"
        r"|(?:FAIL Required test coverage|ERROR: Coverage failure|!+ Interrupted: \d+ error).*"
        r"|ImportError while loading conftest.*",
        passed=rf"=* ?{SOME} passed(?:, \d+ (?!failed|error)[\w ]+)*{_TIME}.*",
        failing=r"(?:FAILED|ERROR) (\S+\.py(?:::\S.*?)?)(?: - .*)?$"
        r"|(\S+\.py::\S.*?) (?:FAILED|ERROR)\b",
        errors=(
            r"E +((?:Syntax|Indentation)Error: .+)",
            r"E {2,}(\S.*)",
            r"(?:FAILED|ERROR) \S+\.py.*? - (.+)",
            r"FAIL Required .+",
        ),
        empty=rf"=* ?(?:no tests ran"
        rf"|\d+ (?:deselected|skipped)(?:, \d+ (?:desel|skip|warn)\w+)*){_TIME}.*",
    ),
    "unittest": Runner(
        "test",
        "python",
        ("\nRan ", "FAILED (", "FAIL: ", "ERROR: "),
        failed=r"FAILED \((?:failures|errors|unexpected successes)=.+",
        passed=rf"Ran {SOME} tests?{_TIME}\n+OK\b.*",
        failing=r"(?:FAIL|ERROR): \w+ \(([\w.]+)\)",
        errors=(rf"(?!ImportError: Failed to import test){_PYTHON_ERROR}",),
        empty=r"Ran 0 tests.*|NO TESTS RAN.*",
    ),
    "mypy": Runner(
        "types",
        "python",
        ("Success: ", ": error: ", "(checked "),
        failed=rf"Found {SOME} errors? in \d+ files? \(.+",
        passed=r"Success: no issues found.+",
        failing=r"(\S+\.pyi?:\d+)(?::\d+)?: error: ",
        errors=(r"\S+\.pyi?(?::\d+){0,2}: error: .+",),
    ),
    "pyright": Runner(
        "types",
        "python",
        (" warning", " - error: "),
        rf"{SOME} errors?, \d+ warnings?, .+",
        r"0 errors, \d+ warnings?, .+",
        r" +(\S+:\d+):\d+ - error: ",
        (r" +(\S+ - error: .+)",),
    ),
    "ruff": Runner(
        "lint",
        "python",
        ("All checks", ".py", " fixed, "),
        failed=rf"Found {SOME} errors?(?:\.| \(\d+ fixed, {SOME} remaining\)\.)$",
        passed=r"All checks passed!|Found \d+ errors? \(\d+ fixed, 0 remaining\)\.",
        failing=r"(\S+\.pyi?:\d+):\d+: (?:[A-Z]+\d+|[a-z-]+:) | *--> (\S+\.pyi?:\d+):\d+",
        errors=(r"\S+\.pyi?:\d+:\d+: .+", r"(\S.+)\n *--> \S+\.py"),
    ),
    "ruff format": Runner(
        "lint",
        "python",
        ("formatted", "Would reformat"),
        r"\d+ files? would be reformatted.*",
        r"\d+ files? already formatted$",
        r"Would reformat: (.+)| *--> (\S+\.pyi?):",
        (r"Would reformat: .+",),
    ),
}


# JavaScript's and TypeScript's runners.

_JS_ERROR = r" *(\w*Error(?: \[\w+\])?: .+)"

_JAVASCRIPT = {
    "jest": Runner(
        "test",
        "js",
        ("Tests: ", "Suites: ", "●", "No tests found", "Jest: "),
        failed=rf"(?:Tests|Test Suites): +{SOME} failed.*|Jest: .*threshold.* not met.*",
        passed=rf"Test Suites: +(?:\d+ skipped, )?{SOME} passed.*(?:\nTests: .*)?",
        failing=r"FAIL (\S+).*\n +● Test suite failed|  ● (?!Console|Test suite|Valid|Deprec)(.+)",
        errors=(
            r" +(SyntaxError: .+)",
            r"  ● (?!Console).+\n\n +(expect\(.+\n\n +Expected.+\n +Received.+|\S.+)",
        ),
        empty=r"No tests found.*|Tests: +\d+ skipped, \d+ total",
    ),
    "vitest": Runner(
        "test",
        "js",
        ("Tests  ", "Test Files", "FAIL  ", "No test files", "Errors  "),
        failed=rf" *(?:Tests|Test Files)  +{SOME} failed.*| +Errors  +{SOME} errors?$",
        passed=rf" *Test Files  +{SOME} passed.*(?:\n +Tests  .*)?",
        failing=r" *FAIL  +(\S.*?)(?: \[ .*)?$",
        errors=(r" *FAIL  .+\n(\w*Error\b.+)", _JS_ERROR),
        empty=r"No test files found.*| *Tests  +\d+ skipped \(.*",
    ),
    "mocha": Runner(
        "test",
        "js",
        (" passing", " failing", "during run", "No test files"),
        failed=rf" +{SOME} failing$| Exception during run: .+",
        passed=rf" +{SOME} passing \(.+",
        failing=r"  \d+\) (.+(?:\n {7,}\S.*){0,5}):\n",
        errors=(r" Exception during run: (.+Error.+)", _JS_ERROR),
        empty=r" +0 passing \(.+|Error: No test files found.*",
        whole=False,
    ),
    "node --test": Runner(
        "test",
        "js",
        ("# pass", "# fail", "ℹ ", "not ok "),
        failed=rf"[#ℹ] (?:fail|cancelled) {SOME}$",
        passed=rf"[#ℹ] pass {SOME}\n[#ℹ] fail 0$",
        failing=r" *not ok \d+ - (.+)| *✖ (?!failing tests)(.+) \([\d.]+ms\)",
        errors=(r"# (\w+Error: .+)", r" +error: (?:\|-\n +)?(.+)", _JS_ERROR),
        empty=r"[#ℹ] pass 0$",
    ),
    "bun test": Runner(
        "test",
        "js",
        (" pass\n", " fail", "(fail)", "✗", "bun test", " error"),
        failed=rf" *{SOME} fail$| {SOME} errors?$(?=\n.*(?:expect|Ran ))|{SOME} tests? failed:$"
        r"|# Unhandled error between tests",
        passed=rf" *{SOME} pass\n(?: *\d+ (?:skip|todo|filtered out)\n)* *0 fail$"
        rf"| *0 fail$(?=\n *{SOME} expect\(\) calls\nRan )",
        failing=r"(?:\(fail\)|✗) (.+?)(?: \[[\d.]+m?s\])?$",
        errors=(
            r"error: (expect\(.+\n\nExpected.+\nReceived.+)",
            r"((?:\w*Error|error): .+)(?:\n(?!\w*[eE]rror: ).*){0,40}?\n(?:\(fail\)|✗|-{20})",
            r"# Unhandled error between tests(?:\n.*){0,12}?\n((?:\w*Error|error): .+)",
            r"error: Cannot find .+",
        ),
        empty=r"(?:error: )?(?:No tests found|0 test files|The following filters did not"
        r"|regex .* matched 0).*"
        r"| *0 pass$",
    ),
    "playwright test": Runner(
        "test",
        "js",
        (" passed (", " failed\n", " › "),
        failed=rf"  {SOME} failed$",
        passed=rf"  {SOME} passed \(.+",
        failing=r"  \d+\) (.+ › .+?)[ ─]*$",
        errors=(_JS_ERROR,),
        empty=r"Error: No tests found.*",
        whole=False,
    ),
    "bundler": Runner(
        "build",
        "js",
        ("compile", "built in", "Bundled", "uild", "(Static)"),
        failed=r"Failed to compile\.|error during build:|> Build (?:error occurred|failed).*",
        passed=r"✓ built in .+|Bundled \d+ modules? in .+|[○●ƒ] +\((?:Static|SSG|Dynamic)\).+",
        errors=(r"Type error: .+", r"error during build:\n(.+)", _JS_ERROR),
        whole=False,
    ),
    "tsc": Runner(
        "types",
        "js",
        ("error TS", "Found "),
        failed=rf"Found {SOME} errors?(?: in .+|\. Watching.+)",
        failing=r"(\S.*?[(:]\d+)[,:]\d+(?:\):| -) error TS\d+|error (TS\d+): ",
        errors=(r".*error TS\d+: .+",),
        silent=True,
    ),
    "eslint": Runner(
        "lint",
        "js",
        (" problem", "  error ", "ESLint"),
        failed=rf"✖ \d+ problems? \({SOME} errors?.+|ESLint found too many warnings.+",
        passed=r"✖ \d+ problems? \(0 errors.+|✔ No ESLint warnings or errors",
        failing=r"(\S.*)\n(?: +\d+:\d+ +warning .+\n){0,20} +\d+:\d+ +error ",
        errors=(
            r"(?:\S*/)?([^\s/]+)\n(?: +\d+:\d+ +warning .+\n){0,20} +(\d+:\d+ +error .+)",
            r" +(\d+:\d+ +error .+)",
        ),
        whole=False,
        silent=True,
    ),
    "biome": Runner(
        "lint",
        "js",
        ("Checked ", "━", "× "),
        failed=rf"Found {SOME} errors?\.$| +[×✖] Some (?:errors|warnings) were emitted.+",
        passed=rf"Checked {SOME} files? in .+",
        failing=r"(?: at )?(\S+?)(?::\d+)? (?:lint|parse|format|assist|organize).* ━+\n\n +[×✖] ",
        errors=(r"(?: at )?(\S+ [^\s━]+) [^━\n]*━+\n\n +[×✖] (.+)",),
        whole=False,
    ),
    "prettier": Runner(
        "lint",
        "js",
        ("[warn]", "Prettier"),
        r"\[warn\] Code style issues .+",
        r"All matched files use Prettier.+",
        r"\[warn\] (\S+\.\w+)$",
        (r"\[error\] (.+)",),
    ),
}


# Go's and Rust's runners.

_GO_PLACE = r"(?:vet: )?(\S+\.go:\d+):(?:\d+: .+| .+ \(\w+\)$)"
_GO_ERROR = r"(?:vet: )?(\S+\.go:\d+:(?:\d+:)? (?!too many errors|: #).+)"
_GO_BUILD = Runner(
    "build", "go", (".go:", " issue"), failing=_GO_PLACE, errors=(_GO_ERROR,), silent=True
)
_RUST_ERROR = r"error(?:\[E\d+\])?: (?!could not compile|test failed|aborting).+"
_CARGO_BUILD = Runner(
    "build",
    "rust",
    ("Finished ", "could not compile", ".rs:"),
    failed=r"error: could not compile .+",
    passed=r" *Finished .+",
    failing=r"error(?:\[E\d+\])?: .+\n *--> (\S+:\d+):\d+",
    errors=(_RUST_ERROR,),
)

_GO_AND_RUST = {
    "go test": Runner(
        "test",
        "go",
        ("FAIL", "\nok ", "--- PASS", "[no test", "DONE ", ".go:"),
        failed=r"FAIL(?:\s+\S+\s+(?:[\d.]+s|\[\w+ failed\]))?$|DONE \d+ tests.* \d+ (?:fail|err).*",
        passed=r"ok +\t? *\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run).*|DONE [1-9]\d* tests.*"
        r"| *--- PASS: .+\nPASS$",
        failing=rf" *--- FAIL: (\S+)|=== FAIL: \S+ (\S+)|{_GO_PLACE}",
        errors=(
            _GO_ERROR,
            r"panic: .+",
            r"\s+Error: +\t(.+(?:\n\s+\t.+){0,2})",
            r" *--- FAIL: .+\n +(\S+\.go:\d+: .+)",
            r" +(\S+\.go:\d+: .+)\n(?: {8}.*\n){0,20} *--- FAIL",
            r" *(--- FAIL: \S+)",
            r"# .+\n(?!.*warning: )(.+)",
            r"(.+)\nFAIL\s.*\[setup failed\]",
        ),
        empty=r"(?:ok|\?) .*\[no (?:tests to run|test files)\].*",
        whole=False,
    ),
    "go build": _GO_BUILD,
    "go vet": _GO_BUILD._replace(kind="lint"),
    "golangci-lint": _GO_BUILD._replace(
        kind="lint", failed=rf"{SOME} issues?:$", passed=r"0 issues\.$"
    ),
    "gofmt": Runner(
        "lint", "go", (), r"\S+\.go$|diff \S+\.go\.orig .+", "", r"(\S+\.go)$", silent=True
    ),
    "cargo test": Runner(
        "test",
        "rust",
        ("test result", "... FAILED", "error: test", "could not compile", " Summary "),
        failed=r"test result: FAILED.+|error: (?:test (?:run )?failed|could not compile).*",
        passed=rf"test result: ok\. {SOME} passed.+| +Summary .* {SOME} passed, \d+ skipped",
        failing=r"test (.+) \.\.\. FAILED|---- (.+) stdout ----|" + _CARGO_BUILD.failing,
        errors=(r"thread .* panicked at .*:\n(.+(?:\n +left: .+\n +right: .+)?)", _RUST_ERROR),
        empty=r"test result: ok\. 0 passed.+",
        whole=False,
    ),
    "cargo build": _CARGO_BUILD,
    "cargo check": _CARGO_BUILD,
    "cargo clippy": _CARGO_BUILD._replace(kind="lint"),
}


# The runners of the JVM, .NET, Ruby and PHP.

_DOTNET_ERROR = r" *(\S.*\(\d+,\d+\): error \w+: [^\[\n]+)"

_OTHERS = {
    "maven": Runner(
        "test",
        "jvm",
        ("[INFO] ", "[ERROR] "),
        failed=r"\[INFO\] BUILD FAILURE"
        r"|\[ERROR\] (?:Tests run: .+\d$|Failed to execute goal .+|.*\[Help 1\].*)",
        passed=r"\[INFO\] BUILD SUCCESS",
        failing=r"\[ERROR\] (?:  (\w+\.\w+)[: ]|(\S+\.\w+:\[\d+),\d+\])",
        errors=(
            r"\[ERROR\] (\S+\.\w+:\[\d+,\d+\] .+)",
            r"\[ERROR\]   (\w+\.\w+.+)",
            r"\[ERROR\] (Failed .+)",
        ),
        empty=r"\[INFO\] (?:No tests to run|Tests are skipped)\.",
    ),
    "gradle": Runner(
        "test",
        "jvm",
        ("BUILD ", " FAILED"),
        failed=r"BUILD FAILED.*|\d+ tests? completed, \d+ failed.*",
        passed=r"BUILD SUCCESSFUL.*",
        failing=r"(\S.* > .+) FAILED$|(\S+\.java:\d+): error: ",
        errors=(
            r"\S+\.java:\d+: error: .+",
            r"e: (.+)",
            r"\S.* > .+ FAILED\n +(.+)",
            r"\* What went wrong:\n(.+)",
        ),
        empty=r"> Task :test NO-SOURCE",
    ),
    "dotnet test": Runner(
        "test",
        "dotnet",
        ("Passed!", "Failed", "Test Run", "Test summary", "No test "),
        failed=r"Failed! +- Failed: .+|Test Run Failed\.|Test summary: .*failed: [1-9].*"
        r"|Build FAILED\.",
        passed=r"Passed! +- Failed: +0.+|Test Run Successful\.|Test summary: .*failed: 0.*",
        failing=r" +Failed (\S.*?) \[[^\]\n]*s\]| *(\S.*\(\d+),\d+\): error \w+",
        errors=(_DOTNET_ERROR, r" +Error Message:\n +(.+)"),
        empty=r"No test (?:is available|matches).+",
        whole=False,
    ),
    "dotnet build": Runner(
        "build",
        "dotnet",
        ("Build ", "): error "),
        r"Build FAILED\.",
        r"Build succeeded.*",
        r" *(\S.*\(\d+),\d+\): error \w+",
        (_DOTNET_ERROR,),
    ),
    "rspec": Runner(
        "test",
        "ruby",
        (" example", "rspec "),
        failed=rf"\d+ examples?, (?:{SOME} failures?|0 failures.* errors? occurred).*",
        passed=rf"{SOME} examples?, 0 failures(?:, \d+ pending)?$",
        failing=r"rspec \S+ # (.+)|An error occurred while loading (\S+)\.$",
        errors=(
            r"(\w+Error:\n +.+)",
            r" +Failure/Error: .+\n\n +(.+(?:\n +got: .+)?)",
            r" +(Failure/Error: .+)",
        ),
        empty=r"0 examples, 0 failures$",
    ),
    "phpunit": Runner(
        "test",
        "php",
        ("Assertions", "OK (", "PHPUnit", "FAILURES!", "PHP "),
        failed=r"Tests: \d+, Assertions: \d+, (?:Errors|Failures): .+|(?:FAILURES|ERRORS)!$"
        r"|(?:PHP )?(?:Parse|Fatal) error: .+|An error occurred inside PHPUnit\.",
        passed=rf"OK \({SOME} tests?.+|OK, but .+",
        failing=r"\d+\) ([\w\\]+::.+)",
        errors=(r"\d+\) [\w\\]+::.+\n(.+)", r"(?:PHP )?(?:Parse|Fatal) error: .+"),
        empty=r"No tests executed!",
    ),
}


# All the runners by name, and what reads the output of any other.

RUNNERS = _PYTHON | _JAVASCRIPT | _GO_AND_RUST | _OTHERS

TASK = Runner(
    "build", None,
    ("***", "npm ", "ERR", "ELIFE", "rror", "ailed", "Exited",
     "aborted", "Finished", "uccessful", "Cached:", ":)"),
    failed=r"g?make(?:\[\d+\])?: \*\*\* (?!.*\(ignored\)).+"
    r"|npm (?:error|ERR!) (?:Lifecycle script|code ELIFECYCLE|Test failed).*"
    r"| ?(?:ELIFECYCLE|ERR_PNPM_RECURSIVE_\w+)\b.+|error Command failed with exit code.+"
    r"|error: (?:(?:script )?\".+\" exited with code|Recipe `.+` failed) .+"
    r"|Exited with code [1-9].*"
    r"|(?:mise )?ERROR (?:task failed|\S+ exited with non-zero).*|task: Failed to run task.+"
    r"| ?ERROR +run failed.+|Failed: +\S+#.+| +evaluation failed :\(.*|rake aborted!"
    r"|nox > Session \S+ failed.*| *NX +Running target.* failed",
    passed=r" Tasks: +(\d+) successful, \1 total| +congratulations :\).*| *NX +Successfully ran .+"
    r"|(?:Finished in [\d.]+m?s|Cached: .+ total\n +Time: .+)\n*\Z",
    whole=False,
)  # fmt: skip
"""What task runners say for themselves, whatever they wrap."""

ANY_ERROR = (
    r"CONFLICT \(.+| ! \[(?:remote )?rejected\] .+",
    r"\S+(?::\d+(?::\d+)?|\(\d+,\d+\)): (?:fatal )?error\b.+",
    r" *((?:[\w.]*(?:Error|Exception)|error|ERROR|fatal|FATAL|panic)"
    r"(?: ?\[[\w-]+\])?: (?!script \"|command finished).+)",
    r"(?:npm (?:error|ERR!) (?!code)|\s?ERR_PNPM_(?!RECURSIVE)|\S+:\d+:\d+: ).+",
    r"(?! *(?:\(pass\)|[✓✔√]|ok |--- PASS|=== RUN)|.* PASSED)"
    r".*\b(?i:error|failed|failure|cannot|could not|denied|not found|no such|invalid)\b.*",
    r"(.+)\nexit status \d+$",
)
"""Where to look for the error line of a run that is already known to have failed."""
