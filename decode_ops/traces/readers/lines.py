"""Transcripts that hold one JSON object on each line."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from decode_lite.base.errors import UsageError
from decode_ops.traces.readers import claude, codex, decode
from decode_ops.traces.readers.fields import Record, parsed
from decode_ops.traces.shapes import Trace

MAX_LINE_BYTES = 64 * 2**20
_TO_RECOGNISE = 1000
_READERS = (decode, claude, codex)


def read_lines(path: Path) -> Iterator[Trace]:
    """The sessions in a file. The first record that a reader recognises decides the format."""
    if path.suffix == ".zst":
        raise UsageError("it is compressed; unpack a copy with `zstd -d`, and name that")
    records = _records(path)
    for record in islice(records, _TO_RECOGNISE):
        if reader := next((each for each in _READERS if each.recognises(record)), None):
            yield from reader.read(chain([record], records))
            return
    raise UsageError("it holds no messages of decode-lite, Claude Code or Codex")


def _records(path: Path) -> Iterator[Record]:
    """Each line that is a JSON object. Pieces of an overlong line are not, and are skipped."""
    with path.open("rb") as file:
        while line := file.readline(MAX_LINE_BYTES):
            if isinstance(record := parsed(line.decode(errors="replace").lstrip("\ufeff")), dict):
                yield record
