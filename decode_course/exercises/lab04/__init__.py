"""Lab 4, whose answer is a folder: its rubric, and the stage on which a harness runs."""
