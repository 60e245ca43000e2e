import random
import shutil
import subprocess

import pytest

from decode_lite.permissions import Rules, allows_line
from decode_lite.permissions.rules import rules_for
from tests.lite.agent.driving import bash


@pytest.mark.parametrize(
    "line",
    [
        *("git", "git status", "git\tstatus", "git add . && git commit -m 'a; b | $(c) > d'"),
        *('git commit -m "a; \\"b\\"\nc"', "git log 2>&1", "git log >/dev/null", "git a\ngit b"),
        *("git log a\\;b", "git show a#b", "git log | git stripspace"),
    ],
)
def test_git_star_allows_git(line):
    assert allows_line(line, ["git *"])


@pytest.mark.parametrize(
    "line",
    [
        *(f"git status{joint}rm x" for joint in (";", "&&", "||", "|", "|&", "&", "\n")),
        *("git $(rm x)", "git `rm x`", 'git "$(rm x)"', 'git "`rm x`"', "git <(rm x)"),
        *("git >x", "git >>x", "git &>x", "git >&x", "git <x", "git >/dev/null/../x", "git >&1x"),
        *("git #'\nrm x #'", "git \\'; rm x; \\'", "git $'\\''; rm x #'", "git 'open", "git <<A"),
        *("git ${A:=b}", "git $((a))", "git $[a]", "gitk", "A=1 git", "(git)", "./git", "", " ;"),
    ],
)
def test_git_star_allows_nothing_more(line):
    assert not allows_line(line, ["git *"])


def test_whatever_is_allowed_makes_real_bash_run_only_git_and_write_no_file(tmp_path):
    programs, work, log = tmp_path / "bin", tmp_path / "work", tmp_path / "ran"
    programs.mkdir(), work.mkdir()
    for name in ("git", "other"):
        (programs / name).write_text(f"#!/bin/sh\necho {name} >> '{log}'\n", encoding="utf-8")
        (programs / name).chmod(0o755)
    pieces = [*" ;&|\n\t\r'\"\\#$`()<>{}!=*12", "git ", "other", " other ", " ", "$(", "$_", "$'"]
    pieces += [" 2>&1", " >/dev/null", "; git ", "\\\n", "';other;'", '"$(other)"', " #", "&&"]
    rng = random.Random(4)
    lines = {"git " + "".join(rng.choices(pieces, k=rng.randint(2, 9))) for _ in range(30_000)}
    allowed = sorted(line for line in lines if allows_line(line, ["git *"]))
    for line in rng.sample(allowed, 600):
        argv, env = [shutil.which("bash"), "-c", line], {"PATH": str(programs), "LC_ALL": "C"}
        done = subprocess.run(argv, cwd=work, env=env, input=b"", capture_output=True)
        assert b"not found" not in done.stderr and not any(work.iterdir()), line
    assert set(log.read_bytes().split()) == {b"git"}


@pytest.mark.parametrize(
    "line",
    [
        *("rm x", "ls; rm x", "ls\nrm x", "echo $(rm x)", "echo `rm x`", "/bin/rm x", "'rm' x"),
        *("r\\m x", "r\\\nm x", "$'rm' x", "A=1 rm x", "env -i rm x", "bash -c 'rm x'", "rm>y x"),
        *(
            "ls | xargs rm",
            "find . -exec rm {} +",
            "timeout 5 rm x",
            "stdbuf -oL rm x",
            "{ rm x; }",
        ),
        *("2>&1 rm x", "> y rm x", "if true; then rm x; fi", "uv run rm x", "trap 'rm x' EXIT"),
    ],
)
def test_a_deny_rule_sees_through_wrappers(line):
    assert Rules(deny=["bash(rm *)"]).denies(bash(line))


@pytest.mark.parametrize("line", ["echo rm x", "git rm x", "rmdir x", "ls > rm"])
def test_a_deny_rule_leaves_other_commands_alone(line):
    assert not Rules(deny=["bash(rm *)"]).denies(bash(line))


@pytest.mark.parametrize("line", ["ls *", "ls && pwd", "ls $(pwd) > x", "ls [*]"])
def test_always_allows_that_line_and_no_longer_one(line):
    rules = Rules(allow=rules_for(bash(line)))
    assert rules.allows(bash(line))
    assert not any(rules.allows(bash(other)) for other in (f"{line} y", f"{line}; rm x", "ls y"))


def test_a_rule_pasted_with_a_no_break_space_still_matches():
    assert Rules(deny=["bash(rm\xa0*)"]).denies(bash("rm x"))
