"""Recordings of runs with own tools and MCP servers."""

import json

import pytest

from decode_lite import Call, Mode, Settings, build_agent, scripted
from decode_ops.replay import fork, load, record, rerun
from tests.ops.own_tools import SHOUT, mcp, nothing_is_left, pids, results, saved, tiny

pytestmark = pytest.mark.anyio
TOOLS = f"""
from decode_lite import Context, read_only
{SHOUT}
@read_only
def look(at: str = "here") -> str:
    return at

async def tidy(ctx: Context) -> str:
    (ctx.workspace.root / "test_ages.py").unlink()
    (ctx.workspace.root / "made").mkdir()
    (ctx.workspace.root / "made/note").write_text(await ctx.gate.person.answer("What?"))
    return "tidied"
"""


class Person:
    def __init__(self, *answers):
        self.answers = iter(answers)

    async def approve(self, call, preview):
        return next(self.answers)

    async def answer(self, question):
        return next(self.answers)


async def test_a_rerun_runs_the_tools_it_is_given_and_stands_in_for_the_rest(
    project, tmp_path, home
):
    saved(home / "settings.json", json.dumps({"permissions": {"deny": ["look(here)"]}}))
    files = {"tool_files": (saved(tmp_path / "t.py", TOOLS),), "mcp_files": (tiny(tmp_path),)}
    first = Call("look", {"at": "it"}), Call("look"), Call("shout"), Call("tidy"), mcp("count")
    second = Call("read", {"path": "made/note"}), Call("shout", {"text": "a"}), mcp("count")
    model, person = (
        scripted(*first, "One.", *second, "Two."),
        Person("yes", "hi", "yes", "no", "yes"),
    )
    async with build_agent(Settings(project, **files), model=model, person=person) as agent:
        with record(agent, tmp_path / "run.jsonl"):
            await agent.run("Go.")
            await agent.run("Again.")
    run = load(tmp_path / "run.jsonl")
    oks = [result.ok for step in run.steps for result in step.results]
    assert oks == [True, False, False, True, True, True, False, True]
    assert await rerun(run, sandbox="none") is None
    assert await rerun(run, sandbox="none", tool_files=files["tool_files"]) is None
    assert len(pids(tmp_path)) == 2
    assert await rerun(run, sandbox="none", mcp_files=files["mcp_files"]) is None
    assert len(pids(tmp_path)) == 4 and nothing_is_left(tmp_path)
    changed = saved(tmp_path / "changed.py", TOOLS.replace("return at", "return at * 2"))
    assert (await rerun(run, sandbox="none", tool_files=[changed])).what == "the result of look"
    fewer = saved(tmp_path / "fewer.py", SHOUT)
    assert (await rerun(run, sandbox="none", tool_files=[fewer])).what == "the tools"


async def test_a_stand_in_still_passes_the_gate_and_a_fork_runs_the_tool(project, tmp_path):
    files, shout = (saved(tmp_path / "t.py", SHOUT),), Call("shout", {"text": "a"})
    options = {"record": tmp_path / "run.jsonl"}
    await results(project, shout, tool_files=files, mode=Mode.BYPASS, options=options)
    run = load(options["record"])
    found = await rerun(run, sandbox="none", parts={"decide": lambda call, rules, mode: "deny"})
    assert found.what == "the result of shout"
    forked = await fork(run, 1, model=scripted(shout, "Done."), sandbox="none", tool_files=files)
    assert forked.steps[0].results[0].text == "A"
