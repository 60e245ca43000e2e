"""The four packages, and all that the agent takes from the three above it."""

from importlib import import_module
from pathlib import Path
from typing import Any

PACKAGES = ("decode_lite", "decode_ops", "decode_course", "decode_cli")
#: The folder that holds them: a checkout, or site-packages.
ROOT = Path(__file__).parents[2]
FOLDERS = tuple(ROOT / name for name in PACKAGES)

_PLUGINS = {
    "Practice": "decode_course.practice_model",
    "ContainerWorkspace": "decode_ops.sandboxes.container",
    "ModalWorkspace": "decode_ops.sandboxes.modal",
    "explain_refusal": "decode_ops.sandboxes.diagnosis",
    "validated": "decode_ops.learner_parts",
    "tools_from_files": "decode_ops.tool_files",
    "with_implied_call": "decode_ops.implied_calls",
    "main": "decode_cli.main",
}


def plugin(name: str) -> Any:
    """A class or function of a higher package. It is imported only when someone chooses it."""
    return getattr(import_module(_PLUGINS[name]), name)
