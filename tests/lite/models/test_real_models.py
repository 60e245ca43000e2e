"""Every provider's real SDK, against the loopback server."""

import json
import os
import re
import socket
from dataclasses import replace
from functools import partialmethod
from pathlib import Path

import pytest
from pydantic_ai.providers.openrouter import OpenRouterProvider

from decode_lite import Prompt, Reply, Result, Settings, build_agent
from decode_lite.base.errors import ContextTooLong, ModelError, UsageError
from decode_lite.base.events import Notice, TextDelta
from decode_lite.base.messages import Request
from decode_lite.models.choose import choose_model, is_keyless
from decode_lite.models.connection import Connection
from decode_lite.models.keyless import KeylessModel, scripted
from tests.providers import ProviderServer, Raw, Says, events
from tests.warm_start import COMMAND, Captured

pytestmark = pytest.mark.anyio

KEY = "made-up-key-0123456789"
SIGNATURE = "c2lnbmVkIGJ5IHVz"
OWN = "qwen3:8b"
OPENAI, ANTHROPIC = "openai:gpt-6.1-sol", "anthropic:claude-sonnet-5-5"
GEMINI, OPENROUTER = "google:gemini-3.5-flash-lite", "openrouter:anthropic/claude-sonnet-4.5"
HOSTED = [OPENAI, ANTHROPIC, GEMINI, OPENROUTER]
every_model = pytest.mark.parametrize("model", [*HOSTED, OWN])
READ = ("read", {"path": "ages.py"})


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Each SDK is pointed at the loopback server, and has none of the developer's keys."""
    for name in list(os.environ):
        theirs = name.startswith(("OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI", "OPENROUTER"))
        if theirs or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    look_up = socket.getaddrinfo

    def loopback_only(host, *args, **options):
        assert host in ("127.0.0.1", b"127.0.0.1"), f"A test tried to reach {host}."
        return look_up(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    with ProviderServer(Says("Done.")) as server:
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
            monkeypatch.setenv(name, server.url)
        redirected = partialmethod(OpenRouterProvider.__init__, base_url=server.url)
        monkeypatch.setattr(OpenRouterProvider, "__init__", redirected)
        yield server


@pytest.fixture
def settings(server, project):
    def make(model, **changes):
        url = f"{server.url}/v1" if model == OWN else None
        return replace(Settings(project, model, url, KEY), **changes)

    return make


@pytest.fixture
def waits():
    return []


@pytest.fixture
def ask(server, settings, waits):
    async def sleep(seconds):
        waits.append(seconds)

    async def ask(model, *answers, emit=lambda event: None, **changes):
        server.answers = list(answers) or server.answers
        connection = Connection(choose_model(settings(model, **changes)), sleep)
        try:
            return await connection.ask(Request([Prompt("Hello")]), emit)
        finally:
            await connection.close()

    return ask


def refusal(status, message, headers=None, **fields):
    return Raw({"error": {"code": status, "message": message} | fields}, status, headers or {})


def completion(**message):
    return Raw({"choices": [{"message": message}]})


def closed_port_url():
    with ProviderServer() as gone:
        return gone.url


@every_model
async def test_parallel_calls_and_steering_make_the_round_trip(model, server, settings):
    server.answers = [Says("Looking.", [READ, ("glob", {"pattern": "test_*"})]), Says("Done ✓")]
    heard = []

    def listen(event):
        heard.append(event)
        if isinstance(event, Result) and not agent.inbox:
            agent.steer("Mind the kerb")

    async with build_agent(settings(model, system="Speak softly"), listeners=[listen]) as agent:
        finished = await agent.run("Inspect it")
    assert (finished.error, finished.exit_reason, finished.output) == (None, "completed", "Done ✓")
    assert (finished.input_tokens, finished.output_tokens) == (200, 40)
    assert finished.cost_usd is None if model == OWN else finished.cost_usd > 0
    assert [e.text for e in heard if isinstance(e, TextDelta)] == ["Look", "ing.", "Don", "e ✓"]
    assert all(m.native is None for m in agent.history if isinstance(m, Reply))
    first, second = (json.dumps(request.body) for request in server.requests)
    assert all(words in first for words in ("Speak softly", "Inspect it", '"timeout_s"'))
    assert second.index("age > 18") < second.index("test_ages.py") < second.index("Mind the kerb")
    assert KEY in str(server.requests[0].headers)
    assert ("cache_control" in second) == ("claude" in model)


@pytest.mark.parametrize(
    ("model", "later"), [(m, HOSTED[i - back]) for i, m in enumerate(HOSTED) for back in (0, 1)]
)
async def test_signed_reasoning_is_resumed_only_with_its_own_model(model, later, server, settings):
    server.answers = [Says(calls=[READ], signature=SIGNATURE), Says("Done.")]
    async with build_agent(settings(model)) as agent:
        await agent.run("Inspect it")
    assert SIGNATURE in json.dumps(server.requests[1].body)
    async with build_agent(settings(later, resume="latest")) as agent:
        assert (await agent.run("Go on")).error is None
    sent = json.dumps(server.requests[2].body)
    assert "age > 18" in sent
    assert (SIGNATURE in sent) == (later == model)


@every_model
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (refusal(401, f"Bad key {KEY}"), "refused the key"),
        (refusal(403, f"No access\nfor \x1b[2J{KEY}"), "refused the key"),
        (refusal(404, "No such model"), "was not found"),
        (refusal(402, "Pay first"), "out of quota"),
        (refusal(400, "No tools here"), "rejected the request.*No tools here"),
        (Raw(b""), "cannot be read|empty|broke off"),
        (Raw(b"<html>\nWelcome</html>"), "cannot be read|broke off"),
        (Raw([1, 2]), "cannot be read|broke off"),
        (events("{not json"), "cannot be read|empty|broke off"),
        (Says(), "empty answer"),
        (Says("Half a", broken=True), "broke off"),
        (Says("Half a", [READ], cut=True), "token limit"),
    ],
)
async def test_a_failure_is_one_line_without_the_key(model, answer, cause, ask):
    with pytest.raises(ModelError, match=cause) as raised:
        await ask(model, answer)
    assert str(raised.value).isprintable()
    assert KEY not in str(raised.value)


