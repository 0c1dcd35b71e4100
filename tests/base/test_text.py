"""Chinese, Japanese and Korean text has no spaces, so it is split by its characters."""

import pytest

from cockpit.base.text import cjk_pairs, mentions, spaced_cjk, without_cjk


def test_pairs_stay_within_a_run_of_characters():
    assert cjk_pairs("修复退款 in 결제 中") == ["修复", "复退", "退款", "결제"]
    assert cjk_pairs("修复退款率 in かな", step=2) == ["修复", "退款", "かな"]


def test_such_characters_part_the_words_beside_them():
    assert without_cjk("fix退款cart").split() == ["fix", "cart"]
    assert spaced_cjk("fix退款cart").split() == ["fix", "退", "款", "cart"]


@pytest.mark.parametrize("text", ["", "plain", "café — готово ✅ 🟢", "\u303f\ud7b0"])
def test_other_text_is_left_as_it_is(text):
    assert (cjk_pairs(text), without_cjk(text), spaced_cjk(text)) == ([], text, text)


def test_a_cue_is_found_in_any_case():
    assert mentions("Still To Do", "next", "still to do")
    assert not mentions("Done", "next", "still to do")
