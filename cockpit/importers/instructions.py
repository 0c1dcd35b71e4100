"""What agents are told to keep to: instruction files, rule files with a scope, and memories."""

import re
from collections.abc import Iterator, Mapping

from cockpit.importers.bullets import is_label, prose_entry, with_lists_joined, without_repeats
from cockpit.importers.outline import Node
from cockpit.importers.phrases import (
    as_ban,
    forbids,
    gives_an_order,
    says_nothing,
    sentences,
    title_of,
)
from cockpit.importers.sources import MAX_LIST, ImportEntry, SourceFile, item_at


def read_instructions(source: SourceFile, root: Node) -> Iterator[ImportEntry]:
    """The rules in AGENTS.md, CLAUDE.md and the like. What only describes the project is left."""
    return without_repeats(_rules(source, root, among_rules=False))


def _rules(source: SourceFile, holder: Node, *, among_rules: bool) -> Iterator[ImportEntry]:
    label = holder.text
    test = gives_an_order if among_rules else forbids
    for node in with_lists_joined(holder.children, test):
        if node.type == "heading":
            topic = node.topic if node.level > 1 or not node.children else None
            inherited = among_rules and topic is None
            yield from _rules(source, node, among_rules=topic == "rule" or inherited)
        elif node.type == "paragraph" and node.children:
            yield _rule(source, node, holder, None)
        elif node.type == "paragraph" and is_label(node):
            label = node.text
        elif node.type == "bullet" and node.children and is_label(node):
            yield from _rules(source, node, among_rules=among_rules)
        elif node.type == "bullet" and not says_nothing(text := node.marks.text):
            ban = as_ban(node.text, label)
            is_rule = among_rules and len(text.split()) + (not text.isascii()) * 3 > 2
            if ban or is_rule or gives_an_order(text) or (node.children and forbids(text[:-1])):
                yield _rule(source, node, holder, ban)
        elif node.type == "paragraph":
            for sentence in filter(test, sentences(node.text)):
                if not sentence.endswith(":") and len(sentence) > 15:
                    yield _rule(source, node, holder, sentence)


def _rule(source: SourceFile, node: Node, holder: Node, text: str | None) -> ImportEntry:
    return prose_entry(
        source, node, "rule", "proposed", under=holder.text, text=text, details=node.children
    )


# Cursor writes `globs: *.ts, *.tsx`, which is not YAML, so the scope is read from the text.
_SCOPE = re.compile(r"(?m)^(?:globs|paths|applyTo) *:(.*(?:\n(?:[ \t]|- ).*)*)")
_ALWAYS = re.compile(r"""(?im)^alwaysApply *: *["']?true""")
_GLOB = re.compile(r"""(?:\{[^{}\n]*\}|[^,\n"'])++""")
_BRACES = re.compile(r"\{([^{}]*)\}")


def read_rule_file(source: SourceFile, root: Node, front_matter: str) -> Iterator[ImportEntry]:
    """A file that is all rules, for the files that its front matter names."""
    scope = None if _ALWAYS.search(front_matter) else _SCOPE.search(front_matter)
    globs = _globs(scope[1]) if scope else []
    # The globs of a package's own rules start at that package.
    package = re.split(r"(?:^|/)\.(?:cursor|claude|github)/", source.path)[0]
    if package and package != source.path and not package.startswith(("/", "~", "..")):
        globs = [f"{package}/{'**/' * ('/' not in one)}{one}" for one in globs] or [f"{package}/"]
    files = item_at(source, 1, "rule", "", "proposed", files=globs).files
    for entry in without_repeats(_rules(source, root, among_rules=True)):
        yield entry._replace(item=entry.item._replace(files=files))


def _globs(listed: str) -> list[str]:
    listed = re.sub(r"(?m)^\s*- +|\s#.*", "\n", listed).strip()
    if listed.startswith("[") and listed.endswith("]"):
        listed = listed[1:-1]
    waiting, globs = [one.strip() for one in _GLOB.findall(listed)], list[str]()
    while waiting and len(globs) < MAX_LIST:
        glob = waiting.pop(0)
        if braces := _BRACES.search(glob):
            before, after = glob[: braces.start()], glob[braces.end() :]
            waiting[:0] = [before + choice.strip() + after for choice in braces[1].split(",")]
        elif glob not in ("", "null", "~"):
            globs.append(glob)
    return [] if {"*", "**", "**/*"}.intersection(globs) else globs


def read_memory(
    source: SourceFile, root: Node, front: Mapping[str, object]
) -> Iterator[ImportEntry]:
    """One of Claude's memories. Feedback is a rule, in its first words, and the rest are notes."""
    first = next((node for node in root.walk() if node.type in ("paragraph", "bullet")), None)
    summary = str(front.get("description") or "")
    if first or summary:
        opening, line = (first.text, first.line) if first else (summary, 1)
        if front["type"] == "feedback":
            title = summary if summary and opening.endswith(":") else opening
            item = item_at(source, line, "rule", title.rstrip(":"), "proposed", source.text)
        else:
            title = summary or title_of(opening)
            item = item_at(source, line, "note", title, "proposed", source.text)
        yield ImportEntry(item, source.path)
