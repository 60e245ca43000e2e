"""The container back end, on an engine that stand_in_engine.py plays."""

import asyncio
import json
import os
import subprocess
import sys
import uuid

import psutil
import pytest

from decode_lite.base.errors import ToolError, UsageError
from decode_lite.sandbox.caps import CAPS
from decode_ops.sandboxes.container import IMAGE, ContainerWorkspace

pytestmark = pytest.mark.anyio
CAPPED = {"MemoryLimit": True, "PidsLimit": True}
USER = f"--user={os.getuid()}:{os.getgid()}"


@pytest.fixture
async def workspace(engine, project):
    opened = ContainerWorkspace(project, engine="podman")
    yield opened
    await opened.close()


@pytest.fixture
def mark():
    return f"sleeper-{uuid.uuid4().hex}"


def is_running(mark):
    return any(mark in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.05)


async def test_one_container_starts_at_the_first_command_and_goes_on_closing(workspace, engine):
    assert not engine.calls("run")
    await workspace.run("echo private > /tmp/note", 60)
    assert (await workspace.run("cat /tmp/note", 60)).output == "private\n"
    await workspace.close()
    (call,) = engine.calls("run")
    assert {IMAGE, f"--pids-limit={CAPS.processes}", "--env=HTTPS_PROXY="} <= set(call)
    assert "--stop-timeout=0" in call
    assert not engine.containers() and not (workspace.root / ".decode").exists()


async def test_a_command_has_no_privileges_and_is_capped(workspace):
    done = await workspace.run("cat /proc/self/status; ulimit -Hf; touch /new", 60)
    assert "CapEff:\t0000000000000000" in done.output and "NoNewPrivs:\t1" in done.output
    assert f"\n{CAPS.file_bytes // 1024}\n" in done.output and "Read-only" in done.output


async def test_awkward_paths_work_with_the_pytest_program(engine, project):
    root = project.rename(project.with_name('과제 1, "a=b": c'))
    workspace = ContainerWorkspace(root)
    done = await workspace.run(
        "pwd; PYTHONPATH=src pytest -q; python -c 'import py; print(py)'", 60
    )
    assert "/opt/decode/py.py" in done.output
    await workspace.close()
    assert done.output.startswith(f"{root}\n") and "1 failed, 1 passed" in done.output


async def test_git_and_settings_are_read_only(engine, project):
    subprocess.run(["git", "init", "-q", project], check=True)
    workspace = ContainerWorkspace(project)
    changes = "touch .git/hooks/x || touch .git/config || mv .git x || touch .decode/settings.json"
    done = await workspace.run(changes, 60)
    await workspace.close()
    assert done.exit_code != 0 and done.output.count("Read-only") == 3


@pytest.mark.parametrize(
    ("command", "code"), [("exit 125", 125), ("kill 0", 143), ("kill -KILL $$", 137)]
)
async def test_the_exit_code_is_the_commands_own(workspace, command, code):
    done = await workspace.run(f"printf said; {command}", 60)
    assert (done.exit_code, done.output) == (code, "said")


@pytest.mark.parametrize("verb", ["pull", "run", "exec"])
async def test_an_engines_failure_is_no_exit_code_and_is_recovered_from(workspace, engine, verb):
    (engine.state / "pulled").unlink()
    engine.set(f"fail-{verb}")
    with pytest.raises(ToolError, match=f"podman .* {verb}: cannot connect"):
        await workspace.run("true", 60)
    assert not engine.containers()
    (engine.state / f"fail-{verb}").unlink()
    assert (await workspace.run("true", 60)).exit_code == 0


async def test_the_first_pull_is_not_counted_against_the_command(workspace, engine, monkeypatch):
    monkeypatch.setenv("DECODE_IMAGE", "mine:1")
    (engine.state / "pulled").unlink()
    engine.set("pull-seconds", "3")
    assert not (await workspace.run("true", 3)).timed_out
    assert engine.calls("pull") == [["pull", "mine:1"]]


async def test_a_daemon_ends_with_its_command(workspace, mark):
    daemon = f"env -i setsid -f bash -c 'touch up; exec -a {mark} sleep 60'"
    done = await workspace.run(f"{daemon}; until [ -e up ]; do sleep 0.05; done; sleep 0.1", 60)
    assert done.exit_code == 0
    await until(lambda: not is_running(mark))


async def test_cancelling_ends_the_command_inside_the_container(workspace, engine, mark):
    running = asyncio.create_task(workspace.run(f"exec -a {mark} sleep 60", 60))
    await until(lambda: is_running(mark))
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert not is_running(mark) and not engine.containers()


async def test_the_container_goes_when_our_process_is_killed(engine, project, mark):
    program = (
        "import asyncio, sys; from decode_ops.sandboxes.container import ContainerWorkspace as C;"
        "asyncio.run(C(sys.argv[1]).run(sys.argv[2], 60))"
    )
    argv = [sys.executable, "-c", program, project, f"exec -a {mark} sleep 60"]
    with subprocess.Popen(argv) as ours:
        await until(lambda: is_running(mark))
        ours.kill()
    await until(lambda: not is_running(mark) and not engine.containers())


async def test_a_long_lived_process_gets_input_and_ends_after_it(workspace, engine):
    done = subprocess.run(workspace.argv("cat; sleep 600"), input=b"hi", stdout=-1, timeout=60)
    assert done.stdout == b"hi" and not engine.containers()


@pytest.mark.parametrize(
    ("info", "flags"),
    [
        (CAPPED, [USER, "--userns=host"]),
        (CAPPED | {"SecurityOptions": ["name=rootless"]}, ["--user=0:0"]),
        (CAPPED | {"KernelVersion": "6.10.14-linuxkit"}, ["--user=0:0"]),
        ({"host": {"cgroupControllers": ["memory", "pids"]}}, [USER, "--userns=host"]),
        (
            {"host": {"cgroupControllers": ["memory", "pids"], "security": {"rootless": True}}},
            [USER, "--userns=keep-id"],
        ),
    ],
)
def test_each_kind_of_engine_maps_files_to_the_user(engine, project, info, flags):
    engine.set("info", json.dumps(info))
    argv = ContainerWorkspace(project).argv("true")
    assert [word for word in argv if word.startswith("--user")] == flags


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("fail-info", "", "cannot connect.*Start Docker"),
        ("info", '{"ServerErrors": ["no daemon"]}', "no daemon.*Start Docker"),
        ("info", "not JSON", "did not answer"),
        ("info", '{"MemoryLimit": false}', "cgroup v2"),
    ],
)
def test_an_unusable_engine_is_explained(engine, project, name, text, advice):
    engine.set(name, text)
    with pytest.raises(UsageError, match=advice):
        ContainerWorkspace(project)


def test_a_missing_engine_says_what_to_install(project, monkeypatch):
    monkeypatch.setenv("PATH", str(project))
    with pytest.raises(UsageError, match="Install Docker or Podman"):
        ContainerWorkspace(project)


def test_the_stand_in_rejects_unknown_flags(engine):
    done = subprocess.run([engine.state / "docker", "run", "--netwrk=none"], capture_output=True)
    assert done.returncode == 125 and b"unknown flag" in done.stderr
