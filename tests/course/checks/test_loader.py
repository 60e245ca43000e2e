import pytest

from decode_course.checks import cells
from decode_course.checks.answers import Answers
from decode_course.checks.stubs import NotStartedError
from decode_course.own_parts import load_parts
from decode_lite.base.errors import UsageError

F = "def f(): return 7"
STUB = "def f():\n    'Doc.'\n    raise NotImplementedError"
USES_N = "def f(): return N"
BOOM = "raise SystemExit('a demo ran')"
GIVES_SEVEN = {
    "demo cells": [BOOM, f"{F}\n{BOOM}", "x = await f()"],
    "magics": ["%pip install x", f"%time 1\n!echo don't \\\n (\nx = !ls\nf?\npip install y\n{F}"],
    "cell magics": [f"%%time\n{F}", "%%writefile x.py\ndef f(): return 0"],
    "magics in a string": ["%ls\nN = len('''\n!a\n%b\n''')", USES_N],
    "a remainder on its own line": ["%ls\nN = (17\n% 10)", USES_N],
    "a syntax error elsewhere": ["def g(:", F, "return 3"],
    "an indented cell": [f"  {F}"],
    "a stub after the answer": [F, STUB],
    "the last real definition": ["def f(): return 0", F],
    "rebound by a demo": [F, "f = f()", "from os import getcwd as f", "for f in []: pass"],
    "an alias of their own": ["def f(): return 0", "def g(): return 7", "f = g"],
    "a constant rebound by a demo": [f"N = 7\n{USES_N}", "N = 0", "check('f')"],
    "a constant rebound later": ["N = 7", USES_N, "check('f')", "N = 0"],
    "a helper fixed later": ["def g(): return 0", "def f(): return g()", "g = lambda: 7\ncheck(f)"],
    "reordered": [USES_N, "N = M + 1", "M = floor(6.5)", "from math import floor"],
    "built in steps": ["N = 1\nN += 2\nN = N + 4", USES_N],
    "mutated": [
        "T = {}\nfor k in 'ab':\n    T[k] = 1\nT.update(c=5)",
        "def f(): return sum(T.values())",
        "check('f')\nT.clear()",
    ],
    "a local that shares a demo's name": ["n = 1 / 0", "def f():\n    n = 7\n    return n"],
    "a builtin shadowed later": ["def f(): return sum([7])", "sum = 1 / 0"],
    "an unused broken import": ["import math, nowhere", "def f(): return math.floor(7.5)"],
    "a star import": ["from math import *", "def f(): return floor(7.5)"],
    "a submodule": ["import xml.dom\nimport xml", "def f(): return xml.dom.Node.TEXT_NODE + 4"],
    "a guarded import": ["try:\n    import nowhere as N\nexcept ImportError:\n    N = 7", USES_N],
    "an awaited constant": ["import asyncio\nN = await asyncio.sleep(0, 7)", USES_N],
    "a dataclass": [
        "from __future__ import annotations\nfrom dataclasses import dataclass",
        "@dataclass\nclass Box:\n    n: int = 7",
        "def f(x: Unknown = None): return Box().n",
    ],
    "a main guard": [f"N = 7\n{USES_N}\nif __name__ == '__main__':\n    N = 0\n    {BOOM}"],
    "recursion": ["def f(n=7): return g(n)", "def g(n): return n and 1 + f(n - 1)"],
}


@pytest.mark.parametrize("kind", GIVES_SEVEN)
def test_the_answer_is_found_in_a_messy_notebook(notebook, kind):
    assert Answers(notebook(*GIVES_SEVEN[kind])).load("f")() == 7


def test_a_constant_is_taken_as_it_stood_when_checked(notebook):
    path = notebook("P = ''", "P = 'a'\nP += 'b'", "check('P')", "P = 'demo'", "P = ''")
    assert Answers(path).load("P") == "ab"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp949", "utf-16"])
def test_files_are_read_as_people_save_them(notebook, tmp_path, encoding):
    code = "def f():\r\n    return '''한글\r\n'''\r\n"
    (tmp_path / "a.py").write_bytes(code.encode(encoding))
    for path in (tmp_path / "a.py", notebook(code, encoding=encoding)):
        assert Answers(path).load("f")() == "한글\n"


@pytest.mark.parametrize("code", ["", STUB, "def f(): ..."])
def test_a_missing_answer_is_not_started(notebook, code):
    with pytest.raises(NotStartedError):
        Answers(notebook(code)).load("f")


@pytest.mark.parametrize("helper", ["N = 1 / 0", "N = (", "from nowhere import N", "N = missing"])
def test_a_broken_helper_costs_only_the_answers_that_use_it(notebook, helper):
    answers = Answers(notebook(helper, USES_N, "def g(): return 1"))
    assert answers.load("g")() == 1
    with pytest.raises(UsageError, match=r"Your f cannot be loaded. answers.ipynb, cell 1, line 1"):
        answers.load("f")


def test_answers_share_no_state(notebook):
    answers = Answers(notebook("SEEN = []", "def f(): SEEN.append(1)", "def g(): return SEEN"))
    answers.load("f")()
    assert answers.load("g")() == []


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (b'{"cells": [', "JSON breaks"),
        (b"", "JSON breaks"),
        (b'{"cells": [3]}', "no list of cells"),
        (b"[" * 50_000, "no list of cells"),
        (b"\0\1", "binary"),
        (b" " * 100_001, "Clear its outputs"),
    ],
    ids=["torn", "empty", "odd", "deep", "binary", "large"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, monkeypatch, content, phrase):
    monkeypatch.setattr(cells, "MAX_FILE_BYTES", 100_000)
    (tmp_path / "bad.ipynb").write_bytes(content)
    with pytest.raises(UsageError, match=rf"bad\.ipynb.*{phrase}"):
        Answers(tmp_path / "bad.ipynb")


def test_own_parts_leave_out_stubs_and_imports_of_ours(notebook):
    path = notebook(
        "from decode_lite.permissions import decide",
        "async def dispatch(call, tools): ...",
        "def cap_output(text): return text[:2]",
    )
    parts = load_parts(path)
    assert list(parts) == ["cap_output"] and parts["cap_output"]("abc") == "ab"


@pytest.mark.parametrize(
    ("code", "phrase"),
    [
        ("x = 1", "no finished part"),
        ("def decide(:", "SyntaxError"),
        ("import nowhere\ndef decide(): return nowhere", "ModuleNotFoundError"),
    ],
)
def test_a_file_with_no_usable_part_is_refused(notebook, code, phrase):
    with pytest.raises(UsageError, match=phrase):
        load_parts(notebook(code))


def test_a_missing_parts_file_is_refused(tmp_path):
    with pytest.raises(UsageError, match="No such file"):
        load_parts(tmp_path / "gone.py")
