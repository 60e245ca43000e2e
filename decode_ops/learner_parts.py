"""The functions of the agent that an exercise rebuilds, and that `--parts` can replace."""

import inspect
import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any, get_args

from decode_lite.agent.dispatch import dispatch
from decode_lite.agent.persona import visible_tools
from decode_lite.agent.steering import due_now
from decode_lite.agent.stopping import stop_reason
from decode_lite.base.errors import PartError, ToolError, UsageError
from decode_lite.base.events import ExitReason
from decode_lite.base.fan_out import fan_out
from decode_lite.base.messages import Call, Result
from decode_lite.base.parts import Function, Parts
from decode_lite.context.compaction import find_cut, stub_old
from decode_lite.context.memory import trim_memory
from decode_lite.permissions import Decision, allows_line, decide
from decode_lite.sandbox.bubblewrap import bwrap_command
from decode_lite.sandbox.paths import confine
from decode_lite.tools.explore import fold_reports
from decode_lite.tools.output import cap_output
from decode_lite.tools.replace import replace_once


@dataclass(frozen=True)
class Part:
    """The package's version of a part, and the notebook in which the learner writes theirs."""

    ours: Function
    notebook: str
    #: What it must return: in words, and as a test of the value and the arguments.
    returns: str = "anything"
    is_sound: Callable[..., bool] = lambda *_: True
    #: The errors that it is meant to raise.
    raises: tuple[type[Exception], ...] = ()

    @property
    def signature(self) -> str:
        return f"{self.ours.__name__}({', '.join(inspect.signature(self.ours).parameters)})"


def _is_text(value: Any, *_: Any) -> bool:
    return isinstance(value, str)


def _answers(value: Any, call: Call, *_: Any) -> bool:
    return isinstance(value, Result) and value.call_id == call.id and _is_text(value.text)


def _stops(value: Any, history: Any, requests: int, elapsed_s: float, limits: Any) -> bool:
    return value in get_args(ExitReason) or (value is None and requests < limits.max_requests)


def _is_waiting(value: Any, inbox: list[Any], *_: Any) -> bool:
    is_list = isinstance(value, list | tuple)
    return is_list and all(value.count(line) <= inbox.count(line) for line in value)


def _is_inside(value: Any, root: Path, *_: Any) -> bool:
    return isinstance(value, Path) and value.is_relative_to(root) and ".." not in value.parts


def _is_bwrap(value: Any, *_: Any) -> bool:
    is_argv = isinstance(value, list) and all(map(_is_text, value))
    return is_argv and bool(value) and Path(value[0]).name == "bwrap"


def _is_among(value: Any, persona: Any, names: list[str]) -> bool:
    return _is_waiting(value, names)


def _is_a_text_each(value: Any, items: list[Any], *_: Any) -> bool:
    is_list = isinstance(value, list | tuple)
    return is_list and len(value) == len(items) and all(map(_is_text, value))


def _only_stubs(value: Any, history: list[Any], *_: Any) -> bool:
    if not isinstance(value, list | tuple) or len(value) != len(history):
        return False
    return all(
        isinstance(new, Result) and _is_text(new.text) and replace(new, text=old.text) == old
        for old, new in zip(history, value, strict=True)
        if new != old
    )


def _is_safe_cut(value: Any, history: list[Any], *_: Any) -> bool:
    is_index = type(value) is int and 0 <= value <= len(history)
    return is_index and not any(isinstance(first, Result) for first in history[value:][:1])


def _is_end_of(value: Any, text: str, max_lines: int, max_bytes: int) -> bool:
    if not _is_text(value) or value.count("\n") > max_lines or len(value.encode()) > max_bytes:
        return False
    kept, lines = value.rstrip().splitlines(), text.rstrip().splitlines()
    return bool(kept == lines[len(lines) - len(kept) :])


#: A part's name is also the name of its exercise.
PARTS = {
    part.ours.__name__: part
    for part in (
        Part(dispatch, "01", "a Result with the call's id and a text", _answers, (ToolError,)),
        Part(stop_reason, "01", "an exit reason, or None while requests are left", _stops),
        Part(replace_once, "02", "a string", _is_text, (ValueError,)),
        Part(cap_output, "02", "a string", _is_text),
        Part(decide, "02", "a Decision", lambda value, *_: value in list(Decision)),
        Part(allows_line, "02", "True or False", lambda value, *_: isinstance(value, bool)),
        Part(due_now, "02", "a list of lines from the inbox", _is_waiting),
        Part(confine, "03", "a Path inside root", _is_inside, (OSError, ValueError)),
        Part(bwrap_command, "03", "a list of strings that starts with bwrap", _is_bwrap),
        Part(stub_old, "04", "the same history with only results' texts changed", _only_stubs),
        Part(find_cut, "04", "an index that keeps each result with its call", _is_safe_cut),
        Part(trim_memory, "04", "the last whole lines of the text, within the limits", _is_end_of),
        Part(visible_tools, "05", "a list of tools from names", _is_among),
        Part(fan_out, "05", "a list with one string for each job", _is_a_text_each),
        Part(fold_reports, "05", "a list with one string for each report", _is_a_text_each),
    )
}


def check_parts(parts: Parts) -> None:
    """Refuse, before a run starts, a function that cannot replace the package's."""
    for name, theirs in parts.theirs.items():
        if name not in PARTS:
            raise UsageError(f"{name} is not a part of the agent. Parts: {', '.join(PARTS)}.")
        part = PARTS[name]
        is_async = inspect.iscoroutinefunction(part.ours)
        wanted = f"`{'async ' * is_async}def {part.signature}`"
        try:
            inspect.signature(theirs).bind(*inspect.signature(part.ours).parameters)
        except TypeError:
            raise UsageError(f"Your {name} has other arguments. Write it as {wanted}.") from None
        if inspect.iscoroutinefunction(theirs) != is_async:
            raise UsageError(f"Your {name} is the wrong kind of function. Write it as {wanted}.")


def validated(parts: Parts) -> Parts:
    """The same parts, made to raise `PartError` when one crashes or returns nonsense."""
    check_parts(parts)
    return Parts({name: _validated(name, theirs) for name, theirs in parts.theirs.items()})


def _validated(name: str, theirs: Function) -> Function:
    part = PARTS[name]
    advice = f"Correct it in notebook {part.notebook}, or run without it."

    @contextmanager
    def as_part_error() -> Iterator[None]:
        try:
            yield
        except part.raises:
            raise
        except (Exception, SystemExit) as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(":.")
            raise PartError(f"Your {name} raised {cause}. {advice}") from error

    def sound(value: Any, *args: Any) -> Any:
        if not part.is_sound(value, *args):
            shown = reprlib.repr(value)
            raise PartError(f"Your {name} returned {shown}, not {part.returns}. {advice}")
        return value

    def call(*args: Any) -> Any:
        with as_part_error():  # Lists are copied, so a part that changes one harms nothing.
            return sound(theirs(*(list(a) if isinstance(a, list) else a for a in args)), *args)

    async def await_call(*args: Any) -> Any:
        with as_part_error():
            return sound(await theirs(*args), *args)

    return wraps(theirs)(await_call if inspect.iscoroutinefunction(theirs) else call)
