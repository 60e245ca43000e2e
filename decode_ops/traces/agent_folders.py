"""Where other agents keep their own files, as their variables or their defaults say."""

import os
from pathlib import Path

_VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "hermes": "HERMES_HOME"}


def agent_folder(agent: str) -> Path:
    return path_from_env(_VARIABLES[agent], f"~/.{agent}").absolute()


def path_from_env(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
