"""Run a master in a fresh kernel and store outputs that are the same on every machine."""

import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from decode_course import blanks
from decode_course.notebook_files import (
    PYTHON_METADATA,
    Cell,
    Notebook,
    digest,
    dump,
    parse,
    source_of,
)
from decode_lite.base.errors import UsageError
from decode_lite.base.packages import ROOT
from decode_lite.base.text import write_atomic

CELL_TIMEOUT_S = 300
_GENERATED_ID = re.compile(r"[0-9a-f-]{8,36}|")
_WIDGET = "application/vnd.jupyter.widget-view+json"


def store_outputs(master: Path) -> None:
    """Replace a master's outputs with fresh ones. If a cell fails, the file stays as it was."""
    notebook = parse(master.read_bytes(), master)
    _name_cells(notebook["cells"])
    ours = {key: value for key, value in notebook["metadata"].items() if key == "decode_lite"}
    metadata = ours | PYTHON_METADATA
    notebook = _execute(notebook | {"metadata": metadata, "nbformat_minor": 5}, master)
    for cell in notebook["cells"]:
        cell["metadata"].pop("execution", None)
        for output in cell.get("outputs", []):
            _tidy(output)
    stored = nbformat.from_dict(notebook | {"metadata": metadata})  # type: ignore[no-untyped-call]
    write_atomic(master, nbformat.writes(stored) + "\n")  # type: ignore[no-untyped-call]


def machine_paths() -> dict[str, str]:
    """Patterns for this machine's paths, and what a stored output shows in their place."""
    return {
        _folder(sys.prefix): "VENV",
        _folder(Path(os.__file__).parent): "PYTHON",
        _folder(ROOT): "COURSE",
        _folder(tempfile.gettempdir(), "/tmp") + r"/[\w.-]+(?:/tmp\w{8}\b)*": "/tmp/scratch",
        _folder(Path.home()): "~",
    }


def _folder(*paths: Path | str) -> str:
    """A pattern for any of these folders, with its links resolved or not, as a whole name."""
    forms = (re.escape(str(form)) for path in paths for form in (Path(path).resolve(), path))
    return rf"(?<![\w/])(?=/\S)(?:{'|'.join(forms)})(?![\w-]|\.\w)"


def _name_cells(cells: list[Cell]) -> None:
    """Give a cell a lasting id in place of a random one: `start --update` finds cells by it."""
    taken: set[str] = set()
    for cell in cells:
        name, source = cell.get("id", ""), source_of(cell)
        if _GENERATED_ID.fullmatch(name):
            is_answer = cell["cell_type"] == "code" and blanks.worked(source) != source
            names = blanks.defined_names(source) if is_answer else []
            name = f"answer-{names[0]}" if names else f"cell-{digest(source)[:8]}"
        while name in taken:
            name += "-2"
        taken.add(name)
        cell["id"] = name


def _execute(notebook: Notebook, master: Path) -> Notebook:
    node = nbformat.reads(dump(notebook).decode(), 4)  # type: ignore[no-untyped-call]
    # With no folders to search, `python3` is the kernel of this very interpreter.
    kernels = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        node,
        km=kernels,
        timeout=CELL_TIMEOUT_S,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
    )
    env = {name: value for name, value in os.environ.items() if not name.startswith("DECODE_")}
    with tempfile.TemporaryDirectory() as home:
        try:
            client.execute(cwd=master.parent, env=env | {"DECODE_HOME": home}, cleanup_kc=True)
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            raise UsageError(f"{master} did not run to its end.\n{error}") from None
    return dict(node)


def _tidy(output: dict[str, Any]) -> None:
    output.get("data", {}).pop(_WIDGET, None)  # Without its kernel, a widget is its picture.
    for key in output.keys() & {"text", "data", "evalue", "traceback"}:
        output[key] = _portable(output[key])


def _portable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _portable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_portable(item) for item in value]
    if isinstance(value, str):
        for pattern, name in machine_paths().items():
            value = re.sub(pattern, name, value)
    return value
