"""The async git and the course's sync one share their environment and their errors."""

import subprocess
import sys

import pytest

from decode_course import repositories
from decode_ops.git import GitError, git


def test_the_courses_git_loads_neither_asyncio_nor_psutil(tmp_path):
    code = (
        "import sys; from decode_course.repositories import git; git('.', 'init');"
        "print({'asyncio', 'psutil'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) == b"set()\n"


@pytest.mark.anyio
async def test_both_work_in_a_running_loop_and_fail_alike_without_credentials(tmp_path):
    repositories.git(tmp_path, "init")
    args = ("remote", "remove", "https://me:secret@example.invalid/x")
    with pytest.raises(repositories.GitError) as ours:
        await git(*args, cwd=tmp_path)
    with pytest.raises(GitError) as courses:
        repositories.git(tmp_path, *args)
    assert str(courses.value).endswith(str(ours.value))
    assert "example.invalid" in str(ours.value) and "secret" not in str(courses.value)


def test_a_scratch_clone_ignores_the_persons_limits_on_protocols(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "https")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/a").write_bytes(b"a")
    assert (repositories.cloned(tmp_path / "project").workspace / "a").read_bytes() == b"a"
