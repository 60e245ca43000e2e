"""Each promise of the bubblewrap sandbox, beside a control on the host that breaks it."""

import asyncio
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psutil
import pytest

import decode_lite
from decode_lite.base.errors import PartError, ToolError, UsageError
from decode_lite.base.parts import Parts
from decode_lite.base.process import run_process
from decode_lite.sandbox import bubblewrap
from decode_lite.sandbox.bubblewrap import BubblewrapWorkspace, bwrap_command
from decode_lite.sandbox.caps import Caps
from decode_lite.sandbox.choose import available_sandbox
from decode_lite.sandbox.local import LocalWorkspace
from decode_lite.sandbox.protocol import Mount

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(available_sandbox() != "bubblewrap", reason="bubblewrap does not start"),
]
PACKAGE = Path(decode_lite.__file__).parent
MB = 1024**2
SMALL = Caps(memory_bytes=100 * MB, processes=20, file_bytes=MB)
GIT = "git -c user.name=Test -c user.email=test@example.invalid"


def forks(most):
    """A command that starts up to `most` idle children, and prints how many it got."""
    return f"""python -c '
import os, time
count = 0
try:
    while count < {most}:
        if os.fork() == 0:
            time.sleep(60)
            os._exit(0)
        count += 1
finally:
    print(count, flush=True)
    os._exit(0)'"""


def connect(address):
    return f"""python -c 'import socket; socket.socket(socket.AF_UNIX).connect("{address}")'"""


async def on_host(root, command):
    return await LocalWorkspace(root).run(command, 60)


async def inside(root, command, **options):
    workspace = BubblewrapWorkspace(root, **options)
    try:
        return await workspace.run(command, 60)
    finally:
        await workspace.close()


async def assert_only_on_host(root, command, **options):
    done = await inside(root, f"echo started; {command}", **options)
    assert done.output.startswith("started\n") and done.exit_code != 0, done.output
    control = await on_host(root, command)
    assert control.exit_code == 0, control.output


def plant(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"planted")
    return path


def is_running(mark):
    return any(mark in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
async def repo(project):
    assert (await on_host(project, f"git init -q; git add .; {GIT} commit -qm One")).exit_code == 0
    return project


async def test_the_home_directory_is_unseen(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "person"))
    secret = plant(tmp_path / "person/notes")
    (project / "link").symlink_to(secret)
    for path in (secret, "~/notes", "link"):
        await assert_only_on_host(project, f"cat {path}")


async def test_the_checkout_is_unseen_though_our_python_is_in_it(project):
    await assert_only_on_host(project, shlex.join(["ls", str(PACKAGE.parent / "solutions")]))
    await assert_only_on_host(project, "python -c 'import decode_lite.base'")


async def test_private_folders_under_a_shown_one_are_masked(tmp_path, monkeypatch):
    usr = tmp_path / "usr"
    course = usr / "src/course"
    monkeypatch.setattr(bubblewrap, "SYSTEM", (*bubblewrap.SYSTEM, str(usr)))
    monkeypatch.setattr(bubblewrap, "_PACKAGE", course / "decode_lite")
    monkeypatch.setenv("HOME", str(usr / "person"))
    monkeypatch.setenv("DECODE_HOME", str(usr / "decode"))
    monkeypatch.setenv("VIRTUAL_ENV", str(course / ".venv"))
    root = plant(course / "work/mine/file").parent
    shown = f"{plant(usr / 'tool')} {plant(course / '.venv/lib/module')} file"
    for secret in ("person/key", "decode/log", "src/course/solutions/01", "src/course/work/other"):
        await assert_only_on_host(root, f"cat {plant(usr / secret)}")
    assert (await inside(root, f"cat {shown} && touch new")).output == "planted" * 3


async def test_a_workspace_in_decode_home_shows_nothing_else_of_it(home):
    root = plant(home / "workspaces/one/file").parent
    await assert_only_on_host(root, f"cat {plant(home / 'sessions/log')}")
    assert (await inside(root, "cat file")).output == "planted"


