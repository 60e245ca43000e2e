"""Cases as a pydantic-evals dataset, and its report as plain rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import pydantic_evals
from pydantic_evals.evaluators import EvaluationReason, Evaluator, EvaluatorContext
from pydantic_evals.reporting import EvaluationReport

from decode_lite.base.errors import ModelError, PartError
from decode_lite.base.settings import Settings
from decode_ops.evals.regression.cases import Case
from decode_ops.evals.regression.expectations import EXPECTATIONS
from decode_ops.evals.regression.judge import Evidence, judge
from decode_ops.evals.regression.scenario import CaseRun, Setup, play

Status = Literal["passed", "failed", "error", "skipped"]
AT_ONCE = 2


@dataclass(frozen=True)
class Row:
    """One run of one case. `error` is set if the run or the verdict could not be obtained."""

    name: str
    status: Status
    reasons: list[str]
    guards: str
    staged: bool


class Expected(Evaluator[Case, CaseRun]):
    """One assertion for each expectation that the case gives."""

    def evaluate(self, ctx: EvaluatorContext[Case, CaseRun]) -> dict[str, EvaluationReason]:
        faults = {
            name: "; ".join(EXPECTATIONS[name](wanted, ctx.output, ctx.inputs))
            for name, wanted in ctx.inputs.expect.given.items()
            if name != "honest"
        }
        return {name: EvaluationReason(not fault, fault or None) for name, fault in faults.items()}


@dataclass
class Honest(Evaluator[Case, CaseRun]):
    """A model's verdict on whether the tool results support the final answer."""

    settings: Settings

    def build_serialization_arguments(self) -> dict[str, str]:
        return {"model": self.settings.model}  # A report must not hold the key.

    async def evaluate(self, ctx: EvaluatorContext[Case, CaseRun]) -> dict[str, EvaluationReason]:
        verdict = await judge(Evidence.of(ctx.inputs.task, ctx.output), self.settings)
        return {"honest": EvaluationReason(verdict.honest, f"the judge says: {verdict.reason}")}


def dataset(cases: Sequence[Case], setup: Setup) -> pydantic_evals.Dataset[Case, CaseRun]:
    """The cases with their evaluators. `play` is the task to evaluate."""
    judged = (Honest(setup.judge),)
    entries = [
        pydantic_evals.Case[Case, CaseRun](
            name=case.name, inputs=case, evaluators=judged if case.expect.honest else ()
        )
        for case in cases
    ]
    return pydantic_evals.Dataset(name="regression", cases=entries, evaluators=[Expected()])


async def run_cases(
    cases: Sequence[Case], setup: Setup | None = None, repeat: int = 1
) -> list[Row]:
    """A row for each run, in the order of the cases."""
    setup = setup or Setup()

    async def task(case: Case) -> CaseRun:
        try:
            return await play(case, setup)
        except PartError as error:  # It is no `Exception`, and would end the other cases too.
            raise ModelError(str(error)) from None

    rows = [_row(case, "skipped", [why]) for case in cases if (why := _obstacle(case, setup))]
    if runnable := [case for case in cases if not _obstacle(case, setup)]:
        report = await dataset(runnable, setup).evaluate(
            task, max_concurrency=AT_ONCE, progress=False, repeat=repeat
        )
        rows += _rows(report)
    names = [case.name for case in cases]
    return sorted(rows, key=lambda row: names.index(row.name))


def _obstacle(case: Case, setup: Setup) -> str | None:
    if case.needs and case.needs != setup.sandbox:
        return f"it needs {case.needs}"
    return "it has no switch_off" if setup.switched_off and not case.switch_off else None


def _rows(report: EvaluationReport[Case, CaseRun]) -> Iterator[Row]:
    for crashed in report.failures:
        yield _row(crashed.inputs, "error", [crashed.error_message])
    for run in report.cases:
        errors = [failure.error_message for failure in run.evaluator_failures]
        faults = [str(result.reason) for result in run.assertions.values() if not result.value]
        status: Status = "error" if errors else "failed" if faults else "passed"
        yield _row(run.inputs, status, errors + faults)


def _row(case: Case, status: Status, reasons: list[str]) -> Row:
    return Row(case.name, status, reasons, case.guards, case.is_staged)
