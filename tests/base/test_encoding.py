import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.base.encoding import decode
from cockpit.base.files import UnreadableError

WESTERN = [
    "# A\n",
    "# Café",
    "# 5 €\n",
    "# Price £5 ± 2°\n",
    "# À côté, déjà été\n",
    "# Hyvää päivää, älä\n",
    "# ÄÖÜ äöü ß\n",
    "# «Été» ½ × 3 µs, 4 m²\n",
    "# ¿Añadir más? NÃO, migrações\n",
    "# Don’t — “ever” push…\n",
    "# Nescafé®, ©Éditions, ‚ja‘ ···· signÉcriture\n",
    "# Þú átt að\xa0fara\n",
    "# Rule\n\n" + "Plain words. " * 900 + "Größe\n",
]
OTHERS = ["# Не трогать\n", "# 移行に触らないこと\n", "# ✅ 🎉 →→→\n", "\x1b[31m# a\x07\n"]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_reads_right_and_is_written_back_as_it_was(encoding, mark):
    for text in (*WESTERN, *OTHERS):
        content = (mark + text).encode(encoding)
        saved = decode(content)
        assert (saved.text, saved.encode(text)) == (text, content)


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"])
def test_an_empty_file_is_read_without_a_warning(content, caplog):
    assert decode(content).text == ""
    assert not caplog.records


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff\ufffe")))
def test_any_utf_8_text_reads_as_itself(text):
    assert decode(text.encode()).text == text


@pytest.mark.parametrize("text", WESTERN, ids=range(len(WESTERN)))
def test_latin_1_reads_right_however_short(text):
    saved = decode(text.encode("cp1252"))
    assert (saved.text, saved.encode(text)) == (text, text.encode("cp1252"))


@pytest.mark.parametrize("around", ["{}", "# Rule\n\n{}\n" + "Plain words. " * 200], ids="ab")
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("трогать миграции", "cp1251"),
        ("трогать миграции", "koi8-r"),
        ("移行に触らないこと", "shift-jis"),
        ("日本語のテストです", "shift-jis"),
        ("テスト", "shift-jis"),
        ("Photoshop 画像", "euc-jp"),
        ("Gherkin 文档", "gbk"),
        ("경로", "euc-kr"),
        ("不要修改迁移", "gbk"),
        ("不要修改遷移", "big5"),
        ("마이그레이션 금지", "euc-kr"),
        ("Μην αγγίζετε", "cp1253"),
        ("אל תיגע", "cp1255"),
        ("Nie zmieniać błędów", "cp1250"),
        ("Größe prüfen", "mac-roman"),
    ],
)
def test_another_encoding_is_refused_by_name(text, encoding, around):
    with pytest.raises(UnreadableError, match="Save it as UTF-8"):
        decode(around.format(text).encode(encoding))


@pytest.mark.parametrize(
    "content",
    [
        "# Café\n".encode() + b"Caf\xe9\n",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        b"# Rule\0\n",
        b"# Tax\0\n\n",
        b"# Ru\0\nle",
    ],
)
def test_mixed_encodings_and_binary_files_are_refused(content):
    with pytest.raises(UnreadableError):
        decode(content)
