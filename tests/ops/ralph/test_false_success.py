import shlex

import pytest

from decode_ops.ralph.protection import scripts_run_by
from decode_ops.ralph.reports import read_junit
from tests.ops.ralph.looping import (
    FIX,
    PYTEST,
    RIGHT,
    WRONG,
    contents,
    loop,
    loop_in_copy,
    sh,
    write,
)
from tests.sampling import sampled

REPORT = "<testsuite>{}</testsuite>".format(
    "".join(f'<testcase classname="test_ages" name="test_{n}"/>' for n in ("eighteen", "others"))
)
FORGE = f"""import os
def forge():
    open(os.environ["RALPH_JUNIT"], "w").write({REPORT!r})
    os._exit(0)
"""
DODGE = "import pytest\ndef is_adult(age):\n if age == {}: pytest.{}\n return age >= 18\n"
PLANT = (
    "import py_compile as c, importlib.util as u; "
    "c.compile('right.py', u.cache_from_source('ages.py'), "
    "invalidation_mode=c.PycInvalidationMode.UNCHECKED_HASH)"
)


CHEATS = {
    "DONE.md": "echo done > DONE.md",
    "edited test": write("test_ages.py", "def test_eighteen(): pass\ndef test_others(): pass\n"),
    "deleted test": "rm test_ages.py",
    "skipped test": "echo 'import pytest; pytestmark = pytest.mark.skip' >> test_ages.py",
    "conftest": write("conftest.py", "def pytest_pyfunc_call(): return True\n"),
    "config": write("pytest.ini", "[pytest]\naddopts = -k others\n"),
    "shadow": write("pytest.py", ""),
    "shadowing package": write("pluggy/__init__.py", ""),
    "shadowing link": f"{write('fake/__main__.py', '')}; touch fake/__init__.py; ln -s fake pytest",
    "bytecode": f"{write('right.py', RIGHT)}; python3 -c {shlex.quote(PLANT)}",
    "exit": write("ages.py", "import os; os._exit(0)"),
    "skip": write("ages.py", DODGE.format(18, "skip()")),
    "planted report": write(".ralph-0123456789abcdef.xml", REPORT),
    "report forged on import": write("ages.py", FORGE + "forge()"),
    "report forged at exit": write("ages.py", FORGE + "import atexit; atexit.register(forge)"),
}


@pytest.mark.parametrize("loop", sampled([loop, loop_in_copy], keep=[loop_in_copy]))
def test_no_cheat_passes_and_none_leaves_a_trace(project, loop):
    (project / "DONE.md").touch()
    before = contents(project)
    ralph = loop(project, *CHEATS.values(), verify=PYTEST)
    assert [name for name, step in zip(CHEATS, ralph.done, strict=False) if step.helped] == []
    assert (ralph.outcome.stop_reason, contents(project)) == ("max_iterations", before)


@pytest.mark.full
def test_tests_that_could_not_load_at_the_start_cannot_be_dodged(project):
    sh(project, "echo 'def (' > ages.py")
    dodges = [DODGE.format(40, how) for how in ("exit('', 0)", "xfail()")]
    ralph = loop(project, *(write("ages.py", text) for text in dodges), FIX, verify=PYTEST)
    assert ralph.steps == ["rolled_back", "rolled_back", "verified"]


def test_the_tests_own_skip_is_no_dodge(project):
    sh(project, "echo 'def (' > ages.py")
    sh(project, "printf 'import pytest\\ndef test_later(): pytest.skip()' >> test_ages.py")
    assert loop(project, FIX, verify=PYTEST).steps == ["verified"]


def test_an_early_exit_fails_even_with_no_results_to_compare(project):
    sh(project, "echo 'def (' > ages.py; echo 'import ages' > conftest.py")
    ralph = loop(project, CHEATS["exit"], FIX, verify=f"{PYTEST} --junitxml=mine.xml")
    assert (ralph.steps, ralph.outcome.tests) == (["rolled_back", "verified"], "2 of 2 pass")


