"""The Modal back end, on an SDK that stand_in_modal.py plays."""

import asyncio
import os
import random
import subprocess
import sys
import uuid
from base64 import b64encode

import psutil
import pytest

from decode_lite.base.errors import ToolError, UsageError
from decode_lite.base.process import Completed
from decode_ops.sandboxes import mirror, modal
from decode_ops.sandboxes.modal import ModalWorkspace

pytestmark = pytest.mark.anyio
PLANTED = f"file:{b64encode(b'planted').decode()}"


@pytest.fixture
async def workspace(modal_sdk, project):
    subprocess.run(["git", "init", "-q", "--template=", project], check=True)
    opened = ModalWorkspace(project)
    yield opened
    await opened.close()


def is_running(mark):
    return any(mark in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))


async def test_every_kind_of_change_goes_both_ways(workspace, project, modal_sdk):
    big = random.Random(0).randbytes(3_000_000)
    workspace.write("old/큰 파일", big)
    await workspace.run(
        "mv old new; ln -s new old; mkdir empty; chmod +x ages.py; touch $'\\xff'; mkfifo pipe", 60
    )
    assert (project / "new/큰 파일").read_bytes() == big and (project / "old").is_symlink()
    assert (project / "empty").is_dir() and os.access(project / "ages.py", os.X_OK)
    assert (project / os.fsdecode(b"\xff")).exists()
    (project / "new/큰 파일").unlink()
    (project / "ages.py").write_bytes(b"echo edited")
    assert (await workspace.run("ls new; ./ages.py", 60)).output == "edited\n"
    await workspace.close()
    (sandbox,) = modal_sdk.created
    assert sandbox.terminated and sandbox.detached and sandbox.options["idle_timeout"] == 600


async def test_protected_changes_are_reported_and_undone(workspace, project):
    config = (project / ".git/config").read_text(encoding="utf-8")
    done = await workspace.run(
        "echo x > .git/config; mkdir .decode; touch .decode/settings.json", 9
    )
    assert "'.git/config' was not brought back: it is read-only" in done.output
    assert not (project / ".decode").exists()
    assert (await workspace.run("cat .git/config .decode/* 2>/dev/null", 60)).output == config


async def test_a_forged_reply_writes_nothing_outside(workspace, project, monkeypatch):
    outside = project.with_name("outside")
    outside.mkdir()
    (outside / "kept").write_bytes(b"mine")
    (project / "file-link").symlink_to(outside / "kept")
    changes = {"door": f"link:{outside}", "loop": "link:loop", "inner": "link:.git"}
    changes |= {".GIT": mirror.FOLDER, "door/kept": mirror.GONE, "bad": "file:a"}
    names = ["../outside/a", f"{outside}/b", "door/c", "loop/d", "inner/e", "", "\0", "file-link"]
    changes |= dict.fromkeys(names, PLANTED)

    async def forged(sandbox, request):
        return modal._Reply(done=Completed(0, ""), changes=changes)

    monkeypatch.setattr(modal, "_ask", forged)
    done = await workspace.run("true", 60)
    assert done.output.count("was not brought back") == 10
    assert {path.name: path.read_bytes() for path in outside.iterdir()} == {"kept": b"mine"}
    assert not (project / ".git/e").exists()


async def test_an_edit_made_here_during_a_command_wins(workspace, project, monkeypatch):
    ask = modal._ask

    async def ask_while_editing(*arguments):
        (project / "ages.py").write_bytes(b"mine")
        return await ask(*arguments)

    monkeypatch.setattr(modal, "_ask", ask_while_editing)
    assert "changed here meanwhile" in (await workspace.run("rm ages.py", 60)).output
    assert (project / "ages.py").read_bytes() == b"mine"


async def test_too_much_coming_back_changes_nothing(workspace, project, modal_sdk):
    with pytest.raises(ToolError, match="over 100000000 bytes"):
        await workspace.run("rm ages.py; truncate -s 101MB big", 60)
    assert (project / "ages.py").exists() and modal_sdk.created[0].terminated


async def test_an_endless_reply_is_cut_off(workspace, monkeypatch):
    monkeypatch.setattr(mirror, "MAX_BYTES", 100_000)
    with pytest.raises(ToolError, match="too large"):
        await workspace.run("truncate -s 1MB big", 60)


async def test_an_expired_sandbox_is_replaced_and_daemons_end(workspace, modal_sdk):
    await workspace.run("echo kept > made", 60)
    modal_sdk.created[0].end()
    mark = uuid.uuid4().hex
    daemon = f"env -i setsid -f bash -c 'exec -a {mark} sleep 60'; sleep 0.2"
    assert (await workspace.run(f"{daemon}; cat made", 60)).output == "kept\n"
    assert not is_running(mark)


async def test_cancelling_terminates_the_sandbox(workspace, modal_sdk):
    mark = uuid.uuid4().hex
    running = asyncio.create_task(workspace.run(f"exec -a {mark} sleep 60", 60))
    while not (is_running(mark) or running.done()):
        await asyncio.sleep(0.05)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert modal_sdk.created[0].terminated and not is_running(mark)


async def test_a_long_lived_process_is_refused_and_never_run_on_the_host(workspace):
    with pytest.raises(ToolError, match="cannot keep a process running"):
        workspace.argv("true")


def test_a_workspace_that_is_too_large_is_refused(modal_sdk, project, monkeypatch):
    monkeypatch.setattr(mirror, "MAX_PATHS", 1)
    with pytest.raises(UsageError, match="Cannot copy"):
        ModalWorkspace(project)


def test_a_missing_sdk_says_what_to_install(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "modal", None)
    with pytest.raises(UsageError, match=r"decode-lite\[modal\]"):
        ModalWorkspace(project)


@pytest.mark.skipif(os.environ.get("DECODE_TEST_ENGINE") == "modal", reason="It has a login.")
def test_the_real_sdk_without_a_login_says_how_to_log_in(project):
    with pytest.raises(UsageError, match=r"Token missing.*modal token new"):
        ModalWorkspace(project)


def test_the_stand_in_rejects_what_the_sdk_would(modal_sdk):
    with pytest.raises(TypeError, match="block_netwrk"):
        modal_sdk.Sandbox.create.aio(image=None, block_netwrk=True)
