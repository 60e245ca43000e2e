"""What a test run printed, as data. It understands pytest, unittest and plain tracebacks."""

import re
from dataclasses import dataclass
from functools import lru_cache

HEADING = re.compile(r"^(?:_+ (?!_ )(.+?) _+|(?:FAIL|ERROR): (\w+ \(.*))$", re.M)
FRAME = re.compile(r'^(?:E? *File "(.+?\.py)", line (\d+)|(\S[^:\n]*\.py):(\d+):)', re.M)
ERROR = re.compile(r"^(?:E +(.*)|([\w.]*(?:Error|Exception)\b.*))$", re.M)
SUMMARY = re.compile(r"^[= ]*((?:\d+ \w+,? )+|no tests ran )in ([\d.]+)s", re.M)


@dataclass(frozen=True)
class Failure:
    """One failing test: its error lines, and its traceback from the outside in."""

    test: str
    error: str
    frames: tuple[tuple[str, int], ...]
    text: str

    @property
    def function(self) -> str:
        """The test's bare name, without its class or parameters."""
        return re.split(r"[\[ ]", re.sub(r"^ERROR at \w+ of ", "", self.test))[0].split(".")[-1]


@dataclass(frozen=True, eq=False)
class Report:
    """A test run's result. `whole` is false when the run ended before every test had run."""

    ok: bool = False
    passed: int = 0
    failed: frozenset[str] = frozenset()
    failures: tuple[Failure, ...] = ()
    whole: bool = False
    hung: bool = False
    empty: bool = False
    seconds: float = 0
    text: str = ""

    def improves_on(self, before: "Report") -> bool:
        """Whether some tests were fixed and none was broken."""
        return self.passed > before.passed and (self.failed < before.failed or not before.whole)

    @property
    def symptoms(self) -> set[tuple[str, str]]:
        return {(failure.test, failure.error) for failure in self.failures}


#: Stands in for a run that was not made, or is out of view.
UNKNOWN = Report()


@lru_cache(maxsize=2048)
def parse_report(text: str) -> Report:
    """The verdict of a test command, from its output and exit code."""
    text = re.sub(r"\x1b\[[\d;]*m", "", text)
    failures = _failures(text)
    failed = frozenset(re.findall(r"^(?:FAILED|ERROR) (\S+\.py\b.*?)(?: - .*)?$", text, re.M))
    failed = failed or frozenset(failure.test for failure in failures if failure.test)
    passed, seconds = _totals(text, len(failed))
    hung = bool(re.search(r"^(\[timed out|Timeout \()", text, re.M))
    codes = re.findall(r"^\[exit code (-?\d+)\]", text, re.M)
    clean = codes[-1] == "0" if codes else bool(passed)
    clean = clean and not hung and not any(failure.test for failure in failures)
    clean = clean and not re.search(r"^[= ]*\d+ failed\b", text, re.M)
    empty = passed == 0 and (clean or bool(re.search(r"(?i)no tests ran|Ran 0 tests", text)))
    cut_short = re.search(r"during collection|stopping after|_FailedTest", text)
    whole = passed is not None and not hung and not cut_short
    ok = clean and not empty
    return Report(ok, passed or 0, failed, failures, whole, hung, empty, seconds, text)


def _totals(text: str, failed: int) -> tuple[int | None, float]:
    if summaries := SUMMARY.findall(text):
        counts, seconds = summaries[-1]
        return sum(map(int, re.findall(r"(\d+) passed", counts))), float(seconds)
    if ran := re.search(r"^Ran (\d+) tests? in ([\d.]+)s", text, re.M):
        skipped = sum(map(int, re.findall(r"skipped=(\d+)", text)))
        return max(0, int(ran[1]) - failed - skipped), float(ran[2])
    return None, 0


def _failures(text: str) -> tuple[Failure, ...]:
    body = re.split(r"(?m)^=+ (?:warnings summary|short test summary)", text)[0]
    _, *parts = HEADING.split(body)
    sections = [(a or b, c) for a, b, c in zip(parts[::3], parts[1::3], parts[2::3], strict=True)]
    return tuple(_failure(test, section) for test, section in sections or [("", body)])


def _failure(test: str, text: str) -> Failure:
    frames = [(a or c, int(b or d)) for a, b, c, d in FRAME.findall(text)]
    if "most recent call first" in text:
        frames.reverse()
    error = "\n".join(a or b for a, b in ERROR.findall(text))
    # Addresses and temporary folders differ between runs that failed in the very same way.
    error = re.sub(r"0x[0-9a-f]{6,}|pytest-\d+", "", error)
    in_project = [
        frame for frame in frames if not re.search(r"site-packages|/lib/python", frame[0])
    ]
    return Failure(test, error, tuple(in_project), text)
