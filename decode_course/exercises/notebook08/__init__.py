"""The exercises of notebook 8, on replays and lessons."""
