"""Reads an item's file: first each field however a person spelled it, then the whole."""

import contextlib
import posixpath
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from cockpit.base.clock import epoch, iso
from cockpit.base.files import UnreadableError
from cockpit.base.text import inert, lazy_pattern, one_line
from cockpit.model.items import SOURCES, STATUSES, Evidence, Item, Kind
from cockpit.store.markdown.layout import find_conflict, find_layout, lines, prose_lines
from cockpit.store.paths import VALID_ID, id_from_path

_STATUS_WORDS = {
    "proposed": "proposed|draft|suggested|undecided",
    "open": "open|todo|to do|new|pending|active|in progress|wip|doing|started|not started|ongoing|"
    "in review|reopened|accepted|approved|in force",
    "blocked": "blocked|on hold|waiting|paused|stuck",
    "closed": "closed|done|complete|completed|finished|fixed|resolved|retired|deprecated|"
    "rejected|cancelled|canceled|wontfix|won't fix|obsolete",
    "superseded": "superseded|superceded|replaced",
}
_STATUS_WORD = lazy_pattern(r"[^\W_]+(?:'t)?")
_LISTED = lazy_pattern(r"(?:\{[^{}\n]*+\}|[^,;\n])++")
_NUMERIC_DATE = lazy_pattern(r"(\d{1,4})([-/.])(\d{1,2})\2(\d{1,4})(.*)")
_DATE_NOISE = lazy_pattern(r"(?<=\d)(?:st|nd|rd|th)\b|^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*|,")
_DAYS = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y")
_HOURS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z", " %H:%M:%S %Z")


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("it must be one piece of text. Put it in quotes")
    return inert(value).strip()


def _texts(value: Any) -> tuple[str, ...]:
    values = value if isinstance(value, list) else [value]
    return tuple(text for one in values if one is not None and (text := _text(one)))


def _words(value: Any) -> tuple[str, ...]:
    """A list, or one value that commas, semicolons or lines divide. A `{a,b}` glob stays whole."""
    return _texts(_LISTED.findall(value) if isinstance(value, str) else value)


def _repo_path(path: str) -> str:
    """A path or glob in its usual spelling. Raises ValueError if it leaves the repo."""
    normal = posixpath.normpath(path.replace("\\", "/"))
    if normal.startswith(("/", "~/")) or normal.split("/")[0] == ".." or normal[1:3] == ":/":
        raise ValueError(f"{path} is outside the repo. Give paths from its top folder")
    return normal + "/" if path.endswith(("/", "\\")) else normal


def _paths(value: Any) -> tuple[str, ...]:
    return tuple(_repo_path(path) for path in _words(value))


def _id(value: Any) -> str:
    if not VALID_ID.fullmatch(text := _text(value)):
        raise ValueError("an id is a word of letters, digits and dashes")
    return text


def _status(value: Any) -> str:
    words = _STATUS_WORD.findall(_text(value).lower().replace("’", "'"))
    spelled = " ".join(words).partition(" by ")[0]
    for status, spellings in _STATUS_WORDS.items():
        if spelled in spellings.split("|"):
            return status
    raise ValueError(f"{value!r} is not one of {', '.join(STATUSES)}")


def _one_of(*choices: str) -> Callable[[Any], str]:
    def choose(value: Any) -> str:
        if (word := _text(value).lower()) not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
        return word

    return choose


def _flag(value: Any) -> bool:
    return _one_of("true", "yes", "false", "no")(value) in ("true", "yes")


def _count(value: Any) -> int:
    if not (text := _text(value)).isdecimal() or len(text) > 9:
        raise ValueError(f"{value!r} is not a whole number")
    return int(text)


