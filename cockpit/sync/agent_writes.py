"""Works out which changes to item files were an agent's, and limits them to what it may do.

`write_span` notes when a tool call may have written to the store. `review_agent_writes` matches
those spans with the changes in the journal.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from cockpit.base.paths import relative
from cockpit.model import events
from cockpit.model.commands import Verdict
from cockpit.model.items import Item, differences, fields_of, item_record
from cockpit.repo.checkout import Checkout, find_checkout
from cockpit.repo.git import git_text
from cockpit.store.item_files import LOCAL, own_place
from cockpit.store.journal import JournalChange, OutsideEdit
from cockpit.store.proposals import Proposal, is_persons, present_version, same
from cockpit.store.store import Store

_STORES = (".cockpit/", ".git/cockpit/")
# Seconds by which a file's time may lie outside the call, when the call names it and when not.
_NAMED_BEFORE, _NAMED_AFTER, _UNNAMED_BEFORE, _UNNAMED_AFTER = 10, 2, 0.5, 0.01
# A command that runs longer is a server or a build, and a person has time to edit meanwhile.
_LONGEST_SCRIPT = 120
_READERS = (
    "cat", "cd", "cockpit", "cut", "diff", "echo", "file", "grep", "head", "jq", "less", "ls",
    "mkdir", "nl", "printf", "pwd", "rg", "sleep", "sort", "stat", "tail", "test", "tr", "tree",
    "true", "uniq", "wc", "which",
)  # fmt: skip
_GIT_DISCARDS = (
    "am", "apply", "checkout", "clean", "mv", "reset", "restore", "revert", "rm", "stash",
)  # fmt: skip
_RECENT_BYTES = 1024 * 1024
_REFLOG_ENTRIES = 30


class WriteSpan(NamedTuple):
    session: str
    start: float
    end: float
    paths: list[str]
    """The files and folders in the store that the call plainly wrote."""
    opaque: bool = False
    """Whether it may have written others: a script, a wildcard, `git clean`."""
    only_git: bool = False
    how: str = ""

    def names(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{named.rstrip('/')}/") for named in self.paths)

    def covers(self, path: str, saved: float) -> bool:
        """Whether it accounts for that file having been saved at that time."""
        if self.names(path):
            return self.start - _NAMED_BEFORE < saved < self.end + _NAMED_AFTER
        return self.opaque and self.start - _UNNAMED_BEFORE < saved < self.end + _UNNAMED_AFTER


def write_span(event: events.Event, verdict: Verdict | None, root: str) -> WriteSpan | None:
    what = event.what
    if isinstance(what, events.FileEdited):
        paths = _in_store([relative(what.path, root) or ""])
        return WriteSpan(event.session, event.time, event.time, paths) if paths else None
    if not isinstance(what, events.CommandRan) or what.by_user or what.state == "refused":
        return None
    from cockpit.base.redaction import quote  # not needed at start-up

    start = what.started or event.time
    paths = _in_store(list(verdict.writes if verdict else ()))
    programs = _opaque_programs(what.command)
    aimed = ".cockpit" in what.command or ".cockpit" in event.cwd
    beyond_checks = len(programs) > len(verdict.checks if verdict else ())
    opaque = bool(programs) if aimed else beyond_checks and event.time - start < _LONGEST_SCRIPT
    if not (paths or opaque):
        return None
    only_git = not paths and set(programs) == {"git"}
    how = quote(what.command, 80)
    return WriteSpan(event.session, start, event.time, paths, opaque, only_git, how)


def _in_store(paths: list[str]) -> list[str]:
    return [path for path in paths if f"{path}/".startswith(_STORES)]


def _opaque_programs(line: str) -> list[str]:
    """Those in the line whose words do not show all that they write."""
    # The parser is not needed at start-up.
    from cockpit.shell.effects import WRITERS, git_verb
    from cockpit.shell.parser import parse

    found = []
    for command in parse(line):
        targets = [target for operator, target in command.redirections if ">" in operator]
        if command.program == "git":
            opaque = git_verb(command)[0] in _GIT_DISCARDS
        elif command.program in WRITERS and command.program != "perl":
            targets += command.words[1:]
            opaque = ".cockpit" in line or command.words[-1] == command.words[0] or "xargs" in line
        else:
            opaque = command.program not in _READERS
        if opaque or any(sign in target for target in targets for sign in "*?{$`"):
            found.append(command.program)
    return found


def review_agent_writes(store: Store, spans: Sequence[WriteSpan]) -> None:
    """Keeps each correction in the local folder, since watching never writes a tracked file."""
    checkout, others = find_checkout(store.paths.root), []
    for change, edit, span in _agents_changes(store, checkout, spans):
        if not _keep_persons_version(store, checkout, change, edit, span):
            others.append((change, span))
    if not others:
        return
    with store.action("observed", "attribute to an agent") as writer:
        for change, span in others:
            item = writer.view.items.get(change.id)
            # Git only brings back files that someone wrote earlier.
            if item and item.id not in writer.view.proposals and not span.only_git:
                writer.update(item, _correction(item, change))


def _agents_changes(
    store: Store, checkout: Checkout, spans: Sequence[WriteSpan]
) -> list[tuple[JournalChange, OutsideEdit, WriteSpan]]:
    """Oldest first. The panes may have seen a file change before the log said who changed it."""
    places = (own_place(store.paths), LOCAL)
    seen: dict[str, list[tuple[JournalChange, OutsideEdit]]] = {}
    for entry in store.journal.entries(max(0, store.journal.size() - _RECENT_BYTES)):
        for change in entry.changes:
            if entry.actor == "person" or entry.action == "keep":
                seen.pop(change.id, None)
            elif (edit := change.sighting) and edit.place in places:
                seen.setdefault(change.id, []).append((change, edit))
    found = []
    for history in seen.values():
        # From the newest back, as far as the last change that was a person's or git's.
        own: list[tuple[JournalChange, OutsideEdit, WriteSpan]] = []
        for change, edit in reversed(history):
            span = next((one for one in spans if _made(one, change, edit)), None)
            if span is None or (not span.names(change.path) and _by_git(checkout, change, edit)):
                break
            if own and edit.seen < span.start and span is own[-1][2]:
                break
            own.append((change, edit, span))
        found += own[-1:]
    return found


def _made(span: WriteSpan, change: JournalChange, edit: OutsideEdit) -> bool:
    if span.names(change.path):
        # A removal has only its folder's time, which later changes there move on.
        saved = min(edit.saved, span.end) if change.after is None else edit.saved
        return span.covers(change.path, saved)
    return span.covers(change.path, edit.saved) and edit.seen >= span.start


def _by_git(checkout: Checkout, change: JournalChange, edit: OutsideEdit) -> bool:
    """Whether a pull, a merge or a switch of branch changed that file just then."""
    if checkout.operation():
        return True
    log = git_text(
        checkout.root, "reflog", f"-{_REFLOG_ENTRIES}", "--date=unix", "--format=%H %gd %gs"
    )
    moves = [line.split(" ", 2) for line in (log or "").splitlines()]
    for (new, when, *why), (old, *_) in pairwise(moves):
        recent = int(when.partition("{")[2].rstrip("}")) >= edit.saved - 2
        if recent and not "".join(why).startswith(("commit", "revert")):
            moved = git_text(checkout.root, "diff", "--name-only", old, new, "--", change.path)
            if moved and git_text(checkout.root, "diff", new, "--", change.path) == "":
                return True
    return False


def _keep_persons_version(
    store: Store, checkout: Checkout, change: JournalChange, edit: OutsideEdit, span: WriteSpan
) -> bool:
    """Whether the change concerned a person's rule or decision."""
    key = edit.place, edit.name
    earlier = store.proposals.get(key[0], change.id)
    before = store.item_in(key, change.text) if change.text is not None else None
    if earlier and earlier.in_file and same(before, earlier.wanted):
        key, kept, text = earlier.key, earlier.kept, earlier.text
    elif before and is_persons(store.with_overrides(before)):
        kept, text = before, change.text
    else:
        return False
    wanted = present_version(store.files, key, kept.id)[1]
    if not same(kept, wanted):
        store.keep_proposal(
            Proposal(key, kept, wanted, text, span.end, span.session, checkout.branch(), span.how)
        )
        store.record("agent", "propose", session=span.session, detail=f"{kept.id}: {kept.title}")
    # A session that was sent the change before the log showed whose it was is put right by this.
    changed = differences(kept, wanted._asdict()) if wanted else None
    after = item_record(kept) if changed is None else fields_of(kept, changed)
    store.record(
        "observed",
        "keep",
        (JournalChange(kept.id, kept.kind, kept.title, changed, after, kept.path),),
    )
    return True


def _correction(item: Item, change: JournalChange) -> dict[str, Any]:
    """For what is not a person's: an agent cannot confirm it, or close what was observed."""
    if change.before is None:
        waits = item.live and (item.kind == "rule" or bool(item.supersedes))
        return {"source": "agent", "confirmed": None} | ({"status": "proposed"} if waits else {})
    wanted = {name: change.before[name] for name in change.before.keys() & {"source", "confirmed"}}
    if item.kind == "rule" and "kind" in change.before:
        return wanted | {"status": "proposed"}
    protected = item.kind == "rule" or (item.source == "observed" and item.kind != "work")
    if protected and "status" in change.before:
        wanted["status"] = change.before["status"]
    return wanted
