"""Decodes log lines into msgspec structs. A value of the wrong type counts as absent.

msgspec takes about 10 ms to import, so a reader loads its structs only once it has a line to read.
"""

import json
import sys
from collections.abc import Callable
from functools import cache
from typing import Annotated, TypeVar

from cockpit.agents.adapter import Json
from cockpit.agents.fields import integer, mapping, text
from cockpit.agents.tail import parse_line

# msgspec takes `typing_extensions` if it can, for older Pythons, and that doubles its import time.
_hidden = sys.modules.setdefault("typing_extensions", None) is None  # type: ignore[arg-type]
try:
    import msgspec
    from msgspec import Raw, Struct, field, inspect
finally:
    if _hidden:
        del sys.modules["typing_extensions"]

__all__ = ["Count", "Raw", "Struct", "decoder_of", "field", "raw_object"]

Count = Annotated[int, msgspec.Meta(gt=-(2**53), lt=2**53)]
_StructT = TypeVar("_StructT", bound=Struct)
_REFUSALS = (msgspec.DecodeError, ValueError, RecursionError)


def decoder_of(struct: type[_StructT]) -> Callable[[bytes], _StructT | None]:
    """Every field needs a default. The decoder gives None for a line that is no JSON object."""
    strict = msgspec.json.Decoder(struct).decode
    shape = cache(lambda: inspect.type_info(struct))

    def decode(line: bytes) -> _StructT | None:
        try:
            return strict(line)
        except _REFUSALS:
            # msgspec refuses a whole line for one wrong type, bad byte or half of an emoji.
            loose = parse_line(line)
        try:
            return None if loose is None else msgspec.convert(_repaired(loose, shape()), struct)
        except RecursionError:
            return None

    return decode


def raw_object(raw: Raw) -> Json:
    """Decodes a field that was left as text. Empty unless it holds an object."""
    try:
        return mapping(msgspec.json.decode(raw)) if raw else {}
    except _REFUSALS:
        return parse_line(bytes(raw)) or {}


def _repaired(value: object, shape: inspect.Type) -> object:
    """`value` without the parts that do not fit `shape`. None if it does not fit at all."""
    match shape, value:
        case inspect.UnionType(types=options), _:
            fits = (_repaired(value, option) for option in options)
            return next((fit for fit in fits if fit is not None), None)
        case inspect.StructType(fields=fields), dict(given):
            named = {f.encode_name: _repaired(given.get(f.encode_name), f.type) for f in fields}
            return {name: fit for name, fit in named.items() if fit is not None}
        case inspect.ListType(item_type=item), list(entries):
            return [fit for entry in entries if (fit := _repaired(entry, item)) is not None]
        case inspect.RawType(), _:
            return Raw(json.dumps(value).encode())
        case inspect.StrType(), str():
            return text(value)
        case inspect.IntType(), _:
            return integer(value)
        case (inspect.BoolType(), bool()) | (inspect.DictType(), dict()) | (inspect.AnyType(), _):
            return value
    return None
