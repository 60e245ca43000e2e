import pytest

from decode_lite.tools import search
from tests.lite.agent.driving import call, result

pytestmark = pytest.mark.anyio


@pytest.fixture
def tree(tmp_path):
    files = ("a.py", "src/b.py", "src/deep/c.txt", ".git/d.py", "env/pyvenv.cfg", "env/e.py")
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes("one\r\n한글 two\r\n".encode("cp949"))
    (tmp_path / "blob").write_bytes(b"two\0")
    return tmp_path


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.py", "a.py"),
        ("./**/*.py", "a.py\nsrc/b.py"),
        ("src/**", "src/b.py\nsrc/deep/c.txt"),
        ("*.rs", "[no matches]"),
    ],
)
async def test_glob(tree, pattern, found):
    assert (await result(tree, call("glob", pattern=pattern))).text == found


async def test_grep_reads_any_encoding_and_passes_over_binary_files(tree):
    found = (await result(tree, call("grep", pattern="two$"))).text.splitlines()
    names = ("a.py", "src/b.py", "src/deep/c.txt")
    assert found[::2] == [f"{name}:2: 한글 two" for name in names]
    assert found[1::2] == [f"[{name} is taken to be cp949]" for name in names]


@pytest.mark.parametrize(
    ("pattern", "path", "cause"),
    [("(", ".", "not a regular"), ("two", "blob", "binary"), ("two", "no", "does not exist")],
)
async def test_a_search_that_was_not_made_is_not_reported_as_no_matches(tree, pattern, path, cause):
    found = await result(tree, call("grep", pattern=pattern, path=path))
    assert not found.ok and cause in found.text


async def test_many_matches_are_cut(tmp_path):
    (tmp_path / "f").write_bytes(b"x\n" * 600)
    assert "cut after 500" in (await result(tmp_path, call("grep", pattern="x"))).text


async def test_a_runaway_pattern_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_SECONDS_PER_FILE", 0.05)
    (tmp_path / "f").write_bytes(b"a" * 80 + b"!")
    assert "too long" in (await result(tmp_path, call("grep", pattern="(a|aa)+$"))).text
