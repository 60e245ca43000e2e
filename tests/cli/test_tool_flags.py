"""`--tools` and `--mcp`, on each command that takes the agent flags."""

import asyncio
import json
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx2
import pytest

from decode_cli import schedule
from decode_cli.main import main
from decode_lite import Call, scripted
from decode_lite.agent import build
from tests.lite.agent.driving import pid_in
from tests.ops.evals.making import make_task, needs_bubblewrap
from tests.ops.headless.repositories import committed
from tests.ops.own_tools import SHOUT, mcp, nothing_is_left, pids, saved, tiny
from tests.providers import ProviderServer, Says
from tests.warm_start import COMMAND, Captured

FLAGS = ["--tools", "t.py", "--mcp", "mcp.json"]
NOISY = """
import os, sys
print("importing")
def noisy() -> str:
    print("printing")
    print("directly", file=sys.__stdout__)
    os.system("echo a child")
    return "quiet"
"""
#: The real command, with a model that calls one tool. It says whether MCP's library was imported.
PROGRAM = """
import sys
from decode_lite import Call, scripted
from decode_lite.agent import build
from decode_cli.main import main

build.choose_model = lambda _: scripted(Call(sys.argv[1]), "Done.")
code = main(["run", "Go.", "--yes", "--json", *sys.argv[2:]])
print("imported:", "mcp" in sys.modules, file=sys.stderr)
sys.exit(code)
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """The caller's folder holds both files, and is not the project. The model calls both tools."""
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "t.py", SHOUT)
    tiny(tmp_path)
    calls = Call("shout", {"text": "own tool"}), mcp("echo", text="served")
    monkeypatch.setattr(build, "choose_model", lambda _: scripted(*calls, "Done."))


def answers(folder):
    lines = (line for log in folder.rglob("*.jsonl") for line in log.read_bytes().splitlines())
    return [record["text"] for record in map(json.loads, lines) if record["type"] == "result"]


def test_a_recorded_run_replays_reruns_forks_and_becomes_a_case(project, tmp_path, home, capsys):
    assert main(["run", "Go.", "--dir", "project", "--yes", "--record", "r.jsonl", *FLAGS]) == 0
    assert answers(home) == ["OWN TOOL", "served"]
    replay, unboxed = ["replay", "r.jsonl"], ["--sandbox", "none"]
    assert main(replay) == main([*replay, "--rerun", *unboxed]) == 0
    assert "not run: shout, mcp__tiny__echo" in capsys.readouterr().err and len(pids(tmp_path)) == 2
    assert main([*replay, "--rerun", *unboxed, *FLAGS]) == 0 and len(pids(tmp_path)) == 4
    assert main([*replay, "--from", "1", *unboxed, "--model", "practice", *FLAGS]) == 0
    assert len(pids(tmp_path)) == 6 and main([*replay, *FLAGS]) == 2
    assert main([*replay, "--as-case", "case.yaml"]) == 0
    assert main(["regress", "case.yaml", *unboxed]) == 2
    assert "add --tools or --mcp" in capsys.readouterr().err
    assert main(["regress", "case.yaml", *unboxed, *FLAGS]) == 0 and nothing_is_left(tmp_path)


@pytest.mark.full
@pytest.mark.parametrize(
    ("command", "runs"),
    [
        ("run Go. --yes --repo project --attempts 2", 2),
        ("schedule '* * * * *' Go. --dir project --max-runs 1", 1),
        ("ralph --verify 'echo 1 failed; exit 1' --dir project --max-iter 1", 1),
    ],
)
def test_unattended_commands_use_them(project, tmp_path, home, monkeypatch, command, runs):
    async def at_once(*_):
        yield 0

    monkeypatch.setattr(schedule, "due_times", at_once)
    committed(project)
    main([*shlex.split(command), "--sandbox", "none", *FLAGS])
    assert answers(home / "sessions") == ["OWN TOOL", "served"] * runs and nothing_is_left(tmp_path)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("run Go. --tools absent.py", "absent.py cannot be read"),
        ("chat --mcp t.py", "t.py is not JSON"),
        ("serve --token t --mcp absent.json", "absent.json cannot be read"),
        ("eval --agent oracle --tools t.py", "only with our own agent"),
        ("ralph --verify true --agent-cmd true --mcp mcp.json", "only with our own agent"),
        ("remote run Go. --repo https://127.0.0.1/r --tools t.py", "Modal cannot see"),
    ],
)
def test_a_flag_that_cannot_work_is_exit_2(command, words, capsys):
    assert main(shlex.split(command)) == 2
    assert words in capsys.readouterr().err


