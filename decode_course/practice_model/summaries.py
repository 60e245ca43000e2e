"""Requests about a transcript: a summary to carry on from, and notes for later sessions."""

import json
import re
from collections.abc import Iterable

from decode_course.practice_model.cues import ENTRY, is_summary
from decode_course.practice_model.explore import FINDING
from decode_course.practice_model.job import ANSWERED, BLURRED, STOPPING, Job, section, sentences
from decode_course.practice_model.memory import Memory
from decode_course.practice_model.report import parse_report
from decode_lite.base.messages import Call, Message, Prompt, Reply, Request, Result

RULE = re.compile(r"(?i)\b(always|never|only|must|do not|don['’]t|remember|look at|focus on)\b")
STANDING = re.compile(
    r"(?i)(?:^|, |\b(?:and|but|please|we|I|should) )"
    r"(?:remember(?: that|:) (.+)|((?:always|never|from now on)\b.+))"
)
MAX_FINISHED = 5
SECRET = re.compile(r"(?i)(password|secret|token|key)\w*( is |: |=)")


def summarise(transcript: str) -> Reply:
    """The six headings. `Job` and `Memory` read the labelled lines back."""
    history, blurred = _messages(transcript)
    job = Job(Request(history))
    memory, last = Memory(job), history[-1] if history else None
    answered = isinstance(last, Reply) and not last.calls
    report = next((r for r in reversed(memory.reports.values()) if r and not r.ok), None)
    errors = [f"{f.test} {f.error}"[:200] for f in report.failures[:1]] if report else []
    failures = [f"Latest failure: {' '.join(error.split())}" for error in errors]
    parts: dict[str, Iterable[str]] = {
        "Goal": [prompt.strip().partition("\n")[0][:200] for prompt in job.prompts[:1]],
        "Constraints": (said for said in _said(history) if RULE.search(said)),
        "Progress": [
            *_finished(history)[-MAX_FINISHED:],
            *(f"Read: {p}" + f", on from line {n}" * (n > 1) for p, n in memory.seen.items()),
            *(f"Tried: {change}" for change in memory.fruitless()),
            *FINDING.findall("\n\n".join([job.summary, *job.said.values()])),
        ],
        "Decisions": [f"Kept: {json.dumps(edit)}" for edit in memory.kept],
        "Next steps": [ANSWERED if answered else STOPPING if job.told_to_stop else "Carry on."],
        "Critical context": [
            *(failures or re.findall(r"(?m)^Latest failure: .*", job.summary)),
            *(f"In place: {json.dumps(edit)}" for edit in memory.patch),
            f"Counts: {memory.failing} failing, {memory.edits} edits, {memory.restarts} restarts",
            *([BLURRED] if blurred or BLURRED in job.summary else []),
        ],
    }
    texts = {title: "\n".join(dict.fromkeys(lines)) for title, lines in parts.items()}
    called = ", ".join(dict.fromkeys(call.name for call, _ in job.steps))
    texts["Progress"] = texts["Progress"] or (f"Called: {called}" if called else "Just started.")
    return Reply("\n\n".join(f"## {title}\n{text or 'None.'}" for title, text in texts.items()))


def worth_keeping(transcript: str) -> Reply:
    """The person's standing preferences, and the last test command that passed."""
    history, _ = _messages(transcript)
    found = (STANDING.search(said) for said in _said(history) if not said.endswith("?"))
    notes = list(dict.fromkeys(match[1] or match[2] for match in found if match))
    calls = {c.id: c for m in history if isinstance(m, Reply) for c in m.calls}
    passes = [m for m in history if isinstance(m, Result) and parse_report(m.text).ok]
    commands = [calls[result.call_id].args.get("command", "") for result in passes]
    notes += [f"The tests run with `{c}`." for c in commands if re.search("test|check", c)][-1:]
    return Reply("\n".join([f"- {n}" for n in notes if not SECRET.search(n)][-5:]) or "NOTHING")


def _finished(history: list[Message]) -> list[str]:
    """A line for each request that was answered, with those that an earlier summary kept."""
    lines, asked = list[str](), ""
    for message in history:
        if isinstance(message, Prompt) and is_summary(message.text):
            lines += re.findall(r"(?m)^Answered .*", message.text)
        elif isinstance(message, Prompt):
            asked = " ".join(message.text.split())[:60]
        elif isinstance(message, Reply) and not message.calls:
            lines.append(f'Answered "{asked}": {" ".join(message.text.split())[:160]}')
    return lines


def _said(history: list[Message]) -> list[str]:
    """The person's sentences, with those that an earlier summary kept."""
    prompts = [message.text for message in history if isinstance(message, Prompt)]
    texts = [section(p, "Constraints") if is_summary(p) else p for p in prompts]
    return [sentence for text in texts for sentence in sentences(text)]


def _messages(transcript: str) -> tuple[list[Message], bool]:
    """The transcript as messages again, and whether shortening may have hidden an edit."""
    history: list[Message] = []
    waiting: list[Call] = []
    blurred = False
    _, *parts = ENTRY.split(transcript)
    for number, (label, text) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
        if label in ("PERSON", "AGENT"):
            blurred |= bool(waiting)
            history.append(Prompt(text) if label == "PERSON" else Reply(text))
            waiting = []
        elif label.startswith("CALL"):
            try:
                args = json.loads(text)
            except ValueError:
                args, blurred = {}, blurred or label == "CALL edit"
            waiting.append(Call(label.removeprefix("CALL "), args, str(number)))
            said = history.pop().text if history and isinstance(history[-1], Reply) else ""
            history.append(Reply(said, waiting))
        elif waiting:
            call = waiting.pop(0)
            partial = call.name == "read" and " [...] " in text
            history.append(Result(call.id, "[shortened]" if partial else text, label == "RESULT"))
        else:
            blurred = True
    return history, blurred
