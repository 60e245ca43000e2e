from dataclasses import replace

import pytest

from decode_course.practice_model import Practice
from decode_lite.base.messages import Prompt, Reply, Request, Result
from decode_lite.base.settings import Mode


def steer(text, at):
    """A view in which the person speaks up after `at` messages."""

    def view(request):
        history = list(request.history)
        if len(history) >= at:
            history.insert(at, Prompt(text))
        return replace(request, history=history)

    return view


def test_it_repairs_a_bug_and_says_what_it_changed(run, ages):
    done = run(ages)
    assert done.changed == {"ages.py"}
    assert done.answer.startswith("The tests pass (1 passed).")
    assert "ages.py:2 `return age > 18` -> `return age >= 18`" in done.answer


def test_it_keeps_one_fix_while_it_finds_the_next(run, ages, area):
    done = run(ages | area)
    assert done.changed == {"ages.py", "area.py"}
    assert done.answer.startswith("The tests pass (2 passed).")


@pytest.mark.parametrize("max_requests", [1, 3, 5, 6, 7, 9])
def test_giving_up_restores_every_byte_within_the_budget(run, ages, hopeless, max_requests):
    done = run(ages | hopeless, max_requests=max_requests)
    assert done.changed == set()
    assert not done.replies[-1].calls
    assert not done.answer.startswith("The tests pass")


def test_a_project_without_tests_is_no_success(run):
    assert run({"a.py": "x = 1\n"}).answer.startswith("No tests ran")


def test_a_passing_project_is_left_alone(run):
    assert "changed nothing" in run({"test_a.py": "def test_a():\n    assert 1\n"}).answer


def test_it_infers_a_guard_from_the_test(run):
    test = (
        "import pytest\nfrom root import root\n\n\n@pytest.mark.parametrize('n', [-1, -4])\n"
        "def test_bad(n):\n    with pytest.raises(ValueError, match=r'below zero\\.'):\n"
        "        root(n)\n\n\ndef test_zero():\n    assert root(0) == 0\n"
    )
    done = run({"root.py": "def root(x):\n    return x**0.5\n", "test_root.py": test})
    assert '`if x < 0: raise ValueError("below zero.") return x**0.5`' in done.answer


@pytest.mark.full
def test_it_does_not_write_the_expected_value_into_the_code(run):
    files = {
        "f.py": "def f(n):\n    return str(n)\n",
        "test_f.py": "from f import f\n\n\ndef test_f():\n    assert f(7) == 5040\n",
    }
    assert run(files).changed == set()


@pytest.mark.parametrize("command", ["python check.py", "python -m unittest check"])
def test_it_uses_the_test_command_that_the_task_names(run, ages, command):
    check = (
        "import unittest\nfrom ages import is_adult\n\n\nclass T(unittest.TestCase):\n"
        "    def test_edge(self):\n        self.assertTrue(is_adult(18))\n\n\n"
        "if __name__ == '__main__':\n    unittest.main()\n"
    )
    done = run({"ages.py": ages["ages.py"], "check.py": check}, f"Make `{command}` pass.")
    assert {call.args["command"] for call in done.calls("bash")} == {command}
    assert done.changed == {"ages.py"}
    assert done.answer.startswith("The tests pass")


def test_a_plain_script_is_judged_by_its_exit_code(run, area):
    check = "from area import area\n\nassert area(3, 5) == 15\n"
    done = run({"area.py": area["area.py"], "check.py": check}, "Make `python check.py` pass.")
    assert done.changed == {"area.py"}


def test_it_finds_a_package_with_only_read_edit_and_bash(run, ages):
    files = {
        "pytest.ini": "[pytest]\npythonpath = src\n",
        "src/ages/__init__.py": "from .law import is_adult\n",
        "src/ages/law.py": ages["ages.py"],
        "tests/test_ages.py": ages["test_ages.py"],
    }
    assert run(files, tools={"read", "edit", "bash"}).changed == {"src/ages/law.py"}


def test_it_reads_a_long_file_page_by_page(run, ages):
    done = run(ages | {"ages.py": "# é\n" * 2500 + ages["ages.py"]})
    assert "ages.py:2502" in done.answer


@pytest.mark.full
def test_it_repairs_an_endless_loop(run):
    files = {
        "down.py": "def down(n):\n    while n > 0:\n        n += 1\n    return n\n",
        "test_down.py": "from down import down\n\n\ndef test_down():\n    assert down(3) == 0\n",
    }
    assert "`n -= 1`" in run(files).answer


def test_without_tools_it_describes_a_fix(ages):
    failure = (
        "test_ages.py:5: in test_edge\n    assert is_adult(18)\nE   assert False\n1 failed in 0.01s"
    )
    prompt = f"Fix ages.py:\n```python\n{ages['ages.py']}```\n```\n{failure}\n```"
    reply = Practice()(Request([Prompt(prompt)]))
    assert not reply.calls
    assert "`return age >= 18` at ages.py:2" in reply.text
    assert "nothing was changed" in reply.text


