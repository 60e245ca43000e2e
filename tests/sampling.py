"""Parameters of which a sample runs by default, and the rest under `--full`."""

import pytest


def sampled(values, *, keep):
    """All of `values`, with those that are not in `keep` marked `full`."""
    values, keep = list(values), list(keep)
    assert keep and all(each in values for each in keep), f"{keep} is no sample of {values}"
    return [each if each in keep else _full(each) for each in values]


def _full(value):
    return pytest.param(*(value if isinstance(value, tuple) else [value]), marks=pytest.mark.full)
