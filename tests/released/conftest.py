import json
import sys
import tarfile
from pathlib import Path

import pytest
from decode_lite.cli.main import main

HERE = Path(__file__).parent
ROOT, PYTHON = b"/tmp/decode-lite-released", b"/placeholder/bin/python"


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Put an archive's files in the current folder, as if the release had written them there."""
    root = tmp_path.resolve()
    monkeypatch.chdir(root)
    monkeypatch.setenv("DECODE_HOME", str(root / "home"))
    (root / "user").mkdir()
    monkeypatch.setenv("HOME", str(root / "user"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)

    def unpack(name):
        with tarfile.open(HERE / f"{name}.tar.xz") as archive:
            for member in archive:
                path = root / member.name
                (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
                if member.isfile():
                    data = archive.extractfile(member).read().replace(ROOT, bytes(root))
                    path.write_bytes(data.replace(PYTHON, sys.executable.encode()))
                    path.chmod(member.mode)
        return root

    return unpack


@pytest.fixture
def cli(capfd):
    """Run a command, check its exit code, and return its stdout: parsed, after `--json`."""

    def cli(*words, code=0):
        capfd.readouterr()
        got = main([str(word) for word in words])
        out, err = capfd.readouterr()
        assert got == code, out + err
        return json.loads(out) if "--json" in words else out

    return cli
