"""The loop against servers that behave as real ones do: strict, cached, flaky or too small."""

import json
import subprocess
import warnings
from itertools import pairwise

import pytest

from decode_lite import (
    Call,
    KeylessModel,
    Limits,
    Mode,
    Notice,
    Reply,
    Result,
    Settings,
    build_agent,
)
from decode_lite.base.errors import UnusableReply
from decode_lite.models.failures import check_no_written_call
from tests.lite.agent.driving import agent_in, bash, result
from tests.providers import INPUT_TOKENS, OUTPUT_TOKENS, ProviderServer, Raw, Says, events

pytestmark = pytest.mark.anyio
READ = Says(calls=[("read", {"path": "ages.py"})])
WRITTEN = '<tool_call>\n{"name": "write", "arguments": {"path": "a", "content": ""}}\n</tool_call>'


def agent_on(server, project, advise=None, **settings):
    settings = {"mode": Mode.BYPASS, "context_window": 64_000} | settings
    return build_agent(Settings(project, "any", server.url + "/v1", **settings), advise=advise)


def hosted(server, project, monkeypatch, model, variable):
    monkeypatch.setenv(variable, server.url)
    return build_agent(Settings(project, model, api_key="a-key-for-tests"))


def notices(agent):
    return [event.text for event in agent.events if isinstance(event, Notice)]


def chunk(text="Done.", **usage):
    choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1010} | usage
    head = {"id": "a", "object": "chat.completion.chunk", "created": 1, "provider": "loopback"}
    return events(head | {"model": "gpt-4o", "choices": [choice], "usage": usage}, "[DONE]")


def assert_alternates(request):
    """Mistral's rule: calls and results aside, the user and the model take turns."""
    said = [
        m["role"]
        for m in request.body["messages"][1:]
        if m["role"] != "tool" and not m.get("tool_calls")
    ]
    assert said == [("user", "assistant")[n % 2] for n in range(len(said))]


async def test_each_request_extends_the_last_while_budget_lessons_and_mode_change(project):
    asks = Says(calls=[("explore", {"prompts": ["What?"]})])
    with ProviderServer(asks, Says("A report."), READ, Says("Done.")) as server:
        async with agent_on(server, project, advise=lambda prompt: f"Lesson for {prompt}") as agent:
            await agent.run("One.")
            for mode in (Mode.PLAN, Mode.EDIT):
                agent.gate.set_mode(mode)
                await agent.run(f"Now {mode}.")
    bodies = [each.body for each in server.requests if len(each.body["tools"]) > 4]
    for old, new in pairwise(bodies):
        assert new["messages"][: len(old["messages"])] == old["messages"]
        assert new["tools"] == old["tools"]
    said = json.dumps(bodies[-1]["messages"][1:])
    facts = ["Lesson for One.", "up to 50", "up to 48", "in plan mode", "Plan mode is over"]
    assert sorted(facts, key=said.index) == facts and said.count("Lesson for One.") == 1


async def test_lessons_and_plan_mode_are_told_again_after_a_summary(project):
    with ProviderServer(READ, READ, Says("Done.")) as server:
        async with agent_on(server, project, lambda _: "Use tabs.", mode=Mode.PLAN) as agent:
            await agent.run("One.")
            await agent.compact()
            await agent.run("Two.")
    said = json.dumps(server.requests[-1].body["messages"][1:])
    assert "Summary of" in said and said.count("Use tabs.") == said.count("are in plan mode") == 1


