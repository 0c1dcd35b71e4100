import json
import re
import shlex
from pathlib import Path

import pytest

from cockpit.base.config import read_config
from cockpit.cli.dispatch import build_parser
from cockpit.demo.script import STEPS, open_demo
from docs.generate import PAGE, reference

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda p: p.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.S)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", text_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_reference_is_current():
    assert text_of(PAGE) == reference(), "Run `python -m docs.generate`."


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@each_page
def test_the_source_files_that_it_names_exist(page):
    named = re.findall(r"`((?:cockpit|tests|themes)/[\w/.-]+)`", text_of(page))
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_every_example_command_parses():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    examples = re.findall(r"Example: `(.*)` \|", text_of(PAGE))
    assert examples
    lines += [example.replace("\\|", "|") for example in examples]
    commands = [re.split(r" [|>] ", line)[0] for line in lines if line.startswith("cockpit ")]
    parser = build_parser()
    assert commands
    assert all(parser.parse_args(shlex.split(line, comments=True)[1:]) for line in commands)


def test_the_example_settings_are_valid(tmp_path):
    for name in ("reference.md", "findings.md"):
        (tmp_path / "config.toml").write_text(blocks(ROOT / "docs" / name, "toml")[0])
        values, complaints = read_config(str(tmp_path / "config.toml"))
        assert values and complaints == []


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in text_of(README)] == []


def test_the_readmes_figures_are_those_of_the_benchmarks():
    figures = re.findall(r"\d+ of \d+|[\d.]+×", text_of(README))
    assert figures
    assert [one for one in figures if one not in text_of(ROOT / "docs/benchmarks.md")] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = (block for block in blocks(README, "sh") if "pytest" in block)
    steps = text_of(ROOT / ".ci/run").splitlines()
    assert [step for step in command.strip().split(" && ") if step not in steps] == []


def test_the_readmes_brief_is_the_one_that_the_demo_sends():
    with open_demo() as demo:
        demo.play_to(len(STEPS))
        log = text_of(Path(demo.workspace.checkout.root, "../next-session.jsonl"))
    (record,) = (line for line in log.splitlines() if "hook_additional_context" in line)
    (sent,) = json.loads(record)["attachment"]["content"]

    def comparable(brief):
        """Ids are random, and the demo runs whichever Python runs it."""
        return re.sub(r"\b[wfg]-\w{6}\b|python[\d.]*", "", brief).strip()

    assert comparable(blocks(README, "markdown")[0]) == comparable(sent)
