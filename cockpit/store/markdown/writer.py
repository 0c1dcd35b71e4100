"""A new item's text. Needs no YAML library, whose import a hook cannot afford."""

import json
from typing import Any

from cockpit.base.text import lazy_pattern
from cockpit.model.items import Evidence, Item

# The folder, the heading and the text below it say these.
_NOT_IN_FRONT_MATTER = ("kind", "title", "body", "path", "local")
_ALWAYS_WRITTEN = ("id", "status", "source")

_PLAIN = lazy_pattern(r"[^\W\d](?:[\w./()+=*'\"<>@$%&|;!~,-]|:(?=\S)| (?=[^\s#]))*+")
_PLAIN_IN_LIST = lazy_pattern(r"[^\W\d][\w./*@+-]*+")
_TIME = lazy_pattern(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
# Other YAML readers would take these for something other than text.
_KEYWORDS = frozenset(("null", "true", "false", "yes", "no", "on", "off", "y", "n"))
_YAML_BREAKS = lazy_pattern("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def item_text(item: Item) -> str:
    entries = "".join(
        f"{name}:{yaml_value(value)}\n"
        for name, value in zip(Item._fields, item, strict=True)
        if name not in _NOT_IN_FRONT_MATTER and is_written(name, value)
    )
    body = f"\n{item.body}\n" if item.body else ""
    return f"---\n{entries}---\n# {heading_text(item.title)}\n{body}"


def is_written(name: str, value: Any) -> bool:
    return name in _ALWAYS_WRITTEN or bool(value)


def heading_text(title: str) -> str:
    # Markdown drops one run of closing hashes, so give it another to drop.
    return f"{title} #" if title.endswith("#") and title.rstrip("#")[-1:] == " " else title


def yaml_value(value: Any) -> str:
    """What follows the colon, starting with its space or line break."""
    if not isinstance(value, tuple):
        return " " + yaml_scalar(value)
    if all(isinstance(one, str) for one in value):
        inline = ", ".join(yaml_scalar(one, in_list=True) for one in value)
        if len(inline) <= 80:
            return f" [{inline}]"
    return "".join(f"\n  - {_list_entry(one)}" for one in value)


def yaml_scalar(value: Any, *, in_list: bool = False) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    plain = _PLAIN_IN_LIST if in_list else _PLAIN
    if (plain.fullmatch(value) and value.lower() not in _KEYWORDS) or _TIME.fullmatch(value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return _YAML_BREAKS.sub(lambda found: f"\\u{ord(found.group()):04x}", quoted)


def _list_entry(value: str | Evidence) -> str:
    if isinstance(value, str):
        return yaml_scalar(value)
    pairs = [
        f"{name}: {yaml_scalar(one)}" for name, one in value._asdict().items() if one is not None
    ]
    return "\n    ".join(pairs) or "{}"
