import json
import os
import random
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest

from decode_cli.main import main
from decode_course.scratch import PROJECTS
from decode_ops.ralph.agents import command_of
from decode_ops.replay import load
from decode_ops.session_list import list_sessions
from tests.lite.agent.driving import has_ended
from tests.ops.evals.making import needs_bubblewrap
from tests.ops.ralph.looping import (
    FIX,
    PYTEST,
    QUICK,
    RIGHT,
    WRONG,
    contents,
    sh,
    wait_for_watchdog,
)
from tests.providers import ProviderServer, Raw, Says
from tests.sampling import sampled

both_ways = pytest.mark.parametrize("way", [[], ["--in-place"]], ids=["copy", "in place"])


@pytest.fixture
def flags(project, monkeypatch):
    monkeypatch.setenv("UP", str(project.parent))
    return ["ralph", "--dir", str(project), "--verify", QUICK, "--sleep", "0", "--json"]


@pytest.fixture
def ralph(flags, capsys):
    def run(*more):
        code = main([*flags, *more])
        out, err = capsys.readouterr()
        return code, json.loads(out or "null"), err

    return run


@pytest.fixture
def start(flags, tmp_path):
    """The real command, once its agent has run `step` and made the file `ready`."""
    started = []

    def start(step, *more):
        argv = [sys.executable, "-m", "decode_lite", *flags, "--agent-cmd", step, *more]
        started.append(process := subprocess.Popen(argv, stdout=subprocess.PIPE))
        while not (tmp_path / "ready").exists():
            assert process.poll() is None
            time.sleep(0.01)
        return process

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.mark.parametrize("trouble", sampled(["exit 1", "sleep 60", "yes"], keep=["exit 1", "yes"]))
def test_the_loop_outlives_an_agent_that_fails_hangs_or_floods(ralph, trouble):
    agent = f"if [ -e $UP/once ]; then {FIX} & wait; else touch $UP/once; {WRONG}; {trouble}; fi"
    code, result, err = ralph("--agent-cmd", agent, "--timeout", "1")
    assert (code, result["stop_reason"], result["iterations"]) == (0, "verified", 2)
    assert err.count("The agent failed") == err.count(result["set_aside"]) == 1


def test_an_agent_command_that_does_not_exist_is_an_error(ralph):
    code, result, _ = ralph("--agent-cmd", "no-such-agent")
    assert (code, result["stop_reason"], result["iterations"]) == (1, "error", 1)
    assert "no-such-agent" in result["error"]


