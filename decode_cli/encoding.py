"""Uses UTF-8 internally under any locale, and the terminal's own encoding for output."""

import codecs
import io
import os
import sys
from contextlib import suppress

_PLAIN = {"✓": "[ok]", "✗": "[X]", "○": "[ ]", "·": "-", "…": "...", "’": "'"}
_UTF8_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"


def adopt_utf8() -> list[str]:
    """Put this process and its children in UTF-8, and return the command's arguments."""
    # This is `locale.getencoding()`, less a millisecond of importing for each hook.
    terminal = codecs.lookup(io.TextIOWrapper(io.BytesIO(), "locale").encoding).name
    if sys.getfilesystemencoding() != "utf-8":  # Python settles that as it starts.
        words = (sys.executable, "-Xutf8", *sys.orig_argv[1:])
        os.execv(sys.executable, [_as_given(word) for word in words])
    if terminal == "utf-8":
        return sys.argv[1:]
    # Like Python, we take the C locale for a UTF-8 terminal unless we are told otherwise.
    is_unset = terminal == "ascii" and os.environ.get("PYTHONUTF8") != "0"
    if not (is_unset or os.environ.get("PYTHONIOENCODING")):
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding=terminal, errors=stream.errors)
    os.environ.update(LC_ALL=_UTF8_LOCALE, PYTHONUTF8="1")
    return [_as_meant(word, terminal) for word in sys.argv[1:]]


def spell_out_missing_characters() -> None:
    """Print a substitute for what the terminal lacks, so that ✓ and ✗ do not both become `?`."""
    codecs.register_error("stand-in", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="stand-in")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    missing = error.object[error.start]
    return _PLAIN.get(missing) or ascii(missing)[1:-1], error.start + 1


def _as_given(word: str) -> bytes:
    """An argument's bytes. Under EUC-KR, C decodes 0x80 to 0x9F and Python cannot encode them."""
    return b"".join(c.encode("latin-1") if "\x80" <= c <= "\x9f" else os.fsencode(c) for c in word)


def _as_meant(word: str, terminal: str) -> str:
    """What was typed in the terminal's encoding. A file that exists keeps its name's bytes."""
    from decode_lite.base.text import NotTextError, decode

    steps = word.split("/")
    for index, step in enumerate(steps):
        if not (step.isascii() or os.access("/".join(steps[: index + 1]), os.F_OK)):
            with suppress(NotTextError):
                steps[index] = decode(os.fsencode(step), terminal).text
    return "/".join(steps)
