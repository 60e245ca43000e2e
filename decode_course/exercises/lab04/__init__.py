"""Lab 4, whose answer is a folder: its rubric, and the scratch copy in which a harness runs."""
