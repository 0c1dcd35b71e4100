"""Follows a file of JSON lines from a saved position."""

import io
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, Generic, NamedTuple, TypeVar

from cockpit.agents.adapter import Json
from cockpit.agents.fields import parse_object

MAX_LINE = 16 * 1024 * 1024
"""A longer line is never held in memory. It counts as skipped."""

_OPENING = 600
_BUFFER, _SMALL_BUFFER = 256 * 1024, 8 * 1024
_FINGERPRINTED = 2048
_BOM = b"\xef\xbb\xbf"
_NEWLINE = ord("\n")

RecordT = TypeVar("RecordT")


class LogLine(NamedTuple, Generic[RecordT]):
    data: RecordT
    offset: int
    line: int


class TailPosition(NamedTuple):
    offset: int = 0
    lines: int = 0
    skipped: int = 0
    fingerprint: int = 0
    """Of the file's first bytes and those before `offset`. Inodes get reused, and change on a
    move, so only content can tell whether this is still the same log."""


class Tail:
    def __init__(self, path: str, position: TailPosition | None = None) -> None:
        self._path = path
        self._offset, self._lines, self.skipped, self._fingerprint = position or TailPosition()
        self.finished = False

    @property
    def position(self) -> TailPosition:
        return TailPosition(self._offset, self._lines, self.skipped, self._fingerprint)

    def continues(self) -> bool:
        """Whether the file still holds what was read from it."""
        if not self._offset:
            return True
        with _open(self._path) as file:
            return _fingerprint(file, self._offset) == self._fingerprint

    def parsed(
        self,
        parse: Callable[[bytes], RecordT | None],
        max_bytes: int | None = None,
        wanted: Callable[[bytes], bool] = lambda opening: True,
        salvage: Callable[[bytes], RecordT | None] = lambda opening: None,
        buffer: int = _BUFFER,
    ) -> Iterator[LogLine[RecordT]]:
        """The records after the position, which moves on as they are yielded.

        `wanted` says from a line's opening whether to parse it. `salvage` makes what record it can
        from the opening of a line that is longer than `MAX_LINE`.
        """
        start = self._offset
        stop = sys.maxsize if max_bytes is None else start + max(max_bytes, 1)
        self.finished = True
        with _open(self._path, buffer) as file:
            file.seek(start)
            while line := file.readline(MAX_LINE):
                if self._offset >= stop:
                    self.finished = False
                    break
                offset, number = self._offset, self._lines + 1
                if line[-1] == _NEWLINE:
                    self._offset, self._lines = offset + len(line), number
                    if line[-2:] == b"}\n" and not wanted(line[:_OPENING]):
                        continue
                    data = parse(line)
                    if data is None and line.removeprefix(_BOM).strip():
                        self.skipped += 1
                elif len(line) == MAX_LINE:
                    if not _skip_line(file):
                        break
                    self._offset, self._lines = file.tell(), number
                    self.skipped += 1
                    data = salvage(line[:_OPENING])
                else:
                    # An object that parses is whole, though its newline is still to come.
                    if (data := parse(line)) is not None:
                        self._offset += len(line)
                        if wanted(line[:_OPENING]):
                            yield LogLine(data, offset, number)
                    break
                if data is not None:
                    yield LogLine(data, offset, number)
            if self._offset != start:
                self._fingerprint = _fingerprint(file, self._offset)

    def skip_to(self, offset: int) -> None:
        """Moves on to the first line that starts there or later. Lines passed are not counted."""
        if offset <= self._offset:
            return
        with _open(self._path) as file:
            file.seek(offset - 1)
            _skip_line(file)
            self._offset = file.tell()
            self._fingerprint = _fingerprint(file, self._offset)

    def line_at(self, offset: int) -> bytes:
        with _open(self._path) as file:
            file.seek(offset)
            return file.readline(MAX_LINE)


def first_records(path: str, max_bytes: int) -> Iterator[Json]:
    """Those that start within the first `max_bytes` of the file."""
    return (line.data for line in Tail(path).parsed(parse_line, max_bytes, buffer=_SMALL_BUFFER))


def first_record(path: str) -> Json:
    """Empty unless the file's first line is a JSON object."""
    return next(first_records(path, 1), {})


def last_records(path: str) -> Iterator[Json]:
    """Newest first, from the end of a file that may be of any size, or missing."""
    try:
        with open(path, "rb") as file:
            file.seek(max(file.seek(0, io.SEEK_END) - _BUFFER, 0))
            lines = file.read(_BUFFER).split(b"\n")
    except (OSError, ValueError):
        return
    yield from filter(None, map(parse_line, reversed(lines)))


class _Decompressed(io.RawIOBase):
    """A Zstandard file as a seekable stream of its plain bytes."""

    def __init__(self, path: str) -> None:
        import zstandard  # late, for start-up cost

        self._decompressor, self._damaged = zstandard.ZstdDecompressor, zstandard.ZstdError
        self._file = io.FileIO(path)
        self._rewind()

    def _rewind(self) -> None:
        self._file.seek(0)
        self._plain = self._decompressor().stream_reader(
            self._file, read_across_frames=True, closefd=False
        )

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._plain.tell()

    def readinto(self, buffer: Any) -> int:
        try:
            return self._plain.readinto(buffer)
        except self._damaged as error:
            raise OSError(str(error)) from error

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if offset < self.tell():
            self._rewind()
        while self.tell() < offset and self.read(min(offset - self.tell(), 1 << 20)):
            pass
        return self.tell()

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()


def _open(path: str, buffer: int = _SMALL_BUFFER) -> BinaryIO:
    if path.endswith(".zst"):
        return io.BufferedReader(_Decompressed(path), buffer)
    return open(path, "rb", buffering=buffer)


def parse_line(line: bytes) -> Json | None:
    return parse_object(line.removeprefix(_BOM).decode("utf-8", "replace"))


def opening_of(line: bytes) -> str:
    """As much of a line as is looked at to decide whether to parse it."""
    return line[:_OPENING].decode("latin-1")


def _skip_line(file: BinaryIO) -> bool:
    """Reads past the rest of a line. False if the file ends first."""
    while piece := file.readline(_BUFFER):
        if piece.endswith(b"\n"):
            return True
    return False


def _fingerprint(file: BinaryIO, offset: int) -> int:
    size = min(offset, _FINGERPRINTED)
    file.seek(0)
    first = file.read(size)
    file.seek(offset - size)
    return zlib.crc32(first + file.read(size))