@pytest.mark.parametrize("variable", ["HOME", "DECODE_HOME"])
def test_a_workspace_that_holds_a_private_folder_is_refused(project, monkeypatch, variable):
    monkeypatch.setenv(variable, str(project / "private"))
    with pytest.raises(UsageError, match="cannot hide"):
        BubblewrapWorkspace(project)


async def test_etc_holds_only_the_allowlist(project):
    listed = {f"/etc/{name}" for name in (await inside(project, "ls -A /etc")).output.split()}
    assert "/etc/passwd" in listed and listed <= set(bubblewrap.SYSTEM)


async def test_only_the_workspace_and_temporary_folders_are_writable(project):
    places = f"/ /usr /etc /dev /proc/sys/kernel/core_pattern {sys.prefix}/lib /tmp /dev/shm ."
    done = await inside(project, f"for p in {places}; do test -w $p && echo $p; done; pwd")
    assert done.output.split() == ["/tmp", "/dev/shm", ".", str(project)]


async def test_tmp_is_private_to_one_command(project):
    name = f"/tmp/{uuid.uuid4().hex}"
    assert (await inside(project, f"touch {name}")).exit_code == 0
    assert (await inside(project, f"ls {name}")).exit_code != 0 and not Path(name).exists()


@pytest.mark.parametrize("place", ["abstract", "outside", "workspace", "relative"])
async def test_unix_sockets_are_out_of_reach(monkeypatch, place):
    with tempfile.TemporaryDirectory() as short, socket.socket(socket.AF_UNIX) as listener:
        root = plant(Path(short, "project/file")).parent
        monkeypatch.chdir(root)
        addresses = {"abstract": f"\0{short}", "outside": f"{short}/s", "workspace": f"{root}/a b"}
        listener.bind(address := addresses.get(place, "s"))
        listener.listen()
        await assert_only_on_host(root, connect(address.replace("\0", "\\0")))


async def test_proc_does_not_leak_the_callers_environment(project, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "planted")
    for kind, leaks in ((BubblewrapWorkspace, False), (LocalWorkspace, True)):
        argv = kind(project).argv("cat /proc/$$/environ" if leaks else "cat /proc/*/environ")
        output = (await run_process(argv, cwd=project)).output
        assert ("PATH=" in output, "planted" in output) == (True, leaks)
    await assert_only_on_host(project, f"kill -0 {os.getpid()}")


async def test_there_are_no_capabilities_and_no_way_to_new_ones(project):
    status = (await inside(project, "cat /proc/self/status")).output
    assert "CapEff:\t0000000000000000" in status and "NoNewPrivs:\t1" in status
    await assert_only_on_host(project, "unshare --user true")


def test_the_callers_terminal_is_out_of_reach(project):
    ours, theirs = os.openpty()
    codes = [
        subprocess.run(
            ["setsid", "--wait", "--ctty", *kind(project).argv(": < /dev/tty")], stdin=theirs
        ).returncode
        for kind in (LocalWorkspace, BubblewrapWorkspace)
    ]
    os.close(ours)
    os.close(theirs)
    assert codes == [0, 1]


@pytest.mark.parametrize(
    "command",
    [
        f"python -c 'bytearray({150 * MB})'",
        f"head -c {2 * MB} /dev/zero > big",
        *(
            f"d=$(mktemp -dp {folder}); trap 'rm -r $d' EXIT; "
            f"head -c {MB} /dev/zero > $d/a && head -c {MB} /dev/zero > $d/b"
            for folder in ("/tmp", "/dev/shm")
        ),
    ],
    ids=["memory", "file", "tmp", "shm"],
)
async def test_caps_hold_and_cannot_be_raised(project, command):
    await assert_only_on_host(project, f"ulimit -d unlimited -f unlimited; {command}", caps=SMALL)


@pytest.mark.full
async def test_the_number_of_processes_is_capped(project):
    if os.getuid() == 0 and not bubblewrap._process_cap_for_root(1):
        pytest.skip("Root has no such cap before Linux 6.14.")
    most = SMALL.processes + (300 if os.getuid() == 0 else 0)
    assert 10 < int((await inside(project, forks(400), caps=SMALL)).output) <= most
    assert int((await on_host(project, forks(400))).output) == 400


