"""The `decode-lite` command: thin commands over the other packages. Start at `main.py`."""

__all__: list[str] = []