@every_model
async def test_a_busy_server_is_retried_with_backoff(model, ask, waits):
    heard, busy = [], [refusal(429, "Slow down", {"retry-after": s}) for s in ("7", "9999")]
    reply = await ask(model, refusal(500, "Oops"), *busy, Says("Done."), emit=heard.append)
    assert (reply.text, waits) == ("Done.", [1, 7, 60])
    assert [e.text.split(". ")[-1] for e in heard if isinstance(e, Notice)] == [
        "Retry 1 in 1 s.",
        "Retry 2 in 7 s.",
        "Retry 3 in 60 s.",
    ]


@every_model
async def test_the_sdk_adds_no_retries_of_its_own(model, ask, server, waits):
    with pytest.raises(ModelError, match="busy or failing"):
        await ask(model, refusal(503, "Overloaded"))
    assert (len(server.requests), waits) == (5, [1, 2, 4, 8])


async def test_an_empty_account_is_not_retried(ask, waits):
    with pytest.raises(ModelError, match="out of quota"):
        await ask(OPENAI, refusal(429, "No", code="insufficient_quota", type="insufficient_quota"))
    assert waits == []


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC, GEMINI, OWN])
async def test_a_dead_port_is_tried_twice(model, ask, waits, monkeypatch):
    url = closed_port_url()
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
        monkeypatch.setenv(name, url)
    with pytest.raises(ModelError, match=f"{url} could not be reached"):
        await ask(model, base_url=url if model == OWN else None)
    assert waits == [1]


@pytest.mark.parametrize(
    ("model", "answer"),
    [
        (OPENAI, refusal(400, "Too much input", code="context_length_exceeded")),
        (ANTHROPIC, refusal(400, "prompt is too long: 9 > 8", type="invalid_request_error")),
        (
            GEMINI,
            Raw(
                {
                    "error": {
                        "code": 400,
                        "status": "INVALID_ARGUMENT",
                        "message": "The input token count exceeds the number of tokens allowed.",
                    }
                },
                400,
            ),
        ),
        (OPENROUTER, refusal(400, "This endpoint's maximum context length is 8 tokens.")),
        (OWN, refusal(400, "request (9 tokens) exceeds the available context size (8 tokens)")),
        (OWN, refusal(500, "Context size has been exceeded.")),
    ],
)
async def test_a_full_context_has_its_own_error(model, answer, ask, waits):
    with pytest.raises(ContextTooLong):
        await ask(model, answer)
    assert waits == []


async def test_a_loose_server_may_omit_streaming_usage_and_ids(server, settings):
    function = {"name": "read", "arguments": '{"path": "ages.py"}'}
    calls = [{"function": function}, *[{"id": "same", "function": function}] * 2]
    as_object = {"id": "same", "function": {"name": "read", "arguments": {"path": "ages.py"}}}
    last = events({"choices": [{"delta": {"content": "Done."}}]}, "[DONE]")
    server.answers = [completion(tool_calls=calls), completion(tool_calls=[as_object]), last]
    async with build_agent(settings(OWN)) as agent:
        finished = await agent.run("Inspect it")
    assert (finished.error, finished.output, len(server.requests)) == (None, "Done.", 3)
    messages = server.requests[-1].body["messages"]
    asked = [call["id"] for m in messages for call in m.get("tool_calls", ())]
    assert asked == [m["tool_call_id"] for m in messages if "age > 18" in (m["content"] or "")]
    assert len(set(asked)) == 4


@pytest.mark.parametrize("args", ['{"path": ', "[1]", "null", '{"a": NaN}', '{"a": "\\ud800"}'])
async def test_garbled_arguments_go_back_as_valid_json(args, server, settings):
    server.answers = [Says(calls=[("read", args)]), Says("Sorry.")]
    async with build_agent(settings(OWN)) as agent:
        assert (await agent.run("Inspect it")).error is None
    assert agent.history[1].calls[0].garbled == args
    *_, asked, told = server.requests[1].body["messages"]
    sent = json.loads(asked["tool_calls"][0]["function"]["arguments"], parse_constant=pytest.fail)
    assert isinstance(sent, dict)
    assert "not a JSON object" in told["content"]


