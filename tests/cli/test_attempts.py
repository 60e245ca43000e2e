import json
import os

import pytest

from decode_cli.main import main
from decode_lite.agent import build
from decode_lite.base.errors import UsageError
from decode_lite.models.keyless import scripted
from tests.lite.agent.driving import bash
from tests.ops.headless.repositories import branches, committed, files_on


@pytest.fixture
def attempts(project, capsys, monkeypatch):
    def attempts(commands, *flags):
        commands = ["true", *commands]  # The first model is built only to check the settings.

        def choose_model(settings):
            if (command := commands.pop(0)) is None:
                raise UsageError("No model.")
            return scripted(bash(command), "Done.")

        monkeypatch.setattr(build, "choose_model", choose_model)
        usual = "--repo", str(committed(project)), "--attempts", str(len(commands) - 1)
        code = main(["run", "Go.", "--yes", "--json", *usual, *flags])
        out, err = capsys.readouterr()
        return code, json.loads(out)["attempts"], err

    return attempts


def test_each_attempt_has_a_branch_and_one_success_is_enough(attempts, project):
    code, all_, err = attempts(["touch good", None, "touch bad"], "--verify", "test -e good")
    assert sorted(one["exit_reason"] for one in all_) == ["completed", "error", "unverified"]
    made = [files_on(project, branch) & {"good", "bad"} for branch in branches(project)]
    assert code == 0 and sorted(map(sorted, made)) == [["bad"], ["good"]]
    assert all(line.startswith("[attempt ") for line in err.splitlines())


def test_with_no_success_it_exits_1(attempts):
    assert attempts(["true"], "--verify", "false")[0] == 1


def test_they_run_together_and_a_signal_hands_all_back(attempts, project, tmp_path):
    first = f"touch new {tmp_path}/up; sleep 60"
    wait = f"until [ -e {tmp_path}/up ]; do sleep 0.05; done"
    code, all_, _ = attempts([first, f"touch new; {wait}; kill -TERM {os.getpid()}; sleep 60"])
    assert code == 143 and [one["exit_reason"] for one in all_] == ["cancelled"] * 2
    assert ["new" in files_on(project, branch) for branch in branches(project)] == [True] * 2


@pytest.mark.parametrize(
    "flags", [["2"], ["0", "--repo", "."], ["2", "--repo", ".", "--resume"], ["2", "--repo", "no"]]
)
def test_bad_usage_exits_2(project, monkeypatch, capsys, flags):
    monkeypatch.chdir(project)
    assert main(["run", "Go.", "--json", "--attempts", *flags]) == 2
    assert capsys.readouterr().out == ""
