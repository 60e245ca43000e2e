"""An agent made of a learner's own parts, with the masters standing for a solved course."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from decode_cli.options import parts_from
from decode_course.install import install
from decode_lite.base.errors import UsageError
from decode_ops.evals.task import BENCHMARK, find_tasks
from decode_ops.learner_parts import PARTS

ROOT = Path(__file__).parents[2]


@pytest.fixture
def work(tmp_path):
    install(ROOT, tmp_path / "work", update=False)
    return tmp_path / "work"


def solve(work, pattern="*.ipynb"):
    for master in (ROOT / "solutions").glob(pattern):
        shutil.copy(master, work / "notebooks")


def scores(*flags):
    argv = [sys.executable, "-m", "decode_lite", "eval", "--json", *map(str, flags)]
    done = subprocess.run(argv, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    trials = json.loads(done.stdout)["trials"]
    return {trial["task"]: (trial["reward"], trial["exit_reason"]) for trial in trials}


def test_a_solved_course_gives_every_part(work, capsys):
    solve(work)
    parts = parts_from([work])
    assert parts.keys() == PARTS.keys()
    assert not any(parts[name] is part.ours for name, part in PARTS.items())
    assert capsys.readouterr().err.endswith("Every part is yours.\n")


@pytest.mark.parametrize("folder", [".", "notebooks"])
def test_a_course_in_progress_says_which_parts_are_still_ours(work, capsys, folder):
    solve(work, "01-*.ipynb")
    assert list(parts_from([work / folder])) == ["dispatch", "stop_reason"]
    assert "Still ours: replace_once, cap_output," in capsys.readouterr().err


def test_a_folder_with_no_part_is_refused(work, tmp_path):
    with pytest.raises(UsageError, match="Solve one"):
        parts_from([work])
    with pytest.raises(UsageError, match="none of the course's notebooks"):
        parts_from([tmp_path])


@pytest.mark.full
@pytest.mark.parametrize("flags", [[], ["--context-window", 6000]], ids=["roomy", "compacting"])
def test_a_solved_course_scores_on_the_benchmark_as_our_agent_does(work, flags):
    solve(work)
    ours = scores(*flags)
    assert len(ours) == len(find_tasks(BENCHMARK)) and any(reward for reward, _ in ours.values())
    assert scores(*flags, "--parts", work) == ours


@pytest.mark.full
def test_a_wrong_part_in_the_course_folder_costs_the_score(work):
    solve(work)
    task, notebook = BENCHMARK / "free-shipping", next(work.glob("notebooks/02-*.ipynb"))
    assert scores(task, "--parts", work)["free-shipping"][0] == 1
    text = notebook.read_text(encoding="utf-8")
    notebook.write_text(text.replace("return text.replace(old, new)", "return text"), "utf-8")
    assert scores(task, "--parts", work)["free-shipping"][0] == 0