def test_in_plan_mode_it_only_reads(run, ages):
    done = run(ages, mode=Mode.PLAN)
    assert not done.calls("bash") + done.calls("edit")
    assert "`return age >= 18`" in done.answer


def test_a_refused_test_command_names_the_way_out(run, ages):
    done = run(ages, mode=Mode.DEFAULT)
    assert len(done.calls("bash")) == 1
    assert "--yes" in done.answer


def test_a_refused_edit_is_described_and_not_repeated(run, ages):
    class Wary:
        async def approve(self, call, preview):
            return "yes" if call.name == "bash" else "no"

    done = run(ages, mode=Mode.DEFAULT, person=Wary())
    assert (len(done.calls("edit")), len(done.calls("bash"))) == (1, 1)
    assert "`return age >= 18`" in done.answer
    assert "nothing was changed" in done.answer


def test_stop_undoes_the_trial_edit(run, area):
    done = run(area, view=steer("Stop, please.", at=10))
    assert len(done.calls("edit")) == 2
    assert done.changed == set()
    assert done.answer.startswith("I stopped")


def test_a_fix_in_a_file_that_was_then_ruled_out_is_undone(run, ages):
    done = run(ages, view=steer("Do not touch ages.py.", at=10))
    assert len(done.calls("edit")) == 2
    assert done.changed == set()


@pytest.mark.parametrize("wish", ["Only change area.py.", "Look at `area`.", "Don't edit ages.py."])
def test_the_task_can_point_at_the_code(run, ages, area, wish):
    done = run(ages | area, f"Fix the tests. {wish}", model="practice:attempts=1")
    assert done.calls("edit")[0].args["path"] == "area.py"


def test_one_attempt_repeats_itself_without_notes_and_gets_there_with_them(run, area):
    first = run(area, model="practice:attempts=1")
    assert "Tried: area.py:2 `return width + height` -> " in first.answer
    assert run({}, model="practice:attempts=1").answer == first.answer
    notes = first.answer
    for _ in range(5):
        done = run({"NOTES.md": notes}, "Read NOTES.md, then fix it.", model="practice:attempts=1")
        notes += "\n" + done.answer
        if done.changed:
            break
    assert done.answer.startswith("The tests pass")


def test_a_note_may_quote_part_of_a_line(run, ages):
    done = run(ages, "Fix it.\nTried: ages.py:2 `age > 18` -> `age >= 18`", max_requests=7)
    assert all(">= 18" not in call.args["new"] for call in done.calls("edit"))


def test_with_attempts_set_a_helpful_step_is_kept(run, ages, hopeless):
    done = run(ages | hopeless, "Fix it. Look at ages.py.", model="practice:attempts=1")
    assert done.changed == {"ages.py"}
    assert "still fail" in done.answer


@pytest.mark.parametrize("at", [2, 4, 9, 11, 13, 14, 15])
def test_it_goes_on_after_an_interrupted_call(run, area, at):
    def view(request):
        history = list(request.history)
        if len(history) > at:
            history[at] = Result(history[at].call_id, "Interrupted: the run was killed.", False)
        return replace(request, history=history)

    done = run(area, view=view)
    assert done.answer.startswith("The tests pass")
    assert "return width * height\n" in (run.root / "area.py").read_text(encoding="utf-8")


@pytest.mark.parametrize("at", [12, 16, 20])
def test_it_reads_again_what_compaction_stubbed(run, ages, area, at):
    def view(request):
        old = request.history[:at] if len(request.history) >= at else []
        stubs = [replace(m, text="[output removed]") if isinstance(m, Result) else m for m in old]
        return replace(request, history=[*stubs, *request.history[len(old) :]])

    assert run(ages | area, view=view).answer.startswith("The tests pass (2 passed)")


def test_an_undo_whose_edit_was_summarised_away_is_not_redone(run, hopeless):
    def view(request):
        history = request.history
        starts = [i for i, m in enumerate(history) if isinstance(m, Reply) and "undo" in m.text]
        kept = history[starts[0] :] if starts else history[1:]
        return replace(request, history=[history[0], *kept], instructions="")

    done = run(hopeless, view=view, model="practice:attempts=3")
    assert done.changed == set()


def test_an_expected_value_that_is_given_by_keyword_does_not_stop_the_repair(run, area):
    test = area["test_area.py"].replace("15", "approx(expected=15)")
    assert run(area | {"test_area.py": f"from pytest import approx\n{test}"}).changed == {"area.py"}


@pytest.mark.parametrize("extra", ["", "\nwhile False:\n    pass\n"])
def test_no_trial_gets_less_time_than_the_first_test_run_had(run, ages, extra):
    first, *later = run(ages | {"ages.py": ages["ages.py"] + extra}).calls("bash")
    assert later and min(call.args["timeout_s"] for call in later) >= first.args["timeout_s"]
