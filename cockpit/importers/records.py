"""Validates other tools' records, naming the line and the field of any that is wrong."""

import json
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from cockpit.importers.entry import Source
from cockpit.model.items import Problem


class ImportRecord(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, given: Any) -> Any:
        """A null is a missing value, and one value will do for a list."""
        if not isinstance(given, dict):
            return given
        lists = {name for name, field in cls.model_fields.items() if field.default == []}
        return {
            name: [value] if name in lists and not isinstance(value, list) else value
            for name, value in given.items()
            if value is not None
        }


R = TypeVar("R", bound=ImportRecord)


def validated(shape: type[R], value: Any, source: Source, line: int) -> R | Problem:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        cause = f"`{field}`: {first['msg'].lower()}" if field else "it is not a JSON object"
        return Problem(source.path, f"line {line}: {cause}.")


def records(shape: type[R], source: Source) -> Iterator[tuple[int, R | Problem]]:
    """Each with its line, from JSON lines, one object, or an array of them."""
    for line, text in _texts(source):
        try:
            value = json.loads(text)
        except json.JSONDecodeError as error:
            where = line + error.lineno - 1
            yield line, Problem(source.path, f"line {where}: it is not valid JSON ({error.msg}).")
        except (RecursionError, ValueError):
            yield line, Problem(source.path, f"line {line}: a value is too deep or too long.")
        else:
            for one in value if isinstance(value, list) else [value]:
                yield line, validated(shape, one, source, line)


def _texts(source: Source) -> Iterator[tuple[int, str]]:
    is_one = source.path.lower().endswith(".json") or source.text.lstrip().startswith("[")
    texts = [source.text] if is_one else source.text.split("\n")
    return ((line, text) for line, text in enumerate(texts, 1) if text.strip())
