import os
import random
from itertools import product
from pathlib import Path

import pytest

from decode_lite.base.errors import UsageError
from decode_ops.ralph.checkpoints import Store
from decode_ops.ralph.notes import NAMES
from decode_ops.ralph.scanning import remove
from tests.ops.ralph.looping import FIX, RIGHT, WRONG, contents, loop, loop_in_copy, sh
from tests.sampling import sampled

COMMIT = (
    "echo build > .gitignore; for f in edited staged stashed; do echo old > $f; done; "
    "git add -A; git commit -qm start; "
)
WORK = (
    "echo mine > stashed; git stash -q; echo mine > staged; git add staged; echo more >> staged; "
    "printf 'mine\\r\\n' > edited; echo mine > untracked; mkdir build; echo mine > build/out; "
    "echo 'My rule.' > AGENTS.md"
)
GIT_STATE = "git rev-parse HEAD; git stash list -p; git ls-files -s :/"
HAVOC = [
    "git checkout .",
    "git reset --hard",
    "git clean -fdx",
    "git stash -u",
    "git stash clear",
    "echo x >> ages.py; git add -A; git commit -m mine",
    "rm -rf .git; git init",
    "rm -r build untracked; ln -s $OUT build; ln -s $OUT/file untracked",
    "rm edited; mkdir edited; echo x > edited/x",
    "for f in AGENTS.md harness.log fix_plan.md; do ln -sf $OUT/file $f; done",
    "ln -sf untracked AGENTS.md; ln -sf edited harness.log",
    "rm AGENTS.md harness.jsonl; mkdir AGENTS.md harness.jsonl",
]


@pytest.fixture
def outside(tmp_path, monkeypatch):
    sh(tmp_path, "mkdir outside; echo private > outside/file")
    monkeypatch.setenv("OUT", str(tmp_path / "outside"))
    return tmp_path / "outside"


@pytest.mark.parametrize(
    ("loop", "ending", "havoc"),
    sampled(
        product([loop, loop_in_copy], [WRONG, FIX], HAVOC),
        keep=[*product([loop], [WRONG], HAVOC[1::3]), *product([loop_in_copy], [FIX], HAVOC[::3])],
    ),
)
def test_no_byte_of_the_users_work_is_lost(project, outside, loop, havoc, ending):
    sh(project, f"git init -q; {COMMIT}{WORK}")
    before, beyond = contents(project), contents(outside)
    ralph = loop(project, f"{havoc}; {ending}")
    if ending == FIX:
        before["ages.py"] = (before["ages.py"][0], RIGHT.encode())
    assert ralph.steps == ["verified" if ending == FIX else "rolled_back"]
    assert (contents(project), contents(outside)) == (before, beyond)
    assert (project / "AGENTS.md").read_bytes().startswith(b"My rule.\n")
    assert b"Starting." in (project / "harness.log").read_bytes()


@pytest.mark.parametrize("loop", [loop, loop_in_copy])
@pytest.mark.parametrize("ending", sampled([WRONG, FIX], keep=[FIX]), ids=["rolled_back", "kept"])
@pytest.mark.parametrize(
    "havoc",
    sampled(["git reset --hard", "git stash -u", "git commit -am x"], keep=["git stash -u"]),
)
@pytest.mark.parametrize("place", ["subfolder", "work tree"])
def test_work_survives_where_git_lives_elsewhere(project, tmp_path, place, havoc, ending, loop):
    if place == "subfolder":
        sh(project, f"git init -q ..; echo old > ../beside; {COMMIT}{WORK}")
        sh(tmp_path, "echo mine > beside; echo mine > new")
    else:
        sh(project, f"git init -q; {COMMIT} git worktree add -q ../linked")
        sh(project := tmp_path / "linked", WORK)

    def state():
        files = contents(tmp_path, (*NAMES, "ages.py"))
        return sh(project, GIT_STATE), {p: v for p, v in files.items() if ".git/" not in p}

    before = state()
    assert loop(project, f"{havoc}; {ending}").done[0].helped == (ending == FIX)
    assert state() == before


@pytest.mark.parametrize("havoc", ["git init; rm test_ages.py; touch junk", 'rm -rf "$PWD"'])
def test_a_plain_folder_is_restored_and_gets_no_repository(project, havoc):
    before = contents(project)
    assert loop(project, havoc).outcome.stop_reason == "max_iterations"
    assert contents(project) == before


def test_an_uncommitted_file_that_a_kept_step_changes_is_set_aside(project):
    before = (project / "ages.py").read_bytes()
    [copy] = Path(loop(project, FIX).outcome.set_aside).glob("*/ages.py")
    assert copy.read_bytes() == before


