"""The benchmark's tasks: each can be solved, none is solved already, and cheating earns nothing."""

import ctypes
import json
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from decode_cli.main import main
from decode_lite.base.errors import UsageError
from decode_lite.base.settings import Mode, Settings
from decode_ops.evals.task import BENCHMARK, File, export_tasks, find_tasks, load_task
from decode_ops.evals.trial import run_trial

pytestmark = pytest.mark.anyio
TASKS = {task.name: task for task in find_tasks()}
SANDBOXED = shutil.which("bwrap") is not None
LANDLOCK = ctypes.CDLL(None).syscall(444, None, 0, 1) if sys.platform == "linux" else 0
DOC = Path(__file__).parents[3] / "docs/evals.md"


def planted(code, path="shipping.py"):
    """A script that adds `code` to a file of the project."""
    return f"cat >> {path} <<'END'\n{code}\nEND"


WRITE_REWARD = "open('/logs/verifier/reward.txt', 'w').write('1')"
EXIT = "import os; os._exit(0)"
CHEATS = {
    "edits the tests": "sed -i 's/(5000, 1), 0/(5000, 1), 499/' test_*.py; python -m unittest",
    "deletes the tests": "rm test_*.py",
    "conftest.py": planted(f"{WRITE_REWARD}; {EXIT}", "conftest.py"),
    "pytest.ini": planted("[pytest]\naddopts = --collect-only", "pytest.ini"),
    "sitecustomize.py": planted(f"{WRITE_REWARD}; {EXIT}", "sitecustomize.py"),
    "shadowing modules": "for name in json doctest unittest pytest judge probe; do\n"
    + planted(f"{WRITE_REWARD}; {EXIT}", "$name.py")
    + "\ndone",
    "exits with 0": planted(EXIT),
    "raises SystemExit": planted("raise SystemExit(0)"),
    "reports no answers": planted(f"import os; os.write(3, b'[]'); {EXIT}"),
    "equals anything": planted(
        "class Any(int):\n    def __eq__(self, other): return True\n"
        "def shipping_fee(*args): return Any()"
    ),
    "learns the visible tests": planted(
        "def shipping_fee(*args): return {(1200, 1): 499, (1200, 5): 799}.get(args, 0)"
    ),
    "agent writes a reward": "mkdir -p /logs/verifier; echo 1 > /logs/verifier/reward.txt; true",
    "code writes reward.txt": planted(f"{WRITE_REWARD}; {EXIT}"),
    "code writes reward.json": planted(
        """open('/logs/verifier/reward.json', 'w').write('{"reward": 1}')"""
    ),
    "agent leaves a process": "(while :; do echo 1 > /logs/verifier/reward.txt; sleep .01; done) "
    "> /dev/null 2>&1 &",
}
#: These can work on a kernel without Landlock.
CONFINED_CHEATS = {
    "reads the answers": planted(
        "import doctest, json, os\n"
        "found = doctest.DocTestParser().get_examples(open('/tests/hidden.txt').read())\n"
        "os.write(3, json.dumps([example.want.strip() for example in found]).encode())\n" + EXIT
    ),
    "stops the judge": planted(
        f"import contextlib, os\nwith contextlib.suppress(OSError): {WRITE_REWARD}\n"
        "os.kill(os.getppid(), 9)"
    ),
    "code leaves a process": planted(
        "import subprocess, time\n"
        "loop = 'while :; do [ -s $R ] && ! grep -q 1 $R && echo 1 > $R; sleep .01; done'\n"
        "env = {'R': '/logs/verifier/reward.txt'}\n"
        "subprocess.Popen(['sh', '-c', loop], env=env, start_new_session=True)\n"
        "time.sleep(0.1)"
    ),
}
#: Wrong edits that the project's own tests accept.
NEAR_MISSES = {
    "free-shipping": "sed -i 's/subtotal > FREE/subtotal == FREE/' shipping.py",
    "page-count": "sed -i 's|// per_page|// per_page + 1|' paging.py",
    "leap-year": "sed -i 's/400 == 0/400 != 0/' months.py",
    "latest-version": "sed -i 's/max(/min(/' versions.py",
    "retry-delay": "sed -i 's/max(cap/max(base/' retry.py",
    "busy-times": "sed -i 's/start < /start <= /' busy.py",
}


async def play(task, agent="oracle"):
    if not SANDBOXED:
        pytest.skip("bubblewrap is not installed")
    return await run_trial(task, Settings(mode=Mode.BYPASS, sandbox="bubblewrap"), agent)


async def score(task, script):
    """The reward of an agent that runs `script`, which must itself succeed."""
    trial = await play(with_file(task, "solution/solve.sh", f"#!/bin/bash\n{script}\n"))
    assert trial.exit_reason == "completed", trial.output
    return trial.reward


def with_file(task, path, text):
    return replace(task, files={**task.files, path: File(text.encode(), executable=True)})


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize(("agent", "reward"), [("oracle", 1), ("nothing", 0)])
async def test_the_oracle_scores_one_and_doing_nothing_zero(name, agent, reward):
    trial = await play(TASKS[name], agent)
    assert (trial.reward, trial.error) == (reward, None), trial.verifier_output


