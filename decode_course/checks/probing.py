"""The probe stage of a check: runs the learner's code and records results, without judging."""

import ast
import builtins
import functools
import inspect
import io
import json
import os
import reprlib
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from decode_course.checks.exercise import Case, Exercise
from decode_course.checks.isolation import Child, Record, Send, forked
from decode_course.checks.stubs import NotStartedError, is_unstarted
from decode_lite.base.errors import UsageError
from decode_lite.base.packages import FOLDERS
from decode_lite.moved import present_path

LOAD_TIMEOUT_S = 10.0
MAX_PRINTED = 600
#: After any other kind of record, the remaining cases are not tried.
_SURVIVABLE = ("seen", "raised", "unreadable", "exit", "unfinished")
_PACKAGES = tuple(f"{folder}{os.sep}" for folder in FOLDERS)
_NOT_THEIRS = (*_PACKAGES, str(Path(os.__file__).parent), "<frozen")


def observe(exercise: Exercise, load: Callable[[], Any], cases: list[Case]) -> list[Record]:
    """One JSON record for each case that was tried. `load` gives the answer, in the child."""
    with forked(lambda send: _Trial(exercise, send).run(load, cases)) as child:
        if (loaded := _next_record(child, LOAD_TIMEOUT_S))["kind"] != "ready":
            return [{**loaded, "loading": True}]
        records: list[Record] = []
        while len(records) < len(cases) and (not records or records[-1]["kind"] in _SURVIVABLE):
            records.append(_next_record(child, exercise.timeout_s))
        return records


def _next_record(child: Child, timeout_s: float) -> Record:
    deadline, printed = child.clock() + timeout_s, ""
    while (record := child.receive(deadline))["kind"] == "print":
        if len(printed := printed + record["text"]) > MAX_PRINTED:  # `_Printer` stops sooner.
            return {"kind": "oversized", "printed": ""}
    return {**record, "printed": printed}


class _Printer(io.TextIOBase):
    """Forwards the start of printed output at once, so that a timeout does not lose it."""

    def __init__(self, send: Send) -> None:
        self.send, self.room = send, MAX_PRINTED

    def write(self, text: str) -> int:
        if kept := text[: self.room]:
            self.room -= len(kept)
            self.send({"kind": "print", "text": kept})
        return len(text)


