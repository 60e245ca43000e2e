"""Regression cases: small scenarios that each check one behaviour of the real agent."""

from decode_ops.evals.regression.cases import Case, load_cases
from decode_ops.evals.regression.scenario import CaseRun, Setup, play
from decode_ops.evals.regression.suite import Row, dataset, run_cases

__all__ = ["Case", "CaseRun", "Row", "Setup", "dataset", "load_cases", "play", "run_cases"]
