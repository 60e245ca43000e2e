import subprocess
import sys
from importlib.metadata import version

import pytest

from decode_cli.main import main


@pytest.mark.parametrize(
    "args",
    [
        ["-c", "import decode_lite"],
        ["-m", "decode_lite", "--help"],
        ["-m", "decode_lite", "run", "--help"],
        ["-m", "decode_lite", "sessions"],
    ],
)
def test_starting_loads_no_pydantic_ai_and_writes_nothing(args, home):
    argv = [sys.executable, "-X", "importtime", *args]
    done = subprocess.run(argv, capture_output=True, check=True)
    assert b"decode_lite" in done.stderr and b"pydantic" not in done.stderr
    assert not any(home.iterdir())


@pytest.mark.parametrize("argv", [[], ["dance"], ["run", "x", "--mode", "wild"], ["run", "--ye"]])
def test_bad_usage_exits_with_2(argv):
    with pytest.raises(SystemExit) as stop:
        main(argv)
    assert stop.value.code == 2


def test_version_names_the_installed_package(capsys):
    with pytest.raises(SystemExit) as stop:
        main(["--version"])
    assert stop.value.code == 0
    assert capsys.readouterr().out == f"decode-lite {version('decode-lite')}\n"
