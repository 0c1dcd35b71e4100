"""The uncommitted work that a git command would throw away. Git is asked only by reading."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from cockpit.base.text import lazy_pattern
from cockpit.model.guards import Trigger
from cockpit.repo.git import run_git
from cockpit.shell.command import UNKNOWN, Command, LogPaths, names, native
from cockpit.shell.effects import git_verb
from cockpit.shell.syntax import Expanding

TRIGGERS: tuple[Trigger, ...] = tuple(
    ("git", *(f" {word}" for word in words.split()))
    for words in (
        "restore", "checkout", "clean", "rm", "mv", "switch -f", "switch -qf", "switch --force",
        "switch --discard-changes", "reset --hard", "reset --merge", "read-tree", "stash drop",
        "stash clear", "worktree remove", "submodule", "--abort", "--skip",
    )
)  # fmt: skip

_DISPOSABLE = lazy_pattern(
    r"(?i)(?:^|[/._-])(?:te?mp\w*|scratch|build|dist|out|output|target|bin|obj|node_modules|vendor"
    r"|venv|\w*cache\w*|coverage|htmlcov|logs?|generated|egg-info|next|nuxt|turbo|tox|gradle"
    r"|deriveddata|worktrees?|bak|old|results|reports?)(?:$|[/._-])"
)
_BY_PRODUCT = lazy_pattern(r"\.(?:py[co]|o|so|class|tsbuildinfo|DS_Store)$|\.cockpit/HANDOFF\.md$")
_VALUED = {
    "restore": names("-s --source"),
    "checkout": names("-b -B --orphan"),
    "switch": names("-c -C --create --force-create --orphan"),
    "clean": names("-e --exclude"),
    "commit": names("-m --message -F --file -C -c --author --date"),
    "stash": names("-m --message"),
}
_UNMERGED = names("UU AA AU UA DU UD")
_MOST_STASHES = 20


class Loss(NamedTuple):
    command: Command
    names: list[str]
    """Paths from the top of the working tree, or stashes."""
    version: str
    """Differs once there is other work to lose."""


class _GitCall:
    """One git command, and read-only queries in the folder where it would run."""

    def __init__(self, command: Command, folder: str) -> None:
        self.folder = folder
        self.verb, rest = git_verb(command)
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.after_dashes: list[str] | None = None
        self._read(iter(rest))
        if "xargs" in command.launchers or self.has("--pathspec-from-file"):
            # The paths are not in the line, so they count as a variable does.
            (self.operands if self.after_dashes is None else self.after_dashes).append("$")

    def _read(self, words: Iterator[str]) -> None:
        valued = _VALUED.get(self.verb, frozenset())
        for word in words:
            if word == "--":
                self.after_dashes = list(words)
            elif word.startswith("--"):
                flag, equals, value = word.partition("=")
                value = next(words, "") if flag in valued and not equals else value
                self.options.append((flag, value))
            elif word.startswith("-") and word != "-":
                for at, letter in enumerate(word[1:], 2):
                    if f"-{letter}" in valued:
                        self.options.append((f"-{letter}", word[at:] or next(words, "")))
                        break
                    self.options.append((f"-{letter}", ""))
            else:
                self.operands.append(word)

    def has(self, *flags: str) -> bool:
        return any(flag in flags for flag, _ in self.options)

    def values(self, *flags: str) -> list[str]:
        return [value for flag, value in self.options if flag in flags]

    @property
    def forced(self) -> bool:
        return self.has("-f", "--force")

    @property
    def words(self) -> list[str]:
        return [*self.operands, *(self.after_dashes or ())]

    def rows(self, *arguments: str, separator: str = "\0") -> list[str]:
        printed = run_git(self.folder, "-c", "core.fsmonitor=false", *arguments) or b""
        return list(filter(None, os.fsdecode(printed).split(separator)))

    def line(self, *arguments: str) -> str:
        return "".join(self.rows(*arguments, separator="\n")[:1])

    def revision(self, word: str) -> str:
        word = "@{-1}" if word == "-" else word
        return self.line("rev-parse", "-q", "--verify", "--end-of-options", f"{word}^{{tree}}")

    def pathspec(self, words: Iterable[str]) -> list[str]:
        """As the shell would hand it over. What the line does not spell out may be any path."""
        paths = ["--"]
        for word in words:
            if any(mark in word for mark in "$`{"):
                return ["--", ":/"]
            found = glob.glob(word, root_dir=self.folder) if isinstance(word, Expanding) else []
            paths += found or [os.path.expanduser(word)]
        return paths

    def status(self, paths: Iterable[str] = (), *, untracked: bool = False) -> dict[str, str]:
        """Each changed path's two letters: for the index, and for the working tree."""
        options = ("--no-renames", "--ignore-submodules=all", "-uall" if untracked else "-uno")
        rows = self.rows("status", "--porcelain", "-z", *options, *self.pathspec(paths))
        return {row[3:]: row[:2] for row in rows}

    def differing(self, *revisions: str) -> set[str]:
        """By content, whatever the files' dates."""
        options = ("--numstat", "-z", "--no-relative", "--no-ext-diff", "--no-textconv")
        return {row.split("\t", 2)[2] for row in self.rows("diff", *options, *revisions, "--")}


