import runpy
from inspect import iscoroutinefunction
from pathlib import Path

import pytest

from decode_lite import Limits, Mode, Reply, Result, Settings, build_agent
from decode_lite.base.errors import PartError, UsageError
from decode_lite.base.events import Finished
from decode_lite.models.keyless import KeylessModel
from decode_lite.sandbox.choose import available_sandbox
from decode_ops.learner_parts import PARTS
from tests.lite.agent.driving import agent_in, assert_paired, bash, call, results, set_rules
from tests.sampling import sampled

pytestmark = pytest.mark.anyio

EDIT = call("edit", path="ages.py", old=">", new=">=")


def stand_in(name, body):
    async def waiting(*args):
        return body()

    return {name: waiting if iscoroutinefunction(PARTS[name].ours) else lambda *args: body()}


def tour():
    """A model that meets every part: it runs, edits, explores and fills the window."""
    wordy = Reply("Let me think. " * 300, [call("read", path="test_ages.py")])
    calls = (bash("touch ran"), EDIT, call("explore", prompts=["Where?", "Who?"]))
    steps = iter([*(Reply(calls=[each]) for each in calls), *[wordy] * 8, Reply("Done.")])

    def policy(request):
        return next(steps) if request.history[0].text == "Go." else Reply("A report.")

    return KeylessModel(policy, "tour")


async def run_with(project, parts):
    set_rules(project, allow=["bash(touch *)"])
    sandbox = "bubblewrap" if "bwrap_command" in parts else "none"
    if sandbox not in ("none", available_sandbox()):
        pytest.skip("bubblewrap does not work here.")
    settings = Settings(project, mode=Mode.EDIT, sandbox=sandbox, context_window=8000)
    try:
        agent = build_agent(settings, model=tour(), parts=parts)
    except PartError as error:  # The tools are chosen before a run starts.
        return Finished("", "error", str(error))
    async with agent:
        finished = await agent.run("Go.")
    assert_paired(agent.history)
    return finished


@pytest.mark.parametrize("which", [0, -1])
async def test_answers_that_pass_their_checks_work_together_in_the_real_agent(project, which):
    parts = {}
    for name in PARTS:
        answers = runpy.run_path(f"{Path(__file__).parents[2]}/course/answers/{name}.py")
        parts[name] = [f for label, f in answers.items() if label.startswith("right_")][which]
    finished = await run_with(project, parts)
    assert (finished.exit_reason, finished.error) == ("completed", None)
    assert (project / "ran").exists() and b"age >= 18" in (project / "ages.py").read_bytes()


FAULTS = [KeyError("a"), SystemExit(0), OSError("a\nb"), ..., 7, ["x"]]


@pytest.mark.parametrize("name", PARTS)
@pytest.mark.parametrize("fault", sampled(FAULTS, keep=FAULTS[1:4]))
async def test_a_broken_part_is_named_in_one_line(project, name, fault):
    def body():
        if isinstance(fault, BaseException):
            raise fault
        return fault

    if isinstance(fault, PARTS[name].raises) or (name, fault) == ("find_cut", 7):
        pytest.skip("For this part, that is a proper answer.")
    finished = await run_with(project, stand_in(name, body))
    assert finished.exit_reason == "error"
    assert finished.error.startswith(f"Your {name} ") and "\n" not in finished.error
    if name in ("decide", "allows_line"):
        assert not (project / "ran").exists()
    if name == "replace_once":
        assert b"age > 18" in (project / "ages.py").read_bytes()


@pytest.mark.parametrize("value", [None, True, "yes"])
async def test_a_decide_that_gives_no_decision_runs_nothing(project, value):
    assert "Your decide" in (await run_with(project, stand_in("decide", lambda: value))).error
    assert not (project / "ran").exists()


async def test_a_result_for_the_wrong_call_is_caught(project):
    finished = await run_with(project, stand_in("dispatch", lambda: Result("other", "x")))
    assert "call's id" in finished.error


async def test_a_stop_reason_that_never_stops_cannot_overspend(project):
    parts = stand_in("stop_reason", lambda: None)
    async with agent_in(project, *["Done."] * 9, parts=parts, limits=Limits(3)) as agent:
        finished = await agent.run("Go.")
    assert finished.requests == 3 and "Your stop_reason" in finished.error


async def test_sound_parts_are_used_and_their_expected_errors_reach_the_model(project):
    parts = {name: part.ours for name, part in PARTS.items()}
    parts["cap_output"] = lambda text, max_lines, max_bytes: text.upper()
    found = await results(project, EDIT, call("edit", path="ages.py", old="?", new=""), parts=parts)
    assert found[0].text == "EDITED AGES.PY." and "NOT FOUND" in found[1].text


@pytest.mark.parametrize(
    "parts", [{"nothing": print}, {"decide": lambda call: 1}, {"dispatch": lambda call, tools: 1}]
)
def test_a_function_that_cannot_stand_in_is_refused_at_the_start(project, parts):
    with pytest.raises(UsageError, match=next(iter(parts))):
        agent_in(project, parts=parts)