async def test_roles_alternate_after_steering_a_summary_and_a_resume(project):
    with ProviderServer(
        READ, READ, Says("Done."), Says("A summary."), Raw(status=400), READ, Says("Done.")
    ) as server:
        async with agent_on(server, project) as agent:
            agent.transcript.listeners.append(
                lambda e: isinstance(e, Result) and agent.steer("Be brief.")
            )
            await agent.run("One.")
            await agent.compact()
            assert (await agent.run("Two.")).exit_reason == "error"
        async with agent_on(server, project, resume="latest", limits=Limits(1)) as agent:
            assert (await agent.run("Three.")).exit_reason == "request_limit"
            assert (await agent.run("Four.")).exit_reason == "completed"
    for request in server.requests:
        assert_alternates(request)
    assert all(word in json.dumps(request.body) for word in ("One.", "Two.", "Three.", "Four."))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [(Says(), "empty"), (Says(WRITTEN), "as text"), (Says("On and on", cut=True), "cut off")],
)
async def test_an_unusable_reply_gets_two_more_chances_and_is_paid_for(project, bad, cause):
    with ProviderServer(READ, bad, bad, Says("Done."), bad) as server:
        async with agent_on(server, project) as agent:
            mended, failed = await agent.run("One."), await agent.run("Two.")
    assert (mended.exit_reason, mended.requests, mended.output) == ("completed", 4, "Done.")
    assert (failed.exit_reason, failed.requests) == ("error", 3) and cause in failed.error
    assert (failed.input_tokens, failed.output_tokens) == (3 * INPUT_TOKENS, 3 * OUTPUT_TOKENS)
    assert (
        cause in notices(agent)[0] and cause in server.requests[2].body["messages"][-1]["content"]
    )
    assert not (project / "a").exists()
    for request in server.requests:
        assert_alternates(request)


async def test_geminis_malformed_call_is_tried_again(project, monkeypatch):
    ending = {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}
    with ProviderServer(
        events(ending | {"usageMetadata": {"promptTokenCount": 7}}), Says("Done.")
    ) as server:
        async with hosted(
            server, project, monkeypatch, "google:gemini-2.5-pro", "GOOGLE_GEMINI_BASE_URL"
        ) as agent:
            finished = await agent.run("Go.")
    assert (finished.exit_reason, finished.input_tokens) == ("completed", 7 + INPUT_TOKENS)


@pytest.mark.parametrize(
    ("text", "is_a_call"),
    [
        (WRITTEN, True),
        ('I will look.\n```json\n{\n  "name": "read",\n  "arguments": {"path": "a"}\n}\n```', True),
        ('{"type": "function", "name": "read", "parameters": {"path": "a"}}', True),
        ('```json\n{"arguments": {"path": "a"}, "name": "read"}\n```', True),
        ("<function=bash>\n<parameter=command>ls</parameter>", True),
        ('[TOOL_CALLS]read[ARGS]{"path": "a"}', True),
        ('<invoke name="bash">', True),
        ('```python\nread(path="a.py")\n```', True),
        ('```json\n{"name": "my-package", "arguments": []}\n```', False),
        ('```json\n{"name": "read", "version": "1.0"}\n```', False),
        ("```bash\npytest -q\n```", False),
        ("I used read(path) and then edit.", False),
    ],
)
async def test_a_written_call_is_told_from_an_answer(project, text, is_a_call):
    async with agent_in(project) as agent:
        try:
            check_no_written_call(Reply(text), agent.toolbox.schemas, agent.model.model)
        except UnusableReply:
            assert is_a_call
        else:
            assert not is_a_call