async def test_a_daemon_ends_with_its_command(project):
    mark = uuid.uuid4().hex
    daemon = f"env -i setsid -f bash -c 'touch up; exec -a {mark} sleep 50'"
    done = await inside(project, f"{daemon}; until [ -e up ]; do sleep 0.01; done; sleep 0.1")
    assert done.exit_code == 0
    wait_until(lambda: not is_running(mark))


@pytest.mark.parametrize("kind", [LocalWorkspace, BubblewrapWorkspace])
def test_only_a_sandbox_ends_when_its_parent_is_killed(project, kind):
    mark = uuid.uuid4().hex
    argv = kind(project).argv(f"exec -a {mark} sleep 50")
    parent = subprocess.Popen(["sh", "-c", '"$@"; true', "sh", *argv])
    wait_until(lambda: is_running(mark))
    [child] = psutil.Process(parent.pid).children()
    parent.kill()
    parent.wait()
    if kind is LocalWorkspace:
        assert is_running(mark)
        child.kill()
    wait_until(lambda: not is_running(mark))


async def test_git_can_look_but_not_commit(repo):
    done = await inside(repo, "echo new >> ages.py; git status -s; git diff; git log --format=%s")
    assert done.output.startswith(" M ages.py\n") and done.output.endswith("+new\nOne\n")
    await assert_only_on_host(repo, f"{GIT} commit -qam Two")


@pytest.mark.parametrize(
    "command",
    [
        "touch .git/hooks/pre-commit",
        "git config core.pager planted",
        "echo ../other > .git/commondir",
        "mv .git old",
        "mkdir -p .decode && touch .decode/settings.json",
        "touch tools/hooks/pre-commit",
        "mv tools old",
        "echo >> shared.config",
        "touch library/.git",
    ],
)
async def test_nothing_that_the_host_obeys_can_be_changed(repo, command):
    setup = """mkdir -p tools/hooks library; touch shared.config
        git config core.hooksPath tools/hooks; git config include.path ../shared.config
        git config -f .gitmodules submodule.library.path library"""
    await on_host(repo, setup)
    assert (await inside(repo, "touch tools/ordinary")).exit_code == 0
    await assert_only_on_host(repo, command)


async def test_a_python_in_the_workspace_is_read_only(project, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(project / ".venv"))
    await assert_only_on_host(project, f"echo >> {plant(project / '.venv/lib/start.pth')}")


@pytest.mark.parametrize("path", [".git/hooks/pre-commit", ".decode/settings.json", "link/config"])
async def test_the_write_tool_keeps_the_same_places_read_only(repo, path):
    (repo / "link").symlink_to(".git")
    with pytest.raises(ToolError, match="read-only"):
        BubblewrapWorkspace(repo).write(path, b"planted")
    LocalWorkspace(repo).write(path, b"planted")
    assert (repo / path).read_bytes() == b"planted"


@pytest.mark.parametrize("name", [".git", ".decode"])
async def test_a_link_in_a_protected_place_mounts_nothing(project, name):
    (project / name).symlink_to(plant(project.with_name("other") / "secret").parent)
    await assert_only_on_host(project, f"cat {name}/secret")


async def test_closing_leaves_the_project_as_it_was(project):
    await inside(project, "true")
    assert sorted(path.name for path in project.iterdir()) == ["ages.py", "test_ages.py"]


async def test_extra_mounts_and_another_path_for_the_workspace(repo, tmp_path):
    tests, logs = plant(tmp_path / "tests/a").parent, plant(tmp_path / "logs/old").parent
    mounts = [Mount(tests, "/tests"), Mount(logs, "/logs/verifier", writable=True)]
    workspace = BubblewrapWorkspace(repo, mounts=mounts, at="/app")
    command = f"pwd; cp /tests/a /logs/verifier; cp /tests/a /app; touch /tests/b .git/b {repo}/b"
    assert (await workspace.run(command, 60)).output.startswith("/app\n")
    assert workspace.read("/app/a") == (logs / "a").read_bytes() == b"planted"
    assert not list(tmp_path.rglob("b"))


