"""Candidate changes, best first: the place's suspiciousness times the mistake's frequency."""

import ast
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from decode_course.practice_model.changes import Change
from decode_course.practice_model.guards import guards
from decode_course.practice_model.job import Wishes, is_named
from decode_course.practice_model.mutations import Mutation, Source, mutations
from decode_course.practice_model.names import Names
from decode_course.practice_model.report import Report
from decode_course.practice_model.suspects import Suspects, Unit

MAX_UNITS = 40
MAX_GUESSES = 1500
#: A change that adds the text on the right is likelier after the error on the left.
REMEDIES = {
    r"not float|'float' object cannot be|slice indices must": ("//",),
    r"IndexError": (") - 1", " < "),
    r"Timeout \(|timed out|RecursionError": ("+ 1", "- 1", "+=", "-=", "<=", " < ", " > "),
    r"assert None\b|'NoneType' object|None !=": ("return ",),
}


class Guess(NamedTuple):
    """A change, the function that it is in, and the failing tests that may run through that."""

    score: float
    change: Change
    function: str
    reached_by: frozenset[str]


@lru_cache(maxsize=32)
def ranked(
    files: tuple[tuple[str, str], ...],
    report: Report,
    command: str,
    wishes: Wishes,
    seed: int | None,
) -> dict[Change, Guess]:
    """The guesses for these files and this failure, in order."""
    suspects = Suspects(dict(files), report, command)
    names = Names(suspects)
    scores = _apply_wishes(wishes, suspects.scores())
    errors = {symptom for symptom in REMEDIES if re.search(symptom, report.text)}
    guesses = []
    for unit in sorted(scores, key=lambda unit: -scores[unit])[:MAX_UNITS]:
        tests = frozenset(f.test for f, reach in suspects.failing.items() if unit in reach)
        emphasis = _emphasis(suspects, unit)
        for weight, node, new in _mutations(suspects, names, unit):
            if change := _change(unit, node, new):
                place = 1 if "\n" in change.after else emphasis.get(change.line, 1)
                score = scores[unit] * place * weight * _fit(change, errors) * _jitter(change, seed)
                guesses.append(Guess(score, change, unit.name, tests))
    best: dict[Change, Guess] = {}
    for guess in sorted(guesses, key=lambda guess: -guess.score)[:MAX_GUESSES]:
        best.setdefault(guess.change, guess)
    return best


def _apply_wishes(wishes: Wishes, scores: dict[Unit, float]) -> dict[Unit, float]:
    only = [unit for unit in scores if is_named(wishes.only, unit.path, unit.name)]
    # "Only change the source" names nothing in particular, but "only change a.py" does.
    confined = only or any(name.endswith(".py") for name in wishes.only)
    allowed = only if confined else list(scores)
    units = [unit for unit in allowed if not is_named(wishes.avoid, unit.path, unit.name)]
    pointed_at = {unit for unit in units if is_named(wishes.look, unit.path, unit.name)}
    return {u: (scores[u] + 0.1) * 30 if u in pointed_at else scores[u] for u in units}


def _mutations(suspects: Suspects, names: Names, unit: Unit) -> Iterator[Mutation]:
    text = Source(unit.lines)
    hints = [getattr(node, key, None) for node in unit.nodes for key in ("annotation", "returns")]
    ignored = {node for hint in hints if hint for node in ast.walk(hint)}
    for node in unit.nodes:
        if node not in ignored:
            yield from mutations(node, text)
    yield from (found for found in names.mutations(unit, text) if found[1] not in ignored)
    for failure in [failure for failure, reach in suspects.failing.items() if unit in reach][:2]:
        for weight, place, guard in guards(suspects, failure, unit):
            # One guard seldom mends many tests at once.
            yield weight / len({each.function for each in suspects.failing}) ** 0.7, place, guard


def _emphasis(suspects: Suspects, unit: Unit) -> dict[int, float]:
    """The lines that count for more or less than the rest of their unit."""
    emphasis: dict[int, float] = {}
    raising = any(re.search("raise|Regex", f.error, re.I) for f in suspects.failing)
    for node in unit.nodes:
        if isinstance(node, ast.Raise):
            emphasis |= dict.fromkeys(range(node.lineno, (node.end_lineno or 0) + 1), 0.2)
        if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise):
            frame = (unit, node.body[-1].lineno)
            fired = any(frame in suspects.frames(failure) for failure in suspects.failing)
            emphasis[node.lineno] = 3 if fired or raising else 0.3
    for failure in suspects.failing:
        for where, line in suspects.frames(failure)[-3:]:
            if where is unit:
                emphasis.setdefault(line, 2)
    return emphasis


def _change(unit: Unit, node: ast.expr, new: str) -> Change | None:
    if node.lineno != node.end_lineno:
        return None
    text, before = Source(unit.lines), unit.lines[node.lineno - 1]
    end = node.end_col_offset
    tail = "" if end is None else text.between(node.lineno, end, None)
    after = text.between(node.lineno, 0, node.col_offset) + new + tail
    return Change(unit.path, node.lineno, before, after) if after != before else None


def _fit(change: Change, symptoms: set[str]) -> float:
    remedies = (remedy for symptom in symptoms for remedy in REMEDIES[symptom])
    return 3 if any(change.after.count(r) > change.before.count(r) for r in remedies) else 1


def _jitter(change: Change, seed: int | None) -> float:
    """A factor between 1/3 and 3 that depends only on the seed and the change."""
    if seed is None:
        return 1
    return float(3 ** (zlib.crc32(f"{change}{seed}{change}".encode()) % 2001 / 1000 - 1))
