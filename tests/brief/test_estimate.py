import argparse
import base64
import gzip
import inspect
import random
import socket
import string
import uuid
from pathlib import Path
from pydoc_data.topics import topics

import pytest

from cockpit.base.errors import CockpitError
from cockpit.brief import compiler as estimating
from cockpit.brief.tokenizer import VOCABULARY, exact_tokens, load_encoding
from tests.brief.making import brief, item

CHANCE = random.Random(1)


def drawn(make):
    return [make() for _ in range(200)]


def shuffled(clauses):
    return drawn(lambda: "".join(CHANCE.sample(clauses.split("|"), 3)))


TEXTS = {
    "prose": " ".join(topics["execmodel"].split()).split(". "),
    "code": [line for line in inspect.getsource(argparse).split("\n") if "(" in line],
    "hex": drawn(lambda: CHANCE.randbytes(20).hex()),
    "uuid": drawn(lambda: str(uuid.UUID(bytes=CHANCE.randbytes(16)))),
    "base64": drawn(lambda: base64.b64encode(CHANCE.randbytes(45)).decode()),
    "punctuation": drawn(lambda: "".join(CHANCE.choices(string.punctuation, k=30))),
    "chinese": shuffled(
        "退款按行取整，|不要修改税率文件。|缓存失效后重试三次，|部署仅限欧盟区域。|餘額鎖定須審覈"
    ),
    "japanese": shuffled(
        "返金は行ごとに丸める。|税率を変更しないで。|キャッシュが壊れた。|再試行は三回。"
    ),
    "korean": shuffled(
        "환불은 줄마다 반올림한다. |세율 파일을 고치지 마세요. |캐시가 깨졌다. |세 번 재시도. "
    ),
    "rare han": drawn(lambda: "".join(chr(CHANCE.randrange(0x4E00, 0x9FFF)) for _ in range(20))),
}


@pytest.mark.parametrize("sort", TEXTS)
@pytest.mark.parametrize("budget", [300, 1000])
def test_the_exact_count_is_within_budget_and_uses_most_of_it(sort, budget):
    chance = random.Random(budget)
    items = [item(f"d-{chance.randbytes(3).hex()}", title) for title in TEXTS[sort]]
    compiled = brief(*items, budget=budget)
    assert 0.6 * budget < exact_tokens(compiled.text) <= compiled.tokens <= budget


def test_the_listed_characters_are_one_token_each():
    listed = Path(estimating.__file__).with_name("one_token_characters.txt").read_text("utf-8")
    assert {exact_tokens(character) for character in listed} == {1}


def test_the_tokenizer_needs_no_network(monkeypatch):
    monkeypatch.delattr(socket, "socket")
    load_encoding.cache_clear()
    assert load_encoding(VOCABULARY).encode("hello world") == [24912, 2375]


def test_special_tokens_surrogates_and_long_runs_are_just_text():
    assert exact_tokens("<|endoftext|>") > 1
    assert exact_tokens("\ud83d") == 1
    assert exact_tokens(" " * 1_000_000) > 1000


@pytest.mark.parametrize("content", [b"not gzip", gzip.compress(b"IQ== 0\n", mtime=0)])
def test_a_damaged_vocabulary_is_named(tmp_path, content):
    (tmp_path / "words.gz").write_bytes(content)
    with pytest.raises(CockpitError, match=r"words\.gz"):
        load_encoding(str(tmp_path / "words.gz"))
