import pytest

from decode_lite import Call, Mode, Settings, UsageError
from decode_ops.tool_files import python_tools, tool_names
from tests.ops.own_tools import SHOUT, results, saved

pytestmark = pytest.mark.anyio
TYPED = """\
from __future__ import annotations
from dataclasses import dataclass
from os.path import join
from pydantic import BaseModel
from beside_typed import GREETING

@dataclass
class Guest:
    name: str

class Card(BaseModel):
    guest: Guest
    text: str

def greet(guest: Guest) -> Card:
    return Card(guest=guest, text=GREETING + " 안녕하세요, 반갑습니다")

def _hidden(): ...
if __name__ == "__main__":
    raise SystemExit
"""
THEIRS = """\
from pydantic_ai import FunctionToolset, Tool
def one() -> int: return 1
first = Tool(one, name="first")
inner = FunctionToolset()
@inner.tool_plain
def two() -> int: return 2
outer = inner.prefixed("my")
def three() -> int: return 3
alias = three
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp949", "utf-16"])
async def test_a_file_works_however_it_was_saved(project, tmp_path, encoding):
    saved(tmp_path / "beside_typed.py", "GREETING = 'Hi'")
    file = saved(tmp_path / "tools.py", TYPED.replace("\n", "\r\n").encode(encoding))
    assert await tool_names(Settings(tool_files=(file, file))) == ["greet"]
    (result,) = await results(project, Call("greet", {"guest": {"name": "A"}}), tool_files=(file,))
    assert result.text == '{"guest":{"name":"A"},"text":"Hi 안녕하세요, 반갑습니다"}'


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (THEIRS, ["first", "my_two", "three"]),
        (f"{SHOUT}def other(x): ...\n__all__ = ['shout']", ["shout"]),
        (f"import functools\n@functools.cache\n{SHOUT}", ["shout"]),
    ],
)
async def test_each_tool_is_offered_once(tmp_path, text, names):
    assert await tool_names(Settings(tool_files=(saved(tmp_path / "t.py", text),))) == names


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "cannot be read: No such file"),
        (b"\0\1", "binary file"),
        ("def f(:", "SyntaxError.*line 1"),
        ("\nimport not_installed", "line 2.*not_installed.*install it for"),
        ("raise SystemExit(0)", "__main__"),
        ("from os.path import join", "has no tools"),
        ("__all__ = ['gone']", "lists gone"),
        ("def f(x): ...", "`x` has no type hint"),
        ("def Read(path: str): ...", "Read in .* a built-in tool"),
    ],
)
def test_a_broken_file_is_named_with_its_cause(tmp_path, text, words):
    file = tmp_path / "t.py" if text is None else saved(tmp_path / "t.py", text)
    with pytest.raises(UsageError, match=words) as caught:
        python_tools([file])
    assert str(file) in str(caught.value)


def test_two_files_cannot_share_a_name(tmp_path):
    with pytest.raises(UsageError, match=r"shout in .*b\.py has the name of a tool in .*a\.py"):
        python_tools([saved(tmp_path / name, SHOUT) for name in ("a.py", "b.py")])


async def test_each_file_imports_its_own_neighbour(tmp_path):
    for name in "ab":
        saved(tmp_path / name / "neighbour.py", f"WHO = {name!r}")
        saved(tmp_path / name / "t.py", f"from neighbour import WHO\ndef {name}(): return WHO")
    assert [await tool() for tool in python_tools(sorted(tmp_path.glob("*/t.py")))] == ["a", "b"]


async def test_a_later_run_does_not_execute_what_the_model_wrote(project):
    files = (saved(project / "t.py", SHOUT),)
    await results(project, Call("write", {"path": "t.py", "content": "1/0"}), tool_files=files)
    (result,) = await results(project, Call("shout", {"text": "a"}), tool_files=files)
    assert result.text == "A"


async def test_a_tool_that_exits_fails_and_the_run_goes_on(project, tmp_path):
    files = (saved(tmp_path / "t.py", "import sys\ndef leave(): sys.exit('no database')"),)
    (result,) = await results(project, Call("leave"), tool_files=files)
    assert (result.ok, result.text) == (False, "leave exited: no database")


async def test_only_a_tool_declared_read_only_runs_unasked(project, tmp_path):
    text = f"from decode_lite import read_only\n{SHOUT}@read_only\ndef look(): return 1"
    calls, files = (Call("shout", {"text": "a"}), Call("look")), (saved(tmp_path / "t.py", text),)
    got = await results(project, *calls, tool_files=files, mode=Mode.DEFAULT)
    assert [result.ok for result in got] == [False, True]
