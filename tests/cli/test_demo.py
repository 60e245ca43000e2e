import os
import subprocess
import sys

from decode_cli import demo


def test_the_demo_repairs_its_project_whatever_the_environment_says(home, tmp_path):
    (home / "settings.json").write_text('{"permissions": {"deny": ["bash(*)"]}}', encoding="utf-8")
    env = os.environ | {"DECODE_MODEL": "no-such:model", "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        [sys.executable, "-m", "decode_lite", "demo"], cwd=tmp_path, env=env, capture_output=True
    )
    out = done.stdout.decode("ascii")
    assert (done.returncode, done.stderr) == (0, b"")
    story = ["not a language model", "1 failed", "+    if total >=", "Verified", "try next"]
    assert sorted(story, key=out.index) == story
    assert [path.name for path in home.iterdir()] == ["settings.json"]
    assert not list(tmp_path.iterdir())


def test_the_demo_fails_when_its_verifier_does(monkeypatch, capsys):
    monkeypatch.setattr(demo, "VERIFY", "false")
    assert demo.main(None) == 1
    assert "try next" not in capsys.readouterr().out
