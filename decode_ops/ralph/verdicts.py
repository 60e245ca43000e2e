"""A verifier's verdict, and the two checks on it: is the task done, and was there progress?"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from decode_ops.ralph.reports import Origin


@dataclass(frozen=True)
class Verdict:
    """In `tests`, a test is passed, failed or skipped, and a broken module is unloadable."""

    exit_code: int
    output: str = ""
    tests: Mapping[str, str] = field(default_factory=dict)
    #: Why the verifier could not judge at all, if so.
    fault: str | None = None
    #: The time limit, if the verifier was ended at it.
    ended_after_s: float | None = None
    origins: Collection[Origin] = ()

    def having(self, *outcomes: str) -> set[str]:
        return {name for name, outcome in self.tests.items() if outcome in outcomes}

    def __str__(self) -> str:
        ran = len(self.having("passed", "failed", "unloadable"))
        return f"{len(self.having('passed'))} of {ran} pass" if ran else f"exit {self.exit_code}"


def is_verified(now: Verdict, best: Verdict) -> bool:
    """Whether the verifier passed, and no test was skipped or removed to make it pass."""
    passed = now.having("passed")
    modules = best.having("unloadable")
    return (
        now.exit_code == 0
        and now.fault is None
        and not now.having("failed", "unloadable")
        and bool(passed or not now.tests)
        and best.having("passed", "failed") <= passed
        and all(any(name.startswith(f"{module}.") for name in passed) for module in modules)
    )


def is_progress(now: Verdict, best: Verdict) -> bool:
    """Whether a test was fixed or a module now loads, and no test was broken, skipped or lost."""
    ran = now.having("passed", "failed", "unloadable")
    loads_more = now.having("unloadable") < best.having("unloadable")
    return (
        now.fault is None
        and (loads_more or bool(now.having("passed") - best.having("passed")))
        and best.having("passed") <= now.having("passed")
        and best.having("failed") <= ran
        and all(any(f"{n}.".startswith(f"{m}.") for n in ran) for m in best.having("unloadable"))
    )


def why_rejected(now: Verdict, best: Verdict) -> str:
    """The reason that a step is neither verified nor progress."""
    if now.fault:
        return now.fault
    if now.ended_after_s:
        return f"the verifier was ended after {now.ended_after_s:g} s, a limit that --timeout lifts"
    ran = now.having("passed", "failed", "unloadable")
    lost_modules = {m for m in best.having("unloadable") if not any(n.startswith(m) for n in ran)}
    for tests, what in [
        (best.having("passed") & now.having("failed"), "passed before, and failed"),
        (now.having("unloadable") - best.having("unloadable"), "could not be loaded"),
        (best.having("passed", "failed") - ran, "ran before, and did not run"),
        (lost_modules, "ran no test"),
    ]:
        if tests:
            return f"{min(tests)}{f' and {len(tests) - 1} more' if len(tests) > 1 else ''} {what}"
    if now.having("failed", "unloadable"):
        return "no failing test was fixed"
    return f"the verifier exited {now.exit_code}"
