import json

import pytest

from tests.ops.ralph.looping import FIX, PYTEST, WRONG, loop, sh


def test_partial_steps_are_kept_from_a_collection_error_on(project):
    sh(project, "echo 'def (' > ages.py")
    rules = ["1 / 0", "age > 18", "age == 18", "age >= 18"]
    steps = [f"echo 'def is_adult(age): return {rule}' > ages.py" for rule in rules]
    ralph = loop(project, *steps, verify=PYTEST)
    assert ralph.steps == ["kept", "kept", "rolled_back", "verified"]
    assert (
        "test_eighteen" in ralph.prompts[3]
        and "FAILED test_ages.py::test_others" in ralph.prompts[3]
    )


def test_any_other_verifier_is_all_or_nothing(project):
    ralph = loop(project, "touch a", "touch b", "touch a b", verify="ls a b")
    assert ralph.steps == ["rolled_back", "rolled_back", "verified"]


def test_a_project_that_passes_needs_no_agent(project):
    ralph = loop(project, WRONG, verify="true")
    assert (ralph.outcome.stop_reason, ralph.prompts) == ("verified", [])


def test_each_agent_sees_the_task_the_notes_and_the_last_failure(project):
    sh(project, "echo 'Mind {this}.' > PROMPT.md; echo 'A hint.' > fix_plan.md")
    step = f"{WRONG}; echo 'A lesson.' > AGENTS.md"
    prompt = loop(project, step, WRONG, verify="tail -1 ages.py | tr a-z A-Z; false").prompts[1]
    for part in (
        "Mind {this}.",
        "A hint.",
        "A lesson.",
        "Tried: ages.py:3",
        "# A GUESS",
        "AGE > 18",
    ):
        assert part in prompt


def test_the_wait_doubles_up_to_a_cap_and_the_log_counts_exactly(project):
    assert loop(project, *(f"touch {n}" for n in range(6)), sleep_s=30).waits == [
        30,
        60,
        120,
        240,
        300,
    ]
    records = map(json.loads, (project / "harness.jsonl").read_bytes().splitlines())
    assert [r["number"] for r in records if r["type"] == "iteration"] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("steps", "count"), [(["true"], 3), ([WRONG], 4), ([WRONG, "touch other"], 5)]
)
def test_idling_repeating_and_oscillating_stall(project, steps, count):
    outcome = loop(project, *steps * 9, verify="date +%N; false").outcome
    assert (outcome.stop_reason, outcome.iterations) == ("stalled", count)
    assert f"stalled after iteration {count}" in sh(project, "cat fix_plan.md")


def test_a_run_after_a_stall_starts_afresh_with_the_plan(project):
    loop(project, *[WRONG] * 9)
    ralph = loop(project, WRONG, FIX)
    assert (ralph.outcome.stop_reason, ralph.outcome.iterations) == ("verified", 2)
    assert "# Fix plan" in ralph.prompts[0]


def test_one_projects_notes_never_reach_another(project, tmp_path):
    sh(tmp_path, "cp -r project other")
    loop(project, "echo Secret. > AGENTS.md")
    assert "Secret." not in loop(tmp_path / "other", WRONG, WRONG).prompts[1]


@pytest.mark.parametrize(
    ("verify", "cause"),
    [
        ("./no-such-verifier", "No such file"),
        ("python -S -m pytest", "No module named pytest"),
        (f"{PYTEST} ages.py", "no tests"),
    ],
)
def test_a_verifier_that_cannot_run_is_an_error(project, verify, cause):
    ralph = loop(project, FIX, verify=verify)
    assert (ralph.outcome.stop_reason, ralph.prompts) == ("error", [])
    assert cause in ralph.outcome.error


def test_a_missing_runner_is_recognised_under_a_path_with_a_space(project):
    verify = "echo '/home/a user/.venv/bin/python: No module named pytest' >&2; exit 1"
    assert loop(project, FIX, verify=verify).outcome.stop_reason == "error"
