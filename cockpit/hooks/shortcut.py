"""Tells from a table of triggers that no guard would speak before a tool call.

It runs before every one, so it imports next to nothing. Any doubt is a no.
"""

import os

from cockpit.guards import trail
from cockpit.guards.prefilter import may_hide_words, may_write, plain
from cockpit.hooks.payloads import Payload, leaves, read_object

SHAPES = "shapes.json"
_MOST_NEWS_BYTES = 256 * 1024


def is_silent(agent: str, payload: Payload, folder: str) -> bool:
    try:
        local = _local_folder(folder)
        call = _recognised(agent, leaves(payload), local) if local else None
        return call is not None and _passes(call, local)
    except (OSError, LookupError, TypeError, ValueError, AttributeError):
        return False


def _local_folder(folder: str) -> str:
    """This worktree's part of the local folder; "" outside a repo."""
    folder = os.path.abspath(folder)
    while not os.path.exists(git := os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return ""
    if os.path.isfile(git):
        with open(git, "rb") as file:
            git = os.path.join(folder, os.fsdecode(file.read()).strip().removeprefix("gitdir: "))
    if os.path.exists(os.path.join(git, "commondir")):
        return os.path.join(git, "..", "..", "cockpit", "worktrees", os.path.basename(git))
    return os.path.join(git, "cockpit")


def _recognised(agent: str, values: Payload, local: str) -> dict[str, str] | None:
    """The parts of a payload whose shape has been met before."""
    known = read_object(os.path.join(local, SHAPES))
    if known.get("release") != _stamp(__file__):
        return None
    for shape in known["shapes"]:
        alike = shape["agent"] == agent and shape["places"] == sorted(values)
        if alike and all(values[place] == value for place, value in shape["fixed"].items()):
            return {part: values[place] for part, place in shape["parts"].items()}
    return None


def _passes(call: dict[str, str], local: str) -> bool:
    listener = " ".join(filter(None, (call["session"], call.get("subagent"))))
    table = read_object(os.path.join(local, "triggers.json"))[listener]
    cwd, root = os.path.realpath(call.get("cwd", table["root"])), table["root"]
    if not _is_current(table) or _inside(cwd, root) is None:
        return False
    if table["off"]:
        return True
    steps = trail.Trail(os.path.join(local, trail.FILE), call["session"])
    if "command" in call:
        if may_matter(call["command"], cwd, table) or steps.is_second_try(call["command"]):
            return False
        steps.add(trail.COMMAND, call["command"])
        return True
    if not ("cwd" in call or os.path.isabs(call["file"])):
        return False
    path = os.path.join(cwd, call["file"])
    names = {_inside(form(path), root) or "" for form in (os.path.normpath, os.path.realpath)} - {
        ""
    }
    strangers = steps.other_editors(table["written"]).difference(table["met"])
    if strangers or any(may_be_guarded(name, table) for name in names):
        return False
    for name in names:
        steps.add(trail.EDIT, name)
    return True


def may_matter(command: str, cwd: str, table: Payload) -> bool:
    text = plain(command)
    if _matches(table["commands"] + table["denied_commands"], text):
        return True
    if table["denied_commands"] and may_hide_words(command):
        return True
    bounded = table["every_edit"] or table["denied_files"] or table["quiet_places"] is not None
    return bool(bounded or _matches(table["files"], plain(cwd) + text)) and may_write(command)


def may_be_guarded(path: str, table: Payload) -> bool:
    if table["every_edit"] or _matches(table["files"] + table["denied_files"], plain(path)):
        return True
    quiet = table["quiet_places"]
    return quiet is not None and not any(f"{path}/".startswith(f"{place}/") for place in quiet)


def _matches(triggers: list[list[str]], text: str) -> bool:
    return any(all(piece in text for piece in trigger) for trigger in triggers)


def _is_current(table: Payload) -> bool:
    if any(_stamp(path) != known for path, known in table["stamps"].items()):
        return False
    journal, inode, offset, marks = table["journal"]
    present, size = trail.place_in(journal)
    if offset and present != inode:
        return False
    if not offset < size <= offset + _MOST_NEWS_BYTES:
        return bool(size == offset)
    with open(journal, "rb") as file:
        file.seek(offset)
        news = file.read()
    return not any(mark.encode() in news for mark in marks)


def _inside(path: str, root: str) -> str | None:
    prefix = root.rstrip(os.sep) + os.sep
    return path[len(prefix) :].replace(os.sep, "/") if (path + os.sep).startswith(prefix) else None


def _stamp(path: str) -> str:
    """As `base.files.stamp`, whose module costs too much to import here."""
    try:
        facts = os.lstat(path)
    except OSError:
        return ""
    return f"{facts.st_mtime_ns}.{facts.st_ctime_ns}.{facts.st_size}.{facts.st_ino}"
