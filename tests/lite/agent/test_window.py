from dataclasses import replace
from random import Random

import pytest

from decode_lite import Limits, Mode, Prompt, Reply, Result, Settings, build_agent
from decode_lite.base.errors import ContextTooLong, ModelError, UsageError
from decode_lite.base.events import Compacted, Notice, Stubbed
from decode_lite.base.messages import estimate_tokens
from decode_lite.context.compaction import STUB
from decode_lite.models.keyless import KeylessModel
from decode_lite.sessions import read_events
from tests.lite.agent.driving import assert_paired, call
from tests.sampling import sampled

pytestmark = pytest.mark.anyio
TASK = "Read everything, and never change big.txt."


class Reader:
    """A model that reads a large file again and again, and refuses more than `window` tokens."""

    def __init__(self, replies, window=16_000, calls=lambda: 1, summary="## Goal\nRead."):
        self.replies, self.window, self.calls, self.summary = replies, window, calls, summary
        self.seen, self.to_summarise, self.refused = [], [], 0

    def __call__(self, request):
        sent = [request.instructions, *map(str, request.tools), *request.history]
        if sum(map(estimate_tokens, sent)) > self.window:
            self.refused += 1
            raise ContextTooLong("Too long.")
        if not request.tools:
            self.to_summarise.append(request.history[0].text)
            if isinstance(self.summary, Exception):
                raise self.summary
            return Reply(self.summary)
        assert_paired(request.history)
        self.seen.append(request.history)
        if len(self.seen) > self.replies:
            return Reply("Done.")
        return Reply("I read on. " * 10, [call("read", path="big.txt")] * self.calls())


def agent_for(root, policy, window=16_000, max_requests=500, **settings):
    (root / "big.txt").write_text("a long line of output\n" * 5000, encoding="utf-8")
    limits = Limits(max_requests)
    settings = Settings(root, mode=Mode.BYPASS, context_window=window, limits=limits, **settings)
    return build_agent(settings, model=KeylessModel(policy, "reader"))


def of_kind(events, kind):
    return [event for event in events if isinstance(event, kind)]


async def test_two_hundred_large_calls_fit_a_small_window_with_the_task_in_view(tmp_path):
    model = Reader(200)
    async with agent_for(tmp_path, model) as agent:
        finished = await agent.run(TASK)
    assert (finished.exit_reason, model.refused) == ("completed", 0)
    assert all(Prompt(TASK) in history for history in model.seen)
    assert 1 <= len(model.to_summarise) <= 10
    assert finished.requests == 201 + len(model.to_summarise)
    assert "big.txt" in model.to_summarise[0] and "a long line" in model.to_summarise[0]


@pytest.mark.parametrize("seed", sampled(range(4), keep=[0]))
async def test_parallel_calls_stay_paired_and_inside_any_window(tmp_path, seed):
    rng = Random(seed)
    window = rng.randint(6000, 20_000)
    model = Reader(40, window, calls=lambda: rng.randint(1, 8))
    async with agent_for(tmp_path, model, window) as agent:
        finished = await agent.run(TASK)
    assert (finished.exit_reason, model.refused) == ("completed", 0)
    assert all(history[-1].text != STUB for history in model.seen)


async def test_stubs_come_first_and_cost_no_request(tmp_path):
    async with agent_for(tmp_path, Reader(8)) as agent:
        finished = await agent.run(TASK)
    assert of_kind(agent.events, Stubbed) and not of_kind(agent.events, Compacted)
    assert finished.requests == 9


async def test_the_log_keeps_originals_and_a_resume_starts_from_the_compacted_state(tmp_path):
    async with agent_for(tmp_path, Reader(70), 8000) as agent:
        await agent.run(TASK)
    logged = read_events(agent.transcript.session.path)
    assert of_kind(logged, Compacted)
    assert [r.text != STUB for r in of_kind(logged, Result)] == [True] * 70
    async with agent_for(tmp_path, Reader(0), resume="latest") as resumed:
        assert resumed.history == agent.history


