import pytest

from tests.lite.agent.driving import bash, call, result, results

pytestmark = pytest.mark.anyio


async def test_each_command_gets_a_fresh_shell(project):
    found = await results(project, bash("cd ..; export A=1; exit 3"), bash('pwd; echo "<$A>"'))
    assert [each.text for each in found] == ["[exit code 3]", f"{project}\n<>\n[exit code 0]"]


async def test_a_timeout_is_reported(project):
    assert "[timed out after 0.1 s" in (await result(project, bash("sleep 60", timeout_s=0.1))).text


async def test_a_flood_is_cut_and_keeps_the_exit_code(project):
    text = (await result(project, bash("seq 200000; exit 4"))).text
    assert len(text.splitlines()) <= 2000 and "bytes cut" in text
    assert text.endswith("200000\n[exit code 4]")


async def test_sleep_is_bounded(project):
    found = await results(project, call("sleep", seconds=0), call("sleep", seconds=1e9))
    assert [each.ok for each in found] == [True, False]