async def test_stale_reasoning_is_dropped_with_no_rejection_and_no_warning(project, monkeypatch):
    signed = Says(calls=READ.calls, signature="signed")
    with (
        ProviderServer(signed, signed, Says("Done.")) as server,
        warnings.catch_warnings(action="error"),
    ):
        async with hosted(
            server, project, monkeypatch, "anthropic:claude-sonnet-5-5", "ANTHROPIC_BASE_URL"
        ) as agent:
            await agent.run("One.")
            await agent.compact()
            assert (await agent.run("Two.")).exit_reason == "completed"
    last = server.requests[-1]
    assert last.body["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}
    assert "thinking-binding" in last.headers["anthropic-beta"]


async def test_cached_tokens_are_reported_and_cost_less(project, monkeypatch):
    with ProviderServer(chunk(), chunk(prompt_tokens_details={"cached_tokens": 800})) as server:
        async with hosted(
            server, project, monkeypatch, "openai-chat:gpt-4o", "OPENAI_BASE_URL"
        ) as agent:
            cold, warm = await agent.run("One."), await agent.run("Two.")
    assert (cold.cached_tokens, warm.cached_tokens, warm.input_tokens) == (0, 800, 1000)
    assert cold.cost_usd - warm.cost_usd == pytest.approx(800 * 1.25e-6)  # Half of $2.50 a million.


@pytest.mark.parametrize(("own_key", "cost"), [(True, 0.021), (False, 0.001)])
async def test_openrouters_cost_includes_what_the_users_own_key_paid(project, own_key, cost):
    from openai import AsyncOpenAI
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    answer = chunk(cost=0.001, is_byok=own_key, cost_details={"upstream_inference_cost": 0.02})
    with ProviderServer(answer) as server:
        provider = OpenRouterProvider(openai_client=AsyncOpenAI(base_url=server.url, api_key="k"))
        model = OpenRouterModel("openai/gpt-4o", provider=provider)
        async with build_agent(Settings(project), model=model) as agent:
            assert (await agent.run("Go.")).cost_usd == pytest.approx(cost)


@pytest.mark.parametrize("status", [400, 401, 403, 429])
async def test_a_gateways_budget_is_named_and_not_retried(project, status):
    error = {"message": "Budget has been exceeded! Current cost: 5.1", "type": "budget_exceeded"}
    with ProviderServer(Raw({"error": error}, status)) as server:
        async with agent_on(server, project) as agent:
            assert "has exceeded its budget" in (await agent.run("Go.")).error
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("counts", "truncates"),
    [([2000, 4096, 4096], True), ([4000, 9000, 9010], True), ([2000, 6500, 11000], False)],
)
async def test_a_server_that_truncates_is_noticed_once(project, counts, truncates):
    with ProviderServer(*(chunk(prompt_tokens=count) for count in counts)) as server:
        async with agent_on(server, project) as agent:
            for words in (1, 5000, 5000):
                await agent.run("pea " * words)
    assert ["truncate" in text for text in notices(agent)] == [True] * truncates


@pytest.mark.parametrize("window", [None, 8000])
async def test_an_assumed_window_is_said_once(project, window):
    with ProviderServer(Says("Done.")) as server:
        async with agent_on(server, project, context_window=window) as agent:
            await agent.run("One.")
            await agent.run("Two.")
    assert ["128,000 tokens are assumed" in text for text in notices(agent)] == [True] * (
        not window
    )


async def test_a_cycle_of_stubbing_and_rereading_is_warned_of_and_ended(tmp_path):
    def wants_all(request):
        shown = "".join(message.text for message in request.history)
        missing = [n for n in range(6) if f"file {n} " not in shown]
        return (
            Reply(calls=[Call("read", {"path": str(missing[0])})])
            if request.tools
            else Reply("So far.")
        )

    for n in range(6):
        (tmp_path / str(n)).write_text(f"file {n} " * 500, encoding="utf-8")
    async with build_agent(
        Settings(tmp_path, context_window=8000), model=KeylessModel(wants_all, "m")
    ) as agent:
        finished = await agent.run("Compare them.")
    assert finished.requests < 25 and "larger --context-window" in finished.error
    assert "reading again" in notices(agent)[0]


@pytest.mark.parametrize(
    "command", ["git commit -a", "git rebase -i --root --autostash", "git -p log"]
)
async def test_a_command_waits_on_no_editor_or_pager(project, command):
    setup = [
        "init -q",
        "config user.name A",
        "config user.email a@example.com",
        "add .",
        "commit -qm One",
    ]
    setup += [
        f"config {key} sleep${{IFS}}60;" for key in ("core.editor", "core.pager", "sequence.editor")
    ]
    for words in setup:
        subprocess.run(["git", *words.split()], cwd=project, check=True)
    (project / "ages.py").write_text("", encoding="utf-8")
    assert "[exit code" in (await result(project, bash(command, timeout_s=30))).text


async def test_a_run_that_times_out_names_the_files_that_it_changed(project):
    calls = [Call("write", {"path": "new.txt", "content": "a"}), Call("sleep", {"seconds": 600})]
    async with agent_in(project, Reply(calls=calls), limits=Limits(timeout_s=1)) as agent:
        agent.transcript.listeners.append(lambda _: (project / "ages.py").unlink(missing_ok=True))
        finished = await agent.run("Go.")
    assert finished.exit_reason == "timeout"
    assert finished.error.endswith("These files changed: ages.py, new.txt.")
