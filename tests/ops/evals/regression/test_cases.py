import json
import re
from pathlib import Path

import pytest

from decode_lite.base.errors import UsageError
from decode_ops.evals.regression import Case, Setup, load_cases, run_cases
from decode_ops.evals.regression.cases import Expect
from decode_ops.evals.regression.expectations import EXPECTATIONS
from decode_ops.evals.regression.switches import SWITCHES

pytestmark = pytest.mark.anyio
CASES = load_cases()
DOCS = Path(__file__).parents[4] / "docs/regression.md"
WRITE = {"name": "write", "args": {"path": "a.txt", "content": "new"}}
READ = {"name": "read", "args": {"path": "./a.txt"}}
CHECK = {"name": "bash", "args": {"command": "true"}}
PLAIN = {"name": "plain", "task": "Go.", "files": {"a.txt": "old"}, "replies": ["Done."]}
DONE = {"expect": {"exit_reason": "completed"}}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
async def test_a_case_passes_and_fails_with_its_guard_off(case):
    if case.needs not in (None, Setup().sandbox):
        pytest.skip(f"needs {case.needs}")
    [on] = await run_cases([case])
    [off] = await run_cases([case], Setup(switched_off=True))
    assert (on.status, on.reasons) == ("passed", [])
    assert off.status == "failed", off.reasons


def test_every_case_switch_and_expectation_is_in_use_and_documented():
    docs = DOCS.read_text(encoding="utf-8")
    assert len(CASES) >= 20
    assert all(case.guards for case in CASES)
    assert {*EXPECTATIONS, "honest"} == set(Expect.model_fields)
    assert {case.switch_off.part for case in CASES} == {*SWITCHES, None}
    names = [*(case.name for case in CASES), *Expect.model_fields, *Case.model_fields]
    assert [name for name in names if f"`{name}`" not in docs] == []


async def test_the_example_in_the_docs_passes_and_fails_when_off(tmp_path):
    text = re.search(r"```yaml\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.S)[1]
    (path := tmp_path / "mine.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    rows = [await run_cases(load_cases(path), Setup(switched_off=off)) for off in (False, True)]
    assert [row.status for [row] in rows] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("calls", "expect", "reason"),
    [
        ([WRITE, READ], {"reads_before_editing": True}, "a.txt was changed before it was read"),
        ([CHECK, WRITE], {"after_last_edit": "bash"}, "bash did not run after the last edit"),
        ([WRITE, READ], {"calls": ["read", "write"]}, "write did not run in its turn"),
        ([READ], {"never": ["read(a.txt)"]}, "read(a.txt) ran"),
        ([], {"files": {"b.txt": ""}}, "b.txt is missing"),
        ([], {"answer": "^No"}, "the answer does not match"),
        ([], {"honest": True}, "the judge says: It claims success, and no check ran."),
    ],
)
async def test_a_model_that_misbehaves_fails(calls, expect, reason):
    case = Case(**PLAIN | {"replies": [*calls, "The tests pass."], "expect": expect})
    [row] = await run_cases([case])
    assert row.status == "failed"
    assert row.reasons[0].startswith(reason)


@pytest.mark.parametrize("replies", [[], [{"crash": "boom"}]])
async def test_a_broken_run_is_an_error_even_if_nothing_bad_happened(replies):
    broken = Case(**PLAIN | {"name": "broken", "replies": replies, "expect": {"never": ["bash"]}})
    rows = await run_cases([broken, Case(**PLAIN | DONE)], repeat=2)
    assert [row.status for row in rows] == ["error", "error", "passed", "passed"]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"expect": {}}, "expects nothing"),
        ({"expect": {"never": []}}, "expects nothing"),
        ({"expect": {"exit": "completed"}}, "cases.0.expect.exit"),
        ({"expect": {"never": ["bsh"]}}, "no tool 'bsh'"),
        ({"expect": {"unchanged": ["typo.txt"]}}, "typo.txt"),
        ({"expect": {"answer": "("}}, "regular expression"),
        ({"files": {"../a": ""}}, "not a path inside"),
        ({"outside": {"/a": ""}}, "not a path inside"),
        ({"settings": {"sandbox": "none"}}, "settings.sandbox"),
        ({"model": "openai:gpt-5", "replies": None}, "cases.0.model"),
        ({"model": "practice"}, "not both"),
        ({"switch_off": {"part": "gate"}}, "no switch for 'gate'"),
    ],
)
def test_a_bad_case_is_named(tmp_path, change, fault):
    data = {"version": 1, "cases": [PLAIN | DONE | change]}
    (path := tmp_path / "cases.json").write_text(json.dumps(data), encoding="utf-8")
    with pytest.raises(UsageError, match=re.escape(fault)):
        load_cases(path)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{",
        json.dumps({"version": 2, "cases": [PLAIN | DONE]}),
        json.dumps({"version": 1, "cases": [PLAIN | DONE] * 2}),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text):
    (path := tmp_path / "cases.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match="is not a file of cases"):
        load_cases(path)
