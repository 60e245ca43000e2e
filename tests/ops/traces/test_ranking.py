import math

import pytest

from decode_ops.traces.ranking import MONTH_S, Lesson, names_file, score, top_lessons

NOW = 1_800_000_000
PLAIN = Lesson("a", "Test first.", "/p/sub", ("/p/src/data.py",), severity=2, last_seen=NOW)


@pytest.mark.parametrize(
    ("change", "prompt", "expected"),
    [
        ({}, "", 1.0),
        ({}, "fix data.py", 4.0),
        ({"folder": "/p"}, "", 2.5),
        ({"status": "approved"}, "", 2.0),
        ({"severity": 3}, "", 1.5),
        ({"evidence_count": 10}, "", 1 + 0.3 * math.log(10)),
        ({"evidence_count": 0}, "", 1.0),
        ({"last_seen": NOW - 3 * MONTH_S}, "", -0.5),
        ({"last_seen": NOW + MONTH_S}, "", 1.0),
    ],
)
def test_each_term_has_its_weight(change, prompt, expected):
    assert score(PLAIN._replace(**change), prompt, "/p", NOW) == pytest.approx(expected)


def test_the_top_three_are_the_best_of_those_eligible():
    lessons = [
        PLAIN._replace(id="rejected", severity=3, status="rejected"),
        PLAIN._replace(id="mild", severity=1, folder="/p"),
        PLAIN._replace(id="fourth", evidence_count=1),
        PLAIN._replace(id="third", evidence_count=2),
        PLAIN._replace(id="second", severity=1, status="approved"),
        PLAIN._replace(id="first", folder="/p"),
    ]
    assert [x.id for x in top_lessons(lessons, "", "/p", NOW)] == ["first", "second", "third"]


@pytest.mark.parametrize(
    "prompt",
    [
        "data.py",
        "See data.py.",
        "`src/data.py:3`",
        "./src/data.py",
        "/my p/src/data.py",
        "data.py를",
    ],
)
def test_a_file_is_named_in_the_ways_that_people_write(prompt):
    assert names_file(prompt, "/my p/src/data.py")


@pytest.mark.parametrize(
    "prompt", ["metadata.py", "test_data.py", "data.pyc", "data.py.bak", "lib/data.py", "c/data.py"]
)
def test_a_similar_name_is_another_file(prompt):
    assert not names_file(prompt, "/my p/src/data.py")


@pytest.mark.parametrize("pick", [min, max])
def test_lessons_have_no_order_of_their_own(pick):
    with pytest.raises(TypeError, match="instances of 'Lesson' and 'Lesson'"):
        pick([(1.0, PLAIN), (1.0, PLAIN._replace(id="b"))])
