"""The checks of notebook 4, memory and compaction."""