async def test_half_a_surrogate_pair_does_not_spoil_the_session(server, settings):
    server.answers = [Says("a\ud800b", [READ]), Says("Done.")]
    async with build_agent(settings(OWN)) as agent:
        assert (await agent.run("Inspect it")).error is None
    assert agent.history[1].text == "a\ufffdb"


async def test_another_servers_call_ids_are_made_acceptable_to_anthropic(server, settings):
    call = {"id": "functions.read:0", "function": {"name": "read", "arguments": "{}"}}
    server.answers = [completion(tool_calls=[call]), Says("Done.")]
    for chosen in (settings(OWN), settings(ANTHROPIC, resume="latest")):
        async with build_agent(chosen) as agent:
            await agent.run("Inspect it")
    assert json.dumps(server.requests[-1].body).count('"functions_read_0"') == 2


async def test_openai_settings_never_reach_another_server(ask, server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, KEY)
    await ask(OWN, api_key=None)
    (request,) = server.requests
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", OWN)
    assert KEY not in str(request) and "authorization" not in request.headers


@pytest.mark.parametrize("model", HOSTED)
async def test_a_providers_variable_is_used_but_selects_nothing(model, ask, server, monkeypatch):
    monkeypatch.setenv(f"{model.partition(':')[0].upper()}_API_KEY", KEY)
    assert is_keyless(Settings()) and isinstance(choose_model(Settings()), KeylessModel)
    with pytest.raises(ModelError, match=r"Not for \[key\]"):
        await ask(model, refusal(403, f"Not for {KEY}"), api_key=None)
    assert KEY in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("given", "fix"),
    [
        *[({"model": model}, "_API_KEY.*--api-key") for model in HOSTED],
        *[({"model": model}, "PROVIDER:NAME") for model in ("gpt-5", "test", "openai:", OWN)],
        ({"model": "groq:llama", "api_key": KEY}, "install"),
        ({"model": OPENAI, "api_key": f"{KEY}\n"}, "Copy it again"),
        ({"base_url": "http://127.0.0.1/v1"}, "needs --model"),
        *[
            ({"model": OWN, "base_url": url}, "must look like")
            for url in ("127.0.0.1:80", "http://", "http://[", "http://127.0.0.1:99999")
        ],
        ({"model": OWN, "base_url": f"http://me:{KEY}@127.0.0.1"}, "--api-key"),
    ],
)
def test_bad_settings_say_how_to_fix_them(given, fix, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")  # With it, OpenAI needs no key. Nothing is sent here.
    with pytest.raises(UsageError, match=fix) as raised:
        choose_model(Settings(**given))
    assert KEY not in str(raised.value)


async def test_an_empty_reply_does_not_complete_a_task(project):
    async with build_agent(Settings(project), model=scripted(" \n")) as agent:
        assert (await agent.run("Inspect it")).exit_reason == "error"


@pytest.mark.parametrize(
    ("model", "answer", "code", "said"),
    [
        (OWN, Says("Done."), 0, ""),
        pytest.param(
            ANTHROPIC, refusal(403, f"Not for {KEY}"), 1, "refused the key", marks=pytest.mark.full
        ),
        ("nobody:model", Says(), 2, "unknown provider"),
    ],
)
def test_the_command_exits_with_a_cause(model, answer, code, said, server, project, home):
    server.answers = [answer]
    command = ["run", "Hello", "--json", "--dir", project]
    command += ["--model", model, "--api-key", KEY, *["--base-url", server.url] * (model == OWN)]
    process = Captured(COMMAND, command, project.parent)
    out, err = map(bytes.decode, process.communicate())
    assert process.returncode == code, err
    assert said in err and "Traceback" not in err
    if code != 2:
        assert json.loads(out)["exit_reason"] == ["completed", "error"][code]
    logs = [path.read_text(encoding="utf-8") for path in home.rglob("*.jsonl")]
    assert KEY not in "".join([out, err, *logs])


@pytest.mark.filterwarnings("error::pydantic_ai.exceptions.DeprecatedModelWarning")
async def test_a_retired_model_gets_one_notice_that_names_its_successor(settings):
    async with build_agent(settings("anthropic:claude-sonnet-4-5")) as agent:
        endings = [(await agent.run("Hello")).exit_reason for _ in range(2)]
    (notice,) = (event.text for event in agent.events if isinstance(event, Notice))
    assert "retiring claude-sonnet-4-5" in notice and "Use claude-sonnet-5-5" in notice
    assert endings == ["completed", "completed"]


def test_the_manual_recommends_no_retired_model(settings):
    root = Path(__file__).parents[3]
    text = "".join(
        page.read_text("utf-8") for page in [root / "README.md", *root.glob("docs/*.md")]
    )
    names = set(re.findall(r"\b(?:openai|anthropic|google):[a-z][\w.-]*\w", text))
    retired = [name for name in names if choose_model(settings(name)).profile.get("deprecation")]
    assert names and retired == []