class _Trial:
    """Runs one answer on its cases. It lives in the child, so it may patch the interpreter."""

    def __init__(self, exercise: Exercise, send: Send) -> None:
        self.exercise, self.send = exercise, send
        #: What the answer last returned and raised in the current case.
        self.returned: list[Any] = []
        self.raised: BaseException | None = None

    def run(self, load: Callable[[], Any], cases: list[Case]) -> None:
        builtins.input = sys.breakpointhook = lambda *_, **__: self._stop("input")
        sys.stdin = io.StringIO()
        self._begin(LOAD_TIMEOUT_S)
        answer = self._loaded(load)
        if inspect.iscoroutinefunction(self.exercise.probe):
            import asyncio  # noqa: F401  Now, so that the first case is not charged for it.
        self._forbid_reference()
        self.send({"kind": "ready"})
        for case in cases:
            self._begin(self.exercise.timeout_s)
            self.send(self._try(answer, case))

    def _begin(self, timeout_s: float) -> None:
        sys.stdout = sys.stderr = _Printer(self.send)
        self.returned, self.raised = [], None
        signal.alarm(int(timeout_s * 10) + 20)  # Ends an endless loop whose parent was killed.

    def _stop(self, kind: str, **details: str) -> NoReturn:
        """Report and leave. An exception would not do, since the answer could catch it."""
        self.send({"kind": kind, **details})
        os._exit(0)

    def _loaded(self, load: Callable[[], Any]) -> Any:
        try:
            answer = load()
        except NotStartedError:
            self._stop("unstarted")
        except UsageError as error:
            self._stop("unloadable", error=str(error))
        if is_unstarted(answer):
            self._stop("unstarted")
        if not self.exercise.signature:
            return answer
        if problem := _signature_problem(answer, self.exercise.signature):
            self._stop("signature", error=problem)
        _replace_ipython_builtins(getattr(answer, "__globals__", {}))
        return self._watched(answer)

    def _forbid_reference(self) -> None:
        """Stop at any call of the package's own version of the answer."""
        name = self.exercise.name
        ours = tuple(f"{present_path(each)}." for each in self.exercise.ours)

        def on_call(frame: FrameType, event: str, arg: Any) -> None:
            if frame.f_code.co_filename.startswith(_PACKAGES):
                module, function = frame.f_globals.get("__name__"), frame.f_code.co_qualname
                if function == name or f"{module}.{function}.".startswith(ours):
                    self._stop("borrowed")

        # The grader's zipped kit has no reference answer to call, and tracing slows every call.
        if on_call.__code__.co_filename.startswith(_PACKAGES):
            threading.settrace(on_call)
            sys.settrace(on_call)

    def _watched(self, answer: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap `answer` to record how each call ends, which a probe may catch or transform."""

        def plain(*args: Any, **kwargs: Any) -> Any:
            try:
                self.returned = [answer(*args, **kwargs)]
            except BaseException as error:
                self.raised = error
                raise
            return self.returned[0]

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            try:
                self.returned = [await answer(*args, **kwargs)]
            except BaseException as error:
                self.raised = error
                raise
            return self.returned[0]

        return functools.wraps(answer)(awaited if inspect.iscoroutinefunction(answer) else plain)

    def _try(self, answer: Any, case: Case) -> Record:
        try:
            seen = self.exercise.probe(answer, case)
            if inspect.iscoroutinefunction(self.exercise.probe) or (
                inspect.iscoroutine(seen) and self.exercise.signature.startswith("async")
            ):
                import asyncio

                seen = asyncio.run(seen)
            record = {"kind": "seen", "value": json.loads(json.dumps(seen))}
        except BaseException as error:
            record = self._failure(error, answer)
        if isinstance(self.raised, NotImplementedError):
            return {"kind": "unfinished", **_described(self.raised)}
        if self.exercise.signature and self.returned:
            record["returned"] = _short(self.returned[0])
        return record

    def _failure(self, error: BaseException, answer: Any) -> Record:
        if self.exercise.takes_folder:
            kind = "unstarted" if isinstance(error, NotStartedError) else "fault"
            return {"kind": kind, **_described(error)}
        if isinstance(error, SystemExit):
            return {"kind": "exit", **_described(error)}
        if self.raised is not None and (error is self.raised or not self.returned):
            return {"kind": "raised", **_described(self.raised)}
        if not self.exercise.signature:
            return {"kind": "unreadable", "returned": _short(answer), **_described(error)}
        return {"kind": "unreadable" if self.returned else "fault", **_described(error)}


def _replace_ipython_builtins(namespace: dict[str, Any]) -> None:
    """Swap IPython's `exit` and `display`, which talk to the kernel, for plain Python."""
    for names in (namespace, vars(builtins)):
        for name, plain in {"exit": sys.exit, "quit": sys.exit, "display": print}.items():
            if str(getattr(names.get(name), "__module__", "")).startswith("IPython"):
                names[name] = plain


def _signature_problem(answer: Any, signature: str) -> str | None:
    if not callable(answer):
        return f"is {_short(answer)}, not a function"
    wanted = ast.parse(f"{signature.rstrip(':')}: ...").body[0]
    assert isinstance(wanted, ast.FunctionDef | ast.AsyncFunctionDef)
    by_position = [*wanted.args.posonlyargs, *wanted.args.args]
    try:
        inspect.signature(answer).bind(*by_position, **{a.arg: a for a in wanted.args.kwonlyargs})
    except (TypeError, ValueError):
        return "does not take the arguments that it will be given"
    if inspect.iscoroutinefunction(answer) == isinstance(wanted, ast.AsyncFunctionDef):
        return None
    if isinstance(wanted, ast.AsyncFunctionDef):
        return "is a plain `def`, but it will be awaited"
    return "is an `async def`, but it will not be awaited"


def _described(error: BaseException) -> dict[str, str]:
    """An error in one line, and the last line of the learner's own that led to it."""
    text = type(error).__name__
    with suppress(Exception):
        text += f": {error}"[:300] if str(error) else ""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(_NOT_THEIRS) and "site-packages" not in frame.filename:
            return {"error": text, "line": f"line {frame.lineno}, in {frame.name}: {frame.line}"}
    return {"error": text}


def _short(value: Any) -> str:
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 120
    try:
        return brief.repr(value)[:300]
    except Exception:
        return f"a {type(value).__name__}"