async def test_added_variables_reach_the_command_word_for_word(project):
    env = {"WORD": "it's $HOME\n", "HOME": "/elsewhere"}
    done = await inside(project, 'printf %s "$WORD$HOME"', env=env)
    assert done.output == "it's $HOME\n/elsewhere"


async def test_argv_starts_a_process_that_can_be_talked_to_and_terminated(project):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = await asyncio.create_subprocess_exec(
        *BubblewrapWorkspace(project).argv("cat"), **pipes
    )
    server.stdin.write(b"ping\n")
    assert await server.stdout.readline() == b"ping\n"
    server.terminate()
    await asyncio.wait_for(server.communicate(), 20)


async def test_a_learners_bwrap_command_is_used_and_hardened(project):
    def theirs(workspace, command, read_only):
        *options, shell, flag, line = bwrap_command(workspace, command, read_only)
        return [*options, "--hostname", "mine", "--", shell, flag, line]

    done = await inside(project, "uname -n; ulimit -f", parts=Parts({"bwrap_command": theirs}))
    assert done.output.split() == ["mine", str(Caps.file_bytes // 1024)]
    with pytest.raises(PartError, match="must end with"):
        await inside(project, "true", parts=Parts({"bwrap_command": lambda *_: ["bwrap"]}))


AS_A_USER = """
import asyncio, json, sys
from decode_lite.sandbox.bubblewrap import BubblewrapWorkspace
from decode_lite.sandbox.caps import Caps
from decode_lite.sandbox.choose import open_workspace

capped = BubblewrapWorkspace(".", caps=Caps(10**8, 20, 10**6))
for workspace in (open_workspace("none", "."), capped):
    print(json.dumps([asyncio.run(workspace.run(c, 60)).exit_code for c in sys.argv[1:]]))
"""


@pytest.mark.skipif(os.getuid() != 0, reason="The other tests already ran as an ordinary user.")
def test_the_promises_hold_for_an_ordinary_user():
    python = shutil.which("python3", path="/usr/bin")
    if not python or subprocess.run([python, "-c", "import tomllib"]).returncode:
        pytest.skip("There is no system Python 3.11 that `nobody` can read.")
    with (
        tempfile.TemporaryDirectory() as name,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(socket.AF_UNIX) as unix,
    ):
        top = Path(name)
        for part in ("base", "sandbox"):
            shutil.copytree(PACKAGE / part, top / "code/decode_lite" / part)
        shutil.copytree(Path(psutil.__file__).parent, top / "code/psutil")
        for file in ("project/.git/config", "person/key", "person/.decode-lite/log", "other/file"):
            plant(top / file)
        unix.bind(f"{top}/project/socket")
        unix.listen()
        for path in (top, *top.rglob("*")):
            os.chown(path, 65534, 65534)
        allowed = ["touch made", "python -c 'import json'"]
        stopped = [
            *(
                f"cat {top}/{file}"
                for file in ("person/key", "person/.decode-lite/log", "other/file")
            ),
            f"echo > /dev/tcp/127.0.0.1/{tcp.getsockname()[1]}",
            connect("socket"),
            "echo >> .git/config",
            "mkdir -p .decode && touch .decode/settings.json",
            "unshare --user true",
            f"python -c 'bytearray({150 * MB})'",
            f"head -c {2 * MB} /dev/zero > big",
            f"{forks(40)} > count; [ $(< count) -gt 20 ]",
        ]
        commands = [command.replace("python", python) for command in allowed + stopped]
        done = subprocess.run(
            [python, "-c", AS_A_USER, *commands],
            cwd=top / "project",
            env={"PATH": os.defpath, "HOME": f"{top}/person", "PYTHONPATH": f"{top}/code"},
            user=65534,
            group=65534,
            extra_groups=[],
            stdout=subprocess.PIPE,
            check=True,
        )
    host, sandbox = map(json.loads, done.stdout.splitlines())
    assert host == [0] * len(commands)
    assert [c for c, code in zip(allowed + stopped, sandbox, strict=True) if code] == stopped
