import asyncio
import io
import json
import os
import signal
import sys

import pytest

from decode_cli.main import main
from decode_lite import Call, Settings
from decode_lite.agent import build
from decode_lite.models.keyless import scripted
from decode_ops.headless.opening import open_agent
from decode_ops.session_list import list_sessions
from tests.lite.agent.driving import agent_in, assert_paired, bash, has_ended, pid_in, results_of
from tests.ops.headless.repositories import branches, committed, files_on, plain_git
from tests.warm_start import Captured

KEYS = {"session_id", "exit_reason", "error", "requests", "input_tokens", "output_tokens"}
KEYS |= {"cached_tokens", "cost_usd", "handback", "output"}
HANG = "echo $$ > pid; exec sleep 60"
#: The real command, with a model that makes one bash call. `prelude` runs as the agent is built.
PROGRAM = """
import os, sys, time
from decode_lite import Call
from decode_lite.agent import build
from decode_cli.main import main
from decode_lite.models.keyless import scripted

def choose_model(settings):
    exec(sys.argv[1])
    return scripted(Call("bash", {"command": sys.argv[2]}), "Done.")

build.choose_model = choose_model
sys.exit(main(["run", "Go.", "--yes", "--json", *sys.argv[3:]]))
"""


@pytest.fixture
def run(project, capsys):
    def run(*flags, model="practice:claims-success"):
        code = main(["run", "--dir", str(project), "--model", model, *flags])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def start(project, tmp_path_factory):
    started = []

    def start(command, *flags, prelude=""):
        folder = tmp_path_factory.mktemp("output")
        started.append(Captured(PROGRAM, [prelude, command, *flags], folder, cwd=project))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_the_practice_model_repairs_a_project(run, plain_pytest):
    flags = "--yes", "--json", "--verify", "python -m pytest -q"
    code, out, _ = run("Make the tests pass", *flags, model="practice")
    assert (code, json.loads(out)["exit_reason"]) == (0, "completed")


@pytest.mark.parametrize(
    ("personality", "flags", "code", "reason"),
    [
        ("claims-success", [], 0, "completed"),
        ("claims-success", ["--verify", "echo noise; false"], 1, "unverified"),
        ("claims-success", ["--verify", "./absent"], 1, "error"),
        ("repeats", ["--max-requests", "2"], 1, "request_limit"),
        ("hangs", ["--yes", "--timeout", "0.3"], 1, "timeout"),
    ],
)
def test_exit_codes_and_json(run, personality, flags, code, reason):
    exit_code, out, _ = run("Go.", "--json", *flags, model=f"practice:{personality}")
    assert set(json.loads(out)) == KEYS
    assert (exit_code, json.loads(out)["exit_reason"]) == (code, reason)


def test_stdout_is_the_answer_alone(run):
    _, out, err = run("Go.", "--yes")
    assert out == "Done. I fixed the bug and all the tests pass.\n" and "sandbox" in err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp949"])
def test_a_dash_reads_the_task_from_stdin(run, home, monkeypatch, encoding):
    piped = io.BytesIO("고쳐 줘\r\n".encode(encoding))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped, encoding="utf-8"))
    assert run("-")[0] == 0 and list_sessions(home)[0].task == "고쳐 줘"


@pytest.mark.parametrize(
    "flags",
    [
        *([], [" "], ["x", "--max-requests", "0"], ["x", "--timeout", "nan"]),
        *(["x", "--yes", "--mode", "plan"], ["x", "--verify", ""], ["x", "--dir", "absent"]),
        *(["x", "--dir", "~nobody-by-this-name"], ["x", "--resume"], ["x", "--resume", ""]),
        *(["x", "--resume", "absent"], ["x", "--model", "practice:odd"], ["x", "--repo", "."]),
    ],
)
def test_bad_flags_give_one_line_and_exit_2(run, home, flags):
    code, out, err = run("--json", *flags)
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert list_sessions(home) == []


def test_a_home_that_cannot_be_written_is_named(run, project, monkeypatch):
    monkeypatch.setenv("DECODE_HOME", str(project / "ages.py"))
    code, _, err = run("Go.")
    assert code == 2 and "DECODE_HOME" in err


