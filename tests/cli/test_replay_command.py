import json
import signal
import subprocess
import sys

import pytest

from decode_cli.main import main
from decode_ops.replay import load

HOST = ["--sandbox", "none"]


@pytest.fixture
def command(project, monkeypatch, capsys):
    monkeypatch.chdir(project)

    def run(*argv):
        code = main(list(argv))
        return (code, *capsys.readouterr())

    return run


def test_a_failed_run_is_replayed_forked_compared_and_exported(command):
    failing = [
        "Make the tests pass.",
        "--yes",
        "--model",
        "practice:repeats",
        "--max-requests",
        "3",
    ]
    code, ran, _ = command("run", *failing, "--record", "bad.jsonl", "--json")
    assert code == 1
    assert command("replay", "bad.jsonl", "--json")[:2] == (0, ran)
    assert "request 2\n" in command("replay", "bad.jsonl")[1]
    forking = [
        "--from",
        "2",
        "--model",
        "practice",
        "--max-requests",
        "20",
        "--record",
        "good.jsonl",
        *HOST,
    ]
    assert command("replay", "bad.jsonl", *forking)[0] == 0
    assert "age >= 18" in load("good.jsonl").files()["ages.py"].content
    rows = json.loads(command("replay", "bad.jsonl", "--compare", "good.jsonl", "--json")[1])
    assert (rows["requests"][0]["same"], rows["requests"][-1]["same"]) == (True, False)
    assert "request_limit" in command("replay", "bad.jsonl", "--compare", "good.jsonl")[1]
    assert command("replay", "good.jsonl", "--atif", "out.json")[0] == 0
    assert command("replay", "good.jsonl", "--atif", "ages.py")[0] == 2
    assert command("replay", "good.jsonl", "--as-case", "case.yaml")[0] == 0
    assert command("regress", "case.yaml", *HOST)[0] == 0


def test_a_rerun_exits_with_1_when_a_part_changes_the_run(command, tmp_path):
    command("run", "Make the tests pass.", "--record", "run.jsonl")
    assert command("replay", "run.jsonl", "--rerun", *HOST)[0] == 0
    (parts := tmp_path / "parts.py").write_text("def cap_output(text, a, b):\n    return 'cut'\n")
    code, out, _ = command("replay", "run.jsonl", "--rerun", "--parts", str(parts), *HOST)
    assert (code, "Diverged at request 1" in out, "cut" in out) == (1, True, True)
    command("replay", "run.jsonl", "--as-case", "case.json")
    assert command("regress", "case.json", *HOST)[0] == 0
    parts.write_text("def decide(call, rules, mode):\n    return 'allow'\n")
    assert command("regress", "case.json", "--parts", str(parts), *HOST)[0] == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--model", "practice"], "Add --from N"),
        (["--from", "0"], "no request 0"),
        (["--from", "1", "--dir", "."], "not an empty folder"),
        (["--from", "1", "--record", "run.jsonl"], "would replace"),
        (["--from", "1", "--record", "ages.py"], "not a recording"),
        (["--compare", "absent"], "cannot be read"),
    ],
)
def test_bad_usage_is_explained(command, flags, words):
    command("run", "Hello.", "--record", "run.jsonl")
    code, _, said = command("replay", "run.jsonl", *flags)
    assert (code, words in said) == (2, True)


def test_a_chat_that_is_ended_by_a_signal_leaves_its_recording(project, tmp_path):
    file = tmp_path / "chat.jsonl"
    argv = [sys.executable, "-m", "decode_lite", "chat", "--record", file]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(argv, cwd=project, **pipes) as chat:
        print("Hello there.", file=chat.stdin, flush=True)
        next(line for line in chat.stdout if "request" in line)
        chat.send_signal(signal.SIGTERM)
        assert chat.wait(60) == 143
    assert load(file).turns[0].prompt == "Hello there."
