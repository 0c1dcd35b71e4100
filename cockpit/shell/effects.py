"""What a line plainly did to the repo's files and to git."""

from collections.abc import Iterable, Iterator
from typing import Literal

from cockpit.base.redaction import redact
from cockpit.base.text import lazy_pattern
from cockpit.model.commands import Verdict
from cockpit.shell.command import TOP, Command, LogPaths, leading_options, names, split_options
from cockpit.shell.windows import FILE_CMDLETS, cmdlet_changes

_Change = Literal["written", "deleted", "restored"]

WRITERS = names("sed gsed perl tee rm unlink mv cp touch truncate") | FILE_CMDLETS
_CHANGING_FILES = names("rm mv restore checkout reset")
_HOOKED = names("commit push merge rebase am cherry-pick")
_HOOKS_OFF = lazy_pattern(
    r"(?:HUSKY|LEFTHOOK|HK)=(?:0|false)$"
    r"|(?:(?:PREK_)?SKIP|\w*SKIP_\w*(?:HOOK|COMMIT)\w*|LEFTHOOK_EXCLUDE|OVERCOMMIT_DISABLE)=(?!0$)."
)
_COMMIT_VALUED = names("-m -F -C -c -am --message --file --author --date")


def git_verb(command: Command) -> tuple[str, tuple[str, ...]]:
    """Git's subcommand and its arguments; "" for any other program."""
    if command.program != "git":
        return "", ()
    _, at = leading_options(command.words, ("-C", "-c", "--git-dir", "--work-tree"), 1)
    return "".join(command.words[at : at + 1]), command.words[at + 1 :]


def is_stashed_after(command: Command, stashed: bool) -> bool:
    """Whether the changes under way are set aside once the command has run."""
    verb, rest = git_verb(command)
    if verb != "stash" or rest[:1] in (("list",), ("show",), ("create",), ("store",)):
        return stashed
    return rest[:1] not in (("pop",), ("apply",), ("branch",), ("drop",), ("clear",))


def with_effects(verdict: Verdict, ran: Iterable[Command], log_paths: LogPaths) -> Verdict:
    changes: dict[str, _Change] = {}
    commits = skipped_hooks = False
    for command in ran:
        if not (command.redirections or command.program == "git" or command.program in WRITERS):
            continue
        for change, folder, word in _changes(command):
            path = None if "*" in word or "{" in word else log_paths.in_repo(folder, word)
            if path is not None and (path or change == "restored") and not path.startswith(".git/"):
                changes[redact(path)] = change
        verb, rest = git_verb(command)
        if verb in _HOOKED and log_paths.in_repo(command.folder) is not None:
            commits = commits or (verb == "commit" and "--dry-run" not in rest)
            skipped_hooks = skipped_hooks or _skips_hooks(command, verb, rest)
    if not (changes or commits or skipped_hooks):
        return verdict
    return verdict._replace(
        writes=tuple(path for path, change in changes.items() if change != "restored"),
        deleted=tuple(path for path, change in changes.items() if change == "deleted"),
        restored=tuple(path for path, change in changes.items() if change == "restored"),
        commits=commits,
        skipped_hooks=skipped_hooks,
    )


def _skips_hooks(command: Command, verb: str, rest: tuple[str, ...]) -> bool:
    flags = {flag for flag, _ in split_options(rest, _COMMIT_VALUED)[0]}
    exported = (word for earlier in command.prepared_by for word in earlier.words)
    return (
        "--no-verify" in flags
        or (verb == "commit" and any(flag[1:].lstrip("aqsv").startswith("n") for flag in flags))
        or any(_HOOKS_OFF.match(word) for word in (*command.env, *exported))
        or any(word.lower().startswith("core.hookspath=") for word in command.words)
    )


def _changes(command: Command) -> Iterator[tuple[_Change, str, str]]:
    """Each with the folder that its path starts from, and the path."""
    for operator, target in command.redirections:
        if operator.lstrip("12&") in (">", ">>", ">|") and target:
            yield "written", command.shell_folder, target
    verb, rest = git_verb(command)
    if verb in _CHANGING_FILES or command.program in WRITERS:
        found = _by_git(verb, rest) if verb else _by_program(command.program, command.words[1:])
        for change, word in found:
            if word:
                yield change, command.folder, word


def _by_git(verb: str, words: tuple[str, ...]) -> Iterator[tuple[_Change, str]]:
    options, operands = split_options(words, ("-s", "--source", "-b", "-B"))
    flags = {flag for flag, _ in options}
    paths: Iterable[str] = ()
    if verb in ("rm", "mv") and flags.isdisjoint(("--cached", "-n", "--dry-run")):
        yield from _by_program(verb, words)
    elif verb == "restore" and (flags.isdisjoint(("--staged", "-S")) or "--worktree" in flags):
        paths = operands
    elif verb == "checkout" and "--" in words:
        paths = words[words.index("--") + 1 :]
    elif verb == "checkout" and not flags:
        paths = filter(_looks_like_path, operands)
    elif verb == "reset" and "--hard" in flags:
        paths = [TOP]
    yield from (("restored", path) for path in paths)


def _looks_like_path(word: str) -> bool:
    """With no `--`, only its look tells a file from a branch."""
    return word == "." or ("." in word and word.rpartition(".")[2].isalpha())


def _by_program(program: str, words: tuple[str, ...]) -> Iterator[tuple[_Change, str]]:
    if program in FILE_CMDLETS:
        program, paths = cmdlet_changes(program, words)
        words = tuple(paths)
    edits = program in ("sed", "gsed", "perl")
    valued = ("-e", "-f", "-pe", "-pie", "--expression") if edits else ("-s",)
    options, operands = split_options([word for word in words if word], valued)
    if edits:
        flags = [flag for flag, _ in options]
        if any(flag.lstrip("-0Enprs").startswith("i") for flag in flags):
            has_script = any(flag in valued for flag in flags)
            yield from (("written", path) for path in operands[0 if has_script else 1 :])
    elif program in ("mv", "cp") and len(operands) > 1:
        *sources, goal = operands
        for source in sources:
            name = source.rstrip("/").rpartition("/")[2]
            into = len(sources) > 1 or goal.endswith(("/", "."))
            if program == "mv":
                yield "deleted", source
            yield "written", f"{goal}/{name}" if into else goal
    elif program not in ("mv", "cp"):
        change: _Change = "deleted" if program in ("rm", "unlink") else "written"
        yield from ((change, path) for path in operands)
