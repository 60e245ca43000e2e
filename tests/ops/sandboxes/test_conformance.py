"""What every back end must do. A back end joins with a row in BACK_ENDS."""

import asyncio
import os
import socket
import uuid

import psutil
import pytest

from decode_lite.base.errors import ToolError, UsageError
from decode_lite.sandbox.choose import open_workspace

pytestmark = pytest.mark.anyio


def real(name):
    def opener(root, request):
        try:
            return open_workspace(name, root)
        except UsageError as error:
            pytest.skip(str(error))

    return opener


def stand_in(name):
    def opener(root, request):
        request.getfixturevalue("modal_sdk" if name == "modal" else "engine")
        return open_workspace(name, root)

    return opener


#: Each opens a workspace, given its folder and pytest's `request` (for fixtures).
BACK_ENDS = {"none": real("none"), "bubblewrap": real("bubblewrap")}
#: The rows that really isolate. For "none" the same tests are the control, and must get through.
ISOLATING = {"bubblewrap"}
for engine in ("docker", "podman", "modal"):
    if os.environ.get("DECODE_TEST_ENGINE") == engine:  # Asked for, so a missing one fails.
        BACK_ENDS[engine] = lambda root, request, name=engine: open_workspace(name, root)
        ISOLATING.add(engine)
    elif engine != "podman":  # Its stand-in differs only in flags, which test_container.py has.
        BACK_ENDS[f"{engine}-stand-in"] = stand_in(engine)
        ISOLATING.add(f"{engine}-stand-in")  # Stand-ins run on bubblewrap, and obey our flags.


@pytest.fixture(params=BACK_ENDS)
def back_end(request):
    return request.param


@pytest.fixture
async def workspace(back_end, project, request):
    opened = BACK_ENDS[back_end](project, request)
    yield opened
    await opened.close()


@pytest.fixture
def isolates(back_end):
    if back_end != "none" and back_end not in ISOLATING:
        pytest.skip("A stand-in isolates nothing.")
    return back_end != "none"


async def test_a_command_gives_its_exit_code_and_both_streams(workspace):
    done = await workspace.run("echo 'a  $b' 한; echo err >&2; exit 3", 60)
    assert (done.exit_code, done.output, done.timed_out) == (3, "a  $b 한\nerr\n", False)


async def test_file_tools_and_the_shell_see_the_same_files(workspace):
    workspace.write("new/a b.txt", b"\xff\r\n")
    await workspace.run("cp 'new/a b.txt' copy && rm ages.py", 60)
    assert workspace.read("copy") == b"\xff\r\n"
    assert list(workspace.files()) == ["copy", "test_ages.py", "new/a b.txt"]


async def test_each_command_gets_a_fresh_shell_and_no_input(workspace):
    await workspace.run("export LEFT=over; cd /", 60)
    assert (await workspace.run('cat; echo "[$LEFT]"; ls ages.py', 60)).output == "[]\nages.py\n"


async def test_pytest_runs(workspace):
    done = await workspace.run("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q", 120)
    assert "1 failed, 1 passed" in done.output


async def test_keys_stay_out_of_the_environment(workspace, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "planted")
    output = (await workspace.run("env", 60)).output
    assert "TERM=dumb" in output and "planted" not in output


async def test_file_tools_stay_inside(workspace, project):
    project.with_name("secret").write_bytes(b"planted")
    (project / "link").symlink_to("../secret")
    for path in ("../secret", "link"):
        with pytest.raises(ToolError, match="outside"):
            workspace.read(path)


async def test_a_timeout_ends_the_command_and_the_workspace_still_works(workspace):
    await workspace.run("true", 60)
    mark = f"sleeper-{uuid.uuid4().hex}"
    done = await workspace.run(f"(exec -a {mark} sleep 60) & sleep 60", 1)
    assert done.timed_out and done.exit_code != 0
    async with asyncio.timeout(20):
        while any(mark in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"])):
            await asyncio.sleep(0.05)
    assert (await workspace.run("echo again", 60)).output == "again\n"


async def test_files_are_the_users_and_stay_after_closing(workspace, project):
    await workspace.run("echo kept > made", 60)
    await workspace.close()
    assert (project / "made").read_bytes() == b"kept\n"
    assert (project / "made").stat().st_uid == os.getuid()


async def test_only_the_host_reaches_files_outside(isolates, workspace, project, home):
    for secret in (project.with_name("secret"), home / "secret"):
        secret.write_bytes(b"planted")
        done = await workspace.run(f"cat {secret}; echo changed > {secret}", 60)
        assert ("planted" in done.output) != isolates
        assert (secret.read_bytes() == b"planted") == isolates


async def test_only_the_host_reaches_a_loopback_listener(isolates, workspace):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        done = await workspace.run(f"echo hi > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}", 60)
    assert (done.exit_code != 0) == isolates
