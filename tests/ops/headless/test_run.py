import pytest

from decode_lite import Limits
from decode_ops.headless.run import run_task
from decode_ops.session_list import list_sessions
from tests.lite.agent.driving import agent_in, bash

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("verify", "reason"),
    [(None, "completed"), ("true", "completed"), ("false", "unverified"), ("./absent", "error")],
)
async def test_the_verifier_has_the_last_word(project, home, verify, reason):
    async with agent_in(project, "All tests pass.") as agent:
        assert (await run_task(agent, "Go.", verify)).exit_reason == reason
    assert list_sessions(home)[0].exit_reason == reason


async def test_a_verifier_that_hangs_has_not_passed(project):
    async with agent_in(project, "Done.", limits=Limits(5, 1)) as agent:
        assert "ran out of time" in (await run_task(agent, "Go.", "sleep 60")).error


async def test_an_unfinished_run_is_not_verified(project):
    async with agent_in(project, bash("true"), limits=Limits(1)) as agent:
        assert (await run_task(agent, "Go.", "touch ran")).exit_reason == "request_limit"
    assert not (project / "ran").exists()


async def test_code_that_the_verifier_runs_cannot_grant_permissions(project):
    async with agent_in(project, "Done.") as agent:
        await run_task(agent, "Go.", "mkdir .decode; echo {} > .decode/settings.json")
    assert not (project / ".decode/settings.json").exists()
