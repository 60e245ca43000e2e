"""A verifier's verdict, and the two checks on it: is the task done, and was there progress?"""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Verdict:
    """In `tests`, a test is passed, failed or skipped, and a broken module is unloadable."""

    exit_code: int
    output: str = ""
    tests: Mapping[str, str] = field(default_factory=dict)
    #: Why the verifier could not judge at all, if so.
    fault: str | None = None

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