def test_resume_continues_the_same_session(run):
    first = json.loads(run("Go.", "--json")[1])["session_id"]
    for flags in (["--resume"], ["--resume", "Go on"], ["More", "--resume", first[:-2]]):
        assert json.loads(run("--json", *flags)[1])["session_id"] == first


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("number", "command", "flags"),
    [
        (signal.SIGINT, HANG, []),
        (signal.SIGTERM, HANG, []),
        (signal.SIGINT, "true", ["--verify", HANG]),
        (signal.SIGTERM, "true", ["--verify", HANG]),
    ],
)
async def test_a_signal_cleans_up_and_prints_json(start, project, home, number, command, flags):
    process = start(command, *flags)
    pid = await pid_in(project / "pid")
    process.send_signal(number)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, json.loads(out)["exit_reason"]) == (128 + number, "cancelled")
    assert has_ended(pid) and b"Traceback" not in err
    assert list_sessions(home)[0].exit_reason == "cancelled"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_start_up_makes_no_request(start, number):
    process = start("true", prelude=f"print('noise'); os.kill(os.getpid(), {number.value})")
    finished = json.loads(process.communicate(timeout=90)[0])
    assert process.returncode == 128 + number
    assert (finished["exit_reason"], finished["requests"]) == ("cancelled", 0)


def test_repeated_ctrl_c_breaks_into_code_that_never_returns(start):
    process = start("true", prelude="while True: os.kill(os.getpid(), 2); time.sleep(0.01)")
    assert b"Traceback" not in process.communicate(timeout=90)[1] and process.returncode == 130


@pytest.mark.anyio
async def test_a_run_killed_in_the_middle_of_a_command_resumes(start, project):
    process = start(HANG)
    pid = await pid_in(project / "pid")
    process.kill()
    await asyncio.to_thread(process.wait)
    os.kill(pid, signal.SIGKILL)
    async with agent_in(project, "Resumed.", resume="latest") as agent:
        assert (await agent.run("Go on.")).exit_reason == "completed"
    assert_paired(agent.history)
    assert results_of(agent)[0].text.startswith("Interrupted")


@pytest.mark.parametrize(
    ("model", "flags", "code", "reason"),
    [
        (["Done."], [], 0, "completed"),
        (["Done."], ["--verify", "false"], 1, "unverified"),
        (["Done."], ["--max-requests", "1"], 1, "request_limit"),
        ([bash(HANG)], ["--timeout", "2"], 1, "timeout"),
        ([Call("bash", {})] * 3, [], 1, "error"),
    ],
)
def test_every_ending_hands_back(project, capsys, monkeypatch, model, flags, code, reason):
    monkeypatch.setattr(build, "choose_model", lambda _: scripted(bash("touch new"), *model))
    assert (
        main(["run", "Go.", "--yes", "--json", "--repo", str(committed(project)), *flags]) == code
    )
    out, err = capsys.readouterr()
    finished = json.loads(out)
    assert finished["exit_reason"] == reason and finished["handback"]["branch"] in err
    assert "new" in files_on(project, finished["handback"]["branch"])


def test_a_failed_push_exits_1(project, capsys, monkeypatch):
    plain_git(committed(project), "branch", "decode")  # No branch can then start with `decode/`.
    monkeypatch.setattr(build, "choose_model", lambda _: scripted(bash("touch new"), "Done."))
    assert main(["run", "Go.", "--yes", "--json", "--repo", str(project)]) == 1
    out, err = capsys.readouterr()
    assert json.loads(out)["handback"]["pushed"] is False and "push it by hand" in err


@pytest.mark.anyio
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
async def test_work_comes_back_after_a_signal(start, project, home, tmp_path, number):
    process = start(f"touch new; cd {tmp_path}; {HANG}", "--repo", str(committed(project)))
    pid = await pid_in(tmp_path / "pid")
    process.send_signal(number)
    out, _ = process.communicate(timeout=60)
    session = list_sessions(home)[0].session_id
    if number == signal.SIGKILL:
        os.kill(pid, signal.SIGKILL)
        assert branches(project) == []
        async with open_agent(Settings(resume=session)):
            pass
    else:
        assert process.returncode == 128 + number and json.loads(out)["handback"]["pushed"]
    assert "new" in files_on(project, f"decode/{session}")
