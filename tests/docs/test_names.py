"""A search for a type's name finds one thing."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import cockpit

TYPE_NAME = re.compile(r"_*[A-Z]\w*[a-z]\w*")


def type_names(source):
    """Of its classes and type aliases. A type variable means nothing outside its module."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Assign(value=ast.Call(func=ast.Name("TypeVar"))):
                continue
            case ast.ClassDef(name=name):
                yield name.lstrip("_")
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                if TYPE_NAME.fullmatch(name):
                    yield name.lstrip("_")


def test_classes_and_aliases_are_found_and_constants_are_not():
    source = "class _Row: ...\nKind = int | str\nLIMIT = 3\nResult = TypeVar('Result')"
    assert list(type_names(source)) == ["Row", "Kind"]


def test_no_two_types_share_a_name():
    package, places = Path(cockpit.__file__).parent, defaultdict(list)
    for path in package.rglob("*.py"):
        for name in type_names(path.read_text("utf-8")):
            places[name].append(path.relative_to(package).as_posix())
    assert len(places) > 300
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}
