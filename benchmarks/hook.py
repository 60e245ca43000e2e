"""Time `hook run` as a whole process, whose target is 0.1 s: python benchmarks/hook.py [--scale 10]

The history is that of traces.py, with 100 made-up lessons times the scale, all in one project.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from traces import FILES, PROJECTS, generate

from decode_ops.traces.database import open_database
from decode_ops.traces.install import hook_command

RUNS, LESSONS, TARGET_S = 15, 100, 0.1


def fill(home: Path, scale: int) -> None:
    with tempfile.TemporaryDirectory() as history:
        generate(Path(history), scale)
        subprocess.run([*hook_command(home)[:-2], "traces", "ingest", history], check=True)
    with open_database(home) as db, db:
        for n in range(LESSONS * scale):
            files = json.dumps([f"{PROJECTS[0]}/{FILES[n % len(FILES)]}"])
            row = (n, f"Made-up lesson {n}.", PROJECTS[0], files, time.time() - 3600 * n)
            db.execute("INSERT INTO lessons VALUES (?, ?, '', ?, ?, 2, 3, ?, 'approved')", row)


def measure(label: str, argv: list[str], event: str = "") -> float:
    """The median CPU time. Each run is a new session, so that the hook has all of it to say."""
    cpu, wall = [], []
    for run in range(RUNS):
        request = {"hook_event_name": event, "session_id": f"session-{run}", "cwd": PROJECTS[0]}
        data = json.dumps(request | {"prompt": f"Fix {FILES[7]}, then {FILES[8]}"}).encode()
        began, before = time.perf_counter(), _children_cpu_s()
        done = subprocess.run(argv, input=data, check=True, stdout=subprocess.PIPE)
        cpu.append(_children_cpu_s() - before)
        wall.append(time.perf_counter() - began)
        if event and not done.stdout:
            raise SystemExit(f"The hook said nothing for {event}, so its time means nothing.")
    print(f"{label:<15} {statistics.median(cpu):.3f} s CPU  {statistics.median(wall):.3f} s wall")
    return statistics.median(cpu)


def _children_cpu_s() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1, help="this many times the history")
    with tempfile.TemporaryDirectory() as home:
        fill(Path(home), parser.parse_args().scale)
        measure("python -c pass", [sys.executable, "-c", "pass"])
        start = measure("session start", hook_command(Path(home)), "SessionStart")
        prompt = measure("prompt", hook_command(Path(home)), "UserPromptSubmit")
    return int(max(start, prompt) >= TARGET_S)


if __name__ == "__main__":
    raise SystemExit(main())
