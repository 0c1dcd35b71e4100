"""brief."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Mapping

from cockpit.cli.command import Subcommand, open_workspace, show, show_json, tell
from cockpit.model.briefs import Brief, Ruling
from cockpit.model.views import brief_json


def _options(parser: ArgumentParser) -> None:
    parser.add_argument("--task", metavar="TEXT", help="rank the items for this task")
    parser.add_argument("--budget", metavar="N", type=_tokens, help="the most tokens to spend")
    parser.add_argument("--explain", action="store_true", help="say what became of each item")


def _tokens(word: str) -> int:
    if not word.isdecimal() or not int(word):
        raise ArgumentTypeError(f"{word!r} is not a number of tokens above 0")
    return int(word)


def _brief(options: Namespace) -> None:
    workspace = open_workspace(options)
    briefs, subfolder = workspace.briefs, workspace.subfolder
    if options.task or options.budget:
        prepared = briefs.compile(options.task, options.budget, subfolder=subfolder)
    else:
        prepared = briefs.current(subfolder)
    brief = prepared.brief
    exact = 0
    if options.explain:
        from cockpit.brief.tokenizer import exact_tokens  # loads a vocabulary

        exact = exact_tokens(brief.text)
    if options.json:
        explained = {"exact_tokens": exact, "rulings": [one._asdict() for one in brief.rulings]}
        show_json(brief_json(brief) | (explained if options.explain else {}))
    else:
        show(brief.text)
        if options.explain:
            items = briefs.inputs(subfolder=subfolder)[0]
            show("\n".join(_explanation(brief, exact, {item.id: item.title for item in items})))
    for warning in prepared.warnings:
        tell(warning)


def _explanation(brief: Brief, exact: int, titles: Mapping[str, str]) -> Iterator[str]:
    yield f"\n---\n{exact} tokens by o200k_base; estimated {brief.tokens}; budget {brief.budget}."
    stories: dict[str, list[Ruling]] = {}
    for ruling in brief.rulings:
        stories.setdefault(ruling.id, []).append(ruling)
    for heading, kept in (("In the brief", True), ("Left out", False)):
        chosen = {item_id: story for item_id, story in stories.items() if story[-1].kept == kept}
        yield f"\n{heading} ({len(chosen)})"
        for item_id, story in chosen.items():
            yield f"  {item_id}  {titles.get(item_id, '')}"
            for ruling in story:
                cost = f" ({ruling.tokens} tokens)" if ruling.tokens else ""
                yield f"      {ruling.stage:8} {ruling.why}{cost}"


COMMANDS = {
    "brief": Subcommand(
        "Print what an agent is told at its start.",
        _brief,
        _options,
        example='cockpit brief --task "partial refunds" --explain',
    )
}
