"""Grading a class: downloads in, marks out. Start at `pipeline.py`."""
