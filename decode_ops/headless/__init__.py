"""Headless runs: the agent works with no user present."""
