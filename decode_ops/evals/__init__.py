"""Scoring an agent on tasks whose tests it never sees."""
