"""Repairs in a small window. A stand-in for bash runs the tests, so that many trials are cheap."""

from random import Random

import pytest

from decode_lite import Limits, Mode, Settings, build_agent
from decode_lite.agent.window import Window
from decode_lite.base.events import Compacted, Stubbed
from decode_lite.tools.table import TOOLS
from tests.sampling import sampled

pytestmark = pytest.mark.anyio
CODE = """def area(width, height):
    return width + height


def fee(days, rate, cap):
    late = days - 3
    if late > 0 and rate > 1:
        return min(late * rate + 2, cap)
    return 1
"""
TESTS = """from shop import area, fee


def test_area():
    assert area(3, 5) == 15


def test_fee():
    assert fee(0, 2, 50) == {}
"""


def failures(root):
    names, failed = {}, []
    exec((root / "shop.py").read_text(encoding="utf-8"), names)
    exec((root / "test_shop.py").read_text(encoding="utf-8").partition("\n")[2], names)
    for test in ("test_area", "test_fee"):
        try:
            names[test]()
        except Exception:
            failed.append(test)
    return failed


async def bash(ctx, command: str, timeout_s: float = 120) -> str:
    """Run the project's two tests, and print what pytest would."""
    failed = failures(ctx.workspace.root)
    lines = [f"___ {test} ___\nE   AssertionError{' and so on' * 20}" for test in failed]
    lines += ["=== short test summary ===", *(f"FAILED test_shop.py::{t}" for t in failed)]
    counts = f"{len(failed)} failed, " * bool(failed) + f"{2 - len(failed)} passed in 0.01s"
    return "\n".join([*lines, counts, f"[exit code {int(bool(failed))}]"])


async def repair(root, expected, window=6000, limit=80, padding=0):
    code = CODE + "# A line that only makes the file longer.\n" * padding
    (root / "shop.py").write_text(code, encoding="utf-8")
    (root / "test_shop.py").write_text(TESTS.format(expected), encoding="utf-8")
    settings = Settings(root, mode=Mode.BYPASS, context_window=window, limits=Limits(limit))
    tools = [bash if tool.__name__ == "bash" else tool for tool in TOOLS]
    async with build_agent(settings, tools=tools) as agent:
        finished = await agent.run("Make the tests pass.")
    assert finished.exit_reason == "completed", finished
    assert finished.output.startswith("The tests pass") == (not failures(root))
    if failures(root):
        assert (root / "shop.py").read_text(encoding="utf-8") == code
    else:
        assert finished.output.count("Changed: ") >= 2
    return finished, agent.events


@pytest.fixture
def summaries_at_random(monkeypatch, seed):
    """Summaries fall between any two requests, whether or not the window is full."""
    rng, due = Random(seed), Window.summary_is_due.fget

    def is_due(window):
        fresh = not any(isinstance(e, Compacted) for e in window.transcript.events[-2:])
        return due(window) or (fresh and rng.random() < 0.3)

    monkeypatch.setattr(Window, "summary_is_due", property(is_due))


@pytest.mark.parametrize("seed", sampled(range(4), keep=[0]))
async def test_two_bugs_are_repaired_wherever_summaries_fall(tmp_path, summaries_at_random, seed):
    _, events = await repair(tmp_path, 0)
    assert any(isinstance(event, Compacted) for event in events)
    assert not failures(tmp_path)


@pytest.mark.parametrize("seed", sampled(range(4), keep=[0]))
async def test_a_kept_step_is_undone_when_the_rest_is_hopeless(tmp_path, summaries_at_random, seed):
    finished, events = await repair(tmp_path, "'free'", limit=Random(seed).randint(25, 45))
    assert "every file is as I found it" in finished.output
    assert any("width * height" in str(event) for event in events)


@pytest.mark.parametrize(("window", "padding"), [(6000, 0), (6000, 20), (8000, 70), (10_000, 150)])
async def test_stubs_and_pages_do_not_stop_a_repair(tmp_path, window, padding):
    _, events = await repair(tmp_path, 0, window, padding=padding)
    assert any(isinstance(event, Stubbed) for event in events)
    assert not failures(tmp_path)


async def test_a_file_larger_than_the_window_ends_the_run_early(tmp_path):
    finished, _ = await repair(tmp_path, 0, padding=900)
    assert "--context-window" in finished.output and finished.requests < 25
