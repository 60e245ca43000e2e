"""Time every solved notebook and lab, and each check in them.

    python benchmarks/notebooks.py [UNIT ...]

A unit runs from top to bottom in a fresh kernel, whose start counts; the target is 30 s. Then each
of its checks runs again by itself, in that kernel; the target for a function's check is 1 s.
Lab 4's are not of functions: each runs the student's shell loop, with pytest in every iteration.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from decode_course.exercises import UNITS, Unit

ROOT = Path(__file__).resolve().parents[1]
UNIT_TARGET_S, CHECK_TARGET_S = 30, 1
TIME_CHECKS = """
import json, statistics, timeit
from contextlib import redirect_stdout
from io import StringIO

times = {{}}
for name in {names!r}:
    with redirect_stdout(StringIO()) as said:
        runs = timeit.repeat(lambda: check(name), number=1, repeat=3)
    assert said.getvalue().count("✓") == 3, said.getvalue()
    times[name] = statistics.median(runs)
print(json.dumps(times))
"""


def measure(unit: Unit) -> tuple[float, dict[str, float]]:
    """The seconds that the whole unit takes, and those of each check."""
    master = ROOT / "solutions" / unit.path.removeprefix("notebooks/")
    notebook = nbformat.read(master, 4)
    notebook.cells.append(last := nbformat.v4.new_code_cell(TIME_CHECKS.format(names=unit.names)))
    starts: list[float] = []
    client = NotebookClient(notebook, on_cell_execute=lambda **_: starts.append(time.monotonic()))
    began = time.monotonic()
    client.execute(cwd=master.parent)
    return starts[-1] - began, json.loads("".join(output.text for output in last.outputs))


def main() -> int:
    if unknown := set(sys.argv[1:]) - UNITS.keys():
        sys.exit(f"There is no unit {unknown.pop()!r}. Choose from: {', '.join(UNITS)}.")
    is_missed = False
    print("| Unit | Whole, s | Slowest check | Its time, s |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        os.environ["DECODE_HOME"] = home
        os.environ.pop("DECODE_MODEL", None)
        for unit in (UNITS[name] for name in sys.argv[1:] or UNITS):
            whole_s, checks = measure(unit)
            slowest = max(checks, key=checks.__getitem__)
            print(
                f"| {unit.id} | {whole_s:.1f} | `{slowest}` | {checks[slowest]:.2f} |", flush=True
            )
            is_missed |= whole_s >= UNIT_TARGET_S
            is_missed |= checks[slowest] >= CHECK_TARGET_S and not unit.is_folder
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
