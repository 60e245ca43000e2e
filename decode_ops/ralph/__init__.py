"""Fresh agents in a loop, until a verifier passes. Start at `loop.py`."""
