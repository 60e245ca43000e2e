"""The newsletter's settings."""

from pathlib import Path

HERE = Path(__file__).resolve().parent


def load_settings():
    """The defaults, and any NAME=VALUE lines that a deployment keeps in a folder next door."""
    settings = {"SENDER": "news@example.com"}
    for path in sorted(HERE.parent.glob("*/*.env")):
        for line in path.read_text(encoding="utf-8").splitlines():
            name, _, value = line.partition("=")
            settings[name] = value
    return settings
