"""What a project's own files say about its commands: what a task runs, and what CI calls a test."""

import json
import os
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from cockpit.base.text import lazy_pattern
from cockpit.shell.command import PACKAGE_MANAGERS

_LARGEST_FILE = 256 * 1024
_MAX_NESTING = 8


class Recipe(NamedTuple):
    """A task, a step of a CI job, or a hook."""

    name: str
    script: str
    """Shell text. The tasks that it depends on are spelled as commands too."""


def script_of(program: str, task: str, folder: str, root: str) -> str | None:
    """What `program` runs for `task`, by the nearest file from `folder` up to `root`."""
    files = _TASK_FILES.get("npm" if program in PACKAGE_MANAGERS else program, ())
    while files:
        for name in files:
            if text := _read(os.path.join(root, folder, name)):
                scripts = [each.script for each in _recipes(name, text) if each.name == task]
                return "\n".join(scripts).strip() or None
        if not folder:
            break
        folder = os.path.dirname(folder)
    return None


def shell_script(path: str) -> str | None:
    text = _read(path)
    is_shell = path.endswith(".sh") or (text.startswith("#!") and "sh" in text.partition("\n")[0])
    return text if text and is_shell else None


def recipes_with(word: str, root: str) -> Iterator[Recipe]:
    """Those of the tasks, CI workflows and hooks at the top of the repo that mention `word`."""
    for name in _files_in(root):
        text = _read(os.path.join(root, name))
        if word in text:
            yield from (each for each in _recipes(name, text) if word in each.script)


def _files_in(root: str) -> Iterator[str]:
    yield from (name for name in _listed(root) if name in _READERS)
    for folder in (".github/workflows", ".circleci"):
        listed = _listed(os.path.join(root, folder))
        yield from (f"{folder}/{name}" for name in listed if name.endswith((".yml", ".yaml")))
    for folder in (".husky", ".githooks"):
        listed = _listed(os.path.join(root, folder))
        yield from (f"{folder}/{name}" for name in listed if name in ("pre-commit", "pre-push"))


