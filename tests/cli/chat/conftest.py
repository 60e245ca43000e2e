"""The real `chat` process in a real terminal, talking to a model server on loopback."""

import json
import os
import queue
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.warm_start import COMMAND, Captured, Terminal

PATIENCE_S = 120


class Model(ThreadingHTTPServer):
    """An OpenAI-compatible server that streams what the test feeds it, and waits in between."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.pieces = [], queue.Queue()
        self.worth_keeping = "NOTHING"

    def begin(self, text):
        self.pieces.put(({"content": text}, None))

    def say(self, text):
        self.pieces.put(({"content": text}, "stop"))

    def call(self, name, **args):
        function = {"name": name, "arguments": json.dumps(args)}
        call = {"index": 0, "id": os.urandom(4).hex(), "type": "function", "function": function}
        self.pieces.put(({"tool_calls": [call]}, "tool_calls"))

    def refuse(self):
        self.pieces.put((None, None))

    def heard(self, role, request=-1):
        """What was said in this role, without the harness's own reminders."""
        said = [m["content"] for m in self.requests[request]["messages"] if m["role"] == role]
        said = [
            text and re.sub(r"(?s)\s*<system-reminder>.*?</system-reminder>", "", text)
            for text in said
        ]
        return [text for text in said if text != ""]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if b"Choose what to remember" in body:
            delta, finish = {"content": self.server.worth_keeping}, "stop"
        else:
            self.server.requests.append(json.loads(body))
            delta, finish = self.server.pieces.get()
        self.send_response(200 if delta else 401)
        self.send_header("Content-Type", "text/event-stream" if delta else "application/json")
        self.end_headers()
        if not delta:
            self.wfile.write(b'{"error": {"message": "bad key"}}')
            return
        while True:
            choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish}
            chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "fake"}
            self.wfile.write(f"data: {json.dumps(chunk | {'choices': [choice]})}\n\n".encode())
            if finish:
                self.wfile.write(b"data: [DONE]\n\n")
                return
            delta, finish = self.server.pieces.get()

    def log_message(self, *args):
        pass


@pytest.fixture
def model():
    with Model() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def argv(model, project):
    where = ["--dir", str(project), "--base-url", model.url, "--model", "fake"]
    return [sys.executable, "-m", "decode_lite", "chat", *where]


@pytest.fixture
def terminal(argv):
    """Starts a chat on a pty, and waits for its status line."""
    children = []

    def start(*flags):
        env = os.environ | {"TERM": "xterm", "NO_COLOR": "1", "PYTHONUTF8": "1"}
        child = Terminal([*argv[3:], *flags], env, PATIENCE_S)
        children.append(child)
        child.expect_exact("fake · ")
        return child

    yield start
    for child in children:
        child.process.kill()
        child.wait()
        child.close()


@pytest.fixture
def piped(argv, tmp_path_factory):
    """Runs a whole chat on these lines, and returns what it printed."""

    def run(lines, *flags):
        folder = tmp_path_factory.mktemp("output")
        chat = Captured(COMMAND, [*argv[3:], *flags], folder, lines.encode())
        out, err = chat.communicate(PATIENCE_S)
        assert (chat.returncode, err) == (0, b"")
        return out.decode()

    return run
