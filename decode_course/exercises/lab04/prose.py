"""Structural checks of the files that a person reads, in English or Korean, and of the log."""

import re
from collections.abc import Callable
from pathlib import Path

from decode_course.checks.exercise import Case, Exercise
from decode_course.checks.stubs import NotStartedError
from decode_course.exercises.lab04.submission import missing, read

MAX_CHARS = 200_000
COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_MARKER = re.compile(
    r"(?i)(?:이터레이션|반복|\biter(?:ation)?)(?:\x1b\[[\d;]*m|[ #:\[(]){0,9}"
    r"(\d{1,3})\b(\s*/\s*\d+)?"
)
_PROMPT = {
    "a role": r"role|persona|you are|역할|당신은|너는",
    "constraints": r"constraint|rule|restriction|do not|never|제약|제한|규칙|금지",
    "completion criteria": r"completion|criteria|done when|(완료|종료|성공) ?(기준|조건)",
    "an instruction to read AGENTS.md": r"agents\.md",
}
_SECTIONS = {
    "Learned patterns (학습한 패턴)": r"learn(ed|t|ings)|(학습|배운).{0,3}(패턴|내용|점)",
    "Anti-patterns (금지 패턴)": r"anti.?pattern|(금지|안티).{0,3}(패턴|사항)",
    "Progress (진행 상태)": r"progress|진행 ?(상태|상황|현황)",
}
_README = {
    "how many iterations it took": r"(\d|three|four|five|six|[한두세네섯])\W{0,3}"
    r"(회|번|차|iterations|이터레이션)|(iteration|이터레이션|반복|횟수)\D{0,40}\d",
    "evidence of rollback": r"roll(ed|s|ing)?.?back|revert|garbage|(?<![a-z])gc(?![a-z])"
    r"|git (checkout|restore|reset|stash)|롤백|되돌|복원|복구|원복|가비지",
    "whether it stalled": r"stall|stuck|정체|교착|스톨|멈춤|고착",
}
_FAILURE = r"(?i)fail|error|실패|오류|에러|미통과|❌|✗"
_SEVERAL = (
    r"(?i)(?:[2-9]|두|세|two|three)\s*(?:회|번|차례)?의?\s*(?:실패|fail)|failed twice|실패\W*[2-9]"
)
_SUCCESS = r"(?i)pass(ed|es)?\b|succe|fixed|\[x\]|성공|(?<!미)통과|(?<!미)완료|해결|✅|✓"


def markers(log: str) -> list[re.Match[str]]:
    """Where each iteration starts. Numbers like `2/5` are preferred to passing mentions."""
    found = [match for line in log.split("\n") if (match := _MARKER.search(line[:300]))]
    return [match for match in found if match[2]] or found


def written(text: str) -> str:
    """`text` without comments and without headings that have nothing under them."""
    lines = [x for x in re.sub(r"(?s)<!--.*?(-->|\Z)", "", text).split("\n") if x.strip()]
    kept: list[str] = []
    for line in reversed(lines):
        is_empty = _level(line) and (not kept or 0 < _level(kept[-1]) <= _level(line))
        if not is_empty or re.search(r"\d+ ?(회|번)|: *\S", line):  # A heading can be the answer.
            kept.append(line)
    return "\n".join(reversed(kept))


def _level(line: str) -> int:
    return len(line) - len(line.lstrip("#"))


def _lacks(text: str, wanted: dict[str, str]) -> str:
    return "; ".join(k for k, pattern in wanted.items() if not re.search(pattern, text, re.I))


def judge_prompt(text: str) -> str | None:
    absent = _lacks(written(text), _PROMPT)
    return f"PROMPT.md lacks {absent}. Give each part a heading and text." if absent else None


def judge_notes(text: str) -> str | None:
    if absent := _lacks(text, _SECTIONS):
        return f"AGENTS.md lacks a section: {absent}."
    if len(re.findall(_FAILURE, text)) < 2 and not re.search(_SEVERAL, text):
        return "AGENTS.md shows fewer than two failures. Record how each iteration ended."
    return None if re.search(_SUCCESS, text) else "AGENTS.md never records the success."


def judge_readme(text: str) -> str | None:
    absent = _lacks(written(text), _README)
    return f"README.md does not give {absent}." if absent else None


def judge_log(text: str) -> str | None:
    # The highest number counts, because a rollback may have erased the earlier lines.
    if (reached := max((int(found[1]) for found in markers(text)), default=0)) >= 3:
        return None
    if reached:
        return f"harness.log ends at iteration {reached}. Hand in a run of at least three."
    return "harness.log marks no iteration. Log `[harness] === iteration 2/5 ===` as each starts."


def _probe(folder: Path, case: Case) -> str | None:
    if (text := read(folder, case["file"])) is None:
        return None
    if not written(text):
        raise NotStartedError
    return text if len(text) < MAX_CHARS else text[: MAX_CHARS // 2] + text[-MAX_CHARS // 2 :]


def _item(name: str, file: str, points: int, judge: Callable[[str], str | None]) -> Exercise:
    return Exercise(
        name,
        file,
        "",
        cases=lambda _: [{"file": file}],
        probe=_probe,
        judge=lambda _, text: missing(file) if text is None else judge(text),
        show=lambda _: file,
        points=points,
        timeout_s=5,
        takes_folder=True,
    )


ITEMS = (
    _item("prompt_file", "PROMPT.md", 2, judge_prompt),
    _item("notes_file", "AGENTS.md", 1, judge_notes),
    _item("run_log", "harness.log", 1, judge_log),
    _item("readme_file", "README.md", 1, judge_readme),
)