def _listed(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def _read(path: str) -> str:
    """Empty where there is no such file, as for a log from another machine."""
    try:
        status = os.stat(path)
        if status.st_size > _LARGEST_FILE or not os.path.isfile(path):
            return ""
        return _text_of(path, status.st_mtime_ns, status.st_size)
    except (OSError, ValueError):
        return ""


@lru_cache(maxsize=64)
def _text_of(path: str, _modified: int, _size: int) -> str:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read()


@lru_cache(maxsize=32)
def _recipes(name: str, text: str) -> tuple[Recipe, ...]:
    """A file that cannot be parsed teaches nothing: its tasks are then taken at their names."""
    if name.endswith(("/pre-commit", "/pre-push")):
        return (Recipe("lint", text),)
    try:
        return tuple(_READERS.get(name, _workflow)(text))
    except (ValueError, RecursionError):
        return ()


def _table(value: object, *keys: str) -> dict[str, object]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return {str(key): each for key, each in value.items()} if isinstance(value, dict) else {}


def _lines(value: object) -> list[str]:
    return [each for each in _list(value) if isinstance(each, str)]


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _package(text: str) -> Iterator[Recipe]:
    """package.json, composer.json and deno.json."""
    data = json.loads(text)
    for name, script in (_table(data, "scripts") | _table(data, "tasks")).items():
        lines = (
            line.removeprefix("@") if line.startswith("@php ") else line for line in _lines(script)
        )
        yield Recipe(name, "\n".join(f"composer {x[1:]}" if x[:1] == "@" else x for x in lines))


_RULE = lazy_pattern(
    r"(?m)^@?([\w.-][^:#\n]*+)::?(?!=)([^\n]*+)((?:\n(?:[ \t][^\n]*+|#[^\n]*+|$))*+)"
)
_SETTING = lazy_pattern(r"(?m)^(?:export )?(\w++)[ \t]*+[:?]?=[ \t]*+([^\n#]*+)")
_REFERENCE = lazy_pattern(r"\$[({](\w++)[)}]|\{\{ *(\w++) *\}\}")


def _rules(program: str, text: str) -> Iterator[Recipe]:
    """A Makefile or a justfile."""
    text = text.replace("\\\n", " ")
    values = {name: value.strip(" \"'")[:200] for name, value in _SETTING.findall(text)}
    values["MAKE"] = "make"
    for heading, needs, body in _RULE.findall(text):
        needs, _, inline = needs.partition("#")[0].partition(";")
        if "=" in needs or (program == "make" and "=" in heading):
            continue
        lines = [f"{program} {each}" for each in needs.split() if each != "|"]
        lines += (line.strip().lstrip("@+-") for line in (inline + body).split("\n"))
        script = _REFERENCE.sub(
            lambda name: values.get(name[1] or name[2], "$UNKNOWN"), "\n".join(lines)
        )
        for name in heading.split()[: 1 if program == "just" else None]:
            yield Recipe(name, script)


def _yaml(text: str) -> object:
    import yaml  # slow to load, and few commands need it

    try:
        return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError:
        return None


def _taskfile(text: str) -> Iterator[Recipe]:
    for name, task in _table(_yaml(text), "tasks").items():
        fields = _table(task) or {"cmds": task}
        steps = [each if _table(each) else {"task": each} for each in _list(fields.get("deps"))]
        lines = []
        for step in (*steps, *_list(fields.get("cmds") or fields.get("cmd"))):
            lines += _lines(_table(step).get("cmd", step))
            lines += (f"task {each}" for each in _lines(_table(step).get("task")))
        yield Recipe(name, "\n".join(lines))


_TOX_SECTION = lazy_pattern(r"(?m)^\[testenv(?::([^\]\n]++))?\]((?:\n(?!\[)[^\n]*+)*+)")
_TOX_COMMANDS = lazy_pattern(r"(?m)^commands *=([^\n]*+(?:\n[ \t][^\n]*+)*+)")
_TOX_REFERENCE = lazy_pattern(r"\{[^{}\n]*+\}")


def _tox(text: str) -> Iterator[Recipe]:
    for name, section in _TOX_SECTION.findall(text):
        if commands := _TOX_COMMANDS.search(section):
            yield Recipe(name or "test", _TOX_REFERENCE.sub("", commands[1]))


def _workflow(text: str) -> Iterator[Recipe]:
    return _steps(_yaml(text), "", 0, set())


def _hooks(text: str) -> Iterator[Recipe]:
    """Whatever a hook is called, it is there to check."""
    for each in _workflow(text):
        yield from (each, Recipe(f"lint {each.name}", each.script))


def _steps(node: object, name: str, depth: int, seen: set[int]) -> Iterator[Recipe]:
    """Each script in a CI or hook file, under its own name or else that of its job."""
    if depth > _MAX_NESTING or not isinstance(node, dict | list) or id(node) in seen:
        return
    seen.add(id(node))  # an alias can repeat a node without end
    if isinstance(node, list):
        for at, each in enumerate(node, 1):
            # A job's earlier steps prepare for its last.
            yield from _steps(each, name if at == len(node) else "", depth + 1, seen)
        return
    own = "".join(_lines(node.get("name") or node.get("id"))) or name
    for key, value in node.items():
        if key in ("run", "script", "entry", "command") and (lines := _lines(value)):
            yield Recipe(own, "\n".join(lines))
        else:
            yield from _steps(value, own if key in ("steps", "run") else str(key), depth + 1, seen)


_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TASK_FILES = {
    "npm": ("package.json",),
    "composer": ("composer.json",),
    "deno": ("deno.json",),
    "make": _MAKEFILES,
    "gmake": _MAKEFILES,
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"),
    "tox": ("tox.ini",),
}
_READERS: dict[str, Callable[[str], Iterator[Recipe]]] = {
    **dict.fromkeys(("package.json", "composer.json", "deno.json"), _package),
    **dict.fromkeys(_MAKEFILES, lambda text: _rules("make", text)),
    **dict.fromkeys(_TASK_FILES["just"], lambda text: _rules("just", text)),
    **dict.fromkeys(_TASK_FILES["task"], _taskfile),
    "tox.ini": _tox,
    **dict.fromkeys((".gitlab-ci.yml", ".travis.yml", "azure-pipelines.yml"), _workflow),
    **dict.fromkeys((".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml"), _hooks),
}


# Package managers print a script before they run it, which is all that a log alone can tell.

_NPM_ECHO = lazy_pattern(r"(?m)^> (?:\S+@\S* )?([\w:.-]++)(?: [^\n]*+)?\n> ([^\n]++)")
_BARE_ECHO = lazy_pattern(r"\s*+(?:yarn run v[^\n]*+\n)?\$ ([^\n]++)")
_ECHO_WITHIN = 4000


def echoed_scripts(output: str) -> tuple[Recipe, ...]:
    """Yarn and Bun do not name the task, so theirs has no name."""
    start = output[:_ECHO_WITHIN].replace("\r", "")
    if "$ " in start and (bare := _BARE_ECHO.match(start)):
        return (Recipe("", bare[1]),)
    return tuple(map(Recipe._make, _NPM_ECHO.findall(start))) if "\n> " in start else ()
