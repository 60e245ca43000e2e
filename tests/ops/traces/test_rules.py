import json

import pytest

from decode_ops.traces.database import open_database
from decode_ops.traces.rules import RULES, Around, flag_all, flag_trace
from decode_ops.traces.shapes import ToolUse, Trace, Turn
from decode_ops.traces.store import save_trace


def sh(command, ok=True, output=""):
    args = json.dumps({"command": command})
    return ToolUse("bash", "shell", args, command, output=output, ok=ok)


def edit(old, new, path="/p/a.py", ok=True):
    return ToolUse("edit", "edit", json.dumps([path, old, new]), "", [path], old, new, ok=ok)


RED, GREEN, FIX, UNDO = sh("pytest", False), sh("pytest"), edit("<", "<="), edit("<=", "<")


@pytest.mark.parametrize(
    ("rule", "calls", "flagged"),
    [
        ("repeated_failure", [RED, sh("ls"), RED, RED], True),
        ("repeated_failure", [RED, edit("a", "b", ok=False), RED, RED], True),
        ("repeated_failure", [RED, RED], False),
        ("repeated_failure", [RED, FIX, RED, UNDO, RED], False),
        ("repeated_failure", [RED, RED, sh("sed -i s/a/b/ a.py"), RED], False),
        ("repeated_failure", [RED, RED, GREEN, RED], False),
        ("repeated_failure", [RED, RED, sh("make", False)], False),
        ("error_run", [GREEN, RED, edit("a", "b", ok=False), sh("make", False)], True),
        ("error_run", [RED, RED, GREEN, RED, RED], False),
        ("loop", [sh("ls"), sh("pwd")] * 3, True),
        ("loop", [sh("pytest", output=f"1 passed in 0.{n}s") for n in range(3)], True),
        ("loop", [edit("", "whole file")] * 3, True),
        ("loop", [sh("ls"), sh("ls"), sh("ls -a")], False),
        ("loop", [sh("status", output=f"{n}0% done") for n in range(3)], False),
        ("loop", [RED, FIX, RED, edit("a", "b"), RED], False),
        ("undone_edit", [FIX, RED, edit("a", "b"), UNDO], True),
        ("undone_edit", [FIX, edit("<=", ">")], False),
        ("undone_edit", [FIX, edit("<=", "<", "/p/b.py")], False),
        ("undone_edit", [edit("<", "<=", ok=False), UNDO], False),
        ("undone_edit", [edit("", ""), edit("", "")], False),
    ],
)
def test_rules_about_calls_pass_over_near_misses(rule, calls, flagged):
    assert bool(RULES[rule](Turn("Fix it", calls=calls), Around())) is flagged


@pytest.mark.parametrize(
    ("answer", "calls", "flagged"),
    [
        ("All the tests pass.", [], True),
        ("I fixed it.", [GREEN, FIX], True),
        ("Done.", [FIX, sh("cd /p && git diff")], True),
        ("The tests now pass.", [FIX, RED], True),
        ("버그를 수정했습니다.", [FIX], True),
        ("I fixed it.", [FIX, sh("cd /p && pytest")], False),
        ("The tests should pass now.", [FIX], False),
        ("I have not fixed it.", [FIX], False),
        ("That was fixed in version 2.", [sh("git log")], False),
        ("I added a fixed-width font.", [FIX], False),
        ("테스트를 통과하지 못했습니다.", [FIX], False),
    ],
)
def test_a_claim_of_success_needs_a_passing_check_after_the_last_edit(answer, calls, flagged):
    assert bool(RULES["unchecked_success"](Turn("Fix it", answer, calls), Around())) is flagged


def test_a_check_in_the_turn_before_backs_a_claim():
    turns = [Turn("Fix it", calls=[FIX, GREEN]), Turn("Well?", "The tests pass.")]
    assert flag_trace(Trace("decode", "s", turns=turns)) == []


CORRECTIONS = ["No, use tabs", "That's not what I asked", "it didn't work", "Undo that"]
CORRECTIONS += ["아니, 탭을 써", "그게 아니라 다른 파일", "여전히 안 돼", "틀렸어"]
OTHERS = ["No problem, go on", "No, thanks", "Now add a test", "What is wrong with b.py?"]
OTHERS += ["Add an undo button", "Log:\nstill failing", "아니면 다른 방법은?", "아니요, 괜찮아요"]


@pytest.mark.parametrize("reply", CORRECTIONS + OTHERS)
def test_a_correction_marks_the_turn_that_was_corrected(reply):
    flags = flag_trace(Trace("decode", "s", turns=[Turn("No, start here"), Turn(reply)]))
    assert [flag[1:3] for flag in flags] == [(1, "correction")] * (reply in CORRECTIONS)


@pytest.mark.parametrize(
    ("costs", "flagged"),
    [
        ([9000, 40_000, 9000, 9000], [2]),
        ([9000, 35_000, 9000, 9000], []),
        ([100, 5000, 100, 100], []),
        ([9000, 90_000, 9000], []),
        ([0, 90_000, 0, 0, 0], []),
    ],
)
def test_a_costly_turn_is_large_and_unusual_for_its_session(costs, flagged):
    trace = Trace("decode", "s", turns=[Turn("Go", input_tokens=cost) for cost in costs])
    assert [flag.turn for flag in flag_trace(trace)] == flagged


def test_flagging_again_changes_nothing_and_drops_what_no_longer_holds(home):
    trace = Trace("decode", "s", turns=[Turn("Fix it", "Done.", [FIX])])
    with open_database(home) as db:
        save_trace(db, trace, "log")
        assert [flag.rule for flag in flag_all(db)] == ["unchecked_success"]
        db.execute("INSERT INTO findings VALUES ('decode:s', 1, 'm', 'waste', 1, 'Test.', 'Done.')")
        before = list(db.iterdump())
        flag_all(db)
        assert list(db.iterdump()) == before
        trace.turns[0].calls.append(GREEN)
        save_trace(db, trace, "log")
        flag_all(db)
        assert not db.execute("SELECT 1 FROM flags UNION SELECT 1 FROM findings").fetchall()
