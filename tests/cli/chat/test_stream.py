import pytest

from decode_cli.chat.stream import StreamingDisplay, split_blocks
from decode_lite.base.events import Finished, TextDelta
from decode_lite.base.messages import Reply

TEXT = "# Plan\n\n1. one\n\n2. two\n\n```py\na = 1\n\nb = 2\n```\n\nThe end.\n"


@pytest.mark.parametrize("size", [1, 3, 7, 1000])
def test_a_reply_is_printed_once_however_it_is_cut(capsys, size):
    display = StreamingDisplay()
    for start in range(0, len(TEXT), size):
        display(TextDelta(TEXT[start : start + size]))
    early = capsys.readouterr().out
    display(Reply(TEXT))
    assert "# Plan" in early
    assert early + capsys.readouterr().out == "\n" + TEXT


def test_a_blank_line_does_not_end_a_code_block():
    assert split_blocks("Look:\n\n```\na\n\nb\n") == ("Look:\n", "```\na\n\nb\n")


def test_half_a_reply_stays_on_the_screen_when_the_turn_is_cancelled(capsys):
    display = StreamingDisplay()
    display(TextDelta("Half a"))
    display(Finished("id", "cancelled"))
    assert capsys.readouterr().out.startswith("\nHalf a\n\nCancelled")
