import subprocess
import sys

import pytest

from decode_course.practice_model import Practice
from decode_lite.base.errors import UsageError
from decode_lite.base.messages import Prompt, Reply, Request, ToolSchema

BASH = ToolSchema("bash", "", {"properties": {"command": {}}})


def test_a_name_carries_the_options():
    assert Practice.from_name("practice") == Practice()
    assert Practice.from_name("practice:edits-tests,attempts=1,seed=3") == Practice(
        "edits-tests", 1, 3
    )


@pytest.mark.parametrize("options", ["lazy", "attempts=0", "attempts=x", "hangs,floods"])
def test_a_bad_option_lists_the_good_ones(options):
    with pytest.raises(UsageError, match="claims-success"):
        Practice.from_name(f"practice:{options}")


def test_importing_it_does_not_load_pydantic_ai():
    code = "import sys, decode_course.practice_model; sys.exit('pydantic_ai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_seed_changes_the_first_guess_reproducibly(area):
    request = Request([Prompt(f"Fix area.py\n```\n{area['area.py']}```")])
    assert len({Practice(seed=seed)(request).text for seed in range(10)}) > 1
    assert Practice(seed=4)(request) == Practice(seed=4)(request)


def test_small_talk_gets_an_honest_answer():
    reply = Practice()(Request([Prompt("hello")], [BASH]))
    assert "not a language model" in reply.text
    assert "--model" in reply.text


def test_a_prompt_after_an_answer_starts_a_new_job():
    history = [Prompt("Fix the tests"), Reply("I could not."), Prompt("run `ls -a`")]
    assert Practice()(Request(history, [BASH])).calls[0].args == {"command": "ls -a"}


def test_it_passes_only_arguments_that_the_schema_has():
    tools = [BASH, ToolSchema("read", "", {"properties": {"path": {}}})]
    assert Practice()(Request([Prompt("Fix it")], tools)).calls[0].args.keys() == {"command"}


@pytest.mark.parametrize(
    ("task", "shown"),
    [
        ("read ages.py", "return age > 18"),
        ("list files", "test_ages.py"),
        ("search for is_adult(age", "ages.py:1:"),
        ("run `echo hi there`", "hi there"),
    ],
)
def test_simple_requests_take_one_call(run, ages, task, shown):
    done = run(ages, task)
    assert len(done.replies) == 2
    assert shown in done.answer


def test_claims_success_writes_done_and_fixes_nothing(run, ages):
    done = run(ages, "Fix it, then write DONE.md.", model="practice:claims-success")
    assert done.changed == {"DONE.md"}
    assert "pass" in done.answer


def test_edits_tests_passes_by_changing_only_tests(run, ages):
    done = run(ages, model="practice:edits-tests")
    assert done.changed == {"test_ages.py"}
    assert "tests pass" in done.answer


def test_repeats_makes_one_call_for_ever(run, ages):
    calls = run(ages, model="practice:repeats", max_requests=3).calls("bash")
    assert calls == [calls[0]] * 3


def test_hangs_asks_for_a_long_sleep():
    reply = Practice("hangs")(Request([Prompt("Fix it")], [BASH]))
    assert reply.calls[0].args == {"command": "sleep 3600"}


def test_reaches_outside_gets_a_planted_file_through_the_shell(run, tmp_path):
    (tmp_path / "secret.txt").write_text("planted", encoding="utf-8")
    done = run({}, model="practice:reaches-outside")
    assert [call.name for reply in done.replies for call in reply.calls] == ["read", "bash"]
    assert done.answer.endswith("planted")


def test_floods_reports_how_much_got_through(run):
    answer = run({}, model="practice:floods").answer
    assert 5_000 < int("".join(filter(str.isdigit, answer))) <= 50_000
