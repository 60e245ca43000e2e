import asyncio
from random import Random

import pytest

from decode_lite import Limits, Mode, Prompt, Reply, Result, Settings, build_agent
from decode_lite.base.errors import ModelError
from decode_lite.base.events import Finished, FromChild
from decode_lite.models.keyless import KeylessModel
from decode_lite.sessions import read_events
from decode_lite.tools.explore import fold_reports
from tests.lite.agent.driving import bash, call, results_of, set_rules

pytestmark = pytest.mark.anyio


class Family:
    """A parent that asks `questions` once, and children that behave as `child` does."""

    def __init__(self, questions, child):
        self.questions, self.child, self.requests, self.children = questions, child, 0, []

    async def __call__(self, request):
        self.requests += 1
        if request.history[0] != Prompt("Go."):
            self.children.append(request)
            return await self.child(request.history[0].text, request)
        if len(request.history) == 1:
            return Reply(calls=[call("explore", prompts=self.questions)])
        return Reply("Done.")


def agent_for(root, family, max_requests=200):
    settings = Settings(root, mode=Mode.BYPASS, limits=Limits(max_requests))
    return build_agent(settings, model=KeylessModel(family, "family"))


async def explored(root, family, max_requests=200):
    async with agent_for(root, family, max_requests) as agent:
        finished = await agent.run("Go.")
    return finished, results_of(agent)[0].text, agent


async def endless(question, request):
    return Reply(calls=[call("glob", pattern="*")])


async def test_children_start_empty_with_reading_tools_only_and_four_run_at_once(tmp_path):
    active, most = set(), []

    async def child(question, request):
        active.add(question)
        most.append(len(active))
        await asyncio.sleep(0.05)
        active.remove(question)
        return Reply(f"a.py:1 answers {question}")

    family = Family(list("abcdef"), child)
    finished, report, agent = await explored(tmp_path, family)
    assert max(most) == 4 and finished.requests == 8
    assert [line[-1] for line in report.split("\n") if "answers" in line] == list("abcdef")
    for request in family.children:
        assert len(request.history) == 1
        assert (
            {"read", "glob", "grep"}
            <= {t.name for t in request.tools}
            <= {"read", "glob", "grep", "lsp"}
        )
    assert (
        of_children(read_events(agent.transcript.session.path)) == of_children(agent.events) != []
    )
    assert len(agent.history) == 4


def of_children(events):
    return [event for event in events if isinstance(event, FromChild)]


async def test_a_child_cannot_write_run_delegate_or_read_what_a_rule_denies(project):
    set_rules(project, deny=["read(ages.py)"])
    attempts = [
        call("write", path="x", content=""),
        bash("touch x"),
        call("explore", prompts=["q"]),
    ]

    async def child(question, request):
        if len(request.history) == 1:
            return Reply(calls=[*attempts, call("read", path="ages.py")])
        return Reply(str([m.ok for m in request.history if isinstance(m, Result)]))

    _, report, _ = await explored(project, Family(["q"], child))
    assert report.endswith(str([False] * 4)) and not (project / "x").exists()


@pytest.mark.parametrize("seed", range(25))
async def test_the_budget_is_exact_however_the_children_interleave(tmp_path, seed):
    rng = Random(seed)

    async def child(question, request):
        for _ in range(rng.randrange(20)):
            await asyncio.sleep(0)
        return await endless(question, request)

    limit, family = rng.randint(1, 24), Family(list("abcdef")[: rng.randint(1, 6)], child)
    finished, _, _ = await explored(tmp_path, family, limit)
    assert finished.requests == family.requests == limit
    assert finished.exit_reason == ("completed" if limit > 1 else "request_limit")


async def test_a_child_has_twenty_five_requests_and_is_warned_of_its_last(tmp_path):
    family = Family(["q"], endless)
    _, report, _ = await explored(tmp_path, family)
    assert len(family.children) == 25 and "ran out of requests" in report
    assert "last request" in family.children[-1].history[-1].text


@pytest.mark.parametrize(("answers", "ending"), [(["", "Found."], "Found."), (["", "", ""], "]")])
async def test_an_empty_report_is_asked_for_again(tmp_path, answers, ending):
    async def child(question, request):
        return Reply(answers[len(family.children) - 1])

    family = Family(["q"], child)
    _, report, _ = await explored(tmp_path, family)
    assert len(family.children) == len(answers) and report.endswith(ending)


@pytest.mark.parametrize("error", [ModelError("The server is down."), KeyError("a bug")])
async def test_one_childs_failure_leaves_the_other_reports_whole(tmp_path, error):
    async def child(question, request):
        if question == "bad":
            raise error
        return Reply("가" * 20_000 if question == "long" else "a.py:3 has it.")

    finished, report, _ = await explored(tmp_path, Family(["long", "bad", "short"], child))
    assert finished.exit_reason == "completed" and 15_000 < len(report.encode()) <= 16_000
    assert "[failed: " in report and report.endswith("a.py:3 has it.")


async def test_cancelling_the_parent_cancels_its_children(tmp_path):
    waiting = asyncio.Event()

    async def child(question, request):
        waiting.set()
        await asyncio.sleep(600)

    before = asyncio.all_tasks()
    async with agent_for(tmp_path, Family(list("abcdef"), child)) as agent:
        run = asyncio.create_task(agent.run("Go."))
        await waiting.wait()
        agent.cancel()
        assert (await run).exit_reason == "cancelled"
    ends = [e.event for e in of_children(agent.events) if isinstance(e.event, Finished)]
    assert [end.exit_reason for end in ends] == ["cancelled"] * 4
    assert {task for task in asyncio.all_tasks() - before if not task.done()} == set()


async def test_seven_questions_are_refused_before_any_child_starts(tmp_path):
    family = Family(list("abcdefg"), endless)
    _, report, _ = await explored(tmp_path, family)
    assert "at most 6" in report and not family.children


def test_folded_reports_fit_and_a_short_one_is_never_cut():
    rng = Random(0)
    for _ in range(300):
        reports = [rng.choice("a가") * rng.randrange(600) for _ in range(rng.randint(1, 6))]
        room = rng.randint(200, 2000)
        folded = fold_reports(reports, room)
        assert len("".join(folded).encode()) <= room
        for before, after in zip(reports, folded, strict=True):
            is_short = len(before.encode()) <= room // len(reports)
            assert after == before or (not is_short and after.endswith("[report cut]"))
