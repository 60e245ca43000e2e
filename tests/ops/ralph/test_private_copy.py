"""The user goes on working in their folder, while the agent works in a copy."""

import json
import os
import random
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from decode_cli.main import main
from decode_ops.ralph import applying
from decode_ops.ralph.backups import Backups
from decode_ops.ralph.checkpoints import ReadOnlyStore, Store, changed
from decode_ops.ralph.state import StateFolder
from tests.ops.evals.making import needs_bubblewrap
from tests.ops.ralph.looping import FIX, QUICK, RIGHT, WRONG, contents, loop_in_copy, sh, write
from tests.ops.ralph.test_users_work import scramble
from tests.sampling import sampled

EDIT = "sed -i 's/age > 18/age >= 18/' ages.py"


def test_only_what_a_kept_step_changed_is_touched(project):
    sh(project, "mkdir __pycache__ drafts; touch __pycache__/a.pyc drafts/a gone; mkfifo pipe")
    watched = [project / name for name in ("test_ages.py", "__pycache__/a.pyc", "pipe")]
    before = [path.stat().st_ctime_ns for path in watched]
    mine = ["mv drafts final; rm gone", "echo mine > new"]
    ralph = loop_in_copy(project, "rm -rf ./*", f"{FIX}; touch extra", meanwhile=mine)
    assert (ralph.steps[-1], sh(project, "cat ages.py")) == ("verified", RIGHT)
    assert [path.stat().st_ctime_ns for path in watched] == before
    assert sh(project, "ls").split() == [
        *("AGENTS.md", "__pycache__", "ages.py", "extra", "final", "harness.jsonl", "harness.log"),
        *("new", "pipe", "test_ages.py"),
    ]


def test_an_open_database_and_a_followed_log_are_undisturbed(project):
    (project / "harness.log").touch()
    with (
        closing(sqlite3.connect(project / "dev.db")) as db,
        (project / "harness.log").open("rb") as log,
    ):
        db.executescript("pragma journal_mode = wal; create table t(x); insert into t values (1)")
        ralph = loop_in_copy(project, f"{FIX}; echo junk | tee dev.db dev.db-wal")
        db.executescript("insert into t values (2)")
        assert b"Stopped: verified" in log.read()
    with closing(sqlite3.connect(project / "dev.db")) as db:
        assert db.execute("select sum(x) from t").fetchone() == (3,)
    assert "The agent's version is dev.db.ralph" in ralph.said


def test_an_edit_to_the_same_file_is_merged_and_verified_again(project):
    sh(project, "seq -f '# %g' 5 >> ages.py")
    ralph = loop_in_copy(project, EDIT, meanwhile=["echo '# mine' >> ages.py; chmod +x ages.py"])
    assert (
        sh(project, "test -x ages.py && sed -n '2p;$p' ages.py") == "    return age >= 18\n# mine\n"
    )
    assert ralph.outcome.stop_reason == "verified" and "Verifying again" in ralph.said


@pytest.mark.parametrize(
    ("mine", "left"), [("sed -i s/18/21/ ages.py", "ages.py"), ("mv ages.py mine.py", "mine.py")]
)
def test_a_clash_leaves_the_users_file_and_is_not_verified(project, mine, left):
    ralph = loop_in_copy(project, FIX, meanwhile=[mine])
    assert (ralph.outcome.stop_reason, ralph.steps) == ("max_iterations", ["kept"])
    assert ">=" not in sh(project, f"cat {left}") and sh(project, "cat ages.py.ralph") == RIGHT
    assert "The agent's version is ages.py.ralph" in ralph.said


def test_a_change_of_the_users_that_breaks_the_fix_is_noticed(project):
    sh(project, "echo 18 > limit")
    verify, steps = 'grep -q ">= $(cat limit)" ages.py', [FIX, "sed -i s/18/21/ ages.py"]
    ralph = loop_in_copy(project, *steps, verify=verify, meanwhile=["echo 21 > limit"])
    assert ralph.steps == ["kept", "verified"]