def is_disposable(folder: str) -> bool:
    """Whether its name marks it as build output, a cache or scratch space."""
    return bool(_DISPOSABLE.search(folder))


def losses(commands: Sequence[Command], log_paths: LogPaths) -> Iterator[Loss]:
    """Work that an earlier command of the line commits or stashes is not at risk."""
    earlier: list[_GitCall] = []
    for command in commands:
        if command.program != "git" or (folder := _folder_of(command, log_paths)) is None:
            continue
        call = _GitCall(command, folder)
        find = None if call.has("-h", "--help", "-n", "--dry-run") else _FINDERS.get(call.verb)
        if find and (lost := sorted(_at_risk(call, find, earlier))):
            yield Loss(command, lost, _version(call, lost))
        if not command.conditional:
            earlier.append(call)


def _folder_of(command: Command, log_paths: LogPaths) -> str | None:
    inside = log_paths.in_repo(command.folder)
    folder = log_paths.absolute(command.folder) if inside is None else f"{log_paths.root}/{inside}"
    if folder == UNKNOWN:
        return None
    return os.path.expanduser(folder[1:]) if folder.startswith("/~") else native(folder)


def _at_risk(
    call: _GitCall, find: Callable[[_GitCall], set[str]], earlier: list[_GitCall]
) -> set[str]:
    if call.verb == "stash":
        last = next((one for one in reversed(earlier) if one.verb == "stash"), None)
        if last and call.operands == ["drop"] and last.operands == ["apply"]:
            return set()
        if last and call.operands[:1] in (["drop"], ["clear"]) and (stashed := _saved([last])):
            return stashed
        return find(call)
    lost = find(call)
    return lost and lost - _saved([one for one in earlier if one.folder == call.folder])


def _saved(calls: list[_GitCall]) -> set[str]:
    committed: set[str] = set()
    stashed: set[str] = set()
    added: set[str] = set()
    for call in calls:
        action = call.operands[0] if call.operands else "push"
        if call.verb == "add" and (call.words or call.has("-A", "--all", "-u", "--update")):
            added.update(call.status(call.words, untracked=not call.has("-u", "--update")))
        elif call.verb == "commit":
            whole = call.words or call.has("-a", "--all")
            changed = call.status(call.words).items()
            committed.update(added, (path for path, state in changed if whole or state[1] == " "))
        elif call.verb == "stash" and action in ("push", "save") and not call.has("-S", "--staged"):
            paths = call.words[bool(call.operands) :] if action == "push" else []
            everything = call.has("-u", "--include-untracked", "-a", "--all")
            stashed.update(added, call.status(paths, untracked=everything))
        elif call.verb == "stash" and action == "pop":
            stashed.clear()
    return committed | stashed


