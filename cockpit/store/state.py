"""Typed saved state: keys of the cache, and the side files that outlive it.

Both are JSON underneath. The type in `StateKey[T]` or `StateFile[T]` says how to read it back, so
NamedTuples, tuples, sets and enums return as themselves, at any depth. A NamedTuple is saved as
a list. In a union, only `X | None` is converted. This module does not import SQLite.
"""

import enum
import functools
import json
import types
import typing
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from cockpit.base.files import stamp, write_atomically
from cockpit.base.version import CACHE_STAMP

T = TypeVar("T")

_Decoder = Callable[[Any], Any]


class _Typed(Generic[T]):
    @property
    def type(self) -> Any:
        """The `T` that the instance was made with."""
        return typing.get_args(vars(self)["__orig_class__"])[0]

    def decode(self, data: object) -> T:
        value: T = _decoder(self.type)(data)
        return value


class StateKey(_Typed[T]):
    """Names one value in the cache, as in `StateKey[list[str]]("named branches")`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def of(self, *parts: str) -> "StateKey[T]":
        """The key of one member of a family, such as the cursor of one log."""
        key: StateKey[T] = StateKey(" ".join((self.name, *parts)))
        vars(key)["__orig_class__"] = vars(self)["__orig_class__"]
        return key


class StateFile(_Typed[T]):
    """A small JSON file that outlives the cache, as in `StateFile[dict[str, int]](path, dict)`.

    `empty` makes the value of a file that is missing or damaged. One that is `rebuilt` is saved
    under the key `CACHE_STAMP`, so that to any other version it is as good as missing.
    """

    def __init__(
        self, path: str, empty: Callable[[], T], *, writable: bool = True, rebuilt: bool = False
    ) -> None:
        self._path = path
        self._empty = empty
        self._writable = writable
        self._rebuilt = rebuilt
        self.stamp = ""
        self.value = empty()

    def load(self) -> T:
        self.reload()
        return self.value

    def reload(self) -> bool:
        """Read the file if it has changed, and say whether it had."""
        current = stamp(self._path)
        if current == self.stamp:
            return False
        self.stamp = current
        self.value = self._empty()
        try:
            with open(self._path, "rb") as file:
                data = json.load(file)
            value = self.decode(data[CACHE_STAMP] if self._rebuilt else data)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return True
        if self.value is None or isinstance(value, type(self.value)):
            self.value = value
        return True

    def save(self, *, durable: bool = True) -> None:
        if self._writable:
            data = {CACHE_STAMP: self.value} if self._rebuilt else self.value
            write_atomically(self._path, encode(data).encode(), durable=durable)
            self.stamp = stamp(self._path)


def encode(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise TypeError(f"{type(value).__name__} cannot be saved")


def _as_is(data: Any) -> Any:
    return data


@functools.cache
def _decoder(kind: Any) -> _Decoder:
    """What turns parsed JSON into a `kind`. Parts that JSON gives back unchanged are not walked."""
    origin, args = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(kind, str | typing.ForwardRef):
        raise NotImplementedError(f"a saved type cannot name {kind} in quotes")
    if origin is None:
        return _class_decoder(kind) if isinstance(kind, type) else _as_is
    if origin is typing.Literal:
        return _as_is
    if origin is typing.NotRequired or origin is typing.Required:
        return _decoder(args[0])
    parts = [_decoder(arg) for arg in args if arg not in (..., types.NoneType)]
    if origin is tuple and ... not in args:
        return lambda data: tuple(part(each) for part, each in zip(parts, data, strict=True))
    if origin in (tuple, set, frozenset):
        return origin if parts[0] is _as_is else lambda data: origin(map(parts[0], data))
    if all(part is _as_is for part in parts):
        return _as_is
    if origin in (typing.Union, types.UnionType):
        if len(parts) > 1:
            raise NotImplementedError(f"JSON cannot tell the members of {kind} apart")
        return lambda data: None if data is None else parts[0](data)
    if len(parts) == 2:
        return lambda data: {parts[0](name): parts[1](each) for name, each in data.items()}
    return lambda data: list(map(parts[0], data))


def _class_decoder(kind: type) -> _Decoder:
    if issubclass(kind, enum.Enum):
        return kind
    if not (typing.is_typeddict(kind) or hasattr(kind, "_fields")):
        return _as_is
    # `get_type_hints` would take four times as long, and a hook decodes some eighty types.
    fields = {name: _decoder(hint) for name, hint in kind.__annotations__.items()}
    is_tuple = issubclass(kind, tuple)
    converted: list[tuple[Any, _Decoder]] = [
        (at if is_tuple else name, part)
        for at, (name, part) in enumerate(fields.items())
        if part is not _as_is
    ]

    def as_tuple(data: Any) -> Any:
        values = list(data)[: len(fields)]
        for at, part in converted:
            if at < len(values):
                values[at] = part(values[at])
        return kind(*values)

    def as_dict(data: Any) -> Any:
        values = data.copy()
        for name, part in converted:
            if name in values:
                values[name] = part(values[name])
        return values

    return as_tuple if is_tuple else as_dict if converted else _as_is
