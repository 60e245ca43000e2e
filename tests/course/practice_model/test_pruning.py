"""No needless edit stays beside a fix. Stand-ins for the tools keep the many test runs cheap."""

from dataclasses import replace

import pytest

from decode_course.practice_model import Practice
from decode_course.practice_model.changes import Change, patched, to_edit
from decode_course.practice_model.memory import PRUNING
from decode_course.practice_model.pruning import _rebased
from decode_course.practice_model.repair import UNPRUNED
from decode_course.practice_model.turn_judge import _fruitless
from decode_lite.base.messages import Prompt, Request, Result, ToolSchema
from decode_lite.context.summary import SUMMARY_HEADER, summary_request

TOOLS = [ToolSchema(name, "", {}) for name in ("read", "edit", "bash")]
CODE = (
    "def divide(a, b):\n    return a * b\n\n\ndef mean(xs):\n    return sum(xs) / (len(xs) + 1)\n"
)
ZERO = """import pytest
from code_ import divide, mean


def test_half():
    assert divide(10, 2) == 5


def test_mean():
    assert mean([2, 4, 9]) == 5


def test_zero():
    with pytest.raises({}, match="division by zero"):
        divide(10, 0)
"""
#: A guard mends one test, and is needless once the operator is right.
NEEDLESS = {"code_.py": CODE, "test_it.py": ZERO.format("ZeroDivisionError")}
NEEDED = {"code_.py": CODE, "test_it.py": ZERO.format("ValueError")}


def pytest_output(files):
    names, failed = {}, {}
    exec(files["code_.py"], names)
    exec(compile(files["test_it.py"].replace("from code_", "# "), "test_it.py", "exec"), names)
    tests = [name for name in names if name.startswith("test_")]
    for test in tests:
        try:
            names[test]()
        except (Exception, pytest.fail.Exception) as error:
            line = error.__traceback__.tb_next.tb_lineno
            failed[test] = f"test_it.py:{line}: in {test}\nE   {type(error).__name__}: {error}"
    lines = [f"___ {test} ___\n{error}" for test, error in failed.items()]
    lines += ["=== short test summary ===", *(f"FAILED test_it.py::{test}" for test in failed)]
    counts = f"{len(failed)} failed, " * bool(failed) + f"{len(tests) - len(failed)} passed"
    return "\n".join([*lines, f"{counts} in 0.01s", f"[exit code {int(bool(failed))}]"])


def repair(files, budget=50, summary_at=None, refuse_pruning=False):
    """The replies, and the code that they leave."""
    files, history, replies = dict(files), [Prompt("Make the tests pass.")], []
    while not replies or replies[-1].calls:
        left = {len(history) - 1: f"Requests left: {budget - len(replies)}."}
        reply = Practice()(Request(history, TOOLS, reminders=left))
        calls = [replace(c, id=f"{len(replies)}.{n}") for n, c in enumerate(reply.calls)]
        if len(replies) == summary_at:
            summary = Practice()(summary_request(history, 50_000)).text
            history = [history[0], Prompt(SUMMARY_HEADER + summary)]
        replies.append(reply)
        assert len(replies) <= budget
        history.append(replace(reply, calls=calls))
        for call in calls:
            path, ok, text = call.args.get("path"), True, "Edited."
            if call.name != "edit":
                text = files[path] if path else pytest_output(files)
            elif refuse_pruning and reply.text.startswith(PRUNING):
                ok, text = False, "Refused: the person said no."
            else:
                assert files[path].count(call.args["old"]) == 1
                files[path] = files[path].replace(call.args["old"], call.args["new"])
            history.append(Result(call.id, text, ok))
    assert reply.text.startswith("The tests pass") == pytest_output(files).endswith("code 0]")
    return replies, files["code_.py"]


def checks(replies):
    return sum(reply.text.startswith(PRUNING) for reply in replies)


def test_an_edit_that_the_fix_made_needless_is_taken_back():
    replies, code = repair(NEEDLESS)
    assert code == CODE.replace("*", "/").replace(" + 1", "")
    assert checks(replies) == 3 and replies[-2].calls[-1].name == "bash"
    assert replies[-1].text.count("Changed: ") == 2 and "raise" not in replies[-1].text


@pytest.mark.full
def test_the_real_agent_takes_it_back_too(run):
    done = run(NEEDLESS)
    assert checks(done.replies) and done.answer.startswith("The tests pass (3 passed).\n")
    assert "raise" not in (run.root / "code_.py").read_text(encoding="utf-8")


def test_a_doubtful_edit_that_is_needed_stays_for_one_request():
    replies, code = repair(NEEDED)
    assert "raise ValueError" in code and "a / b" in code
    assert checks(replies) == 1 and UNPRUNED not in replies[-1].text


def test_edits_that_each_fixed_their_own_test_cost_no_request():
    code = "def area(w, h):\n    return w + h\n\n\ndef adult(age):\n    return age > 18\n"
    tests = (
        "from code_ import adult, area\n\n\ndef test_area():\n    assert area(3, 5) == 15\n\n\n"
        "def test_adult():\n    assert adult(18) and not adult(17)\n"
    )
    replies, _ = repair({"code_.py": code, "test_it.py": tests})
    assert replies[-1].text.count("Changed: ") == 2 and not checks(replies)


@pytest.mark.parametrize("short_by", [0, 1, 2])
def test_it_says_so_when_the_budget_ends_before_the_check(short_by):
    replies, code = repair(NEEDLESS, budget=len(repair(NEEDLESS)[0]) - short_by)
    assert replies[-1].text.startswith("The tests pass")
    assert (UNPRUNED in replies[-1].text) == (short_by > 0)
    assert ("raise" in code) == (short_by > 1)


def test_a_refusal_ends_the_check_and_keeps_the_fix():
    replies, code = repair(NEEDLESS, refuse_pruning=True)
    assert checks(replies) == 1 and "a / b" in code and UNPRUNED in replies[-1].text


@pytest.mark.parametrize("files", [NEEDLESS, NEEDED], ids=["needless", "needed"])
def test_the_result_is_the_same_wherever_a_summary_falls(files):
    plain, code = repair(files)
    for at in range(1, len(plain)):
        replies, left = repair(files, summary_at=at)
        assert (left, UNPRUNED in replies[-1].text) == (code, False), at


@pytest.mark.parametrize(
    ("second", "left"), [("x = a - b >= c", "x = a + b >= c\n"), ("x = a * b > c", None)]
)
def test_half_of_a_line_is_taken_back_unless_it_was_rewritten(second, left):
    text = "x = a + b > c\n"
    first = to_edit(Change("f.py", 1, "x = a + b > c", "x = a - b > c"), text)
    later = to_edit(Change("f.py", 1, "x = a - b > c", second), "x = a - b > c\n")
    rest = _rebased((later,), first, text)
    assert (patched({"f.py": text}, rest)["f.py"] if rest else None) == left


def test_an_edit_that_was_taken_out_and_put_back_is_not_called_fruitless():
    def edit(old, new):
        return {"kind": "edit", "ok": True, "files": ["a.py"], "old": old, "new": new}

    calls = [edit("a", "b"), {"kind": "shell", "ok": False}, edit("b", "a")]
    assert len(list(_fruitless(calls))) == 1
    assert not list(_fruitless([*calls, edit("a", "b")]))
