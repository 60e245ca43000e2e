"""The practice model: a small program repairer that stands in for a language model.

Read `model.py` first, then `repair.py`. docs/practice-model.md has a map of the rest.
"""

from decode_course.practice_model.model import Practice

__all__ = ["Practice"]
