"""The checks of lab 1: prompt, loop and verifier."""
