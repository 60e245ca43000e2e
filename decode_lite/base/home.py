"""Environment variables and DECODE_HOME. It imports little, because hooks must start fast."""

import os
from pathlib import Path


def from_env(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


def decode_home() -> Path:
    """Where sessions and the user's own settings live, apart from any workspace."""
    return Path(from_env("DECODE_HOME") or "~/.decode-lite").expanduser().absolute()
