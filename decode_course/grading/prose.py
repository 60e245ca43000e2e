"""Finding what a person has to read: a written answer, or the files of a folder lab."""

import json
import re
from contextlib import suppress
from functools import cache

from decode_course.exercises import Unit
from decode_course.grading.records import Files
from decode_course.install import bundled_course
from decode_course.notebook_files import paragraphs, wording
from decode_lite.base.text import decode, read_text

MAX_CHARS = 50_000
_PLACEHOLDER = re.compile(r"\*?Write your answer here\.\*?")


def written_answer(files: Files, notebook: str, unit: Unit) -> str:
    """All the prose that the student was not given, so that no moving of cells can hide it."""
    if unit.is_folder:  # Its README is read whole, since the headings say what is what.
        readme = file_text(files, "README.md")
        return readme if wording(readme) not in _given_today(unit) else ""
    prose, given_then = _read(files[notebook])
    given = given_then | _given_today(unit)
    new = dict.fromkeys(each for each in prose if wording(each) not in given)
    return _PLACEHOLDER.sub("", "\n\n".join(new)).strip()[:MAX_CHARS]


def written_question(unit: Unit) -> str:
    """The question as the lab's starter puts it, with what earns each point."""
    text = "\n\n".join(_read((bundled_course() / unit.path).read_bytes())[0])
    found = re.search(r"(?s)## The written question\n(.*?)(\nDouble-click|\n## |\Z)", text)
    return found[1].strip() if found else ""


def file_text(files: Files, name: str) -> str:
    """The text of the outermost file of this name, in any letter case, or nothing."""
    found = [path for path in files if f"/{path.lower()}".endswith(f"/{name.lower()}")]
    with suppress(ValueError):
        return decode(files[min(found, key=len)]).text[:MAX_CHARS]
    return ""


@cache
def _given_today(unit: Unit) -> set[str]:
    starter = bundled_course() / unit.path
    if unit.is_folder:
        return {wording(read_text(starter.with_name("starter") / "README.md"))}
    return set(map(wording, _read(starter.read_bytes())[0]))


def _read(data: bytes) -> tuple[list[str], set[str]]:
    """A notebook's paragraphs, and the wordings that it came with, if it has kept that record."""
    prose: list[str] = []
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        prose = paragraphs(notebook := json.loads(decode(data).text))
        return prose, set(notebook["metadata"]["decode_lite"]["given"].split())
    return prose, set()
