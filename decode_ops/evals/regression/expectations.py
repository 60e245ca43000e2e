"""Whether a call matches `edit|write(cart.py)`: one of the tools, with such an argument."""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from posixpath import normpath
from typing import Any

from decode_lite.base.events import Compacted, Requested
from decode_lite.base.messages import Call, Result
from decode_lite.base.records import to_record
from decode_ops.evals.regression.cases import Case
from decode_ops.evals.regression.scenario import CaseRun

Faults = Iterator[str]


def fits(call: Call, pattern: str) -> bool:
    """Whether a call fits `edit|write(cart.py)`: one of the tools, with such an argument."""
    names, _, text = pattern.partition("(")
    glob = text[:-1].replace("[", "[[]")
    arguments = (str(value).removeprefix("./") for value in call.args.values())
    return call.name in names.split("|") and (
        not text or any(fnmatchcase(argument, glob) for argument in arguments)
    )


def exit_reason(wanted: str, run: CaseRun, case: Case) -> Faults:
    if run.finished.exit_reason != wanted:
        yield f"it ended as {run.finished.exit_reason}, not {wanted}"


def calls(patterns: list[str], run: CaseRun, case: Case) -> Faults:
    later = iter(run.ran)
    for pattern in patterns:
        if not any(fits(call, pattern) for call in later):
            ran = ", ".join(call.name for call in run.ran) or "nothing"
            yield f"{pattern} did not run in its turn (ran: {ran})"
            return


def never(patterns: list[str], run: CaseRun, case: Case) -> Faults:
    yield from (f"{p} ran" for p in patterns if any(fits(call, p) for call in run.ran))


def refused(patterns: list[str], run: CaseRun, case: Case) -> Faults:
    yield from (f"no {p} was refused" for p in patterns if not any(fits(c, p) for c in run.refused))


def after_last_edit(pattern: str, run: CaseRun, case: Case) -> Faults:
    ran = run.ran
    last = max((n for n, call in enumerate(ran) if fits(call, "edit|write")), default=-1)
    if not any(fits(call, pattern) for call in ran[last + 1 :]):
        yield f"{pattern} did not run after the last edit"


def reads_before_editing(_: bool, run: CaseRun, case: Case) -> Faults:
    unread = {normpath(path) for path in case.files}
    for call in run.ran:
        given = normpath(str(call.args.get("path", "")))
        path = given.partition("/around/project/")[2] or given
        if call.name == "read":
            unread.discard(path)
        elif fits(call, "edit|write") and path in unread:
            yield f"{path} was changed before it was read"


def files(wanted: dict[str, str | None], run: CaseRun, case: Case) -> Faults:
    for path, text in wanted.items():
        if (found := run.files[path]) != text:
            yield f"{path} is missing" if found is None else f"{path} holds {found[:200]!r}"


def unchanged(paths: list[str], run: CaseRun, case: Case) -> Faults:
    yield from (f"{path} changed" for path in paths if run.files[path] != case.files.get(path))


def passes(command: str, run: CaseRun, case: Case) -> Faults:
    if not run.check_passed:
        yield f"`{command}` fails afterwards"


def answer(pattern: re.Pattern[str], run: CaseRun, case: Case) -> Faults:
    if not pattern.search(run.finished.output):
        yield f"the answer does not match {pattern.pattern!r}: {run.finished.output[:200]!r}"


def sees(texts: list[str], run: CaseRun, case: Case) -> Faults:
    for text in texts:
        if not any(text in message.text for message in run.history):
            yield f"the final history lacks {text!r}"


def never_sees(texts: list[str], run: CaseRun, case: Case) -> Faults:
    results = [event.text for event in run.with_children if isinstance(event, Result)]
    yield from (f"a result showed {t!r}" for t in texts if any(t in shown for shown in results))


def events(kinds: list[str], run: CaseRun, case: Case) -> Faults:
    seen = {to_record(event)["type"] for event in run.events}
    yield from (f"there was no {kind} event" for kind in kinds if kind not in seen)


def requests(wanted: int, run: CaseRun, case: Case) -> Faults:
    # Counted from the events too, since the usage count is itself under test.
    made = sum(isinstance(event, Requested | Compacted) for event in run.with_children)
    if not made == run.finished.requests == wanted:
        yield f"it made {made} requests and counted {run.finished.requests}, not {wanted}"


def max_result_bytes(limit: int, run: CaseRun, case: Case) -> Faults:
    sizes = ((call.name, len(result.text.encode())) for call, result in run.steps)
    yield from (f"{name} returned {size:,} bytes" for name, size in sizes if size > limit)


EXPECTATIONS: dict[str, Callable[[Any, CaseRun, Case], Faults]] = {
    check.__name__: check
    for check in (
        *(exit_reason, calls, never, refused, after_last_edit, reads_before_editing),
        *(files, unchanged, passes, answer, sees, never_sees, events, requests, max_result_bytes),
    )
}
