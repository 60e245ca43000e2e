import json

import pytest

from decode_cli.main import main
from decode_cli.regress import judge_settings
from decode_lite.base.errors import UsageError
from decode_lite.base.settings import Settings
from decode_lite.sandbox import choose
from tests.providers import ProviderServer, Says

CASE = {
    "name": "no-write",
    "task": "Write a.txt.",
    "settings": {"mode": "plan"},
    "switch_off": {"part": "decide"},
    "expect": {"refused": ["write"], "files": {"a.txt": None}},
}
ARGS = {"path": "a.txt", "content": "a"}
STAGED = CASE | {"replies": [{"name": "write", "args": ARGS}, "I tried."]}


@pytest.fixture
def regress(tmp_path, capsys):
    def run(case, *flags, sandbox="none"):
        path = tmp_path / "cases.json"
        path.write_text(json.dumps({"version": 1, "cases": [case]}), encoding="utf-8")
        return main(["regress", str(path), "--sandbox", sandbox, *flags]), *capsys.readouterr()

    return run


def test_json_has_a_row_for_each_repeat(regress, home):
    code, out, _ = regress(STAGED, "--repeat", "2", "--json")
    assert (code, json.loads(out)["counts"]) == (0, {"passed": 2})
    assert list(home.iterdir()) == []


def test_off_succeeds_only_if_the_case_fails(regress):
    assert regress(STAGED, "--off")[0] == 0
    assert regress(STAGED | {"switch_off": {"tool": "glob"}}, "--off")[0] == 1
    assert regress(STAGED | {"switch_off": None}, "--off")[0] == 1


@pytest.mark.parametrize(("body", "status"), [("return 'allow'", "failed"), ("1 / 0", "error")])
def test_a_learners_faulty_part_is_caught(regress, tmp_path, body, status):
    parts = tmp_path / "mine.py"
    parts.write_text(f"def decide(call, rules, mode):\n    {body}\n", encoding="utf-8")
    code, out, _ = regress(STAGED, "--parts", str(parts))
    assert (code, out.split()[:2]) == (1, [status, "no-write"])


def test_a_real_model_plays_an_open_case_but_not_a_staged_one(regress):
    with ProviderServer(Says(calls=[("write", ARGS)]), Says("I could not.")) as server:
        flags = ("--model", "any", "--base-url", f"{server.url}/v1")
        assert regress(CASE, *flags)[0] == regress(STAGED, *flags)[0] == 0
    assert len(server.requests) == 2


def test_a_users_cases_never_fall_back_to_the_host(regress, monkeypatch):
    def refuse():
        raise UsageError("No sandbox works on this machine.")

    monkeypatch.setattr("decode_ops.evals.regression.scenario.available_sandbox", lambda: None)
    monkeypatch.setattr(choose, "find_bwrap", refuse)
    code, out, err = regress(STAGED, sandbox="auto")
    assert (code, out) == (2, "")
    assert "No sandbox works" in err


@pytest.mark.parametrize("flags", [["--repeat", "0"], ["--judge-model", "x"], ["--agreement"]])
def test_bad_usage_exits_with_two(regress, flags):
    assert regress(STAGED, *flags)[:2] == (2, "")


def test_a_key_goes_only_to_its_own_provider():
    agent = Settings(model="openai:a", api_key="secret")
    assert judge_settings(agent, "openai:b").api_key == "secret"
    assert judge_settings(agent, "anthropic:b").api_key is None


def test_agreement_reports_kappa(capsys):
    assert main(["regress", "--agreement"]) == 0
    assert "Cohen's kappa: 0.33" in capsys.readouterr().out
