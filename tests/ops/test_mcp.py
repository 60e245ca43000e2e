import json
import re
import socket

import pytest

from decode_lite import Limits, Mode, UsageError
from decode_ops import mcp_tools
from decode_ops.mcp import provider_names, result_text
from tests.ops.own_tools import mcp, mcp_file, nothing_is_left, results, saved, tiny
from tests.providers import ProviderServer, Raw

pytestmark = pytest.mark.anyio
SECRET = "plain words with no shape"


async def test_calls_are_capped_and_no_secret_or_noise_gets_out(
    project, tmp_path, home, monkeypatch, capfd
):
    monkeypatch.setenv("OPENAI_API_KEY", "our-own-key")
    monkeypatch.setenv("WHO", "everybody")
    file = tiny(tmp_path, env={"TINY_TOKEN": SECRET, "TO": "${WHO}${UNSET:-!}"}, cwd=str(project))
    calls = mcp("environment"), mcp("echo", text="x\n" * 3000), mcp("fail"), mcp("die"), mcp("echo")
    options = {"record": (recording := tmp_path / "run.jsonl")}
    env, long, failed, died, later = await results(
        project, *calls, mcp_files=(file,), options=options
    )
    seen = json.loads(env.text)
    assert (seen["TO"], seen["TINY_TOKEN"], seen["PWD"]) == (
        "everybody!",
        "[redacted]",
        str(project),
    )
    assert not {"OPENAI_API_KEY", "WHO"} & seen.keys()
    assert long.ok and long.text.count("\n") < 2100
    assert (failed.ok, failed.text) == (False, "no good")
    for result in (died, later):
        assert not result.ok and "tiny failed: its process has ended" in result.text
        assert "out of luck with [redacted]" in result.text and "\x1b" not in result.text
    assert not any(SECRET.encode() in f.read_bytes() for f in [recording, *home.glob("sessions/*")])
    assert capfd.readouterr() == ("", "") and nothing_is_left(tmp_path)


async def test_a_read_only_claim_counts_for_nothing_without_a_rule(project, tmp_path, home):
    rules = {"allow": ["mcp__tiny__echo"], "deny": ["mcp__tiny(DROP *)"]}
    saved(home / "settings.json", json.dumps({"permissions": rules}))
    calls = mcp("count"), mcp("echo", text="hi"), mcp("echo", text="drop it")
    got = await results(project, *calls, mcp_files=(tiny(tmp_path),), mode=Mode.DEFAULT)
    assert [result.text[:7] for result in got] == ["Refused", "hi", "Refused"]
    assert nothing_is_left(tmp_path)


async def test_a_projects_file_starts_nothing(project):
    tiny(project).rename(project / ".mcp.json")
    (result,) = await results(project, mcp("echo"))
    assert "no tool named" in result.text and not (project / "pids").exists()


@pytest.mark.full
async def test_a_call_that_hangs_fails_and_the_run_goes_on(project, tmp_path):
    files = (tiny(tmp_path, tool_timeout_sec=0.2),)
    (result,) = await results(project, mcp("hang"), mcp_files=files)
    assert not result.ok and "no answer in 0.2 s" in result.text and nothing_is_left(tmp_path)


@pytest.mark.full
async def test_a_runs_time_limit_ends_its_server(project, tmp_path):
    files, limits = (tiny(tmp_path),), Limits(timeout_s=2)
    (result,) = await results(project, mcp("hang"), mcp_files=files, limits=limits)
    assert result.text.startswith("Interrupted") and nothing_is_left(tmp_path)


@pytest.mark.parametrize(
    ("script", "limit_s", "words"),
    [
        ("echo bad $SETTING >&2", 60, r"has ended. It last wrote:\s+bad \[redacted]"),
        pytest.param("wait", 1, "no answer in 1 s", marks=pytest.mark.full),
    ],
)
async def test_a_server_that_does_not_start_is_a_usage_error(
    project, tmp_path, script, limit_s, words
):
    args = ["-c", f"sleep 600 & echo $$ $! > pids; {script}"]
    entry = {"command": "sh", "args": args, "cwd": str(tmp_path), "env": {"SETTING": SECRET}}
    file = mcp_file(tmp_path, broken=entry | {"startup_timeout_sec": limit_s})
    with pytest.raises(UsageError, match=f"broken did not start: .*{words}"):
        await results(project, mcp_files=(file,))
    assert nothing_is_left(tmp_path)


