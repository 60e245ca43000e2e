"""How many bugs does a small language model repair, alone and inside `ralph`?

    python benchmarks/small_model.py OUT --base-url URL [--persona lean] [--ralph] [TASK ...]

Each run's recording and result go in OUT, and a task that has a result there is not run again.
"""

import argparse
import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from decode_course.scratch import PROJECTS
from decode_lite import open_workspace
from decode_ops import export_tasks, load_task
from decode_ops.evals.task import BENCHMARK

OURS = [sys.executable, "-m", "decode_lite"]
PYTEST, UNITTEST = "python -m pytest -q --tb=short", "python -m unittest"
UNSEEN = Path(__file__).with_name("repair") / "unseen"
#: The persona was tuned on these, and on some of the easy tasks.
TUNING = ("shipping", "hotel")
#: Never used in tuning. Each has the first bug in its bugs.toml.
ASIDE = ("calendar_slots", "payroll", "units")
EASY = [
    path.parent.name
    for path in sorted(BENCHMARK.glob("*/task.toml"))
    if tomllib.loads(path.read_text("utf-8"))["metadata"]["difficulty"] == "easy"
]


@dataclass(frozen=True)
class Job:
    """A broken project. `task` is the folder of a Harbor task, whose hidden tests then judge."""

    project: Path
    prompt: str
    verify: str
    task: Path | None = None


def lay_out(name: str, scratch: Path) -> Job:
    if name in EASY:
        export_tasks([load_task(BENCHMARK / name)], scratch)
        # The second paragraph says that the project is in /app, which holds only inside `eval`.
        problem = (scratch / name / "instruction.md").read_text("utf-8").partition("\n\n")[0]
        prompt = f"{problem}\n\nRun the tests with `{UNITTEST}`."
        return Job(scratch / name / "environment/project", prompt, UNITTEST, scratch / name)
    source = (PROJECTS if name in TUNING else UNSEEN) / name
    project = scratch / name
    shutil.copytree(source, project, ignore=shutil.ignore_patterns("bugs.toml", "__pycache__"))
    if name not in TUNING:
        bug = tomllib.loads((source / "bugs.toml").read_text("utf-8"))["bugs"][0]
        file = project / bug["file"]
        file.write_text(file.read_text("utf-8").replace(bug["right"], bug["wrong"]), "utf-8")
    return Job(project, "Make the tests pass.", PYTEST)


def json_of(*argv: object) -> Any:
    return json.loads(subprocess.run(list(map(str, argv)), capture_output=True).stdout)


def is_repaired(job: Job, tests: dict[Path, bytes], scratch: Path) -> bool:
    """Judged in the sandbox, with the tests as they were before the run."""
    for path, data in tests.items():
        path.write_bytes(data)
    if job.task:
        flags = ["--agent=nothing", "--json", "--out", scratch / "eval"]
        return bool(json_of(*OURS, "eval", job.task, *flags)["summary"]["passed"])
    return asyncio.run(open_workspace("auto", job.project).run(job.verify, 60)).exit_code == 0


def attempt(name: str, args: argparse.Namespace) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        job = lay_out(name, scratch := Path(folder))
        tests = {path: path.read_bytes() for path in job.project.rglob("test_*.py")}
        command = ["run", job.prompt]
        if args.ralph:
            (job.project / "PROMPT.md").write_text(job.prompt, "utf-8")
            command = ["ralph", "--verify", job.verify, "--max-iter", args.ralph, "--sleep=0"]
        flags = ["--dir", job.project, "--yes", "--sandbox=auto", "--json", "--context-window=8192"]
        flags += ["--base-url", args.base_url, "--model", args.model, "--persona", args.persona]
        flags += ["--max-requests", args.max_requests, "--record", args.out / f"{name}.jsonl"]
        started = time.monotonic()
        ending = json_of(*([args.program] if args.program else OURS), *command, *flags)
        seconds = round(time.monotonic() - started)
        return {"repaired": is_repaired(job, tests, scratch), "seconds": seconds, "ending": ending}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("tasks", nargs="*", help="default: those kept aside, and the easy ones")
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", default="SmolLM3-3B")
    parser.add_argument("--persona", default="lean")
    parser.add_argument("--ralph", type=int, default=0, metavar="ITERATIONS")
    parser.add_argument("--max-requests", type=int, default=8)
    parser.add_argument("--program", help="another version's `decode-lite`")
    args = parser.parse_intermixed_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for name in args.tasks or [*EASY, *ASIDE]:
        if not (stored := args.out / f"{name}.json").exists():
            stored.write_text(json.dumps(attempt(name, args), indent=1) + "\n", "utf-8")
        result = json.loads(stored.read_bytes())
        ending = result["ending"].get("exit_reason") or result["ending"]["stop_reason"]
        verdict = "repaired" if result["repaired"] else "not repaired"
        print(f"{name:18} {verdict:13} {ending:14} {result['seconds']:4} s", flush=True)


if __name__ == "__main__":
    main()
