"""Checks, widgets and staging for the notebooks. Each name is imported when it is first used."""

import os
from importlib import import_module
from typing import Any

_HOMES = {
    "check": "checks.notebook",
    "require_all": "checks.notebook",
    "ready": "checks.notebook",
    "solution": "worked",
    "stub": "worked",
    "course_map": "widgets.course_map",
    "fresh_copy": "scratch",
    "run_tests": "scratch",
    "asker": "staging",
    "course_agent": "staging",
    "practice": "staging",
    "your_model": "staging",
    "show": "widgets.transcript",
    "show_source": "widgets.transcript",
    "viewer": "widgets.viewer",
    "ApprovalWidget": "widgets.approval",
    "supervise": "widgets.approval",
    "play_the_model": "widgets.manual",
    "window_filling": "widgets.filling",
    "layer_table": "widgets.layers",
    "layer_switches": "widgets.layers",
    "timeline": "widgets.timeline",
    "Bench": "bench",
    "loop_grid": "widgets.grid",
    "scoreboard": "widgets.scoreboard",
    "score_sliders": "widgets.scores",
    "error_bars": "widgets.scores",
    "source_copy": "own_source",
    "scrubber": "widgets.scrubber",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if os.name == "nt":
        raise ImportError("On Windows, run the course inside WSL2. `wsl --install` sets that up.")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
