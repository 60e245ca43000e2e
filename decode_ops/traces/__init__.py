"""Learning from past runs: transcripts go in, and lessons come back through hooks."""
