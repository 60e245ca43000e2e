"""The tools that `--tools` and `--mcp` name: a Python file's functions, and MCP servers."""

import asyncio
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack, redirect_stdout
from functools import cache, wraps
from importlib.util import module_from_spec, spec_from_file_location
from inspect import iscoroutinefunction, isroutine, unwrap
from pathlib import Path
from types import ModuleType
from typing import Any, TypeGuard, cast
from zlib import crc32

import pydantic_ai as ai

from decode_lite.base.errors import UsageError
from decode_lite.base.settings import Settings
from decode_lite.base.text import NotTextError, read_text
from decode_lite.models.keyless import scripted
from decode_lite.tools.binding import AnyTool, as_toolset, bind_function
from decode_lite.tools.context import Context
from decode_lite.tools.table import TOOLS
from decode_ops.mcp import mcp_tools
from decode_ops.wording import printable

BUILT_IN = frozenset(tool.__name__ for tool in TOOLS)
#: The folders of the files that were loaded, the latest first.
_folders: list[str] = []


def tools_from_files(settings: Settings) -> list[AnyTool]:
    """Every tool that the settings' files give. No server starts until an agent opens it."""
    return [*python_tools(settings.tool_files), *mcp_tools(*settings.mcp_files)]


async def tool_names(settings: Settings) -> list[str]:
    """The names of those tools. Each server is started, asked and stopped."""
    run = ai.RunContext(deps=None, model=scripted(), usage=ai.RunUsage())
    names: list[str] = []
    async with AsyncExitStack() as opened:
        for tool in tools_from_files(settings):
            if toolset := as_toolset(tool):
                toolset = await opened.enter_async_context(await toolset.for_run(run))
            names += await toolset.get_tools(run) if toolset else _names(tool)
    return names


def python_tools(paths: Sequence[Path]) -> list[AnyTool]:
    """The tools in these Python files. Names must differ by more than case, as rules ignore it."""
    owners, tools = dict.fromkeys(BUILT_IN, "a built-in tool"), []
    for path in dict.fromkeys(Path(path).resolve() for path in paths):
        for tool in load_tools(path):
            for name in _names(tool):
                if owner := owners.get(name.lower()):
                    raise UsageError(f"{name} in {path} has the name of {owner}. Rename it.")
                owners[name.lower()] = f"a tool in {path}"
            tools.append(tool)
    return tools


@cache  # A later run of the same loop or server must not execute what a model wrote meanwhile.
def load_tools(path: Path) -> list[AnyTool]:
    """The file's `__all__`, or else its own public functions and pydantic-ai tools."""
    module = _imported(path)
    listed, names = getattr(module, "__all__", None), vars(module)
    if missing := [name for name in listed or () if name not in names]:
        raise UsageError(f"{path} lists {missing[0]} in __all__, but lacks it. Correct the list.")
    public = [name for name in names if not name.startswith("_")] if listed is None else listed
    found = {
        id(value): value
        for value in map(names.get, public)
        if isinstance(value, ai.Tool | ai.AbstractToolset)
        or (isroutine(value) and (listed or getattr(value, "__module__", "") == module.__name__))
    }
    wrapped = {id(inner) for tool in found.values() for inner in _inside(tool)}
    if not (tools := [cast(AnyTool, tool) for key, tool in found.items() if key not in wrapped]):
        raise UsageError(f"{path} has no tools. Define a public function with type hints in it.")
    for tool in tools:
        try:
            if not as_toolset(tool):
                bind_function(tool, cast(Context, object()))
        except (UsageError, ai.UserError) as error:
            raise UsageError(f"{path}: {error} Or hide it: start its name with _.") from None
    return [_abandonable(tool) if _blocks(tool) else tool for tool in tools]


def _blocks(tool: Any) -> TypeGuard[Callable[..., Any]]:
    return isroutine(tool) and not (iscoroutinefunction(tool) or iscoroutinefunction(unwrap(tool)))


def _abandonable(function: Callable[..., Any]) -> AnyTool:
    """The function on a daemon thread. On any other, a call that hangs would stop us exiting."""

    @wraps(function)
    async def call(*args: Any, **kwargs: Any) -> Any:
        def work() -> None:
            try:
                done.set_result(function(*args, **kwargs))
            except StopIteration as error:  # No asyncio future can carry this one.
                done.set_exception(RuntimeError(repr(error)))
            except BaseException as error:
                done.set_exception(error)

        (done := Future[Any]()).set_running_or_notify_cancel()
        threading.Thread(target=work, daemon=True).start()
        return await asyncio.wrap_future(done)

    return call


def _inside(tool: object) -> Iterator[object]:
    """What a tool or toolset is made from, which must not be offered a second time."""
    parts: Sequence[object] = ()
    match tool:
        case ai.Tool():
            parts = [tool.function]
        case ai.FunctionToolset():
            parts = list(tool.tools.values())
        case ai.WrapperToolset():
            parts = [tool.wrapped]
        case ai.CombinedToolset():
            parts = tool.toolsets
    for part in parts:
        yield from (part, *_inside(part))


def _names(tool: Any) -> list[str]:
    """The names that can be known without opening a toolset."""
    if isinstance(tool, ai.AbstractToolset):
        return list(tool.tools) if isinstance(tool, ai.FunctionToolset) else []
    return [tool.name if isinstance(tool, ai.Tool) else tool.__name__]


def _imported(path: Path) -> ModuleType:
    try:
        source = read_text(path)
    except (OSError, NotTextError) as error:
        why = getattr(error, "strerror", error)
        raise UsageError(f"--tools {path} cannot be read: {why}. Give a Python file.") from None
    name = f"decode_tools_{crc32(bytes(path)):08x}"  # Its own name could hide a real module.
    spec = spec_from_file_location(name, path)
    module = sys.modules[name] = module_from_spec(spec) if spec else ModuleType(name)
    _offer_siblings(path.parent)
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise UsageError(printable(_import_failure(path, error))) from None
    return module


def _offer_siblings(folder: Path) -> None:
    """Let the file import its neighbours. They come last, so that none hides a real module."""
    for name, module in list(sys.modules.items()) if _folders else ():
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        is_anothers = str(file.parent) in _folders and file.parent != folder and file.stem == name
        if is_anothers and (folder / file.name).exists():
            del sys.modules[name]  # Two folders may each have a `helpers.py`.
    others = [entry for entry in sys.path if entry not in _folders]
    _folders[:] = [each for each in dict.fromkeys([str(folder), *_folders]) if each not in others]
    sys.path[:] = [*others, *_folders]


def _import_failure(path: Path, error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    line = "".join([f" at line {f.lineno}" for f in frames if f.filename == str(path)][-1:])
    fix = "Correct the file."
    if isinstance(error, ModuleNotFoundError):
        fix = f"Put that module beside the file, or install it for {sys.executable}."
    elif isinstance(error, SystemExit):
        fix = 'Put what runs it as a script under `if __name__ == "__main__":`.'
    return f"--tools {path} failed{line}: {type(error).__name__}: {error}. {fix}"