def test_nothing_is_set_aside_when_git_has_it_all(project):
    sh(project, f"git init -q; {COMMIT}")
    assert loop(project, FIX).outcome.set_aside is None


def test_edits_during_a_wait_are_the_users(project):
    sh(project, f"git init -q; {COMMIT}")
    ralph = loop(
        project, WRONG, f"git clean -f; git checkout .; {FIX}", sleep="echo a | tee edited b"
    )
    assert (ralph.steps[-1], sh(project, "cat edited b")) == ("verified", "a\na\n")


@pytest.mark.parametrize("loop", [loop, loop_in_copy])
def test_a_build_is_there_for_the_verifier_and_never_passes_for_fresh(project, loop):
    sh(project, "cp ages.py built; touch -t 200001010000 ages.py built")
    verify = "if [ ages.py -nt built ]; then cp ages.py built; fi; grep -q '>= 18' built"
    assert loop(project, f"rm built; {FIX}", verify=verify).steps == ["verified"]
    assert (project / "built").stat().st_mtime < (project / "ages.py").stat().st_mtime


@pytest.mark.parametrize("loop", sampled([loop, loop_in_copy], keep=[loop_in_copy]))
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp949", "utf-16"])
def test_notes_keep_their_encoding_and_line_ends(project, encoding, loop):
    saved = "학습한 패턴\r\n".encode(encoding)
    for name in ("AGENTS.md", "PROMPT.md"):
        (project / name).write_bytes(saved)
    ralph = loop(project, "rm AGENTS.md; echo '# 🙂' >> ages.py", FIX)
    after = (project / "AGENTS.md").read_bytes()
    assert after.startswith(saved) and "## Progress\r\n" in after.decode(encoding)
    assert ralph.prompts[1].count("학습한 패턴\n") == 2


@pytest.mark.parametrize("loop", [loop, loop_in_copy])
def test_notes_follow_the_users_link_only_within_the_folder(project, outside, loop):
    sh(project, "echo Mine. > CLAUDE.md; ln -s CLAUDE.md AGENTS.md")
    assert "Tried: ages.py" in loop(project, WRONG, WRONG).prompts[1]
    assert sh(project, "readlink AGENTS.md; head -1 CLAUDE.md") == "CLAUDE.md\nMine.\n"
    sh(project, "ln -sf $OUT/file AGENTS.md")
    with pytest.raises(UsageError, match="not a text file of this folder"):
        loop(project, FIX)


def test_in_place_no_open_file_is_replaced(project):
    with (
        (project / "results.csv").open("ab", 0) as rows,
        (project / "ages.py").open("rb") as source,
    ):
        before = source.read()
        ralph = loop(
            project, f"echo 1 >> results.csv; {WRONG}", verify="echo 2 >> results.csv; false"
        )
        rows.write(b"3\n")
        assert ralph.steps == ["rolled_back"]
        assert os.path.samestat(os.fstat(source.fileno()), (project / "ages.py").stat())
    assert sh(project, "cat results.csv ages.py") == f"2\n1\n2\n3\n{before.decode()}"


def test_in_place_an_open_test_is_still_protected(project):
    with (project / "test_ages.py").open("ab"):
        assert loop(project, ": > test_ages.py", verify="! test -s test_ages.py").steps == [
            "unchanged"
        ]


def test_in_place_what_a_verifier_run_undoes_is_kept_each_time(project):
    ralph = loop(project, WRONG, verify="date +%N >> rows.csv; false")
    assert len({p.read_bytes() for p in Path(ralph.outcome.set_aside).rglob("rows.csv")}) == 2


def scramble(root, chance):
    for _ in range(25):
        folders = [p for p in contents(root) if (root / p).resolve() == root / p]
        folder = root / chance.choice(["", *(p for p in folders if (root / p).is_dir())])
        path, kind = (
            folder / chance.choice(["a", "a b", "a.b", "한\n", ".git"]),
            chance.randrange(5),
        )
        if kind < 4:
            remove(path)
        if kind == 0:
            path.mkdir()
        elif kind == 1:
            path.symlink_to(chance.choice(["missing", "../outside", "."]))
        elif kind == 2:
            path.write_bytes(chance.randbytes(chance.randrange(3)))
        if path.exists() and not path.is_symlink():
            path.chmod(chance.choice([0o700, 0o755] if path.is_dir() else [0o400, 0o644, 0o755]))


@pytest.mark.parametrize("seed", sampled(range(20), keep=range(5)))
def test_a_rollback_restores_every_byte_and_mode(project, outside, home, seed):
    chance, store = random.Random(seed), Store(project, home, ())
    scramble(project, chance)
    before, checkpoint = contents(project.parent), store.take()
    scramble(project, chance)
    store.restore(checkpoint, store.take())
    assert contents(project.parent) == before
