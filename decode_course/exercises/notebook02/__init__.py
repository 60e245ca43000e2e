"""The checks of notebook 2, tools and permission."""
