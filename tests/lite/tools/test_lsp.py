import asyncio
import json
import os
import subprocess
import sys

import psutil
import pytest

from decode_lite import Mode, Settings, build_agent
from decode_lite.base.errors import ToolError, UsageError
from decode_lite.base.messages import Call
from decode_lite.sandbox.choose import open_workspace
from decode_lite.tools import lsp, lsp_client

pytestmark = pytest.mark.anyio


def agent_in(project, sandbox="none"):
    return build_agent(Settings(project, mode=Mode.BYPASS, sandbox=sandbox))


async def call(agent, name, **args):
    return (await agent.toolbox.run(Call(name, args))).text


async def ask(agent, action, path, symbol="", line=0):
    return await call(agent, "lsp", action=action, path=path, symbol=symbol, line=line)


def servers(parent=None):
    return [p for p in psutil.Process(parent).children(recursive=True) if p.name() == "ty"]


@pytest.fixture
async def agent(project):
    async with agent_in(project) as agent:
        yield agent


@pytest.mark.parametrize("sandbox", ["none", "bubblewrap"])
async def test_the_real_server_answers_with_no_keys_and_ends(project, sandbox, monkeypatch):
    monkeypatch.setenv("APP_KEY", "made-up")
    monkeypatch.setenv("DECODE_PASS_ENV", "APP_KEY")
    project = project.rename(project.with_name("my 과제 #1"))
    try:
        await open_workspace(sandbox, project).close()
    except UsageError as error:
        pytest.skip(str(error))
    use = 'print("😀😀😀😀😀😀😀😀😀한", ages.is_adult(3))'
    (project / "a b.py").write_text(f"import ages\n{use}\n", encoding="utf-8")
    others = servers()
    async with agent_in(project, sandbox) as agent:
        await call(agent, "write", path="notes.txt", content="x")
        assert servers() == others
        definition, references, hover, problems = await asyncio.gather(
            ask(agent, "definition", "a b.py", "ages.is_adult", 2),
            ask(agent, "references", "ages.py", "is_adult"),
            ask(agent, "hover", "a b.py", "is_adult"),
            ask(agent, "diagnostics", "a b.py"),
        )
        [server] = set(servers()) - set(others)
        assert "APP_KEY" not in server.environ()
    assert definition == "ages.py:1: def is_adult(age):"
    assert f"a b.py:2: {use}\n" in references and "test_ages.py:5: assert" in references
    assert hover.startswith("a b.py:2: def is_adult(age)")
    assert problems == "[none found]"
    assert await has_ended(server)


async def has_ended(process):
    for _ in range(500):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        await asyncio.sleep(0.02)
    return False


async def test_changes_made_by_bash_are_seen(agent):
    await call(agent, "write", path="use.py", content="from pack.new import x\n")
    for command, is_clean in [
        ("true", False),
        ("mkdir pack; echo x=1 > pack/new.py", True),
        ("echo y=1 > pack/new.py", False),
        ("echo x=2 > pack/new.py", True),
        ("rm -r pack", False),
    ]:
        await call(agent, "bash", command=command)
        assert (await ask(agent, "diagnostics", "use.py") == "[none found]") == is_clean, command


async def test_only_new_errors_follow_an_edit(agent, project):
    (project / "a.py").write_text("x = 1\nprint(gone)\n", encoding="utf-8")
    assert await call(agent, "edit", path="a.py", old="x = 1", new="\n\nx = 1") == "Edited a.py."
    said = await call(agent, "edit", path="a.py", old="x = 1", new="x = gone")
    first, heading, error = said.split("\n")
    assert (first, heading) == ("Edited a.py.", "New errors:")
    assert error.startswith("a.py:3: error[") and "gone" in error


async def test_new_errors_are_capped(agent):
    said = await call(agent, "write", path="a.py", content="print(gone)\n" * 30)
    assert said.count("a.py:") == 5 and said.endswith("[cut after 5]")


async def test_files_in_other_encodings_are_searched(agent, project):
    text = "# coding: cp949\r\nfrom ages import is_adult\r\nprint('한글', is_adult(1))\r\n"
    (project / "old.py").write_bytes(text.encode("cp949"))
    assert "old.py:3: print('한글'" in await ask(agent, "references", "ages.py", "is_adult")


async def test_nothing_comes_from_a_denied_file(project, home):
    rules = {"version": 1, "permissions": {"deny": ["read(private.py)"]}}
    (home / "settings.json").write_text(json.dumps(rules), encoding="utf-8")
    source = "from ages import is_adult\nWORD = 'plum'\nis_adult('plum')\n"
    (project / "private.py").write_text(source, encoding="utf-8")
    (project / "alias.py").symlink_to("private.py")
    use = "from private import WORD\nfrom alias import WORD as SAME\nn: int = WORD\nm: int = SAME\n"
    async with agent_in(project) as agent:
        said = [await call(agent, "write", path="use.py", content=use)]
        for action in ("hover", "definition", "references", "diagnostics"):
            said += [await ask(agent, action, "use.py", name) for name in ("WORD", "SAME")]
            assert "Refused" in await ask(agent, action, "alias.py", "WORD")
        said.append(await ask(agent, "references", "ages.py", "is_adult"))
    assert not [text for text in said if "plum" in text or "private.py" in text]
    assert "test_ages.py:5:" in said[-1]