@needs_bubblewrap
@pytest.mark.parametrize(("name", "reason"), [("app.log", "verified"), ("app.py", "error")])
def test_a_log_may_keep_changing_and_code_may_not(project, tmp_path, name, reason):
    (project / name).touch()
    os.link(project / name, tmp_path / "same")  # The verifier stands in for the user.
    assert (
        loop_in_copy(project, FIX, verify=f"echo >> ../same; {QUICK}").outcome.stop_reason == reason
    )


def test_nothing_is_written_through_a_link_that_the_user_has_made(project, tmp_path):
    sh(project, "mkdir src ../elsewhere; echo old > src/a")
    mine = "mv src/a ../elsewhere; rmdir src; ln -s ../elsewhere src"
    ralph = loop_in_copy(project, f"{FIX}; echo new | tee src/a src/b", meanwhile=[mine])
    assert sh(tmp_path, "cat elsewhere/*") == "old\n"
    assert {p.name for p in Path(ralph.outcome.set_aside).glob("*not-applied/src/*")} == {"a", "b"}


def test_a_project_that_is_moved_away_is_not_made_again(project):
    outcome = loop_in_copy(project, FIX, meanwhile=["mv ../project ../moved"]).outcome
    assert (outcome.stop_reason, project.exists()) == ("error", False)
    assert "was moved" in outcome.error


def test_notes_in_the_copy_cannot_carry_a_fix(project):
    step = f"{WRONG}; echo yes | tee harness.log fix_plan.md"
    assert loop_in_copy(project, step, verify="grep yes harness.log *.md").steps == ["rolled_back"]


@needs_bubblewrap
def test_commands_see_the_copy_at_the_projects_path(project):
    steps = [f"cd {project}; {step}" for step in ("rm ages.py test_ages.py; touch junk", FIX)]
    ralph = loop_in_copy(project, *steps, verify=f"grep -q '>= 18' {project}/ages.py")
    assert (ralph.steps[-1], set(contents(project))) == ("verified", {"ages.py", "test_ages.py"})


@pytest.mark.parametrize("seed", sampled(range(40), keep=range(4)))
def test_any_step_is_applied_exactly_even_if_that_is_cut_short(project, home, monkeypatch, seed):
    chance, folder = random.Random(seed), StateFolder(project, home)
    scramble(project, chance)
    shutil.copytree(project, folder.copy, symlinks=True)
    store = Store(folder.copy, folder.objects, ())
    before = store.take()
    scramble(folder.copy, chance)
    after = store.take()
    step = {path: (before.get(path), after.get(path)) for path in changed(before, after)}
    arguments = step, ReadOnlyStore(project, store), Backups(folder, store, is_private=True)
    changes, change = iter(range(chance.randrange(len(step)))), applying._Folder._change
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(applying._Folder, "_change", lambda *a: [next(changes), change(*a)][1])
        patch.setattr(applying._Folder, "remove_drafts", lambda self: None)
        applying.apply_step(*arguments)
    assert applying.apply_step(*arguments) == []
    assert contents(project) == contents(folder.copy)


@pytest.mark.full
@needs_bubblewrap
@pytest.mark.parametrize(
    ("small", "free", "way"),
    [
        ("project", 100_000, ""),
        ("home", 0, ""),
        ("home", 100_000, ""),
        ("home", 400_000, ""),
        ("home", 0, "--in-place"),
        ("home", 100_000, "--in-place"),
    ],
)
def test_a_full_disk_is_an_error_that_a_second_run_gets_over(project, tmp_path, small, free, way):
    agent = f"{FIX}; head -c 300000 /dev/urandom > large"
    flags = ["--dir", "project", "--verify", f"{QUICK} && test -s large", "--agent-cmd", agent]
    ralph = shlex.join([sys.executable, "-m", "decode_lite", "ralph", *flags, "--json"])
    script = f"""
        export DECODE_HOME=home; mkdir home; mv {small} disk; ln -s disk/{small} {small}
        cat /dev/zero > disk/filler; truncate -s -{free} disk/filler
        {ralph} {way}; cp -r project/ after; rm disk/filler
        {ralph} {way}; wc -c < project/large
    """
    before, disk = contents(project), tmp_path / "disk"
    disk.mkdir()
    argv = ["bwrap", "--dev-bind", "/", "/", "--size", "2000000", "--tmpfs", disk, "sh", "-c"]
    done = subprocess.run([*argv, script], cwd=tmp_path, capture_output=True, text=True)
    first, second, size = map(json.loads, done.stdout.splitlines())
    assert first["stop_reason"] == "error" and "No space" in first["error"], done.stderr
    # In place, the agent's step stays until there is room to keep a copy of it.
    assert contents(tmp_path / "after") == before or (way and free)
    assert (second["stop_reason"], size) == ("verified", 300_000)