def _version(call: _GitCall, lost: list[str]) -> str:
    if call.verb == "stash":
        return call.line("rev-parse", "-q", "--verify", "refs/stash")
    top = call.line("rev-parse", "--show-toplevel")
    paths = (os.path.join(top, name) for name in lost)
    return str(max((os.lstat(p).st_mtime_ns for p in paths if os.path.lexists(p)), default=0))


def _edits(
    call: _GitCall, paths: Iterable[str] = (), *, staged: bool, source: str = ""
) -> set[str]:
    """What is lost when these paths are overwritten. To undo a deletion loses nothing."""
    status = call.status(paths, untracked=bool(source))
    lost = {
        path
        for path, state in status.items()
        if state not in _UNMERGED and (state[1] in "MTA" or (staged and state[0] in "MTA"))
    }
    if conflicts := {path for path, state in status.items() if state in _UNMERGED}:
        lost |= conflicts & _resolutions(call)
    untracked = {path for path, state in status.items() if state == "??"}
    if untracked and (tree := call.revision(source)):
        lost |= untracked & call.differing("HEAD", tree)
    return lost


def _resolutions(call: _GitCall) -> set[str]:
    """What has been edited since git stopped at a conflict."""
    return call.differing("AUTO_MERGE")


def _restore(call: _GitCall) -> set[str]:
    staged = call.has("-S", "--staged")
    if (staged and not call.has("-W", "--worktree")) or not (call.words or call.has("-p")):
        return set()
    return _edits(call, call.words, staged=staged, source="".join(call.values("-s", "--source")))


def _checkout(call: _GitCall) -> set[str]:
    source, paths = "".join(call.operands[:1]), call.after_dashes or call.operands[1:]
    if call.after_dashes is None and source and not call.revision(source):
        # No revision yet: a path, or a branch that git would make from a remote's.
        known = call.rows("ls-files", "-z", *call.pathspec([source]))
        branch = "$" in source and source != "$" and "$(" not in source and not paths
        if known and not branch:
            source, paths = "", call.operands
    if paths or call.has("-p", "--patch"):
        return _edits(call, paths, staged=bool(source), source=source)
    return _edits(call, staged=True, source=source) if call.forced else set()


def _switch(call: _GitCall) -> set[str]:
    if call.forced or call.has("--discard-changes"):
        return _edits(call, staged=True, source="".join(call.operands[:1]))
    return set()


def _reset(call: _GitCall) -> set[str]:
    if call.has("--hard") or (call.has("--reset") and call.has("-u")):
        return _edits(call, staged=True, source="".join(call.operands[:1]))
    if not call.has("--merge"):
        return set()
    if call.revision("MERGE_HEAD"):
        return _staged_resolutions(call)
    return {path for path, state in call.status().items() if state in ("M ", "A ", "T ")}


def _staged_resolutions(call: _GitCall) -> set[str]:
    return _resolutions(call) & {path for path, state in call.status().items() if state[0] != " "}


def _abort(call: _GitCall) -> set[str]:
    if not call.has("--abort", "--skip"):
        return set()
    # Only a rebase also resets the files that took no part in it.
    return _resolutions(call) if call.verb == "rebase" else _staged_resolutions(call)


def _clean(call: _GitCall) -> set[str]:
    if not (call.forced or call.line("config", "--bool", "clean.requireForce") == "false"):
        return set()
    listing = ["ls-files", "-z", "--full-name", "--others", "--exclude-standard"]
    folded, paths = ["--directory", "--no-empty-directory"], call.pathspec(call.words)
    kept = [f"--exclude={pattern}" for pattern in call.values("-e", "--exclude")]
    descends = bool(call.has("-d") or call.words)
    lost: set[str] = set()
    if not call.has("-X"):
        lost.update(call.rows(*listing, *kept, *(() if descends else folded), *paths))
    if call.has("-x", "-X"):
        ignored = call.rows(*listing, "--ignored", *folded[:1], *paths)
        spared = call.rows(*listing[:-1], "--ignored", *kept, *folded[:1], *paths) if kept else []
        lost.update(
            path
            for path in set(ignored).difference(spared)
            if not (is_disposable(path) or _BY_PRODUCT.search(path))
        )
    return {path for path in lost if descends or not path.endswith("/")}


