"""Stand-ins for the container engines and Modal."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


class Engine:
    """The stand-in's state folder, which stand_in_engine.py describes."""

    def __init__(self, state):
        self.state = state

    def calls(self, verb):
        lines = (self.state / "calls").read_text(encoding="utf-8").splitlines()
        return [call for call in map(json.loads, lines) if call[0] == verb]

    def containers(self):
        return list(self.state.glob("*.json"))

    def set(self, name, text=""):
        (self.state / name).write_text(text, encoding="utf-8")


@pytest.fixture(scope="session")
def namespaces():
    probe = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]
    if not shutil.which("bwrap") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("The stand-ins run on bubblewrap, which does not work here.")


@pytest.fixture
def engine(namespaces, tmp_path_factory, monkeypatch):
    """Puts stand-ins for `docker` and `podman` first on the PATH."""
    state = tmp_path_factory.mktemp("engine")
    program = Path(__file__).with_name("stand_in_engine.py")
    for name in ("docker", "podman"):
        words = shlex.join([sys.executable, "-IS", "-Xutf8", str(program), str(state), name])
        (state / name).write_text(f'#!/bin/sh\nexec {words} "$@"\n', encoding="utf-8")
        (state / name).chmod(0o755)
    (state / "pulled").touch()
    monkeypatch.setenv("PATH", f"{state}{os.pathsep}{os.environ['PATH']}")
    return Engine(state)


@pytest.fixture
def modal_sdk(namespaces, tmp_path_factory, monkeypatch):
    """Puts a stand-in in the place of the `modal` package."""
    from tests.ops.sandboxes import stand_in_modal

    module = stand_in_modal.module(tmp_path_factory.mktemp("modal"))
    monkeypatch.setitem(sys.modules, "modal", module)
    yield module
    for sandbox in module.created:
        sandbox.end()
