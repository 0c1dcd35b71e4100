"""Item ids and file names."""

import os
import zlib

from cockpit.base.text import lazy_pattern
from cockpit.model.items import Kind

VALID_ID = lazy_pattern(r"[A-Za-z0-9][A-Za-z0-9-]{0,79}")

# Without i, l, o and u, which are misread.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_WORD = lazy_pattern(r"[a-z0-9]+")


def random_id(kind: Kind) -> str:
    """Random, so that two branches never take the same one."""
    return _spelled(kind, int.from_bytes(os.urandom(4)))


def id_from_path(kind: Kind, name: str) -> str:
    return _spelled(kind, zlib.crc32(os.fsencode(name)))


def item_file_name(item_id: str, title: str) -> str:
    words = [item_id]
    for word in _WORD.findall(title.lower()):
        if len("-".join([*words, word])) > 56:
            break
        words.append(word)
    return "-".join(words) + ".md"


def _spelled(kind: Kind, number: int) -> str:
    return kind[0] + "-" + "".join(_ALPHABET[number >> shift & 31] for shift in range(0, 30, 5))