def _stash(call: _GitCall) -> set[str]:
    if call.operands[:1] not in (["drop"], ["clear"]):
        return set()
    stashes = call.rows("stash", "list", "--format=%gd", separator="\n")
    if call.operands[0] == "drop":
        named = "".join(call.operands[1:2]) or "0"
        if "$" not in named:
            stashes = [one for one in stashes if one in (named, f"stash@{{{named}}}")]
    return {
        stash
        for at, stash in enumerate(stashes)
        if at >= _MOST_STASHES or not _is_applied(call, stash)
    }


def _is_applied(call: _GitCall, stash: str) -> bool:
    """Whether the working tree has all that the stash holds."""
    if call.differing(f"{stash}^", stash) & call.differing(stash):
        return False
    top = call.line("rev-parse", "--show-toplevel")
    untracked = (
        row.split("\t", 1) for row in call.rows("ls-tree", "-rz", "--full-tree", f"{stash}^3")
    )
    return all(
        entry.split()[2] == call.line("hash-object", "--", os.path.join(top, path))
        for entry, path in untracked
    )


def _remove(call: _GitCall) -> set[str]:
    if call.forced and call.words and not call.has("--cached"):
        return _edits(call, call.words, staged=True)
    return set()


def _move(call: _GitCall) -> set[str]:
    if not (call.forced and len(call.words) > 1):
        return set()
    *sources, target = call.words
    targets = [target]
    if os.path.isdir(os.path.join(call.folder, target)):
        targets = [f"{target}/{os.path.basename(source)}" for source in sources]
    return {
        path for path, state in call.status(targets, untracked=True).items() if "D" not in state
    }


def _checkout_index(call: _GitCall) -> set[str]:
    in_place = call.forced and not call.has("--prefix", "--temp")
    chosen = call.words or call.has("-a", "--all", "--stdin")
    return _edits(call, call.words, staged=False) if in_place and chosen else set()


def _worktree(call: _GitCall) -> set[str]:
    if not (call.forced and call.words[:1] == ["remove"] and call.words[1:]):
        return set()
    named = os.path.expanduser(call.words[1]).rstrip("/")
    rows = call.rows("worktree", "list", "--porcelain", separator="\n")
    linked = [row.removeprefix("worktree ") for row in rows if row.startswith("worktree ")][1:]
    full, lost = os.path.realpath(os.path.join(call.folder, named)), set[str]()
    for tree in linked:
        if "$" in named or tree.endswith(f"/{named}") or os.path.realpath(tree) == full:
            changed = call.rows(
                "-C", tree, "status", "--porcelain", "-z", "--no-renames", "-unormal"
            )
            lost.update(f"{tree}/{row[3:]}" for row in changed if row[:2].strip() != "D")
    return lost


def _submodule(call: _GitCall) -> set[str]:
    action, script = "".join(call.operands[:1]), " ".join(call.words[1:]).split()
    resets = call.has("--hard") or "--hard" in script
    cleans = action == "deinit" or (action == "foreach" and "clean" in script)
    if action == "foreach":
        overwrites, paths = resets or "restore" in script, ["--"]
    else:
        overwrites, paths = action in ("deinit", "update"), call.pathspec(call.words[1:])
    if not (overwrites or cleans) or not (call.forced or action == "foreach"):
        return set()
    options = ("--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=none", "-unormal")
    rows = (row.split(" ", 8) for row in call.rows("status", *options, *paths) if row[0] == "1")
    return {row[8] for row in rows if (overwrites and "M" in row[2]) or (cleans and "U" in row[2])}


_FINDERS: dict[str, Callable[[_GitCall], set[str]]] = {
    "restore": _restore,
    "checkout": _checkout,
    "checkout-index": _checkout_index,
    "switch": _switch,
    "reset": _reset,
    "read-tree": _reset,
    "clean": _clean,
    "stash": _stash,
    "rm": _remove,
    "mv": _move,
    "worktree": _worktree,
    "submodule": _submodule,
    **dict.fromkeys(("merge", "rebase", "cherry-pick", "revert"), _abort),
}
