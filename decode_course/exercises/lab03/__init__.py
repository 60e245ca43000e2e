"""Lab 3: backpressure."""
