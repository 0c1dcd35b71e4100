import time

import pytest

from cockpit.base.clock import DAY, iso
from cockpit.model.items import Item
from cockpit.repo.staleness import possibly_stale


def about(*files, kind="decision", age=3, **fields):
    return Item("i-1", kind, "T", created=iso(time.time() - age * DAY), files=files, **fields)


def why(shop, item):
    return possibly_stale(str(shop.root), [item]).get(item.id)


def test_a_deleted_file_or_folder_is_gone_but_an_unwritten_one_is_not(shop):
    shop.git("rm", "-rq", "shop/tax.py", "tests")
    shop.commit()
    assert why(shop, about("shop/cart.py", "shop/tax.py")) == "shop/tax.py is gone"
    assert why(shop, about("tests/", kind="rule")) == "tests is gone"
    assert why(shop, about("shop/new.py", "../outside", "/etc/x", "*.py", ":(bad")) is None


@pytest.mark.parametrize(
    ("fields", "stale"),
    [
        ({}, True),
        ({"age": 0.5}, False),
        ({"kind": "work"}, False),
        ({"confirmed": "2999-01-01T00:00:00Z"}, False),
    ],
)
def test_a_rewrite_dates_what_was_written_well_before_it(shop, fields, stale):
    shop.write("shop/税 率.py", "x = 1\n" * 80)
    shop.commit()
    expected = "shop/税 率.py has changed much since" if stale else None
    assert why(shop, about("shop/税 率.py", **fields)) == expected


def test_a_small_change_or_no_repo_dates_nothing(shop, tmp_path):
    assert why(shop, about("shop/cart.py")) is None
    assert possibly_stale(str(tmp_path), [about("a.py")]) == {}
