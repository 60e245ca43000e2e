import pytest

from decode_lite import Mode
from tests.lite.agent.driving import Answers, agent_in, call, result, results, set_rules

pytestmark = pytest.mark.anyio

ENTER, LEAVE = call("enter_plan_mode"), call("exit_plan_mode", plan="Fix it.")
WRITE = call("write", path="new", content="x")
TODO = call("todo_write", todos=[{"content": "a"}, {"content": "b", "status": "completed"}])


@pytest.mark.parametrize(("answer", "leaves"), [("yes", True), ("no", False), (None, False)])
async def test_only_a_yes_leaves_plan_mode(project, answer, leaves):
    await results(project, ENTER, ENTER, LEAVE, WRITE, person=Answers(answer))
    assert (project / "new").exists() == leaves


async def test_no_rule_lets_the_agent_out_of_plan_mode(project):
    set_rules(project, allow=["exit_plan_mode", "edit"])
    assert not any(each.ok for each in await results(project, LEAVE, WRITE, mode=Mode.PLAN))


@pytest.mark.parametrize(("mode", "replies"), [(Mode.PLAN, []), (Mode.DEFAULT, [ENTER])])
async def test_resuming_stays_in_plan_mode_until_the_person_names_another(project, mode, replies):
    set_rules(project, allow=["edit"])
    async with agent_in(project, *replies, "My plan.", mode=mode) as agent:
        await agent.run("Plan.")
    resumed = {"mode": Mode.DEFAULT, "resume": "latest"}
    assert "plan mode" in (await result(project, WRITE, **resumed)).text
    assert (await result(project, WRITE, **resumed, keep_plan=False)).ok
    assert (await result(project, WRITE, **resumed)).ok


async def test_a_question_needs_a_person(project):
    question = call("ask_user", question="Which?")
    assert (await result(project, question, person=Answers("That."))).text == "That."
    assert not (await result(project, question)).ok


async def test_the_to_do_list_is_shown_and_can_be_denied(project):
    assert (await result(project, TODO)).text == "[ ] a\n[x] b"
    set_rules(project, deny=["todo_write"])
    assert (await result(project, TODO)).text.startswith("Refused")
