import json
import re
import signal
import subprocess
import sys
from urllib.parse import unquote

import pytest

from decode_cli.main import main
from decode_ops.evals import evaluate
from decode_ops.jobs import JobFailed
from tests.ops.evals.making import make_task, needs_bubblewrap
from tests.providers import ProviderServer, Raw, Says

pytestmark = needs_bubblewrap
KEY = "sk-only-for-this-test"


@pytest.fixture
def ran(monkeypatch):
    """Runs jobs in this process, which has imported pydantic-ai already, and lists them."""
    names = []

    def here(function, jobs, workers, scheduler):
        for job in jobs:
            names.append((job.task.name, job.number))
            yield job, function(job)

    monkeypatch.setattr(evaluate, "run_jobs", here)
    return names


@pytest.fixture
def score(tmp_path, capsys):
    make_task(tmp_path / "tasks/greet")

    def run(*flags, out="out", exit_code=0):
        argv = ["eval", tmp_path / "tasks", "--out", tmp_path / out, "--json", *flags]
        assert main(list(map(str, argv))) == exit_code
        printed = capsys.readouterr()
        return printed.err if exit_code == 2 else json.loads(printed.out)

    return run


def test_a_folder_is_scored_on_the_pool_and_reported(tmp_path, score):
    make_task(tmp_path / "tasks/<b> #1", {"tests/test.sh": "echo '<script>'"})
    results = score("--agent", "oracle", "--repeat", 2, "--jobs", 2)
    assert [trial["reward"] for trial in results["trials"]] == [None, None, 1, 1]
    assert results["summary"]["statuses"] == {"no_reward": 2, "passed": 2}
    assert results == json.loads((tmp_path / "out/results.json").read_bytes())
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    links = re.findall(r'href="(trials/[^"#]*)"', report)
    pages = [(tmp_path / "out" / unquote(link)).read_text(encoding="utf-8") for link in links]
    assert len(pages) == 4 and "&lt;script&gt;" in pages[0] and "<b>" not in report


def test_the_same_out_runs_only_what_is_missing_and_mixes_nothing(tmp_path, score, ran):
    score("--agent", "oracle")
    assert len(score("--agent", "oracle", "--repeat", 2)["trials"]) == 2
    assert ran == [("greet", 1), ("greet", 2)]
    assert 'agent was "oracle"' in score("--agent", "nothing", exit_code=2)
    make_task(tmp_path / "tasks/greet", {"instruction.md": "Something else."})
    assert "greet has changed" in score("--agent", "oracle", exit_code=2)
    assert len(ran) == 2


def test_a_comparison_tells_a_difference_from_noise(tmp_path, score, ran):
    score("--agent", "nothing", out="one")
    assert not score("--agent", "oracle", "--compare", tmp_path / "one")["comparison"][
        "more_than_noise"
    ]
    for name in "abcde":
        make_task(tmp_path / "tasks" / name)
    score("--agent", "nothing", out="one")
    paired = score("--agent", "oracle", "--compare", tmp_path / "one")["comparison"]
    assert (paired["difference"], paired["better"], paired["more_than_noise"]) == (1, 6, True)


def test_a_served_model_is_tried_again_after_an_error_and_its_key_is_not_kept(tmp_path, score, ran):
    solve = Says(calls=[("write", {"path": "/app/word.txt", "content": "hello"})])
    with ProviderServer(Raw({"error": f"bad {KEY}"}, 401), solve, Says(f"Done, {KEY}.")) as server:
        flags = ["--model", "any", "--base-url", f"{server.url}/v1", "--api-key", KEY]
        first, second = (score(*flags)["trials"][0] for _ in range(2))
    assert (first["status"], first["reward"]) == ("model_error", None)
    assert (second["reward"], second["requests"], second["input_tokens"]) == (1, 2, 200)
    stored = b"".join(p.read_bytes() for p in (tmp_path / "out").rglob("*") if p.is_file())
    assert b"Done, [key]." in stored and KEY.encode() not in stored


def test_repeats_are_seeded_and_use_the_learners_parts(tmp_path, score, ran):
    mine = tmp_path / "mine.py"
    mine.write_text(
        "def stop_reason(*args):\n    print('Mine.')\n    return 'request_limit'\n",
        encoding="utf-8",
    )
    trials = score("--repeat", 2, "--parts", mine)["trials"]
    assert [trial["model"] for trial in trials] == ["practice:seed=1", "practice:seed=2"]
    assert {(trial["exit_reason"], trial["requests"]) for trial in trials} == {("request_limit", 0)}
    assert "parts was" in score("--repeat", 2, exit_code=2)


@pytest.mark.parametrize(
    "flags",
    [
        ("--repeat", 0),
        ("--jobs", 0),
        ("--compare", "absent"),
        ("--model", "practice:odd"),
        ("--sandbox", "docker"),
        ("--sandbox", "modal"),
    ],
)
def test_bad_settings_are_exit_2_and_leave_the_folder_usable(score, ran, flags):
    assert str(flags[1]).split(":")[-1] in score(*flags, exit_code=2).lower()
    assert score("--agent", "oracle")["summary"]["passed"] == 1


def test_a_worker_that_dies_is_exit_1_and_no_zero(score, monkeypatch):
    def dying(function, jobs, workers, scheduler):
        return ((job, JobFailed("its process died")) for job in jobs)

    monkeypatch.setattr(evaluate, "run_jobs", dying)
    (trial,) = score(exit_code=1)["trials"]
    assert (trial["status"], trial["reward"]) == ("crashed", None)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_finished_trials(tmp_path, score, ran, number):
    make_task(tmp_path / "tasks/slow", {"solution/solve.sh": "sleep 60"})
    argv = [sys.executable, "-m", "decode_lite", "eval", tmp_path / "tasks", "--agent=oracle"]
    argv += ["--jobs=1", "--out", tmp_path / "out"]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as process:
        assert "greet #1: passed" in process.stderr.readline()
        process.send_signal(number)
        said = process.stderr.read()
    assert process.returncode == 128 + number and "Stopped after 1 of 2" in said
    make_task(tmp_path / "tasks/slow")
    assert score("--agent", "oracle")["summary"]["passed"] == 2 and ran == [("slow", 1)]


@pytest.mark.full
def test_a_cluster_needs_none_of_our_files(tmp_path, score, monkeypatch):
    from distributed import LocalCluster

    def after_moving_the_tasks(*args, run_jobs=evaluate.run_jobs):
        (tmp_path / "tasks").rename(tmp_path / "moved")
        return run_jobs(*args)

    monkeypatch.setattr(evaluate, "run_jobs", after_moving_the_tasks)
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        results = score("--agent=oracle", "--repeat=3", "--scheduler", cluster.scheduler_address)
    assert results["summary"]["passed"] == 3


def test_each_trial_can_be_recorded_and_replayed(score, ran, tmp_path, capsys):
    trials = score("--repeat", 2, "--record", tmp_path / "run.jsonl")["trials"]
    for number, trial in enumerate(trials, 1):
        assert main(["replay", str(tmp_path / f"run-greet-{number}.jsonl"), "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["requests"] == trial["requests"] > 0
    refused = score("--agent", "oracle", "--record", tmp_path / "run.jsonl", exit_code=2)
    assert "Drop --agent" in refused
