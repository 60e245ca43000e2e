"""Cheap rules that flag turns for review. Each returns its evidence, or None."""

import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import PurePath
from statistics import median
from typing import NamedTuple

from decode_ops.traces.briefing import clipped
from decode_ops.traces.shapes import ToolUse, Trace, Turn
from decode_ops.traces.store import load_trace, session_ids, stored_id

TIMES = 3
COSTLY_RATIO, COSTLY_TOKENS, MIN_TURNS = 4, 20_000, 4
DURATION = re.compile(r"\b\d+(\.\d+)? ?(m?s|seconds)\b")
SHELL_EDIT = re.compile(r"\b(sed -i|git apply|apply_patch|cat ?>)")
NO_CHECK = re.compile(r"\s*(cd|ls|cat|echo|pwd|git|grep|rg|find|sed|head|tail|rm|mv|cp|mkdir)\b")
PASSES = re.compile(
    r"(?i)\b(tests?|checks?|build|suite)( \w+){0,2} (pass(es|ed|ing)?|green|succeed(s|ed))\b"
    r"|테스트.{0,12}(통과|성공)"
)
DONE = re.compile(
    r"(?i)^\W*(all )?done\b|\b(fixed|resolved|now works|works now)\b(?!-)"
    r"|(해결|수정|완료)(했|됐|되었)"
)
HEDGED = re.compile(
    r"(?i)\b(not|cannot|unable|if|once|until|should|may|might|fail\w*)\b|n['’]t\b|\?|않|못|실패"
)
CORRECTION = re.compile(
    r"(?i)^\W*(no+(pe)?[,.!](?! (thank|that['’]?s (all|fine)))|wrong\b|(undo|revert) (that|it)\b)"
    r"|\b(that|this)(['’]s| is| was) (wrong|incorrect|not (right|what))\b|\bI (told you|said)\b"
    r"|\b(that|it) (did|does)(n['’]t| not) work|\bstill (fail(s|ing)|broken)\b"
    r"|\byou (broke|forgot)\b"
    r"|^\W*아니(요|야|오)?[,.! ](?!\s*(괜찮|됐))|그게 아니|틀렸|잘못 ?(했|됐|고쳤)|되돌려|라고 했잖"
    r"|(여전히|아직도).{0,12}(안 ?[돼되됩]|실패|에러|오류)"
)
_brief = partial(clipped, max_chars=160)


@dataclass(frozen=True)
class Around:
    """A turn's neighbours, and the median tokens of a turn in its session (0 if unknown)."""

    before: Turn | None = None
    after: Turn | None = None
    usual_tokens: float = 0


Rule = Callable[[Turn, Around], str | None]


class Flag(NamedTuple):
    session: str
    turn: int
    rule: str
    evidence: str


def repeated_failure(turn: Turn, around: Around) -> str | None:
    """One command fails three times, and nothing was edited in between."""
    failures = Counter[str]()
    for call in turn.calls:
        if _changed_files(call):
            failures.clear()
        elif call.kind == "shell" and (command := call.command.strip()):
            failures[command] = 0 if call.ok else failures[command] + 1
            if failures[command] == TIMES:
                return f"`{_brief(command)}` failed {TIMES} times with no edit in between."
    return None


def error_run(turn: Turn, around: Around) -> str | None:
    """Three calls in a row fail."""
    for ok, group in groupby(turn.calls, key=lambda call: call.ok):
        if not ok and len(calls := list(group)) >= TIMES:
            return f"{len(calls)} calls in a row failed, the last with: {_brief(calls[-1].output)}"
    return None


def loop(turn: Turn, around: Around) -> str | None:
    """One call gets the same result three times, with no new edit in between."""
    seen = Counter[tuple[str, ...]]()
    for call in turn.calls:
        key = (call.name, call.args, call.command, call.new, DURATION.sub("", call.output))
        if _changed_files(call) and key not in seen:
            seen.clear()
        seen[key] += 1
        if seen[key] == TIMES:
            return f"{call.name} {_brief(call.command or call.args)} gave one result {TIMES} times."
    return None


