"""Checking an answer: a probe watches it run, and a judge reads what the probe saw."""