def _time(value: Any) -> str:
    """A time with no zone is taken as UTC, so that every clone reads the same one."""
    text = _text(value)
    if text.endswith("Z") and text[10:11] == "T" and epoch(text) is not None:
        return text
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _spelled_time(text)
    return iso(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def _spelled_time(text: str) -> datetime:
    spelled = " ".join(_DATE_NOISE.sub("", text).split())
    if numeric := _NUMERIC_DATE.fullmatch(spelled):
        first, separator, second, third, rest = numeric.groups()
        if len(first) == 4:
            spelled = f"{first} {second} {third}{rest}"
        elif int(second) > 12:
            spelled = f"{third} {first} {second}{rest}"
        elif separator == "." or int(first) > 12 or int(first) == int(second):
            spelled = f"{third} {second} {first}{rest}"
        else:
            raise ValueError(f"{text} could be day or month first. Write it as YYYY-MM-DD")
    for day in _DAYS:
        for hour in _HOURS:
            try:
                return datetime.strptime(spelled, day + hour)
            except ValueError:
                continue
    raise ValueError(f"{text!r} is not a date. Write it as YYYY-MM-DD")


def _evidence(value: Any) -> tuple[Evidence, ...]:
    def one(entry: Any) -> Evidence:
        if not isinstance(entry, dict):
            return Evidence(quote=_text(entry))
        known: dict[str, Any] = {
            name: (_count if name == "line" else _text)(entry[name])
            for name in Evidence._fields
            if entry.get(name) is not None
        }
        return Evidence(**known)

    return tuple(one(entry) for entry in (value if isinstance(value, list) else [value]))


# Each raises ValueError with the cause.
READERS: dict[str, Callable[[Any], Any]] = {
    "id": _id,
    "title": _text,
    "status": _status,
    "source": _one_of(*SOURCES),
    "private": _flag,
    "brief": _one_of("pin", "drop"),
    "attempts": _count,
    "files": _paths,
    "evidence": _evidence,
    **dict.fromkeys(("supersedes", "deny_files", "tags"), _words),
    **dict.fromkeys(("done_when", "rejected", "deny_commands", "split"), _texts),
    **dict.fromkeys(
        ("created", "confirmed", "corrected", "closed", "picked", "reopened", "seen", "since"),
        _time,
    ),
    **dict.fromkeys(("author", "branch", "next", "check", "link", "origin"), _text),
    **dict.fromkeys(("command", "error", "area", "workaround"), _text),
    **dict.fromkeys(("key", "worktree", "session"), _text),
}


# What can be told of a rule whose file does not parse, since a typo must not lift a rule.

# Without `files`, which could only narrow it.
_SINGLES = ("id", "status", "source", "confirmed")
_LISTS = ("deny_files", "deny_commands")
_ENTRY = lazy_pattern(r"(?:(\w[\w -]{0,20}):|\s*+- )(.*?)(?: #.*)?")
_SALVAGE_LISTED = lazy_pattern(r"""(?:"[^"]*+"|'[^']*+'|[^,])++""")


def _salvaged_fields(text: str) -> dict[str, Any]:
    front, title = _parts(text)
    fields: dict[str, Any] = {"title": one_line(title)}
    for name, values in _loose_entries(front).items():
        if values and name in (*_SINGLES, *_LISTS):
            with contextlib.suppress(ValueError, OverflowError):
                fields[name] = READERS[name](values if name in _LISTS else values[0])
    return fields


def _parts(text: str) -> tuple[str, str]:
    """The front matter and the title."""
    with contextlib.suppress(UnreadableError):
        layout = find_layout(text)
        if layout.front and layout.title:
            return text[slice(*layout.front)], text[slice(*layout.title)]
    heading = next((line for line in prose_lines(text) if line.text.startswith("# ")), None)
    return (text[: heading.start], heading.text[2:]) if heading else ("", "")


def _loose_entries(front: str) -> dict[str, list[str]]:
    """Line by line, and taking no symbol for YAML's: `*.env` is a glob."""
    from cockpit.store.markdown.front_matter import PLURALS, key_name  # imports PyYAML

    entries: dict[str, list[str]] = {}
    name = ""
    for line in lines(front):
        if entry := _ENTRY.fullmatch(line.text):
            key, value = entry[1], entry[2].strip()
            name = PLURALS.get(key_name(key), key_name(key)) if key else name
            if value.startswith("["):
                values = _SALVAGE_LISTED.findall(value[1:].removesuffix("]"))
            else:
                values = _SALVAGE_LISTED.findall(value) if name == "deny_files" else [value]
            entries.setdefault(name, []).extend(filter(None, map(_unquoted, values)))
    return entries


def _unquoted(value: str) -> str:
    value = value.strip()
    return value[1:-1] if value[:1] == value[-1:] and value[:1] in "\"'" else value


_STATUS_LINE = lazy_pattern(r"(?i)(?:[-*] )?[*_]*+status[*_]*+:(.{1,80})(?:\n|\Z)")


class ParsedItem(NamedTuple):
    item: Item | None
    complaints: tuple[str, ...] = ()
    damaged: bool = False
    """A damaged file is never rewritten. Only a rule is still taken from one."""


def read_item(text: str, kind: Kind, name: str) -> ParsedItem:
    """`name` is the file's path within its kind's folder."""
    if conflict := find_conflict(text):
        sides = [_rule_in(side, kind, name) for side in (conflict.ours, conflict.theirs)]
        in_force = next((rule for rule in sides if rule and rule.live), sides[0])
        return ParsedItem(in_force, (f"line {conflict.line}: {conflict.description}",), True)
    try:
        return _read_whole(text, kind, name)
    except UnreadableError as error:
        return ParsedItem(_rule_in(text, kind, name), (str(error),), True)


def _read_whole(text: str, kind: Kind, name: str) -> ParsedItem:
    from cockpit.store.markdown.front_matter import item_entries  # imports PyYAML

    layout = find_layout(text)
    entries = item_entries(text, layout.front)
    fields: dict[str, Any] = {"id": id_from_path(kind, name), "body": layout.body(text)}
    complaints = []
    for key, entry in entries.items():
        if key in READERS and entry.value not in (None, ""):
            try:
                fields[key] = READERS[key](entry.value)
            except (ValueError, OverflowError) as error:
                complaints.append(f"line {entry.line}: `{key}` is not in use: {error}.")
    if fields.get("title") and not layout.has_heading:
        fields["body"] = text[layout.content :].strip()
    elif layout.title:
        fields["title"] = text[slice(*layout.title)]
    fields["title"] = one_line(fields.get("title", ""))
    fields["body"] = inert(fields["body"])
    if not fields["title"]:
        raise UnreadableError("it has no title. Add a line such as `# What this is about`.")
    if "status" not in entries and (status := status_in_body(fields["body"])):
        fields["status"] = status
    return ParsedItem(Item(kind=kind, **fields), tuple(complaints))


def status_in_body(body: str) -> str | None:
    """What a first line such as `Status: Done` says. It counts if the front matter gives none."""
    with contextlib.suppress(ValueError):
        if line := _STATUS_LINE.match(body):
            return _status(line[1])
    return None


def _rule_in(text: str, kind: Kind, name: str) -> Item | None:
    if kind != "rule":
        return None
    with contextlib.suppress(UnreadableError):
        return _read_whole(text, kind, name).item
    fields = {"id": id_from_path(kind, name), **_salvaged_fields(text)}
    return Item(kind=kind, **fields) if fields["title"] else None
