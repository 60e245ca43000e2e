import json

import pytest

from decode_cli.main import main


@pytest.fixture
def doctor(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run():
        code = main(["doctor", "--json"])
        return code, {
            found["name"]: found for found in json.loads(capsys.readouterr().out)["checks"]
        }

    return run


def test_a_healthy_machine_passes_and_no_key_is_shown(doctor, monkeypatch):
    monkeypatch.setenv("DECODE_MODEL", "openai:gpt-5")
    monkeypatch.setenv("DECODE_API_KEY", "not-to-be-shown")
    code, checks = doctor()
    assert code == 0 and checks["model"]["status"] == "ok"
    assert "not-to-be-shown" not in str(checks)


def test_each_broken_thing_is_named_with_a_fix(doctor, tmp_path, monkeypatch):
    (tmp_path / ".decode").mkdir()
    (tmp_path / ".decode/settings.json").write_bytes(b"{")
    monkeypatch.setenv("DECODE_HOME", str(tmp_path / ".decode/settings.json/home"))
    monkeypatch.setenv("DECODE_MODEL", "nobody:nothing")
    monkeypatch.setenv("PATH", str(tmp_path))
    code, checks = doctor()
    broken = {name for name, found in checks.items() if found["status"] == "broken"}
    assert (code, broken) == (1, {"bash", "home", "rules", "model"})
    assert checks["git"]["status"] == "warning"
    assert all(checks[name]["fix"] for name in broken)
