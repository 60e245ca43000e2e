import io
import re
import sys

import pytest

from decode_cli.display import Display
from decode_lite.base.events import Calling, FileChanged, Finished, Notice, Refused
from decode_lite.base.messages import Call, Prompt, Reply, Result

HOSTILE = "[bold]x[/nope] \x1b[2J <b> &#x202e; :smile: <ab:%1b>"


@pytest.fixture(autouse=True)
def plain(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def shown(capsys):
    def show(*events):
        display = Display()
        for event in events:
            display(event)
        return capsys.readouterr().out

    return show


@pytest.mark.parametrize(
    "events",
    [
        [Prompt(HOSTILE)],
        [Reply(HOSTILE)],
        [Notice(HOSTILE)],
        [Calling(Call("bash", {"command": HOSTILE}))],
        [Calling(Call("grep", id="1")), Result("1", HOSTILE)],
        [Refused(Call("bash"), HOSTILE)],
        [FileChanged("a", f"--- a\n+++ a\n+{HOSTILE}")],
        [Finished("id", "error", HOSTILE)],
    ],
)
def test_text_stays_text_on_a_colour_terminal(shown, monkeypatch, events):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert HOSTILE.replace("\x1b", "\\x1b") in re.sub(r"\x1b\[[\d;]*m", "", shown(*events))


def test_no_color_means_no_escapes(shown, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b" in shown(Prompt("a"), Reply("**b**"))
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in shown(Prompt("a"), Reply("**b**"))


def test_a_command_is_summed_up_by_its_last_line(shown):
    call = Call("bash", {"command": "pytest"}, "1")
    out = shown(Calling(call), Result("1", "F.\n== 1 failed ==\n[exit code 1]"))
    assert out == "● bash pytest\n  [exit code 1] 1 failed\n"


def test_an_error_is_one_unwrapped_line(shown):
    assert "word " * 60 + "end" in shown(Finished("id", "error", "word " * 60 + "\nend"))


@pytest.mark.parametrize(
    ("reason", "flag"), [("request_limit", "--max-requests"), ("timeout", "--timeout")]
)
def test_a_limit_names_its_flag_and_the_bill(shown, reason, flag):
    out = shown(Finished("id", reason, None, 2, 1200, 30, 0.5))
    assert f"{flag}) · 2 requests · 1,200 tokens in, 30 out · $0.5000" in out


def test_an_approval_shows_everything_and_only_once(capsys):
    diff = "\n".join(f"+{n} {'x' * 300}" for n in range(200))
    display = Display()
    display.preview(Call("write"), diff)
    display(FileChanged("a", diff))
    assert capsys.readouterr().out.replace("  │ ", "") == diff + "\n"


@pytest.mark.parametrize("command", ["ls", "echo " + "x" * 900 + "; rm y", "echo  a", "a\nb"])
def test_an_approval_shows_the_exact_command(capsys, command):
    display, call = Display(), Call("bash", {"command": command})
    display(Calling(call))
    display.preview(call, command)
    assert capsys.readouterr().out.replace("  │ ", "").count(command) == 1


def test_headless_progress_leaves_the_final_answer_to_the_caller(capsys):
    display = Display(stderr=True, final_answer=False)
    display(Reply("Looking.", [Call("glob")]))
    display(Reply("The answer."))
    assert capsys.readouterr() == ("", "\nLooking.\n")


def test_an_ascii_terminal_gets_characters_spelled_out(monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "ascii"))
    Display()(Prompt("café"))
    assert stream.buffer.getvalue() == b"\n> caf\\xe9\n"
