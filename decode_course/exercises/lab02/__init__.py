"""Lab 2: checkpoints and rollback."""
