"""Compaction through the real commands, against a loopback server."""

import json
import subprocess
import sys

import pytest

from tests.providers import ProviderServer, Raw, Says

pytestmark = pytest.mark.full
TASK, SUMMARY = "Read big.txt again and again.", "## Goal: keep reading"
TOO_LONG = {"message": "This model's maximum context length is 16000 tokens."}


class Answers(list):
    """Reads `calls` times, summarises when asked, and refuses over 16,000 tokens."""

    def __init__(self, server, calls):
        self.server, self.calls, self.refused = server, calls, 0

    def __getitem__(self, index):
        body = self.server.requests[-1].body
        texts = [message.get("content") or "" for message in body["messages"]]
        calls = [c["function"] for m in body["messages"] for c in m.get("tool_calls", ())]
        if len("".join([*texts, json.dumps([calls, body.get("tools")])])) > 4 * 16_000:
            self.refused += 1
            return Raw({"error": TOO_LONG | {"code": "context_length_exceeded"}}, 400)
        if not body.get("tools"):
            return Says(SUMMARY)
        self.calls -= 1
        return Says("Done.") if self.calls < 0 else Says(calls=[("read", {"path": "big.txt"})])


@pytest.fixture
def server(project):
    (project / "big.txt").write_text("a long line of output from a file\n" * 5000, encoding="utf-8")
    with ProviderServer() as server:
        yield server


def decode(server, project, *args, lines=""):
    where = ["--dir", str(project), "--model", "any", "--base-url", f"{server.url}/v1"]
    argv = [sys.executable, "-m", "decode_lite", *args, *where, "--max-requests", "300"]
    done = subprocess.run(argv, input=lines, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr[-500:]
    return done.stdout


def test_two_hundred_large_calls_finish_and_resume_compacted(server, project):
    server.answers = Answers(server, 200)
    out = decode(server, project, "run", TASK, "--context-window", "16000", "--json")
    assert (json.loads(out)["requests"], server.answers.refused) == (len(server.requests), 0)
    assert all(TASK in str(request.body) for request in server.requests)
    sent = len(server.requests)
    decode(server, project, "chat", "--resume", lines="Go on.\n")
    assert SUMMARY in str(server.requests[sent].body) and TASK in str(server.requests[sent].body)


def test_a_real_too_long_answer_is_survived_and_clear_drops_the_summary(server, project):
    server.answers = Answers(server, 4)
    out = decode(server, project, "chat", lines=f"{TASK}\n/compact\n/clear\nHello.\n")
    assert server.answers.refused == 1 and out.count("Completed") == 2
    hello = next(str(r.body) for r in server.requests if "Hello." in str(r.body))
    assert SUMMARY not in hello and TASK not in hello
