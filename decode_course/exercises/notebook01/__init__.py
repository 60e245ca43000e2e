"""The checks of notebook 1, the loop."""