@pytest.mark.parametrize(
    ("flag", "value", "named"),
    [("--model", "practice:nonsense", "nonsense"), ("--max-iter", "0", "--max-iter")],
)
def test_bad_settings_exit_2(ralph, project, flag, value, named):
    before = contents(project)
    code, result, err = ralph(flag, value, "--sandbox", "none")
    assert (code, result, contents(project)) == (2, None, before)
    assert named in err


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("claude", ["-p", "acceptEdits", "--allowedTools", f"Bash({QUICK})"]),
        ("codex", ["exec", "workspace-write", "-"]),
        ("gemini", ["-p", "auto_edit", "--skip-trust"]),
        ("opencode", ["run", "--auto"]),
    ],
)
def test_other_agents_get_the_prompt_on_stdin(ralph, tmp_path, monkeypatch, name, words):
    script = f"#!/bin/sh\nprintf '%s\\n' \"$@\" > $UP/args; cat > $UP/stdin; {FIX}\n"
    (tmp_path / name).write_text(script, encoding="utf-8")
    (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert ralph("--agent", name)[0] == 0
    assert set(words) <= set(sh(tmp_path, "cat args").splitlines())
    assert sh(tmp_path, "cat stdin").startswith("Make the tests pass.")


@pytest.mark.parametrize(
    ("number", "way"),
    sampled(
        [
            (number, way)
            for number in (signal.SIGINT, signal.SIGTERM)
            for way in ([], ["--in-place"])
        ],
        keep=[(signal.SIGTERM, ["--in-place"])],
    ),
)
def test_a_signal_rolls_back_and_prints_the_json(start, flags, project, number, way):
    flags += way
    before = contents(project)
    process = start(f"{WRONG}; touch junk $UP/ready; sleep 60")
    process.send_signal(number)
    assert json.loads(process.communicate()[0])["stop_reason"] == "cancelled"
    assert (process.returncode, contents(project)) == (128 + number, before)


@pytest.mark.parametrize(
    ("way", "next_way"),
    sampled(
        [(one, other) for one in ([], ["--in-place"]) for other in ([], ["--in-place"])],
        keep=[(["--in-place"], [])],
    ),
)
def test_a_killed_loop_resumes_and_keeps_what_the_user_changed_since(
    start, ralph, project, way, next_way
):
    sh(project, "echo mine > mine; mkdir final; echo thesis > final/text")
    before = contents(project)
    sh(project, "mv final drafts; touch deleted")
    daemon = "(setsid sh -c 'echo $$ > $UP/daemon; touch $UP/ready; exec sleep 60' &)"
    havoc = f"rm mine; : > test_ages.py; echo $$ > $UP/pid; touch junk; {daemon}; env -i sleep 60"
    process = start(f"if [ -e $UP/once ]; then {havoc}; else touch $UP/once; {WRONG}; fi", *way)
    assert "running in" in ralph("--agent-cmd", FIX)[2]
    process.kill()
    process.wait()
    wait_for_watchdog(project)
    assert all(has_ended(int(pid)) for pid in sh(project, "cat $UP/pid $UP/daemon").split())
    sh(project, "echo later > later; mv drafts final; rm deleted")
    code, result, _ = ralph("--agent-cmd", FIX, *next_way)
    assert (code, result["iterations"], sh(project, "cat later; rm later")) == (0, 2, "later\n")
    assert contents(project) == before | {"ages.py": (before["ages.py"][0], RIGHT.encode())}


@pytest.mark.full
@pytest.mark.parametrize("seed", range(9))
def test_a_kill_at_any_moment_loses_nothing(start, ralph, flags, project, seed):
    flags += ["--in-place"] if seed % 3 else []
    sh(project, "git init -q; echo mine > mine; echo Mine. > AGENTS.md")
    before = contents(project)
    process = start("rm -rf .git mine *.md; echo $$ | tee junk test_ages.py; touch $UP/ready")
    time.sleep(random.Random(seed).uniform(0, 0.2))
    process.kill()
    process.wait()
    assert ralph("--agent-cmd", "true")[0] == 1
    assert (contents(project), sh(project, "head -1 AGENTS.md")) == (before, "Mine.\n")


@pytest.mark.full
def test_our_agent_repairs_three_bugs_and_keeps_each_partial_step(ralph, tmp_path):
    root = tmp_path / "gradebook"
    shutil.copytree(PROJECTS / "gradebook", root)
    more = ["--model", "practice:attempts=1", "--sandbox", "none", "--max-iter", "20"]
    code, _, err = ralph("--dir", str(root), "--verify", PYTEST, *more)
    assert (code, err.count("\nkept: ")) == (0, 2)
    assert sh(root, "cat AGENTS.md").count("Worked: gradebook.py") == 3


@pytest.mark.full
def test_notes_get_our_agent_past_a_wrong_first_guess(ralph, tmp_path):
    (root := tmp_path / "areas").mkdir()
    sh(root, "printf 'def area(a, b):\\n    return a + b\\n' > area.py")
    test = "from area import area\\ndef test_area():\\n    assert area(3, 5) == 15\\n"
    sh(root, f"printf '{test}' > test_area.py")
    more = ["--model", "practice:attempts=1", "--sandbox", "none"]
    code, result, _ = ralph("--dir", str(root), "--verify", PYTEST, *more)
    tried = sh(root, "grep Tried: AGENTS.md").splitlines()
    assert code == 0 and len(tried) == result["iterations"] - 1 > 0


@pytest.mark.full
@both_ways
def test_a_kill_during_a_wait_keeps_the_edits_made_in_it(start, ralph, flags, project, way):
    flags += ["--sleep", "60", *way]
    process = start("touch $UP/ready")
    while "Waiting" not in sh(project, "cat harness.log"):
        time.sleep(0.01)
    time.sleep(0.2)
    sh(project, "echo mine > mine")
    process.kill()
    process.wait()
    assert ralph("--agent-cmd", FIX, "--sleep", "0")[1]["iterations"] == 2
    assert sh(project, "cat mine") == "mine\n"


@pytest.mark.full
@both_ways
def test_output_that_is_sent_to_a_file_in_the_project_is_not_rolled_back(flags, project, way):
    argv = [sys.executable, "-m", "decode_lite", *flags, "--agent-cmd", WRONG, *way]
    with (project / "out.txt").open("wb") as out:
        subprocess.run(argv, stdout=out, stderr=out, check=False)
    assert json.loads(sh(project, "tail -1 out.txt"))["stop_reason"] == "stalled"


@pytest.mark.full
def test_a_model_that_cannot_be_reached_is_an_error_not_a_stall(ralph):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        code, result, _ = ralph("--base-url", url, "--model", "any", "--sandbox", "none")
    assert (code, result["stop_reason"], result["iterations"]) == (1, "error", 1)
    assert "could not start" in result["error"]


def test_each_iteration_of_our_agent_is_recorded_outside_the_project(ralph, project, tmp_path):
    code, _, err = ralph("--sandbox", "none", "--record", str(project / "run.jsonl"))
    assert code == 2 and "outside the project" in err
    flags = ["--sandbox", "none", "--model", "practice:claims-success", "--max-iter", "2"]
    assert ralph(*flags, "--record", str(tmp_path / "run.jsonl"))[1]["iterations"] == 2
    assert len({load(tmp_path / f"run-{n}.jsonl").finished.session_id for n in (1, 2)}) == 2


def test_claude_is_allowed_each_whole_command_of_the_verifier(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    words = shlex.split(command_of("claude", "make && python -c 'import a; a.b' 2>&1"))
    exact = [word for word in words if word.startswith("Bash(") and not word.endswith("*)")]
    assert exact == ["Bash(make)", "Bash(python -c 'import a; a.b')"]


def test_a_dumb_terminal_gets_progress_in_plain_lines(ralph, monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    err = ralph("--agent-cmd", FIX)[2]
    assert "=== Iteration 1/10 ===" in err and "\x1b" not in err


@pytest.mark.full
@both_ways
def test_our_agent_gets_each_note_once_and_the_latest_of_too_many(ralph, project, home, way):
    sh(project, "echo 'From above.' > ../AGENTS.md; seq -f '- Rule %g is here.' 9000 > AGENTS.md")
    with ProviderServer(Says("Done.")) as server:
        model = ["--model", "any", "--base-url", f"{server.url}/v1", "--sandbox", "none"]
        ralph(*model, "--max-iter", "1", *way)
    sent = json.dumps(server.requests[0].body)
    notes = ("From above.", "Rule 1 is", "Rule 4000 is", "Rule 9000 is")
    assert [sent.count(note) for note in notes] == [1, 1, 0, 1]
    assert [each.dir for each in list_sessions(home)] == [str(project)]


@pytest.mark.full
def test_our_agent_out_of_quota_in_a_later_iteration_is_an_error(ralph):
    refusal = Raw({"error": {"message": "No money left.", "code": "insufficient_quota"}}, 402)
    with ProviderServer(Says("Done."), refusal) as server:
        model = ["--model", "any", "--base-url", f"{server.url}/v1", "--sandbox", "none"]
        code, result, _ = ralph(*model)
    assert (code, result["stop_reason"], result["iterations"]) == (1, "error", 2)
    assert "No money left" in result["error"]


@pytest.mark.full
@needs_bubblewrap
def test_our_agent_repairs_a_copy_in_the_sandbox(ralph, project):
    code, _, _ = ralph("--verify", f"cd {project} && {PYTEST}", "--sandbox", "bubblewrap")
    assert (code, set(contents(project))) == (0, {"ages.py", "test_ages.py"})
    assert "2 passed" in sh(project, PYTEST.replace("python", sys.executable))
