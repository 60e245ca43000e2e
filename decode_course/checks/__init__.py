"""Checks an answer: a probe runs it and records the results, and a judge scores those records."""
