"""Matches up tests whose ids differ from run to run, as with a random or dated parameter."""

import re
from collections.abc import Collection, Mapping

_VARIABLE = re.compile(r"\[.*\]|[a-f-]*\d[\da-f-]*", re.DOTALL)
_GENERATED = re.compile(r"\d{6}|\d\d[:-]\d\d|(?=[a-f]*\d)[\da-f]{8}")
Outcomes = Mapping[str, str]


def family(test: str) -> str:
    """What is left of an id without its parameters and numbers."""
    return _VARIABLE.sub("#", test)


def replacements(now: Outcomes, before: Outcomes) -> dict[str, str]:
    """For each new id, the vanished one of its family whose place it takes."""
    vanished: dict[str, list[str]] = {}
    for test in reversed([test for test in before if test not in now]):
        vanished.setdefault(family(test), []).append(test)
    new = (test for test in now if test not in before)
    return {test: old.pop() for test in new if (old := vanished.get(family(test)))}


def looks_generated(test: str) -> bool:
    """Whether an id holds a time or a token, which two runs in a row might share."""
    return any(_GENERATED.search(part) for part in _VARIABLE.findall(test))


def with_earlier_ids(now: Outcomes, before: Outcomes, changing: Collection[str]) -> Outcomes:
    """`now`, where tests of the `changing` families have the ids that they had `before`."""
    earlier = {
        new: old for new, old in replacements(now, before).items() if family(new) in changing
    }
    return {earlier.get(test, test): outcome for test, outcome in now.items()}
