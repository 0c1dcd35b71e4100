"""Keeps secrets, this machine's paths, private items and prompts out of what is shared."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from cockpit.base.globs import covering
from cockpit.base.redaction import redact
from cockpit.base.text import lazy_pattern
from cockpit.model.items import Evidence, Item, differences
from cockpit.store.writer import without_home

# Chinese, Japanese and Thai put no spaces between words, so each character counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"
_WORD = lazy_pattern(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]++")
_SENTENCE_END = lazy_pattern(r"\n|(?<=[.!?;])\s|[。！？]")
_PRIVATE_RUN = 4
_PROMPT_RUN = 5
_SHORTEST_FIELD = 3
_ANY_HOME = lazy_pattern(
    r"(?:(?<![\w.~/-])|(?<=file://))/(?:Users|home)/[\w.-]++|\b[A-Za-z]:[\\/]Users[\\/][\w.-]++"
)
_TYPED_OR_SEEN = (
    "title", "body", "next", "check", "done_when", "link", "command", "error", "area",
    "workaround", "rejected", "deny_commands", "origin", "evidence",
)  # fmt: skip


def scrub(text: str, root: str) -> str:
    """Paths in the repo become relative, and a home folder becomes `~`."""
    if len(root) > 1 and root in text:
        inside = rf"(?<![\w.-]){re.escape(root)}"
        text = re.sub(rf"{inside}(?![\w-]|\.\w)", ".", re.sub(rf"{inside}[/\\](?=\S)", "", text))
    return _ANY_HOME.sub("~", without_home(redact(text)))


def scrubbed_fields(item: Item, root: str) -> dict[str, Any]:
    """Only those that scrubbing changes."""
    return differences(
        item, {name: _scrubbed(getattr(item, name), root) for name in _TYPED_OR_SEEN}
    )


def _scrubbed(value: Any, root: str) -> Any:
    if isinstance(value, tuple):
        parts = (_scrubbed(part, root) for part in value)
        return Evidence(*parts) if isinstance(value, Evidence) else tuple(parts)
    return scrub(value, root) if isinstance(value, str) else value


class Phrases(NamedTuple):
    """Runs of words, matched whatever their case and the punctuation between them."""

    runs: frozenset[tuple[str, ...]] = frozenset()
    mark: str = ""

    def found_in(self, text: str) -> bool:
        return self.masked(text) != text

    def masked(self, text: str) -> str:
        """With the mark in place of each match."""
        if not self.runs:
            return text
        found: list[re.Match[str]] = list(_WORD.finditer(text))
        words = tuple(word[0].casefold() for word in found)
        lengths = {len(run) for run in self.runs}
        hidden = {
            index
            for length in lengths
            for start in range(len(words) - length + 1)
            if words[start : start + length] in self.runs
            for index in range(start, start + length)
        }
        parts, end = [], 0
        for index in sorted(hidden):
            if index - 1 not in hidden:
                parts += [text[end : found[index].start()], self.mark]
            end = found[index].end()
        return "".join([*parts, text[end:]])


def private_phrases(
    items: Iterable[Item], tracked: Collection[str], uncommitted: Collection[str]
) -> Phrases:
    """A file that git tracks and a bare command such as `make test` are no secret."""
    texts: list[str | None] = []
    wholes: list[str] = []
    for item in items:
        if item.private:
            texts += [item.title, item.body, item.next, item.error, item.workaround]
            texts += [*item.done_when, *item.rejected]
            commands = filter(None, (item.check, item.command, *item.deny_commands))
            wholes += [one for one in commands if len(one.split()) > 2 or "/" in one]
            for names in (item.files, item.deny_files):
                if globs := [name for name in names if name not in tracked]:
                    wholes += [*globs, *(path for path in uncommitted if covering(globs, path))]
            wholes += [item.id, item.link or ""]
    runs = {*_runs(filter(None, texts), _PRIVATE_RUN), *map(_words, wholes)}
    return Phrases(frozenset(r for r in runs if len("".join(r)) >= _SHORTEST_FIELD), "[private]")


def prompt_phrases(prompts: Iterable[str]) -> Phrases:
    """A reply as short as "go on" is anybody's words."""
    runs = frozenset(run for run in _runs(prompts, _PROMPT_RUN) if len(run) > 2)
    return Phrases(runs, "[the user's words]")


def _runs(texts: Iterable[str], length: int) -> Iterator[tuple[str, ...]]:
    """A text shorter than `length` is one run, and so is a sentence of more than a word."""
    for text in texts:
        sentences = [words for words in map(_words, _SENTENCE_END.split(text)) if words]
        for words in sentences:
            if len(words) > 1 or len(sentences) == 1:
                yield from (words[n : n + length] for n in range(max(len(words) - length, 0) + 1))


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(text))
