"""The exercises of notebook 5, on personas and Explore."""
