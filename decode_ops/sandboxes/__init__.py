"""Workspaces whose commands run in a container, or on Modal."""
