"""The checks of notebook 3, the sandbox."""