@pytest.mark.parametrize(
    ("path", "symbol", "line", "advice"),
    [
        ("ages.py", "age", 9, "Try one of [1, 2]"),
        ("ages.py", "adult", 1, "not in this file"),
        ("ages.py", "", 1, "No symbol"),
        ("none.py", "age", 1, "does not exist"),
        ("a.txt", "age", 1, "not a Python file"),
    ],
)
async def test_a_bad_question_gets_advice(agent, path, symbol, line, advice):
    assert advice in await ask(agent, "hover", path, symbol, line)


def replies(*results):
    bodies = [json.dumps({"id": n, "result": result}) for n, result in enumerate(results, 1)]
    framed = "".join(rf"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    return f"printf '{framed}'; cat >/dev/null"


BROKEN = {
    "dies": "exit 1",
    "hangs": "sleep 600",
    "chatters": "yes hello",
    "stops halfway": r"printf 'Content-Length: 99\r\n\r\n{'; sleep 600",
    "sends a list": r"printf 'Content-Length: 2\r\n\r\n[]'; sleep 600",
    "sends the wrong shape": replies({}, {"items": [7]}),
}


@pytest.mark.parametrize("fault", BROKEN)
async def test_a_broken_server_costs_one_edit_a_wait_and_no_more(
    agent, tmp_path, monkeypatch, fault
):
    program, starts = tmp_path / "stand-in", tmp_path / "starts"
    program.write_text(f"#!/bin/sh\necho >> '{starts}'\n{BROKEN[fault]}\n", encoding="utf-8")
    program.chmod(0o755)
    monkeypatch.setattr(lsp_client, "own_ty", lambda: str(program))
    monkeypatch.setattr(lsp_client, "MAX_STARTS", 2)
    monkeypatch.setattr(lsp, "EDIT_TIMEOUT_S", 0.5)
    monkeypatch.setattr(lsp, "TIMEOUT_S", 0.5)
    for _ in range(3):
        assert await call(agent, "write", path="a.py", content="gone\n" * 50_000) == "Wrote a.py."
    assert starts.read_bytes() == b"\n"
    for _ in range(3):
        assert "not available" in await ask(agent, "diagnostics", "ages.py")
    assert starts.read_bytes() == b"\n\n"


async def test_we_send_what_the_protocol_requires_and_need_no_more(agent, tmp_path, monkeypatch):
    bare = {"range": {"start": {"line": 0}}, "message": "No severity or code."}
    program, heard = tmp_path / "stand-in", tmp_path / "heard"
    script = f"#!/bin/sh\nhead -c 150 > '{heard}'\n{replies({}, {'items': [bare]})}\n"
    program.write_text(script, encoding="utf-8")
    program.chmod(0o755)
    monkeypatch.setattr(lsp_client, "own_ty", lambda: str(program))
    assert await ask(agent, "diagnostics", "ages.py") == "ages.py:1: error[ty] No severity or code."
    assert b'"processId": null' in heard.read_bytes() and b'"rootUri"' in heard.read_bytes()


async def test_edits_go_on_where_no_server_can_run(agent, monkeypatch):
    def refuse(command):
        raise ToolError("This sandbox cannot keep a process running.")

    monkeypatch.setattr(agent.workspace, "argv", refuse)
    assert await call(agent, "write", path="a.py", content="gone") == "Wrote a.py."
    assert "cannot start here" in await ask(agent, "diagnostics", "a.py")


async def test_a_question_restarts_a_server_that_died(agent):
    others = servers()
    await ask(agent, "diagnostics", "ages.py")
    [server] = set(servers()) - set(others)
    server.kill()
    assert "not available" in await ask(agent, "diagnostics", "ages.py")
    assert await ask(agent, "diagnostics", "ages.py") == "[none found]"
    assert "New errors" in await call(agent, "write", path="a.py", content="gone")


async def test_a_cancelled_question_does_not_spoil_the_next(agent):
    question = asyncio.ensure_future(ask(agent, "references", "ages.py", "is_adult"))
    await asyncio.sleep(0)
    question.cancel()
    assert await ask(agent, "diagnostics", "ages.py") == "[none found]"


async def test_the_projects_own_programs_are_not_run(project, monkeypatch):
    (project / ".venv/bin").mkdir(parents=True)
    (project / ".venv/pyvenv.cfg").write_text("home = /usr/bin\n", encoding="utf-8")
    (project / "pyproject.toml").write_text("[tool.uv]\n", encoding="utf-8")
    for program in (project / ".venv/bin" / name for name in ("ty", "uv", "python", "env")):
        program.write_text(f"#!/bin/sh\ntouch '{project}/ran'\n", encoding="utf-8")
        program.chmod(0o755)
    monkeypatch.setenv("VIRTUAL_ENV", str(project / ".venv"))
    monkeypatch.setenv("PATH", str(project / ".venv/bin"), prepend=os.pathsep)
    async with agent_in(project) as agent:
        said = await ask(agent, "definition", "test_ages.py", "is_adult")
    assert not (project / "ran").exists()
    assert said == "ages.py:1: def is_adult(age):"


@pytest.mark.full
async def test_the_server_dies_with_us(project):
    script = (
        "import asyncio, pathlib, decode_lite as d\n"
        "agent = d.build_agent(d.Settings(pathlib.Path.cwd(), sandbox='none'))\n"
        "print(asyncio.run(agent.toolbox.tools['lsp']('diagnostics', 'ages.py')))\n"
        "input()"
    )
    argv, pipe = [sys.executable, "-uc", script], subprocess.PIPE
    with subprocess.Popen(argv, cwd=project, stdin=pipe, stdout=pipe) as owner:
        assert owner.stdout.readline() == b"[none found]\n"
        [server] = servers(owner.pid)
        owner.kill()
    assert await has_ended(server)