def test_a_server_that_does_not_start_leaves_no_clone(project, tmp_path, home, capsys):
    tiny(tmp_path, command="no-such-program")
    assert main(["run", "Go.", "--repo", str(committed(project)), "--json", *FLAGS]) == 2
    assert capsys.readouterr().out == "" and not list(home.glob("clones/*"))


@pytest.mark.full
def test_a_served_run_uses_them(project, tmp_path, home):
    with ProviderServer(Says(calls=[("mcp__tiny__hang", {})])) as server:
        flags = ["--model", "m", "--base-url", f"{server.url}/v1", "--sandbox", "none", *FLAGS]
        argv = ["serve", "--port", 0, "--token", "t", "--dir", project, *flags]
        process = Captured(COMMAND, argv, tmp_path)
        try:
            while not (said := process.files[0].read_text(encoding="utf-8")).endswith("\n"):
                assert process.returncode is None
                time.sleep(0.05)
            options = {"headers": {"Authorization": "Bearer t"}, "trust_env": False}
            httpx2.post(
                f"{said.split()[-1]}/runs", json={"task": "Go."}, **options
            ).raise_for_status()
            asyncio.run(pid_in(tmp_path / "pids.hanging"))
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait() == 143 and nothing_is_left(tmp_path)
    assert "shout" in [tool["function"]["name"] for tool in server.requests[0].body["tools"]]


@pytest.mark.full
def test_a_tool_that_never_returns_does_not_outlast_the_time_limit(tmp_path):
    saved(tmp_path / "t.py", "import time\ndef slow(): time.sleep(600)")
    argv = [sys.executable, "-c", PROGRAM, "slow", "--tools", "t.py", "--timeout", "1"]
    done = subprocess.run(argv, capture_output=True, timeout=120, check=False)
    assert json.loads(done.stdout)["exit_reason"] == "timeout"


@pytest.mark.full
def test_nothing_that_a_tool_prints_reaches_stdout(tmp_path):
    saved(tmp_path / "t.py", NOISY)
    out, err = Captured(PROGRAM, ["noisy", "--tools", "t.py"], tmp_path).communicate()
    assert json.loads(out)["exit_reason"] == "completed"
    for words in (b"importing", b"printing", b"directly", b"a child", b"imported: False"):
        assert words in err


@pytest.mark.full
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("moment", ["start", "call"])
def test_a_signal_leaves_no_server(tmp_path, number, moment):
    if moment == "start":
        script = "sleep 600 & echo $$ $! > pids; echo $$ > pids.hanging; wait"
        tiny(tmp_path, command="sh", args=["-c", script])
    process = Captured(PROGRAM, ["mcp__tiny__hang", "--mcp", "mcp.json"], tmp_path)
    try:
        asyncio.run(pid_in(tmp_path / "pids.hanging"))
        process.send_signal(number)
        assert process.wait() == (-number if number == signal.SIGKILL else 128 + number)
    finally:
        process.kill()
    assert nothing_is_left(tmp_path)


@pytest.mark.full
def test_a_chat_repeats_the_flags_for_going_on(project, tmp_path, home):
    with ProviderServer(Says(calls=[("mcp__tiny__count", {})]), Says("Done.")) as server:
        model = ["--model", "m", "--base-url", f"{server.url}/v1"]
        argv = ["chat", "--dir", project, "--yes", *model, *FLAGS]
        out, _ = Captured(COMMAND, argv, tmp_path, b"Go.\n").communicate()
    words = shlex.split(out.decode().rpartition("To go on: ")[2].partition("\n")[0])
    assert words[-4:] == ["--tools", str(tmp_path / "t.py"), "--mcp", str(tmp_path / "mcp.json")]
    assert answers(home / "sessions") == ["1"] and nothing_is_left(tmp_path)


@pytest.mark.full
@needs_bubblewrap
def test_an_evals_workers_use_them_and_other_files_make_another_eval(tmp_path, capsys):
    make_task(tmp_path / "task")
    calls = [("shout", {"text": "a"}), ("mcp__tiny__count", {})]
    with ProviderServer(Says(calls=calls), Says("Done.")) as server:
        argv = ["eval", "task", "--out", "out", "--model", "m", "--base-url", f"{server.url}/v1"]
        assert main([*argv, *FLAGS]) == main([*argv, *FLAGS]) == 0
    assert answers(Path("out")) == ["A", "1"] and nothing_is_left(tmp_path)
    assert main([*argv, *FLAGS[:2]]) == 2 and "mcp was" in capsys.readouterr().err
    saved(tmp_path / "t.py", f"{SHOUT}# Changed.")
    assert main([*argv, *FLAGS]) == 2 and "tools was" in capsys.readouterr().err
