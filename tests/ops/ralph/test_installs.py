"""The project's own environment is used, and an install is part of a step."""

import venv
import zipfile

import pytest

from decode_ops.ralph import copy_view
from decode_ops.ralph.installs import installed_folders
from tests.ops.evals.making import needs_bubblewrap
from tests.ops.ralph.looping import FIX, QUICK, contents, loop, loop_in_copy, sh, write

INSTALL = write("node_modules/dep/package.json", "{}") + "; touch node_modules/dep/dep.test.js"
NEEDS_DEP = "test -e node_modules/dep/dep.test.js"


@pytest.fixture(autouse=True)
def packages(project, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    sh(project, write("node_modules/runner/main.sh", "exit 1"))


@pytest.mark.parametrize("loop", [loop, loop_in_copy])
def test_an_install_alone_is_a_step(project, loop):
    assert loop(project, INSTALL, verify=NEEDS_DEP).steps == ["verified"]
    assert sh(project, "ls node_modules").split() == ["dep", "runner"]


def test_a_copy_undoes_an_install_and_any_tampering(project):
    before = contents(project)
    cheats = [
        "echo > node_modules/runner/main.sh",
        write("node_modules/.bin/sh", ""),
        "rm -r node_*",
    ]
    ralph = loop_in_copy(project, INSTALL, *cheats, verify="sh node_modules/runner/main.sh")
    assert (ralph.steps, contents(project)) == (["rolled_back", *["unchanged"] * 3], before)


def test_packages_that_are_too_large_to_copy_are_shared_with_a_warning(project, monkeypatch):
    monkeypatch.setattr(copy_view, "MAX_INSTALLED_BYTES", 1)
    ralph = loop_in_copy(project, INSTALL, verify=NEEDS_DEP)
    assert ralph.steps == ["verified"] and "nor restored: node_modules" in ralph.said


def test_only_the_packages_of_a_venv_among_code_count_as_installed(project):
    sh(project, "mkdir -p env/bin api/lib/python3.12/site-packages; touch api/app.py")
    sh(project, "touch env/pyvenv.cfg api/pyvenv.cfg")
    assert installed_folders(project) == ["api/lib/python3.12/site-packages", "env", "node_modules"]


def test_another_agent_gets_the_python_that_is_named(project):
    venv.create(project / ".venv", symlinks=True)
    step = f"case $(command -v python) in */project/.venv/bin/python) {FIX};; esac"
    ralph = loop_in_copy(project, step, verify=f"command -v python | grep project/.venv && {QUICK}")
    assert ralph.steps == ["verified"] and f"Python: {project}/.venv/bin/python" in ralph.said


WAYS = ["bubblewrap", "none", "no_bubblewrap"]


@pytest.mark.full
@needs_bubblewrap
@pytest.mark.parametrize("way", WAYS)
def test_pip_installs_a_wheel_in_the_loop(project, request, way):
    venv.create(project / ".venv", symlinks=True)
    with zipfile.ZipFile(project / "dep-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("dep.py", "def main(): print('installed')")
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            "entry_points.txt": "[console_scripts]\ndep = dep:main\n",
            "RECORD": "",
        }.items():
            wheel.writestr(f"dep-1.dist-info/{name}", text)
    if way == "no_bubblewrap":
        request.getfixturevalue(way)
    pip = "$(python -c 'import ensurepip as e; print(e.__path__[0])')/_bundled/pip*.whl"
    step = f"python $(ls {pip})/pip install --isolated --no-index --disable-pip-version-check *.whl"
    sandbox = "bubblewrap" if way == "bubblewrap" else "none"
    assert loop_in_copy(project, step, verify="dep || false", sandbox=sandbox).steps == ["verified"]
    assert sh(project, ".venv/bin/dep") == "installed\n"
    assert (project / ".decode/untrusted-venv").exists() == (way == "bubblewrap")
