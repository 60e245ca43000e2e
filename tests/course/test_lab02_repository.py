"""The course's git, among settings and repositories that are not its own."""

import runpy
import tempfile
from pathlib import Path

import pytest

from decode_course.checks.verdict import examine
from decode_course.exercises import find
from decode_course.exercises.lab02.repository import write
from decode_course.repositories import GitError, cloned, git, start_repository

ANSWERS = runpy.run_path(str(Path(__file__).parent / "answers/checkpoint.py"))


@pytest.fixture
def outer(tmp_path):
    write(tmp_path / "outer/mine.txt", "committed\n")
    start_repository(tmp_path / "outer")
    write(tmp_path / "outer/mine.txt", "uncommitted\n")
    (tmp_path / "outer/scratch").mkdir()
    return tmp_path / "outer"


def test_git_does_not_find_a_repository_above_the_project(outer):
    with pytest.raises(GitError, match="reset --hard"):
        git(outer / "scratch", "reset", "--hard")
    assert (outer / "mine.txt").read_bytes() == b"uncommitted\n"


def test_the_check_ignores_personal_settings_and_an_outer_repository(outer, tmp_path, monkeypatch):
    settings = "[commit]\ngpgsign=true\n[core]\nautocrlf=true\n[user]\nuseConfigOnly=true\n"
    write(tmp_path / "home/.gitconfig", settings)
    write(tmp_path / "home/.config/git/ignore", "*.py\n*.png\n")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home/.config"))
    monkeypatch.setenv("GIT_DIR", str(outer / ".git"))
    monkeypatch.setattr(tempfile, "tempdir", str(outer / "scratch"))

    verdict = examine(find("checkpoint")[1], lambda: ANSWERS["right_copies"])

    assert verdict.solved, verdict
    assert git(outer, "status", "--short") == " M mine.txt"
    assert git(outer, "log", "--all", "--format=%s") == "Start"


def test_a_personal_ignore_file_hides_nothing_in_a_clone(tmp_path, monkeypatch):
    write(tmp_path / "home/.config/git/ignore", "*.md\n")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home/.config"))
    write(tmp_path / "project/app.py", "committed\n")
    clone = cloned(tmp_path / "project")
    write(clone.workspace / "NOTES.md", "new\n")
    assert git(clone.workspace, "status", "--short") == "?? NOTES.md"


def test_a_forgotten_folder_is_named():
    with pytest.raises(GitError, match="--git-dir is not a folder"):
        git("--git-dir", "host.git", "status")
