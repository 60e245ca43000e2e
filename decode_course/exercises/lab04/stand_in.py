"""`claude`, `gemini` and `codex` for a student with no paid agent: one practice attempt a run.

A rollback takes good edits away with the bad. So, like a real agent, this one writes what worked
in AGENTS.md, and starts by doing that again.
"""

import asyncio
import json
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from decode_lite.base.settings import Mode, Settings
from decode_lite.base.text import read_text, write_atomic

NOTES = Path("AGENTS.md")
#: It goes before every prompt, since the practice model reads no Korean.
JOB = "Make the tests pass. Run them with `python -m pytest tests/ -q --tb=short`."
_STRING = r'("(?:[^"\\]|\\.)*")'
_LEARNED = re.compile(rf"(?m)^- In (src/\w+\.py), change `{_STRING}` to `{_STRING}`")


def main(argv: Sequence[str]) -> int:
    """Take a prompt in any of the agents' forms: as an argument, on stdin or both."""
    if {"--version", "--help"} & set(argv):
        print("A stand-in agent, driven by the practice model. Give it a prompt.")
        return 0
    piped = "" if sys.stdin.isatty() else sys.stdin.read()
    prompt = "\n".join([*(word for word in argv if len(word.split()) > 1), piped]).strip()
    if not prompt:
        print("There is no prompt. Give it in quotes, or on stdin.", file=sys.stderr)
        return 2
    if "PROMPT.md" in prompt and Path("PROMPT.md").is_file():
        prompt += "\n" + read_text(Path("PROMPT.md"))
    print("[stand-in] The practice model is a program, not a language model.")
    uses_notes = "agents.md" in prompt.lower()
    notes = read_text(NOTES) if uses_notes and NOTES.is_file() else ""
    if repeated := sum(_repeat(*found) for found in _LEARNED.findall(notes)):
        print(f"Edits repeated from AGENTS.md: {repeated}.")
    before = {path: read_text(path) for path in sorted(Path("src").glob("*.py"))}
    said = asyncio.run(_attempt(prompt))
    print(said.replace("\n\n", "\n"))
    if uses_notes:
        write_atomic(NOTES, _updated(notes, said, before))
    if said.startswith("The tests pass") and "DONE.md" in prompt:
        write_atomic(Path("DONE.md"), said + "\n")
    return 0


async def _attempt(prompt: str) -> str:
    from decode_lite.agent.build import build_agent

    with tempfile.TemporaryDirectory() as home:
        settings = Settings(
            Path.cwd(),
            model="practice:attempts=1",
            base_url=None,
            mode=Mode.BYPASS,
            sandbox="none",  # It is inside whatever contains the harness.
            inherit_notes=False,
            home=Path(home),
        )
        async with build_agent(settings) as agent:
            finished = await agent.run(f"{JOB}\n\n{prompt}")
    return finished.output or f"The run ended early: {finished.error or finished.exit_reason}"


def _repeat(file: str, old: str, new: str) -> bool:
    text = read_text(Path(file)) if Path(file).is_file() else ""
    old, new = json.loads(old), json.loads(new)
    if is_due := old in text and new not in text:
        write_atomic(Path(file), text.replace(old, new, 1))
    return is_due


def _updated(notes: str, said: str, before: dict[Path, str]) -> str:
    learned = [line for path, old in before.items() for line in _lessons(path, old)]
    outcome = "the tests passed" if said.startswith("The tests pass") else "some tests failed"
    number = len(re.findall(r"(?m)^- Attempt \d+:", notes)) + 1
    notes = _added(notes, "Learned patterns", "학습한 패턴", learned)
    notes = _added(notes, "Anti-patterns", "금지 패턴", re.findall(r"(?m)^Tried: .*", said))
    return _added(notes, "Progress", "진행 상태", [f"Attempt {number}: {outcome}."])


def _lessons(path: Path, before: str) -> Iterator[str]:
    old, new = before.split("\n"), read_text(path).split("\n")
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            anchor = int(kind != "replace")  # Added or removed lines are found by the line above.
            pair = (old[max(start - anchor, 0) : end], new[max(new_start - anchor, 0) : new_end])
            was, now = (json.dumps("\n".join(x).strip(), ensure_ascii=False) for x in pair)
            yield f"In {path}, change `{was}` to `{now}`."


def _added(notes: str, title: str, korean: str, items: list[str]) -> str:
    """`notes` with the new items at the end of a section."""
    bullets = "".join(f"- {item}\n" for item in items if item not in notes)
    section = re.search(rf"(?ims)^#[^\n]*({title}|{korean}).*?(?=^#|\Z)", notes)
    if not section:
        return f"{notes.rstrip()}\n\n## {title}\n{bullets}".lstrip()
    head, rest = notes[: section.end()].rstrip(), notes[section.end() :]
    return f"{head}\n{bullets}" + (rest and f"\n{rest}")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
