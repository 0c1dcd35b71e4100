"""Changes some fields in an item's text, and no other byte."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from cockpit.base.text import lazy_pattern
from cockpit.store.markdown.front_matter import FrontMatterEntry, item_entries
from cockpit.store.markdown.layout import find_layout, lines
from cockpit.store.markdown.reader import status_in_body
from cockpit.store.markdown.writer import heading_text, is_written, yaml_scalar, yaml_value

_COMMENT = lazy_pattern(r"#[^\r\n]*")
_LIST_DASH = lazy_pattern(r"[ \t]*-[ \t]+")


def patch(text: str, changes: Mapping[str, Any], line_end: str) -> str:
    for name, value in changes.items():
        if name == "title":
            text = _with_title(text, value, line_end)
        elif name == "body":
            text = _with_body(text, value, line_end)
        else:
            text = _with_entry(text, name, value, line_end)
    return text


def _with_title(text: str, title: str, line_end: str) -> str:
    layout = find_layout(text)
    if not layout.has_heading and "title" in _entries(text):
        return _with_entry(text, "title", title, line_end)
    start, end = layout.title or layout.heading_lines
    if text[layout.heading_lines[0] : start].strip():
        closed = "#" in text[end : layout.heading_lines[1]]
        return text[:start] + (title if closed else heading_text(title)) + text[end:]
    return f"{text[:start]}# {heading_text(title)}{line_end}{text[layout.heading_lines[1] :]}"


def _with_body(text: str, body: str, line_end: str) -> str:
    status = status_in_body(find_layout(text).body(text))
    if "status" not in _entries(text) and status != status_in_body(body):
        text = _with_entry(text, "status", status or "open", line_end)
    layout = find_layout(text)
    start, end = layout.heading_lines
    heading = text[start:end].rstrip("\r\n")
    if not layout.has_heading:
        # A heading in the new body would otherwise become the title.
        titled = _entries(text).get("title")
        heading = f"# {heading_text(titled.value if titled else heading.strip())}"
    above = text[layout.content : start]
    below = f"\n\n{body}\n" if body else "\n"
    kept = text[: layout.content] + ("" if above.strip() else above)
    return kept + heading + below.replace("\n", line_end)


def _with_entry(text: str, name: str, value: Any, line_end: str) -> str:
    front = find_layout(text).front
    entry = _entries(text).get(name)
    written = yaml_value(value).replace("\n", line_end)
    if entry is None:
        if not is_written(name, value):
            return text
        if front is None:
            return f"---{line_end}{name}:{written}{line_end}---{line_end}{text}"
        return f"{text[: front[1]]}{name}:{written}{line_end}{text[front[1] :]}"
    colon = text.index(":", entry.key_end) + 1
    end = entry.spans[-1][1] if entry.spans else colon
    if appended := _appended(text, entry, value, line_end):
        return appended
    comments = [
        comment
        for (_, gap_start), (gap_end, _) in pairwise([(0, colon), *entry.spans])
        for comment in _COMMENT.findall(text, gap_start, gap_end)
    ]
    above = text[: entry.start] + "".join(comment + line_end for comment in comments)
    if not is_written(name, value):
        rest = next(lines(text, end))
        return above + (text[end:].lstrip(" \t") if rest.text.strip() else text[rest.end :])
    if len(entry.spans) == 1 and not isinstance(value, tuple) and not comments:
        return text[: entry.spans[0][0]] + yaml_scalar(value) + text[end:]
    return above + text[entry.start : colon] + written + text[end:]


def _appended(text: str, entry: FrontMatterEntry, value: Any, line_end: str) -> str | None:
    """The text with more lines on a list of dashes, if the change is only that."""
    old = entry.value
    if not (old and isinstance(old, list) and isinstance(value, tuple)):
        return None
    if list(value[: len(old)]) != old:
        return None
    start, end = entry.spans[-1]
    dash = text[max(text.rfind("\n", 0, start), text.rfind("\r", 0, start)) + 1 : start]
    if not _LIST_DASH.fullmatch(dash):
        return None
    at = next(lines(text, end)).end
    more = "".join(dash + yaml_scalar(one) + line_end for one in value[len(old) :])
    return text[:at] + more + text[at:]


def _entries(text: str) -> dict[str, FrontMatterEntry]:
    return item_entries(text, find_layout(text).front)
