"""The rubric items for `check_progress`. It need only understand logs in one format: its own."""

import re
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

from decode_course.checks.exercise import Case, Exercise
from decode_course.exercises.lab04.modules import attempt, load
from decode_course.exercises.lab04.prose import COLOUR, markers
from decode_course.exercises.lab04.submission import read

KEYS = ("total_iterations", "last_10_lines", "is_stalled")
_MARKERS = ("[harness] === iteration \0/50 ===", "[harness] === 이터레이션 \0/50 ===")
_MENTIONS = ["[harness] 다음 이터레이션 준비", "[harness] Waiting before the next iteration"]
_CHATTER = "collected 4 items"
_QUIET = ["edited line 1", "edited line 2", "edited line 3"]
_ERRORS = (
    ("test_divide_zero", "ZeroDivisionError", "division by zero"),
    ("test_fibonacci", "RecursionError", "maximum recursion depth exceeded"),
    ("test_divide_normal", "TypeError", "unsupported operand"),
)
_STYLES = (
    "FAILED tests/test_calculator.py::{0} - {1}: {2}",
    "ERROR: {0}: {1}: {2}",
    "E   {1}: {2}",
    "[harness] [ERROR] 테스트 실패 (오류, 에러): {0} {1}: {2}",
)
_ERROR_LINE = re.compile(r"(?i)error|fail|실패|오류|에러|미통과")


def _log(marker: str, iterations: list[list[str]]) -> list[str]:
    numbered = enumerate(iterations, 1)
    return [line for n, lines in numbered for line in (marker.replace("\0", str(n)), *lines)]


def _markers(own_log: str) -> list[str]:
    own = [f"{m.string[: m.start(1)]}\0{m.string[m.end(1) :]}" for m in markers(own_log)[:1]]
    return [*(re.sub(r"(\0\s*/\s*)\d+", r"\g<1>50", each) for each in own), *_MARKERS]


def _error_lines(own_log: str) -> list[list[str]]:
    """Three different errors in each style that the student might recognise."""
    lines = (x for x in own_log.split("\n") if _ERROR_LINE.search(x) and not markers(x))
    own = [[x, *(f"{x} {' '.join(e)}" for e in _ERRORS[1:])] for x in dict.fromkeys(lines)]
    return [[style.format(*error) for error in _ERRORS] for style in _STYLES] + own[:12]


def _probe(folder: Path, case: Case) -> dict[str, Any]:
    own_log, path = read(folder, "harness.log") or "", Path("harness.log")
    path.write_text(own_log, encoding="utf-8")  # Some files read it as they are imported.
    if isinstance(function := load(folder, "backpressure.py", "check_progress"), str):
        return {"trouble": function}

    def ask(marker: str, iterations: list[list[str]]) -> dict[str, Any]:
        lines = _log(marker, iterations)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        if "raised" in (seen := attempt(function, str(path))):
            seen = other if "returned" in (other := attempt(function, path)) else seen
        return _plain(seen) | {"tail": lines[-10:]}

    if case["ask"] == "is_stalled":
        stories = (([a, a, a], [a, a], [a, b, c], _QUIET) for a, b, c in _error_lines(own_log))
        logs = [[[[_CHATTER, line] for line in story] for story in each] for each in stories]
    else:
        work = [[f"edited line {n}", "ran pytest", *case["noise"]] for n in range(case["count"])]
        logs = [[work]]
    return {"formats": [[ask(m, log) for log in each] for m in _markers(own_log) for each in logs]}


def _plain(seen: dict[str, Any]) -> dict[str, Any]:
    if "raised" in seen:
        return {"trouble": f"check_progress raised {seen['raised']}"}
    if not isinstance(result := seen["returned"], dict) or not result.keys() >= set(KEYS):
        return {"trouble": f"check_progress must return a dict with the keys {', '.join(KEYS)}."}
    total, last, stalled = (result[key] for key in KEYS)
    text = "\n".join(map(str, last)) if isinstance(last, list | tuple) else str(last)
    return dict(zip(KEYS, (str(total)[:40], text[:4000], bool(stalled)), strict=True))


def _count(case: Case, answers: list[dict[str, Any]]) -> str | None:
    if (total := answers[0]["total_iterations"]) == str(case["count"]):
        return None
    advice = "Other lines mention iterations too. " * bool(case["noise"])
    advice += f"Count the markers, such as `=== iteration {case['count']}/50 ===`."
    return f"The log has {case['count']} iterations, but total_iterations is {total}.\n{advice}"


def _tail(case: Case, answers: list[dict[str, Any]]) -> str | None:
    given, wanted = (
        [line.strip() for line in COLOUR.sub("", text).split("\n") if line.strip()]
        for text in (answers[0]["last_10_lines"], "\n".join(answers[0]["tail"]))
    )
    if given == wanted:
        return None
    return f"last_10_lines has {len(given)} lines, which are not the log's last ten, in order."


def _stall(case: Case, answers: list[dict[str, Any]]) -> str | None:
    thrice, twice, varied, quiet = (answer["is_stalled"] for answer in answers)
    if twice:
        return "is_stalled is true after the same error only twice. A stall takes three."
    if varied:
        return (
            "is_stalled is true after three different errors. A stall is the same error.\n"
            f"Compare the error lines alone: others, such as `{_CHATTER}`, always repeat."
        )
    if quiet:
        return "is_stalled is true after three iterations with no error. A stall needs an error."
    return None if thrice else "is_stalled is false after the same error in three iterations."


_JUDGES: dict[str, Callable[[Case, list[dict[str, Any]]], str | None]]
_JUDGES = dict(zip(KEYS, (_count, _tail, _stall), strict=True))


def _judge(case: Case, seen: dict[str, Any]) -> str | None:
    if "trouble" in seen:
        return str(seen["trouble"])
    # The feedback comes from a format whose markers and errors the student's code recognised.
    formats = sorted(
        seen["formats"],
        key=lambda each: (each[0].get("total_iterations") == "0", not each[0].get("is_stalled")),
    )
    notes = [
        next((a["trouble"] for a in answers if "trouble" in a), None)
        or _JUDGES[case["ask"]](case, answers)
        for answers in formats
    ]
    return None if None in notes else notes[0]


def _core_cases(random: Random) -> list[Case]:
    counts = (random.randint(4, 9), random.randint(10, 50))
    asked = [(KEYS[0], counts[0]), (KEYS[0], counts[1]), (KEYS[1], counts[0]), (KEYS[2], 3)]
    return [{"ask": key, "count": count, "noise": []} for key, count in asked]


def _exact_cases(random: Random) -> list[Case]:
    return [{"ask": KEYS[0], "count": random.randint(4, 9), "noise": _MENTIONS * 2}]


def _item(name: str, title: str, points: int, cases: Callable[[Random], list[Case]]) -> Exercise:
    return Exercise(
        name, title, "", cases, _probe, _judge, lambda _: "a short log", points, 3, True
    )


ITEMS = (
    _item("check_progress", "backpressure.py", 3, _core_cases),
    _item("exact_count", "Counts only the markers", 0, _exact_cases),
)
