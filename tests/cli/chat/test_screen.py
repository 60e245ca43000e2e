import io
import json
import os
import signal
import termios

import pexpect
import psutil
import pytest

ENTER, ALT_ENTER, ESC, UP, CTRL_C, CTRL_D = "\r", "\x1b\r", "\x1b", "\x1b[A", "\x03", "\x04"


def exit_code(chat):
    chat.expect(pexpect.EOF)
    assert "Traceback" not in chat.before
    return chat.wait()


def start_long_command(chat, model, project):
    """Returns the command's process. Reading the named pipe waits until it has started."""
    os.mkfifo(project / "pid")
    model.call("bash", command="echo $$ > pid; exec sleep 600")
    chat.send("work" + ENTER)
    chat.expect_exact("● bash")
    return psutil.Process(int((project / "pid").read_text(encoding="utf-8")))


def last_record(home):
    (log,) = (home / "sessions").iterdir()
    return json.loads(log.read_text(encoding="utf-8").splitlines()[-1])


def test_enter_steers_the_next_request_and_alt_enter_waits_for_the_end(terminal, model):
    chat = terminal()
    model.begin("Unfinished")
    chat.send("first" + ENTER)
    chat.expect_exact("Unfinished")
    chat.send("afterwards" + ALT_ENTER + "meanwhile" + ENTER)
    chat.expect_exact("meanwhile")
    model.call("sleep", seconds=0)
    model.say("One.")
    model.say("Two.")
    chat.expect_exact("Completed · 3 requests")
    assert model.heard("user", 1) == ["first", "meanwhile"]
    assert model.heard("user", 2) == ["first", "meanwhile", "afterwards"]
    chat.send(CTRL_D)
    assert exit_code(chat) == 0


@pytest.mark.parametrize("key", [ESC, pytest.param(CTRL_C, marks=pytest.mark.full)])
def test_cancelling_ends_the_command_and_hands_back_waiting_lines(terminal, model, project, key):
    chat = terminal("--yes")
    command = start_long_command(chat, model, project)
    chat.send("later" + ALT_ENTER)
    chat.expect_exact("waiting:")
    chat.send(key)
    chat.expect_exact("Not sent (Up brings it back): later")
    assert not command.is_running()
    model.say("Fine.")
    chat.send("next" + ENTER)
    chat.expect_exact("Completed")
    assert model.heard("user") == ["work", "next"]
    chat.expect_exact("Enter sends")
    model.say("Fine.")
    chat.send(UP + UP + ENTER)
    chat.expect_exact("Completed")
    assert model.heard("user")[-1] == "later"


def test_approvals_are_no_yes_and_always(terminal, model, project):
    chat = terminal()
    for name in ("refused", "once", "ever", "ever"):
        model.call("bash", command=f"touch {name}")
    model.say("Done.")
    chat.send("go" + ENTER)
    for answer in ("n", "yes", "a"):
        chat.expect_exact("[y]es / [n]o / [a]lways")
        chat.send(answer + ENTER)
    chat.expect_exact("Completed")
    assert [(project / name).exists() for name in ("refused", "once", "ever")] == [0, 1, 1]
    saved = json.loads((project / ".decode/settings.json").read_text(encoding="utf-8"))
    assert saved["permissions"]["allow"] == ["bash(touch ever)"]


def test_a_line_begun_before_a_question_does_not_answer_it(terminal, model, project):
    chat = terminal()
    model.begin("Thinking")
    chat.send("go" + ENTER + "ye")
    chat.expect_exact("Thinking")
    model.call("write", path="made", content="x")
    chat.expect_exact("[y]es")
    chat.send("s" + ENTER)
    chat.expect_exact("the question is still open")
    model.say("Done.")
    chat.send("no" + ENTER)
    chat.expect_exact("Completed")
    assert not (project / "made").exists()
    assert model.heard("user") == ["go", "yes"]


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        (CTRL_D, 0),
        pytest.param("/quit\r", 0, marks=pytest.mark.full),
        pytest.param(signal.SIGINT, 130, marks=pytest.mark.full),
        (signal.SIGTERM, 143),
        pytest.param(signal.SIGHUP, 129, marks=pytest.mark.full),
    ],
)
def test_every_way_out_cleans_up(terminal, model, project, home, ending, code):
    chat = terminal("--yes")
    command = start_long_command(chat, model, project)
    assert not termios.tcgetattr(chat.child_fd)[3] & termios.ICANON
    (chat.send if isinstance(ending, str) else chat.kill)(ending)
    assert exit_code(chat) == code
    assert termios.tcgetattr(chat.child_fd)[3] & termios.ICANON
    assert not command.is_running()
    assert last_record(home)["exit_reason"] == "cancelled"


def test_closing_the_terminal_cleans_up(terminal, model, project, home):
    chat = terminal("--yes")
    command = start_long_command(chat, model, project)
    chat.close()
    chat.wait()
    assert not command.is_running()
    assert last_record(home)["exit_reason"] == "cancelled"


def test_ctrl_c_on_an_empty_line_leaves(terminal):
    chat = terminal()
    chat.send(CTRL_C)
    assert exit_code(chat) == 130


def test_cancelling_at_an_approval_says_that_nothing_ran(terminal, model, project):
    chat = terminal()
    model.call("bash", command="touch made")
    chat.send("go" + ENTER)
    chat.expect_exact("[a]lways")
    chat.send(ESC)
    chat.expect_exact("Cancelled")
    assert "may have taken effect" not in chat.before
    model.say("Fine.")
    chat.send("next" + ENTER)
    chat.expect_exact("Completed")
    (told,) = model.heard("tool")
    assert "It did not run." in told and not (project / "made").exists()


@pytest.mark.full
def test_a_dumb_terminal_gets_a_prompt_and_no_escape_codes(argv, model, project):
    model.call("write", path="made", content="x")
    model.say("**Done.**")
    env, seen = os.environ | {"TERM": "dumb"}, io.StringIO()
    with pexpect.spawn(argv[0], argv[1:], env=env, encoding="utf-8", timeout=120) as chat:
        chat.logfile_read = seen
        for prompt, line in [("\n> ", "go"), ("\n? ", "y"), ("\n> ", "/exit")]:
            chat.expect_exact(prompt)
            chat.sendline(line)
        assert exit_code(chat) == 0
    assert "\x1b" not in seen.getvalue() and (project / "made").exists()
