"""What each fresh agent is told, and what the person is told after a stall."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import indent

from decode_lite.base.errors import UsageError
from decode_lite.base.text import packaged_text, read_text
from decode_lite.context import memory
from decode_ops.ralph.backpressure import STALL_AFTER, Iteration
from decode_ops.ralph.notes import AGENTS, PLAN, Notes
from decode_ops.ralph.verdicts import Verdict

DEFAULT_TASK = "Make the tests pass."
MAX_FAILURE_CHARS = 6000
MAX_NOTES_BYTES, MAX_PLAN_BYTES = 25_000, 8000


def read_task(root: Path) -> str:
    """The text of PROMPT.md, however its name is capitalised."""
    path = next((p for p in sorted(root.iterdir()) if p.name.lower() == "prompt.md"), None)
    try:
        return (read_text(path) if path else "").strip() or DEFAULT_TASK
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read ({error}). Save it as text.") from None


def prompt(
    task: str, verify: str, notes: Notes, best: Verdict, last: Verdict, reads_notes: bool = False
) -> str:
    """The prompt: the task, the notes, the current failure, and that of a step just rolled back."""
    text, most = notes.texts.get(AGENTS, ""), MAX_NOTES_BYTES
    if reads_notes:  # It is given the start of a long file, which lacks the latest notes.
        text, most = text.encode()[memory.MAX_BYTES :].decode(errors="ignore"), most // 2
    shown = {AGENTS: _newest(text, most), PLAN: _newest(notes.texts.get(PLAN, ""), MAX_PLAN_BYTES)}
    failure = _quoted(best)
    if last is not best:
        failure += f"\n\nThe previous step was rolled back. With it:\n\n{_quoted(last)}"
    return packaged_text("ralph/prompt.md", "decode_ops").format(
        task=task,
        verify=verify,
        notes="\n\n".join(f"# {name}\n{text}" for name, text in shown.items() if text),
        failure=failure,
    )


def fix_plan(verify: str, best: Verdict, done: Sequence[Iteration]) -> str:
    """All that was tried, and what still fails."""
    tried = dict.fromkeys(line for each in done for line in (*each.changes, each.remark) if line)
    return packaged_text("ralph/plan.md", "decode_ops").format(
        number=len(done),
        count=STALL_AFTER,
        verify=verify,
        tests=best,
        tried="\n".join(f"- {line}" for line in tried) or "Nothing: no agent changed a file.",
        failure=_quoted(best),
    )


def _newest(text: str, max_bytes: int) -> str:
    kept = memory.trim_memory(text := text.strip(), len(text), max_bytes).strip()
    return f"[older notes are left out]\n{kept}" if len(text.encode()) >= max_bytes else kept


def _quoted(verdict: Verdict) -> str:
    output = verdict.output[-MAX_FAILURE_CHARS:].strip()
    return indent(f"{output}\n[{verdict.fault or verdict}]", "    ")
