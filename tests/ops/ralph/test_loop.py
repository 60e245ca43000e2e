import asyncio
import json

import pytest

from decode_lite.sandbox.local import LocalWorkspace
from decode_ops.ralph.verdicts import Verdict, why_rejected
from decode_ops.ralph.verifier import Verifier
from tests.ops.ralph.looping import FIX, PYTEST, WRONG, loop, loop_in_copy, sh
from tests.sampling import sampled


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


def test_a_quick_failure_does_not_shorten_the_verifiers_time(project):
    verifier = Verifier("false", LocalWorkspace(project), timeout_s=5000)
    asyncio.run(verifier.run())
    assert verifier.timeout_s == 5000


@pytest.mark.parametrize(
    ("now", "why"),
    [
        (Verdict(1, tests={"a": "failed", "b": "passed"}), "a passed before, and failed"),
        (Verdict(1, tests={"m": "unloadable"}), "m could not be loaded"),
        (Verdict(0, tests={"c": "passed"}), "a and 1 more ran before, and did not run"),
        (Verdict(1, tests={"a": "passed", "b": "failed"}), "no failing test was fixed"),
        (Verdict(137, ended_after_s=20), "ended after 20 s, a limit that --timeout lifts"),
        (Verdict(0, fault="pytest crashed"), "pytest crashed"),
    ],
)
def test_a_rollback_has_its_reason(now, why):
    assert why_rejected(now, Verdict(1, tests={"a": "passed", "b": "failed"})).endswith(why)


REFUSALS = [
    ("echo 'Not logged in. Please run /login'; exit 1", "Not logged in", 2),
    (f"{WRONG}; echo 'Error: quota exceeded'; echo '  at x.js:1'; echo }}; exit 1", "quota", 2),
    ("echo 'Usage limit reached'", "Usage limit", 2),
    ("echo 'Lost.' >> AGENTS.md; echo 'Kaputt'; exit 3", "exited 3 (Kaputt)", 3),
]


@pytest.mark.parametrize(("agent", "words", "count"), sampled(REFUSALS, keep=REFUSALS[1::2]))
def test_an_agent_that_cannot_work_is_an_error_and_leaves_no_notes(project, agent, words, count):
    outcome = loop_in_copy(project, "touch guess", *[agent] * 4).outcome
    assert (outcome.stop_reason, outcome.iterations) == ("error", count)
    assert words in outcome.error
    assert sh(project, "grep '^- ' AGENTS.md").splitlines() == [
        "- Tried: guess was created",
        "- Iteration 1: rolled_back, exit 1. Rolled back: the verifier exited 1.",
    ]


def test_one_crash_or_talk_of_a_quota_does_not_end_the_loop(project):
    talk = "echo 'FAILED test_login: the API key has no quota'"
    steps = ["exit 1", talk, f"{WRONG}; {talk}; exit 1", FIX]
    assert loop_in_copy(project, *steps).outcome.stop_reason == "verified"


def test_notes_are_capped_oldest_first_and_the_users_are_left_alone(project):
    sh(project, "printf 'Stays.\\nGoes.\\n' > AGENTS.md")
    flood = "seq -f 'Lesson %g.' 5000 >> AGENTS.md"
    ralph = loop_in_copy(project, flood, FIX, meanwhile=["echo Stays. > AGENTS.md"])
    for text in (ralph.prompts[1], sh(project, "cat AGENTS.md")):
        notes = ("Stays.", "Goes.", "Lesson 1.", "Lesson 5000.")
        assert ([text.count(note) for note in notes], len(text) < 3000) == ([1, 0, 0, 1], True)


@pytest.mark.parametrize(("loop", "copies"), [(loop, 1), (loop_in_copy, 0)])
def test_build_output_is_not_hoarded(project, home, loop, copies):
    build = "mkdir -p dist; head -c 99999 /dev/urandom | tee app | base64 > dist/app.js"
    loop(project, f"{build}; {WRONG}", f"{build}; touch a", verify=f"{build}; false")
    assert sorted(path.name for path in home.rglob("app*")) == ["app", "app.js"] * copies
    assert not list(home.rglob("objects"))
