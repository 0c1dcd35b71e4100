"""Text files as editors really save them, and back to the same bytes."""

import json
from typing import NamedTuple

from cockpit.base.files import UnreadableError
from cockpit.base.text import lazy_pattern

_LINE_END = lazy_pattern(r"\r\n?|\n")
# Any bytes are valid Latin-1, and a garbled rule must not reach an agent.
_GARBLED_LATIN_1 = lazy_pattern(
    r"[\x80-\x9f]"
    r"|(?!(.)\1)[¡-ª¬-º¼-ÿ‚ƒ†‡ˆ‰˜ŠšŽžŒœŸ]{4}|(?:[À-ÿ][¡-¿]|[¡-¿][À-ÿ]){3}"  # another script
    r"|[^\W\d_][¡-©¬¯±-³¶¸¹¼-¿][^\W\d_]"  # a symbol inside a word
    r"|[‚ƒ†‡ˆ‰˜¤¦¨¬¯¸][À-ÿ]|[À-ÿ][‚ƒˆ‰˜¤-¨¬¯¸]|ƒ\S"  # half of a two-byte character
    r"|[ÂÃ][\xa0-¿]|â€"  # UTF-8, with other bytes pasted in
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
    """Imports Beautiful Soup, so hooks call it only for a file that has changed."""
    import logging  # start-up cost

    # It tries encodings in order. Libraries that guess misread about one UTF-8 line in a hundred.
    from bs4 import UnicodeDammit  # start-up cost

    logging.getLogger("bs4.dammit").disabled = True  # it warns of an empty file
    read = UnicodeDammit(
        content, user_encodings=[json.detect_encoding(content), "cp1252", "latin-1"]
    )
    text, encoding = read.unicode_markup or "", read.original_encoding or "utf-8"
    mark = content.removesuffix(read.markup)
    if "\0" in text or (not encoding.startswith("utf") and (mark or _GARBLED_LATIN_1.search(text))):
        raise UnreadableError("it is not text in UTF-8, UTF-16 or Latin-1. Save it as UTF-8.")
    return SavedText(text, encoding, mark)


def unix_lines(text: str) -> str:
    return _LINE_END.sub("\n", text) if "\r" in text else text
