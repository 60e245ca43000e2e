"""Commands get the project's own `.venv`, unless a sandbox could have written it."""

import os
import shutil
import sys
import venv
from pathlib import Path

import pytest

from decode_cli.main import main
from decode_lite.sandbox.choose import open_workspace
from tests.ops.evals.making import needs_bubblewrap

pytestmark = pytest.mark.anyio
PREFIX = "python -c 'import sys; print(sys.prefix)'"
PLANT = (
    "mkdir -p .venv/bin; printf '#!/bin/sh\\necho planted' > .venv/bin/python; chmod +x .venv/*/*"
)


@pytest.fixture(autouse=True)
def nothing_activated(monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


async def output_of(command, root, sandbox="none"):
    workspace = open_workspace(sandbox, root)
    try:
        return (await workspace.run(command, 60)).output.strip()
    finally:
        await workspace.close()


async def test_the_venv_comes_first_unless_another_is_activated(project, tmp_path, monkeypatch):
    for folder in (project / ".venv", tmp_path / "other"):
        venv.create(folder, symlinks=True)
    assert await output_of(PREFIX, project) == str(project / ".venv")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "other"))
    monkeypatch.setenv("PATH", str(tmp_path / "other/bin"), prepend=os.pathsep)
    assert await output_of(PREFIX, project) == str(tmp_path / "other")


@needs_bubblewrap
@pytest.mark.parametrize("put", [os.symlink, shutil.copy], ids=["linked", "copied"])
async def test_the_sandbox_shows_its_python_from_anywhere(project, tmp_path, put):
    for folder in (base := tmp_path / "base", project / ".venv"):
        (folder / "bin").mkdir(parents=True)
    (base / "secret").touch()
    (base / "lib").symlink_to(Path(sys.base_prefix, "lib"))
    put(shutil.copy(Path(sys.executable).resolve(), base / "bin"), project / ".venv/bin/python")
    (project / ".venv/pyvenv.cfg").write_text(f"home = {base}/bin\n", encoding="utf-8")
    seen = await output_of(f"{PREFIX}; ls {base}; touch .venv/x 2>&-", project, "bubblewrap")
    assert seen.split() == [str(project / ".venv"), "bin", "lib"]
    assert not (project / ".venv/x").exists()


@needs_bubblewrap
@pytest.mark.parametrize("is_closed", [True, False], ids=["ended", "killed"])
async def test_a_venv_that_a_sandbox_made_is_not_run_until_it_is_trusted(project, is_closed):
    sandbox = open_workspace("bubblewrap", project)
    await sandbox.run(f"{PLANT}; rm -rf .decode", 60)
    if is_closed:
        await sandbox.close()
    assert await output_of(PREFIX, project) == sys.prefix
    (project / ".decode/untrusted-venv").rmdir()
    assert await output_of(PREFIX, project) == "planted"


def test_run_says_which_python_it_uses_and_why(project, capsys):
    def notices():
        main(["run", "Hello", "--dir", str(project)])
        return "".join(capsys.readouterr().err.split())

    venv.create(project / ".venv", symlinks=True)
    assert f"Python:{project}/.venv/bin/python" in notices()
    (project / ".decode/untrusted-venv").mkdir(parents=True)
    assert "asandboxmayhavewrittenit" in notices()
