"""A rule-based judge of flagged turns: fixed advice for each kind of flag, and a quotation."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from decode_course.practice_model.changes import Edit, flat, to_change
from decode_lite.base.messages import Reply

Turn = dict[str, Any]
#: A category, a severity, a suggestion and the text to quote.
Advice = tuple[str, int, str, str]

MAX_CHARS = 200


def judge_turn(shown: str) -> Reply:
    """The most severe advice that fits on a line, as JSON. Cost alone is no fault."""
    for category, severity, suggestion, text in _advice(json.loads(shown)):
        quote = " ".join(text.split())[:MAX_CHARS]
        if len(suggestion) <= MAX_CHARS and suggestion.isprintable() and len(quote) >= 8:
            said = {"category": category, "severity": severity, "suggestion": suggestion}
            return Reply(json.dumps({**said, "evidence": quote}))
    return Reply(json.dumps({"category": "none"}))


def _advice(turn: Turn) -> Iterator[Advice]:
    flags, failed = turn["flags"], [call for call in turn["calls"] if not call["ok"]]
    if "unchecked_success" in flags:
        advice = "Run the tests after your last edit, and claim success only if they pass."
        yield "unverified_claim", 2, advice, turn["answer"]
    if "repeated_failure" in flags:
        for command, _ in Counter(call.get("command", "") for call in failed).most_common():
            if command and f"`{flat(command)[:100]}" in flags["repeated_failure"]:
                advice = f"When `{flat(command)}` fails, change something before you run it again."
                runs = (call for call in failed if call.get("command") == command)
                yield from (("repetition", 2, advice, _text(call)) for call in runs)
    if "correction" in flags:
        words = flags["correction"].partition(": ")[2]
        yield "ignored_instruction", 1, f"The user once corrected work here with: {words}", words
    if "undone_edit" in flags:
        for edit in _fruitless(turn["calls"]):
            advice = f"This edit did not help and was undone. Tried: {to_change(edit, '')}"
            yield from (("wrong_approach", 1, advice, text) for text in (edit.new, edit.old))
    if "error_run" in flags:
        advice = "After a tool fails, read its error and deal with the cause before the next call."
        yield from (("tool_misuse", 1, advice, _text(call)) for call in reversed(failed))
    if "loop" in flags:
        advice = "Do not repeat a call whose result you already have."
        for text, _ in Counter(map(_text, turn["calls"])).most_common(1):
            yield "repetition", 1, advice, text


def _fruitless(calls: list[Turn]) -> Iterator[Edit]:
    """Each edit that was made, followed by a failing command, and then undone for good."""
    failed_after: dict[Edit, bool] = {}
    undone, made = list[Edit](), Counter[Edit]()
    for call in calls:
        if call["kind"] == "shell" and not call["ok"]:
            failed_after = dict.fromkeys(failed_after, True)
        elif call["kind"] == "edit" and call["ok"] and call["files"]:
            edit = Edit(call["files"][0], call.get("old", ""), call.get("new", ""))
            if failed_after.pop(edit.undo, False):
                undone.append(edit.undo)
            else:
                failed_after[edit] = False
            made[edit] += 1
    yield from (edit for edit in undone if made[edit] <= made[edit.undo])


def _text(call: Turn) -> str:
    return str(call.get("output") or call.get("command") or call.get("args", ""))