@pytest.mark.parametrize("summary", ["", "  ", "x" * 90_000, ModelError("The server is down.")])
async def test_a_failed_empty_or_bloated_summary_is_not_applied(tmp_path, summary):
    model = Reader(70, window=10**6, summary=summary)
    async with agent_for(tmp_path, model, 8000) as agent:
        finished = await agent.run(TASK)
    assert finished.exit_reason == "completed" and not of_kind(agent.events, Compacted)
    assert "not compacted" in of_kind(agent.events, Notice)[0].text
    assert len(of_kind(agent.history, Reply)) == 71
    assert len(model.to_summarise) <= 12


async def test_a_provider_that_says_too_long_causes_one_compaction_and_a_retry(tmp_path):
    model = Reader(3, window=30_000)
    async with agent_for(tmp_path, model, window=200_000) as agent:
        finished = await agent.run(TASK)
    assert (finished.exit_reason, model.refused) == ("completed", 1)
    assert len(of_kind(agent.events, Compacted)) == 1


async def test_a_second_refusal_in_a_row_ends_the_run(tmp_path):
    model = Reader(3, window=10)
    async with agent_for(tmp_path, model) as agent:
        finished = await agent.run(TASK)
    assert (finished.exit_reason, finished.error, model.refused) == ("error", "Too long.", 2)


@pytest.mark.parametrize("limit", sampled(range(44, 50), keep=[44, 45]))
async def test_summaries_never_overspend_the_budget(tmp_path, limit):
    model = Reader(999, calls=lambda: 2)
    async with agent_for(tmp_path, model, 9000, limit) as agent:
        finished = await agent.run(TASK)
    assert model.to_summarise
    assert finished.requests == len(model.seen) + len(model.to_summarise) == limit


async def test_the_providers_count_corrects_an_estimate_that_is_too_low(tmp_path):
    async with agent_for(tmp_path, Reader(1)) as agent:
        await agent.run(TASK)
        estimate = agent.window.full
        agent.window.calibrate(replace(Reply(), input_tokens=int(2 * estimate * 16_000)))
        assert agent.window.full == pytest.approx(2 * estimate, rel=0.02)


async def test_compacting_by_hand_keeps_the_prompt_and_the_latest_step(tmp_path):
    async with agent_for(tmp_path, Reader(4), window=100_000) as agent:
        agent.model.model.policy.window = 100_000
        await agent.compact()
        assert "nothing old enough" in agent.events[-1].text
        await agent.run(TASK)
        await agent.compact()
    assert agent.history[0] == Prompt(TASK) and agent.history[1].text.endswith("## Goal\nRead.")
    assert agent.history[-1] == Reply("Done.") and len(agent.history) < 10


async def test_a_summary_that_arrives_after_a_clear_is_dropped(tmp_path):
    reader = Reader(4)

    def policy(request):
        if not request.tools:
            agent.clear()
        return reader(request)

    async with agent_for(tmp_path, policy) as agent:
        await agent.run(TASK)
        await agent.compact()
    assert reader.to_summarise and agent.history == []


async def test_failed_summaries_do_not_delay_compaction_after_a_clear(tmp_path):
    model = Reader(70, window=10**6, summary="")
    async with agent_for(tmp_path, model, 8000) as agent:
        await agent.run(TASK)
        agent.clear()
        model.seen, model.window, model.summary = [], 8000, "## Goal\nRead."
        finished = await agent.run(TASK)
    assert (finished.exit_reason, model.refused) == ("completed", 0)


@pytest.mark.parametrize(
    "calls",
    [
        pytest.param([call("read", path="big.txt")] * 600, marks=pytest.mark.full),
        [call("write", path="a", content="é" * 90_000)],
    ],
)
async def test_one_reply_larger_than_the_window_is_summarised(tmp_path, calls):
    reader, replies = Reader(0), [Reply(calls=calls)]
    async with agent_for(tmp_path, lambda r: replies.pop() if replies else reader(r)) as agent:
        finished = await agent.run(TASK)
    assert (finished.exit_reason, reader.refused, finished.requests) == ("completed", 0, 3)


def test_a_window_too_small_for_the_tools_is_refused():
    with pytest.raises(UsageError, match="4000 tokens or more"):
        Settings(context_window=100)
