import gzip
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from decode_lite import Mode
from tests.lite.agent.driving import call, result, set_rules

pytestmark = pytest.mark.anyio

HTML = b"<style>p{}</style><h1>Hi</h1><script>x<1</script><p>a &amp; b</p>"
PAGES = {
    "/html": (200, {"Content-Type": "text/html"}, HTML),
    "/korean": (200, {"Content-Type": "text/plain; charset=euc-kr"}, "한글".encode("euc-kr")),
    "/mislabelled": (200, {"Content-Type": "text/plain; charset=nonsense"}, "é".encode()),
    "/marked": (200, {"Content-Type": "text/plain; charset=utf-8"}, "é".encode("utf-8-sig")),
    "/binary": (200, {"Content-Type": "image/png"}, b"\x89PNG\0"),
    "/binary-with-charset": (200, {"Content-Type": "image/png; charset=latin-1"}, b"\x89PNG\0"),
    "/big": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 3_000_000)),
    "/moved": (302, {"Location": "/korean"}, b""),
    "/round": (302, {"Location": "/round"}, b""),
    "/away": (302, {"Location": "http://localhost:{port}/korean"}, b""),
    "/gone": (404, {}, b"no"),
}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = PAGES[self.path]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value.format(port=self.server.server_port))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.asked = []
        server.fetch = lambda p: call("web_fetch", url=f"http://127.0.0.1:{server.server_port}{p}")
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        *(("/html", "Hi\na & b"), ("/korean", "한글"), ("/moved", "한글")),
        *(("/mislabelled", "é"), ("/marked", "é")),
    ],
)
async def test_a_page_comes_back_as_text(project, site, path, text):
    assert (await result(project, site.fetch(path))).text == text


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        *(("/binary", "binary file"), ("/binary-with-charset", "binary file"), ("/gone", "404")),
        *(("/big", "over 2000000"), ("/round", "redirects more")),
    ],
)
async def test_a_page_that_is_no_use_says_why(project, site, path, cause):
    fetched = await result(project, site.fetch(path))
    assert not fetched.ok and cause in fetched.text


async def test_a_redirect_to_another_server_is_not_followed(project, site):
    assert "another server" in (await result(project, site.fetch("/away"))).text
    assert site.asked == ["/away"]


async def test_files_cannot_be_fetched(project):
    fetched = await result(project, call("web_fetch", url=(project / "ages.py").as_uri()))
    assert not fetched.ok and "is_adult" not in fetched.text


async def test_fetching_asks_unless_a_rule_names_the_host(project, site):
    assert not (await result(project, site.fetch("/html"), mode=Mode.EDIT)).ok
    assert site.asked == []
    set_rules(project, allow=["web_fetch(127.0.0.1)"])
    assert (await result(project, site.fetch("/html"), mode=Mode.EDIT)).ok
