"""The exercises of notebook 7, on evals."""
