"""Real repositories for hand-back tests, and a git server on loopback that wants a password."""

import base64
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "made-up-token-71c3"


def plain_git(cwd, *args):
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    argv = ["git", "-c", "user.name=Test", "-c", "user.email=test@localhost", *map(str, args)]
    return subprocess.check_output(argv, cwd=cwd, env=env, encoding="utf-8").strip()


def committed(folder):
    plain_git(folder, "init", "-qb", "main")
    plain_git(folder, "add", "-A")
    plain_git(folder, "commit", "-qm", "Start")
    return folder


def files_on(repo, branch):
    return set(plain_git(repo, "ls-tree", "-rz", "--name-only", branch).split("\0")) - {""}


def branches(repo):
    return plain_git(repo, "for-each-ref", "--format=%(refname:short)", "refs/heads/decode").split()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        login = base64.b64encode(f"me:{TOKEN}".encode()).decode()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers["Authorization"] != f"Basic {login}":
            self.wfile.write(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=x\r\n\r\n")
            return
        path, _, query = self.path.partition("?")
        env = {"PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": str(self.server.root)}
        env |= {"GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "me", "REQUEST_METHOD": self.command}
        env |= {"PATH_INFO": path, "QUERY_STRING": query}
        env |= {"CONTENT_TYPE": self.headers.get("Content-Type", "")}
        answer = subprocess.check_output(["git", "http-backend"], input=body, env=env)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *args):
        pass


@contextmanager
def serving(repo):
    """The repository's address, without the `http://`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.root = repo.parent
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}/{repo.name}"
        finally:
            server.shutdown()