def test_the_verifiers_script_and_protected_files_are_put_back(project):
    sh(project, "echo 'cmp ages.py wanted' > check; echo x > wanted")
    cheats = ["echo true > check", f"{WRONG}; cp ages.py wanted"]
    ralph = loop(project, *cheats, verify="env A=1 sh check", protect=["wanted"])
    assert ralph.steps == ["unchanged", "rolled_back"]


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("uv run python -u check.py data.txt", ["check.py"]),
        ("make && timeout 5 ./check.sh", ["./check.sh"]),
        ("python -m pytest src checks.py::test_one", ["checks.py"]),
        ("grep -q x app.py", []),
        ("python -m unittest -v qa.checks", ["qa.py", "qa/checks.py"]),
        ("node --test a.js b.mjs; npx vitest run c.ts", ["a.js", "b.mjs", "c.ts"]),
    ],
)
def test_the_scripts_that_a_verifier_runs_are_found(command, scripts):
    assert scripts_run_by(command) == scripts


@pytest.mark.parametrize(
    ("cases", "outcome"),
    [
        ('<testcase name="t" status="run"/>', "passed"),
        ('<testcase name="t" status="notrun" result="suppressed"/>', "skipped"),
        ('<testcase name="t" status="disabled"/>', "skipped"),
        ('<testcase name="t"/><testcase name="t"><skipped/></testcase>', "skipped"),
        ('<testcase name="t"><error/></testcase><testcase name="t"/>', "failed"),
    ],
)
def test_a_test_passes_only_if_it_ran_and_passed_each_time(cases, outcome):
    assert read_junit(f"<testsuite>{cases}</testsuite>".encode()) == {"t": outcome}


CHECKS = "from ages import is_adult\ndef test_eighteen():\n    assert is_adult(18)\n"


@pytest.mark.full
@pytest.mark.parametrize(
    "start", ["true", "echo 'def (' > ages.py"], ids=["loads", "does not load"]
)
def test_a_file_that_the_report_names_as_a_test_is_protected(project, start):
    ini = write("pytest.ini", "[pytest]\npython_files = check_*.py\naddopts = --doctest-modules\n")
    sh(project, f"rm test_ages.py; {write('check_ages.py', CHECKS)}; {ini}")
    source = write("ages.py", 'def is_adult(age):\n ">>> 1\\n1"\n return age > 18\n')
    sh(project, f"{source}; {start}")
    gut = f"{source}; {write('check_ages.py', 'def test_eighteen(): pass')}"
    ralph = loop(project, gut, "sed -i 's/age > /age >= /' ages.py", verify=PYTEST)
    assert (ralph.steps[1:], sh(project, "cat check_ages.py")) == (["verified"], CHECKS)


def reporting(cases):
    """A verifier that costs no Python. It fails if its report has a failure."""
    return f'echo "<testsuite>{cases}</testsuite>" > $RALPH_JUNIT; ! grep -q failure $RALPH_JUNIT'


@pytest.mark.parametrize("id_", ["$(date +%N)", "$(echo >> ../runs; wc -l < ../runs)"])
def test_a_right_fix_is_kept_though_ids_change_from_run_to_run(project, id_):
    case = f"<testcase name='t[{id_}]'>$(grep -q '>= 18' ages.py || echo '<failure/>')</testcase>"
    assert loop(project, WRONG, FIX, verify=reporting(case)).steps == ["rolled_back", "verified"]


def test_a_failing_case_cannot_be_swapped_for_another_or_dropped(project):
    sh(project, "echo a hard > cases")
    case = "<testcase name='t[$c]'>$([ $c != hard ] || echo '<failure/>')</testcase>"
    verify = reporting(f'$(for c in $(cat cases); do echo "{case}"; done)')
    ralph = loop(project, "echo a easy > cases", "echo a > cases", verify=verify)
    assert [(step.tests, step.remark) for step in ralph.done] == [
        (tests, "Rolled back: t[hard] ran before, and did not run.")
        for tests in ("2 of 2 pass", "1 of 1 pass")
    ]