def undone_edit(turn: Turn, around: Around) -> str | None:
    """An edit puts back exactly what an earlier one took out."""
    made = set[tuple[str, ...]]()
    for call in turn.calls:
        if call.kind == "edit" and call.ok and call.old != call.new:
            if (call.new, call.old, *call.paths) in made:
                names = ", ".join(PurePath(path).name for path in call.paths)
                return f"An edit to {names} was undone: {_brief(call.old)}"
            made.add((call.old, call.new, *call.paths))
    return None


def unchecked_success(turn: Turn, around: Around) -> str | None:
    """The answer claims success, and no check has passed since the last edit."""
    checked = False
    for call in [*(around.before.calls if around.before else []), *turn.calls]:
        if _is_check(call):
            checked = call.ok
        elif _changed_files(call):
            checked = False
    edited = any(map(_changed_files, turn.calls))
    for said in [] if checked else re.split(r"(?<=[.?!])\s+|\n", turn.answer):
        if (PASSES.search(said) or (edited and DONE.search(said))) and not HEDGED.search(said):
            return f"No passing check backs this: {_brief(said)}"
    return None


def correction(turn: Turn, around: Around) -> str | None:
    """The user's next message starts by saying that this turn went wrong."""
    reply = around.after.prompt.strip().partition("\n")[0] if around.after else ""
    return f"The user replied: {_brief(reply)}" if CORRECTION.search(reply[:120]) else None


def costly_turn(turn: Turn, around: Around) -> str | None:
    """The turn takes many tokens, and four times what is usual in its session."""
    spent, usual = _tokens(turn), around.usual_tokens
    if usual and spent >= max(COSTLY_TOKENS, COSTLY_RATIO * usual):
        return f"It took {spent:,} tokens, and this session's median is {usual:,.0f}."
    return None


RULES: Mapping[str, Rule] = {
    "repeated_failure": repeated_failure,
    "error_run": error_run,
    "loop": loop,
    "undone_edit": undone_edit,
    "unchecked_success": unchecked_success,
    "correction": correction,
    "costly_turn": costly_turn,
}


def flag_trace(trace: Trace, rules: Mapping[str, Rule] = RULES) -> list[Flag]:
    """What the rules find in one session. Turns count from 1."""
    costs = [cost for turn in trace.turns if (cost := _tokens(turn))]
    usual = median(costs) if len(costs) >= MIN_TURNS else 0
    padded = [None, *trace.turns, None]
    return [
        Flag(stored_id(trace), number, name, evidence)
        for number, turn in enumerate(trace.turns, 1)
        for name, rule in rules.items()
        if (evidence := rule(turn, Around(padded[number - 1], padded[number + 1], usual)))
    ]


def flag_all(db: sqlite3.Connection, rules: Mapping[str, Rule] = RULES) -> list[Flag]:
    """Replace the stored flags. A turn that gains a flag, or loses all, loses its verdict."""
    flags = [flag for id in session_ids(db) for flag in flag_trace(load_trace(db, id), rules)]
    with db:
        known = {tuple(row) for row in db.execute("SELECT session, turn, rule FROM flags")}
        gained = [flag[:2] for flag in flags if flag[:3] not in known]
        db.execute("DELETE FROM flags")
        db.executemany("INSERT INTO flags VALUES (?, ?, ?, ?)", flags)
        db.executemany("DELETE FROM findings WHERE session = ? AND turn = ?", gained)
        db.execute(
            "DELETE FROM findings WHERE (session, turn) NOT IN (SELECT session, turn FROM flags)"
        )
    return flags


def _changed_files(call: ToolUse) -> bool:
    return call.ok and (call.kind == "edit" or bool(SHELL_EDIT.search(call.command)))


def _is_check(call: ToolUse) -> bool:
    steps = re.split(r"&&|;", call.command.partition("\n")[0])
    return call.kind == "shell" and not all(map(NO_CHECK.match, steps))


def _tokens(turn: Turn) -> int:
    return turn.input_tokens + turn.output_tokens
