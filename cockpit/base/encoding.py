"""Text files as editors really save them, and back to the same bytes."""

import math
from typing import NamedTuple

from cockpit.base.files import UnreadableError
from cockpit.base.text import lazy_pattern

_ENCODINGS = ["utf_8", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be", "cp1252"]
_MARK = "\ufeff"
_LINE_END = lazy_pattern(r"\r\n?|\n")
# Nearly any bytes are valid UTF-16 or Latin-1, so a reading must also look like text.
_WIDE_TEXT = lazy_pattern(r"^(?:[\ufeff\t\r\n ]|[\x01-~].*[ \r\n])")
_NOT_WESTERN = lazy_pattern(
    r"[À-ÖØ-öø-ÿ]{4}|(?:[À-ÿ][¡-¿]|[¡-¿][À-ÿ]){3}"  # a word in another script
    r"|[^\W\d_][¡-©¬¯±-³¶¸¹¼-¿][^\W\d_]"  # a symbol inside a word
    r"|[ÂÃ][\xa0-¿]|â€|^ï»¿"  # UTF-8, with other bytes pasted in
)


class SavedText(NamedTuple):
    text: str
    """With its line ends as they were."""
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def line_end(self) -> str:
        first = _LINE_END.search(self.text)
        return first.group() if first else "\n"

    def encode(self, text: str) -> bytes:
        """New text in this file's encoding, or in UTF-8 if that one cannot hold it."""
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError:
            return text.encode()


def decode(content: bytes) -> SavedText:
    """Imports charset-normalizer, so hooks call it only for a file that has changed."""
    from charset_normalizer import from_bytes  # start-up cost

    # Its own limit on odd characters turns down short files, such as "# 5 €".
    matches = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # Its first choice is often wrong for a short file: it reads even valid UTF-8 as Latin-1.
    names = {name for match in matches for name in match.could_be_from_charset}
    for encoding in filter(names.__contains__, _ENCODINGS):
        text = content.decode(encoding)
        if not _is_garbled(text, encoding):
            mark = _MARK.encode(encoding) if text.startswith(_MARK) else b""
            return SavedText(text.removeprefix(_MARK), encoding, mark)
    raise UnreadableError("it is not text in UTF-8, UTF-16 or Latin-1. Save it as UTF-8.")


def _is_garbled(text: str, encoding: str) -> bool:
    if "\0" in text or text.startswith("\ufffe"):
        return True
    if encoding == "cp1252":
        return bool(_NOT_WESTERN.search(text))
    return encoding != "utf_8" and not _WIDE_TEXT.search(text)


def unix_lines(text: str) -> str:
    return _LINE_END.sub("\n", text) if "\r" in text else text
