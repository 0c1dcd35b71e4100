from hypothesis import given
from hypothesis import strategies as st

from cockpit.store.view import retired_by, supersession_problems
from tests.brief.making import brief, item, line_of


def test_a_chain_of_any_length_leads_to_its_end():
    chain = [item(f"d-{n}", supersedes=(f"d-{n - 1}",)) for n in range(3000)]
    assert retired_by(chain) == {f"d-{n}": "d-2999" for n in range(2999)}
    assert supersession_problems(chain) == []


def test_a_proposal_retires_nothing_and_closing_a_successor_revives_nothing():
    old, new = item("d-1"), item("d-2", supersedes=("d-1",))
    assert retired_by([old, new._replace(status="proposed")]) == {}
    assert retired_by([old, new._replace(status="closed")]) == {"d-1": "d-2"}


def test_an_agent_cannot_retire_a_rule_without_a_persons_word():
    old, new = item("r-1"), item("r-2", supersedes=("r-1",), source="agent", status="closed")
    assert retired_by([old, new]) == {}
    assert retired_by([old, new._replace(confirmed="2024-01-01")]) == {"r-1": "r-2"}


def test_a_cycle_is_a_problem_and_loses_no_rule():
    rules = [item("r-1", supersedes=("r-2",), path="a.md"), item("r-2", supersedes=("r-1",))]
    (problem,) = supersession_problems(rules)
    assert problem.path == "a.md"
    assert "r-1, r-2" in problem.message
    assert "at odds with r-2" in line_of(brief(*rules), "r-1")


def test_two_live_successors_are_a_problem_until_one_goes():
    old, ours, theirs = item("d-1"), *(item(f"d-{n}", supersedes=("d-1",)) for n in (2, 3))
    (problem,) = supersession_problems([old, ours, theirs])
    assert "d-2 and d-3 each replace d-1" in problem.message
    assert supersession_problems([old, ours, theirs._replace(status="closed")]) == []
    assert supersession_problems([old, ours, theirs._replace(supersedes=("d-1", "d-2"))]) == []


@given(st.lists(st.sets(st.integers(0, 5), max_size=2), min_size=6, max_size=6))
def test_an_item_is_retired_by_any_link_that_does_not_lead_back(links):
    def below(node):
        found, todo = set(), [node]
        while todo:
            fresh = links[todo.pop()] - found
            found |= fresh
            todo += fresh
        return found

    items = [item(f"d-{n}", supersedes=tuple(f"d-{o}" for o in old)) for n, old in enumerate(links)]
    expected = {f"d-{old}" for new in range(6) for old in links[new] if new not in below(old)}
    assert retired_by(items).keys() == expected
