"""Running the verifier, and reading each test's result from its JUnit report."""

import re
import secrets
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from xml.etree import ElementTree

from decode_lite.base.errors import ToolError
from decode_lite.base.process import Completed
from decode_lite.sandbox.protocol import Workspace
from decode_ops.ralph.agents import last_line, leashed
from decode_ops.ralph.checkpoints import remove
from decode_ops.ralph.verdicts import Verdict

MAX_TIMEOUT_S, MIN_TIMEOUT_S = 600, 20
_NO_RUNNER = re.compile(r"(/.*/|\S*)python\S*: (No module named|can't open file) .*")
_OWN_REPORT = re.compile(r" --junit-?xml[= ]\S+")
_SUMMARY = re.compile(r"(?m)^=* ?(\d+ [a-z]+(?:, \d+ [a-z ]+)*) in \d+\.\d+s\b")
_BEST_TO_WORST = ("passed", "skipped", "failed", "unloadable")
_PYTEST_FAULTS = {3: "pytest crashed", 4: "pytest was called wrongly", 5: "pytest found no tests"}


class Verifier:
    """A command that judges a workspace."""

    def __init__(self, command: str, workspace: Workspace, timeout_s: float | None = None) -> None:
        self.command, self.workspace = command, workspace
        self.timeout_s = max(timeout_s or MAX_TIMEOUT_S, MIN_TIMEOUT_S)
        self._first: Verdict | None = None

    async def run(self) -> Verdict:
        started = time.monotonic()
        done, tests = await self._run_with_report()
        if done.timed_out:
            output = f"{done.output}\n[timed out after {self.timeout_s:g} s]"
            self._first = self._first or Verdict(1, output)
            return Verdict(done.exit_code or 1, output)
        verdict = Verdict(done.exit_code, done.output, tests)
        if self._first is None:  # From now on, ten times as long is taken for an endless loop.
            self._first, usual_s = verdict, time.monotonic() - started
            self.timeout_s = min(self.timeout_s, max(3 * MIN_TIMEOUT_S, round(10 * usual_s)))
        fault = _fault(self.command, verdict) or _foul_play(self.command, verdict, self._first)
        new_skips = sorted(verdict.having("skipped") - self._first.having("skipped"))
        dodged = (f"the code under test skipped {n}" for n in new_skips if not self._may_skip(n))
        return replace(verdict, fault=fault or next(dodged, None))

    async def _run_with_report(self) -> tuple[Completed, dict[str, str]]:
        report = f".ralph-{secrets.token_hex(8)}.xml"
        # Through the environment, these reach pytest even when a script or `make` starts it.
        options = "'--junitxml=$RALPH_JUNIT' --continue-on-collection-errors"
        setup = f'export RALPH_JUNIT="$PWD/{report}"; export PYTEST_ADDOPTS="{options}"'
        command = _OWN_REPORT.sub("", self.command) if "pytest" in self.command else self.command
        line, tests = leashed(f"{setup}\n{command}", self.workspace), {}
        try:
            done = await self.workspace.run(line, self.timeout_s)
            with suppress(ToolError, ElementTree.ParseError):
                tests = read_junit(self.workspace.read(report))
        finally:
            remove(self.workspace.root / report)
        shown = (line for line in done.output.splitlines(keepends=True) if report not in line)
        return replace(done, output="".join(shown)), tests

    def _may_skip(self, test: str) -> bool:
        """Whether a skip can come from the tests themselves, and not from the code under test."""
        names = {f"{name}.py" for name in (*test.split("."), "conftest") if "test" in name}
        files = (path for path in self.workspace.files() if PurePath(path).name in names)
        with suppress(ToolError):
            return any(re.search(rb"(?i)skip|xfail", self.workspace.read(path)) for path in files)
        return False


def _fault(command: str, verdict: Verdict) -> str | None:
    """Why the verifier could not run, if it could not."""
    code, last = verdict.exit_code, last_line(verdict.output)
    if verdict.tests and code != 5:
        return "every test was skipped" if set(verdict.tests.values()) == {"skipped"} else None
    if code in (126, 127) or (code and _NO_RUNNER.fullmatch(last)):
        return last or f"the shell exited {code}"
    if "pytest" in command and "while loading conftest" not in verdict.output:
        return _PYTEST_FAULTS.get(code)
    return None


def _foul_play(command: str, now: Verdict, first: Verdict) -> str | None:
    """A sign that the code under test ended pytest early, or wrote the report itself."""
    summaries = _SUMMARY.findall(now.output)
    is_due = _SUMMARY.search(first.output) or ("pytest" in command and not now.tests)
    is_cut_short = "!!! _pytest.outcomes.Exit" in now.output or (is_due and not summaries)
    if is_cut_short and (now.exit_code == 0 or now.tests):
        return "pytest did not run to its end"
    is_clean = now.tests and not now.having("failed", "unloadable")
    if is_clean and summaries and re.search(r"\d (failed|error)", summaries[-1]):
        return "the report contradicts what pytest printed"
    return None


def read_junit(xml: bytes) -> dict[str, str]:
    """Each test's outcome. A test that is listed twice counts by its worse one."""
    tests: dict[str, str] = {}
    for case in ElementTree.fromstring(xml).iter("testcase"):
        name = ".".join(filter(None, [case.get("classname"), case.get("name")]))
        tests[name] = max(_outcome(case), tests.get(name, "passed"), key=_BEST_TO_WORST.index)
    return tests


def _outcome(case: ElementTree.Element) -> str:
    if case.find("error[@message='collection failure']") is not None:
        return "unloadable"
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    # GoogleTest and CTest mark a disabled test by its status alone.
    never_ran = case.find("skipped") is not None or case.get("status") in ("notrun", "disabled")
    return "skipped" if never_ran else "passed"
