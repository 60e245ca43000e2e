import asyncio

from decode_course.bench import Bench, Trial, trial
from decode_course.webhook_demo import Door, post
from decode_course.widgets.grid import panel


def test_the_server_queues_only_what_was_accepted():
    def decide(headers, body, door):
        return 200 if headers["idempotency-key"] in door.seen else 202

    door = Door("token", 100, 2)
    statuses = [post(decide, door, {"Idempotency-Key": "a"}, {"task": "Go."}) for _ in range(2)]
    assert (statuses, door.waiting, door.seen) == ([202, 200], 1, {"a": "Go."})


def test_put_undoes_edits_additions_and_deletions():
    bench = Bench()
    start = bench.files()
    bench.put({"gradebook.py": b"broken", "new/junk.txt": b""})
    assert bench.files() == {"gradebook.py": b"broken", "new/junk.txt": b""}
    bench.put(start)
    assert bench.files() == start


def test_the_truth_comes_from_inputs_that_the_tests_do_not_use():
    async def trusting(bench):
        await bench.run_agent()
        return "max_iterations" if (await bench.pytest())[0] else "verified"

    assert str(asyncio.run(trial(trusting, "memorises"))) == "✗ verified, 3 bugs left"


def test_a_loop_with_no_deadline_is_ended():
    async def patient(bench):
        bench.timeout_s = 0.05
        await bench.run_agent()

    assert asyncio.run(trial(patient, "hangs")).claim == "still waiting"


def test_a_cell_opens_its_own_story_as_text():
    row = {name: Trial("verified", 0, [("agent", f"<{name}>")]) for name in ("one", "two")}
    *_, table, story = panel({"honest": row}).children
    table.children[-1].click()
    assert "&lt;two&gt;" in story.value and "&lt;one&gt;" not in story.value
