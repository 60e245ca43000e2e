"""What notebook 5 says of outputs that change with the source, and that nbval cannot compare."""

import asyncio
import json
from ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from pathlib import Path

import pytest

from decode_course.widgets.timeline import lanes_in, starts
from decode_lite import Result
from decode_lite.base.messages import estimate_tokens

MASTER = Path(__file__).parents[2] / "solutions/05-personas-and-explore.ipynb"


@pytest.fixture(scope="module")
def runs():
    """The notebook's own four runs, from its own cells."""
    cells = json.loads(MASTER.read_text(encoding="utf-8"))["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    marks = ("import asyncio", "QUESTIONS = ", "parent = await", "NARROW = ")
    code = "\n".join(next(source for source in sources if mark in source) for mark in marks)
    names = {}
    asyncio.run(eval(compile(code, MASTER.name, "exec", PyCF_ALLOW_TOP_LEVEL_AWAIT), names))
    return names["runs"]


def kept(agent):
    return sum(map(estimate_tokens, agent.history))


def test_a_wide_search_is_nearly_all_tool_results(runs):
    alone = runs["wide, alone"]
    results = sum(estimate_tokens(m) for m in alone.history if isinstance(m, Result))
    assert results > 0.8 * kept(alone) and estimate_tokens(alone.history[-1]) < 0.1 * kept(alone)


def test_delegating_a_wide_search_saves_tokens_and_costs_requests(runs):
    alone, parent = runs["wide, alone"], runs["wide, delegated"]
    assert kept(parent) < kept(alone) / 4
    assert parent.usage.input_tokens < alone.usage.input_tokens
    assert parent.usage.requests > alone.usage.requests
    assert 0.7 < len(parent.history[-1].text) / len(alone.history[-1].text) < 1.3


def test_delegating_a_lookup_loses_on_every_count(runs):
    alone, parent = runs["narrow, alone"], runs["narrow, delegated"]
    assert kept(parent) > kept(alone) and parent.usage.input_tokens > alone.usage.input_tokens
    assert parent.usage.requests == alone.usage.requests + 2
    assert all("tools/explore.py:" in run.history[-1].text for run in (alone, parent))


def test_a_fourth_place_does_not_help_five_children(runs):
    lanes = lanes_in(runs["wide, delegated"].events)
    assert [requests for _, requests in lanes] == [["grep", "read", "report"]] * 5
    assert starts(lanes, 3)[-1] == starts(lanes, 4)[-1] > starts(lanes, 5)[-1]
