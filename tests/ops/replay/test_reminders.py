"""Reminders and dropped replies, in everything that reads a run."""

import asyncio
import json
from dataclasses import replace

import pytest

from decode_course.widgets.scrubber import Scrubber
from decode_lite import Call, Limits, Mode, Settings, scripted
from decode_lite.agent import loop
from decode_ops.evals.regression import Setup, load_cases, run_cases
from decode_ops.headless.job import run_job
from decode_ops.replay import compare, fork, load, rerun, to_atif
from decode_ops.replay.as_case import case_file
from decode_ops.traces.readers import decode

pytestmark = pytest.mark.anyio
WRITTEN = '<tool_call>{"name": "read", "arguments": {"path": "ages.py"}}</tool_call>'
REPLIES = (WRITTEN, Call("read", {"path": "ages.py"}), " ", "Done.")


@pytest.fixture
def run(project, tmp_path):
    settings, file = Settings(project, mode=Mode.BYPASS, limits=Limits(9)), tmp_path / "run.jsonl"
    asyncio.run(run_job(settings, "Look.", model=scripted(*REPLIES), record=file))
    return load(file)


def told(step):
    return "\n".join(step.request.reminders.values())


async def test_a_rerun_repeats_them_and_notices_a_changed_reminder(run, monkeypatch):
    assert [step.dropped is not None for step in run.steps] == [True, False, True, False]
    assert await rerun(run, sandbox="none") is None
    monkeypatch.setattr(loop, "BUDGET", "Only {} left.")
    assert (await rerun(run, sandbox="none")).what == "the reminders"


@pytest.mark.parametrize("at", [1, 2])
async def test_a_fork_keeps_the_advice_and_states_its_own_budget(run, at):
    forked = await fork(run, at, model=scripted("Done."), sandbox="none", limits=Limits(3))
    last = told(forked.steps[-1])
    assert last.endswith("up to 3 more requests.") and last.count("more requests") == at
    assert ("as text" in last) == (at == 2) and last.count("Nobody is watching") == 1
    assert await rerun(forked, sandbox="none") is None


def test_a_comparison_and_the_scrubber_show_what_was_dropped(run):
    side = compare(run, run)[0][0]
    assert (side.prompts, side.reply) == ("Look.", f"[dropped] {WRITTEN}")
    page = Scrubber(run, "").page.value
    assert "dropped, so nothing ran" in page and "up to 9 more requests" in page


def test_a_trajectory_has_one_user_step_and_every_token(run):
    trajectory = to_atif(run)
    steps = trajectory["steps"]
    assert [step["source"] for step in steps[:3]] == ["system", "user", "agent"]
    assert steps[0]["message"] == run.steps[0].request.instructions
    assert [step["message"] for step in steps if step["source"] == "user"] == ["Look."]
    assert steps[2]["message"] == WRITTEN and steps[2]["extra"]["is_dropped"]
    assert "You wrote a tool call as text" in steps[3]["extra"]["reminder"]
    assert trajectory["final_metrics"]["total_prompt_tokens"] == run.finished.input_tokens


async def test_a_case_leaves_out_the_dropped_replies(run, tmp_path):
    (file := tmp_path / "case.json").write_text(case_file(run, "c", ".json"), encoding="utf-8")
    (case,) = load_cases(file)
    setup = Setup(replace(Setup().agent, sandbox="none"))
    assert (case.task, len(case.replies)) == ("Look.", 2)
    assert [row.status for row in await run_cases([case], setup)] == ["passed"]


def test_the_trace_reader_takes_no_reminder_for_a_prompt(run, home):
    log = (home / f"sessions/{run.finished.session_id}.jsonl").read_bytes()
    (trace,) = decode.read(map(json.loads, log.splitlines()))
    assert b'"reminded"' in log and [turn.prompt for turn in trace.turns] == ["Look."]
