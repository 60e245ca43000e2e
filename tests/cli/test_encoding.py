import os
import subprocess
import sys

import pytest

from decode_cli.encoding import _as_meant
from decode_cli.main import main


def test_verdict_marks_stay_apart_on_a_terminal_that_lacks_them():
    script = (
        "from decode_cli.encoding import spell_out_missing_characters as spell; spell();"
        r"print('\u2713 \u2717 \u25cb \xb7 \uae40')"
    )
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    shown = subprocess.check_output([sys.executable, "-c", script], env=env)
    assert shown == b"[ok] [X] [ ] - \\uae40\n"


@pytest.mark.parametrize("utf8", ["0", ""])
def test_a_hangul_argument_survives_the_c_locale(tmp_path, utf8):
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": utf8, "PYTHONCOERCECLOCALE": "0"}
    argv = [sys.executable, "-m", "decode_lite", "start", tmp_path / "수업", "--no-open"]
    shown = subprocess.check_output(argv, env=env).decode()
    assert (r"\uc218\uc5c5" if utf8 else "수업") in shown and (tmp_path / "수업/labs").is_dir()


@pytest.mark.skipif(sys.platform == "darwin", reason="its file names are always UTF-8")
def test_typed_words_are_decoded_but_a_file_keeps_its_bytes(tmp_path):
    typed = os.fsdecode("과제".encode("euc-kr"))
    assert _as_meant(f"{tmp_path}/새/{typed}", "euc_kr") == f"{tmp_path}/새/과제"
    (tmp_path / typed).mkdir()
    assert _as_meant(f"{tmp_path}/{typed}/out", "euc_kr") == f"{tmp_path}/{typed}/out"


def test_native_windows_gets_one_line(monkeypatch, capsys):
    with monkeypatch.context() as windows:
        windows.setattr(os, "name", "nt")
        assert main(["demo"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "WSL2" in line
