import compileall
import gc
import os
import re
import signal
import sys
import tempfile
from pathlib import Path

import pytest


def pytest_configure(config):
    """Keep the whole run, child processes included, away from real engines and from Modal."""
    wanted, patch = os.environ.get("DECODE_TEST_ENGINE"), pytest.MonkeyPatch()
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    config.add_cleanup(patch.undo)
    for name in {"docker", "podman"} - {wanted}:
        refusal = Path(folder.name, name)
        refusal.write_text("#!/bin/sh\necho 'no engine in tests' >&2; exit 1\n", encoding="utf-8")
        refusal.chmod(0o755)
    patch.setenv("PATH", folder.name, prepend=os.pathsep)
    if wanted != "modal":  # With no login, the SDK stops before it connects.
        for name in [name for name in os.environ if name.startswith("MODAL_")]:
            patch.delenv(name)
        patch.setenv("MODAL_CONFIG_PATH", str(Path(folder.name, "absent.toml")))


@pytest.hookimpl(optionalhook=True, wrapper=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, so that none idles while a test waits for a time limit."""
    return (yield) + 1


def pytest_collection_modifyitems(items):
    """The notebooks take longest, so they go first, and no worker ends on them alone."""
    items.sort(key=lambda item: item.path.name != "test_notebooks.py")


@pytest.fixture(autouse=True, scope="session")
def signals_reach_children():
    """Under `nohup` or `&` these are ignored, and the processes that tests stop inherit that."""
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)  # A handler, unlike ignoring, ends at exec.


@pytest.fixture(autouse=True, scope="session")
def compiled_once():
    """Our modules are compiled for every child to share. What the tests make or copy never is."""
    for folder in Path(__file__).parents[1].glob("decode_*"):
        data = re.compile(rf"{re.escape(str(folder))}.*/(tasks|projects|scripts)/")
        compileall.compile_dir(folder, rx=data, quiet=2)
    gc.freeze()  # The collector need not walk all that was imported, here or in a fork.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        patch.setattr(sys, "dont_write_bytecode", True)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets its own DECODE_HOME, and none of the developer's settings."""
    for name in list(os.environ):
        if name.startswith("DECODE_") and not name.startswith("DECODE_TEST_"):
            monkeypatch.delenv(name)
    path = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("DECODE_HOME", str(path))
    return path


@pytest.fixture
def plain_pytest(home, monkeypatch):
    """A pytest that the agent runs loads none of our plugins, which halves its time."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("DECODE_PASS_ENV", "PYTEST_DISABLE_PLUGIN_AUTOLOAD")


@pytest.fixture
def anyio_backend():
    """Async tests are marked `pytest.mark.anyio`."""
    return "asyncio"


@pytest.fixture
def project(tmp_path):
    """A small project with one bug and one failing test."""
    root = tmp_path / "project"
    root.mkdir()
    (root / "ages.py").write_text("def is_adult(age):\n    return age > 18\n", encoding="utf-8")
    (root / "test_ages.py").write_text(
        "from ages import is_adult\n\n\n"
        "def test_eighteen():\n    assert is_adult(18)\n\n\n"
        "def test_others():\n    assert is_adult(40)\n    assert not is_adult(17)\n",
        encoding="utf-8",
    )
    return root
