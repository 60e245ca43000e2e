"""One walker and one list, and what each of their callers must keep."""

import os

import pytest

from decode_course.folders import read_files, write_files
from decode_lite.base.folders import is_clutter, walk
from decode_lite.sandbox.local import LocalWorkspace
from decode_ops.ralph.checkpoints import Store
from decode_ops.ralph.installs import installed_folders
from decode_ops.sandboxes import mirror

PLAIN = {"a.py", "src/b.py", "src/.word_cache"}
GIT, MAYBE_WORK = {".git/HEAD"}, {".hg/x", ".ipynb_checkpoints/x", ".model_cache/x"}
INSTALLED = {"env/pyvenv.cfg", "src/node_modules/p/node_modules/x", ".tox/x"}
CACHES = {"src/__pycache__/b.pyc", ".pytest_cache/x", ".mypy_cache/x", ".ruff_cache/x"}


@pytest.fixture
def project(tmp_path):
    names = PLAIN | GIT | MAYBE_WORK | INSTALLED | CACHES
    write_files(tmp_path / "project", dict.fromkeys(names, b""))
    return tmp_path / "project"


def test_a_walk_gives_folders_before_their_contents_and_follows_no_link(project):
    (project / "loop").symlink_to(project)
    found = [path.relative_to(project).as_posix() for path in walk(project, is_clutter)]
    assert found == ["a.py", "loop", "src", "src/.word_cache", "src/b.py"]


def test_the_agent_sees_no_clutter(project):
    assert set(LocalWorkspace(project).files()) == PLAIN


def test_a_checkpoint_deletes_only_caches_and_skips_only_what_was_installed(project, tmp_path):
    skipped = installed_folders(project)
    assert sorted(skipped) == [".tox", "env", "src/node_modules"]
    taken = Store(project, tmp_path / "store", skipped).take()
    assert {p for p, entry in taken.items() if entry.kind == "file"} == PLAIN | GIT | MAYBE_WORK
    left = {path.relative_to(project).as_posix() for path in project.rglob("*") if path.is_file()}
    assert left == PLAIN | GIT | MAYBE_WORK | INSTALLED


def test_a_mirror_carries_git_and_a_lab_reads_what_was_installed(project):
    carried = {p for p, entry in mirror.snapshot(project).items() if entry != mirror.FOLDER}
    assert carried == PLAIN | GIT | MAYBE_WORK
    assert set(read_files(project)) == PLAIN | MAYBE_WORK | INSTALLED


def test_a_strict_walk_does_not_take_a_missing_folder_for_an_empty_one(tmp_path):
    assert list(walk(tmp_path / "gone", is_clutter)) == []
    with pytest.raises(FileNotFoundError):
        list(walk(tmp_path / "gone", is_clutter, strict=True))


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read any folder")
def test_a_strict_walk_does_not_pass_over_a_closed_folder(tmp_path):
    (tmp_path / "closed").mkdir(mode=0)
    assert list(walk(tmp_path, is_clutter)) == [tmp_path / "closed"]
    with pytest.raises(PermissionError):
        list(walk(tmp_path, is_clutter, strict=True))
    (tmp_path / "closed").rmdir()
