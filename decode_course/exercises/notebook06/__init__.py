"""The exercises of notebook 6, on headless runs and the Ralph loop."""