@pytest.mark.full
@needs_bubblewrap
def test_closed_and_read_only_folders_do_not_stop_an_ordinary_user(project):
    sh(project, "mkdir closed fixed; echo old > fixed/a; chmod 0 closed; chmod 555 fixed")
    agent = f"{FIX}; chmod u+w fixed; echo new > fixed/a; chmod u-w fixed; {write('z/a', 'z')}"
    flags = ["--verify", QUICK, "--agent-cmd", f"{agent}; chmod 0 z/a z"]
    as_user = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--uid", "1000", "--gid", "1000"]
    argv = [*as_user, sys.executable, "-m", "decode_lite", "ralph", *flags]
    done = subprocess.run(argv, cwd=project, capture_output=True, text=True)
    assert (done.returncode, sh(project, "cat fixed/a z/a")) == (0, "old\nz"), done.stderr
    assert "cannot be read: closed" in done.stderr and "fixed/a is left as yours" in done.stderr
    assert sh(project, "stat -c %a closed fixed; chmod 700 closed fixed") == "0\n555\n"


@pytest.mark.usefixtures("no_bubblewrap")
class TestWithoutBubblewrap:
    def test_the_copy_has_another_path_and_no_way_to_the_users_git(self, project, home):
        sh(home, "git init -q")
        ralph = loop_in_copy(project, f"git rev-parse || {FIX}")
        assert ralph.steps == ["verified"] and "--in-place" in ralph.said

    WAYS_BACK = (
        ("echo $PWD/src > $SITE/__editable__.app.pth", QUICK, "editable mode"),
        ("echo \"M = {'a': '$PWD/a'}\" > $SITE/__editable___a_finder.py", QUICK, "editable mode"),
        ("echo ../../../.. > $SITE/app.pth", QUICK, "editable mode"),
        ("ln -s $PWD/ages.py alias.py", QUICK, "the link alias.py"),
        ("ln -s ../shared shared", QUICK, "leads out"),
        ('echo "cd $PWD" > check.sh', "sh check.sh", "check.sh names"),
        ("ln -s project ../alias", "cd {up}/alias && false", "own path"),
        ('echo "echo File $PWD/ages.py; false" > run.sh', "cat run.sh | sh", "the verifier ran"),
    )

    @pytest.mark.parametrize(("start", "verify", "why"), sampled(WAYS_BACK, keep=WAYS_BACK[::5]))
    def test_the_original_is_never_judged(self, project, capsys, start, verify, why):
        sh(project, f"SITE=.venv/lib/python3.11/site-packages; mkdir -p $SITE; {start}")
        before, verify = contents(project), verify.format(up=project.parent)
        flags = ["--dir", str(project), "--verify", verify, "--agent-cmd", FIX, "--json"]
        assert (main(["ralph", *flags]), contents(project)) == (1, before)
        error = json.loads(capsys.readouterr().out)["error"]
        assert why in error and "--in-place" in error

    def test_a_venv_is_shared_and_never_left_pointing_at_the_copy(self, project):
        sh(project, write(".venv/bin/mine", "mine"))
        install = 'echo "#!$PWD/.venv/bin/python" > .venv/bin/tool'
        verify = f"test -e .venv/bin/mine && {QUICK}"
        ralph = loop_in_copy(project, f"{install}; rm -rf .venv; {FIX}", verify=verify)
        assert ralph.steps == ["verified"] and "left out, so neither checked" in ralph.said
        assert sh(project, "cat .venv/bin/*") == f"mine#!{project}/.venv/bin/python\n"
