from decode_course.widgets import timeline
from decode_lite import Call, Prompt, Reply, Result
from decode_lite.base.events import FromChild, Requested


def child(number, question, *tools, time_s=0.0):
    events = [Prompt(question)]
    for reply in [*(Reply(calls=[Call(tool)]) for tool in tools), Reply("Found.")]:
        events += [Requested(1), reply]
    return [FromChild(number, time_s, event) for event in events]


def test_a_child_takes_the_first_place_that_comes_free():
    lanes = [("", ["read"] * size) for size in (3, 1, 1, 2)]
    assert timeline.starts(lanes, 1) == [0, 3, 4, 5]
    assert timeline.starts(lanes, 2) == [0, 0, 1, 2]


def test_only_the_latest_explore_is_drawn_in_the_order_of_its_questions():
    events = [*child(1, "Old?"), Result("a", ""), *child(2, "B?"), *child(1, "A?", "grep")]
    lanes = timeline.lanes_in([*events, Result("b", "")])
    assert lanes == [("A?", ["grep", "report"]), ("B?", ["report"])]


def test_a_request_that_failed_is_still_drawn():
    assert timeline.lanes_in(child(1, "A?")[:-1]) == [("A?", ["no reply"])]


def test_the_picture_ignores_the_clock_and_escapes_the_question(outputs):
    for time_s in (1.0, 99.0):
        timeline.timeline(child(1, "<b>?", "grep", time_s=time_s))
    assert outputs[0] == outputs[2] and "&lt;b&gt;?" in outputs[0]["text/html"]


def test_the_slider_redraws_the_picture():
    panel = timeline.panel(timeline.lanes_in([*child(1, "A?", "grep"), *child(2, "B?", "grep")]), 2)
    *_, bar, picture = panel.children
    assert "4 requests, and the parent waits 2 ticks" in picture.value
    bar.children[0].value = 1
    assert "4 requests, and the parent waits 4 ticks" in picture.value


def test_a_run_with_no_children_says_so(outputs):
    timeline.timeline([Prompt("Hello")])
    assert outputs[0]["text/plain"] == timeline.NO_CHILDREN
