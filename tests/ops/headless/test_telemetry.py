import asyncio
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from decode_cli.main import main
from decode_lite import Mode, Settings
from decode_lite.base.events import Calling
from decode_lite.base.messages import Call
from decode_lite.models.keyless import scripted
from decode_ops.headless import telemetry
from decode_ops.headless.job import run_job
from decode_ops.headless.opening import open_agent

pytestmark = pytest.mark.anyio
READ, RUN = Call("read", {"path": "ages.py"}), "invoke_agent decode-lite"


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.awake.wait()
        self.server.posts.append((self.path, self.headers, body))
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.server.spans += [plain(span) for span in resource.scope_spans[0].spans]
        self.wfile.write(b"HTTP/1.0 %d X\r\nContent-Length: 0\r\n\r\n" % self.server.status)


def plain(span):
    facts = {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in span.attributes}
    return SimpleNamespace(name=span.name, facts=facts, error=facts.get("error.type"), raw=span)


@pytest.fixture(autouse=True)
def collector(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        server.posts, server.spans, server.status, server.awake = [], [], 200, threading.Event()
        server.awake.set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/api/v1/private/otel"
        for name in [name for name in os.environ if name.startswith("OTEL_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("DECODE_OTEL", "spans")
        yield server
        server.awake.set()
        server.shutdown()


def job(project, *replies, verify=None, mode=Mode.BYPASS, **options):
    settings = Settings(project, mode=mode)
    return run_job(settings, "A private task", verify, model=scripted(*replies), **options)


def errors(collector):
    return {span.name: span.error for span in collector.spans if span.raw.status.code == 2}


def test_the_flag_traces_a_run_with_opiks_path_and_headers(project, collector, monkeypatch, capsys):
    monkeypatch.setenv("DECODE_OTEL", "off")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=k,Comet-Workspace=w")
    argv = ["run", "Make the tests pass.", "--dir", str(project), "--yes", "--json"]
    assert main([*argv, "--otel", "spans"]) == 0
    finished, (path, headers, _) = json.loads(capsys.readouterr().out), collector.posts[0]
    assert path == "/api/v1/private/otel/v1/traces"
    assert (headers["Authorization"], headers["Comet-Workspace"]) == ("k", "w")
    chats = [span.facts for span in collector.spans if span.name == "chat practice"]
    assert len(chats) == finished["requests"]
    for tokens in ("input_tokens", "output_tokens"):
        key = f"gen_ai.usage.{tokens}"
        assert sum(c[key] for c in chats) == collector.spans[-1].facts[key] == finished[tokens] > 0


async def test_subagents_nest_under_the_call_that_started_them(project, collector):
    explore = Call("explore", {"prompts": ["Where is is_adult?", "Where are the tests?"]})
    await job(project, explore, READ, *["It is at ages.py:1."] * 3)
    by_id = {span.raw.span_id: span.raw for span in collector.spans}
    edges = []
    for span in by_id.values():
        if span.name != RUN:
            parent = by_id[span.parent_span_id]
            assert parent.start_time_unix_nano <= span.start_time_unix_nano
            assert parent.end_time_unix_nano >= span.end_time_unix_nano
            edges.append((parent.name, span.name))
    assert sorted(edges) == sorted(
        [(RUN, "chat scripted"), ("execute_tool explore", "invoke_agent explore")] * 2
        + [("invoke_agent explore", "chat scripted")] * 3
        + [(RUN, "execute_tool explore"), ("invoke_agent explore", "execute_tool read")]
    )
    assert len({span.trace_id for span in by_id.values()}) == 1


@pytest.mark.parametrize("level", ["spans", "content"])
async def test_words_are_sent_only_when_asked_for(project, collector, monkeypatch, level):
    monkeypatch.setenv("DECODE_OTEL", level)
    await job(project, READ, "A private answer", verify="false private-verifier")
    sent = b"".join(body for *_, body in collector.posts)
    for words in (b"private task", b"ages.py", b"age > 18", b"private answer", b"private-verifier"):
        assert (words in sent) == (level == "content")
    assert errors(collector) == {RUN: "unverified"}


async def test_refusals_and_failures_are_errors(project, collector):
    calls = Call("read", {"path": "absent"}), Call("bash", {"command": "touch x"})
    await job(project, *calls, mode=Mode.DEFAULT)
    assert errors(collector) == {
        "execute_tool read": "tool_error",
        "execute_tool bash": "refused",
        "chat scripted": "error",
        RUN: "error",
    }


async def test_a_cancelled_run_is_flushed(project, collector):
    def cancel(event):
        if isinstance(event, Calling):
            task.cancel()

    task = asyncio.create_task(job(project, READ, "Done.", listeners=[cancel]))
    await task
    assert errors(collector)[RUN] == "cancelled"


async def test_each_turn_is_a_trace(project, collector):
    async with open_agent(Settings(project), model=scripted("One.", "Two.")) as opened:
        await opened.agent.run("First")
        await opened.agent.run("Second")
    assert len({span.raw.trace_id for span in collector.spans if span.name == RUN}) == 2


async def test_a_silent_collector_is_left_behind(project, collector, monkeypatch, caplog):
    monkeypatch.setattr(telemetry, "FLUSH_S", 0.2)
    collector.awake.clear()
    assert (await job(project, "Done.")).exit_reason == "completed"
    assert "Traces were not sent" in caplog.text


async def test_a_refusing_collector_does_not_fail_the_run(project, collector):
    collector.status = 401
    assert (await job(project, "Done.")).exit_reason == "completed"
    assert collector.posts


@pytest.mark.parametrize(
    ("level", "code", "said"),
    [("", 0, "Completed"), ("spans", 2, "[otel]"), ("1", 2, "off, spans or")],
)
def test_the_extra_is_needed_only_when_on(project, monkeypatch, capsys, level, code, said):
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.trace", None)
    monkeypatch.setenv("DECODE_OTEL", level)
    assert main(["run", "Fix the tests", "--dir", str(project), "--max-requests", "1"]) == code
    assert said in capsys.readouterr().err


async def test_messages_and_providers_follow_the_conventions(project, collector, monkeypatch):
    monkeypatch.setenv("DECODE_OTEL", "content")
    monkeypatch.setattr(type(scripted()), "system", "google")
    await job(project, READ, "Done.")
    spans = [span.facts for span in collector.spans if "gen_ai.output.messages" in span.facts]
    said = [json.loads(facts["gen_ai.output.messages"])[0] for facts in spans]
    assert [message["finish_reason"] for message in said] == ["tool_call", "stop", "stop"]
    call = said[0]["parts"][-1]
    assert (call["type"], call["name"], call["arguments"]) == ("tool_call", "read", READ.args)
    assert {facts["gen_ai.provider.name"] for facts in spans} == {"gcp.gemini"}


async def test_a_dropped_reply_fails_its_span_and_a_reminder_is_no_input(
    project, collector, monkeypatch
):
    monkeypatch.setenv("DECODE_OTEL", "content")
    await job(project, " ", "Done.")
    assert [span.error for span in collector.spans] == ["unusable_reply", None, None]
    (message,) = json.loads(collector.spans[-1].facts["gen_ai.input.messages"])
    assert message["parts"] == [{"type": "text", "content": "A private task"}]
