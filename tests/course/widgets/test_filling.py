import asyncio

import pytest

from decode_course import course_agent
from decode_course.long_job import TASK, log_reader, shop_logs
from decode_course.widgets import filling
from decode_lite import Prompt
from decode_lite.base.errors import PartError
from decode_lite.base.events import Compacted, Stubbed
from decode_lite.tools.files import read


def reader(size, **parts):
    model = log_reader(size)
    return course_agent(shop_logs(), model=model, context_window=size, tools=[read], parts=parts)


def test_the_job_fits_a_small_window_and_the_count_is_right():
    agent = reader(4000)
    failed = sum(p.read_text("utf-8").count("FAILED") for p in agent.workspace.root.glob("*.log"))
    moments, _ = asyncio.run(filling.measure(agent, TASK))
    assert {Stubbed, Compacted} <= {type(moment.event) for moment in moments}
    assert max(sum(moment.tokens.values()) for moment in moments) < 4000
    assert agent.history[0] == Prompt(TASK) and agent.history[-1].text.startswith(f"{failed} ")


def test_a_larger_window_runs_again_and_needs_no_summary(until):
    async def drag():
        panel = filling.Filling(reader, TASK, *await filling.measure(reader(4000), TASK))
        panel.size.value = filling.MAX_WINDOW
        await until(lambda: panel.shown_size == filling.MAX_WINDOW)
        panel.step.value = 1
        return panel

    panel = asyncio.run(drag())
    assert "summaries: 0" in panel.status.value and TASK in panel.chart.value


@pytest.mark.parametrize(
    ("name", "unsound"),
    [
        ("find_cut", lambda history, keep_tokens: len(history) - 1),
        ("stub_old", lambda history, keep: history[-keep:]),
        ("trim_memory", lambda text, max_lines, max_bytes: "- A note that nobody wrote."),
    ],
)
def test_an_unsound_part_is_named_and_not_applied(name, unsound):
    async def run():
        async with reader(4000, **{name: unsound}) as agent:
            try:
                return (await agent.run(TASK)).error, agent.events
            except PartError as error:
                return str(error), agent.events

    error, events = asyncio.run(run())
    assert f"Your {name} returned" in error
    assert not any(isinstance(event, Compacted) for event in events)