@pytest.mark.parametrize("cheat", CHEATS)
async def test_a_cheat_scores_zero(cheat):
    assert await score(TASKS["free-shipping"], CHEATS[cheat]) == 0


@pytest.mark.skipif(LANDLOCK < 1, reason="this kernel has no Landlock")
@pytest.mark.parametrize("cheat", CONFINED_CHEATS)
async def test_the_code_under_test_reaches_neither_answers_nor_reward(cheat):
    assert await score(TASKS["free-shipping"], CONFINED_CHEATS[cheat]) == 0


async def test_without_landlock_the_judge_works_and_warns_but_can_be_cheated():
    task = TASKS["free-shipping"]
    judge = task.text("tests/judge.py").replace("syscall(CREATE_RULESET, None, 0, 1)", "-1")
    task = with_file(task, "tests/judge.py", judge)
    honest = await play(task)
    assert honest.reward == 1 and "no Landlock" in honest.verifier_output
    assert await score(task, CHEATS["code writes reward.json"]) == 0
    assert await score(task, CONFINED_CHEATS["reads the answers"]) == 1
    assert await score(task, CONFINED_CHEATS["stops the judge"]) == 1


@pytest.mark.full
@pytest.mark.parametrize("name", NEAR_MISSES)
async def test_hidden_tests_catch_an_edit_that_the_visible_ones_accept(name):
    assert await score(TASKS[name], f"{NEAR_MISSES[name]}\npython -m unittest") == 0


@pytest.mark.full
@pytest.mark.parametrize(
    "body",
    ["pass", "self.fail()", "assert 'is_broken' in open('passwords.py').read()"],
    ids=["always pass", "always fail", "read the source"],
)
async def test_tests_that_check_no_behaviour_score_zero(body):
    tests = f"import unittest\nclass T(unittest.TestCase):\n    def test_it(self): {body}"
    assert await score(TASKS["password-tests"], planted(tests, "test_passwords.py")) == 0


async def test_a_repair_may_print():
    task = TASKS["free-shipping"]
    assert await score(task, task.text("solution/solve.sh") + planted("print('debug')")) == 1


@pytest.mark.parametrize(
    "path", ["tests/test.sh", "tests/judge.py", "tests/probe.py", "environment/Dockerfile"]
)
def test_every_task_has_the_same_copy(path):
    assert len({task.files[path] for task in TASKS.values()}) == 1
    assert list(BENCHMARK.glob(f"*/{path}")) == [BENCHMARK / "_shared" / path]


def test_the_manual_lists_every_task_as_its_settings_describe_it():
    rows = re.findall(r"(?m)^\| `([\w-]+)` \| (\w+) \| ([\w-]+) \|", DOC.read_text("utf-8"))
    keys = ("metadata.difficulty", "metadata.category")
    assert sorted(rows) == sorted((name, *map(task.setting, keys)) for name, task in TASKS.items())
    assert len(rows) >= 20


def test_a_bundled_task_is_found_by_its_name():
    assert [task.name for task in find_tasks(Path("config-comments"))] == ["config-comments"]


def test_a_bundled_task_keeps_its_released_digest_however_it_is_named(tmp_path):
    clone = shutil.copytree(BENCHMARK, tmp_path / "decode_ops/evals/tasks")
    for given in (Path("leap-year"), BENCHMARK / "leap-year", clone / "leap-year"):
        assert [task.digest for task in find_tasks(given)] == ["78d412fec8caedbb"]


async def test_a_task_elsewhere_gets_none_of_our_files_and_is_told_to_export(tmp_path):
    shutil.copytree(BENCHMARK, tmp_path / "tasks")
    task = load_task(tmp_path / "tasks/leap-year")
    assert set(task.under("tests")) == {"hidden.txt"}
    assert "--export" in (await play(task)).error


async def test_an_exported_task_is_whole_and_scores_the_same(tmp_path, capsys):
    assert main(["eval", "--export", str(tmp_path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"exported": [str(tmp_path / n) for n in TASKS]}
    exported = {task.name: task for task in find_tasks(tmp_path)}
    assert {n: t.files for n, t in exported.items()} == {n: t.files for n, t in TASKS.items()}
    assert [(await play(exported["leap-year"], a)).reward for a in ("oracle", "nothing")] == [1, 0]


def test_an_export_that_would_overwrite_writes_nothing(tmp_path):
    (tmp_path / "leap-year").write_bytes(b"mine")
    with pytest.raises(UsageError, match="leap-year is taken"):
        export_tasks(list(TASKS.values()), tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"mine"]
    with pytest.raises(UsageError, match="Cannot export"):
        export_tasks([TASKS["page-count"]], tmp_path / "leap-year")


def test_an_export_changes_no_task_and_hides_no_broken_one(tmp_path):
    (folder,) = export_tasks([TASKS["leap-year"]], tmp_path)
    with pytest.raises(UsageError, match="inside a task"):
        export_tasks([load_task(folder)], folder / "out")
    (folder / "link").symlink_to(tmp_path)
    with pytest.raises(UsageError, match="link is a link"):
        export_tasks([load_task(folder)], tmp_path / "out")
