"""Grades a class, from downloaded submissions to marks. Start at `pipeline.py`."""