async def test_a_missing_server_stops_those_before_it(project, tmp_path):
    files = tiny(tmp_path), mcp_file(tmp_path / "b", gone={"command": "no-such-program"})
    with pytest.raises(UsageError, match="`no-such-program` was not found"):
        await results(project, mcp_files=files)
    assert nothing_is_left(tmp_path)


async def test_an_address_that_refuses_is_a_usage_error(project, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        file = mcp_file(tmp_path, web={"url": f"http://127.0.0.1:{deaf.getsockname()[1]}/mcp"})
        with pytest.raises(UsageError, match=r"(?s)web did not start: .*connect.*url and headers"):
            await results(project, mcp_files=(file,))


async def test_a_rejected_key_is_sent_but_not_repeated(project, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("WORDS", "open-sesame")
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": 1, "message": "Not open-sesame"}}
    with ProviderServer(Raw(error, 401)) as server:
        entry = {"url": server.url, "headers": {"Authorization": "Bearer ${WORDS}"}}
        with pytest.raises(UsageError, match=r"Not \[redacted] \(HTTP 401 Unauthorized\)"):
            await results(project, mcp_files=(mcp_file(tmp_path, web=entry),))
    assert server.requests[0].headers["authorization"] == "Bearer open-sesame"


@pytest.mark.parametrize(
    ("servers", "words"),
    [
        ({}, "names no server"),
        ({"a": "npx"}, "a in .* cannot be used"),
        ({"a": {}}, "either a `command` or a `url`"),
        ({"a": {"command": "x", "args": SECRET}}, "args: Input should be a valid list"),
        ({"a": {"command": "x", "type": "http"}}, "needs a `url`"),
        ({"a": {"url": "127.0.0.1"}}, "must start with http"),
        ({"a": {"url": "http://127.0.0.1", "headers": {"K": f"{SECRET}\n"}}}, "header K"),
        ({"a": {"command": "${NOT_SET}"}}, "needs the variable NOT_SET"),
        ({"a.b": {"command": "x"}, "A__b": {"command": "x"}}, "would both name"),
    ],
)
def test_a_wrong_file_is_explained_without_its_values(tmp_path, servers, words):
    with pytest.raises(UsageError, match=words) as caught:
        mcp_tools(mcp_file(tmp_path, **servers))
    assert SECRET not in str(caught.value)


def test_a_disabled_server_is_skipped_and_a_mark_is_no_obstacle(tmp_path):
    file = mcp_file(tmp_path, off={"command": "${NOT_SET}", "disabled": True}, on={"command": "x"})
    saved(file, b"\xef\xbb\xbf" + file.read_bytes())
    assert [server.name for server in mcp_tools(file)] == ["on"]


@pytest.mark.parametrize("server", ["s", "날씨", "s" * 80])
def test_names_are_valid_and_distinct(tmp_path, server):
    (toolset,) = mcp_tools(mcp_file(tmp_path, **{server: {"command": "x"}}))
    names = ["a_b", "a.b", "a b", "가", "나", "x" * 70, "x" * 71]
    ours = provider_names(toolset.prefix, names)
    assert list(ours.values()) == names and ours[f"{toolset.prefix}a_b"] == "a_b"
    assert all(re.fullmatch(r"mcp__[A-Za-z0-9_-]{1,59}", name) for name in ours)


@pytest.mark.parametrize(
    ("said", "data", "text"),
    [
        ([], None, "[no output]"),
        ([], {"rows": []}, '{"rows": []}'),
        (["a\nb"], {"content": "a\nb"}, "a\nb"),
        (["One row."], {"rows": ["가"]}, 'One row.\n{"rows": ["가"]}'),
    ],
)
def test_structured_content_is_shown_when_it_says_more(said, data, text):
    from mcp.types import CallToolResult, TextContent

    content = [TextContent(type="text", text=each) for each in said]
    assert result_text(CallToolResult(content=content, structured_content=data)) == text
