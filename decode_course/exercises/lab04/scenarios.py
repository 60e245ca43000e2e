"""The probe for harness.sh: run it against a scripted agent, and report what that agent saw."""

import tempfile
from pathlib import Path
from random import Random
from typing import Any

from decode_course.checks.exercise import Case
from decode_course.checks.stubs import NotStartedError
from decode_course.exercises.lab04.stage import AGENTS, PROJECT, SCRIPTS, Stage
from decode_course.exercises.lab04.submission import read, text_of
from decode_lite.base.text import read_text, write_atomic

#: What one run showed: `exit_code`, `timed_out`, `output`, and one entry in `calls` for each agent.
Run = dict[str, Any]

RUN_TIMEOUT_S = 20
#: How the starter's harness.sh ends.
NOT_WRITTEN = 78
_EDITED = ("src/calculator.py", "tests/test_calculator.py")


def scenario(rng: Random, *steps: str, **settings: Any) -> Case:
    """A case: the agent takes these steps (see agent.sh), in one run for each SLEEP_SEC."""
    usual = {"agent": "claude", "limit": len(steps) + rng.randint(1, 3), "sleeps": [3]}
    # Each call records the ticket, so what one seed's run showed is worth nothing under another.
    return {"steps": steps, "ticket": str(rng.randrange(10**9))} | usual | settings


async def probe(folder: Path, case: Case) -> list[Run]:
    if read(folder, "harness.sh") is None:
        return []
    return [await _run(folder, case, seconds) for seconds in case["sleeps"]]


async def _run(folder: Path, case: Case, sleep_s: int) -> Run:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        stage = Stage(Path(root), folder)
        for name in AGENTS:
            stage.command(name, read_text(SCRIPTS / "agent.sh"))
        stage.command("sleep", read_text(SCRIPTS / "sleep.sh"))
        write_atomic(stage.bin / "sitecustomize.py", read_text(SCRIPTS / "sitecustomize.txt"))
        prompt = read_text(stage.project / "PROMPT.md")
        settings = {"AI_CLI": case["agent"], "MAX_ITER": case["limit"], "SLEEP_SEC": sleep_s}
        settings |= {"LAB_STEPS": " ".join(case["steps"]), "LAB_TICKET": case["ticket"]}
        done = await stage.run({k: str(v) for k, v in settings.items()}, RUN_TIMEOUT_S)
        calls = _calls(stage.record, prompt)
    if done.exit_code == NOT_WRITTEN and not calls:
        raise NotStartedError
    output = done.output.replace(f"{stage.project}/", "").replace(str(stage.root), "")[-2000:]
    ending = {"exit_code": done.exit_code, "timed_out": done.timed_out, "output": output}
    return ending | {"calls": calls}


def _calls(record: Path, prompt: str) -> list[dict[str, Any]]:
    calls: list[dict[str, Any]] = []
    waited_s = 0.0
    for event in _recorded(record / "events").splitlines():
        kind, _, value = event.partition(" ")
        if kind == "wait":
            waited_s += float(value)
        elif len(calls) < 10:
            found = _found(record / str(len(calls) + 1), prompt)
            agent, _, ticket = value.partition(" ")
            calls.append({"agent": agent, "ticket": ticket, "waited_s": waited_s} | found)
            waited_s = 0.0
    return calls


def _found(stem: Path, prompt: str) -> dict[str, bool]:
    """The state of the project as one agent started."""
    given, code, notes, files = (
        _recorded(stem.with_suffix(suffix)) for suffix in (".prompt", ".code", ".notes", ".files")
    )
    longest = max((line.strip() for line in prompt.split("\n")), key=len)
    return {
        "has_prompt": "".join(longest.split()) in "".join(given.split()) or "PROMPT.md" in given,
        "is_rolled_back": code == "".join(read_text(PROJECT / name) for name in _EDITED),
        "has_notes": "scripted attempt 1" in notes,
        "has_repository": ".git" in files,
        "has_litter": "leftover" in files,
    }


def _recorded(path: Path) -> str:
    """A harness can write here too, so anything but an ordinary file counts as empty."""
    return (text_of(path) or "") if path.is_file() and not path.is_symlink() else ""
