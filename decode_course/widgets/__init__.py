"""What a notebook shows of a run: transcripts, a viewer, and panels that drive the real agent."""
