"""The MCP project's own servers, from npm."""

import json
import os
import subprocess
from contextlib import suppress

import psutil
import pytest

from decode_lite import Mode
from tests.lite.agent.driving import has_ended
from tests.ops.own_tools import mcp, mcp_file, results, saved

pytestmark = [pytest.mark.anyio, pytest.mark.full]
PINNED = ("server-everything@2026.8.31", "server-filesystem@2026.8.31", "sdk@1.32.3")
#: The server would listen on every interface, and does not say which port it was given.
ON_LOOPBACK = """
const { Server } = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log("port", this.address().port));
};
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    saved(folder / "package.json", "{}")
    packages = [f"@modelcontextprotocol/{name}" for name in PINNED]
    flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
    subprocess.run(["npm", "install", *flags, *packages], cwd=folder, check=True, timeout=600)
    return folder


@pytest.fixture(params=["stdio", "streamableHttp", "sse"])
def everything(request, installed, monkeypatch):
    """The entry for the server with every feature, over each transport."""
    if request.param == "stdio":
        args = ["--offline", "--no-update-notifier", "mcp-server-everything"]
        yield {"command": "npx", "args": args, "cwd": str(installed), "startup_timeout_sec": 300}
        return
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    script = installed / "node_modules/.bin/mcp-server-everything"
    argv = ["node", "-r", saved(installed / "loopback.cjs", ON_LOOPBACK), script, request.param]
    env = {"PATH": os.environ["PATH"]}
    with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = next(line for line in server.stdout if line.startswith("port ")).split()[1]
            kind, path = ("sse", "sse") if request.param == "sse" else ("http", "mcp")
            yield {"type": kind, "url": f"http://127.0.0.1:{port}/{path}"}
        finally:
            server.kill()


async def test_every_kind_of_result_becomes_text(project, tmp_path, installed, everything):
    wanted = [
        ("echo", {"message": "안녕"}, "Echo: 안녕"),
        ("get-sum", {"a": 2, "b": 3}, "is 5"),
        ("get-structured-content", {"location": "Chicago"}, '"temperature"'),
        ("get-tiny-image", {}, "[image/png, "),
        ("get-resource-links", {"count": 2}, "[a link to demo://"),
        ("get-resource-reference", {"resourceType": "Text"}, "plaintext resource"),
        ("get-resource-reference", {"resourceType": "Blob"}, "bytes; it cannot be shown]"),
        ("get-sum", {"a": "two"}, "Invalid arguments"),
    ]
    started = set()

    def note_processes(agent):
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                started.update([child.pid] * ("DECODE_PROCESS_TAG" in child.environ()))

    calls = (mcp(tool, "all", **args) for tool, args, _ in wanted)
    files, options = (mcp_file(tmp_path, all=everything),), {"on_start": note_processes}
    got = await results(project, *calls, mcp_files=files, options=options)
    for result, (_, _, words) in zip(got, wanted, strict=True):
        assert words in result.text
    assert [result.ok for result in got] == [True] * 7 + [False]
    assert (len(started) > 1) == ("command" in everything) and all(map(has_ended, started))


async def test_the_file_server_needs_a_rule_and_obeys_one(project, tmp_path, installed, home):
    rules = {"allow": ["mcp__fs__read_text_file"], "deny": ["read(test_*)"]}
    saved(home / "settings.json", json.dumps({"permissions": rules}))
    command = str(installed / "node_modules/.bin/mcp-server-filesystem")
    files = (mcp_file(tmp_path, fs={"command": command, "args": [str(project)]}),)
    calls = [
        mcp("read_text_file", "fs", path=str(project / n)) for n in ("ages.py", "test_ages.py")
    ]
    calls.append(mcp("list_directory", "fs", path=str(project)))
    read, denied, unasked = await results(project, *calls, mcp_files=files, mode=Mode.DEFAULT)
    assert read.text == (project / "ages.py").read_text(encoding="utf-8")
    assert denied.text.startswith("Refused") and unasked.text.startswith("Refused")
