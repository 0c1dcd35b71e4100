"""Checks that a person runs: the variables that they needed, and what a shell's hook can tell."""

import os
import shlex
from collections.abc import Mapping, Sequence

from cockpit.base.redaction import is_harmless
from cockpit.base.settings import CheckSettings
from cockpit.base.text import lazy_pattern
from cockpit.model.commands import Check
from cockpit.model.events import CommandRan
from cockpit.repo.git import git_text
from cockpit.shell.checks import checks_in, placed_checks
from cockpit.shell.command import names
from cockpit.shell.parser import parse

_MAX_VARIABLES, _LONGEST_VALUE = 8, 200
_TOOLCHAIN_VARIABLES = {
    "python": names("PYTHONPATH MYPYPATH PYTEST_ADDOPTS DJANGO_SETTINGS_MODULE TOXENV"),
    "js": names("NODE_ENV NODE_OPTIONS NODE_PATH"),
    "go": names("GOFLAGS GOOS GOARCH GOEXPERIMENT GOWORK GOTOOLCHAIN CGO_ENABLED"),
    "rust": names("RUSTFLAGS RUSTDOCFLAGS"),
    "jvm": names("CLASSPATH MAVEN_OPTS GRADLE_OPTS SPRING_PROFILES_ACTIVE"),
    "dotnet": names("ASPNETCORE_ENVIRONMENT DOTNET_ENVIRONMENT"),
    "ruby": names("RAILS_ENV RACK_ENV RUBYLIB RUBYOPT BUNDLE_GEMFILE"),
    "php": names("APP_ENV"),
    "elixir": names("MIX_ENV"),
}
# These describe the person's session, however often a project mentions them.
_OF_THE_SESSION = lazy_pattern(
    r"PATH|(?:OLD)?PWD|HOME|USER(?:NAME)?|LOGNAME|HOST(?:NAME)?|NAME|MAIL|SHELL|SHLVL|LANG(?:UAGE)?"
    r"|EDITOR|VISUAL|BROWSER|DISPLAY|COLUMNS|LINES|TMP|TEMP|TMPDIR|CI|OS|PS\d|VIRTUAL_ENV\w*"
    r"|\w*(?:TERM|PAGER|COLOR|PROXY)\w*|(?:LC|XDG|SSH|GIT|GPG|TMUX|LESS|COCKPIT|CONDA)\w*"
)
_VARIABLE_NAME = lazy_pattern(r"[A-Z][A-Z0-9_]+")
_FIRST_SIGNAL_STATUS = 126
_PYTEST_RAN_NOTHING = (4, 5)


def with_needed_variables(
    line: str, folder: str, root: str, settings: CheckSettings, environ: Mapping[str, str]
) -> str:
    """The line, with the harmless variables that its toolchain or the project's code reads."""
    checks = checks_in(line, folder, root, settings)
    if not checks:
        return line
    offered = {
        name: value
        for name, value in environ.items()
        if _VARIABLE_NAME.fullmatch(name) and not _OF_THE_SESSION.fullmatch(name)
        if 0 < len(value) <= _LONGEST_VALUE and value.isprintable() and f"{name}=" not in line
        if is_harmless(name, value)
    }
    needed = sorted(offered.keys() & _toolchain_variables(checks))
    portable = [name for name, value in offered.items() if _is_portable(value, root)]
    needed += sorted(_named_in_code(portable, root).difference(needed))
    settings_text = " ".join(f"{n}={shlex.quote(offered[n])}" for n in needed[:_MAX_VARIABLES])
    if settings_text:
        alone = len(parse(line)) == 1 and line.lstrip()[:1] not in "({"
        line = f"{settings_text} {line}" if alone else f"export {settings_text} && {line}"
    return _activation(checks, folder, root, environ) + line


def _toolchain_variables(checks: Sequence[Check]) -> set[str]:
    languages = {check.language for check in checks}
    return {
        name
        for language, known in _TOOLCHAIN_VARIABLES.items()
        if language in languages or None in languages
        for name in known
    }


def _is_portable(value: str, root: str) -> bool:
    return not os.path.isabs(value) or value.startswith(root + os.sep)


def _named_in_code(variables: list[str], root: str) -> set[str]:
    if not variables:
        return set()
    patterns = [word for name in variables for word in ("-e", name)]
    left_out = (":!*.md", ":!*.lock", ":!.cockpit", ":!.github", ":!*Dockerfile*")
    search = ("grep", "--untracked", "--no-color", "--no-line-number", "--no-column", "-ohIwF")
    found = git_text(root, *search, *patterns, "--", *left_out)
    return set((found or "").split()).intersection(variables)


def _activation(checks: Sequence[Check], folder: str, root: str, environ: Mapping[str, str]) -> str:
    """A virtual environment within the repo is how a bare `pytest` was found."""
    active = environ.get("VIRTUAL_ENV", "")
    script = os.path.join(active, "bin", "activate")
    bare = any(
        check.language == "python" and all("=" in step for step in check.setup) for check in checks
    )
    if not (bare and active.startswith(root + os.sep) and os.path.isfile(script)):
        return ""
    return f". {shlex.quote(os.path.relpath(script, folder))} && "


def typed_run(
    line: str, status: int, started: float, folder: str, root: str, settings: CheckSettings
) -> CommandRan | None:
    """A line from a person's shell, if its exit status alone says how its checks went."""
    commands = parse(line)
    placed = placed_checks(line, folder, root, settings)
    checks = [(commands[index], check) for index, check in placed]
    if not checks or status >= _FIRST_SIGNAL_STATUS:  # not found, interrupted or suspended
        return None
    for command, check in checks:
        recorded = any(os.path.basename(wrapper[0]) == "cockpit" for wrapper in command.wrappers)
        if recorded or not (command.may_fail_line if status else command.passes_with_line):
            return None
        if check.runner == "pytest" and status in _PYTEST_RAN_NOTHING:
            return None
    output = f"Exited with status {status} in your shell" if status else ""
    return CommandRan(os.urandom(8).hex(), line, output, status, started=started, by_user=True)
