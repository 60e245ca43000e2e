import asyncio
import sys

import pytest

from decode_lite.base.process import KEEP_BYTES, Completed, run_process
from tests.lite.agent.driving import has_ended, pid_in

pytestmark = pytest.mark.anyio

CHILD = """
import os, sys, time
how = sys.argv[1]
if how == "daemon" and os.fork():
    os._exit(0)
if how == "daemon":
    os.setsid()
if how == "own-group":
    os.setpgid(0, 0)
os.execve("/bin/sh", ["sh", "-c", "echo $$ > pid; exec sleep 60"],
          os.environ if how == "daemon" else {"PATH": os.defpath})
"""


@pytest.mark.parametrize("ending", ["exit", "cancel", "timeout"])
@pytest.mark.parametrize("child", ["background", "own-group", "daemon"])
async def test_nothing_outlives_a_command(tmp_path, child, ending):
    then = "true" if ending == "exit" else "sleep 60"
    script = f'("$0" -S -c "$1" {child} &); until [ -s pid ]; do sleep 0.01; done; {then}'
    argv = ["bash", "-c", script, sys.executable, CHILD]
    timeout_s = 2 if ending == "timeout" else None
    job = asyncio.create_task(run_process(argv, cwd=tmp_path, timeout_s=timeout_s))
    pid = await pid_in(tmp_path / "pid")
    if ending == "cancel":
        job.cancel()
    await asyncio.wait([job])
    assert job.cancelled() if ending == "cancel" else job.result().timed_out == bool(timeout_s)
    assert has_ended(pid)


async def test_one_command_ending_leaves_another_running(tmp_path):
    first = asyncio.create_task(run_process(["sh", "-c", "sleep 0.1"]))
    script = "until [ -e go ]; do sleep 0.01; done; echo alive"
    second = asyncio.create_task(run_process(["sh", "-c", script], cwd=tmp_path))
    await first
    (tmp_path / "go").touch()
    assert await second == Completed(0, "alive\n")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo a; echo b >&2; echo c; exit 3", Completed(3, "a\nb\nc\n")),
        ("kill -TERM $$", Completed(143, "")),
        ("cat", Completed(0, "")),
        (r"printf '\377'", Completed(0, "\ufffd")),
    ],
)
async def test_output_and_exit_code(script, expected):
    assert await run_process(["sh", "-c", script]) == expected


async def test_large_input_is_delivered_or_may_be_ignored():
    data = b"x" * 500_000
    assert (await run_process(["wc", "-c"], stdin=data)).output.strip() == "500000"
    assert (await run_process(["true"], stdin=data)).exit_code == 0


async def test_a_flood_keeps_its_start_and_end():
    output = (await run_process(["sh", "-c", "echo go; yes | head -c 9000000; echo end"])).output
    assert output.startswith("go\n") and output.endswith("end\n")
    assert "bytes dropped" in output and len(output) < 2 * KEEP_BYTES + 100
