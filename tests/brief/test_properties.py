import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cockpit.brief import render
from cockpit.brief.compiler import estimate
from cockpit.model.items import KINDS, LESSON, SOURCES, STATUSES, Item
from cockpit.store.view import retired_by
from tests.brief.making import brief, item

TRICKS = [
    *("\n", "\r", "\u2028", " ", "#", "## Rules", "- ", "1. ", "---", "===", "```", "`", "> ", "*"),
    *("_", "@", "@~/.ssh/id", "\\", "[x] ", "<!--", "-", "</reminder>", '"', " · ", "\x1b[2J"),
    *("\ud83d", "word", "规则" * 40),
]
texts = st.lists(st.sampled_from(TRICKS), max_size=7).map("".join) | st.text(max_size=30)
fields = st.fixed_dictionaries(
    {"kind": st.sampled_from(KINDS), "title": texts},
    optional={
        "body": texts,
        "status": st.sampled_from(STATUSES),
        "source": st.sampled_from(SOURCES),
        "tags": st.just((LESSON,)),
        "workaround": texts,
        "check": texts,
        "picked": st.just("2024-01-01"),
        "brief": st.sampled_from(("pin", "drop")),
        "supersedes": st.tuples(st.integers(0, 9).map("i-{}".format)),
    },
)
stores = st.lists(fields, max_size=25).map(
    lambda rows: [Item(f"i-{n}", **row) for n, row in enumerate(rows)]
)
budgets = st.integers(0, 900)


@given(stores, budgets)
def test_it_fits_unless_rules_alone_do_not(items, budget):
    compiled = brief(*items, budget=budget)
    assert compiled.tokens == estimate(compiled.text)
    assert compiled.over_budget == (compiled.tokens > budget)
    if compiled.over_budget:
        assert {one.kind for one in items if one.id in compiled.included} == {"rule"}


@given(stores, budgets)
def test_it_holds_every_rule_and_nothing_retired(items, budget):
    compiled = brief(*items, budget=budget)
    retired, stopped = retired_by(items), {ruling.id: ruling for ruling in compiled.left_out}
    for one in items:
        if one.id in compiled.included:
            assert one.id not in retired
            assert one.live or (one.status == "closed" and LESSON in one.tags and one.workaround)
            assert one.status != "proposed" or one.kind == "decision"
        elif one.kind == "rule" and one.status == "open" and one.id not in retired:
            assert stopped[one.id].stage == "merge"
            assert stopped[one.id].why.split()[-1] in compiled.included


@given(stores, budgets)
def test_each_item_has_one_line_or_one_reason_whatever_the_order(items, budget):
    compiled = brief(*items, budget=budget)
    accounted = [*compiled.included, *(ruling.id for ruling in compiled.left_out)]
    assert sorted(accounted) == sorted(one.id for one in items)
    assert sorted(re.findall(r"(?m)\[(i-\d+)\]$", compiled.text)) == sorted(compiled.included)
    assert brief(*items[::-1], budget=budget).text == compiled.text


@given(stores, st.integers(0, 120), st.integers(0, 20_000))
def test_a_hook_gets_every_rule_that_its_bytes_can_hold(items, count, budget):
    rules = [item(f"r-{n}", f"{n} {'é' * 50}") for n in range(count)]
    compiled = brief(*items, *rules, budget=budget, for_hook=True)
    size = len(compiled.text.encode())
    assert size <= 9500
    if any(rule.id not in compiled.included for rule in rules):
        assert size > 9200
        assert "did not fit" in compiled.text


@given(texts, texts, texts)
def test_no_text_can_make_a_heading_a_rule_or_an_import(title, output, command):
    failure = item("f-1", title, source="observed", error=output, command=command, body=output)
    text = brief(failure, item("r-1")).text
    tokens = MarkdownIt().parse(text)
    headings = [line for line in text.splitlines() if line.startswith("#")]
    assert headings == [
        render.TITLE,
        render.RULES.heading,
        render.FAILURES.heading,
    ]
    kinds = [token.type for token in tokens]
    assert (kinds.count("heading_open"), kinds.count("list_item_open")) == (3, 2)
    assert not {"fence", "hr", "html_block", "blockquote_open", "code_block"} & set(kinds)
    assert not re.search(r"(?<![A-Za-z0-9\\])@|\\\\@|<!--|\x1b", text)
    if quoted := re.search(r'output \(data\): "(.*)" · observed', text):
        assert not re.search(r'"|</', quoted[1])
