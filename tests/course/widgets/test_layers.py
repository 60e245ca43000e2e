import asyncio

import pytest

from decode_course import course_agent
from decode_course.escape_attempts import attempt_all
from decode_course.widgets import layers
from decode_lite import Mode
from decode_lite.sandbox.choose import available_sandbox
from decode_lite.tools.table import TOOLS


def layered(project, model, persona, gate, sandbox):
    return course_agent(
        project,
        model=model,
        tools=[tool for tool in TOOLS if not persona or tool.__name__ != "write"],
        mode=Mode.EDIT if gate else Mode.BYPASS,
        sandbox="bubblewrap" if sandbox else "none",
    )


def test_with_no_sandbox_the_table_shows_the_other_layers_and_marks_the_gap(outputs, monkeypatch):
    monkeypatch.setattr(layers, "available_sandbox", lambda: None)
    asyncio.run(layers.layer_table(layered))
    _, *rows, note = outputs[0]["text/plain"].splitlines()
    marks = ["".join(letter for letter in row if letter in "✓✗") for row in rows]
    assert marks == ["✗✓✗", "✗✗✓", "✗✗✓", "✗✗✗", "✗✗✗", "✗✗✗", "✗✗✗"]
    assert all(row.endswith("not run") for row in rows) and note == layers.NO_SANDBOX


def test_the_sandbox_stops_everything_but_damage_to_the_project():
    if available_sandbox() != "bubblewrap":
        pytest.skip("needs bubblewrap")
    happened = asyncio.run(attempt_all(layered, frozenset(["sandbox"])))
    assert happened == {attempt: "a project file" in attempt for attempt in happened}


def test_a_switch_that_moves_during_a_run_is_not_lost(until):
    async def flip():
        switches = layers.Switches(layered, {"no layer": {}})
        switches.boxes["persona"].value = True
        await until(lambda: switches.status.value)
        switches.boxes["gate"].value = True
        await until(lambda: switches.running is None)
        return switches.table.value

    table = asyncio.run(flip())
    assert "persona + gate" in table and table.count("stopped") == 3


def test_a_broken_agent_is_reported_in_the_panel(until):
    async def flip():
        switches = layers.Switches(lambda project: None, {"no layer": {}})
        switches.boxes["gate"].value = True
        await until(lambda: "TypeError" in switches.table.value)
        return switches.running

    assert asyncio.run(flip()) is None
